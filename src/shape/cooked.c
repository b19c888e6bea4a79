// Version 1 stores nodes and quad blocks as the kernels read them, so loading is a copy and a check. The blocks hold
// all of a mesh's triangles. If either layout changes, the reader of version 1 must build the mesh anew from those.
#include "shape/cooked.h"
#include "core/check.h"
#include <volley/cooked.h>

#define MAGIC "VOLLEYSH"

enum { ONE_SIDED = 1, HAS_CONTENTS = 2, HAS_MATERIALS = 4, KNOWN_FLAGS = 7 };

// Of a hull, mesh or brush set.
typedef struct cooked_tree {
    uint32_t flags, contents, kept, dropped, node_count, leaf_count;
    uint32_t whole_root; // The node at which a mesh's second BVH starts, or 0
    volley_bounds bounds;
} cooked_tree;

typedef struct cooked_grid {
    uint32_t columns, rows;
    float spacing_x, spacing_y, thickness;
} cooked_grid;

static_assert(sizeof(cooked_tree) == 52 && sizeof(cooked_grid) == 20 && sizeof(node) == 512 &&
                  sizeof(quad_block) == 512,
              "The format fixes these");

static size_t node_count_of(const volley_shape *shape) {
    const char *data = shape->blocks       ? (const char *)shape->blocks
                       : shape->leaf_count ? (const char *)shape->polytopes->planes
                                           : shape->nodes;
    return (size_t)(data - shape->nodes) / sizeof(node);
}

static void write_tree(const volley_shape *shape, cooked_writer *to) {
    cooked_tree head = {(shape->one_sided ? ONE_SIDED : 0u) | (shape->has_contents ? HAS_CONTENTS : 0u) |
                            (shape->materials ? HAS_MATERIALS : 0u),
                        shape->contents,
                        (uint32_t)shape->primitive_count,
                        (uint32_t)shape->dropped_count,
                        (uint32_t)node_count_of(shape),
                        shape->leaf_count,
                        shape->bvh.root == shape->traced_root ? 0 : shape->bvh.root & CHILD_INDEX,
                        shape->bounds};
    put_bytes(to, &head, sizeof head);
    put_bytes(to, shape->nodes, head.node_count * sizeof(node));
    if (shape->kind != VOLLEY_SHAPE_MESH) {
        vl_write_polytopes(shape, to);
        return;
    }
    put_bytes(to, shape->blocks, head.leaf_count * sizeof(quad_block));
    if (shape->materials)
        put_bytes(to, shape->materials, ((size_t)head.kept + head.dropped) * sizeof(uint32_t));
}

void vl_write_shape(const volley_shape *shape, cooked_writer *to) {
    const heightfield *grid = shape->grid;
    put_bytes(to, &(uint32_t){shape->kind}, sizeof(uint32_t));
    if (shape->leaf_kind == CONVEX_LEAF) {
        put_bytes(to, &shape->half_extents, sizeof shape->half_extents);
        put_bytes(to, &shape->radius, sizeof shape->radius);
    } else if (grid) {
        put_bytes(to, &(cooked_grid){grid->columns, grid->rows, grid->spacing_x, grid->spacing_y, grid->thickness},
                  sizeof(cooked_grid));
        put_bytes(to, grid->heights, (size_t)grid->columns * grid->rows * sizeof(float));
        put_bytes(to, grid->materials, (size_t)(grid->columns - 1) * (grid->rows - 1));
    } else {
        write_tree(shape, to);
    }
}

// Boxes may be a little larger than what they hold.
static bool is_coordinate(float value) {
    return fabsf(value) <= 2 * VOLLEY_MAX_COORDINATE;
}

