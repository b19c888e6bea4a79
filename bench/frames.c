// volley-bench frames: how much longer a game's slow frames take than its usual one, on a machine that is busy.
#include "commands.h"
#include "open_world.h"
#include "statistics.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <volley/capture.h>

enum { WARM_FRAMES = 20, KEPT_FRAMES = 120 };

static void *keep_busy(void *stop) {
    while (!atomic_load_explicit((atomic_bool *)stop, memory_order_relaxed))
        continue;
    return NULL;
}

static void report(const char *name, double *times, size_t count) {
    printf("%-18s %9.0f %9.0f %9.0f\n", name, quantile(times, count, 0.5), quantile(times, count, 0.99),
           quantile(times, count, 1));
}

static int run(const command *command, int argc, char **argv) {
    bool quick = false, idle = false, capturing = false;
    const char *frames_text = NULL, *threads_text = NULL;
    const option options[] = {{"--quick", .flag = &quick},           {"--idle", .flag = &idle},
                              {"--capture", .flag = &capturing},     {"--frames", .value = &frames_text},
                              {"--threads", .value = &threads_text}, {0}};
    parse_arguments(command, argc, argv, options, NULL, 0, 0);
    size_t count = whole_option("--frames", frames_text, quick ? 60 : 2000, 1, 10000000);
    uint32_t threads = (uint32_t)whole_option("--threads", threads_text, volley_default_thread_count(), 1, 1024);
    open_world *game = open_world_create(quick ? 1 : 3, threads);
    volley_capture *capture = NULL;
    const volley_capture_desc last_frames = {.size = sizeof last_frames, .kept_frames = KEPT_FRAMES};
    if (capturing)
        require(volley_capture_start(open_world_world(game), &last_frames, &capture), "the capture");
    double *times = allocate((FRAME_PARTS + 1) * count, sizeof *times), *whole = times + FRAME_PARTS * count;
    atomic_bool stop = idle;
    pthread_t busy;
    if (pthread_create(&busy, NULL, keep_busy, &stop))
        fail("cannot start the busy thread");
    for (size_t frame = 0; frame < WARM_FRAMES + count; frame++)
        for (size_t part = 0; part < FRAME_PARTS; part++) {
            double began = seconds_now();
            frame_parts[part].play(game);
            if (frame >= WARM_FRAMES)
                whole[frame - WARM_FRAMES] += times[part * count + frame - WARM_FRAMES] = 1e6 * (seconds_now() - began);
        }
    atomic_store(&stop, true);
    (void)pthread_join(busy, NULL);
    printf("%zu frames on %u threads%s; %u chunks came in\n%-18s %9s %9s %9s\n", count, threads,
           idle ? "" : " beside a busy one", open_world_arrivals(game), "microseconds", "median", "99th", "worst");
    for (size_t part = 0; part < FRAME_PARTS; part++)
        report(frame_parts[part].name, times + part * count, count);
    report("the whole frame", whole, count);
    printf("The 99th percentile is %.2f times the median.\n",
           quantile(whole, count, 0.99) / quantile(whole, count, 0.5));
    free(times);
    require(volley_capture_stop(capture), "the capture");
    open_world_destroy(game);
    return 0;
}

const command frames_command = {"frames", "Measure a whole game's slowest frames, beside a busy thread",
                                "Usage: volley-bench frames [OPTIONS]\n\n"
                                "  --frames N   Default: 2000\n"
                                "  --threads N  Of the pool. Default: the cores that this process may use\n"
                                "  --idle       With no busy thread\n"
                                "  --capture    While a capture keeps the last 120 frames\n"
                                "  --quick      A small world, and 60 frames\n\nExample:\n  volley-bench frames\n",
                                run};
