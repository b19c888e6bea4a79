// Every edge of a polytope is the line of two of its planes, cut down by all the others. Working edge by edge needs no
// huge starting polygon, which would cost precision.
#include "shape/polytope.h"
#include "core/check.h"
#include <volley/shape.h>

// Below these shares of the coordinates, a length is rounding noise.
#define NOISE 0x1p-40
#define WELD 0x1p-34

typedef struct side {
    vec normal; // Unit length
    double distance;
    vec line_point, line_direction; // The first edge found on it
    uint32_t source;
    bool has_line, has_area;
} side;

typedef enum line_kind { NO_EDGE, EDGE, ENDLESS } line_kind;

static line_kind find_edge(const side *sides, uint32_t count, uint32_t i, uint32_t j, vec ends[2]) {
    // The difference of two nearly parallel planes has the same line, and is well conditioned.
    const side *a = &sides[i], *b = &sides[j];
    double sign = dot(a->normal, b->normal) > 0 ? -1 : 1;
    vec other = add_scaled(b->normal, a->normal, sign), direction = cross(a->normal, other);
    if (length(direction) < NOISE)
        return NO_EDGE;
    direction = normalized(direction);
    vec across = cross(direction, a->normal), point = scaled(a->normal, a->distance);
    point = add_scaled(point, across, (b->distance + sign * a->distance - dot(other, point)) / dot(other, across));

    double low = -INFINITY, high = INFINITY;
    for (uint32_t k = 0; k < count && low < high; k++) {
        if (k == i || k == j)
            continue;
        double slope = dot(sides[k].normal, direction), height = dot(sides[k].normal, point) - sides[k].distance;
        if (slope > NOISE)
            high = min_d(high, -height / slope);
        else if (slope < -NOISE)
            low = max_d(low, -height / slope);
        else if (height > NOISE / 16 * (magnitude(point) + fabs(sides[k].distance)))
            return NO_EDGE;
    }
    if (!(low < high))
        return NO_EDGE;
    if (isinf(low) || isinf(high))
        return ENDLESS;
    ends[0] = add_scaled(point, direction, low);
    ends[1] = add_scaled(point, direction, high);
    return high - low > NOISE * max_d(magnitude(ends[0]), magnitude(ends[1])) ? EDGE : NO_EDGE;
}

// Normalises the planes, and of parallel ones keeps the innermost. Returns 0 if a plane excludes everything.
static uint32_t distinct_sides(const face *planes, uint32_t count, side *sides) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < count; i++) {
        double size = length(planes[i].normal);
        if (size == 0 && planes[i].distance < 0)
            return 0;
        if (size == 0)
            continue;
        side made = {.normal = scaled(planes[i].normal, 1 / size), .distance = planes[i].distance / size, .source = i};
        uint32_t twin = 0;
        while (twin < kept && magnitude(sub(sides[twin].normal, made.normal)) > 2 * NOISE)
            twin++;
        if (twin == kept || made.distance < sides[twin].distance)
            sides[twin] = made;
        kept += twin == kept;
    }
    return kept;
}

static void note_edge(side *on, const vec ends[2]) {
    if (!on->has_line) {
        on->line_point = ends[0];
        on->line_direction = normalized(sub(ends[1], ends[0]));
        on->has_line = true;
    }
    for (int end = 0; end < 2; end++)
        on->has_area |= length(cross(sub(ends[end], on->line_point), on->line_direction)) >
                        4 * NOISE * max_d(magnitude(ends[end]), magnitude(on->line_point));
}

// Drops the planes that miss the solid, or touch it only along a line.
static volley_status keep_true_faces(side *sides, uint32_t *count) {
    for (uint32_t i = 0; i < *count; i++)
        for (uint32_t j = i + 1; j < *count; j++) {
            vec ends[2];
            line_kind kind = find_edge(sides, *count, i, j, ends);
            if (kind == ENDLESS)
                return VOLLEY_ERROR_OPEN_HULL;
            if (kind == EDGE) {
                note_edge(&sides[i], ends);
                note_edge(&sides[j], ends);
            }
        }
    uint32_t kept = 0;
    for (uint32_t i = 0; i < *count; i++)
        if (sides[i].has_area)
            sides[kept++] = sides[i];
    *count = kept;
    return kept < 4 ? VOLLEY_ERROR_FLAT_HULL : VOLLEY_OK;
}

