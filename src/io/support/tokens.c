#include "io/support/tokens.h"
#include "text/numbers.h"
#include <math.h>
#include <strings.h>

static bool is_bracket(char c) {
    return c == '{' || c == '}' || c == '(' || c == ')';
}
static bool is_space(char c) {
    return (unsigned char)c <= ' ';
}
static bool comes(const tokens *self, const char pair[2]) {
    return self->end - self->at >= 2 && self->at[0] == pair[0] && self->at[1] == pair[1];
}
static void step(tokens *self) {
    self->line += *self->at++ == '\n';
}

static void skip_blanks(tokens *self) {
    while (self->at < self->end) {
        if (comes(self, "//")) {
            while (self->at < self->end && *self->at != '\n')
                step(self);
        } else if (comes(self, "/*")) {
            for (self->at += 2; self->at < self->end && !comes(self, "*/");)
                step(self);
            self->at += self->at < self->end ? 2 : 0;
        } else if (is_space(*self->at)) {
            step(self);
        } else {
            return;
        }
    }
}

static void advance(tokens *self) {
    skip_blanks(self);
    self->next = (token){self->at < self->end ? self->at : NULL, 0, false};
    if (!self->next.text)
        return;
    if (*self->at == '"') {
        self->next = (token){++self->at, 0, true};
        while (self->at < self->end && *self->at != '"')
            step(self);
        self->next.length = (size_t)(self->at - self->next.text);
        if (self->at < self->end) {
            self->at++;
        } else {
            self->next.text = NULL;
            (void)vl_tokens_fail(self, "a closing quote");
        }
        return;
    }
    if (is_bracket(*self->at))
        self->at++;
    else
        while (self->at < self->end && !is_space(*self->at) && !is_bracket(*self->at) && *self->at != '"' &&
               !comes(self, "/*") && !comes(self, "//"))
            self->at++;
    self->next.length = (size_t)(self->at - self->next.text);
}

tokens vl_tokens_open(loader *loader, const char *file, const char *text, size_t size) {
    tokens self = {loader, file, text, text + size, 1, {NULL, 0, false}, false};
    advance(&self);
    return self;
}

bool vl_tokens_fail(tokens *self, const char *expected) {
    if (self->next.text)
        (void)vl_io_fail(self->loader, self->file, "line %zu: expected %s, found \"%.*s\"", self->line, expected,
                         (int)(self->next.length < 40 ? self->next.length : 40), self->next.text);
    else
        (void)vl_io_fail(self->loader, self->file, "line %zu: it is cut short: expected %s", self->line, expected);
    self->failed = true;
    self->at = self->end;
    self->next = (token){NULL, 0, false};
    return false;
}

token vl_tokens_take(tokens *self) {
    token taken = self->next;
    if (!taken.text)
        (void)vl_tokens_fail(self, "more");
    advance(self);
    return taken;
}

bool vl_token_starts_with(token token, const char *prefix) {
    return token.text && token.length >= strlen(prefix) && strncasecmp(token.text, prefix, strlen(prefix)) == 0;
}
bool vl_token_is(token token, const char *word) {
    return token.length == strlen(word) && vl_token_starts_with(token, word);
}

bool vl_tokens_accept(tokens *self, const char *word) {
    bool found = !self->next.quoted && vl_token_is(self->next, word);
    if (found)
        advance(self);
    return found;
}

bool vl_tokens_expect(tokens *self, const char *word) {
    return vl_tokens_accept(self, word) || vl_tokens_fail(self, word);
}

token vl_tokens_string(tokens *self) {
    if (!self->next.quoted)
        (void)vl_tokens_fail(self, "a string in quotes");
    return vl_tokens_take(self);
}

static bool parse_number(token token, double *number) {
    return token.length && !token.quoted && vl_read_double(token.text, token.length, number) == token.length &&
           fabs(*number) < 1e30;
}

double vl_tokens_number(tokens *self) {
    double number = 0;
    if (!parse_number(self->next, &number))
        return vl_tokens_fail(self, "a number");
    advance(self);
    return number;
}

int64_t vl_tokens_integer(tokens *self, int64_t low, int64_t high) {
    double number = 0;
    if (!parse_number(self->next, &number) || number != floor(number) || number < (double)low || number > (double)high)
        return vl_tokens_fail(self, "a whole number within range");
    advance(self);
    return (int64_t)number;
}

size_t vl_tokens_count(tokens *self) {
    return (size_t)vl_tokens_integer(self, 0, self->end - self->at);
}

bool vl_tokens_vector(tokens *self, size_t count, float *numbers) {
    (void)vl_tokens_expect(self, "(");
    for (size_t i = 0; i < count; i++)
        numbers[i] = (float)vl_tokens_number(self);
    return vl_tokens_expect(self, ")");
}

volley_vec3 vl_tokens_point(tokens *self) {
    float p[3];
    (void)vl_tokens_vector(self, 3, p);
    return (volley_vec3){p[0], p[1], p[2]};
}

bool vl_tokens_skip_block(tokens *self) {
    for (size_t depth = 1; depth && !self->failed;) {
        if (vl_tokens_accept(self, "{"))
            depth++;
        else if (vl_tokens_accept(self, "}"))
            depth--;
        else
            (void)vl_tokens_take(self);
    }
    return !self->failed;
}
