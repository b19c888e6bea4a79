// Turns the points that nothing hides from an observer into its sightings, in order of target, with their grades.
#include "area/graph.h"
#include "core/sort.h"
#include "sight/grade.h"

// `found` has a key above a place for each point.

// ---- Areas

// Few points that can be seen are hidden by areas. So they are asked last, and one area of each end mostly settles it.
static NEVER_INLINE size_t cull_by_areas(const volley_sight *self, watcher *own, uint64_t *found, size_t count) {
    const volley_areas *areas = self->frame.areas;
    const volley_vec3 eye = observer_of(self, own)->eye;
    const uint32_t home = vl_some_area_at(areas, eye, &own->cell);
    if (home == VOLLEY_NO_AREA)
        return count;
    size_t kept = 0;
    uint32_t last_seen = home;
    for (size_t i = 0; i < count; i++) {
        const target_point *point = (const target_point *)self->targets.points.data + (uint32_t)found[i];
        point_area *known = (point_area *)self->targets.areas.data + point->number;
        uint32_t area = atomic_load_explicit(&known->area, memory_order_relaxed);
        if (area == AREA_UNKNOWN) {
            uint32_t cell = atomic_load_explicit(&known->cell, memory_order_relaxed);
            atomic_store_explicit(&known->area, area = vl_some_area_at(areas, point->at, &cell), memory_order_relaxed);
            atomic_store_explicit(&known->cell, cell, memory_order_relaxed);
        }
        if (area == last_seen || area == VOLLEY_NO_AREA || vl_area_sees(area_at(areas, home), area)) {
            last_seen = area;
        } else {
            area_set ends[2];
            vl_areas_find(areas, eye, &ends[0]);
            vl_areas_find(areas, point->at, &ends[1]);
            if (vl_areas_hide(areas, &ends[0], &ends[1]))
                continue;
        }
        found[kept++] = found[i];
    }
    return kept;
}

// ---- Order

enum { FEW_KEYS = 8 * LANES };

// A few keys are each put at the number of lower ones, in `room`. They go a register at a time, with high keys after
// the last.
ALWAYS_INLINE const uint64_t *put_in_order(uint64_t *found, size_t count, uint64_t room[FEW_KEYS]) {
    if (count > FEW_KEYS) {
        vl_sort_keys(found, count);
        return found;
    }
    uint32_t keys[FEW_KEYS];
    for (size_t first = 0; !first || first < count; first += LANES) {
        FOR_EACH_LANE (lane)
            (keys + first)[lane] = (uint32_t)((found + first)[lane] >> 32);
        const lanes numbers = lane_numbers((uint32_t)first);
        lane_store(keys + first, lane_select(lane_less_bits(numbers, splat_bits((uint32_t)count)),
                                             lane_load(keys + first), lane_or(numbers, splat_bits(1u << 30))));
    }
    for (size_t first = 0; !first || first < count; first += LANES) {
        const lanes own = lane_load(keys + first);
        lanes lower = splat_bits(0);
        for (size_t others = 0; !others || others < count; others += LANES) {
            FOR_EACH_LANE (lane)
                lower = lane_add_bits(lower, lane_less_bits(splat_bits((keys + others)[lane]), own));
        }
        uint32_t places[LANES];
        lane_store(places, lower);
        FOR_EACH_LANE (lane)
            room[0 - places[lane]] = (found + first)[lane];
    }
    return room;
}

// ---- Sightings

ALWAYS_INLINE bool begins_target(const uint64_t *found, size_t i) {
    return !i || (found[i] ^ found[i - 1]) >> (32 + POINT_BITS);
}

// Both return the number of sightings.
ALWAYS_INLINE size_t write_sightings(const target_point *points, uint32_t observer, const uint64_t *found, size_t count,
                                     volley_sighting *written) {
    size_t end = 0;
    uint32_t seen = 0;
    for (size_t i = 0; i < count; i++) {
        const uint32_t begins = begins_target(found, i);
        seen = (seen & (begins - 1)) | 1u << (found[i] >> 32) % VOLLEY_MAX_TARGET_POINTS;
        end += begins;
        written[end - 1] = (volley_sighting){observer, points[(uint32_t)found[i]].id, seen};
    }
    return end;
}

