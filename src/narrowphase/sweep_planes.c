// A box, sphere or capsule against the planes of a primitive.
//
// In its own axes the mover's core is an aligned box. Its centre is then a point, and the target a polytope whose
// planes are those of shape/bevel.h, pushed out by the box. The point's height above each plane is linear in time, and
// it touches when it is the two radii and the skin from that polytope. Mostly that is over a face, when its last plane
// is reached. Otherwise it is beside an edge or vertex, which a projection finds and a quadratic settles.
#include "narrowphase/projection.h"
#include "narrowphase/sweep.h"

enum { AXIAL = 6, MAX_SLANTED = 58, MAX_PLANES = AXIAL + MAX_SLANTED, MAX_STEPS = 48, POINT_PASSES = 3 };

// A polytope with more edges takes longer to bevel than the general method takes.
enum { MAX_BEVELLED_EDGES = 72 };

typedef struct plane_sweep {
    const bevelled *target;
    vec centre, half, move;
    double noise;
    uint32_t count;
    vec normals[MAX_PLANES];
    double heights[MAX_PLANES], speeds[MAX_PLANES]; // At the start, and their change over the move
} plane_sweep;

// How the point stands to the polytope at some time.
typedef struct approach {
    double time, distance;
    vec normal;
    projection from; // The planes of the nearest feature
} approach;

typedef enum verdict { UNSETTLED, PASSES, REACHES } verdict;

// ---- The planes of a primitive that has none stored for these axes

typedef struct plane_list {
    bevelled made;
    half_space slanted[MAX_SLANTED + 3];
} plane_list;

// A direction that is tiny beside the vectors that it was made from is only their rounding.
static void add_plane(plane_list *list, vec direction, double least, vec through) {
    if (is_axial(direction) || magnitude(direction) <= least)
        return;
    vec normal = normalized(direction);
    list->slanted[list->made.slanted_count++] = (half_space){normal, dot(normal, through)};
}

static void bevel_triangle(const convex *mover, const convex *triangle, plane_list *list) {
    vec corners[3];
    for (int i = 0; i < 3; i++)
        corners[i] = into_axes(mover, sub(triangle->corners[i], mover->origin));
    list->made.low = lower(lower(corners[0], corners[1]), corners[2]);
    list->made.high = upper(upper(corners[0], corners[1]), corners[2]);
    vec front = cross(sub(corners[1], corners[0]), sub(corners[2], corners[0]));
    add_plane(list, front, 0, corners[0]);
    add_plane(list, negated(front), 0, corners[0]);
    for (uint32_t axis = 0; axis < 3; axis++) {
        double facing = component(front, axis);
        for (int i = 0; i < 3 && fabs(facing) > 0x1p-40 * magnitude(front); i++) {
            vec side = scaled(sub(corners[(i + 1) % 3], corners[i]), copysign(1, facing));
            add_plane(list, cross(side, unit_axis(axis)), 0x1p-40 * magnitude(side), corners[i]);
        }
    }
}

static void add_slab(plane_list *list, vec direction, vec middle, const matrix *half_axes) {
    vec corner = transposed_times(half_axes, (vec){copysign(1, dot(half_axes->x, direction)),
                                                   copysign(1, dot(half_axes->y, direction)),
                                                   copysign(1, dot(half_axes->z, direction))});
    add_plane(list, direction, 0x1p-40, add(middle, corner));
    add_plane(list, negated(direction), 0x1p-40, sub(middle, corner));
}

