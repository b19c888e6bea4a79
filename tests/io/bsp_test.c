// A Quake 3 level of the test's own making: a floor, a patch, a door and a trigger.
#include "files.h"
#include <math.h>
#include <stdio.h>

TestSuite(bsp, .init = enter_scratch_folder, .fini = leave_scratch_folder);

typedef struct level {
    char magic[4];
    int32_t version, lumps[17][2];
    char entities[256];
    struct {
        char name[64];
        int32_t surface, contents;
    } shaders[2];
    float planes[7][4];
    int32_t nodes[1][9], leaves[2][12], models[3][10], brushes[3][3], sides[18][2];
    float vertices[9][11];
    int32_t surfaces[1][26];
    struct {
        int32_t clusters, row_bytes;
        uint8_t rows[2][4];
    } visibility;
} level;

#define LUMP(member)                                                                                                   \
    { (int32_t) offsetof(level, member), (int32_t)sizeof made.member }

static level make_level(void) {
    level made = {
        {'I', 'B', 'S', 'P'},
        46,
        {LUMP(entities), LUMP(shaders), LUMP(planes), LUMP(nodes), LUMP(leaves), [7] = LUMP(models), LUMP(brushes),
         LUMP(sides), LUMP(vertices), [13] = LUMP(surfaces), [16] = LUMP(visibility)},
        "{\"classname\" \"worldspawn\"}\n{\"classname\" \"func_door\" \"model\" \"*1\" \"origin\" \"100 0 0\"}\n"
        "{\"classname\" \"trigger_hurt\" \"model\" \"*2\" \"origin\" \"200 0 0\"}\n{\"classname\" "
        "\"info_player_start\" \"origin\" \"1 2 3\"}",
        {{"stone", 0, 1}, {"water", 0, 0x20}},
        {{-1, 0, 0, 8}, {1, 0, 0, 8}, {0, -1, 0, 8}, {0, 1, 0, 8}, {0, 0, -1, 8}, {0, 0, 1, 0}, {1, 0, 0, 0}},
        {{6, -1, -2}},
        {{0, 0, 0, -99, -99, 99, 99, 99}, {1, 0, -99, -99, -99, 0, 99, 99}},
        {{[7] = 1, 0, 1}, {[8] = 1, 1}, {[8] = 2, 1}},
        {{0, 6, 0}, {6, 6, 0}, {12, 6, 0}},
        .surfaces = {{1, 0, 2, 0, 9, [24] = 3, 3}},
        .visibility = {2, 4, {{1}, {2}}}};
    for (int i = 0; i < 18; i++)
        made.sides[i][0] = i % 6;
    for (int i = 0; i < 9; i++) {
        int row = i / 3;
        made.vertices[i][0] = (float)(50 + i % 3 * 4);
        made.vertices[i][1] = (float)(row * 4);
        made.vertices[i][2] = i % 3 == 1 ? 4 : 0;
        made.vertices[i][5] = NAN;
    }
    return made;
}

static volley_hit drop_at(float x, uint32_t mask) {
    return trace_scene((volley_vec3){x, 1, 8}, (volley_vec3){x, 1, -8}, mask);
}

Test(bsp, brushes_patches_and_entities) {
    level made = make_level();
    write_bytes("a.bsp", &made, sizeof made);
    assert_loads("a.bsp", 0);
    cr_assert_eq(drop_at(0, 1).fraction, 0.5f);
    cr_assert(drop_at(54, 0x20).fraction == 0.375f && drop_at(54, 1).outcome == VOLLEY_CLEAR);
    cr_assert_str_eq(volley_scene_object_name(scene, drop_at(100, 1).object.index), "func_door*1");
    cr_assert(drop_at(200, 1).outcome == VOLLEY_CLEAR &&
              drop_at(200, volley_scene_contents_bits(scene, "Trigger")).outcome == VOLLEY_HIT);
    volley_vec3 eye, facing;
    cr_assert(volley_scene_spawn(scene, &eye, &facing) && eye.y == 2 && facing.x == 1);
    assert_loads("a.bsp", VOLLEY_SCENE_WORLD_ONLY | VOLLEY_SCENE_NO_PATCHES);
    cr_assert_eq(volley_scene_object_count(scene), 1);
    write_text("moved.json",
               "{\"objects\": [{\"level\": \"a.bsp\", \"position\": [0, 0, 4], \"rotation\": [0, 0, 1, 0]}]}");
    assert_loads("moved.json", 0);
    cr_assert_eq(drop_at(-100, 1).fraction, 0.25f);
}

Test(bsp, a_hit_has_the_surface_flags_of_its_side) {
    level made = make_level();
    made.shaders[1].surface = 0x1000;
    made.sides[5][1] = 1;
    write_bytes("a.bsp", &made, sizeof made);
    write_text("twice.json", "{\"objects\": [{\"level\": \"a.bsp\", \"position\": [0, 900, 0]}, {\"level\": \"a.bsp\"},"
                             "{\"sphere\": 1, \"position\": [-50, 1, 0]}]}");
    assert_loads("twice.json", 0);
    volley_hit top = drop_at(0, 1), side = trace_scene((volley_vec3){-20, 0, -4}, (volley_vec3){0, 0, -4}, 1);
    const volley_material *of_top = volley_scene_material(scene, top.object.index, top.material),
                          *of_side = volley_scene_material(scene, side.object.index, side.material);
    cr_assert(top.contents == 1 && of_top->surface_flags == 0x1000 && of_top->contents == 0x20);
    cr_assert(of_side->surface_flags == 0 && strcmp(of_side->name, "stone") == 0);
    cr_assert_null(volley_scene_material(scene, top.object.index, 2));
    cr_assert_null(volley_scene_material(scene, drop_at(-50, 1).object.index, 0));
}

Test(bsp, a_lift_rests_at_the_bottom) {
    level made = make_level();
    (void)snprintf(made.entities, sizeof made.entities,
                   "{}{\"classname\" \"func_plat\" \"model\" \"*1\" \"origin\" \"100\" \"height\" \"4\"}");
    write_bytes("a.bsp", &made, sizeof made);
    assert_loads("a.bsp", 0);
    cr_assert_eq(drop_at(100, 1).fraction, 0.75f);
}

Test(bsp, every_cut_is_refused) {
    level made = make_level();
    for (size_t size = 0; size < sizeof made; size += 7) {
        write_bytes("cut.bsp", &made, size);
        assert_refused("cut.bsp", "cut.bsp: it is cut short");
    }
}

Test(bsp, every_word_may_be_wrong) {
    const int32_t values[] = {-1, 5, INT32_MAX, INT32_MIN};
    int refused = 0;
    for (size_t word = 0; word < sizeof(level) / 4; word++)
        for (size_t i = 0; i < 4; i++) {
            level made = make_level();
            memcpy((char *)&made + 4 * word, &values[i], 4);
            write_bytes("odd.bsp", &made, sizeof made);
            bool loads = load_scene("odd.bsp", 0) == VOLLEY_OK;
            cr_assert(loads || strncmp(load_message, "odd.bsp: ", 9) == 0, "%s", load_message);
            refused += !loads;
        }
    cr_assert_gt(refused, 300);
    level made = make_level();
    made.sides[3][0] = 7;
    write_bytes("odd.bsp", &made, sizeof made);
    assert_refused("odd.bsp", "brush side 3 names 1 of the planes from number 7, but there are 7");
}
