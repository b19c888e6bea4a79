// The steps of the interleaved walk. Each is a loop over the walks that wait for it.
#ifndef VOLLEY_TRAVERSE_INTERLEAVED_STEPS_H
#define VOLLEY_TRAVERSE_INTERLEAVED_STEPS_H

#include "simd/leaves.h"
#include "traverse/interleaved_state.h"

// ---- Nodes

ALWAYS_INLINE void push_children(walk *walk, const traversal_ray *ray, const node *node, walk_mode mode) {
    uint32_t height = walk->height, crossed[WIDTH / LANES];
    lanes times[WIDTH / LANES];
    FOR_EACH_LANE_GROUP (first) {
        crossed[first / LANES] = intersect_node_lanes(ray, node, first, &times[first / LANES]);
    }
    FOR_EACH_LANE_GROUP (first) {
        lane_store_chosen(&walk->stack[height], lane_load(&node->children[first]), crossed[first / LANES]);
        if (mode != ANY_RAYS)
            lane_store_chosen(&walk->entry_times[height], times[first / LANES], crossed[first / LANES]);
        height += count_lanes(crossed[first / LANES]);
    }
    walk->height = height;
    if (height > STACK_ROOM)
        abandon(walk);
}

ALWAYS_INLINE void open_nodes(interleaved *self, child_kind kind, const walk_id *ids, uint32_t count, walk_mode mode) {
    const bvh world = self->state->bvhs[0]; // Both of the world's BVHs have their nodes in one pool
    for (uint32_t i = 0; i < count; i++) {
        walk *walk = walk_at(self, ids[i]);
        if (kind == WORLD_NODE) {
            walk->floor = 1;
            push_children(walk, &walk->in_world, bvh_node(&world, walk->child), mode);
        } else if (kind == SHAPE_NODE) {
            push_children(walk, walk->in_shape, (const node *)walk->nodes + (walk->child & CHILD_INDEX), mode);
        } else {
            _Alignas(CACHE_LINE) node patches;
            unpack_tile(walk->shape->grid, walk->child & CHILD_INDEX, &patches);
            push_children(walk, walk->in_shape, &patches, mode);
        }
    }
    self->list->stats->nodes += count;
    advance(self, ids, count, mode);
}

// ---- Objects

// Filters each object, and sends the walk on to its shape. A ray needs no transform for a shape whose local space it is
// in already.
ALWAYS_INLINE void reach_objects(interleaved *self, const walk_id *ids, uint32_t count, walk_mode mode) {
    const snapshot *state = self->state;
    uint32_t steps[MAX_WALKS];
    for (uint32_t i = 0; i < count; i++) {
        walk *walk = walk_at(self, ids[i]);
        uint32_t index = walk->child & CHILD_INDEX, target = walk->request->filter.target_entity;
        const hot_data *object = hot_at(state, index);
        const volley_shape *shape = object->shape;
        uint32_t child = choose(walk->first_child != 0, walk->first_child, shape->bvh.root);
        // Nothing of a ray's target comes strictly before the target.
        bool admitted = filter_admits(state, &walk->filter, object, index) & (child != NO_CHILD) &
                        ((mode == SWEEPS) | !target | (object->entity != target));
        bool in_world = mode != SWEEPS && has_identity_transform(object);
        bool in_place = in_world | (index == walk->index) | (kind_of(child) == CONVEX_LEAF);
        steps[i] = choose(admitted, choose(in_place, kind_of(child), STEP_TRANSFORM), STEP_POP);
        walk->in_shape = &walk->local;
        walk->in_shape = in_world ? &walk->in_world : walk->in_shape;
        walk->in_shape->flags = flags_within(&walk->request->filter, shape);
        walk->nodes = shape->nodes;
        walk->shape = shape;
        walk->object = object;
        walk->index = choose(admitted, index, NO_INDEX);
        walk->child = child;
        walk->first_child = 0;
        walk->floor = walk->height;
    }
    for (uint32_t i = 0; i < count; i++)
        wait_for(self, steps[i], ids[i]);
}

// The walks, their requests and their objects, as the kernels take them.
typedef struct walk_pointers {
    walk *walks[MAX_WALKS];
    const volley_ray *rays[MAX_WALKS];
    const hot_data *objects[MAX_WALKS];
} walk_pointers;
static_assert(MAX_WALKS % WIDTH == 0, "There is room to pad a list of walks");

