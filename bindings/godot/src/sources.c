// Follows the nodes that have collision. Godot has no signal for most of what can happen to one, so each is looked at
// in every sync.
#include "mirror.h"
#include <stdlib.h>
#include <string.h>

enum { DISABLE_MODE_REMOVE = 0 };

static source *source_at(const mirror *self, int64_t number) {
    source *found = (size_t)number < self->sources.count ? (source *)self->sources.items + number : NULL;
    return found && found->node ? found : NULL;
}

// The script says which place is free.
int64_t add_source(mirror *self, arguments given) {
    size_t place = (size_t)whole_at(given, 0);
    if (place > self->sources.count || source_at(self, (int64_t)place) ||
        !list_reserve(&self->sources, place + 1, sizeof(source)))
        return -1;
    self->sources.count += place == self->sources.count;
    source *made = (source *)self->sources.items + place;
    *made = (source){(uint64_t)whole_at(given, 1), (uint64_t)whole_at(given, 2), (uint64_t)whole_at(given, 3),
                     (source_kind)whole_at(given, 4), (uint32_t)whole_at(given, 5)};
    made->addresses[0] = godot.object_get_instance_from_id(made->node);
    made->addresses[1] = godot.object_get_instance_from_id(made->body);
    return 0;
}

// It stays disabled until the next sync has placed it.
int64_t add_part(mirror *self, arguments given) {
    source *owner = source_at(self, whole_at(given, 0));
    size_t number = (size_t)whole_at(given, 1);
    if (!owner || number >= self->shapes.count || !list_reserve(&owner->parts, owner->parts.count + 1, sizeof(part)))
        return -1;
    const mirrored_shape *shape = (const mirrored_shape *)self->shapes.items + number;
    part made = {.local = transform_product(value_in(given[2]), &shape->local), .is_round = shape->is_round};
    volley_object_desc desc = {.size = sizeof desc,
                               .shape = shape->shape,
                               .flags = VOLLEY_OBJECT_DISABLED | (truth_at(given, 3) ? VOLLEY_OBJECT_LEVEL : 0),
                               .entity = owner->entity};
    if (!succeeded(volley_world_add(self->world, &desc, &made.handle), "adding a shape"))
        return -1;
    if (!list_reserve(&self->bodies, (size_t)made.handle.index + 1, sizeof(uint64_t))) {
        (void)volley_world_remove(self->world, made.handle);
        return -1;
    }
    ((uint64_t *)self->bodies.items)[made.handle.index] = owner->body;
    ((part *)owner->parts.items)[owner->parts.count++] = made;
    owner->is_placed = false;
    return 0;
}

int64_t remove_source(mirror *self, arguments given) {
    source *gone = source_at(self, whole_at(given, 0));
    if (!gone)
        return -1;
    if (gone->parts.count)
        (void)succeeded(volley_edits_remove(volley_world_edits(self->world), gone->parts.count,
                                            VOLLEY_MEMBER((part *)gone->parts.items, handle)),
                        "removing a shape");
    free(gone->parts.items);
    *gone = (source){0};
    return 0;
}

void free_sources(mirror *self) {
    for (size_t i = 0; i < self->sources.count; i++)
        free(((source *)self->sources.items)[i].parts.items);
}

// 0 if it takes no part in collision just now. While the tree is paused nothing can process, disabled or not.
static uint32_t layer_of(const source *each, GDExtensionObjectPtr node, bool is_paused) {
    if (each->kind == OF_GRID_MAP)
        return (uint32_t)ask_node(node, GRID_MAP_LAYER);
    if (each->kind == OF_CSG)
        return ask_node(node, CSG_USES_COLLISION) ? (uint32_t)ask_node(node, CSG_LAYER) : 0;
    GDExtensionObjectPtr body = godot.object_get_instance_from_id(each->body);
    if (!body || ask_node(node, each->kind == OF_SHAPE_NODE ? SHAPE_IS_DISABLED : POLYGON_IS_DISABLED) ||
        (!is_paused && !ask_node(body, CAN_PROCESS) && ask_node(body, BODY_DISABLE_MODE) == DISABLE_MODE_REMOVE))
        return 0;
    return (uint32_t)ask_node(body, BODY_LAYER);
}

static volley_status place_part(volley_edits *edits, const source *owner, const part *each) {
    const volley_array object = VOLLEY_REPEAT(&each->handle);
    volley_object_desc placed;
    transform3d whole = transform_product(&owner->transform, &each->local);
    bool is_enabled = owner->layer && split_transform(&whole, each->is_round, &placed);
    volley_status status = volley_edits_set_enabled(edits, 1, object, VOLLEY_REPEAT(&is_enabled));
    if (status || !is_enabled)
        return status;
    status = volley_edits_set_contents(edits, 1, object, VOLLEY_REPEAT(&owner->layer));
    status = status ? status : volley_edits_set_scales(edits, 1, object, VOLLEY_REPEAT(&placed.scale));
    return status ? status
                  : volley_edits_set_poses(edits, 1, object, VOLLEY_REPEAT(&placed.position),
                                           VOLLEY_REPEAT(&placed.rotation));
}

// A sync mostly waits for the nodes' memory, which the rest of the frame has pushed out of the cache.
enum { FETCHED_AHEAD = 3, FETCHED_BYTES = 1024 };

static void prefetch_source(const source *each) {
#ifdef __GNUC__
    for (size_t offset = 0; each->addresses[0] && each->addresses[1] && offset < FETCHED_BYTES; offset += 64) {
        __builtin_prefetch(each->addresses[0] + offset);
        __builtin_prefetch(each->addresses[1] + offset);
    }
#else
    (void)each;
#endif
}

// Returns how many nodes have been given another shape, and lists their instance ids. It commits only if there are
// none.
int64_t sync_sources(mirror *self, arguments given) {
    size_t reshaped = 0;
    bool is_paused = truth_at(given, 0);
    for (size_t i = 0; i < self->sources.count; i++) {
        source *each = (source *)self->sources.items + i;
        if (i + FETCHED_AHEAD < self->sources.count)
            prefetch_source(each + FETCHED_AHEAD);
        GDExtensionObjectPtr node = each->node ? node_in_tree(each->node) : NULL;
        if (node && each->kind == OF_SHAPE_NODE && shape_id_of(node) != each->resource) {
            uint64_t *ids = resized(given[1], reshaped + 1);
            if (ids)
                ids[reshaped++] = each->node;
        }
        uint32_t layer = node ? layer_of(each, node, is_paused) : 0;
        transform3d transform = layer ? global_transform_of(node) : each->transform;
        if (each->is_placed && layer == each->layer &&
            memcmp((const char *)&transform, (const char *)&each->transform, sizeof transform) == 0)
            continue;
        each->layer = layer;
        each->transform = transform;
        each->is_placed = true;
        for (size_t k = 0; k < each->parts.count; k++)
            each->is_placed &=
                succeeded(place_part(volley_world_edits(self->world), each, (const part *)each->parts.items + k),
                          "moving a shape");
    }
    if (!reshaped)
        (void)succeeded(volley_world_commit(self->world), "updating the world");
    return (int64_t)reshaped;
}
