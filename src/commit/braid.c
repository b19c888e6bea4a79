// Decides which BVHs have braids, and carries each commit's changes over to them.
#include "commit/commit.h"
#include <string.h>

enum {
    // A braid is dropped by a commit that edits more than the first number and the share of its objects. Refitting the
    // R-tree alone is then several times quicker.
    FREE_EDITS = 256,
    EDITED_SHARE = 8,
    SETTLING_COMMITS = 16, // An object or a BVH that is left alone for so long is taken to stand still
    GROWN_PER_COMMIT = 256,
    REVIEWED_PER_COMMIT = 32,
    OPENING_PER_COMMIT = 512, // Once a commit has done this much, other objects stay loose until they are reviewed
    MENDED_PER_CHANGE = 8,
};

// Convex objects outside the level are bodies, as a rule. They move, and have nothing to open.
static bool wants_braid(const snapshot *state, uint32_t bvh) {
    return state->object_counts[bvh] > 1 && (bvh == LEVEL_BVH || state->composite_count > 0);
}

static size_t most_edits(const snapshot *state, uint32_t bvh) {
    return FREE_EDITS + state->object_counts[bvh] / EDITED_SHARE;
}

static bool cover_objects(braids *self) {
    uint32_t count = self->world->draft.index_count;
    if (count <= self->strand_count)
        return true;
    if (!vl_buffer_reserve(&self->world->allocator, &self->strands, count, sizeof(strand)))
        return false;
    memset((strand *)self->strands.data + self->strand_count, 0, (count - self->strand_count) * sizeof(strand));
    self->strand_count = count;
    return true;
}

// It does not follow the links, which a failure may have left half made.
static void drop(braids *self, uint32_t bvh) {
    volley_world *world = self->world;
    if (self->of[bvh].state == NO_BRAID)
        return;
    for (uint32_t number = 0; number < world->branch_count; number++)
        if (branch_at(world, number)->block && branch_at(world, number)->bvh == BVH_COUNT + bvh)
            vl_branch_free(world, number);
    for (uint32_t index = 0; index < self->strand_count; index++) {
        strand *held = strand_of(self, index);
        if (held->bvh != bvh)
            continue;
        if (held->kind == BRAIDED_IN_PIECES)
            vl_free_pieces(self, index);
        held->kind = NOT_BRAIDED;
    }
    vl_branch_make_root(world, BVH_COUNT + bvh, NO_INDEX);
    self->of[bvh].state = NO_BRAID;
}

void vl_braids_begin(braids *self, const size_t adds[BVH_COUNT]) {
    self->opening_work = 0;
    for (uint32_t bvh = 0; bvh < BVH_COUNT; bvh++) {
        braid *own = &self->of[bvh];
        own->edit_count = 0;
        own->starts_anew = adds[bvh] > self->world->draft.object_counts[bvh];
        own->follows_edits = own->state != NO_BRAID && !own->starts_anew && cover_objects(self);
    }
}

void vl_braid_note(braids *self, uint32_t bvh, uint32_t index) {
    braid *own = &self->of[bvh];
    if (strand_of(self, index)->noted >> bvh & 1)
        return;
    own->follows_edits =
        own->edit_count <= most_edits(&self->world->draft, bvh) &&
        vl_buffer_reserve(&self->world->allocator, &own->changes, own->change_count + 1, sizeof(uint32_t));
    if (own->follows_edits) {
        strand_of(self, index)->noted = (strand_of(self, index)->noted | 1u << bvh) & 3;
        ((uint32_t *)own->changes.data)[own->change_count++] = index;
    }
}

// An object as its R-tree has it. It has no contents if it is gone, or if no query can find it.
static aabb object_aabb(const volley_world *world, uint32_t index) {
    if (!hot_at(&world->draft, index)->shape)
        return empty_aabb();
    uint32_t place = slot_at(&world->slots, index)->place;
    return node_aabb(&branch_at(world, place / WIDTH)->block->node, place % WIDTH);
}

static bool may_open(const braids *self, uint32_t bvh) {
    return self->of[bvh].starts_anew || self->opening_work < OPENING_PER_COMMIT;
}

