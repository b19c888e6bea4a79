// Turns the facet that blocked a ray into an occluder.
#include "cache/occluder_cache.h"

// Four corners make a quad if they are flat to within this share of its size, and the fourth adds this share to the
// triangle.
#define FLATNESS 0x1p-10
#define LEAST_GAIN 0.1

// Rounding the corner and the sides to float moves a point of the quad by u of the corner and up to 2u of each side.
#define STORED_ROUNDING 0x1p-24

// The narrow phase takes the ray into the object's local space in double precision. This share of the coordinates
// covers that, and the same noise here.
#define TRANSFORM_NOISE 0x1p-40

// A taper keeps the high half of its float. Rounding it up only makes the quad smaller.
static inline uint32_t taper_bits(double taper) {
    float rounded = (float)(taper += 0x1p-20); // Clear of float's own rounding
    uint32_t bits;
    memcpy(&bits, &rounded, sizeof bits);
    return (bits + (taper > 0 ? 0x10000u : 0)) >> 16;
}

#define TRIANGLE_TAPERS 0x3f803f80u

// Widens the triangle of two sides to take in the corner opposite theirs, if that makes a quad that is flat and convex.
// That corner is u side + v other_side away, and at most twice each side is taken. Returns how far it is off the
// triangle's plane, or else 0.
static double widen_to_quad(vec side, vec other_side, vec opposite, uint32_t *tapers) {
    vec normal = cross(side, other_side), across = cross(other_side, normal), along = cross(normal, side);
    // Both shares are times `squared`, so that no division waits for another.
    const double squared = dot(normal, normal), u = dot(opposite, across), v = dot(opposite, along),
                 bend = magnitude(sub(opposite, scaled(add(scaled(side, u), scaled(other_side, v)), 1 / squared)));
    const bool gains = u + v > (1 + LEAST_GAIN) * squared, is_convex = fabs(u - v) < squared,
               is_near = max_d(u, v) <= 2 * squared,
               is_flat = bend <= FLATNESS * min_d(magnitude(side), magnitude(other_side));
    if (!(gains & is_convex & is_near & is_flat))
        return 0;
    *tapers = taper_bits((squared - u) / v) << 16 | taper_bits((squared - v) / u);
    return bend;
}

void vl_make_occluder(const snapshot *state, primitive_slot blocker, occluder *made) {
    const hot_data *object = hot_at(state, blocker.object);
    facet local;
    object->shape->kind->facet(object->shape, blocker.leaf, blocker.lane % SOLE_FACE, &local);
    // What is translucent has to go through each ray's filter, as if it were not of the level.
    uint32_t bits =
        ((object->flags & (VOLLEY_OBJECT_LEVEL | TRANSLUCENT_FLAG)) == VOLLEY_OBJECT_LEVEL ? OCCLUDER_OF_LEVEL : 0) |
        (object->flags & OBJECT_HAS_OWNER ? OCCLUDER_HAS_OWNER : 0);
    *made = (occluder){.tapers = TRIANGLE_TAPERS,
                       .entity = object->entity,
                       .contents = object->contents & local.contents,
                       .object = blocker.object | bits,
                       .leaf = blocker.leaf + 1,
                       .commit = (uint32_t)state->commit};
    if (!local.corner_count)
        return;

    // A mirror would turn the front to the back, so the sides then change places.
    bool mirrors = ((object->scale.x < 0) ^ (object->scale.y < 0) ^ (object->scale.z < 0)) != 0;
    vec corner = local.corners[1], side = sub(local.corners[mirrors ? 0 : 2], corner),
        other_side = sub(local.corners[mirrors ? 2 : 0], corner);
    double error = local.uncertainty + TRANSFORM_NOISE * object->shape->reach;
    if (local.corner_count == 4)
        error += widen_to_quad(side, other_side, sub(local.corners[3], corner), &made->tapers);
    if (!(object->flags & OBJECT_IN_WORLD_SPACE)) {
        const matrix rotation = rotation_matrix(object->rotation);
        vec scale = widen(object->scale), position = widen(object->position);
        corner = add(times(&rotation, product(corner, scale)), position);
        side = times(&rotation, product(side, scale));
        other_side = times(&rotation, product(other_side, scale));
        error = 1.75 * error * magnitude(scale) +
                TRANSFORM_NOISE * magnitude(position); // A rotation can lengthen a coordinate by the square root of 3
    }
    error += STORED_ROUNDING * (magnitude(corner) + 2 * (magnitude(side) + magnitude(other_side)));
    store_floats(made->corner, corner);
    store_floats(made->side, side);
    store_floats(made->other_side, other_side);
    made->thickness = (float)(local.two_sided ? -error : error);
}
