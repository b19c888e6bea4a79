// The build compiles this once for each instruction set.
#include "probes.h"
#include "simd/clearance.h"
#include "simd/convex.h"
#include "simd/frustum.h"
#include "simd/occluders.h"
#include "simd/sweeps.h"

typedef struct lane_pointers {
    const void *to[LANES];
} lane_pointers;

static lane_pointers repeated(const void *pointer) {
    lane_pointers all;
    for (int lane = 0; lane < LANES; lane++)
        all.to[lane] = pointer;
    return all;
}

static void prepare(const volley_ray *ray, const hot_data *object, ray_leads *leads, traversal_ray *prepared) {
    lane_rays rays = gather_rays(repeated(ray).to);
    lane_leads spread, *sought = leads ? &spread : NULL;
    if (leads)
        spread = (lane_leads){splat3(leads->start), splat3(leads->end), splat(leads->radius)};
    if (object)
        rays = rays_to_local(rays, sought, repeated(object).to, 0);
    prepare_rays(rays, sought, repeated(prepared).to, 0);
    if (leads)
        scatter_leads(sought, repeated(leads).to, 0);
}

static void cell_gaps(const traversal_ray *ray, float reach, const one_cell *cell, float gaps[2]) {
    lane_cells cells;
    lane_axes axes[2];
    for (int i = 0; i < 2; i++) {
        cells.x[i] = splat(cell->x[i]);
        cells.y[i] = splat(cell->y[i]);
        for (int j = 0; j < 2; j++)
            cells.heights[i][j] = splat(cell->heights[i][j]);
    }
    separate_cells(ray, reach, &cells, axes);
    for (int i = 0; i < 2; i++)
        gaps[i] = lane_first(axes[i].gap);
}

static lane_verdict convex(const volley_ray *ray, const hot_data *object) {
    const hot_data *objects[LANES];
    for (int lane = 0; lane < LANES; lane++)
        objects[lane] = object;
    entry_bounds times = enter_convex_objects(repeated(ray).to, objects);
    return (lane_verdict){lane_first(times.earliest) <= 1, lane_first(times.latest) < 1};
}

static bool blocked(const volley_ray *ray, float t_definite, const cache_entry *entry) {
    lane_occluders occluders;
    lane_clearances clearances;
    lane_rays rays = gather_rays(repeated(ray).to);
    gather_entries(repeated(entry).to, lanes_not_in(ALL_LANES), &occluders, &clearances);
    return mask_bits(blocked_by_occluders(rays.from, rays.move, splat(t_definite), lanes_not_in(0), &occluders));
}

static bool within_clearance(const volley_ray *ray, const cache_entry *entry) {
    lane_occluders occluders;
    lane_clearances clearances;
    lanes3 start, end;
    gather_ends(repeated(ray).to, &start, &end);
    gather_entries(repeated(entry).to, lanes_not_in(0), &occluders, &clearances);
    return mask_bits(within_clearances(start, end, &clearances));
}

static float share_along(float gap, const float direction[3], const ray_leads *leads) {
    lanes3 axis = splat3(direction);
    return lane_first(safe_share(splat(gap), dot3(axis, splat3(leads->start)), dot3(axis, splat3(leads->end)),
                                 sum3(abs3(axis)), leads));
}

static lane_verdict triangles(const traversal_ray *ray, const quad_block *block, uint32_t near) {
    return intersect_near_triangles(ray, rows_of_block(block), near);
}

static uint32_t sweep_block(const traversal_ray *ray, const outline *outline, const quad_block *block, float *times) {
    return sweep_triangles(ray, outline, rows_of_block(block), lanes_in_mask(block, ray->mask), times);
}

static frustum frustum_of(const move_intervals *moves) {
    frustum made = {.t_max = 1, .mask = UINT32_MAX};
    (void)prepare_frustum(&made, (vec){moves->origin[0], moves->origin[1], moves->origin[2]}, moves->low, moves->high,
                          0);
    return made;
}

static bool frustum_crosses(const move_intervals *moves, const node *boxes) {
    _Alignas(CACHE_LINE) float times[WIDTH];
    const frustum made = frustum_of(moves);
    return frustum_crosses_node(&made, boxes, times) & 1;
}

static bool frustum_may_hit(const move_intervals *moves, const quad_block *block) {
    const frustum made = frustum_of(moves);
    return triangles_in_frustum(&made, rows_of_block(block)) & 1;
}

const probes FOR_THIS_ISA(probes) = {
    .table = &FOR_THIS_ISA(kernels),
    .prepare = prepare,
    .triangles_near = triangles_near,
    .triangles = triangles,
    .polytope = intersect_polytope,
    .cell_gaps = cell_gaps,
    .convex = convex,
    .sweep_triangles = sweep_block,
    .sweep_planes = sweep_planes,
    .blocked = blocked,
    .within_clearance = within_clearance,
    .share_along = share_along,
    .share_among_triangles = share_among_triangles,
    .stays_off_polytope = stays_off_polytope,
    .frustum_crosses = frustum_crosses,
    .frustum_may_hit = frustum_may_hit,
};
