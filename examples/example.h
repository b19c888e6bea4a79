// What the examples share: giving up on an error, and seeded random numbers.
#ifndef VOLLEY_EXAMPLES_EXAMPLE_H
#define VOLLEY_EXAMPLES_EXAMPLE_H

#include <stdio.h>
#include <stdlib.h>
#include <volley/volley.h>

static inline void check(volley_status status) {
    if (status != VOLLEY_OK) {
        (void)fprintf(stderr, "volley: %s\n", volley_status_message(status));
        exit(1);
    }
}

static inline float random_up_to(uint32_t *state, float most) {
    *state = *state * 1664525u + 1013904223u;
    return (float)(*state >> 8) / 16777216.0f * most;
}

#endif
