// Shapes of polytopes: hulls, what brush sets share with them, and their features.
#include "core/sized.h"
#include "shape/shape.h"

static volley_status find_faces(const volley_allocator *allocator, const volley_hull_desc *desc, buffer *faces,
                                uint32_t *count) {
    *count = (uint32_t)desc->plane_count;
    if (desc->point_count && desc->plane_count)
        return VOLLEY_ERROR_BAD_OPTION;
    TRY(check_stride(desc->points, sizeof(volley_vec3)));
    if ((desc->point_count && !desc->points.data) || (desc->plane_count && !desc->planes))
        return VOLLEY_ERROR_NULL_ARGUMENT;
    if (desc->point_count > VOLLEY_MAX_PRIMITIVES)
        return VOLLEY_ERROR_TOO_LARGE;
    for (size_t i = 0; i < desc->point_count; i++) {
        volley_vec3 point;
        read_element(desc->points, i, &point, sizeof point);
        TRY(check_point(point));
    }
    return desc->plane_count       ? vl_widen_planes(allocator, desc->planes, desc->plane_count, faces)
           : desc->point_count < 4 ? VOLLEY_ERROR_FLAT_HULL
                                   : vl_hull_planes(allocator, desc->points, desc->point_count, faces, count);
}

void vl_fill_solid(solid_leaf *made, const polytope *solid, const void *faces, uint32_t leaf) {
    memset(made, 0, sizeof *made);
    made->face_count = solid->face_count;
    made->bounds = aabb_of_box4(box4_of(&solid->bounds), 0, 0);
    made->reach = solid->reach;
    made->contents = solid->contents;
    made->leaf = leaf;
    for (uint32_t first = 0; first < solid->face_count; first += WIDTH)
        ((plane_block *)planes_of_leaf(made))[first / WIDTH] = vl_plane_block(faces, solid->face_count, first);
}

// Its tree has no nodes, and its solid as the root.
volley_shape *vl_pack_hull(const volley_allocator *allocator, const polytope_builder *polytopes) {
    char *data;
    volley_shape *shape = vl_shape_allocate(allocator, VOLLEY_SHAPE_HULL, 1 + (uint32_t)polytopes->line_count,
                                            vl_polytopes_bytes(polytopes), &data);
    if (!shape)
        return NULL;
    const polytope *solid = shape->polytopes = vl_polytopes_pack(polytopes, data);
    line *lines = memset((line *)lines_of_shape(shape), 0, sizeof(line));
    vl_shape_set_bounds(shape, &solid->bounds);
    vl_lay_grid(&shape->tree, box4_of(&solid->bounds));
    set_lines(&shape->tree, lines);
    vl_fill_solid((solid_leaf *)&lines[1], solid, solid->faces, 0);
    shape->tree.root = child_of(SOLID_CHILD, 1);
    shape->tree.line_count = shape->line_count;
    shape->tree.time_mask = time_mask_for(1);
    assert(vl_shape_is_sound(shape));
    return shape;
}

bool vl_begin_solid_tree(tree_builder *self, const polytope_builder *polytopes) {
    *self = (tree_builder){.allocator = polytopes->allocator, .quality = VOLLEY_BUILD_DEFAULT, .has_whole_root = true};
    const uint32_t count = (uint32_t)polytopes->polytope_count;
    if (polytopes->line_count > UINT32_MAX >> KIND_BITS ||
        !vl_buffer_reserve(self->allocator, &self->leaves, polytopes->line_count, sizeof(line)) ||
        !vl_buffer_reserve(self->allocator, &self->references, vl_reference_room(count, self->quality), sizeof(aabb)))
        return false;
    const char *faces = polytopes->faces.data;
    uint32_t next = 0;
    for (uint32_t i = 0; i < count; i++) {
        const polytope *solid = (const polytope *)polytopes->polytopes.data + i;
        vl_fill_solid((solid_leaf *)self->leaves.data + next, solid, faces, i);
        ((aabb *)self->references.data)[i] =
            aabb_of_box4(box4_of(&solid->bounds), child_of(SOLID_CHILD, next), solid->contents);
        faces += solid->face_count * sizeof(face);
        next += lines_of_solid(solid->face_count);
    }
    return vl_begin_tree(self, count, next);
}

