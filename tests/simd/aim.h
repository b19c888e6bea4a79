// Rays whose coordinates round badly, shapes that just touch them, and the distances between the two in double.
#ifndef VOLLEY_TESTS_AIM_H
#define VOLLEY_TESTS_AIM_H

#include "margin.h"

static inline double between(generator *random, double low, double high) {
    return low + (high - low) * 0x1p-53 * (double)(random_bits(random) >> 11);
}
static inline bool one_in(generator *random, uint32_t count) {
    return random_below(random, count) == 0;
}
static inline double sum_of_magnitudes(vec v) {
    return fabs(v.x) + fabs(v.y) + fabs(v.z);
}
static inline vec signs_of(vec v) {
    return (vec){copysign(1, v.x), copysign(1, v.y), copysign(1, v.z)};
}
static inline vec from_floats(const float v[3]) {
    return (vec){v[0], v[1], v[2]};
}
static inline void to_floats(float to[3], vec v) {
    for (uint32_t axis = 0; axis < 3; axis++)
        to[axis] = (float)component(v, axis);
}

// Between 1 and 2 to the minus `halvings`, with each halving as likely.
double some_share(generator *random, double halvings);
vec in_cube(generator *random, double half);
// Of unit length.
vec square_to(generator *random, vec v);

volley_ray awkward_ray(generator *random);
// It has a rotation of any length, and a scale that may be uneven and may mirror.
hot_data awkward_object(generator *random, const volley_ray *near);
vec turned(volley_quat rotation, vec v);
vec turned_back(volley_quat rotation, vec v);
vec into_object(const hot_data *object, vec direction);

// The exact move, and its largest coordinate.
typedef struct shot {
    vec from, move;
    double size;
} shot;

shot exact_shot(const volley_ray *ray);
// One whose numbers are not floats, as they are in an object's space.
shot unrounded_shot(generator *random);

// A point of the move, and a unit direction in which no part of the move lies beyond it.
typedef struct touch {
    vec point, away;
    vec along; // Square to `away`, and well across the move
    bool at_end;
} touch;

touch touch_of(generator *random, const shot *shot, bool at_end);
touch any_touch(generator *random, const shot *shot);

// Corners within about `size` of the touch. Three surround it at an end, and elsewhere two make an edge through it. The
// rest lie beyond.
void corners_at(generator *random, const touch *at, double size, vec *corners, uint32_t count);

// Rounds the corners to float.
quad lone_quad(vec corners[3]);
// The direction that parts a triangle of corners_at from the move, with magnitudes that add up to 1.
vec parting_axis(const shot *shot, const touch *at, const vec corners[3]);
// How far the points all are beyond the move, along the axis.
double gap_along(vec axis, const shot *shot, const vec *points, uint32_t count);

typedef struct tetrahedron {
    solid_leaf solid;
    plane_block planes;
    vec normals[4];
    double distances[4];
} tetrahedron;

void make_tetrahedron(const vec corners[4], tetrahedron *made);

// Given the heights of a move's ends above each plane, how far the planes must go out for their solid to touch it.
double least_height(const double *first, const double *last, uint32_t count);
double height_above_box(vec from, vec move, vec low, vec high);
// The same in units of a pad that differs from axis to axis.
double pads_above_box(vec from, vec move, vec low, vec high, vec pad);

#endif
