#include "io/mesh_check.h"
#include "io/tokens.h"

#include <assimp/scene.h>
#include <jansson.h>

enum { MAX_PLY_FIELDS = 256 };

// An element of a PLY header, or one of its properties.
typedef struct ply_field {
    size_t rows;        // Of an element
    size_t count_bytes; // Of a list's length; 0 for a single value
    size_t value_bytes; // 0 for an element
} ply_field;

typedef struct ply_body {
    const char *at, *end;
    bool is_text, big_endian;
} ply_body;

static bool cut_short(loader *self, const source *file) {
    return vl_io_fail(self, file->name, "it is cut short, or holds less than its counts say");
}

static size_t ply_type_bytes(tokens *line) {
    static const char *const names[4][6] = {{"char", "uchar", "int8", "uint8"},
                                            {"short", "ushort", "int16", "uint16"},
                                            {"int", "uint", "int32", "uint32", "float", "float32"},
                                            {"double", "float64"}};
    for (size_t i = 0; i < 24; i++)
        if (names[i / 6][i % 6] && vl_tokens_accept(line, names[i / 6][i % 6]))
            return (size_t)1 << i / 6;
    return vl_tokens_fail(line, "a type of number");
}

// Steps over one number. `whole` gets its value if it is a count.
static bool ply_take(ply_body *body, size_t bytes, size_t *whole) {
    *whole = 0;
    while (body->is_text && body->at < body->end && (unsigned char)*body->at <= ' ')
        body->at++;
    if ((size_t)(body->end - body->at) < (body->is_text ? 1 : bytes))
        return false;
    for (; body->is_text && body->at < body->end && (unsigned char)*body->at > ' '; body->at++)
        *whole = *whole > MAX_FILE_BYTES ? *whole : *whole * 10 + (size_t)(unsigned char)(*body->at - '0');
    for (size_t i = 0; !body->is_text && i < bytes; i++)
        *whole = *whole << 8 | (unsigned char)body->at[body->big_endian ? i : bytes - 1 - i];
    body->at += body->is_text ? 0 : bytes;
    return true;
}

static bool ply_holds(ply_body *body, const ply_field *element) {
    for (size_t row = 0; row < element->rows; row++)
        for (const ply_field *field = element + 1; field == element + 1 || field->value_bytes; field++) {
            size_t count = 1, ignored;
            if (!field->value_bytes || (field->count_bytes && !ply_take(body, field->count_bytes, &count)))
                return false;
            while (count--)
                if (!ply_take(body, field->value_bytes, &ignored))
                    return false;
        }
    return true;
}

static bool check_ply(loader *self, const source *file) {
    ply_field fields[MAX_PLY_FIELDS + 1] = {{0}};
    ply_body body = {file->data, file->data + file->size, false, false};
    size_t count = 0;
    for (size_t number = 1, ended = false; !ended; number++) {
        size_t length = strcspn(body.at, "\r\n");
        if (!body.at[length] || count == MAX_PLY_FIELDS)
            return vl_io_fail(self, file->name, "its header is cut short, or has over %d elements and properties",
                              MAX_PLY_FIELDS);
        bool is_remark = strncmp(body.at, "comment", 7) == 0 || strncmp(body.at, "obj_info", 8) == 0;
        tokens line = vl_tokens_open(self, file->name, body.at, is_remark ? 0 : length);
        line.line = number;
        body.at += length + (strncmp(body.at + length, "\r\n", 2) == 0 ? 2 : 1);
        ended = vl_tokens_accept(&line, "end_header");
        if (vl_tokens_accept(&line, "format")) {
            body.is_text = vl_token_is(line.next, "ascii");
            body.big_endian = vl_token_is(line.next, "binary_big_endian");
        } else if (vl_tokens_accept(&line, "element")) {
            (void)vl_tokens_take(&line);
            fields[count++].rows = (size_t)vl_tokens_integer(&line, 0, (int64_t)file->size);
        } else if (vl_tokens_accept(&line, "property")) {
            fields[count].count_bytes = vl_tokens_accept(&line, "list") ? ply_type_bytes(&line) : 0;
            fields[count++].value_bytes = ply_type_bytes(&line);
        }
        if (line.failed)
            return false;
    }
    for (size_t i = 0; i < count; i++)
        if (!ply_holds(&body, &fields[i]))
            return cut_short(self, file);
    return true;
}

