// The single walk of a packet. One frustum culls for all its rays, and each leaf is tested with the rays across lanes.
#include "simd/convex.h"
#include "simd/frustum.h"
#include "simd/quads.h"
#include "simd/solids.h"
#include "traverse/request_group.h"

// The ends may spread over this share of the rays' length. A wider frustum takes in too much that no ray meets.
#define MOST_SPREAD 0.125f

// The intervals of the moves are widened by this share of the longest, which covers their rounding to float.
#define MOVE_ROUNDING 0x1p-22f

// A packet is walked while a wave is on the job's stack, and is given up if it needs more than this.
enum { PACKET_STACK_ROOM = 32 };
#define LAST_JUNCTION(self) ((self)->last)

static_assert((int)PACKET_RAYS == (int)FRUSTUM_RAYS, "A frustum holds a whole packet");

typedef struct probe {
    frustum moving;
    float speeds[PACKET_RAYS]; // The magnitudes of the moves
    float origin[4], drift;
    uint32_t index;
} probe;

typedef struct walker {
    walk base;
    // By ray: what it has hit, the time before which another hit is surely earlier, and the latest time that matters.
    packet_slots *found;
    _Alignas(CACHE_LINE) float sure_before[PACKET_RAYS], limits[PACKET_RAYS];
    const request_group *group;
    uint32_t first;
    const probe *world;
    const junction *last;
    recent_leaves recent;
} walker;

#define STOPS_AT_ANY false
#define TAKES_REPEATS(self) true

#include "traverse/walk_world.h"

static NEVER_INLINE void settle(walker *self, size_t ray, primitive_slot slot) {
    traced_ray traced = ray_in_packet(self->group, self->first, self->found, ray);
    const float fraction =
        FOR_THIS_ISA(settle_ray)(self->base.state, self->base.filter->given, &traced, slot, self->base.stats);
    if (fraction > 1)
        return;
    self->found->rows[0][ray] = traced.slot.object;
    self->found->rows[1][ray] = traced.slot.leaf;
    self->found->rows[2][ray] = traced.slot.lane;
    self->limits[ray] = max_f(fraction, 0) * (1 + 0x1p-22f);
    self->sure_before[ray] = fraction * (1 - 0x1p-22f);
}

// For one register of rays. Those that are `sure` hit the primitive between the two times.
ALWAYS_INLINE void judge(walker *self, size_t first, lane_mask missed, lane_mask sure, lanes early, lanes late,
                         primitive_slot slot, lanes lane) {
    const lanes limits = lane_load(self->limits + first), sure_before = lane_load(self->sure_before + first);
    early = lane_sub_product(early, lane_abs(early), splat(0x1p-21f));
    late = lane_add_product(late, lane_abs(late), splat(0x1p-21f));
    missed = lane_or(missed, lane_less(limits, early));
    sure = lane_and(lane_without(sure, missed), lane_and(lane_less(splat(0), early), lane_less(late, sure_before)));
    const lanes words[3] = {splat_bits(slot.object), splat_bits(slot.leaf), lane};
    lanes differences = splat_bits(0);
    UNROLLED
    for (int i = 0; i < 3; i++) {
        const lanes held = lane_load(self->found->rows[i] + first);
        differences = lane_or(differences, lane_xor(words[i], held));
        lane_store(self->found->rows[i] + first, lane_select(sure, words[i], held));
    }
    missed = lane_or(missed, lane_is_zero(differences)); // A split quad can be met again
    lane_store(self->limits + first, lane_select(sure, late, limits));
    lane_store(self->sure_before + first, lane_select(sure, early, sure_before));
    uint32_t each[LANES];
    lane_store(each, lane);
    FOR_EACH_BIT (i, mask_bits(lane_or(missed, sure)) ^ ALL_LANES)
        settle(self, first + i, (primitive_slot){slot.object, slot.leaf, each[i]});
}

ALWAYS_INLINE void update_t_max(walker *self) {
    lanes latest = splat(0);
    UNROLLED
    for (size_t first = 0; first < PACKET_RAYS; first += LANES)
        latest = lane_max(latest, lane_load(self->limits + first));
    self->base.t_max = most_in_lanes(latest);
}

ALWAYS_INLINE lanes3 moves_of(const probe *here, size_t first) {
    return (lanes3){lane_load(here->moving.moves[0] + first), lane_load(here->moving.moves[1] + first),
                    lane_load(here->moving.moves[2] + first)};
}

