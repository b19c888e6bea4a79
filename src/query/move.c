// The character mover. A move has three parts, each of which is a few sweeps:
//
// 1. Across: it goes sideways, and upward if it jumps. It rides up ground, and treats what is steeper as a wall.
// 2. Over: if a wall stopped it on the ground, it tries the same from a step higher, and comes down again.
// 3. Down: it falls, sliding off what is too steep, until it finds ground. It then looks a little farther for some.
//
// After each hit, the rest of the wanted move is projected on to all the planes that it has met. That is the nearest
// move that none of them blocks, so it follows creases, ends in corners, and never turns back on itself.
#include "narrowphase/projection.h"
#include "query/escape.h"
#include "trace/sweeps.h"

enum { MAX_BUMPS = 8, MAX_PLANES = 3 * MAX_BUMPS };

#define RIGHT_ANGLE 1.5707964f

// A slope that was built at the limit is within this of its cosine, whatever rounding did to its corners.
#define SLOPE_TOLERANCE 0x1p-12

// A plane faces up if its normal rises by more than this. The rest are walls or ceilings.
#define LEAST_RISE 0x1p-10

typedef struct character {
    search search;
    convex body;
    vec up;
    double least_cosine, step_height;
    double resolution; // Moves below this are lost in the rounding of its position
} character;

typedef struct planes {
    vec normals[MAX_PLANES];
    uint32_t count;
} planes;

// One way that a move might go.
typedef struct path {
    vec position;
    uint32_t flags; // VOLLEY_MOVE_ bits
    volley_touch ground;
    vec first_rest; // Where something first held it up on its way down, and what that was
    volley_touch first_below;
    planes walls; // All but ground
    volley_touch touches[VOLLEY_MAX_TOUCHES];
    uint32_t touch_count;
} path;

static void begin_path(path *self, vec position) {
    self->position = position;
    self->flags = self->walls.count = self->touch_count = 0;
}

static void add_plane(planes *list, vec normal) {
    if (list->count < MAX_PLANES)
        list->normals[list->count++] = normal;
}

static void add_touch(path *self, const volley_touch *touch) {
    for (const volley_touch *each = self->touches; each < self->touches + self->touch_count; each++)
        if (each->object.index == touch->object.index && each->primitive == touch->primitive)
            return;
    if (self->touch_count < VOLLEY_MAX_TOUCHES)
        self->touches[self->touch_count++] = *touch;
}

static volley_touch touch_of(const primitive_ref *ref, vec point, vec normal, double push) {
    return (volley_touch){narrow(point),
                          narrow(normal),
                          (float)push + 0.0f,
                          primitive_object(ref),
                          ref->primitive.id,
                          primitive_contents(ref),
                          material_at(ref, point, normal)};
}

static vec level_part(const character *self, vec v) {
    return add_scaled(v, self->up, -dot(v, self->up));
}

static bool is_walkable(const character *self, vec normal) {
    return dot(normal, self->up) >= self->least_cosine;
}

// The nearest move that goes into none of the planes.
static vec clipped(const planes *list, vec move) {
    double needs[MAX_PLANES];
    for (uint32_t i = 0; i < list->count; i++)
        needs[i] = -dot(list->normals[i], move);
    projection change;
    return !list->count                                                                        ? move
           : vl_project(list->normals, needs, list->count, 0x1p-30 * magnitude(move), &change) ? add(move, change.move)
                                                                                               : (vec){0, 0, 0};
}

// ---- One sweep

typedef struct bump {
    volley_outcome outcome;
    double time;
    vec normal;
    volley_touch touch;
} bump;

