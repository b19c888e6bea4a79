#include "aim.h"

double some_share(generator *random, double halvings) {
    return exp2(-between(random, 0, halvings));
}

vec in_cube(generator *random, double half) {
    double x = between(random, -half, half), y = between(random, -half, half);
    return (vec){x, y, between(random, -half, half)};
}

vec square_to(generator *random, vec v) {
    return normalized(cross(v, in_cube(random, 1)));
}

// ---- Rays and objects

// Just above a power of two, a rounding is the largest share of a number.
static vec awkward_point(generator *random, double power) {
    vec spread = in_cube(random, 0.125);
    return scaled(add(signs_of(spread), spread), power);
}

// The largest keep M below MAX_TRUSTED in any object's space.
volley_ray awkward_ray(generator *random) {
    double power = ldexp(1, (int)random_below(random, 43) - 16);
    vec start = one_in(random, 4) ? in_cube(random, power) : awkward_point(random, power);
    vec end = one_in(random, 3) ? add(start, awkward_point(random, power * some_share(random, 8)))
                                : awkward_point(random, power);
    if (one_in(random, 8))
        end.y = start.y;
    return (volley_ray){.start = narrow(start), .end = narrow(end)};
}

hot_data awkward_object(generator *random, const volley_ray *near) {
    vec start = widen(near->start), axis = in_cube(random, 1), mirror = signs_of(in_cube(random, 1));
    double w = between(random, -1, 1), length = magnitude(sub(widen(near->end), start));
    vec position = add(start, in_cube(random, one_in(random, 2) ? length : magnitude(start)));
    vec scale = one_in(random, 2) ? all_axes(1) : add(all_axes(1), in_cube(random, 0.5));
    return (hot_data){.rotation = {(float)axis.x, (float)axis.y, (float)axis.z, (float)w},
                      .position = narrow(position),
                      .scale = narrow(scaled(product(scale, mirror), between(random, 1, 4)))};
}

// Rodrigues' formula, which the kernels do not use.
vec turned(volley_quat rotation, vec v) {
    vec axis = {rotation.x, rotation.y, rotation.z};
    double w = rotation.w;
    vec sum =
        add(scaled(v, w * w - dot(axis, axis)), add(scaled(axis, 2 * dot(axis, v)), scaled(cross(axis, v), 2 * w)));
    return scaled(sum, 1 / (w * w + dot(axis, axis)));
}

vec turned_back(volley_quat rotation, vec v) {
    rotation.w = -rotation.w;
    return turned(rotation, v);
}

static vec inverse_scale(const hot_data *object) {
    return (vec){1.0 / object->scale.x, 1.0 / object->scale.y, 1.0 / object->scale.z};
}

vec into_object(const hot_data *object, vec direction) {
    return product(turned_back(object->rotation, direction), inverse_scale(object));
}

// ---- Shots

static double largest_coordinate(const shot *self) {
    return max_d(magnitude(self->from), magnitude(add(self->from, self->move)));
}

shot exact_shot(const volley_ray *ray) {
    shot made = {.from = widen(ray->start), .move = sub(widen(ray->end), widen(ray->start))};
    made.size = largest_coordinate(&made);
    return made;
}

shot unrounded_shot(generator *random) {
    const volley_ray ray = awkward_ray(random);
    shot made = exact_shot(&ray);
    made.from = add(made.from, in_cube(random, 4 * U * made.size));
    made.move = scaled(made.move, between(random, 0.99, 1));
    made.size = largest_coordinate(&made);
    return made;
}

// ---- What touches them

touch touch_of(generator *random, const shot *shot, bool at_end) {
    vec forward = normalized(shot->move), aside = square_to(random, forward), across = cross(forward, aside);
    if (!at_end)
        return (touch){add_scaled(shot->from, shot->move, between(random, 0.2, 0.8)), aside,
                       normalized(add_scaled(across, forward, between(random, -1, 1))), false};
    bool last = one_in(random, 2);
    return (touch){add_scaled(shot->from, shot->move, last),
                   normalized(add_scaled(scaled(forward, last ? 1 : -1), aside, between(random, 0, 3))), across, true};
}

touch any_touch(generator *random, const shot *shot) {
    return touch_of(random, shot, one_in(random, 3));
}

