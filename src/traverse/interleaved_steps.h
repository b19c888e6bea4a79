// The steps of the interleaved walk. Each is a loop over the walks that wait for it.
#ifndef VOLLEY_TRAVERSE_INTERLEAVED_STEPS_H
#define VOLLEY_TRAVERSE_INTERLEAVED_STEPS_H

#include "simd/clearance.h"
#include "simd/leaves.h"
#include "traverse/interleaved_narrow.h"

ALWAYS_INLINE void prefetch_bytes(const void *start, size_t bytes) {
    UNROLLED
    for (size_t offset = 0; offset < bytes; offset += CACHE_LINE)
        PREFETCH((const char *)start + offset);
}

// ---- Nodes

ALWAYS_INLINE void push_children(walk *walk, const node *node, const uint32_t crossed[WIDTH / LANES],
                                 const float *entry_times, pushed_children *pushed, walk_mode mode) {
    size_t height = walk->height, first_pushed = height;
    FOR_EACH_LANE_GROUP (first) {
        uint32_t chosen = crossed[first / LANES];
        lane_store_chosen(&walk->stack[height], lane_load(&node->children[first]), chosen);
        if (mode != ANY_RAYS)
            lane_store_chosen(&walk->entry_times[height], lane_load(entry_times + first), chosen);
        height += count_lanes(chosen);
    }
    walk->height = (uint32_t)height;
    if (mode != ANY_RAYS) {
        pushed->firsts[pushed->count] = walk->stack + first_pushed;
        pushed->counts[pushed->count] = (uint32_t)(height - first_pushed);
        pushed->count += height - first_pushed > 1;
    }
    if (height > STACK_ROOM)
        abandon(walk);
}

ALWAYS_INLINE void go_on_from_nodes(interleaved *self, cohort *walks, pushed_children *pushed, walk_mode mode) {
    const size_t count = walks->count;
    if (mode != ANY_RAYS)
        sort_children(pushed);
    for (size_t i = 0; mode != ANY_RAYS && i < count; i++)
        walks->next_steps[i] = onward(walk_at(self, walks->ids[i]));
    self->list->stats->nodes += count;
}

// A node's test and its pushes are separate loops. Together they would make too long a chain for the processor to
// overlap.
ALWAYS_INLINE void open_nodes(interleaved *self, child_kind kind, cohort *walks, walk_mode mode) {
    const size_t count = walks->count;
    char *const *pool = self->state->bvhs[0].chunks; // Both of the world's BVHs have their nodes there
    pushed_children pushed;
    pushed.count = 0;
    const node *nodes[MAX_WALKS];
    uint32_t crossed[MAX_WALKS][WIDTH / LANES];
    _Alignas(CACHE_LINE) float times[MAX_WALKS][WIDTH];
    for (size_t i = 0; i < count; i++) {
        walk *walk = walk_at(self, walks->ids[i]);
        uint32_t child = walk->stack[--walk->height];
        nodes[i] =
            kind == WORLD_NODE ? &block_in(pool, child)->node : (const node *)walk->nodes + (child & CHILD_INDEX);
    }
    for (size_t i = 0; self->prefetches && i < count; i++)
        prefetch_bytes(nodes[i], sizeof(node));
    for (size_t i = 0; i < count; i++) {
        const walk *walk = walk_at(self, walks->ids[i]);
        FOR_EACH_LANE_GROUP (first) {
            lanes entry_times;
            crossed[i][first / LANES] = intersect_node_lanes(kind == WORLD_NODE ? &walk->in_world : walk->in_shape,
                                                             nodes[i], first, &entry_times);
            if (mode != ANY_RAYS)
                lane_store(&times[i][first], entry_times);
        }
    }
    for (size_t i = 0; i < count; i++) {
        walk *walk = walk_at(self, walks->ids[i]);
        push_children(walk, nodes[i], crossed[i], times[i], &pushed, mode);
        if (mode == ANY_RAYS)
            walks->next_steps[i] = onward(walk);
    }
    go_on_from_nodes(self, walks, &pushed, mode);
}

ALWAYS_INLINE void open_tiles(interleaved *self, cohort *walks, walk_mode mode) {
    const size_t count = walks->count;
    pushed_children pushed;
    pushed.count = 0;
    for (size_t i = 0; i < count; i++) {
        walk *walk = walk_at(self, walks->ids[i]);
        _Alignas(CACHE_LINE) node patches;
        _Alignas(CACHE_LINE) float times[WIDTH];
        uint32_t crossed[WIDTH / LANES];
        unpack_tile(walk->shape->grid, walk->stack[--walk->height] & CHILD_INDEX, &patches);
        FOR_EACH_LANE_GROUP (first) {
            lanes entry_times;
            crossed[first / LANES] = intersect_node_lanes(walk->in_shape, &patches, first, &entry_times);
            lane_store(times + first, entry_times);
        }
        push_children(walk, &patches, crossed, times, &pushed, mode);
        if (mode == ANY_RAYS)
            walks->next_steps[i] = onward(walk);
    }
    go_on_from_nodes(self, walks, &pushed, mode);
}

