// The state of sight. A call bins the targets' points, lets each observer look at those that are near, and compares
// what is seen with the last call. An observer's or a target's rank is its place in order of id.
#ifndef VOLLEY_SIGHT_SIGHT_H
#define VOLLEY_SIGHT_SIGHT_H

#include "batch/workspace.h"
#include "cache/shadows.h"
#include <volley/sight.h>

// ---- Targets

enum { POINT_BITS = 5 };
static_assert(VOLLEY_MAX_TARGET_POINTS == 1 << POINT_BITS && VOLLEY_MAX_OBJECTS <= 1 << (32 - POINT_BITS),
              "A rank and a point's number make one word");

typedef struct target_point {
    _Alignas(32) volley_vec3 at;
    uint32_t key; // Its target's rank above its own number
    uint32_t id, entity, point_count;
    uint32_t number; // Its place in order of key
} target_point;

// Clip sectors that are sized by how far the observers see. The grid repeats in every direction, so it has no bounds
// for a stray target to stretch. A row of sectors along the first axis is one run of points.
typedef struct target_grid {
    float low[4], scale[4];
    uint32_t axes[3], bits[3]; // From the rows' axis on
    uint32_t sector_count;
} target_grid;

// A sector's number along each axis is the low bits of these words. They never fall as a coordinate grows.
ALWAYS_INLINE void find_cells(const target_grid *grid, four point, uint32_t cells[4]) {
    const four most = four_splat(0x1p22f - 1),
               cell = four_mul(four_sub(point, four_load(grid->low)), four_load(grid->scale));
    four_store(cells, four_add(four_max(four_min(cell, most), four_sub(four_splat(0), most)), four_splat(0x3p22f)));
}

ALWAYS_INLINE four four_of_point(volley_vec3 point) {
    return four_of(point.x, point.y, point.z, 0);
}

ALWAYS_INLINE uint32_t sector_in_grid(const target_grid *grid, volley_vec3 point) {
    uint32_t cells[4], sector = 0;
    find_cells(grid, four_of_point(point), cells);
    UNROLLED
    for (size_t i = 3; i-- > 0;)
        sector = sector << grid->bits[i] | (cells[grid->axes[i]] & ((1u << grid->bits[i]) - 1));
    return sector;
}

// A target's id above the number of its points that can be seen.
typedef struct roll {
    buffer entries; // uint64_t, by rank
    size_t count;
} roll;

enum { GONE_WORDS = 64 };

// A point's place is in order of sector, and then of key.
typedef struct target_set {
    buffer order; // uint64_t, by rank: the id above the index
    roll now, last;
    uint64_t gone[GONE_WORDS]; // A bit for the hash of each id that has lost points since the last call
    bool has_lost_points;
    target_grid grid;
    size_t point_count, row_length;
    buffer points; // target_point
    buffer rows;   // The points' x, y, z and teams
    buffer starts; // uint32_t: each sector's first place
    buffer places; // uint32_t, in order of key: each point's sector, and then its place
    buffer ends;   // shadowed_end, if any observer has shadows
    buffer areas;  // point_area, if the frame has areas
} target_set;

// The cell that held a point is a hint for the next call. The area is one that holds it in this call.
typedef struct point_area {
    _Atomic uint32_t cell, area;
} point_area;
#define AREA_UNKNOWN 0xfffffffeu

static inline uint32_t hash_of_id(uint32_t id) {
    return id * 0x9e3779b1u >> 20;
}
static_assert(GONE_WORDS * 64 == 1 << 12, "It has a bit for each hash");

// ---- Observers

// What is kept of an observer from call to call.
typedef struct watcher {
    uint32_t id, index;
    uint32_t first_seen, seen_count; // Its run of the sightings that the last call listed
    uint32_t first_fresh, fresh_count;
    uint32_t ray_count; // When it last looked, or UNKNOWN_RAYS
    uint32_t shadows;   // The place of its list plus one, or 0
    uint32_t cell;      // As in a point_area
    // A budget may leave time for only some of an observer's targets. It then looks at those with ids from the first to
    // the last, and the next call goes on from there.
    uint32_t first_id, last_id, next_id;
    uint32_t age, pass_age; // How many calls ago the last whole pass over its targets began, and the one that it is in
    enum { WAITS, HAS_LOOKED, SITS_OUT, IS_INVALID } state;
} watcher;
#define UNKNOWN_RAYS 0xffffffffu

typedef struct watcher_list {
    buffer items;   // watcher, by rank
    buffer shadows; // shadow_list
    size_t count;
} watcher_list;

typedef struct sighting_list {
    buffer items;  // volley_sighting
    buffer grades; // volley_grade, if it has any
    size_t count;
} sighting_list;

