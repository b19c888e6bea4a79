// What all shapes share, and the shapes that are only a few numbers.
#include "shape/shape.h"
#include "core/float_mode.h"
#include "core/sized.h"

volley_shape *vl_shape_allocate(const volley_allocator *allocator, volley_shape_kind kind, uint32_t line_count,
                                size_t data_bytes, char **data) {
    const uint64_t bytes = sizeof(volley_shape) + (uint64_t)line_count * sizeof(line) + data_bytes;
    volley_shape *shape = bytes < SIZE_MAX ? vl_allocate(allocator, (size_t)bytes) : NULL;
    if (!shape)
        return NULL;
    *shape = (volley_shape){.tree = {.root = CONVEX_ROOT, .whole_root = NO_CHILD},
                            .is_smaller = line_count > 0,
                            .nesting = line_count > 0,
                            .kind = vl_shape_kind(kind),
                            .contents = VOLLEY_SOLID,
                            .line_count = line_count,
                            .primitive_count = 1,
                            .bytes = (size_t)bytes,
                            .allocator = *allocator};
    atomic_init(&shape->references, 1);
    *data = (char *)(lines_of_shape(shape) + line_count);
    return shape;
}

uint32_t vl_shape_take_tree(volley_shape *shape, tree_builder *folded) {
    assert(shape->line_count == folded->line_count);
    shape->nesting = (uint8_t)folded->nesting;
    vl_shape_set_bounds(shape, &folded->bounds);
    return vl_place_tree(folded, &shape->tree, (line *)lines_of_shape(shape));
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
    volley_shape *made = vl_shape_allocate(allocator, box->kind, 0, 0, &data);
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
        0,           shape->kind->name, shape->contents, shape->bounds, shape->primitive_count, shape->dropped_count,
        shape->bytes};
    return vl_write_sized(info, &ours, SIZED(volley_shape_info));
}
