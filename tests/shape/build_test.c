// How a mesh is built never changes an answer.
#include "allocator.h"
#include "checks.h"
#include <string.h>

enum { SIDE = 24, RAILS = 60, TRIANGLES = 2 * SIDE * SIDE + 2 * RAILS, ITEMS = 8 };
static volley_vec3 corners[TRIANGLES][3];

static volley_vec3 bump(int i, int j) {
    return (volley_vec3){(float)i - 12, (float)j - 12, sinf((float)(i * j)) / 2};
}

// Rough ground under long slanted rails, which spatial splits cut. Triangles are shuffled and start at any corner.
static volley_mesh_desc rails_over_ground(volley_build_quality quality) {
    generator random = {7};
    for (int i = 0; i < TRIANGLES / 2; i++) {
        int x = i % SIDE, y = i / SIDE;
        volley_vec3 quad[4] = {bump(x, y), bump(x + 1, y), bump(x + 1, y + 1), bump(x, y + 1)};
        if (y >= SIDE) {
            quad[0] = quad[3] = random_vec3(&random, -12, 12);
            quad[1] = quad[2] = random_vec3(&random, -12, 12);
            quad[2].z += 0.3f;
            quad[3].z += 0.3f;
        }
        for (int half = 0; half < 2; half++)
            for (uint32_t turn = random_below(&random, 3), k = 0; k < 3; k++)
                corners[2 * i + half][(k + turn) % 3] = quad[k ? k + half : 0];
    }
    for (uint32_t i = TRIANGLES / 2; i < TRIANGLES; i++) {
        volley_vec3 held[3];
        uint32_t other = random_below(&random, i + 1);
        memcpy(held, corners[i], sizeof held);
        memmove(corners[i], corners[other], sizeof held);
        memcpy(corners[other], held, sizeof held);
    }
    return (volley_mesh_desc){sizeof(volley_mesh_desc), VOLLEY_ARRAY(corners[0]), 3 * (size_t)TRIANGLES,
                              .quality = quality};
}

static volley_shape *mesh_of(volley_mesh_desc desc) {
    volley_shape *shape;
    MUST(volley_shape_create_mesh(NULL, &desc, &shape));
    return shape;
}

static size_t bytes_of(const volley_shape *shape) {
    volley_shape_info info = {sizeof info};
    MUST(volley_shape_get_info(shape, &info));
    return info.bytes;
}

typedef struct answers {
    volley_hit ray, sweep, hits[ITEMS];
    volley_list hit_list, contact_list;
    volley_contact contacts[ITEMS];
} answers;

static answers ask(volley_shape *shape, uint64_t seed) {
    generator random = {seed};
    answers got;
    memset(&got, 0, sizeof got);
    volley_ray ray = {random_vec3(&random, -12, 12), random_vec3(&random, -12, 12)};
    ray.filter.flags = seed % 3 ? 0 : VOLLEY_CULL_BACK_FACES;
    volley_sweep sweep = {ray.start, ray.end, .volume = volley_sphere_volume(0.2f)};
    volley_position position = {ray.start, .volume = volley_box_volume(2, 2, 2)};
    const volley_query queries[] = {volley_closest_rays(&ray, 1, &got.ray),
                                    volley_closest_sweeps(&sweep, 1, &got.sweep),
                                    volley_ray_hits(&ray, 1, &got.hit_list, got.hits, ITEMS),
                                    volley_contacts(&position, 1, &got.contact_list, got.contacts, ITEMS)};
    for (size_t i = 0; i < 4; i++)
        MUST(volley_run_on_object(OBJECT(.shape = shape), &queries[i]));
    return got;
}

Test(build, every_quality_gives_the_same_bits_and_lists_each_triangle_once) {
    volley_shape *shapes[3];
    for (int quality = 0; quality < 3; quality++)
        shapes[quality] = mesh_of(rails_over_ground(quality));
    cr_assert_gt(bytes_of(shapes[VOLLEY_BUILD_HIGH]), 1.05 * bytes_of(shapes[VOLLEY_BUILD_FAST]), "rails are split");
    cr_assert_lt(bytes_of(shapes[VOLLEY_BUILD_FAST]), 55 * TRIANGLES, "shuffled triangles still pair up");
    size_t contacts = 0;
    for (uint64_t seed = 0; seed < 1500; seed++) {
        answers unsplit = ask(shapes[VOLLEY_BUILD_FAST], seed), usual = ask(shapes[VOLLEY_BUILD_DEFAULT], seed),
                high = ask(shapes[VOLLEY_BUILD_HIGH], seed);
        cr_assert_arr_eq(&unsplit, &usual, sizeof usual);
        cr_assert_arr_eq(&unsplit, &high, sizeof high);
        contacts += high.contact_list.count;
    }
    cr_assert_gt(contacts, 5000);
    for (int quality = 0; quality < 3; quality++)
        volley_shape_release(shapes[quality]);
}