// Takes `*position` as far as it gets. The sweep ends where rounding will put it, so that its end has been tested.
static NEVER_INLINE bump sweep_by(character *self, vec *position, vec move) {
    volley_vec3 end = narrow(add(*position, move));
    trace found;
    place_mover(&self->search, &self->body, *position);
    move = point_in_range(end) ? sub(widen(end), *position) : (vec){0, 0, 0};
    vl_retrace(&self->search, move, self->search.growth, &found);
    bump made = {(volley_outcome)found.best.outcome, 1};
    if (made.outcome == VOLLEY_CLEAR)
        *position = add(*position, move);
    if (made.outcome != VOLLEY_HIT)
        return made;
    made.time = found.best.impact.time;
    made.normal = found.best.impact.normal;
    made.touch = touch_of(&found.best.ref, vl_sweep_point(&found.search, &found.best), made.normal,
                          max_d(-dot(move, made.normal), 0) * (1 - made.time));
    *position = vl_sweep_stop(&found, &found.best);
    // What it is stepped back by is still to go.
    made.time = clamp(dot(sub(*position, found.search.start), move) / dot(move, move), 0, made.time);
    return made;
}

// A round body on the edge of a stair has a steep normal, although the stair is flat. So where a contact is too steep,
// a short ray looks for ground just beyond it.
static NEVER_INLINE bool finds_ground(const character *self, const bump *contact, volley_touch *ground) {
    *ground = contact->touch;
    if (is_walkable(self, contact->normal) || dot(contact->normal, self->up) <= LEAST_RISE)
        return is_walkable(self, contact->normal);
    double beyond = max_d(self->body.inradius / 64, 16 * self->resolution),
           height = beyond / max_d(self->least_cosine, 0.1);
    vec over = add_scaled(widen(ground->point), normalized(level_part(self, contact->normal)), -beyond);
    search ray = self->search;
    trace found;
    ray.mover = NULL;
    ray.start = add_scaled(over, self->up, height);
    vl_retrace(&ray, scaled(self->up, -2 * height), 0, &found);
    if (found.best.outcome != VOLLEY_HIT)
        return false;
    volley_hit hit;
    vl_write_hit(&found, &found.best, narrow(over), &hit, NULL);
    if (!is_walkable(self, widen(hit.normal)))
        return false;
    *ground =
        (volley_touch){ground->point, hit.normal, ground->push, hit.object, hit.primitive, hit.contents, hit.material};
    return true;
}

// ---- The three parts. Each returns false if it finds that it starts inside something.

static bool go_across(character *self, path *way, vec wanted) {
    planes met;
    met.count = 0;
    vec move = wanted;
    for (int i = 0; i < MAX_BUMPS && magnitude(move) > self->resolution / 8; i++) {
        bump hit = sweep_by(self, &way->position, move);
        if (hit.outcome != VOLLEY_HIT)
            return hit.outcome == VOLLEY_CLEAR;
        add_touch(way, &hit.touch);
        add_plane(&met, hit.normal);
        wanted = scaled(wanted, 1 - hit.time);
        double rise = dot(hit.normal, self->up);
        if (is_walkable(self, hit.normal)) {
            // Straight up on to the slope, so that it neither slows down nor drifts aside.
            wanted = add_scaled(wanted, self->up, max_d(-dot(wanted, hit.normal) / max_d(rise, 0.1), 0));
            way->flags |= VOLLEY_MOVE_ON_GROUND;
        } else {
            add_plane(&way->walls, hit.normal);
            if (rise > LEAST_RISE)
                add_plane(&met, normalized(level_part(self, hit.normal)));
        }
        move = clipped(&met, wanted);
    }
    return true;
}

