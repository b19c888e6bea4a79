// A brute force in double precision, for the tests and the benchmarks' checks. It shares no code with the library and
// uses none of its methods: every body is a list of triangles, and every distance comes from segments against
// triangles.
#ifndef VOLLEY_SUPPORT_REFERENCE_H
#define VOLLEY_SUPPORT_REFERENCE_H

#include <volley/base.h>

typedef struct point {
    double x, y, z;
} point;

enum { BODY_VERTICES = 72, BODY_TRIANGLES = 144 };

// A convex core grown by a radius. A point or a segment is a triangle with repeated corners.
typedef struct body {
    point vertices[BODY_VERTICES];
    uint8_t triangles[BODY_TRIANGLES][3];
    int vertex_count, triangle_count;
    bool solid;
    double radius;
} body;

static inline point point_of(volley_vec3 v) {
    return (point){v.x, v.y, v.z};
}
static inline point point_plus(point a, point b, double times) {
    return (point){a.x + b.x * times, a.y + b.y * times, a.z + b.z * times};
}
static inline point point_minus(point a, point b) {
    return point_plus(a, b, -1);
}
static inline double point_dot(point a, point b) {
    return a.x * b.x + a.y * b.y + a.z * b.z;
}
double point_distance(point a, point b);

void body_triangle(body *self, point a, point b, point c);
void body_capsule(body *self, double radius, double half_length);
void body_box(body *self, point half_extents);

// No four of the points may lie in a plane.
void body_hull(body *self, const volley_vec3 *points, int count);

// Scales, rotates and moves it.
void body_place(body *self, volley_vec3 position, volley_quat rotation, volley_vec3 scale);

// The least distance between the surfaces while `mover` is shifted from `from` to `to`. Where the cores meet it is
// minus the two radii, so it is 0 for sharp bodies that overlap.
double body_distance(const body *mover, point from, point to, const body *target);

// A cheap lower bound on it.
double body_distance_at_least(const body *mover, point from, point to, const body *target);

#endif
