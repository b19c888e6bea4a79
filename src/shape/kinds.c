#include "shape/kinds.h"

static const shape_kind kinds[] = {
    {VOLLEY_SHAPE_SPHERE, OBJECT_CHILD, .is_convex = true, .is_round = true, .read = vl_read_convex, vl_convex_facet,
     vl_copy_convex, vl_save_convex, vl_load_sphere, vl_load_sphere},
    {VOLLEY_SHAPE_CAPSULE, OBJECT_CHILD, .is_convex = true, .is_round = true, .read = vl_read_convex, vl_convex_facet,
     vl_copy_convex, vl_save_convex, vl_load_capsule, vl_load_capsule},
    {VOLLEY_SHAPE_BOX, OBJECT_CHILD, .is_convex = true, .read = vl_read_convex, vl_convex_facet, vl_copy_convex,
     vl_save_convex, vl_load_box, vl_load_box},
    {VOLLEY_SHAPE_HULL, SOLID_CHILD, .is_convex = true, .read = vl_read_polytope, vl_polytope_facet, vl_copy_polytopes,
     vl_save_polytopes, vl_load_hull, vl_load_hull_1},
    {VOLLEY_SHAPE_MESH, QUAD_CHILD, .has_triangles = true, .read = vl_read_triangle, vl_quad_facet, vl_copy_mesh,
     vl_save_mesh, vl_load_mesh, vl_load_mesh_1},
    {VOLLEY_SHAPE_BRUSHES, SOLID_CHILD, .read = vl_read_polytope, vl_polytope_facet, vl_copy_polytopes, vl_save_brushes,
     vl_load_brushes, vl_load_brushes_1},
    {VOLLEY_SHAPE_HEIGHTFIELD, PATCH_CHILD, .has_triangles = true, .read = vl_read_triangle, vl_quad_facet,
     vl_copy_heightfield, vl_save_heightfield, vl_load_heightfield, vl_load_heightfield},
};

const shape_kind *vl_shape_kind(uint32_t name) {
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if ((uint32_t)kinds[i].name == name)
            return &kinds[i];
    return NULL;
}
