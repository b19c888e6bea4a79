// Reads a shape's geometry back, as the description that would create it.
#include "core/check.h"
#include "core/float_mode.h"
#include "shape/primitive.h"

// One allocation: this, and then the arrays.
typedef struct geometry_copy {
    volley_geometry shown;
    union {
        volley_hull_desc hull;
        volley_mesh_desc mesh;
        volley_brushes_desc brushes;
        volley_heightfield_desc heightfield;
    };
    volley_allocator allocator;
    size_t bytes;
} geometry_copy;

static geometry_copy *allocate_copy(const volley_allocator *allocator, uint64_t array_bytes) {
    size_t bytes = sizeof(geometry_copy) + (size_t)array_bytes;
    geometry_copy *copy = array_bytes < SIZE_MAX / 2 ? vl_allocate_zeroed(allocator, bytes) : NULL;
    if (copy) {
        copy->allocator = *allocator;
        copy->bytes = bytes;
    }
    return copy;
}

static void copy_quad(void *context, const tree *in, uint32_t child) {
    const volley_mesh_desc *mesh = context;
    const quad *whole = child_in(in, child);
    FOR_EACH_BIT (half, halves_of(whole)) {
        primitive triangle;
        read_triangle(whole, (uint32_t)half, &triangle);
        for (size_t i = 0; i < 3; i++)
            ((volley_vec3 *)mesh->vertices.data)[3 * (size_t)triangle.id + i] =
                (volley_vec3){triangle.corners[0][i], triangle.corners[1][i], triangle.corners[2][i]};
        if (mesh->contents.data)
            ((uint32_t *)mesh->contents.data)[triangle.id] = triangle.contents;
    }
}

volley_geometry *vl_copy_mesh(const volley_allocator *allocator, const volley_shape *shape) {
    size_t count = shape->primitive_count + shape->dropped_count, contents_count = shape->has_contents ? count : 0,
           material_count = shape->materials ? count : 0;
    geometry_copy *copy = allocate_copy(allocator, (uint64_t)count * 3 * sizeof(volley_vec3) +
                                                       (contents_count + material_count) * sizeof(uint32_t));
    if (!copy)
        return NULL;
    volley_vec3 *corners = (volley_vec3 *)(copy + 1);
    uint32_t *contents = (uint32_t *)(corners + 3 * count), *materials = contents + contents_count;
    if (material_count)
        memcpy(materials, shape->materials, material_count * sizeof *materials);
    copy->mesh = (volley_mesh_desc){.size = sizeof copy->mesh,
                                    .vertices = VOLLEY_ARRAY(corners),
                                    .vertex_count = 3 * count,
                                    .triangle_count = count,
                                    .contents = shape->has_contents ? VOLLEY_ARRAY(contents) : VOLLEY_NO_ARRAY,
                                    .materials = shape->materials ? VOLLEY_ARRAY(materials) : VOLLEY_NO_ARRAY,
                                    .flags = shape->one_sided ? VOLLEY_MESH_ONE_SIDED : 0};
    vl_read_leaves(&shape->tree, copy_quad, &copy->mesh);
    copy->shown.mesh = &copy->mesh;
    return &copy->shown;
}

// Of those that it was given, up to the last that made a face.
static uint32_t plane_count_of(const polytope *solid) {
    size_t count = 0;
    for (uint32_t i = 0; i < solid->face_count; i++)
        count = max_size(count, solid->faces[i].source + 1);
    return (uint32_t)count;
}

