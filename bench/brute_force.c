#include "brute_force.h"

void make_object(const workload *work, uint32_t frame, uint32_t index, double growth, body *object) {
    const pose *at = &frame_poses(work, frame)[index];
    point half = point_of(work->sizes[index]);
    if (is_capsule(work, index))
        body_capsule(object, half.x + growth, half.z - half.x);
    else
        body_box(object, point_plus(half, (point){1, 1, 1}, growth));
    body_place(object, at->position, at->rotation, (volley_vec3){1, 1, 1});
}

static point normal_of(const volley_vec3 *corners) {
    point u = point_minus(point_of(corners[1]), point_of(corners[0])),
          v = point_minus(point_of(corners[2]), point_of(corners[0]));
    return (point){u.y * v.z - u.z * v.y, u.z * v.x - u.x * v.z, u.x * v.y - u.y * v.x};
}

// A solid is convex, and its faces turn outward, so it holds the places from which they subtend a whole sphere. Solid
// angles are used, since the plane of a sliver is lost to rounding.
static bool solid_holds(const level *level, level_solid solid, point at) {
    double angle = 0;
    for (const volley_vec3 *c = level->corners + 3 * solid.first; solid.count--; c += 3) {
        point u = point_minus(point_of(c[0]), at), v = point_minus(point_of(c[1]), at),
              w = point_minus(point_of(c[2]), at);
        double to_u = sqrt(point_dot(u, u)), to_v = sqrt(point_dot(v, v)), to_w = sqrt(point_dot(w, w));
        angle += 2 * atan2(point_dot(u, normal_of(c)), to_u * to_v * to_w + point_dot(u, v) * to_w +
                                                           point_dot(v, w) * to_u + point_dot(w, u) * to_v);
    }
    return angle > 3 * M_PI;
}

// The radius of a ball around the mover's origin that holds it.
static double extent_of(const body *mover) {
    double squared = 0;
    for (int i = 0; i < mover->vertex_count; i++)
        squared = fmax(squared, point_dot(mover->vertices[i], mover->vertices[i]));
    return sqrt(squared) + mover->radius;
}

static bool is_beyond(double a, double b, double c, double low, double high) {
    return (a < low && b < low && c < low) || (a > high && b > high && c > high);
}

// A one-sided triangle blocks a ray that moves against its front. It surely blocks a shape only if that also starts
// wholly in front.
static bool can_block(const volley_vec3 *corners, int front, point from, point to, double extent, blockers which) {
    if (!front || (which == POSSIBLE_BLOCKERS && extent > 0))
        return true;
    point normal = normal_of(corners);
    double approach = front * point_dot(normal, point_minus(to, from));
    double height = front * point_dot(normal, point_minus(from, point_of(corners[0])));
    return which == POSSIBLE_BLOCKERS ? approach <= 0
                                      : approach < 0 && height > extent * sqrt(point_dot(normal, normal));
}

static bool is_near(const body *mover, point from, point to, const body *target, double reach) {
    return body_distance_at_least(mover, from, to, target) <= reach && body_distance(mover, from, to, target) <= reach;
}

static bool meets_triangle(const level *level, const body *mover, point from, point to, double reach, blockers which) {
    double extent = extent_of(mover), pad = extent + reach;
    point low = {fmin(from.x, to.x) - pad, fmin(from.y, to.y) - pad, fmin(from.z, to.z) - pad};
    point high = {fmax(from.x, to.x) + pad, fmax(from.y, to.y) + pad, fmax(from.z, to.z) + pad};
    body target;
    for (size_t i = 0; i < level->triangle_count; i++) {
        const volley_vec3 *c = level->corners + 3 * i;
        if (is_beyond(c[0].x, c[1].x, c[2].x, low.x, high.x) || is_beyond(c[0].y, c[1].y, c[2].y, low.y, high.y) ||
            is_beyond(c[0].z, c[1].z, c[2].z, low.z, high.z) ||
            !can_block(c, level->fronts[level->owners[i]], from, to, extent, which))
            continue;
        body_triangle(&target, point_of(c[0]), point_of(c[1]), point_of(c[2]));
        if (is_near(mover, from, to, &target, reach))
            return true;
    }
    return false;
}

bool comes_within(const scenery *around, const body *mover, point from, point to, double reach, blockers which) {
    const workload *work = around->work;
    if (meets_triangle(work->level, mover, from, to, reach, which))
        return true;
    body target;
    for (uint32_t i = 0; i < work->object_count; i++) {
        make_object(work, around->frame, i, 0, &target);
        if (i != around->passed[0] && i != around->passed[1] && is_near(mover, from, to, &target, reach))
            return true;
    }
    for (size_t i = 0; i < work->level->solid_count; i++)
        if (solid_holds(work->level, work->level->solids[i], from))
            return true;
    return false;
}
