// Visibility through portals. A line of sight leaves an area through a source portal, and passes portal after portal.
// Beyond the latest, it stays within the planes that have the source on one side and that portal on the other, so each
// next portal is cut down to those. Every cut errs outward, so nothing that a line reaches is hidden.
#include "area/graph.h"
#include "area/polygon.h"
#include "core/sort.h"

// Past either bound, all that open portals connect counts as seen.
enum { MAX_DEPTH = 160, MAX_STEPS = 200000 };

// An area keeps no tree of its sight past either of these, and is traced again for each door.
enum { MAX_KEPT_STEPS = 8192, MAX_STEPS_TO_KEEP = 65536 };

// Cuts err by this share of the coordinates, which covers portals whose corners were rounded.
#define SLACK 0x1p-20

typedef struct stage {
    polygon source, pass;
    vec normal; // Of the pass, the way that the line goes
    double distance;
    uint32_t link;
} stage;

typedef struct flow {
    const volley_areas *graph;
    stage *stages;
    uint64_t *found;
    bool *is_found;
    uint32_t found_count, steps;
    sight_step *tree; // If it is set, the flow passes closed doors too, and only writes down its steps
    uint32_t tree_count;
    double slack;
} flow;

static void note(flow *self, uint32_t index) {
    if (!self->is_found[index])
        self->found[self->found_count++] = index;
    self->is_found[index] = true;
}

static bool lets_sight_through(const area_link *link) {
    return (link->flags & (VOLLEY_LINK_SEES | VOLLEY_LINK_CLOSED)) == VOLLEY_LINK_SEES;
}

static bool can_pass(const flow *self, const area_link *link) {
    return link->portal_count && (self->tree ? link->flags & VOLLEY_LINK_SEES : lets_sight_through(link));
}

// Cuts `next` by each plane through an edge of `first` and a corner of `second` that parts the two. With `side` 1 it
// keeps the side of `second`, and with -1 that of `first`.
static bool cut_by_separators(const flow *self, const polygon *first, const polygon *second, double side,
                              polygon *next) {
    for (uint32_t i = 0; i < first->count; i++) {
        vec corner = first->corners[i], along = sub(first->corners[(i + 1) % first->count], corner);
        for (uint32_t j = 0; j < second->count; j++) {
            vec across = sub(second->corners[j], corner), normal = cross(along, across);
            if (!(length(normal) > self->slack * (length(along) + length(across))))
                continue;
            normal = normalized(normal);
            double distance = dot(normal, corner), exact = 0x1p-16 * self->slack, first_low, first_high, second_low,
                   second_high;
            polygon_range(first, normal, &first_low, &first_high);
            polygon_range(second, normal, &second_low, &second_high);
            // With either polygon flat in the plane, a line could leave it to both sides.
            if (first_high - first_low <= self->slack || second_high - second_low <= self->slack)
                continue;
            double half_edge = first_high <= distance + exact && second_low >= distance - exact   ? side
                               : first_low >= distance - exact && second_high <= distance + exact ? -side
                                                                                                  : 0;
            if (half_edge != 0 && !polygon_clip(next, scaled(normal, half_edge), half_edge * distance - self->slack))
                return false;
        }
    }
    return true;
}

static bool boxes_meet(const polygon *a, const polygon *b, double slack) {
    for (uint32_t axis = 0; axis < 3; axis++) {
        double a_low, a_high, b_low, b_high;
        polygon_range(a, unit_axis(axis), &a_low, &a_high);
        polygon_range(b, unit_axis(axis), &b_low, &b_high);
        if (a_low > b_high + slack || b_low > a_high + slack)
            return false;
    }
    return true;
}