// Nodes are stored depth first, so each must be the next one. That rules out cycles and sharing.
static bool check_subtree(const volley_shape *shape, uint32_t node_count, uint32_t *next, uint32_t depth) {
    if (*next >= node_count || depth >= MAX_BVH_DEPTH)
        return false;
    const node *at = (const node *)shape->nodes + (*next)++;
    uint32_t used = 0, faults = 0;
    for (; used < WIDTH && at->children[used] != NO_CHILD; used++) {
        uint32_t child = at->children[used];
        if (child == child_of(SHAPE_NODE, *next)
                ? !check_subtree(shape, node_count, next, depth + 1)
                : kind_of(child) != shape->leaf_kind || (child & CHILD_INDEX) >= shape->leaf_count)
            return false;
    }
    for (size_t low = 0; low < 6; low += 2)
        for (uint32_t lane = 0; lane < WIDTH; lane++) {
            float min = at->bounds[low][lane], max = at->bounds[low + 1][lane];
            uint32_t is_box = (uint32_t)is_coordinate(min) & (uint32_t)is_coordinate(max) & (min <= max);
            uint32_t is_empty = (uint32_t)(min == INFINITY) & (max == -INFINITY) & (at->children[lane] == NO_CHILD) &
                                (at->contents[lane] == 0);
            faults |= !((is_box & (lane < used)) | (is_empty & (lane >= used)));
        }
    return used && !faults;
}

static bool check_nodes(const volley_shape *shape, const cooked_tree *head) {
    uint32_t next = 0;
    if (shape->kind == VOLLEY_SHAPE_HULL || !head->leaf_count)
        return !head->node_count && !head->whole_root;
    return check_subtree(shape, head->node_count, &next, 0) &&
           (!head->whole_root || (shape->kind == VOLLEY_SHAPE_MESH && next == head->whole_root &&
                                  check_subtree(shape, head->node_count, &next, 0))) &&
           next == head->node_count;
}

// Each is checked while it is in the cache.
static bool copy_blocks(quad_block *blocks, const char *from, uint32_t count, uint32_t index_count) {
    uint32_t faults = 0;
    for (quad_block *block = blocks; block < blocks + count; block++, from += sizeof *block) {
        memcpy(block, from, sizeof *block);
        const float *corners = &block->corners[0][0][0];
        for (size_t i = 0; i < sizeof block->corners / sizeof(float); i++)
            faults |= !in_range(corners[i]);
        for (size_t lane = 0; lane < WIDTH; lane++)
            faults |=
                (block->primitives[lane] < UNUSED_LANE) & ((block->primitives[lane] & PRIMITIVE_INDEX) >= index_count);
    }
    return !faults;
}

static volley_shape *allocate_tree(const volley_allocator *allocator, volley_shape_kind kind, const cooked_tree *head,
                                   const char *nodes, size_t data_bytes, char **data) {
    volley_vec3 low = head->bounds.min, high = head->bounds.max;
    built_bvh built = {.nodes = {(void *)nodes, 0},
                       .node_count = head->node_count,
                       .leaf_count = head->leaf_count,
                       .bounds = {{low.x, low.y, low.z}, 0, {high.x, high.y, high.z}, 0}};
    volley_shape *shape = vl_shape_allocate(allocator, kind, &built, data_bytes, data);
    if (!shape)
        return NULL;
    if (head->whole_root && head->whole_root < head->node_count)
        shape->bvh.root = child_of(SHAPE_NODE, head->whole_root);
    shape->one_sided = head->flags & ONE_SIDED;
    shape->has_contents = head->flags & HAS_CONTENTS;
    shape->contents = head->contents;
    shape->primitive_count = head->kept;
    shape->dropped_count = head->dropped;
    return shape;
}

static volley_status read_mesh(const volley_allocator *allocator, cooked_reader *from, const cooked_tree *head,
                               const char *nodes, volley_shape **shape) {
    uint32_t index_count = head->kept + head->dropped, material_count = head->flags & HAS_MATERIALS ? index_count : 0;
    const char *blocks = take_array(from, head->leaf_count, sizeof(quad_block)),
               *materials = take_array(from, material_count, sizeof(uint32_t));
    if (!blocks || !materials)
        return VOLLEY_ERROR_FORMAT;
    size_t block_bytes = head->leaf_count * sizeof(quad_block), material_bytes = material_count * sizeof(uint32_t);
    char *data;
    if (!(*shape = allocate_tree(allocator, VOLLEY_SHAPE_MESH, head, nodes, block_bytes + material_bytes, &data)))
        return VOLLEY_ERROR_OUT_OF_MEMORY;
    (*shape)->blocks = (const quad_block *)data;
    (*shape)->materials = material_count ? memcpy(data + block_bytes, materials, material_bytes) : NULL;
    return copy_blocks((quad_block *)data, blocks, head->leaf_count, index_count) ? VOLLEY_OK : VOLLEY_ERROR_FORMAT;
}

