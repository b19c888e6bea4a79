// Decides when a BVH's objects are merged anew, and takes them through the stages of that.
#include "commit/regions/regions.h"

enum {
    CHANGED_SHARE =
        8, // A merge pays once this share of the merged objects is missing from the regions, or has left them
    // An object that is left alone for so many commits is taken to stand still. It takes longer for one that has left a
    // region before, so that things which stop and go do not keep the merges going.
    SETTLING_COMMITS = 16,
    LONG_SETTLING_COMMITS = 1024,
    // The lines of a region. One that is made a little at a time is small enough that no step of it is a hitch.
    LINES_AT_ONCE = 1 << 18,
    LINES_BY_STEPS = 1 << 15,
    WORK_PER_COMMIT = 4096,
    OBJECTS_PER_STEP = 1024,
    // An object's leaves are copied if its shape has at most this many instances, and either is this small or has other
    // such objects overlap this share of it.
    MOST_INSTANCES = 2,
    SMALL_SHAPE_LINES = 64,
    OVERLAPPED_SHARE = 2,
    MAIN_OBJECT_SHARE = 8,
};

void vl_begin_merging(regions *self, const size_t adds[BVH_COUNT]) {
    self->work_left = WORK_PER_COMMIT;
    for (uint32_t bvh = 0; bvh < BVH_COUNT; bvh++)
        self->is_doubled[bvh] = adds[bvh] > self->world->draft.object_counts[bvh];
}

static void spend(regions *self, size_t work) {
    self->work_left -= self->merge.at_once ? 0 : min_size(work, self->work_left);
}

static void release_region_scratch(regions *self) {
    merger *merge = &self->merge;
    const volley_allocator *allocator = &self->world->allocator;
    merge->builder.allocator = allocator;
    vl_release_tree_builder(&merge->builder);
    vl_buffer_release(allocator, &merge->objects);
    vl_release(allocator, merge->made, merge->made ? merge->made->bytes : 0);
    merge->made = NULL;
}

void vl_end_merge(regions *self) {
    release_region_scratch(self);
    vl_buffer_release(&self->world->allocator, &self->merge.instance_counts);
    vl_buffer_release(&self->world->allocator, &self->merge.members);
    self->merge = (merger){IDLE_STAGE};
}

static void go_to(merger *merge, merge_stage stage) {
    merge->stage = stage;
    merge->cursor = 0;
}

// ---- Which objects

static bool is_wanted(const regions *self, const hot_data *object) {
    return object->shape && bvh_of(object) == self->merge.bvh && is_for_regions(object);
}

// A commit that doubles a BVH takes its own objects to stand still.
static bool is_settled(const regions *self, const hot_data *object) {
    const uint32_t still = commits_since_edit(self->world->pool.commit, object);
    return region_of(object) || still >= (object->flags & OBJECT_LEFT_REGION ? LONG_SETTLING_COMMITS
                                          : self->merge.at_once              ? 0
                                                                             : SETTLING_COMMITS);
}

// It goes by the shape's size and not by its address, so that every run makes the same regions. Shapes that share a
// counter only count too many.
static uint8_t *instance_count_of(const merger *merge, const volley_shape *shape) {
    uint32_t words[6];
    memcpy(words, &shape->bounds, sizeof words);
    uint64_t hash = shape->primitive_count;
    for (size_t i = 0; i < COUNT_OF(words); i++)
        hash = (hash ^ hash >> 32 ^ words[i]) * 0x9e3779b97f4a7c15u;
    return (uint8_t *)merge->instance_counts.data + (hash >> 32 & merge->hash_mask);
}

static uint32_t most_lines(const merger *merge) {
    return merge->at_once ? LINES_AT_ONCE : LINES_BY_STEPS;
}

static bool may_be_copied(const merger *merge, const hot_data *object, const aabb *box) {
    return object->shape->line_count <= most_lines(merge) / 2 &&
           *instance_count_of(merge, object->shape) <= MOST_INSTANCES && vl_can_copy(object, box);
}

typedef struct overlap_search {
    regions *owner;
    const aabb *box;
    uint32_t visits_left;
    float missing; // Area
} overlap_search;

static void subtract_overlaps(overlap_search *self, const float_node *at) {
    const volley_world *world = self->owner->world;
    self->visits_left--;
    for (uint32_t lane = 0; lane < WIDTH && at->children[lane] != NO_CHILD && self->missing > 0; lane++) {
        const aabb other = node_aabb(at, lane);
        const float area = shared_area(box4_of(self->box), box4_of(&other), four_splat(1));
        if (!(area > 0) || !((other.child ^ self->box->child) & ~MERGED))
            continue;
        if (!(other.child & LEAF) && self->visits_left) {
            subtract_overlaps(self, &node_block_at(world, other.child)->node);
        } else if (other.child & LEAF) {
            const hot_data *object = hot_at(&world->draft, other.child & CHILD_INDEX);
            self->missing -= is_for_regions(object) && may_be_copied(&self->owner->merge, object, &other) ? area : 0;
        }
    }
}

