// A group of a list's requests, loaded across lanes and checked.
#ifndef VOLLEY_TRAVERSE_REQUEST_GROUP_H
#define VOLLEY_TRAVERSE_REQUEST_GROUP_H

#include "simd/convex.h"
#include "traverse/trace_list.h"

// A set of a group's requests is the bits of a word.
enum { GROUP = 64 };

// The arrays are filled up to a whole number of registers, by repeating the last request.
typedef struct request_group {
    _Alignas(CACHE_LINE) float ends[6][GROUP];
    uint32_t masks[GROUP], flags[GROUP], pass_entities[GROUP], target_entities[GROUP];
    uint32_t keys[2][GROUP]; // Their two halves
    float t_definite[GROUP], t_max[GROUP];
    uint32_t requests[GROUP];
    const volley_ray *rays[GROUP];
    const trace_list *list;
    uint32_t count;
    uint64_t valid, targeted, keyed;
    uint64_t unlisted;   // The filter has no list and no callback
    uint64_t share_list; // It has that of `shared`
    const volley_filter *shared;
} request_group;

static_assert(offsetof(volley_ray, key) == 24 && offsetof(volley_ray, filter) == 32 &&
                  offsetof(volley_filter, target_entity) == 12 &&
                  offsetof(volley_filter, reserved) == offsetof(volley_filter, object_count) + 4,
              "A request is loaded as four rows of four words");
#define LIST_ROW (offsetof(volley_filter, reserved) - 3 * sizeof(uint32_t))

// Repeats a list's last item until its length is a whole number of registers.
#define PAD_TO_LANES(items, count)                                                                                     \
    for (size_t padding = (count); padding % LANES; padding++)                                                         \
    (items)[padding] = (items)[(count)-1]

ALWAYS_INLINE lanes3 load3(const float (*rows)[GROUP], uint32_t first) {
    return (lanes3){lane_load(&rows[0][first]), lane_load(&rows[1][first]), lane_load(&rows[2][first])};
}

// A mask of 0 means all bits.
ALWAYS_INLINE lanes settled_masks(lanes masks) {
    return lane_or(masks, lane_where(lane_is_zero(masks), splat_bits(UINT32_MAX)));
}

// Neighbours mostly have the same list, so the first one that is found valid serves for all that share it.
static NEVER_INLINE void check_lists(request_group *self, const snapshot *state) {
    for (uint64_t left = self->valid & ~self->unlisted; left; left &= ~self->share_list & (left - 1)) {
        const volley_filter *filter = &self->rays[lowest_bit(left)]->filter;
        if (!vl_filter_is_valid(state, filter)) {
            self->valid &= ~(1ull << lowest_bit(left));
        } else if (!self->shared) {
            uint32_t words[4];
            memcpy(words, (const char *)(self->shared = filter) + LIST_ROW, sizeof words);
            for (uint32_t first = 0; first < self->count; first += LANES) {
                lanes row[4], differences = splat_bits(0);
                gather_fields(self->rays + first, offsetof(volley_ray, filter) + LIST_ROW, row);
                UNROLLED
                for (int i = 0; i < 4; i++)
                    differences = lane_or(differences, lane_xor(row[i], splat_bits(words[i])));
                self->share_list |= (uint64_t)mask_bits(lane_is_zero(differences)) << first;
            }
        }
    }
}

enum { UNKEYED, VALID, UNTARGETED, UNLISTED, SET_COUNT };

// Loads one register's requests, and adds them to those of the sets that they belong to.
ALWAYS_INLINE void load_requests(request_group *self, uint32_t first, const volley_ray *const *rays,
                                 uint64_t sets[SET_COUNT]) {
    lanes head[4], middle[4], filter[4], tail[4];
    gather_fields(rays, 0, head);
    gather_fields(rays, 16, middle);
    UNROLLED
    for (int i = 0; i < 6; i++)
        lane_store(&self->ends[i][first], i < 4 ? head[i] : middle[i - 4]);
    lane_store(&self->keys[0][first], middle[2]);
    lane_store(&self->keys[1][first], middle[3]);
    lane_mask in_range = mask_and(within_range(first3(head)), within_range((lanes3){head[3], middle[0], middle[1]}));
    sets[UNKEYED] |= (uint64_t)mask_bits(lane_is_zero(lane_or(middle[2], middle[3]))) << first;
    gather_fields(rays, offsetof(volley_ray, filter), filter);
    lane_store(self->masks + first, settled_masks(filter[0]));
    lane_store(self->flags + first, filter[1]);
    lane_store(self->pass_entities + first, filter[2]);
    lane_store(self->target_entities + first, filter[3]);
    // Only the narrow phase asks a callback, so nothing before it may be definite.
    lanes asks = lane_and(filter[1], splat_bits(VOLLEY_HAS_CALLBACK));
    lane_store(self->t_definite + first, lane_where(lane_is_zero(asks), splat(1)));
    lane_store(self->t_max + first, splat(1));
    sets[VALID] |= (uint64_t)mask_bits(mask_and(in_range, lane_disjoint(filter[1], splat_bits(~KNOWN_FILTER_FLAGS))))
                   << first;
    sets[UNTARGETED] |= (uint64_t)mask_bits(lane_is_zero(filter[3])) << first;
    gather_fields(rays, offsetof(volley_ray, filter) + LIST_ROW, tail);
    sets[UNLISTED] |= (uint64_t)mask_bits(lane_is_zero(lane_or(lane_or(tail[2], tail[3]), asks))) << first;
}

