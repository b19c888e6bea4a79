// A commit as a job. Each step does a bounded piece of work, and names the step after it.
#include "commit/commit.h"
#include "core/check.h"

enum {
    LEAVES_PER_SLICE = 128,
    LEAVES_WORTH_SHARING = 4096,
    OBJECTS_WORTH_SHARING = 8192,
    CHANGES_PER_SLICE = 512,
    EDITS_PER_REGROUP = 256,
    EDITS_PER_RENEWAL = 1024
};

static phase then(commit *self, commit_step *step) {
    self->step = step;
    return planning_phase();
}

static phase publish(commit *self) {
    volley_world *world = self->world;
    for (size_t list = 0; list < self->list_count; list++) {
        volley_edits *edits = ((volley_edits **)self->lists.data)[list];
        vl_edits_forget(edits);
        if (self->doubled)
            vl_buffer_release(&world->allocator, &edits->runs);
    }
    if (self->doubled) {
        vl_buffer_release(&world->allocator, &self->aabbs);
        vl_buffer_release(&world->allocator, &self->arrivals);
    }
    for (int which = 0; which < BVH_COUNT; which++)
        world->draft.bvhs[which].chunks = world->pool.chunks;
    measure_snapshot(&world->draft);
    vl_braids_publish(&self->braids);
    world->draft.commit++;
    world->draft.bytes = sizeof *self + self->lists.bytes + self->dirty_leaves.bytes + self->arrivals.bytes +
                         self->aabbs.bytes + self->escapees.bytes + vl_braids_bytes(&self->braids);
    vl_world_publish(world);
    if (world->recorder)
        world->recorder->committed(world->recorder, world->latest);
    return (phase){0};
}

static phase end_braids(commit *self) {
    vl_braids_end(&self->braids);
    return publish(self);
}

static phase regroup(commit *self) {
    for (int i = 0; i < 8; i++)
        if (!vl_regroup_next(self))
            return then(self, end_braids);
    return then(self, regroup);
}

static phase renew(commit *self) {
    return then(self, vl_renew_next(self) ? renew : regroup);
}

static void swap_with_lender(commit *self) {
    buffer own = self->aabbs;
    self->aabbs = *self->lender;
    *self->lender = own;
}

// Edits that have been applied are needed no more, so a list's memory can serve if it is large enough.
static bool find_room_for_aabbs(commit *self, size_t count) {
    for (size_t list = 0; list < self->list_count; list++) {
        buffer *runs = &((volley_edits **)self->lists.data)[list]->runs;
        if (runs->bytes / sizeof(aabb) >= count) {
            self->lender = runs;
            swap_with_lender(self);
            return true;
        }
    }
    return vl_buffer_reserve(&self->world->allocator, &self->aabbs, count, sizeof(aabb));
}

static phase link_rebuilt(commit *self) {
    vl_rebuild_link(self);
    self->renewals[self->rebuilt_bvh] = (renewal){0};
    vl_measure_parents(self, self->rebuilt_bvh);
    if (self->lender)
        swap_with_lender(self);
    self->lender = NULL;
    self->rebuilds[self->rebuilt_bvh] = false;
    return then(self, self->resume);
}

static void sort_slice(void *owner, uint32_t slice) {
    vl_rebuild_sort(owner, slice);
}

static phase rebuild(commit *self, uint32_t bvh, commit_step *resume) {
    self->rebuilt_bvh = bvh;
    self->escaped_counts[bvh] = 0;
    self->resume = resume;
    self->step = link_rebuilt;
    uint32_t slices = vl_rebuild_gather(self);
    return (phase){sort_slice, slices, self->aabb_count >= OBJECTS_WORTH_SHARING};
}

// The nodes that rebuilding a BVH, as it is now, takes beyond those that it frees.
static size_t nodes_to_renew(const volley_world *world, uint32_t bvh) {
    size_t needed = vl_rebuilt_node_count(world->draft.object_counts[bvh]);
    for (uint32_t number = 0; !world->pool.frozen && needed && number < world->branch_count; number++)
        needed -= branch_at(world, number)->block && branch_at(world, number)->bvh == bvh;
    return needed;
}

// The same before the edits, which may leave any number up to `objects`. Each level has a node for every FILL below it,
// and rounding up adds at most a share of that.
static size_t nodes_to_rebuild(const volley_world *world, uint32_t bvh, size_t objects) {
    size_t needed = objects / (FILL - 3) + 6, freed = world->pool.frozen ? 0 : world->draft.object_counts[bvh] / WIDTH;
    return needed > freed ? needed - freed : 0;
}

