// A group of requests, loaded across lanes and checked, on their way to the cache and the walks.
#ifndef VOLLEY_TRAVERSE_REQUEST_GROUP_H
#define VOLLEY_TRAVERSE_REQUEST_GROUP_H

#include "traverse/ray_hit.h"

// A set of a group's requests is the bits of a word.
enum { GROUP = 64 };

// Where each request's filter is, by its number. Raycasts share one, and have a stride of 0.
typedef struct filter_array {
    const char *first;
    size_t stride;
} filter_array;

static inline const volley_filter *filter_at(filter_array filters, uint32_t request) {
    return (const volley_filter *)(filters.first + request * filters.stride);
}

// Beside a filter's own flags.
#define HAS_LIST 0x1000u
static_assert(KNOWN_FILTER_FLAGS < HAS_LIST, "A filter has no such flag");

// The arrays are filled up to a whole number of registers, by repeating the last request.
typedef struct request_group {
    _Alignas(CACHE_LINE) float ends[6][GROUP];
    uint32_t masks[GROUP], flags[GROUP], pass_entities[GROUP], target_entities[GROUP];
    uint32_t keys[2][GROUP];               // Their two halves
    float t_definite[GROUP], t_max[GROUP]; // Each meets its target between these
    uint32_t requests[GROUP];
    uint32_t notes[2][GROUP]; // What the cache wants back with each ray that is walked
    const snapshot *state;
    filter_array filters;
    statistics *stats;
    uint32_t count;
    uint64_t valid, targeted, keyed;
    uint64_t unlisted;   // The filter has no list and no callback
    uint64_t share_list; // It has that of `shared`
    const volley_filter *shared;
} request_group;

// Both read three rows of a group's length, from that one on.
ALWAYS_INLINE lanes3 load3(const void *rows, size_t first) {
    const float *x = (const float *)rows + first;
    return (lanes3){lane_load(x), lane_load(x + GROUP), lane_load(x + 2 * (size_t)GROUP)};
}
ALWAYS_INLINE volley_vec3 point_in_rows(const void *rows, size_t place) {
    const float *x = (const float *)rows + place;
    return (volley_vec3){x[0], x[GROUP], x[2 * (size_t)GROUP]};
}

// packet_walk.c. A packet is closest-hit rays in a row that share their start and their filter, and end near each
// other, as a lidar's or a camera's do. This traces `found->count` requests from `first` on if they make one, and
// returns whether it did.
enum { LEAST_IN_PACKET = 2 * LANES, PACKET_RAYS = 4 * LANES };
typedef struct packet_slots {
    _Alignas(CACHE_LINE) uint32_t rows[3][PACKET_RAYS]; // The fields of what each ray has hit
    size_t count;
} packet_slots;
bool FOR_THIS_ISA(trace_packet)(const request_group *group, uint32_t first, packet_slots *found);

static inline traced_ray ray_in_packet(const request_group *group, uint32_t first, const packet_slots *found,
                                       size_t i) {
    return (traced_ray){point_in_rows(group->ends, first + i),
                        group->requests[first + i],
                        point_in_rows(group->ends + 3, first + i),
                        1,
                        {found->rows[0][i], found->rows[1][i], found->rows[2][i]}};
}

#endif
