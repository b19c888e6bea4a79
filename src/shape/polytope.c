// Every edge of a polytope is the line of two of its planes, cut down by all the others. Working edge by edge needs no
// huge starting polygon, which would cost precision.
#include "shape/polytope.h"
#include "core/check.h"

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

// A power of two changes no bit of the plane, and keeps its length within reach of float.
static face rescaled_face(const face *plane, uint32_t source) {
    int exponent;
    (void)frexp(magnitude(plane->normal), &exponent);
    double factor = ldexp(1, 1 - exponent);
    vec normal = scaled(plane->normal, factor);
    return (face){normal, plane->distance * factor, (float)(1 / length(normal)), source};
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
    TRY(measure((const vec *)builder->vertices.data + builder->vertex_count, sides, &made));
    for (uint32_t i = 0; i < made.face_count; i++)
        ((face *)builder->faces.data)[builder->face_count++] = rescaled_face(&planes[sides[i].source], sides[i].source);
    builder->vertex_count += made.vertex_count;
    builder->edge_count += made.edge_count;
    builder->block_count += divide_up(made.face_count, WIDTH);
    *added = (polytope *)builder->polytopes.data + builder->polytope_count++;
    **added = made;
    return VOLLEY_OK;
}

size_t vl_polytopes_bytes(const polytope_builder *builder) {
    return builder->block_count * sizeof(plane_block) + builder->polytope_count * sizeof(polytope) +
           builder->face_count * sizeof(face) + builder->vertex_count * sizeof(vec) +
           builder->edge_count * sizeof(edge);
}

static void *take(char **memory, const buffer *source, size_t bytes) {
    void *taken = *memory;
    if (bytes)
        memcpy(taken, source->data, bytes);
    *memory += bytes;
    return taken;
}

polytope *vl_polytopes_pack(const polytope_builder *builder, char *memory) {
    plane_block *blocks = (plane_block *)memory;
    memory += builder->block_count * sizeof(plane_block);
    polytope *polytopes = take(&memory, &builder->polytopes, builder->polytope_count * sizeof(polytope));
    const face *faces = take(&memory, &builder->faces, builder->face_count * sizeof(face));
    const vec *vertices = take(&memory, &builder->vertices, builder->vertex_count * sizeof(vec));
    const edge *edges = take(&memory, &builder->edges, builder->edge_count * sizeof(edge));
    for (polytope *solid = polytopes; solid < polytopes + builder->polytope_count; solid++) {
        solid->planes = blocks;
        solid->faces = faces;
        solid->vertices = vertices;
        solid->edges = edges;
        size_t block_count = divide_up(solid->face_count, WIDTH);
        for (size_t i = 0; i < block_count * WIDTH; i++) {
            const face *plane = &faces[i % solid->face_count];
            double size = length(plane->normal);
            for (uint32_t axis = 0; axis < 3; axis++)
                blocks[i / WIDTH].normal[axis][i % WIDTH] = (float)(component(plane->normal, axis) / size);
            blocks[i / WIDTH].distance[i % WIDTH] = (float)(plane->distance / size);
        }
        blocks += block_count;
        faces += solid->face_count;
        vertices += solid->vertex_count;
        edges += solid->edge_count;
    }
    return polytopes;
}

void vl_polytope_builder_release(polytope_builder *builder) {
    buffer *buffers[] = {&builder->polytopes, &builder->faces, &builder->vertices, &builder->edges, &builder->scratch};
    for (size_t i = 0; i < COUNT_OF(buffers); i++)
        vl_buffer_release(builder->allocator, buffers[i]);
}
