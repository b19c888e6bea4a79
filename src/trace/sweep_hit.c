// Where a sweep stops, and the hit that it reports.
#include "narrowphase/contact.h"
#include "trace/sweeps.h"

// Beside a crease, the way off one surface leads into the other. Each one that is met is added to the direction.
enum { MAX_LIFT_TRIES = 3 };

static NEVER_INLINE vec lifted(const search *search, vec normal) {
    double gap = end_gap(search->mover, search->mover->origin);
    for (int tries = 0; tries < MAX_LIFT_TRIES && length(normal) > SQUARE_ANGLE; tries++) {
        vec end = widen(narrow(add_scaled(search->start, normal, gap / length(normal))));
        trace lift;
        vl_retrace(search, sub(end, search->start), 0, &lift);
        if (lift.best.outcome == VOLLEY_CLEAR)
            return point_in_range(narrow(end)) ? end : search->start;
        if (lift.best.outcome == VOLLEY_HIT)
            normal = add(normal, lift.best.impact.normal);
    }
    return search->start;
}

vec vl_sweep_stop(const trace *self, const trace_hit *found) {
    const search *search = &self->search;
    const impact *at = &found->impact;
    if (at->lifts)
        return lifted(search, at->normal);
    // The last term covers the rounding of doubles on a long move.
    double gap = end_gap(search->mover, add_scaled(search->mover->origin, search->move, at->time)) +
                 0x1p-44 * magnitude(search->start),
           speed = max_d(-dot(at->normal, search->move), 1e-300);
    vec stop = widen(narrow(add_scaled(search->start, search->move, max_d(at->time - gap / speed, 0))));
    return self->fragile && vl_starts_inside(search, stop) ? search->start : stop;
}

static void convex_of_hit(const trace_hit *found, convex *target) {
    transform transform;
    transform_of(found->ref.object, &transform);
    primitive_convex(&transform, &found->ref, target);
}

vec vl_sweep_point(const search *search, const trace_hit *found) {
    if (found->impact.has_point)
        return found->impact.point;
    convex target;
    convex_of_hit(found, &target);
    return vl_contact_point(search->mover, scaled(search->move, found->impact.time), &target, found->impact.normal);
}

void vl_write_sweep_hit(const trace *self, const trace_hit *found, volley_hit *hit, volley_hit_detail *detail) {
    assert(self->search.mover && found->outcome == VOLLEY_HIT);
    vec normal = found->impact.normal, point = vl_sweep_point(&self->search, found);
    set_hit(hit, found, doubles_of_vec(vl_sweep_stop(self, found)), doubles_of_vec(point), doubles_of_vec(normal));
    if (detail) {
        convex target;
        convex_of_hit(found, &target);
        vl_describe_contact(self->search.mover, &target, point, normal, detail);
    }
}