static bool go_down(character *self, path *way, double distance) {
    planes met;
    met.count = 0;
    vec move = scaled(self->up, -distance);
    way->flags &= ~(VOLLEY_MOVE_ON_GROUND | VOLLEY_MOVE_TOO_STEEP);
    for (int i = 0; i < MAX_BUMPS; i++) {
        bump hit = sweep_by(self, &way->position, move);
        if (hit.outcome != VOLLEY_HIT)
            return hit.outcome == VOLLEY_CLEAR;
        volley_touch below;
        bool stands = finds_ground(self, &hit, &below);
        add_touch(way, &hit.touch);
        add_plane(&met, hit.normal);
        if (stands || dot(hit.normal, self->up) > LEAST_RISE) {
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
            vec slide = clipped(&met, negated(self->up));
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

// How far below it ground may be, and still be what it stands on.
static double ground_reach(const character *self) {
    return self->search.growth + 4 * self->resolution;
}

static double drop_to(const character *self, vec from, vec to) {
    return dot(sub(from, to), self->up);
}

// Looks for ground within the distance below. A sweep that sinks in by less than its tolerance counts as a graze, so
// this one goes on well past the distance, and what it finds there is then set aside.
static bool look_down(character *self, path *way, double distance) {
    vec from = way->position;
    if (!go_down(self, way, distance + self->body.inradius / 2))
        return false;
    if (drop_to(self, from, way->position) > distance && (way->flags & VOLLEY_MOVE_ON_GROUND))
        way->flags ^= VOLLEY_MOVE_ON_GROUND | VOLLEY_MOVE_TOO_STEEP;
    return true;
}

static NEVER_INLINE bool stands_at(character *self, vec position, volley_vec3 *ground_point) {
    path lookout;
    begin_path(&lookout, position);
    if (!look_down(self, &lookout, ground_reach(self)) || !(lookout.flags & VOLLEY_MOVE_ON_GROUND))
        return false;
    *ground_point = lookout.ground.point;
    return true;
}

// Replaces the way if stepping gets farther. A round body could roll up more than it was lifted, so the step's height
// is measured between the points that it stands on.
static NEVER_INLINE void go_over(character *self, path *way, const path *start, vec wanted) {
    volley_vec3 foot;
    double reached = dot(sub(way->position, start->position), wanted) / length(wanted) + self->resolution;
    if (reached >= length(wanted) || !stands_at(self, start->position, &foot))
        return;
    path over = *start;
    (void)sweep_by(self, &over.position, scaled(self->up, self->step_height + ground_reach(self)));
    if (!go_across(self, &over, wanted) || dot(sub(over.position, start->position), wanted) / length(wanted) <= reached)
        return;
    bump landing =
        sweep_by(self, &over.position, scaled(self->up, -dot(sub(over.position, start->position), self->up)));
    if (landing.outcome == VOLLEY_HIT) {
        if (!finds_ground(self, &landing, &over.ground) ||
            dot(sub(widen(over.ground.point), widen(foot)), self->up) > self->step_height + 4 * self->resolution)
            return;
        add_touch(&over, &landing.touch);
        over.flags |= VOLLEY_MOVE_ON_GROUND;
    }
    over.flags |= VOLLEY_MOVE_STEPPED;
    *way = over;
}

// Comes down on to ground that it all but touches, or that is within the distance to snap if it set out on ground.
static NEVER_INLINE bool settle(character *self, path *way, const path *start, double snap_distance) {
    path lower = *way;
    volley_vec3 foot;
    double reach = ground_reach(self);
    if (!look_down(self, &lower, max_d(reach, snap_distance)))
        return false;
    if ((lower.flags & VOLLEY_MOVE_ON_GROUND) &&
        (drop_to(self, way->position, lower.position) <= reach || stands_at(self, start->position, &foot))) {
        // What it slid off on the way did not stop its own move.
        lower.walls.count = way->walls.count;
        *way = lower;
    } else if (lower.flags & (VOLLEY_MOVE_ON_GROUND | VOLLEY_MOVE_TOO_STEEP) &&
               drop_to(self, way->position, lower.first_rest) <= reach) {
        way->flags |= VOLLEY_MOVE_TOO_STEEP;
        way->ground = lower.first_below;
    }
    return true;
}

static bool go(character *self, const path *start, vec move, double snap_distance, path *way) {
    double rise = dot(move, self->up);
    bool jumps = rise > self->resolution / 8;
    vec across = jumps ? move : level_part(self, move);
    begin_path(way, start->position);
    if (start->touch_count)
        *way = *start;
    if (!go_across(self, way, across))
        return false;
    if (!jumps && way->walls.count && self->step_height > 0)
        go_over(self, way, start, across);
    bool may_stand = !jumps || (way->flags & VOLLEY_MOVE_ON_GROUND);
    way->flags &= ~VOLLEY_MOVE_ON_GROUND;
    if (rise < 0 && !go_down(self, way, -rise))
        return false;
    return !may_stand || (way->flags & VOLLEY_MOVE_ON_GROUND) || settle(self, way, start, jumps ? 0 : snap_distance);
}

// ---- The request

static bool begin_character(character *self, run *run, const volley_move *request) {
    const volley_position at = {request->position, request->skin, request->filter,
                                request->volume,   request->move, .offset = request->offset};
    if (!begin_position(run, &at, vl_visit_for_trace, &self->search, &self->body) || is_bare_point(&self->body) ||
        !point_in_range(request->up) || !size_in_range(request->step_height) ||
        !size_in_range(request->snap_distance) || !(request->max_slope >= 0 && request->max_slope <= RIGHT_ANGLE))
        return false;
    self->search.filter = filter_of(run->state, &request->filter, VOLLEY_OBJECT_NOT_TRACED);
    self->up = is_zero(widen(request->up)) ? (vec){0, 0, 1} : normalized(widen(request->up));
    double sine, cosine = sqrt(0.5);
    if (request->max_slope > 0)
        sine_cosine(request->max_slope, &sine, &cosine);
    self->least_cosine = max_d(cosine - SLOPE_TOLERANCE, 2 * LEAST_RISE);
    self->step_height = request->step_height;
    self->resolution = 4 * end_gap(&self->body, widen(request->position));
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
            add_plane(&upright, normalized(level_part(self, *normal)));
    vec across = clipped(&upright, level_part(self, move));
    return stands ? across : clipped(&way->walls, add_scaled(across, self->up, dot(move, self->up)));
}

// False if there is no way out.
static NEVER_INLINE bool free_character(character *self, path *start) {
    way_out found;
    place_mover(&self->search, &self->body, start->position);
    volley_outcome outcome = vl_escape(&self->search, &found);
    if (outcome == VOLLEY_CLEAR)
        return false;
    convex target;
    transform to_world;
    transform_of(found.deepest.object, &to_world);
    primitive_convex(&to_world, &found.deepest, &target);
    volley_touch touch =
        touch_of(&found.deepest, vl_contact_point(&self->body, (vec){0, 0, 0}, &target, found.normal), found.normal, 0);
    add_touch(start, &touch);
    start->position = found.position;
    start->flags = outcome == VOLLEY_HIT ? VOLLEY_MOVE_FREED : 0;
    return outcome == VOLLEY_HIT;
}

void vl_move_character(run *run, const void *request, void *result, void *items, size_t capacity) {
    const volley_move *move = request;
    volley_move_result *moved = result;
    character self;
    *moved = (volley_move_result){VOLLEY_INVALID,
                                  .position = point_in_range(move->position) ? move->position : (volley_vec3){0, 0, 0}};
    if (!begin_character(&self, run, move))
        return;
    path start, way;
    begin_path(&start, widen(move->position));
    bool is_free = go(&self, &start, widen(move->move), move->snap_distance, &way) ||
                   (free_character(&self, &start) && go(&self, &start, widen(move->move), move->snap_distance, &way));
    const path *taken = is_free ? &way : &start;
    moved->outcome = !is_free ? VOLLEY_INSIDE : way.touch_count ? VOLLEY_HIT : VOLLEY_CLEAR;
    moved->touch_count = taken->touch_count;
    vl_copy_structs(items, run->item_size, taken->touches, sizeof *taken->touches,
                    min_size(taken->touch_count, capacity));
    if (!is_free)
        return;
    moved->flags = way.flags;
    // What is held in place stays exactly there, so that nothing trembles or creeps at rest.
    moved->position =
        narrow(way.touch_count && magnitude(sub(way.position, start.position)) <= self.resolution ? start.position
                                                                                                  : way.position);
    moved->remaining = narrow(remaining_move(&self, &way, widen(move->move)));
    if (way.flags & (VOLLEY_MOVE_ON_GROUND | VOLLEY_MOVE_TOO_STEEP)) {
        moved->ground_point = way.ground.point;
        moved->ground_normal = way.ground.normal;
        moved->ground = way.ground.object;
        moved->ground_primitive = way.ground.primitive;
        moved->ground_contents = way.ground.contents;
        moved->ground_material = way.ground.material;
    }
}
