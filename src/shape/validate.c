#include "bvh/validate.h"
#include "core/check.h"
#include "shape/shape.h"

bool vl_quad_is_sound(const volley_shape *shape, const quad *leaf) {
    const bool is_lone = leaf->primitives[1] & LONE_QUAD;
    uint32_t faults = 0;
    for (size_t i = 0; i < 12; i++)
        faults |= !in_range(leaf->corners[i / 4][i % 4]);
    for (size_t axis = 0; axis < 3; axis++)
        faults |= (uint32_t)is_lone & (leaf->corners[axis][3] != leaf->corners[axis][0]);
    for (size_t half = 0; half < 2; half++)
        faults |=
            (uint32_t)((leaf->primitives[half] & PRIMITIVE_INDEX) >= shape->primitive_count + shape->dropped_count) |
            (turn_of(leaf, (uint32_t)half) > 2);
    const float size = longest_side(box_of_quad(leaf));
    return !faults && bits_of_float(leaf->size) == bits_of_float(shape->one_sided ? -size : size);
}

// The kernels' word on a solid is taken, so its planes have to be those of its polytope.
static bool solid_is_sound(const volley_shape *shape, const solid_leaf *leaf, uint32_t room) {
    const polytope *solid = leaf->leaf < shape->primitive_count ? &shape->polytopes[leaf->leaf] : NULL;
    bool sound = solid && leaf->face_count == solid->face_count && leaf->reach == solid->reach &&
                 leaf->contents == solid->contents && lines_of_solid(solid->face_count) <= room;
    for (uint32_t first = 0; sound && first < solid->face_count; first += WIDTH) {
        const plane_block planes = vl_plane_block(solid->faces, solid->face_count, first);
        sound = !memcmp((const char *)&planes, (const char *)&planes_of_leaf(leaf)[first / WIDTH], sizeof planes);
    }
    return sound;
}

// Patches are never loaded.
static bool leaf_is_sound(const void *context, const tree *in, uint32_t child, uint32_t room) {
    const volley_shape *shape = context;
    if (kind_of(child) != shape->kind->leaves || kind_of(child) == PATCH_CHILD)
        return kind_of(child) == shape->kind->leaves;
    return room && (kind_of(child) == QUAD_CHILD ? vl_quad_is_sound(shape, child_in(in, child))
                                                 : solid_is_sound(shape, child_in(in, child), room));
}

bool vl_shape_is_sound(const volley_shape *shape) {
    return lines_of(&shape->tree) == lines_of_shape(shape) && shape->tree.flags == (shape->grid ? TREE_OF_COPIES : 0) &&
           vl_tree_is_sound(&shape->tree, shape->line_count, leaf_is_sound, shape);
}
