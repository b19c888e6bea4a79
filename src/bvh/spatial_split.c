// Spatial splits (Stich, Friedrich and Dietrich, 2009): a plane cuts the leaves that cross it, and each side refers to
// its own part. That parts long or slanted quads and large brushes, whose boxes overlap however they are grouped. A
// part is only a lane of a node, so it costs little memory.
#include "bvh/split.h"

enum { MOST_BINS = 32 };

// A part's box is grown by this share of its coordinates. In roundings of those, a crossing is off by 3 of its edge,
// which is at most twice as long, and by 3 more: 9 in all. The narrow phase of a ray is off by under 1. The pad is 32.
#define CUT_PAD 0x1p-19f

static inline const quad *quad_of(const leaf_source *source, const aabb *reference) {
    return kind_of(reference->child) == QUAD_CHILD ? (const quad *)&source->lines[reference->child >> KIND_BITS] : NULL;
}

static inline bool can_cut(const aabb *reference) {
    return kind_of(reference->child) == QUAD_CHILD || kind_of(reference->child) == SOLID_CHILD;
}

ALWAYS_INLINE four most_by_axis(four x, four y, four z) {
    four unused = four_splat(0);
    four_transpose(&x, &y, &z, &unused);
    return four_max(four_max(x, y), four_max(z, unused));
}

// The boxes of a quad's parts below and above a plane, within a box. Its corners are across the lanes, and so are its
// sides and its diagonals. Either box may be empty. With no quad it cuts the box, which is all that most brushes are.
ALWAYS_INLINE void cut_leaf(const quad *whole, box4 within, uint32_t axis, float plane, box4 parts[2]) {
    static const float first_diagonal[4] = {1, 0, 0, 0}, axes[4] = {0, 1, 2, 3};
    const four zero = four_splat(0), never = four_splat(-INFINITY), sign = four_splat(-0.0f);
    if (!whole) {
        const four is_other = four_less(zero, four_abs(four_sub(four_load(axes), four_splat((float)axis))));
        parts[0] = (box4){within.low, four_select(is_other, within.high, four_min(within.high, four_splat(plane)))};
        parts[1] = (box4){four_select(is_other, within.low, four_max(within.low, four_splat(plane))), within.high};
        return;
    }
    const four heights = four_sub(four_load(whole->corners[axis]), four_splat(plane)), above = four_less(zero, heights);
    const four next = four_rotate(heights), opposite = four_swap_pairs(heights);
    const four crosses[2] = {four_xor(above, four_rotate(above)), four_and(four_xor(above, four_swap_pairs(above)),
                                                                           four_less(zero, four_load(first_diagonal)))};
    const four shares[2] = {four_div(heights, four_sub(heights, next)), four_div(heights, four_sub(heights, opposite))};
    four most[2][2][3], reach = zero; // By part; then of the negated coordinates, and of themselves
    UNROLLED
    for (int i = 0; i < 3; i++) {
        const four corners = four_load(whole->corners[i]);
        const four on_sides = four_add_product(corners, shares[0], four_sub(four_rotate(corners), corners)),
                   on_diagonal = four_add_product(corners, shares[1], four_sub(four_swap_pairs(corners), corners));
        reach = four_max(reach, four_abs(corners));
        UNROLLED
        for (int high = 0; high < 2; high++) {
            const four flip = high ? zero : sign, own = four_xor(corners, flip);
            const four shared = four_max(four_select(crosses[0], four_xor(on_sides, flip), never),
                                         four_select(crosses[1], four_xor(on_diagonal, flip), never));
            most[0][high][i] = four_max(shared, four_select(above, never, own));
            most[1][high][i] = four_max(shared, four_select(above, own, never));
        }
    }
    const four pad = four_point(four_add_product(four_splat(0x1p-126f), four_most(reach), four_splat(CUT_PAD)));
    UNROLLED
    for (int part = 0; part < 2; part++) {
        four(*own)[3] = most[part];
        parts[part] = box4_intersection(
            within, (box4){four_xor(four_add(most_by_axis(own[0][0], own[0][1], own[0][2]), pad), sign),
                           four_add(most_by_axis(own[1][0], own[1][1], own[1][2]), pad)});
    }
}

