// Separating axes. The differences of two cores' points form a polytope whose faces are square to a face of one core,
// or to an edge of each. A move is a ray against that polytope, so cutting it down axis by axis gives the exact
// contact, and the axis with the least overlap gives the depth.
//
// Two large hulls have too many pairs of edges to try. As a direction turns from one face of an edge to the other, the
// other hull's farthest vertex changes only across the edges that give an axis with it. So a walk from vertex to vertex
// finds them all, which is the overlay of the two Gauss maps.
#include "narrowphase/convex.h"
#include <string.h>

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

// ---- Two large hulls

static vec among_vertices(const convex *body, vec direction) {
    return product(into_axes(body, direction), body->size);
}

static uint16_t climb(const polytope *solid, uint16_t vertex, vec own) {
    double height = dot(solid->vertices[vertex], own);
    for (uint16_t from = UINT16_MAX; from != vertex;) {
        from = vertex;
        for (uint32_t i = solid->neighbours[from]; i < solid->neighbours[from + 1]; i++) {
            double next = dot(solid->vertices[solid->neighbours[i]], own);
            vertex = next > height ? solid->neighbours[i] : vertex;
            height = max_d(next, height);
        }
    }
    return vertex;
}

// Tries each face of one hull against the other's nearest vertex, which it notes. Each climb starts from the vertex of
// a face beside it, where one is known.
static bool walk_faces(sweeper *self, const convex *body, const convex *other, uint16_t *nearest) {
    const polytope *solid = body->solid;
    memset(nearest, 0xff, solid->face_count * sizeof *nearest);
    for (uint32_t i = 0; i < 2 * solid->edge_count; i++) {
        const edge *side = &solid->edges[i / 2];
        uint16_t own = side->faces[i % 2], known = nearest[side->faces[1 - i % 2]];
        if (nearest[own] != UINT16_MAX)
            continue;
        vec outward = normalized(polytope_normal(body, own)),
            normal = body == self->target ? outward : negated(outward);
        nearest[own] = climb(other->solid, known == UINT16_MAX ? 0 : known, among_vertices(other, negated(outward)));
        double distance =
            dot(outward, sub(vl_core_vertex(other, nearest[own]), vl_core_vertex(body, side->vertices[0])));
        if (!limit_by(self, normal, distance + dot(normal, self->sweep->shift)))
            return false;
    }
    return true;
}

static bool walk_edge(sweeper *self, const edge *side, uint16_t vertex) {
    const polytope *solid = self->target->solid;
    vec first = negated(polytope_normal(self->mover, side->faces[0])),
        last = negated(polytope_normal(self->mover, side->faces[1]));
    vec own_first = among_vertices(self->target, first), own_last = among_vertices(self->target, last);
    vec on_mover = add(vl_core_vertex(self->mover, side->vertices[0]), self->sweep->shift);
    for (uint32_t step = 0; step < solid->vertex_count; step++) {
        uint16_t next = vertex;
        double soonest = INFINITY;
        for (uint32_t i = solid->neighbours[vertex]; i < solid->neighbours[vertex + 1]; i++) {
            vec along = sub(solid->vertices[solid->neighbours[i]], solid->vertices[vertex]);
            double behind = max_d(-dot(along, own_first), 0), ahead = dot(along, own_last);
            if (ahead > 0 && behind / (behind + ahead) < soonest) {
                soonest = behind / (behind + ahead);
                next = solid->neighbours[i];
            }
        }
        if (next == vertex)
            break;
        vec normal = normalized(add_scaled(scaled(first, 1 - soonest), last, soonest));
        if (!limit_by(self, normal, dot(normal, sub(on_mover, vl_core_vertex(self->target, vertex)))))
            return false;
        vertex = next;
    }
    return true;
}

static NEVER_INLINE bool walk_hulls(sweeper *self) {
    uint16_t nearest[VOLLEY_MAX_HULL_PLANES];
    if (!walk_faces(self, self->target, self->mover, nearest) || !walk_faces(self, self->mover, self->target, nearest))
        return false;
    const polytope *solid = self->mover->solid;
    for (const edge *side = solid->edges; side < solid->edges + solid->edge_count; side++)
        if (!walk_edge(self, side, nearest[side->faces[0]]))
            return false;
    return true;
}

static bool can_be_walked(const convex *body) {
    return body->kind == CORE_POLYTOPE && body->solid->neighbours;
}

void vl_sweep_axes(const convex *mover, const convex *target, axis_sweep *sweep) {
    sweeper self = {mover, target, sweep, 0, 1};
    sweep->start = (gap){-INFINITY, {0, 0, 1}};
    sweep->time = 0;
    sweep->blocks = can_be_walked(mover) && can_be_walked(target)
                        ? walk_hulls(&self)
                        : try_faces(&self, target) && try_faces(&self, mover) && try_edges(&self);
    if (sweep->time == 0)
        sweep->normal = sweep->start.normal;
}
