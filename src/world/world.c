// The life of a world and its views.
#include "world/world.h"
#include "core/check.h"

static bool add_spare_view(volley_world *world) {
    volley_view *view = vl_allocate_zeroed(&world->allocator, sizeof *view);
    if (!view)
        return false;
    view->world = world;
    view->next = world->spare_views;
    world->spare_views = view;
    world->view_count++;
    return true;
}

// It waits for the clock to tick, so that no later world at the same address can have the same birth.
static uint64_t birth_time(void) {
    enum { MOST_READINGS = 1 << 22 };
    uint64_t birth = vl_clock();
    for (uint32_t reading = 0; reading < MOST_READINGS && vl_clock() == birth; reading++) {
    }
    return birth;
}

volley_status vl_world_create(const volley_world_desc *desc, const struct kernels *kernels, volley_world **created) {
    volley_allocator allocator;
    TRY(vl_choose_allocator(desc->allocator, &allocator));
    if (desc->flags & ~VOLLEY_WORLD_KEEP_LATEST_VIEW)
        return VOLLEY_ERROR_BAD_OPTION;
    volley_world *world = vl_allocate_zeroed(&allocator, sizeof *world);
    if (!world)
        return VOLLEY_ERROR_OUT_OF_MEMORY;
    world->allocator = allocator;
    world->slots.allocator = &world->allocator;
    world->pool = (pool){&world->allocator, sizeof(block), offsetof(block, tag)};
    world->node_pool = (pool){&world->allocator, sizeof(node_block), offsetof(node_block, tag)};
    world->own_edits = (volley_edits){.world = world, .failed_at = SIZE_MAX};
    world->keeps_latest = desc->flags & VOLLEY_WORLD_KEEP_LATEST_VIEW;
    world->draft.kernels = kernels;
    world->draft.birth = birth_time();
    for (int which = 0; which < BVH_COUNT; which++) {
        world->draft.bvhs[which] = (bvh){NULL, CHUNK_SHIFT, (1u << CHUNK_SHIFT) - 1, sizeof(node_block), NO_CHILD};
        world->draft.bounds[which] = world->draft.all_bounds = empty_aabb();
        world->roots[which] = NO_INDEX;
    }
    atomic_init(&world->references, 1);
    volley_status status = vl_workers_init(&world->workers, desc->workers, &allocator);
    vl_workers_watch(&world->workers, &world->job, "Volley commit");
    if (!status && !add_spare_view(world))
        status = VOLLEY_ERROR_OUT_OF_MEMORY;
    if (status) {
        vl_world_release(world);
        return status;
    }
    vl_world_publish(world);
    *created = world;
    return VOLLEY_OK;
}

static retired_shape *retired_at(const volley_world *world, uint32_t place) {
    return (retired_shape *)world->retired_shapes.data + place;
}

static bool shows(const volley_view *view, uint32_t index, const volley_shape *shape) {
    return view && index < view->state.index_count && hot_at(&view->state, index)->shape == shape;
}

void vl_world_retire_shape(volley_world *world, uint32_t index, volley_shape *shape) {
    volley_view *holder = world->newest_held;
    if (!shows(holder, index, shape)) {
        volley_shape_release(shape);
        return;
    }
    uint32_t place = world->free_retired_count ? world->free_retired_shape : world->retired_shape_count++;
    if (world->free_retired_count) {
        world->free_retired_shape = retired_at(world, place)->next;
        world->free_retired_count--;
    }
    *retired_at(world, place) = (retired_shape){shape, index, holder->retired_shapes};
    holder->retired_shapes = place;
}

// `older` is the next older view that is still held, or null.
static void reclaim(volley_world *world, volley_view *dropped, volley_view *older) {
    const uint64_t older_commit = older ? older->state.commit : 0;
    vl_pool_reclaim(&world->pool, dropped->retired_pages, older ? &older->retired_pages : NULL, older_commit);
    vl_pool_reclaim(&world->node_pool, dropped->retired_nodes, older ? &older->retired_nodes : NULL, older_commit);
    for (uint32_t place = dropped->retired_shapes, next; place != NO_INDEX; place = next) {
        retired_shape *retired = retired_at(world, place);
        bool inherited = older && shows(older, retired->index, retired->shape);
        uint32_t *list = inherited ? &older->retired_shapes : &world->free_retired_shape;
        next = retired->next;
        retired->next = *list;
        *list = place;
        if (!inherited) {
            volley_shape_release(retired->shape);
            world->free_retired_count++;
        }
    }
    dropped->next = world->spare_views;
    world->spare_views = dropped;
}

static bool is_held(const volley_view *view) {
    return atomic_load_explicit(&view->holds, memory_order_acquire) != 0;
}

void vl_world_retire_region(volley_world *world, region *dropped) {
    if (!world->newest_held || world->newest_held->state.commit < dropped->birth) {
        vl_release(&world->allocator, dropped, dropped->bytes);
        return;
    }
    dropped->death = world->pool.commit;
    dropped->next = world->retired_regions;
    world->retired_regions = dropped;
}

