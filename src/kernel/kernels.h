// The functions that every instruction set provides.
//
// Kernels work in float across lanes, each with a bound on its own rounding. They may say "certainly not" or
// "certainly", and leave every doubt and every reported number to the double-precision narrow phase that all of them
// share. That is why they may fuse and reorder as they like, and every instruction set still gives the same bits.
#ifndef VOLLEY_KERNEL_KERNELS_H
#define VOLLEY_KERNEL_KERNELS_H

#include "kernel/traversal_ray.h"
#include "world/block.h"

// Walks that a wave keeps in flight, and the children that each can have pending.
enum { WAVE = 48, WAVE_ROOM = 24 };

typedef struct wave_step {
    uint32_t walk, child;
} wave_step;

// Many walks of one BVH, advanced a step each in turn. No step depends on the one before it and none branches on its
// data, so the processor overlaps them, where a lone walk would stall on a wrong guess at nearly every node.
typedef struct wave {
    _Alignas(CACHE_LINE) uint32_t stack[WAVE][WAVE_ROOM + WIDTH];
    float entry_times[WAVE][WAVE_ROOM + WIDTH];
    traversal_ray traversal_rays[WAVE];
    uint32_t heights[WAVE];
    wave_step active[WAVE];
    uint32_t active_count;
    // The latest round's steps.
    wave_step nodes[WAVE + 1], leaves[WAVE + 1];
    uint32_t node_count, leaf_count;
    uint64_t overflowed;              // Walks that ran out of room, and must be done singly
    uint32_t dropped;                 // Pending children that a hit made needless
    const triangle_block *far_leaves; // If set, the BVH's nodes and these triangle blocks are fetched ahead
} wave;

typedef struct leaf_verdict {
    uint32_t possible; // Lanes that the ray may hit
    uint32_t certain;  // Those that it does hit, before its limit
} leaf_verdict;

typedef struct wave_doubt {
    uint32_t walk, leaf, lanes;
} wave_doubt;

// What the rays of a wave found in a round of triangle blocks.
typedef struct wave_findings {
    uint64_t trusting;          // Given: the walks that a certain hit ends
    wave_step blocks[WAVE + 1]; // With spots for children
    wave_doubt candidates[WAVE + 1];
    uint32_t block_count, candidate_count;
} wave_findings;

// A triangle for each ray of a wave.
typedef struct guesses {
    _Alignas(CACHE_LINE) float corners[3][3][WAVE]; // Axis, then corner
    float back_signs[WAVE];                         // -0 if its back blocks too, and otherwise 0
    float limits[WAVE];
} guesses;

typedef struct ray_verdict {
    uint64_t valid;
    uint64_t plain; // The filter has no flags and no list
    uint64_t untargeted;
    uint32_t common_mask; // The bits that all masks have
} ray_verdict;

// What an observer can see, before anything blocks it.
typedef struct cone {
    float eye[3], facing[3];
    float range, sine, cosine; // Of half the field of view
    uint32_t mask;
} cone;

// Of objects near a point.
typedef struct ball_verdict {
    uint32_t possible, certain;
} ball_verdict;

typedef struct index_list {
    uint32_t *indices;
    uint32_t count;
} index_list;

typedef struct kernels {
    volley_isa isa;

    // The lanes whose boxes the traversal ray enters by its limit, and for all lanes a time that is no later than the
    // entry.
    uint32_t (*intersect_node)(const traversal_ray *traversal, const node *node, float *entry_times);
    leaf_verdict (*intersect_triangles)(const traversal_ray *traversal, const triangle_block *triangles);
    // The lanes whose triangles the outline may touch by the traversal ray's limit, and times no later than that touch.
    uint32_t (*sweep_triangles)(const traversal_ray *traversal, const outline *outline, const triangle_block *triangles,
                                float *entry_times);
    bool (*sweep_planes)(const outline *outline, const polytope *solid, float t_max);

    // The lanes whose boxes reach into a ball or a cone. For a ball, `certain` ones lie wholly in it.
    ball_verdict (*ball_node)(const volley_vec3 *centre, float radius, uint32_t mask, const node *node);
    uint32_t (*cone_node)(const cone *cone, const node *node);
    // Whether each of WIDTH objects reaches into the ball. Only spheres, capsules and boxes can be certain.
    ball_verdict (*ball_objects)(const volley_vec3 *centre, float radius, const hot_data *const *objects);

    // Copies the chosen ones of WIDTH children, without their LEAF bit, and returns how many. It may write WIDTH.
    uint32_t (*pack)(uint32_t *to, const uint32_t *children, uint32_t lanes);

    // For commits. `objects` has WIDTH valid pointers, of which the first `count` are placed in the node's lanes.
    void (*place)(const hot_data *const *objects, uint32_t count, node *node);
    void (*enclose)(const node *node, aabb *box);
    uint32_t (*find_escaped)(const node *node, const float centroid_bounds[6]);
    uint32_t (*choose_child)(const node *node, const aabb *object);

    // The rest is null in the scalar reference, which walks singly.
    // Aims a traversal ray for each of `count` rays, in the world's frame. `rays` is valid up to the next multiple of
    // WIDTH.
    ray_verdict (*prepare_rays)(const struct volley_ray *const *rays, uint32_t count, float slack,
                                traversal_ray *traversal_rays);
    // Starts these walks, by opening the root.
    void (*wave_launch)(wave *wave, const bvh *bvh, uint64_t walks);
    // Takes a pending child for every walk, nearest first if `ordered`. It opens the nodes and lists the leaves.
    void (*wave_round)(wave *wave, const bvh *bvh, bool ordered);
    void (*wave_ray_packets)(wave *wave, const triangle_block *blocks, wave_findings *findings);
    // The rays that are in range, and certainly hit their triangles before their limits. `rays` is as for aim_rays.
    uint64_t (*block_by_guesses)(const struct volley_ray *const *rays, const guesses *guesses, uint32_t count);
    // For each of these walks, the lanes of its triangle block that its ray certainly hits.
    void (*block_rays)(const traversal_ray *traversal_rays, const uint8_t *walks, const triangle_block *const *blocks,
                       uint32_t count, uint32_t *lanes);
    // ball_node and pack for the leaves in these lanes of a node. Each list needs room for WIDTH * WIDTH more.
    void (*ball_leaves)(const volley_vec3 *centre, float radius, uint32_t mask, const bvh *bvh, const node *parent,
                        uint32_t lanes, index_list *certain, index_list *candidates);
    // Writes to `ranks` the place of each of `count` distinct numbers below `bound`, which is at most MAX_RANKED.
    void (*rank)(const uint32_t *numbers, uint32_t count, uint32_t bound, uint16_t *ranks);
} kernels;

enum { MAX_RANKED = 65536 };

extern const kernels vl_scalar_kernels, vl_sse2_kernels, vl_avx2_kernels, vl_avx512_kernels, vl_neon_kernels;

// An object's box is grown by this share of its coordinates, which covers the rounding of working it out in float.
#define PLACE_PAD 0x1p-19f

// A new object goes under the child that costs least: the growth of its area, plus this times the square of twice the
// distance between their centres. By area alone, children that overlap trade objects at random and overlap ever more.
#define OFF_CENTRE_WEIGHT 0.03f

#endif
