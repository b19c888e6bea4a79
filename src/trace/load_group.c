// Loads a group of a list's requests across lanes, and checks them.
#include "simd/transforms.h"
#include "trace/trace_list.h"

static_assert(offsetof(volley_ray, key) == 24 && offsetof(volley_ray, filter) == 32 &&
                  offsetof(volley_filter, target_entity) == 12 &&
                  offsetof(volley_filter, reserved) == offsetof(volley_filter, object_count) + 4,
              "A request is loaded as four rows of four words");
#define LIST_ROW (offsetof(volley_filter, reserved) - 3 * sizeof(uint32_t))

enum { UNKEYED, VALID, UNTARGETED, UNLISTED, SET_COUNT };

// Stores one register's filters, and adds its requests to the sets that they belong to.
ALWAYS_INLINE void sort_requests(request_group *self, size_t first, const lanes filter[4], lanes list_words,
                                 uint64_t sets[SET_COUNT]) {
    const lane_mask in_range =
                        lane_and(within_range(load3(self->ends, first)), within_range(load3(self->ends + 3, first))),
                    has_no_list = lane_is_zero(list_words);
    // A mask of 0 means all bits.
    lane_store(self->masks + first, lane_or(filter[0], lane_is_zero(filter[0])));
    lane_store(self->flags + first, lane_or(filter[1], lane_without(splat_bits(HAS_LIST), has_no_list)));
    lane_store(self->pass_entities + first, filter[2]);
    lane_store(self->target_entities + first, filter[3]);
    lane_store(self->t_definite + first, splat(1));
    lane_store(self->t_max + first, splat(1));
    lane_store(self->notes[HASH_NOTE] + first, splat_bits(0));
    lane_store(self->notes[PLACE_NOTE] + first, splat_bits(0));
    sets[UNKEYED] |=
        (uint64_t)mask_bits(lane_is_zero(lane_or(lane_load(self->keys[0] + first), lane_load(self->keys[1] + first))))
        << first;
    sets[VALID] |= (uint64_t)mask_bits(lane_and(in_range, lane_disjoint(filter[1], splat_bits(~KNOWN_FILTER_FLAGS))))
                   << first;
    sets[UNTARGETED] |= (uint64_t)mask_bits(lane_is_zero(filter[3])) << first;
    sets[UNLISTED] |=
        (uint64_t)mask_bits(lane_and(has_no_list, lane_disjoint(filter[1], splat_bits(VOLLEY_HAS_CALLBACK)))) << first;
}

ALWAYS_INLINE void load_rays(request_group *self, size_t first, const char *const rays[LANES],
                             uint64_t sets[SET_COUNT]) {
    lanes head[4], middle[4], filter[4], tail[4];
    gather_fields(rays, 0, head);
    gather_fields(rays, 16, middle);
    UNROLLED
    for (int i = 0; i < 6; i++)
        lane_store(&self->ends[i][first], i < 4 ? head[i] : middle[i - 4]);
    lane_store(&self->keys[0][first], middle[2]);
    lane_store(&self->keys[1][first], middle[3]);
    gather_fields(rays, offsetof(volley_ray, filter), filter);
    gather_fields(rays, offsetof(volley_ray, filter) + LIST_ROW, tail);
    sort_requests(self, first, filter, lane_or(tail[2], tail[3]), sets);
}

// Vectors whose three numbers lie together are loaded with the word after them, which only the last one may lack.
ALWAYS_INLINE void load_vectors(const volley_vectors *given, const uint32_t *requests, size_t count, bool has_next,
                                float (*rows)[GROUP]) {
    const volley_vectors vectors = *given;
    const bool is_packed = (const char *)vectors.y == (const char *)vectors.x + sizeof(float) &&
                           (const char *)vectors.z == (const char *)vectors.y + sizeof(float) &&
                           vectors.stride - 1 < SIZE_MAX / 2;
    size_t first = 0;
    for (; is_packed && has_next && first + LANES <= count; first += LANES) {
        const char *each[LANES];
        lanes fields[4];
        FOR_EACH_LANE (lane)
            each[lane] = (const char *)vectors.x + (requests + first)[lane] * vectors.stride;
        // The processor does not fetch far enough ahead of reads that come in such bursts.
        PREFETCH((const void *)((uintptr_t)each[0] + GROUP * vectors.stride));
        PREFETCH((const void *)((uintptr_t)each[LANES / 2] + GROUP * vectors.stride));
        gather_fields(each, 0, fields);
        UNROLLED
        for (size_t axis = 0; axis < 3; axis++)
            lane_store(rows[axis] + first, fields[axis]);
    }
    for (; first < divide_up(count, LANES) * LANES; first++) {
        const volley_vec3 read = vector_at(&vectors, requests[first]);
        rows[0][first] = read.x;
        rows[1][first] = read.y;
        rows[2][first] = read.z;
    }
}

