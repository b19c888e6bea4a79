// A level's triangles, and places to stand in it.
#ifndef VOLLEY_BENCH_LEVEL_H
#define VOLLEY_BENCH_LEVEL_H

#include "support/random.h"
#include <volley/volley.h>

VOLLEY_BEGIN_DECLARATIONS

typedef struct level {
    char name[64];
    volley_vec3 *corners; // Three for each triangle
    size_t triangle_count;
    double *floor_areas; // The running total of the floors' area, for each triangle
    volley_world *world; // For making the workloads; never timed
    const volley_view *view;
} level;

// "town", "city" for a town of over two million triangles, or any file that libvolley_io reads.
bool level_is_generated(const char *path);
void level_open(level *self, const char *path);
void level_close(level *self);

void level_read_triangles(level *self, const char *path);
volley_shape *level_shape(const level *self, const volley_allocator *allocator);

// A point `height` above a floor that is chosen by area, and inside the level.
volley_vec3 level_point(const level *self, generator *random, float height);

// An allocator that keeps the number of bytes in use at `*bytes`. For one thread.
volley_allocator counting_allocator(size_t *bytes);

VOLLEY_END_DECLARATIONS

#endif
