// Takes a group of traces through the trees in waves.
#include "query/group.h"

// A tree of at most this many objects is not walked: each of its shapes gets a wave of its own.
enum { FEW_OBJECTS = 8 };

// A shape this large is unlikely to be in cache, so its nodes and packets are fetched a round ahead.
#define FAR_BYTES ((size_t)4 << 20)

static void launch(group *self, uint64_t walks, const tree *tree) {
    self->run->state->kernels->wave_launch(&self->wave, tree, walks);
    self->run->tally.nodes += self->wave.going_count;
}

static bool next_round(group *self, const tree *tree, bool ordered) {
    wave *wave = &self->wave;
    self->run->state->kernels->wave_round(wave, tree, ordered);
    self->run->tally.nodes += wave->node_count;
    if (wave->going_count)
        return true;
    self->run->tally.early_outs += wave->dropped;
    return false;
}

// The usual doubts: triangles of a mesh at rest, for plain closest-hit rays. A lane of each is tested before any result
// is looked at, so that the tests overlap. It is vl_visit_for_trace without the general case. Ties and other rays are
// moved to the front of the doubts, and those with more lanes follow them. Returns the new length of that front.
static uint32_t settle_first_lanes(group *self, const shape_search *within, wave_findings *findings, uint32_t front) {
    const packet *packets = within->object->shape->packets;
    wave_doubt *doubts = findings->doubts;
    crossing crossings[WAVE];
    uint32_t count = findings->doubt_count, kept = front;
    for (uint32_t i = front; i < count; i++) {
        const search *search = &self->traces[doubts[i].walk].search;
        ordered_ray ray = order_ray(&search->start, &search->move);
        crossings[i] = ray_crosses(&ray, &packets[doubts[i].leaf], lowest_bit(doubts[i].lanes), false);
    }
    self->run->tally.narrow_tests += count - front;
    for (uint32_t i = front; i < count; i++) {
        wave_doubt doubt = doubts[i];
        trace *trace = &self->traces[doubt.walk];
        double time = min_d(crossings[i].time, 1);
        uint32_t lane = lowest_bit(doubt.lanes);
        if (!(self->plain >> doubt.walk & 1) || (float)time == trace->search.limit) {
            doubts[kept++] = doubts[front];
            doubts[front++] = doubt;
            continue;
        }
        if (crossings[i].meets & ((float)time < trace->search.limit)) {
            trace->best.part =
                (part){within->object, within->index, doubt.leaf, lane, packets[doubt.leaf].primitives[lane], NULL};
            trace->best.impact.time = time;
            trace->best.fraction = trace->search.limit = self->wave.probes[doubt.walk].limit = (float)time;
            trace->best.outcome = VOLLEY_HIT;
            trace->best.flags = crossings[i].from_behind ? VOLLEY_HIT_BACK : 0;
        }
        doubt.lanes &= doubt.lanes - 1;
        doubts[kept] = doubt;
        kept += doubt.lanes != 0;
    }
    findings->doubt_count = kept;
    return front;
}

static void test_ray_packets(group *self, const shape_search *within, wave_findings *findings) {
    const packet *packets = within->object->shape->packets;
    tally *tally = &self->run->tally;
    self->run->state->kernels->wave_ray_packets(&self->wave, packets, findings);
    tally->candidates += self->wave.leaf_count;
    for (uint32_t i = 0; i < findings->block_count; i++) {
        tally->early_outs += self->wave.heights[findings->blocks[i].walk];
        group_block(self, findings->blocks[i].walk, within->index, findings->blocks[i].child);
    }
    if (!self->any && self->aimed_at_world && !within->object->shape->one_sided)
        for (uint32_t front = 0; front < findings->doubt_count;)
            front = settle_first_lanes(self, within, findings, front);
    for (uint32_t i = 0; i < findings->doubt_count; i++) {
        const wave_doubt *doubt = &findings->doubts[i];
        search *search = &group_trace(self, doubt->walk)->search;
        FOR_EACH_BIT (lane, doubt->lanes) {
            tally->narrow_tests++;
            vl_visit_for_trace(search, within->frame,
                               &(part){within->object, within->index, doubt->leaf, (uint32_t)lane,
                                       packets[doubt->leaf].primitives[lane], &packets[doubt->leaf]});
        }
        group_sync(self, doubt->walk);
    }
}

