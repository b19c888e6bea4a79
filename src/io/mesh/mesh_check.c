#include "io/mesh/mesh_check.h"
#include "io/support/tokens.h"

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
        if (depth > MAX_NESTING)
            return depth == SIZE_MAX ? vl_io_fail(self, file->name, "line %zu: a brace closes nothing", text.line)
                                     : nested_too_deeply(self, file->name);
        if (vl_token_starts_with(word, "*MESH_NUM") || vl_token_is(word, "*MATERIAL_COUNT") ||
            vl_token_is(word, "*NUMSUBMTLS"))
            (void)vl_tokens_count(&text);
    }
    return !text.failed && (!depth || cut_short(self, file));
}

// A record is its end, its number of properties and their bytes, then its name, those properties, and the records
// within it.
static bool check_binary_fbx(loader *self, const source *file) {
    uint64_t ends[MAX_NESTING], at = 27, header[3] = {0, 0, 0};
    uint32_t version;
    memcpy(&version, file->data + at - sizeof version, sizeof version);
    size_t word = version >= 7500 ? 8 : 4;
    for (size_t depth = 0; at + 3 * word < file->size;) {
        for (size_t i = 0; i < 3; i++)
            memcpy(&header[i], file->data + at + i * word, word);
        if (!header[0] && !depth)
            break;
        if (header[0] > file->size || header[2] > file->size)
            return cut_short(self, file);
        if (depth == MAX_NESTING)
            return nested_too_deeply(self, file->name);
        ends[depth++] = header[0];
        at += 3 * word + 1 + (uint8_t)file->data[at + 3 * word] + header[2];
        while (depth && at >= ends[depth - 1])
            depth--;
    }
    return true;
}

static bool check_fbx(loader *self, const source *file) {
    if (file->size > 27 && strncmp(file->data, "Kaydara FBX Binary", 18) == 0)
        return check_binary_fbx(self, file);
    size_t depth = 0;
    for (const char *at = file->data; at < file->data + file->size; at++) {
        if (*at == '"' || *at == ';')
            at += 1 + strcspn(at + 1, *at == '"' ? "\"" : "\r\n");
        depth += *at == '{';
        depth -= *at == '}' && depth;
        if (depth > MAX_NESTING)
            return nested_too_deeply(self, file->name);
    }
    return !depth || cut_short(self, file);
}

bool vl_mesh_check_whole(loader *self, const source *file) {
    if (!file->size)
        return vl_io_fail(self, file->name, "it is empty");
    return vl_io_has_ending(file->name, ".ply")   ? check_ply(self, file)
           : vl_io_has_ending(file->name, ".fbx") ? check_fbx(self, file)
           : vl_io_has_ending(file->name, ".stl") ? check_stl(self, file)
                                                  : !vl_io_has_ending(file->name, ".ase") || check_ase(self, file);
}
