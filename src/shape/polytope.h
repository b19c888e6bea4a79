// The faces, edges and vertices of a hull or brush, worked out from its planes in double precision.
#ifndef VOLLEY_SHAPE_POLYTOPE_H
#define VOLLEY_SHAPE_POLYTOPE_H

#include "bvh/node.h"
#include "core/memory.h"

// The plane is kept as it was given, so that solids which share one abut exactly.
typedef struct face {
    vec normal;
    double distance;
    float inverse_length; // Of the normal
    uint32_t source;      // Its index among the planes given
} face;

typedef struct edge {
    uint16_t vertices[2], faces[2];
} edge;

typedef struct polytope {
    const plane_block *planes;
    const face *faces;
    const vec *vertices;
    const edge *edges;
    uint32_t face_count, vertex_count, edge_count;
    uint32_t primitive, contents, material;
    aabb bounds;
    float reach;    // The largest coordinate
    float inradius; // Of a ball that fits inside
} polytope;

// Collects polytopes, and then packs them into a shape's memory.
typedef struct polytope_builder {
    const volley_allocator *allocator;
    buffer polytopes, faces, vertices, edges, scratch;
    size_t polytope_count, face_count, vertex_count, edge_count, block_count;
} polytope_builder;

// Adds the space behind the planes, of which only `normal` and `distance` are read. If that space is flat, empty or
// open the status says so, and nothing is added.
volley_status vl_polytope_add(polytope_builder *builder, const face *planes, uint32_t count, polytope **added);

size_t vl_polytopes_bytes(const polytope_builder *builder);
polytope *vl_polytopes_pack(const polytope_builder *builder, char *memory);
void vl_polytope_builder_release(polytope_builder *builder);

// The planes of the convex hull of the points, in a buffer of `face`.
volley_status vl_hull_planes(const volley_allocator *allocator, volley_array points, size_t count, buffer *planes,
                             uint32_t *plane_count);

#endif
