// Separating axes. The differences of two cores' points form a polytope whose faces are square to a face of one core,
// or to an edge of each. A move is a ray against that polytope, so cutting it down axis by axis gives the exact
// contact, and the axis with the least overlap gives the depth.
#include "narrowphase/convex.h"

typedef struct sweeper {
    const convex *mover, *target;
    axis_sweep *sweep;
    double first, last; // When the move is below the blocking distance
} sweeper;

// `distance` is how far apart the cores are along the unit normal. Returns false once the move cannot block.
static inline bool limit_by(sweeper *self, vec normal, double distance) {
    axis_sweep *sweep = self->sweep;
    double speed = dot(normal, sweep->move);
    if (distance >= sweep->block && distance + speed >= sweep->block)
        return false;
    if (distance > sweep->start.distance ||
        (distance == sweep->start.distance && speed > dot(sweep->start.normal, sweep->move)))
        sweep->start = (gap){distance, normal};
    if (distance >= sweep->block)
        self->first = max_d(self->first, (sweep->block - distance) / speed);
    else if (distance + speed > sweep->block)
        self->last = min_d(self->last, (sweep->block - distance) / speed);
    if (distance > sweep->touch && speed < 0 && (sweep->touch - distance) / speed > sweep->time) {
        sweep->time = (sweep->touch - distance) / speed;
        sweep->normal = normal;
    }
    return self->first < self->last;
}

// Tries a direction both ways. Any direction is valid, so a needless one costs only time.
static bool try_axis(sweeper *self, vec direction) {
    double squared = dot(direction, direction);
    if (!(squared > 1e-280))
        return true;
    vec normal = scaled(direction, 1 / sqrt(squared));
    double shift = dot(normal, self->sweep->shift), mover_low, mover_high, target_low, target_high;
    vl_core_range(self->mover, normal, &mover_low, &mover_high);
    vl_core_range(self->target, normal, &target_low, &target_high);
    return limit_by(self, normal, mover_low + shift - target_high) &&
           limit_by(self, negated(normal), target_low - mover_high - shift);
}

static bool try_faces(sweeper *self, const convex *body) {
    if (body->kind == CORE_TRIANGLE)
        return try_axis(self, triangle_front(body));
    if (body->kind == CORE_BOX)
        return try_axis(self, body->axes.z) && try_axis(self, body->axes.x) && try_axis(self, body->axes.y);
    bool is_target = body == self->target;
    for (uint32_t i = 0; i < body->solid->face_count; i++) {
        vec outward = polytope_normal(body, i);
        double inverse = 1 / length(outward), low, high;
        outward = scaled(outward, inverse);
        vl_core_range(is_target ? self->mover : self->target, outward, &low, &high);
        vec normal = is_target ? outward : negated(outward);
        double distance = low - dot(outward, body->origin) - body->solid->faces[i].distance * inverse +
                          dot(normal, self->sweep->shift);
        if (!limit_by(self, normal, distance))
            return false;
    }
    return true;
}

static uint32_t edge_count(const convex *body) {
    return body->kind == CORE_POLYTOPE ? body->solid->edge_count : 3;
}

static vec edge_direction(const convex *body, uint32_t i) {
    if (body->kind != CORE_POLYTOPE)
        return body->kind == CORE_BOX ? body_axis(body, i) : sub(body->corners[(i + 1) % 3], body->corners[i]);
    const edge *side = &body->solid->edges[i];
    return out_of_axes(
        body,
        product(sub(body->solid->vertices[side->vertices[1]], body->solid->vertices[side->vertices[0]]), body->size));
}

// In a polytope's local space, where its normals are.
static vec own_direction(const convex *body, vec direction) {
    if (body->kind != CORE_POLYTOPE)
        return direction;
    vec own = into_axes(body, direction);
    return (vec){own.x / body->size.x, own.y / body->size.y, own.z / body->size.z};
}

// An edge gives an axis with a direction only if it is on the body's outline seen that way: one face front, and one
// back.
static inline bool on_outline(const convex *body, uint32_t i, vec own) {
    if (body->kind != CORE_POLYTOPE)
        return true;
    const edge *side = &body->solid->edges[i];
    return dot(body->solid->faces[side->faces[0]].normal, own) * dot(body->solid->faces[side->faces[1]].normal, own) <
           0;
}

static bool try_edges(sweeper *self) {
    for (uint32_t i = 0; i < edge_count(self->mover); i++) {
        vec first = edge_direction(self->mover, i), seen_by_target = own_direction(self->target, first);
        for (uint32_t j = 0; j < edge_count(self->target); j++) {
            if (!on_outline(self->target, j, seen_by_target))
                continue;
            vec second = edge_direction(self->target, j), axis = cross(first, second);
            if (magnitude(axis) > 0x1p-44 * magnitude(first) * magnitude(second) &&
                on_outline(self->mover, i, own_direction(self->mover, second)) && !try_axis(self, axis))
                return false;
        }
    }
    return true;
}

void vl_sweep_axes(const convex *mover, const convex *target, axis_sweep *sweep) {
    sweeper self = {mover, target, sweep, 0, 1};
    sweep->start = (gap){-INFINITY, {0, 0, 1}};
    sweep->time = 0;
    sweep->blocks = try_faces(&self, target) && try_faces(&self, mover) && try_edges(&self);
    if (sweep->time == 0)
        sweep->normal = sweep->start.normal;
}
