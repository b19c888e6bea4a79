// Volley's phases as zones in the Tracy profiler. With TRACY_NO_EXIT=1 the program waits until the profiler has them.
#include "../example.h"
#include "frames.h"
#include <string.h>
#include <tracy/TracyC.h>

_Static_assert(sizeof(TracyCZoneCtx) == sizeof(uint64_t), "Tracy's zone travels as Volley's");

// Tracy's macros need a zone's name at compile time, so this calls the functions that it has for language bindings.
static uint64_t begin_zone(const char *name, void *user) {
    (void)user;
    uint64_t place = ___tracy_alloc_srcloc(__LINE__, __FILE__, strlen(__FILE__), name, strlen(name), 0), zone;
    TracyCZoneCtx context = ___tracy_emit_zone_begin_alloc(place, 1);
    memcpy(&zone, &context, sizeof zone);
    return zone;
}

static void end_zone(uint64_t zone, void *user) {
    (void)user;
    TracyCZoneCtx context;
    memcpy(&context, &zone, sizeof context);
    TracyCZoneEnd(context)
}

int main(void) {
    volley_profiler profiler = {.size = sizeof profiler, .begin = begin_zone, .end = end_zone};
    volley_workers_desc workers = {.size = sizeof workers, .profiler = &profiler};
    check(volley_pool_create(NULL, &workers.pool));
    run_frames(&(scheduler){.workers = &workers});
    volley_pool_release(workers.pool);
    return 0;
}
