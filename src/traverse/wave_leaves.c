// The stages that test leaves, each with a ray in every lane.
#include "simd/convex.h"
#include "simd/quads.h"
#include "simd/solids.h"
#include "traverse/wave_stages.h"

// What a test has found for a register of walks.
typedef struct verdicts {
    lane_mask missed;
    lane_mask sure; // It hits between the two times, if those are on the ray
    lanes early, late;
    lanes object, leaf, lane;
    lane_mask may_start_inside; // That would be the same answer
} verdicts;

static NEVER_INLINE void settle(wave *self, uint32_t walk, primitive_slot slot) {
    const frame *in = frame_of(self, walk);
    wave_ray *ray = ray_at_offset(self, in->ray);
    const primitive_slot before = ray->traced.slot;
    const float fraction = FOR_THIS_ISA(settle_ray)(self->state, filter_at(self->filters, ray->traced.request),
                                                    &ray->traced, slot, self->stats),
                time = START + max_f(fraction, 0) / ray->traced.step, late = time * (1 + 0x1p-21f) + TIME_PAD;
    walk_list *to = &self->moved.list;
    if (fraction > 1 || (ray->target_entity && time > in->limit)) {
        ray->traced.slot = fraction > 1 ? ray->traced.slot : before;
    } else if (ray->target_entity && !(max_f(fraction, 0) < ray->t_definite)) {
        give_up(self, in->ray); // It takes a walk to find exactly when it meets its target
        return;
    } else if (self->any) {
        ray->limit = late;
        to = finished_rays(self);
        walk = in->ray;
    } else {
        ray->traced.sure_before = min_f(ray->traced.sure_before, time * (1 - 0x1p-21f) - TIME_PAD);
        to = &self->shortened.list;
        self->shortened.with[to->count] = bits_of_float(ray->limit = min_f(late, in->limit));
    }
    to->walks[to->count++] = walk;
}

static NEVER_INLINE uint32_t refuse_copies(wave *self, const uint32_t *walks, const uint32_t *objects,
                                           uint32_t chosen) {
    uint32_t refused = 0;
    FOR_EACH_BIT (lane, chosen) {
        const frame *in = frame_of(self, walks[lane]);
        const wave_ray *ray = ray_at_offset(self, in->ray);
        const bool has_filter = (ray->flags & HAS_LIST) || (in->flags & TREE_OF_ENTITIES);
        refused |= (uint32_t)(region_of(hot_at(self->state, objects[lane])) != in->flags >> REGION_SHIFT ||
                              (has_filter && !ray_admits(self, ray, objects[lane])))
                   << lane;
    }
    return refused;
}

// After most hits, the whole stack is later. This looks at stacks of up to eight keys.
ALWAYS_INLINE uint32_t has_only_later_keys(wave *self, const uint32_t *walks, lanes time, lanes time_masks) {
    const char *tops[LANES];
    lanes keys[2][4], least[2];
    FOR_EACH_LANE (lane)
        tops[lane] = at_half(self, walks + lane, 0) - 2 * sizeof(four);
    UNROLLED
    for (size_t i = 0; i < 2; i++) {
        gather_fields(tops, i * sizeof(four), keys[i]);
        least[i] = lane_min_bits(lane_min_bits(keys[i][0], keys[i][1]), lane_min_bits(keys[i][2], keys[i][3]));
    }
    const lanes last_key = keys_of(time, splat_bits(UINT32_MAX), time_masks),
                empty = walks_at(lane_shift_right(lane_load(walks), 16));
    const lane_mask past_four = lane_less_bits(lane_add_bits(empty, splat_bits(sizeof(four))), lane_load(walks)),
                    past_eight = lane_less_bits(lane_add_bits(empty, splat_bits(2 * sizeof(four))), lane_load(walks));
    return mask_bits(lane_without(
        lane_less_bits(last_key, lane_select(past_four, lane_min_bits(least[0], least[1]), least[1])), past_eight));
}

// What the tests of leaves need of a register of frames.
typedef struct frame_rows {
    lanes3 origin, move;
    lanes drift, limit, object, flags, ray, first_line, time, time_mask, mask;
} frame_rows;

ALWAYS_INLINE void read_move(wave *self, const uint32_t *walks, frame_rows *in) {
    frame *frames[LANES];
    lanes origin[4], move[4];
    find_frames(self, walks, frames);
    gather_fields(frames, offsetof(frame, origin), origin);
    gather_fields(frames, offsetof(frame, move), move);
    in->origin = first3(origin);
    in->drift = origin[3];
    in->move = first3(move);
    in->limit = move[3];
}