// Copies take as much memory again as the shape, so a large one that a ray seldom enters beside another keeps to its
// own tree.
static bool is_worth_copying(regions *self, const hot_data *object, const aabb *box) {
    enum { MOST_VISITS = 64 };
    if (!may_be_copied(&self->merge, object, box))
        return false;
    overlap_search search = {self, box, MOST_VISITS,
                             object->shape->line_count <= SMALL_SHAPE_LINES ? 0 : aabb_area(box) / OVERLAPPED_SHARE};
    if (search.missing > 0)
        subtract_overlaps(&search, &branch_at(self->world, self->world->roots[self->merge.bvh])->block->node);
    spend(self, 2 * (size_t)(MOST_VISITS - search.visits_left));
    return search.missing <= 0;
}

// ---- The stages. Each returns false to end the merge

static uint32_t end_of_step(regions *self) {
    spend(self, OBJECTS_PER_STEP);
    return (uint32_t)min_size(self->merge.cursor + (self->merge.at_once ? 16u : 1) * OBJECTS_PER_STEP,
                              self->world->draft.index_count);
}

// It allocates nothing unless a merge pays. It comes again while many objects may still settle, at a rate that costs a
// commit little.
static bool survey(regions *self) {
    merger *merge = &self->merge;
    const snapshot *draft = &self->world->draft;
    for (const uint32_t end = end_of_step(self); merge->cursor < end; merge->cursor++) {
        const hot_data *object = hot_at(draft, merge->cursor);
        if (!region_of(object) && is_wanted(self, object))
            ++*(is_settled(self, object) ? &merge->unmerged : &merge->unsettled);
    }
    if (merge->cursor < draft->index_count)
        return true;
    const uint32_t share = self->merged[merge->bvh] / CHANGED_SHARE, count = merge->unmerged + self->merged[merge->bvh];
    if (merge->unsettled > share)
        self->surveys_at[merge->bvh] =
            self->world->pool.commit + 2 * (uint64_t)SETTLING_COMMITS + draft->index_count / 64;
    if (merge->unmerged + self->lost[merge->bvh] <= share || !count || draft->object_counts[merge->bvh] < 2)
        return false;
    merge->hash_mask = (16u << highest_bit(count)) - 1;
    if (!vl_buffer_reserve(&self->world->allocator, &merge->instance_counts, (size_t)merge->hash_mask + 1, 1))
        return false;
    memset(merge->instance_counts.data, 0, (size_t)merge->hash_mask + 1);
    go_to(merge, COUNT_INSTANCES);
    return true;
}

// An object that spans much of the BVH is crossed by most rays. If it has a tree in the world's space, they begin in
// that.
static void install_main_object(regions *self) {
    merger *merge = &self->merge;
    volley_world *world = self->world;
    const hot_data *object = merge->main_area > 0 ? hot_at(&world->draft, merge->main_object) : NULL;
    if (!object || self->tops[merge->bvh].main || !is_wanted(self, object) ||
        commits_since_edit(world->pool.commit, object) < world->pool.commit - merge->begun)
        return;
    aabb box = vl_object_aabb(world, merge->main_object);
    const aabb all = enclose_node(&branch_at(world, world->roots[merge->bvh])->block->node);
    const uint32_t number =
        MAIN_OBJECT_SHARE * aabb_area(&box) >= aabb_area(&all) && !is_worth_copying(self, object, &box)
            ? vl_free_region_number(self, 1)
            : 0;
    region *made = number ? vl_allocate_region(self, 0) : NULL;
    if (!made)
        return;
    made->tree.flags = number << REGION_SHIFT;
    made->bvh = merge->bvh;
    made->object = box.child = merge->main_object;
    (void)vl_install_region(self, made, &box, 1, world->pool.commit);
}

static bool count_instances(regions *self) {
    merger *merge = &self->merge;
    const snapshot *draft = &self->world->draft;
    for (const uint32_t end = end_of_step(self); merge->cursor < end; merge->cursor++) {
        const hot_data *object = hot_at(draft, merge->cursor);
        if (!is_wanted(self, object) || !object->shape->line_count)
            continue;
        uint8_t *count = instance_count_of(merge, object->shape);
        *count = (uint8_t)(*count + (*count < UINT8_MAX));
        const aabb own = vl_object_aabb(self->world, merge->cursor);
        if (may_be_root(object) && is_settled(self, object) && aabb_area(&own) > merge->main_area) {
            merge->main_area = aabb_area(&own);
            merge->main_object = merge->cursor;
        }
    }
    if (merge->cursor == draft->index_count) {
        install_main_object(self);
        go_to(merge, GATHER);
    }
    return true;
}

