#include "files.h"

#include <errno.h>
#include <jansson.h>
#include <math.h>

TestSuite(scene_file, .init = enter_scratch_folder, .fini = leave_scratch_folder);

Test(scene_file, every_shape_at_its_pose) {
    const float triangle[9] = {-1, -1, 1, 1, -1, 1, 0, 1, 1};
    cr_assert_eq(shell("mkdir -p scenes/parts"), 0);
    write_bytes("scenes/parts/one.tri", triangle, sizeof triangle);
    write_text("scenes/all.json",
               "{\"version\": 1, \"objects\": ["
               "{\"name\": \"ball\", \"sphere\": 0.5, \"scale\": [2, 2, 2]},"
               "{\"capsule\": [0.5, 0.5], \"position\": [10, 0, 0]},"
               "{\"box\": [1, 0.5, 3], \"scale\": [1, 2, 1], \"rotation\": [5, 0, 0, 5], \"position\": [20, 0, 0], "
               "\"contents\": 4294967295},"
               "{\"hull\": [[-1,-1,1], [1,-1,1], [0,1,1], [0,0,0]], \"position\": [30, 0, 0]},"
               "{\"mesh\": {\"vertices\": [[39,-1,1], [41,-1,1], [40,1,1]], \"triangles\": [[0,1,2]]}},"
               "{\"mesh\": \"parts/one.tri\", \"position\": [50, 0, 0]},"
               "{\"heightfield\": {\"spacing\": [2, 2], \"heights\": [[0,2,2], [0,2,2]], \"materials\": [[3, null]]}, "
               "\"position\": [59, -1, 0]},"
               "{\"sphere\": 99, \"contents\": 0}]}");
    assert_loads("scenes/all.json", 0);
    for (uint32_t i = 0; i < 7; i++) {
        volley_hit hit = trace_scene((volley_vec3){10 * (float)i, 0, 3}, (volley_vec3){10 * (float)i, 0, -1}, 1);
        cr_assert(hit.object.index == i && fabsf(hit.fraction - 0.5f) < 1e-6f && hit.material == (i == 6 ? 3 : 0),
                  "object %u", i);
    }
    cr_assert_eq(trace_scene((volley_vec3){62, 0, 3}, (volley_vec3){62, 0, -1}, 0).outcome, VOLLEY_CLEAR);
    cr_assert(strcmp(volley_scene_object_name(scene, 0), "ball") == 0 && !volley_scene_object_name(scene, 1));
}

Test(scene_file, faults_are_named) {
    const char *const cases[][2] = {
        {"{\"objects\": [{\"box\": [1, 1, 1], \"postion\": [0, 0, 0]}]}",
         "bad.json: object 0: unknown key \"postion\""},
        {"{\"objects\": [], \"lights\": []}", "unknown key \"lights\""},
        {"{\"objects\": [{\"sphere\": 1}", "bad.json: line 1"},
        {"{\"version\": 2, \"objects\": []}", "\"version\""},
        {"{\"objects\": [{\"sphere\": 1, \"box\": [1, 1, 1]}]}", "two shapes"},
        {"{\"objects\": [{\"name\": \"x\"}]}", "no shape"},
        {"{\"objects\": [{\"sphere\": -1}]}", "negative"},
        {"{\"objects\": [{\"box\": [1, 1]}]}", "3 numbers"},
        {"{\"objects\": [{\"sphere\": 1, \"scale\": [1, 2, 1]}]}", "equal magnitude"},
        {"{\"objects\": [{\"sphere\": 1, \"scale\": [0, 0, 0]}]}", "zero"},
        {"{\"objects\": [{\"sphere\": 1, \"rotation\": [0, 0, 0, 0]}]}", "\"rotation\""},
        {"{\"objects\": [{\"sphere\": 1, \"position\": [0, 0, 1e30]}]}", "limit"},
        {"{\"objects\": [{\"hull\": [[0,0,0], [1,0,0], [0,1,0], [1,1,0]]}]}", "flat"},
        {"{\"objects\": [{\"mesh\": {\"vertices\": [[0,0,0]], \"triangles\": [[0,0,1]]}}]}", "names vertex 1"},
        {"{\"objects\": [{\"heightfield\": {\"heights\": [[0,0], [0]]}}]}", "\"heights\""},
        {"{\"objects\": [{\"mesh\": \"missing.tri\"}]}", "missing.tri: No such file"},
        {"{\"objects\": [{\"level\": \"bad.json\"}]}", "cannot include"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        write_text("bad.json", cases[i][0]);
        assert_refused("bad.json", cases[i][1]);
    }
    write_bytes("cut.tri", (float[10]){0}, 40);
    assert_refused("cut.tri", "cut.tri: it is empty or cut short");
}

static size_t allocations_left;

static void *allocate_while_any_are_left(size_t size) {
    errno = allocations_left ? errno : ENOMEM;
    return allocations_left && allocations_left-- ? malloc(size) : NULL;
}

Test(scene_file, running_out_of_memory_is_named) {
    write_text("s.json", "{\"objects\": [{\"name\": \"a ball with a long name\", \"sphere\": 1}]}");
    json_set_alloc_funcs(allocate_while_any_are_left, free);
    size_t allowed = 0;
    for (; allocations_left = allowed, load_scene("s.json", 0) != VOLLEY_OK; allowed++)
        cr_assert(strstr(load_message, "s.json") && strstr(load_message, "memory"), "said: %s", load_message);
    cr_assert_gt(allowed, 5);
}