ALWAYS_INLINE void read_rest(wave *self, const uint32_t *walks, frame_rows *in) {
    lanes own[4], where[4];
    if (self->is_uniform && self->sole_tree) {
        const frame *same = listed_frame(self, walks);
        in->object = splat_bits(same->object);
        in->flags = splat_bits(same->flags);
        in->ray = lane_add_bits(lane_shift_right(lane_load(walks), 16), splat_bits(0 - (uint32_t)sizeof(wave_ray)));
        in->first_line = splat_bits(same->first_line);
        in->time = splat(START);
        in->time_mask = splat_bits(same->time_mask);
        in->mask = splat_bits(same->mask);
        return;
    }
    KEEP_IN_REGISTER(walks); // Finding the frames again is less work than saving their addresses
    frame *frames[LANES];
    find_frames(self, walks, frames);
    gather_fields(frames, offsetof(frame, object), own);
    gather_fields(frames, offsetof(frame, first_line), where);
    in->object = own[0];
    in->flags = own[1];
    in->ray = own[3];
    in->first_line = where[0];
    in->time = where[1];
    in->time_mask = where[2];
    in->mask = where[3];
}

// Sends each walk on by its verdict, whose times count from its frame's. A lane that is not used writes its hit too, so
// it must repeat one that is.
ALWAYS_INLINE void judge(wave *self, const uint32_t *walks, const frame_rows *in, uint32_t used, verdicts found) {
    char *rays[LANES];
    lanes held[4];
    find_in_arena(self, in->ray, rays);
    gather_fields(rays, offsetof(traced_ray, slot), held);
    const lanes time = in->time,
                early = lane_add_product(lane_sub_product(found.early, lane_abs(found.early), splat(0x1p-21f)), time,
                                         splat(1 - 0x1p-21f)),
                late = lane_add_product(lane_add_product(found.late, lane_abs(found.late), splat(0x1p-21f)), time,
                                        splat(1 + 0x1p-21f));
    lane_mask missed = lane_or(found.missed, lane_less(in->limit, early));
    uint32_t objects[LANES];
    lane_store(objects, found.object);
    const uint32_t checked = mask_bits(lane_without(lane_has_bit(in->flags, CHECKS_COPIES), missed));
    if (checked)
        missed = lane_or(missed, lanes_not_in(~refuse_copies(self, walks, objects, checked)));
    const lane_mask sure =
        lane_and(lane_without(found.sure, missed),
                 lane_and(lane_or(lane_less(splat(START), early), found.may_start_inside), lane_less(late, held[3])));
    char *to[LANES];
    find_in_arena(self, lane_select(sure, in->ray, splat_bits(SPARE_RAY)), to);
    scatter_fields(to, offsetof(traced_ray, slot), found.object, found.leaf, found.lane, early);
    append_walks(&self->moved.list, lane_load(walks), used & mask_bits(missed));
    uint32_t room[LANES];
    const uint32_t *limits = lanes_in_memory(room, late);
    FOR_EACH_LANE (lane)
        memcpy(to[lane] + offsetof(wave_ray, limit), limits + lane, sizeof(float));
    if (self->any) {
        append_walks(finished_rays(self), in->ray, used & mask_bits(sure));
    } else {
        const uint32_t hit = used & mask_bits(sure), done = hit & has_only_later_keys(self, walks, late, in->time_mask);
        append_walks(&self->leaving, walks_at(lane_shift_right(lane_load(walks), 16)), done);
        append_with(&self->shortened, lane_load(walks), late, hit ^ done);
    }
    self->stats->candidates += count_lanes(used);
    const uint32_t unsure = used & ~mask_bits(lane_or(missed, sure));
    if (!unsure)
        return;
    uint32_t leaves[LANES], each[LANES];
    lane_store(leaves, found.leaf);
    lane_store(each, found.lane);
    FOR_EACH_BIT (lane, unsure)
        settle(self, walks[lane], (primitive_slot){objects[lane], leaves[lane], each[lane]});
}

// ---- Quads