static void bevel_box(const convex *mover, const convex *box, plane_list *list) {
    const vec axes[3] = {into_axes(mover, box->axes.x), into_axes(mover, box->axes.y), into_axes(mover, box->axes.z)};
    matrix half_axes = {scaled(axes[0], box->size.x), scaled(axes[1], box->size.y), scaled(axes[2], box->size.z)};
    vec middle = into_axes(mover, sub(box->origin, mover->origin)),
        extent = add(add(absolute(half_axes.x), absolute(half_axes.y)), absolute(half_axes.z));
    list->made.low = sub(middle, extent);
    list->made.high = add(middle, extent);
    for (uint32_t i = 0; i < 3; i++)
        add_slab(list, axes[i], middle, &half_axes);
    for (uint32_t i = 0; i < 3; i++)
        for (uint32_t own = 0; own < 3; own++)
            if (component(box->size, i) > 0 && component(mover->size, own) > 0)
                add_slab(list, cross(axes[i], unit_axis(own)), middle, &half_axes);
}

static bool bevel_polytope(const convex *mover, const convex *target, plane_list *list) {
    const polytope *solid = target->solid;
    vec corners[MAX_BEVELLED_EDGES], normals[MAX_SLANTED];
    if (solid->edge_count > MAX_BEVELLED_EDGES || solid->vertex_count > MAX_BEVELLED_EDGES ||
        solid->face_count > MAX_SLANTED)
        return false;
    list->made.low = all_axes(INFINITY);
    list->made.high = all_axes(-INFINITY);
    for (uint32_t i = 0; i < solid->vertex_count; i++) {
        corners[i] = into_axes(mover, sub(vl_core_vertex(target, i), mover->origin));
        list->made.low = lower(list->made.low, corners[i]);
        list->made.high = upper(list->made.high, corners[i]);
    }
    for (uint32_t i = 0; i < solid->face_count; i++) {
        vec outward = polytope_normal(target, i);
        double inverse = 1 / length(outward),
               distance = solid->faces[i].distance + dot(outward, sub(target->origin, mover->origin));
        normals[i] = into_axes(mover, scaled(outward, inverse));
        if (!is_axial(normals[i]))
            list->slanted[list->made.slanted_count++] = (half_space){normals[i], distance * inverse};
    }
    for (const edge *side = solid->edges; side < solid->edges + solid->edge_count && !is_zero(mover->size); side++) {
        list->made.slanted_count +=
            bevel_edge(corners[side->vertices[0]], corners[side->vertices[1]], normals[side->faces[0]],
                       normals[side->faces[1]], list->slanted + list->made.slanted_count);
        if (list->made.slanted_count > MAX_SLANTED)
            return false;
    }
    return true;
}

// ---- The point against the polytope

// Lists the planes, and returns false as soon as the whole move is at least `level` above one.
ALWAYS_INLINE bool list_planes(plane_sweep *self, double level) {
    static const vec axial[AXIAL] = {{0, 0, 1}, {0, 0, -1}, {1, 0, 0}, {-1, 0, 0}, {0, 1, 0}, {0, -1, 0}};
    const bevelled *target = self->target;
    vec over = sub(sub(self->centre, self->half), target->high),
        under = sub(target->low, add(self->centre, self->half));
    vec least = upper(lower(over, add(over, self->move)), lower(under, sub(under, self->move)));
    if (max_d(max_d(least.x, least.y), least.z) >= level)
        return false;
    for (uint32_t i = 0; i < target->slanted_count; i++) {
        const half_space *plane = &target->slanted[i];
        double height = dot(plane->normal, self->centre) - dot(absolute(plane->normal), self->half) - plane->distance,
               speed = dot(plane->normal, self->move);
        if (min_d(height, height + speed) >= level)
            return false;
        self->normals[AXIAL + i] = plane->normal;
        self->heights[AXIAL + i] = height;
        self->speeds[AXIAL + i] = speed;
    }
    UNROLLED
    for (uint32_t i = 0; i < AXIAL; i++) {
        uint32_t axis = (i / 2 + 2) % 3;
        self->normals[i] = axial[i];
        self->heights[i] = component(i % 2 ? under : over, axis);
        self->speeds[i] = component(i % 2 ? negated(self->move) : self->move, axis);
    }
    self->count = AXIAL + target->slanted_count;
    return true;
}

