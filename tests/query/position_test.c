#include "checks.h"

TestSuite(position, .init = open_world, .fini = close_world);

static volley_contact contacts[64];

static volley_list find_contacts(const volley_view *in, volley_position position, size_t capacity) {
    volley_list list;
    volley_query query = volley_contacts(&position, 1, &list, contacts, capacity);
    MUST(volley_run(in, &query));
    return list;
}

static volley_escape find_escape(const volley_view *in, volley_position position) {
    volley_escape escape;
    volley_query query = volley_escapes(&position, 1, &escape);
    MUST(volley_run(in, &query));
    return escape;
}

static uint32_t find_contents(volley_position position) {
    volley_contents_result result;
    volley_query query = volley_contents(&position, 1, &result);
    MUST(volley_run(view, &query));
    return result.contents;
}

Test(position, the_ground_check) {
    add_box((volley_vec3){8, 8, 1}, OBJECT(.position = {0, 0, -1}));
    add_box((volley_vec3){1, 8, 8}, OBJECT(.position = {2.0625f, 0, 0}));
    volley_position stand = {.position = {0, 0, 1.125f}, .volume = volley_box_volume(1, 1, 1), .margin = 0.25f};
    cr_assert_eq(find_contacts(view, stand, 8).count, 2);
    cr_assert(contacts[0].distance == 0.0625f && contacts[0].normal.x == -1 && contacts[1].distance == 0.125f &&
              contacts[1].normal.z == 1);
    cr_assert(find_contacts(view, stand, 1).count == 2 && contacts[0].object.index == 1,
              "the true count, and the nearest");
    stand.direction = (volley_vec3){0, 0, -5};
    cr_assert(find_contacts(view, stand, 8).count == 1 && contacts[0].object.index == 0 &&
              contacts[0].feature.index == 5 && contacts[0].mover_feature.index == 4);
    assert_near(contacts[0].distance, 0.125, 1e-6);
    stand.margin = 0.0625f;
    cr_assert_eq(find_contacts(view, stand, 8).outcome, VOLLEY_CLEAR);
    stand.skin = 0.25f;
    cr_assert(find_contacts(view, stand, 8).count == 1 && contacts[0].distance == -0.125f);
    stand = (volley_position){.position = {0, 0, 0.75f}, .volume = stand.volume};
    cr_assert(find_contacts(view, stand, 8).outcome == VOLLEY_INSIDE && contacts[0].distance == -0.25f);
    stand.margin = -1;
    cr_assert_eq(find_contacts(view, stand, 8).outcome, VOLLEY_INVALID);
}

Test(position, contents) {
    add_box((volley_vec3){1, 1, 1}, OBJECT(.contents = 2));
    add_box((volley_vec3){1, 1, 1}, OBJECT(.position = {1, 0, 0}, .contents = 8));
    cr_assert_eq(find_contents((volley_position){.position = {0.5f, 0, 0}}), 10);
    cr_assert_eq(find_contents((volley_position){.position = {-1, 0, 0}}), 2, "on the surface");
    cr_assert_eq(find_contents((volley_position){.position = {-2, 0, 0}, .volume.radius = 1}), 0,
                 "a shape that only touches");
    cr_assert_eq(find_contents((volley_position){.position = {-2, 0, 0}, .volume.radius = 1, .skin = 0.5f}), 2);
    cr_assert_eq(find_contents((volley_position){.position = {0.5f, 0, 0}, .filter.mask = 8}), 8);
}

Test(position, escapes_from_a_seam_upwards) {
    add_box((volley_vec3){4, 8, 4}, OBJECT(.position = {-4, 0, -4}));
    add_box((volley_vec3){4, 8, 4}, OBJECT(.position = {4, 0, -4}));
    volley_escape escape =
        find_escape(view, (volley_position){.position = {0, 0, -0.5f}, .volume = volley_box_volume(0.25f, 0.25f, 1)});
    cr_assert_eq(escape.outcome, VOLLEY_HIT);
    assert_near(escape.depth, 1.5, 1e-5);
    assert_vec3(escape.direction, 0, 0, 1, 1e-6);
}

Test(position, agrees_with_the_brute_force) {
    model *self = model_create(21, 9, NULL);
    const volley_view *in = model_fill(self, 42);
    int escapes = 0;
    for (int i = 0; i < 400; i++) {
        body mover, piece;
        volley_position position = {random_vec3(&self->random, -9, 9),
                                    .volume = random_volume(self, i % MOVER_KINDS, &mover), .margin = 0.7f};
        point at = point_of(position.position);
        volley_list list = find_contacts(in, position, 64), overlapped;
        uint32_t within = 0, overlapping = 0;
        for (const model_object *each = self->objects; each < self->objects + 42; each++) {
            overlapping += distance_to_object(each, &mover, at, at, 0) <= 0;
            for (int k = 0; k < each->shape->piece_count; k++) {
                placed_piece(each, k, &piece);
                within += body_distance_at_least(&mover, at, at, &piece) <= 0.7 &&
                          body_distance(&mover, at, at, &piece) <= 0.7;
            }
        }
        cr_assert_eq(list.count, within);
        // Moved along the normal until the gap should be 0.1, it is.
        for (uint32_t k = 0; k < list.count && k < 64; k++) {
            point parted = point_plus(at, point_of(contacts[k].normal), 0.1 - contacts[k].distance);
            placed_piece(object_of(self->objects, contacts[k].object), (int)contacts[k].primitive, &piece);
            assert_near(body_distance(&mover, parted, parted, &piece), 0.1, SLACK);
        }
        volley_query query = volley_overlaps(&position, 1, &overlapped, NULL, 0);
        MUST(volley_run(in, &query));
        cr_assert_eq(overlapped.count, overlapping);
        volley_escape escape = find_escape(in, position);
        cr_assert_eq(escape.outcome, overlapping ? VOLLEY_HIT : VOLLEY_CLEAR);
        cr_assert(distance_to_all(self->objects, NULL, 0, &mover, point_of(escape.position), point_of(escape.position),
                                  0) > -1e-5);
        cr_assert_eq(
            volley_trace_sweep(in, &(volley_sweep){escape.position, escape.position, .volume = position.volume})
                .outcome,
            VOLLEY_CLEAR);
        escapes += overlapping > 0;
    }
    cr_assert_gt(escapes, 50);
    volley_view_release(in);
    model_destroy(self);
}
