// Turns the facets that blocked rays into occluders, across lanes.
#include "cache/occluder_cache.h"

// Four corners make a quad if they are flat to within this share of its size, and the fourth adds this share to the
// triangle.
#define FLATNESS 0x1p-10f
#define LEAST_GAIN 0.1f

#define ONE_ROUNDING 0x1p-24f

// The narrow phase takes the ray into the object's local space in double precision. This share of the coordinates
// covers that, and the same noise here.
#define TRANSFORM_NOISE 0x1p-40f

#define TRIANGLE_TAPERS 0x3f803f80u

typedef struct lane_facets {
    lanes3 corner, side, other_side;
    lanes tapers, error;
    lanes span; // The most that the sides add to a coordinate, since up to twice each is taken
} lane_facets;

// A taper keeps the high half of its float. Rounding it up, clear of float's own rounding, only makes the quad smaller.
ALWAYS_INLINE lanes taper_bits(lanes share, lanes other_share) {
    const lanes taper = lane_add(lane_div(lane_sub(splat(1), share), other_share), splat(0x1p-20f));
    return lane_shift_right(lane_add_bits(taper, lane_and(lane_less(splat(0), taper), splat_bits(0x10000))), 16);
}

// Widens each triangle to take in the corner opposite its own, if that makes a quad that is flat and convex. That
// corner is taken to be at u side + v other_side. How far off that is goes into the error, so the shares need not be
// exact.
ALWAYS_INLINE void widen_to_quads(lane_facets *self, lanes3 opposite, lane_mask has_opposite) {
    const lanes3 side = self->side, other = self->other_side, normal = cross3(side, other);
    const lanes per_area = lane_div(splat(1), dot3(normal, normal)),
                u = lane_mul(dot3(cross3(opposite, other), normal), per_area),
                v = lane_mul(dot3(cross3(side, opposite), normal), per_area),
                bend = magnitude3(sub3(opposite, add_scaled3(mul3(side, u), other, v)));
    const lane_mask gains = lane_less(splat(1 + LEAST_GAIN), lane_add(u, v)),
                    is_convex = lane_less(lane_abs(lane_sub(u, v)), splat(1 - 0x1p-20f)),
                    is_near = lane_at_most(lane_max(u, v), splat(2)),
                    is_flat =
                        lane_at_most(bend, lane_mul(lane_min(magnitude3(side), magnitude3(other)), splat(FLATNESS))),
                    widens = lane_and(lane_and(lane_and(gains, is_convex), lane_and(is_near, is_flat)), has_opposite);
    self->tapers = lane_select(widens, lane_or(lane_shift_left(taper_bits(u, v), 16), taper_bits(v, u)), self->tapers);
    self->error = lane_add(self->error, lane_and(widens, lane_add_product(bend, self->span, splat(4 * ONE_ROUNDING))));
}

// It takes double precision, since an error in float would grow with the level's coordinates and spoil thin facets. A
// rotation can lengthen a coordinate by the square root of 3, and so the error.
ALWAYS_INLINE void take_to_world(lane_facets *self, lane_poses poses, lane_mask is_posed) {
    enum { SCALE = 3, AXIS, POSITION, W };
    const lanes3 given[] = {self->corner, self->side,     self->other_side, poses.scale,
                            poses.axis,   poses.position, {poses.w}};
    float rows[COUNT_OF(given)][3][LANES];
    memcpy(rows, given, sizeof rows);
#define VECTOR(row) ((vec){rows[row][0][i], rows[row][1][i], rows[row][2][i]})
    NOT_UNROLLED
    for (size_t i = 0; i < LANES; i++) {
        const matrix rotation = rotation_of(VECTOR(AXIS), rows[W][0][i]);
        UNROLLED
        for (size_t row = 0; row < 3; row++) {
            const vec turned = times(&rotation, product(VECTOR(row), VECTOR(SCALE))),
                      made = row ? turned : add(turned, VECTOR(POSITION));
            rows[row][0][i] = (float)made.x;
            rows[row][1][i] = (float)made.y;
            rows[row][2][i] = (float)made.z;
        }
    }
    memcpy(self, rows, 3 * sizeof(lanes3));
    const lanes error = lane_mul(lane_add_product(self->error, self->span, splat(ONE_ROUNDING)), splat(1.75f));
    self->error = lane_select(
        is_posed,
        lane_add_product(lane_mul(magnitude3(poses.position), splat(TRANSFORM_NOISE)), error, magnitude3(poses.scale)),
        self->error);
}

