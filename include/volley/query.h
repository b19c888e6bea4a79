// What all queries share: outcomes, filters, volumes, and the description of an array of requests.
//
// A topic's header has a function for each kind of query that makes a volley_query from typed arrays. Run that here, on
// the calling thread, or in a batch (<volley/batch.h>). The bits are the same either way.
#ifndef VOLLEY_QUERY_H
#define VOLLEY_QUERY_H

#include <volley/world.h>

VOLLEY_BEGIN_DECLARATIONS

/// How one request ended. Only VOLLEY_CLEAR means that the way is free.
typedef enum volley_outcome {
    VOLLEY_NOT_REACHED = 0, ///< The batch was cancelled or ran out of time first
    VOLLEY_CLEAR = 1,       ///< Nothing blocks the move, or nothing was found
    VOLLEY_HIT = 2,         ///< Something blocks it, or something was found
    VOLLEY_INSIDE = 3,      ///< It starts in a solid or through a surface
    VOLLEY_INVALID = 4, ///< The request has a NaN, an infinity, a negative size, a stale handle or a value out of range
} volley_outcome;

/// Names an outcome.
/// @param outcome A volley_outcome.
/// @return "not-reached", "clear", "hit", "inside" or "invalid".
/// @threads Any.
VOLLEY_API const char *volley_outcome_name(uint32_t outcome);

/// Leaves out the objects of the level.
#define VOLLEY_SKIP_LEVEL 1u
/// Leaves out the primitives that the request starts in, and only those.
#define VOLLEY_SKIP_INSIDE 2u
/// A trace passes through triangles that it meets from behind.
#define VOLLEY_CULL_BACK_FACES 4u
/// The filter's list names the only objects to test, not objects to ignore.
#define VOLLEY_ONLY_LISTED 8u
/// The list of hits of a ray also has the places where it leaves solids.
#define VOLLEY_REPORT_EXITS 16u
/// A search for neighbours goes by the objects' bounds, not their shapes.
#define VOLLEY_BY_BOUNDS 32u
/// In a first-collision query, the other objects move at their own velocities.
#define VOLLEY_OTHERS_MOVE 64u
/// Leaves out the objects that have a density or an opacity.
#define VOLLEY_SKIP_TRANSLUCENT 128u
/// Only those parts of the target entity that are in the mask end the trace. Sight always works so.
#define VOLLEY_MASK_TARGET 256u
/// The filter's `objects` points to a volley_callback. volley_with_callback sets both.
#define VOLLEY_HAS_CALLBACK 512u

#define VOLLEY_MAX_LISTED 256

/// What a request can find. All zeros finds everything.
typedef struct volley_filter {
    uint32_t
        mask; ///< Must share a bit with the contents of the object, and of the triangle or brush. Default: all bits
    uint32_t flags; ///< The bits above
    /// Skips this entity's objects, what it owns, its owner's objects, and what has the same owner.
    uint32_t pass_entity;
    /// For closest-hit and any-hit traces: only what comes strictly before this entity blocks, whatever the entity's
    /// contents, and a start inside it is clear. A clear result still has the request's own end, which may be beyond
    /// it.
    uint32_t target_entity;
    const volley_object *objects; ///< To ignore, or with VOLLEY_ONLY_LISTED to test. Each must be in the view
    uint32_t object_count;        ///< At most VOLLEY_MAX_LISTED
    uint32_t reserved;
} volley_filter;

/// A ray meets the primitive, so the encounter has a point.
#define VOLLEY_MET_BY_RAY 1u
/// It meets a triangle from behind.
#define VOLLEY_MET_FROM_BEHIND 2u

/// A primitive that the rest of a filter has let pass. A ray meets it; a volume or a search for neighbours only may.
typedef struct volley_encounter {
    size_t size;                 ///< The library's, as later releases may add fields
    const volley_filter *filter; ///< The request's, or a copy. Its pass entity tells who is asking
    uint64_t user;               ///< The object's, as are the entity and the owner
    volley_object object;
    uint32_t entity, owner;
    uint32_t primitive, contents, material; ///< As in volley_hit. With VOLLEY_BY_BOUNDS: 0, the object's, and 0
    uint32_t flags;                         ///< VOLLEY_MET_ bits
    volley_vec3 point;    ///< Where a ray crosses the triangle or enters the solid, or its start if that is inside
    float barycentric[2]; ///< On a triangle, the weights of its second and third vertex at that point
} volley_encounter;