static bool take_in(braids *self, uint32_t bvh, uint32_t index, const aabb *whole) {
    strand *held = strand_of(self, index);
    assert(held->kind == NOT_BRAIDED);
    if (!whole->contents)
        return true;
    held->bvh = bvh & 1;
    bool refines = !held->restless && may_open(self, bvh);
    if (refines && !vl_open_object(self, index, whole))
        return false;
    if (held->kind == BRAIDED_IN_PIECES)
        return true;
    if (!make_room(self, &self->arrivals, 1))
        return false;
    held->kind = refines ? BRAIDED_TIGHTLY : BRAIDED_LOOSELY;
    aabbs_of(&self->arrivals)[self->arrivals.count++] = refines ? vl_tighten_object(self, index, whole) : *whole;
    return true;
}

static bool take_out(braids *self, uint32_t index) {
    strand *held = strand_of(self, index);
    if (is_whole(held) && !vl_braid_take_out(self, held->at))
        return false;
    if (held->kind == BRAIDED_IN_PIECES) {
        for (uint32_t next = held->at; next != NO_INDEX;) {
            const block *page = pool_block(&self->world->pool, next);
            for (uint32_t i = 0; i < page->piece_count; i++)
                if (!vl_braid_take_out(self, page->piece_places[i]))
                    return false;
            next = page->branch;
        }
        vl_free_pieces(self, index);
    }
    held->kind = NOT_BRAIDED;
    return true;
}

// An object's first edit may be its last, as when a chunk is put in its place, so it is opened again. After a second
// one it stays whole until it has settled.
static bool follow_change(braids *self, uint32_t bvh, uint32_t index) {
    strand *held = strand_of(self, index);
    if (bvh_of(hot_at(&self->world->draft, index)) != bvh)
        return true;
    aabb whole = object_aabb(self->world, index);
    bool was_there = held->kind != NOT_BRAIDED, followed;
    if (is_whole(held) && whole.contents && vl_braid_keeps(self, held->at, &whole)) {
        held->kind = BRAIDED_LOOSELY;
        followed = vl_braid_refit(self, held->at, &whole);
    } else {
        followed = take_out(self, index) && take_in(self, bvh, index, &whole);
    }
    held->restless = hot_at(&self->world->draft, index)->shape && (was_there || held->restless);
    return followed;
}

// Takes in up to `count` objects from the cursor on.
static bool grow(braids *self, uint32_t bvh, size_t count) {
    braid *own = &self->of[bvh];
    const snapshot *draft = &self->world->draft;
    size_t end = min_size(own->cursor + WIDTH * count, draft->index_count);
    for (; own->cursor < end && (own->starts_anew || self->arrivals.count < count); own->cursor++) {
        const hot_data *object = hot_at(draft, own->cursor);
        if (!object->shape || bvh_of(object) != bvh || strand_of(self, own->cursor)->kind != NOT_BRAIDED)
            continue;
        aabb whole = object_aabb(self->world, own->cursor);
        strand_of(self, own->cursor)->restless = false;
        if (!take_in(self, bvh, own->cursor, &whole))
            return false;
    }
    own->state = own->cursor == draft->index_count ? BRAID_COMPLETE : BRAID_GROWING;
    return true;
}

// Looks at the next few objects, and opens those that have settled, or that others have come to overlap.
static bool review(braids *self, uint32_t bvh) {
    braid *own = &self->of[bvh];
    const snapshot *draft = &self->world->draft;
    for (uint32_t i = 0; i < REVIEWED_PER_COMMIT && own->unreviewed > 0 && may_open(self, bvh);
         i++, own->unreviewed--) {
        uint32_t index = own->cursor = own->cursor + 1 < draft->index_count ? own->cursor + 1 : 0;
        strand *held = strand_of(self, index);
        if (held->kind == NOT_BRAIDED || held->bvh != bvh)
            continue;
        if (commits_since_edit(self->world->pool.commit, hot_at(draft, index)) < SETTLING_COMMITS) {
            own->unreviewed = draft->index_count + 1;
            continue;
        }
        held->restless = false;
        if (!is_whole(held))
            continue;
        aabb whole = object_aabb(self->world, index);
        uint32_t place = held->at;
        if (!vl_open_object(self, index, &whole))
            return false;
        if (held->kind == BRAIDED_IN_PIECES && !vl_braid_take_out(self, place))
            return false;
        if (held->kind == BRAIDED_LOOSELY) {
            held->kind = BRAIDED_TIGHTLY;
            aabb tight = vl_tighten_object(self, index, &whole);
            if (!same_aabb(&tight, &whole) && !vl_braid_refit(self, place, &tight))
                return false;
        }
    }
    return true;
}

