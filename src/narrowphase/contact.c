#include "narrowphase/contact.h"

static double side_towards(double along, double half) {
    return fabs(along) <= SQUARE_ANGLE ? 0 : copysign(half, along);
}

// Most contacts of a box with a triangle are at the middle of the box's touching feature, or at the triangle's closest
// point to that.
static bool box_triangle_point(const convex *box, vec shift, const convex *triangle, vec normal, vec *point) {
    vec centre = add(box->origin, shift), own = into_axes(box, negated(normal));
    vec middle = {side_towards(own.x, box->size.x), side_towards(own.y, box->size.y), side_towards(own.z, box->size.z)};
    *point = vl_closest_on_triangle(add(centre, out_of_axes(box, middle)), triangle->corners);
    vec beyond = sub(absolute(into_axes(box, sub(*point, centre))), box->size);
    return max_d(max_d(beyond.x, beyond.y), beyond.z) <= 0x1p-26 * (box->reach + triangle->reach);
}

vec vl_contact_point(const convex *mover, vec shift, const convex *target, vec normal) {
    vec point, direction;
    if (mover->kind == CORE_BOX && mover->radius == 0 && target->kind == CORE_TRIANGLE &&
        box_triangle_point(mover, shift, target, normal, &point))
        return point;
    // Cores that touch or overlap are first parted along the normal, so that they have closest points.
    double mover_low, target_high, unused,
        parting = 0x1p-26 * (mover->reach + target->reach + magnitude(target->origin));
    vl_core_range(mover, normal, &mover_low, &unused);
    vl_core_range(target, normal, &unused, &target_high);
    shift = add_scaled(shift, normal, max_d(parting + target_high - mover_low - dot(shift, normal), 0));
    (void)vl_core_distance(mover, shift, target, &direction, &point);
    return add_scaled(point, normal, target->radius);
}

static volley_feature feature_of(volley_feature_kind kind, uint32_t index) {
    return (volley_feature){(uint16_t)kind, (uint16_t)index};
}

static volley_feature box_feature(const convex *box, vec direction) {
    vec own = into_axes(box, direction);
    if (core_is_segment(box))
        return box->size.z > 0 && fabs(own.z) <= SQUARE_ANGLE
                   ? feature_of(VOLLEY_FEATURE_EDGE, 0)
                   : feature_of(VOLLEY_FEATURE_VERTEX, box->size.z > 0 && own.z > 0);
    uint32_t sides = 0, free_axes = 0;
    for (uint32_t axis = 0; axis < 3; axis++) {
        sides |= (uint32_t)(component(own, axis) > 0) << axis;
        free_axes |= (uint32_t)(fabs(component(own, axis)) <= SQUARE_ANGLE) << axis;
    }
    if (!free_axes)
        return feature_of(VOLLEY_FEATURE_VERTEX, sides);
    if (count_bits(free_axes) == 1) {
        uint32_t axis = lowest_bit(free_axes);
        return feature_of(VOLLEY_FEATURE_EDGE, 4 * axis + ((sides | sides << 3) >> (axis + 1) & 3));
    }
    uint32_t axis = lowest_bit(~free_axes);
    return feature_of(VOLLEY_FEATURE_FACE, 2 * axis + (sides >> axis & 1));
}

static bool is_along(vec normal, vec direction) {
    return dot(normal, direction) > 0 && length(cross(normal, direction)) <= SQUARE_ANGLE * length(normal);
}

volley_feature vl_feature_towards(const convex *body, vec direction) {
    if (body->kind == CORE_BOX)
        return box_feature(body, direction);
    const polytope *solid = body->kind == CORE_POLYTOPE ? body->solid : NULL;
    if (!solid && (is_along(triangle_front(body), direction) || is_along(triangle_front(body), negated(direction))))
        return feature_of(VOLLEY_FEATURE_FACE, 0);
    for (uint32_t i = 0; solid && i < solid->face_count; i++)
        if (is_along(polytope_normal(body, i), direction))
            return feature_of(VOLLEY_FEATURE_FACE, solid->faces[i].source);
    uint32_t top = 0;
    for (uint32_t i = 1; i < vl_core_vertex_count(body); i++)
        top = dot(sub(vl_core_vertex(body, i), vl_core_vertex(body, top)), direction) > 0 ? i : top;
    for (uint32_t i = 0; i < (solid ? solid->edge_count : 3); i++) {
        uint32_t from = solid ? solid->edges[i].vertices[0] : i, to = solid ? solid->edges[i].vertices[1] : (i + 1) % 3;
        vec along = sub(vl_core_vertex(body, to), vl_core_vertex(body, from));
        if ((from == top || to == top) && fabs(dot(along, direction)) <= SQUARE_ANGLE * length(along))
            return feature_of(VOLLEY_FEATURE_EDGE, i);
    }
    return feature_of(VOLLEY_FEATURE_VERTEX, top);
}

vec vl_face_normal(const convex *body, vec point, vec normal) {
    if (body->kind == CORE_TRIANGLE) {
        vec front = normalized(triangle_front(body));
        return dot(front, normal) < -SQUARE_ANGLE ? negated(front) : front;
    }
    if (body->radius > 0)
        return normal;
    if (body->kind == CORE_BOX) {
        vec own = into_axes(body, normal);
        uint32_t axis = fabs(own.z) == magnitude(own) ? 2 : fabs(own.y) > fabs(own.x);
        return scaled(body_axis(body, axis), copysign(1, component(own, axis)));
    }
    vec best = normal;
    double likeness = -INFINITY, near = 0x1p-21 * (body->reach + magnitude(body->origin));
    for (uint32_t i = 0; i < body->solid->face_count; i++) {
        vec outward = polytope_normal(body, i);
        double size = length(outward);
        if (dot(outward, sub(point, body->origin)) - body->solid->faces[i].distance >= -near * size &&
            dot(outward, normal) / size > likeness) {
            best = scaled(outward, 1 / size);
            likeness = dot(best, normal);
        }
    }
    return best;
}

uint32_t vl_side_material(const hot_data *object, const polytope *solid, vec point, vec normal) {
    double near = 0x1p-21 * solid->reach;
    if (!(object->flags & OBJECT_IN_WORLD_SPACE)) {
        transform transform;
        transform_of(object, &transform);
        near += 0x1p-21 * magnitude(transform.position) / least_scale(&transform);
        point = point_to_local(&transform, point);
        normal = normal_to_local(&transform, normal);
    }
    uint32_t best = solid->axial_faces[axial_side(normal)];
    if (best != NO_FACE && is_axial(normal))
        return solid->side_materials[best];
    double likeness = -INFINITY;
    best = 0;
    for (uint32_t i = 0; i < solid->face_count; i++) {
        const face *side = &solid->faces[i];
        double height = (dot(side->normal, point) - side->distance) * side->inverse_length,
               own = height >= -near ? dot(side->normal, normal) * side->inverse_length : -INFINITY;
        best = own > likeness ? i : best;
        likeness = max_d(own, likeness);
    }
    return solid->side_materials[best];
}

void vl_barycentric(const convex *triangle, vec point, float weights[2]) {
    vec first = sub(triangle->corners[1], triangle->corners[0]),
        second = sub(triangle->corners[2], triangle->corners[0]);
    vec normal = cross(first, second), offset = sub(point, triangle->corners[0]);
    weights[0] = (float)clamp(dot(cross(offset, second), normal) / dot(normal, normal), 0, 1) + 0.0f;
    weights[1] = (float)clamp(dot(cross(first, offset), normal) / dot(normal, normal), 0, 1) + 0.0f;
}
