// Stanford PLY, as text or binary in either byte order. Only the vertices' positions, the faces and triangle strips are
// read; every other element and property is stepped over.
#include "io/mesh/words.h"

enum { MAX_FIELDS = 256 };

typedef enum number_type { INT8, UINT8, INT16, UINT16, INT32, UINT32, FLOAT32, FLOAT64, NO_TYPE } number_type;
typedef enum role { UNUSED, X, Y, Z, FACE, STRIP } role;

// An element of the header, or one of its properties.
typedef struct field {
    token name;
    uint32_t rows;          // Of an element
    number_type count_type; // Of a list
    number_type type;       // NO_TYPE for an element
    role role;
} field;

typedef struct ply {
    words text;
    bool is_text, big_endian;
    field fields[MAX_FIELDS];
    size_t field_count;
    face_set mesh;
} ply;

static bool read_type(words *text, token word, number_type *type) {
    static const char *const names[NO_TYPE][2] = {{"char", "int8"},     {"uchar", "uint8"},   {"short", "int16"},
                                                  {"ushort", "uint16"}, {"int", "int32"},     {"uint", "uint32"},
                                                  {"float", "float32"}, {"double", "float64"}};
    for (*type = INT8; *type < NO_TYPE; (*type)++)
        if (vl_token_is(word, names[*type][0]) || vl_token_is(word, names[*type][1]))
            return true;
    return vl_words_fail(text, "a type of number", word);
}

static role role_of(token element, const field *property) {
    token name = property->name;
    if (property->count_type == NO_TYPE)
        return !vl_token_is(element, "vertex") ? UNUSED
               : vl_token_is(name, "x")        ? X
               : vl_token_is(name, "y")        ? Y
               : vl_token_is(name, "z")        ? Z
                                               : UNUSED;
    if (!vl_token_is(name, "vertex_indices") && !vl_token_is(name, "vertex_index"))
        return UNUSED;
    return vl_token_is(element, "face") ? FACE : vl_token_is(element, "tristrips") ? STRIP : UNUSED;
}

static bool read_property(words *text, token element, field *property) {
    token word = vl_words_on_line(text);
    bool is_list = vl_token_is(word, "list");
    if ((is_list && !read_type(text, vl_words_on_line(text), &property->count_type)) ||
        !read_type(text, is_list ? vl_words_on_line(text) : word, &property->type))
        return false;
    property->name = vl_words_on_line(text);
    property->role = role_of(element, property);
    return true;
}

static bool read_header(ply *self) {
    words *text = &self->text;
    const mesh_model *model = text->model;
    token word = vl_words_next(text), element = {0};
    if (!vl_token_is(word, "ply"))
        return vl_words_fail(text, "ply", word);
    (void)vl_words_rest(text);
    // A binary body may start with the byte of a line feed, so the header's last line must end as its first does.
    size_t ending = strncmp(text->at, "\r\n", 2) == 0 ? 2 : 1;
    unsigned roles = 0;
    while (vl_words_next_line(text)) {
        word = vl_words_on_line(text);
        bool is_element = vl_token_is(word, "element");
        if (vl_token_is(word, "end_header")) {
            (void)vl_words_rest(text);
            text->at += self->is_text || text->at == text->end ? 0 : strncmp(text->at, "\r\n", 2) == 0 ? ending : 1;
            return (roles >> X & 7) == 7 || vl_io_fail(model->loader, model->file, "its vertices lack x, y or z");
        }
        if (vl_token_is(word, "format")) {
            word = vl_words_on_line(text);
            self->is_text = vl_token_is(word, "ascii");
            self->big_endian = vl_token_is(word, "binary_big_endian");
            if (!self->is_text && !self->big_endian && !vl_token_is(word, "binary_little_endian"))
                return vl_words_fail(text, "ascii, binary_little_endian or binary_big_endian", word);
        } else if (is_element || (element.length && vl_token_is(word, "property"))) {
            if (self->field_count == MAX_FIELDS)
                return vl_io_fail(model->loader, model->file, "it has over %d elements and properties", MAX_FIELDS);
            field *next = &self->fields[self->field_count++];
            *next = (field){.count_type = NO_TYPE, .type = NO_TYPE};
            if (is_element)
                element = next->name = vl_words_on_line(text);
            if (!(is_element ? vl_words_whole(text, vl_words_on_line(text), &next->rows)
                             : read_property(text, element, next)))
                return false;
            roles |= 1u << next->role;
        }
    }
    return vl_model_cut_short(model);
}