// Past this share of its objects, building a BVH anew is less work than putting each of them in again.
static bool is_scattered(const commit *self, uint32_t bvh) {
    return self->escaped_counts[bvh] > self->world->draft.object_counts[bvh] / 3 + WIDTH;
}

static phase rebuild_scattered(commit *self) {
    volley_world *world = self->world;
    for (uint32_t bvh = 0; bvh < BVH_COUNT; bvh++)
        if (is_scattered(self, bvh) && vl_reserve_nodes(world, nodes_to_renew(world, bvh), 0) &&
            find_room_for_aabbs(self, world->draft.object_counts[bvh] + WIDTH))
            return rebuild(self, bvh, rebuild_scattered);
    return then(self, renew);
}

static phase reinsert_escaped(commit *self) {
    for (uint32_t moved = 0; self->escapee_count > 0; moved++) {
        if (moved == CHANGES_PER_SLICE)
            return then(self, reinsert_escaped);
        const aabb *object = (const aabb *)self->escapees.data + --self->escapee_count;
        vl_bvh_insert(self, bvh_of(hot_at(&self->world->draft, object->child & ~LEAF)), object);
    }
    self->promised_nodes = self->promised_copies = 0;
    return then(self, rebuild_scattered);
}

// `progress` runs over the arrivals once for each BVH.
static phase insert_arrivals(commit *self) {
    for (; self->filled_bvh < BVH_COUNT; self->filled_bvh++, self->progress = 0) {
        uint32_t bvh = self->filled_bvh;
        if (self->rebuilds[bvh]) {
            self->progress = self->arrival_count;
            return rebuild(self, bvh, insert_arrivals);
        }
        for (uint32_t inserted = 0; self->progress < self->arrival_count;) {
            if (inserted >= CHANGES_PER_SLICE)
                return then(self, insert_arrivals);
            aabb aabbs[WIDTH];
            uint32_t count = vl_arrival_aabbs(self, bvh, &self->progress, aabbs);
            for (uint32_t i = 0; i < count; i++)
                vl_bvh_insert(self, bvh, &aabbs[i]);
            inserted += count;
        }
    }
    self->arrival_count = 0;
    return then(self, reinsert_escaped);
}

// All of them leave before any object is put in, since the boxes that they stretch would mislead it.
static phase take_out_escaped(commit *self) {
    for (uint32_t first = self->escapee_count; self->progress < self->dirty_leaf_count; self->progress++) {
        uint32_t leaf = ((const uint32_t *)self->dirty_leaves.data)[self->progress];
        if (self->escapee_count - first >= CHANGES_PER_SLICE)
            return then(self, take_out_escaped);
        uint32_t bvh = branch_at(self->world, leaf)->bvh;
        if (branch_at(self->world, leaf)->escaped && !self->rebuilds[bvh] && !is_scattered(self, bvh))
            self->escapee_count += vl_take_out_escaped(self, leaf, (aabb *)self->escapees.data + self->escapee_count);
    }
    self->progress = 0;
    return then(self, insert_arrivals);
}

static phase refit_upper_levels(commit *self) {
    volley_world *world = self->world;
    vl_refit_upper_levels(self);
    vl_note_refitted_level(self);
    for (uint32_t i = 0; i < self->dirty_leaf_count; i++) {
        const branch *leaf = branch_at(world, ((const uint32_t *)self->dirty_leaves.data)[i]);
        self->escaped_counts[leaf->bvh] += count_bits(leaf->escaped);
    }
    size_t count = 0, nodes = self->promised_nodes;
    for (uint32_t bvh = 0; bvh < BVH_COUNT; bvh++) {
        size_t moved = self->rebuilds[bvh] || is_scattered(self, bvh) ? 0 : self->escaped_counts[bvh];
        count += moved;
        // With room to spare, so that a later frame in which a few more escape allocates nothing.
        nodes += moved ? nodes_to_insert(world, bvh, moved + moved / 2 + 4 * (size_t)WIDTH) : 0;
    }
    size_t copies = copies_for(world, count + self->arrival_count);
    if (!count || !vl_buffer_reserve(&world->allocator, &self->escapees, count + WIDTH * WIDTH, sizeof(aabb)) ||
        !vl_reserve_nodes(world, nodes, copies))
        return then(self, insert_arrivals);
    self->promised_nodes = nodes;
    self->promised_copies = copies;
    return then(self, take_out_escaped);
}

