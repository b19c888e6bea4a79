// The narrow phase of closest-hit and any-hit rays. It needs nothing but the request and the best hit so far, so both
// walks can keep little for each ray.
#ifndef VOLLEY_TRAVERSE_RAY_HIT_H
#define VOLLEY_TRAVERSE_RAY_HIT_H

#include "traverse/trace.h"

typedef struct ray_hit {
    double time; // 0 if it starts inside
    vec normal;  // Not of unit length. A solid's points out, in the world; a triangle's is its front, in local space
    const hot_data *object;
    primitive_slot slot;
    uint32_t primitive;
    float fraction; // Infinite while the ray is clear, and negative if it starts inside
    uint32_t flags; // VOLLEY_HIT_ bits
} ray_hit;

// A start inside beats every hit. It is the time of a target that the ray starts in too, so that neither precedes the
// other.
#define INSIDE_FRACTION SEARCH_OVER

static inline uint32_t outcome_of(const ray_hit *hit) {
    return hit->fraction < 0 ? VOLLEY_INSIDE : hit->fraction <= 1 ? VOLLEY_HIT : VOLLEY_CLEAR;
}

// A ray, and the leaf of an object that it has come to.
typedef struct ray_at_leaf {
    const snapshot *state;
    const volley_ray *ray;
    const hot_data *object;
    uint32_t index, leaf;
} ray_at_leaf;

// In the lanes of a polytope's leaf, this bit shifted by a face says that the ray is known to come in by that face.
enum { BY_FIRST_FACE = 2 };

// narrow_ray for any kind of leaf and any filter.
void vl_narrow_ray(const ray_at_leaf *at, uint32_t lanes, ray_hit *best);
void vl_ray_to_local(const hot_data *object, vec *start, vec *move);

ALWAYS_INLINE bool beats_hit(const ray_at_leaf *at, float fraction, uint32_t primitive, const ray_hit *best) {
    return fraction < best->fraction || (fraction == best->fraction &&
                                         wins_tie(at->state, at->index, primitive, best->slot.object, best->primitive));
}

// For a crossing that beats the best hit.
ALWAYS_INLINE ray_hit hit_on_triangle(const ray_at_leaf *at, uint32_t lane, uint32_t primitive, double time, vec front,
                                      bool from_behind) {
    return (ray_hit){time,
                     front,
                     at->object,
                     {at->index, at->leaf, lane},
                     primitive,
                     (float)time,
                     from_behind ? VOLLEY_HIT_BACK : 0};
}

// Tests some lanes of a leaf exactly, and keeps what beats `best`.
ALWAYS_INLINE void narrow_ray(const ray_at_leaf *at, uint32_t lanes, ray_hit *best) {
    const volley_ray *ray = at->ray;
    if (kind_of(at->leaf) != TRIANGLE_LEAF || (ray->filter.flags & VOLLEY_HAS_CALLBACK)) {
        vl_narrow_ray(at, lanes, best);
        return;
    }
    vec start = widen(ray->start), move = sub(widen(ray->end), start);
    if (!(at->object->flags & OBJECT_IN_WORLD_SPACE))
        vl_ray_to_local(at->object, &start, &move);
    const ordered_ray ordered = order_ray(&start, &move);
    const quad_block *block = &at->object->shape->blocks[at->leaf & CHILD_INDEX];
    bool culls = ((ray->filter.flags & VOLLEY_CULL_BACK_FACES) != 0) | at->object->shape->one_sided;
    do {
        uint32_t lane = lowest_bit(lanes), id = block->primitives[lane] & PRIMITIVE_INDEX;
        const uint8_t *order = corners_of_lane(block, lane);
        float corners[3][3];
        UNROLLED
        for (int i = 0; i < 9; i++)
            corners[i / 3][i % 3] = block->corners[ordered.axes[i / 3]][order[i % 3]][lane % QUADS];
        crossing crossed = ordered_ray_crosses(&ordered, corners, culls);
        if (crossed.meets && beats_hit(at, (float)crossed.time, id, best)) {
            primitive triangle;
            read_triangle(block, lane, &triangle);
            *best = hit_on_triangle(at, lane, id, crossed.time, primitive_front(&triangle), crossed.from_behind);
        }
    } while (lanes &= lanes - 1);
}

// vl_time_of_target for a ray.
float vl_ray_meets_target(const snapshot *state, const volley_ray *ray, statistics *stats);

#define UNKNOWN_TIME NAN

// Clears a hit that does not come before the ray's target. The target's time is worked out only now, and only once.
// Returns whether a hit is left.
static inline bool precedes_target(const snapshot *state, const volley_ray *ray, statistics *stats, float *target_time,
                                   ray_hit *hit) {
    if (ray->filter.target_entity && hit->fraction <= 1) {
        if (isnan(*target_time))
            *target_time = vl_ray_meets_target(state, ray, stats);
        if (!(hit->fraction < *target_time))
            hit->fraction = INFINITY;
    }
    return hit->fraction <= 1;
}

#endif
