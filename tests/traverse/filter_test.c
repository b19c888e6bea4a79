#include "checks.h"

static volley_object panes[6];

// Panes at x = 2, 4, ... 12. Entity 1 owns 2 and 3; 4 and 5 stand alone; the last is the level.
static void add_panes(void) {
    open_world();
    for (uint32_t i = 0; i < 6; i++)
        panes[i] =
            add_box((volley_vec3){0.5f, 4, 4},
                    OBJECT(.position = {2 * (float)(i + 1), 0, 0}, .contents = 1u << i, .entity = i < 5 ? i + 1 : 0,
                           .owner = i == 1 || i == 2 ? 1 : 0, .flags = i == 5 ? VOLLEY_OBJECT_LEVEL : 0));
}

TestSuite(filter, .init = add_panes, .fini = close_world);

// The pane that stops a ray and a sphere, or -1.
static int stopper(float from, volley_filter filter) {
    volley_hit ray = RAY({from, 0, 0}, {20, 0, 0}, .filter = filter),
               ball = RAY({from, 0, 0}, {20, 0, 0}, .filter = filter, .volume.radius = 0.25f);
    cr_assert(ray.outcome == ball.outcome && ray.object.index == ball.object.index);
    return ray.outcome == VOLLEY_CLEAR ? -1 : (int)ray.object.index;
}

#define STOPPER(from, ...) stopper(from, (volley_filter){__VA_ARGS__})

Test(filter, masks) {
    cr_assert_eq(STOPPER(0, .mask = 0), 0);
    cr_assert_eq(STOPPER(0, .mask = 12), 2);
    cr_assert_eq(STOPPER(0, .mask = 256), -1);
}

Test(filter, masks_of_triangles) {
    const volley_vec3 corners[] = {{-2, -1, -1}, {-2, 1, -1}, {-2, 0, 1}, {-1, -1, -1}, {-1, 1, -1}, {-1, 0, 1}};
    const uint32_t contents[] = {256, 512}, materials[] = {8, 9};
    volley_shape *shape;
    MUST(volley_shape_create_mesh(NULL,
                                  &(volley_mesh_desc){.size = sizeof(volley_mesh_desc),
                                                      .vertices = VOLLEY_ARRAY(corners),
                                                      .vertex_count = 6,
                                                      .contents = VOLLEY_ARRAY(contents),
                                                      .materials = VOLLEY_ARRAY(materials)},
                                  &shape));
    add_shape(shape, OBJECT());
    volley_hit hit = RAY({-3, 0, 0}, {0, 0, 0}, .filter.mask = 512);
    cr_assert(hit.primitive == 1 && hit.contents == 512 && hit.material == 9);
}

Test(filter, pass_entity_follows_idclip) {
    cr_assert_eq(STOPPER(0, .pass_entity = 1), 3, "itself and what it owns");
    cr_assert_eq(STOPPER(0, .pass_entity = 2), 3, "its owner, and what has the same owner");
    cr_assert_eq(STOPPER(0, .pass_entity = 4), 0);
    uint32_t nobody = 0;
    MUST(volley_edits_set_owners(volley_world_edits(world), 1, VOLLEY_REPEAT(&panes[2]), VOLLEY_REPEAT(&nobody)));
    commit_world();
    cr_assert_eq(STOPPER(0, .pass_entity = 2), 2);
}

Test(filter, lists_and_the_level) {
    cr_assert_eq(STOPPER(0, .objects = panes, .object_count = 2), 2);
    cr_assert_eq(STOPPER(0, .flags = VOLLEY_ONLY_LISTED, .objects = &panes[4], .object_count = 1), 4);
    cr_assert_eq(STOPPER(11, .flags = 0), 5);
    cr_assert_eq(STOPPER(11, .flags = VOLLEY_SKIP_LEVEL), -1);
}