Test(build, each_triangle_of_a_quad_keeps_its_corners_and_its_front) {
    volley_shape *shape = mesh_of(rails_over_ground(VOLLEY_BUILD_HIGH));
    const volley_geometry *read;
    MUST(volley_geometry_create(NULL, shape, &read));
    cr_assert_arr_eq(read->mesh->vertices.data, corners, sizeof corners);
    volley_geometry_destroy(read);
    for (uint32_t i = 0; i < 2 * TRIANGLES; i++) {
        point a = point_of(corners[i / 2][0]), u = point_minus(point_of(corners[i / 2][1]), a),
              v = point_minus(point_of(corners[i / 2][2]), a), middle = point_plus(point_plus(a, u, 0.3), v, 0.3);
        point front = {u.y * v.z - u.z * v.y, u.z * v.x - u.x * v.z, u.x * v.y - u.y * v.x};
        double step = (i % 2 ? 0.01 : -0.01) / sqrt(point_dot(front, front));
        point from = point_plus(middle, front, step), to = point_plus(middle, front, -step);
        volley_ray ray = {{(float)from.x, (float)from.y, (float)from.z},
                          {(float)to.x, (float)to.y, (float)to.z},
                          .filter.flags = VOLLEY_CULL_BACK_FACES};
        volley_list list;
        volley_hit hits[ITEMS];
        uint8_t outcome;
        const volley_query all = volley_ray_hits(&ray, 1, &list, hits, ITEMS), any = volley_any_rays(&ray, 1, &outcome);
        MUST(volley_run_on_object(OBJECT(.shape = shape), &all));
        MUST(volley_run_on_object(OBJECT(.shape = shape), &any));
        uint32_t found = 0;
        for (uint32_t k = 0; k < list.count; k++)
            found += hits[k].primitive == i / 2;
        cr_assert(found == i % 2 && outcome == list.outcome, "triangle %u", i / 2);
    }
    volley_shape_release(shape);
}

Test(build, a_builder_works_in_slices_and_survives_every_failed_allocation) {
    const volley_mesh_desc desc = rails_over_ground(VOLLEY_BUILD_HIGH);
    volley_shape *whole = mesh_of(desc), *shape = NULL;
    for (size_t failing = 2; !shape; failing++) {
        ledger ledger = {.failing_call = failing};
        volley_allocator allocator = ledger_allocator(&ledger);
        volley_builder *builder;
        volley_job *job;
        MUST(volley_builder_create(&(volley_builder_desc){sizeof(volley_builder_desc), &allocator}, &builder));
        cr_assert_eq(volley_builder_take_shape(builder, &shape), VOLLEY_ERROR_STALE_HANDLE);
        MUST(volley_builder_begin_mesh(builder, &desc, NULL, &job));
        cr_assert_eq(volley_builder_begin_mesh(builder, &desc, NULL, &job), VOLLEY_ERROR_BUSY);
        cr_assert_eq(volley_builder_take_shape(builder, &shape), VOLLEY_ERROR_BUSY);
        int slices = 1;
        while (volley_job_work(job) != VOLLEY_DONE)
            slices++;
        volley_status status = volley_builder_take_shape(builder, &shape);
        cr_assert_eq(status, shape ? VOLLEY_OK : VOLLEY_ERROR_OUT_OF_MEMORY);
        if (shape) {
            answers sliced = ask(shape, 1), at_once = ask(whole, 1);
            cr_assert(slices > 8 && failing > 8 && bytes_of(shape) == bytes_of(whole));
            cr_assert_arr_eq(&sliced, &at_once, sizeof sliced);
            volley_shape_release(shape);
            // One that is given up half way leaves nothing behind either.
            ledger.failing_call = 0;
            MUST(volley_builder_begin_mesh(builder, &desc, NULL, &job));
            for (int i = 0; i < slices / 2; i++)
                cr_assert_eq(volley_job_work(job), VOLLEY_MORE);
        }
        volley_builder_destroy(builder);
        cr_assert_eq(ledger.bytes, 0);
    }
    volley_shape_release(whole);
}

Test(build, workers_build_the_same_mesh_and_report_its_first_fault) {
    enum { COUNT = 30000 };
    static volley_vec3 soup[COUNT][3];
    generator random = {3};
    for (size_t i = 0; i < COUNT; i++) {
        volley_vec3 at = random_vec3(&random, -12, 12);
        soup[i][0] = at;
        soup[i][1] = (volley_vec3){at.x + (i % 99 ? 0.2f : 9), at.y + (i % 99 ? 0 : 9.0f), at.z};
        soup[i][2] = (volley_vec3){at.x, at.y + 0.1f, at.z + 0.2f};
    }
    volley_mesh_desc desc = {sizeof desc, VOLLEY_ARRAY(soup[0]), 3 * (size_t)COUNT};
    volley_shape *alone = mesh_of(desc), *shared;
    desc.workers = &(volley_workers_desc){sizeof(volley_workers_desc), .thread_count = 3};
    shared = mesh_of(desc);
    cr_assert_eq(bytes_of(alone), bytes_of(shared));
    for (uint64_t seed = 0; seed < 50; seed++) {
        answers first = ask(alone, seed), second = ask(shared, seed);
        cr_assert_arr_eq(&first, &second, sizeof first);
    }
    volley_shape_release(alone);
    volley_shape_release(shared);
    soup[9000][1].y = NAN;
    soup[20000][1].y = 1e20f;
    cr_assert_eq(volley_shape_create_mesh(NULL, &desc, &shared), VOLLEY_ERROR_NOT_FINITE);
    desc.quality = 3;
    cr_assert_eq(volley_shape_create_mesh(NULL, &desc, &shared), VOLLEY_ERROR_BAD_OPTION);
}
