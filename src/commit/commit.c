// A commit as a job. Its steps are in the table at the end, and come in that order here. Each does a bounded piece of
// work, and returns whether it is done.
#include "commit/commit.h"
#include "core/check.h"
#include <volley/cooked.h>

enum {
    LEAVES_PER_SLICE = 256,
    LEAVES_WORTH_SHARING = 8192,
    OBJECTS_WORTH_SHARING = 8192,
    CHANGES_PER_SLICE = 512,
};

// ---- Everything that can fail

// The most nodes that rebuilding takes beyond those that it frees, if the edits leave up to that many objects.
static size_t nodes_to_rebuild(const volley_world *world, uint32_t bvh, size_t objects) {
    size_t needed = vl_most_nodes_for(objects),
           freed = world->node_pool.frozen ? 0 : world->draft.object_counts[bvh] / WIDTH;
    return needed > freed ? needed - freed : 0;
}

static bool reserve_rtrees(commit *self) {
    volley_world *world = self->world;
    const edit_statistics *stats = &self->stats;
    rtrees *trees = &self->trees;
    const size_t adds = stats->adds[LEVEL_BVH] + stats->adds[OTHER_BVH],
                 live_nodes = world->branch_count - world->free_branch_count;
    size_t aabbs = 0;
    trees->promised_nodes = 0;
    for (uint32_t bvh = 0; bvh < BVH_COUNT; bvh++) {
        const size_t objects = world->draft.object_counts[bvh];
        self->rebuilds[bvh] = stats->adds[bvh] > objects / 2 + 2 * (size_t)WIDTH;
        trees->promised_nodes += self->rebuilds[bvh] ? nodes_to_rebuild(world, bvh, objects + stats->adds[bvh])
                                                     : nodes_to_insert(world, bvh, stats->adds[bvh]);
        aabbs = max_size(aabbs, self->rebuilds[bvh] ? objects + stats->adds[bvh] + WIDTH : 0);
    }
    // Any edit takes an object out of its region, which its leaf has to say.
    trees->promised_copies = copies_for(world, self->regions.count ? stats->edits : stats->bvh_edits);
    return vl_reserve_nodes(world, trees->promised_nodes, trees->promised_copies) &&
           vl_buffer_reserve(&world->allocator, &trees->dirty_leaves, min_size(live_nodes, stats->bvh_edits),
                             sizeof(uint32_t)) &&
           (!adds || vl_buffer_reserve(&world->allocator, &trees->arrivals, adds, sizeof(volley_object))) &&
           (!aabbs || vl_buffer_reserve(&world->allocator, &trees->aabbs, aabbs, sizeof(aabb)));
}

static bool grow_tables(commit *self) {
    volley_world *world = self->world;
    const edit_statistics *stats = &self->stats;
    snapshot *draft = &world->draft;
    pool *pages = &world->pool;
    uint32_t hot_pages = (uint32_t)divide_up(stats->index_count, 1u << HOT_SHIFT);
    uint32_t cold_pages = (uint32_t)divide_up(stats->index_count, COLD_PER_PAGE), bucket_pages;
    uint32_t word_pages = (uint32_t)divide_up(stats->index_count, 1u << WORD_SHIFT);
    size_t entity_writes = vl_entities_writes(world, stats->entity_adds, &bucket_pages) + stats->entity_removals;
    if (!vl_pool_reserve(
            pages, vl_table_blocks_needed(&draft->hot, pages, hot_pages, stats->edits + stats->entity_adds) +
                       vl_table_blocks_needed(&draft->cold, pages, cold_pages, stats->cold_edits + entity_writes) +
                       vl_table_blocks_needed(&draft->buckets, pages, bucket_pages, entity_writes) +
                       vl_table_blocks_needed(&draft->generations, pages, word_pages,
                                              stats->adds[LEVEL_BVH] + stats->adds[OTHER_BVH])))
        return false;
    vl_table_grow(&draft->hot, pages, hot_pages);
    vl_table_grow(&draft->cold, pages, cold_pages);
    vl_table_grow(&draft->generations, pages, word_pages);
    draft->index_count = stats->index_count;
    return true;
}

