// Checks the edits against the world as the earlier ones would leave it, and then writes them to the objects' data.
#include "commit/commit.h"

enum { EDITS_PER_SLICE = 4096 };

static volley_edits *list_at(const commit *self, size_t list) {
    return ((volley_edits **)self->lists.data)[list];
}

// Moves the cursor to a run with edits left, and returns how many of them fit the budget. 0 at the end.
static uint32_t next_edits(commit *self, uint32_t budget) {
    edit_cursor *at = &self->cursor;
    while (at->list < self->list_count && (!at->run || at->done == at->run->count)) {
        at->list_done += at->done;
        at->done = 0;
        at->run = next_run(list_at(self, at->list), at->run);
        if (!at->run)
            *at = (edit_cursor){.list = at->list + 1};
    }
    return at->run ? (uint32_t)min_size(at->run->count - at->done, budget) : 0;
}

static uint32_t state_for(uint32_t generation, const volley_shape *shape, volley_vec3 scale, uint32_t flags) {
    return generation << SLOT_BITS | SLOT_USED | (shape_is_round(shape) ? SLOT_ROUND : 0) |
           (is_uneven(scale) ? SLOT_UNEVEN : 0) | (flags & VOLLEY_OBJECT_LEVEL ? SLOT_LEVEL : 0);
}

static uint32_t state_of(const hot_data *object) {
    return state_for(object->generation, object->shape, object->scale, object->flags);
}

// An object that joins or leaves the level is added to the other BVH.
static void stage_flags(edit_statistics *stats, uint32_t *staged, uint32_t flags) {
    bool of_level = flags & VOLLEY_OBJECT_LEVEL;
    if (of_level == ((*staged & SLOT_LEVEL) != 0))
        return;
    *staged ^= SLOT_LEVEL;
    stats->adds[of_level ? LEVEL_BVH : OTHER_BVH]++;
}

// Edits of the other kinds change no slot, and can fail only by naming an object that is still to be added.
static bool is_staged(uint32_t kind) {
    return kind == EDIT_ADD || kind == EDIT_REMOVE || kind == EDIT_SCALE || kind == EDIT_FLAGS || kind == EDIT_SHAPE;
}

static volley_status stage(edit_statistics *stats, const slots *slots, uint32_t kind, const edit *change) {
    uint32_t *staged = &slot_at(slots, change->object.index)->staged, removed = change->object.generation << SLOT_BITS;
    if (kind == EDIT_ADD) {
        *staged = state_for(change->object.generation, change->added.shape, change->added.scale, change->added.flags);
        stats->adds[change->added.flags & VOLLEY_OBJECT_LEVEL ? LEVEL_BVH : OTHER_BVH]++;
        stats->entity_adds += change->added.entity != 0;
        stats->index_count = (uint32_t)max_size(stats->index_count, change->object.index + 1);
        return VOLLEY_OK;
    }
    // An edit of an object that has gone since is dropped, as if it had come first. One that is still to be added is a
    // fault.
    if (!state_is_of(*staged, change->object))
        return *staged == removed || !slot_state(slots, change->object) ? VOLLEY_OK : VOLLEY_ERROR_STALE_HANDLE;
    if (kind == EDIT_REMOVE)
        *staged = removed;
    else if (kind == EDIT_SCALE)
        *staged = (*staged & ~(uint32_t)SLOT_UNEVEN) | (is_uneven(change->vector) ? SLOT_UNEVEN : 0);
    else if (kind == EDIT_FLAGS)
        stage_flags(stats, staged, change->number);
    else if (kind == EDIT_SHAPE)
        *staged = (*staged & ~(uint32_t)SLOT_ROUND) | (shape_is_round(change->shape) ? SLOT_ROUND : 0);
    return (*staged & SLOT_ROUND) && (*staged & SLOT_UNEVEN) ? VOLLEY_ERROR_UNEVEN_SCALE : VOLLEY_OK;
}

bool vl_check_edits(commit *self) {
    edit_cursor *at = &self->cursor;
    edit_statistics *stats = &self->stats;
    for (uint32_t budget = EDITS_PER_SLICE, count; (count = next_edits(self, budget)) > 0; budget -= count) {
        uint32_t kind = at->run->kind;
        for (uint32_t i = at->done; (self->awaits_adds || is_staged(kind)) && i < at->done + count; i++) {
            const edit *change = edit_at(at->run, i);
            volley_status status = stage(stats, &self->world->slots, kind, change);
            if (status) {
                self->status = status;
                list_at(self, at->list)->failed_at = at->list_done + i;
                return false;
            }
        }
        at->done += count;
        stats->edits += count;
        stats->bvh_edits += kind < EDIT_OWNER ? count : 0;
        stats->cold_edits += kind == EDIT_ADD || kind == EDIT_REMOVE || kind >= EDIT_VELOCITY ? count : 0;
        stats->entity_adds += kind == EDIT_ENTITY ? count : 0;
        stats->entity_removals += kind == EDIT_ENTITY || kind == EDIT_REMOVE ? count : 0;
        stats->retiring += kind == EDIT_REMOVE || kind == EDIT_SHAPE ? count : 0;
    }
    return at->run != NULL;
}

