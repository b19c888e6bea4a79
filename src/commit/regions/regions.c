// The life of regions: which objects are in them, and the tree over them.
#include "commit/regions/regions.h"
#include "bvh/validate.h"

// An object that leaves so young a region is only being put in its place.
enum { PLACING_COMMITS = 16 };

static void count_leaver(regions *self, const hot_data *object) {
    region *left = region_numbered(self, region_of(object));
    assert(left && left->member_count > 0);
    left->member_count--;
    left->lost_count++;
    self->merged[left->bvh]--;
    self->lost[left->bvh]++;
    self->has_empty |= !left->member_count;
}

void vl_leave_region(regions *self, uint32_t index, hot_data *object) {
    const region *left = region_numbered(self, region_of(object));
    count_leaver(self, object);
    self->changes[left->bvh]++;
    if (!self->is_shifting && self->world->pool.commit > left->birth + PLACING_COMMITS)
        object->flags |= OBJECT_LEFT_REGION;
    vl_mark_merged(self->world, index, false);
}

uint32_t vl_free_region_number(regions *self, uint32_t least) {
    uint32_t number = least;
    while (number < self->number_count && region_numbered(self, number))
        number++;
    if (number >= MAX_REGIONS ||
        !vl_buffer_reserve(&self->world->allocator, &self->numbered, number + 1, sizeof(region *)))
        return 0;
    for (; self->number_count <= number; self->number_count++)
        ((region **)self->numbered.data)[self->number_count] = NULL;
    return number;
}

region *vl_allocate_region(regions *self, uint32_t line_count) {
    const size_t bytes = sizeof(region) + (size_t)line_count * sizeof(line);
    region *made = vl_allocate(&self->world->allocator, bytes);
    if (made)
        *made = (region){.bytes = bytes, .object = NO_INDEX};
    return made;
}

static bool is_top_tree(const region *top) {
    return top && !(top->tree.flags >> REGION_SHIFT);
}

static void retire(regions *self, region *dropped) {
    self->bytes -= dropped->bytes;
    vl_world_retire_region(self->world, dropped);
}

// Over those of the BVH's regions that have members. If memory runs out, it is as it was.
static bool rebuild_top(regions *self, uint32_t bvh) {
    region *top = NULL;
    uint32_t count = 0, nesting = 0;
    tree_builder builder = {.allocator = &self->world->allocator,
                            .quality = VOLLEY_BUILD_FAST,
                            .nesting_above = MAX_NESTING - 1,
                            .depth_above = MAX_BVH_DEPTH - MAX_TOP_DEPTH};
    bool is_built = vl_buffer_reserve(builder.allocator, &builder.leaves, self->number_count, sizeof(tree)) &&
                    vl_buffer_reserve(builder.allocator, &builder.references, self->number_count, sizeof(aabb));
    for (uint32_t number = 1; is_built && number < self->number_count; number++) {
        region *each = region_numbered(self, number);
        if (!each || each->bvh != bvh || !each->member_count || each->object != NO_INDEX)
            continue;
        top = each;
        nesting = (uint32_t)max_size(nesting, each->nesting + 1);
        copy_tree((tree *)builder.leaves.data + count, &each->tree);
        ((aabb *)builder.references.data)[count] =
            aabb_of_box4(box4_of(&each->bounds), child_of(SUBTREE_CHILD, count), each->bounds.contents);
        builder.flags |= each->tree.flags & TREE_OF_ENTITIES;
        builder.drift = max_f(builder.drift, each->tree.drift);
        count++;
    }
    if (count > 1 && (is_built = vl_begin_tree(&builder, count, count) && vl_finish_tree(&builder) &&
                                 vl_fold_tree(&builder) && (top = vl_allocate_region(self, builder.line_count)))) {
        vl_write_whole_tree(&builder, &top->tree, vl_place_tree(&builder, &top->tree, (line *)(top + 1)));
        top->nesting = nesting;
        top->birth = self->world->pool.commit;
        self->bytes += top->bytes;
    }
    vl_release_tree_builder(&builder);
    if (!is_built)
        return false;
    if (is_top_tree(self->tops[bvh].rest))
        retire(self, self->tops[bvh].rest);
    self->tops[bvh].rest = top;
    return true;
}

static void drop(regions *self, uint32_t number) {
    region *dropped = region_numbered(self, number);
    self->lost[dropped->bvh] -= dropped->lost_count;
    self->count--;
    ((region **)self->numbered.data)[number] = NULL;
    retire(self, dropped);
}

// If there is no memory for a new tree over the others, an empty region stays, and no trace takes what it finds there.
void vl_drop_empty_regions(regions *self) {
    self->has_empty = false;
    for (uint32_t bvh = 0; bvh < BVH_COUNT; bvh++) {
        bool is_left_out = false;
        for (uint32_t number = 1; number < self->number_count; number++) {
            const region *each = region_numbered(self, number);
            if (!each || each->bvh != bvh || each->member_count)
                continue;
            if (each == self->tops[bvh].main)
                self->tops[bvh].main = NULL;
            if (each->object != NO_INDEX || is_left_out || (is_left_out = rebuild_top(self, bvh)))
                drop(self, number);
        }
    }
}

static bool is_unedited(const volley_world *world, const hot_data *object, uint64_t since) {
    return object->shape && commits_since_edit(world->pool.commit, object) >= world->pool.commit - since;
}

