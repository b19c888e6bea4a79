#include "digest.h"
#include <stdlib.h>
#include <string.h>

enum { CAPACITY = 5, ROOM = 256, ADDED_BYTES = 24 };

uint64_t hash_bytes(uint64_t hash, const void *data, size_t size) {
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ ((const uint8_t *)data)[i]) * 0x100000001b3u;
    return hash;
}

static volley_filter random_filter(model *self, const volley_object *listed) {
    static const uint32_t flags[] = {VOLLEY_SKIP_LEVEL,  VOLLEY_SKIP_INSIDE,  VOLLEY_CULL_BACK_FACES,
                                     VOLLEY_ONLY_LISTED, VOLLEY_REPORT_EXITS, VOLLEY_BY_BOUNDS,
                                     VOLLEY_OTHERS_MOVE};
    volley_filter filter = {.mask = random_below(&self->random, 4)};
    uint32_t choice = random_below(&self->random, 20);
    filter.flags = choice < 7 ? flags[choice] : 0;
    filter.objects = listed;
    filter.object_count = choice == 3 || choice == 7 ? 3 : 0;
    filter.pass_entity = choice == 8 ? random_below(&self->random, 64) : 0;
    filter.target_entity = choice == 9 || choice == 10 ? random_below(&self->random, 64) : 0;
    return filter;
}

// Writes a request of this kind, and returns a query that describes it.
static volley_query make_request(model *self, volley_query_kind kind, size_t number, const volley_object *listed,
                                 void *request) {
    body mover;
    volley_sweep sweep = random_sweep(self, (int)(number % MOVER_KINDS), &mover);
    volley_vec3 small = random_vec3(&self->random, -2, 2), at = sweep.start;
    sweep.filter = random_filter(self, listed);
    sweep.skin = number % 5 == 0 ? 0.125f : 0;
    sweep.key = number % 3 ? number : 0;
    sweep.end.y = number % 97 == 96 ? 2e9f : sweep.end.y;
    switch (kind) {
    case VOLLEY_QUERY_CLOSEST_RAYS:
    case VOLLEY_QUERY_ANY_RAYS:
    case VOLLEY_QUERY_RAY_HITS:
        *(volley_ray *)request = (volley_ray){at, sweep.end, sweep.key, sweep.filter};
        return kind == VOLLEY_QUERY_ANY_RAYS   ? volley_any_rays(request, 0, NULL)
               : kind == VOLLEY_QUERY_RAY_HITS ? volley_ray_hits(request, 0, NULL, NULL, CAPACITY)
                                               : volley_with_details(volley_closest_rays(request, 0, NULL), NULL);
    case VOLLEY_QUERY_CLOSEST_SWEEPS:
    case VOLLEY_QUERY_ANY_SWEEPS:
    case VOLLEY_QUERY_SWEEP_HITS:
        *(volley_sweep *)request = sweep;
        return kind == VOLLEY_QUERY_ANY_SWEEPS   ? volley_any_sweeps(request, 0, NULL)
               : kind == VOLLEY_QUERY_SWEEP_HITS ? volley_sweep_hits(request, 0, NULL, NULL, CAPACITY)
                                                 : volley_with_details(volley_closest_sweeps(request, 0, NULL), NULL);
    case VOLLEY_QUERY_MOTIONS:
        *(volley_motion *)request =
            (volley_motion){at,         {at.x + small.x, at.y, at.z}, sweep.filter, sweep.volume,
                            sweep.skin, {at.x, at.y + small.y, at.z}, small,        3 * small.z};
        return volley_with_details(volley_motions(request, 0, NULL), NULL);
    case VOLLEY_QUERY_FIRST_COLLISIONS:
        *(volley_flight *)request = (volley_flight){
            self->objects[number % 16].handle, small, 3, sweep.filter, at, (uint32_t)number % 3, sweep.skin, 0};
        return volley_first_collisions(request, 0, NULL);
    case VOLLEY_QUERY_WITHIN_RADIUS:
    case VOLLEY_QUERY_NEAREST:
        *(volley_ball *)request = (volley_ball){at, 2 * (small.x + 2), sweep.filter};
        return kind == VOLLEY_QUERY_NEAREST ? volley_nearest(request, 0, NULL, NULL, CAPACITY)
                                            : volley_within_radius(request, 0, NULL, NULL, CAPACITY);
    case VOLLEY_QUERY_MOVES:
        *(volley_move *)request = (volley_move){at,
                                                small,
                                                .skin = sweep.skin,
                                                .filter = sweep.filter,
                                                .volume = sweep.volume,
                                                .step_height = 1,
                                                .snap_distance = 2};
        return volley_with_touches(volley_moves(request, 0, NULL), NULL, CAPACITY);
    case VOLLEY_QUERY_TRANSMITTANCES:
        *(volley_light_ray *)request =
            (volley_light_ray){at, sweep.end, sweep.key, sweep.filter, number % 2 ? 0.25f : 0};
        return volley_transmittances(request, 0, NULL);
    case VOLLEY_QUERY_RAY_SPANS:
        *(volley_ray *)request = (volley_ray){at, sweep.end, sweep.key, sweep.filter};
        return volley_ray_spans(request, 0, NULL, NULL, CAPACITY);
    case VOLLEY_QUERY_ANY_SHAFTS:
        *(volley_shaft *)request = (volley_shaft){{at, {at.x + 0.25f, at.y + 0.25f, at.z}},
                                                  {sweep.end, {sweep.end.x + 0.5f, sweep.end.y, sweep.end.z + 0.5f}},
                                                  sweep.filter};
        return volley_any_shafts(request, 0, NULL);
    case VOLLEY_QUERY_WITHIN_BOX:
        *(volley_region *)request =
            (volley_region){{at, {at.x + small.x + 3, at.y + small.y + 3, at.z + 2}}, sweep.filter};
        return volley_within_box(request, 0, NULL, NULL, CAPACITY);
    default:
        *(volley_position *)request = (volley_position){
            at, sweep.skin, sweep.filter, sweep.volume, number % 4 < 2 ? small : (volley_vec3){0, 0, 0}, 1};
        return kind == VOLLEY_QUERY_CONTACTS   ? volley_contacts(request, 0, NULL, NULL, CAPACITY)
               : kind == VOLLEY_QUERY_CONTENTS ? volley_contents(request, 0, NULL)
               : kind == VOLLEY_QUERY_OVERLAPS ? volley_overlaps(request, 0, NULL, NULL, CAPACITY)
                                               : volley_escapes(request, 0, NULL);
    }
}

