// What the single walk needs of the reference kernels, under the names of the SIMD ones. They cull by boxes alone, one
// at a time and in double precision, so they share no error bound with those.
#ifndef VOLLEY_SCALAR_WALK_KERNELS_H
#define VOLLEY_SCALAR_WALK_KERNELS_H

#include "kernel/kernels.h"

typedef struct box_test {
    float origin[4], move[4], growth[4];
    const tree *in;
} box_test;

typedef box_test held_test;
#define hold(test) (*(test))
#define aim_at_boxes(moving, reach) aim_at_tree(moving, NULL)

static inline box_test aim_at_tree(const moving_box *moving, const tree *in) {
    box_test made = {.in = in};
    four_store(made.origin, moving->origin);
    four_store(made.move, moving->move);
    four_store(made.growth, moving->growth);
    return made;
}

// The move was rounded to float, which this share of the way to a plane covers.
static inline bool crosses_box(const box_test *self, const aabb *box, float t_max, float *time) {
    double enter = 0, leave = t_max;
    for (int axis = 0; axis < 3; axis++) {
        const double growth = (double)self->growth[axis] + (self->in ? self->in->drift : 0), by = self->move[axis];
        double low = (double)box->min[axis] - self->origin[axis], high = (double)box->max[axis] - self->origin[axis];
        low -= growth + 0x1p-20 * fabs(low);
        high += growth + 0x1p-20 * fabs(high);
        if (!(box->min[axis] <= box->max[axis]) || (by == 0 && (low > 0 || high < 0)))
            leave = -1;
        if (by != 0) {
            enter = max_d(enter, (by > 0 ? low : high) / by);
            leave = min_d(leave, (by > 0 ? high : low) / by);
        }
    }
    *time = enter <= leave ? (float)enter : float_of_bits(UINT32_MAX);
    return enter <= leave;
}

static inline uint32_t cross_node(const box_test *self, const node *at, uint32_t classes, float t_max,
                                  float times[WIDTH]) {
    uint32_t crossed = 0;
    for (uint32_t lane = 0; lane < WIDTH; lane++) {
        const aabb box = vl_lane_aabb(self->in, at, lane);
        crossed |= (uint32_t)crosses_box(self, &box, at->children[lane] & classes ? t_max : -1, &times[lane]) << lane;
    }
    return crossed;
}

static inline uint32_t cross_float_node(const box_test *self, const float_node *at, uint32_t mask, uint32_t skipped,
                                        float t_max, float times[WIDTH]) {
    uint32_t crossed = 0;
    for (uint32_t lane = 0; lane < WIDTH; lane++) {
        const aabb box = node_aabb(at, lane);
        const bool is_wanted = (box.contents & mask) && !(box.child & skipped);
        crossed |= (uint32_t)crosses_box(self, &box, is_wanted ? t_max : -1, &times[lane]) << lane;
    }
    return crossed;
}

static inline uint32_t cross_cells(const box_test *self, const heightfield *grid, grid_point first, float t_max,
                                   float times[PATCH_CELLS]) {
    uint32_t crossed = 0;
    for (uint32_t lane = 0; lane < PATCH_CELLS; lane++) {
        const grid_point cell = cell_in_patch(first, lane);
        aabb box = empty_aabb();
        for (uint32_t corner = 0; corner < 4 && has_surface(grid, cell); corner++) {
            const aabb point = point_aabb(sample_at(grid, cell.i + corner % 2, cell.j + corner / 2));
            aabb_include(&box, &point);
        }
        crossed |= (uint32_t)crosses_box(self, &box, t_max, &times[lane]) << lane;
    }
    return crossed;
}

static inline uint32_t sweep_quads(const traversal_ray *ray, const outline *outline, const quad *quads, uint32_t wanted,
                                   float entry_times[WIDTH]) {
    (void)ray, (void)outline, (void)quads;
    memset(entry_times, 0, WIDTH * sizeof *entry_times);
    return wanted;
}

static inline bool sweep_planes(const traversal_ray *ray, const outline *outline, const solid_leaf *solid) {
    (void)ray, (void)outline, (void)solid;
    return true;
}

static inline uint32_t find_entry_face(const moving_box *moving, const solid_leaf *solid, float t_max) {
    (void)moving, (void)solid, (void)t_max;
    return 0;
}

#endif