static NEVER_INLINE bool cut_in_two(const quad *whole, const aabb *reference, uint32_t axis, float plane,
                                    box4 parts[2]) {
    cut_leaf(whole, box4_of(reference), axis, plane, parts);
    return !box4_is_empty(parts[0]) && !box4_is_empty(parts[1]);
}

static void store_parts(const leaf_source *source, const aabb *reference, const box4 parts[2], aabb *left,
                        aabb *right) {
    const uint32_t child = reference->child, contents = reference->contents;
    atomic_store_explicit(&source->cuts[child >> KIND_BITS], kind_of(child), memory_order_relaxed);
    *left = aabb_of_box4(parts[0], child, contents);
    *right = aabb_of_box4(parts[1], child, contents);
}

bool vl_split_reference(const leaf_source *source, aabb *reference, float least_saving, halves *made) {
    const quad *whole = quad_of(source, reference);
    const four weights = four_load(source->weights);
    const float area = weighted_area(box4_of(reference), weights);
    float saving = least_saving;
    for (uint32_t axis = 0; whole && axis < 3 && area > saving; axis++) {
        halves tried = {.counts = {1, 1}};
        if (cut_in_two(whole, reference, axis, (reference->min[axis] + reference->max[axis]) / 2, tried.bounds) &&
            area - cost_of_halves(&tried, weights) > saving) {
            saving = area - cost_of_halves(&tried, weights);
            *made = tried;
        }
    }
    if (saving > least_saving)
        store_parts(source, reference, made->bounds, reference, reference + 1);
    return saving > least_saving;
}

typedef struct plane_split {
    uint32_t axis;
    float plane, cost;
    halves sides; // A leaf that is cut counts on both
} plane_split;

typedef struct slices {
    float planes[MOST_BINS + 1];
    box4 boxes[MOST_BINS];
    uint32_t starts[MOST_BINS], ends[MOST_BINS];
    float low, scale;
    uint32_t count;
} slices;

static inline uint32_t nearest_plane(const slices *self, float at) {
    return (uint32_t)min_f((at - self->low) * self->scale + 0.5f, (float)self->count);
}

// Each plane snaps to a face of the largest box near it, which is where a level has its walls.
static void lay_planes(slices *self, const aabb *references, uint32_t count, uint32_t axis) {
    float largest[MOST_BINS + 1];
    for (uint32_t i = 0; i <= self->count; i++) {
        self->planes[i] = self->low + (float)i / self->scale;
        largest[i] = 0;
    }
    for (const aabb *each = references; each < references + count; each++) {
        const float area = aabb_area(each);
        for (int high = 0; high < 2; high++) {
            const float face = high ? each->max[axis] : each->min[axis];
            const uint32_t near = nearest_plane(self, face);
            if (area > largest[near]) {
                largest[near] = area;
                self->planes[near] = face;
            }
        }
    }
}

static void fill_slices(slices *self, const leaf_source *source, const aabb *references, uint32_t count,
                        uint32_t axis) {
    const uint32_t last = self->count - 1;
    for (uint32_t i = 0; i <= last; i++) {
        self->boxes[i] = empty_box4();
        self->starts[i] = self->ends[i] = 0;
    }
    for (const aabb *each = references; each < references + count; each++) {
        const float low = can_cut(each) ? each->min[axis] : (each->min[axis] + each->max[axis]) / 2,
                    high = can_cut(each) ? each->max[axis] : low;
        uint32_t bin = nearest_plane(self, low);
        bin = (uint32_t)min_size(bin - (bin > 0 && low < self->planes[bin]), last);
        box4 rest = box4_of(each), parts[2];
        for (self->starts[bin]++; bin < last && self->planes[bin + 1] < high; bin++) {
            cut_leaf(quad_of(source, each), rest, axis, self->planes[bin + 1], parts);
            if (box4_is_empty(parts[1]))
                break;
            if (!box4_is_empty(parts[0]))
                self->boxes[bin] = box4_union(self->boxes[bin], parts[0]);
            rest = parts[1];
        }
        self->boxes[bin] = box4_union(self->boxes[bin], rest);
        self->ends[bin]++;
    }
}

