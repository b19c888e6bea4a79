// A polytope's faces, vertices, edges and bevels are stored, since finding them is most of a brush set's build.
#include "shape/cooked.h"

typedef struct cooked_polytope {
    vec low, high;
    uint32_t face_count, vertex_count, edge_count, slanted_count, primitive, contents, material;
    volley_bounds bounds;
    float reach, inradius;
    uint16_t axial_faces[6];
} cooked_polytope;

static_assert(sizeof(cooked_polytope) == 120 && sizeof(face) == 40 && sizeof(vec) == 24 && sizeof(half_space) == 32 &&
                  sizeof(edge) == 8,
              "The format fixes these");

void vl_save_polytopes(const volley_shape *shape, cooked_writer *to) {
    const polytope *first = shape->polytopes, *end = first + shape->primitive_count;
    uint32_t has_sides = 0;
    for (const polytope *each = first; each < end; each++) {
        cooked_polytope made = {
            each->for_boxes.low, each->for_boxes.high,          each->face_count, each->vertex_count,
            each->edge_count,    each->for_boxes.slanted_count, each->primitive,  each->contents,
            each->material,      aabb_bounds(&each->bounds),    each->reach,      each->inradius};
        memcpy(made.axial_faces, each->axial_faces, sizeof made.axial_faces);
        put_bytes(to, &made, sizeof made);
        has_sides |= each->side_materials != NULL;
    }
    for (const polytope *each = first; each < end; each++)
        put_bytes(to, each->faces, each->face_count * sizeof(face));
    for (const polytope *each = first; each < end; each++)
        put_bytes(to, each->vertices, each->vertex_count * sizeof(vec));
    for (const polytope *each = first; each < end; each++)
        put_bytes(to, each->for_boxes.slanted, each->for_boxes.slanted_count * sizeof(half_space));
    for (const polytope *each = first; each < end; each++)
        put_bytes(to, each->edges, each->edge_count * sizeof(edge));
    put_bytes(to, &has_sides, sizeof has_sides);
    for (const polytope *each = first; has_sides && each < end; each++)
        for (uint32_t i = 0; i < each->face_count; i++)
            put_bytes(to, each->side_materials ? &each->side_materials[i] : &each->material, sizeof(uint32_t));
}

// A plane's distance is scaled with its normal, by up to a few times.
static bool is_modest(double value) {
    return fabs(value) <= 16.0 * VOLLEY_MAX_COORDINATE;
}

static bool are_modest(const char *doubles, size_t count) {
    bool all = true;
    for (size_t i = 0; i < count; i++) {
        double value;
        memcpy(&value, doubles + i * sizeof value, sizeof value);
        all &= is_modest(value);
    }
    return all;
}

static bool read_head(const char *from, uint32_t index, polytope *solid) {
    cooked_polytope head;
    memcpy(&head, from + index * sizeof head, sizeof head);
    volley_vec3 low = head.bounds.min, high = head.bounds.max;
    *solid = (polytope){.face_count = head.face_count,
                        .vertex_count = head.vertex_count,
                        .edge_count = head.edge_count,
                        .primitive = head.primitive,
                        .contents = head.contents,
                        .material = head.material,
                        .bounds = {{low.x, low.y, low.z}, 0, {high.x, high.y, high.z}, head.contents},
                        .reach = head.reach,
                        .inradius = head.inradius,
                        .for_boxes = {head.low, head.high, NULL, head.slanted_count}};
    memcpy(solid->axial_faces, head.axial_faces, sizeof head.axial_faces);
    bool fine = head.face_count >= 4 && head.face_count <= VOLLEY_MAX_HULL_PLANES && head.vertex_count >= 4 &&
                head.vertex_count <= UINT16_MAX && head.edge_count <= UINT16_MAX &&
                head.slanted_count <= head.face_count + 3 * head.edge_count && are_modest((const char *)&head, 6) &&
                is_modest(length(widen(low)) + length(widen(high)) + fabsf(head.reach) + fabsf(head.inradius));
    fine &= vl_are_bounds(head.bounds) && low.x <= high.x;
    for (size_t side = 0; side < 6; side++)
        fine &= head.axial_faces[side] < head.face_count || head.axial_faces[side] == NO_FACE;
    return fine;
}

static bool check_parts(const polytope_builder *builder) {
    const char *faces = builder->faces.data, *edges = builder->edges.data;
    bool fine = are_modest(builder->vertices.data, 3 * builder->vertex_count) &&
                are_modest(builder->slanted.data, 4 * builder->slanted_count);
    for (size_t i = 0; i < builder->face_count; i++) {
        face each;
        memcpy(&each, faces + i * sizeof each, sizeof each);
        double squared = dot(each.normal, each.normal);
        fine &= squared >= 0.5 && squared <= 16 && is_modest(each.distance) && is_modest(each.inverse_length) &&
                each.source < VOLLEY_MAX_HULL_PLANES;
    }
    for (size_t index = 0; index < builder->polytope_count; index++) {
        const polytope *solid = (const polytope *)builder->polytopes.data + index;
        for (uint32_t i = 0; i < solid->edge_count; i++, edges += sizeof(edge)) {
            edge each;
            memcpy(&each, edges, sizeof each);
            fine &= max_size(each.vertices[0], each.vertices[1]) < solid->vertex_count &&
                    max_size(each.faces[0], each.faces[1]) < solid->face_count;
        }
    }
    return fine;
}

volley_status vl_read_polytopes(cooked_reader *from, uint32_t count, uint32_t index_count, polytope_builder *builder) {
    const char *heads = take_array(from, count, sizeof(cooked_polytope));
    if (!heads)
        return VOLLEY_ERROR_FORMAT;
    if (!vl_buffer_reserve(builder->allocator, &builder->polytopes, count, sizeof(polytope)))
        return VOLLEY_ERROR_OUT_OF_MEMORY;
    for (uint32_t i = 0; i < count; i++) {
        polytope *solid = (polytope *)builder->polytopes.data + i;
        if (!read_head(heads, i, solid) || solid->primitive >= index_count ||
            (i && solid->primitive <= solid[-1].primitive))
            return VOLLEY_ERROR_FORMAT;
        vl_count_polytope(builder, solid);
        if (builder->face_count + builder->vertex_count + builder->edge_count + builder->slanted_count > from->left)
            return VOLLEY_ERROR_FORMAT;
    }
    builder->faces.data = (void *)take_array(from, builder->face_count, sizeof(face));
    builder->vertices.data = (void *)take_array(from, builder->vertex_count, sizeof(vec));
    builder->slanted.data = (void *)take_array(from, builder->slanted_count, sizeof(half_space));
    builder->edges.data = (void *)take_array(from, builder->edge_count, sizeof(edge));
    uint32_t has_sides;
    take_bytes(from, &has_sides, sizeof has_sides);
    builder->has_side_materials = has_sides;
    builder->side_materials.data = (void *)take_array(from, has_sides ? builder->face_count : 0, sizeof(uint32_t));
    return !from->ran_out && check_parts(builder) ? VOLLEY_OK : VOLLEY_ERROR_FORMAT;
}
