// The functions that every instruction set provides.
//
// Kernels work in float across lanes, each with a bound on its own rounding. They may say "definitely not" or
// "definitely", and leave every "maybe" and every reported number to the double-precision narrow phase that all of them
// share. That is why they may fuse and reorder as they like, and every instruction set still gives the same bits.
//
// The tests of rays and sweeps against leaves are not in this table. They are inlined into the walks, which are
// compiled for each instruction set too.
#ifndef VOLLEY_KERNEL_KERNELS_H
#define VOLLEY_KERNEL_KERNELS_H

#include "kernel/traversal_ray.h"
#include "world/view.h"

// The lanes that a test could not rule out, and those of them that need no other test.
typedef struct lane_verdict {
    uint32_t maybe, definite;
} lane_verdict;

// What an observer can see, before anything blocks it.
typedef struct cone {
    float eye[3], facing[3];
    float range, sine, cosine; // Of half the field of view
    uint32_t mask;
} cone;

typedef struct index_list {
    uint32_t *indices;
    uint32_t count;
} index_list;

typedef struct kernels {
    volley_isa isa;

    // The lanes whose boxes the traversal ray enters by its t_max, and for all lanes a time that is no later than the
    // entry.
    uint32_t (*intersect_node)(const traversal_ray *traversal, const node *node, float *entry_times);

    // The lanes whose boxes reach into a ball or a cone. For a ball, `definite` ones lie wholly in it.
    lane_verdict (*ball_node)(const volley_vec3 *centre, float radius, uint32_t mask, const node *node);
    uint32_t (*cone_node)(const cone *cone, const node *node);
    // Whether each of WIDTH objects reaches into the ball. Only spheres, capsules and boxes can be definite.
    lane_verdict (*ball_objects)(const volley_vec3 *centre, float radius, const hot_data *const *objects);

    // Copies the chosen ones of WIDTH children, without their LEAF bit, and returns how many. It may write WIDTH.
    uint32_t (*pack)(uint32_t *to, const uint32_t *children, uint32_t lanes);

    // For commits. `objects` has WIDTH valid pointers, of which the first `count` are placed in the node's lanes.
    void (*place)(const hot_data *const *objects, uint32_t count, node *node);
    void (*enclose)(const node *node, aabb *box);
    uint32_t (*find_escaped)(const node *node, const float centroid_bounds[6]);
    uint32_t (*choose_child)(const node *node, const aabb *object);

    // The rest is null in the scalar reference.
    // ball_node and pack for the leaves in these lanes of a node. Each list needs room for WIDTH * WIDTH more.
    void (*ball_leaves)(const volley_vec3 *centre, float radius, uint32_t mask, const bvh *bvh, const node *parent,
                        uint32_t lanes, index_list *definite, index_list *candidates);
    // Writes to `ranks` the place of each of `count` distinct numbers below `bound`, which is at most MAX_RANKED.
    void (*rank)(const uint32_t *numbers, uint32_t count, uint32_t bound, uint16_t *ranks);
} kernels;

static inline void set_traced_root(snapshot *state, uint32_t which, uint32_t root) {
    const bvh *objects = &state->bvhs[which];
    bool is_lone = state->object_counts[which] == 1 && state->heights[which] == 1;
    state->traced[which] = *objects;
    state->traced[which].root = root;
    state->first_children[which] = is_lone ? bvh_node(objects, objects->root)->children[0] : root;
}

// Brings a snapshot's bounds up to date with its BVHs, and has traces walk those.
static inline void measure_snapshot(snapshot *state) {
    state->reach = 0;
    for (uint32_t which = 0; which < BVH_COUNT; which++) {
        aabb *box = &state->bounds[which];
        *box = empty_aabb();
        set_traced_root(state, which, state->bvhs[which].root);
        if (state->bvhs[which].root != NO_CHILD)
            state->kernels->enclose(bvh_node(&state->bvhs[which], state->bvhs[which].root), box);
        for (int axis = 0; axis < 3; axis++)
            state->reach = max_f(state->reach, max_f(-box->min[axis], box->max[axis]));
    }
    // Up to this many times its size, a ray's pads stay small beside the level.
    enum { LONG_MOVE_SIZES = 64 };
    const aabb *level = &state->bounds[state->bvhs[LEVEL_BVH].root == NO_CHILD ? OTHER_BVH : LEVEL_BVH];
    float size =
        max_f(max_f(level->max[0] - level->min[0], level->max[1] - level->min[1]), level->max[2] - level->min[2]);
    state->long_move = size >= 0 ? LONG_MOVE_SIZES * size : INFINITY;
}

enum { MAX_RANKED = 65536 };

extern const kernels vl_scalar_kernels, vl_sse2_kernels, vl_avx2_kernels, vl_avx512_kernels, vl_neon_kernels;

// An object's box is grown by this share of its coordinates, which covers the rounding of working it out in float.
//
// In units of u: the quaternion's factor is off by 4, so a term of the matrix is off by 6 of itself, and an entry by at
// most 15. The scale and the product with an entry add 2, the sums 4, and the last sum 1. That is 22, and the pad
// is 32.
#define PLACE_PAD 0x1p-19f

// A new object goes under the child that costs least: the growth of its area, plus this times the square of twice the
// distance between their centres. By area alone, children that overlap trade objects at random and overlap ever more.
#define OFF_CENTRE_WEIGHT 0.03f

#endif
