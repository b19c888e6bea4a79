// The state behind a VolleyWorld3D. Its scripts decide what to mirror, and this follows the nodes and answers queries.
#ifndef VOLLEY_GODOT_MIRROR_H
#define VOLLEY_GODOT_MIRROR_H

#include "godot.h"

typedef struct list {
    void *items;
    size_t count, bytes;
} list;

// Makes room for `count` items, and keeps those that it has. Null after reporting a failure.
void *list_reserve(list *self, size_t count, size_t item_size);

// A shape resource, as Volley has it.
typedef struct mirrored_shape {
    volley_shape *shape; // Null if the place is free
    transform3d local;   // From Volley's frame for it to Godot's
    bool is_round;
} mirrored_shape;

typedef enum source_kind { OF_SHAPE_NODE, OF_POLYGON_NODE, OF_GRID_MAP, OF_CSG } source_kind;

// One object of a source.
typedef struct part {
    volley_object handle;
    transform3d local; // To its node
    bool is_round;
} part;

// A node that has collision, with what it was like at the last sync.
typedef struct source {
    uint64_t node, body, resource; // Instance ids. `node` is 0 if the place is free
    source_kind kind;
    uint32_t entity, layer; // The layer is 0 while it is disabled
    bool is_placed;
    transform3d transform;
    list parts;
    const char *addresses[2]; // Of the node and the body. They may have been freed, so these are only to prefetch
} source;

typedef struct watcher {
    uint64_t node;
    volley_observer observer;
} watcher;

typedef struct watched {
    uint64_t node;
    volley_target target;
    volley_vec3 points[VOLLEY_MAX_TARGET_POINTS], in_world[VOLLEY_MAX_TARGET_POINTS];
} watched;

typedef struct mirror {
    volley_world *world;
    volley_batch *batch;
    volley_sight *sight;
    list shapes, sources;
    list bodies; // uint64_t: for each object's index, the instance id of its collider
    list watchers, watched;
    list requests, results, more_requests;
} mirror;

// The methods of the class. extension.c lists their arguments.
typedef int64_t method(mirror *self, arguments given);
method make_rounded_box, make_hull, make_mesh, make_heightmap, free_shape;
method add_source, add_part, remove_source, sync_sources;
method are_clear, cast;
method set_observer, set_target, forget_sight_id, update_sight;

void free_sources(mirror *self);

// transform.c
extern const transform3d identity;
transform3d transform_product(const transform3d *outer, const transform3d *inner);
volley_vec3 transform_point(const transform3d *by, volley_vec3 point);

// Splits a transform into a pose and a scale. Shear is dropped, and a round shape gets the mean scale. False if it
// flattens the shape or is out of range.
bool split_transform(const transform3d *transform, bool is_round, volley_object_desc *into);

#endif
