// Triangle meshes: a BVH whose leaves are triangle blocks.
#include "bvh/partition.h"
#include "core/sized.h"
#include "shape/shape.h"

static volley_status read_triangle(const volley_mesh_desc *desc, size_t triangle, volley_vec3 corners[3]) {
    uint32_t first = (uint32_t)(3 * triangle), indices[3] = {first, first + 1, first + 2};
    if (desc->triangles.data)
        read_element(desc->triangles, triangle, indices, sizeof indices);
    for (int corner = 0; corner < 3; corner++) {
        if (indices[corner] >= desc->vertex_count)
            return VOLLEY_ERROR_BAD_INDEX;
        read_element(desc->vertices, indices[corner], &corners[corner], sizeof corners[corner]);
    }
    return VOLLEY_OK;
}

static volley_status gather_triangles(const volley_mesh_desc *desc, aabb *aabbs, float *areas, uint32_t *kept) {
    for (size_t triangle = 0; triangle < desc->triangle_count; triangle++) {
        volley_vec3 corners[3];
        TRY(read_triangle(desc, triangle, corners));
        aabb box = empty_aabb();
        for (int corner = 0; corner < 3; corner++) {
            TRY(check_point(corners[corner]));
            aabb point = point_aabb(corners[corner]);
            aabb_include(&box, &point);
        }
        vec normal = cross(sub(widen(corners[1]), widen(corners[0])), sub(widen(corners[2]), widen(corners[0])));
        if (is_zero(normal))
            continue;
        areas[triangle] = (float)(length(normal) / 2);
        box.child = (uint32_t)triangle;
        box.contents = UINT32_MAX;
        if (desc->contents.data)
            read_element(desc->contents, triangle, &box.contents, sizeof box.contents);
        aabbs[(*kept)++] = box;
    }
    return VOLLEY_OK;
}

// Narrow lanes test a triangle block in halves, so each half should be compact. Within a half the largest come first,
// because the first triangle that blocks a ray is the one cached.
static void order_block(aabb *aabbs, uint32_t count, const float *areas) {
    uint32_t half = WIDTH / 2, longest = 0;
    aabb centres = empty_aabb();
    for (uint32_t i = 0; i < count; i++) {
        aabb centre = point_aabb((volley_vec3){aabbs[i].min[0] + aabbs[i].max[0], aabbs[i].min[1] + aabbs[i].max[1],
                                               aabbs[i].min[2] + aabbs[i].max[2]});
        aabb_include(&centres, &centre);
    }
    for (uint32_t axis = 1; axis < 3; axis++)
        longest = centres.max[axis] - centres.min[axis] > centres.max[longest] - centres.min[longest] ? axis : longest;
    vl_select(aabbs, count, half, longest);
    for (uint32_t i = 1; i < count; i++) {
        aabb moved = aabbs[i];
        uint32_t place = i;
        for (; place % half && areas[aabbs[place - 1].child] < areas[moved.child]; place--)
            aabbs[place] = aabbs[place - 1];
        aabbs[place] = moved;
    }
}

static void fill_block(const volley_mesh_desc *desc, const aabb *aabbs, uint32_t count, triangle_block *filled) {
    for (uint32_t lane = 0; lane < WIDTH; lane++) {
        const aabb *box = &aabbs[lane < count ? lane : count - 1];
        volley_vec3 corners[3] = {{0, 0, 0}};
        (void)read_triangle(desc, box->child, corners);
        for (int corner = 0; corner < 3; corner++) {
            filled->corners[0][corner][lane] = corners[corner].x;
            filled->corners[1][corner][lane] = corners[corner].y;
            filled->corners[2][corner][lane] = corners[corner].z;
        }
        filled->sizes[lane] =
            max_f(max_f(box->max[0] - box->min[0], box->max[1] - box->min[1]), box->max[2] - box->min[2]);
        filled->contents[lane] = lane < count ? box->contents : 0;
        filled->primitives[lane] = box->child;
    }
}