ALWAYS_INLINE void point_to_walks(interleaved *self, const walk_id *ids, uint32_t count, walk_pointers *pointers) {
    for (uint32_t i = 0; i < (count + LANES - 1) / LANES * LANES; i++) {
        walk *walk = pointers->walks[i] = walk_at(self, ids[i < count ? i : count - 1]);
        pointers->rays[i] = walk->request;
        pointers->objects[i] = walk->object;
    }
}

static NEVER_INLINE void transform_rays(interleaved *self, const walk_id *ids, uint32_t count) {
    walk_pointers at;
    point_to_walks(self, ids, count, &at);
    for (uint32_t first = 0; first < count; first += LANES)
        prepare_rays(rays_to_local(gather_rays(at.rays + first), at.objects + first, SHAPE_SLACK * self->state->reach),
                     at.walks + first, offsetof(walk, local));
    for (uint32_t i = 0; i < count; i++)
        wait_for(self, kind_of(at.walks[i]->child), ids[i]);
}

static void transform_sweeps(interleaved *self, const walk_id *ids, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        walk *walk = walk_at(self, ids[i]);
        sweep_state *sweep = &self->sweeps[ids[i] / sizeof *walk];
        transform transform;
        transform_of(walk->object, &transform);
        vl_prepare_for_shape(&sweep->trace.search, walk->object, &transform, &walk->local, &sweep->outline);
        wait_for(self, kind_of(walk->child), ids[i]);
    }
}

// ---- Leaves

// Sorts walks by their verdicts. Each list gets every walk written to it, and counts only its own, so nothing branches.
ALWAYS_INLINE void follow_verdicts(interleaved *self, walk_id *ids, uint32_t count, walk_mode mode) {
    uint32_t missed = 0, maybes = self->waiting_counts[STEP_NARROW], blocked = self->waiting_counts[STEP_BLOCKED];
    for (uint32_t i = 0; i < count; i++) {
        walk_id id = ids[i];
        lane_verdict verdict = walk_at(self, id)->verdict;
        uint32_t is_maybe = verdict.maybe != 0, is_blocked = mode == ANY_RAYS && verdict.definite != 0;
        assert(is_maybe || !is_blocked);
        ids[missed] = self->waiting[STEP_NARROW][maybes] = self->waiting[STEP_BLOCKED][blocked] = id;
        missed += 1 - is_maybe;
        maybes += is_maybe - is_blocked;
        blocked += is_blocked;
    }
    self->waiting_counts[STEP_NARROW] = maybes;
    self->waiting_counts[STEP_BLOCKED] = blocked;
    self->list->stats->candidates += count;
    advance(self, ids, missed, mode);
}

ALWAYS_INLINE void test_ray_leaves(interleaved *self, child_kind kind, walk_id *ids, uint32_t count, walk_mode mode) {
    for (uint32_t i = 0; i < count; i++) {
        walk *walk = walk_at(self, ids[i]);
        lane_verdict verdict = intersect_leaf(kind, walk->in_shape, walk->shape, walk->child & CHILD_INDEX);
        walk->verdict = (lane_verdict){verdict.maybe, mode == ANY_RAYS ? verdict.definite : 0};
    }
    follow_verdicts(self, ids, count, mode);
}

static NEVER_INLINE void test_convex_objects(interleaved *self, const walk_id *ids, uint32_t count) {
    walk_pointers at;
    _Alignas(CACHE_LINE) float earliest[MAX_WALKS], latest[MAX_WALKS];
    _Alignas(CACHE_LINE) uint32_t faces[MAX_WALKS];
    point_to_walks(self, ids, count, &at);
    for (uint32_t first = 0; first < count; first += LANES) {
        entry_bounds times = enter_convex_objects(at.rays + first, at.objects + first);
        lane_store(earliest + first, times.earliest);
        lane_store(latest + first, times.latest);
        lane_store(faces + first, times.face);
    }
    for (uint32_t i = 0; i < count; i++) {
        walk *walk = at.walks[i];
        bool counts = !(walk->request->filter.flags & VOLLEY_SKIP_INSIDE) | (earliest[i] > 0);
        walk->verdict = (lane_verdict){earliest[i] <= walk->in_world.t_max,
                                       (uint32_t)(counts & (latest[i] < walk->in_world.t_definite)) << faces[i]};
    }
}

