#include "referee.h"
#include "support/reference.h"
#include <math.h>

static const volley_vec3 unscaled = {1, 1, 1};

bool answers_agree(const workload *work, segment request, answer a, answer b) {
    bool has_fraction = a.found && (work->spec.job == CLOSEST_RAYS || work->spec.job == SWEEPS);
    return a.found == b.found &&
           (!has_fraction ||
            fabsf(a.fraction - b.fraction) * point_distance(point_of(request.start), point_of(request.end)) <=
                TOLERANCE);
}

static void make_box(const workload *work, uint32_t frame, uint32_t index, body *box) {
    const pose *at = &frame_poses(work, frame)[index];
    body_box(box, point_of(work->box_sizes[index]));
    body_place(box, at->position, at->rotation, unscaled);
}

// Whether the mover comes within `reach` of anything on its way from `from` to `to`.
static bool comes_within(const workload *work, uint32_t frame, const body *mover, point from, point to, double reach) {
    const level *level = work->level;
    body target;
    for (size_t i = 0; i < level->triangle_count + work->spec.box_count; i++) {
        if (i < level->triangle_count)
            body_triangle(&target, point_of(level->corners[3 * i]), point_of(level->corners[3 * i + 1]),
                          point_of(level->corners[3 * i + 2]));
        else
            make_box(work, frame, (uint32_t)(i - level->triangle_count), &target);
        if (body_distance_at_least(mover, from, to, &target) <= reach &&
            body_distance(mover, from, to, &target) <= reach)
            return true;
    }
    return false;
}

static void make_mover(const workload_spec *spec, double shrunk, body *mover) {
    if (spec->job == SWEEPS && spec->radius == 0)
        body_box(mover, point_minus(point_of(spec->half_extents), (point){shrunk, shrunk, shrunk}));
    else
        body_capsule(mover, spec->job == SWEEPS ? spec->radius - shrunk : 0, spec->half_extents.z);
}

static bool count_is_right(const workload *work, point centre, uint32_t count) {
    uint32_t surely = 0, perhaps = 0;
    body probe, box;
    body_capsule(&probe, 0, 0);
    for (uint32_t i = 0; i < work->spec.box_count; i++) {
        make_box(work, 0, i, &box);
        double distance = body_distance_at_least(&probe, centre, centre, &box) > work->spec.radius + 1
                              ? INFINITY
                              : body_distance(&probe, centre, centre, &box);
        surely += distance <= work->spec.radius - 1e-6;
        perhaps += distance <= work->spec.radius + 1e-6;
    }
    return count >= surely && count <= perhaps;
}

// A hit must touch something, and the way up to it must not cut into anything.
bool answer_is_right(const workload *work, uint32_t frame, uint32_t request, answer given) {
    point start = point_of(frame_segments(work, frame)[request].start),
          end = point_of(frame_segments(work, frame)[request].end);
    if (work->spec.job == NEIGHBOURS)
        return count_is_right(work, start, given.found);
    body mover, slimmer;
    make_mover(&work->spec, 0, &mover);
    make_mover(&work->spec, TOLERANCE / 4, &slimmer);
    if (!given.found)
        return !comes_within(work, frame, &slimmer, start, end, 0);
    if (work->spec.job == ANY_RAYS)
        return comes_within(work, frame, &mover, start, end, 1e-6);
    point move = point_minus(end, start), contact = point_plus(start, move, given.fraction);
    double before = given.fraction - TOLERANCE / point_distance(start, end);
    return comes_within(work, frame, &mover, contact, contact, TOLERANCE / 4) &&
           (before <= 0 || !comes_within(work, frame, &slimmer, start, point_plus(start, move, before), 0));
}
