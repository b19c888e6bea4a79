// Takes a group of traces through the BVHs in waves.
#include "query/group.h"

// A BVH of at most this many objects is not walked: each of its shapes gets a wave of its own.
enum { FEW_OBJECTS = 8 };

// A shape this large is unlikely to be in cache, so its nodes and triangle blocks are fetched a round ahead.
#define FAR_BYTES ((size_t)4 << 20)

static void launch(group *self, uint64_t walks, const bvh *bvh) {
    self->run->state->kernels->wave_launch(&self->wave, bvh, walks);
    self->run->stats.nodes += self->wave.active_count;
}

static bool next_round(group *self, const bvh *bvh, bool ordered) {
    wave *wave = &self->wave;
    self->run->state->kernels->wave_round(wave, bvh, ordered);
    self->run->stats.nodes += wave->node_count;
    if (wave->active_count)
        return true;
    self->run->stats.early_outs += wave->dropped;
    return false;
}

// The usual doubts: triangles of a mesh at rest, for plain closest-hit rays. A lane of each is tested before any result
// is looked at, so that the tests overlap. It is vl_visit_for_trace without the general case. Ties and other rays are
// moved to the front of the doubts, and those with more lanes follow them. Returns the new length of that front.
static uint32_t settle_first_lanes(group *self, const shape_search *within, wave_findings *findings, uint32_t front) {
    const triangle_block *blocks = within->object->shape->blocks;
    wave_doubt *candidates = findings->candidates;
    crossing crossings[WAVE];
    uint32_t count = findings->candidate_count, kept = front;
    for (uint32_t i = front; i < count; i++) {
        const search *search = &self->traces[candidates[i].walk].search;
        ordered_ray ray = order_ray(&search->start, &search->move);
        crossings[i] = ray_crosses(&ray, &blocks[candidates[i].leaf], lowest_bit(candidates[i].lanes), false);
    }
    self->run->stats.narrow_tests += count - front;
    for (uint32_t i = front; i < count; i++) {
        wave_doubt candidate = candidates[i];
        trace *trace = &self->traces[candidate.walk];
        double time = min_d(crossings[i].time, 1);
        uint32_t lane = lowest_bit(candidate.lanes);
        if (!(self->plain >> candidate.walk & 1) || (float)time == trace->search.t_max) {
            candidates[kept++] = candidates[front];
            candidates[front++] = candidate;
            continue;
        }
        if (crossings[i].meets & ((float)time < trace->search.t_max)) {
            trace->best.ref = (primitive_ref){
                within->object, within->index, candidate.leaf, lane, blocks[candidate.leaf].primitives[lane], NULL};
            trace->best.impact.time = time;
            trace->best.fraction = trace->search.t_max = self->wave.traversal_rays[candidate.walk].t_max = (float)time;
            trace->best.outcome = VOLLEY_HIT;
            trace->best.flags = crossings[i].from_behind ? VOLLEY_HIT_BACK : 0;
        }
        candidate.lanes &= candidate.lanes - 1;
        candidates[kept] = candidate;
        kept += candidate.lanes != 0;
    }
    findings->candidate_count = kept;
    return front;
}

static void test_ray_packets(group *self, const shape_search *within, wave_findings *findings) {
    const triangle_block *blocks = within->object->shape->blocks;
    statistics *stats = &self->run->stats;
    self->run->state->kernels->wave_ray_packets(&self->wave, blocks, findings);
    stats->candidates += self->wave.leaf_count;
    for (uint32_t i = 0; i < findings->block_count; i++) {
        stats->early_outs += self->wave.heights[findings->blocks[i].walk];
        group_block(self, findings->blocks[i].walk, within->index, findings->blocks[i].child);
    }
    if (!self->any && self->aimed_at_world && !within->object->shape->one_sided)
        for (uint32_t front = 0; front < findings->candidate_count;)
            front = settle_first_lanes(self, within, findings, front);
    for (uint32_t i = 0; i < findings->candidate_count; i++) {
        const wave_doubt *candidate = &findings->candidates[i];
        search *search = &group_trace(self, candidate->walk)->search;
        FOR_EACH_BIT (lane, candidate->lanes) {
            stats->narrow_tests++;
            vl_visit_for_trace(search, within->transform,
                               &(primitive_ref){within->object, within->index, candidate->leaf, (uint32_t)lane,
                                                blocks[candidate->leaf].primitives[lane], &blocks[candidate->leaf]});
        }
        group_sync(self, candidate->walk);
    }
}

