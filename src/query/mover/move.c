// The character mover. A move has these parts, each of which is a few sweeps:
//
// 1. What it stood on carries it along.
// 2. Across: it goes sideways, and upward if it jumps. It rides up ground, climbs steps, and slides along the rest.
// 3. Down: it falls, sliding off what is too steep, until it finds ground. It then looks a little farther for some.
//
// If one of those finds that it is inside something, it is freed and begins again.
#include "query/mover/character.h"

#define RIGHT_ANGLE 1.5707964f

// A slope that was built at the limit is within this of its cosine, whatever rounding did to its corners.
#define SLOPE_TOLERANCE 0x1p-12

static bool set_out_on_ground(character *self, const path *start) {
    double foot;
    return vl_stands_at(self, start->position, &foot);
}

// Most moves end with plain ground just below, which one sweep finds.
static bool lands_at_once(character *self, path *way, const path *start, double fall, double snap_distance) {
    const double near = fall + ground_reach(self);
    vec position = way->position;
    bump below = vl_bump(self, &position, scaled(self->up, -(near + feeler_length(self))));
    const double drop = height_of(self, sub(way->position, position));
    if (below.outcome != VOLLEY_HIT || !is_walkable(self, below.normal) ||
        (drop > near && (drop > fall + snap_distance || !set_out_on_ground(self, start))))
        return false;
    below.touch.push = (float)(max_d(fall - drop, 0) * height_of(self, below.normal));
    add_touch(way, &below.touch);
    way->position = position;
    way->ground = below.touch;
    way->flags |= VOLLEY_MOVE_ON_GROUND;
    return true;
}

// Comes down on to ground that it all but touches, or that is within the distance to snap if it set out on ground.
static NEVER_INLINE bool settle(character *self, path *way, const path *start, double snap_distance) {
    path lower = *way;
    const double reach = ground_reach(self);
    if (!vl_look_down(self, &lower, max_d(reach, snap_distance)))
        return false;
    if ((lower.flags & VOLLEY_MOVE_ON_GROUND) &&
        (height_of(self, sub(way->position, lower.position)) <= reach || set_out_on_ground(self, start))) {
        // What it slid off on the way did not stop its own move.
        lower.walls.count = way->walls.count;
        *way = lower;
    } else if (lower.flags & (VOLLEY_MOVE_ON_GROUND | VOLLEY_MOVE_TOO_STEEP) &&
               height_of(self, sub(way->position, lower.first_rest)) <= reach) {
        way->flags |= VOLLEY_MOVE_TOO_STEEP;
        way->ground = lower.first_below;
    }
    return true;
}

// False if it finds that it is inside something.
static bool go_across_and_down(character *self, const path *start, vec move, double snap_distance, path *way) {
    begin_path(way, start->position);
    if (start->touch_count)
        *way = *start;
    if (!(self->jumps ? vl_slide(self, way, move) : vl_walk(self, way, level_part(self, move))))
        return false;
    const double fall = max_d(-height_of(self, move), 0), snap = self->jumps ? 0 : snap_distance;
    if (self->jumps && !(way->flags & VOLLEY_MOVE_ON_GROUND))
        return true;
    way->flags &= ~VOLLEY_MOVE_ON_GROUND;
    if (lands_at_once(self, way, start, fall, snap))
        return true;
    if (fall > 0 && !vl_go_down(self, way, fall))
        return false;
    return (way->flags & VOLLEY_MOVE_ON_GROUND) || settle(self, way, start, snap);
}

// A walk that a wall has turned back would only be tried again, so it is not made. Each tick on the ground then gets
// farther along the wanted way or stays, and no round of them can come back to its start.
static NEVER_INLINE void undo_setback(character *self, const path *start, path *way) {
    path rest;
    begin_path(&rest, start->position);
    if (!vl_look_down(self, &rest, ground_reach(self)) || !(rest.flags & VOLLEY_MOVE_ON_GROUND))
        return;
    way->position = start->position;
    way->flags = start->flags | VOLLEY_MOVE_ON_GROUND;
    way->ground = rest.ground;
}

static bool go(character *self, const path *start, vec move, double snap_distance, path *way) {
    if (!go_across_and_down(self, start, move, snap_distance, way))
        return false;
    const vec moved = sub(way->position, start->position), across = level_part(self, move);
    if (way->touch_count > 1 && !self->jumps && !is_zero(moved) && !is_zero(across) && dot(moved, across) <= 0)
        undo_setback(self, start, way);
    return true;
}

// False if it is crushed.
static NEVER_INLINE bool free_and_go(character *self, path *start, const volley_move *request, vec move, path *way) {
    if (vl_free_character(self, start) == VOLLEY_INSIDE)
        return false;
    self->forgives_cuts = true;
    return go(self, start, move, request->snap_distance, way);
}

// ---- The request

