// Raycasts, and rays of any length.
#include "checks.h"
#include <string.h>

enum { COUNT = 700 };

static volley_vec3 end_of(volley_vec3 origin, volley_vec3 direction, double range) {
    point to = point_plus(point_of(origin), point_of(direction),
                          range / sqrt(point_dot(point_of(direction), point_of(direction))));
    return (volley_vec3){(float)to.x, (float)to.y, (float)to.z};
}

Test(raycasts, have_the_bits_of_their_rays_from_any_layout) {
    model *self = model_create(3, 8, NULL);
    const volley_view *in = model_fill(self, 60);
    static struct {
        char name[5];
        volley_vec3 origin, end;
        float range;
    } shots[COUNT];
    static float x[COUNT], y[COUNT], z[COUNT];
    static uint64_t keys[COUNT];
    static volley_ray rays[COUNT];
    static volley_hit expected[COUNT], full[COUNT];
    static volley_raycast_hit compact[COUNT], by_ends[COUNT];
    static uint8_t outcomes[COUNT];
    const volley_filter filter = {.mask = 3, .flags = VOLLEY_CULL_BACK_FACES, .target_entity = 5};
    for (uint32_t i = 0; i < COUNT; i++) {
        volley_vec3 way = random_vec3(&self->random, -3, 3);
        shots[i].origin = random_vec3(&self->random, -8, 8);
        shots[i].range = random_between(&self->random, 0, 12);
        shots[i].end = end_of(shots[i].origin, way, shots[i].range);
        x[i] = way.x, y[i] = way.y, z[i] = way.z, keys[i] = i + 1;
        rays[i] = (volley_ray){shots[i].origin, shots[i].end, 0, filter};
    }
    const volley_raycasts casts = {volley_strided_vectors(&shots[0].origin, sizeof *shots),
                                   volley_split_vectors(x, y, z), .ranges = VOLLEY_MEMBER(shots, range),
                                   .keys = VOLLEY_ARRAY(keys), .filter = filter},
                          segments = {casts.origins, .ends = volley_strided_vectors(&shots[0].end, sizeof *shots),
                                      .filter = filter};
    const volley_query queries[] = {volley_closest_rays(rays, COUNT, expected),
                                    volley_with_hits(volley_closest_raycasts(&casts, COUNT, compact), full),
                                    volley_closest_raycasts(&segments, COUNT, by_ends),
                                    volley_any_raycasts(&casts, COUNT, outcomes)};
    for (volley_binning binning = 0; binning < 3; binning++) {
        volley_batch *batch;
        MUST(volley_batch_create(&(volley_batch_desc){sizeof(volley_batch_desc), .binning = binning}, &batch));
        for (int frame = 0; frame < 3; frame++) {
            memset(compact, 0, sizeof compact);
            memset(outcomes, 0, sizeof outcomes);
            MUST(volley_batch_run(batch, in, queries, 4));
            cr_assert_arr_eq(full, expected, sizeof full);
            uint32_t seen[5] = {0};
            for (uint32_t i = 0; i < COUNT; i++) {
                const volley_hit *hit = &expected[i];
                seen[hit->outcome]++;
                cr_assert(compact[i].outcome == hit->outcome && compact[i].primitive == hit->primitive &&
                          !memcmp(&compact[i].object, &hit->object, sizeof hit->object));
                assert_near(compact[i].distance, hit->fraction * shots[i].range, 1e-5);
                assert_near(by_ends[i].distance, compact[i].distance, hit->outcome == VOLLEY_CLEAR ? 1e-5 : 0);
                cr_assert_eq(outcomes[i], hit->outcome == VOLLEY_CLEAR ? VOLLEY_CLEAR : VOLLEY_HIT);
            }
            cr_assert(seen[VOLLEY_CLEAR] > 50 && seen[VOLLEY_HIT] > 50 && seen[VOLLEY_INSIDE] > 0);
        }
        volley_batch_destroy(batch);
    }
    volley_view_release(in);
    model_destroy(self);
}

