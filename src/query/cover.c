#include "query/cover.h"

void vl_begin_cover(cover *self, const double low[2], const double high[2], double noise) {
    self->left[0] = (remnant){{{low[0], low[1]}, {high[0], low[1]}, {high[0], high[1]}, {low[0], high[1]}}, 4};
    self->count = 1;
    self->noise = noise;
}

typedef enum split_kind { ALL_WITHIN, ALL_BEYOND, CUT, TOO_MANY_CORNERS } split_kind;

static bool add_corner(remnant *self, double x, double y) {
    if (self->count == MAX_REMNANT_CORNERS)
        return false;
    self->corners[self->count][0] = x;
    self->corners[self->count++][1] = y;
    return true;
}

// If it is cut, `whole` keeps the part within.
static split_kind split(remnant *whole, half_plane by, double noise, remnant *beyond) {
    double heights[MAX_REMNANT_CORNERS], low = INFINITY, high = -INFINITY;
    for (uint32_t i = 0; i < whole->count; i++) {
        heights[i] = by.across * whole->corners[i][0] + by.up * whole->corners[i][1] - by.limit;
        low = min_d(low, heights[i]);
        high = max_d(high, heights[i]);
    }
    if (high <= noise || low >= -noise)
        return high <= noise ? ALL_WITHIN : ALL_BEYOND;
    remnant within;
    bool fits = true;
    within.count = beyond->count = 0;
    for (uint32_t i = 0; i < whole->count; i++) {
        uint32_t next = i + 1 < whole->count ? i + 1 : 0;
        const double *from = whole->corners[i], *to = whole->corners[next];
        fits &= heights[i] > 0 || add_corner(&within, from[0], from[1]);
        fits &= heights[i] < 0 || add_corner(beyond, from[0], from[1]);
        if ((heights[i] < 0 && heights[next] > 0) || (heights[i] > 0 && heights[next] < 0)) {
            double share = heights[i] / (heights[i] - heights[next]), x = from[0] + share * (to[0] - from[0]),
                   y = from[1] + share * (to[1] - from[1]);
            fits &= add_corner(&within, x, y) && add_corner(beyond, x, y);
        }
    }
    *whole = within;
    return fits ? CUT : TOO_MANY_CORNERS;
}

bool vl_region_meets(const remnant *polygon, region_side *side, const void *region, uint32_t side_count, double noise) {
    remnant within = *polygon, beyond;
    for (uint32_t i = 0; i < side_count; i++) {
        split_kind kind = split(&within, side(region, i), noise, &beyond);
        if (kind == ALL_BEYOND || kind == TOO_MANY_CORNERS)
            return false;
    }
    return true;
}

void vl_cut_out(cover *self, region_side *side, const void *region, uint32_t side_count) {
    for (uint32_t index = self->count; index-- > 0;) {
        remnant within = self->left[index];
        uint32_t end = self->count;
        bool is_cut = true;
        for (uint32_t i = 0; i < side_count && is_cut; i++) {
            split_kind kind =
                end < MAX_REMNANTS ? split(&within, side(region, i), self->noise, &self->left[end]) : TOO_MANY_CORNERS;
            is_cut = kind == ALL_WITHIN || kind == CUT;
            end += kind == CUT;
        }
        if (is_cut)
            self->left[index] = self->left[self->count = end - 1];
    }
}
