#include "bvh/spatial_split.h"

// A part's box is grown by this share of its coordinates. In roundings of those, a crossing is off by 3 of its edge,
// which is at most twice as long, and by 3 more: 9 in all. The narrow phase of a ray is off by under 1. The pad is 32.
#define CUT_PAD 0x1p-19f

ALWAYS_INLINE void include_point(rows *box, const float point[4]) {
    NOT_UNROLLED
    for (int i = 0; i < 4; i++) {
        box->low[i] = min_f(box->low[i], point[i]);
        box->high[i] = max_f(box->high[i], point[i]);
    }
}

// The boxes of the two parts of a reference that crosses the plane. False if its quad does not, within that box.
static bool cut_reference(const quad *whole, const aabb *reference, const spatial_split *split, rows parts[2]) {
    static const uint8_t edges[5][2] = {{0, 1}, {0, 2}, {1, 2}, {1, 3}, {2, 3}};
    _Alignas(16) float corners[4][4], reach[4] = {0};
    float heights[4];
    parts[0] = parts[1] = no_rows;
    for (size_t i = 0; i < 4; i++) {
        memcpy(corners[i], (const char *)whole + i * sizeof whole->corners[0], sizeof corners[i]);
        heights[i] = whole->corners[i][split->axis] - split->position;
        include_point(&parts[heights[i] > 0], corners[i]);
        NOT_UNROLLED
        for (int axis = 0; axis < 4; axis++)
            reach[axis] = max_f(reach[axis], fabsf(corners[i][axis]));
    }
    for (int i = 0; i < 5; i++) {
        uint32_t from = edges[i][0], to = edges[i][1];
        if ((heights[from] > 0) == (heights[to] > 0))
            continue;
        _Alignas(16) float crossing[4];
        float share = heights[from] / (heights[from] - heights[to]);
        NOT_UNROLLED
        for (int axis = 0; axis < 4; axis++)
            crossing[axis] = corners[from][axis] + share * (corners[to][axis] - corners[from][axis]);
        include_point(&parts[0], crossing);
        include_point(&parts[1], crossing);
    }
    const rows within = rows_of(reference);
    float pad = CUT_PAD * max_f(max_f(reach[0], reach[1]), reach[2]) + 0x1p-140f;
    bool has_both = true;
    for (rows *part = parts; part < parts + 2; part++) {
        NOT_UNROLLED
        for (int axis = 0; axis < 4; axis++) {
            part->low[axis] = max_f(part->low[axis] - pad, within.low[axis]);
            part->high[axis] = min_f(part->high[axis] + pad, within.high[axis]);
        }
        has_both &= (part->low[0] <= part->high[0]) & (part->low[1] <= part->high[1]) & (part->low[2] <= part->high[2]);
    }
    return has_both;
}

static inline bool crosses(const aabb *reference, const spatial_split *split) {
    return (reference->min[split->axis] < split->position) & (reference->max[split->axis] > split->position);
}

static inline uint32_t side_of(const aabb *reference, const spatial_split *split) {
    return reference->min[split->axis] + reference->max[split->axis] > 2 * split->position;
}

void vl_price_spatial_split(const quad *quads, const aabb *references, uint32_t count, uint32_t spare,
                            spatial_split *split) {
    rows sides[2] = {no_rows, no_rows}, parts[2];
    uint32_t counts[2] = {0, 0}, cut = 0;
    split->cost = INFINITY;
    for (const aabb *each = references; each < references + count; each++) {
        if (crosses(each, split) && cut_reference(quad_of(quads, each), each, split, parts)) {
            if (++cut > spare)
                return;
            include_rows(&sides[0], &parts[0]);
            include_rows(&sides[1], &parts[1]);
        } else {
            rows box = rows_of(each);
            include_rows(&sides[side_of(each, split)], &box);
            counts[side_of(each, split)]++;
        }
    }
    for (int side = 0; side < 2; side++) {
        split->sides.bounds[side] = sides[side];
        split->sides.counts[side] = counts[side] + cut;
    }
    if (counts[0] + cut && counts[1] + cut)
        split->cost = cost_of_halves(&split->sides, QUAD_SHIFT);
}

enum { BOTH_SIDES = 2 };

// Where a reference that the plane cuts costs least. If that is one side, that side grows to hold it.
static uint32_t choose_sides(const aabb *reference, spatial_split *split) {
    const rows whole = rows_of(reference);
    rows grown[2] = {split->sides.bounds[0], split->sides.bounds[1]};
    float extra[2];
    for (int side = 0; side < 2; side++) {
        include_rows(&grown[side], &whole);
        extra[side] =
            (rows_area(&grown[side]) - rows_area(&split->sides.bounds[side])) * (float)split->sides.counts[side] -
            rows_area(&split->sides.bounds[!side]);
    }
    uint32_t side = extra[1] < extra[0];
    if (extra[side] > 0 || split->sides.counts[!side] == 1)
        return BOTH_SIDES;
    split->sides.bounds[side] = grown[side];
    split->sides.counts[!side]--;
    return side;
}

static aabb part_of(const aabb *reference, const rows *part, bool is_repeat) {
    return aabb_of_rows(part, reference->child | (is_repeat ? REPEATED_LANE : 0), reference->contents);
}

void vl_make_spatial_split(const quad *quads, aabb *references, uint32_t count, spatial_split *split) {
    uint32_t left = 0, end = count;
    for (uint32_t i = 0; i < count; i++) {
        aabb moved = references[i];
        rows parts[2];
        bool is_cut = crosses(&moved, split) && cut_reference(quad_of(quads, &moved), &moved, split, parts);
        uint32_t side = is_cut ? choose_sides(&moved, split) : side_of(&moved, split);
        if (is_cut && side == BOTH_SIDES) {
            bool left_is_larger = rows_area(&parts[0]) >= rows_area(&parts[1]);
            references[end++] = part_of(&moved, &parts[1], left_is_larger);
            moved = part_of(&moved, &parts[0], !left_is_larger);
        }
        references[i] = references[left];
        references[left] = moved;
        left += side != 1;
    }
    assert(split->sides.counts[0] == left && split->sides.counts[1] == end - left);
}