static volley_shape *pack_mesh(const volley_allocator *allocator, const volley_mesh_desc *desc, const built_bvh *built,
                               const aabb *aabbs, uint32_t kept) {
    size_t block_bytes = built->leaf_count * sizeof(triangle_block),
           material_count = desc->materials.data ? desc->triangle_count : 0;
    char *data;
    volley_shape *shape =
        vl_shape_allocate(allocator, VOLLEY_SHAPE_MESH, built, block_bytes + material_count * sizeof(uint32_t), &data);
    if (!shape)
        return NULL;
    triangle_block *blocks = (triangle_block *)data;
    const leaf_range *leaves = built->leaves.data;
    for (uint32_t leaf = 0; leaf < built->leaf_count; leaf++)
        fill_block(desc, aabbs + leaves[leaf].first, leaves[leaf].count, &blocks[leaf]);
    uint32_t *materials = (uint32_t *)(data + block_bytes);
    for (size_t triangle = 0; triangle < material_count; triangle++)
        read_element(desc->materials, triangle, &materials[triangle], sizeof *materials);
    shape->blocks = blocks;
    shape->materials = material_count ? materials : NULL;
    shape->has_contents = desc->contents.data != NULL;
    shape->contents = shape->has_contents ? built->bounds.contents : VOLLEY_SOLID;
    shape->one_sided = desc->flags & VOLLEY_MESH_ONE_SIDED;
    shape->primitive_count = kept;
    shape->dropped_count = desc->triangle_count - kept;
    return shape;
}

static volley_status make_mesh(const volley_allocator *allocator, const void *given, volley_shape **shape) {
    volley_mesh_desc desc;
    TRY(vl_read_sized(&desc, SIZED(volley_mesh_desc), given));
    if (desc.vertex_count && !desc.vertices.data)
        return VOLLEY_ERROR_NULL_ARGUMENT;
    TRY(check_varying(desc.vertices, sizeof(volley_vec3), desc.vertex_count > 1));
    TRY(check_varying(desc.triangles, 3 * sizeof(uint32_t), desc.triangle_count > 1 && desc.vertex_count > 3));
    TRY(check_stride(desc.contents, sizeof(uint32_t)));
    TRY(check_stride(desc.materials, sizeof(uint32_t)));
    if ((desc.flags & ~VOLLEY_MESH_ONE_SIDED) || desc.reserved)
        return VOLLEY_ERROR_BAD_OPTION;
    if (!desc.triangles.data && !desc.triangle_count)
        desc.triangle_count = divide_up(desc.vertex_count, 3);
    if (desc.triangle_count > VOLLEY_MAX_PRIMITIVES)
        return VOLLEY_ERROR_TOO_LARGE;
    buffer scratch = {NULL, 0};
    if (!vl_buffer_reserve(allocator, &scratch, desc.triangle_count, sizeof(aabb) + sizeof(float)))
        return VOLLEY_ERROR_OUT_OF_MEMORY;
    aabb *aabbs = scratch.data;
    float *areas = (float *)(aabbs + desc.triangle_count);
    uint32_t kept = 0;
    built_bvh built = {0};
    volley_status status = gather_triangles(&desc, aabbs, areas, &kept);
    if (!status && vl_build_bvh(allocator, aabbs, kept, TRIANGLE_LEAF, WIDTH, areas, &built)) {
        const leaf_range *leaves = built.leaves.data;
        for (uint32_t leaf = 0; leaf < built.leaf_count; leaf++)
            order_block(aabbs + leaves[leaf].first, leaves[leaf].count, areas);
        *shape = pack_mesh(allocator, &desc, &built, aabbs, kept);
    }
    if (!status && !*shape)
        status = VOLLEY_ERROR_OUT_OF_MEMORY;
    vl_release_built_bvh(allocator, &built);
    vl_buffer_release(allocator, &scratch);
    return status;
}

volley_status volley_shape_create_mesh(const volley_allocator *allocator, const volley_mesh_desc *desc,
                                       volley_shape **shape) {
    return vl_shape_create(make_mesh, allocator, desc, shape);
}
