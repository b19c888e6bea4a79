// Worlds, their objects, commits and views.
#ifndef VOLLEY_WORLD_H
#define VOLLEY_WORLD_H

#include <volley/jobs.h>
#include <volley/shape.h>

VOLLEY_BEGIN_DECLARATIONS

typedef struct volley_world volley_world;
typedef struct volley_edits volley_edits;

/// A snapshot: the world as one commit left it. It never changes while it is held, and any number of threads may query
/// it.
typedef struct volley_view volley_view;

#define VOLLEY_MAX_OBJECTS 16777216

/// A handle. All zeros is no object. A new world counts its indices from 0, and reuses those of removed objects.
typedef struct volley_object {
    uint32_t index, generation;
} volley_object;

/// The world holds its own latest view, so volley_world_acquire_view also works during a commit. Every commit then
/// copies what it changes.
#define VOLLEY_WORLD_KEEP_LATEST_VIEW 1u

typedef struct volley_world_desc {
    size_t size;
    const volley_allocator *allocator;
    const volley_workers_desc *workers; ///< For large commits
    volley_isa isa;                     ///< For commits, and for every query of this world's views
    uint32_t flags;                     ///< VOLLEY_WORLD_ bits
} volley_world_desc;

/// Makes an empty world, which has a view already.
/// @param desc May be null.
/// @param world Gets the world.
/// @return VOLLEY_ERROR_ISA_UNAVAILABLE if the CPU lacks the instruction set.
/// @threads Any.
VOLLEY_API volley_status volley_world_create(const volley_world_desc *desc, volley_world **world);

/// Ends the caller's use of the world. Its memory goes when its last view and list of edits have gone.
/// @param world Null is ignored.
/// @threads The thread that commits.
VOLLEY_API void volley_world_destroy(volley_world *world);

/// Part of the level: traced first, so that its hit shortens the move for all other objects.
#define VOLLEY_OBJECT_LEVEL 1u
/// No query finds it until it is enabled.
#define VOLLEY_OBJECT_DISABLED 2u
/// Traces pass through it; position tests and searches for neighbours still find it.
#define VOLLEY_OBJECT_NOT_TRACED 4u

/// An object is its shape scaled, then rotated, then moved.
typedef struct volley_object_desc {
    size_t size;
    volley_shape *shape;
    volley_vec3 position;
    volley_quat rotation;
    volley_vec3 scale;    ///< Default: 1, 1, 1. Negative factors mirror. Spheres and capsules need equal magnitudes
    volley_vec3 velocity; ///< Units per unit of time. Only first-collision queries read it; nothing moves by itself
    uint32_t contents;    ///< Default: the shape's
    uint32_t flags;       ///< VOLLEY_OBJECT_ bits
    uint32_t entity;      ///< The caller's number for what the object is part of; 0 for none
    uint32_t owner;       ///< The entity that owns it, as a shooter owns a missile; 0 for none
    uint32_t key;         ///< Breaks ties, lowest first, so that answers need not depend on the order of adding
    uint64_t user;
    /// How much it dims what passes through it, for each unit of length: 0 or more. Only transmittance reads it.
    float density;
    /// The share of light that each crossing of its surface stops, from 0 to 1. With neither this nor a density, the
    /// object is opaque.
    float opacity;
} volley_object_desc;

/// The world's own list of edits, for the thread that commits. See <volley/edits.h> for edits in bulk.
/// @param world The world.
/// @return The list, which the world owns; null for a null world.
/// @threads The thread that commits.
VOLLEY_API volley_edits *volley_world_edits(volley_world *world);

/// Adds one object, on the world's own list. Like every edit, it shows at the next commit.
/// @param world The world.
/// @param desc Its shape and pose. The object takes its own reference to the shape.
/// @param object Gets its handle. May be null.
/// @return VOLLEY_OK, or why it failed.
/// @threads The thread that commits.
VOLLEY_API volley_status volley_world_add(volley_world *world, const volley_object_desc *desc, volley_object *object);

/// Moves and turns one object at the next commit.
/// @param world The world.
/// @param object The object's handle.
/// @param position Of its origin.
/// @param rotation All zeros for none.
/// @return VOLLEY_OK, or why it failed.
/// @threads The thread that commits.
VOLLEY_API volley_status volley_world_set_pose(volley_world *world, volley_object object, volley_vec3 position,
                                               volley_quat rotation);

/// Scales one object at the next commit.
/// @param world The world.
/// @param object The object's handle.
/// @param scale As in volley_object_desc, but none may be 0.
/// @return VOLLEY_OK, or why it failed.
/// @threads The thread that commits.
VOLLEY_API volley_status volley_world_set_scale(volley_world *world, volley_object object, volley_vec3 scale);

