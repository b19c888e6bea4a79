#include "capture/format.h"
#include <volley/volley.h>

#define FILTER_IN(type) offsetof(type, filter), 0
#define VOLUME_IN(type) offsetof(type, filter), offsetof(type, volume.shape)

const request_layout *vl_layout_of(uint32_t kind) {
    static const request_layout layouts[] = {
        [VOLLEY_QUERY_CLOSEST_RAYS] = {FILTER_IN(volley_ray), false},
        [VOLLEY_QUERY_ANY_RAYS] = {FILTER_IN(volley_ray), false},
        [VOLLEY_QUERY_CLOSEST_SWEEPS] = {VOLUME_IN(volley_sweep), false},
        [VOLLEY_QUERY_ANY_SWEEPS] = {VOLUME_IN(volley_sweep), false},
        [VOLLEY_QUERY_RAY_HITS] = {FILTER_IN(volley_ray), true},
        [VOLLEY_QUERY_SWEEP_HITS] = {VOLUME_IN(volley_sweep), true},
        [VOLLEY_QUERY_MOTIONS] = {VOLUME_IN(volley_motion), false},
        [VOLLEY_QUERY_FIRST_COLLISIONS] = {FILTER_IN(volley_flight), false},
        [VOLLEY_QUERY_CONTACTS] = {VOLUME_IN(volley_position), true},
        [VOLLEY_QUERY_CONTENTS] = {VOLUME_IN(volley_position), false},
        [VOLLEY_QUERY_OVERLAPS] = {VOLUME_IN(volley_position), true},
        [VOLLEY_QUERY_ESCAPES] = {VOLUME_IN(volley_position), false},
        [VOLLEY_QUERY_WITHIN_RADIUS] = {FILTER_IN(volley_ball), true},
        [VOLLEY_QUERY_WITHIN_BOX] = {FILTER_IN(volley_region), true},
        [VOLLEY_QUERY_NEAREST] = {FILTER_IN(volley_ball), true},
        [VOLLEY_QUERY_CLOSEST_RAYCASTS] = {FILTER_IN(volley_raycasts), false},
        [VOLLEY_QUERY_ANY_RAYCASTS] = {FILTER_IN(volley_raycasts), false},
        [VOLLEY_QUERY_MOVES] = {VOLUME_IN(volley_move), true},
        [VOLLEY_QUERY_TRANSMITTANCES] = {FILTER_IN(volley_light_ray), false},
        [VOLLEY_QUERY_RAY_SPANS] = {FILTER_IN(volley_ray), true},
        [VOLLEY_QUERY_ANY_SHAFTS] = {FILTER_IN(volley_shaft), false},
    };
    return kind && kind < COUNT_OF(layouts) ? &layouts[kind] : NULL;
}

size_t vl_item_count(const volley_query *query, size_t index) {
    static_assert(offsetof(volley_move_result, touch_count) == offsetof(volley_list, count),
                  "A move's result starts as a list does");
    volley_list list = {outcome_at(query, index), 1};
    if (vl_layout_of(query->kind)->has_list)
        memcpy(&list, result_at(query, index), sizeof list);
    return list.outcome == VOLLEY_NOT_REACHED ? 0 : min_size(list.count, query->capacity);
}

// The finaliser of SplitMix64.
static uint64_t hash_word(uint64_t hash, uint64_t word) {
    hash = (hash ^ word) + 0x9e3779b97f4a7c15u;
    hash = (hash ^ hash >> 30) * 0xbf58476d1ce4e5b9u;
    hash = (hash ^ hash >> 27) * 0x94d049bb133111ebu;
    return hash ^ hash >> 31;
}

uint64_t vl_callback_id(const volley_callback *callback) {
    return hash_word(hash_word(0, (uintptr_t)callback->accepts), (uintptr_t)callback->user);
}

uint64_t vl_refusal_key(uint64_t callback_id, uint64_t commit, const volley_encounter *met) {
    uint32_t words[9] = {met->filter->mask, met->filter->pass_entity, met->filter->target_entity,
                         met->object.index, met->primitive,           met->flags};
    memcpy(words + 6, &met->point, sizeof met->point);
    uint64_t hash = hash_word(callback_id, commit);
    for (size_t i = 0; i < COUNT_OF(words); i++)
        hash = hash_word(hash, words[i]);
    return hash;
}
