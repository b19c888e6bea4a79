// Takes in a call's targets, and bins their points by clip sector.
#include "core/sort.h"
#include "sight/field_of_view.h"
#include "sight/sight.h"

enum {
    SAMPLES = 16,
    OBSERVERS_WORTH_BINNING = 16, // Fewer take less time to go through all the points
    SECTORS_PER_RANGE = 4,        // Along a row, where a sector costs an observer nothing
};

// ---- Who is there

static bool is_valid(const volley_target *target) {
    if (target->point_count > VOLLEY_MAX_TARGET_POINTS || (target->point_count && !target->points))
        return false;
    bool in_range = true;
    for (uint32_t i = 0; i < target->point_count; i++)
        in_range &= point_in_range(target->points[i]);
    return in_range;
}

static uint32_t points_of(const target_set *self, size_t rank) {
    return (uint32_t)((const uint64_t *)self->now.entries.data)[rank];
}

static void call_roll(volley_sight *self) {
    target_set *set = &self->targets;
    uint64_t *entries = set->now.entries.data;
    size_t points = 0, invalid = 0;
    set->now.count = self->frame.target_count;
    for (size_t rank = 0; rank < set->now.count; rank++) {
        const volley_target *target = target_at(self, rank);
        const bool valid = is_valid(target);
        entries[rank] = (uint64_t)target->id << 32 | (valid ? target->point_count : 0);
        points += (uint32_t)entries[rank];
        invalid += !valid;
    }
    set->point_count = points;
    self->invalid_count += invalid;
}

static void find_gone(target_set *self) {
    const uint64_t *now = self->now.entries.data, *last = self->last.entries.data;
    self->has_lost_points = false;
    if (!self->last.count || (self->now.count == self->last.count && !memcmp(now, last, self->now.count * sizeof *now)))
        return;
    memset(self->gone, 0, sizeof self->gone);
    for (size_t i = 0, next = 0; i < self->last.count; i++) {
        while (next < self->now.count && now[next] >> 32 < last[i] >> 32)
            next++;
        if (next < self->now.count && now[next] == last[i])
            continue;
        const uint32_t hash = hash_of_id((uint32_t)(last[i] >> 32));
        self->gone[hash / 64] |= 1ull << hash % 64;
        self->has_lost_points = true;
    }
}

// ---- The grid

static float usual_range(const volley_sight *self) {
    uint64_t ranges[SAMPLES];
    for (size_t i = 0; i < SAMPLES; i++) {
        const uint32_t rank = ((const uint32_t *)self->turns.data)[i * self->turn_count / SAMPLES];
        const volley_observer *observer = observer_of(self, watcher_at(self, rank));
        ranges[i] = bits_of_float(max_f(far_range(observer), observer->near_range));
    }
    vl_sort_keys(ranges, SAMPLES);
    return max_f(float_of_bits((uint32_t)ranges[SAMPLES / 2]), 0x1p-60f);
}

// It goes by samples. A bad guess costs time, and nothing else.
static void lay_grid(volley_sight *self) {
    target_set *set = &self->targets;
    target_grid *grid = &set->grid;
    *grid = (target_grid){.axes = {0, 1, 2}, .sector_count = 1};
    if (self->turn_count < OBSERVERS_WORTH_BINNING || !set->point_count)
        return;
    box4 box = empty_box4();
    for (size_t i = 0; i < SAMPLES; i++) {
        const size_t rank = (size_t)((uint64_t)((uint32_t)i * 0x9e3779b1u) * set->now.count >> 32);
        if (points_of(set, rank)) {
            const four point = four_of_point(target_at(self, rank)->points[0]);
            box = box4_union(box, (box4){point, point});
        }
    }
    if (box4_is_empty(box))
        return;
    float sides[4];
    four_store(sides, four_sub(box.high, box.low));
    four_store(grid->low, box.low);
    const uint32_t longest = sides[2] > max_f(sides[0], sides[1]) ? 2 : sides[1] > sides[0];
    const float range = usual_range(self);
    for (uint32_t i = 0; i < 3; i++) {
        const uint32_t axis = grid->axes[i] = (longest + i) % 3;
        grid->scale[axis] = (i ? 1.5f : SECTORS_PER_RANGE) / range;
        const uint32_t across = (uint32_t)min_f(sides[axis] * grid->scale[axis], 0x1p20f);
        grid->bits[i] = sides[axis] < range ? 0 : highest_bit(across | 1) + 1;
    }
    uint32_t *bits = grid->bits;
    while (bits[0] + bits[1] + bits[2] > highest_bit((uint32_t)set->point_count) + 1)
        bits[bits[0] > max_size(bits[1], bits[2]) + 1 || !(bits[1] | bits[2]) ? 0 : bits[1] > bits[2] ? 1 : 2]--;
    grid->sector_count = 1u << (bits[0] + bits[1] + bits[2]);
}

// Leaves each sector's first place one word on from where it belongs.
static void count_sectors(const volley_sight *self) {
    const target_set *set = &self->targets;
    const target_grid grid = set->grid;
    uint32_t *starts = memset(set->starts.data, 0, (grid.sector_count + 2) * sizeof *starts),
             *sectors = set->places.data;
    for (size_t rank = 0; grid.sector_count > 1 && rank < set->now.count; rank++) {
        const volley_vec3 *points = target_at(self, rank)->points;
        for (uint32_t i = 0, count = points_of(set, rank); i < count; i++)
            starts[2 + (*sectors++ = sector_in_grid(&grid, points[i]))]++;
    }
    for (uint32_t sector = 2, sum = 0; sector <= grid.sector_count; sector++)
        starts[sector] = sum += starts[sector];
}

