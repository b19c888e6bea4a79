// volley-bench study and report. These check rows and answers, never times.
#include "files.h"
#include "statistics.h"
#include "study/rows.h"
#include <math.h>
#include <stdio.h>

static void set_up(void) {
    enter_scratch_folder();
    write_text("s.json",
               "{\"name\": \"<i>&\", \"workload\": [\"sight\", \"box-short\"], \"batch\": [64, 128], \"isa\": "
               "[\"scalar\", \"best\", \"neon\", \"sse2\"], \"threads\": [1, 1000], \"frames\": 2, \"repeats\": 2}");
}

TestSuite(study, .init = set_up, .fini = leave_scratch_folder);

#define EACH_POINT_ONCE(files, count)                                                                                  \
    assert_prints("cat " files " | grep -v '^study' | cut -d, -f2 | sort -n >points; seq 0 " #count                    \
                  " | head -n -1 | cmp - points",                                                                      \
                  "")

Test(study, runs_or_skips_each_point) {
    assert_prints("volley-bench study s.json --dry-run | cut -d, -f13 | sort | uniq -c | tr -s ' '",
                  " 12 planned\n 20 skipped\n 1 status\n");
    cr_assert(strstr(read_text("err"), "32 points, in about"));
    cr_assert_eq(shell("volley-bench study s.json -o deep/r"), 0, "%s", read_text("err"));
    EACH_POINT_ONCE("deep/r/results.csv", 32);
    // One hash for each workload and batch, whatever the instruction set.
    assert_prints("grep ,ok, deep/r/results.csv | cut -d, -f4,6,26 | sort | uniq -c | cut -c1-7 | tr -d ' \\n'",
                  "3333");
    assert_prints("grep -c 'skipped,this CPU lacks the instruction set' deep/r/results.csv; cat deep/r/machine-*.json "
                  "| grep -cE '\"(cpu|commit|compiler|flags)\"'",
                  "8\n4\n");
}

