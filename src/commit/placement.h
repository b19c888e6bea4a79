// Boxes in the world for parts of an object's shape.
#ifndef VOLLEY_COMMIT_PLACEMENT_H
#define VOLLEY_COMMIT_PLACEMENT_H

#include "world/block.h"

typedef struct placement {
    const hot_data *object;
    float matrix[3][4]; // A row for each axis of the world, with the position last
    float pad;
    bool rotated;
} placement;

placement vl_placement_of(const hot_data *object);

// The children of a node of the shape's BVH, with their boxes cut down to `within`. They keep their lanes.
void vl_place_children(const placement *self, const aabb *within, node *placed);

// The boxes of a leaf's triangles, each with the leaf as its child. Returns their number.
uint32_t vl_place_quads(const placement *self, const aabb *leaf, aabb boxes[WIDTH]);

// Covers a leaf's triangles with at most `most` boxes, and returns how many. Each one that it adds must save this much
// area.
uint32_t vl_cover_quads(const placement *self, const aabb *leaf, float least_saving, uint32_t most, aabb *covers);

// A closer box for a rotated object than `whole`, which is around the box of its shape. The root must be a node.
aabb vl_tight_aabb(const placement *self, const aabb *whole);

// About how much area a child of the shape has that can block rays.
float vl_surface_in(const placement *self, const aabb *child);

// A guess at that for a box whose primitives are not looked at, as a share of its area.
#define USUAL_COVER 0.5f

static inline aabb enclose_aabbs(const aabb *aabbs, uint32_t count) {
    aabb all = aabbs[0];
    for (uint32_t i = 1; i < count; i++)
        aabb_include(&all, &aabbs[i]);
    return all;
}

#endif