// ---- Objects

static NEVER_INLINE bool admits_unusual(const interleaved *self, const walk *walk, const hot_data *object,
                                        uint32_t index) {
    object_filter filter = filter_of(self->state, &walk->ray->filter, VOLLEY_OBJECT_NOT_TRACED);
    return filter_admits(self->state, &filter, object, index);
}

// Filters the object, and replaces it on the stack with a child of its shape. A ray needs no transform if it is in the
// shape's space already.
ALWAYS_INLINE uint32_t reach_object(interleaved *self, walk *walk, const hot_data *object, uint32_t index,
                                    uint32_t child, walk_mode mode) {
    bool admitted =
        (object->contents & walk->in_world.mask) && child != NO_CHILD &&
        !(object->flags & (VOLLEY_OBJECT_DISABLED | VOLLEY_OBJECT_NOT_TRACED | translucent_bar(walk->in_world.flags)));
    // Nothing of a ray's target comes strictly before the target.
    if (object->entity)
        admitted &= (object->entity != walk->pass_entity) & (object->entity != walk->target_entity);
    if (!admitted || ((walk->pending.flags & UNUSUAL_FILTER) && !admits_unusual(self, walk, object, index))) {
        // A clearance must hold for other filters too.
        if (mode == ANY_RAYS && (object->flags & VOLLEY_OBJECT_LEVEL))
            walk->share = 0;
        walk->height--;
        return onward(walk);
    }
    const volley_shape *shape = object->shape;
    bool in_world = object->flags & OBJECT_IN_WORLD_SPACE;
    bool in_place = in_world || index == walk->index || kind_of(child) == CONVEX_LEAF;
    walk->in_shape = in_world ? &walk->in_world : &walk->local;
    walk->in_shape->flags = (walk->in_world.flags & ~ONE_SIDED_SHAPE) | (shape->one_sided ? ONE_SIDED_SHAPE : 0);
    walk->nodes = shape->nodes;
    walk->shape = shape;
    walk->object = object;
    walk->index = index;
    *top_of(walk) = child;
    return 1u << (in_place ? (uint32_t)kind_of(child) : STEP_TRANSFORM);
}

ALWAYS_INLINE void reach_objects(interleaved *self, cohort *walks, walk_mode mode) {
    const uint32_t count = walks->count;
    const table hot = self->state->hot;
    const hot_data *objects[MAX_WALKS];
    char *const *pool = self->state->bvhs[0].chunks;
    piece pieces[MAX_WALKS];
    for (uint32_t i = 0; i < count; i++) {
        pieces[i] = piece_of(pool, *top_of(walk_at(self, walks->ids[i])));
        PREFETCH(objects[i] = hot_in(&hot, pieces[i].object));
    }
    for (uint32_t i = 0; i < count; i++)
        walks->next_steps[i] = reach_object(self, walk_at(self, walks->ids[i]), objects[i], pieces[i].object,
                                            first_child_in(pieces[i], objects[i]), mode);
}

ALWAYS_INLINE void reach_cached_leaves(interleaved *self, cohort *walks, walk_mode mode) {
    const uint32_t count = walks->count;
    static const hot_data gone;
    for (uint32_t i = 0; i < count; i++) {
        walk *walk = walk_at(self, walks->ids[i]);
        primitive_slot slot;
        const hot_data *object = cached_object(self->list, &walk->pending, &slot);
        walks->next_steps[i] = reach_object(self, walk, object ? object : &gone, slot.object, slot.leaf, mode);
    }
}

// One register of walks, with their courses and objects, as the kernels take them. The last walk is repeated to fill
// it.
typedef struct walk_pointers {
    walk *walks[LANES];
    const course *rays[LANES];
    const hot_data *objects[LANES];
} walk_pointers;

ALWAYS_INLINE void point_to_walks(interleaved *self, const walk_id *ids, walk_pointers *at) {
    UNROLLED
    for (uint32_t lane = 0; lane < LANES; lane++) {
        walk *walk = at->walks[lane] = walk_at(self, ids[lane]);
        at->rays[lane] = &walk->course;
        at->objects[lane] = walk->object;
    }
}

