// Holds answers to the brute force, and builds the small scenes of the case tests.
#ifndef VOLLEY_TESTS_SUPPORT_CHECKS_H
#define VOLLEY_TESTS_SUPPORT_CHECKS_H

#include "model.h"
#include <criterion/criterion.h>
#include <math.h>

// The brute force and the library may differ by this much in the model's scenes.
#define SLACK 2e-3

#define assert_near(value, expected, tolerance)                                                                        \
    cr_assert(fabs((double)(value) - (expected)) <= (tolerance), "%s is %.9g, not %.9g", #value, (double)(value),      \
              (double)(expected))
#define assert_vec3(v, X, Y, Z, tolerance)                                                                             \
    cr_assert(point_distance(point_of(v), (point){X, Y, Z}) <= (tolerance), "%s is %.9g, %.9g, %.9g", #v, (v).x,       \
              (v).y, (v).z)

// Apart just before the fraction and touching at it, with a true point and normal, and an end that is a valid start.
void check_trace(const model_object *objects, const model_object *skipped, const volley_view *in,
                 const volley_sweep *sweep, const body *mover, const volley_hit *hit);
void check_neighbours(model *self, const model_object *objects, const volley_view *in);
void check_first_collision(model *self, const model_object *objects, const volley_view *in, const model_object *flier,
                           bool others_move);

// A world that lasts until the test ends, with its latest view.
extern volley_world *world;
extern const volley_view *view;
void open_world(void);
void close_world(void);
void commit_world(void);

volley_shape *shape_of_triangles(const volley_vec3 *corners, size_t triangle_count);

// These take the caller's reference to the shape, and commit.
volley_object add_shape(volley_shape *shape, volley_object_desc *desc);
volley_object add_box(volley_vec3 half_extents, volley_object_desc *desc);
volley_object add_mesh(const volley_vec3 *corners, size_t triangle_count, volley_object_desc *desc);

// A level square from `low` to `high` at `low.z`, as two triangles that face up.
void floor_quad(volley_vec3 low, volley_vec3 high, volley_vec3 corners[6]);

// These trace singly and in a group, closest and any-hit, and check that all four agree.
volley_hit trace(volley_sweep sweep);
#define RAY(...) trace((volley_sweep){__VA_ARGS__})

#endif