static bool check(commit *self) {
    volley_world *world = self->world;
    const edit_statistics *stats = &self->stats;
    if (vl_check_edits(self))
        return false;
    if (!self->status && !(vl_world_open_draft(world, stats->retiring) && reserve_rtrees(self) && grow_tables(self))) {
        self->status = VOLLEY_ERROR_OUT_OF_MEMORY;
        vl_world_close_draft(world);
    }
    if (self->status) {
        vl_undo_checks(self);
        return true;
    }
    world->draft.nodes_touched = 0;
    self->cursor = (edit_cursor){0};
    self->doubled = stats->adds[LEVEL_BVH] + stats->adds[OTHER_BVH] >
                    (size_t)world->draft.object_counts[LEVEL_BVH] + world->draft.object_counts[OTHER_BVH] + 256;
    vl_begin_merging(&self->regions, stats->adds);
    return true;
}

// ---- The objects and their boxes

static void refit_slice(void *owner, uint32_t slice) {
    rtrees *trees = &((commit *)owner)->trees;
    size_t first = (size_t)slice * LEAVES_PER_SLICE, end = min_size(first + LEAVES_PER_SLICE, trees->dirty_leaf_count);
    for (size_t i = first; i < end; i++)
        vl_refit_leaf(trees, ((const uint32_t *)trees->dirty_leaves.data)[i]);
}

static bool apply(commit *self) {
    if (vl_apply_edits(self))
        return false;
    const uint32_t leaves = self->trees.dirty_leaf_count;
    self->slices = (phase){refit_slice, leaves / LEAVES_PER_SLICE + 1, leaves >= LEAVES_WORTH_SHARING};
    return true;
}

// Past this share of its objects, building a BVH anew is less work than inserting each of them again.
static bool is_scattered(const commit *self, uint32_t bvh) {
    return self->trees.stray_counts[bvh] > self->world->draft.object_counts[bvh] / 4 + 2 * WIDTH;
}

static bool keeps_strays(const commit *self, uint32_t bvh) {
    return self->rebuilds[bvh] || is_scattered(self, bvh);
}

// If there is no memory to insert the strays again, they stay where they are.
static bool count_strays(commit *self) {
    volley_world *world = self->world;
    rtrees *trees = &self->trees;
    vl_note_refitted_level(self);
    vl_count_strays(trees);
    size_t count = 0, nodes = trees->promised_nodes;
    for (uint32_t bvh = 0; bvh < BVH_COUNT; bvh++) {
        const size_t moved = keeps_strays(self, bvh) ? 0 : trees->stray_counts[bvh];
        count += moved;
        // With room to spare, so that a later frame in which a few more stray allocates nothing.
        nodes += moved ? nodes_to_insert(world, bvh, moved + moved / 2 + 64) : 0;
    }
    const size_t copies = copies_for(world, count + trees->arrival_count);
    if (count && vl_buffer_reserve(&world->allocator, &trees->strays, count + 256, sizeof(aabb)) &&
        vl_reserve_nodes(world, nodes, copies)) {
        trees->promised_nodes = nodes;
        trees->promised_copies = copies;
    } else {
        trees->dirty_leaf_count = 0;
    }
    return true;
}

// They leave before the levels above are refitted, or the boxes that they have grown would mislead the insertions.
static bool take_out_strays(commit *self) {
    rtrees *trees = &self->trees;
    for (uint32_t first = trees->stray_count; self->progress < trees->dirty_leaf_count; self->progress++) {
        if (trees->stray_count - first >= CHANGES_PER_SLICE)
            return false;
        const uint32_t leaf = ((const uint32_t *)trees->dirty_leaves.data)[self->progress];
        if (branch_at(self->world, leaf)->strays && !keeps_strays(self, branch_at(self->world, leaf)->bvh))
            vl_take_out_strays(trees, leaf);
    }
    return true;
}

static bool refit(commit *self) {
    vl_refit_upper_levels(&self->trees);
    vl_note_wear(&self->trees, self->stats.bvh_edits);
    return true;
}

// ---- The shape of the R-trees

static void sort_slice(void *owner, uint32_t slice) {
    vl_rebuild_sort(&((commit *)owner)->trees, slice);
}

