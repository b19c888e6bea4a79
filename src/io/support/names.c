#include "io/support/names.h"
#include <jansson.h>

// Names that agree this far are one name.
enum { KEY_BYTES = 1024 };

static void make_key(const name_table *self, token name, char key[KEY_BYTES]) {
    size_t length = name.length < KEY_BYTES ? name.length : KEY_BYTES - 1;
    for (size_t i = 0; i < length; i++) {
        char c = name.text[i];
        key[i] = (char)(self->exact ? c : c == '\\' ? '/' : c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c);
    }
    key[length] = 0;
}

size_t vl_names_find(const name_table *self, token name) {
    char key[KEY_BYTES];
    make_key(self, name, key);
    const json_t *index = json_object_get(self->indices, key);
    return index ? (size_t)json_integer_value(index) : NO_NAME;
}

bool vl_names_set(loader *loader, name_table *self, token name, size_t index) {
    char key[KEY_BYTES];
    make_key(self, name, key);
    self->indices = self->indices ? self->indices : json_object();
    return json_object_set_new_nocheck(self->indices, key, json_integer((json_int_t)index)) == 0 ||
           vl_io_out_of_memory(loader, loader->path);
}

size_t vl_names_count(const name_table *self) {
    return json_object_size(self->indices);
}

void vl_names_free(name_table *self) {
    json_decref(self->indices);
    self->indices = NULL;
}
