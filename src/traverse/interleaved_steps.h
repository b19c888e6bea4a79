// The steps of the interleaved walk. Each is a loop over the walks that wait for it.
#ifndef VOLLEY_TRAVERSE_INTERLEAVED_STEPS_H
#define VOLLEY_TRAVERSE_INTERLEAVED_STEPS_H

#include "simd/leaves.h"
#include "traverse/interleaved_state.h"

// ---- Nodes

// Replaces the top of the stack with the node's children that the ray crosses.
ALWAYS_INLINE void push_children(walk *walk, const traversal_ray *ray, const node *node, walk_mode mode) {
    size_t height = (size_t)walk->height - 1;
    uint32_t crossed[WIDTH / LANES];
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
    walk->height = (uint32_t)height;
    if (height > STACK_ROOM)
        abandon(walk);
}

ALWAYS_INLINE void open_nodes(interleaved *self, child_kind kind, const walk_id *ids, uint32_t count, walk_mode mode) {
    char *const *pool = self->state->bvhs[0].chunks; // Both of the world's BVHs have their nodes there
    for (const walk_id *id = ids; id < ids + count; id++) {
        walk *walk = walk_at(self, *id);
        uint32_t child = *top_of(walk);
        if (kind == WORLD_NODE) {
            if (mode != ANY_RAYS)
                walk->floor = 1;
            push_children(walk, &walk->in_world, &block_in(pool, child)->node, mode);
        } else if (kind == SHAPE_NODE) {
            push_children(walk, walk->in_shape, (const node *)walk->nodes + (child & CHILD_INDEX), mode);
        } else {
            _Alignas(CACHE_LINE) node patches;
            unpack_tile(walk->shape->grid, child & CHILD_INDEX, &patches);
            push_children(walk, walk->in_shape, &patches, mode);
        }
    }
    self->list->stats->nodes += count;
    if (mode != ANY_RAYS)
        choose_nearest(self, ids, count);
    for (const walk_id *id = ids; mode == ANY_RAYS && id < ids + count; id++)
        send_on(self, NULL, *id, mode);
}

// ---- Objects

static NEVER_INLINE bool admits_unusual(const interleaved *self, const walk *walk, const hot_data *object,
                                        uint32_t index) {
    object_filter filter =
        filter_of(self->state, &request_at(self->list, walk->pending.request)->filter, VOLLEY_OBJECT_NOT_TRACED);
    return filter_admits(self->state, &filter, object, index);
}

// Filters the object, and replaces it on the stack with a child of its shape. A ray needs no transform if it is in the
// shape's space already.
ALWAYS_INLINE void reach_object(interleaved *self, size_t id, const hot_data *object, uint32_t index, uint32_t child,
                                walk_mode mode) {
    walk *walk = walk_at(self, id);
    bool admitted = (object->contents & walk->in_world.mask) && child != NO_CHILD &&
                    !(object->flags & (VOLLEY_OBJECT_DISABLED | VOLLEY_OBJECT_NOT_TRACED));
    // Nothing of a ray's target comes strictly before the target.
    if (object->entity)
        admitted &=
            (object->entity != walk->pass_entity) & ((mode == SWEEPS) | (object->entity != walk->target_entity));
    if (!admitted || (!walk->is_usual && !admits_unusual(self, walk, object, index))) {
        // A clearance must hold for other filters too.
        if (object->flags & VOLLEY_OBJECT_LEVEL)
            walk->pending.radius = 0;
        walk->height--;
        wait_for(self, mode == ANY_RAYS ? (size_t)kind_of(*top_of(walk)) : STEP_CHOOSE, id);
        return;
    }
    const volley_shape *shape = object->shape;
    bool in_world = mode != SWEEPS && (object->flags & OBJECT_IN_WORLD_SPACE);
    bool in_place = in_world || index == walk->index || kind_of(child) == CONVEX_LEAF;
    walk->in_shape = in_world ? &walk->in_world : &walk->local;
    walk->in_shape->flags = (walk->in_world.flags & ~ONE_SIDED_SHAPE) | (shape->one_sided ? ONE_SIDED_SHAPE : 0);
    walk->nodes = shape->nodes;
    walk->shape = shape;
    walk->object = object;
    walk->index = index;
    if (mode != ANY_RAYS)
        walk->floor = walk->height - 1;
    *top_of(walk) = child;
    wait_for(self, in_place ? (size_t)kind_of(child) : STEP_TRANSFORM, id);
}

