// A dual active-set method, after Goldfarb and Idnani (1983). The plane that is violated most joins those that hold the
// move back, and the others stay only where their weights are not negative. The move grows with each step, so no set of
// planes comes twice.
#include "narrowphase/projection.h"
#include "core/compiler.h"

enum { MAX_STEPS = 24 };

// Normals that span less than this squared area or volume count as dependent.
#define LEAST_SPAN 0x1p-32

double vl_meet_planes(const vec *normals, const double *needs, projection *self) {
    vec a = normals[self->planes[0]];
    double need_a = needs[self->planes[0]];
    if (self->count == 1) {
        self->move = scaled(a, need_a);
        return need_a;
    }
    vec b = normals[self->planes[1]], square_to_both = cross(a, b);
    double need_b = needs[self->planes[1]];
    if (self->count == 2) {
        double span = dot(square_to_both, square_to_both), cosine = dot(a, b);
        if (span < LEAST_SPAN)
            return -INFINITY;
        double weight_a = (need_a - cosine * need_b) / span, weight_b = (need_b - cosine * need_a) / span;
        self->move = add_scaled(scaled(a, weight_a), b, weight_b);
        return min_d(weight_a, weight_b);
    }
    vec c = normals[self->planes[2]], not_a = cross(b, c), not_b = cross(c, a);
    double volume = dot(square_to_both, c);
    if (volume * volume < LEAST_SPAN)
        return -INFINITY;
    double inverse = 1 / volume;
    self->move = scaled(
        add_scaled(add_scaled(scaled(not_a, need_a), not_b, need_b), square_to_both, needs[self->planes[2]]), inverse);
    return min_d(min_d(dot(self->move, not_a) * inverse, dot(self->move, not_b) * inverse),
                 dot(self->move, square_to_both) * inverse);
}

// Of the sets of the new plane and up to two old ones, the one that gives the longest move satisfies all of them.
static bool take_in(const vec *normals, const double *needs, uint32_t added, projection *self) {
    const projection old = *self;
    double longest = dot(old.move, old.move);
    bool grown = false;
    for (uint32_t kept = 0; kept < 1u << old.count && kept < 7; kept++) {
        projection tried = {.count = 1, .planes = {added}};
        FOR_EACH_BIT (i, kept)
            tried.planes[tried.count++] = old.planes[i];
        if (vl_meet_planes(normals, needs, &tried) >= 0 && dot(tried.move, tried.move) >= longest) {
            longest = dot(tried.move, tried.move);
            *self = tried;
            grown = true;
        }
    }
    return grown;
}

bool vl_project(const vec *normals, const double *needs, uint32_t count, double slack, projection *found) {
    *found = (projection){.count = 0};
    for (int step = 0; step < MAX_STEPS; step++) {
        uint32_t worst = count;
        double most = slack;
        for (uint32_t i = 0; i < count; i++) {
            double lack = needs[i] - dot(normals[i], found->move);
            worst = lack > most ? i : worst;
            most = max_d(lack, most);
        }
        if (worst == count)
            return true;
        if (!take_in(normals, needs, worst, found))
            return false;
    }
    return false;
}