// It takes a copy, which the compiler then keeps in registers.
static NEVER_INLINE void read_raycasts(volley_raycasts casts, const uint32_t *indices, size_t count,
                                       volley_ray *restrict rooms, const volley_ray **restrict rays) {
    for (size_t i = 0; i < count; i++) {
        // The processor does not fetch far enough ahead of reads that come in such bursts.
        prefetch_raycast(&casts, indices[i] + GROUP);
        read_raycast(&casts, indices[i], &rooms[i]);
        rays[i] = &rooms[i];
    }
}

// `rooms` is for raycasts, and has to hold a group.
ALWAYS_INLINE void load_group(request_group *self, const trace_list *list, uint32_t place, volley_ray *rooms) {
    uint32_t count = self->count = (uint32_t)min_size(list->count - place, GROUP), first = 0;
    uint64_t sets[SET_COUNT] = {0, 0, 0, 0};
    // Rays mostly come one after another.
    for (; !list->indices && list->request_size == sizeof(volley_ray) && first + LANES <= count; first += LANES) {
        const volley_ray *base = (const volley_ray *)list->requests + list->first + place + first, *rays[LANES];
        UNROLLED
        for (uint32_t lane = 0; lane < LANES; lane++)
            (self->rays + first)[lane] = rays[lane] = base + lane;
        lane_store(self->requests + first, lane_numbers(list->first + place + first));
        load_requests(self, first, rays, sets);
    }
    if (list->indices)
        memcpy(self->requests, list->indices + place, count * sizeof *self->requests);
    for (uint32_t i = first; !list->indices && i < count; i += LANES)
        lane_store(self->requests + i, lane_numbers(list->first + place + i));
    if (list->raycasts)
        read_raycasts(*list->raycasts, self->requests, count, rooms, self->rays);
    for (uint32_t i = first; !list->raycasts && i < count; i++)
        self->rays[i] = request_at(list, self->requests[i]);
    PAD_TO_LANES(self->rays, count);
    PAD_TO_LANES(self->requests, count);
    for (; first < count; first += LANES)
        load_requests(self, first, self->rays + first, sets);
    self->list = list;
    self->valid = sets[VALID] & UINT64_MAX >> (GROUP - count);
    self->unlisted = sets[UNLISTED];
    self->share_list = 0;
    self->shared = NULL;
    if (self->valid & ~self->unlisted)
        check_lists(self, list->state);
    self->targeted = self->valid & ~sets[UNTARGETED];
    self->keyed = self->valid & ~sets[UNKEYED];
}

// Finds, for each ray, two times between which it meets its target entity. A hit before the first blocks it, and
// nothing after the second does, so only a hit between them needs the exact time. Each pass takes one step along every
// ray's chain in the table of entities.
static NEVER_INLINE void bound_by_targets(request_group *self, const snapshot *state) {
    _Alignas(CACHE_LINE) uint32_t buckets[GROUP];
    lanes mask = splat_bits(bucket_mask(state->bucket_count));
    for (uint32_t first = 0; first < self->count; first += LANES) { // bucket_of across lanes
        lanes entity = lane_load(self->target_entities + first);
        lanes bucket = lane_and(
            mask,
            lane_add_bits(lane_xor(entity, lane_shift_right(entity, 5)),
                          lane_shift_right(lane_mul_bits(lane_shift_right(entity, 10), splat_bits(ENTITY_MIX)), 8)));
        lane_store(buckets + first, lane_select(lane_less_bits(bucket, splat_bits(state->bucket_count)), bucket,
                                                lane_and(bucket, lane_shift_right(mask, 1))));
    }
    const table heads = state->buckets, hot = state->hot;
    uint32_t places[GROUP], indices[GROUP];
    size_t count = 0, found = 0;
    FOR_EACH_BIT (i, self->targeted) {
        uint32_t link = word_in(&heads, buckets[i]);
        places[count] = (uint32_t)i;
        indices[count] = link - 1;
        count += link != 0;
    }
    const volley_ray *rays[GROUP];
    const hot_data *objects[GROUP];
    uint32_t owners[GROUP];
    while (count) {
        size_t left = 0;
        for (size_t i = 0; i < count; i++) {
            uint32_t place = places[i], index = indices[i];
            const hot_data *object = hot_in(&hot, index);
            bool matches = object->entity == self->target_entities[place];
            if (matches && (object->contents & target_mask(self->flags[place], self->masks[place])) &&
                !(object->flags & (VOLLEY_OBJECT_DISABLED | VOLLEY_OBJECT_NOT_TRACED))) {
                objects[found] = object;
                rays[found] = self->rays[place];
                owners[found++] = place;
            }
            if (!matches || !(object->flags & OBJECT_IS_WHOLE_ENTITY)) {
                uint32_t link = cold_at(state, index)->next_in_bucket;
                places[left] = place;
                indices[left] = link - 1;
                left += link != 0;
            }
        }
        count = left;
        if (count && found + count <= GROUP)
            continue;
        PAD_TO_LANES(rays, found);
        PAD_TO_LANES(objects, found);
        _Alignas(CACHE_LINE) float earliest[GROUP], latest[GROUP];
        for (uint32_t first = 0; first < found; first += LANES) {
            entry_bounds times = enter_convex_objects(rays + first, objects + first);
            lane_store(earliest + first, times.earliest);
            lane_store(latest + first, times.latest);
        }
        for (uint32_t i = 0; i < found; i++) {
            self->t_definite[owners[i]] = min_f(self->t_definite[owners[i]], earliest[i]);
            self->t_max[owners[i]] = min_f(self->t_max[owners[i]], latest[i]);
        }
        found = 0;
    }
}

#endif