static NEVER_INLINE void test_quad(walker *self, const probe *here, const quad *leaf, primitive_slot slot,
                                   float drift) {
    seen_quad seen;
    see_quad(here->origin, drift, leaf, &seen);
    const lanes culls = splat(self->base.filter->given->flags & VOLLEY_CULL_BACK_FACES ? -1 : leaf->size);
    for (size_t first = 0; first < here->moving.count; first += LANES) {
        quad_crossings found = cross_seen_quad(&seen, moves_of(here, first), lane_load(here->speeds + first));
        if (mask_bits(found.misses) == ALL_LANES)
            continue;
        cull_backs(&found, culls);
        const lanes slack = lane_select(found.both, splat(INFINITY), found.slack), late = lane_add(found.time, slack);
        judge(self, first, lane_or(found.misses, lane_less(late, splat(0))), found.inside, lane_sub(found.time, slack),
              late, slot, lane_select(found.both, splat_bits(BOTH_HALVES), lane_shift_right(found.second, 31)));
    }
    update_t_max(self);
}

ALWAYS_INLINE void meet_quad(walker *self, probe *here, const quad *leaf, primitive_slot slot, const tree *in,
                             bool is_copy) {
    (void)is_copy;
    if (!is_repeat(&self->recent, in, leaf, slot))
        test_quad(self, here, leaf, slot, here->drift + in->drift);
}

ALWAYS_INLINE void meet_solid(walker *self, probe *here, const solid_leaf *leaf, primitive_slot slot, const tree *in) {
    if (is_repeat(&self->recent, in, leaf, slot))
        return;
    const float pad =
        solid_pad(four_first(four_most(four_abs(four_load(here->origin)))), here->drift + in->drift, leaf);
    for (size_t first = 0; first < self->found->count; first += LANES) {
        const lanes never = splat(-INFINITY);
        lanes most[4] = {never, never, never, never}, second = never, faces = splat_bits(0);
        for (uint32_t face = 0; face < leaf->face_count; face++) {
            const plane_block *planes = &planes_of_leaf(leaf)[face / WIDTH];
            const uint32_t own = face % WIDTH;
            lanes times[4];
            clip_by_planes(
                splat3(here->origin), moves_of(here, first),
                (lanes3){splat(planes->normal[0][own]), splat(planes->normal[1][own]), splat(planes->normal[2][own])},
                splat(planes->distance[own]), splat(pad), splat(pad * 0x1p-6f), times);
            take_latest(times, splat_bits(face), most, &second, &faces);
        }
        const lane_mask inside = lane_less(most[IS_IN], lane_negate(most[IS_STILL_IN])),
                        within_ray = lane_and(lane_less(splat(0), most[MAY_ENTER]), lane_less(most[IS_IN], splat(1))),
                        is_sole = lane_and(lane_and(inside, within_ray), lane_less(second, most[MAY_ENTER]));
        judge(self, first, lane_less(lane_negate(most[MAY_LEAVE]), lane_max(most[MAY_ENTER], splat(0))), inside,
              most[MAY_ENTER], most[IS_IN], slot, lane_and(is_sole, lane_or(faces, splat_bits(SOLE_FACE))));
    }
    update_t_max(self);
}

// The kernel's pad grows with the move, so each ray goes only as far as it could matter.
ALWAYS_INLINE void meet_convex(walker *self, const hot_data *object, uint32_t index) {
    const hot_data *objects[LANES];
    FOR_EACH_LANE (lane)
        objects[lane] = object;
    const lanes3 origin = splat3(self->world->origin);
    const lanes farthest = lane_add_product(magnitude3(origin), splat(self->base.state->reach), splat(1.01f));
    for (size_t first = 0; first < self->found->count; first += LANES) {
        const lanes3 move = moves_of(self->world, first);
        const lanes share = lane_min(lane_add(lane_load(self->limits + first), splat(0x1p-40f)),
                                     lane_div(farthest, lane_load(self->world->speeds + first)));
        const entry_bounds found = enter_convex_objects(origin, mul3(move, share), objects);
        judge(self, first, lane_less(splat(2), found.earliest), splat_bits(UINT32_MAX), lane_mul(found.earliest, share),
              lane_mul(found.latest, share), (primitive_slot){index}, splat_bits(0));
    }
    update_t_max(self);
}

ALWAYS_INLINE bool begin_shape(walker *self, probe *here, const hot_data *object) {
    (void)self, (void)here, (void)object;
    return true;
}

