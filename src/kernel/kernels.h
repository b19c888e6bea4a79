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

// In a solid's lane, above a face: the ray is known to come in by it, later than it may cross any other.
#define SOLE_FACE 0x10000u
#define MISSES_SOLID 0xffffffffu

typedef struct index_list {
    uint32_t *indices;
    uint32_t count;
} index_list;

typedef struct kernels {
    volley_isa isa;

    // The lanes whose boxes the traversal ray enters by its t_max, and for each a time that is no later.
    uint32_t (*intersect_node)(const traversal_ray *traversal, const float_node *node, float *entry_times);

    // The lanes whose boxes reach into a ball. The `definite` ones lie wholly in it.
    lane_verdict (*ball_node)(const volley_vec3 *centre, float radius, uint32_t mask, const float_node *node);
    // Whether each of WIDTH objects reaches into the ball. Only spheres, capsules and boxes can be definite.
    lane_verdict (*ball_objects)(const volley_vec3 *centre, float radius, const hot_data *const *objects);

    // Copies the chosen ones of WIDTH children, as bare indices, and returns how many. It may write WIDTH.
    uint32_t (*pack)(uint32_t *to, const uint32_t *children, uint32_t lanes);

    // For commits. `objects` has WIDTH valid pointers, of which the first `count` are placed in the node's lanes.
    void (*place)(const hot_data *const *objects, uint32_t count, float_node *node);

    // The rest is null in the scalar reference.
    // ball_node and pack for the leaves in these lanes of a node. Each list needs room for WIDTH * WIDTH more.
    void (*ball_leaves)(const volley_vec3 *centre, float radius, uint32_t mask, const bvh *bvh,
                        const float_node *parent, uint32_t lanes, index_list *definite, index_list *candidates);
    // Writes to `ranks` the place of each of `count` distinct numbers below `bound`, which is at most MAX_RANKED.
    void (*rank)(const uint32_t *numbers, uint32_t count, uint32_t bound, uint16_t *ranks);
} kernels;

// The name of what a source that is compiled for each instruction set exports.
#define JOINED_NAME(isa, name) vl_##isa##_##name
#define NAME_FOR(isa, name) JOINED_NAME(isa, name)
#define FOR_THIS_ISA(name) NAME_FOR(VOLLEY_THIS_ISA, name)

// The sets of this build, as X(its volley_isa, its name).
#if defined(VOLLEY_HAS_AVX2) || defined(VOLLEY_HAS_AVX512)
#define EACH_SIMD_ISA(X) X(SSE2, sse2) X(AVX2, avx2) X(AVX512, avx512)
#elif defined(VOLLEY_HAS_SSE2)
#define EACH_SIMD_ISA(X) X(SSE2, sse2)
#elif defined(VOLLEY_HAS_NEON)
#define EACH_SIMD_ISA(X) X(NEON, neon)
#else
#define EACH_SIMD_ISA(X)
#endif
#define EACH_ISA(X) X(SCALAR, scalar) EACH_SIMD_ISA(X)

enum { MAX_RANKED = 65536 };

extern const kernels vl_scalar_kernels, vl_sse2_kernels, vl_avx2_kernels, vl_avx512_kernels, vl_neon_kernels;

// simd/dispatch.c. Null if this build or CPU lacks the instruction set.
const kernels *vl_kernels_for(volley_isa isa);

// An object's box is grown by this share of its coordinates, which covers the rounding of working it out in float.
//
// In units of u: the quaternion's factor is off by 4, so a term of the matrix is off by 6 of itself, and an entry by at
// most 15. The scale and the product with an entry add 2, the sums 4, and the last sum 1. That is 22, and the pad
// is 32.
#define PLACE_PAD 0x1p-19f

#endif