enum { GRADED_AT_ONCE = 64 };

typedef struct graded_points {
    _Alignas(CACHE_LINE) float at[3][GRADED_AT_ONCE], distances[GRADED_AT_ONCE], angles[GRADED_AT_ONCE];
} graded_points;

// The compiler takes the second loop across lanes.
ALWAYS_INLINE void measure(const target_point *points, const volley_observer *observer, const uint64_t *found,
                           size_t count, graded_points *restrict made) {
    const size_t padded = divide_up(count, LANES) * LANES;
    for (size_t first = 0; first < count; first += LANES) {
        const target_point *each[LANES];
        lanes rows[4];
        FOR_EACH_LANE (lane)
            each[lane] = points + (uint32_t)found[min_size(first + lane, count - 1)];
        gather_fields(each, offsetof(target_point, at), rows);
        UNROLLED
        for (size_t axis = 0; axis < 3; axis++)
            lane_store(made->at[axis] + first, rows[axis]);
    }
    const vec eye = widen(observer->eye), facing = widen(observer->facing);
    for (size_t i = 0; i < padded; i++) {
        const vec offset = sub((vec){made->at[0][i], made->at[1][i], made->at[2][i]}, eye);
        made->distances[i] = (float)length(offset);
        made->angles[i] = (float)angle_between(facing, offset);
    }
}

static NEVER_INLINE size_t write_graded(const volley_sight *self, run *run, const watcher *own, const uint64_t *found,
                                        size_t count, volley_sighting *written, volley_grade *grades) {
    const target_point *points = self->targets.points.data;
    const volley_observer *observer = observer_of(self, own);
    const bool is_dimmed = has_smoke(self);
    graded_points measured;
    grade_sums sums = no_points;
    size_t end = 0;
    uint32_t seen = 0;
    for (size_t i = 0; i < count; i++) {
        const size_t at = i % GRADED_AT_ONCE;
        const target_point *point = points + (uint32_t)found[i];
        if (at == 0)
            measure(points, observer, found + i, min_size(count - i, GRADED_AT_ONCE), &measured);
        if (begins_target(found, i)) {
            sums = no_points;
            seen = 0;
        }
        const float light =
            is_dimmed ? light_from(self, run, observer, point->at, point->entity, self->frame.threshold) : 1;
        if (light == 0)
            continue;
        end += !seen;
        seen |= 1u << point->key % VOLLEY_MAX_TARGET_POINTS;
        add_point(&sums, light, measured.distances[at], measured.angles[at]);
        written[end - 1] = (volley_sighting){own->id, point->id, seen};
        grades[end - 1] = grade_of(&sums, point->point_count);
    }
    return end;
}

void FOR_THIS_ISA(list_fresh)(volley_sight *self, run *run, watcher *own, uint64_t *found, size_t count) {
    if (self->frame.areas && count)
        count = cull_by_areas(self, own, found, count);
    uint64_t room[FEW_KEYS];
    const uint64_t *sorted = put_in_order(found, count, room);
    size_t targets = min_size(count, self->frame.target_count), first;
    if (self->space.job.alone) // An atomic addition would wait for all the stores before it
        atomic_store_explicit(&self->fresh_count,
                              (first = atomic_load_explicit(&self->fresh_count, memory_order_relaxed)) + targets,
                              memory_order_relaxed);
    else
        first = atomic_fetch_add_explicit(&self->fresh_count, targets, memory_order_relaxed);
    if (first + targets > self->fresh_room)
        return;
    volley_sighting *written = (volley_sighting *)self->fresh.items.data + first;
    own->first_fresh = (uint32_t)first;
    own->fresh_count =
        (uint32_t)(is_graded(self) ? write_graded(self, run, own, sorted, count, written,
                                                  (volley_grade *)self->fresh.grades.data + first)
                                   : write_sightings(self->targets.points.data, own->id, sorted, count, written));
    own->state = HAS_LOOKED;
}
