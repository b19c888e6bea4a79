// Chooses the kernels at run time. No instruction-set flag reaches this code.
#ifndef VOLLEY_SIMD_DISPATCH_H
#define VOLLEY_SIMD_DISPATCH_H

#include "kernel/kernels.h"

// Null if this build or CPU lacks the instruction set.
const kernels *vl_kernels_for(volley_isa isa);

#endif
