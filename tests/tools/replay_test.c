// volley replay, and the commands that open a captured frame.
#include "files.h"
#include <math.h>
#include <stdio.h>

TestSuite(replay, .init = enter_scratch_folder, .fini = leave_scratch_folder);

Test(replay, a_stored_capture_gives_its_bits_and_leads_to_the_door) {
    assert_prints("cp \"$SAMPLES/stealth-1.vcap\" s.vcap && volley replay s.vcap --isa scalar --threads 2 --top 1 | "
                  "grep -Eo '^(frames|answers|the [a-z]* [a-z]*).*|observer 1'",
                  "frames: 26\nanswers that differ: 0\nthe slowest frames:\nthe dearest requests:\nobserver 1\n");
    assert_prints(
        "volley explain s.vcap --frame 6 --observer 1 --target 2 | grep -Eo 'as captured.*|entity 3.*mask' | tr -s ' '",
        "as captured: seen\nentity 3) enters 0.5950 exits 0.6050 pruned: not in the mask\n");
    assert_prints("for c in view map; do for f in 6 20; do volley $c s.vcap --frame $f -o - | cksum; done; done | sort "
                  "-u | wc -l",
                  "4\n");
    assert_fails("volley explain s.vcap --frame 1 --observer 1 --target 2", 1, "range or cone");
    assert_fails("volley explain s.vcap --frame 99 --request 0", 2, "--frame");
    assert_prints("volley replay \"$SAMPLES/queries-1.vcap\" | grep -E '^(calls|answers)'",
                  "calls: 22\nanswers that differ: 0\n");
    assert_fails("volley info s.vcap", 1, "is a capture");
    assert_fails("head -c -100 s.vcap >cut.vcap && volley replay cut.vcap | grep 'frames: 25'", 0, "cut short");
    assert_fails("echo text >t.vcap && volley replay t.vcap", 1, "unknown format");
}

static bool write_to_file(void *file, const void *bytes, size_t size) {
    return fwrite(bytes, 1, size, file) == size;
}

static bool is_fickle(void *calls, const volley_encounter *met) {
    (void)met;
    return ++*(int *)calls > 1;
}

Test(replay, names_the_first_answer_that_differs_and_explains_any_request) {
    FILE *file = fopen("c.vcap", "wb");
    const volley_view *view;
    volley_capture *capture;
    int calls = 0;
    assert_loads(SAMPLES "/rooms.json", 0);
    cr_assert(!volley_capture_start(
        volley_scene_world(scene), &(volley_capture_desc){sizeof(volley_capture_desc), write_to_file, file}, &capture));
    cr_assert(!volley_world_acquire_view(volley_scene_world(scene), &view));
    volley_callback callback = {sizeof callback, is_fickle, &calls};
    volley_ray ray = {{1, 1, 1}, {9, 1, 1}, 0, volley_with_callback((volley_filter){0}, &callback)};
    (void)volley_move_character(view, &(volley_move){{1, 1, 1}, {5, 0, 0}, .volume = volley_sphere_volume(0.5f)});
    (void)volley_raycast(view, (volley_vec3){1, 1, 1}, (volley_vec3){1, 0, 0}, INFINITY, 0);
    cr_assert(volley_ray_is_clear(view, &ray) && !volley_ray_is_clear(view, &ray));
    volley_view_release(view);
    cr_assert(!volley_capture_stop(capture) && fclose(file) == 0);
    cr_assert_eq(shell("volley replay c.vcap"), 1);
    cr_assert(strstr(read_text("out"), "the first answer that differs: frame 0, request 3 (any rays)") &&
              strstr(read_text("out"), "request 0 (moves)"));
    assert_prints("for r in 0 1 2; do volley explain c.vcap --request $r | grep -Eo '^result: [a-z]*'; done",
                  "result: hit\nresult: hit\nresult: clear\n");
}
