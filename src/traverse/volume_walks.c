// The walks of volumes, with the kernels of one instruction set inlined. The build compiles this once for each, and
// once for the scalar reference.
#ifdef VOLLEY_LANES
#include "simd/leaves.h"
#else
#include "scalar/leaves.h"
#endif

#include "traverse/point_walk.h"
#include "traverse/volume_walk.h"

const volume_walks FOR_THIS_ISA(volume_walks) = {search_world_with_volume, search_shape_with_volume, contents_at_point};

#ifndef VOLLEY_LANES
const volume_walks *const vl_volume_walks[] = {
    [VOLLEY_ISA_SCALAR] = &vl_scalar_volume_walks,
#ifdef VOLLEY_HAS_SSE2
    [VOLLEY_ISA_SSE2] = &vl_sse2_volume_walks,
#endif
#ifdef VOLLEY_HAS_AVX2
    [VOLLEY_ISA_AVX2] = &vl_avx2_volume_walks,     [VOLLEY_ISA_AVX512] = &vl_avx512_volume_walks,
#endif
#ifdef VOLLEY_HAS_NEON
    [VOLLEY_ISA_NEON] = &vl_neon_volume_walks,
#endif
};
#endif