// From the moves. Returns the share of their length that they spread over, or infinity if float cannot hold them.
static float aim(probe *here, size_t count, vec origin, double reach) {
    here->moving.count = count;
    lanes3 low = moves_of(here, 0), high = low;
    lanes least_speed = splat(INFINITY);
    for (size_t first = 0; first < count; first += LANES) {
        const lanes3 move = moves_of(here, first);
        low = min3(low, move);
        high = max3(high, move);
        lane_store(here->speeds + first, magnitude3(move));
        least_speed = lane_min(least_speed, magnitude3(move));
    }
    const four back = most_in_each(lane_negate(low.x), lane_negate(low.y), lane_negate(low.z), splat(0)),
               ahead = most_in_each(high.x, high.y, high.z, splat(0)), length = four_most(four_max(back, ahead)),
               wider = four_point(four_mul(length, four_splat(MOVE_ROUNDING)));
    const moving_box *highest = &here->moving.highest;
    here->moving.highest = moving_point(four_of_vec(origin), four_add(ahead, wider), (float)reach);
    here->moving.lowest =
        (moving_box){highest->origin, four_sub(four_splat(0), four_add(back, wider)), highest->growth};
    here->moving.is_one_way = four_mask_bits(four_less(four_min(back, ahead), four_mul(wider, four_splat(-2)))) == 7;
    four_store(here->origin, highest->origin);
    here->drift = four_first(four_most(highest->growth));
    return least_in_lanes(least_speed) > LEAST_SPEED && max_d(four_first(length), reach) < MOST_FOR_QUADS
               ? four_first(four_most(four_add(back, ahead))) / four_first(length)
               : INFINITY;
}

ALWAYS_INLINE bool take_to_local(walker *self, const probe *world, const hot_data *object, probe *local) {
    transform to_world;
    transform_of(object, &to_world);
    const vec start = {world->origin[0], world->origin[1], world->origin[2]},
              inverse = {1 / to_world.scale.x, 1 / to_world.scale.y, 1 / to_world.scale.z};
    const float(*ends)[GROUP] = self->group->ends + 3;
    NOT_UNROLLED
    for (size_t i = 0, count = self->found->count / LANES * LANES; i < count; i++) {
        const vec move = product(
            transposed_times(&to_world.rotation, sub(widen(point_in_rows(ends, self->first + i)), start)), inverse);
        local->moving.moves[0][i] = (float)move.x;
        local->moving.moves[1][i] = (float)move.y;
        local->moving.moves[2][i] = (float)move.z;
    }
    const double reach =
        magnitude(start) + magnitude(to_world.position) + object->shape->reach * magnitude(to_world.scale);
    local->moving.limits = self->limits;
    if (isinf(aim(local, self->found->count, point_to_local(&to_world, start), 2 * reach * magnitude(inverse))))
        self->base.t_max = SEARCH_OVER;
    return self->base.t_max >= 0;
}

ALWAYS_INLINE bool share_start_and_filter(const request_group *group, uint32_t first, size_t count) {
    const uint64_t run = (1ull << count) - 1, plain = group->valid & ~group->targeted;
    const void *rows[] = {group->ends[0], group->ends[1], group->ends[2],
                          group->masks,   group->flags,   group->pass_entities};
    for (size_t place = first + count; place > first; place -= LANES) {
        lanes differences = splat_bits(0);
        UNROLLED
        for (size_t row = 0; row < COUNT_OF(rows); row++)
            differences = lane_or(differences,
                                  lane_xor(lane_load((const float *)rows[row] + place - LANES),
                                           splat_bits(four_first_bits(four_load((const float *)rows[row] + first)))));
        if (mask_bits(lane_is_zero(differences)) != ALL_LANES)
            return false;
    }
    return !(group->flags[first] & (VOLLEY_ONLY_LISTED | VOLLEY_HAS_CALLBACK)) &&
           (((plain & group->unlisted) >> first & run) == run || ((plain & group->share_list) >> first & run) == run);
}

bool FOR_THIS_ISA(trace_packet)(const request_group *group, uint32_t first, packet_slots *found) {
    if (!share_start_and_filter(group, first, found->count))
        return false;
    const snapshot *state = group->state;
    const vec start = widen(point_in_rows(group->ends, first));
    probe world;
    for (size_t axis = 0; axis < 3; axis++)
        for (size_t i = 0; i < found->count; i += LANES)
            lane_store(world.moving.moves[axis] + i,
                       lane_sub(lane_load(group->ends[3 + axis] + first + i), splat(group->ends[axis][first])));
    if (aim(&world, found->count, start, state->reach + magnitude(start)) > MOST_SPREAD ||
        magnitude(start) > 1024 * state->reach)
        return false;
    object_filter filter =
        filter_of(state, filter_at(group->filters, group->requests[first]), VOLLEY_OBJECT_NOT_TRACED);
    walker self;
    junction stack[PACKET_STACK_ROOM];
    self.last = stack + PACKET_STACK_ROOM - 1;
    self.base = walk_of(state, group->stats, &filter, 1, stack);
    self.found = found;
    self.group = group;
    self.first = first;
    self.world = &world;
    forget_leaves(&self.recent);
    world.moving.limits = self.limits;
    for (size_t i = 0; i < PACKET_RAYS; i++) {
        found->rows[0][i] = NO_INDEX;
        found->rows[1][i] = found->rows[2][i] = 0;
        self.sure_before[i] = self.limits[i] = (int)i < (int)found->count ? 1 : 0;
    }
    walk_world(&self, &world);
    return self.base.t_max >= 0;
}
