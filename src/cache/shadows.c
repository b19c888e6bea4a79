#include "cache/shadows.h"

// The rays are packed after each few shadows.
enum { RAYS_IN_FAN = 512, SHADOWS_AT_ONCE = 4 };

// Rays from the eye, as far as their shadows count.
typedef struct fan {
    _Alignas(CACHE_LINE) float moves[3][RAYS_IN_FAN + LANES];
    uint32_t places[RAYS_IN_FAN + LANES];
    size_t count;
} fan;

// Leaves out the occluders that are stale or that the filter does not admit, and returns the number of the others.
static size_t find_occluders(const shadow_caster *self, const occluder *entries[MOST_SHADOWS + 1]) {
    const snapshot *state = self->state;
    shadow_list *list = self->list;
    object_filter filter = filter_of(state, &self->filter, VOLLEY_OBJECT_NOT_TRACED);
    size_t count = 0;
    for (size_t i = 0; i < list->count; i++) {
        const occluder *entry = live_entry(self->cache, list->serials[i]);
        const hot_data *object = admitted_object(state, &filter, entry);
        list->serials[count] = list->serials[i];
        entries[count] = entry;
        count += object && occluder_is_fresh(state, entry, object) && (entry->contents & filter.mask);
    }
    PAD_TO_LANES(entries, count);
    return count;
}

// Returns the largest coordinate of a move.
ALWAYS_INLINE float open_fan(fan *rays, volley_vec3 eye, const shadowed_end *ends, const uint32_t *places,
                             size_t count) {
    const lanes3 from = {splat(eye.x), splat(eye.y), splat(eye.z)};
    lanes reach = splat(0);
    for (size_t first = 0; first < count; first += LANES) {
        const shadowed_end *each[LANES];
        lanes at[4], per_half_side[4];
        FOR_EACH_LANE (lane)
            each[lane] = ends + (places + first)[lane];
        gather_fields(each, offsetof(shadowed_end, at), at);
        gather_fields(each, offsetof(shadowed_end, per_half_side), per_half_side);
        const lanes3 whole = sub3(first3(at), from);
        const lanes halves = lane_max(magnitude3(product3(whole, first3(per_half_side))), splat(1));
        const lanes3 move = mul3(whole, lane_sub(splat(1), lane_div(splat(1), halves)));
        lane_store(rays->moves[0] + first, move.x);
        lane_store(rays->moves[1] + first, move.y);
        lane_store(rays->moves[2] + first, move.z);
        lane_store(rays->places + first, lane_load(places + first));
        reach = lane_max(reach, magnitude3(whole));
    }
    rays->count = count;
    return most_in_lanes(reach);
}

ALWAYS_INLINE void darken(fan *rays, const lane_shadows *shadows, size_t first_shadow, uint32_t *hits) {
    uint32_t own_hits[SHADOWS_AT_ONCE] = {0};
    size_t kept = 0;
    for (size_t first = 0, count = rays->count; first < count; first += LANES) {
        const lanes3 move = {lane_load(rays->moves[0] + first), lane_load(rays->moves[1] + first),
                             lane_load(rays->moves[2] + first)};
        uint32_t lit = first_lanes(count - first);
        UNROLLED
        for (size_t i = 0; i < SHADOWS_AT_ONCE; i++) {
            const uint32_t outside = outside_shadow(shadows, first_shadow + i, move);
            own_hits[i] += (uint32_t)count_lanes(lit & ~outside);
            lit &= outside;
        }
        const lane_order order = order_of_chosen(lit);
        lane_store_in_order(rays->places + kept, lane_load(rays->places + first), order);
        lane_store_in_order(rays->moves[0] + kept, move.x, order);
        lane_store_in_order(rays->moves[1] + kept, move.y, order);
        lane_store_in_order(rays->moves[2] + kept, move.z, order);
        kept += count_lanes(lit);
    }
    rays->count = kept;
    UNROLLED
    for (size_t i = 0; i < SHADOWS_AT_ONCE; i++)
        hits[i] += own_hits[i];
}

// One pass of a bubble sort a call brings the best forward.
static void keep_useful(shadow_list *list, uint32_t *hits, size_t count) {
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        const uint32_t serial = list->serials[i], own = hits[i];
        const size_t place = kept - (kept && own > hits[kept - 1]);
        list->serials[kept] = list->serials[place];
        hits[kept] = hits[place];
        list->serials[place] = serial;
        hits[place] = own;
        kept += own > 0;
    }
    list->count = (uint32_t)kept;
}

size_t FOR_THIS_ISA(cast_shadows)(const shadow_caster *self, const shadowed_end *ends, uint32_t *places, size_t count) {
    const occluder *entries[MOST_SHADOWS + 1];
    uint32_t hits[MOST_SHADOWS + 1] = {0};
    const size_t shadow_count = find_occluders(self, entries);
    const lanes3 eye = {splat(self->eye.x), splat(self->eye.y), splat(self->eye.z)};
    const lane_mask two_sided = splat_bits(self->filter.flags & VOLLEY_CULL_BACK_FACES ? 0 : UINT32_MAX);
    size_t kept = 0;
    lane_store(places + count, splat_bits(0));
    for (size_t done = 0; done < count; done += RAYS_IN_FAN) {
        fan rays;
        const float reach = open_fan(&rays, self->eye, ends, places + done, min_size(count - done, RAYS_IN_FAN));
        lane_shadows shadows;
        for (size_t first = 0; first < shadow_count && rays.count; first += SHADOWS_AT_ONCE) {
            if (first % LANES == 0)
                shadows_of_occluders(eye, splat(reach), two_sided, entries + first, &shadows);
            darken(&rays, &shadows, first % LANES, hits + first);
        }
        memcpy(places + kept, rays.places, rays.count * sizeof *places);
        kept += rays.count;
    }
    keep_useful(self->list, hits, shadow_count);
    self->stats->candidates += count - kept;
    self->stats->occluder_tries += count;
    self->stats->occluder_hits += count - kept;
    return kept;
}
