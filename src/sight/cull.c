// Finds the points that are in an observer's view, across lanes.
#include "sight/field_of_view.h"
#include "sight/sight.h"

// As shares of a point's distance, in units of u: its offset is off by 1, the distance by 4, and a product with an axis
// by 5. A cosine is off by 2 of its own, and by 4 pi more since the exact test widens the angle. With the sums that is
// under 40.
#define VIEW_PAD 0x1p-18f

// An angle that leaves nothing out gets a cosine below any.
static float cosine_of(float field_of_view) {
    return is_narrow(field_of_view) ? cosf(field_of_view / 2) : -2;
}

ALWAYS_INLINE four direction_of(vec v) {
    return is_zero(v) ? four_splat(0) : four_of_vec(scaled(v, 1 / length(v)));
}

// How far a round cone of unit length reaches along each axis. The pad is for the square roots of small differences.
ALWAYS_INLINE four reach_of_cone(four ahead, float cosine) {
    const four one = four_splat(1), zero = four_splat(0),
               off_axis = four_sqrt(four_max(four_sub_product(one, ahead, ahead), zero)),
               at_rim = four_add_product(four_mul(ahead, four_splat(cosine)), off_axis,
                                         four_splat(sqrtf(max_f(1 - cosine * cosine, 0))));
    return four_add(four_select(four_less(ahead, four_splat(cosine)), four_max(at_rim, zero), one),
                    four_splat(0x1p-7f));
}

void FOR_THIS_ISA(aim_view)(const target_grid *grid, const volley_observer *observer, view_cone *made) {
    const four eye = four_of_point(observer->eye), ahead = direction_of(widen(observer->facing));
    float widest = made->cosine = cosine_of(observer->field_of_view);
    made->observer = observer;
    made->range = far_range(observer);
    four_store(made->ahead, ahead);
    if ((made->is_shaped = is_shaped(observer))) {
        const bool is_round = !(observer->vertical_field_of_view > 0);
        four_store(made->right, is_round ? four_splat(0) : direction_of(rightward(observer)));
        made->vertical_cosine = cosine_of(observer->vertical_field_of_view);
        made->near_cosine = observer->near_range > 0 ? cosine_of(observer->near_field_of_view) : 2;
        // A corner of the far cone is both of its angles off the facing.
        widest = min_f(is_round || widest < 0 ? widest : widest * max_f(made->vertical_cosine, 0), made->near_cosine);
    }
    const four range = four_splat(max_f(made->range, observer->near_range));
    uint32_t low[4], high[4];
    find_cells(grid, four_sub_product(eye, range, reach_of_cone(four_xor(ahead, four_splat(-0.0f)), widest)), low);
    find_cells(grid, four_add_product(eye, range, reach_of_cone(ahead, widest)), high);
    UNROLLED
    for (size_t i = 0; i < 3; i++) {
        const uint32_t axis = grid->axes[i], mask = (1u << grid->bits[i]) - 1, more = high[axis] - low[axis];
        made->first_sectors[i] = low[axis] & (more < mask ? mask : 0);
        made->sector_counts[i] = 1 + (more < mask ? more : mask);
    }
}

// ---- Points

// Registers of points: the place of each one's first, and the end of its run.
enum { LISTED_AT_ONCE = 4, MOST_LISTED = 64 };
typedef struct register_list {
    uint32_t firsts[MOST_LISTED + LISTED_AT_ONCE], ends[MOST_LISTED + LISTED_AT_ONCE];
} register_list;

// How far each point is within the view.
ALWAYS_INLINE lanes depth_in_view(const view_cone *view, lanes3 offset, lanes distance, bool shaped) {
    const lanes ahead = dot3(offset, splat3(view->ahead)), short_of_range = lane_sub(splat(view->range), distance);
    if (!shaped)
        return lane_min(short_of_range, lane_sub_product(ahead, splat(view->cosine), distance));
    const lanes aside = dot3(offset, splat3(view->right)),
                level = view->observer->vertical_field_of_view > 0
                            ? lane_sqrt(lane_add_product(lane_mul(ahead, ahead), aside, aside))
                            : distance;
    return lane_max(least_of(short_of_range, lane_sub_product(ahead, splat(view->cosine), level),
                             lane_sub_product(level, splat(view->vertical_cosine), distance)),
                    lane_min(lane_sub(splat(view->observer->near_range), distance),
                             lane_sub_product(ahead, splat(view->near_cosine), distance)));
}