static NEVER_INLINE void load_raycasts(request_group *self, const trace_list *list, uint64_t sets[SET_COUNT]) {
    const volley_raycasts *casts = list->raycasts;
    const size_t padded = divide_up(self->count, LANES) * LANES;
    bool has_next = true;
    for (size_t first = 0; first < padded; first += LANES)
        has_next &= !mask_bits(lane_same_bits(lane_load(self->requests + first), splat_bits(list->request_count - 1)));
    load_vectors(&casts->origins, self->requests, self->count, has_next, self->ends);
    load_vectors(casts->ends.x ? &casts->ends : &casts->directions, self->requests, self->count, has_next,
                 self->ends + 3);
    if (!casts->ends.x) {
        float ranges[GROUP];
        for (size_t i = 0; i < padded; i++)
            ranges[i] = range_at(casts, self->requests[i]);
        for (size_t i = 0; i < padded; i++) {
            const volley_vec3 end =
                end_of_raycast(widen(point_in_rows(self->ends, i)), widen(point_in_rows(self->ends + 3, i)), ranges[i]);
            self->ends[3][i] = end.x;
            self->ends[4][i] = end.y;
            self->ends[5][i] = end.z;
        }
    }
    memset(self->keys, 0, sizeof self->keys);
    for (size_t i = 0; casts->keys.data && list->cache && i < padded; i++) {
        uint64_t key;
        read_element(casts->keys, self->requests[i], &key, sizeof key);
        self->keys[0][i] = (uint32_t)key;
        self->keys[1][i] = (uint32_t)(key >> 32);
    }
    const volley_filter *shared = &casts->filter;
    const lanes filter[4] = {splat_bits(shared->mask), splat_bits(shared->flags), splat_bits(shared->pass_entity),
                             splat_bits(shared->target_entity)};
    for (size_t first = 0; first < padded; first += LANES)
        sort_requests(self, first, filter, splat_bits(shared->object_count | shared->reserved), sets);
}

// Neighbours mostly have the same list, so the first one that is found valid serves for all that share it.
static NEVER_INLINE void check_lists(request_group *self) {
    for (uint64_t left = self->valid & ~self->unlisted; left; left &= ~self->share_list & (left - 1)) {
        const volley_filter *filter = filter_at(self->filters, self->requests[lowest_bit(left)]);
        if (!vl_filter_is_valid(self->state, filter)) {
            self->valid &= ~(1ull << lowest_bit(left));
        } else if (!self->shared) {
            uint32_t words[4];
            memcpy(words, (const char *)(self->shared = filter) + LIST_ROW, sizeof words);
            for (uint32_t first = 0; first < self->count; first += LANES) {
                const volley_filter *filters[LANES];
                lanes row[4],
                    differences = lane_and(lane_xor(lane_load(self->flags + first), splat_bits(filter->flags)),
                                           splat_bits(VOLLEY_HAS_CALLBACK));
                FOR_EACH_LANE (lane)
                    filters[lane] = filter_at(self->filters, (self->requests + first)[lane]);
                gather_fields(filters, LIST_ROW, row);
                UNROLLED
                for (int i = 0; i < 4; i++)
                    differences = lane_or(differences, lane_xor(row[i], splat_bits(words[i])));
                self->share_list |= (uint64_t)mask_bits(lane_is_zero(differences)) << first;
            }
        }
    }
}

void FOR_THIS_ISA(load_group)(const trace_list *list, uint32_t place, request_group *self) {
    const uint32_t count = self->count = (uint32_t)min_size(list->count - place, GROUP);
    uint64_t sets[SET_COUNT] = {0, 0, 0, 0};
    assert(count > 0 && count <= GROUP);
    if (list->indices) {
        memcpy(self->requests, list->indices + place, count * sizeof *self->requests);
        PAD_TO_LANES(self->requests, count);
    }
    for (uint32_t first = 0; !list->indices && first < count; first += LANES)
        lane_store(self->requests + first, lane_min_bits(lane_numbers(list->first + place + first),
                                                         splat_bits(list->first + place + count - 1)));
    if (list->raycasts)
        load_raycasts(self, list, sets);
    // Rays mostly come one after another.
    const bool in_a_row = !list->indices && list->request_size == sizeof(volley_ray);
    for (size_t first = 0; !list->raycasts && first < count; first += LANES) {
        const char *rays[LANES];
        if (in_a_row && first + LANES <= count) {
            FOR_EACH_LANE (lane)
                rays[lane] = (const char *)((const volley_ray *)list->requests + self->requests[first] + lane);
            load_rays(self, first, rays, sets);
        } else {
            FOR_EACH_LANE (lane)
                rays[lane] = (const char *)request_at(list, (self->requests + first)[lane]);
            load_rays(self, first, rays, sets);
        }
    }
    self->state = list->state;
    self->filters = filters_of(list);
    self->stats = list->stats;
    self->valid = sets[VALID] & UINT64_MAX >> (GROUP - count) % GROUP;
    self->unlisted = sets[UNLISTED];
    self->share_list = 0;
    self->shared = NULL;
    if (self->valid & ~self->unlisted)
        check_lists(self);
    self->targeted = self->valid & ~sets[UNTARGETED];
    self->keyed = self->valid & ~sets[UNKEYED];
}
