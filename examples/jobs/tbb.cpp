// oneTBB as the parallel-for of the blocking calls.
#include "frames.h"
#include <oneapi/tbb/blocked_range.h>
#include <oneapi/tbb/parallel_for.h>

static void *parallel_for(volley_task *task, int32_t count, void *context, void * /*user*/) {
    tbb::parallel_for(tbb::blocked_range<int32_t>(0, count),
                      [=](const tbb::blocked_range<int32_t> &range) { task(range.begin(), range.end(), context); });
    return nullptr; // It is done already, so there is nothing to finish
}

int main() {
    volley_workers_desc workers = {};
    workers.size = sizeof workers;
    workers.enqueue = parallel_for;
    scheduler host = {};
    host.workers = &workers;
    run_frames(&host);
    return 0;
}