// False if the region is full, or memory runs out.
static bool take_member(regions *self, aabb box) {
    merger *merge = &self->merge;
    const hot_data *object = hot_at(&self->world->draft, box.child & CHILD_INDEX);
    const region *old = region_of(object) ? region_numbered(self, region_of(object)) : NULL;
    if (!is_wanted(self, object) || !is_settled(self, object) ||
        (old && (old->birth >= merge->begun || old->object != NO_INDEX)))
        return true;
    const bool is_copied = is_worth_copying(self, object, &box);
    const uint32_t lines = is_copied ? object->shape->line_count : 2 * MOST_COVERING;
    if (merge->lines + lines > most_lines(merge) ||
        !vl_buffer_reserve(&self->world->allocator, &merge->members, merge->member_count + 1, sizeof(aabb)))
        return false;
    box.child = (box.child & CHILD_INDEX) | (is_copied ? IS_COPIED : 0);
    ((aabb *)merge->members.data)[merge->member_count++] = box;
    merge->lines += lines;
    return true;
}

typedef enum gathering { ALL_GATHERED, PAUSED, REGION_IS_FULL } gathering;

// The R-tree may change between two steps. An object that is then missed or met twice costs only time.
static gathering gather_below(regions *self, const float_node *at, uint32_t depth, uint32_t *looks_left) {
    for (uint8_t *lane = &self->merge.path[depth]; *lane < WIDTH && at->children[*lane] != NO_CHILD; ++*lane) {
        const gathering done =
            !(at->children[*lane] & LEAF)
                ? gather_below(self, &node_block_at(self->world, at->children[*lane])->node, depth + 1, looks_left)
            : !(*looks_left)--                        ? PAUSED
            : take_member(self, node_aabb(at, *lane)) ? ALL_GATHERED
                                                      : REGION_IS_FULL;
        if (done != ALL_GATHERED)
            return done;
    }
    self->merge.path[depth] = 0;
    return ALL_GATHERED;
}

static bool gather(regions *self) {
    merger *merge = &self->merge;
    volley_world *world = self->world;
    if (!merge->cursor++) {
        merge->gathered = world->pool.commit;
        merge->member_count = merge->lines = merge->reference_count = merge->leaf_lines = merge->object_nesting = 0;
    }
    uint32_t looks_left = OBJECTS_PER_STEP / 4;
    const gathering done =
        world->roots[merge->bvh] == NO_INDEX
            ? ALL_GATHERED
            : gather_below(self, &branch_at(world, world->roots[merge->bvh])->block->node, 0, &looks_left);
    spend(self, OBJECTS_PER_STEP);
    if (done == PAUSED)
        return true;
    merge->is_last_region = done == ALL_GATHERED;
    const uint32_t number = merge->member_count ? vl_free_region_number(self, 1) : 0;
    merge->builder = (tree_builder){.allocator = &world->allocator,
                                    .quality = VOLLEY_BUILD_DEFAULT,
                                    .flags = number << REGION_SHIFT,
                                    .nesting_above = 1};
    go_to(merge, COPY);
    return number && vl_buffer_reserve(&world->allocator, &merge->builder.leaves, merge->lines, sizeof(line)) &&
           vl_buffer_reserve(&world->allocator, &merge->builder.references,
                             vl_reference_room(merge->lines, merge->builder.quality), sizeof(aabb)) &&
           vl_buffer_reserve(&world->allocator, &merge->objects, merge->member_count, sizeof(uint32_t));
}

static bool copy(regions *self) {
    merger *merge = &self->merge;
    const volley_world *world = self->world;
    tree_builder *builder = &merge->builder;
    size_t work = 0;
    for (; merge->cursor < merge->member_count && work < OBJECTS_PER_STEP; merge->cursor++) {
        const aabb *member = (const aabb *)merge->members.data + merge->cursor;
        const uint32_t index = member->child & ~IS_COPIED;
        const hot_data *object = hot_at(&world->draft, index);
        if (!object->shape || commits_since_edit(world->pool.commit, object) < world->pool.commit - merge->gathered)
            continue;
        if (member->child & IS_COPIED) {
            vl_copy_leaves(merge, object, index);
            work += object->shape->line_count;
            continue;
        }
        aabb *boxes = (aabb *)builder->references.data + merge->reference_count;
        for (uint32_t i = vl_cover_object(object, member, boxes); i-- > 0; merge->reference_count++)
            boxes[i].child = child_of(OBJECT_CHILD, builder->object_count);
        ((uint32_t *)merge->objects.data)[builder->object_count++] = index;
        merge->object_nesting = (uint32_t)max_size(merge->object_nesting, object->shape->nesting);
        work += object->shape->line_count ? 32 : 1;
    }
    spend(self, work);
    if (merge->cursor < merge->member_count)
        return true;
    go_to(merge, SPLIT);
    return merge->reference_count && vl_begin_tree(builder, merge->reference_count, merge->leaf_lines);
}