// When the point has come down to `level` over every plane, and the last of them. If it starts there, the highest.
ALWAYS_INLINE uint32_t last_plane(const plane_sweep *self, double level, double *time) {
    uint32_t last = 0;
    double latest = -INFINITY;
    for (uint32_t i = 0; i < self->count; i++) {
        double above = self->heights[i] - level, when = above / max_d(-self->speeds[i], 0x1p-900);
        when = above > 0 ? when : above;
        last = when > latest ? i : last;
        latest = max_d(when, latest);
    }
    *time = max_d(latest, 0);
    return last;
}

// How far the foot of the point on one plane lies beyond the others, at two times. A point behind the plane is its own
// foot, and the others are moved in by as much.
ALWAYS_INLINE void overhangs(const plane_sweep *self, uint32_t plane, const double times[2], double beyond[2]) {
    double heights[2], most[2] = {-INFINITY, -INFINITY};
    for (int k = 0; k < 2; k++)
        heights[k] = self->heights[plane] + self->speeds[plane] * times[k];
    for (uint32_t i = 0; i < self->count; i++) {
        double cosine = dot(self->normals[i], self->normals[plane]), height = i == plane ? -INFINITY : self->heights[i];
        for (int k = 0; k < 2; k++)
            most[k] = max_d(height + self->speeds[i] * times[k] - max_d(heights[k], 0) * cosine, most[k]);
    }
    for (int k = 0; k < 2; k++)
        beyond[k] = most[k] - min_d(heights[k], 0);
}

// Whether the point is ever below `level` over all planes at once.
static bool is_ever_below(const plane_sweep *self, double level) {
    double first = 0, last = 1;
    for (uint32_t i = 0; i < self->count; i++) {
        double above = self->heights[i] - level, speed = self->speeds[i];
        if (above >= 0 && above + speed >= 0)
            return false;
        if (above >= 0)
            first = max_d(first, -above / speed);
        else if (above + speed > 0)
            last = min_d(last, -above / speed);
    }
    return first < last;
}

static bool locate(const plane_sweep *self, approach *at) {
    double heights[MAX_PLANES];
    for (uint32_t i = 0; i < self->count; i++)
        heights[i] = self->heights[i] + self->speeds[i] * at->time;
    if (!vl_project(self->normals, heights, self->count, self->noise, &at->from) || !at->from.count)
        return false;
    at->distance = length(at->from.move);
    at->normal = at->from.count == 1 ? self->normals[at->from.planes[0]] : scaled(at->from.move, 1 / at->distance);
    return true;
}

// The planes of an edge or vertex bound a cone that holds the polytope. Where the point comes to `level` from that
// feature and has it as the cone's nearest, it first touches the cone, which is no later than it touches the polytope.
static verdict reach_feature(const plane_sweep *self, const approach *at, double level, double *time) {
    projection change = at->from;
    (void)vl_meet_planes(self->normals, self->speeds, &change);
    double enter, leave;
    bool meets = ball_interval(at->from.move, change.move, level, &enter, &leave);
    *time = at->time + (meets ? enter : -dot(at->from.move, change.move) / dot(change.move, change.move));
    double heights[MAX_PLANES];
    for (uint32_t i = 0; i < change.count; i++)
        heights[change.planes[i]] = self->heights[change.planes[i]] + self->speeds[change.planes[i]] * *time;
    if (!(*time > at->time && vl_meet_planes(self->normals, heights, &change) >= 0))
        return UNSETTLED;
    return meets ? REACHES : PASSES;
}

// Goes on until the distance is `level`. It is convex in time, so where no feature settles it, a step of Newton's
// method does not overshoot.
static verdict advance(const plane_sweep *self, double level, double t_max, approach *at) {
    for (int step = 0; step < MAX_STEPS; step++) {
        double speed = -dot(at->normal, self->move), time;
        if (at->distance - level <= self->noise)
            return REACHES;
        if (speed <= 0 || at->distance - level > speed * (t_max - at->time))
            return PASSES;
        verdict by_feature = at->from.count > 1 ? reach_feature(self, at, level, &time) : UNSETTLED;
        at->time = by_feature == REACHES ? time : at->time + (at->distance - level) / speed;
        if (by_feature == PASSES || at->time > t_max)
            return PASSES;
        if (!locate(self, at))
            break;
    }
    return UNSETTLED;
}

