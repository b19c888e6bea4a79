// volley-bench compare. These check columns and answers, never times.
#include "engine.h"
#include "files.h"

#include <stdio.h>

TestSuite(compare, .init = enter_scratch_folder, .fini = leave_scratch_folder);

#define COMPARE "volley-bench compare --small --requests 256 --frames 4 --passes 1 --csv "

// A peer that was given other geometry or rules would be timed on other work, and the referee judges only Volley.
#define DIFFERING " >c.csv && awk -F, 'NR > 1 && $9 > 4' c.csv"

Test(compare, peers_answer_as_volley_does) {
    assert_prints(COMPARE
                  "--workload sight-moved --workload sight-filtered --workload sight-bodies --workload sight-update "
                  "--workload sight-batch-8 --workload sight-game --workload closest-props --workload lidar" DIFFERING,
                  "");
    assert_prints(
        COMPARE
        "$SAMPLES/keep.bsp $SAMPLES/keep.cm --workload sight --workload closest --workload sight-update" DIFFERING,
        "");
}

Test(compare, sight_has_a_ratio_for_each_kind_of_peer) {
    bool has_embree = false;
    for (const engine *const *family = engine_families; *family; family++)
        has_embree |= strncmp((*family)->name, "embree", 6) == 0;
    assert_prints(COMPARE "--workload sight --workload build >c.csv && head -1 c.csv",
                  "level,workload,engine,threads,median_us,p99_us,mean_us,ratio,differ,bytes,cached_ratio,blocked\n");
    assert_prints("awk -F, '$2 == \"build\" && $10 > 0 && $3 != \"embree-medium\" {print $3}' c.csv",
                  (has_embree ? "volley\nvolley-fast\nembree-high\n" : "volley\nvolley-fast\n"));
    assert_prints("awk -F, '$3 == \"embree-cached\" {print $11}' c.csv", (has_embree ? "1.00\n" : ""));
}

Test(compare, the_help_lists_every_workload) {
    cr_assert_eq(shell("volley-bench compare --help | tr -s ',: \\n' ' '"), 0);
    for (const workload_spec *spec = workload_specs; spec->name; spec++) {
        char word[64];
        (void)snprintf(word, sizeof word, " %s ", spec->name);
        cr_assert(strstr(read_text("out"), word), "%s", spec->name);
    }
    assert_fails("volley-bench compare --workload sigh", 2, "unknown workload");
    assert_fails("volley-bench compare --engine volley-col", 2, "no engine 'volley-col'");
    assert_fails("volley-bench compare --units-per-metre 0", 2, "--units-per-metre");
}
