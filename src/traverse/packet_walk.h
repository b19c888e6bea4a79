// The single walk of a packet: closest-hit rays in a row that share their start and their filter, and end near each
// other, as a lidar's or a camera's do. One frustum culls for them all, and the narrow phase takes them side by side.
#ifndef VOLLEY_TRAVERSE_PACKET_WALK_H
#define VOLLEY_TRAVERSE_PACKET_WALK_H

#include "narrowphase/packet.h"
#include "simd/frustum.h"
#include "simd/heightfields.h"
#include "traverse/request_group.h"

// The ends may spread over this share of the rays' length. A wider frustum takes in too much that no ray meets.
#define MOST_PACKET_SPREAD 0.125f

// The rays in the space of one BVH.
typedef struct packet {
    packet_vectors moves, ends;
    frustum frustum;
    vec start;
    double far;          // The largest coordinate of the start and the ends, in the world
    ordered_ray model;   // The first ray
    uint32_t other_axes; // The rays whose axes are not in its order
} packet;

typedef struct packet_walk {
    packet in_world, *rays;
    _Alignas(CACHE_LINE) float fractions[PACKET_RAYS]; // As in `best`
    ray_hit best[PACKET_RAYS];
    const volley_ray *const *requests;
    const transform *transform;
    ray_at_leaf at;
    object_filter filter;
    statistics *stats;
    float t_max; // Negative once the packet is given up
} packet_walk;

// From the start and the moves. False if float cannot hold them.
static NEVER_INLINE bool prepare_packet(packet *self, double slack) {
    _Alignas(CACHE_LINE) float moves[3][PACKET_RAYS];
    float low[3], high[3];
    for (int axis = 0; axis < 3; axis++) {
        NOT_UNROLLED
        for (size_t i = 0; i < PACKET_RAYS; i++)
            moves[axis][i] = (float)self->moves.at[axis][i];
        lanes least = lane_load(moves[axis]), most = least;
        FOR_EACH_LANE_GROUP (first) {
            least = lane_min(least, lane_load(&moves[axis][first]));
            most = lane_max(most, lane_load(&moves[axis][first]));
        }
        low[axis] = lane_first(lane_least(least));
        high[axis] = lane_first(lane_most(most));
    }
    const vec first_move = vector_of_ray(&self->moves, 0);
    self->model = order_ray(&self->start, &first_move);
    const uint32_t *axes = self->model.axes;
    self->other_axes = 0;
    FOR_EACH_LANE_GROUP (first) {
        self->other_axes |=
            mask_bits(lane_at_most(lane_abs(lane_load(&moves[axes[2]][first])),
                                   lane_max_abs(lane_load(&moves[axes[0]][first]), lane_load(&moves[axes[1]][first]))))
            << first;
    }
    return prepare_frustum(&self->frustum, self->start, low, high, slack);
}

// The rays whose meetings may beat their best hits. That includes those that are unsure.
ALWAYS_INLINE uint32_t promising_rays(const packet_walk *self, const packet_meetings *found,
                                      float fractions[PACKET_RAYS]) {
    uint32_t rays = 0;
    NOT_UNROLLED
    for (size_t i = 0; i < PACKET_RAYS; i++)
        fractions[i] = (float)found->times[i];
    FOR_EACH_LANE_GROUP (first) {
        rays |= mask_bits(
                    lane_at_most(lane_load(fractions + first), lane_min(lane_load(self->fractions + first), splat(1))))
                << first;
    }
    return rays;
}

static NEVER_INLINE void narrow_singly(packet_walk *self, size_t ray, uint32_t lanes) {
    self->at.ray = self->requests[ray];
    vl_narrow_ray(&self->at, lanes, &self->best[ray]);
    self->fractions[ray] = self->best[ray].fraction;
}

