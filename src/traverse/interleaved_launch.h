// Starts walks from the queue of screened requests, a register of them at a time.
#ifndef VOLLEY_TRAVERSE_INTERLEAVED_LAUNCH_H
#define VOLLEY_TRAVERSE_INTERLEAVED_LAUNCH_H

#include "traverse/interleaved_state.h"

// The clearances that rays are to seek. Each end is expected to go on as it has since its last entry: for many frames
// if that only noted where it was, and otherwise for somewhat longer than that one lasted. The ray's length stands in
// for the scale of the world, and bounds the leads.
ALWAYS_INLINE lane_leads leads_to_seek(const occluder_cache *cache, const uint32_t *places, lane_mask *seeks,
                                       const void *rays) {
    const float first_factor = 16, later_factor = 2;
    const float longest_share = 1.0f / 8,
                least_share = 0x1p-12f; // Of the ray's length: the longest lead, and the least radius
    const float radius_share = LEAST_RADIUS_SHARE;
    const float lasted = 1.4f; // A ray that has gone farther than this many leads outgrew its clearance at once
    const cache_entry *entries[LANES];
    _Alignas(CACHE_LINE) uint32_t own_places[LANES];
    lane_store(own_places, lane_where(*seeks, lane_load(places)));
    for (uint32_t lane = 0; lane < LANES; lane++)
        entries[lane] = cache->entries + own_places[lane];
    lanes last_start[4], last_end[4];
    lanes3 start, end;
    gather_fields(entries, offsetof(clearance, start), last_start);
    gather_fields(entries, offsetof(clearance, end), last_end);
    gather_ends(rays, &start, &end);
    lanes3 moved[2] = {sub3(start, first3(last_start)), sub3(end, first3(last_end))};
    lanes farthest = lane_max(magnitude3(moved[0]), magnitude3(moved[1])),
          length = lane_add(magnitude3(sub3(end, start)), splat(LEAST_MAGNITUDE));
    lanes factor =
        lane_min(lane_select(lane_less(splat(0), last_start[3]), splat(later_factor), splat(first_factor)),
                 lane_div(lane_mul(length, splat(longest_share)), lane_add(farthest, splat(LEAST_MAGNITUDE))));
    lanes radius =
        lane_add_product(lane_mul(length, splat(least_share)), lane_mul(farthest, factor), splat(radius_share));
    // One that was outgrown at once, or would be, is not worth a walk.
    lanes last_lead = lane_mul(last_start[3], splat(lasted / radius_share));
    *seeks = mask_and(*seeks, mask_and(lane_less(splat(1), factor),
                                       mask_or(lane_is_zero(last_lead), lane_less(farthest, last_lead))));
    return leads_where(*seeks, (lane_leads){mul3(moved[0], factor), mul3(moved[1], factor), radius});
}

// A clear ray with a key of its own first has its ends noted, and seeks a clearance in the next frame. One that had no
// room notes them again only by chance, and so do all while clearances do not pay. The odds are out of 32.
ALWAYS_INLINE lanes plan_clearances(const occluder_cache *cache, const lanes pending[QUEUE_ROWS], lanes filter_flags) {
    const uint32_t first_odds = cache->clearances_pay ? 32 : 1, later_odds = cache->clearances_pay ? 4 : 1;
    lanes chance = lane_shift_right(
        lane_mul_bits(lane_add_bits(pending[HASH_ROW], splat_bits(cache->run_count)), splat_bits(HASH_LOW)), 27);
    lane_mask was_clear = lane_has_bit(pending[FLAGS_ROW], WAS_CLEAR);
    lane_mask eligible =
        mask_and(lane_disjoint(pending[FLAGS_ROW], splat_bits(KEYED_BY_SECTORS | LEVEL_IS_CLEAR | HAS_OCCLUDER)),
                 lane_disjoint(filter_flags, splat_bits(VOLLEY_SKIP_LEVEL | VOLLEY_ONLY_LISTED)));
    lanes notes =
        lane_where(lane_less_bits(chance, lane_select(was_clear, splat_bits(later_odds), splat_bits(first_odds))),
                   splat_bits(NOTES_ENDS));
    return lane_where(mask_without(eligible, lane_is_zero(pending[HASH_ROW])),
                      lane_select(lane_is_zero(pending[PLACE_ROW]), notes, splat_bits(SEEKS_CLEARANCE)));
}