static bool take_binary(ply *self, number_type type, double *value) {
    size_t bytes = type == FLOAT64 ? 8 : type / 2 == 0 ? 1 : type / 2 == 1 ? 2 : 4;
    if ((size_t)(self->text.end - self->text.at) < bytes)
        return vl_model_cut_short(self->text.model);
    uint64_t bits = 0, sign = (uint64_t)1 << (8 * bytes - 1);
    for (size_t i = 0; i < bytes; i++)
        bits = bits << 8 | (uint8_t)self->text.at[self->big_endian ? i : bytes - 1 - i];
    self->text.at += bytes;
    float single;
    memcpy(&single, &(uint32_t){(uint32_t)bits}, sizeof single);
    memcpy(value, &bits, sizeof *value);
    if (type != FLOAT64)
        *value = type == FLOAT32                  ? single
                 : type % 2 == 0 && (bits & sign) ? (double)bits - 2 * (double)sign
                                                  : (double)bits;
    return true;
}

// The text of a value that is not used may be anything, such as "-nan(ind)".
static bool take(ply *self, number_type type, role role, double *value) {
    if (!self->is_text)
        return take_binary(self, type, value);
    token word = vl_words_next(&self->text);
    float real = -1;
    uint32_t whole = 0;
    if (!word.length)
        return vl_model_cut_short(self->text.model);
    bool is_whole = role >= FACE && !vl_token_is(word, "-1"),
         done = is_whole ? vl_words_whole(&self->text, word, &whole)
                         : role == UNUSED || vl_words_real(&self->text, word, &real);
    *value = is_whole ? whole : (double)real;
    return done;
}

static uint32_t as_index(double value) {
    return value >= 0 && value < UINT32_MAX ? (uint32_t)value : UINT32_MAX;
}

// A strip's triangles turn each way by turns, and -1 starts it again.
static bool read_list(ply *self, const field *property) {
    loader *loader = self->text.model->loader;
    double value = 0;
    if (!take(self, property->count_type, FACE, &value))
        return false;
    size_t count = as_index(value);
    if (count > (size_t)(self->text.end - self->text.at))
        return vl_model_cut_short(self->text.model);
    uint32_t *corners = property->role == FACE ? vl_faces_append(loader, &self->mesh, count) : NULL, last[2] = {0, 0};
    for (size_t i = 0, run = 0; i < count && !loader->status && take(self, property->type, property->role, &value);
         i++) {
        if (corners)
            corners[i] = as_index(value);
        if (property->role != STRIP)
            continue;
        run = value < 0 ? 0 : run + 1;
        uint32_t *triangle = run >= 3 ? vl_faces_append(loader, &self->mesh, 3) : NULL;
        if (triangle)
            memcpy(triangle, (uint32_t[]){last[run % 2 == 0], last[run % 2], as_index(value)}, 3 * sizeof *triangle);
        last[0] = last[1];
        last[1] = as_index(value);
    }
    return !loader->status;
}

static bool read_row(ply *self, const field *element, const field *end) {
    double values[Z + 1] = {0};
    for (const field *each = element + 1; each < end; each++)
        if (!(each->count_type == NO_TYPE ? take(self, each->type, each->role, &values[each->role])
                                          : read_list(self, each)))
            return false;
    if (self->is_text)
        (void)vl_words_next_line(&self->text);
    if (!vl_token_is(element->name, "vertex"))
        return true;
    volley_vec3 *point = vl_io_append(self->text.model->loader, &self->mesh.points, 1, sizeof *point);
    if (point)
        *point = (volley_vec3){(float)values[X], (float)values[Y], (float)values[Z]};
    return point != NULL;
}

bool vl_model_read_ply(mesh_model *model, const source *file) {
    ply self = {vl_words_open(model, file)};
    bool done = read_header(&self);
    for (const field *element = self.fields, *end; done && element < self.fields + self.field_count; element = end) {
        for (end = element + 1; end < self.fields + self.field_count && end->type != NO_TYPE;)
            end++;
        for (uint32_t row = 0; done && end > element + 1 && row < element->rows; row++)
            done = read_row(&self, element, end);
    }
    done = done &&
           (!vl_words_next(&self.text).length ||
            vl_io_note(model->loader, model->file, "skipped what follows the rows that its header counts")) &&
           vl_model_add_faces(model, &self.mesh, (token){0});
    vl_faces_free(&self.mesh);
    return done;
}
