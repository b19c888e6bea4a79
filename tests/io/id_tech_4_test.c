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

Test(id_tech_4, a_map_with_no_cm_loads_from_its_brushes_and_patches) {
    cr_assert_eq(shell("mkdir maps && cp \"$SAMPLES\"/yard.map maps && zip -r yard.pk4 maps"), 0);
    for (int packed = 0; packed < 2; packed++) {
        assert_loads(packed ? "yard.pk4" : "maps/yard.map", VOLLEY_SCENE_AREAS);
        cr_assert(drop_at(0, 0, 2).fraction == 0.5f && drop_at(64, 1, 2).fraction == 0.375f);
        cr_assert(drop_at(20, 0, 1).fraction == 0.5f && drop_at(20, 0, 2).outcome == VOLLEY_CLEAR, "glass");
        cr_assert_eq(drop_at(40, 0, 0).outcome, VOLLEY_CLEAR, "a portal");
        cr_assert_eq(drop_at(100, 0, 1).fraction, 0.375f);
    }
    check_keep(SAMPLES "/keep.map");
    write_text("quake.map",
               "{\n\"classname\" \"worldspawn\"\n{\n( 0 0 0 ) ( 1 0 0 ) ( 0 1 0 ) stone 0 0 0 1 1\n}\n}\n");
    assert_refused("quake.map", "only id Tech 4's maps");
}

// The model "e" is a square of 8 at z = 0, on a brush that is 4 deep.
static void write_level(const char *brush_contents, const char *keys) {
    char text[2048];
    (void)snprintf(
        text, sizeof text,
        "CM \"1.00\" 0 collisionModel \"worldMap\" { } collisionModel \"e\" {\n"
        "vertices { 4 (-4 -4 0) (4 -4 0) (4 4 0) (-4 4 0) } edges { 5 (0 0) 0 0 (0 1) 0 1 (1 2) 0 1 (2 3) 0 1 (3 0) 0 "
        "1 }\n"
        "polygons { 4 (1 2 3 4) (0 0 1) 0 (-4 -4 0) (4 4 0) \"textures/town/pane\" }\n"
        "brushes { 6 { (-1 0 0) 4 (1 0 0) 4 (0 -1 0) 4 (0 1 0) 4 (0 0 -1) 4 (0 0 1) 0 } (-4 -4 -4) (4 4 0) \"%s\" } }",
        brush_contents);
    write_text("maps/a.cm", text);
    (void)snprintf(text, sizeof text,
                   "Version 2 { } { \"name\" \"e\" \"model\" \"e\" \"classname\" \"func_static\" %s }", keys);
    write_text("maps/a.map", text);
    assert_loads("maps/a.cm", 0);
}

Test(id_tech_4, a_face_has_the_contents_of_its_brush) {
    cr_assert_eq(shell("mkdir maps"), 0);
    write_level("solid", "");
    cr_assert(drop_at(0, 0, 0).contents == 1);
    write_level("playerclip,monsterclip", "");
    cr_assert(drop_at(0, 0, 0).contents == 24);
}

Test(id_tech_4, entities_are_as_the_engine_spawns_them) {
    const struct {
        const char *keys;
        float x, height; // Of the hit, if there are contents
        uint32_t contents;
    } cases[] = {{"\"noclipmodel\" \"1\""},
                 {"\"inline\" \"1\""},
                 {"\"clipmodel_contents\" \"0\""},
                 {"\"rotation\" \"0 0 0 0 0 0 0 0 0\""},
                 {"\"clipmodel_contents\" \"24\"", 0, 0, 24},
                 {"\"classname\" \"info_tdm_objective_location\"", 0, 0, 1 << 12},
                 {"\"classname\" \"func_plat\" \"height\" \"6\"", 0, -6, 3},
                 {"\"origin\" \"50 0\"", 50, 0, 3},
                 {"\"rotation\" \"1 0 0.5 0 1 0 0 0 1\"", 2, 1, 3},
                 {"\"rotation\" \"-1 0 0.5 0 1 0 0 0 1\"", 2, -1, 3},
                 {"\"rotation\" \"0.7071 0.7071 0 -0.6645 0.6645 0.342 0.2418 -0.2418 0.9397\"", 0, 0, 3},
                 {"\"mins\" \"8 -1 0\" \"maxs\" \"9 1 5\"", 8.5f, 5, 1}};
    cr_assert_eq(shell("mkdir maps"), 0);
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        write_level("solid,opaque", cases[i].keys);
        volley_hit hit = drop_at(cases[i].x, 0, 0);
        cr_assert_eq(hit.contents, cases[i].contents, "%s", cases[i].keys);
        cr_assert(hit.point.z > cases[i].height - 1e-3f && hit.point.z < cases[i].height + 1e-3f, "%s", cases[i].keys);
    }
    write_level("solid,opaque", "\"rotation\" \"1 0 0.5 0 1 0 0 0 1\"");
    assert_prints("printf 'x,y,z\\n2,0,0.9\\n2,0,1.1\\n' | volley locate maps/a.cm - | cut -d, -f3",
                  "contents\n3\n0\n");
}

Test(id_tech_4, props_are_found_beside_the_map_or_in_its_archive) {
    cr_assert_eq(shell("mkdir maps Models && cp \"$SAMPLES\"/slab.* Models"), 0);
    write_level(
        "solid",
        "} { \"model\" \"models\\Slab.ase\" \"origin\" \"20 0 0\" } { \"model\" \"models/slab.ase\" \"origin\" \"30 0 "
        "1\" }"
        "{ \"model\" \"models/slab.lwo\" \"origin\" \"40 0 0\" } { \"name\" \"urn\" \"model\" \"models/gone.lwo\"");
    cr_assert_eq(shell("zip -r a.pk4 maps Models"), 0);
    for (int packed = 0; packed < 2; packed++) {
        assert_loads(packed ? "a.pk4" : "maps/a.cm", 0);
        cr_assert(drop_at(20.5f, 0.5f, 2).point.z == 1 && drop_at(30.5f, 0.5f, 2).point.z == 2);
        // The LightWave file's triangle faces along its z, which is the level's y.
        cr_assert_eq(trace_scene((volley_vec3){40.5f, 5, 0.5f}, (volley_vec3){40.5f, -5, 0.5f}, 2).point.y, 1);
        cr_assert(strstr(volley_scene_note(scene, 0), "\"urn\": its model \"models/gone.lwo\"") &&
                  !volley_scene_note(scene, 1));
    }
}
