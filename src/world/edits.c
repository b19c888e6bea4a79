#include "core/float_mode.h"
#include "core/sized.h"
#include "world/world.h"

volley_status volley_edits_create(volley_world *world, volley_edits **edits) {
    if (!world || !edits)
        return VOLLEY_ERROR_NULL_ARGUMENT;
    *edits = vl_allocate(&world->allocator, sizeof **edits);
    if (!*edits)
        return VOLLEY_ERROR_OUT_OF_MEMORY;
    **edits = (volley_edits){.world = world, .failed_at = SIZE_MAX};
    world_retain(world);
    return VOLLEY_OK;
}

void volley_edits_destroy(volley_edits *edits) {
    if (!edits || edits == &edits->world->own_edits)
        return;
    volley_world *world = edits->world;
    volley_edits_clear(edits);
    vl_buffer_release(&world->allocator, &edits->runs);
    vl_release(&world->allocator, edits, sizeof *edits);
    vl_world_release(world);
}

void vl_edits_forget(volley_edits *edits) {
    edits->used = 0;
    edits->failed_at = SIZE_MAX;
    edits->changes_shapes = false;
}

void volley_edits_clear(volley_edits *edits) {
    if (!edits)
        return;
    for (edit_run *run = next_run(edits, NULL); run; run = next_run(edits, run))
        for (uint32_t i = 0; i < run->count && (run->kind == EDIT_ADD || run->kind == EDIT_SHAPE); i++) {
            const edit *dropped = edit_at(run, i);
            volley_shape_release(run->kind == EDIT_ADD ? dropped->added.shape : dropped->shape);
            if (run->kind == EDIT_ADD)
                vl_slots_free(&edits->world->slots, dropped->object.index);
        }
    vl_edits_forget(edits);
}

size_t volley_edits_failed_at(const volley_edits *edits) {
    return edits ? edits->failed_at : SIZE_MAX;
}

static volley_status check_scale(volley_vec3 scale, bool round) {
    const float factors[3] = {scale.x, scale.y, scale.z};
    for (int axis = 0; axis < 3; axis++) {
        TRY(check_coordinate(factors[axis]));
        if (factors[axis] == 0)
            return VOLLEY_ERROR_ZERO_SCALE;
        if (fabsf(factors[axis]) > VOLLEY_MAX_SCALE || fabsf(factors[axis]) < 1 / VOLLEY_MAX_SCALE)
            return VOLLEY_ERROR_OUT_OF_RANGE;
    }
    return round && is_uneven(scale) ? VOLLEY_ERROR_UNEVEN_SCALE : VOLLEY_OK;
}

static inline volley_status settle_rotation(volley_quat *rotation) {
    if (rotation_in_range(*rotation))
        return VOLLEY_OK;
    TRY(check_rotation(*rotation));
    rotation->w = 1; // It was all zeros
    return VOLLEY_OK;
}

static volley_status check_opacity(float opacity) {
    TRY(check_coordinate(opacity));
    return opacity >= 0 && opacity <= 1 ? VOLLEY_OK : VOLLEY_ERROR_OUT_OF_RANGE;
}

static volley_status check_flags(uint32_t flags) {
    return flags & ~PUBLIC_OBJECT_FLAGS ? VOLLEY_ERROR_BAD_OPTION : VOLLEY_OK;
}

volley_status vl_read_object_desc(volley_object_desc *ours, const void *theirs) {
    TRY(vl_read_sized(ours, SIZED(volley_object_desc), theirs));
    if (!ours->shape)
        return VOLLEY_ERROR_NULL_ARGUMENT;
    TRY(check_flags(ours->flags));
    if (is_zero(widen(ours->scale)))
        ours->scale = (volley_vec3){1, 1, 1};
    if (!ours->contents)
        ours->contents = ours->shape->contents;
    TRY(check_point(ours->position));
    TRY(check_point(ours->velocity));
    TRY(check_size(ours->density));
    TRY(check_opacity(ours->opacity));
    TRY(settle_rotation(&ours->rotation));
    return check_scale(ours->scale, shape_is_round(ours->shape));
}