// Makes the stage after `depth`, for lines that cross the link's portal along `normal`. False if there are none.
static bool pass_on(flow *self, uint32_t depth, const area_link *link, vec normal) {
    const stage *first = self->stages, *last = &self->stages[depth];
    stage *next = &self->stages[depth + 1];
    double low, high, plane_low, plane_high;
    polygon_set(&next->pass, link->portal.data, link->portal_count);
    polygon_set(&next->source, last->source.corners, last->source.count);
    polygon_range(&next->pass, normal, &plane_low, &plane_high);
    next->normal = normal;
    next->distance = plane_low;
    // A line crosses two portals in one plane at one point.
    polygon_range(&next->pass, last->normal, &low, &high);
    if (high <= last->distance + self->slack)
        return low >= last->distance - self->slack && dot(normal, last->normal) > 0 &&
               boxes_meet(&next->pass, &last->pass, self->slack);
    polygon_range(&last->pass, normal, &low, &high);
    return low < plane_high && polygon_clip(&next->pass, last->normal, last->distance - self->slack) &&
           polygon_clip(&next->pass, first->normal, first->distance - self->slack) &&
           polygon_clip(&next->source, negated(normal), -plane_high - self->slack) &&
           (depth == 0 || (cut_by_separators(self, &next->source, &last->pass, 1, &next->pass) &&
                           cut_by_separators(self, &last->pass, &next->source, -1, &next->pass)));
}

// A portal does not say which side is which area, and areas need not be convex, so both ways through it are tried.
static void flow_through(flow *self, uint32_t entrance, uint32_t depth) {
    uint32_t index = half_edge_target(self->graph, entrance), own_step = self->tree_count++;
    if (!self->tree)
        note(self, index);
    if (depth + 1 == MAX_DEPTH || (self->tree && (own_step >= MAX_KEPT_STEPS || self->steps > MAX_STEPS_TO_KEEP)))
        self->steps = MAX_STEPS;
    for (uint32_t half_edge = area_at(self->graph, index)->first_half_edge;
         half_edge != NO_LINK && self->steps < MAX_STEPS; half_edge = next_half_edge(self->graph, half_edge)) {
        const area_link *link = link_at(self->graph, half_edge / 2);
        bool usable = can_pass(self, link);
        for (uint32_t earlier = 0; earlier <= depth; earlier++)
            usable &= self->stages[earlier].link != half_edge / 2;
        for (int sign = -1; usable && sign <= 1 && self->steps < MAX_STEPS; sign += 2) {
            self->steps++;
            self->stages[depth + 1].link = half_edge / 2;
            if (pass_on(self, depth, link, scaled(link->normal, sign)))
                flow_through(self, half_edge, depth + 1);
        }
    }
    if (self->tree && self->steps < MAX_STEPS)
        self->tree[own_step] = (sight_step){entrance, self->tree_count};
}

static void flow_out(flow *self, const area *viewer) {
    const volley_areas *graph = self->graph;
    for (uint32_t half_edge = viewer->first_half_edge; half_edge != NO_LINK;
         half_edge = next_half_edge(graph, half_edge)) {
        const area_link *link = link_at(graph, half_edge / 2);
        for (int sign = -1; sign <= 1 && can_pass(self, link); sign += 2) {
            stage *first = self->stages;
            double high;
            polygon_set(&first->source, link->portal.data, link->portal_count);
            first->pass = first->source;
            first->normal = scaled(link->normal, sign);
            first->link = half_edge / 2;
            polygon_range(&first->source, first->normal, &first->distance, &high);
            self->slack = SLACK * (magnitude(first->source.corners[0]) +
                                   magnitude(sub(first->source.corners[2], first->source.corners[0])));
            flow_through(self, half_edge, 0);
        }
    }
    for (uint32_t i = 0; !self->tree && self->steps >= MAX_STEPS && i < self->found_count; i++)
        for (uint32_t half_edge = area_at(graph, (uint32_t)self->found[i])->first_half_edge; half_edge != NO_LINK;
             half_edge = next_half_edge(graph, half_edge))
            if (link_at(graph, half_edge / 2)->portal_count && lets_sight_through(link_at(graph, half_edge / 2)))
                note(self, half_edge_target(graph, half_edge));
}

