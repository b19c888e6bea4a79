// The world: the snapshot that the next commit changes, the views of earlier ones, and the committer's own state.
#ifndef VOLLEY_WORLD_WORLD_H
#define VOLLEY_WORLD_WORLD_H

#include "threads/workers.h"
#include "world/edits.h"
#include "world/recorder.h"
#include "world/region.h"
#include "world/slots.h"
#include "world/view.h"

// A shape that an object no longer has, and a held view still shows it with.
typedef struct retired_shape {
    volley_shape *shape;
    uint32_t index, next;
} retired_shape;

struct volley_world {
    volley_job job;
    volley_allocator allocator;
    workers workers;
    atomic_size_t references; // The caller's, and one for each hold on a view and each list of edits
    slots slots;
    volley_edits own_edits;

    spin_lock view_lock; // Guards the next two
    volley_view *latest;
    bool latest_in_flux;
    bool keeps_latest;
    volley_view *oldest, *newest_held, *spare_views;
    size_t view_count;

    snapshot draft;
    pool pool, node_pool; // Of pages, and of nodes
    region *retired_regions;
    buffer retired_shapes;
    uint32_t retired_shape_count, free_retired_shape, free_retired_count;
    uint32_t entity_object_count;
    bool has_velocities;

    buffer branches; // What the committer knows of each node
    uint32_t branch_count, free_branch, free_branch_count;
    uint32_t crowded_count; // Branches that a few more children would split
    uint32_t roots[BVH_COUNT];

    recorder *recorder; // Null unless it is being captured

    struct commit *commit; // The state of the commit in progress
    void (*release_commit)(volley_world *world);
};

static inline void world_retain(volley_world *world) {
    atomic_fetch_add_explicit(&world->references, 1, memory_order_relaxed);
}

// The view of an object that is in no world has no recorder.
static inline recorder *recorder_of(const volley_view *view) {
    return view->world ? view->world->recorder : NULL;
}

volley_status vl_world_create(const volley_world_desc *desc, const struct kernels *kernels, volley_world **created);
void vl_world_release(volley_world *world);

static inline hot_data *writable_hot(volley_world *world, uint32_t index) {
    return &table_writable_page(&world->draft.hot, &world->pool, index >> HOT_SHIFT)->hot[index % (1u << HOT_SHIFT)];
}

static inline cold_data *writable_cold(volley_world *world, uint32_t index) {
    return &table_writable_page(&world->draft.cold, &world->pool, index / COLD_PER_PAGE)->cold[index % COLD_PER_PAGE];
}

static inline uint32_t *writable_word(volley_world *world, table *words, uint32_t index) {
    return &table_writable_page(words, &world->pool, index >> WORD_SHIFT)->words[index % (1u << WORD_SHIFT)];
}

// A commit opens the draft, and then either publishes it or closes it unchanged. Opening reclaims what dropped views
// held, and makes room for `retiring` shapes.
bool vl_world_open_draft(volley_world *world, size_t retiring);
void vl_world_close_draft(volley_world *world);
void vl_world_publish(volley_world *world);

// Drops an object's reference to its shape, as soon as no held view shows it.
void vl_world_retire_shape(volley_world *world, uint32_t index, volley_shape *shape);

// Frees a region that the commit in progress drops, as soon as no held view shows it.
void vl_world_retire_region(volley_world *world, region *dropped);

// The table from entities to their objects.
void vl_entities_link(volley_world *world, uint32_t index);
void vl_entities_unlink(volley_world *world, uint32_t index);

// The most cold data and buckets that linking `count` more objects writes, and the pages of buckets that it may need.
size_t vl_entities_writes(const volley_world *world, size_t count, uint32_t *bucket_pages);

#endif
