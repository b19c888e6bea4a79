// A level's shapes, each counted once, for a peer that has instances of its own.
#ifndef VOLLEY_BENCH_LEVEL_MODELS_H
#define VOLLEY_BENCH_LEVEL_MODELS_H

#include "level/level.h"

#define NO_MODEL UINT32_MAX

// A shape is a model if several objects share it, or if it has many primitives and is rotated. A peer loses nothing by
// flattening any other.
typedef struct level_models {
    uint32_t *of_object;      // The model of each object, or NO_MODEL
    triangle_soup *triangles; // Of each model, in its own space
    uint32_t count;
} level_models;

level_models level_find_models(const level *self);
void level_models_free(level_models *self);

// The bytes of the level's shapes.
size_t level_shape_bytes(const level *self);

#endif
