// The lines and words of the text forms of OBJ, STL, PLY and ASE.
#ifndef VOLLEY_IO_MESH_WORDS_H
#define VOLLEY_IO_MESH_WORDS_H

#include "io/support/model.h"
#include "io/support/tokens.h"

typedef struct words {
    mesh_model *model;
    const char *at, *end;
    size_t line;
} words;

static inline words vl_words_open(mesh_model *model, const source *file) {
    return (words){model, file->data, file->data + file->size, 1};
}

// The next word of this line, and of this or a later one. Its length is 0 if there is none.
token vl_words_on_line(words *self);
token vl_words_next(words *self);

// What is left of the line, without the space around it.
token vl_words_rest(words *self);

// Goes to the start of the next line. False at the end of the file.
bool vl_words_next_line(words *self);

// Exporters that follow their user's locale write a decimal comma, which is read too.
bool vl_words_real(words *self, token word, float *value);
bool vl_words_whole(words *self, token word, uint32_t *value);

// Appends the next three words of the line to a list of volley_vec3.
bool vl_words_point(words *self, list *points);

bool vl_words_fail(words *self, const char *expected, token found);

#endif
