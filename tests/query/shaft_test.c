#include "checks.h"

// Corners and edges come up often, since that is where a target first shows.
static volley_vec3 point_in(generator *random, volley_bounds box) {
    volley_vec3 share = random_vec3(random, -1, 2);
    share = (volley_vec3){fminf(fmaxf(share.x, 0), 1), fminf(fmaxf(share.y, 0), 1), fminf(fmaxf(share.z, 0), 1)};
    return (volley_vec3){fminf(box.min.x + share.x * (box.max.x - box.min.x), box.max.x),
                         fminf(box.min.y + share.y * (box.max.y - box.min.y), box.max.y),
                         fminf(box.min.z + share.z * (box.max.z - box.min.z), box.max.z)};
}

static bool sampling_finds_a_way(const volley_view *in, const volley_shaft *shaft, generator *random) {
    for (int i = 0; i < 600; i++) {
        volley_vec3 eye = point_in(random, shaft->eye);
        if (volley_ray_is_clear(in, &(volley_ray){eye, point_in(random, shaft->target), .filter = shaft->filter}))
            return true;
    }
    return false;
}

static volley_bounds box_around(volley_vec3 at, float half) {
    return (volley_bounds){{at.x - half, at.y - half, at.z - half}, {at.x + half, at.y + half, at.z + half}};
}

Test(shaft, never_hides_what_sampling_sees_among_all_shapes) {
    model *self = model_create(81, 9, NULL);
    const volley_view *in = model_fill(self, 140);
    int hidden = 0;
    for (int i = 0; i < 1500; i++) {
        body mover;
        volley_sweep sweep = random_sweep(self, 0, &mover);
        volley_shaft shaft = {box_around(sweep.start, (float)(i % 4) * 0.1f),
                              box_around(sweep.end, (float)(i % 5) * 0.15f), sweep.filter};
        shaft.filter.flags = i % 7 ? 0 : VOLLEY_CULL_BACK_FACES;
        if (!volley_is_certainly_hidden(in, &shaft))
            continue;
        cr_assert(!sampling_finds_a_way(in, &shaft, &self->random), "shaft %d", i);
        hidden++;
    }
    cr_assert_gt(hidden, 400);
    volley_view_release(in);
    model_destroy(self);
}

// A wall of 6 by 6 tiles in the plane z = 0, of boxes or of triangles, with one tile narrowed by `gap`.
static void add_tiled_wall(bool of_boxes, float gap, volley_quat rotation, uint32_t contents) {
    volley_vec3 corners[36 * 6];
    volley_plane planes[36 * 6];
    volley_brush brushes[36];
    for (uint32_t tile = 0; tile < 36; tile++) {
        uint32_t row = tile / 6;
        volley_vec3 low = {(float)(tile % 6) - 3, (float)row - 3, 0},
                    high = {low.x + 1 - (tile == 21 ? gap : 0), low.y + 1, 0};
        const volley_plane sides[6] = {{{-1, 0, 0}, -low.x}, {{1, 0, 0}, high.x}, {{0, -1, 0}, -low.y},
                                       {{0, 1, 0}, high.y},  {{0, 0, 1}, 0.1f},   {{0, 0, -1}, 0.1f}};
        floor_quad(low, high, corners + (size_t)6 * tile);
        for (uint32_t i = 0; i < 6; i++)
            planes[6 * tile + i] = sides[i];
        brushes[tile] = (volley_brush){6 * tile, 6, contents, 0};
    }
    volley_shape *shape;
    if (!of_boxes) {
        add_mesh(corners, 72, OBJECT(.rotation = rotation, .contents = contents));
        return;
    }
    MUST(volley_shape_create_brushes(NULL,
                                     &(volley_brushes_desc){sizeof(volley_brushes_desc), planes,
                                                            sizeof planes / sizeof *planes, VOLLEY_ARRAY(brushes), 36},
                                     &shape));
    add_shape(shape, OBJECT(.rotation = rotation));
}

Test(shaft, seams_hide_and_a_slit_does_not, .init = open_world, .fini = close_world) {
    for (uint32_t form = 0; form < 4; form++) {
        add_tiled_wall(form % 2, form / 2 ? 0.001f : 0, (volley_quat){0.1f, 0.05f, 0.3f, 1}, 1u << form);
        volley_shaft shaft = {
            box_around((volley_vec3){0, 0, 6}, 1.5f), box_around((volley_vec3){0, 0, -6}, 1.5f), {.mask = 1u << form}};
        cr_assert_eq(volley_is_certainly_hidden(view, &shaft), form < 2, "form %u", form);
        shaft.target.max.x = 12;
        cr_assert(!volley_is_certainly_hidden(view, &shaft));
    }
}

Test(shaft, smoke_and_the_target_hide_nothing_and_bad_boxes_are_invalid, .init = open_world, .fini = close_world) {
    add_box((volley_vec3){1, 9, 9}, OBJECT(.density = 100));
    add_box((volley_vec3){1, 9, 9}, OBJECT(.position = {3, 0, 0}, .entity = 4));
    volley_bounds eye = box_around((volley_vec3){-6, 0, 0}, 1), target = box_around((volley_vec3){8, 0, 0}, 1);
    volley_shaft shafts[3] = {{eye, target}, {eye, target, {.target_entity = 4}}, {{eye.max, eye.min}, target}};
    uint8_t outcomes[3];
    volley_query query = volley_any_shafts(shafts, 3, outcomes);
    MUST(volley_run(view, &query));
    cr_assert(outcomes[0] == VOLLEY_HIT && outcomes[1] == VOLLEY_CLEAR && outcomes[2] == VOLLEY_INVALID);
}