void corners_at(generator *random, const touch *at, double size, vec *corners, uint32_t count) {
    // In steps along, across and away.
    static const vec around_end[4] = {{1, -0.5, 0}, {-1, -0.5, 0}, {0, 1, 0}, {0, 0, 1}},
                     around_edge[4] = {{1, 0, 0}, {-1, 0, 0}, {0.3, 0.6, 1}, {-0.2, -0.6, 1}};
    const matrix steps = {at->along, cross(at->along, at->away), at->away};
    for (uint32_t i = 0; i < count; i++)
        corners[i] = add_scaled(at->point, transposed_times(&steps, at->at_end ? around_end[i] : around_edge[i]),
                                size * between(random, 0.5, 1));
}

quad lone_quad(vec corners[3]) {
    quad made = {.contents = 1, .primitives = {0, LONE_QUAD}};
    for (uint32_t i = 0; i < 3; i++)
        corners[i] = widen(narrow(corners[i]));
    for (uint32_t i = 0; i < 12; i++)
        made.corners[i / 4][i % 4] = (float)component(corners[i % 4 % 3], i / 4);
    made.size = (float)magnitude(
        sub(upper(upper(corners[0], corners[1]), corners[2]), lower(lower(corners[0], corners[1]), corners[2])));
    return made;
}

vec parting_axis(const shot *shot, const touch *at, const vec corners[3]) {
    vec axis = cross(sub(corners[1], corners[0]), at->at_end ? sub(corners[2], corners[0]) : shot->move);
    return scaled(axis, copysign(1 / sum_of_magnitudes(axis), dot(axis, at->away)));
}

double gap_along(vec axis, const shot *shot, const vec *points, uint32_t count) {
    double least = INFINITY;
    for (uint32_t i = 0; i < count; i++)
        least = min_d(least, dot(axis, sub(points[i], shot->from)));
    return least - max_d(dot(axis, shot->move), 0);
}

void make_tetrahedron(const vec corners[4], tetrahedron *made) {
    made->solid = (solid_leaf){.face_count = 4, .contents = 1};
    for (uint32_t i = 0; i < 4; i++) {
        vec on = corners[(i + 1) % 4];
        vec normal = normalized(cross(sub(corners[(i + 2) % 4], on), sub(corners[(i + 3) % 4], on)));
        made->normals[i] = dot(normal, sub(corners[i], on)) > 0 ? negated(normal) : normal;
        made->distances[i] = dot(made->normals[i], on);
        made->solid.reach = max_f(made->solid.reach, (float)magnitude(on));
    }
    for (uint32_t lane = 0; lane < WIDTH; lane++) {
        for (uint32_t axis = 0; axis < 3; axis++)
            made->planes.normal[axis][lane] = (float)component(made->normals[lane % 4], axis);
        made->planes.distance[lane] = (float)made->distances[lane % 4];
    }
}

// ---- Distances

// The highest plane is least at an end of the move, or where a falling height meets a rising one.
double least_height(const double *first, const double *last, uint32_t count) {
    double least = -INFINITY;
    for (uint32_t i = 0; i < count; i++) {
        least = max_d(least, min_d(first[i], last[i]));
        for (uint32_t j = 0; j < count; j++) {
            double fall = first[i] - last[i], rise = last[j] - first[j];
            if (fall > 0 && rise > 0)
                least = max_d(least, (first[i] * rise + first[j] * fall) / (fall + rise));
        }
    }
    return least;
}

double height_above_box(vec from, vec move, vec low, vec high) {
    double first[6], last[6];
    for (uint32_t axis = 0; axis < 3; axis++) {
        first[axis] = component(sub(from, high), axis);
        last[axis] = first[axis] + component(move, axis);
        first[axis + 3] = component(sub(low, from), axis);
        last[axis + 3] = first[axis + 3] - component(move, axis);
    }
    return least_height(first, last, 6);
}

double pads_above_box(vec from, vec move, vec low, vec high, vec pad) {
    const vec unit = {1 / pad.x, 1 / pad.y, 1 / pad.z};
    return height_above_box(all_axes(0), product(move, unit), product(sub(low, from), unit),
                            product(sub(high, from), unit));
}