static bool begin_character(character *self, run *run, const volley_move *request) {
    const volley_position at = {request->position, request->skin, request->filter,
                                request->volume,   request->move, .offset = request->offset};
    if (!begin_position(run, &at, vl_visit_for_trace, &self->search, &self->body) || is_bare_point(&self->body) ||
        !point_in_range(request->up) || !size_in_range(request->step_height) ||
        !size_in_range(request->snap_distance) || !(request->max_slope >= 0 && request->max_slope <= RIGHT_ANGLE) ||
        !vl_ride_is_valid(&request->ride))
        return false;
    self->search.filter = filter_of(run->state, &request->filter, VOLLEY_OBJECT_NOT_TRACED);
    self->up = is_zero(widen(request->up)) ? (vec){0, 0, 1} : normalized(widen(request->up));
    double sine, cosine = sqrt(0.5);
    if (request->max_slope > 0)
        sine_cosine(request->max_slope, &sine, &cosine);
    self->least_cosine = max_d(cosine - SLOPE_TOLERANCE, 2 * LEAST_RISE);
    self->step_height = request->step_height;
    self->resolution = 4 * end_gap(&self->body, widen(request->position));
    vl_core_range(&self->body, self->up, &self->bottom, &self->top);
    self->bottom -= height_of(self, self->search.start) + self->body.radius;
    self->top -= height_of(self, self->search.start) - self->body.radius;
    self->ridden = request->ride.object.generation ? find_object(run->state, request->ride.object) : NULL;
    self->is_carried = self->is_probing = self->forgives_cuts = false;
    self->jumps = height_of(self, widen(request->move)) > self->resolution / 8;
    self->crowd_mask = request->crowd_mask;
    self->neighbour_count = 0;
    return true;
}

// A push into a steep slope must not come out as a rise, so the level part is first clipped as if that were a wall. On
// the ground, that part is all that is left.
static vec remaining_move(const character *self, const path *way, vec move) {
    bool stands = way->flags & VOLLEY_MOVE_ON_GROUND;
    planes upright;
    upright.count = 0;
    for (const vec *normal = way->walls.normals; normal < way->walls.normals + way->walls.count; normal++)
        if ((stands || dot(*normal, self->up) > 0) && length(level_part(self, *normal)) > LEAST_RISE)
            add_plane(&upright, facing(self, *normal));
    vec across = vl_clipped(&upright, level_part(self, move));
    return stands ? across : vl_clipped(&way->walls, add_scaled(across, self->up, dot(move, self->up)));
}

// It is held if it has got nowhere along what is left of its move. It then stays exactly where it was, so that nothing
// trembles or creeps at rest.
static bool is_held(const character *self, const path *way, const path *start, vec move, vec remaining) {
    const vec moved = sub(way->position, start->position);
    return way->touch_count && magnitude(moved) <= self->resolution &&
           (magnitude(remaining) <= 0x1p-20 * magnitude(move) || dot(moved, remaining) <= 0);
}

static void write_ground(const character *self, const path *way, volley_move_result *moved) {
    moved->ground_point = way->ground.point;
    moved->ground_normal = way->ground.normal;
    moved->ground = way->ground.object;
    moved->ground_primitive = way->ground.primitive;
    moved->ground_contents = way->ground.contents;
    moved->ground_material = way->ground.material;
    if (way->flags & VOLLEY_MOVE_ON_GROUND)
        moved->ride = vl_ride_on(self->search.state, way->ground.object);
}

void vl_move_character(run *run, const void *request, void *result, void *items, size_t capacity) {
    const volley_move *asked = request;
    volley_move_result *moved = result;
    character self;
    *moved = (volley_move_result){
        VOLLEY_INVALID, .position = point_in_range(asked->position) ? asked->position : (volley_vec3){0, 0, 0},
        .turn = {0, 0, 0, 1}};
    if (!begin_character(&self, run, asked))
        return;
    const vec move = widen(asked->move);
    path start, way;
    begin_path(&start, widen(asked->position));
    if (self.crowd_mask)
        vl_join_crowd(&self, &start, move);
    vl_carry(&self, &start, &asked->ride, moved);
    self.crowd_origin = start.position;
    const bool is_free =
        go(&self, &start, move, asked->snap_distance, &way) || free_and_go(&self, &start, asked, move, &way);
    const path *taken = is_free ? &way : &start;
    moved->outcome = !is_free ? VOLLEY_INSIDE : way.touch_count ? VOLLEY_HIT : VOLLEY_CLEAR;
    moved->touch_count = taken->touch_count;
    vl_copy_structs(items, run->item_size, taken->touches, sizeof *taken->touches,
                    min_size(taken->touch_count, capacity));
    if (!is_free) {
        moved->carried = (volley_vec3){0, 0, 0};
        moved->ride = asked->ride;
        return;
    }
    const vec remaining = remaining_move(&self, &way, move);
    moved->flags = way.flags;
    moved->position = narrow(is_held(&self, &way, &start, move, remaining) ? start.position : way.position);
    moved->remaining = narrow(remaining);
    if (way.flags & (VOLLEY_MOVE_ON_GROUND | VOLLEY_MOVE_TOO_STEEP))
        write_ground(&self, &way, moved);
}