static void narrow_packet_triangle(packet_walk *self, uint32_t lane) {
    const packet *rays = self->rays;
    primitive_ref ref;
    const primitive *triangle = &ref.primitive;
    packet_meetings found;
    _Alignas(CACHE_LINE) float fractions[PACKET_RAYS];
    read_primitive(self->at.object, self->at.index, self->at.leaf, lane, &ref);
    if ((self->filter.given->flags & VOLLEY_CULL_BACK_FACES) || self->at.object->shape->one_sided)
        packet_crosses(&rays->model, &rays->moves, triangle->corners, true, &found);
    else
        packet_crosses(&rays->model, &rays->moves, triangle->corners, false, &found);
    const ray_hit model = hit_on_triangle(&self->at, lane, triangle->id, 0, primitive_front(triangle), false);
    FOR_EACH_BIT (i, promising_rays(self, &found, fractions) | rays->other_axes) {
        if (fractions[i] < 0 || fractions[i] == self->fractions[i] || (rays->other_axes >> i & 1)) {
            narrow_singly(self, (size_t)i, 1u << lane);
            continue;
        }
        ray_hit *best = &self->best[i];
        *best = model;
        best->time = found.times[i];
        best->fraction = self->fractions[i] = fractions[i];
        best->flags = (uint32_t)(int32_t)found.sides[i] * VOLLEY_HIT_BACK;
    }
}

static void narrow_packet_polytope(packet_walk *self, const polytope *solid) {
    const transform *to_world = self->transform;
    double unit = 1 / least_scale(to_world), placed = magnitude(to_world->position);
    double near = magnitude(self->in_world.start) + placed + self->at.object->shape->reach * magnitude(to_world->scale);
    packet_meetings found;
    _Alignas(CACHE_LINE) float fractions[PACKET_RAYS];
    memset(found.sides, 0, sizeof found.sides);
    packet_enters(self->rays->start, &self->rays->ends, solid, near * unit, (self->in_world.far + placed) * unit,
                  &found);
    const ray_hit model = {
        .object = self->at.object, .slot = {self->at.index, self->at.leaf, 0}, .primitive = solid->primitive};
    FOR_EACH_BIT (i, promising_rays(self, &found, fractions)) {
        ray_hit *best = &self->best[i];
        if (fractions[i] < 0) {
            narrow_singly(self, (size_t)i, 1);
        } else if (beats_hit(&self->at, fractions[i], solid->primitive, best)) {
            *best = model;
            best->time = found.times[i];
            best->fraction = self->fractions[i] = fractions[i];
            best->normal = solid->faces[(int32_t)found.sides[i]].normal;
            if (to_world != &identity_transform)
                best->normal = normal_to_world(to_world, best->normal);
        }
    }
}

static inline uint32_t cross_with_packet(void *context, const node *at, uint32_t depth, float entry_times[WIDTH]) {
    packet_walk *self = context;
    (void)depth;
    self->rays->frustum.t_max = self->t_max;
    return frustum_crosses_node(&self->rays->frustum, at, entry_times);
}

static void walk_packet_from(packet_walk *self, char *nodes, uint32_t child);

static NEVER_INLINE uint32_t patch_in_frustum(const frustum *frustum, const heightfield *grid, uint32_t patch) {
    patch_quads quads;
    grid_point origin = patch_origin(grid, patch);
    return triangles_in_frustum(frustum, unpack_patch(grid, origin, &quads)) & vl_patch_lanes(grid, origin);
}

static NEVER_INLINE void walk_packet_tile(packet_walk *self, uint32_t tile) {
    _Alignas(CACHE_LINE) node patches;
    unpack_tile(self->at.object->shape->grid, tile, &patches);
    walk_packet_from(self, (char *)&patches, 0);
}