volley_geometry *vl_copy_polytopes(const volley_allocator *allocator, const volley_shape *shape) {
    const polytope *end = shape->polytopes + shape->primitive_count;
    size_t brush_count = shape->primitive_count + shape->dropped_count;
    uint64_t plane_count = 0;
    bool has_sides = false;
    for (const polytope *solid = shape->polytopes; solid < end; solid++) {
        plane_count += plane_count_of(solid);
        has_sides |= solid->side_materials != NULL;
    }
    size_t plane_bytes = sizeof(volley_plane) + (has_sides ? sizeof(uint32_t) : 0);
    geometry_copy *copy = plane_count <= UINT32_MAX
                              ? allocate_copy(allocator, plane_count * plane_bytes + brush_count * sizeof(volley_brush))
                              : NULL;
    if (!copy)
        return NULL;
    volley_plane *planes = (volley_plane *)(copy + 1);
    volley_brush *brushes = (volley_brush *)(planes + plane_count);
    uint32_t *sides = (uint32_t *)(brushes + brush_count), first = 0;
    for (const polytope *solid = shape->polytopes; solid < end; solid++) {
        for (const face *each = solid->faces; each < solid->faces + solid->face_count; each++)
            planes[first + each->source] = (volley_plane){
                {(float)each->normal.x, (float)each->normal.y, (float)each->normal.z}, (float)each->distance};
        for (uint32_t i = 0; has_sides && i < solid->face_count; i++)
            sides[first + solid->faces[i].source] = solid->side_materials ? solid->side_materials[i] : solid->material;
        brushes[solid->primitive] = (volley_brush){first, plane_count_of(solid), solid->contents, solid->material};
        first += brushes[solid->primitive].plane_count;
    }
    if (shape_is_convex(shape)) {
        copy->hull = (volley_hull_desc){.size = sizeof copy->hull, .planes = planes, .plane_count = first};
        copy->shown.hull = &copy->hull;
    } else {
        copy->brushes = (volley_brushes_desc){
            sizeof copy->brushes,  planes,      first,
            VOLLEY_ARRAY(brushes), brush_count, has_sides ? VOLLEY_ARRAY(sides) : VOLLEY_NO_ARRAY};
        copy->shown.brushes = &copy->brushes;
    }
    return &copy->shown;
}

volley_geometry *vl_copy_heightfield(const volley_allocator *allocator, const volley_shape *shape) {
    const heightfield *grid = shape->grid;
    size_t height_bytes = (size_t)grid->columns * grid->rows * sizeof(float),
           cells = (size_t)(grid->columns - 1) * (grid->rows - 1);
    geometry_copy *copy = allocate_copy(allocator, height_bytes + cells);
    if (!copy)
        return NULL;
    uint8_t *materials = memset((char *)(copy + 1) + height_bytes, 0, cells);
    if (grid->materials)
        memcpy(materials, grid->materials, cells);
    copy->heightfield = (volley_heightfield_desc){sizeof copy->heightfield,
                                                  grid->columns,
                                                  grid->rows,
                                                  grid->spacing_x,
                                                  grid->spacing_y,
                                                  memcpy(copy + 1, grid->heights, height_bytes),
                                                  materials,
                                                  grid->thickness};
    copy->shown.heightfield = &copy->heightfield;
    return &copy->shown;
}

volley_geometry *vl_copy_convex(const volley_allocator *allocator, const volley_shape *shape) {
    geometry_copy *copy = allocate_copy(allocator, 0);
    if (!copy)
        return NULL;
    copy->shown.radius = shape->radius;
    copy->shown.half_extents = shape->half_extents;
    return &copy->shown;
}

volley_status volley_geometry_create(const volley_allocator *allocator, const volley_shape *shape,
                                     const volley_geometry **geometry) {
    if (!geometry)
        return VOLLEY_ERROR_NULL_ARGUMENT;
    *geometry = NULL;
    if (!shape)
        return VOLLEY_ERROR_NULL_ARGUMENT;
    volley_allocator chosen;
    TRY(vl_choose_allocator(allocator, &chosen));
    float_mode callers = vl_enter_float_mode();
    volley_geometry *copy = shape->kind->copy(&chosen, shape);
    vl_leave_float_mode(callers);
    if (!copy)
        return VOLLEY_ERROR_OUT_OF_MEMORY;
    copy->kind = shape->kind->name;
    *geometry = copy;
    return VOLLEY_OK;
}

void volley_geometry_destroy(const volley_geometry *geometry) {
    geometry_copy *copy = (geometry_copy *)geometry;
    if (copy) {
        volley_allocator allocator = copy->allocator;
        vl_release(&allocator, copy, copy->bytes);
    }
}
