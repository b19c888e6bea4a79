// Doom 3 levels, on their own and in archives.
#include "files.h"

#include <stdio.h>

TestSuite(id_tech_4, .init = enter_scratch_folder, .fini = leave_scratch_folder);

static volley_hit drop_at(float x, float y, uint32_t mask) {
    return trace_scene((volley_vec3){x, y, 8}, (volley_vec3){x, y, -8}, mask);
}

static void check_keep(const char *path) {
    assert_loads(path, VOLLEY_SCENE_AREAS);
    cr_assert(drop_at(1, 0, 2).fraction == 0.5f && volley_scene_area_count(scene) == 2);
    cr_assert_eq(trace_scene((volley_vec3){1, 0, -8}, (volley_vec3){1, 0, 8}, 0).outcome, VOLLEY_CLEAR);
    cr_assert(drop_at(25, 0, 1).outcome == VOLLEY_CLEAR &&
              drop_at(25, 0, volley_scene_contents_bits(scene, "monsterclip")).outcome == VOLLEY_HIT);
    cr_assert(drop_at(105, 0, 1).outcome == VOLLEY_CLEAR && drop_at(100, 5, 1).fraction == 0.375f);
    cr_assert_str_eq(volley_scene_object_name(scene, drop_at(100, 5, 1).object.index), "hatch");
    cr_assert(strstr(volley_scene_note(scene, 0), "skipped \"lamp\""));
}

Test(id_tech_4, polygons_entities_and_areas) {
    check_keep(SAMPLES "/keep.cm");
    assert_prints("printf 'x,y,z\\n-1,0,1\\n1,0,1\\n1,0,-1\\n' | volley locate \"$SAMPLES/keep.cm\" -",
                  "id,area,contents\n0,0,0\n1,1,0\n2,-1,3\n");
    assert_prints("volley route \"$SAMPLES/keep.cm\" --from -3,0,0.5 --to 3,0,0.5 | cut -d, -f1,3",
                  "rank,areas\n1,0 1\n");
    cr_assert_eq(shell("cp \"$SAMPLES/keep.cm\" ."), 0);
    assert_loads("keep.cm", 0);
    cr_assert(strstr(volley_scene_note(scene, 0), "no .map"));
}

Test(id_tech_4, a_cut_file_is_refused) {
    char whole[2048];
    (void)snprintf(whole, sizeof whole, "%s", read_text(SAMPLES "/keep.cm"));
    for (size_t size = 0; size < (size_t)(strstr(whole, "collisionModel \"hatch") - whole) - 1; size++) {
        write_bytes("cut.cm", whole, size);
        assert_refused("cut.cm", "cut.cm: line ");
    }
}

Test(id_tech_4, a_fault_after_the_last_block_is_refused) {
    cr_assert_eq(shell("cp \"$SAMPLES\"/keep.* . && echo '\"' >>keep.proc"), 0);
    cr_assert(load_scene("keep.cm", VOLLEY_SCENE_AREAS) == VOLLEY_ERROR_FORMAT && !scene &&
              strstr(load_message, "closing quote"));
}

Test(id_tech_4, archives) {
    cr_assert_eq(shell("mkdir maps && cp \"$SAMPLES\"/keep.[cmp]* maps && zip -r0 one.pk4 maps && cp maps/keep.cm "
                       "maps/Other.CM && zip -r two.PK4 maps"),
                 0);
    check_keep("one.pk4");
    check_keep("two.PK4:keep");
    assert_loads("two.PK4:maps/other.cm", 0);
    assert_refused("two.PK4", "several levels");
    cr_assert(strstr(load_message, "maps/keep.cm") && strstr(load_message, "maps/Other.CM"));
    assert_refused("two.PK4:moat", "no such level");
    cr_assert_eq(
        shell("LC_ALL=C sed 's/textures.wood/textures.wool/' one.pk4 >damaged.pk4 && head -c 900 one.pk4 >cut.pk4"), 0);
    assert_refused("damaged.pk4", "CRC");
    assert_refused("cut.pk4", "cut.pk4: it cannot be opened as an archive");
}