static verdict sinks_to(const plane_sweep *self, double level, approach at) {
    if (dot(at.normal, self->move) >= 0)
        return PASSES;
    if (level <= 0x1p10 * self->noise)
        return is_ever_below(self, level) ? REACHES : PASSES;
    if (surely_sinks(at.normal, scaled(self->move, 1 - at.time), at.distance, at.distance - level))
        return REACHES;
    return advance(self, level, 1, &at);
}

// The box touches with a vertex, or with an edge or face that lies along the axes that are square to the normal. Along
// those, a point is slid into the target.
ALWAYS_INLINE bool touching_point(const plane_sweep *self, const approach *at, vec *point) {
    const bevelled *target = self->target;
    vec centre = add_scaled(self->centre, self->move, at->time), n = at->normal;
    *point = lower(upper(centre, target->low), target->high);
    if (!target->slanted_count)
        return true;
    vec slides = {fabs(n.x) <= SQUARE_ANGLE, fabs(n.y) <= SQUARE_ANGLE, fabs(n.z) <= SQUARE_ANGLE};
    vec room = product(slides, self->half),
        side = product(sub(self->half, room), (vec){copysign(1, n.x), copysign(1, n.y), copysign(1, n.z)});
    vec middle = sub(add_scaled(centre, n, -at->distance), side);
    double slack = 0x1p18 * self->noise;
    vec low = upper(sub(middle, room), target->low), high = lower(add(middle, room), target->high),
        lack = sub(low, high);
    if (max_d(max_d(lack.x, lack.y), lack.z) > slack)
        return false;
    *point = middle;
    for (int pass = 0; pass < POINT_PASSES; pass++) {
        bool inside = true;
        *point = lower(upper(*point, low), high);
        for (const half_space *plane = target->slanted; plane < target->slanted + target->slanted_count; plane++) {
            double height = dot(plane->normal, *point) - plane->distance;
            if (height <= slack)
                continue;
            vec back = product(plane->normal, slides);
            *point = add_scaled(*point, back, -height / max_d(dot(back, back), 0x1p-40));
            inside = false;
        }
        if (inside)
            return true;
    }
    return false;
}

// Returns false to leave the case to the general method. The impact is in the axes of the planes.
ALWAYS_INLINE bool sweep_point(plane_sweep *self, double radii, double skin, const tolerance *tolerance, double t_max,
                               test_result *result, impact *impact) {
    double touch = radii + skin;
    *result = MISSES;
    if (!list_planes(self, touch - tolerance->graze))
        return true;
    approach at;
    uint32_t plane = last_plane(self, touch, &at.time);
    if (at.time > t_max)
        return true;
    bool starts_near = at.time == 0;
    at.distance = starts_near ? self->heights[plane] : touch;
    at.normal = self->normals[plane];
    double level = radii + blocking_gap(tolerance, skin, at.distance - radii), beyond[2];
    double sunk_time = (self->heights[plane] - level) / max_d(-self->speeds[plane], 0x1p-900);
    overhangs(self, plane, (const double[2]){at.time, min_d(sunk_time, 1)}, beyond);
    bool over_face = beyond[0] <= 0 || at.distance <= self->noise;
    at.from = (projection){scaled(at.normal, at.distance), 1, {plane}};
    if (!over_face && !locate(self, &at))
        return false;
    double start_gap = starts_near ? at.distance - radii : skin;
    if (start_gap < tolerance->inside) {
        *result = STARTS_INSIDE;
        return true;
    }
    impact->fragile |= start_gap < tolerance->floor;
    if (over_face && sunk_time >= 1)
        return true;
    if (!over_face || beyond[1] > 0) {
        verdict found = advance(self, touch, t_max, &at);
        if (found == REACHES)
            found = sinks_to(self, radii + blocking_gap(tolerance, skin, start_gap), at);
        if (found != REACHES)
            return found == PASSES;
    }
    *result = MEETS;
    impact->time = at.time;
    impact->normal = at.normal;
    impact->sunk = skin - start_gap;
    impact->well_over_face = over_face && beyond[0] <= -skin;
    impact->has_point = touching_point(self, &at, &impact->point);
    return true;
}

