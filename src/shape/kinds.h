// The table of the kinds of shape. All else asks it, and never what kind a shape is.
#ifndef VOLLEY_SHAPE_KINDS_H
#define VOLLEY_SHAPE_KINDS_H

#include "bvh/tree.h"
#include "core/cooked.h"
#include <volley/shape.h>

struct primitive;
struct facet;

// A leaf is a quad's line, a heightfield's cell or a polytope's place. A lane is a quad's triangle or a solid's face.
typedef void primitive_reader(const volley_shape *shape, uint32_t leaf, uint32_t lane, struct primitive *found);
// A lane's facet is as large as it can be made. Where it has four corners, the first three are a facet too.
typedef void facet_reader(const volley_shape *shape, uint32_t leaf, uint32_t lane, struct facet *found);
// Null if memory runs out.
typedef volley_geometry *geometry_copier(const volley_allocator *allocator, const volley_shape *shape);
typedef void shape_saver(const volley_shape *shape, cooked_writer *to);
typedef volley_status shape_loader(const volley_allocator *allocator, cooked_reader *from, volley_shape **shape);

typedef struct shape_kind {
    volley_shape_kind name;
    child_kind leaves; // Those of its tree
    bool is_convex, is_round, has_triangles;
    primitive_reader *read;
    facet_reader *facet;
    geometry_copier *copy;
    shape_saver *save;
    shape_loader *load, *load_version_1;
} shape_kind;

// Null if there is no such kind.
const shape_kind *vl_shape_kind(uint32_t name);

primitive_reader vl_read_convex, vl_read_polytope, vl_read_triangle;
facet_reader vl_convex_facet, vl_polytope_facet, vl_quad_facet;
geometry_copier vl_copy_convex, vl_copy_polytopes, vl_copy_mesh, vl_copy_heightfield;
shape_saver vl_save_convex, vl_save_polytopes, vl_save_mesh, vl_save_brushes, vl_save_heightfield;
shape_loader vl_load_sphere, vl_load_capsule, vl_load_box, vl_load_hull, vl_load_mesh, vl_load_brushes,
    vl_load_heightfield;
shape_loader vl_load_hull_1, vl_load_mesh_1, vl_load_brushes_1;

#endif
