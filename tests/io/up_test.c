// Files that have y up.
#include "files.h"

TestSuite(up, .init = enter_scratch_folder, .fini = leave_scratch_folder);

// A floor at y = 1, facing up, from z = -4 to 0.
#define FLOOR "v 0 1 0\nv 4 1 0\nv 0 1 -4\nf 1 2 3\n"

static void assert_floor_at(float x, float y, float z) {
    volley_hit hit = trace_scene((volley_vec3){x, y, z + 1}, (volley_vec3){x, y, z - 1}, 1);
    cr_assert(hit.fraction == 0.5f && hit.flags == 0, "at %g, %g: %g", x, y, hit.fraction);
}

Test(up, a_mesh_stands_upright_only_if_asked) {
    write_text("floor.obj", FLOOR);
    write_bytes("floor.tri", (const float[]){0, 1, 0, 4, 1, 0, 0, 1, -4}, 36);
    assert_loads("floor.obj", VOLLEY_SCENE_Y_UP);
    assert_floor_at(1, 2, 1);
    assert_loads("floor.tri", VOLLEY_SCENE_Y_UP);
    assert_floor_at(1, 2, 1);
    write_text("q.csv", "x0,y0,z0,x1,y1,z1\n1,2,2,1,2,0\n");
    assert_prints("for up in '' '--up y' '--up z'; do volley trace floor.obj q.csv --any $up | tail -n 1; done",
                  "0,clear\n0,hit\n0,clear\n");
    assert_fails("volley info floor.obj --up x", 2, "y or z");
}

Test(up, one_object_of_a_scene_file) {
    write_text("floor.obj", FLOOR);
    write_text("s.json", "{\"objects\": [{\"mesh\": \"floor.obj\"}, {\"mesh\": \"floor.obj\", \"up\": \"y\", "
                         "\"position\": [10, 0, 5], \"scale\": [1, 1, 2]}]}");
    assert_loads("s.json", 0);
    assert_floor_at(11, 2, 7);
    cr_assert_eq(trace_scene((volley_vec3){1, 2, 9}, (volley_vec3){1, 2, -9}, 1).outcome, VOLLEY_CLEAR);
    write_text("s.json", "{\"objects\": [{\"sphere\": 1, \"up\": 1}]}");
    assert_refused("s.json", "\"up\" needs");
}

Test(up, a_whole_scene_file) {
    write_text("floor.obj", FLOOR);
    write_text("s.json",
               "{\"up\": \"y\", \"objects\": [{\"box\": [1, 2, 3], \"position\": [0, 1, -10], \"scale\": [1, 2, 1]}, "
               "{\"mesh\": \"floor.obj\", \"position\": [20, 0, 0], \"rotation\": [0, 1, 0, 1]}, "
               "{\"heightfield\": {\"heights\": [[3, 3], [3, 3]]}, \"position\": [30, 1, 0]}], "
               "\"areas\": [{\"min\": [0, 0, -4], \"max\": [1, 9, -2]}]}");
    for (int by_flag = 0; by_flag < 2; by_flag++) {
        assert_loads("s.json", by_flag ? VOLLEY_SCENE_Y_UP : 0);
        assert_floor_at(0, 12.5f, 5);
        assert_floor_at(18, 1, 1);
        assert_floor_at(30.5f, 0.5f, 4);
        volley_area area;
        cr_assert_eq(
            volley_areas_locate(volley_scene_areas(scene), 1, VOLLEY_REPEAT((&(volley_vec3){0.5f, 3, 8})), &area),
            VOLLEY_OK);
        cr_assert_eq(area.index, 0);
        cr_assert_eq(shell("sed -i 's/\"up\": \"y\", //' s.json"), 0);
    }
}
