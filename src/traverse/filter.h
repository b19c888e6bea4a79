// Which objects a request can find. The kernels test the mask across lanes, and filter_admits decides all the rest.
#ifndef VOLLEY_TRAVERSE_FILTER_H
#define VOLLEY_TRAVERSE_FILTER_H

#include "world/view.h"
#include <volley/query.h>

#define KNOWN_FILTER_FLAGS                                                                                             \
    (VOLLEY_SKIP_LEVEL | VOLLEY_SKIP_INSIDE | VOLLEY_CULL_BACK_FACES | VOLLEY_ONLY_LISTED | VOLLEY_REPORT_EXITS |      \
     VOLLEY_BY_BOUNDS | VOLLEY_OTHERS_MOVE | VOLLEY_SKIP_TRANSLUCENT | VOLLEY_MASK_TARGET | VOLLEY_HAS_CALLBACK)

// The flag of the objects that a filter with these flags leaves out for being translucent, or 0.
static inline uint32_t translucent_bar(uint32_t filter_flags) {
    return (filter_flags & VOLLEY_SKIP_TRANSLUCENT) / (VOLLEY_SKIP_TRANSLUCENT / OBJECT_TRANSLUCENT);
}

// What the contents of a target's objects are tested against.
static inline uint32_t target_mask(uint32_t filter_flags, uint32_t mask) {
    return filter_flags & VOLLEY_MASK_TARGET ? mask : UINT32_MAX;
}

static inline const volley_callback *callback_of(const volley_filter *filter) {
    assert(filter->flags & VOLLEY_HAS_CALLBACK);
    return (const void *)filter->objects;
}

static inline const volley_object *listed_objects(const volley_filter *filter) {
    return filter->flags & VOLLEY_HAS_CALLBACK ? callback_of(filter)->objects : filter->objects;
}

typedef struct object_filter {
    const volley_filter *given;
    uint32_t mask;
    uint32_t barred_flags; // An object with any of these is left out
    uint32_t skipped;      // An object's index, or NO_INDEX
    uint32_t pass_owner;   // The owner of the pass entity, once `knows_pass_owner`
    bool knows_pass_owner;
    bool needs_lookups; // It has a list, or a pass entity in a world where something has an owner
} object_filter;

// `barred_flags` is VOLLEY_OBJECT_NOT_TRACED for a trace, and otherwise 0.
static inline object_filter filter_of(const snapshot *state, const volley_filter *given, uint32_t barred_flags) {
    static_assert(VOLLEY_SKIP_LEVEL == VOLLEY_OBJECT_LEVEL, "The filter's flag is the flag that it bars");
    return (object_filter){
        given,
        given->mask ? given->mask : UINT32_MAX,
        barred_flags | VOLLEY_OBJECT_DISABLED | (given->flags & VOLLEY_SKIP_LEVEL) | translucent_bar(given->flags),
        NO_INDEX,
        0,
        false,
        (given->object_count | (given->flags & VOLLEY_ONLY_LISTED) | (state->owned_count ? given->pass_entity : 0)) !=
            0};
}

// The part of idClip's rule that goes through owners.
bool vl_passes_by_owner(const snapshot *state, object_filter *self, const hot_data *object, uint32_t index);

static inline bool is_listed(const volley_filter *filter, uint32_t count, uint32_t index) {
    const volley_object *objects = listed_objects(filter);
    bool listed = false;
    for (uint32_t i = 0; i < count; i++)
        listed |= objects[i].index == index;
    return listed;
}

// Most filters need no branch on the object, which a ray among bodies could not predict.
ALWAYS_INLINE bool filter_admits(const snapshot *state, object_filter *self, const hot_data *object, uint32_t index) {
    const volley_filter *given = self->given;
    bool admitted = ((object->contents & self->mask) != 0) & !(object->flags & self->barred_flags) &
                    (index != self->skipped) & ((object->entity != given->pass_entity) | !given->pass_entity);
    if (!self->needs_lookups)
        return admitted;
    admitted &= is_listed(given, given->object_count, index) == ((given->flags & VOLLEY_ONLY_LISTED) != 0);
    bool may_be_related =
        state->owned_count && given->pass_entity && (object->entity || (object->flags & OBJECT_HAS_OWNER));
    return may_be_related ? admitted && !vl_passes_by_owner(state, self, object, index) : admitted;
}

bool vl_filter_is_valid(const snapshot *state, const volley_filter *filter);

static inline bool filter_is_valid(const snapshot *state, const volley_filter *filter) {
    return !(filter->flags | filter->object_count | filter->reserved) || vl_filter_is_valid(state, filter);
}

// Whether item `i` of the filter's list repeats an earlier one.
static inline bool listed_before(const volley_filter *filter, uint32_t i) {
    return is_listed(filter, i, listed_objects(filter)[i].index);
}

#endif
