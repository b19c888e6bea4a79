// A shape is one allocation: this header, its BVH's nodes, and then its own data.
#ifndef VOLLEY_SHAPE_SHAPE_H
#define VOLLEY_SHAPE_SHAPE_H

#include "bvh/builder.h"
#include "shape/polytope.h"
#include <stdatomic.h>
#include <volley/shape.h>

typedef struct heightfield {
    const float *heights;
    const uint8_t *materials;
    uint32_t columns, rows;
    uint32_t tile_width, tile_height, tiles_across; // A tile of cells is a leaf
    float spacing_x, spacing_y;
} heightfield;

struct volley_shape {
    // The shape lies within this box grown by the radius. For a sphere, capsule or box, that is the shape. The commit
    // kernel loads these as two rows of four floats.
    volley_vec3 centre;
    float radius;
    volley_vec3 half_extents;
    uint32_t is_smaller; // Than that

    float reach; // The largest coordinate

    volley_shape_kind kind;
    bool has_contents, one_sided;
    bvh bvh;
    const triangle_block *blocks; // Of a mesh
    const polytope *polytopes;    // Of a hull or brush set
    const uint32_t *materials;    // Of a mesh, by primitive; may be null
    heightfield grid;
    uint32_t leaf_count;
    uint32_t contents;
    char *nodes;
    volley_bounds bounds;
    size_t primitive_count, dropped_count, bytes;
    volley_allocator allocator;
    atomic_size_t references;
};

static inline bool shape_is_convex(const volley_shape *shape) {
    return shape->kind <= VOLLEY_SHAPE_HULL;
}
static inline bool shape_is_round(const volley_shape *shape) {
    return shape->kind <= VOLLEY_SHAPE_CAPSULE;
}

// Makes a shape with a copy of the BVH, which may be null, and `data_bytes` of aligned room at `*data`.
volley_shape *vl_shape_allocate(const volley_allocator *allocator, volley_shape_kind kind, const built_bvh *built,
                                size_t data_bytes, char **data);
void vl_shape_set_bounds(volley_shape *shape, const aabb *bounds);

// Every constructor goes through this: it checks the common arguments and sets the float mode.
typedef volley_status shape_maker(const volley_allocator *allocator, const void *desc, volley_shape **shape);
volley_status vl_shape_create(shape_maker *make, const volley_allocator *allocator, const void *desc,
                              volley_shape **shape);

// A tile of a heightfield is this many triangle blocks at most.
enum { TILE_CELLS = 64, BLOCK_CELLS = WIDTH / 2, TILE_BLOCKS = TILE_CELLS / BLOCK_CELLS };

// The box around each triangle block of a tile, as the lanes of a node; and one such triangle block.
void vl_heightfield_tile(const heightfield *grid, uint32_t tile, node *blocks);
void vl_heightfield_block(const heightfield *grid, uint32_t tile, uint32_t part, triangle_block *triangles);
void vl_heightfield_triangle(const heightfield *grid, uint32_t primitive, vec corners[3]);

#endif