/// Removes one object at the next commit.
/// @param world The world.
/// @param object The object's handle.
/// @return VOLLEY_ERROR_STALE_HANDLE if it is gone already.
/// @threads The thread that commits.
VOLLEY_API volley_status volley_world_remove(volley_world *world, volley_object object);

/// Applies the world's own list, all at once, and empties it. One commit runs at a time. If it fails, the list is kept:
/// try again, or drop it with volley_edits_clear.
/// @param world The world.
/// @return VOLLEY_OK, or why it failed.
/// @threads The thread that commits.
VOLLEY_API volley_status volley_world_commit(volley_world *world);

/// Applies the world's own list and then `lists`, in order and all at once, and empties them. If an edit cannot apply,
/// as when only a later list adds its object, nothing is applied and volley_edits_failed_at finds the list at fault.
/// @param world The world.
/// @param lists `count` lists of this world. May be null if that is 0.
/// @param count The number of lists.
/// @return VOLLEY_OK, or why it failed.
/// @threads The thread that commits.
VOLLEY_API volley_status volley_world_commit_lists(volley_world *world, volley_edits *const *lists, size_t count);

/// volley_world_commit_lists as a job for the host's workers. Leave the lists, and the world's own, alone until it is
/// done.
/// @param world The world.
/// @param lists `count` lists of this world. May be null if that is 0.
/// @param count The number of lists.
/// @param desc Callbacks for the job. May be null.
/// @param job Gets the job.
/// @return VOLLEY_OK, or why it failed.
/// @threads The thread that commits.
VOLLEY_API volley_status volley_world_begin_commit(volley_world *world, volley_edits *const *lists, size_t count,
                                                   const volley_job_desc *desc, volley_job **job);

/// Holds the latest commit's view. It never waits for a commit.
/// @param world The world.
/// @param view Gets the view, to release later.
/// @return VOLLEY_ERROR_BUSY during a commit that works in place, as one does that starts while the latest view is not
///     held. VOLLEY_WORLD_KEEP_LATEST_VIEW rules that out.
/// @threads Any.
VOLLEY_API volley_status volley_world_acquire_view(volley_world *world, const volley_view **view);

/// Adds a hold on a view.
/// @param view Null is ignored.
/// @threads Any.
VOLLEY_API void volley_view_retain(const volley_view *view);

/// Drops a hold. The next commit reclaims what only a dropped view needed.
/// @param view Null is ignored.
/// @threads Any.
VOLLEY_API void volley_view_release(const volley_view *view);

typedef struct volley_view_info {
    size_t size;     ///< Set by the caller
    uint64_t commit; ///< Counts the world's commits; 0 before the first
    size_t object_count;
    volley_bounds bounds;
    volley_isa isa;
    uint32_t tree_height;
    size_t bytes; ///< All that the world had allocated after this commit, apart from shapes and lists of edits
    uint64_t nodes_touched; ///< Tree nodes that this commit read or wrote
} volley_view_info;

/// Describes a view.
/// @param view A held view.
/// @param info Is filled. The caller sets its size.
/// @return VOLLEY_OK, or why it failed.
/// @threads Any.
VOLLEY_API volley_status volley_view_get_info(const volley_view *view, volley_view_info *info);

/// Lists all of a view's objects by index, disabled ones too.
/// @param view A held view.
/// @param objects Room for `capacity` handles. May be null if that is 0.
/// @param capacity The most to write.
/// @param count Gets the true number.
/// @return VOLLEY_OK, or why it failed.
/// @threads Any.
VOLLEY_API volley_status volley_view_get_objects(const volley_view *view, volley_object *objects, size_t capacity,
                                                 size_t *count);

/// Reads an object as the view has it: this is how a hit leads to its entity and user data.
/// @param view A held view.
/// @param object The object's handle.
/// @param desc Is filled. The caller sets its size. Its shape stays valid while the view is held.
/// @return VOLLEY_ERROR_STALE_HANDLE if the view lacks it.
/// @threads Any.
VOLLEY_API volley_status volley_view_get_object(const volley_view *view, volley_object object,
                                                volley_object_desc *desc);

/// A box around the object, larger than its shape needs by a few parts in a million of its coordinates.
/// @param view A held view.
/// @param object The object's handle.
/// @param bounds Gets the box (AABB).
/// @return VOLLEY_ERROR_STALE_HANDLE if the view lacks it.
/// @threads Any.
VOLLEY_API volley_status volley_view_get_bounds(const volley_view *view, volley_object object, volley_bounds *bounds);

VOLLEY_END_DECLARATIONS

#endif
