// Whether every ray between two boxes is blocked. The central ray suggests planes: those of the faces that it hits. All
// the rays cross a plane that parts the boxes within one rectangle. If the sections of solids and the triangles that
// lie in the plane cover that together, seams and all, no ray gets through. Otherwise the boxes are halved, since
// different walls may hide different parts.
#include "query/cover.h"
#include "query/run.h"

enum { MAX_WALLS = 6, MAX_HALVINGS = 5, MAX_OCCLUDERS = 96 };

// As shares of the coordinates: how far a triangle's corner may be off the plane, and the rounding of the cuts.
#define OFF_PLANE 0x1p-23
#define CUT_NOISE 0x1p-40

typedef struct box {
    vec low, high;
} box;

// Its points are origin + x across + y up, and its normal faces the eye.
typedef struct frame {
    vec origin, across, up, normal;
} frame;

typedef struct candidate {
    primitive_slot slot;
    uint32_t primitive;
} candidate;

typedef struct shaft_search {
    search search;
    frame plane;
    double reach;
    cover cover;
    candidate occluders[MAX_OCCLUDERS]; // In the order of ties, so that the cuts do not depend on the walk
    uint32_t occluder_count;
    bool is_crowded;
} shaft_search;

// What a primitive has of the plane.
typedef struct section {
    frame local; // For a solid
    const polytope *solid;
    vec half_extents;
    half_plane sides[3]; // For a triangle
    region_side *side;
    uint32_t side_count;
} section;

static half_plane side_of_triangle(const void *region, uint32_t index) {
    return ((const section *)region)->sides[index];
}

static half_plane side_of_solid(const void *region, uint32_t index) {
    const section *self = region;
    vec normal = self->solid ? self->solid->faces[index].normal : scaled(unit_axis(index / 2), index % 2 ? 1 : -1);
    double distance = self->solid ? self->solid->faces[index].distance : component(self->half_extents, index / 2);
    vec slope = {dot(normal, self->local.across), dot(normal, self->local.up), dot(normal, self->local.normal)};
    double inverse = 1 / length(slope);
    return (half_plane){slope.x * inverse, slope.y * inverse, (distance - dot(normal, self->local.origin)) * inverse};
}

static bool triangle_section(const shaft_search *self, const transform *to_world, const primitive_ref *ref,
                             section *made) {
    vec flat[3];
    for (uint32_t i = 0; i < 3; i++) {
        vec offset = sub(point_to_world(to_world, primitive_corner(&ref->primitive, i)), self->plane.origin);
        flat[i] = (vec){dot(offset, self->plane.across), dot(offset, self->plane.up), 0};
        if (fabs(dot(offset, self->plane.normal)) > OFF_PLANE * self->reach)
            return false;
    }
    double turn = cross(sub(flat[1], flat[0]), sub(flat[2], flat[0])).z;
    if (turn == 0 ||
        (culls_back_faces(&self->search, ref) &&
         dot(normal_to_world(to_world, vec_of_doubles(primitive_front(&ref->primitive))), self->plane.normal) <= 0))
        return false;
    for (uint32_t i = 0; i < 3; i++) {
        vec outward = normalized(cross(sub(flat[(i + 1) % 3], flat[i]), (vec){0, 0, copysign(1, turn)}));
        made->sides[i] = (half_plane){outward.x, outward.y, dot(outward, flat[i])};
    }
    made->side = side_of_triangle;
    made->side_count = 3;
    return true;
}

static bool section_of(const shaft_search *self, const transform *to_world, const primitive_ref *ref, section *made) {
    if (ref->primitive.is_triangle)
        return triangle_section(self, to_world, ref, made);
    made->local =
        (frame){point_to_local(to_world, self->plane.origin), direction_to_local(to_world, self->plane.across),
                direction_to_local(to_world, self->plane.up), direction_to_local(to_world, self->plane.normal)};
    made->solid = ref->primitive.solid;
    made->half_extents = widen(ref->object->shape->half_extents);
    made->side = side_of_solid;
    made->side_count = made->solid ? made->solid->face_count : 6;
    return !shape_is_round(ref->object->shape);
}

static bool is_of_target(const search *search, const hot_data *object) {
    return object->entity && object->entity == search->filter.given->target_entity;
}

