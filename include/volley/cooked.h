// Cooked data: shapes, worlds' BVHs and areas as bytes, so that loading builds nothing.
//
// The bytes load on every platform and in every later release, and give the same answers. <volley/io.h> cooks whole
// scenes.
#ifndef VOLLEY_COOKED_H
#define VOLLEY_COOKED_H

#include <volley/areas.h>
#include <volley/world.h>

VOLLEY_BEGIN_DECLARATIONS

/// Cooks a shape.
/// @param shape The shape.
/// @param bytes Room for the bytes, or null to ask only for their number.
/// @param capacity The bytes of that room.
/// @param size Gets the number of bytes.
/// @return VOLLEY_ERROR_TOO_LARGE if they do not fit.
/// @threads Any.
VOLLEY_API volley_status volley_shape_save(const volley_shape *shape, void *bytes, size_t capacity, size_t *size);

/// Makes a shape from saved bytes, such as those of a mapped file. They need no alignment, are copied, and may be
/// followed by others.
/// @param allocator May be null, for the C library's.
/// @param bytes The saved bytes.
/// @param size How many of them may be read.
/// @param shape Gets the shape, with one reference.
/// @return For bad bytes: VOLLEY_ERROR_FORMAT, VOLLEY_ERROR_CUT_SHORT, VOLLEY_ERROR_CHECKSUM or
///     VOLLEY_ERROR_NEWER_FORMAT.
/// @threads Any.
VOLLEY_API volley_status volley_shape_load(const volley_allocator *allocator, const void *bytes, size_t size,
                                           volley_shape **shape);

/// Cooks the BVH that a world's commits have built over the objects that stand still. It holds no objects or shapes.
/// @param world The world.
/// @param bytes Room for the bytes, or null to ask only for their number.
/// @param capacity The bytes of that room.
/// @param size Gets the number of bytes.
/// @return VOLLEY_ERROR_TOO_LARGE if they do not fit.
/// @threads The thread that commits the world, between commits.
VOLLEY_API volley_status volley_world_save_bvh(const volley_world *world, void *bytes, size_t capacity, size_t *size);

/// Does as volley_world_commit, but takes a saved BVH in place of building one. A part of it serves only if its objects
/// have the same indices, shapes, poses, contents and flags as when it was saved. Any other part is built, so answers
/// never depend on the bytes.
/// @param world The world.
/// @param bytes The saved bytes. They need no alignment, and are copied.
/// @param size How many of them may be read.
/// @return As volley_shape_load does for bad bytes, and then nothing is committed. Otherwise as volley_world_commit.
/// @threads As volley_world_commit.
VOLLEY_API volley_status volley_world_commit_with_bvh(volley_world *world, const void *bytes, size_t size);

/// Cooks a committed graph of areas, with its doors' states and its visibility.
/// @param areas The graph.
/// @param bytes Room for the bytes, or null to ask only for their number.
/// @param capacity The bytes of that room.
/// @param size Gets the number of bytes.
/// @return VOLLEY_ERROR_TOO_LARGE if they do not fit.
/// @threads Any, between edits of the graph.
VOLLEY_API volley_status volley_areas_save(const volley_areas *areas, void *bytes, size_t capacity, size_t *size);

/// Makes a graph from saved bytes. Handles of areas and links mean the same in it.
/// @param allocator May be null, for the C library's.
/// @param bytes The saved bytes.
/// @param size How many of them may be read.
/// @param areas Gets the graph.
/// @return As volley_shape_load does.
/// @threads Any.
VOLLEY_API volley_status volley_areas_load(const volley_allocator *allocator, const void *bytes, size_t size,
                                           volley_areas **areas);

VOLLEY_END_DECLARATIONS

#endif
