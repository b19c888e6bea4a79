// One pool for the world, the batch and the sight. With no workers described, each would start its own.
#include "../example.h"
#include "frames.h"

int main(void) {
    volley_workers_desc workers = {.size = sizeof workers};
    check(volley_pool_create(NULL, &workers.pool));
    run_frames(&(scheduler){.workers = &workers});
    volley_pool_release(workers.pool);
    return 0;
}