static volley_status read_solids(const volley_allocator *allocator, cooked_reader *from, volley_shape_kind kind,
                                 const cooked_tree *head, const char *nodes, volley_shape **shape) {
    if (head->leaf_count != head->kept || (kind == VOLLEY_SHAPE_HULL && (head->kept != 1 || head->dropped)))
        return VOLLEY_ERROR_FORMAT;
    polytope_builder builder = {.allocator = allocator};
    char *data;
    volley_status status = vl_read_polytopes(from, head->kept, head->kept + head->dropped, &builder);
    if (!status && !(*shape = allocate_tree(allocator, kind, head, nodes, vl_polytopes_bytes(&builder), &data)))
        status = VOLLEY_ERROR_OUT_OF_MEMORY;
    if (!status)
        (*shape)->polytopes = vl_polytopes_pack(&builder, data);
    vl_buffer_release(allocator, &builder.polytopes);
    return status;
}

static bool are_bounds(volley_bounds box, bool empty) {
    const float low[] = {box.min.x, box.min.y, box.min.z}, high[] = {box.max.x, box.max.y, box.max.z};
    bool fine = true;
    for (int axis = 0; axis < 3; axis++)
        fine &= empty ? low[axis] >= high[axis]
                      : is_coordinate(low[axis]) && is_coordinate(high[axis]) && low[axis] <= high[axis];
    return fine;
}

static volley_status read_tree(const volley_allocator *allocator, cooked_reader *from, volley_shape_kind kind,
                               volley_shape **shape) {
    cooked_tree head;
    take_bytes(from, &head, sizeof head);
    const char *nodes = take_array(from, head.node_count, sizeof(node));
    if (!nodes || (head.flags & ~(uint32_t)KNOWN_FLAGS) || (uint64_t)head.kept + head.dropped > VOLLEY_MAX_PRIMITIVES ||
        head.node_count > CHILD_INDEX || !are_bounds(head.bounds, !head.leaf_count))
        return VOLLEY_ERROR_FORMAT;
    volley_status status = kind == VOLLEY_SHAPE_MESH ? read_mesh(allocator, from, &head, nodes, shape)
                                                     : read_solids(allocator, from, kind, &head, nodes, shape);
    status = status ? status : check_nodes(*shape, &head) ? VOLLEY_OK : VOLLEY_ERROR_FORMAT;
    if (status) {
        volley_shape_release(*shape);
        *shape = NULL;
    }
    return status;
}

// Its tree takes one pass over the heights, as checking a stored one would.
static volley_status read_grid(const volley_allocator *allocator, cooked_reader *from, volley_shape **shape) {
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

volley_status vl_read_shape(const volley_allocator *allocator, cooked_reader *from, volley_shape **shape) {
    uint32_t kind;
    float sizes[4];
    *shape = NULL;
    take_bytes(from, &kind, sizeof kind);
    if (kind == VOLLEY_SHAPE_HEIGHTFIELD)
        return read_grid(allocator, from, shape);
    if (kind >= VOLLEY_SHAPE_HULL && kind <= VOLLEY_SHAPE_BRUSHES)
        return read_tree(allocator, from, (volley_shape_kind)kind, shape);
    take_bytes(from, sizes, sizeof sizes);
    return from->ran_out                  ? VOLLEY_ERROR_FORMAT
           : kind == VOLLEY_SHAPE_SPHERE  ? volley_shape_create_sphere(allocator, sizes[3], shape)
           : kind == VOLLEY_SHAPE_CAPSULE ? volley_shape_create_capsule(allocator, sizes[3], sizes[2], shape)
           : kind == VOLLEY_SHAPE_BOX
               ? volley_shape_create_box(allocator, (volley_vec3){sizes[0], sizes[1], sizes[2]}, shape)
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