void vl_fill_object(const volley_object_desc *desc, uint32_t generation, hot_data *hot, cold_data *cold) {
    *hot =
        (hot_data){desc->rotation, desc->position, desc->contents, desc->scale,
                   desc->entity,   desc->shape,    generation,     desc->flags | (desc->owner ? OBJECT_HAS_OWNER : 0)};
    if (is_unrotated(desc->rotation) && is_zero(widen(desc->position)) && desc->scale.x == 1 && desc->scale.y == 1 &&
        desc->scale.z == 1)
        hot->flags |= OBJECT_IN_WORLD_SPACE;
    *cold = (cold_data){desc->user, desc->owner, desc->key, desc->velocity, 0, desc->density, desc->opacity};
    hot->flags |= translucent_flag(cold);
}

typedef struct edit_arrays {
    volley_array objects, values, rotations;
} edit_arrays;

ALWAYS_INLINE volley_status read_edit(const volley_edits *edits, edit_kind kind, const edit_arrays *arrays,
                                      size_t index, edit *made) {
    if (kind == EDIT_ADD)
        return vl_read_object_desc(&made->added, (const char *)arrays->values.data + index * arrays->values.stride);
    read_element(arrays->objects, index, &made->object, sizeof made->object);
    uint32_t state = slot_state(&edits->world->slots, made->object);
    if (!state)
        return VOLLEY_ERROR_STALE_HANDLE;
    if (kind == EDIT_POSE || kind == EDIT_ROTATION) {
        read_element(arrays->rotations, index, &made->rotation, sizeof made->rotation);
        TRY(settle_rotation(&made->rotation));
    }
    switch (kind) {
    case EDIT_POSE:
    case EDIT_POSITION:
    case EDIT_VELOCITY:
        read_element(arrays->values, index, &made->vector, sizeof made->vector);
        return check_point(made->vector);
    case EDIT_SCALE:
        read_element(arrays->values, index, &made->vector, sizeof made->vector);
        return check_scale(made->vector, (state & SLOT_ROUND) && !edits->changes_shapes);
    case EDIT_SHAPE:
        read_element(arrays->values, index, &made->shape, sizeof(volley_shape *));
        return made->shape ? VOLLEY_OK : VOLLEY_ERROR_NULL_ARGUMENT;
    case EDIT_CONTENTS:
    case EDIT_FLAGS:
    case EDIT_OWNER:
    case EDIT_ENTITY:
        read_element(arrays->values, index, &made->number, sizeof made->number);
        return kind == EDIT_FLAGS ? check_flags(made->number) : VOLLEY_OK;
    case EDIT_USER:
        read_element(arrays->values, index, &made->user, sizeof made->user);
        return VOLLEY_OK;
    case EDIT_DENSITY:
    case EDIT_OPACITY:
        read_element(arrays->values, index, &made->amount, sizeof made->amount);
        return kind == EDIT_DENSITY ? check_size(made->amount) : check_opacity(made->amount);
    case EDIT_ENABLED:
        read_element(arrays->values, index, &made->enabled, sizeof made->enabled);
        return VOLLEY_OK;
    default:
        return VOLLEY_OK;
    }
}

static volley_status claim_handles(volley_edits *edits, char *first, size_t count, volley_object *handles) {
    slots *slots = &edits->world->slots;
    TRY(vl_slots_reserve(slots, count, first, edit_bytes(EDIT_ADD)));
    for (size_t i = 0; i < count; i++) {
        const edit *made = (const edit *)(first + i * edit_bytes(EDIT_ADD));
        volley_shape_retain(made->added.shape);
        if (shape_is_round(made->added.shape))
            atomic_fetch_or_explicit(&slot_at(slots, made->object.index)->state, SLOT_ROUND, memory_order_relaxed);
        if (handles)
            handles[i] = made->object;
    }
    return VOLLEY_OK;
}

