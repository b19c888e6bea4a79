// Closest or any-hit traces that go through the pipeline together. Sets of them are the bits of a word.
#ifndef VOLLEY_QUERY_GROUP_H
#define VOLLEY_QUERY_GROUP_H

#include "query/run.h"

typedef struct group {
    wave wave;
    run *run;
    uint32_t count;
    bool any;
    bool aimed_at_world;          // The wave's traversal rays are in the world's frame, and sheared for triangle blocks
    const volley_ray *rays[WAVE]; // Unused for sweeps
    trace *traces;
    outline *outlines;    // Null for rays, which need one only briefly
    uint64_t open;        // Valid, and not yet decided
    uint64_t begun;       // Has its trace set up. Most any-hit rays never need one
    uint64_t plain;       // Has no flags and no list in its filter
    uint64_t unbounded;   // Has a target, and so far only a time before it as its traversal ray's limit
    uint32_t common_mask; // The bits that every ray's mask has
    uint64_t blocked;     // Any-hit: found blocked, by this:
    uint32_t blocker_objects[WAVE], blocker_spots[WAVE];
} group;

static inline trace *group_trace(group *self, uint32_t walk) {
    if (!(self->begun >> walk & 1)) {
        const volley_ray *ray = self->rays[walk];
        begin_trace(&self->traces[walk], self->run->state, &ray->filter, &self->run->stats, ray->start, ray->end,
                    self->any);
        self->begun |= 1ull << walk;
    }
    return &self->traces[walk];
}

static inline void group_block(group *self, uint32_t walk, uint32_t object, uint32_t slot) {
    self->open &= ~(1ull << walk);
    self->blocked |= 1ull << walk;
    self->blocker_objects[walk] = object;
    self->blocker_spots[walk] = slot;
    self->wave.heights[walk] = 0;
}

// Tells the wave what a trace has found.
static inline void group_sync(group *self, uint32_t walk) {
    const trace *trace = &self->traces[walk];
    self->wave.traversal_rays[walk].t_max = trace->search.t_max;
    if (self->any && trace->best.outcome != VOLLEY_CLEAR)
        group_block(self, walk, trace->best.ref.index, primitive_slot(trace->best.ref.leaf, trace->best.ref.lane));
}

// Gives a trace its true bound, if it has a target that is still to be found.
static inline void group_bound(group *self, uint32_t walk) {
    if (!(self->unbounded >> walk & 1))
        return;
    self->unbounded &= ~(1ull << walk);
    vl_bound_by_target(group_trace(self, walk));
    self->wave.traversal_rays[walk].t_max = self->traces[walk].search.t_max;
    self->open &= ~((uint64_t)(self->traces[walk].search.t_max < 0) << walk);
}

static inline bool group_admits(group *self, uint32_t walk, const hot_data *object, uint32_t index) {
    if ((self->plain >> walk & 1) && is_anonymous(object))
        return self->wave.traversal_rays[walk].mask & active_contents(object);
    return search_admits(&group_trace(self, walk)->search, object, index);
}

static inline uint64_t group_admitted(group *self, uint64_t walks, const hot_data *object, uint32_t index) {
    // Most often every ray's mask has a bit of the level's contents, which settles all the plain ones.
    uint64_t admitted = is_anonymous(object) && (self->common_mask & active_contents(object)) ? walks & self->plain : 0;
    FOR_EACH_BIT (walk, walks & ~admitted) {
        admitted |= (uint64_t)group_admits(self, (uint32_t)walk, object, index) << walk;
    }
    return admitted;
}

// Whether traversal rays in the world's frame serve for the object's shape as they are.
static inline bool has_identity_transform(const hot_data *object) {
    return is_unrotated(object->rotation) && is_zero(widen(object->position)) && object->scale.x == 1 &&
           object->scale.y == 1 && object->scale.z == 1;
}

// Whether a triangle block's certain hit is a hit for this trace.
static inline bool group_trusts(const group *self, uint32_t walk, const volley_shape *shape) {
    return !shape->one_sided &&
           ((self->plain >> walk & 1) || !(self->rays[walk]->filter.flags & VOLLEY_CULL_BACK_FACES));
}

// Keys made from sectors have this bit. A caller's key that has it too can only cost time.
#define SECTOR_KEY (1ull << 63)

static inline uint64_t occluder_key(const run *run, uint64_t key, volley_vec3 start, volley_vec3 end) {
    return key || !run->sectors ? key
                                : SECTOR_KEY | (uint64_t)sector_of(run->sectors, start) << MAX_SECTOR_BITS |
                                      sector_of(run->sectors, end);
}

// waves.c: takes the open traces through the level, and then through the other objects.
void vl_group_search(group *self);

// recall.c: tries the leaf that holds each any-hit trace's remembered occluder, and afterwards remembers what blocked
// them. A key of 0 has none.
uint64_t vl_group_recall(group *self, const uint64_t *keys);
void vl_group_remember(const group *self, const uint64_t *keys, uint64_t walks);

#endif
