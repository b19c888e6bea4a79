// Rays that are traced as packets have the bits that they have alone.
#include "checks.h"
#include <string.h>

enum { FANS = 300, FAN = 16, COUNT = FANS * FAN };
static volley_ray rays[COUNT];

// Returns the work that the batch did.
static volley_counters expect_bits_of_single_rays(const volley_view *in, uint32_t least_hits) {
    static volley_hit hits[COUNT];
    volley_batch *batch;
    volley_counters counts = {sizeof counts};
    const volley_query query = volley_closest_rays(rays, COUNT, hits);
    MUST(volley_batch_create(&(volley_batch_desc){sizeof(volley_batch_desc), .flags = VOLLEY_BATCH_COUNT}, &batch));
    MUST(volley_batch_run(batch, in, &query, 1));
    MUST(volley_batch_get_counters(batch, &counts));
    volley_batch_destroy(batch);
    uint32_t hit_count = 0;
    for (uint32_t i = 0; i < COUNT; i++) {
        volley_hit alone = volley_trace_ray(in, &rays[i]);
        cr_assert_arr_eq(&alone, &hits[i], sizeof alone, "ray %u: %g, not %g", i, hits[i].fraction, alone.fraction);
        hit_count += alone.outcome == VOLLEY_HIT;
    }
    cr_assert_geq(hit_count, least_hits);
    return counts;
}

Test(packets, among_every_shape_transform_and_filter) {
    static const uint32_t flags[4] = {0, VOLLEY_CULL_BACK_FACES, VOLLEY_SKIP_INSIDE, VOLLEY_SKIP_LEVEL};
    for (volley_isa isa = VOLLEY_ISA_SSE2; isa <= VOLLEY_ISA_NEON; isa++) {
        if (!volley_isa_available(isa))
            continue;
        model *self = model_create(isa, 8, &(volley_world_desc){sizeof(volley_world_desc), .isa = isa});
        const volley_view *in = model_fill(self, 150);
        for (uint32_t fan = 0; fan < FANS; fan++) {
            volley_vec3 from = random_vec3(&self->random, -9, 9), way = random_vec3(&self->random, -1, 1);
            float length = fan % 3 ? 15 : fan % 2 ? 5e8f : 2;
            volley_filter filter = {fan % 3, flags[fan % 4], fan % 7, .objects = &self->objects[4].handle,
                                    .object_count = fan % 5 == 0};
            way.x = fan % 9 ? way.x : fan % 2 ? 0 : way.y; // Some straddle an axis, or two orders of the axes
            for (uint32_t i = 0; i < FAN; i++) {
                volley_vec3 off = random_vec3(&self->random, -0.02f, 0.02f);
                rays[fan * FAN + i] =
                    (volley_ray){from,
                                 {from.x + length * (way.x + off.x), from.y + length * (way.y + off.y),
                                  from.z + length * (way.z + off.z)},
                                 0,
                                 filter};
            }
        }
        uint64_t shared = expect_bits_of_single_rays(in, COUNT / 4).nodes;
        for (uint32_t i = 0; i < COUNT; i += FAN)
            rays[i].start.x += 0.001f;
        cr_assert_gt(expect_bits_of_single_rays(in, COUNT / 4).nodes, 3 * shared, "a packet opens each node once");
        volley_view_release(in);
        model_destroy(self);
    }
}

// Every coordinate is a multiple of a quarter, so rays run through corners, along edges and in faces, and hits tie.
Test(packets, through_the_seams_of_tiles_and_brushes, .init = open_world, .fini = close_world) {
    enum { SIDE = 8 };
    volley_vec3 corners[SIDE * SIDE][6];
    volley_plane planes[SIDE * SIDE][6];
    volley_brush brushes[SIDE * SIDE];
    for (uint32_t i = 0; i < SIDE * SIDE; i++) {
        float x = (float)(i % SIDE) - 4, y = floorf((float)i / SIDE) - 4;
        const volley_plane sides[6] = {{{1, 0, 0}, x + 1}, {{-1, 0, 0}, -x}, {{0, 1, 0}, y + 1},
                                       {{0, -1, 0}, -y},   {{0, 0, 1}, 9},   {{0, 0, -1}, (float)(i % 3) - 8}};
        floor_quad((volley_vec3){x, y, -8}, (volley_vec3){x + 1, y + 1, -8}, corners[i]);
        memcpy(planes[i], sides, sizeof sides);
        brushes[i] = (volley_brush){6 * i, 6, 1, i};
    }
    volley_shape *ceiling;
    MUST(volley_shape_create_brushes(NULL,
                                     &(volley_brushes_desc){sizeof(volley_brushes_desc), planes[0],
                                                            (size_t)6 * SIDE * SIDE, VOLLEY_ARRAY(brushes),
                                                            (size_t)SIDE * SIDE},
                                     &ceiling));
    add_shape(ceiling, OBJECT(.flags = VOLLEY_OBJECT_LEVEL));
    add_mesh(corners[0], (size_t)2 * SIDE * SIDE, OBJECT(.flags = VOLLEY_OBJECT_LEVEL));
    generator random = {2};
    for (uint32_t fan = 0; fan < FANS; fan++) {
        volley_vec3 from = {(float)random_below(&random, 9) / 4, (float)random_below(&random, 9) / 4, fan % 10 ? 0 : 6};
        float x = (float)random_below(&random, 6) - 3, y = (float)random_below(&random, 6) - 3;
        for (uint32_t i = 0; i < FAN; i++)
            rays[fan * FAN + i] =
                (volley_ray){from, {x + (float)(i % 4) / 4, y + floorf((float)i / 4) / 4, fan % 2 ? 8 : -8}};
    }
    (void)expect_bits_of_single_rays(view, COUNT * 9 / 10);
}

// Each ray is aimed at a corner of a speck, so it only grazes that one's box. Most specks lie between the rays.
Test(packets, among_specks_that_are_finer_than_their_rays) {
    enum { SPECKS = 40000, WIDE_FAN = 2 * FAN };
    static volley_vec3 corners[SPECKS][3];
    generator random = {3};
    for (uint32_t i = 0; i < SPECKS; i++) {
        const volley_vec3 at = random_vec3(&random, 99, 101);
        for (uint32_t corner = 0; corner < 3; corner++) {
            const volley_vec3 off = random_vec3(&random, -0.004f, 0.004f);
            corners[i][corner] = (volley_vec3){at.x + off.x, at.y + off.y, at.z + off.z};
        }
    }
    for (uint32_t turned = 0; turned < 2; turned++) {
        open_world();
        // Half a turn is exact, so the rays still meet the corners.
        const float side = turned ? -1 : 1;
        add_mesh(corners[0], SPECKS, OBJECT(.rotation = {0, 0, (float)turned, 1 - (float)turned}));
        for (uint32_t first = 0; first < COUNT; first += WIDE_FAN) {
            const volley_vec3 from = random_vec3(&random, 50, 60);
            for (uint32_t i = first; i < first + WIDE_FAN; i++) {
                const volley_vec3 to = corners[random_below(&random, SPECKS)][i % 3];
                rays[i] = (volley_ray){{side * from.x, side * from.y, from.z}, {side * to.x, side * to.y, to.z}};
            }
        }
        const volley_counters counts = expect_bits_of_single_rays(view, COUNT * 9 / 10);
        cr_assert_lt(counts.candidates, 20 * COUNT, "a frustum alone would take in most of the specks");
        close_world();
    }
}