// What one slice at a time has to itself.
enum { RAYS_AT_ONCE = 512 };
typedef struct scratch {
    _Alignas(CACHE_LINE) atomic_bool in_use;
    float ray_time; // In nanoseconds, as last measured under a budget
    _Alignas(CACHE_LINE) volley_ray rays[RAYS_AT_ONCE];
    uint32_t sources[RAYS_AT_ONCE]; // The places of their points
    primitive_slot blockers[RAYS_AT_ONCE];
    uint8_t outcomes[RAYS_AT_ONCE];
    struct {
        uint32_t rank, end; // The second is of its rays that are traced
        uint32_t ray_count; // With those that shadows have stopped
    } owners[RAYS_AT_ONCE];
    uint32_t found_before[RAYS_AT_ONCE + 1];
    // A key above a place for each point that is seen. It has room for all the points and rays, and the places of the
    // points that are in view follow.
    _Alignas(CACHE_LINE) uint64_t found[];
} scratch;

struct volley_sight {
    workspace space;
    volley_sight_frame frame;
    phase (*step)(volley_sight *self, volley_status *status);
    buffer observer_copies, target_copies; // Of the frame's, if the caller's structs have other sizes
    target_set targets;

    buffer observer_order; // As the targets' is
    watcher_list watchers, last_watchers;
    buffer turns, sorted_turns; // uint32_t: the ranks of those who look, in the order in which they do
    size_t turn_count, turns_per_slice;
    size_t expected_rays, shadowed_rays; // By the last call's counts
    size_t invalid_count, last_invalid_count;

    bool uses_keys; // A ray that no shadow takes has an occluder of its own
    buffer scratches;
    size_t scratch_count, scratch_bytes, fresh_room;
    _Atomic size_t next_turn, fresh_count, ray_count, keyed_count;
    sighting_list fresh; // Runs of what observers have just seen, in no order

    sighting_list seen, next_seen, entered, left;
    bool has_grades;
    size_t deferred_count, last_keyed_count;
    uint64_t oldest_age;
    uint64_t deadline;      // For looking, or 0
    uint64_t list_times[2]; // Of the last two calls with a budget
};

static inline const volley_target *target_at(const volley_sight *self, size_t rank) {
    return &self->frame.targets[(uint32_t)((const uint64_t *)self->targets.order.data)[rank]];
}

static inline watcher *watcher_at(const volley_sight *self, size_t rank) {
    return (watcher *)self->watchers.items.data + rank;
}

static inline const volley_observer *observer_of(const volley_sight *self, const watcher *own) {
    return &self->frame.observers[own->index];
}

static inline shadow_list *shadows_of(const watcher_list *list, const watcher *own) {
    return own->shadows ? (shadow_list *)list->shadows.data + (own->shadows - 1) : NULL;
}

static inline scratch *scratch_at(const volley_sight *self, size_t number) {
    return (scratch *)((char *)self->scratches.data + number * self->scratch_bytes);
}

static inline bool is_graded(const volley_sight *self) {
    return self->frame.flags || self->frame.budget;
}

// That of all of an observer's rays, but for their target entities.
static inline volley_filter filter_of_observer(const volley_sight *self, const volley_observer *observer) {
    return (volley_filter){observer->mask, self->frame.filter_flags | VOLLEY_MASK_TARGET, observer->entity};
}

static inline uint64_t pair_key(const volley_sighting *sighting) {
    return (uint64_t)sighting->observer << 32 | sighting->target;
}

// ---- The steps of a call, in order. Those that return a bool are false if memory runs out

// observers.c
volley_status vl_sight_take_observers(volley_sight *self);
bool vl_sight_order_turns(volley_sight *self);
bool vl_point_is_in_view(const volley_observer *observer, volley_vec3 point);

// targets.c
volley_status vl_sight_take_targets(volley_sight *self);

// look.c: lets the next few observers look, if there is a scratch and room for what they see.
#define DECLARE_LOOK(ISA, isa) void vl_##isa##_look(void *sight, uint32_t slice);
EACH_ISA(DECLARE_LOOK)

// An observer's view in floats, and the sectors that it reaches into along the grid's axes.
typedef struct view_cone {
    const volley_observer *observer;
    float ahead[4], right[4];
    float range, cosine, vertical_cosine, near_cosine;
    uint32_t first_sectors[3], sector_counts[3];
    bool is_shaped;
} view_cone;

// cull.c. The second lists the places of the points that are in view, and returns their number. It may write a register
// more.
void FOR_THIS_ISA(aim_view)(const target_grid *grid, const volley_observer *observer, view_cone *made);
size_t FOR_THIS_ISA(cull_points)(const target_set *targets, const view_cone *view, uint32_t *places);

// sightings.c: makes an observer's fresh sightings of the points that nothing blocks, unless there is no room.
void FOR_THIS_ISA(list_fresh)(volley_sight *self, run *run, watcher *own, uint64_t *found, size_t count);

// changes.c. On failure the state is as it was.
bool vl_sight_compare(volley_sight *self);
volley_sight_results vl_sight_results(const volley_sight *self);

#endif