static void visit_for_occluders(search *search, const transform *to_world, const primitive_ref *ref) {
    shaft_search *self = (shaft_search *)search;
    section found;
    if (is_of_target(search, ref->object) || !section_of(self, to_world, ref, &found) ||
        !vl_region_meets(self->cover.left, found.side, &found, found.side_count, self->cover.noise))
        return;
    if (self->occluder_count == MAX_OCCLUDERS) {
        self->is_crowded = true;
        search->t_max = SEARCH_OVER;
        return;
    }
    uint32_t place = self->occluder_count++;
    for (; place > 0 && wins_tie(search->state, ref->slot.object, ref->primitive.id,
                                 self->occluders[place - 1].slot.object, self->occluders[place - 1].primitive);
         place--)
        self->occluders[place] = self->occluders[place - 1];
    self->occluders[place] = (candidate){ref->slot, ref->primitive.id};
}

static vec corner_in_frame(const frame *plane, const box *of, uint32_t corner) {
    vec offset = sub((vec){corner & 1 ? of->high.x : of->low.x, corner & 2 ? of->high.y : of->low.y,
                           corner & 4 ? of->high.z : of->low.z},
                     plane->origin);
    return (vec){dot(offset, plane->across), dot(offset, plane->up), dot(offset, plane->normal)};
}

// The shaft is the hull of the boxes, so its section is the hull of where the lines between their corners cross. False
// unless the plane parts the boxes.
static bool find_rectangle(const shaft_search *self, const box ends[2], double low[2], double high[2]) {
    vec corners[2][8];
    double margin = 16 * OFF_PLANE * self->reach, slant = 0;
    for (uint32_t i = 0; i < 16; i++)
        if ((corners[i / 8][i % 8] = corner_in_frame(&self->plane, &ends[i / 8], i % 8)).z * (i < 8 ? 1 : -1) <= margin)
            return false;
    low[0] = low[1] = INFINITY;
    high[0] = high[1] = -INFINITY;
    for (uint32_t i = 0; i < 64; i++) {
        vec from = corners[0][i / 8], slope = sub(corners[1][i % 8], from);
        slope = scaled(slope, 1 / slope.z);
        slant = max_d(slant, magnitude(slope));
        for (uint32_t axis = 0; axis < 2; axis++) {
            low[axis] = min_d(low[axis], component(from, axis) - from.z * component(slope, axis));
            high[axis] = max_d(high[axis], component(from, axis) - from.z * component(slope, axis));
        }
    }
    // A ray meets a triangle that is just off the plane a little to the side.
    for (uint32_t axis = 0; axis < 2; axis++) {
        low[axis] -= margin * slant;
        high[axis] += margin * slant;
    }
    return true;
}

static bool plane_hides(shaft_search *self, const box ends[2], vec origin, vec normal) {
    vec across = normalized(cross(normal, unit_axis(fabs(normal.z) < 0.9 ? 2 : 0)));
    self->plane = (frame){origin, across, cross(normal, across), normal};
    double low[2], high[2];
    if (!find_rectangle(self, ends, low, high))
        return false;
    vl_begin_cover(&self->cover, low, high, CUT_NOISE * self->reach);
    vec half = add(
        add(scaled(absolute(across), (high[0] - low[0]) / 2), scaled(absolute(self->plane.up), (high[1] - low[1]) / 2)),
        all_axes(64 * OFF_PLANE * self->reach));
    convex mover;
    self->search = search_like(&self->search, visit_for_occluders, (vec){0, 0, 0});
    self->search.start =
        add_scaled(add_scaled(origin, across, (low[0] + high[0]) / 2), self->plane.up, (low[1] + high[1]) / 2);
    self->search.mover = NULL;
    self->occluder_count = 0;
    self->is_crowded = false;
    if (!vl_set_mover(&self->search, &(volley_volume){narrow(half)}, 0, &mover))
        return false;
    vl_search_world(&self->search);
    self->search.mover = NULL;
    for (uint32_t i = 0; i < self->occluder_count && self->cover.count && !self->is_crowded; i++) {
        primitive_slot slot = self->occluders[i].slot;
        primitive_ref ref;
        transform room;
        section found;
        read_primitive(hot_at(self->search.state, slot.object), slot, &ref);
        if (section_of(self, transform_for(ref.object, &room), &ref, &found))
            vl_cut_out(&self->cover, found.side, &found, found.side_count);
    }
    return !self->cover.count;
}

typedef enum verdict { HIDDEN, UNSURE, SEEN } verdict;