// The edits are written past the end of the list, and become part of it only once all of them have passed.
ALWAYS_INLINE volley_status append(volley_edits *edits, edit_kind kind, size_t count, edit_arrays arrays,
                                   volley_object *handles) {
    if (!edits)
        return VOLLEY_ERROR_NULL_ARGUMENT;
    edits->failed_at = SIZE_MAX;
    if (!count)
        return VOLLEY_OK;
    if ((kind != EDIT_ADD && !arrays.objects.data) ||
        (kind == EDIT_ROTATION ? !arrays.rotations.data : kind != EDIT_REMOVE && !arrays.values.data))
        return VOLLEY_ERROR_NULL_ARGUMENT;
    static const uint8_t value_bytes[EDIT_KINDS] = {
        [EDIT_ADD] = sizeof(size_t),           [EDIT_POSE] = sizeof(volley_vec3),
        [EDIT_POSITION] = sizeof(volley_vec3), [EDIT_ROTATION] = sizeof(volley_quat),
        [EDIT_SCALE] = sizeof(volley_vec3),    [EDIT_SHAPE] = sizeof(void *),
        [EDIT_CONTENTS] = sizeof(uint32_t),    [EDIT_VELOCITY] = sizeof(volley_vec3),
        [EDIT_FLAGS] = sizeof(uint32_t),       [EDIT_OWNER] = sizeof(uint32_t),
        [EDIT_ENTITY] = sizeof(uint32_t),      [EDIT_USER] = sizeof(uint64_t),
        [EDIT_DENSITY] = sizeof(float),        [EDIT_OPACITY] = sizeof(float)};
    TRY(check_varying(arrays.objects, sizeof(volley_object),
                      count > 1 && (arrays.values.stride || arrays.rotations.stride)));
    TRY(check_stride(arrays.values, value_bytes[kind]));
    TRY(check_stride(arrays.rotations, kind == EDIT_POSE ? sizeof(volley_quat) : 0));
    if (count > VOLLEY_MAX_OBJECTS)
        return VOLLEY_ERROR_TOO_LARGE;
    // A whole edit to spare, as the last one is read through a pointer to the full type.
    size_t bytes = count * edit_bytes(kind), room = edits->used + sizeof(edit_run) + bytes + sizeof(edit);
    if (room > edits->runs.bytes && !vl_buffer_reserve(&edits->world->allocator, &edits->runs, room, 1))
        return VOLLEY_ERROR_OUT_OF_MEMORY;
    char *data = edits->runs.data;
    edit_run *last = (edit_run *)(data + edits->last_run);
    bool continues = edits->used && last->kind == kind && last->count < VOLLEY_MAX_OBJECTS;
    char *first = data + edits->used + (continues ? 0 : sizeof(edit_run));

    volley_status status = VOLLEY_OK;
    size_t index = 0;
    float_mode callers = vl_enter_float_mode();
    while (index < count &&
           (status = read_edit(edits, kind, &arrays, index, (edit *)(first + index * edit_bytes(kind)))) == VOLLEY_OK)
        index++;
    vl_leave_float_mode(callers);
    if (status) {
        edits->failed_at = index;
        return status;
    }
    if (kind == EDIT_ADD)
        TRY(claim_handles(edits, first, count, handles));
    for (size_t i = 0; kind == EDIT_SHAPE && i < count; i++)
        volley_shape_retain(((edit *)(first + i * edit_bytes(kind)))->shape);
    edits->changes_shapes |= kind == EDIT_SHAPE;
    if (!continues) {
        edits->last_run = edits->used;
        last = (edit_run *)(data + edits->used);
        *last = (edit_run){kind, 0};
    }
    last->count += (uint32_t)count;
    edits->used = (size_t)(first - data) + bytes;
    return VOLLEY_OK;
}

static volley_status append_values(volley_edits *edits, edit_kind kind, size_t count, volley_array objects,
                                   volley_array values) {
    return append(edits, kind, count, (edit_arrays){objects, values, values}, NULL);
}

volley_status volley_edits_add(volley_edits *edits, size_t count, volley_array descs, volley_object *objects) {
    return append(edits, EDIT_ADD, count, (edit_arrays){.values = descs}, objects);
}

