#include "files.h"

static void set_up(void) {
    enter_scratch_folder();
    write_text("s.json", "{\"objects\": [{\"name\": \"=floor\", \"box\": [8, 8, 0.5], \"position\": [0, 0, -0.5]}, "
                         "{\"sphere\": 1, \"position\": [4, 0, 1], \"contents\": 3}]}");
    write_text("q.csv", "x0,y0,z0,x1,y1,z1\n0,0,1,0,0,-1\n");
}

TestSuite(commands, .init = set_up, .fini = leave_scratch_folder);

Test(commands, trace_prints_each_status) {
    write_text("q.csv", "note,z1,y1,x1,z0,y0,x0,id,radius,mask\nhi,-1,0,0,1,0,0,\"a,b\",,\n,1,0,1,1,0,0,,,\n,1,0,4,1,0,"
                        "4,,,2\n,0,0,0,nan,0,0,-5,,\n,-1,0,0,3,0,0,@x,1,\n,-1,0,0,1,0,0,,,0\n");
    assert_prints("volley trace s.json q.csv", "id,status,fraction,x,y,z,nx,ny,nz,object,primitive,contents\n"
                                               "\"a,b\",hit,0.5,0,0,2.3841858e-07,0,0,1,'=floor,0,1\n"
                                               "1,clear,1,1,0,1,,,,,,\n"
                                               "2,inside,0,4,0,1,,,,1,0,3\n"
                                               "-5,invalid,,,,,,,,,,\n"
                                               "'@x,hit,0.5,0,0,1.0000005,0,0,1,'=floor,0,1\n"
                                               "5,clear,1,0,0,-1,,,,,,\n");
    cr_assert(strstr(read_text("err"), "1 of 6 rows are invalid"));
    assert_prints("volley trace s.json - --any --mask opaque <q.csv | tail -n +2 | cut -d, -f2 | tr '\\n' ' '",
                  "b\" clear hit invalid clear clear ");
}

Test(commands, near_and_sight) {
    write_text("p.csv", "id,x,y,z,radius\na,4,0,3,1\nb,4,0,3,3\nc,0,0,9,1\n");
    assert_prints("volley near s.json p.csv", "id,count,objects\na,1,1\nb,2,0 1\nc,0,\n");
    write_text("o.csv", "id,x,y,z,dx,dy,dz,fov,range\nall,0,0,1,,,,,\nahead,0,0,1,0,1,0,90,\nclose,0,0,1,,,,,2\n");
    write_text("t.csv", "id,x,y,z\nbehind ball,7,0,1\nnorth,0,5,1\nwest,-2,0,1\n");
    assert_prints("volley sight s.json o.csv t.csv", "observer,target\nall,north\nall,west\nahead,north\nclose,west\n");
}

Test(commands, help_info_and_demo) {
    assert_prints("for c in $(volley --help | sed -n 's/^  \\([a-z]*\\)   *[A-Z].*/\\1/p'); do volley $c --help | grep "
                  "-c '^Example'; done | sort -u",
                  "1\n");
    assert_prints("volley info s.json --isa scalar --threads 3 | grep -E '^(in use|workers|objects)'",
                  "in use: scalar\nworkers: 3\nobjects: 2\n");
    assert_prints("taskset -c 0 volley info | grep workers", "workers: 1\n");
    assert_prints("for n in 1 2; do volley demo --frames 5 --threads $n | grep '^Frame' | cksum; done | uniq | wc -l",
                  "1\n");
}

// Both are in metres. A wall across the floor hides some of the crates.
Test(commands, demo_runs_in_a_level) {
    write_text("open.json", "{\"objects\": [{\"box\": [40, 40, 1]}]}");
    write_text("wall.json", "{\"objects\": [{\"box\": [40, 40, 1]}, {\"box\": [0.01, 40, 9]}]}");
    assert_prints("seen() { volley demo $1 --frames 1 | sed -n 's/.*; \\([0-9]*\\) crates seen.*/\\1/p'; }; "
                  "[ $(seen wall.json) -gt 1000 ] && [ $(seen wall.json) -lt $(($(seen open.json) * 9 / 10)) ]",
                  "");
    write_text("none.json", "{\"objects\": []}");
    assert_fails("volley demo none.json", 1, "has no floor");
    assert_fails("volley demo open.json --save t.json", 2, "takes no SCENE");
}

