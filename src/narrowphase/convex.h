// Any convex primitive, placed in the world: a core of flat faces, grown by a radius. A sphere's core is a box of no
// size, and a capsule's a box with only a length.
#ifndef VOLLEY_NARROWPHASE_CONVEX_H
#define VOLLEY_NARROWPHASE_CONVEX_H

#include "narrowphase/transform.h"
#include <volley/query.h>

// Directions within this angle of square count as square. It covers a rotation that was rounded to float.
#define SQUARE_ANGLE 0x1p-20

typedef enum core_kind { CORE_BOX, CORE_TRIANGLE, CORE_POLYTOPE } core_kind;

typedef struct convex {
    core_kind kind;
    bool rotated; // Of a box or polytope: whether `axes` is anything but the identity
    double radius;
    double reach;    // The largest coordinate that it is made from
    double inradius; // Of a ball that fits inside; not kept for a triangle
    vec origin;
    union {
        vec corners[3];
        struct {
            matrix axes; // Rows: the unit axes of its local space
            vec size;    // A box's half extents, or a polytope's scale
            const polytope *solid;
        };
    };
} convex;

// `solid` is the hull or brush, or null for the shape's own sphere, capsule or box. A mover's reach leaves out its
// position.
void vl_convex_of_solid(const transform *transform, const volley_shape *shape, const polytope *solid, convex *made);

// False if the volume is invalid.
bool vl_convex_of_volume(const volley_volume *volume, vec position, convex *made);

// Takes corners in the object's local space, and keeps the front on the same side under a mirror.
static inline void convex_of_triangle(const transform *transform, const vec corners[3], convex *made) {
    made->kind = CORE_TRIANGLE;
    made->rotated = transform->scaled && transform_mirrors(transform);
    made->radius = 0;
    vec largest = {0, 0, 0};
    for (int i = 0; i < 3; i++) {
        made->corners[i] = point_to_world(transform, corners[i]);
        largest = upper(largest, absolute(made->corners[i]));
    }
    made->reach = magnitude(largest);
    made->origin = made->corners[0];
}

// Not of unit length. For a triangle, `rotated` means mirrored.
static inline vec triangle_front(const convex *triangle) {
    vec normal =
        cross(sub(triangle->corners[1], triangle->corners[0]), sub(triangle->corners[2], triangle->corners[0]));
    return triangle->rotated ? negated(normal) : normal;
}

static inline vec into_axes(const convex *body, vec v) {
    return body->rotated ? times(&body->axes, v) : v;
}
static inline vec out_of_axes(const convex *body, vec v) {
    return body->rotated ? transposed_times(&body->axes, v) : v;
}
static inline vec body_axis(const convex *body, uint32_t axis) {
    return axis == 0 ? body->axes.x : axis == 1 ? body->axes.y : body->axes.z;
}
static inline bool core_is_segment(const convex *body) {
    return body->kind == CORE_BOX && body->size.x == 0 && body->size.y == 0;
}
static inline bool is_bare_point(const convex *body) {
    return core_is_segment(body) && body->size.z == 0 && body->radius == 0;
}

// Outward, and not of unit length.
static inline vec polytope_normal(const convex *body, uint32_t face) {
    vec n = body->solid->faces[face].normal;
    return out_of_axes(body, (vec){n.x / body->size.x, n.y / body->size.y, n.z / body->size.z});
}

uint32_t vl_core_vertex_count(const convex *body);
vec vl_core_vertex(const convex *body, uint32_t vertex);

// The point of the core that is farthest in a direction, and the range of dot(direction, p) over the core.
vec vl_core_support(const convex *body, vec direction);
void vl_core_range(const convex *body, vec direction, double *low, double *high);

// The centre and half extents of a box along the body's own axes that holds its core.
void vl_core_box(const convex *body, vec *centre, vec *half_extents);

// How two bodies stand to each other.
typedef struct gap {
    double distance; // Between their surfaces; negative when they overlap, by the shortest move that parts them
    vec normal;      // Unit length, from the target to the mover
} gap;

// The mover is shifted by `shift`, here and below.
gap vl_gap(const convex *mover, vec shift, const convex *target);

// The distance between the cores, and the target core's closest point. If they are too close to tell a direction, 0.
double vl_core_distance(const convex *mover, vec shift, const convex *target, vec *normal, vec *point);

vec vl_closest_on_triangle(vec point, const vec corners[3]);

// The separating axes of two cores, for a move of one of them. The cores are within a distance when they are on every
// axis.
typedef struct axis_sweep {
    vec shift, move;
    double touch, block; // Contact comes at the first distance, and counts if the move gets below the second
    // Results, of which only `blocks` is set if it is false.
    bool blocks;
    gap start;
    double time;
    vec normal;
} axis_sweep;

void vl_sweep_axes(const convex *mover, const convex *target, axis_sweep *sweep);

#endif
