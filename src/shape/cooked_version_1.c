// Version 1 of cooked data has trees of other nodes. They are skipped, and the shape is built from what is in the
// leaves.
#include "core/check.h"
#include "shape/cooked.h"

enum { NODE_BYTES = 512, BLOCK_QUADS = 8 };

typedef struct cooked_head {
    uint32_t flags, contents, kept, dropped, node_count, leaf_count, whole_root;
    volley_bounds bounds;
} cooked_head;

// The first eight triangles are ABC of each quad, and the others are CBD.
typedef struct quad_block {
    float corners[3][4][BLOCK_QUADS];     // Axis, then corner
    uint32_t primitives[2 * BLOCK_QUADS]; // Above the index: the quad's corner that is the triangle's first, and UNUSED
    float sizes[BLOCK_QUADS];
    uint32_t contents[BLOCK_QUADS];
} quad_block;

#define UNUSED 0x80000000u

static_assert(sizeof(cooked_head) == 52 && sizeof(quad_block) == 512, "The format fixes these");

static bool take_head(cooked_reader *from, cooked_head *head) {
    take_bytes(from, head, sizeof *head);
    return take_array(from, head->node_count, NODE_BYTES) && !(head->flags & ~(uint32_t)COOKED_FLAGS) &&
           (uint64_t)head->kept + head->dropped <= VOLLEY_MAX_PRIMITIVES;
}

volley_status vl_load_hull_1(const volley_allocator *allocator, cooked_reader *from, volley_shape **shape) {
    cooked_head head;
    return take_head(from, &head) && head.kept == 1 ? vl_load_hull(allocator, from, shape) : VOLLEY_ERROR_FORMAT;
}

volley_status vl_load_brushes_1(const volley_allocator *allocator, cooked_reader *from, volley_shape **shape) {
    cooked_head head;
    polytope_builder polytopes = {.allocator = allocator};
    tree_builder builder = {.allocator = allocator};
    volley_status status = take_head(from, &head)
                               ? vl_read_polytopes(from, head.kept, head.kept + head.dropped, &polytopes)
                               : VOLLEY_ERROR_FORMAT;
    if (!status && !(vl_begin_solid_tree(&builder, &polytopes) && vl_finish_tree(&builder) && vl_fold_tree(&builder) &&
                     (*shape = vl_pack_brushes(&builder, &polytopes, (size_t)head.kept + head.dropped))))
        status = VOLLEY_ERROR_OUT_OF_MEMORY;
    vl_release_tree_builder(&builder);
    vl_buffer_release(allocator, &polytopes.polytopes);
    return status;
}

// The triangles that were dropped take no room in the data, so they must take little here: they have no corners of
// their own.
typedef struct triangles {
    buffer corners, indices, contents;
} triangles;

static bool read_blocks(const char *blocks, const cooked_head *head, const triangles *read, size_t *corner_count) {
    static const uint8_t orders[2][4][3] = {{{0, 1, 2}, {1, 2, 0}, {2, 0, 1}}, {[1] = {1, 3, 2}, {2, 1, 3}, {3, 2, 1}}};
    volley_vec3 *corners = read->corners.data;
    corners[0] = (volley_vec3){0, 0, 0};
    *corner_count = 1;
    for (size_t leaf = 0; leaf < head->leaf_count; leaf++) {
        quad_block block;
        memcpy(&block, blocks + leaf * sizeof block, sizeof block);
        for (size_t lane = 0; lane < COUNT_OF(block.primitives); lane++) {
            const size_t id = block.primitives[lane] & PRIMITIVE_INDEX, own = lane % BLOCK_QUADS;
            if (block.primitives[lane] & UNUSED)
                continue;
            if (id >= (size_t)head->kept + head->dropped)
                return false;
            for (size_t i = 0; i < 3; i++) {
                const size_t corner = orders[lane / BLOCK_QUADS][block.primitives[lane] >> TURN_SHIFT & 3][i];
                ((uint32_t *)read->indices.data)[3 * id + i] = (uint32_t)*corner_count;
                corners[(*corner_count)++] = (volley_vec3){block.corners[0][corner][own], block.corners[1][corner][own],
                                                           block.corners[2][corner][own]};
            }
            ((uint32_t *)read->contents.data)[id] = block.contents[own];
        }
    }
    return true;
}

static volley_status rebuild_mesh(const volley_allocator *allocator, cooked_reader *from, triangles *read,
                                  volley_shape **shape) {
    cooked_head head;
    const bool has_head = take_head(from, &head);
    const size_t count = (size_t)head.kept + head.dropped;
    const char *blocks = take_array(from, head.leaf_count, sizeof(quad_block)),
               *materials = take_array(from, head.flags & COOKED_MATERIALS ? count : 0, sizeof(uint32_t));
    if (!has_head || !blocks || !materials || head.kept > (uint64_t)head.leaf_count * 2 * BLOCK_QUADS)
        return VOLLEY_ERROR_FORMAT;
    if (!vl_buffer_reserve(allocator, &read->corners, 1 + (size_t)head.leaf_count * 6 * BLOCK_QUADS,
                           sizeof(volley_vec3)) ||
        !vl_buffer_reserve(allocator, &read->indices, count, 3 * sizeof(uint32_t)) ||
        !vl_buffer_reserve(allocator, &read->contents, count, sizeof(uint32_t)))
        return VOLLEY_ERROR_OUT_OF_MEMORY;
    memset(read->indices.data, 0, count * 3 * sizeof(uint32_t));
    memset(read->contents.data, 0, count * sizeof(uint32_t));
    volley_mesh_desc desc = {
        .size = sizeof desc,
        .vertices = volley_array_of(read->corners.data, sizeof(volley_vec3)),
        .triangles = volley_array_of(read->indices.data, 3 * sizeof(uint32_t)),
        .triangle_count = count,
        .contents = volley_array_of(head.flags & COOKED_CONTENTS ? read->contents.data : NULL, sizeof(uint32_t)),
        .materials = volley_array_of(head.flags & COOKED_MATERIALS ? materials : NULL, sizeof(uint32_t)),
        .flags = head.flags & COOKED_ONE_SIDED ? VOLLEY_MESH_ONE_SIDED : 0};
    const volley_status status = read_blocks(blocks, &head, read, &desc.vertex_count)
                                     ? volley_shape_create_mesh(allocator, &desc, shape)
                                     : VOLLEY_ERROR_FORMAT;
    return status && status != VOLLEY_ERROR_OUT_OF_MEMORY ? VOLLEY_ERROR_FORMAT : status;
}

volley_status vl_load_mesh_1(const volley_allocator *allocator, cooked_reader *from, volley_shape **shape) {
    triangles read = {{NULL}};
    const volley_status status = rebuild_mesh(allocator, from, &read, shape);
    vl_buffer_release(allocator, &read.corners);
    vl_buffer_release(allocator, &read.indices);
    vl_buffer_release(allocator, &read.contents);
    return status;
}