ALWAYS_INLINE void reach_objects(interleaved *self, const walk_id *ids, uint32_t count, walk_mode mode) {
    const table hot = self->state->hot;
    const hot_data *objects[MAX_WALKS];
    for (uint32_t i = 0; i < count; i++)
        PREFETCH(objects[i] = hot_in(&hot, *top_of(walk_at(self, ids[i])) & CHILD_INDEX));
    for (uint32_t i = 0; i < count; i++)
        reach_object(self, ids[i], objects[i], *top_of(walk_at(self, ids[i])) & CHILD_INDEX,
                     objects[i]->shape->bvh.root, mode);
}

ALWAYS_INLINE void reach_cached_leaves(interleaved *self, const walk_id *ids, uint32_t count, walk_mode mode) {
    static const hot_data gone;
    for (uint32_t i = 0; i < count; i++) {
        const pending_trace *pending = &walk_at(self, ids[i])->pending;
        const hot_data *object = cached_object(self->state, pending);
        reach_object(self, ids[i], object ? object : &gone, pending->object, pending->leaf, mode);
    }
}

// One register of walks, with their requests and objects, as the kernels take them. The last walk is repeated to fill
// it.
typedef struct walk_pointers {
    walk *walks[LANES];
    const volley_ray *rays[LANES];
    const hot_data *objects[LANES];
} walk_pointers;

ALWAYS_INLINE void point_to_walks(interleaved *self, const walk_id *ids, walk_pointers *at) {
    const trace_list *list = self->list;
    UNROLLED
    for (uint32_t lane = 0; lane < LANES; lane++) {
        walk *walk = at->walks[lane] = walk_at(self, ids[lane]);
        at->rays[lane] = (const volley_ray *)list->requests + walk->pending.request;
        at->objects[lane] = walk->object;
    }
}

static NEVER_INLINE void transform_rays(interleaved *self, walk_id *ids, uint32_t count) {
    PAD_TO_LANES(ids, count);
    for (uint32_t first = 0; first < count; first += LANES) {
        walk_pointers at;
        lanes pending[4];
        point_to_walks(self, ids + first, &at);
        gather_fields(at.walks, offsetof(walk, pending.t_definite), pending);
        lane_rays rays = gather_rays(at.rays);
        rays.radius = pending[PENDING_ROW(radius) % 4];
        prepare_rays(rays_to_local(rays, at.objects, SHAPE_SLACK * self->state->reach), at.walks,
                     offsetof(walk, local));
    }
    for (uint32_t i = 0; i < count; i++) {
        walk *walk = walk_at(self, ids[i]);
        memcpy(&walk->local, &walk->in_world, offsetof(traversal_ray, flags));
        send_on(self, NULL, ids[i], ANY_RAYS);
    }
}

static void transform_sweeps(interleaved *self, walk_id *ids, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        walk *walk = walk_at(self, ids[i]);
        sweep_state *sweep = sweep_of(self, ids[i]);
        transform transform;
        transform_of(walk->object, &transform);
        vl_prepare_for_shape(&sweep->trace.search, walk->object, &transform, &walk->local, &sweep->outline);
        wait_for(self, kind_of(*top_of(walk)), ids[i]);
    }
}

// ---- Leaves

ALWAYS_INLINE void follow_verdict(interleaved *self, onward *later, size_t id, lane_verdict verdict, walk_mode mode) {
    walk *walk = walk_at(self, id);
    if (!verdict.maybe) {
        walk->height--;
        send_on(self, later, id, mode);
        return;
    }
    bool blocked = mode == ANY_RAYS && verdict.definite;
    *leaf_lanes(walk) = blocked ? verdict.definite : verdict.maybe;
    wait_for(self, blocked ? STEP_BLOCKED : STEP_NARROW, id);
}