// The stacks get, from the bottom, the other objects, the level and the cached leaf. A walk that is not `walked` gets
// none of them.
ALWAYS_INLINE void launch_stacks(const interleaved *self, const void *walks, lane_mask walked, lanes flags,
                                 const lanes filter[4]) {
    lane_mask has_level = lane_is_zero(
        lane_or(lane_and(filter[1], splat_bits(VOLLEY_SKIP_LEVEL)), lane_and(flags, splat_bits(LEVEL_IS_CLEAR))));
    has_level = mask_without(has_level,
                             lane_same_bits(splat_bits(self->state->first_children[LEVEL_BVH]), splat_bits(NO_CHILD)));
    bool has_others = self->state->first_children[OTHER_BVH] != NO_CHILD;
    lanes cached = splat_bits((uint32_t)STEP_CACHED << KIND_SHIFT),
          next = lane_select(has_level, splat_bits(self->state->first_children[LEVEL_BVH]), cached),
          one = splat_bits(1);
    lanes above =
        lane_add_bits(lane_add_bits(lane_where(has_level, one), lane_where(lane_has_bit(flags, HAS_OCCLUDER), one)),
                      splat_bits(has_others));
    scatter_fields(walks, offsetof(walk, stack), splat_bits(NO_CHILD),
                   has_others ? splat_bits(self->state->first_children[OTHER_BVH]) : next, has_others ? next : cached,
                   cached);
    scatter_fields(walks, offsetof(walk, height), lane_add_bits(one, lane_where(walked, above)), splat_bits(NO_INDEX),
                   filter[2], filter[3]);
}

static NEVER_INLINE void clip_long_rays(const snapshot *state, walk *const *walks, const volley_ray *const *rays,
                                        uint32_t chosen) {
    const clip_box box = clip_box_of(state);
    FOR_EACH_BIT (lane, chosen) {
        vec start = widen(rays[lane]->start);
        clip_to_box(&box, start, sub(widen(rays[lane]->end), start), &walks[lane]->course);
    }
}