void FOR_THIS_ISA(make_occluders)(const snapshot *state, new_occluders *waiting) {
    facet read[LANES];
    const facet *facets[LANES];
    const hot_data *objects[LANES];
    const primitive_slot *blockers[LANES];
    for (size_t i = 0; i < LANES; i++) {
        const size_t own = min_size(i, waiting->count - 1);
        facets[i] = &read[own];
        blockers[i] = &waiting->blockers[own];
        objects[i] = hot_at(state, blockers[i]->object);
        waiting->entries[i] = waiting->entries[own];
    }
    for (size_t i = 0; i < waiting->count; i++) {
        const volley_shape *shape = objects[i]->shape;
        shape->kind->facet(shape, blockers[i]->leaf, blockers[i]->lane % SOLE_FACE, &read[i]);
        read[i].uncertainty += TRANSFORM_NOISE * shape->reach;
    }
    lanes corners[4][4], rest[4], slots[4], position[4], scale[4], last[4];
    UNROLLED
    for (size_t i = 0; i < 4; i++)
        gather_fields(facets, i * sizeof(four), corners[i]);
    gather_fields(facets, offsetof(facet, corner_count), rest);
    gather_fields(blockers, 0, slots);
    gather_fields(objects, offsetof(hot_data, position), position);
    gather_fields(objects, offsetof(hot_data, scale), scale);
    gather_fields(objects, offsetof(hot_data, flags) - 3 * sizeof(uint32_t), last);

    // A mirror would turn the front to the back, so the sides then change places.
    const lane_mask mirrors = lane_has_sign(lane_xor(lane_xor(scale[0], scale[1]), scale[2])),
                    is_posed = lane_disjoint(last[3], splat_bits(OBJECT_IN_WORLD_SPACE));
    const lanes3 corner = first3(corners[1]), ahead = sub3(first3(corners[2]), corner),
                 back = sub3(first3(corners[0]), corner);
    lane_facets made = {corner, select3(mirrors, back, ahead), select3(mirrors, ahead, back),
                        splat_bits(TRIANGLE_TAPERS)};
    made.side = select3(lane_is_zero(rest[0]), splat3((float[3]){0}), made.side);
    made.span = lane_mul(lane_add(magnitude3(ahead), magnitude3(back)), splat(2));
    made.error = lane_add_product(rest[3], made.span, splat(ONE_ROUNDING));
    widen_to_quads(&made, sub3(first3(corners[3]), corner), lane_same_bits(rest[0], splat_bits(4)));
    if (mask_bits(is_posed))
        take_to_world(&made, gather_poses(objects), is_posed);
    const lanes thickness =
        lane_mul(lane_add_product(made.error, magnitude3(made.corner), splat(ONE_ROUNDING)), splat(1 + 0x1p-20f));

    // What is translucent has to go through each ray's filter, as if it were not of the level.
    const lanes bits =
        lane_or(lane_and(lane_same_bits(lane_and(last[3], splat_bits(VOLLEY_OBJECT_LEVEL | OBJECT_TRANSLUCENT)),
                                        splat_bits(VOLLEY_OBJECT_LEVEL)),
                         splat_bits(OCCLUDER_OF_LEVEL)),
                lane_and(lane_has_bit(last[3], OBJECT_HAS_OWNER), splat_bits(OCCLUDER_HAS_OWNER)));
    scatter_fields(waiting->entries, offsetof(occluder, corner), made.corner.x, made.corner.y, made.corner.z,
                   lane_or(thickness, lane_shift_left(rest[2], 31)));
    scatter_fields(waiting->entries, offsetof(occluder, side), made.side.x, made.side.y, made.side.z, made.tapers);
    scatter_fields(waiting->entries, offsetof(occluder, other_side), made.other_side.x, made.other_side.y,
                   made.other_side.z, scale[3]);
    scatter_fields(waiting->entries, offsetof(occluder, contents), lane_and(position[3], rest[1]),
                   lane_or(slots[0], bits), lane_add_bits(slots[1], splat_bits(1)),
                   splat_bits((uint32_t)state->commit));
    waiting->count = 0;
}