static uint16_t weld(vec *vertices, uint32_t *count, vec point, double tolerance) {
    uint32_t index = 0;
    while (index < *count && magnitude(sub(vertices[index], point)) > tolerance)
        index++;
    if (index == *count)
        vertices[(*count)++] = point;
    return (uint16_t)index;
}

static volley_status add_edges(polytope_builder *builder, const side *sides, polytope *made) {
    for (uint32_t i = 0; i < made->face_count; i++)
        for (uint32_t j = i + 1; j < made->face_count; j++) {
            vec ends[2];
            line_kind kind = find_edge(sides, made->face_count, i, j, ends);
            if (kind == ENDLESS) // It was closed by a face too thin to keep
                return VOLLEY_ERROR_FLAT_HULL;
            if (kind == NO_EDGE)
                continue;
            if (made->vertex_count + 2 > UINT16_MAX || made->edge_count == UINT16_MAX)
                return VOLLEY_ERROR_TOO_LARGE;
            if (!vl_buffer_reserve(builder->allocator, &builder->vertices,
                                   builder->vertex_count + made->vertex_count + 2, sizeof(vec)) ||
                !vl_buffer_reserve(builder->allocator, &builder->edges, builder->edge_count + made->edge_count + 1,
                                   sizeof(edge)))
                return VOLLEY_ERROR_OUT_OF_MEMORY;
            vec *vertices = (vec *)builder->vertices.data + builder->vertex_count;
            double tolerance = WELD * max_d(magnitude(ends[0]), magnitude(ends[1]));
            uint16_t from = weld(vertices, &made->vertex_count, ends[0], tolerance);
            uint16_t to = weld(vertices, &made->vertex_count, ends[1], tolerance);
            if (from != to)
                ((edge *)builder->edges.data)[builder->edge_count + made->edge_count++] =
                    (edge){{from, to}, {(uint16_t)i, (uint16_t)j}};
        }
    return made->vertex_count < 4 ? VOLLEY_ERROR_FLAT_HULL : VOLLEY_OK;
}

static volley_status measure(const vec *vertices, const side *sides, polytope *made) {
    vec low = vertices[0], high = vertices[0], centre = {0, 0, 0};
    for (uint32_t i = 0; i < made->vertex_count; i++) {
        low = lower(low, vertices[i]);
        high = upper(high, vertices[i]);
        centre = add_scaled(centre, vertices[i], 1.0 / made->vertex_count);
    }
    double reach = max_d(magnitude(low), magnitude(high)), inradius = INFINITY;
    if (!(reach <= VOLLEY_MAX_COORDINATE * (1 + 0x1p-24)))
        return VOLLEY_ERROR_OUT_OF_RANGE;
    for (uint32_t i = 0; i < made->face_count; i++)
        inradius = min_d(inradius, sides[i].distance - dot(sides[i].normal, centre));
    if (inradius <= NOISE * reach)
        return VOLLEY_ERROR_FLAT_HULL;
    // Wide enough that rounding to float cannot cut into the solid.
    vec slack = all_axes(0x1p-23 * reach);
    aabb top = point_aabb(narrow(add(high, slack)));
    made->bounds = point_aabb(narrow(sub(low, slack)));
    aabb_include(&made->bounds, &top);
    made->reach = (float)reach;
    made->inradius = (float)inradius;
    return VOLLEY_OK;
}

static void add_bevels(const side *sides, const vec *vertices, const edge *edges, half_space *slanted, polytope *made) {
    bevelled *planes = &made->for_boxes;
    memset(made->axial_faces, 0xff, sizeof made->axial_faces);
    planes->low = planes->high = vertices[0];
    for (uint32_t i = 0; i < made->vertex_count; i++) {
        planes->low = lower(planes->low, vertices[i]);
        planes->high = upper(planes->high, vertices[i]);
    }
    for (const side *on = sides; on < sides + made->face_count; on++) {
        // A face's own distance has none of the vertices' rounding, so solids that share its plane tie exactly.
        vec n = on->normal, *bound = n.x + n.y + n.z > 0 ? &planes->high : &planes->low;
        if (is_axial(n)) {
            *(n.x != 0 ? &bound->x : n.y != 0 ? &bound->y : &bound->z) = on->distance * copysign(1, n.x + n.y + n.z);
            made->axial_faces[axial_side(n)] = (uint16_t)(on - sides);
        } else {
            slanted[planes->slanted_count++] = (half_space){n, on->distance};
        }
    }
    for (const edge *each = edges; each < edges + made->edge_count; each++)
        planes->slanted_count +=
            bevel_edge(vertices[each->vertices[0]], vertices[each->vertices[1]], sides[each->faces[0]].normal,
                       sides[each->faces[1]].normal, slanted + planes->slanted_count);
}

