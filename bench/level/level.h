// A level in two forms: the objects that Volley traces, and the same geometry as triangles, for the peers and the
// referee.
#ifndef VOLLEY_BENCH_LEVEL_LEVEL_H
#define VOLLEY_BENCH_LEVEL_LEVEL_H

#include "support/geometry.h"
#include "support/random.h"
#include "support/soup.h"
#include <volley/volley.h>

VOLLEY_BEGIN_DECLARATIONS

// Workloads give their lengths in Quake's units, and a level's `unit` converts them.
enum { UNITS_PER_METRE = 32 };

// The faces of a brush, hull or box, as a run of the level's triangles.
typedef struct level_solid {
    size_t first, count;
} level_solid;

typedef struct level {
    char name[64];
    char *capture;               // Its path, if the level is what never changes in one
    float unit;                  // The length of one of Quake's units in the level's own
    volley_object_desc *objects; // Each holds a reference to its shape, and states its rotation and scale
    uint32_t object_count;
    uint32_t mask;        // For requests, so that they find only what is solid; 0 if everything is
    uint32_t last_entity; // A workload numbers its own entities after this

    volley_vec3 *corners; // Three for each solid triangle, in the world
    size_t triangle_count;
    uint32_t *owners; // The object of each triangle
    int8_t *fronts;   // For each object: 0 if both sides block, 1 if only the counter-clockwise one does, else -1
    level_solid *solids;
    size_t solid_count;
    bool is_rounded; // The triangles are the objects only to within the rounding of a float

    bool has_terrain;    // People who walk follow the ground
    double *floor_areas; // The running total of the floors' area, for each triangle
    volley_world *world; // For making the workloads; never timed
    const volley_view *view;
} level;

typedef struct level_options {
    bool one_mesh;         // Volley too gets the triangles, as one mesh
    bool small;            // A generated level has a fraction of its area, for checks
    float units_per_metre; // Of a file. Default: guessed
} level_options;

// "town", "city", "woods", "hills" or "country".
bool level_is_generated(const char *path);
bool level_generates_heightfield(const char *name);

// A generated level, or any file that libvolley_io reads.
void level_open_with(level *self, const char *path, level_options options);

// The same, with a file as one mesh in Quake's units.
void level_open(level *self, const char *path);

// A town of `blocks` by `blocks`.
void level_open_town(level *self, uint32_t blocks);
void level_close(level *self);

// All of its triangles as one mesh.
volley_shape *level_shape(const level *self, volley_build_quality quality, const volley_allocator *allocator);

// A point `height` above a floor that is chosen by area, and inside the level.
volley_vec3 level_point(const level *self, generator *random, float height);

// An allocator that keeps the number of bytes in use at `*bytes`. For one thread.
volley_allocator counting_allocator(size_t *bytes);

VOLLEY_END_DECLARATIONS

#endif