Test(filter, the_target_bounds_the_move) {
    cr_assert_eq(STOPPER(0, .target_entity = 1), -1);
    cr_assert_eq(STOPPER(0, .target_entity = 2), 0);
    cr_assert_eq(STOPPER(0, .mask = 4, .target_entity = 2), -1, "whatever its contents");
    cr_assert_eq(STOPPER(0, .target_entity = 77), 0);
    add_box((volley_vec3){0.5f, 4, 4}, OBJECT(.position = {2, 0, 0}));
    cr_assert_eq(STOPPER(0, .target_entity = 1), -1, "only something strictly earlier blocks");
    cr_assert_eq(STOPPER(2, .target_entity = 1), -1, "a start inside the target is clear");
}

Test(filter, skip_inside_skips_only_what_it_starts_in) {
    cr_assert_eq(RAY({2, 0, 0}, {20, 0, 0}).outcome, VOLLEY_INSIDE);
    cr_assert_eq(STOPPER(2, .flags = VOLLEY_SKIP_INSIDE), 1);
}

static bool has_no_hole(void *user, const volley_encounter *met) {
    return met->entity != *(const uint32_t *)user || ((met->flags & VOLLEY_MET_BY_RAY) && met->point.y > 0);
}

// Each ray is asked under one key with and without the callback, so that the occluder cache holds what it turns down.
Test(filter, a_callback_turns_down_primitives) {
    enum { COUNT = 64 };
    const volley_vec3 leaf[] = {{0, -9, 50}, {0, 9, 50}, {0, 0, 70}};
    volley_object front = add_mesh(leaf, 1, OBJECT(.position = {1, 0, 0}, .entity = 77)),
                  behind = add_box((volley_vec3){1, 9, 9}, OBJECT(.position = {5, 0, 55}));
    volley_callback callback = {sizeof callback, has_no_hole, &(uint32_t){77}};
    volley_filter filter = volley_with_callback((volley_filter){0}, &callback);
    cr_assert_eq(RAY({0, 1, 55}, {9, 1, 55}, .filter = filter).object.index, front.index);
    cr_assert_eq(RAY({0, -1, 55}, {9, -1, 55}, .filter = filter).object.index, behind.index);
    cr_assert_eq(RAY({0, 1, 55}, {9, 1, 55}, .filter = filter, .volume.radius = 0.5f).object.index, behind.index);
    volley_batch *batch;
    MUST(volley_batch_create(NULL, &batch));
    for (int frame = 0; frame < 6; frame++) {
        volley_ray rays[COUNT];
        uint8_t outcomes[COUNT];
        for (int i = 0; i < COUNT; i++)
            rays[i] = (volley_ray){{0, i % 2 ? 1 : -1, 55},
                                   {2, i % 2 ? 1 : -1, 55},
                                   (uint64_t)i + 1,
                                   frame % 3 == 2 ? filter : (volley_filter){0}};
        volley_query query = volley_any_rays(rays, COUNT, outcomes);
        MUST(volley_batch_run(batch, view, &query, 1));
        for (int i = 0; i < COUNT; i++)
            cr_assert_eq(outcomes[i], frame % 3 == 2 && i % 2 == 0 ? VOLLEY_CLEAR : VOLLEY_HIT);
    }
    volley_batch_destroy(batch);
}

Test(filter, thousands_of_entities_come_and_go) {
    enum { COUNT = 3000 };
    static volley_object bodies[COUNT];
    for (uint32_t i = 0; i < COUNT; i++)
        bodies[i] = add_box((volley_vec3){1, 1, 1},
                            OBJECT(.position = {0, 10 + 3 * (float)i, 0}, .entity = 100 + i / 2 * 65536));
    for (uint32_t i = 0; i < COUNT; i += 3)
        MUST(volley_world_remove(world, bodies[i]));
    commit_world();
    for (uint32_t i = 0; i < COUNT; i++) {
        volley_ray ray = {.start = {5, 10 + 3 * (float)i, 0},
                          .end = {0, 10 + 3 * (float)i, 0},
                          .filter.target_entity = 100 + i / 2 * 65536};
        cr_assert(volley_ray_is_clear(view, &ray));
        ray.filter.target_entity += 65536;
        cr_assert_eq(volley_ray_is_clear(view, &ray), i % 3 == 0);
    }
}
