// A world and, beside it, the same objects as bodies for the brute force.
#ifndef VOLLEY_TESTS_SUPPORT_MODEL_H
#define VOLLEY_TESTS_SUPPORT_MODEL_H

#include "support/random.h"
#include "support/reference.h"
#include <volley/volley.h>

// Ends the program unless the status is VOLLEY_OK.
#define MUST(call) must((call), #call, __FILE__, __LINE__)
void must(volley_status status, const char *call, const char *file, int line);

#define OBJECT(...) (&(volley_object_desc){.size = sizeof(volley_object_desc), __VA_ARGS__})

typedef enum model_kind { SPHERE, CAPSULE, BOX, HULL, MESH, BRUSHES, HEIGHTFIELD, KIND_COUNT } model_kind;

typedef struct model_shape {
    model_kind kind;
    volley_shape *shape;
    body *pieces; // By primitive
    int piece_count;
} model_shape;

enum { MODEL_SHAPES = 2 * KIND_COUNT, MODEL_OBJECTS = 600 };

typedef struct model_object {
    const model_shape *shape; // Null if this place is free
    volley_object_desc desc;
    volley_object handle;
} model_object;

typedef struct model {
    generator random;
    float spread; // Objects and requests lie within this of the origin
    volley_world *world;
    model_shape shapes[MODEL_SHAPES];
    model_object objects[MODEL_OBJECTS];
} model;

// Makes the shapes and an empty world. `desc` may be null.
model *model_create(uint64_t seed, float spread, const volley_world_desc *desc);
void model_destroy(model *self);

// Adds an object of this shape at a random pose, in this place of the model. It shows at the next commit.
void model_add(model *self, int place, const model_shape *shape);

// Adds `count` objects of every kind in turn, commits, and holds a view.
const volley_view *model_fill(model *self, int count);
const volley_view *commit_and_view(volley_world *world);

volley_vec3 random_vec3(generator *random, float low, float high);
volley_quat random_rotation(generator *random);
volley_vec3 random_scale(generator *random, const model_shape *shape);

// A point, a sphere, a capsule, an aligned or a turned box, or a hull; and its body around the origin.
enum { MOVER_KINDS = 6 };
volley_volume random_volume(model *self, int kind, body *mover);
volley_sweep random_sweep(model *self, int kind, body *mover);

void placed_piece(const model_object *object, int primitive, body *piece);
const model_object *object_of(const model_object *objects, volley_object handle);
bool is_present(const model_object *object, uint32_t mask);

// The least distance from a mover to one object, or to any but `skipped`, over a move. Past `reach` it may say
// infinity.
double distance_to_object(const model_object *object, const body *mover, point from, point to, double reach);
double distance_to_all(const model_object *objects, const model_object *skipped, uint32_t mask, const body *mover,
                       point from, point to, double reach);

#endif
