// A character's ways across and down.
//
// After each hit, the rest of the wanted move is projected on to all the planes that it has met. That is the nearest
// move that none of them blocks, so it follows creases, ends in corners, and never turns back on itself.
#include "narrowphase/projection.h"
#include "query/mover/character.h"

enum { MAX_LEGS = 24 };

vec vl_clipped(const planes *list, vec move) {
    double needs[MAX_PLANES];
    for (uint32_t i = 0; i < list->count; i++)
        needs[i] = -dot(list->normals[i], move);
    projection change;
    return !list->count                                                                        ? move
           : vl_project(list->normals, needs, list->count, 0x1p-30 * magnitude(move), &change) ? add(move, change.move)
                                                                                               : (vec){0, 0, 0};
}

// ---- Across

// With `left`, it walks: it goes only a short way up a step or a slope, and leaves the rest of the move there. A fast
// character would otherwise be thrown over what stops a slow one.
static bool go_across(character *self, path *way, vec wanted, vec *left) {
    planes met;
    met.count = 0;
    vec move = wanted;
    for (int i = 0; i < MAX_BUMPS && magnitude(move) > self->resolution / 32; i++) {
        const vec from = way->position;
        const bump hit = vl_bump(self, &way->position, move);
        if (hit.outcome != VOLLEY_HIT)
            return hit.outcome == VOLLEY_CLEAR;
        add_touch(way, &hit.touch);
        const vec whole = wanted;
        wanted = scaled(wanted, 1 - hit.time);
        const double rise = height_of(self, hit.normal);
        if (is_walkable(self, hit.normal) && !(left && vl_is_high_ledge(self, way->position, &hit))) {
            const vec level = level_part(self, wanted);
            if (left && is_zero(*left) && dot(level, level) > feeler_length(self) * feeler_length(self)) {
                wanted = scaled(wanted, feeler_length(self) / length(level));
                *left = sub(level, level_part(self, wanted));
            }
            // Straight up on to the slope, so that it neither slows down nor drifts aside.
            wanted = add_scaled(wanted, self->up, max_d(-dot(wanted, hit.normal) / max_d(rise, 0.1), 0));
            way->flags |= VOLLEY_MOVE_ON_GROUND;
        } else {
            // What is left of a move of a few floats would be lost in rounding, so that steps from where it began.
            const double time = magnitude(move) > 16 * self->resolution ? hit.time : 0,
                         used = left ? vl_step_up(self, way, time > 0 ? way->position : from, &hit,
                                                  level_part(self, scaled(move, 1 - time)))
                                     : 0;
            if (left && used > 0) {
                *left = add_scaled(*left, level_part(self, whole), (1 - time) * (1 - used));
                return true;
            }
            add_plane(&way->walls, hit.normal);
            if (rise > LEAST_RISE)
                add_plane(&met, facing(self, hit.normal));
        }
        add_plane(&met, hit.normal);
        move = vl_clipped(&met, wanted);
    }
    return true;
}

bool vl_slide(character *self, path *way, vec wanted) {
    return go_across(self, way, wanted, NULL);
}

void vl_drift(character *self, path *start, vec move) {
    self->is_probing = true;
    (void)go_across(self, start, move, NULL);
    self->is_probing = false;
    start->flags = start->walls.count = 0;
}

bool vl_walk(character *self, path *way, vec wanted) {
    for (int leg = 0; leg < MAX_LEGS; leg++) {
        const vec from = way->position;
        vec left = {0, 0, 0};
        if (!go_across(self, way, wanted, &left))
            return false;
        if (is_zero(wanted = left))
            return true;
        (void)vl_bump(self, &way->position, scaled(self->up, min_d(height_of(self, sub(from, way->position)), 0)));
    }
    return vl_slide(self, way, wanted);
}

// ---- Down

bool vl_go_down(character *self, path *way, double distance) {
    planes met;
    met.count = 0;
    vec move = scaled(self->up, -distance);
    way->flags &= ~(VOLLEY_MOVE_ON_GROUND | VOLLEY_MOVE_TOO_STEEP);
    for (int i = 0; i < MAX_BUMPS; i++) {
        const bump hit = vl_bump(self, &way->position, move);
        if (hit.outcome != VOLLEY_HIT)
            return hit.outcome == VOLLEY_CLEAR;
        volley_touch below;
        bool stands = vl_stands_on(self, way->position, &hit, &below);
        add_touch(way, &hit.touch);
        add_plane(&met, hit.normal);
        if (height_of(self, hit.normal) > LEAST_RISE) {
            if (!(way->flags & VOLLEY_MOVE_TOO_STEEP)) {
                way->first_rest = way->position;
                way->first_below = below;
            }
            way->ground = below;
            way->flags |= VOLLEY_MOVE_TOO_STEEP;
        }
        distance *= 1 - hit.time;
        if (!stands) {
            add_plane(&way->walls, hit.normal);
            // Slopes that together hold it up as ground would are ground, or it could never jump out from between them.
            const vec slide = vl_clipped(&met, negated(self->up));
            move = scaled(slide, distance);
            stands = (way->flags & VOLLEY_MOVE_TOO_STEEP) && met.count > 1 &&
                     dot(slide, slide) <= 1 - self->least_cosine * self->least_cosine;
            if (stands)
                way->ground.normal = narrow(normalized(add(self->up, slide)));
        }
        if (stands) {
            way->flags ^= VOLLEY_MOVE_TOO_STEEP | VOLLEY_MOVE_ON_GROUND;
            break;
        }
    }
    return true;
}

bool vl_look_down(character *self, path *way, double distance) {
    const vec from = way->position;
    if (!vl_go_down(self, way, distance + feeler_length(self)))
        return false;
    if (height_of(self, sub(from, way->position)) > distance && (way->flags & VOLLEY_MOVE_ON_GROUND))
        way->flags ^= VOLLEY_MOVE_ON_GROUND | VOLLEY_MOVE_TOO_STEEP;
    return true;
}