void vl_undo_checks(commit *self) {
    volley_world *world = self->world;
    for (size_t list = 0; list < self->list_count; list++)
        for (edit_run *run = next_run(list_at(self, list), NULL); run; run = next_run(list_at(self, list), run))
            for (uint32_t i = 0; i < run->count; i++) {
                uint32_t index = edit_at(run, i)->object.index;
                const hot_data *object = index < world->draft.index_count ? hot_at(&world->draft, index) : NULL;
                slot_at(&world->slots, index)->staged = object && object->shape ? state_of(object) : 0;
            }
}

// `sign` is -1 before an object goes or changes its shape or flags, and 1 after it has come or changed.
static void count_object(commit *self, const hot_data *object, int sign) {
    snapshot *draft = &self->world->draft;
    draft->object_counts[bvh_of(object)] += (uint32_t)sign;
    draft->translucent_counts[bvh_of(object)] += object->flags & OBJECT_TRANSLUCENT ? (uint32_t)sign : 0;
    draft->owned_count += object->flags & OBJECT_HAS_OWNER ? (uint32_t)sign : 0;
    self->shape_nesting = (uint32_t)max_size(self->shape_nesting, object->shape->nesting);
    self->regions.changes[bvh_of(object)] += sign > 0 && is_for_regions(object);
    if (object->flags & VOLLEY_OBJECT_LEVEL)
        draft->level_bytes += (size_t)sign * object->shape->bytes;
    else if (!shape_is_convex(object->shape))
        draft->composite_count += (uint32_t)sign;
}

static inline void mark_edited(commit *self, uint32_t kind, uint32_t index, hot_data *object) {
    if (object->flags & VOLLEY_OBJECT_LEVEL)
        vl_note_level_edit(self, index, kind == EDIT_ADD);
    if (region_of(object))
        vl_leave_region(&self->regions, index, object);
    bool moves = kind == EDIT_POSE || kind == EDIT_POSITION || kind == EDIT_ROTATION || kind == EDIT_SCALE;
    object->flags = (object->flags & OBJECT_FLAGS & ~(moves ? OBJECT_IN_WORLD_SPACE : 0)) |
                    ((uint32_t)self->world->pool.commit << EDITED_SHIFT & EDITED_BITS);
}

// It waits among the arrivals until all edits are applied.
static void arrive(commit *self, volley_object object) {
    slot_at(&self->world->slots, object.index)->place = NO_INDEX;
    ((volley_object *)self->trees.arrivals.data)[self->trees.arrival_count++] = object;
}

// False for one of the arrivals, which is in none yet.
static bool leave_rtree(commit *self, uint32_t index) {
    const uint32_t place = slot_at(&self->world->slots, index)->place;
    if (place != NO_INDEX) {
        vl_mark_dirty(&self->trees, place / WIDTH);
        vl_bvh_take_out(&self->trees, place);
    }
    return place != NO_INDEX;
}

static void add_object(commit *self, const edit *change, hot_data *object) {
    volley_world *world = self->world;
    uint32_t index = change->object.index;
    vl_fill_object(&change->added, change->object.generation, object, writable_cold(world, index));
    mark_edited(self, EDIT_ADD, index, object);
    *writable_word(world, &world->draft.generations, index) = change->object.generation;
    world->has_velocities |= !is_zero(widen(change->added.velocity));
    count_object(self, object, 1);
    if (object->entity)
        vl_entities_link(world, index);
    arrive(self, change->object);
}

static void remove_object(commit *self, uint32_t index, hot_data *object) {
    volley_world *world = self->world;
    (void)leave_rtree(self, index);
    if (object->entity)
        vl_entities_unlink(world, index);
    count_object(self, object, -1);
    vl_world_retire_shape(world, index, object->shape);
    object->shape = NULL;
    vl_slots_free(&world->slots, index);
}

static void change_shape(commit *self, const edit *change, hot_data *object) {
    volley_world *world = self->world;
    count_object(self, object, -1);
    vl_world_retire_shape(world, change->object.index, object->shape);
    object->shape = change->shape;
    count_object(self, object, 1);
    atomic_store_explicit(&slot_at(&world->slots, change->object.index)->state, state_of(object), memory_order_relaxed);
}

