// A hash table from names to indices, through jansson's. All zeros is an empty one.
#ifndef VOLLEY_IO_SUPPORT_NAMES_H
#define VOLLEY_IO_SUPPORT_NAMES_H

#include "io/support/loader.h"

#define NO_NAME SIZE_MAX

typedef struct name_table {
    struct json_t *indices;
    bool exact; // Otherwise letter case and the direction of slashes do not matter, as in id's engines
} name_table;

// NO_NAME if it is not there.
size_t vl_names_find(const name_table *self, token name);
bool vl_names_set(loader *loader, name_table *self, token name, size_t index);
size_t vl_names_count(const name_table *self);
void vl_names_free(name_table *self);

#endif
