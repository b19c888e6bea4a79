#include "narrowphase/convex.h"
#include "core/check.h"

static void set_axes(convex *made, const matrix *rotation, bool rotated) {
    made->rotated = rotated;
    made->axes = (matrix){{rotation->x.x, rotation->y.x, rotation->z.x},
                          {rotation->x.y, rotation->y.y, rotation->z.y},
                          {rotation->x.z, rotation->y.z, rotation->z.z}};
}

static void make_box(convex *made, vec half_extents, double radius) {
    made->kind = CORE_BOX;
    made->size = half_extents;
    made->solid = NULL;
    made->radius = radius;
    made->reach = (made->rotated ? length(half_extents) : magnitude(half_extents)) + radius;
    made->inradius = min_d(min_d(half_extents.x, half_extents.y), half_extents.z) + radius;
}

void vl_convex_of_solid(const transform *transform, const volley_shape *shape, const polytope *solid, convex *made) {
    made->origin = transform->position;
    set_axes(made, &transform->rotation, transform->rotated);
    if (solid) {
        made->kind = CORE_POLYTOPE;
        made->size = transform->scale;
        made->solid = solid;
        made->radius = 0;
        made->reach = solid->reach * (transform->rotated ? length(transform->scale) : magnitude(transform->scale));
        made->inradius = solid->inradius * least_scale(transform);
    } else {
        make_box(made, product(widen(shape->half_extents), absolute(transform->scale)),
                 shape->radius * fabs(transform->scale.x));
        // A mirror flips the axes, so that features keep the numbers that they have in the shape.
        if (transform->scale.x < 0 || transform->scale.y < 0 || transform->scale.z < 0) {
            made->axes = (matrix){scaled(made->axes.x, copysign(1, transform->scale.x)),
                                  scaled(made->axes.y, copysign(1, transform->scale.y)),
                                  scaled(made->axes.z, copysign(1, transform->scale.z))};
            made->rotated = true;
        }
    }
}

bool vl_convex_of_volume(const volley_volume *volume, vec position, convex *made) {
    volley_vec3 half = volume->half_extents;
    if (!size_in_range(half.x) || !size_in_range(half.y) || !size_in_range(half.z) || !size_in_range(volume->radius) ||
        check_rotation(volume->rotation))
        return false;
    if (!volume->shape && is_unrotated(volume->rotation)) {
        made->origin = position;
        set_axes(made, &identity_transform.rotation, false);
        make_box(made, widen(half), volume->radius);
        return true;
    }
    transform transform = {
        position, {1, 1, 1}, rotation_matrix(volume->rotation), !is_unrotated(volume->rotation), false};
    if (volume->shape) {
        if (!shape_is_convex(volume->shape))
            return false;
        vl_convex_of_solid(&transform, volume->shape, volume->shape->polytopes, made);
        return true;
    }
    made->origin = position;
    set_axes(made, &transform.rotation, transform.rotated);
    make_box(made, widen(half), volume->radius);
    return true;
}

uint32_t vl_core_vertex_count(const convex *body) {
    return body->kind == CORE_BOX ? 8 : body->kind == CORE_TRIANGLE ? 3 : body->solid->vertex_count;
}

vec vl_core_vertex(const convex *body, uint32_t vertex) {
    if (body->kind == CORE_TRIANGLE)
        return body->corners[vertex];
    vec unit = body->kind == CORE_BOX ? (vec){vertex & 1 ? 1 : -1, vertex & 2 ? 1 : -1, vertex & 4 ? 1 : -1}
                                      : body->solid->vertices[vertex];
    return add(body->origin, out_of_axes(body, product(unit, body->size)));
}

static uint32_t farthest(const vec *points, uint32_t count, vec direction) {
    uint32_t best = 0;
    double best_height = dot(points[0], direction);
    for (uint32_t i = 1; i < count; i++) {
        double height = dot(points[i], direction);
        best = height > best_height ? i : best;
        best_height = max_d(height, best_height);
    }
    return best;
}

vec vl_core_support(const convex *body, vec direction) {
    if (body->kind == CORE_TRIANGLE)
        return body->corners[farthest(body->corners, 3, direction)];
    vec own = into_axes(body, direction);
    if (body->kind == CORE_POLYTOPE)
        return vl_core_vertex(body,
                              farthest(body->solid->vertices, body->solid->vertex_count, product(own, body->size)));
    return add(body->origin, out_of_axes(body, (vec){copysign(body->size.x, own.x), copysign(body->size.y, own.y),
                                                     copysign(body->size.z, own.z)}));
}

void vl_core_range(const convex *body, vec direction, double *low, double *high) {
    const vec *points = body->corners;
    uint32_t count = 3;
    double middle = 0;
    if (body->kind != CORE_TRIANGLE) {
        middle = dot(body->origin, direction);
        direction = product(into_axes(body, direction), body->size);
        if (body->kind == CORE_BOX) {
            double half = fabs(direction.x) + fabs(direction.y) + fabs(direction.z);
            *low = middle - half;
            *high = middle + half;
            return;
        }
        points = body->solid->vertices;
        count = body->solid->vertex_count;
    }
    double least = INFINITY, most = -INFINITY;
    for (uint32_t i = 0; i < count; i++) {
        least = min_d(least, dot(points[i], direction));
        most = max_d(most, dot(points[i], direction));
    }
    *low = middle + least;
    *high = middle + most;
}

void vl_core_box(const convex *body, vec *centre, vec *half_extents) {
    *centre = body->origin;
    *half_extents = body->size;
    if (body->kind == CORE_POLYTOPE) {
        volley_bounds bounds = aabb_bounds(&body->solid->bounds);
        vec low = product(widen(bounds.min), body->size), high = product(widen(bounds.max), body->size);
        *centre = add(body->origin, out_of_axes(body, scaled(add(low, high), 0.5)));
        *half_extents = absolute(scaled(sub(high, low), 0.5));
    }
}
