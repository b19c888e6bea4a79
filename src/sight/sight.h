// The state of sight. A call puts the targets in a BVH, finds each observer's candidates in it, traces those, and
// compares what is seen with the last call. Observers and targets are known by their rank in order of id.
#ifndef VOLLEY_SIGHT_SIGHT_H
#define VOLLEY_SIGHT_SIGHT_H

#include "batch/workspace.h"
#include <volley/sight.h>

typedef struct sighting_list {
    buffer items; // volley_sighting
    size_t count;
} sighting_list;

// An observer's view, in the precision that decides.
typedef struct view_cone {
    vec facing;
    double cosine, range;
    size_t first_pair, pair_count;
    bool looks; // Valid, and not sitting out
} view_cone;

struct volley_sight {
    workspace space;
    volley_sight_frame frame;
    phase (*step)(volley_sight *self, volley_status *status);
    buffer observer_order, target_order; // uint64_t: the id above the index
    buffer observers, targets;           // Copies of the frame's, if the caller's structs have other sizes
    buffer turns;                        // uint64_t: the observers' ranks, each below its place among the sectors
    buffer view_cones, aabbs, nodes;
    size_t aabb_count;
    _Atomic uint32_t node_count;
    buffer pairs;       // uint64_t while sorting: an observer's rank above a target's
    buffer points_seen; // uint32_t for each pair
    buffer scratches;
    size_t scratch_count;
    _Atomic uint64_t claimed_pairs;
    size_t pair_room, pair_count, invalid_count, last_invalid_count;
    _Atomic size_t ray_count;
    sighting_list seen, next_seen, entered, left;

    // For a call that is graded or has a budget.
    buffer answers, last_answers; // pair_answer, in order of ids
    size_t answer_count, last_answer_count;
    buffer urgent; // uint64_t: the places of the answers to find, each below its turn
    size_t urgent_count;
    buffer grades; // volley_grade
    bool has_grades;
    uint64_t deadline, oldest_age;
    size_t deferred_count;
};

static inline const volley_observer *observer_at(const volley_sight *self, size_t rank) {
    return &self->frame.observers[(uint32_t)((const uint64_t *)self->observer_order.data)[rank]];
}
// The observer whose candidates are found, listed and traced at this turn.
static inline uint32_t rank_at_turn(const volley_sight *self, size_t turn) {
    return (uint32_t)((const uint64_t *)self->turns.data)[turn];
}
static inline const volley_target *target_at(const volley_sight *self, size_t rank) {
    return &self->frame.targets[(uint32_t)((const uint64_t *)self->target_order.data)[rank]];
}

// cull.c
enum { OBSERVERS_PER_SLICE = 32 };
uint32_t vl_sight_gather_targets(volley_sight *self);
void vl_sight_build_subtree(void *sight, uint32_t lane);
// Each observer claims a range of the pairs. One whose range ends past `pair_room` lists nothing.
void vl_sight_list_candidates(void *sight, uint32_t slice);
bool vl_observer_is_valid(const volley_observer *observer);

// graded.c. The first puts the pairs in order of urgency, and is false if memory runs out. The second traces a slice of
// them, and the third follows a comparison that succeeded.
enum { URGENT_PER_SLICE = 64 };
static inline bool is_graded(const volley_sight *self) {
    return self->frame.flags || self->frame.budget;
}
bool vl_sight_order_pairs(volley_sight *self);
void vl_sight_grade_pairs(void *sight, uint32_t slice);
void vl_sight_list_grades(volley_sight *self);

// The ray of an observer, but for its end, its target entity and what the point adds to its key.
static inline volley_ray ray_of(const volley_sight *self, const volley_observer *observer) {
    return (volley_ray){.start = observer->eye,
                        .key = observer->id * 0xd6e8feb86659fd93u + 1,
                        .filter = {observer->mask, self->frame.filter_flags | VOLLEY_MASK_TARGET, observer->entity}};
}

static inline void aim_ray(volley_ray *ray, const volley_target *target, uint32_t point) {
    ray->end = target->points[point];
    ray->key += (uint64_t)target->id * VOLLEY_MAX_TARGET_POINTS + point;
    ray->filter.target_entity = target->entity;
}

static inline uint64_t pair_key(const volley_sighting *sighting) {
    return (uint64_t)sighting->observer << 32 | sighting->target;
}

// changes.c: makes the lists from the traced pairs. On failure the state is as it was.
bool vl_sight_compare(volley_sight *self);
volley_sight_results vl_sight_results(const volley_sight *self);

#endif