// The cursor counts the round's tasks that have been handed out.
static bool split(regions *self, uint32_t *slices) {
    merger *merge = &self->merge;
    tree_builder *builder = &merge->builder;
    if (merge->cursor < builder->task_count) {
        merge->first_slice = merge->cursor;
        merge->cursor += *slices = merge->at_once ? builder->task_count : 1;
        spend(self, WORK_PER_COMMIT);
        return true;
    }
    merge->cursor = 0;
    if (builder->task_count)
        return vl_plan_tree_round(builder);
    spend(self, WORK_PER_COMMIT);
    if (!vl_fold_tree(builder) || !(merge->made = vl_allocate_region(self, builder->line_count)))
        return false;
    line *lines = (line *)(merge->made + 1);
    merge->slice_count = vl_place_tree(builder, &merge->made->tree, lines);
    memset(lines + 1, 0, divide_up(builder->object_count * sizeof(uint32_t), sizeof(line)) * sizeof(line));
    memcpy(lines + 1, merge->objects.data, builder->object_count * sizeof(uint32_t));
    go_to(merge, WRITE);
    return true;
}

static bool write_region(regions *self, uint32_t *slices) {
    merger *merge = &self->merge;
    spend(self, WORK_PER_COMMIT);
    if (merge->cursor < merge->slice_count) {
        merge->first_slice = merge->cursor;
        merge->cursor += *slices = merge->at_once ? merge->slice_count : 1;
        return true;
    }
    region *made = merge->made;
    vl_find_entry_points(&made->tree);
    made->bvh = merge->bvh;
    made->bounds = merge->builder.bounds;
    made->nesting = merge->builder.nesting + merge->object_nesting;
    merge->made = NULL;
    release_region_scratch(self);
    go_to(merge, GATHER);
    return vl_install_region(self, made, merge->members.data, merge->member_count, merge->gathered) &&
           !merge->is_last_region;
}

void vl_run_merging_slice(regions *self, uint32_t slice) {
    merger *merge = &self->merge;
    if (merge->stage == SPLIT)
        vl_run_tree_task(&merge->builder, merge->first_slice + slice);
    else
        vl_write_tree(&merge->builder, merge->first_slice + slice);
}

// ---- When

// A merge of a BVH that has doubled takes the place of any other.
static void consider_merge(regions *self, uint32_t bvh) {
    const uint64_t commit = self->world->pool.commit;
    const bool has_changed = self->changes[bvh] > self->merged[bvh] / CHANGED_SHARE,
               at_once = has_changed && self->is_doubled[bvh];
    if (has_changed && !at_once && !self->surveys_at[bvh]) {
        self->surveys_at[bvh] = commit + 2 * (uint64_t)SETTLING_COMMITS;
        self->changes[bvh] = 0;
    }
    if (at_once ? self->merge.at_once
                : self->merge.stage != IDLE_STAGE || !self->surveys_at[bvh] || commit < self->surveys_at[bvh])
        return;
    if (self->merge.stage != IDLE_STAGE)
        self->surveys_at[self->merge.bvh] = commit;
    vl_end_merge(self);
    self->merge = (merger){SURVEY, bvh, at_once, commit};
    self->surveys_at[bvh] = 0;
    self->changes[bvh] = at_once ? 0 : self->changes[bvh];
    self->is_doubled[bvh] = false;
}

bool vl_merge_next(regions *self, uint32_t *slices) {
    if (self->has_empty)
        vl_drop_empty_regions(self);
    for (uint32_t bvh = 0; bvh < BVH_COUNT; bvh++)
        consider_merge(self, bvh);
    const merge_stage stage = self->merge.stage;
    if (stage == IDLE_STAGE || (!self->merge.at_once && !self->work_left))
        return false;
    const bool goes_on = stage == SURVEY            ? survey(self)
                         : stage == COUNT_INSTANCES ? count_instances(self)
                         : stage == GATHER          ? gather(self)
                         : stage == COPY            ? copy(self)
                         : stage == SPLIT           ? split(self, slices)
                                                    : write_region(self, slices);
    if (!goes_on)
        vl_end_merge(self);
    return true;
}