static void try_planes(const slices *self, uint32_t count, uint32_t spare, uint32_t axis, four weights,
                       plane_split *best) {
    box4 above[MOST_BINS + 1];
    above[self->count] = empty_box4();
    for (uint32_t i = self->count; i-- > 1;)
        above[i] = box4_union(above[i + 1], self->boxes[i]);
    halves sides = {{empty_box4()}, {0, count}};
    for (uint32_t i = 1; i < self->count; i++) {
        sides = (halves){{box4_union(sides.bounds[0], self->boxes[i - 1]), above[i]},
                         {sides.counts[0] + self->starts[i - 1], sides.counts[1] - self->ends[i - 1]}};
        const uint32_t left = sides.counts[0], right = sides.counts[1];
        if (left && right && left < count && right < count && left + right - count <= spare &&
            cost_of_halves(&sides, weights) < best->cost)
            *best = (plane_split){axis, self->planes[i], cost_of_halves(&sides, weights), sides};
    }
}

enum { BOTH_SIDES = 2 };

// Where a reference that the plane cuts costs least. If that is one side, that side grows to hold it.
static uint32_t choose_sides(const aabb *reference, four weights, halves *sides) {
    box4 grown[2];
    float extra[2];
    for (int side = 0; side < 2; side++) {
        grown[side] = box4_union(sides->bounds[side], box4_of(reference));
        extra[side] = (weighted_area(grown[side], weights) - weighted_area(sides->bounds[side], weights)) *
                          (float)sides->counts[side] -
                      weighted_area(sides->bounds[!side], weights);
    }
    uint32_t side = extra[1] < extra[0];
    if (extra[side] >= 0 || sides->counts[!side] <= 1)
        return BOTH_SIDES;
    sides->bounds[side] = grown[side];
    sides->counts[!side]--;
    return side;
}

static halves make_split(const leaf_source *source, aabb *references, uint32_t count, uint32_t spare,
                         plane_split *split) {
    uint32_t left = 0, end = count;
    for (uint32_t i = 0; i < count; i++) {
        aabb moved = references[i];
        const float low = moved.min[split->axis], high = moved.max[split->axis];
        uint32_t side = low + high >= 2 * split->plane;
        box4 parts[2];
        if (can_cut(&moved) && low < split->plane && high > split->plane && end < count + spare &&
            cut_in_two(quad_of(source, &moved), &moved, split->axis, split->plane, parts))
            side = choose_sides(&moved, four_load(source->weights), &split->sides);
        if (side == BOTH_SIDES)
            store_parts(source, &moved, parts, &moved, &references[end++]);
        references[i] = references[left];
        references[left] = moved;
        left += side != 1;
    }
    if (left == 0 || left == end)
        return vl_halve(references, end);
    return (halves){{enclose_aabbs(references, left), enclose_aabbs(references + left, end - left)},
                    {left, end - left}};
}

bool vl_split_space(const leaf_source *source, aabb *references, uint32_t count, box4 bounds, split_limits limits,
                    halves *made) {
    const aabb all = aabb_of_box4(bounds, 0, 0);
    plane_split best = {.cost = limits.cost};
    for (uint32_t axis = 0; axis < 3; axis++) {
        const float side = all.max[axis] - all.min[axis];
        if (!(side > 1e-30f))
            continue;
        slices cut;
        cut.count = (uint32_t)min_size(limits.bins, MOST_BINS);
        cut.low = all.min[axis];
        cut.scale = (float)cut.count / side;
        lay_planes(&cut, references, count, axis);
        fill_slices(&cut, source, references, count, axis);
        try_planes(&cut, count, limits.spare, axis, four_load(source->weights), &best);
    }
    if (best.cost < limits.cost)
        *made = make_split(source, references, count, limits.spare, &best);
    return best.cost < limits.cost;
}