// Tells a walk what its trace has found. Returns whether it goes on.
ALWAYS_INLINE bool follow_trace(interleaved *self, walk_id id, const trace *trace) {
    walk *walk = walk_at(self, id);
    set_t_max(walk, trace->search.t_max);
    if (trace->search.t_max >= 0)
        return true;
    bool blocked = trace->any && trace->best.outcome != VOLLEY_CLEAR;
    walk->verdict.definite = blocked ? 1u << trace->best.ref.slot.lane : 0;
    wait_for(self, blocked ? STEP_BLOCKED : STEP_DONE, id);
    return false;
}

// An any-hit ray gets a trace only now, and finds its target exactly only the first time.
static void begin_late_trace(interleaved *self, walk *walk, trace *begun) {
    const volley_ray *ray = walk->request;
    begin_trace(begun, self->state, &ray->filter, self->list->stats, ray->start, ray->end, true);
    if (ray->filter.target_entity && walk->before < 0)
        vl_bound_by_target(begun);
    else if (ray->filter.target_entity)
        begun->search.t_max = min_f(begun->before = walk->before, 1);
    walk->before = begun->before;
}

ALWAYS_INLINE void narrow_rays(interleaved *self, walk_id *ids, uint32_t count, walk_mode mode) {
    uint32_t left = 0;
    for (uint32_t i = 0; i < count; i++) {
        walk *walk = walk_at(self, ids[i]);
        trace *trace = trace_of(self, mode == ANY_RAYS ? 0 : ids[i], mode);
        if (mode == ANY_RAYS)
            begin_late_trace(self, walk, trace);
        vl_visit_lanes(&trace->search, walk->object, walk->index, walk->child, walk->verdict.maybe, NULL);
        if (follow_trace(self, ids[i], trace))
            ids[left++] = ids[i];
    }
    advance(self, ids, left, mode);
}

// A sweep's narrow phase outweighs all else, so it follows its kernel at once. The sweep of a bare point is a ray.
ALWAYS_INLINE void test_sweep_leaves(interleaved *self, child_kind kind, walk_id *ids, uint32_t count) {
    uint32_t left = 0;
    for (uint32_t i = 0; i < count; i++) {
        walk *walk = walk_at(self, ids[i]);
        sweep_state *sweep = &self->sweeps[ids[i] / sizeof *walk];
        search *search = &sweep->trace.search;
        float entry_times[MAX_LEAF_LANES];
        bool timed = kind != CONVEX_LEAF && search->mover;
        uint32_t leaf = walk->child & CHILD_INDEX;
        uint32_t maybe = timed ? sweep_leaf(kind, &walk->local, &sweep->outline, walk->shape, leaf, entry_times)
                         : kind == CONVEX_LEAF ? 1
                                               : intersect_leaf(kind, &walk->local, walk->shape, leaf).maybe;
        if (maybe)
            vl_visit_lanes(search, walk->object, walk->index, walk->child, maybe, timed ? entry_times : NULL);
        if (follow_trace(self, ids[i], &sweep->trace))
            ids[left++] = ids[i];
    }
    self->list->stats->candidates += count;
    advance(self, ids, left, SWEEPS);
}

// ---- The end of a walk

ALWAYS_INLINE void finish_walks(interleaved *self, bool blocked, const walk_id *ids, uint32_t count, walk_mode mode) {
    const trace_list *list = self->list;
    const trace *traces[MAX_WALKS];
    uint32_t requests[MAX_WALKS], closest = 0;
    for (uint32_t i = 0; i < count; i++) {
        const walk *walk = walk_at(self, ids[i]);
        if (blocked) {
            list->stats->early_outs += walk->height - 1;
            finish_blocked(list, &walk->pending,
                           (primitive_slot){walk->index, walk->child, lowest_bit(walk->verdict.definite)});
        } else if (walk->overflowed) {
            vl_trace_singly(list, &walk->pending);
        } else if (mode == ANY_RAYS || list->outcomes) {
            finish_clear(list, &walk->pending);
        } else {
            traces[closest] = trace_of(self, ids[i], mode);
            requests[closest++] = walk->pending.request;
        }
        self->idle[self->idle_count++] = ids[i];
    }
    if (closest)
        list->write_hits(list, traces, requests, closest);
}

#endif
