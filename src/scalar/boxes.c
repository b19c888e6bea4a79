#include "scalar/boxes.h"

uint32_t vl_intersect_boxes(const traversal_ray *ray, const node *node, float *entry_times) {
    uint32_t crossed = 0;
    for (uint32_t lane = 0; lane < WIDTH; lane++) {
        float enter, leave;
        slab_interval(ray, node, lane, &enter, &leave);
        entry_times[lane] = enter;
        crossed |= (uint32_t)(enter <= leave && (node->contents[lane] & ray->mask)) << lane;
    }
    return crossed;
}

uint32_t vl_sweep_triangle_boxes(const traversal_ray *ray, quad_rows quads, uint32_t first, float *entry_times) {
    node boxes;
    for (uint32_t lane = 0; lane < WIDTH; lane++) {
        for (size_t axis = 0; axis < 3; axis++) {
            float a = corner_row(quads, axis, 0)[first + lane], b = corner_row(quads, axis, 1)[first + lane],
                  c = corner_row(quads, axis, 2)[first + lane];
            boxes.bounds[2 * axis][lane] = min_f(min_f(a, b), c);
            boxes.bounds[2 * axis + 1][lane] = max_f(max_f(a, b), c);
        }
        boxes.contents[lane] = UINT32_MAX;
    }
    return vl_intersect_boxes(ray, &boxes, entry_times + first) << first;
}
