// Seeded random numbers that are the same on every platform (SplitMix64).
#ifndef VOLLEY_SUPPORT_RANDOM_H
#define VOLLEY_SUPPORT_RANDOM_H

#include <stdint.h>

typedef struct generator {
    uint64_t state;
} generator;

static inline uint64_t random_bits(generator *self) {
    uint64_t z = self->state += 0x9e3779b97f4a7c15u;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9u;
    z = (z ^ z >> 27) * 0x94d049bb133111ebu;
    return z ^ z >> 31;
}

static inline uint32_t random_below(generator *self, uint64_t count) {
    return (uint32_t)((random_bits(self) >> 32) * count >> 32);
}
static inline float random_between(generator *self, float low, float high) {
    return low + (high - low) * ((float)(random_bits(self) >> 40) / 16777216.0f);
}

#endif