// Starts one register of walks from a place in the queue.
ALWAYS_INLINE void launch_lanes(interleaved *self, const walk_id *ids, const request_queue *queue, uint32_t place,
                                walk_mode mode) {
    const trace_list *list = self->list;
    walk *walks[LANES];
    const volley_ray *rays[LANES];
    for (uint32_t lane = 0; lane < LANES; lane++) {
        walk *own = walks[lane] = walk_at(self, ids[lane]);
        rays[lane] = ray_at(list, queue->rows[REQUEST_ROW][place + lane], self->rooms, ids[lane] / walk_bytes(mode));
        memcpy(&own->course, rays[lane], sizeof own->course);
        own->course.stretch = 0;
        if (mode == CLOSEST_RAYS) {
            memset(own->entry_times, 0, sizeof(float[4]));
            own->best.fraction = INFINITY;
        }
    }
    lane_rays in_world = gather_rays(rays);
    lane_mask is_long = lane_less(splat(self->state->long_move), magnitude3(in_world.move));
    lanes pending[QUEUE_ROWS], filter[4], tail[4];
    UNROLLED
    for (int row = 0; row < QUEUE_ROWS; row++)
        pending[row] = lane_load(&queue->rows[row][place]);
    // The times of a long ray's target were found with loose bounds, so the narrow phase is left to settle those. A
    // clearance would hold only for the clipped part.
    if (mask_bits(is_long)) {
        const course *courses[LANES];
        clip_long_rays(self->state, walks, rays, mask_bits(is_long));
        for (uint32_t lane = 0; lane < LANES; lane++)
            courses[lane] = &walks[lane]->course;
        in_world = gather_rays(courses);
        pending[T_MAX_ROW] = lane_select(is_long, splat(1), pending[T_MAX_ROW]);
        pending[T_DEFINITE_ROW] = lane_select(mask_and(is_long, lane_less(pending[T_DEFINITE_ROW], splat(1))), splat(0),
                                              pending[T_DEFINITE_ROW]);
    }
    gather_fields(rays, offsetof(volley_ray, filter), filter);
    gather_fields(rays, offsetof(volley_ray, filter) + LIST_ROW, tail);

    // The single walk goes by lists of the only objects.
    lane_mask walked = lane_disjoint(filter[1], splat_bits(VOLLEY_ONLY_LISTED));
    lanes unusual = lane_or(lane_or(tail[2], lane_and(filter[1], splat_bits(VOLLEY_SKIP_LEVEL))),
                            self->state->owned_count ? filter[2] : splat_bits(0));
    lanes flags = lane_or(pending[FLAGS_ROW],
                          lane_select(walked, lane_select(lane_is_zero(unusual), unusual, splat_bits(UNUSUAL_FILTER)),
                                      splat_bits(WALKS_SINGLY)));
    if (mode == ANY_RAYS && list->cache)
        flags = lane_or(flags, lane_select(is_long, splat(0), plan_clearances(list->cache, pending, filter[1])));
    launch_stacks(self, walks, walked, flags, filter);
    scatter_fields(walks, offsetof(walk, pending), pending[REQUEST_ROW], pending[HASH_ROW], pending[PLACE_ROW], flags);

    lane_mask seeks = lane_has_bit(flags, SEEKS_CLEARANCE);
    in_world.size = lane_add(in_world.size, splat(SHAPE_SLACK * self->state->reach));
    if (mode == ANY_RAYS && mask_bits(seeks)) {
        lane_leads leads = leads_to_seek(list->cache, &queue->rows[PLACE_ROW][place], &seeks, rays);
        scatter_leads(&leads, walks, offsetof(walk, leads[0]));
        prepare_rays(in_world, &leads, walks, offsetof(walk, in_world));
    } else {
        prepare_rays(in_world, NULL, walks, offsetof(walk, in_world));
    }
    // A clearance is for the whole move, wherever the target is.
    scatter_fields(walks, offsetof(walk, share), lane_where(seeks, splat(1)), splat(UNKNOWN_TIME), splat(0), splat(0));
    for (uint32_t lane = 0; lane < LANES; lane++)
        walks[lane]->ray = rays[lane];
    scatter_fields(walks, offsetof(walk, in_world), lane_select(seeks, splat(1), pending[T_MAX_ROW]),
                   mode == ANY_RAYS ? pending[T_DEFINITE_ROW] : splat(1), settled_masks(filter[0]), filter[1]);
}

// Starts a walk for each of the queue's last traces, as many as the cohort counts.
ALWAYS_INLINE void launch(interleaved *self, request_queue *queue, cohort *walks, walk_mode mode) {
    walk_id *ids = walks->ids;
    uint32_t count = walks->count, place = queue->count -= count;
    copy_ids(ids, self->idle + (self->idle_count -= count));
    PAD_TO_LANES(ids, count);
    for (int row = 0; count % LANES && row < QUEUE_ROWS; row++)
        lane_store(&queue->rows[row][place + count], splat_bits(queue->rows[row][place + count - 1]));
    for (uint32_t first = 0; first < count; first += LANES)
        launch_lanes(self, ids + first, queue, place + first, mode);
    for (uint32_t i = 0; i < count; i++)
        walks->next_steps[i] = onward(walk_at(self, ids[i]));
}

#endif
