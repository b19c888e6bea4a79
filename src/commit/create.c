// Creating a world, with the kernels that its commits and queries will use.
#include "core/sized.h"
#include "kernel/kernels.h"
#include "world/world.h"

volley_status volley_world_create(const volley_world_desc *desc, volley_world **world) {
    if (!world)
        return VOLLEY_ERROR_NULL_ARGUMENT;
    *world = NULL;
    volley_world_desc ours;
    TRY(vl_read_sized(&ours, SIZED(volley_world_desc), desc));
    const kernels *chosen = vl_kernels_for(ours.isa);
    return chosen ? vl_world_create(&ours, chosen, world) : VOLLEY_ERROR_ISA_UNAVAILABLE;
}