static void test_packet_leaf(packet_walk *self, uint32_t leaf) {
    const volley_shape *shape = self->at.object->shape;
    frustum *frustum = &self->rays->frustum;
    uint32_t index = leaf & CHILD_INDEX, lanes = 0;
    self->at.leaf = leaf;
    frustum->t_max = self->t_max;
    if (kind_of(leaf) == TILE_LEAF) {
        walk_packet_tile(self, index);
        return;
    }
    if (kind_of(leaf) == TRIANGLE_LEAF)
        lanes = triangles_in_frustum(frustum, rows_of_block(&shape->blocks[index])) &
                lanes_in_mask(&shape->blocks[index], frustum->mask);
    else if (kind_of(leaf) == PATCH_LEAF)
        lanes = patch_in_frustum(frustum, shape->grid, index);
    else if (kind_of(leaf) == POLYTOPE_LEAF && (shape->polytopes[index].contents & frustum->mask))
        narrow_packet_polytope(self, &shape->polytopes[index]);
    for (size_t ray = 0; kind_of(leaf) == CONVEX_LEAF && ray < PACKET_RAYS; ray++)
        narrow_singly(self, ray, 1);
    FOR_EACH_BIT (lane, lanes)
        narrow_packet_triangle(self, (uint32_t)lane);
    self->stats->candidates++;
    self->stats->narrow_tests += (uint64_t)PACKET_RAYS * (kind_of(leaf) >= POLYTOPE_LEAF ? 1 : count_bits(lanes));
    float latest = 0;
    FOR_EACH_LANE_GROUP (first) {
        latest = max_f(latest, lane_first(lane_most(lane_load(self->fractions + first))));
    }
    self->t_max = min_f(latest, 1);
}

static inline void visit_packet_leaf(void *context, const node *parent, uint32_t lane) {
    test_packet_leaf(context, parent->children[lane]);
}

static NEVER_INLINE void walk_packet_from(packet_walk *self, char *nodes, uint32_t child) {
    if (child & LEAF)
        test_packet_leaf(self, child);
    else
        walk_bvh(&(bvh){&nodes, 31, CHILD_INDEX, sizeof(node), child}, NEAREST_FIRST, &self->t_max, cross_with_packet,
                 visit_packet_leaf, self, self->stats);
}

static NEVER_INLINE void walk_packet_in_local_space(packet_walk *self, uint32_t child) {
    const hot_data *object = self->at.object;
    transform to_world;
    packet local = {self->in_world.moves};
    transform_of(object, &to_world);
    local.start = point_to_local(&to_world, self->in_world.start);
    directions_to_local(&to_world, &local.moves);
    if (object->shape->leaf_kind == POLYTOPE_LEAF) {
        for (size_t i = 0; i < PACKET_RAYS; i++)
            set_vector_of_ray(&local.ends, i, sub(vector_of_ray(&self->in_world.ends, i), to_world.position));
        directions_to_local(&to_world, &local.ends);
    }
    double slack = magnitude(self->in_world.start) + SHAPE_SLACK * self->at.state->reach;
    if (!prepare_packet(&local, slack / least_scale(&to_world))) {
        self->t_max = SEARCH_OVER;
        return;
    }
    local.frustum.mask = self->filter.mask;
    self->rays = &local;
    self->transform = &to_world;
    walk_packet_from(self, object->shape->nodes, child);
    self->rays = &self->in_world;
    self->transform = &identity_transform;
}

static void enter_with_packet(packet_walk *self, piece piece) {
    const hot_data *object = self->at.object = hot_at(self->at.state, self->at.index = piece.object);
    uint32_t child = first_child_in(piece, object);
    if (child == NO_CHILD || !filter_admits(self->at.state, &self->filter, object, piece.object))
        return;
    if ((object->flags & OBJECT_IN_WORLD_SPACE) || kind_of(child) == CONVEX_LEAF)
        walk_packet_from(self, object->shape->nodes, child);
    else
        walk_packet_in_local_space(self, child);
}

static inline void visit_object_with_packet(void *context, const node *parent, uint32_t lane) {
    packet_walk *self = context;
    enter_with_packet(self, piece_of(self->at.state->bvhs[0].chunks, parent->children[lane]));
}

