// Turns the facet that blocked a ray into an occluder.
#include "traverse/occluder_cache.h"

// Four corners make a quad if they are flat to within this share of its size, and the fourth adds this share to the
// triangle.
#define FLATNESS 0x1p-10
#define LEAST_GAIN 0.1

// The narrow phase takes the ray into the object's local space in double precision. This share of the coordinates
// covers that.
#define TRANSFORM_NOISE 0x1p-40

static void store_vector(float to[3], vec v) {
    volley_vec3 rounded = narrow(v);
    memcpy(to, &rounded, sizeof rounded);
}

static vec load_vector(const float v[3]) {
    return (vec){v[0], v[1], v[2]};
}

// A taper keeps the high half of its float. Rounding it up only makes the quad smaller.
static uint32_t taper_bits(float taper) {
    uint32_t bits;
    memcpy(&bits, &taper, sizeof bits);
    return (bits + 0xffff) >> 16;
}

static void set_tapers(occluder *made, double first, double second) {
    made->tapers = taper_bits((float)first + 0.0f) << 16 | taper_bits((float)second + 0.0f);
}

// Makes the occluder the triangle of a corner and its two neighbours. Returns how far rounding has moved them.
static double set_triangle(occluder *made, vec corner, vec next, vec previous) {
    store_vector(made->corner, corner);
    vec stored = load_vector(made->corner);
    store_vector(made->side, sub(next, stored));
    store_vector(made->other_side, sub(previous, stored));
    set_tapers(made, 1, 1);
    return max_d(magnitude(sub(stored, corner)),
                 max_d(magnitude(sub(add(stored, load_vector(made->side)), next)),
                       magnitude(sub(add(stored, load_vector(made->other_side)), previous))));
}

// Widens that triangle to take in the opposite corner. Returns how far that is from where the quad puts it, or infinity
// if the quad is not convex or gains too little.
static double add_fourth_corner(occluder *made, vec opposite) {
    vec first = load_vector(made->side), second = load_vector(made->other_side);
    vec normal = cross(first, second), offset = sub(opposite, load_vector(made->corner));
    double u = dot(cross(offset, second), normal) / dot(normal, normal),
           v = dot(cross(first, offset), normal) / dot(normal, normal);
    if (!(u + v > 1 + LEAST_GAIN && u > 0 && v > 0))
        return INFINITY;
    double k0 = (float)clamp((1 - u) / v, 0, 1), k1 = (float)clamp((1 - v) / u, 0, 1);
    set_tapers(made, k0, k1);
    vec placed = scaled(add(scaled(first, 1 - k0), scaled(second, 1 - k1)), 1 / (1 - k0 * k1));
    return magnitude(sub(placed, offset));
}

// The tapers are at most 1 if the quad hangs from the corner that makes the largest triangle with its neighbours.
static double set_quad(occluder *made, const vec corners[4]) {
    uint32_t best = 0;
    double largest = 0;
    for (uint32_t i = 0; i < 4; i++) {
        vec normal = cross(sub(corners[(i + 1) % 4], corners[i]), sub(corners[(i + 3) % 4], corners[i]));
        best = dot(normal, normal) > largest ? i : best;
        largest = max_d(largest, dot(normal, normal));
    }
    double error = set_triangle(made, corners[best], corners[(best + 1) % 4], corners[(best + 3) % 4]);
    double bend = add_fourth_corner(made, corners[(best + 2) % 4]);
    double size = min_d(magnitude(load_vector(made->side)), magnitude(load_vector(made->other_side)));
    return bend <= 2 * error + FLATNESS * size ? max_d(error, bend) : INFINITY;
}

void vl_make_occluder(const snapshot *state, primitive_slot blocker, occluder *made) {
    const hot_data *object = hot_at(state, blocker.object);
    facet local;
    leaves_of(object->shape)->facet(object->shape, blocker.leaf & CHILD_INDEX, blocker.lane, &local);
    uint32_t bits = (object->flags & VOLLEY_OBJECT_LEVEL ? OCCLUDER_OF_LEVEL : 0) |
                    (object->flags & OBJECT_HAS_OWNER ? OCCLUDER_HAS_OWNER : 0);
    *made = (occluder){.entity = object->entity,
                       .contents = object->contents & local.contents,
                       .object = blocker.object | bits,
                       .leaf = blocker.leaf};
    if (!local.corner_count)
        return;

    // A mirror turns the corners clockwise. Swapping the first and the third turns them back, and keeps the first three
    // together.
    transform transform;
    vec corners[4];
    transform_of(object, &transform);
    for (uint32_t i = 0; i < local.corner_count; i++)
        corners[transform_mirrors(&transform) && i % 2 == 0 ? 2 - i : i] = point_to_world(&transform, local.corners[i]);
    double error = local.corner_count == 4 ? set_quad(made, corners) : INFINITY;
    if (isinf(error))
        error = set_triangle(made, corners[1], corners[2], corners[0]);
    double scale = magnitude(transform.scale);
    error +=
        local.uncertainty * scale + TRANSFORM_NOISE * (magnitude(transform.position) + scale * object->shape->reach);
    made->thickness = (float)(local.two_sided ? -error : error);
}
