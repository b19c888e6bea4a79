// Steps. A riser is whatever is too steep between two footholds that are within the step height of each other.
//
// A slow character spends many ticks on a rounded nose or a leaning face, and the mover remembers nothing. So a riser
// is ground, and each contact with one finds both footholds anew. It does that with the body itself, in strides that
// do not depend on the move, so the answer is the same at any speed.
#include "query/mover/character.h"

enum { MAX_STRIDES = 12, MAX_HALVINGS = 4, MAX_LIFTS = 3 };

static double height_of_touch(const character *self, const volley_touch *touch) {
    return height_of(self, widen(touch->point));
}

static bool is_above_step(const character *self, double height, double foot) {
    return height - foot > self->step_height + self->resolution;
}

// Short beside the body, unless a riser at the steepest slope of ground would then take too many.
static double stride_of(const character *self) {
    const double cosine = self->least_cosine, run = self->step_height * cosine / sqrt(1 - cosine * cosine);
    return max_d(clamp(run / 8, self->body.inradius / 4, self->body.inradius), 4 * self->resolution);
}

// ---- Footholds

// How far beside an edge a ray looks for a face, and how far above or below the edge ground could be there.
static double edge_margin(const character *self) {
    return max_d(self->body.inradius / 64 * self->least_cosine, self->resolution / 2);
}
static double margin_height(const character *self) {
    return edge_margin(self) / max_d(self->least_cosine, 0.1);
}

// The surface that is that far from a contact in the direction that this faces, down to a depth below it.
static bool feel_beside(const character *self, const bump *contact, double distance, double depth,
                        volley_touch *found) {
    const double above = margin_height(self);
    const vec beside = add_scaled(widen(contact->touch.point), facing(self, contact->normal), distance);
    return vl_feel(self, add_scaled(beside, self->up, above), scaled(self->up, -2 * above - depth), found);
}

// A round body on the edge of a stair has a steep normal, although the stair is flat.
static bool is_foothold(const character *self, const bump *contact, volley_touch *found) {
    *found = contact->touch;
    if (is_walkable(self, contact->normal))
        return true;
    volley_touch face;
    if (height_of(self, contact->normal) <= LEAST_RISE || !feel_beside(self, contact, -edge_margin(self), 0, &face) ||
        !is_walkable(self, widen(face.normal)))
        return false;
    face.point = found->point;
    face.push = found->push;
    *found = face;
    return true;
}

bool vl_is_high_ledge(const character *self, vec position, const bump *contact) {
    volley_touch before;
    return height_of_touch(self, &contact->touch) - (height_of(self, position) + self->bottom) >
               self->step_height - self->search.growth + self->resolution / 2 &&
           height_of(self, contact->normal) < 1 - LEAST_RISE &&
           !feel_beside(self, contact, edge_margin(self), self->step_height, &before);
}

// ---- Hops

// Goes up, across and down again. Under a lintel it goes no higher than that allows.
static bump hop(character *self, path *way, vec move) {
    const vec from = way->position;
    const double head = height_of(self, from) + self->top + self->search.growth + self->resolution / 2;
    double lift = self->step_height + ground_reach(self);
    for (int tries = 0; tries < MAX_LIFTS; tries++) {
        begin_path(way, from);
        (void)vl_bump(self, &way->position, scaled(self->up, lift));
        lift = height_of(self, sub(way->position, from));
        if (!vl_slide(self, way, move))
            return (bump){VOLLEY_INSIDE};
        double headroom = lift;
        for (const volley_touch *each = way->touches; each < way->touches + way->touch_count; each++)
            if (height_of_touch(self, each) > head)
                headroom = min_d(headroom, height_of_touch(self, each) - head);
        if (headroom == lift)
            break;
        lift = headroom;
    }
    if (dot(sub(way->position, from), move) <= 0)
        return (bump){VOLLEY_CLEAR};
    const double drop = height_of(self, sub(way->position, from)) + ground_reach(self) + feeler_length(self);
    return vl_bump(self, &way->position, scaled(self->up, -drop));
}

// Goes up a riser to the first foothold. A foot that is NaN is looked for only once there is something to step on.
static bool find_top(character *self, vec start, vec normal, double *foot, volley_touch *top) {
    vec position = start;
    double stride = stride_of(self);
    for (int strides = 0, halvings = 0; strides < MAX_STRIDES && halvings <= MAX_HALVINGS;) {
        const vec move = scaled(facing(self, normal), -stride);
        path over;
        over.position = position;
        const bump landing = hop(self, &over, move);
        if (landing.outcome != VOLLEY_HIT || height_of(self, landing.normal) <= LEAST_RISE ||
            16 * dot(sub(over.position, position), move) < dot(move, move) ||
            (isnan(*foot) && !vl_stands_at(self, start, foot)))
            return false;
        const bool holds = is_foothold(self, &landing, top);
        if (is_above_step(self, height_of_touch(self, &landing.touch), *foot)) {
            if (!holds)
                return false;
            stride /= 2; // There may be a lower one before it
            halvings++;
        } else if (holds) {
            return true;
        } else {
            position = over.position;
            normal = landing.normal;
            strides++;
        }
    }
    return false;
}

