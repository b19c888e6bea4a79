// Rays from one eye can share their occluders. Each casts a shadow, which is tried on all of the rays across lanes, so
// nothing is looked up or kept for a ray.
#ifndef VOLLEY_CACHE_SHADOWS_H
#define VOLLEY_CACHE_SHADOWS_H

#include "cache/occluder_cache.h"

enum { MOST_SHADOWS = 63 };

// The serial numbers of an eye's occluders in the cache, roughly from the one that blocks the most. They are only
// hints, as the cache's cells are.
typedef struct shadow_list {
    uint32_t count;
    uint32_t serials[MOST_SHADOWS];
} shadow_list;

// Where rays end. A shadow counts only before a box around that point, which holds the rays' target entity.
typedef struct shadowed_end {
    _Alignas(32) float at[4];
    float per_half_side[4];
} shadowed_end;

ALWAYS_INLINE shadowed_end end_at(volley_vec3 point) {
    return (shadowed_end){{point.x, point.y, point.z}, {0x1p60f, 0x1p60f, 0x1p60f}};
}

// The box is grown by more than a ray's share is rounded.
ALWAYS_INLINE void leave_out_of_end(shadowed_end *end, box4 box) {
    const four at = four_load(end->at),
               half = four_max(four_max(four_sub(box.high, at), four_sub(at, box.low)), four_splat(0x1p-60f));
    four_store(end->per_half_side, four_min(four_load(end->per_half_side), four_div(four_splat(1 - 0x1p-18f), half)));
}

typedef struct shadow_caster {
    occluder_cache *cache;
    const snapshot *state;
    statistics *stats;
    shadow_list *list;
    volley_vec3 eye;
    volley_filter filter; // It has no list and no callback
} shadow_caster;

// Keeps those of the places whose ends are in no shadow, and returns their number. They need room for a register more.
// A shadow that blocks nothing leaves the list.
size_t FOR_THIS_ISA(cast_shadows)(const shadow_caster *self, const shadowed_end *ends, uint32_t *places, size_t count);

// Adds the occluders of what has blocked rays, while there is room.
void vl_add_shadows(occluder_cache *cache, const snapshot *state, shadow_list *list, const primitive_slot *blockers,
                    size_t count);

#endif
