// What a world keeps of an object.
#ifndef VOLLEY_WORLD_OBJECT_H
#define VOLLEY_WORLD_OBJECT_H

#include "shape/shape.h"
#include "world/pool.h"
#include <volley/world.h>

// Flags of hot data, beside the public VOLLEY_OBJECT_ bits.
#define OBJECT_HAS_OWNER 0x80u
#define OBJECT_IN_WORLD_SPACE 0x40u  // It was added with the identity transform, and has not been posed or scaled since
#define OBJECT_IS_WHOLE_ENTITY 0x20u // No other object has had its entity since it got it
#define OBJECT_TRANSLUCENT 0x10u     // It has a density or an opacity
#define OBJECT_LEFT_REGION 0x08u     // It was edited while it was in a region, and is likely to be again
#define PUBLIC_OBJECT_FLAGS (VOLLEY_OBJECT_LEVEL | VOLLEY_OBJECT_DISABLED | VOLLEY_OBJECT_NOT_TRACED)
#define OBJECT_FLAGS 0xffu
// Above those are the low bits of the commit that last added, edited or removed the object. From REGION_SHIFT up is the
// number of the region that it is in, or 0.
#define EDITED_SHIFT 8
#define EDITED_BITS ((1u << REGION_SHIFT) - (1u << EDITED_SHIFT))

// What a trace needs of an object: one cache line, which kernels load as rows of four floats.
typedef struct hot_data {
    _Alignas(CACHE_LINE) volley_quat rotation;
    volley_vec3 position;
    uint32_t contents;
    volley_vec3 scale;
    uint32_t entity;
    volley_shape *shape; // Null if the index is unused
    uint32_t generation, flags;
} hot_data;

static_assert(sizeof(hot_data) == CACHE_LINE && offsetof(hot_data, contents) == offsetof(hot_data, position) + 12 &&
                  offsetof(hot_data, flags) >= 12,
              "Kernels load hot data as rows of four floats");

// The rest of an object.
typedef struct cold_data {
    uint64_t user;
    uint32_t owner, key;
    volley_vec3 velocity;
    uint32_t next_in_bucket; // Of the table of entities: an index plus one, or 0
    float density, opacity;
} cold_data;

static inline uint32_t region_of(const hot_data *object) {
    return object->flags >> REGION_SHIFT;
}

// How many commits ago the object was last edited. The count wraps, so it can only be too low.
static inline uint32_t commits_since_edit(uint64_t commit, const hot_data *object) {
    return ((uint32_t)commit - (object->flags >> EDITED_SHIFT)) & EDITED_BITS >> EDITED_SHIFT;
}

#endif