static bool update(braids *self, uint32_t bvh) {
    braid *own = &self->of[bvh];
    const snapshot *draft = &self->world->draft;
    self->arrivals.count = 0;
    if (own->state == NO_BRAID) {
        own->state = BRAID_GROWING;
        own->cursor = 0;
        own->unreviewed = own->starts_anew ? 0 : draft->index_count;
        if (!cover_objects(self))
            return false;
    } else if (own->change_count) {
        own->unreviewed = draft->index_count;
        if (!vl_reserve_mending(self, bvh))
            return false;
        for (uint32_t i = 0; i < own->change_count; i++)
            if (!follow_change(self, bvh, ((const uint32_t *)own->changes.data)[i]))
                return false;
    }
    return (own->state == BRAID_GROWING ? grow(self, bvh, own->starts_anew ? draft->index_count : GROWN_PER_COMMIT)
                                        : review(self, bvh)) &&
           vl_braid_insert_arrivals(self, bvh) &&
           vl_braid_mend(self, bvh, 1 + MENDED_PER_CHANGE * min_size(own->change_count, FREE_EDITS));
}

// Takes out the objects that now belong to the other BVH, so that its braid can have their strands.
static bool take_out_leavers(braids *self, uint32_t bvh) {
    const braid *own = &self->of[bvh];
    for (uint32_t i = 0; i < own->change_count; i++) {
        uint32_t index = ((const uint32_t *)own->changes.data)[i];
        if (strand_of(self, index)->bvh == bvh && bvh_of(hot_at(&self->world->draft, index)) != bvh &&
            !take_out(self, index))
            return false;
    }
    return true;
}

static void end_braid(braids *self, uint32_t bvh) {
    braid *own = &self->of[bvh];
    const snapshot *draft = &self->world->draft;
    bool wanted = wants_braid(draft, bvh);
    // It takes fewer edits to keep a braid from growing than to drop it, so that it does not come and go.
    if (own->state == NO_BRAID && own->edit_count > most_edits(draft, bvh) / 2)
        own->commits_to_wait = SETTLING_COMMITS;
    else if (own->commits_to_wait)
        own->commits_to_wait--;
    if (wanted && (own->starts_anew || !own->commits_to_wait) && !update(self, bvh)) {
        drop(self, bvh);
        own->commits_to_wait = SETTLING_COMMITS;
    }
    own->commits_to_wait = own->state == NO_BRAID ? own->commits_to_wait : 0;
    for (; own->change_count; own->change_count--)
        strand_of(self, ((const uint32_t *)own->changes.data)[own->change_count - 1])->noted = 0;
}

void vl_braids_end(braids *self) {
    for (uint32_t bvh = 0; bvh < BVH_COUNT; bvh++)
        if (!self->of[bvh].follows_edits || !wants_braid(&self->world->draft, bvh) || !take_out_leavers(self, bvh))
            drop(self, bvh);
    for (uint32_t bvh = 0; bvh < BVH_COUNT; bvh++)
        end_braid(self, bvh);
}

void vl_braids_publish(braids *self) {
    volley_world *world = self->world;
    for (uint32_t bvh = 0; bvh < BVH_COUNT; bvh++) {
        uint32_t root = world->roots[BVH_COUNT + bvh];
        if (self->of[bvh].state == BRAID_COMPLETE)
            set_traced_root(&world->draft, bvh, root == NO_INDEX ? NO_CHILD : branch_at(world, root)->block->self);
    }
    if (self->of[LEVEL_BVH].starts_anew || self->of[OTHER_BVH].starts_anew)
        vl_braids_release_scratch(self);
}

void vl_braids_release_scratch(braids *self) {
    buffer *buffers[] = {&self->of[LEVEL_BVH].changes, &self->of[OTHER_BVH].changes, &self->arrivals.memory,
                         &self->loose.memory, &self->plan.groups};
    for (size_t i = 0; i < COUNT_OF(buffers); i++)
        vl_buffer_release(&self->world->allocator, buffers[i]);
}

size_t vl_braids_bytes(const braids *self) {
    return self->strands.bytes + self->of[LEVEL_BVH].changes.bytes + self->of[OTHER_BVH].changes.bytes +
           self->arrivals.memory.bytes + self->loose.memory.bytes + self->plan.groups.bytes;
}
