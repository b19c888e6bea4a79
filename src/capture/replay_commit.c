// Makes a replay's world what a captured commit left. Objects get their captured handles, since answers and ties name
// them.
#include "capture/replay.h"
#include "world/world.h"

typedef volley_status field_setter(volley_edits *edits, size_t count, volley_array objects, volley_array values);

#define FIELD(name, setter)                                                                                            \
    { offsetof(volley_object_desc, name), sizeof(((volley_object_desc *)0)->name), setter }

// Only what differs is set, so that the edits cost what the game's did.
static volley_status edit_object(volley_edits *edits, volley_object handle, const volley_object_desc *was,
                                 const volley_object_desc *now) {
    static const struct {
        size_t offset, size;
        field_setter *set;
    } fields[] = {FIELD(velocity, volley_edits_set_velocities), FIELD(contents, volley_edits_set_contents),
                  FIELD(flags, volley_edits_set_flags),         FIELD(entity, volley_edits_set_entities),
                  FIELD(owner, volley_edits_set_owners),        FIELD(user, volley_edits_set_user_data),
                  FIELD(density, volley_edits_set_densities),   FIELD(opacity, volley_edits_set_opacities),
                  FIELD(scale, volley_edits_set_scales)};
    const volley_array object = VOLLEY_REPEAT(&handle);
    const char *before = (const char *)was, *after = (const char *)now;
    // Any shape takes a scale of 1, whatever the old and the new scale are.
    bool is_reshaped = was->shape != now->shape;
    if (is_reshaped) {
        TRY(volley_edits_set_scales(edits, 1, object, VOLLEY_REPEAT((&(volley_vec3){1, 1, 1}))));
        TRY(volley_edits_set_shapes(edits, 1, object, VOLLEY_REPEAT(&now->shape)));
    }
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        if (memcmp(before + fields[i].offset, after + fields[i].offset, fields[i].size) != 0 ||
            (is_reshaped && fields[i].set == volley_edits_set_scales))
            TRY(fields[i].set(edits, 1, object, VOLLEY_REPEAT(after + fields[i].offset)));
    size_t pose = offsetof(volley_object_desc, position);
    if (memcmp(before + pose, after + pose, offsetof(volley_object_desc, scale) - pose) == 0)
        return VOLLEY_OK;
    return volley_edits_set_poses(edits, 1, object, VOLLEY_REPEAT(&now->position), VOLLEY_REPEAT(&now->rotation));
}

static volley_status restore_object(volley_replay *self, const object_state *state) {
    volley_world *world = self->world;
    const snapshot *latest = &world->latest->state;
    const hot_data *old = state->handle.index < latest->index_count ? hot_at(latest, state->handle.index) : NULL;
    if (!state->shape)
        return old && old->shape ? volley_world_remove(world, (volley_object){state->handle.index, old->generation})
                                 : VOLLEY_OK;
    if (state->shape > self->shapes.count || state->handle.generation - 1 >= LAST_GENERATION)
        return VOLLEY_ERROR_FORMAT;
    volley_object_desc was = {.size = sizeof was},
                       now = {sizeof now,      ((volley_shape **)self->shapes.shapes.data)[state->shape - 1],
                              state->position, state->rotation,
                              state->scale,    state->velocity,
                              state->contents, state->flags,
                              state->entity,   state->owner,
                              state->key,      state->user,
                              state->density,  state->opacity};
    if (old && old->shape) {
        TRY(volley_view_get_object(world->latest, state->handle, &was));
        return edit_object(&world->own_edits, state->handle, &was, &now);
    }
    if (!vl_slots_offer(&world->slots, state->handle))
        return VOLLEY_ERROR_OUT_OF_MEMORY;
    TRY(volley_world_add(world, &now, NULL));
    // In a description, no contents means the default.
    return now.contents ? VOLLEY_OK
                        : volley_edits_set_contents(&world->own_edits, 1, VOLLEY_REPEAT(&state->handle),
                                                    VOLLEY_REPEAT(&now.contents));
}

volley_status vl_replay_commit(volley_replay *self, cooked_reader *from) {
    commit_head head;
    take_bytes(from, &head, sizeof head);
    const object_state *states = (const void *)take_array(from, head.object_count, sizeof *states);
    if (!states)
        return VOLLEY_ERROR_FORMAT;
    // Indices rise and new ones leave no gap, so a small file cannot ask for a huge world.
    for (size_t i = 0; i < head.object_count; i++) {
        uint32_t index = states[i].handle.index;
        if (index > self->index_count || index >= VOLLEY_MAX_OBJECTS || (i && index <= states[i - 1].handle.index))
            return VOLLEY_ERROR_FORMAT;
        self->index_count += index == self->index_count;
        TRY(restore_object(self, &states[i]));
    }
    self->commit = head.commit;
    return volley_world_commit(self->world);
}
