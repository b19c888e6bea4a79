// Cooked scenes.
#include "files.h"
#include <stdio.h>

TestSuite(cooked_scene, .init = enter_scratch_folder, .fini = leave_scratch_folder);

static void expect_the_same(const char *source, const char *cooked) {
    char line[1024];
    write_text("points.csv", "x,y,z\n0,0,1\n4,4,2\n-4,4,2\n100,0,9\n");
    (void)snprintf(
        line, sizeof line,
        "ask() { volley trace $1 $SAMPLES/queries.csv --mask all && volley locate $1 points.csv && "
        "volley route $1 --from 4,4,1 --to -4,4,1 && volley info $1 | grep -v '^scene\\|^memory\\|^note'; }; "
        "ask $SAMPLES/%s >a && ask %s >b && cmp a b && grep -c ,hit, b",
        source, cooked);
    cr_assert(shell(line) == 0, "%s: %s%s", source, read_text("out"), read_text("err"));
}

Test(cooked_scene, every_command_gives_the_same_answers) {
    const char *sources[] = {"rooms.json", "keep.bsp", "keep.cm"};
    for (size_t i = 0; i < 3; i++) {
        char line[256];
        (void)snprintf(
            line, sizeof line,
            "volley cook $SAMPLES/%s -o a.volley && volley cook a.volley -o b.volley && cmp a.volley b.volley",
            sources[i]);
        assert_prints(line, "");
        expect_the_same(sources[i], "a.volley");
    }
}

// These files never change.
Test(cooked_scene, version_1_still_loads) {
    expect_the_same("rooms.json", "$SAMPLES/rooms-1.volley");
    expect_the_same("keep.bsp", "$SAMPLES/keep-1.volley");
}

Test(cooked_scene, damage_is_refused_by_name) {
    size_t size;
    assert_prints("cp $SAMPLES/keep.bsp .", "");
    assert_loads("keep.bsp", VOLLEY_SCENE_AREAS);
    cr_assert_eq(volley_scene_save(scene, NULL, 0, &size), VOLLEY_OK);
    char *bytes = malloc(size);
    cr_assert_eq(volley_scene_save(scene, bytes, size, &size), VOLLEY_OK);
    for (size_t at = 0; at < size; at += at < 200 ? 1 : 17) {
        volley_scene *loaded;
        cr_assert_eq(volley_scene_load_cooked(bytes, at, NULL, &loaded, NULL, 0), VOLLEY_ERROR_CUT_SHORT);
        bytes[at] ^= 4;
        cr_assert_neq(volley_scene_load_cooked(bytes, size, NULL, &loaded, NULL, 0), VOLLEY_OK, "byte %zu", at);
        bytes[at] ^= 4;
    }
    write_bytes("a.volley", bytes, size);
    assert_loads("a.volley", 0);
    cr_assert_str_eq(volley_scene_material(scene, 0, 0)->name, "stone");
    assert_fails("volley info a.volley --world-only", 1, "it is cooked");
    write_bytes("a.volley", bytes, size - 1);
    assert_refused("a.volley", "a.volley: cooked scene: the data is cut short");
    bytes[size - 40] ^= 1;
    write_bytes("a.volley", bytes, size);
    assert_refused("a.volley", "its checksum is wrong");
    bytes[8] = 3;
    write_bytes("a.volley", bytes, size);
    assert_refused("a.volley", "a newer format");
    free(bytes);
}