/// A test for what data cannot say, such as whether a leaf's texture has a hole at a point. Any number of filters can
/// share one, and it must stay until their requests are answered.
typedef struct volley_callback {
    size_t size;
    /// Whether the request can find the primitive. It may be called from any worker, for what a nearer hit then beats,
    /// more than once and in any order. If it depends on nothing but its arguments, answers have the same bits
    /// everywhere. It runs in the default float mode, may query the view, and must return on the thread that called it.
    bool (*accepts)(void *user, const volley_encounter *encounter);
    void *user;
    const volley_object *objects; ///< The list of a filter that has an `object_count` as well
} volley_callback;

/// The filter, made to ask the callback. That takes the place of `objects`, so give a list in the callback.
/// @param filter Any filter.
/// @param callback It must stay until the requests are answered.
/// @return The changed filter.
/// @threads Any.
VOLLEY_INLINE volley_filter volley_with_callback(volley_filter filter, const volley_callback *callback) {
    const void *in_place_of_list = callback;
    filter.flags |= VOLLEY_HAS_CALLBACK;
    filter.objects = (const volley_object *)in_place_of_list;
    return filter;
}

/// A convex shape that a request moves or places: a box grown by a radius. All zeros is a point.
typedef struct volley_volume {
    volley_vec3 half_extents;
    float radius;
    volley_quat rotation;
    const volley_shape *shape; ///< A hull or another convex shape, in place of the sizes above
} volley_volume;

/// Describes a box to sweep or place.
/// @param half_x Half of its extent along x, in the world's units.
/// @param half_y The same along y.
/// @param half_z The same along z.
/// @return The volume, unrotated.
/// @threads Any.
VOLLEY_INLINE volley_volume volley_box_volume(float half_x, float half_y, float half_z) {
    volley_volume volume = {{half_x, half_y, half_z}, 0, {0, 0, 0, 1}, NULL};
    return volume;
}

/// Describes a capsule along z to sweep or place.
/// @param radius In the world's units, 0 or more.
/// @param half_length From the centre to that of a cap, in the world's units.
/// @return The volume, unrotated.
/// @threads Any.
VOLLEY_INLINE volley_volume volley_capsule_volume(float radius, float half_length) {
    volley_volume volume = {{0, 0, half_length}, radius, {0, 0, 0, 1}, NULL};
    return volume;
}

/// Describes a sphere to sweep or place.
/// @param radius In the world's units, 0 or more.
/// @return The volume.
/// @threads Any.
VOLLEY_INLINE volley_volume volley_sphere_volume(float radius) {
    return volley_capsule_volume(radius, 0);
}

/// The result of a request that finds a list. Request i has its items from `items[i * capacity]` on, in order.
typedef struct volley_list {
    uint32_t outcome; ///< volley_outcome
    uint32_t count;   ///< The true count. If it exceeds the capacity, the list has the first items
} volley_list;