// Items past a list's count are unspecified, and a detail has padding.
static uint64_t hash_result(uint64_t hash, const volley_query *query, const volley_query *plain, size_t place) {
    const char *result = (const char *)query->results + place * query->result_size,
               *items = (const char *)query->items + place * query->capacity * query->item_size;
    hash = hash_bytes(hash, result, plain->result_size);
    if (query->capacity == 1) {
        const volley_hit_detail *detail = (const volley_hit_detail *)items;
        return hash_bytes(hash_bytes(hash, detail, offsetof(volley_hit_detail, entity) + sizeof detail->entity),
                          &detail->user, sizeof detail->user);
    }
    size_t count = query->capacity ? ((const volley_list *)result)->count : 0;
    for (size_t i = 0; i < count && i < CAPACITY; i++)
        hash = hash_bytes(hash, items + i * query->item_size, plain->item_size);
    return hash;
}

static uint64_t digest(model *self, const volley_view *view, volley_batch *batch, uint64_t seed, size_t count,
                       bool shuffled, size_t added) {
    const volley_object listed[3] = {self->objects[4].handle, self->objects[2].handle, self->objects[5].handle};
    const size_t stride = shuffled ? 7919 : 1; // A prime, so it visits every place
    generator before = self->random;
    uint64_t hash = 0xcbf29ce484222325u;
    char *requests = malloc(count * ROOM * (2 + CAPACITY));
    if (!requests)
        abort();
    self->random = (generator){seed};
    for (volley_query_kind kind = VOLLEY_QUERY_CLOSEST_RAYS; kind <= VOLLEY_QUERY_ANY_SHAFTS; kind++) {
        if (kind == VOLLEY_QUERY_CLOSEST_RAYCASTS || kind == VOLLEY_QUERY_ANY_RAYCASTS) // They have the bits of rays
            continue;
        volley_query plain = {0};
        for (size_t i = 0; i < count; i++) {
            _Alignas(16) char request[2 * ROOM];
            plain = make_request(self, kind, i, listed, request);
            memset(request + plain.request_size, 0, added);
            memcpy(requests + i * stride % count * (plain.request_size + added), request, plain.request_size + added);
        }
        volley_query query = plain;
        query.request_size += added;
        query.result_size += plain.result_size > 1 ? added : 0;
        query.item_size += plain.item_size > sizeof(volley_object) ? added : 0;
        query.count = count;
        query.requests = requests;
        query.results = requests + count * ROOM;
        query.items = requests + 2 * count * ROOM;
        if (batch)
            MUST(volley_batch_run(batch, view, &query, 1));
        for (size_t i = 0; i < count; i++) {
            size_t place = i * stride % count;
            volley_query one = volley_query_with_items(
                volley_query_of(kind, 1, requests + place * query.request_size, query.request_size,
                                (char *)query.results + place * query.result_size, query.result_size),
                (char *)query.items + place * query.capacity * query.item_size, query.item_size, query.capacity);
            if (!batch)
                MUST(volley_run(view, &one));
            hash = hash_result(hash, &query, &plain, place);
        }
    }
    free(requests);
    self->random = before;
    return hash;
}

uint64_t digest_queries(model *self, const volley_view *view, volley_batch *batch, uint64_t seed, size_t count,
                        bool shuffled) {
    return digest(self, view, batch, seed, count, shuffled, 0);
}

uint64_t digest_longer_queries(model *self, const volley_view *view, volley_batch *batch, uint64_t seed, size_t count) {
    return digest(self, view, batch, seed, count, false, ADDED_BYTES);
}