static void replace_flags(commit *self, hot_data *object, uint32_t replaced, uint32_t flags) {
    count_object(self, object, -1);
    object->flags = (object->flags & ~replaced) | flags;
    count_object(self, object, 1);
}

static void change_flags(commit *self, const edit *change, hot_data *object) {
    uint32_t index = change->object.index, bvh = bvh_of(object);
    replace_flags(self, object, PUBLIC_OBJECT_FLAGS, change->number);
    if (bvh_of(object) == bvh)
        return;
    mark_edited(self, EDIT_ADD, index, object);
    if (leave_rtree(self, index))
        arrive(self, change->object);
}

static void change_entity(volley_world *world, uint32_t index, hot_data *object, uint32_t entity) {
    if (object->entity)
        vl_entities_unlink(world, index);
    object->entity = entity;
    object->flags &= ~OBJECT_IS_WHOLE_ENTITY;
    if (entity)
        vl_entities_link(world, index);
}

static void change_translucency(commit *self, uint32_t kind, const edit *change, hot_data *object) {
    cold_data *rest = writable_cold(self->world, change->object.index);
    *(kind == EDIT_DENSITY ? &rest->density : &rest->opacity) = change->amount;
    replace_flags(self, object, OBJECT_TRANSLUCENT, translucent_flag(rest));
}

ALWAYS_INLINE void apply(commit *self, uint32_t kind, const edit *change) {
    volley_world *world = self->world;
    uint32_t index = change->object.index;
    hot_data *object = index < world->draft.index_count ? writable_hot(world, index) : NULL;
    if (!object || (kind != EDIT_ADD && (!object->shape || object->generation != change->object.generation))) {
        volley_shape_release(kind == EDIT_SHAPE ? change->shape : NULL);
        return;
    }
    if (kind != EDIT_ADD && kind != EDIT_USER)
        mark_edited(self, kind, index, object);
    switch (kind) {
    case EDIT_ADD:
        add_object(self, change, object);
        return;
    case EDIT_REMOVE:
        remove_object(self, index, object);
        return;
    case EDIT_OWNER:
        writable_cold(world, index)->owner = change->number;
        replace_flags(self, object, OBJECT_HAS_OWNER, change->number ? OBJECT_HAS_OWNER : 0);
        return;
    case EDIT_ENTITY:
        change_entity(world, index, object, change->number);
        return;
    case EDIT_USER:
        writable_cold(world, index)->user = change->user;
        return;
    case EDIT_DENSITY:
    case EDIT_OPACITY:
        change_translucency(self, kind, change, object);
        return;
    case EDIT_FLAGS:
        change_flags(self, change, object);
        break;
    case EDIT_POSE:
        object->position = change->vector;
        object->rotation = change->rotation;
        break;
    case EDIT_POSITION:
        object->position = change->vector;
        break;
    case EDIT_ROTATION:
        object->rotation = change->rotation;
        break;
    case EDIT_SCALE:
        object->scale = change->vector;
        break;
    case EDIT_SHAPE:
        change_shape(self, change, object);
        break;
    case EDIT_CONTENTS:
        object->contents = change->number;
        break;
    case EDIT_ENABLED:
        object->flags = (object->flags & ~VOLLEY_OBJECT_DISABLED) | (change->enabled ? 0 : VOLLEY_OBJECT_DISABLED);
        self->regions.changes[bvh_of(object)] += is_for_regions(object);
        break;
    default:
        writable_cold(world, index)->velocity = change->vector;
        world->has_velocities = true;
    }
    uint32_t place = slot_at(&world->slots, index)->place;
    if (place != NO_INDEX && !branch_at(world, place / WIDTH)->dirty)
        vl_mark_dirty(&self->trees, place / WIDTH);
}

bool vl_apply_edits(commit *self) {
    edit_cursor *at = &self->cursor;
    for (uint32_t budget = EDITS_PER_SLICE, count; (count = next_edits(self, budget)) > 0; budget -= count) {
        const char *next = (const char *)edit_at(at->run, at->done);
        // Poses are most of all edits, so they get a loop of their own.
        if (at->run->kind == EDIT_POSE)
            for (uint32_t i = 0; i < count; i++)
                apply(self, EDIT_POSE, (const edit *)(next + i * edit_bytes(EDIT_POSE)));
        else
            for (uint32_t i = 0; i < count; i++)
                apply(self, at->run->kind, edit_at(at->run, at->done + i));
        at->done += count;
    }
    return at->run != NULL;
}