static bool check_stl(loader *self, const source *file) {
    enum { HEADER = 84, FACET = 50 };
    uint32_t facets = 0;
    if (file->size >= HEADER)
        memcpy(&facets, file->data + HEADER - sizeof facets, sizeof facets);
    const char *last = file->data + file->size;
    while (last > file->data && (unsigned char)last[-1] <= ' ')
        last--;
    while (last > file->data && last[-1] != '\n' && last[-1] != '\r')
        last--;
    return HEADER + (uint64_t)facets * FACET == file->size || strstr(last, "endsolid") || strstr(last, "end solid") ||
           cut_short(self, file);
}

static bool check_ase(loader *self, const source *file) {
    tokens text = vl_tokens_open(self, file->name, file->data, file->size);
    size_t depth = 0;
    while (text.next.text) {
        token word = vl_tokens_take(&text);
        depth += word.quoted ? 0 : (size_t)(vl_token_is(word, "{") - vl_token_is(word, "}"));
        if (vl_token_starts_with(word, "*MESH_NUM") || vl_token_is(word, "*MATERIAL_COUNT") ||
            vl_token_is(word, "*NUMSUBMTLS"))
            (void)vl_tokens_count(&text);
    }
    return !text.failed && (!depth || cut_short(self, file));
}

bool vl_mesh_check_whole(loader *self, const source *file) {
    if (!file->size)
        return vl_io_fail(self, file->name, "it is empty");
    return vl_io_has_ending(file->name, ".ply")   ? check_ply(self, file)
           : vl_io_has_ending(file->name, ".stl") ? check_stl(self, file)
                                                  : !vl_io_has_ending(file->name, ".ase") || check_ase(self, file);
}

static int ascending(const void *a, const void *b) {
    return (*(const size_t *)a > *(const size_t *)b) - (*(const size_t *)a < *(const size_t *)b);
}

static size_t faces_of(const json_t *root, const json_t *primitive) {
    const json_t *indices = json_object_get(primitive, "indices"), *mode = json_object_get(primitive, "mode");
    const json_t *accessor = indices ? indices : json_object_get(json_object_get(primitive, "attributes"), "POSITION");
    size_t corners = (size_t)json_integer_value(json_object_get(
        json_array_get(json_object_get(root, "accessors"), (size_t)json_integer_value(accessor)), "count"));
    return json_integer_value(mode) > 4 ? corners - 2 : corners / 3;
}

bool vl_mesh_check_gltf_faces(loader *self, const source *file, const struct aiScene *scene) {
    size_t skipped = strncmp(file->data, "glTF", 4) == 0 && file->size > 20 ? 20 : 0;
    json_t *root = json_loadb(file->data + skipped, file->size - skipped, JSON_DISABLE_EOF_CHECK, NULL);
    const json_t *meshes = json_object_get(root, "meshes"); // In glTF 1 it is no list, and nothing is checked
    list counts = {0};
    for (size_t i = 0; i < json_array_size(meshes); i++) {
        const json_t *primitives = json_object_get(json_array_get(meshes, i), "primitives");
        size_t *next = vl_io_append(self, &counts, json_array_size(primitives), sizeof *next);
        for (size_t j = 0; next && j < json_array_size(primitives); j++)
            next[j] = faces_of(root, json_array_get(primitives, j));
    }
    if (counts.data)
        qsort(counts.data, counts.count, sizeof(size_t), ascending);
    for (uint32_t i = 0; counts.data && i < scene->mNumMeshes; i++)
        if (scene->mMeshes[i]->mPrimitiveTypes == aiPrimitiveType_TRIANGLE &&
            !bsearch(&(size_t){scene->mMeshes[i]->mNumFaces}, counts.data, counts.count, sizeof(size_t), ascending))
            (void)vl_io_fail(self, file->name, "the mesh \"%s\" has faces that name vertices which it lacks",
                             scene->mMeshes[i]->mName.data);
    free(counts.data);
    json_decref(root);
    return !self->status;
}
