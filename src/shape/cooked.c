// Shapes as cooked data.
#include "shape/cooked.h"
#include "bvh/cooked.h"
#include "core/check.h"
#include <volley/cooked.h>

#define MAGIC "VOLLEYSH"

// Of a mesh or a brush set. Its tree and that tree's lines follow.
typedef struct cooked_head {
    uint32_t flags, contents, kept, dropped, line_count, nesting;
    volley_bounds bounds;
} cooked_head;

typedef struct cooked_grid {
    uint32_t columns, rows;
    float spacing_x, spacing_y, thickness;
} cooked_grid;

static_assert(sizeof(cooked_head) == 48 && sizeof(cooked_grid) == 20 && sizeof(line) == 64, "The format fixes these");

// ---- Spheres, capsules, boxes and hulls

void vl_save_convex(const volley_shape *shape, cooked_writer *to) {
    put_bytes(to, &shape->half_extents, sizeof shape->half_extents);
    put_bytes(to, &shape->radius, sizeof shape->radius);
}

volley_status vl_load_sphere(const volley_allocator *allocator, cooked_reader *from, volley_shape **shape) {
    float sizes[4];
    take_bytes(from, sizes, sizeof sizes);
    return from->ran_out ? VOLLEY_ERROR_FORMAT : volley_shape_create_sphere(allocator, sizes[3], shape);
}

volley_status vl_load_capsule(const volley_allocator *allocator, cooked_reader *from, volley_shape **shape) {
    float sizes[4];
    take_bytes(from, sizes, sizeof sizes);
    return from->ran_out ? VOLLEY_ERROR_FORMAT : volley_shape_create_capsule(allocator, sizes[3], sizes[2], shape);
}

volley_status vl_load_box(const volley_allocator *allocator, cooked_reader *from, volley_shape **shape) {
    float sizes[4];
    take_bytes(from, sizes, sizeof sizes);
    return from->ran_out ? VOLLEY_ERROR_FORMAT
                         : volley_shape_create_box(allocator, (volley_vec3){sizes[0], sizes[1], sizes[2]}, shape);
}

volley_status vl_load_hull(const volley_allocator *allocator, cooked_reader *from, volley_shape **shape) {
    polytope_builder builder = {.allocator = allocator};
    volley_status status = vl_read_polytopes(from, 1, 1, &builder);
    if (!status && !(*shape = vl_pack_hull(allocator, &builder)))
        status = VOLLEY_ERROR_OUT_OF_MEMORY;
    vl_buffer_release(allocator, &builder.polytopes);
    return status;
}

// ---- Meshes and brush sets

static void save_tree(const volley_shape *shape, cooked_writer *to) {
    const cooked_head head = {(shape->one_sided ? COOKED_ONE_SIDED : 0u) |
                                  (shape->has_contents ? COOKED_CONTENTS : 0u) |
                                  (shape->materials ? COOKED_MATERIALS : 0u),
                              shape->contents,
                              (uint32_t)shape->primitive_count,
                              (uint32_t)shape->dropped_count,
                              shape->line_count,
                              shape->nesting,
                              shape->bounds};
    put_bytes(to, &head, sizeof head);
    put_tree(to, &shape->tree, lines_of_shape(shape), shape->line_count);
}

void vl_save_mesh(const volley_shape *shape, cooked_writer *to) {
    save_tree(shape, to);
    if (shape->materials)
        put_bytes(to, shape->materials, (shape->primitive_count + shape->dropped_count) * sizeof(uint32_t));
}

void vl_save_brushes(const volley_shape *shape, cooked_writer *to) {
    save_tree(shape, to);
    vl_save_polytopes(shape, to);
}

bool vl_are_bounds(volley_bounds box) {
    const aabb all = bounds_aabb(box), none = empty_aabb();
    bool is_box = true, is_empty = true;
    for (int axis = 0; axis < 3; axis++) {
        // A solid's box is a little larger than it is.
        is_box &= -2 * VOLLEY_MAX_COORDINATE <= all.min[axis] && all.min[axis] <= all.max[axis] &&
                  all.max[axis] <= 2 * VOLLEY_MAX_COORDINATE;
        is_empty &= all.min[axis] == none.min[axis] && all.max[axis] == none.max[axis];
    }
    return is_box || is_empty;
}

// Gives the tree and its lines, or null if they or the head are not right.
static const char *take_head_and_tree(cooked_reader *from, cooked_head *head) {
    take_bytes(from, head, sizeof *head);
    const char *lines = take_array(from, (uint64_t)head->line_count + 1, sizeof(line));
    return !(head->flags & ~(uint32_t)COOKED_FLAGS) && (uint64_t)head->kept + head->dropped <= VOLLEY_MAX_PRIMITIVES &&
                   head->line_count && head->nesting <= MAX_NESTING && vl_are_bounds(head->bounds)
               ? lines
               : NULL;
}

static volley_shape *copy_shape(const volley_allocator *allocator, volley_shape_kind kind, const cooked_head *head,
                                const char *lines, size_t data_bytes, char **data) {
    volley_shape *shape = vl_shape_allocate(allocator, kind, head->line_count, data_bytes, data);
    if (!shape)
        return NULL;
    take_tree(&shape->tree, (line *)lines_of_shape(shape), lines, head->line_count);
    const aabb bounds = bounds_aabb(head->bounds);
    vl_shape_set_bounds(shape, &bounds);
    shape->one_sided = head->flags & COOKED_ONE_SIDED;
    shape->has_contents = head->flags & COOKED_CONTENTS;
    shape->nesting = (uint8_t)head->nesting;
    shape->contents = head->contents;
    shape->primitive_count = head->kept;
    shape->dropped_count = head->dropped;
    return shape;
}