// ---- Points

// The ends of the rays to a point leave out all of its target's entity.
typedef struct body_search {
    const hot_data *objects[WIDTH];
    const uint32_t *places[WIDTH]; // Of the target's points
    uint32_t point_counts[WIDTH], count;
} body_search;

static void widen_ends(const volley_sight *self, body_search *found) {
    float_node boxes;
    PAD_TO_LANES(found->objects, found->count);
    self->space.view->state.kernels->place(found->objects, found->count, &boxes);
    for (uint32_t i = 0; i < found->count; i++) {
        const aabb box = node_aabb(&boxes, i);
        for (uint32_t k = 0; k < found->point_counts[i]; k++)
            leave_out_of_end((shadowed_end *)self->targets.ends.data + found->places[i][k], box4_of(&box));
    }
    found->count = 0;
}

static void find_ends(const volley_sight *self) {
    const snapshot *state = &self->space.view->state;
    const target_set *set = &self->targets;
    const target_point *points = set->points.data;
    for (size_t place = 0; place < set->point_count; place++)
        ((shadowed_end *)set->ends.data)[place] = end_at(points[place].at);
    body_search found = {.count = 0};
    for (const uint32_t *places = set->places.data, *end = places + set->point_count; places < end;
         places += points[*places].point_count) {
        const uint32_t entity = points[*places].entity;
        for (uint32_t index = NO_INDEX; entity && (index = next_of_entity(state, entity, index)) != NO_INDEX;) {
            const hot_data *object = found.objects[found.count] = hot_at(state, index);
            found.places[found.count] = places;
            found.point_counts[found.count++] = points[*places].point_count;
            if (found.count == WIDTH)
                widen_ends(self, &found);
            if (object->flags & OBJECT_IS_WHOLE_ENTITY)
                break;
        }
    }
    if (found.count)
        widen_ends(self, &found);
}

static void place_points(const volley_sight *self) {
    const target_set *set = &self->targets;
    const size_t length = set->row_length;
    const bool is_binned = set->grid.sector_count > 1;
    uint32_t *places = set->places.data;
    uint32_t *starts = (uint32_t *)set->starts.data + 1, next = 0;
    target_point *points = set->points.data;
    float *rows = set->rows.data;
    for (size_t rank = 0, ranks = set->now.count; rank < ranks; rank++) {
        const volley_target target = *target_at(self, rank);
        for (uint32_t i = 0, count = points_of(set, rank); i < count; i++, next++) {
            const size_t place = places[next] = is_binned ? starts[places[next]]++ : next;
            const volley_vec3 at = target.points[i];
            points[place] = (target_point){at, (uint32_t)rank << POINT_BITS | i, target.id, target.entity, count, next};
            rows[place] = at.x;
            rows[length + place] = at.y;
            rows[2 * length + place] = at.z;
            ((uint32_t *)rows)[3 * length + place] = target.team ? target.team : 1;
        }
    }
    starts[set->grid.sector_count - 1] = next;
    for (size_t row = 0; row < 4; row++)
        lane_store(rows + row * length + next, splat(0));
}

static bool forget_areas(volley_sight *self) {
    target_set *set = &self->targets;
    const size_t known = set->areas.bytes / sizeof(point_area);
    if (!vl_buffer_reserve(&self->space.allocator, &set->areas, set->point_count, sizeof(point_area)))
        return false;
    point_area *areas = set->areas.data;
    for (size_t i = known; i < set->areas.bytes / sizeof *areas; i++)
        atomic_init(&areas[i].cell, 0);
    for (size_t i = 0; i < set->point_count; i++)
        atomic_init(&areas[i].area, AREA_UNKNOWN);
    return true;
}

volley_status vl_sight_take_targets(volley_sight *self) {
    const volley_allocator *allocator = &self->space.allocator;
    target_set *set = &self->targets;
    TRY(vl_keep_order_by_id(allocator, VOLLEY_ARRAY(self->frame.targets), self->frame.target_count, &set->order));
    if (!vl_buffer_reserve(allocator, &set->now.entries, self->frame.target_count, sizeof(uint64_t)))
        return VOLLEY_ERROR_OUT_OF_MEMORY;
    call_roll(self);
    find_gone(set);
    if (!self->turn_count)
        return VOLLEY_OK;
    lay_grid(self);
    const size_t count = set->point_count;
    set->row_length = count + LANES;
    // Finding a point's end takes as long as a shadow saves on a ray or two.
    self->shadowed_rays = self->shadowed_rays >= count ? self->shadowed_rays : 0;
    if (!vl_buffer_reserve(allocator, &set->points, count, sizeof(target_point)) ||
        !vl_buffer_reserve(allocator, &set->rows, 4 * set->row_length, sizeof(float)) ||
        !vl_buffer_reserve(allocator, &set->starts, set->grid.sector_count + 2, sizeof(uint32_t)) ||
        !vl_buffer_reserve(allocator, &set->places, count, sizeof(uint32_t)) ||
        !vl_buffer_reserve(allocator, &set->ends, count, sizeof(shadowed_end)) ||
        (self->frame.areas && !forget_areas(self)))
        return VOLLEY_ERROR_OUT_OF_MEMORY;
    count_sectors(self);
    place_points(self);
    if (self->shadowed_rays)
        find_ends(self);
    return VOLLEY_OK;
}