// A solid is cut through its middle, where recessed neighbours are too, and then at its face.
static NEVER_INLINE verdict try_walls(shaft_search *self, const box ends[2]) {
    vec from = scaled(add(ends[0].low, ends[0].high), 0.5), to = scaled(add(ends[1].low, ends[1].high), 0.5);
    for (int wall = 0; wall < MAX_WALLS; wall++) {
        trace ray;
        ray.search = search_like(&self->search, vl_visit_for_trace, sub(to, from));
        ray.search.start = from;
        clear_trace(&ray, false);
        vl_search_world(&ray.search);
        if (ray.best.outcome == VOLLEY_CLEAR)
            return wall ? UNSURE : SEEN;
        const primitive_ref ref = ray.best.ref;
        transform room;
        const transform *to_world = transform_for(ref.object, &room);
        passage through;
        (void)vl_test_primitive(&ray, to_world, &ref, &ray.best, &through);
        bool is_flat = ref.primitive.is_triangle, starts_inside = ray.best.outcome == VOLLEY_INSIDE;
        double enter = starts_inside ? 0 : ray.best.impact.time, leave = is_flat ? enter : min_d(through.leave, 1);
        vec move = ray.search.move,
            normal = is_flat              ? normal_to_world(to_world, vec_of_doubles(primitive_front(&ref.primitive)))
                     : !starts_inside     ? through.enter_normal
                     : through.leave <= 1 ? through.leave_normal
                                          : move;
        if (!is_zero(normal)) {
            normal = scaled(normalized(normal), dot(normal, move) > 0 ? -1 : 1);
            if (plane_hides(self, ends, add_scaled(from, move, (enter + leave) / 2), normal) ||
                (!is_flat && plane_hides(self, ends, add_scaled(from, move, starts_inside ? leave : enter), normal)))
                return HIDDEN;
        }
        if (leave >= 1)
            break;
        from = add_scaled(from, move, leave + (1 - leave) * 0x1p-10);
    }
    return UNSURE;
}

static bool is_hidden(shaft_search *self, const box ends[2], int halvings) {
    verdict found = try_walls(self, ends);
    vec sizes[2] = {sub(ends[0].high, ends[0].low), sub(ends[1].high, ends[1].low)};
    uint32_t end = magnitude(sizes[1]) > magnitude(sizes[0]);
    if (found != UNSURE || halvings == MAX_HALVINGS || is_zero(sizes[end]))
        return found == HIDDEN;
    uint32_t axis = sizes[end].x == magnitude(sizes[end]) ? 0 : sizes[end].y == magnitude(sizes[end]) ? 1 : 2;
    vec half = scaled(unit_axis(axis), magnitude(sizes[end]) / 2);
    box lower_half[2] = {ends[0], ends[1]}, upper_half[2] = {ends[0], ends[1]};
    lower_half[end].high = sub(ends[end].high, half);
    upper_half[end].low = add(ends[end].low, half);
    return is_hidden(self, lower_half, halvings + 1) && is_hidden(self, upper_half, halvings + 1);
}

static bool is_box(volley_bounds given) {
    return point_in_range(given.min) && point_in_range(given.max) && given.min.x <= given.max.x &&
           given.min.y <= given.max.y && given.min.z <= given.max.z;
}

void vl_test_shaft(run *run, const void *request, void *result, void *items, size_t capacity) {
    (void)items, (void)capacity;
    const volley_shaft *shaft = request;
    *(uint8_t *)result = VOLLEY_INVALID;
    if (!is_box(shaft->eye) || !is_box(shaft->target) || !filter_is_valid(run->state, &shaft->filter) ||
        (shaft->filter.flags & (VOLLEY_HAS_CALLBACK | VOLLEY_SKIP_INSIDE)))
        return;
    const box ends[2] = {{widen(shaft->eye.min), widen(shaft->eye.max)},
                         {widen(shaft->target.min), widen(shaft->target.max)}};
    shaft_search self;
    begin_search(&self.search, run->state, &shaft->filter, &run->stats, NULL, ends[0].low, (vec){0, 0, 0});
    self.search.filter.barred_flags |= VOLLEY_OBJECT_NOT_TRACED | OBJECT_TRANSLUCENT;
    self.reach = max_d(max_d(magnitude(ends[0].low), magnitude(ends[0].high)),
                       max_d(magnitude(ends[1].low), magnitude(ends[1].high)));
    *(uint8_t *)result = is_hidden(&self, ends, 0) ? VOLLEY_HIT : VOLLEY_CLEAR;
}