// Goes down a riser to the first foothold that is not in the plane of `edge`, if there is one.
static bool find_foot(character *self, vec position, const bump *contact, const volley_touch *edge, double *foot) {
    const double height = height_of_touch(self, &contact->touch);
    vec back = facing(self, contact->normal);
    for (int strides = 0, halvings = 0; strides < MAX_STRIDES && halvings <= MAX_HALVINGS;) {
        const vec from = position;
        (void)vl_bump(self, &position, scaled(back, stride_of(self) / (1 << halvings)));
        const bump landing =
            vl_bump(self, &position, scaled(self->up, -(self->step_height + ground_reach(self) + feeler_length(self))));
        const bool lands = landing.outcome == VOLLEY_HIT;
        if ((lands && height_of(self, landing.normal) <= LEAST_RISE) || is_zero(sub(position, from)))
            return false;
        volley_touch below;
        if (!lands || is_above_step(self, height, *foot = height_of_touch(self, &landing.touch))) {
            if (lands && !is_foothold(self, &landing, &below))
                return false;
            position = from; // It may have passed a narrow tread
            halvings++;
            continue;
        }
        const bool is_on_edge =
            edge && !is_walkable(self, landing.normal) && dot(back, landing.normal) > 0 &&
            dot(widen(edge->normal), sub(widen(edge->point), widen(landing.touch.point))) < 2 * margin_height(self);
        if (!is_on_edge && is_foothold(self, &landing, &below))
            return true;
        back = facing(self, landing.normal);
        strides++;
    }
    return false;
}

// ---- Standing

static NEVER_INLINE bool stands_on_riser(character *self, vec position, const bump *contact, volley_touch *ground,
                                         double *foot) {
    if (height_of(self, contact->normal) <= LEAST_RISE || self->step_height == 0 || is_of_crowd(self, &contact->touch))
        return false;
    const bool was_probing = self->is_probing;
    self->is_probing = true;
    volley_touch top;
    const bool is_edge = is_foothold(self, contact, &top),
               stands = find_foot(self, position, contact, is_edge ? &top : NULL, foot) &&
                        (is_edge || find_top(self, position, contact->normal, foot, &top));
    self->is_probing = was_probing;
    if (stands && is_edge) {
        *ground = top;
        *foot = height_of_touch(self, &top);
    } else if (stands) {
        ground->normal = top.normal;
    }
    return stands;
}

static bool stands_with_foot(character *self, vec position, const bump *contact, volley_touch *ground, double *foot) {
    *ground = contact->touch;
    if (!is_walkable(self, contact->normal))
        return stands_on_riser(self, position, contact, ground, foot);
    // A round body that leans on a ledge may find that before the floor.
    *foot = vl_is_high_ledge(self, position, contact) ? height_of(self, position) + self->bottom - self->search.growth
                                                      : height_of_touch(self, ground);
    return true;
}

bool vl_stands_on(character *self, vec position, const bump *contact, volley_touch *ground) {
    double foot;
    return stands_with_foot(self, position, contact, ground, &foot);
}

// Mostly the first thing below it is ground. Otherwise it may slide on to some, or be wedged.
bool vl_stands_at(character *self, vec position, double *foot) {
    const double reach = ground_reach(self);
    path lookout;
    begin_path(&lookout, position);
    const bump below = vl_bump(self, &lookout.position, scaled(self->up, -(reach + feeler_length(self))));
    if (below.outcome != VOLLEY_HIT || height_of(self, sub(position, lookout.position)) > reach)
        return false;
    if (stands_with_foot(self, lookout.position, &below, &lookout.ground, foot))
        return true;
    begin_path(&lookout, position);
    if (!vl_look_down(self, &lookout, reach) || !(lookout.flags & VOLLEY_MOVE_ON_GROUND))
        return false;
    *foot = height_of_touch(self, &lookout.ground);
    return true;
}

// ---- Stepping

// It returns the height that the step counts from, or NaN for a wall that is none. Most walls are touched too high up.
static double foot_of_step(character *self, vec from, const bump *wall) {
    const double highest_foot = height_of(self, from) + self->bottom + self->body.radius + ground_reach(self);
    if (self->step_height == 0 || is_above_step(self, height_of_touch(self, &wall->touch), highest_foot) ||
        fabs(height_of(self, wall->normal)) > 1 - LEAST_RISE || is_of_crowd(self, &wall->touch))
        return NAN;
    double foot = NAN;
    volley_touch top;
    self->is_probing = true;
    const bool is_step = find_top(self, from, wall->normal, &foot, &top);
    self->is_probing = false;
    return is_step ? foot : NAN;
}

double vl_step_up(character *self, path *way, vec from, const bump *wall, vec move) {
    const double foot = foot_of_step(self, from, wall);
    if (isnan(foot))
        return 0;
    for (int halvings = 0; halvings <= MAX_HALVINGS; halvings++) {
        const double share = min_d(stride_of(self) / length(move), 1) / (1 << halvings);
        path over;
        over.position = from;
        const bump landing = hop(self, &over, scaled(move, share));
        if (landing.outcome != VOLLEY_HIT)
            return 0;
        if (is_above_step(self, height_of_touch(self, &landing.touch), foot))
            continue;
        if (!vl_stands_on(self, over.position, &landing, &way->ground))
            return 0;
        add_touch(&over, &landing.touch);
        for (uint32_t i = 0; i < over.touch_count; i++)
            add_touch(way, &over.touches[i]);
        for (uint32_t i = 0; i < over.walls.count; i++)
            add_plane(&way->walls, over.walls.normals[i]);
        way->position = over.position;
        way->flags |= VOLLEY_MOVE_ON_GROUND | (height_of(self, sub(over.position, from)) > 0 ? VOLLEY_MOVE_STEPPED : 0);
        return share;
    }
    return 0;
}