typedef enum volley_query_kind {
    VOLLEY_QUERY_CLOSEST_RAYS = 1,
    VOLLEY_QUERY_ANY_RAYS = 2,
    VOLLEY_QUERY_CLOSEST_SWEEPS = 3,
    VOLLEY_QUERY_ANY_SWEEPS = 4,
    VOLLEY_QUERY_RAY_HITS = 5,
    VOLLEY_QUERY_SWEEP_HITS = 6,
    VOLLEY_QUERY_MOTIONS = 7,
    VOLLEY_QUERY_FIRST_COLLISIONS = 8,
    VOLLEY_QUERY_CONTACTS = 9,
    VOLLEY_QUERY_CONTENTS = 10,
    VOLLEY_QUERY_OVERLAPS = 11,
    VOLLEY_QUERY_ESCAPES = 12,
    VOLLEY_QUERY_WITHIN_RADIUS = 13,
    VOLLEY_QUERY_WITHIN_BOX = 14,
    VOLLEY_QUERY_NEAREST = 15,
    VOLLEY_QUERY_CLOSEST_RAYCASTS = 16,
    VOLLEY_QUERY_ANY_RAYCASTS = 17,
    VOLLEY_QUERY_MOVES = 18,
    VOLLEY_QUERY_TRANSMITTANCES = 19,
    VOLLEY_QUERY_RAY_SPANS = 20,
    VOLLEY_QUERY_ANY_SHAFTS = 21,
    VOLLEY_QUERY_KIND_32_BITS = 0x7fffffff, ///< Not a value: it fixes the size
} volley_query_kind;

/// Runs only the requests whose results say VOLLEY_NOT_REACHED, to finish a batch that was cut short.
#define VOLLEY_QUERY_RESUME 1u

/// An array of requests of one kind, and where their results go. The sizes are those of the structs that the caller was
/// compiled with, so that later releases can add fields. Each is also the stride of its array. Raycasts have one
/// request struct, which describes them all.
typedef struct volley_query {
    size_t size;
    volley_query_kind kind;
    uint32_t flags; ///< VOLLEY_QUERY_RESUME
    size_t count;   ///< Below 2^31
    const void *requests;
    size_t request_size;
    void *results;
    size_t result_size;
    void *items; ///< For kinds that find lists: room for `capacity` items for each request
    size_t item_size;
    size_t capacity;
} volley_query;

/// Describes a query of any kind. The typed functions in the other headers call it.
/// @param kind Which.
/// @param count The number of requests.
/// @param requests `count` of that kind's requests.
/// @param request_size The bytes of one request.
/// @param results Room for `count` results.
/// @param result_size The bytes of one result.
/// @return A query for volley_run or a batch. It points to the arrays, which must stay until it is answered.
/// @threads Any.
VOLLEY_INLINE volley_query volley_query_of(volley_query_kind kind, size_t count, const void *requests,
                                           size_t request_size, void *results, size_t result_size) {
    // GCC clears an initialiser's zeros with stores that straddle fields, and reading those back at once is slow.
    volley_query query;
    query.size = sizeof query;
    query.kind = kind;
    query.flags = 0;
    query.count = count;
    query.requests = requests;
    query.request_size = request_size;
    query.results = results;
    query.result_size = result_size;
    query.items = NULL;
    query.item_size = query.capacity = 0;
    for (size_t i = offsetof(volley_query, capacity) + sizeof query.capacity; i < sizeof query; i++)
        ((unsigned char *)&query)[i] = 0; // Whatever a later release adds
    return query;
}

/// Gives a query room for lists or details. The typed functions call it.
/// @param query From volley_query_of.
/// @param items Room for `capacity` items for each request.
/// @param item_size The bytes of one item.
/// @param capacity The most items to write for each request. May be 0.
/// @return A query for volley_run or a batch. It points to the arrays, which must stay until it is answered.
/// @threads Any.
VOLLEY_INLINE volley_query volley_query_with_items(volley_query query, void *items, size_t item_size, size_t capacity) {
    query.items = items;
    query.item_size = item_size;
    query.capacity = capacity;
    return query;
}

/// Answers the requests on the calling thread, and allocates nothing. A bad request does not fail the call: its own
/// result says VOLLEY_INVALID.
/// @param view A held view.
/// @param query A query from one of the typed functions.
/// @return VOLLEY_OK, or why it failed.
/// @threads Any.
VOLLEY_API volley_status volley_run(const volley_view *view, const volley_query *query);

/// Answers a query against one object that is in no world. Results name it as index 0, generation 1.
/// @param object The object.
/// @param query A query from one of the typed functions.
/// @return VOLLEY_OK, or why it failed.
/// @threads Any.
VOLLEY_API volley_status volley_run_on_object(const volley_object_desc *object, const volley_query *query);

VOLLEY_END_DECLARATIONS

#endif
