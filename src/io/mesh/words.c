#include "io/mesh/words.h"
#include "text/numbers.h"
#include <math.h>

enum { LONGEST_NUMBER = 80 };

static bool ends_line(const words *self) {
    return self->at == self->end || *self->at == '\n' || *self->at == '\r';
}

static bool is_space(char c) {
    return (unsigned char)c <= ' ';
}

token vl_words_on_line(words *self) {
    while (!ends_line(self) && is_space(*self->at))
        self->at++;
    const char *first = self->at;
    while (self->at < self->end && !is_space(*self->at))
        self->at++;
    return (token){first, (size_t)(self->at - first), false};
}

token vl_words_rest(words *self) {
    token rest = vl_words_on_line(self);
    for (token word; (word = vl_words_on_line(self)).length;)
        rest.length = (size_t)(word.text + word.length - rest.text);
    return rest;
}

bool vl_words_next_line(words *self) {
    while (!ends_line(self))
        self->at++;
    if (self->at == self->end)
        return false;
    // A file ends with a zero, so the byte after can be looked at.
    self->at += self->at[0] == '\r' && self->at[1] == '\n' ? 2 : 1;
    self->line++;
    return true;
}

token vl_words_next(words *self) {
    token word = vl_words_on_line(self);
    while (!word.length && vl_words_next_line(self))
        word = vl_words_on_line(self);
    return word;
}

bool vl_words_fail(words *self, const char *expected, token found) {
    const mesh_model *model = self->model;
    if (!found.length)
        return vl_io_fail(model->loader, model->file, "line %zu is cut short: expected %s", self->line, expected);
    return vl_io_fail(model->loader, model->file, "line %zu: expected %s, found \"%.*s\"", self->line, expected,
                      SHOWN(found));
}

bool vl_words_real(words *self, token word, float *value) {
    size_t read = vl_read_float(word.text, word.length, value);
    if (read < word.length && word.text[read] == ',' && word.length <= LONGEST_NUMBER) {
        char plain[LONGEST_NUMBER];
        memcpy(plain, word.text, word.length);
        plain[read] = '.';
        // A comma after a whole number only parts it from the next.
        read = read && read + 1 == word.length ? word.length : vl_read_float(plain, word.length, value);
    }
    return (read && read == word.length) || vl_words_fail(self, "a number", word);
}

bool vl_words_whole(words *self, token word, uint32_t *value) {
    double number = -1;
    if (vl_read_double(word.text, word.length, &number) != word.length || !(number >= 0 && number <= UINT32_MAX) ||
        number != floor(number))
        return vl_words_fail(self, "a whole number", word);
    *value = (uint32_t)number;
    return true;
}

bool vl_words_point(words *self, list *points) {
    volley_vec3 *point = vl_io_append(self->model->loader, points, 1, sizeof *point);
    return point && vl_words_real(self, vl_words_on_line(self), &point->x) &&
           vl_words_real(self, vl_words_on_line(self), &point->y) &&
           vl_words_real(self, vl_words_on_line(self), &point->z);
}
