// What all shapes share, and the shapes that are only a few numbers.
#include "shape/shape.h"
#include "core/float_mode.h"
#include "core/sized.h"

volley_shape *vl_shape_allocate(const volley_allocator *allocator, volley_shape_kind kind, const built_bvh *built,
                                size_t data_bytes, char **data) {
    static const child_kind leaf_kinds[] = {
        [VOLLEY_SHAPE_SPHERE] = CONVEX_LEAF,    [VOLLEY_SHAPE_CAPSULE] = CONVEX_LEAF,
        [VOLLEY_SHAPE_BOX] = CONVEX_LEAF,       [VOLLEY_SHAPE_HULL] = POLYTOPE_LEAF,
        [VOLLEY_SHAPE_MESH] = TRIANGLE_LEAF,    [VOLLEY_SHAPE_BRUSHES] = POLYTOPE_LEAF,
        [VOLLEY_SHAPE_HEIGHTFIELD] = PATCH_LEAF};
    size_t header_bytes = divide_up(sizeof(volley_shape), CACHE_LINE) * CACHE_LINE;
    size_t node_bytes = built ? built->node_count * sizeof(node) : 0, bytes = header_bytes + node_bytes + data_bytes;
    volley_shape *shape = vl_allocate(allocator, bytes);
    if (!shape)
        return NULL;
    *shape = (volley_shape){.is_smaller = kind >= VOLLEY_SHAPE_HULL,
                            .kind = kind,
                            .leaf_kind = leaf_kinds[kind],
                            .leaf_count = 1,
                            .contents = VOLLEY_SOLID,
                            .primitive_count = 1,
                            .bytes = bytes,
                            .allocator = *allocator};
    atomic_init(&shape->references, 1);
    shape->nodes = (char *)shape + header_bytes;
    uint32_t root = shape_is_convex(shape) ? child_of(shape->leaf_kind, 0)
                    : node_bytes           ? child_of(SHAPE_NODE, 0)
                                           : NO_CHILD;
    shape->bvh = (bvh){&shape->nodes, 31, CHILD_INDEX, sizeof(node), shape->traced_root = root};
    if (node_bytes)
        memcpy(shape->nodes, built->nodes.data, node_bytes);
    if (built) {
        shape->leaf_count = built->leaf_count;
        vl_shape_set_bounds(shape, &built->bounds);
    }
    *data = shape->nodes + node_bytes;
    return shape;
}

void vl_shape_set_bounds(volley_shape *shape, const aabb *bounds) {
    shape->bounds = aabb_bounds(bounds);
    if (bounds->min[0] > bounds->max[0])
        return;
    vec low = widen(shape->bounds.min), high = widen(shape->bounds.max);
    shape->centre = narrow(scaled(add(low, high), 0.5));
    shape->half_extents = narrow(scaled(sub(high, low), 0.5));
    shape->reach = (float)max_d(magnitude(low), magnitude(high));
}

volley_status vl_shape_create(shape_maker *make, const volley_allocator *allocator, const void *desc,
                              volley_shape **shape) {
    if (!shape || !desc)
        return VOLLEY_ERROR_NULL_ARGUMENT;
    *shape = NULL;
    volley_allocator chosen;
    TRY(vl_choose_allocator(allocator, &chosen));
    float_mode callers = vl_enter_float_mode();
    volley_status status = make(&chosen, desc, shape);
    vl_leave_float_mode(callers);
    return status;
}

typedef struct rounded_box {
    volley_shape_kind kind;
    volley_vec3 half_extents;
    float radius;
} rounded_box;

static volley_status make_rounded_box(const volley_allocator *allocator, const void *desc, volley_shape **shape) {
    const rounded_box *box = desc;
    TRY(check_size(box->radius));
    TRY(check_size(box->half_extents.x));
    TRY(check_size(box->half_extents.y));
    TRY(check_size(box->half_extents.z));
    char *data;
    volley_shape *made = vl_shape_allocate(allocator, box->kind, NULL, 0, &data);
    if (!made)
        return VOLLEY_ERROR_OUT_OF_MEMORY;
    vec corner = add(widen(box->half_extents), all_axes(box->radius));
    made->half_extents = box->half_extents;
    made->radius = box->radius;
    made->reach = (float)magnitude(corner);
    made->bounds = (volley_bounds){narrow(negated(corner)), narrow(corner)};
    *shape = made;
    return VOLLEY_OK;
}

volley_status volley_shape_create_sphere(const volley_allocator *allocator, float radius, volley_shape **shape) {
    return vl_shape_create(make_rounded_box, allocator, &(rounded_box){VOLLEY_SHAPE_SPHERE, {0, 0, 0}, radius}, shape);
}

volley_status volley_shape_create_capsule(const volley_allocator *allocator, float radius, float half_length,
                                          volley_shape **shape) {
    return vl_shape_create(make_rounded_box, allocator,
                           &(rounded_box){VOLLEY_SHAPE_CAPSULE, {0, 0, half_length}, radius}, shape);
}

volley_status volley_shape_create_box(const volley_allocator *allocator, volley_vec3 half_extents,
                                      volley_shape **shape) {
    return vl_shape_create(make_rounded_box, allocator, &(rounded_box){VOLLEY_SHAPE_BOX, half_extents, 0}, shape);
}

void volley_shape_retain(volley_shape *shape) {
    if (shape)
        atomic_fetch_add_explicit(&shape->references, 1, memory_order_relaxed);
}

void volley_shape_release(volley_shape *shape) {
    if (shape && atomic_fetch_sub_explicit(&shape->references, 1, memory_order_acq_rel) == 1) {
        volley_allocator allocator = shape->allocator;
        vl_release(&allocator, shape, shape->bytes);
    }
}

volley_status volley_shape_get_info(const volley_shape *shape, volley_shape_info *info) {
    if (!shape)
        return VOLLEY_ERROR_NULL_ARGUMENT;
    volley_shape_info ours = {
        0, shape->kind, shape->contents, shape->bounds, shape->primitive_count, shape->dropped_count, shape->bytes};
    return vl_write_sized(info, &ours, SIZED(volley_shape_info));
}
