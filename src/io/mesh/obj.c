// Wavefront OBJ. Each run of faces with one object or group, and one material, is a part. Materials are numbered from 1
// as they are first used. Normals, texture coordinates and .mtl files are not looked at.
#include "io/mesh/words.h"
#include "io/support/names.h"
#include "text/numbers.h"

typedef struct obj {
    words text;
    list points, corners;
    size_t points_so_far, curved_surfaces;
    name_table materials;
    token name, group;
    uint32_t material;
    surface *part; // Null until the next face
} obj;

// A backslash at the end of a line joins it to the next, and a hash starts a comment.
static void blank_joins_and_comments(char *at, const char *end) {
    for (bool in_comment = false, after_space = true; at < end; at++) {
        bool ends = *at == '\n' || *at == '\r';
        in_comment = !ends && (in_comment || (after_space && *at == '#'));
        if (!in_comment && *at == '\\' && (at[1] == '\n' || at[1] == '\r'))
            memset(at, ' ', at[1] == '\r' && at[2] == '\n' ? 3 : 2);
        *at = (char)(in_comment ? ' ' : *at);
        after_space = (unsigned char)*at <= ' ';
    }
}

// A corner is "vertex/texture/normal". Vertices count from 1, or back from the last so far.
static bool read_corner(obj *self, token word) {
    uint32_t *corner = vl_io_append(self->text.model->loader, &self->corners, 1, sizeof *corner);
    size_t sign = *word.text == '-' || *word.text == '+';
    uint64_t number = 0;
    size_t read = sign + vl_read_unsigned(word.text + sign, word.length - sign, &number);
    bool backwards = *word.text == '-';
    if (!corner || (read < word.length && word.text[read] != '/') || !number ||
        number > (backwards ? self->points_so_far : self->points.count))
        return vl_words_fail(&self->text, "the number of a vertex that the file has", word);
    *corner = (uint32_t)(backwards ? self->points_so_far - number : number - 1);
    return true;
}

static bool read_element(obj *self, bool is_face) {
    mesh_model *model = self->text.model;
    if (!self->part && !(self->part = vl_model_add_part(model, self->material, self->name)))
        return false;
    self->corners.count = 0;
    for (token word; is_face && (word = vl_words_on_line(&self->text)).length;)
        if (!read_corner(self, word))
            return false;
    return vl_model_add_face(model, self->part, &self->points, self->corners.data, self->corners.count);
}

static bool use_material(obj *self, token name) {
    size_t found = vl_names_find(&self->materials, name),
           number = found == NO_NAME ? vl_names_count(&self->materials) + 1 : found;
    self->part = number == self->material ? self->part : NULL;
    self->material = (uint32_t)number;
    return vl_names_set(self->text.model->loader, &self->materials, name, number);
}

static bool read_statement(obj *self, token keyword) {
    self->points_so_far += vl_token_is(keyword, "v");
    self->curved_surfaces += vl_token_is(keyword, "surf");
    if (vl_token_is(keyword, "f") || vl_token_is(keyword, "fo"))
        return read_element(self, true);
    if (vl_token_is(keyword, "l") || vl_token_is(keyword, "p"))
        return read_element(self, false);
    if (vl_token_is(keyword, "usemtl"))
        return use_material(self, vl_words_rest(&self->text));
    bool is_group = vl_token_is(keyword, "g");
    if (is_group || vl_token_is(keyword, "o")) {
        token name = vl_words_rest(&self->text);
        if (name.length &&
            !(is_group && name.length == self->group.length && memcmp(name.text, self->group.text, name.length) == 0)) {
            self->name = name;
            self->part = NULL;
        }
        self->group = is_group ? name : self->group;
    }
    return true;
}

// The vertices are read first, since a face may name one that comes later.
bool vl_model_read_obj(mesh_model *model, const source *file) {
    blank_joins_and_comments(file->data, file->data + file->size);
    obj self = {vl_words_open(model, file), .materials.exact = true};
    bool done = true;
    do
        done = !vl_token_is(vl_words_on_line(&self.text), "v") || vl_words_point(&self.text, &self.points);
    while (done && vl_words_next_line(&self.text));
    self.text = vl_words_open(model, file);
    for (bool more = done; more; more = done && vl_words_next_line(&self.text))
        done = read_statement(&self, vl_words_on_line(&self.text));
    free(self.points.data);
    free(self.corners.data);
    vl_names_free(&self.materials);
    return done && (!self.curved_surfaces ||
                    vl_io_note(model->loader, model->file, "skipped %zu free-form surfaces", self.curved_surfaces));
}