// Called once to have the step's BVH sorted, and again to link it. Returns whether it has.
static bool rebuild(commit *self) {
    rtrees *trees = &self->trees;
    if ((self->is_sorting = !self->is_sorting)) {
        trees->rebuilt_bvh = self->bvh;
        trees->stray_counts[self->bvh] = 0;
        const uint32_t slices = vl_rebuild_gather(trees);
        self->slices = (phase){sort_slice, slices, trees->aabb_count >= OBJECTS_WORTH_SHARING};
        return false;
    }
    vl_rebuild_link(trees);
    return true;
}

// `progress` runs over the arrivals once for each BVH.
static bool insert_arrivals(commit *self) {
    rtrees *trees = &self->trees;
    for (; self->bvh < BVH_COUNT; self->bvh++, self->progress = 0) {
        if (self->rebuilds[self->bvh] && !rebuild(self))
            return false;
        for (uint32_t inserted = 0; !self->rebuilds[self->bvh] && self->progress < trees->arrival_count;) {
            if (inserted >= CHANGES_PER_SLICE)
                return false;
            aabb aabbs[WIDTH];
            const uint32_t count = vl_arrival_aabbs(trees, self->bvh, &self->progress, aabbs);
            for (uint32_t i = 0; i < count; i++)
                vl_bvh_insert(trees, self->bvh, 0, &aabbs[i]);
            inserted += count;
        }
    }
    trees->arrival_count = 0;
    return true;
}

static bool insert_strays(commit *self) {
    rtrees *trees = &self->trees;
    for (uint32_t moved = 0; trees->stray_count > 0; moved++) {
        if (moved == CHANGES_PER_SLICE)
            return false;
        const aabb *object = (const aabb *)trees->strays.data + --trees->stray_count;
        vl_bvh_insert(trees, bvh_of(hot_at(&self->world->draft, object->child & CHILD_INDEX)), 0, object);
    }
    trees->promised_nodes = trees->promised_copies = 0;
    return true;
}

static void swap_buffers(buffer *a, buffer *b) {
    const buffer first = *a;
    *a = *b;
    *b = first;
}

// Edits that have been applied are needed no more, so a list's memory can serve if it is large enough.
static bool find_room_for_aabbs(commit *self, size_t count) {
    for (size_t list = 0; list < self->list_count; list++) {
        buffer *runs = &((volley_edits **)self->lists.data)[list]->runs;
        if (runs->bytes / sizeof(aabb) >= count) {
            swap_buffers(&self->trees.aabbs, self->borrowed_from = runs);
            return true;
        }
    }
    return vl_buffer_reserve(&self->world->allocator, &self->trees.aabbs, count, sizeof(aabb));
}

static bool rebuild_scattered(commit *self) {
    volley_world *world = self->world;
    for (; self->bvh < BVH_COUNT; self->bvh++) {
        if (!self->is_sorting &&
            !(is_scattered(self, self->bvh) &&
              vl_reserve_nodes(world, nodes_to_rebuild(world, self->bvh, world->draft.object_counts[self->bvh]), 0) &&
              find_room_for_aabbs(self, world->draft.object_counts[self->bvh] + WIDTH)))
            continue;
        if (!rebuild(self))
            return false;
        if (self->borrowed_from)
            swap_buffers(&self->trees.aabbs, self->borrowed_from);
        self->borrowed_from = NULL;
    }
    return true;
}

static bool renew(commit *self) {
    vl_drop_lone_roots(self->world);
    return !vl_renew_next(&self->trees);
}

// ---- The regions, and the view

static void merge_slice(void *owner, uint32_t slice) {
    vl_run_merging_slice(&((commit *)owner)->regions, slice);
}

static bool load_regions(commit *self) {
    if (self->cooked.left)
        vl_load_regions(&self->regions, &self->cooked);
    return true;
}

static bool merge(commit *self) {
    uint32_t slices = 0;
    const bool is_done = !vl_merge_next(&self->regions, &slices);
    if (slices)
        self->slices = (phase){merge_slice, slices, slices > 1, "Volley merge objects"};
    return is_done;
}