static NEVER_INLINE void transform_rays(interleaved *self, cohort *walks, bool seeking) {
    const uint32_t count = walks->count;
    PAD_TO_LANES(walks->ids, count);
    for (uint32_t first = 0; first < count; first += LANES) {
        walk_pointers at;
        lanes start[4], end[4];
        point_to_walks(self, walks->ids + first, &at);
        lanes share = splat(0);
        if (seeking) {
            gather_fields(at.walks, offsetof(walk, share), start);
            share = start[0];
        }
        float slack = SHAPE_SLACK * self->state->reach;
        if (!mask_bits(lane_less(splat(0), share))) {
            prepare_rays(rays_to_local(gather_rays(at.rays), NULL, at.objects, slack), NULL, at.walks,
                         offsetof(walk, local));
            continue;
        }
        gather_fields(at.walks, offsetof(walk, leads[0].start), start);
        gather_fields(at.walks, offsetof(walk, leads[0].end), end);
        lane_leads leads = leads_where(lane_less(splat(0), share), (lane_leads){first3(start), first3(end), start[3]});
        lane_rays rays = rays_to_local(gather_rays(at.rays), &leads, at.objects, slack);
        prepare_rays(rays, &leads, at.walks, offsetof(walk, local));
        scatter_leads(&leads, at.walks, offsetof(walk, leads[1]));
    }
    for (uint32_t i = 0; i < count; i++) {
        walk *walk = walk_at(self, walks->ids[i]);
        memcpy(&walk->local, &walk->in_world, offsetof(traversal_ray, flags));
        walks->next_steps[i] = onward(walk);
    }
}

// ---- Leaves

// Takes a walk whose leaf has been popped, and its next step if that is missed. If it is not, the leaf is put back.
ALWAYS_INLINE void follow_verdict(walk *walk, lane_verdict verdict, uint32_t *next_step, walk_mode mode) {
    bool blocked = mode == ANY_RAYS && verdict.definite;
    assert(verdict.maybe || !blocked);
    walk->height += verdict.maybe != 0;
    *leaf_lanes(walk) = choose(blocked, verdict.definite, verdict.maybe);
    *next_step = choose(verdict.maybe != 0, choose(blocked, 1u << STEP_BLOCKED, 1u << STEP_NARROW), *next_step);
}

#define LEAST_CLEARANCE_SHARE (1.0f / 6)

// Shrinks a walk's clearance to what a leaf leaves of it, and returns whether any is left. Only the level counts. Too
// small a one would be outgrown at once, so it is given up.
static NEVER_INLINE bool keeps_clearance(walk *walk, child_kind kind, uint32_t leaf) {
    if (!(walk->object->flags & VOLLEY_OBJECT_LEVEL))
        return false;
    float share = share_of_clearance(kind, walk->in_shape, &walk->leads[walk->in_shape == &walk->local], walk->shape,
                                     leaf, walk->share);
    walk->share = share > LEAST_CLEARANCE_SHARE ? share : 0;
    return share > 0;
}

// The walks are sorted from one list into the next without a branch: those that seek a clearance, those to be tested,
// and those that the first part of the test has left some maybes.
ALWAYS_INLINE void test_ray_leaves(interleaved *self, child_kind kind, cohort *walks, walk_mode mode) {
    const size_t count = walks->count;
    uint32_t seeking[MAX_WALKS + 1], tested[MAX_WALKS + 1], leaves[MAX_WALKS];
    lane_verdict verdicts[MAX_WALKS];
    size_t seeking_count = 0, tested_count = 0, near_count = 0;
    for (size_t i = 0; i < count; i++) {
        walk *walk = walk_at(self, walks->ids[i]);
        leaves[i] = walk->stack[--walk->height] & CHILD_INDEX;
        walks->next_steps[i] = onward(walk);
        size_t seeks = mode == ANY_RAYS && walk->share > 0;
        seeking[seeking_count] = tested[tested_count] = (uint32_t)i;
        seeking_count += seeks;
        tested_count += 1 - seeks;
    }
    for (size_t i = 0; kind == TRIANGLE_LEAF && self->prefetches && i < count; i++)
        prefetch_bytes(&walk_at(self, walks->ids[i])->shape->blocks[leaves[i]], sizeof(quad_block));
    for (size_t i = 0; i < seeking_count; i++) {
        tested[tested_count] = seeking[i];
        tested_count += !keeps_clearance(walk_at(self, walks->ids[seeking[i]]), kind, leaves[seeking[i]]);
    }
    for (size_t i = 0; i < tested_count; i++) {
        const walk *walk = walk_at(self, walks->ids[tested[i]]);
        verdicts[i] = begin_leaf_test(kind, walk->in_shape, walk->shape, leaves[tested[i]], mode == ANY_RAYS);
    }
    for (size_t i = 0; i < tested_count; i++) {
        lane_verdict verdict = verdicts[near_count] = verdicts[i];
        tested[near_count] = tested[i];
        near_count += verdict.maybe != 0;
    }
    for (size_t i = 0; has_second_part(kind, mode == ANY_RAYS) && i < near_count; i++) {
        const walk *walk = walk_at(self, walks->ids[tested[i]]);
        lane_verdict verdict = end_leaf_test(kind, walk->in_shape, walk->shape, leaves[tested[i]], verdicts[i]);
        verdicts[i] = (lane_verdict){verdict.maybe, mode == ANY_RAYS ? verdict.definite : 0};
    }
    // Nearly every maybe of a closest-hit ray is a hit, so its narrow phase follows at once.
    for (size_t i = 0; mode == CLOSEST_RAYS && i < near_count; i++)
        narrow_closest(self, walk_at(self, walks->ids[tested[i]]), child_of(kind, leaves[tested[i]]),
                       verdicts[i].maybe);
    for (size_t i = 0; mode == CLOSEST_RAYS && i < near_count; i++)
        walks->next_steps[tested[i]] = onward_within_hit(self, walk_at(self, walks->ids[tested[i]]));
    for (size_t i = 0; mode == ANY_RAYS && i < near_count; i++)
        follow_verdict(walk_at(self, walks->ids[tested[i]]), verdicts[i], &walks->next_steps[tested[i]], mode);
    self->list->stats->candidates += count;
}

