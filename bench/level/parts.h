// The steps of making a level, which the files of this folder share.
#ifndef VOLLEY_BENCH_LEVEL_PARTS_H
#define VOLLEY_BENCH_LEVEL_PARTS_H

#include "level/level.h"

volley_shape *mesh_shape(const volley_vec3 *corners, size_t triangle_count, volley_build_quality quality,
                         const volley_allocator *allocator);

// Appends a solid object of the level with no transform, which takes over the caller's reference to the shape. The
// pointer is valid until the next call.
volley_object_desc *level_add_object(level *self, volley_shape *shape);

// Makes the world from the objects.
void level_commit(level *self);

// Makes the triangles and solids from the objects.
void level_cut(level *self);

// Replaces the objects with one mesh of the triangles.
void level_become_one_mesh(level *self);

// Only the first `floor_objects` objects are stood on.
void level_find_floors(level *self, uint32_t floor_objects);

// These make the objects and the triangles. The first returns how many of the objects are ground.
uint32_t level_generate(level *self, const char *name, bool small);
void level_generate_town(level *self, uint32_t blocks);
void level_load(level *self, const char *path, level_options options);
void level_load_capture(level *self, const char *path, level_options options);

#endif