static size_t own_bytes(const commit *self) {
    const rtrees *trees = &self->trees;
    return sizeof *self + self->lists.bytes + trees->dirty_leaves.bytes + trees->arrivals.bytes + trees->aabbs.bytes +
           trees->strays.bytes + self->regions.bytes + self->regions.numbered.bytes;
}

static bool publish(commit *self) {
    volley_world *world = self->world;
    snapshot *draft = &world->draft;
    for (size_t list = 0; list < self->list_count; list++) {
        volley_edits *edits = ((volley_edits **)self->lists.data)[list];
        vl_edits_forget(edits);
        if (self->doubled)
            vl_buffer_release(&world->allocator, &edits->runs);
    }
    if (self->doubled) {
        vl_buffer_release(&world->allocator, &self->trees.aabbs);
        vl_buffer_release(&world->allocator, &self->trees.arrivals);
    }
    assert(vl_rtrees_are_valid(world) && vl_regions_are_valid(&self->regions));
    for (int which = 0; which < BVH_COUNT; which++)
        draft->bvhs[which].chunks = world->node_pool.chunks;
    draft->node_count = world->node_pool.chunk_count << CHUNK_SHIFT;
    draft->has_left_regions = self->regions.lost[LEVEL_BVH] + self->regions.lost[OTHER_BVH] > 0;
    vl_find_roots(draft, self->regions.tops, self->shape_nesting);
    draft->commit++;
    draft->bytes = own_bytes(self);
    vl_world_publish(world);
    if (world->recorder)
        world->recorder->committed(world->recorder, world->latest);
    return true;
}

static bool (*const steps[])(commit *self) = {check, apply,           count_strays,  take_out_strays,
                                              refit, insert_arrivals, insert_strays, rebuild_scattered,
                                              renew, load_regions,    merge,         publish};

static phase plan(void *owner, volley_status *status) {
    commit *self = owner;
    self->slices = planning_phase();
    if (steps[self->step](self)) {
        self->step++;
        self->progress = self->bvh = 0;
    }
    *status = self->status;
    return self->status || self->step == COUNT_OF(steps) ? (phase){0} : self->slices;
}

// ---- Beginning one

static void release_commit(volley_world *world) {
    commit *self = world->commit;
    buffer *buffers[] = {&self->lists, &self->trees.dirty_leaves, &self->trees.arrivals, &self->trees.aabbs,
                         &self->trees.strays};
    vl_release_regions(&self->regions);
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
    self->world = self->trees.world = self->regions.world = world;
    self->step = self->progress = self->bvh = 0;
    self->status = VOLLEY_OK;
    self->cooked = (cooked_reader){0};
    self->cursor = (edit_cursor){0};
    self->stats = (edit_statistics){.index_count = world->draft.index_count};
    self->awaits_adds =
        vl_slots_taken(&world->slots) != world->draft.object_counts[LEVEL_BVH] + world->draft.object_counts[OTHER_BVH];
    self->trees.dirty_leaf_count = self->trees.arrival_count = 0;
    memset(self->trees.stray_counts, 0, sizeof self->trees.stray_counts);
    memset(self->trees.wear, 0, sizeof self->trees.wear);
    memset(self->trees.dirty_branches, 0xff, sizeof self->trees.dirty_branches);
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

#define BVH_MAGIC "VOLLEYBV"

volley_status volley_world_save_bvh(const volley_world *world, void *bytes, size_t capacity, size_t *size) {
    static const regions none;
    const commit *last = world ? world->commit : NULL;
    return vl_save_cooked(BVH_MAGIC, vl_save_regions,
                          last    ? &last->regions
                          : world ? &none
                                  : NULL,
                          bytes, capacity, size);
}

volley_status volley_world_commit_with_bvh(volley_world *world, const void *bytes, size_t size) {
    cooked_reader contents;
    volley_job *job;
    TRY(vl_open_cooked(BVH_MAGIC, bytes, size, &contents));
    TRY(volley_world_begin_commit(world, NULL, 0, &vl_blocking_call, &job));
    ((commit *)world->commit)->cooked = contents;
    return vl_workers_run(&world->workers, job);
}
