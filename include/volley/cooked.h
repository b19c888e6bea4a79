// Cooked data: shapes and areas as bytes, with all that was worked out for them, so that loading builds nothing.
//
// The bytes load on every platform and in every later release, and give the same answers. <volley/io.h> cooks whole
// scenes.
#ifndef VOLLEY_COOKED_H
#define VOLLEY_COOKED_H

#include <volley/areas.h>

VOLLEY_BEGIN_DECLARATIONS

/// Writes a shape to `bytes`, and their number to `size`. With null `bytes` it gives only the size. It fails with
/// VOLLEY_ERROR_TOO_LARGE, and writes only the size, if that is above `capacity`. Any thread may call it.
VOLLEY_API volley_status volley_shape_save(const volley_shape *shape, void *bytes, size_t capacity, size_t *size);

/// Makes a shape from saved bytes, such as those of a mapped file. They need no alignment, are copied, and may be
/// followed by others. Bad ones give VOLLEY_ERROR_FORMAT, VOLLEY_ERROR_CUT_SHORT, VOLLEY_ERROR_CHECKSUM or
/// VOLLEY_ERROR_NEWER_FORMAT. `allocator` may be null. Any thread may call it.
VOLLEY_API volley_status volley_shape_load(const volley_allocator *allocator, const void *bytes, size_t size,
                                           volley_shape **shape);

/// The same two for a committed graph of areas, with its doors' states and its visibility. Handles of areas and links
/// mean the same in the loaded graph.
VOLLEY_API volley_status volley_areas_save(const volley_areas *areas, void *bytes, size_t capacity, size_t *size);
VOLLEY_API volley_status volley_areas_load(const volley_allocator *allocator, const void *bytes, size_t size,
                                           volley_areas **areas);

VOLLEY_END_DECLARATIONS

#endif
