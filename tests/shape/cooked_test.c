// Cooked shapes give the same bits, and damaged ones are refused.
#include "checks.h"
#include "digest.h"
#include <stdlib.h>

// The bytes start at an odd address.
static char *save(const volley_shape *shape, size_t *size) {
    MUST(volley_shape_save(shape, NULL, 0, size));
    char *bytes = malloc(*size + 1);
    cr_assert_eq(volley_shape_save(shape, bytes + 1, *size - 1, size), VOLLEY_ERROR_TOO_LARGE);
    MUST(volley_shape_save(shape, bytes + 1, *size, size));
    return bytes + 1;
}

static volley_shape *reload(const volley_shape *shape) {
    size_t size, size_again;
    volley_shape *loaded;
    char *bytes = save(shape, &size);
    MUST(volley_shape_load(NULL, bytes, size, &loaded));
    char *again = save(loaded, &size_again);
    cr_assert_eq(size, size_again);
    cr_assert_arr_eq(bytes, again, size);
    free(bytes - 1);
    free(again - 1);
    return loaded;
}

Test(cooked, every_kind_answers_as_before) {
    uint64_t digests[2];
    for (int cooked = 0; cooked < 2; cooked++) {
        model *self = model_create(5, 8, NULL);
        for (int i = 0; cooked && i < MODEL_SHAPES; i++) {
            volley_shape *built = self->shapes[i].shape;
            self->shapes[i].shape = reload(built);
            volley_shape_release(built);
        }
        const volley_view *in = model_fill(self, 60);
        digests[cooked] = digest_queries(self, in, NULL, 1, 100, false);
        volley_view_release(in);
        model_destroy(self);
    }
    cr_assert_eq(digests[0], digests[1]);
}

Test(cooked, meshes_that_are_empty_or_have_spatial_splits) {
    enum { COUNT = 3000 };
    static volley_vec3 corners[COUNT][3];
    generator random = {6};
    for (int i = 0; i < COUNT; i++) {
        volley_vec3 at = corners[i][0] = random_vec3(&random, -9, 9);
        corners[i][1] = i % 50 ? (volley_vec3){at.x + 0.3f, at.y, at.z} : random_vec3(&random, -9, 9);
        corners[i][2] = (volley_vec3){at.x, at.y + 0.3f, at.z};
    }
    for (size_t count = 0; count <= COUNT; count += COUNT) {
        volley_shape *shapes[2];
        MUST(volley_shape_create_mesh(NULL,
                                      &(volley_mesh_desc){sizeof(volley_mesh_desc), VOLLEY_ARRAY(corners[0]), 3 * count,
                                                          .quality = VOLLEY_BUILD_HIGH},
                                      &shapes[0]));
        shapes[1] = reload(shapes[0]);
        for (int trial = 0; trial < 200; trial++) {
            volley_position at = {random_vec3(&random, -9, 9), .volume.radius = 2};
            volley_list lists[2];
            volley_contact contacts[2][4] = {{{0}}};
            for (int which = 0; which < 2; which++) {
                volley_query query = volley_contacts(&at, 1, &lists[which], contacts[which], 4);
                MUST(volley_run_on_object(OBJECT(.shape = shapes[which]), &query));
            }
            cr_assert(lists[0].count == lists[1].count && (count || !lists[1].count));
            cr_assert_arr_eq(contacts[0], contacts[1], sizeof contacts[0]);
        }
        volley_shape_release(shapes[0]);
        volley_shape_release(shapes[1]);
    }
}

Test(cooked, cut_damaged_and_newer_bytes_are_refused_by_name) {
    model *self = model_create(7, 8, NULL);
    for (int i = 0; i < KIND_COUNT; i++) {
        size_t size;
        volley_shape *shape;
        char *bytes = save(self->shapes[i].shape, &size);
        for (size_t at = 0; at < size; at += at < 64 ? 1 : 29) {
            cr_assert_eq(volley_shape_load(NULL, bytes, at, &shape), VOLLEY_ERROR_CUT_SHORT);
            bytes[at] ^= 0x40;
            volley_status status = volley_shape_load(NULL, bytes, size, &shape);
            cr_assert(!shape && (at < 8    ? status == VOLLEY_ERROR_FORMAT
                                 : at < 16 ? status == VOLLEY_ERROR_NEWER_FORMAT
                                 : at < 24 ? status != VOLLEY_OK
                                           : status == VOLLEY_ERROR_CHECKSUM),
                      "byte %zu", at);
            bytes[at] ^= 0x40;
        }
        free(bytes - 1);
    }
    model_destroy(self);
}
