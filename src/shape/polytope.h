// The faces, edges and vertices of a hull or brush, worked out from its planes in double precision.
#ifndef VOLLEY_SHAPE_POLYTOPE_H
#define VOLLEY_SHAPE_POLYTOPE_H

#include "bvh/tree.h"
#include "core/memory.h"
#include "shape/bevel.h"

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

#define NO_FACE UINT16_MAX

typedef struct polytope {
    const face *faces;
    const vec *vertices;
    const edge *edges;
    uint32_t face_count, vertex_count, edge_count;
    uint32_t primitive, contents, material;
    aabb bounds;
    float reach;    // The largest coordinate
    float inradius; // Of a ball that fits inside
    bevelled for_boxes;
    // The vertices that share an edge with vertex v are from neighbours[neighbours[v]] up to the next vertex's. Null
    // for a small polytope, and for one whose vertices lie too close together to tell how they are joined.
    const uint16_t *neighbours;
    const uint32_t *side_materials; // For each face. Null if all have `material`
    uint16_t axial_faces[6];        // By axial_side, or NO_FACE
} polytope;

// Collects polytopes, and then packs them into a shape's memory.
typedef struct polytope_builder {
    const volley_allocator *allocator;
    buffer polytopes, faces, vertices, edges, slanted, side_materials, scratch;
    size_t polytope_count, face_count, vertex_count, edge_count, slanted_count, line_count, neighbour_count;
    bool has_side_materials;
} polytope_builder;

// Adds the space behind the planes, of which only `normal` and `distance` are read. If that space is flat, empty or
// open the status says so, and nothing is added.
volley_status vl_polytope_add(polytope_builder *builder, const face *planes, uint32_t count, polytope **added);

// Gives the faces of the polytope that was added last the materials of their planes, which start at `first_plane`. Call
// it for all of a builder's polytopes or for none. False if memory runs out.
bool vl_polytope_set_materials(polytope_builder *builder, volley_array materials, size_t first_plane);

// Adds a polytope's parts to the builder's counts.
void vl_count_polytope(polytope_builder *builder, const polytope *solid);

// The kernels' planes for the faces from `first` on. The faces need not be aligned.
plane_block vl_plane_block(const void *faces, uint32_t count, uint32_t first);

// `faces` are the solid's, and need not be aligned.
void vl_fill_solid(solid_leaf *made, const polytope *solid, const void *faces, uint32_t leaf);

size_t vl_polytopes_bytes(const polytope_builder *builder);
polytope *vl_polytopes_pack(const polytope_builder *builder, char *memory);
void vl_polytope_builder_release(polytope_builder *builder);

// Checks the caller's planes, and puts them in a buffer of `face`.
volley_status vl_widen_planes(const volley_allocator *allocator, const volley_plane *planes, size_t count,
                              buffer *faces);

// The planes of the convex hull of the points, in a buffer of `face`.
volley_status vl_hull_planes(const volley_allocator *allocator, volley_array points, size_t count, buffer *planes,
                             uint32_t *plane_count);

#endif