Test(commands, wrong_usage_and_bad_input) {
    assert_fails("volley", 2, "no command");
    assert_fails("volley trace s.json", 2, "needs 2 files");
    assert_fails("volley trace s.json q.csv --an", 2, "unknown option '--an'");
    assert_fails("volley trace s.json q.csv --threads 0", 2, "--threads");
    assert_fails("volley trace s.json q.csv --mask jelly", 2, "jelly");
    assert_fails("volley trace s.json q.csv --isa neon && volley trace s.json q.csv --isa avx2", 1,
                 "lacks the instruction set");
    assert_fails("volley trace none.json q.csv", 1, "none.json");
    assert_fails("printf 'x0,y0,z0,x1,y1\\n' | volley trace s.json -", 1, "lacks the columns: z1");
    assert_fails("printf 'x0,y0,z0,x1,y1,z1\\r\\n\\r\\n0,0,1,0,zero,1\\r\\n' | volley trace s.json -", 1,
                 "standard input: line 3, column y1: 'zero' is not a number");
    assert_fails("printf 'x0,y0,z0,x1,y1,z1\\n0,0,1,0\\n' | volley trace s.json -", 1, "line 2, column y1");
}

Test(commands, output_is_whole_or_absent) {
    write_text("kept.csv", "old");
    assert_fails("{ cat q.csv; yes 0,0,1,0,0,-1 | head -n 50000; echo x; } | volley trace s.json - -o kept.csv", 1,
                 "line 50003");
    assert_fails("ulimit -f 8; { cat q.csv; yes 0,0,1,0,0,-1 | head -n 50000; } | volley trace s.json - -o kept.csv", 1,
                 "cannot write kept.csv");
    cr_assert_eq(shell("{ cat q.csv; yes 0,0,1,0,0,-1; } | timeout 0.5 volley trace s.json - -o kept.csv"), 124);
    assert_prints("cat kept.csv*", "old");
    assert_fails("volley trace s.json q.csv -o nowhere/new.csv", 1, "cannot write nowhere/new.csv");
    assert_fails("volley trace s.json q.csv >/dev/full", 1, "No space");
    assert_prints("volley trace s.json q.csv --any -o kept.csv && cat kept.csv", "id,status\n0,hit\n");
}

Test(commands, long_files_give_the_same_bytes_on_any_threads) {
    assert_prints(
        "{ cat q.csv; seq 60000 | sed 's/.*/0.&,0,3,4,0.&,-1/'; } >long.csv; for n in 1 2 5; do volley trace s.json "
        "long.csv --threads $n | cksum; done | uniq | wc -l; volley trace s.json long.csv --any | tail -n 1",
        "1\n60000,hit\n");
}

Test(commands, trace_gives_transmittance) {
    write_text("smoke.json",
               "{\"objects\": [{\"box\": [1, 1, 1], \"density\": 0.5}, {\"box\": [1, 1, 1], \"position\": [0, 4, 0]},"
               "{\"sphere\": 1, \"position\": [0, 8, 0], \"opacity\": 0.5}]}");
    write_text("rays.csv",
               "x0,y0,z0,x1,y1,z1\n-2,0,0,2,0,0\n-2,4,0,2,4,0\n-2,8,0,2,8,0\n-2,12,0,2,12,0\nnan,0,0,1,1,1\n");
    assert_prints("volley trace smoke.json rays.csv --transmittance",
                  "id,status,transmittance\n0,clear,0.36787945\n1,hit,0\n2,clear,0.25\n3,clear,1\n4,invalid,\n");
}