// The rows of `rest` are a quad's last four words.
ALWAYS_INLINE void test_lane_quads(wave *self, const uint32_t *walks, const lane_quads *quads, const lanes rest[4],
                                   lanes lines, uint32_t used) {
    frame_rows in;
    read_move(self, walks, &in);
    quad_crossings crossed = cross_quads(in.origin, in.move, in.drift, quads);
    read_rest(self, walks, &in);
    static_assert(VOLLEY_CULL_BACK_FACES << 29 == 0x80000000u, "The flag becomes a sign");
    cull_backs(&crossed, lane_or(lane_shift_left(in.flags, 29), rest[0]));
    const lanes leaf = lane_add_bits(in.first_line, lines),
                slack = lane_select(crossed.both, splat(INFINITY), crossed.slack), late = lane_add(crossed.time, slack);
    const lane_mask is_copy = lane_has_bit(in.flags, TREE_OF_COPIES),
                    is_behind =
                        lane_less(lane_add_product(lane_mul(in.time, splat(1 + 0x1p-20f)), late, splat(1 - 0x1p-20f)),
                                  splat(START));
    judge(self, walks, &in, used,
          (verdicts){lane_or(lane_or(crossed.misses, is_behind), lane_disjoint(rest[1], in.mask)), crossed.inside,
                     lane_sub(crossed.time, slack), late,
                     lane_select(is_copy, lane_without(rest[3], splat_bits(LONE_QUAD)), in.object),
                     lane_select(is_copy, rest[2], leaf),
                     lane_select(crossed.both, splat_bits(BOTH_HALVES), lane_shift_right(crossed.second, 31))});
}

// The quads are `bytes` on from `first`, or if that is null from their trees' lines.
static NEVER_INLINE void test_eight_quads(wave *self, const uint32_t *walks, const uint32_t *bytes, const void *first,
                                          uint32_t used) {
    lanes x[4], y[4], z[4], rest[4];
    const char *quads[LANES];
    FOR_EACH_LANE (lane)
        if (first)
            quads[lane] = (const char *)first + bytes[lane];
    FOR_EACH_LANE (lane)
        if (!first)
            quads[lane] = (const char *)listed_frame(self, walks + lane)->lines + bytes[lane];
    gather_fields(quads, offsetof(quad, corners[0]), x);
    gather_fields(quads, offsetof(quad, corners[1]), y);
    gather_fields(quads, offsetof(quad, corners[2]), z);
    gather_fields(quads, offsetof(quad, size), rest);
    test_lane_quads(
        self, walks,
        &(lane_quads){{x[0], y[0], z[0]}, {x[1], y[1], z[1]}, {x[2], y[2], z[2]}, {x[3], y[3], z[3]}, rest[0]}, rest,
        lane_shift_right(lane_load(bytes), 6), used);
}

void FOR_THIS_ISA(test_quads)(wave *self, keyed_list *list) {
    const line *lines = self->sole_tree ? lines_of(self->sole_tree) : NULL;
    pad_list(list);
    for (size_t first = 0; first < list->count; first += LANES)
        test_eight_quads(self, list->walks + first, list->with + first, lines, first_lanes(list->count - first));
}

// ---- Cells

// A cell without a surface has no contents.
typedef struct cell_rows {
    four place, heights, rest;
} cell_rows;

ALWAYS_INLINE cell_rows read_cell(const frame *in, uint32_t index) {
    const tile *within = tile_in(in->lines);
    const heightfield *grid = &within->grid;
    const grid_point cell = cell_in_tile(within, index);
    if (RARELY(!has_surface(grid, cell)))
        return (cell_rows){four_splat(0), four_splat(0), four_splat(0)};
    return (cell_rows){
        place_of_cell(grid, cell), heights_of_cell(grid, cell),
        four_of(0, float_of_bits(UINT32_MAX), float_of_bits(cell_index(grid, cell)), float_of_bits(in->object))};
}

