// The build compiles this once for each instruction set.
#include "probes.h"
#include "simd/convex.h"
#include "simd/occluders.h"
#include "simd/quads.h"
#include "simd/walk_kernels.h"

static lanes3 start_of(const volley_ray *ray) {
    return (lanes3){splat(ray->start.x), splat(ray->start.y), splat(ray->start.z)};
}

static lanes3 move_of(const volley_ray *ray) {
    return sub3((lanes3){splat(ray->end.x), splat(ray->end.y), splat(ray->end.z)}, start_of(ray));
}

static uint32_t probe_node(const moving_box *moving, const tree *in, const node *boxes) {
    float times[WIDTH];
    const box_test test = aim_at_tree(moving, in);
    const held_test held = hold(&test);
    return cross_node(&held, boxes, CLASS_BITS, 1, times);
}

static quad_verdict probe_quad(const float origin[3], const float move[3], float drift, const quad *leaf,
                               bool is_seen) {
    seen_quad seen;
    see_quad(origin, drift, leaf, &seen);
    lanes3 at[4];
    for (int i = 0; i < 4; i++)
        at[i] = (lanes3){splat(leaf->corners[0][i]), splat(leaf->corners[1][i]), splat(leaf->corners[2][i])};
    const quad_crossings found = is_seen ? cross_seen_quad(&seen, splat3(move), magnitude3(splat3(move)))
                                         : cross_quads(splat3(origin), splat3(move), splat(drift),
                                                       &(lane_quads){at[0], at[1], at[2], at[3], splat(leaf->size)});
    return (quad_verdict){lane_first(found.time), lane_first(found.slack), mask_bits(found.misses),
                          mask_bits(found.inside)};
}

static uint32_t probe_solid(const float origin[3], const float move[3], const solid_leaf *solid, float times[4]) {
    const float farthest = max_f(max_f(fabsf(origin[0]), fabsf(origin[1])), fabsf(origin[2]));
    uint32_t face;
    four_store(times, clip_by_solid(origin, move, solid_pad(farthest, 0, solid), 1, solid, &face));
    return face;
}

static lane_verdict probe_convex(const volley_ray *ray, const hot_data *object) {
    const hot_data *objects[LANES];
    FOR_EACH_LANE (lane)
        objects[lane] = object;
    const entry_bounds times = enter_convex_objects(start_of(ray), move_of(ray), objects);
    return (lane_verdict){lane_first(times.earliest) <= 1, lane_first(times.latest) < 1};
}

static float probe_level_with(const volley_ray *ray, const hot_data *object) {
    const hot_data *objects[LANES];
    FOR_EACH_LANE (lane)
        objects[lane] = object;
    return lane_first(come_level_with_objects(start_of(ray), move_of(ray), objects));
}

static volley_vec3 probe_unrotate(const hot_data *object, const float vector[3]) {
    const hot_data *objects[LANES];
    FOR_EACH_LANE (lane)
        objects[lane] = object;
    const lane_poses poses = gather_poses(objects);
    const lanes3 local = unrotate(&poses, splat3(vector));
    return (volley_vec3){lane_first(local.x), lane_first(local.y), lane_first(local.z)};
}

static bool probe_occluder(const volley_ray *ray, float t_definite, const occluder *entry) {
    const occluder *entries[LANES];
    FOR_EACH_LANE (lane)
        entries[lane] = entry;
    const lane_occluders occluders = gather_occluders(entries);
    return mask_bits(blocked_by_occluders(start_of(ray), move_of(ray), splat(t_definite), lanes_not_in(0), &occluders));
}

static bool probe_shadow(const volley_ray *ray, const occluder *entry) {
    const occluder *entries[LANES];
    FOR_EACH_LANE (lane)
        entries[lane] = entry;
    lane_shadows shadows;
    shadows_of_occluders(start_of(ray), magnitude3(move_of(ray)), lanes_not_in(0), entries, &shadows);
    return !outside_shadow(&shadows, 0, move_of(ray));
}

const probes FOR_THIS_ISA(probes) = {
    .table = &FOR_THIS_ISA(kernels),
    .node = probe_node,
    .quad = probe_quad,
    .solid = probe_solid,
    .convex = probe_convex,
    .level_with = probe_level_with,
    .unrotate = probe_unrotate,
    .sweep_quads = sweep_quads,
    .sweep_planes = sweep_planes,
    .blocked = probe_occluder,
    .shadowed = probe_shadow,
    .frustum = FOR_THIS_ISA(probe_frustum),
};