static void test_leaves(group *self, shape_search *within) {
    outline *spare = within->outline;
    for (uint32_t i = 0; i < self->wave.leaf_count; i++) {
        wave_step step = self->wave.leaves[i];
        search *search = &group_trace(self, step.walk)->search;
        within->traversal = &self->wave.traversal_rays[step.walk];
        within->outline = self->outlines ? &self->outlines[step.walk] : spare;
        if (!self->outlines && within->object->shape->polytopes)
            prepare_ray_outline(within->traversal, point_to_local(within->transform, search->start),
                                direction_to_local(within->transform, search->move), spare);
        vl_search_leaf(search, within, step.child);
        group_sync(self, step.walk);
    }
    within->outline = spare;
}

static void search_shape(group *self, const hot_data *object, uint32_t index) {
    const volley_shape *shape = object->shape;
    transform transform;
    outline spare;
    transform_of(object, &transform);
    shape_search within = {object, index, &transform, NULL, &spare};
    bool aimed = self->aimed_at_world && has_identity_transform(object), ray_blocks = !self->outlines && shape->blocks;
    wave_findings findings;
    uint64_t walks = 0;
    findings.trusting = 0;
    if (shape->bvh.root != NO_CHILD && !(object->flags & VOLLEY_OBJECT_NOT_TRACED))
        walks = group_admitted(self, self->open, object, index);
    if (!walks)
        return;
    if (self->any && ray_blocks && !shape->one_sided) {
        findings.trusting = self->plain;
        FOR_EACH_BIT (walk, walks & ~self->plain) {
            findings.trusting |= (uint64_t)group_trusts(self, (uint32_t)walk, shape) << walk;
        }
    }
    FOR_EACH_BIT (walk, aimed ? 0 : walks) {
        shape_search own = {object, index, &transform, &self->wave.traversal_rays[walk],
                            self->outlines ? &self->outlines[walk] : &spare};
        vl_prepare_for_shape(&group_trace(self, (uint32_t)walk)->search, &own);
        self->aimed_at_world = false;
    }
    launch(self, walks, &shape->bvh);
    self->wave.far_leaves = shape->blocks && shape->bytes > FAR_BYTES ? shape->blocks : NULL;
    while (next_round(self, &shape->bvh, !self->any)) {
        if (ray_blocks)
            test_ray_packets(self, &within, &findings);
        else
            test_leaves(self, &within);
    }
    FOR_EACH_BIT (walk, self->wave.overflowed & self->open) {
        vl_search_shape(&group_trace(self, (uint32_t)walk)->search, object, index);
        group_sync(self, (uint32_t)walk);
    }
}

static void search_objects(group *self, const bvh *bvh, bool only_convex) {
    const snapshot *state = self->run->state;
    FOR_EACH_BIT (walk, self->aimed_at_world ? 0 : self->open) {
        vl_prepare_for_world(&group_trace(self, (uint32_t)walk)->search, 0, &self->wave.traversal_rays[walk]);
    }
    launch(self, self->open, bvh);
    self->wave.far_leaves = NULL;
    while (next_round(self, bvh, !self->any))
        for (uint32_t i = 0; i < self->wave.leaf_count; i++) {
            wave_step step = self->wave.leaves[i];
            const hot_data *object = hot_at(state, step.child);
            if ((!only_convex || shape_is_convex(object->shape)) && group_admits(self, step.walk, object, step.child)) {
                vl_search_shape(&group_trace(self, step.walk)->search, object, step.child);
                group_sync(self, step.walk);
            }
        }
    FOR_EACH_BIT (walk, self->wave.overflowed & self->open) {
        vl_search_bvh(&group_trace(self, (uint32_t)walk)->search, bvh);
        group_sync(self, (uint32_t)walk);
    }
}

void vl_group_search(group *self) {
    const snapshot *state = self->run->state;
    for (uint32_t which = 0; which < BVH_COUNT; which++) {
        const bvh *bvh = &state->bvhs[which];
        uint32_t left = state->object_counts[which];
        bool few = left <= FEW_OBJECTS && state->heights[which] == 1;
        for (uint32_t lane = 0; few && lane < state->object_counts[which] && self->open; lane++) {
            uint32_t index = bvh_node(bvh, bvh->root)->children[lane] & ~LEAF;
            const hot_data *object = hot_at(state, index);
            if (!shape_is_convex(object->shape)) {
                search_shape(self, object, index);
                left--;
            }
        }
        if (left && self->open)
            search_objects(self, bvh, few);
    }
}