Test(raycasts, say_what_is_wrong, .init = open_world, .fini = close_world) {
    add_box((volley_vec3){1, 1, 1}, OBJECT(.position = {5, 0, 0}));
    const volley_vec3 origin = {0, 0, 0}, ahead = {2, 0, 0};
    cr_assert_eq(volley_raycast(view, origin, ahead, INFINITY, 0).distance, 4);
    cr_assert_eq(volley_raycast(view, origin, ahead, 3e38f, 0).distance, 4);
    cr_assert_eq(volley_raycast(view, origin, (volley_vec3){1e-40f, 0, 0}, 9, 0).distance, 4);
    cr_assert_eq(volley_raycast(view, origin, ahead, 3.5f, 0).distance, 3.5f);
    cr_assert_eq(volley_raycast(view, origin, ahead, INFINITY, 2).distance, INFINITY);
    cr_assert_eq(volley_raycast(view, origin, ahead, 0, 0).outcome, VOLLEY_CLEAR);
    const volley_raycast_hit bad[] = {volley_raycast(view, origin, origin, 1, 0),
                                      volley_raycast(view, origin, origin, 0, 0),
                                      volley_raycast(view, origin, ahead, -1, 0),
                                      volley_raycast(view, origin, ahead, NAN, 0),
                                      volley_raycast(NULL, origin, ahead, 1, 0),
                                      volley_raycast(view, origin, (volley_vec3){INFINITY, 0, 0}, 1, 0),
                                      volley_raycast(view, (volley_vec3){2e9f, 0, 0}, ahead, 1, 0)};
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++)
        cr_assert_eq(bad[i].outcome, VOLLEY_INVALID, "case %zu", i);

    uint8_t outcomes[2];
    volley_raycasts casts = {volley_strided_vectors(&origin, 0)};
    const volley_query query = volley_any_raycasts(&casts, 2, outcomes);
    cr_assert_eq(volley_run(view, &query), VOLLEY_ERROR_NULL_ARGUMENT);
    casts.directions = volley_strided_vectors(&ahead, 0);
    cr_assert_eq(volley_run(view, &query), VOLLEY_ERROR_BAD_STRIDE);
    casts.ends = casts.directions;
    cr_assert_eq(volley_run(view, &query), VOLLEY_ERROR_BAD_OPTION);
}

// Rays of this length between the same points, which either start or end far away.
static uint64_t nodes_for(const volley_view *in, double length, bool from_afar, volley_hit *hits) {
    static volley_ray rays[COUNT];
    static uint8_t outcomes[COUNT];
    generator random = {9};
    for (uint32_t i = 0; i < COUNT; i++) {
        // Along an axis, so that every length gives the same line.
        volley_vec3 near = random_vec3(&random, -8, 8), far = near;
        (i % 3 == 0 ? &far.x : i % 3 == 1 ? &far.y : &far.z)[0] = (float)(i % 2 ? length : -length);
        rays[i] = from_afar ? (volley_ray){far, near} : (volley_ray){near, far};
    }
    volley_batch *batch;
    volley_counters counts = {sizeof counts};
    const volley_query queries[] = {volley_closest_rays(rays, COUNT, hits), volley_any_rays(rays, COUNT, outcomes)};
    MUST(volley_batch_create(&(volley_batch_desc){sizeof(volley_batch_desc), .flags = VOLLEY_BATCH_COUNT}, &batch));
    MUST(volley_batch_run(batch, in, queries, 2));
    MUST(volley_batch_get_counters(batch, &counts));
    volley_batch_destroy(batch);
    for (uint32_t i = 0; i < COUNT; i++) {
        volley_hit single = volley_trace_ray(in, &rays[i]), listed;
        volley_list list;
        const volley_query first = volley_ray_hits(&rays[i], 1, &list, &listed, 1);
        MUST(volley_run(in, &first));
        cr_assert_arr_eq(&single, &hits[i], sizeof single);
        if (list.count)
            cr_assert_arr_eq(&listed, &single, sizeof single);
        cr_assert_eq(outcomes[i] == VOLLEY_CLEAR, single.outcome == VOLLEY_CLEAR);
        cr_assert_eq(volley_ray_is_clear(in, &rays[i]), list.count == 0);
    }
    return counts.nodes + counts.narrow_tests;
}

Test(raycasts, an_endless_ray_costs_what_a_long_one_does_and_ends_near_its_contact) {
    model *self = model_create(4, 8, NULL);
    const volley_view *in = model_fill(self, 200);
    static volley_hit usual[COUNT], endless[COUNT];
    for (int from_afar = 0; from_afar < 2; from_afar++) {
        // From afar, float fractions tell less and less apart, and all that ties has to be tested.
        uint64_t work = nodes_for(in, 100, from_afar, usual);
        cr_assert_lt(nodes_for(in, from_afar ? 1e5 : 1e9, from_afar, endless), work * 5 / 4);
        for (uint32_t i = 0; i < COUNT; i++) {
            cr_assert_eq(endless[i].outcome, usual[i].outcome);
            if (endless[i].outcome != VOLLEY_HIT)
                continue;
            assert_near(point_distance(point_of(endless[i].point), point_of(usual[i].point)), 0,
                        from_afar ? 0.01 : 1e-5);
            point short_by = point_minus(point_of(endless[i].end), point_of(endless[i].point));
            assert_near(point_dot(short_by, point_of(endless[i].normal)), 0, 1e-4);
            cr_assert_neq(volley_trace_ray(in, &(volley_ray){endless[i].end, endless[i].end}).outcome, VOLLEY_INSIDE);
        }
    }
    (void)nodes_for(in, 1e9, true, endless);
    volley_view_release(in);
    model_destroy(self);
}