static NEVER_INLINE bool bevel_for(const convex *mover, const convex *target, plane_list *list) {
    list->made = (bevelled){.slanted = list->slanted};
    if (target->kind == CORE_POLYTOPE)
        return bevel_polytope(mover, target, list);
    (target->kind == CORE_BOX ? bevel_box : bevel_triangle)(mover, target, list);
    return true;
}

// Returns the body in whose local space the planes are, or null if they are too many.
ALWAYS_INLINE const convex *set_up(const convex *mover, vec move, const convex *target, const tolerance *tolerance,
                                   plane_list *list, plane_sweep *self) {
    assert(mover->kind == CORE_BOX && !tolerance->small);
    // The target's own space serves if the mover is aligned with it, as a sphere always is.
    bool aligned = target->kind != CORE_TRIANGLE && (!(mover->rotated || target->rotated) || is_zero(mover->size));
    const convex *space = target;
    self->target = &list->made;
    if (aligned && target->kind == CORE_BOX)
        list->made = (bevelled){negated(target->size), target->size, NULL, 0};
    else if (aligned && target->size.x == 1 && target->size.y == 1 && target->size.z == 1)
        self->target = &target->solid->for_boxes;
    else if (!bevel_for(space = mover, target, list))
        return NULL;
    self->centre = into_axes(space, sub(mover->origin, space->origin));
    self->half = mover->size;
    self->move = into_axes(space, move);
    self->noise = 16 * tolerance->noise;
    return self->target->slanted_count <= MAX_SLANTED ? space : NULL;
}

bool vl_sweep_planes(const convex *mover, vec move, double skin, const convex *target, const tolerance *tolerance,
                     double t_max, test_result *result, impact *impact) {
    double radii = mover->radius + target->radius;
    if (radii + skin > 0 && radii + skin < 0x1p16 * tolerance->noise)
        return false;
    plane_list list;
    plane_sweep self;
    const convex *space = set_up(mover, move, target, tolerance, &list, &self);
    if (!space || !sweep_point(&self, radii, skin, tolerance, t_max, result, impact))
        return false;
    if (*result == MEETS) {
        impact->normal = out_of_axes(space, impact->normal);
        impact->point =
            add_scaled(add(space->origin, out_of_axes(space, impact->point)), impact->normal, target->radius);
    }
    return true;
}

bool vl_is_within(const convex *mover, const convex *target, double distance, gap *found) {
    tolerance tolerance = tolerance_of(mover, target);
    double radii = mover->radius + target->radius;
    plane_list list;
    plane_sweep self;
    const convex *space = mover->kind == CORE_BOX && !tolerance.small
                              ? set_up(mover, (vec){0, 0, 0}, target, &tolerance, &list, &self)
                              : NULL;
    if (space && !list_planes(&self, radii + distance))
        return false;
    approach at;
    if (space) {
        uint32_t highest = last_plane(&self, radii + distance, &at.time);
        at.distance = self.heights[highest];
        at.normal = self.normals[highest];
    }
    if (space && (at.distance <= self.noise || locate(&self, &at)))
        *found = (gap){at.distance - radii, out_of_axes(space, at.normal)};
    else
        *found = vl_gap(mover, (vec){0, 0, 0}, target);
    return found->distance < distance;
}