// Whether a leaf leaves the walk its clearance, or half of it. If not, the walk goes on without one. Only the level
// counts.
static NEVER_INLINE bool keeps_clearance(walk *walk, child_kind kind, uint32_t leaf) {
    const hot_data *object = walk->object;
    if (!(object->flags & VOLLEY_OBJECT_LEVEL))
        return false;
    float to_local =
        (1 + 0x1p-22f) / min_f(min_f(fabsf(object->scale.x), fabsf(object->scale.y)), fabsf(object->scale.z));
    float *radius = &walk->pending.radius, least = *radius * 0.4f;
    for (; *radius > least; *radius *= 0.5f)
        if (!comes_near_leaf(kind, walk->in_shape, *radius * to_local, walk->shape, leaf))
            return true;
    *radius = 0;
    return false;
}

ALWAYS_INLINE void test_ray_leaves(interleaved *self, child_kind kind, const walk_id *ids, uint32_t count,
                                   walk_mode mode) {
    onward later;
    later.count = 0;
    for (const walk_id *id = ids; id < ids + count; id++) {
        walk *walk = walk_at(self, *id);
        uint32_t leaf = *top_of(walk) & CHILD_INDEX;
        lane_verdict verdict = {0, 0};
        if (mode != ANY_RAYS || walk->pending.radius == 0 || !keeps_clearance(walk, kind, leaf))
            verdict = intersect_leaf(kind, walk->in_shape, walk->shape, leaf);
        follow_verdict(self, &later, *id, verdict, mode);
    }
    self->list->stats->candidates += count;
    go_on(self, &later, mode);
}

static NEVER_INLINE void test_convex_objects(interleaved *self, walk_id *ids, uint32_t count, uint32_t *maybes,
                                             uint32_t *definites) {
    PAD_TO_LANES(ids, count);
    for (uint32_t first = 0; first < count; first += LANES) {
        walk_pointers at;
        lanes limits[4];
        point_to_walks(self, ids + first, &at);
        entry_bounds times = enter_convex_objects(at.rays, at.objects);
        gather_fields(at.walks, offsetof(walk, in_world.t_max), limits);
        lane_mask counts =
            mask_or(lane_disjoint(limits[3], splat_bits(VOLLEY_SKIP_INSIDE)), lane_less(splat(0), times.earliest));
        lane_store(maybes + first, lane_where(lane_at_most(times.earliest, limits[0]), splat_bits(1)));
        lane_store(definites + first, lane_where(mask_and(counts, lane_less(times.latest, limits[1])), times.face));
    }
}

ALWAYS_INLINE void test_convex_leaves(interleaved *self, walk_id *ids, uint32_t count, walk_mode mode) {
    _Alignas(CACHE_LINE) uint32_t maybes[MAX_WALKS], definites[MAX_WALKS];
    onward later;
    later.count = 0;
    test_convex_objects(self, ids, count, maybes, definites);
    for (uint32_t i = 0; i < count; i++) {
        walk *walk = walk_at(self, ids[i]);
        if (walk->object->flags & VOLLEY_OBJECT_LEVEL)
            walk->pending.radius = 0;
        follow_verdict(self, &later, ids[i], (lane_verdict){maybes[i], definites[i]}, mode);
    }
    self->list->stats->candidates += count;
    go_on(self, &later, mode);
}

// Tells a walk what its trace has found in the leaf on top of its stack.
ALWAYS_INLINE void follow_trace(interleaved *self, onward *later, walk_id id, const trace *trace, walk_mode mode) {
    walk *walk = walk_at(self, id);
    if (trace->search.t_max >= 0) {
        set_t_max(walk, trace->search.t_max);
        walk->height--;
        send_on(self, later, id, mode);
    } else if (trace->best.outcome == VOLLEY_CLEAR) { // It starts inside its target
        wait_for(self, STEP_DONE, id);
    } else {
        *leaf_lanes(walk) = 1u << trace->best.ref.slot.lane;
        wait_for(self, STEP_BLOCKED, id);
    }
}

