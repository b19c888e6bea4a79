#include "traverse/filter.h"
#include "core/sized.h"

static bool callback_is_valid(const volley_callback *callback) {
    return callback && !vl_check_input((sized_type){sizeof *callback, sizeof *callback}, callback, callback->size, 1) &&
           callback->accepts;
}

bool vl_filter_is_valid(const snapshot *state, const volley_filter *filter) {
    if ((filter->flags & ~KNOWN_FILTER_FLAGS) || filter->reserved || filter->object_count > VOLLEY_MAX_LISTED ||
        ((filter->flags & VOLLEY_HAS_CALLBACK) && !callback_is_valid(callback_of(filter))) ||
        (filter->object_count && !listed_objects(filter)))
        return false;
    for (uint32_t i = 0; i < filter->object_count; i++)
        if (!find_object(state, listed_objects(filter)[i]))
            return false;
    return true;
}

// If an entity's objects name different owners, the highest counts, so that the order of adding does not matter.
static uint32_t owner_of_entity(const snapshot *state, uint32_t entity) {
    uint32_t owner = 0;
    for (uint32_t index = NO_INDEX; (index = next_of_entity(state, entity, index)) != NO_INDEX;)
        owner = (uint32_t)max_size(owner, cold_at(state, index)->owner);
    return owner;
}

bool vl_passes_by_owner(const snapshot *state, object_filter *self, const hot_data *object, uint32_t index) {
    uint32_t owner = object->flags & OBJECT_HAS_OWNER ? cold_at(state, index)->owner : 0;
    if (owner == self->given->pass_entity)
        return true;
    if (!self->knows_pass_owner)
        self->pass_owner = owner_of_entity(state, self->given->pass_entity);
    self->knows_pass_owner = true;
    return self->pass_owner && (object->entity == self->pass_owner || owner == self->pass_owner);
}