// The quads are make_cell_quad's.
void FOR_THIS_ISA(test_cells)(wave *self, keyed_list *list) {
    cell_rows cells[LIST_ROOM];
    for (size_t i = 0, count = list->count; i < count; i++)
        cells[i] = read_cell(listed_frame(self, list->walks + i), list->with[i]);
    pad_list(list);
    PAD_TO_LANES(cells, list->count);
    for (size_t first = 0; first < list->count; first += LANES) {
        const cell_rows *each[LANES];
        lanes place[4], z[4], rest[4];
        FOR_EACH_LANE (lane)
            each[lane] = cells + first + lane;
        gather_fields(each, offsetof(cell_rows, place), place);
        gather_fields(each, offsetof(cell_rows, heights), z);
        gather_fields(each, offsetof(cell_rows, rest), rest);
        const lanes left = lane_mul(place[0], place[2]), right = lane_mul(lane_add(place[0], splat(1)), place[2]),
                    near = lane_mul(place[1], place[3]), far = lane_mul(lane_add(place[1], splat(1)), place[3]);
        rest[0] =
            most_of(lane_sub(right, left), lane_sub(far, near),
                    lane_sub(lane_max(most_of(z[0], z[1], z[2]), z[3]), lane_min(least_of(z[0], z[1], z[2]), z[3])));
        test_lane_quads(
            self, list->walks + first,
            &(lane_quads){{left, near, z[0]}, {right, near, z[1]}, {right, far, z[2]}, {left, far, z[3]}, rest[0]},
            rest, splat_bits(0), first_lanes(list->count - first));
    }
}

// ---- Solids

// The planes are across the lanes while they clip each ray, and then the rays are.
void FOR_THIS_ISA(test_solids)(wave *self, keyed_list *list) {
    four clipped[LIST_ROOM];
    uint32_t faces[LIST_ROOM];
    const size_t count = list->count;
    for (size_t i = 0; i < count; i++) {
        const frame *in = listed_frame(self, list->walks + i);
        const solid_leaf *solid = (const solid_leaf *)(in->lines + list->with[i]);
        const float pad = solid_pad(four_first(four_most(four_abs(four_load(&in->origin)))), in->drift, solid);
        clipped[i] = clip_by_solid(in->origin, in->move, pad, SPAN, solid, &faces[i]);
    }
    pad_list(list);
    PAD_TO_LANES(clipped, count);
    PAD_TO_LANES(faces, count);
    for (size_t first = 0; first < count; first += LANES) {
        frame_rows in;
        const void *solids[LANES], *rows[LANES];
        lanes times[4], head[4];
        read_move(self, list->walks + first, &in);
        read_rest(self, list->walks + first, &in);
        FOR_EACH_LANE (lane) {
            solids[lane] = listed_frame(self, list->walks + first + lane)->lines + (list->with + first)[lane];
            rows[lane] = clipped + first + lane;
        }
        gather_fields(rows, 0, times);
        gather_fields(solids, 0, head);
        const lanes start = lane_sub(splat(START), in.time), leave = lane_negate(times[MAY_LEAVE]),
                    pad = lane_mul(in.time, splat(0x1p-20f));
        const lane_mask inside = lane_less(times[IS_IN], lane_negate(times[IS_STILL_IN])),
                        within_ray = lane_and(lane_less(lane_add(start, pad), times[MAY_ENTER]),
                                              lane_less(times[IS_IN], lane_add(start, splat(0.999f * SPAN))));
        judge(self, list->walks + first, &in, first_lanes(count - first),
              (verdicts){lane_or(lane_less(leave, lane_max(times[MAY_ENTER], lane_sub(start, pad))),
                                 lane_disjoint(head[1], in.mask)),
                         inside, times[MAY_ENTER], times[IS_IN],
                         lane_select(lane_has_bit(in.flags, TREE_OF_COPIES), head[3], in.object), head[2],
                         lane_without(lane_load(faces + first),
                                      lane_without(splat_bits(SOLE_FACE), lane_and(inside, within_ray)))});
    }
}

// The kernel's pad grows with the move, so each ray goes only as far as its limit.
void FOR_THIS_ISA(test_convex)(wave *self, const uint32_t *walks, const uint32_t *indices, uint32_t used) {
    frame_rows in;
    const hot_data *objects[LANES];
    read_move(self, walks, &in);
    FOR_EACH_LANE (lane)
        objects[lane] = hot_at(self->state, indices[lane]);
    const lanes span = lane_sub(in.limit, splat(START));
    const entry_bounds found = enter_convex_objects(in.origin, mul3(in.move, span), objects);
    read_rest(self, walks, &in);
    const lane_mask is_blocked_inside =
        self->any ? lane_disjoint(in.flags, splat_bits(VOLLEY_SKIP_INSIDE)) : splat_bits(0);
    in.flags = splat_bits(0);
    judge(self, walks, &in, used,
          (verdicts){lane_less(splat(2), found.earliest), splat_bits(UINT32_MAX), lane_mul(found.earliest, span),
                     lane_mul(found.latest, span), lane_load(indices), splat_bits(0), found.face, is_blocked_inside});
}
