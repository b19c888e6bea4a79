// The distance between two convex cores, by the method of Gilbert, Johnson and Keerthi: a simplex of differences of
// their points closes in on the origin.
#include "narrowphase/convex.h"

enum { MAX_ITERATIONS = 96 };

// Cores closer than this share of the coordinates have no direction to each other that can be trusted.
#define TOO_CLOSE 0x1p-38

typedef struct simplex {
    vec differences[4], targets[4];
    double weights[4];
    uint32_t count;
} simplex;

// The part of a simplex that is closest to the origin.
typedef struct nearest {
    vec point;
    double squared;
    double weights[4];
} nearest;

static nearest at_vertex(const vec *p, uint32_t a) {
    nearest found = {p[a], dot(p[a], p[a]), {0}};
    found.weights[a] = 1;
    return found;
}

// The points come from projections, not from the weights, so that they are square to the edge or face however near it
// is.
static nearest on_edge(const vec *p, uint32_t a, uint32_t b) {
    vec along = sub(p[b], p[a]);
    double whole = dot(along, along), part = -dot(p[a], along);
    if (part <= 0 || part >= whole)
        return at_vertex(p, part <= 0 ? a : b);
    nearest found = {scaled(cross(along, cross(p[a], along)), 1 / whole), 0, {0}};
    found.squared = dot(found.point, found.point);
    found.weights[b] = part / whole;
    found.weights[a] = 1 - found.weights[b];
    return found;
}

static nearest on_triangle(const vec *p, uint32_t a, uint32_t b, uint32_t c) {
    const uint32_t order[5] = {a, b, c, a, b};
    vec normal = cross(sub(p[b], p[a]), sub(p[c], p[a]));
    double whole = dot(normal, normal);
    nearest found = {.squared = INFINITY}, within = {{0, 0, 0}, 0, {0}};
    for (int i = 0; i < 3; i++) {
        double part = dot(normal, cross(p[order[i + 1]], sub(p[order[i + 2]], p[order[i + 1]])));
        if (part > 0) {
            within.weights[order[i]] = part / whole;
            continue;
        }
        nearest beside = on_edge(p, order[i + 1], order[i + 2]);
        if (beside.squared < found.squared)
            found = beside;
    }
    if (found.squared < INFINITY)
        return found;
    within.point = scaled(normal, dot(normal, p[a]) / whole);
    within.squared = dot(within.point, within.point);
    return within;
}

static nearest on_tetrahedron(const vec *p) {
    static const uint32_t faces[4][4] = {{0, 1, 3, 2}, {1, 2, 3, 0}, {2, 0, 3, 1}, {0, 2, 1, 3}};
    nearest found = {.squared = INFINITY}, within = {{0, 0, 0}, 0, {0}};
    for (int i = 0; i < 4; i++) {
        const uint32_t *f = faces[i];
        vec normal = cross(sub(p[f[1]], p[f[0]]), sub(p[f[2]], p[f[0]])), to_apex = sub(p[f[3]], p[f[0]]);
        double apex = dot(normal, to_apex), origin = -dot(normal, p[f[0]]);
        bool flat = fabs(apex) <= 0x1p-44 * magnitude(normal) * magnitude(to_apex);
        if (!flat && origin / apex > 0) {
            within.weights[f[3]] = origin / apex;
            continue;
        }
        nearest beside = on_triangle(p, f[0], f[1], f[2]);
        if (beside.squared < found.squared)
            found = beside;
    }
    return found.squared < INFINITY ? found : within;
}

vec vl_closest_on_triangle(vec point, const vec corners[3]) {
    const vec offsets[3] = {sub(corners[0], point), sub(corners[1], point), sub(corners[2], point)};
    return add(point, on_triangle(offsets, 0, 1, 2).point);
}

static void keep_weighted(simplex *self, const double weights[4]) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < self->count; i++)
        if (weights[i] > 0) {
            self->differences[kept] = self->differences[i];
            self->targets[kept] = self->targets[i];
            self->weights[kept++] = weights[i];
        }
    self->count = kept;
}

static nearest close_in(const convex *mover, vec shift, const convex *target, double too_close, vec *point) {
    simplex self = {.count = 0};
    nearest best = {sub(add(mover->origin, shift), target->origin), INFINITY, {0}};
    for (int iteration = 0; iteration < MAX_ITERATIONS && self.count < 4 && best.squared > too_close * too_close;
         iteration++) {
        vec on_target = vl_core_support(target, best.point);
        vec difference = sub(add(vl_core_support(mover, negated(best.point)), shift), on_target);
        if (self.count && best.squared - dot(best.point, difference) <= 0x1p-12 * too_close * sqrt(best.squared))
            break;
        self.differences[self.count] = difference;
        self.targets[self.count] = on_target;
        const vec *p = self.differences;
        nearest next = self.count == 0   ? at_vertex(p, 0)
                       : self.count == 1 ? on_edge(p, 0, 1)
                       : self.count == 2 ? on_triangle(p, 0, 1, 2)
                                         : on_tetrahedron(p);
        // Near the end a step can turn the direction much and shorten the distance by less than a rounding.
        if (next.squared > best.squared * (1 + 0x1p-40) || next.weights[self.count] <= 0)
            break;
        best = next;
        self.count++;
        keep_weighted(&self, next.weights);
    }
    *point = (vec){0, 0, 0};
    double total = 0;
    for (uint32_t i = 0; i < self.count; i++) {
        *point = add_scaled(*point, sub(self.targets[i], self.targets[0]), self.weights[i]);
        total += self.weights[i];
    }
    *point = add_scaled(self.targets[0], *point, 1 / total);
    return best;
}

double vl_core_distance(const convex *mover, vec shift, const convex *target, vec *normal, vec *point) {
    double too_close = TOO_CLOSE * (mover->reach + target->reach + magnitude(target->origin));
    vec away;
    bool from_point = core_is_segment(mover) && mover->size.z == 0;
    if (from_point && target->kind == CORE_BOX) {
        vec own = into_axes(target, sub(add(mover->origin, shift), target->origin));
        vec nearest_point = lower(upper(own, negated(target->size)), target->size);
        away = out_of_axes(target, sub(own, nearest_point));
        *point = add(target->origin, out_of_axes(target, nearest_point));
    } else if (from_point && target->kind == CORE_TRIANGLE) {
        vec centre = add(mover->origin, shift);
        const vec offsets[3] = {sub(centre, target->corners[0]), sub(centre, target->corners[1]),
                                sub(centre, target->corners[2])};
        away = on_triangle(offsets, 0, 1, 2).point;
        *point = sub(centre, away);
    } else {
        away = close_in(mover, shift, target, too_close, point).point;
    }
    double distance = length(away);
    if (distance <= too_close)
        return 0;
    *normal = scaled(away, 1 / distance);
    return distance;
}

gap vl_gap(const convex *mover, vec shift, const convex *target) {
    gap found;
    vec point;
    found.distance = vl_core_distance(mover, shift, target, &found.normal, &point);
    if (found.distance == 0) {
        axis_sweep still = {.shift = shift, .block = INFINITY};
        vl_sweep_axes(mover, target, &still);
        found = still.start;
    }
    found.distance -= mover->radius + target->radius;
    return found;
}