static NEVER_INLINE void test_convex_objects(interleaved *self, cohort *walks, uint32_t *maybes, uint32_t *definites) {
    const uint32_t count = walks->count;
    PAD_TO_LANES(walks->ids, count);
    for (uint32_t first = 0; first < count; first += LANES) {
        walk_pointers at;
        lanes limits[4];
        point_to_walks(self, walks->ids + first, &at);
        entry_bounds times = enter_convex_objects(at.rays, at.objects);
        gather_fields(at.walks, offsetof(walk, in_world.t_max), limits);
        lane_mask counts =
            mask_or(lane_disjoint(limits[3], splat_bits(VOLLEY_SKIP_INSIDE)), lane_less(splat(0), times.earliest));
        lane_store(maybes + first, lane_where(lane_at_most(times.earliest, limits[0]), splat_bits(1)));
        lane_store(definites + first, lane_where(mask_and(counts, lane_less(times.latest, limits[1])), times.face));
    }
}

ALWAYS_INLINE void test_convex_leaves(interleaved *self, cohort *walks, walk_mode mode) {
    const uint32_t count = walks->count;
    _Alignas(CACHE_LINE) uint32_t maybes[MAX_WALKS], definites[MAX_WALKS];
    test_convex_objects(self, walks, maybes, definites);
    for (uint32_t i = 0; i < count; i++) {
        walk *walk = walk_at(self, walks->ids[i]);
        if (mode == ANY_RAYS && (walk->object->flags & VOLLEY_OBJECT_LEVEL))
            walk->share = 0;
        walk->height--;
        walks->next_steps[i] = onward(walk);
        follow_verdict(walk, (lane_verdict){maybes[i], definites[i]}, &walks->next_steps[i], mode);
    }
    self->list->stats->candidates += count;
}

// ---- The end of a walk

ALWAYS_INLINE void finish_walks(interleaved *self, bool blocked, cohort *walks, walk_mode mode) {
    const uint32_t count = walks->count;
    const trace_list *list = self->list;
    traced_ray traced[MAX_WALKS];
    uint32_t closest = 0;
    for (uint32_t i = 0; i < count; i++) {
        walk *walk = walk_at(self, walks->ids[i]);
        if (mode == ANY_RAYS && blocked) {
            list->stats->early_outs += walk->height - 2;
            finish_blocked(list, &walk->pending,
                           (primitive_slot){walk->index, *top_of(walk), lowest_bit(*leaf_lanes(walk))});
        } else if (walk->pending.flags & WALKS_SINGLY) {
            assert(self->abandoned_count < ABANDONED_ROOM);
            self->abandoned[self->abandoned_count++] = walk->pending;
        } else if (mode == ANY_RAYS) {
            finish_clear(list, &walk->pending, walk->ray, &walk->leads[0], walk->share);
        } else {
            (void)precedes_target(self->state, walk->ray, list->stats, &walk->target_time, &walk->best);
            traced[closest++] = (traced_ray){walk->ray, &walk->best, walk->pending.request};
        }
    }
    if (closest)
        list->write_hits(list, traced, closest);
    copy_ids(self->idle + self->idle_count, walks->ids);
    self->idle_count += count;
    walks->count = 0;
}

#endif