Test(study, faults_come_before_anything_runs) {
    const char *const cases[][2] = {{"{\"thread\": 2}", "unknown key \"thread\""},
                                    {"{\"threads\": [1, 0]}", "\"threads\" has 0"},
                                    {"{\"batch\": 1.5}", "whole number"},
                                    {"{\"isa\": \"avx\"}", "\"avx\""},
                                    {"{\"sectors\": 1000}", "power of two"},
                                    {"{\"seed\": []}", "\"seed\""},
                                    {"{\"seed\": [1, 1]}", "only once"},
                                    {"{\"engine\": \"bullet\"}", "bullet"},
                                    {"{\"level\": [\"town\", \"none.tri\"]}", "none.tri: No such file"},
                                    {"{\"workload\": \"crowd\", \"objects\": 1000000}", "fewer \"frames\""},
                                    {"{\n,", "line 2"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        write_text("bad.json", cases[i][0]);
        assert_fails("volley-bench study bad.json -o r", 1, cases[i][1]);
    }
    assert_fails("volley-bench study s.json -o r --shard 3/2", 2, "--shard");
    cr_assert_neq(shell("ls r"), 0);
}

Test(study, a_killed_study_resumes) {
    cr_assert_eq(shell("echo \"{\\\"seed\\\": [$(seq -s, 600)], \\\"batch\\\": 256, \\\"frames\\\": 4}\" >long.json"),
                 0);
    assert_prints("volley-bench study long.json -o r & until [ \"$(cat r/results.csv | wc -l)\" -gt 3 ]; do :; done; "
                  "kill -9 $!; wait; test $(wc -l <r/results.csv) -lt 601",
                  "");
    assert_prints("truncate -s -20 r/results.csv && volley-bench report r | grep -c 'of 600 points' && volley-bench "
                  "study long.json -o r",
                  "1\n");
    EACH_POINT_ONCE("r/results.csv", 600);
    assert_prints("awk -F, '{print NF}' r/results.csv | uniq | wc -l", "1\n");
    assert_fails("cp r/results.csv kept; volley-bench study s.json -o r", 1, "a different study");
    assert_prints("volley-bench study long.json -o r && cmp kept r/results.csv", "");
}

Test(study, a_changed_level_is_a_different_study) {
    write_text("own.json", "{\"level\": \"=a,b.json\", \"workload\": \"random-any\", \"batch\": 64, \"frames\": 1}");
    write_text("=a,b.json",
               "{\"objects\": [{\"box\": [900, 900, 1]}, {\"hull\": [[0,0,0], [99,0,0], [0,99,0], [0,0,99]]}]}");
    assert_prints("volley-bench study own.json -o r && grep -c \"\\\"'=a,b.json\\\".*,ok,\" r/results.csv", "1\n");
    assert_fails("sed -i s/99/98/ =a,b.json; volley-bench study own.json -o r", 1, "has changed");
}

Test(study, shards_merge_and_runs_compare) {
    cr_assert_eq(shell("for i in 1 2 3; do volley-bench study s.json -o shard$i --shard $i/3 || exit 1; done"), 0);
    EACH_POINT_ONCE("shard*/results*.csv", 32);
    assert_prints(
        "volley-bench report shard1 shard2 shard3 -o a.html && grep -oE '[0-9]+ of 32 points|<h[12]>[^<]*' a.html",
        "<h1>&#60;i&#62;&#38;\n32 of 32 points\n<h2>Cost against batch size\n<h2>Instruction sets\n<h2>All points\n");
    assert_prints("grep -c '<svg' a.html; grep -cE '<script|src=|href=.http' a.html || :", "4\n0\n");
    // A second run in which point 0 took far longer.
    assert_prints(
        "mkdir after && cp shard1/plan.json shard*/results* after && sed -Ei "
        "'s/^([^,]*,0,.*,)[^,]*(,[^,]*,[^,]*,2)$/\\19e18\\2/' "
        "after/results*.csv && "
        "volley-bench report shard1 shard2 shard3 after | grep -oE '[0-9]+ of the [0-9]+ points|slower|faster<'",
        "1 of the 12 points\nslower\n");
    assert_fails("volley-bench report after after after", 1, "third run");
}

static void copy_study_of_release_1_1(void) {
    assert_prints("cp -r $SAMPLES/study-1 r && mv r/old.json r/hill.json .", "");
}

// It has the first 3 of 6 rows, in the columns of release 1.0.
Test(study, a_folder_of_version_1_resumes_under_its_own_id) {
    copy_study_of_release_1_1();
    assert_prints("volley-bench study old.json -o r && cut -d, -f1 r/results.csv | uniq -c | tr -d ' '",
                  "1study\n6fbe591b9003cb52e\n");
    assert_prints("awk -F, '{print NF}' r/results.csv | uniq && tail -n 3 r/results.csv | cut -d, -f26", "42\n\n\n\n");
    // A new folder traces the level as it loads, and the town's requests are still those of the old one.
    assert_prints(
        "volley-bench study old.json -o new && grep -c '\"version\": 2' new/plan.json && volley-bench report "
        "r new | grep -c 'of the 6 points' && grep -hE ',town,(sight|crowd),' r/results.csv new/results.csv | "
        "cut -d, -f26 | uniq",
        "1\n1\nxb2943b79762a95c4\n");
}

Test(study, only_an_old_folder_of_the_same_values_lends_its_id) {
    copy_study_of_release_1_1();
    assert_fails("sed 's/64/65/' old.json >other.json && volley-bench study other.json -o r", 1, "a different study");
    assert_fails("sed 's/{/{\"version\": 1, /' old.json >one.json && volley-bench study one.json -o new && "
                 "sed -i 's/64,48/64,49/' hill.json && volley-bench study one.json -o new",
                 1, "one of its levels has changed");
}

Test(study, runs_the_workloads_of_games) {
    write_text("game.json",
               "{\"workload\": [\"sight-update\", \"sight-batch-8\", \"sight-moved\"], \"objects\": 20, \"batch\": "
               "128, \"frames\": 2, \"repeats\": 1, \"engine\": [\"volley\", \"embree\", \"embree-cached\"]}");
    assert_prints("volley-bench study game.json -o r && grep -c ',volley,ok,' r/results.csv", "3\n");
    assert_prints("awk -F, '$14 == \"ok\" && ($13 ~ /cached/) != ($16 ~ /cached/)' r/results.csv", "");
}

Test(study, edited_results_are_read_and_never_lose_a_row) {
    write_text("e.json", "{\"workload\": \"random-any\", \"batch\": [64, 128, 256], \"frames\": 1, \"repeats\": 2}");
    cr_assert_eq(shell("volley-bench study e.json -o r"), 0);
    const char *const edits[] = {"cat",
                                 "sed 's/$/\\r/'",
                                 "tr '\\n' '\\r'",
                                 "head -c -1",
                                 "sed '1s/^/\\xef\\xbb\\xbf/'",
                                 "iconv -t UTF-16",
                                 "sed 's/,/;/g; s/\\([0-9]\\)\\.\\([0-9]\\)/\\1,\\2/g'",
                                 "tr , '\\t'",
                                 "sed '1s/$/,my note/'",
                                 "sed '2,$s/^[^,]*/1.2E+15/'",
                                 "awk -F, -v OFS=, '{ first = $1; $1 = $3; $3 = first; print }'",
                                 "sed '2i,,,'",
                                 "sed '$a,,mean,12'"};
    for (size_t i = 0; i < sizeof edits / sizeof *edits; i++) {
        char line[1024];
        (void)snprintf(line, sizeof line,
                       "rm -rf e; cp -r r e; sed 3d r/results.csv | %s >saved; cp saved e/results.csv; volley-bench "
                       "study e.json -o e 2>&1 | grep -c ' 1 points added' && "
                       "head -c $(wc -c <saved) e/results.csv | cmp - saved && volley-bench report r e | grep -c 'of "
                       "the 3 points in common'",
                       edits[i]);
        assert_prints(line, "1\n1\n");
    }
}

// The times are made up: each point has its own, with 4% of noise. The machine's drift shows in the yardstick too.
static void write_run(const char *folder, double slowdown, double drift, generator *random) {
    char path[64];
    (void)snprintf(path, sizeof path, "mkdir -p %s", folder);
    cr_assert_eq(shell(path), 0);
    (void)snprintf(path, sizeof path, "%s/results.csv", folder);
    FILE *file = fopen(path, "w");
    (void)fputs("study," POINT_COLUMNS ",repeats,mean_us,low_us,high_us,best_us,deviation,yardstick_us\n", file);
    for (int point = 0; point < 60; point++) {
        double time = drift * (100 + point) * (point < 20 ? slowdown : 1) * (1 + random_between(random, -0.07f, 0.07f));
        (void)fprintf(file, "s,%d,town,w%d,0,64,,%d,4096,best,1,none,volley,3,%f,%f,%f,%f,0.07,%f\n", point, point / 20,
                      point, time, time, time, time, 100 * drift);
    }
    cr_assert_eq(fclose(file), 0);
}

Test(study, noise_is_no_change_and_a_slowdown_of_one_workload_is_found) {
    generator random = {5};
    write_run("before", 1, 1, &random);
    for (int trial = 0; trial < 10; trial++) {
        write_run("same", 1, 0.8 + 0.05 * trial, &random);
        write_run("slow", 1.15, 0.9 + 0.012 * trial, &random);
        assert_prints("volley-bench report before same --fail-if-slower -o a.html && grep -c '<p>0 of the 60 "
                      "points.*and 0 of 4 groups' a.html",
                      "1\n");
        assert_fails("volley-bench report before slow --fail-if-slower -o a.html", 1, "slower");
    }
    assert_prints("volley-bench report slow before --fail-if-slower | grep -c '<td>w0</td><td>20<.*faster'", "1\n");
    cr_assert(fabs(student_t(0.05, 1) - 12.706) < 1e-3 && fabs(student_t(0.05, 4) - 2.776) < 1e-3 &&
              fabs(student_t(0.001, 29) - 3.659) < 1e-3);
}

Test(study, a_capture_is_a_workload) {
    write_text(
        "c.json",
        "{\"level\": \"s.vcap\", \"workload\": [\"capture\", \"capture-any\", \"capture-sweeps\"], \"repeats\": 2}");
    assert_prints(
        "cp $SAMPLES/stealth-1.vcap s.vcap && volley-bench study c.json -o r && cut -d, -f4,14,17 r/results.csv",
        "workload,status,frames\ncapture,ok,26\ncapture-any,ok,21\ncapture-sweeps,skipped,0\n");
    assert_prints("volley-bench compare s.vcap --csv --passes 1 | grep ,volley, | cut -d, -f2,9",
                  "capture,0\ncapture-any,0\n");
}