// Estimates the sum of the sides of a tree's leaves' boxes. Below the first two levels, one child stands for all.
static vec sum_sides(const tree *in, const node *at, uint32_t depth) {
    vec sum = {0, 0, 0};
    uint32_t count = 0;
    while (count < WIDTH && at->children[count] != UNUSED_CHILD)
        count++;
    for (uint32_t lane = depth < 2 ? 0 : count / 2; lane < (depth < 2 ? count : count / 2 + 1); lane++) {
        const aabb box = vl_lane_aabb(in, at, lane);
        const vec size = {box.max[0] - box.min[0], box.max[1] - box.min[1], box.max[2] - box.min[2]};
        sum = add(sum, kind_of(box.child) == NODE_CHILD ? sum_sides(in, child_in(in, box.child), depth + 1)
                                                        : (vec){size.y * size.z, size.z * size.x, size.x * size.y});
    }
    return scaled(sum, depth < 2 ? 1 : count);
}

// Any axis may be up.
static bool is_ground(const volley_shape *shape) {
    if (shape->grid || kind_of(shape->tree.root) != NODE_CHILD)
        return shape->grid;
    const vec sides = sum_sides(&shape->tree, child_in(&shape->tree, shape->tree.root), 0);
    return 4 * magnitude(sides) > 3 * (sides.x + sides.y + sides.z);
}

bool vl_install_region(regions *self, region *made, const aabb *members, uint32_t count, uint64_t since) {
    volley_world *world = self->world;
    const uint32_t number = made->tree.flags >> REGION_SHIFT;
    ((region **)self->numbered.data)[number] = made;
    made->birth = world->pool.commit;
    made->member_count = 1; // So that the tree over the regions takes it in
    if (!vl_pool_reserve(&world->pool, vl_table_blocks_needed(&world->draft.hot, &world->pool, 0, count)) ||
        !vl_reserve_nodes(world, 0, copies_for(world, count)) ||
        (made->object == NO_INDEX && !rebuild_top(self, made->bvh))) {
        ((region **)self->numbered.data)[number] = NULL;
        vl_release(&world->allocator, made, made->bytes);
        return false;
    }
    made->member_count = 0;
    for (const aabb *each = members; each < members + count; each++) {
        const uint32_t index = each->child & ~IS_COPIED;
        const hot_data *seen = hot_at(&world->draft, index);
        if (!is_unedited(world, seen, since) || region_of(seen) == number) {
            made->lost_count++;
            continue;
        }
        hot_data *object = writable_hot(world, index);
        if (region_of(object))
            count_leaver(self, object);
        object->flags = object->flags % (1u << REGION_SHIFT) | number << REGION_SHIFT;
        vl_mark_merged(world, index, true);
        made->member_count++;
    }
    if (made->object != NO_INDEX) {
        self->tops[made->bvh].main = made;
        made->is_ground = is_ground(hot_at(&world->draft, made->object)->shape);
    }
    self->merged[made->bvh] += made->member_count;
    self->lost[made->bvh] += made->lost_count;
    self->has_empty |= !made->member_count;
    self->bytes += made->bytes;
    self->count++;
    return true;
}

aabb vl_object_aabb(const volley_world *world, uint32_t index) {
    const uint32_t place = slot_at(&world->slots, index)->place;
    return node_aabb(&branch_at(world, place / WIDTH)->block->node, place % WIDTH);
}

void vl_release_regions(regions *self) {
    const volley_allocator *allocator = &self->world->allocator;
    vl_end_merge(self);
    for (uint32_t bvh = 0; bvh < BVH_COUNT; bvh++)
        if (is_top_tree(self->tops[bvh].rest))
            vl_release(allocator, self->tops[bvh].rest, self->tops[bvh].rest->bytes);
    for (uint32_t number = 1; number < self->number_count; number++)
        if (region_numbered(self, number))
            vl_release(allocator, region_numbered(self, number), region_numbered(self, number)->bytes);
    vl_buffer_release(allocator, &self->numbered);
}

// A region's tree never changes, so it is looked at only in the commit that made it.
bool vl_regions_are_valid(const regions *self) {
    const snapshot *draft = &self->world->draft;
    uint32_t counts[MAX_REGIONS] = {0}, merged[BVH_COUNT] = {0};
    for (uint32_t index = 0; self->count && index < draft->index_count; index++) {
        const hot_data *object = hot_at(draft, index);
        const uint32_t number = region_of(object);
        if (number && !(object->shape && is_for_regions(object) && number < self->number_count &&
                        region_numbered(self, number) && region_numbered(self, number)->bvh == bvh_of(object)))
            return false;
        counts[number]++;
    }
    for (uint32_t number = 1; number < self->number_count; number++) {
        const region *each = region_numbered(self, number);
        if (!each)
            continue;
        const top_regions *top = &self->tops[each->bvh];
        merged[each->bvh] += each->member_count;
        if (each->member_count != counts[number] ||
            (each->object != NO_INDEX ? top->main != each
                                      : each->member_count && top->rest != each && !is_top_tree(top->rest)) ||
            (each->object == NO_INDEX && each->birth == self->world->pool.commit && !vl_tree_encloses(&each->tree)))
            return false;
    }
    return !memcmp(merged, self->merged, sizeof merged);
}