// Traces the group's requests from `first` on, and writes their hits. False, with nothing written, if it gives up.
static NEVER_INLINE bool trace_packet(const request_group *group, uint32_t first) {
    const snapshot *state = group->list->state;
    packet_walk self;
    packet *rays = self.rays = &self.in_world;
    self.requests = group->rays + first;
    rays->start = widen(self.requests[0]->start);
    for (uint32_t axis = 0; axis < 3; axis++) {
        const double from = component(rays->start, axis);
        NOT_UNROLLED
        for (size_t i = 0; i < PACKET_RAYS; i++) {
            rays->moves.at[axis][i] = (group->ends[3 + axis] + first)[i] - from;
            rays->ends.at[axis][i] = from + rays->moves.at[axis][i];
        }
    }
    if (!prepare_packet(rays, SHAPE_SLACK * state->reach) ||
        max_f(max_f(rays->frustum.half[0], rays->frustum.half[1]), rays->frustum.half[2]) >
            MOST_PACKET_SPREAD / 2 * rays->frustum.length)
        return false;
    rays->far = magnitude(rays->start) + rays->frustum.length;
    for (size_t i = 0; i < PACKET_RAYS; i++)
        self.fractions[i] = self.best[i].fraction = INFINITY;
    self.transform = &identity_transform;
    self.at.state = state;
    self.filter = filter_of(state, &self.requests[0]->filter, VOLLEY_OBJECT_NOT_TRACED);
    rays->frustum.mask = self.filter.mask;
    self.stats = group->list->stats;
    self.t_max = 1;
    for (uint32_t which = 0; which < BVH_COUNT && self.t_max >= 0; which++)
        if (kind_of(state->first_children[which]) == OBJECT_LEAF)
            enter_with_packet(&self, (piece){state->first_children[which] & CHILD_INDEX, WHOLE_SHAPE});
        else if (state->first_children[which] != NO_CHILD)
            walk_bvh(&state->traced[which], NEAREST_FIRST, &self.t_max, cross_with_packet, visit_object_with_packet,
                     &self, self.stats);
    if (self.t_max < 0)
        return false;
    traced_ray traced[PACKET_RAYS];
    for (uint32_t i = 0; i < PACKET_RAYS; i++)
        traced[i] = (traced_ray){self.requests[i], &self.best[i], group->requests[first + i]};
    group->list->write_hits(group->list, traced, PACKET_RAYS);
    return true;
}

// Traces those runs of a group of closest-hit rays that make packets, and returns their requests.
ALWAYS_INLINE uint64_t trace_packets(const request_group *group) {
    const uint64_t run = (1u << PACKET_RAYS) - 1, plain = group->valid & ~group->targeted;
    uint64_t traced = 0;
    for (uint32_t first = 0; first + PACKET_RAYS <= group->count; first += PACKET_RAYS) {
        const void *rows[] = {group->ends[0], group->ends[1], group->ends[2],
                              group->masks,   group->flags,   group->pass_entities};
        lanes differences = splat_bits(0);
        UNROLLED
        for (size_t row = 0; row < COUNT_OF(rows); row++) {
            uint32_t model;
            memcpy(&model, (const uint32_t *)rows[row] + first, sizeof model);
            FOR_EACH_LANE_GROUP (lane) {
                differences = lane_or(
                    differences, lane_xor(lane_load((const uint32_t *)rows[row] + first + lane), splat_bits(model)));
            }
        }
        if (mask_bits(lane_is_zero(differences)) == ALL_LANES &&
            !(group->flags[first] & (VOLLEY_ONLY_LISTED | VOLLEY_HAS_CALLBACK)) &&
            (((plain & group->unlisted) >> first & run) == run ||
             ((plain & group->share_list) >> first & run) == run) &&
            trace_packet(group, first))
            traced |= run << first;
    }
    return traced;
}

#endif