volley_status volley_edits_remove(volley_edits *edits, size_t count, volley_array objects) {
    return append_values(edits, EDIT_REMOVE, count, objects, VOLLEY_NO_ARRAY);
}

volley_status volley_edits_set_poses(volley_edits *edits, size_t count, volley_array objects, volley_array positions,
                                     volley_array rotations) {
    if (positions.data && rotations.data)
        return append(edits, EDIT_POSE, count, (edit_arrays){objects, positions, rotations}, NULL);
    return append_values(edits, positions.data ? EDIT_POSITION : EDIT_ROTATION, count, objects,
                         positions.data ? positions : rotations);
}

volley_status volley_edits_set_scales(volley_edits *edits, size_t count, volley_array objects, volley_array scales) {
    return append_values(edits, EDIT_SCALE, count, objects, scales);
}
volley_status volley_edits_set_shapes(volley_edits *edits, size_t count, volley_array objects, volley_array shapes) {
    return append_values(edits, EDIT_SHAPE, count, objects, shapes);
}
volley_status volley_edits_set_contents(volley_edits *edits, size_t count, volley_array objects,
                                        volley_array contents) {
    return append_values(edits, EDIT_CONTENTS, count, objects, contents);
}
volley_status volley_edits_set_enabled(volley_edits *edits, size_t count, volley_array objects, volley_array enabled) {
    return append_values(edits, EDIT_ENABLED, count, objects, enabled);
}
volley_status volley_edits_set_velocities(volley_edits *edits, size_t count, volley_array objects,
                                          volley_array velocities) {
    return append_values(edits, EDIT_VELOCITY, count, objects, velocities);
}
volley_status volley_edits_set_owners(volley_edits *edits, size_t count, volley_array objects, volley_array owners) {
    return append_values(edits, EDIT_OWNER, count, objects, owners);
}
volley_status volley_edits_set_entities(volley_edits *edits, size_t count, volley_array objects,
                                        volley_array entities) {
    return append_values(edits, EDIT_ENTITY, count, objects, entities);
}
volley_status volley_edits_set_user_data(volley_edits *edits, size_t count, volley_array objects,
                                         volley_array user_data) {
    return append_values(edits, EDIT_USER, count, objects, user_data);
}
volley_status volley_edits_set_flags(volley_edits *edits, size_t count, volley_array objects, volley_array flags) {
    return append_values(edits, EDIT_FLAGS, count, objects, flags);
}
volley_status volley_edits_set_densities(volley_edits *edits, size_t count, volley_array objects,
                                         volley_array densities) {
    return append_values(edits, EDIT_DENSITY, count, objects, densities);
}
volley_status volley_edits_set_opacities(volley_edits *edits, size_t count, volley_array objects,
                                         volley_array opacities) {
    return append_values(edits, EDIT_OPACITY, count, objects, opacities);
}

volley_edits *volley_world_edits(volley_world *world) {
    return world ? &world->own_edits : NULL;
}

volley_status volley_world_add(volley_world *world, const volley_object_desc *desc, volley_object *object) {
    return volley_edits_add(volley_world_edits(world), 1, VOLLEY_REPEAT(desc), object);
}

volley_status volley_world_set_pose(volley_world *world, volley_object object, volley_vec3 position,
                                    volley_quat rotation) {
    return volley_edits_set_poses(volley_world_edits(world), 1, VOLLEY_REPEAT(&object), VOLLEY_REPEAT(&position),
                                  VOLLEY_REPEAT(&rotation));
}

volley_status volley_world_set_scale(volley_world *world, volley_object object, volley_vec3 scale) {
    return volley_edits_set_scales(volley_world_edits(world), 1, VOLLEY_REPEAT(&object), VOLLEY_REPEAT(&scale));
}

volley_status volley_world_remove(volley_world *world, volley_object object) {
    return volley_edits_remove(volley_world_edits(world), 1, VOLLEY_REPEAT(&object));
}
