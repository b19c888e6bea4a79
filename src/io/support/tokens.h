// The tokens of id's text formats: words, quoted strings and brackets, between white space and comments.
#ifndef VOLLEY_IO_SUPPORT_TOKENS_H
#define VOLLEY_IO_SUPPORT_TOKENS_H

#include "io/support/loader.h"

// After the first failure every token is empty, so a parser need only check `failed` where it loops.
typedef struct tokens {
    loader *loader;
    const char *file, *at, *end;
    size_t line;
    token next; // Its text is null at the end
    bool failed;
} tokens;

tokens vl_tokens_open(loader *loader, const char *file, const char *text, size_t size);
bool vl_tokens_fail(tokens *self, const char *expected);

token vl_tokens_take(tokens *self);
bool vl_token_is(token token, const char *word);

// Takes the word if it comes next.
bool vl_tokens_accept(tokens *self, const char *word);
bool vl_tokens_expect(tokens *self, const char *word);
token vl_tokens_string(tokens *self);
double vl_tokens_number(tokens *self);

int64_t vl_tokens_integer(tokens *self, int64_t low, int64_t high);

// A count of things that are each at least a byte of the rest of the text.
size_t vl_tokens_count(tokens *self);

// `count` numbers in round brackets.
bool vl_tokens_vector(tokens *self, size_t count, float *numbers);
volley_vec3 vl_tokens_point(tokens *self);

// Skips to the brace that closes one already taken.
bool vl_tokens_skip_block(tokens *self);

bool vl_token_starts_with(token token, const char *prefix);

#endif