static void refit_slice(void *owner, uint32_t slice) {
    commit *self = owner;
    size_t first = (size_t)slice * LEAVES_PER_SLICE, end = min_size(first + LEAVES_PER_SLICE, self->dirty_leaf_count);
    for (size_t i = first; i < end; i++)
        vl_refit_leaf(self, ((const uint32_t *)self->dirty_leaves.data)[i]);
}

static phase apply_edits(commit *self) {
    if (vl_apply_edits(self))
        return then(self, apply_edits);
    self->step = refit_upper_levels;
    return (phase){refit_slice, (uint32_t)(self->dirty_leaf_count / LEAVES_PER_SLICE + 1),
                   self->dirty_leaf_count >= LEAVES_WORTH_SHARING};
}

static size_t nodes_needed(commit *self) {
    const volley_world *world = self->world;
    size_t needed = 0;
    for (uint32_t bvh = 0; bvh < BVH_COUNT; bvh++) {
        size_t adds = self->stats.adds[bvh], objects = world->draft.object_counts[bvh];
        self->rebuilds[bvh] = adds > objects / 2 + WIDTH;
        needed +=
            self->rebuilds[bvh] ? nodes_to_rebuild(world, bvh, objects + adds) : nodes_to_insert(world, bvh, adds);
    }
    return needed;
}

static bool reserve_memory(commit *self) {
    volley_world *world = self->world;
    const edit_statistics *stats = &self->stats;
    snapshot *draft = &world->draft;
    const pool *pool = &world->pool;
    if (!vl_world_open_draft(world, stats->retiring))
        return false;
    size_t nodes = nodes_needed(self), live_nodes = world->branch_count - world->free_branch_count;
    size_t adds = stats->adds[LEVEL_BVH] + stats->adds[OTHER_BVH], aabbs = 0;
    for (uint32_t bvh = 0; bvh < BVH_COUNT; bvh++)
        aabbs = max_size(aabbs, self->rebuilds[bvh] ? draft->object_counts[bvh] + stats->adds[bvh] + WIDTH : 0);
    self->doubled = adds > (size_t)draft->object_counts[LEVEL_BVH] + draft->object_counts[OTHER_BVH] + 256;

    uint32_t hot_pages = (uint32_t)divide_up(stats->index_count, 1u << HOT_SHIFT);
    uint32_t cold_pages = (uint32_t)divide_up(stats->index_count, COLD_PER_PAGE), bucket_pages;
    uint32_t word_pages = (uint32_t)divide_up(stats->index_count, 1u << WORD_SHIFT);
    size_t entity_writes = vl_entities_writes(world, stats->entity_adds, &bucket_pages) + stats->entity_removals;
    size_t blocks = vl_table_blocks_needed(&draft->hot, pool, hot_pages, stats->edits + stats->entity_adds) +
                    vl_table_blocks_needed(&draft->cold, pool, cold_pages, stats->cold_edits + entity_writes) +
                    vl_table_blocks_needed(&draft->buckets, pool, bucket_pages, entity_writes) +
                    vl_table_blocks_needed(&draft->generations, pool, word_pages, adds);
    self->promised_nodes = nodes;
    self->promised_copies = copies_for(world, stats->bvh_edits);
    if (!vl_reserve_nodes(world, nodes, blocks + self->promised_copies) ||
        !vl_buffer_reserve(&world->allocator, &self->dirty_leaves, min_size(live_nodes, stats->bvh_edits),
                           sizeof(uint32_t)) ||
        (adds && !vl_buffer_reserve(&world->allocator, &self->arrivals, adds, sizeof(volley_object))) ||
        (aabbs && !vl_buffer_reserve(&world->allocator, &self->aabbs, aabbs, sizeof(aabb))))
        return false;
    vl_table_grow(&draft->hot, &world->pool, hot_pages);
    vl_table_grow(&draft->cold, &world->pool, cold_pages);
    vl_table_grow(&draft->generations, &world->pool, word_pages);
    draft->index_count = stats->index_count;
    draft->nodes_touched = 0;
    return true;
}