// Below this many edges, trying all of them is as quick as walking along them.
enum { LEAST_WALKED_EDGES = 24 };

// A walk needs a closed surface, which Euler's formula checks.
static size_t neighbour_count(const polytope *solid) {
    size_t count = solid->vertex_count + 1 + 2 * (size_t)solid->edge_count;
    bool closed = solid->vertex_count + solid->face_count == solid->edge_count + 2;
    return closed && solid->edge_count >= LEAST_WALKED_EDGES && count <= UINT16_MAX ? count : 0;
}

// False if a vertex has too few edges to be a true corner.
static bool list_neighbours(const polytope *solid, uint16_t *list) {
    memset(list, 0, (solid->vertex_count + 1) * sizeof *list);
    for (uint32_t i = 0; i < 2 * solid->edge_count; i++)
        list[solid->edges[i / 2].vertices[i % 2]]++;
    bool all_corners = true;
    for (uint32_t vertex = 0, end = solid->vertex_count + 1; vertex <= solid->vertex_count; vertex++) {
        all_corners &= vertex == solid->vertex_count || list[vertex] >= 3;
        end += list[vertex];
        list[vertex] = (uint16_t)end;
    }
    for (uint32_t i = 0; i < 2 * solid->edge_count; i++)
        list[--list[solid->edges[i / 2].vertices[i % 2]]] = solid->edges[i / 2].vertices[1 - i % 2];
    return all_corners;
}

// A power of two changes no bit of the plane, and keeps its length within reach of float.
static face rescaled_face(const face *plane, uint32_t source) {
    int exponent;
    (void)frexp(magnitude(plane->normal), &exponent);
    double factor = ldexp(1, 1 - exponent);
    vec normal = scaled(plane->normal, factor);
    return (face){normal, plane->distance * factor, (float)(1 / length(normal)), source};
}

void vl_count_polytope(polytope_builder *builder, const polytope *solid) {
    builder->polytope_count++;
    builder->face_count += solid->face_count;
    builder->vertex_count += solid->vertex_count;
    builder->edge_count += solid->edge_count;
    builder->slanted_count += solid->for_boxes.slanted_count;
    builder->line_count += lines_of_solid(solid->face_count);
    builder->neighbour_count += neighbour_count(solid);
}

volley_status vl_polytope_add(polytope_builder *builder, const face *planes, uint32_t count, polytope **added) {
    if (!vl_buffer_reserve(builder->allocator, &builder->scratch, count, sizeof(side)) ||
        !vl_buffer_reserve(builder->allocator, &builder->faces, builder->face_count + count, sizeof(face)) ||
        !vl_buffer_reserve(builder->allocator, &builder->polytopes, builder->polytope_count + 1, sizeof(polytope)))
        return VOLLEY_ERROR_OUT_OF_MEMORY;
    side *sides = builder->scratch.data;
    polytope made = {.face_count = distinct_sides(planes, count, sides), .contents = UINT32_MAX};
    if (made.face_count > 0 && made.face_count < 4)
        return VOLLEY_ERROR_OPEN_HULL;
    TRY(keep_true_faces(sides, &made.face_count));
    TRY(add_edges(builder, sides, &made));
    const vec *vertices = (const vec *)builder->vertices.data + builder->vertex_count;
    TRY(measure(vertices, sides, &made));
    if (!vl_buffer_reserve(builder->allocator, &builder->slanted,
                           builder->slanted_count + made.face_count + 3 * (size_t)made.edge_count, sizeof(half_space)))
        return VOLLEY_ERROR_OUT_OF_MEMORY;
    add_bevels(sides, vertices, (const edge *)builder->edges.data + builder->edge_count,
               (half_space *)builder->slanted.data + builder->slanted_count, &made);
    for (uint32_t i = 0; i < made.face_count; i++)
        ((face *)builder->faces.data)[builder->face_count + i] =
            rescaled_face(&planes[sides[i].source], sides[i].source);
    *added = (polytope *)builder->polytopes.data + builder->polytope_count;
    vl_count_polytope(builder, &made);
    **added = made;
    return VOLLEY_OK;
}

