// Axis-aligned bounding boxes.
#ifndef VOLLEY_BVH_AABB_H
#define VOLLEY_BVH_AABB_H

#include "core/vector.h"
#include "lanes/four.h"
#include <assert.h>

#define NO_CHILD 0xffffffffu

// A child on its way into a node.
typedef struct aabb {
    float min[3];
    uint32_t child;
    float max[3];
    uint32_t contents; // All the bits below it
} aabb;

static inline aabb empty_aabb(void) {
    return (aabb){{INFINITY, INFINITY, INFINITY}, NO_CHILD, {-INFINITY, -INFINITY, -INFINITY}, 0};
}

static inline void aabb_include(aabb *box, const aabb *other) {
    for (int axis = 0; axis < 3; axis++) {
        box->min[axis] = min_f(box->min[axis], other->min[axis]);
        box->max[axis] = max_f(box->max[axis], other->max[axis]);
    }
    box->contents |= other->contents;
}

static inline aabb point_aabb(volley_vec3 p) {
    return (aabb){{p.x, p.y, p.z}, 0, {p.x, p.y, p.z}, 0};
}

static inline aabb bounds_aabb(volley_bounds box) {
    return (aabb){{box.min.x, box.min.y, box.min.z}, 0, {box.max.x, box.max.y, box.max.z}, 0};
}

static inline volley_bounds aabb_bounds(const aabb *box) {
    return (volley_bounds){{box->min[0], box->min[1], box->min[2]}, {box->max[0], box->max[1], box->max[2]}};
}

static inline bool aabb_holds(const aabb *outer, const aabb *inner) {
    bool holds = true;
    for (int axis = 0; axis < 3; axis++)
        holds &= (outer->min[axis] <= inner->min[axis]) & (inner->max[axis] <= outer->max[axis]);
    return holds;
}

// A box in two registers. The fourth numbers mean nothing.
typedef struct box4 {
    four low, high;
} box4;

ALWAYS_INLINE box4 empty_box4(void) {
    return (box4){four_splat(INFINITY), four_splat(-INFINITY)};
}
ALWAYS_INLINE box4 box4_of(const aabb *box) {
    return (box4){four_point(four_load(box)), four_point(four_load((const char *)box + offsetof(aabb, max)))};
}
ALWAYS_INLINE aabb aabb_of_box4(box4 box, uint32_t child, uint32_t contents) {
    aabb made;
    four_store(&made, box.low);
    four_store((char *)&made + offsetof(aabb, max), box.high);
    made.child = child;
    made.contents = contents;
    return made;
}
ALWAYS_INLINE box4 box4_union(box4 a, box4 b) {
    return (box4){four_min(a.low, b.low), four_max(a.high, b.high)};
}
ALWAYS_INLINE box4 box4_intersection(box4 a, box4 b) {
    return (box4){four_max(a.low, b.low), four_min(a.high, b.high)};
}
ALWAYS_INLINE bool box4_is_empty(box4 box) {
    return four_mask_bits(four_less(box.high, box.low)) & 7;
}

// Half the surface area of a box that is not empty, which is in proportion to the odds that a ray meets it.
ALWAYS_INLINE float weighted_area(box4 box, four weights) {
    float sides[4];
    four_store(sides, four_mul(four_sub(box.high, box.low), weights));
    return sides[0] * sides[1] + sides[2] * (sides[0] + sides[1]);
}
ALWAYS_INLINE float box4_area(box4 box) {
    return weighted_area(box, four_splat(1));
}
ALWAYS_INLINE float aabb_area(const aabb *box) {
    return box4_area(box4_of(box));
}

ALWAYS_INLINE float longest_side(box4 box) {
    return four_first(four_most(four_point(four_sub(box.high, box.low))));
}

ALWAYS_INLINE float shared_area(box4 a, box4 b, four weights) {
    box4 shared = box4_intersection(a, b);
    return box4_is_empty(shared) ? 0 : weighted_area(shared, weights);
}

ALWAYS_INLINE box4 enclose_aabbs(const aabb *aabbs, size_t count) {
    box4 all = empty_box4();
    for (size_t i = 0; i < count; i++)
        all = box4_union(all, box4_of(&aabbs[i]));
    return all;
}

#endif