volley_shape *vl_pack_brushes(tree_builder *folded, const polytope_builder *polytopes, size_t brush_count) {
    char *data;
    volley_shape *shape = vl_shape_allocate(folded->allocator, VOLLEY_SHAPE_BRUSHES, folded->line_count,
                                            vl_polytopes_bytes(polytopes), &data);
    if (!shape)
        return NULL;
    vl_write_whole_tree(folded, &shape->tree, vl_shape_take_tree(shape, folded));
    shape->polytopes = vl_polytopes_pack(polytopes, data);
    shape->has_contents = true;
    shape->contents = folded->bounds.contents;
    shape->primitive_count = polytopes->polytope_count;
    shape->dropped_count = brush_count - polytopes->polytope_count;
    return shape;
}

volley_status vl_hull_of_faces(const volley_allocator *allocator, const face *faces, uint32_t count,
                               volley_shape **shape) {
    polytope_builder builder = {.allocator = allocator};
    polytope *added;
    volley_status status = vl_polytope_add(&builder, faces, count, &added);
    if (!status && !(*shape = vl_pack_hull(allocator, &builder)))
        status = VOLLEY_ERROR_OUT_OF_MEMORY;
    vl_polytope_builder_release(&builder);
    return status;
}

static volley_status make_hull(const volley_allocator *allocator, const void *given, volley_shape **shape) {
    volley_hull_desc desc;
    TRY(vl_read_sized(&desc, SIZED(volley_hull_desc), given));
    buffer faces = {NULL, 0};
    uint32_t count;
    volley_status status = find_faces(allocator, &desc, &faces, &count);
    status = status ? status : vl_hull_of_faces(allocator, faces.data, count, shape);
    vl_buffer_release(allocator, &faces);
    return status;
}

volley_status volley_shape_create_hull(const volley_allocator *allocator, const volley_hull_desc *desc,
                                       volley_shape **shape) {
    return vl_shape_create(make_hull, allocator, desc, shape);
}

static const polytope *find_polytope(const volley_shape *shape, uint32_t primitive) {
    size_t low = 0, high = shape->polytopes ? shape->primitive_count : 0;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (shape->polytopes[middle].primitive == primitive)
            return &shape->polytopes[middle];
        if (shape->polytopes[middle].primitive < primitive)
            low = middle + 1;
        else
            high = middle;
    }
    return NULL;
}

static bool feature_has_vertex(const polytope *solid, volley_feature feature, uint32_t vertex) {
    if (feature.kind == VOLLEY_FEATURE_VERTEX)
        return feature.index == vertex;
    for (uint32_t i = 0; i < solid->edge_count; i++) {
        const edge *side = &solid->edges[i];
        bool on_face = solid->faces[side->faces[0]].source == feature.index ||
                       solid->faces[side->faces[1]].source == feature.index;
        bool on_feature =
            feature.kind == VOLLEY_FEATURE_EDGE ? feature.index == i : feature.kind == VOLLEY_FEATURE_FACE && on_face;
        if (on_feature && (side->vertices[0] == vertex || side->vertices[1] == vertex))
            return true;
    }
    return false;
}

volley_status volley_shape_get_feature(const volley_shape *shape, uint32_t primitive, volley_feature feature,
                                       volley_vec3 *corners, size_t capacity, size_t *count) {
    if (!shape || !count || (capacity && !corners))
        return VOLLEY_ERROR_NULL_ARGUMENT;
    const polytope *solid = find_polytope(shape, primitive);
    *count = 0;
    for (uint32_t vertex = 0; solid && vertex < solid->vertex_count; vertex++)
        if (feature_has_vertex(solid, feature, vertex) && (*count)++ < capacity)
            corners[*count - 1] = narrow(solid->vertices[vertex]);
    return *count ? VOLLEY_OK : VOLLEY_ERROR_BAD_INDEX;
}