bool vl_polytope_set_materials(polytope_builder *builder, volley_array materials, size_t first_plane) {
    if (!vl_buffer_reserve(builder->allocator, &builder->side_materials, builder->face_count, sizeof(uint32_t)))
        return false;
    const polytope *last = (const polytope *)builder->polytopes.data + builder->polytope_count - 1;
    for (size_t i = builder->face_count - last->face_count; i < builder->face_count; i++)
        read_element(materials, first_plane + ((const face *)builder->faces.data)[i].source,
                     (uint32_t *)builder->side_materials.data + i, sizeof(uint32_t));
    builder->has_side_materials = true;
    return true;
}

static size_t material_bytes(const polytope_builder *builder) {
    return builder->has_side_materials ? builder->face_count * sizeof(uint32_t) : 0;
}

size_t vl_polytopes_bytes(const polytope_builder *builder) {
    return builder->polytope_count * sizeof(polytope) + builder->face_count * sizeof(face) +
           builder->vertex_count * sizeof(vec) + builder->slanted_count * sizeof(half_space) +
           builder->edge_count * sizeof(edge) + material_bytes(builder) + builder->neighbour_count * sizeof(uint16_t);
}

static void *take(char **memory, const buffer *source, size_t bytes) {
    void *taken = *memory;
    if (bytes)
        memcpy(taken, source->data, bytes);
    *memory += bytes;
    return taken;
}

plane_block vl_plane_block(const void *faces, uint32_t count, uint32_t first) {
    plane_block made;
    for (uint32_t lane = 0; lane < WIDTH; lane++) {
        face plane;
        memcpy(&plane, (const char *)faces + min_size(first + lane, count - 1) * sizeof plane, sizeof plane);
        const double size = length(plane.normal);
        for (uint32_t axis = 0; axis < 3; axis++)
            made.normal[axis][lane] = (float)(component(plane.normal, axis) / size);
        made.distance[lane] = (float)(plane.distance / size);
    }
    return made;
}

polytope *vl_polytopes_pack(const polytope_builder *builder, char *memory) {
    polytope *polytopes = take(&memory, &builder->polytopes, builder->polytope_count * sizeof(polytope));
    const face *faces = take(&memory, &builder->faces, builder->face_count * sizeof(face));
    const vec *vertices = take(&memory, &builder->vertices, builder->vertex_count * sizeof(vec));
    const half_space *slanted = take(&memory, &builder->slanted, builder->slanted_count * sizeof(half_space));
    const edge *edges = take(&memory, &builder->edges, builder->edge_count * sizeof(edge));
    const uint32_t *materials = take(&memory, &builder->side_materials, material_bytes(builder));
    uint16_t *neighbours = (uint16_t *)memory;
    for (polytope *solid = polytopes; solid < polytopes + builder->polytope_count; solid++) {
        solid->faces = faces;
        solid->vertices = vertices;
        solid->edges = edges;
        solid->for_boxes.slanted = slanted;
        if (neighbour_count(solid) && list_neighbours(solid, neighbours))
            solid->neighbours = neighbours;
        for (uint32_t i = 0; builder->has_side_materials && i < solid->face_count; i++)
            if (materials[i] != solid->material)
                solid->side_materials = materials;
        faces += solid->face_count;
        vertices += solid->vertex_count;
        edges += solid->edge_count;
        slanted += solid->for_boxes.slanted_count;
        neighbours += neighbour_count(solid);
        materials += builder->has_side_materials ? solid->face_count : 0;
    }
    return polytopes;
}

void vl_polytope_builder_release(polytope_builder *builder) {
    buffer *buffers[] = {&builder->polytopes, &builder->faces,          &builder->vertices, &builder->edges,
                         &builder->slanted,   &builder->side_materials, &builder->scratch};
    for (size_t i = 0; i < COUNT_OF(buffers); i++)
        vl_buffer_release(builder->allocator, buffers[i]);
}

volley_status vl_widen_planes(const volley_allocator *allocator, const volley_plane *planes, size_t count,
                              buffer *faces) {
    if (count > VOLLEY_MAX_HULL_PLANES)
        return VOLLEY_ERROR_TOO_LARGE;
    if (!vl_buffer_reserve(allocator, faces, count, sizeof(face)))
        return VOLLEY_ERROR_OUT_OF_MEMORY;
    for (size_t i = 0; i < count; i++) {
        face plane = {.normal = widen(planes[i].normal), .distance = planes[i].distance};
        if (!isfinite(dot(plane.normal, plane.normal) + plane.distance))
            return VOLLEY_ERROR_NOT_FINITE;
        ((face *)faces->data)[i] = plane;
    }
    return VOLLEY_OK;
}
