// What a port of id Tech's traces relies on: sides' materials, allsolid, offset volumes and the hit's plane.
#include "checks.h"

TestSuite(id_tech, .init = open_world, .fini = close_world);

static volley_hit sweep_in_detail(volley_sweep sweep, volley_hit_detail *detail) {
    volley_hit hit;
    volley_query query = volley_with_details(volley_closest_sweeps(&sweep, 1, &hit), detail);
    MUST(volley_run(view, &query));
    return hit;
}

// A cube of 32 with a corner cut off. Side i has the material 10 + i.
static const volley_plane planes[] = {{{-1, 0, 0}, 16}, {{1, 0, 0}, 16}, {{0, -1, 0}, 16},     {{0, 1, 0}, 16},
                                      {{0, 0, -1}, 16}, {{0, 0, 1}, 16}, {{0.6f, 0.8f, 0}, 16}};

static void add_brush(void) {
    const uint32_t sides[] = {10, 11, 12, 13, 14, 15, 16};
    const volley_brush brush = {0, 7, 1, 99};
    volley_shape *shape;
    MUST(volley_shape_create_brushes(
        NULL,
        &(volley_brushes_desc){sizeof(volley_brushes_desc), planes, 7, VOLLEY_ARRAY(&brush), 1, VOLLEY_ARRAY(sides)},
        &shape));
    add_shape(shape, OBJECT(.position = {100, 0, 0}));
}

Test(id_tech, a_hit_has_the_material_and_plane_of_its_side) {
    add_brush();
    const volley_volume volumes[] = {{{0}}, volley_box_volume(1, 1, 2), volley_capsule_volume(1, 2)};
    for (uint32_t side = 0; side < 7; side++)
        for (int kind = 0; kind < 3; kind++) {
            volley_vec3 n = planes[side].normal;
            volley_hit_detail detail;
            volley_hit hit = sweep_in_detail(
                (volley_sweep){{100 + 50 * n.x, 50 * n.y, 50 * n.z}, {100, 0, 0}, .volume = volumes[kind]}, &detail);
            cr_assert_eq(hit.material, 10 + side);
            assert_vec3(detail.plane.normal, n.x, n.y, n.z, 1e-6);
            assert_near(detail.plane.distance, 16 + 100 * n.x, 1e-4);
        }
}

Test(id_tech, a_start_inside_says_whether_it_gets_out) {
    add_brush();
    const volley_volume volumes[] = {{{0}}, volley_box_volume(4, 4, 4), volley_sphere_volume(4)};
    for (int kind = 0; kind < 3; kind++)
        for (int height = 1; height < 30; height += 2) {
            volley_hit_detail detail;
            volley_sweep sweep = {{100, 0, 0}, {100, 0, (float)height}, .volume = volumes[kind]};
            cr_assert_eq(sweep_in_detail(sweep, &detail).outcome, VOLLEY_INSIDE);
            cr_assert_eq(detail.stays_inside, height < (kind ? 20 : 16));
        }
}

Test(id_tech, an_offset_volume_is_the_centred_one_moved) {
    model *self = model_create(21, 8, NULL);
    const volley_view *in = model_fill(self, 40);
    int hits = 0;
    for (int trial = 0; trial < 600; trial++) {
        body mover, centre = {.vertex_count = 1};
        volley_sweep offset = random_sweep(self, 1 + trial % (MOVER_KINDS - 1), &mover), centred = offset;
        offset.offset = random_vec3(&self->random, -2, 2);
        volley_quat rotation = offset.volume.rotation;
        rotation.w += rotation.x == 0 && rotation.y == 0 && rotation.z == 0 ? 1.0f : 0.0f;
        centre.vertices[0] = point_of(offset.offset);
        body_place(&centre, (volley_vec3){0}, rotation, (volley_vec3){1, 1, 1});
        volley_vec3 by = {(float)centre.vertices[0].x, (float)centre.vertices[0].y, (float)centre.vertices[0].z};
        centred.start = (volley_vec3){offset.start.x + by.x, offset.start.y + by.y, offset.start.z + by.z};
        centred.end = (volley_vec3){offset.end.x + by.x, offset.end.y + by.y, offset.end.z + by.z};
        volley_hit got = volley_trace_sweep(in, &offset), expected = volley_trace_sweep(in, &centred);
        cr_assert_eq(got.outcome, expected.outcome);
        assert_vec3(got.end, expected.end.x - by.x, expected.end.y - by.y, expected.end.z - by.z, SLACK);
        offset.start = offset.end = got.end;
        cr_assert(got.outcome != VOLLEY_HIT || volley_trace_sweep(in, &offset).outcome == VOLLEY_CLEAR);
        hits += got.outcome == VOLLEY_HIT;
    }
    cr_assert_gt(hits, 100);
    volley_view_release(in);
    model_destroy(self);
}

// A bare point has a walk of its own.
Test(id_tech, the_contents_at_a_point_are_those_of_what_it_overlaps) {
    model *self = model_create(22, 5, NULL);
    const volley_view *in = model_fill(self, 100);
    int inside = 0;
    for (int trial = 0; trial < 3000; trial++) {
        volley_position at = {random_vec3(&self->random, -6, 6), .filter.mask = random_below(&self->random, 4)};
        volley_contents_result found;
        volley_list list;
        volley_contact contacts[64];
        volley_query queries[] = {volley_contents(&at, 1, &found), volley_contacts(&at, 1, &list, contacts, 64)};
        MUST(volley_run(in, &queries[0]));
        MUST(volley_run(in, &queries[1]));
        uint32_t expected = 0;
        for (uint32_t i = 0; i < list.count; i++)
            expected |= contacts[i].contents;
        cr_assert_eq(found.contents, expected);
        inside += expected != 0;
    }
    cr_assert_gt(inside, 100);
    volley_view_release(in);
    model_destroy(self);
}
