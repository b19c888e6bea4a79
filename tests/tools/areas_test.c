// volley locate, route and --cull-areas.
#include "files.h"

static void set_up(void) {
    enter_scratch_folder();
    cr_assert_eq(shell("cp \"$SAMPLES/rooms.json\" s.json"), 0);
}

TestSuite(area_commands, .init = set_up, .fini = leave_scratch_folder);

Test(area_commands, locate_route_and_cull) {
    assert_prints("printf 'x,y,z\\n5,1,1\\n10,1,1\\n25,9,3\\n15,9,1\\n' | volley locate s.json -",
                  "id,area,contents\n0,A,3\n1,A,0\n2,B,0\n3,-1,0\n");
    assert_prints("volley route s.json --from 8,1,2 --to 25,1,2 -k 5 | cut -c 1-7 ", "rank,le\n1,17,A \n2,118.8\n");
    assert_prints("volley route s.json --from 8,1,2 --to 25,1,2 -k 5 --link-mask 1", "rank,length,areas\n1,17,A C B\n");
    assert_prints("volley route s.json --from 25,1,2 --to 8,1,2 -k 5", "rank,length,areas\n1,17,B C A\n");
    assert_prints("volley route s.json --from 8,1,2 --to 15,9,1", "rank,length,areas\n");
    write_text("q.csv", "x0,y0,z0,x1,y1,z1\n8,1,2,25,1,2\n8,1,2,15,1,2\n8,1,2,35,1,2\n");
    assert_prints("volley trace s.json q.csv --any", "id,status\n0,clear\n1,clear\n2,clear\n");
    assert_prints("volley trace s.json q.csv --any --cull-areas", "id,status\n0,hit\n1,clear\n2,clear\n");
    assert_fails("volley trace s.json q.csv --cull-areas", 2, "needs --any");
}

Test(area_commands, faults_are_named) {
    assert_fails("sed 's/\"A\", \"C\"/\"A\", \"D\"/' s.json >bad.json; volley info bad.json", 1,
                 "link 0: unknown area \"D\"");
    assert_fails("sed 's/\"name\": \"C\"/\"name\": \"A\"/' s.json >bad.json; volley info bad.json", 1,
                 "two areas are called \"A\"");
    assert_fails("sed 's/20, 2, /20, 0, /g; s/\"max\": .20, 0/\"max\": [20, 2/' s.json >bad.json; volley info bad.json",
                 1, "link 1, from \"C\" to \"B\"");
}

Test(area_commands, route_says_why_there_is_none) {
    write_text("s.json", "{\"objects\": [], \"areas\": [{\"name\": \"hall\", \"min\": [0, 0, 0], \"max\": [2, 2, 2]}, "
                         "{\"min\": [2, 0, 0], \"max\": [4, 2, 2]}],\n\"links\": [{\"from\": 0, \"to\": 1, \"open\": "
                         "false}], \"version\": 1}");
    assert_fails("volley route s.json --from 1,1,1 --to 3,1,1", 0, "no way is open from area hall to area 1");
    assert_fails("volley route s.json --from 1,1,1 --to 9,1,1", 0, "--to 9,1,1 is in no area");
    assert_fails("sed -i 's/\"links.*], //' s.json && volley route s.json --from 1,1,1 --to 3,1,1", 0, "has no links");
    cr_assert_str_eq(read_text("out"), "rank,length,areas\n");
}