static void reclaim_regions(volley_world *world) {
    for (region **link = &world->retired_regions; *link;) {
        region *retired = *link;
        const volley_view *view = world->oldest;
        while (view->state.commit < retired->birth)
            view = view->next;
        if (view->state.commit < retired->death) {
            link = &retired->next;
        } else {
            *link = retired->next;
            vl_release(&world->allocator, retired, retired->bytes);
        }
    }
}

// Returns the newest view before the latest that is still held.
static volley_view *reclaim_dropped_views(volley_world *world) {
    volley_view *held = NULL;
    for (volley_view **link = &world->oldest; *link != world->latest;) {
        volley_view *view = *link;
        if (is_held(view)) {
            held = view;
            link = &view->next;
        } else {
            *link = view->next;
            reclaim(world, view, held);
        }
    }
    reclaim_regions(world);
    return held;
}

bool vl_world_open_draft(volley_world *world, size_t retiring) {
    volley_view *held = reclaim_dropped_views(world);
    if (!world->spare_views && !add_spare_view(world))
        return false;
    spin_acquire(&world->view_lock);
    bool shared = world->keeps_latest || is_held(world->latest);
    world->latest_in_flux = !shared;
    spin_release(&world->view_lock);
    world->newest_held = held = shared ? world->latest : held;
    world->pool.commit = world->node_pool.commit = world->draft.commit + 1;
    world->pool.frozen = world->node_pool.frozen = held ? held->state.commit : 0;
    world->pool.retired_list = held ? &held->retired_pages : NULL;
    world->node_pool.retired_list = held ? &held->retired_nodes : NULL;
    return !held || retiring <= world->free_retired_count ||
           vl_buffer_reserve(&world->allocator, &world->retired_shapes, world->retired_shape_count + retiring,
                             sizeof(retired_shape));
}

void vl_world_close_draft(volley_world *world) {
    spin_acquire(&world->view_lock);
    world->latest_in_flux = false;
    spin_release(&world->view_lock);
}

void vl_world_publish(volley_world *world) {
    volley_view *view = world->spare_views;
    world->spare_views = view->next;
    view->state = world->draft;
    view->state.bytes += sizeof *world + vl_pool_bytes(&world->pool) + vl_pool_bytes(&world->node_pool) +
                         vl_slots_bytes(&world->slots) + world->branches.bytes + world->retired_shapes.bytes +
                         world->view_count * sizeof *view;
    view->retired_pages = view->retired_nodes = view->retired_shapes = NO_INDEX;
    view->next = NULL;
    *(world->latest ? &world->latest->next : &world->oldest) = view;
    spin_acquire(&world->view_lock);
    world->latest = view;
    world->latest_in_flux = false;
    spin_release(&world->view_lock);
}

void vl_world_release(volley_world *world) {
    if (atomic_fetch_sub_explicit(&world->references, 1, memory_order_acq_rel) != 1)
        return;
    volley_allocator allocator = world->allocator;
    (void)reclaim_dropped_views(world);
    vl_release(&allocator, world->latest, sizeof(volley_view));
    for (volley_view *view = world->spare_views, *next; view; view = next) {
        next = view->next;
        vl_release(&allocator, view, sizeof *view);
    }
    for (uint32_t index = 0; index < world->draft.index_count; index++)
        volley_shape_release(hot_at(&world->draft, index)->shape);
    volley_edits_clear(&world->own_edits);
    if (world->commit)
        world->release_commit(world);
    vl_buffer_release(&allocator, &world->own_edits.runs);
    vl_buffer_release(&allocator, &world->retired_shapes);
    vl_buffer_release(&allocator, &world->branches);
    vl_slots_release(&world->slots);
    vl_pool_release(&world->pool);
    vl_pool_release(&world->node_pool);
    vl_workers_release(&world->workers, &allocator);
    vl_release(&allocator, world, sizeof *world);
}

void volley_world_destroy(volley_world *world) {
    if (world)
        vl_world_release(world);
}

volley_status volley_world_acquire_view(volley_world *world, const volley_view **view) {
    if (!world || !view)
        return VOLLEY_ERROR_NULL_ARGUMENT;
    spin_acquire(&world->view_lock);
    *view = world->latest_in_flux ? NULL : world->latest;
    volley_view_retain(*view);
    spin_release(&world->view_lock);
    return *view ? VOLLEY_OK : VOLLEY_ERROR_BUSY;
}

void volley_view_retain(const volley_view *view) {
    if (!view)
        return;
    world_retain(view->world);
    atomic_fetch_add_explicit(&((volley_view *)view)->holds, 1, memory_order_relaxed);
}

void volley_view_release(const volley_view *view) {
    if (!view)
        return;
    volley_world *world = view->world;
    atomic_fetch_sub_explicit(&((volley_view *)view)->holds, 1, memory_order_release);
    vl_world_release(world);
}