static NEVER_INLINE uint32_t look_closely(const target_set *targets, const volley_observer *observer, size_t first,
                                          uint32_t chosen) {
    uint32_t in_view = 0;
    FOR_EACH_BIT (lane, chosen)
        in_view |=
            (uint32_t)vl_point_is_in_view(observer, ((const target_point *)targets->points.data)[first + lane].at)
            << lane;
    return in_view;
}

// A point at the eye, as an observer's own often is, has a depth and a pad of 0, and is in view.
ALWAYS_INLINE size_t cull_listed_in(const target_set *targets, const view_cone *view, bool shaped,
                                    const register_list *list, size_t listed, uint32_t *restrict places, size_t count) {
    const volley_observer *observer = view->observer;
    const lanes3 eye = {splat(observer->eye.x), splat(observer->eye.y), splat(observer->eye.z)};
    const lanes teams = splat_bits(observer->teams ? observer->teams : UINT32_MAX);
    const float *rows = targets->rows.data;
    const size_t length = targets->row_length;
    for (size_t i = 0; i < listed; i++) {
        const float *x = rows + list->firsts[i];
        const lanes numbers = lane_numbers(list->firsts[i]);
        const lanes3 offset = sub3((lanes3){lane_load(x), lane_load(x + length), lane_load(x + 2 * length)}, eye);
        const lanes distance = lane_sqrt(dot3(offset, offset)), depth = depth_in_view(view, offset, distance, shaped),
                    pad = lane_without(lane_add_product(splat(0x1p-60f), distance, splat(VIEW_PAD)),
                                       lane_is_zero(lane_or(lane_or(offset.x, offset.y), offset.z)));
        const lane_mask sought = lane_without(lane_less_bits(numbers, splat_bits(list->ends[i])),
                                              lane_disjoint(lane_load(x + 3 * length), teams));
        uint32_t chosen = mask_bits(lane_and(sought, lane_at_most(pad, depth)));
        const uint32_t unsure = mask_bits(lane_and(sought, lane_less(lane_abs(depth), pad)));
        if (RARELY(unsure))
            chosen |= look_closely(targets, observer, list->firsts[i], unsure);
        count = append_lanes(places, count, numbers, chosen);
    }
    return count;
}

static size_t cull_listed(const target_set *targets, const view_cone *view, const register_list *list, size_t listed,
                          uint32_t *places, size_t count) {
    return view->is_shaped ? cull_listed_in(targets, view, true, list, listed, places, count)
                           : cull_listed_in(targets, view, false, list, listed, places, count);
}

// Most runs are a register or two, so a loop over each would mispredict its end every time.
size_t FOR_THIS_ISA(cull_points)(const target_set *targets, const view_cone *view, uint32_t *places) {
    const uint32_t *bits = targets->grid.bits, *firsts = view->first_sectors, *counts = view->sector_counts;
    // A row's second run is where it begins again.
    const uint32_t before_end = (uint32_t)min_size(counts[0], (1u << bits[0]) - firsts[0]),
                   runs[2][2] = {{firsts[0], firsts[0] + before_end}, {0, counts[0] - before_end}};
    register_list list;
    size_t count = 0, listed = 0;
    for (size_t run = 0; run < 2 && runs[run][1]; run++)
        for (uint32_t layer = firsts[2]; layer < firsts[2] + counts[2]; layer++)
            for (uint32_t row = firsts[1]; row < firsts[1] + counts[1]; row++) {
                const uint32_t *starts = (const uint32_t *)targets->starts.data +
                                         ((layer % (1u << bits[2]) << bits[1] | row % (1u << bits[1])) << bits[0]);
                uint32_t first = starts[runs[run][0]];
                const uint32_t end = starts[runs[run][1]];
                do {
                    four_store(list.firsts + listed,
                               four_add_bits(four_splat_bits(first),
                                             four_load((const uint32_t[]){0, LANES, 2 * LANES, 3 * LANES})));
                    four_store(list.ends + listed, four_splat_bits(end));
                    listed += min_size(divide_up(end - first, LANES), LISTED_AT_ONCE);
                    if (listed >= MOST_LISTED) {
                        count = cull_listed(targets, view, &list, listed, places, count);
                        listed = 0;
                    }
                } while ((first += LISTED_AT_ONCE * LANES) < end);
            }
    return cull_listed(targets, view, &list, listed, places, count);
}