static phase check_edits(commit *self) {
    if (vl_check_edits(self))
        return then(self, check_edits);
    if (!self->status && !reserve_memory(self)) {
        self->status = VOLLEY_ERROR_OUT_OF_MEMORY;
        vl_world_close_draft(self->world);
    }
    if (self->status) {
        vl_undo_checks(self);
        return (phase){0};
    }
    self->cursor = (edit_cursor){0};
    self->regroup_budget = 1 + self->stats.edits / EDITS_PER_REGROUP + (self->stats.cold_edits) / WIDTH;
    self->renewal_budget = 1 + self->stats.bvh_edits / EDITS_PER_RENEWAL;
    vl_braids_begin(&self->braids, self->stats.adds);
    return then(self, apply_edits);
}

static phase plan(void *owner, volley_status *status) {
    commit *self = owner;
    phase next = self->step(self);
    *status = self->status;
    return next;
}

static void release_commit(volley_world *world) {
    commit *self = world->commit;
    buffer *buffers[] = {&self->lists, &self->dirty_leaves, &self->arrivals,
                         &self->aabbs, &self->escapees,     &self->braids.strands};
    vl_braids_release_scratch(&self->braids);
    for (size_t i = 0; i < COUNT_OF(buffers); i++)
        vl_buffer_release(&world->allocator, buffers[i]);
    vl_release(&world->allocator, self, sizeof *self);
}

static volley_status take_lists(commit *self, volley_edits *const *lists, size_t count) {
    volley_world *world = self->world;
    if (!vl_buffer_reserve(&world->allocator, &self->lists, count + 1, sizeof(volley_edits *)))
        return VOLLEY_ERROR_OUT_OF_MEMORY;
    volley_edits **taken = self->lists.data;
    for (size_t i = 0; i <= count; i++) {
        taken[i] = i ? lists[i - 1] : &world->own_edits;
        if (!taken[i])
            return VOLLEY_ERROR_NULL_ARGUMENT;
        if (taken[i]->world != world)
            return VOLLEY_ERROR_WRONG_WORLD;
        taken[i]->failed_at = 0;
    }
    // Every list was just marked, so one that is found unmarked has come up before.
    volley_status status = VOLLEY_OK;
    for (size_t i = 0; i <= count; i++) {
        status = taken[i]->failed_at ? VOLLEY_ERROR_DUPLICATE : status;
        taken[i]->failed_at = SIZE_MAX;
    }
    self->list_count = count + 1;
    return status;
}

static volley_status prepare(volley_world *world, volley_edits *const *lists, size_t count) {
    if (!world->commit) {
        world->commit = vl_allocate_zeroed(&world->allocator, sizeof(commit));
        world->release_commit = release_commit;
        if (!world->commit)
            return VOLLEY_ERROR_OUT_OF_MEMORY;
    }
    commit *self = world->commit;
    self->world = self->braids.world = world;
    self->braids.plan.allocator = &world->allocator;
    self->kernels = world->draft.kernels;
    self->step = check_edits;
    self->status = VOLLEY_OK;
    self->cursor = (edit_cursor){0};
    self->stats = (edit_statistics){.index_count = world->draft.index_count};
    self->awaits_adds =
        vl_slots_taken(&world->slots) != world->draft.object_counts[LEVEL_BVH] + world->draft.object_counts[OTHER_BVH];
    self->dirty_leaf_count = self->arrival_count = self->progress = self->filled_bvh = 0;
    memset(self->escaped_counts, 0, sizeof self->escaped_counts);
    memset(self->dirty_branches, 0xff, sizeof self->dirty_branches);
    return take_lists(self, lists, count);
}

volley_status volley_world_begin_commit(volley_world *world, volley_edits *const *lists, size_t count,
                                        const volley_job_desc *desc, volley_job **job) {
    if (!world || !job || (count && !lists))
        return VOLLEY_ERROR_NULL_ARGUMENT;
    TRY(vl_job_reserve(&world->job, desc));
    volley_status status = prepare(world, lists, count);
    if (status) {
        vl_job_abandon(&world->job);
        return status;
    }
    *job = &world->job;
    vl_job_start(&world->job, plan, world->commit);
    return VOLLEY_OK;
}

volley_status volley_world_commit_lists(volley_world *world, volley_edits *const *lists, size_t count) {
    volley_job *job;
    TRY(volley_world_begin_commit(world, lists, count, &vl_blocking_call, &job));
    return vl_workers_run(&world->workers, job);
}

volley_status volley_world_commit(volley_world *world) {
    return volley_world_commit_lists(world, NULL, 0);
}
