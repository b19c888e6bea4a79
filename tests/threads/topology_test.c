#include "checks.h"
#include "core/memory.h"
#include "digest.h"
#include "threads/topology.h"
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static void put(const char *path, const char *text) {
    FILE *file = fopen(path, "w");
    cr_assert(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

Test(topology, the_tightest_quota_counts) {
    char folder[] = "/tmp/volley-quota-XXXXXX";
    cr_assert(mkdtemp(folder) && chdir(folder) == 0 && mkdir("a", 0700) == 0 && mkdir("a/b", 0700) == 0 &&
              mkdir("cpu", 0700) == 0);
    put("groups", "0::/a/b\n");
    put("a/b/cpu.max", "max 100000\n");
    cr_assert_eq(vl_cpu_quota(folder, "groups"), UINT32_MAX);
    put("a/cpu.max", "350000 100000\n");
    cr_assert_eq(vl_cpu_quota(folder, "groups"), 3);
    put("groups", "5:cpuset:/a\n4:cpu,cpuacct:/docker/1\n");
    put("cpu/cpu.cfs_quota_us", "50000\n");
    put("cpu/cpu.cfs_period_us", "100000\n");
    cr_assert_eq(vl_cpu_quota(folder, "groups"), 1);
    const char *made[] = {"groups", "a/b/cpu.max", "a/cpu.max", "cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us", "a/b",
                          "a",      "cpu",         folder};
    for (size_t i = 0; i < sizeof made / sizeof *made; i++)
        cr_assert_eq(remove(made[i]), 0);
}

#if HAS_HWLOC
Test(topology, pinned_workers_give_the_same_answers) {
    model *scene = model_create(3, 10, NULL);
    const volley_view *in = model_fill(scene, 40);
    uint64_t expected = digest_queries(scene, in, NULL, 1, 3000, false);
    for (volley_pinning pinning = VOLLEY_PIN_COMPACT_CORES; pinning <= VOLLEY_PIN_SCATTERED_THREADS; pinning++) {
        volley_workers_desc workers = {.size = sizeof workers, .thread_count = 2 * pinning - 1, .pinning = pinning};
        volley_batch *batch;
        MUST(volley_batch_create(&(volley_batch_desc){.size = sizeof(volley_batch_desc), .workers = &workers}, &batch));
        cr_assert_eq(digest_queries(scene, in, batch, 1, 3000, false), expected);
        volley_batch_destroy(batch);
    }
    volley_view_release(in);
    model_destroy(scene);
}
Test(topology, pinning_on_four_sockets) {
    setenv("HWLOC_SYNTHETIC", "package:4 core:4 pu:2", 1);
    const uint32_t expected[][6] = {[VOLLEY_PIN_COMPACT_CORES] = {0, 2, 4, 6, 8, 0},
                                    {0, 1, 2, 3, 4, 16},
                                    {0, 8, 16, 24, 2, 0},
                                    {0, 8, 16, 24, 2, 1}};
    volley_allocator allocator;
    MUST(vl_choose_allocator(NULL, &allocator));
    for (volley_pinning pinning = VOLLEY_PIN_COMPACT_CORES; pinning <= VOLLEY_PIN_SCATTERED_THREADS; pinning++) {
        placement *seats;
        MUST(vl_placement_create(&allocator, pinning, 17, &seats));
        for (uint32_t i = 0; i < 6; i++)
            cr_assert_eq(vl_placement_processor(seats, i < 5 ? i : 16), expected[pinning][i], "pinning %d, thread %u",
                         pinning, i);
        vl_placement_destroy(&allocator, seats);
    }
}
#endif