// An any-hit ray gets a trace only now, and finds its target exactly only the first time. That may shorten it, so it
// seeks no clearance.
static void begin_late_trace(interleaved *self, walk *walk, trace *begun) {
    const volley_ray *ray = request_at(self->list, walk->pending.request);
    begin_trace(begun, self->state, &ray->filter, self->list->stats, ray->start, ray->end, true);
    if (ray->filter.target_entity && walk->before < 0)
        vl_bound_by_target(begun);
    else if (ray->filter.target_entity)
        begun->search.t_max = min_f(begun->before = walk->before, 1);
    walk->before = begun->before;
    walk->pending.radius = 0;
}

ALWAYS_INLINE void narrow_rays(interleaved *self, const walk_id *ids, uint32_t count, walk_mode mode) {
    onward later;
    later.count = 0;
    for (uint32_t i = 0; i < count; i++) {
        walk *walk = walk_at(self, ids[i]);
        trace late, *trace = mode == ANY_RAYS ? &late : trace_of(self, ids[i], mode);
        if (mode == ANY_RAYS)
            begin_late_trace(self, walk, trace);
        vl_visit_lanes(&trace->search, walk->object, walk->index, *top_of(walk), *leaf_lanes(walk), NULL);
        follow_trace(self, &later, ids[i], trace, mode);
    }
    go_on(self, &later, mode);
}

// A sweep's narrow phase outweighs all else, so it follows its kernel at once. The sweep of a bare point is a ray.
ALWAYS_INLINE void test_sweep_leaves(interleaved *self, child_kind kind, const walk_id *ids, uint32_t count) {
    onward later;
    later.count = 0;
    for (uint32_t i = 0; i < count; i++) {
        walk *walk = walk_at(self, ids[i]);
        sweep_state *sweep = sweep_of(self, ids[i]);
        search *search = &sweep->trace.search;
        float entry_times[MAX_LEAF_LANES];
        bool timed = kind != CONVEX_LEAF && search->mover;
        uint32_t leaf = *top_of(walk) & CHILD_INDEX;
        uint32_t maybe = timed ? sweep_leaf(kind, &walk->local, &sweep->outline, walk->shape, leaf, entry_times)
                         : kind == CONVEX_LEAF ? 1
                                               : intersect_leaf(kind, &walk->local, walk->shape, leaf).maybe;
        if (maybe)
            vl_visit_lanes(search, walk->object, walk->index, *top_of(walk), maybe, timed ? entry_times : NULL);
        follow_trace(self, &later, ids[i], &sweep->trace, SWEEPS);
    }
    self->list->stats->candidates += count;
    go_on(self, &later, SWEEPS);
}

// ---- The end of a walk

ALWAYS_INLINE void finish_walks(interleaved *self, bool blocked, const walk_id *ids, uint32_t count, walk_mode mode) {
    const trace_list *list = self->list;
    const trace *traces[MAX_WALKS];
    uint32_t requests[MAX_WALKS], closest = 0;
    for (uint32_t i = 0; i < count; i++) {
        walk *walk = walk_at(self, ids[i]);
        if (blocked) {
            list->stats->early_outs += walk->height - 2;
            finish_blocked(list, &walk->pending,
                           (primitive_slot){walk->index, *top_of(walk), lowest_bit(*leaf_lanes(walk))});
        } else if (walk->pending.flags & WALKS_SINGLY) {
            vl_trace_singly(list, &walk->pending);
        } else if (mode == ANY_RAYS || list->outcomes) {
            finish_clear(list, &walk->pending);
        } else {
            traces[closest] = trace_of(self, ids[i], mode);
            requests[closest++] = walk->pending.request;
        }
    }
    if (closest)
        list->write_hits(list, traces, requests, closest);
    memcpy(self->idle + self->idle_count, ids, count * sizeof *ids);
    self->idle_count += count;
}

#endif