// Notes what the viewer's tree reaches through open doors. False if it meets links that are newer than itself.
static bool follow_tree(flow *self, const area *viewer) {
    const sight_step *tree = viewer->sight_tree.data;
    if (viewer->relinked_at > viewer->traced_at)
        return false;
    for (uint32_t step = 0; step < viewer->sight_step_count;) {
        if (!lets_sight_through(link_at(self->graph, tree[step].half_edge / 2))) {
            step = tree[step].end;
            continue;
        }
        uint32_t index = half_edge_target(self->graph, tree[step++].half_edge);
        if (area_at(self->graph, index)->relinked_at > viewer->traced_at)
            return false;
        note(self, index);
    }
    return true;
}

static void forget_found(flow *self) {
    for (uint32_t i = 0; i < self->found_count; i++)
        self->is_found[self->found[i]] = false;
}

static bool see_through_portals(volley_areas *graph, flow *sight, area *viewer, sight_step *scratch) {
    if (follow_tree(sight, viewer))
        return true;
    forget_found(sight);
    sight->found_count = 0;
    flow open = *sight;
    open.tree = scratch;
    flow_out(&open, viewer);
    viewer->traced_at = 0;
    if (open.steps >= MAX_STEPS) {
        note(sight, (uint32_t)(viewer - area_at(graph, 0)));
        flow_out(sight, viewer);
        return true;
    }
    if (!vl_buffer_reserve(&graph->allocator, &viewer->sight_tree, open.tree_count, sizeof *scratch))
        return false;
    if (open.tree_count)
        memcpy(viewer->sight_tree.data, scratch, open.tree_count * sizeof *scratch);
    viewer->sight_step_count = open.tree_count;
    viewer->traced_at = graph->commit_count;
    return follow_tree(sight, viewer);
}

bool vl_area_update_seen(volley_areas *self, uint32_t index) {
    // The marks come last, and all of the scratch is zeroed when it grows; each use clears its own marks.
    size_t capacity = self->areas.bytes / sizeof(area), bytes = MAX_DEPTH * sizeof(stage) +
                                                                MAX_KEPT_STEPS * sizeof(sight_step) +
                                                                capacity * (sizeof(uint64_t) + sizeof(bool));
    if (bytes != self->flow_scratch.bytes) {
        vl_buffer_release(&self->allocator, &self->flow_scratch);
        if (!vl_buffer_reserve(&self->allocator, &self->flow_scratch, bytes, 1))
            return false;
        memset(self->flow_scratch.data, 0, bytes);
    }
    flow sight = {.graph = self, .stages = self->flow_scratch.data};
    sight_step *steps = (sight_step *)(sight.stages + MAX_DEPTH);
    sight.found = (uint64_t *)(steps + MAX_KEPT_STEPS);
    sight.is_found = (bool *)(sight.found + capacity);
    area *viewer = area_at(self, index);
    if (!see_through_portals(self, &sight, viewer, steps))
        return false;
    note(&sight, index);
    for (uint32_t half_edge = viewer->first_half_edge; half_edge != NO_LINK;
         half_edge = next_half_edge(self, half_edge))
        if (lets_sight_through(link_at(self, half_edge / 2)))
            note(&sight, half_edge_target(self, half_edge));
    for (uint32_t i = 0; i < viewer->said_seen_count; i++) {
        const area_group *said = (const area_group *)viewer->said_seen.data + i;
        FOR_EACH_BIT (bit, said->bits) {
            volley_area handle = {32 * said->word + (uint32_t)bit, said->generation};
            if (area_is_alive(self, handle))
                note(&sight, handle.index);
        }
    }
    forget_found(&sight);
    if (!vl_buffer_reserve(&self->allocator, &viewer->seen, sight.found_count, sizeof(uint32_t)))
        return false;
    vl_sort_keys(sight.found, sight.found_count);
    for (uint32_t i = 0; i < sight.found_count; i++)
        ((uint32_t *)viewer->seen.data)[i] = (uint32_t)sight.found[i];
    viewer->seen_count = sight.found_count;
    viewer->lowest_seen = (uint32_t)sight.found[0];
    viewer->highest_seen = (uint32_t)sight.found[sight.found_count - 1];
    return true;
}