static void test_leaves(group *self, shape_search *within) {
    outline *spare = within->outline;
    for (uint32_t i = 0; i < self->wave.leaf_count; i++) {
        wave_step step = self->wave.leaves[i];
        search *search = &group_trace(self, step.walk)->search;
        within->probe = &self->wave.probes[step.walk];
        within->outline = self->outlines ? &self->outlines[step.walk] : spare;
        if (!self->outlines && within->object->shape->polytopes)
            aim_ray_outline(within->probe, point_to_local(within->frame, search->start),
                            direction_to_local(within->frame, search->move), spare);
        vl_search_leaf(search, within, step.child);
        group_sync(self, step.walk);
    }
    within->outline = spare;
}

static void search_shape(group *self, const record *object, uint32_t index) {
    const volley_shape *shape = object->shape;
    frame frame;
    outline spare;
    frame_of(object, &frame);
    shape_search within = {object, index, &frame, NULL, &spare};
    bool aimed = self->aimed_at_world && is_at_rest(object), ray_packets = !self->outlines && shape->packets;
    wave_findings findings;
    uint64_t walks = 0;
    findings.trusting = 0;
    if (shape->tree.root != NO_CHILD && !(object->flags & VOLLEY_OBJECT_NOT_TRACED))
        walks = group_admitted(self, self->open, object, index);
    if (!walks)
        return;
    if (self->any && ray_packets && !shape->one_sided) {
        findings.trusting = self->plain;
        FOR_EACH_BIT (walk, walks & ~self->plain) {
            findings.trusting |= (uint64_t)group_trusts(self, (uint32_t)walk, shape) << walk;
        }
    }
    FOR_EACH_BIT (walk, aimed ? 0 : walks) {
        shape_search own = {object, index, &frame, &self->wave.probes[walk],
                            self->outlines ? &self->outlines[walk] : &spare};
        vl_aim_at_shape(&group_trace(self, (uint32_t)walk)->search, &own);
        self->aimed_at_world = false;
    }
    launch(self, walks, &shape->tree);
    self->wave.far_leaves = shape->packets && shape->bytes > FAR_BYTES ? shape->packets : NULL;
    while (next_round(self, &shape->tree, !self->any)) {
        if (ray_packets)
            test_ray_packets(self, &within, &findings);
        else
            test_leaves(self, &within);
    }
    FOR_EACH_BIT (walk, self->wave.overflowed & self->open) {
        vl_search_shape(&group_trace(self, (uint32_t)walk)->search, object, index);
        group_sync(self, (uint32_t)walk);
    }
}

static void search_objects(group *self, const tree *tree, bool only_convex) {
    const snapshot *state = self->run->state;
    FOR_EACH_BIT (walk, self->aimed_at_world ? 0 : self->open) {
        vl_aim_at_world(&group_trace(self, (uint32_t)walk)->search, 0, &self->wave.probes[walk]);
    }
    launch(self, self->open, tree);
    self->wave.far_leaves = NULL;
    while (next_round(self, tree, !self->any))
        for (uint32_t i = 0; i < self->wave.leaf_count; i++) {
            wave_step step = self->wave.leaves[i];
            const record *object = record_at(state, step.child);
            if ((!only_convex || shape_is_convex(object->shape)) && group_admits(self, step.walk, object, step.child)) {
                vl_search_shape(&group_trace(self, step.walk)->search, object, step.child);
                group_sync(self, step.walk);
            }
        }
    FOR_EACH_BIT (walk, self->wave.overflowed & self->open) {
        vl_search_tree(&group_trace(self, (uint32_t)walk)->search, tree);
        group_sync(self, (uint32_t)walk);
    }
}

void vl_group_search(group *self) {
    const snapshot *state = self->run->state;
    for (uint32_t which = 0; which < TREE_COUNT; which++) {
        const tree *tree = &state->trees[which];
        uint32_t left = state->object_counts[which];
        bool few = left <= FEW_OBJECTS && state->heights[which] == 1;
        for (uint32_t lane = 0; few && lane < state->object_counts[which] && self->open; lane++) {
            uint32_t index = tree_node(tree, tree->root)->children[lane] & ~LEAF;
            const record *object = record_at(state, index);
            if (!shape_is_convex(object->shape)) {
                search_shape(self, object, index);
                left--;
            }
        }
        if (left && self->open)
            search_objects(self, tree, few);
    }
}
