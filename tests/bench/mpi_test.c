// volley-mpi on this machine's loopback.
#include "files.h"

#include <stdlib.h>

#ifdef MPI_LAUNCHER
static void set_up(void) {
    enter_scratch_folder();
    // Tests run side by side, and each launcher needs a folder of its own.
    write_text("ranks", "TMPDIR=$PWD exec " MPI_LAUNCHER
                        " --allow-run-as-root --oversubscribe --bind-to none --mca pml ob1 --mca btl self,vader --mca "
                        "oob_tcp_if_include lo --mca plm isolated -n \"$@\"");
    cr_assert_eq(shell("chmod +x ranks && cp \"$SAMPLES/rooms.json\" s.json && "
                       "{ echo 'x0;y0;z0;x1;y1;z1;radius'; seq 40000 | sed 's/.*/0,&;1;3;9;0,&;-1;0,25/; 5~7s/0,25$//; "
                       "30000s/3;9/nan;9/'; } >q.csv"),
                 0);
}

TestSuite(mpi, .init = set_up, .fini = leave_scratch_folder);

Test(mpi, the_same_bytes_on_one_to_three_ranks) {
    assert_prints("volley trace s.json q.csv >one && for n in 1 2 3; do ./ranks $n volley-mpi trace s.json q.csv "
                  "--threads $((4 - n)) -o many && cmp one many || exit 1; done; wc -l <many",
                  "40001\n");
    assert_prints(
        "volley trace s.json q.csv --any >one && ./ranks 2 volley-mpi trace s.json - --any <q.csv | cmp - one", "");
    cr_assert(strstr(read_text("err"), "volley-mpi: warning: standard input: 1 of 40000 rows are invalid"));
    assert_prints("head -n 1 q.csv | ./ranks 3 volley-mpi trace s.json - --any", "id,status\n");
}

Test(mpi, an_error_gives_one_message_and_no_output) {
    write_text("kept", "old");
    assert_fails("echo '1;2;3;4;five;6' >>q.csv; ./ranks 3 volley-mpi trace s.json q.csv", 1,
                 "line 40002, column y1: 'five'");
    cr_assert_str_empty(read_text("out"));
    assert_fails("./ranks 2 volley-mpi trace s.json q.csv -o kept", 1, "line 40002");
    assert_fails("./ranks 1 volley-mpi trace s.json q.csv -o kept : -n 1 volley-mpi trace none.json q.csv", 1,
                 "none.json: No such file or directory (on rank 1)");
    assert_fails("sed 's/5, 8, 2/5, 8, 3/' s.json >old.json; ./ranks 1 volley-mpi trace s.json q.csv -o kept : -n 1 "
                 "volley-mpi trace old.json q.csv",
                 1, "s.json is not the same on rank 1");
    assert_prints("cat kept*; ./ranks 3 volley-mpi trace none.json q.csv 2>&1 | grep -c none.json", "old1\n");
}

Test(mpi, a_killed_study_resumes_on_other_ranks) {
    cr_assert_eq(shell("echo \"{\\\"seed\\\": [$(seq -s, 600)], \\\"batch\\\": 256, \\\"frames\\\": 4}\" >study.json"),
                 0);
    assert_prints(
        "./ranks 2 sh -c 'echo $$ >>pids; exec volley-mpi study study.json -o r' & until [ \"$(cat r/results.csv | wc "
        "-l)\" -gt 3 ]; do :; done; kill -9 $(cat pids); wait; test $(wc -l <r/results.csv) -lt 601",
        "");
    assert_prints(
        "./ranks 3 volley-mpi study study.json -o r && ./ranks 1 volley-mpi study study.json -o alone && for run in r "
        "alone; do cut -d, -f2,26 $run/results.csv | sort >$run.txt; done && cmp r.txt alone.txt && wc -l <r.txt",
        "601\n");
    cr_assert(!HAS_HWLOC || strstr(read_text("err"), "share cores"));
}
#endif