static volley_status keep_if_sound(volley_shape **shape) {
    if (vl_shape_is_sound(*shape)) {
        vl_find_entry_points(&(*shape)->tree); // That is less work than checking them
        return VOLLEY_OK;
    }
    volley_shape_release(*shape);
    *shape = NULL;
    return VOLLEY_ERROR_FORMAT;
}

volley_status vl_load_mesh(const volley_allocator *allocator, cooked_reader *from, volley_shape **shape) {
    cooked_head head;
    const char *lines = take_head_and_tree(from, &head);
    const size_t material_count = head.flags & COOKED_MATERIALS ? (size_t)head.kept + head.dropped : 0;
    const char *materials = take_array(from, material_count, sizeof(uint32_t));
    if (!lines || !materials)
        return VOLLEY_ERROR_FORMAT;
    char *data;
    if (!(*shape = copy_shape(allocator, VOLLEY_SHAPE_MESH, &head, lines, material_count * sizeof(uint32_t), &data)))
        return VOLLEY_ERROR_OUT_OF_MEMORY;
    (*shape)->materials = material_count ? memcpy(data, materials, material_count * sizeof(uint32_t)) : NULL;
    return keep_if_sound(shape);
}

volley_status vl_load_brushes(const volley_allocator *allocator, cooked_reader *from, volley_shape **shape) {
    cooked_head head;
    const char *lines = take_head_and_tree(from, &head);
    polytope_builder builder = {.allocator = allocator};
    char *data;
    volley_status status =
        lines ? vl_read_polytopes(from, head.kept, head.kept + head.dropped, &builder) : VOLLEY_ERROR_FORMAT;
    if (!status &&
        !(*shape = copy_shape(allocator, VOLLEY_SHAPE_BRUSHES, &head, lines, vl_polytopes_bytes(&builder), &data)))
        status = VOLLEY_ERROR_OUT_OF_MEMORY;
    if (!status)
        (*shape)->polytopes = vl_polytopes_pack(&builder, data);
    vl_buffer_release(allocator, &builder.polytopes);
    return status ? status : keep_if_sound(shape);
}

// ---- Heightfields

void vl_save_heightfield(const volley_shape *shape, cooked_writer *to) {
    const heightfield *grid = shape->grid;
    put_bytes(to, &(cooked_grid){grid->columns, grid->rows, grid->spacing_x, grid->spacing_y, grid->thickness},
              sizeof(cooked_grid));
    put_bytes(to, grid->heights, (size_t)grid->columns * grid->rows * sizeof(float));
    for (size_t cell = 0; cell < (size_t)(grid->columns - 1) * (grid->rows - 1); cell++)
        put_bytes(to, grid->materials ? &grid->materials[cell] : &(uint8_t){0}, 1);
}

// Its tree takes one pass over the heights, as checking a stored one would.
volley_status vl_load_heightfield(const volley_allocator *allocator, cooked_reader *from, volley_shape **shape) {
    cooked_grid grid;
    take_bytes(from, &grid, sizeof grid);
    uint64_t samples = (uint64_t)grid.columns * grid.rows;
    const char *heights = take_array(from, samples, sizeof(float)),
               *materials = take_array(from, (uint64_t)(grid.columns - 1) * (grid.rows - 1), 1);
    if (!heights || !materials)
        return VOLLEY_ERROR_FORMAT;
    buffer aligned = {NULL, 0};
    if ((uintptr_t)heights % sizeof(float)) {
        if (!vl_buffer_reserve(allocator, &aligned, (size_t)samples, sizeof(float)))
            return VOLLEY_ERROR_OUT_OF_MEMORY;
        heights = memcpy(aligned.data, heights, (size_t)samples * sizeof(float));
    }
    volley_heightfield_desc desc = {sizeof desc,
                                    grid.columns,
                                    grid.rows,
                                    grid.spacing_x,
                                    grid.spacing_y,
                                    (const float *)heights,
                                    (const uint8_t *)materials,
                                    grid.thickness};
    volley_status status = volley_shape_create_heightfield(allocator, &desc, shape);
    vl_buffer_release(allocator, &aligned);
    return status;
}

// ---- Any shape

void vl_write_shape(const volley_shape *shape, cooked_writer *to) {
    put_bytes(to, &(uint32_t){shape->kind->name}, sizeof(uint32_t));
    shape->kind->save(shape, to);
}

volley_status vl_read_shape(const volley_allocator *allocator, cooked_reader *from, volley_shape **shape) {
    uint32_t name;
    *shape = NULL;
    take_bytes(from, &name, sizeof name);
    const shape_kind *kind = vl_shape_kind(name);
    return kind ? (from->version == 1 ? kind->load_version_1 : kind->load)(allocator, from, shape)
                : VOLLEY_ERROR_FORMAT;
}

static void write_contents(const void *shape, cooked_writer *to) {
    vl_write_shape(shape, to);
}

volley_status volley_shape_save(const volley_shape *shape, void *bytes, size_t capacity, size_t *size) {
    return vl_save_cooked(MAGIC, write_contents, shape, bytes, capacity, size);
}

static volley_status load(const volley_allocator *allocator, const void *given, volley_shape **shape) {
    const cooked_reader *all = given;
    cooked_reader contents;
    TRY(vl_open_cooked(MAGIC, all->next, all->left, &contents));
    return vl_read_shape(allocator, &contents, shape);
}

volley_status volley_shape_load(const volley_allocator *allocator, const void *bytes, size_t size,
                                volley_shape **shape) {
    return vl_shape_create(load, allocator, &(cooked_reader){bytes, size, false}, shape);
}
