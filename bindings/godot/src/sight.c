// Observers and targets. They share one range of ids, which the script hands out.
#include "mirror.h"
#include <string.h>

// Both kinds of item have their node, and then a struct that starts with the id.
static size_t place_of(const list *items, size_t item_size, uint32_t id) {
    _Static_assert(offsetof(watcher, observer.id) == offsetof(watched, target.id), "The ids lie alike");
    size_t place = 0;
    while (place < items->count &&
           *(const uint32_t *)((const char *)items->items + place * item_size + offsetof(watcher, observer.id)) != id)
        place++;
    return place;
}

static void *find_or_add(list *items, size_t item_size, uint32_t id) {
    size_t place = place_of(items, item_size, id);
    if (!list_reserve(items, place + 1, item_size))
        return NULL;
    items->count += place == items->count;
    return (char *)items->items + place * item_size;
}

static void forget(list *items, size_t item_size, uint32_t id) {
    size_t place = place_of(items, item_size, id);
    if (place < items->count)
        memmove((char *)items->items + place * item_size, (char *)items->items + --items->count * item_size, item_size);
}

int64_t set_observer(mirror *self, arguments given) {
    watcher *kept = find_or_add(&self->watchers, sizeof *kept, (uint32_t)whole_at(given, 0));
    if (kept)
        *kept = (watcher){(uint64_t)whole_at(given, 1),
                          {.id = (uint32_t)whole_at(given, 0),
                           .entity = (uint32_t)whole_at(given, 2),
                           .teams = (uint32_t)whole_at(given, 3),
                           .mask = (uint32_t)whole_at(given, 4),
                           .range = number_at(given, 5),
                           .field_of_view = number_at(given, 6),
                           .vertical_field_of_view = number_at(given, 7),
                           .near_range = number_at(given, 8)}};
    return 0;
}

int64_t set_target(mirror *self, arguments given) {
    size_t count;
    const volley_vec3 *points = elements_of(given[4], &count);
    watched *kept = find_or_add(&self->watched, sizeof *kept, (uint32_t)whole_at(given, 0));
    if (!kept)
        return -1;
    count = count < VOLLEY_MAX_TARGET_POINTS ? count : VOLLEY_MAX_TARGET_POINTS;
    kept->node = (uint64_t)whole_at(given, 1);
    kept->target = (volley_target){(uint32_t)whole_at(given, 0), (uint32_t)whole_at(given, 2),
                                   (uint32_t)whole_at(given, 3), (uint32_t)count};
    for (size_t i = 0; i < count; i++)
        kept->points[i] = points[i];
    return 0;
}

int64_t forget_sight_id(mirror *self, arguments given) {
    forget(&self->watchers, sizeof(watcher), (uint32_t)whole_at(given, 0));
    forget(&self->watched, sizeof(watched), (uint32_t)whole_at(given, 0));
    return 0;
}

// A node looks along its -z, with its y up.
static size_t place_observers(const mirror *self, volley_observer *observers) {
    size_t count = 0;
    for (size_t i = 0; i < self->watchers.count; i++) {
        const watcher *each = (const watcher *)self->watchers.items + i;
        GDExtensionObjectPtr node = node_in_tree(each->node);
        if (!node || !each->observer.teams)
            continue;
        transform3d at = global_transform_of(node);
        observers[count] = each->observer;
        observers[count].eye = at.origin;
        observers[count].facing = (volley_vec3){-at.rows[0][2], -at.rows[1][2], -at.rows[2][2]};
        observers[count++].up = (volley_vec3){at.rows[0][1], at.rows[1][1], at.rows[2][1]};
    }
    return count;
}

static size_t place_targets(const mirror *self, volley_target *targets) {
    size_t count = 0;
    for (size_t i = 0; i < self->watched.count; i++) {
        watched *each = (watched *)self->watched.items + i;
        GDExtensionObjectPtr node = node_in_tree(each->node);
        if (!node || !each->target.team)
            continue;
        transform3d at = global_transform_of(node);
        for (uint32_t k = 0; k < each->target.point_count; k++)
            each->in_world[k] = transform_point(&at, each->points[k]);
        targets[count] = each->target;
        targets[count++].points = each->in_world;
    }
    return count;
}

static void write_pairs(GDExtensionConstVariantPtr packed, const volley_sighting *pairs, size_t count) {
    uint32_t *ids = resized(packed, 2 * count);
    for (size_t i = 0; ids && i < count; i++) {
        ids[2 * i] = pairs[i].observer;
        ids[2 * i + 1] = pairs[i].target;
    }
}

// Lists the pairs that came into sight, and those that left it.
int64_t update_sight(mirror *self, arguments given) {
    volley_observer *observers = list_reserve(&self->requests, self->watchers.count, sizeof *observers);
    volley_target *targets = list_reserve(&self->more_requests, self->watched.count, sizeof *targets);
    const volley_view *view;
    if (!observers || !targets || !succeeded(volley_world_acquire_view(self->world, &view), "sight"))
        return -1;
    volley_sight_frame frame =
        volley_sight_frame_of(observers, place_observers(self, observers), targets, place_targets(self, targets));
    volley_sight_results results = {.size = sizeof results};
    frame.filter_flags = VOLLEY_SKIP_INSIDE;
    if (succeeded(volley_sight_update(self->sight, view, &frame), "sight") &&
        succeeded(volley_sight_get_results(self->sight, &results), "sight")) {
        write_pairs(given[0], results.entered, results.entered_count);
        write_pairs(given[1], results.left, results.left_count);
    }
    volley_view_release(view);
    return 0;
}
