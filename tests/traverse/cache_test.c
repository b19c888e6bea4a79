// Rays that drift from frame to frame through a changing world. Whatever the occluder cache holds, a batch must answer
// as a closest-hit trace does, which has no cache, and as the brute force does.
#include "allocator.h"
#include "checks.h"

enum { RAYS = 700, OBJECTS = 56, SPREAD = 14, BRUTE_FORCE_STRIDE = 61 };

static model *scene;
static volley_ray rays[RAYS];
static volley_vec3 steps[RAYS][2];
static volley_object listed[3];
static volley_batch *batch;
static ledger memory;

// Most objects are of the level, some with an entity or an owner, and the first few have no transform.
static void add_object(int place) {
    model_add(scene, place, &scene->shapes[place % MODEL_SHAPES]);
    model_object *object = &scene->objects[place];
    MUST(volley_world_remove(scene->world, object->handle));
    object->desc.flags = random_below(&scene->random, object->shape->kind >= MESH ? 8 : 2) ? VOLLEY_OBJECT_LEVEL : 0;
    object->desc.entity = random_below(&scene->random, 2) ? object->desc.entity : 0;
    object->desc.owner = object->desc.entity && place % 9 == 0 ? 1 + random_below(&scene->random, 8) : 0;
    if (place == MESH || place == BRUSHES) {
        object->desc.position = (volley_vec3){0, 0, 0};
        object->desc.rotation = (volley_quat){0, 0, 0, 1};
        object->desc.scale = (volley_vec3){1, 1, 1};
    }
    MUST(volley_world_add(scene->world, &object->desc, &object->handle));
}

static void open_batch(uint32_t max_occluders) {
    static volley_allocator allocator;
    static const volley_workers_desc alone = {.size = sizeof alone, .thread_count = 1};
    allocator = ledger_allocator(&memory);
    MUST(volley_batch_create(&(volley_batch_desc){.size = sizeof(volley_batch_desc),
                                                  .allocator = &allocator,
                                                  .workers = &alone,
                                                  .max_occluders = max_occluders,
                                                  .flags = VOLLEY_BATCH_COUNT},
                             &batch));
}

static void open_scene(uint64_t seed, volley_isa isa, float pace) {
    scene = model_create(seed, SPREAD, &(volley_world_desc){.size = sizeof(volley_world_desc), .isa = isa});
    for (int place = 0; place < OBJECTS; place++)
        add_object(place);
    for (uint32_t i = 0; i < RAYS; i++) {
        rays[i] = (volley_ray){.start = random_vec3(&scene->random, -SPREAD, SPREAD), .key = i + 1};
        rays[i].end = random_vec3(&scene->random, -SPREAD, SPREAD);
        for (int end = 0; end < 2; end++)
            steps[i][end] = random_vec3(&scene->random, -pace, pace);
    }
}

// Each ray goes on as it was going. Now and then one turns, or takes another's key.
static void drift(float pace) {
    for (uint32_t i = 0; i < RAYS; i++) {
        for (int end = 0; end < 2; end++) {
            volley_vec3 *at = end ? &rays[i].end : &rays[i].start, step = steps[i][end];
            *at = (volley_vec3){at->x + step.x, at->y + step.y, at->z + step.z};
            if (random_below(&scene->random, 40) == 0)
                steps[i][end] = random_vec3(&scene->random, -pace, pace);
        }
        if (random_below(&scene->random, 300) == 0)
            rays[i].key = random_below(&scene->random, RAYS);
    }
}

static void change_filters(void) {
    generator *random = &scene->random;
    for (size_t i = 0; i < sizeof listed / sizeof *listed; i++)
        listed[i] = scene->objects[random_below(random, OBJECTS)].handle;
    for (uint32_t i = random_below(random, 4); i < RAYS; i += 4) {
        static const uint32_t flags[] = {VOLLEY_SKIP_LEVEL, VOLLEY_SKIP_INSIDE, VOLLEY_CULL_BACK_FACES, 0, 0, 0, 0, 0};
        volley_filter *filter = &rays[i].filter;
        *filter = (volley_filter){.mask = random_below(random, 4), .flags = flags[random_below(random, 8)]};
        filter->pass_entity = random_below(random, 3) ? 0 : random_below(random, 64);
        filter->target_entity = random_below(random, 3) ? 0 : random_below(random, 64);
        if (random_below(random, 4) == 0) {
            filter->objects = listed;
            filter->object_count = 1 + random_below(random, 3);
            filter->flags |= random_below(random, 4) ? 0 : VOLLEY_ONLY_LISTED;
        }
    }
}

static void edit_object(model_object *object) {
    generator *random = &scene->random;
    volley_object_desc *desc = &object->desc;
    volley_edits *edits = volley_world_edits(scene->world);
    volley_array handle = VOLLEY_ARRAY(&object->handle);
    switch (random_below(random, 6)) {
    case 0:
        desc->position = random_vec3(random, -SPREAD, SPREAD);
        MUST(volley_world_set_pose(scene->world, object->handle, desc->position, desc->rotation));
        break;
    case 1:
        desc->scale = random_scale(random, object->shape);
        MUST(volley_world_set_scale(scene->world, object->handle, desc->scale));
        break;
    case 2:
        desc->contents = 1 + random_below(random, 3);
        MUST(volley_edits_set_contents(edits, 1, handle, VOLLEY_ARRAY(&desc->contents)));
        break;
    case 3:
        desc->flags ^= VOLLEY_OBJECT_DISABLED;
        MUST(
            volley_edits_set_enabled(edits, 1, handle, VOLLEY_ARRAY(&(bool){!(desc->flags & VOLLEY_OBJECT_DISABLED)})));
        break;
    case 4:
        object->shape = &scene->shapes[(object->shape - scene->shapes + KIND_COUNT) % MODEL_SHAPES];
        desc->shape = object->shape->shape;
        MUST(volley_edits_set_shapes(edits, 1, handle, volley_array_of(&desc->shape, sizeof(void *))));
        break;
    default:
        MUST(volley_world_remove(scene->world, object->handle));
        add_object((int)(object - scene->objects));
    }
}

// The level is edited only now and then, so that its occluders stay in use for a while.
static void edit_scene(bool level_too) {
    for (int i = 0; i < 8; i++) {
        model_object *object = &scene->objects[random_below(&scene->random, OBJECTS)];
        if (level_too || !(object->desc.flags & VOLLEY_OBJECT_LEVEL))
            edit_object(object);
    }
}

// Runs the rays in batches of `length`, checks them, and returns the sums of two counters.
static volley_counters check_frame(const volley_view *in, size_t length, const model_object *objects) {
    volley_counters total = {0}, counters = {.size = sizeof counters};
    uint8_t outcomes[RAYS];
    for (size_t first = 0; first < RAYS; first += length) {
        volley_query query =
            volley_any_rays(rays + first, RAYS - first < length ? RAYS - first : length, outcomes + first);
        MUST(volley_batch_run(batch, in, &query, 1));
        MUST(volley_batch_get_counters(batch, &counters));
        total.nodes += counters.nodes;
        total.occluder_hits += counters.occluder_hits;
    }
    for (size_t i = 0; i < RAYS; i++) {
        const volley_filter *filter = &rays[i].filter;
        uint32_t expected = volley_trace_ray(in, &rays[i]).outcome;
        if (outcomes[i] != (expected == VOLLEY_INSIDE ? VOLLEY_HIT : expected))
            cr_assert_fail("ray %zu is %s, not %s", i, volley_outcome_name(outcomes[i]), volley_outcome_name(expected));
        if (!objects || i % BRUTE_FORCE_STRIDE || filter->flags || filter->pass_entity || filter->target_entity ||
            filter->object_count)
            continue;
        body mover;
        body_capsule(&mover, 0, 0);
        double distance =
            distance_to_all(objects, NULL, filter->mask, &mover, point_of(rays[i].start), point_of(rays[i].end), SLACK);
        cr_assert(outcomes[i] == VOLLEY_CLEAR ? distance > 0 : distance < SLACK, "ray %zu is %s at a distance of %g", i,
                  volley_outcome_name(outcomes[i]), distance);
    }
    return total;
}

static void close_all(void) {
    volley_batch_destroy(batch);
    model_destroy(scene);
    cr_assert_eq(memory.bytes, 0);
}

Test(cache, answers_hold_through_edits_filters_and_older_views) {
    uint64_t seed = 0;
    for (volley_isa isa = VOLLEY_ISA_SCALAR; isa <= VOLLEY_ISA_NEON; isa++)
        for (int round = 0; round < 3 && volley_isa_available(isa); round++) {
            const float pace = (const float[]){0.004f, 0.03f, 0.2f}[round];
            open_scene(++seed, isa, pace);
            open_batch(round == 2 ? 2048 : 0);
            const volley_view *older = commit_and_view(scene->world);
            for (int frame = 1; frame <= 40; frame++) {
                edit_scene(frame % 12 == 0);
                const volley_view *in = commit_and_view(scene->world);
                drift(pace);
                if (frame % 5 == 0)
                    change_filters();
                (void)check_frame(in, frame % 7 ? RAYS : 1 + random_below(&scene->random, 70), scene->objects);
                if (frame % 13 == 0)
                    (void)check_frame(older, RAYS, NULL);
                volley_view_release(in);
            }
            volley_view_release(older);
            close_all();
        }
}

// The worlds have the same numbers of commits and objects, and may get the same address.
Test(cache, one_batch_serves_one_world_after_another) {
    open_batch(0);
    volley_ray same[RAYS];
    for (uint64_t seed = 1; seed <= 4; seed++) {
        open_scene(seed, VOLLEY_ISA_BEST, 0.01f);
        if (seed > 1)
            memcpy(rays, same, sizeof rays);
        const volley_view *in = commit_and_view(scene->world);
        for (int frame = 0; frame < 5; frame++) {
            (void)check_frame(in, RAYS, scene->objects);
            drift(0.01f);
        }
        memcpy(same, rays, sizeof rays);
        volley_view_release(in);
        model_destroy(scene);
    }
    volley_batch_destroy(batch);
}

static void open_bare_level(uint64_t seed) {
    open_scene(seed, VOLLEY_ISA_BEST, 0.002f);
    for (model_object *object = scene->objects; object < scene->objects + OBJECTS; object++)
        if (!(object->desc.flags & VOLLEY_OBJECT_LEVEL) || object->shape->kind < MESH) {
            MUST(volley_world_remove(scene->world, object->handle));
            object->shape = NULL;
        }
    open_batch(0);
}

Test(cache, slow_rays_that_are_blocked_mostly_skip_their_walks_in_batches_of_any_length) {
    for (size_t length = 35; length <= RAYS; length *= 20) {
        open_bare_level(7);
        const volley_view *in = commit_and_view(scene->world);
        volley_counters cold = check_frame(in, length, scene->objects), warm = cold;
        for (int frame = 0; frame < 6; frame++) {
            drift(0.002f);
            warm = check_frame(in, length, scene->objects);
        }
        size_t blocked = 0;
        for (size_t i = 0; i < RAYS; i++)
            blocked += !volley_ray_is_clear(in, &rays[i]);
        cr_assert(blocked > RAYS / 10 && blocked < RAYS / 2, "%zu are blocked", blocked);
        cr_assert_gt(warm.occluder_hits, blocked * 8 / 10);
        cr_assert_lt(warm.nodes, cold.nodes * 3 / 4, "%d nodes of %d", (int)warm.nodes, (int)cold.nodes);
        volley_view_release(in);
        close_all();
    }
}

static volley_object add_crate(float x, uint32_t flags) {
    volley_shape *box;
    volley_object made;
    MUST(volley_shape_create_box(NULL, (volley_vec3){1, 2, 3}, &box));
    MUST(volley_world_add(scene->world, OBJECT(.shape = box, .position = {x, 0, 0}, .flags = flags), &made));
    volley_shape_release(box);
    return made;
}

// Commits, and returns how many rays of a frame their occluders then stop.
static uint64_t stopped_in_next_frame(void) {
    const volley_view *in = commit_and_view(scene->world);
    drift(0.002f);
    uint64_t stopped = check_frame(in, RAYS, NULL).occluder_hits;
    volley_view_release(in);
    return stopped;
}

Test(cache, stays_warm_while_chunks_stream_elsewhere) {
    open_bare_level(7);
    uint64_t warm = 0;
    for (int frame = 0; frame < 7; frame++)
        warm = stopped_in_next_frame();
    for (int frame = 0; frame < 4; frame++) {
        volley_object far = add_crate(4 * SPREAD, VOLLEY_OBJECT_LEVEL);
        cr_assert_gt(stopped_in_next_frame(), warm * 9 / 10);
        MUST(volley_world_remove(scene->world, far));
        cr_assert_gt(stopped_in_next_frame(), warm * 9 / 10);
    }
    close_all();
}

// One small object changes at a time, so most rays go on trusting their entries. The run outlasts the box of changes.
Test(cache, sees_each_kind_of_change_to_a_part_of_the_level) {
    open_bare_level(9);
    volley_edits *edits = volley_world_edits(scene->world);
    volley_object crate = add_crate(0, VOLLEY_OBJECT_LEVEL);
    for (uint32_t change = 0; change < 14; change++) {
        for (uint32_t frame = 0; frame < 70; frame++) {
            if (frame < 66)
                MUST(volley_world_commit(scene->world));
            else
                (void)stopped_in_next_frame();
        }
        const float x = (float)(change % 5) * 5 - 10;
        const uint32_t flags = change % 7 == 4 ? VOLLEY_OBJECT_DISABLED : VOLLEY_OBJECT_LEVEL;
        if (change % 7 == 0)
            MUST(volley_world_remove(scene->world, crate));
        else if (change % 7 == 1)
            crate = add_crate(x, VOLLEY_OBJECT_LEVEL);
        else if (change % 7 == 2)
            MUST(volley_world_set_pose(scene->world, crate, (volley_vec3){x, 1, 0}, (volley_quat){0, 0, 0, 1}));
        else if (change % 7 == 3)
            MUST(volley_world_set_scale(scene->world, crate, (volley_vec3){2, 2, 2}));
        else if (change % 7 < 6)
            MUST(volley_edits_set_flags(edits, 1, VOLLEY_ARRAY(&crate), VOLLEY_ARRAY(&flags)));
        else
            MUST(volley_edits_set_contents(edits, 1, VOLLEY_ARRAY(&crate), VOLLEY_ARRAY(&(uint32_t){0})));
        (void)stopped_in_next_frame();
        (void)stopped_in_next_frame();
    }
    close_all();
}

Test(cache, max_occluders_bounds_its_memory) {
    for (uint32_t most = 1; most <= 1 << 15; most *= 8) {
        open_scene(3, VOLLEY_ISA_BEST, 0.01f);
        open_batch(most);
        const volley_view *in = commit_and_view(scene->world);
        volley_hit hits[RAYS];
        volley_query uncached = volley_closest_rays(rays, RAYS, hits);
        MUST(volley_batch_run(batch, in, &uncached, 1));
        size_t without_cache = memory.bytes;
        for (uint64_t frame = 0; frame < 30; frame++) {
            for (size_t i = 0; i < RAYS; i++)
                rays[i].key = 1 + i + frame % 10 * RAYS;
            (void)check_frame(in, RAYS, NULL);
        }
        cr_assert_leq(memory.bytes - without_cache, 8 * (size_t)most);
        cr_assert(most < 512 || memory.bytes - without_cache > 2 * (size_t)most);
        volley_view_release(in);
        close_all();
    }
}

Test(cache, smoke_in_the_level_blocks_only_the_rays_that_do_not_skip_it, .init = open_world, .fini = close_world) {
    enum { COUNT = 32 };
    uint8_t outcomes[COUNT];
    add_box((volley_vec3){1, 9, 9}, OBJECT(.flags = VOLLEY_OBJECT_LEVEL, .density = 0.1f));
    open_batch(0);
    for (int frame = 0; frame < 4; frame++) {
        for (uint32_t i = 0; i < COUNT; i++)
            rays[i] =
                (volley_ray){{-5, 0.1f * (float)i, 0}, {5, 0, 0}, i + 1, {0, frame < 3 ? 0 : VOLLEY_SKIP_TRANSLUCENT}};
        volley_query query = volley_any_rays(rays, COUNT, outcomes);
        MUST(volley_batch_run(batch, view, &query, 1));
        for (uint32_t i = 0; i < COUNT; i++)
            cr_assert_eq(outcomes[i], frame < 3 ? VOLLEY_HIT : VOLLEY_CLEAR);
    }
    volley_batch_destroy(batch);
}

Test(cache, a_moving_body_blocks_again_with_no_walk, .init = open_world, .fini = close_world) {
    enum { COUNT = 32 };
    volley_shape *ball;
    uint8_t outcomes[COUNT];
    MUST(volley_shape_create_sphere(NULL, 1, &ball));
    const volley_object body = add_shape(ball, OBJECT(.position = {5, 0, 0}, .entity = 7));
    open_batch(0);
    for (int frame = 0; frame < 8; frame++) {
        // In the last frames, each in turn: it is passed, it is the target, it is past the end, and it has stepped
        // aside.
        for (uint32_t i = 0; i < COUNT; i++)
            rays[i] = (volley_ray){.end = {frame == 6 ? 3 : 10, 0.01f * (float)i, 0},
                                   .key = i + 1,
                                   .filter = {.pass_entity = frame == 4 ? 7 : 0, .target_entity = frame == 5 ? 7 : 0}};
        MUST(volley_world_set_pose(world, body, (volley_vec3){5, frame == 7 ? 2 : 0.05f * (float)frame, 0},
                                   (volley_quat){0, 0, 0, 1}));
        commit_world();
        const volley_query query = volley_any_rays(rays, COUNT, outcomes);
        volley_counters counters = {.size = sizeof counters};
        MUST(volley_batch_run(batch, view, &query, 1));
        MUST(volley_batch_get_counters(batch, &counters));
        for (uint32_t i = 0; i < COUNT; i++)
            cr_assert_eq(outcomes[i], frame < 4 ? VOLLEY_HIT : VOLLEY_CLEAR, "frame %d", frame);
        cr_assert(frame != 3 || counters.nodes == 0);
    }
    volley_batch_destroy(batch);
}

Test(cache, rests_while_most_rays_are_clear_and_wakes_when_they_are_not, .init = open_world, .fini = close_world) {
    volley_shape *wall;
    uint8_t outcomes[RAYS];
    MUST(volley_shape_create_box(NULL, (volley_vec3){1, 9, 9}, &wall));
    (void)add_shape(wall, OBJECT(.position = {5, 0, 0}, .flags = VOLLEY_OBJECT_LEVEL));
    commit_world();
    open_batch(0);
    for (uint32_t phase = 0; phase < 3; phase++) {
        const uint32_t blocked = phase == 1 ? RAYS / 10 : RAYS;
        volley_counters counters = {.size = sizeof counters};
        for (uint32_t i = 0; i < RAYS; i++)
            rays[i] = (volley_ray){.end = {i < blocked ? 10 : -10, 0.01f * (float)i, 0}, .key = i + 1};
        for (int frame = 0; frame < 6; frame++) {
            const volley_query query = volley_any_rays(rays, RAYS, outcomes);
            MUST(volley_batch_run(batch, view, &query, 1));
            for (uint32_t i = 0; i < RAYS; i++)
                cr_assert_eq(outcomes[i], i < blocked ? VOLLEY_HIT : VOLLEY_CLEAR);
        }
        MUST(volley_batch_get_counters(batch, &counters));
        cr_assert(phase == 1 ? counters.occluder_tries == 0 : counters.occluder_hits > RAYS * 9 / 10, "phase %u",
                  phase);
    }
    volley_batch_destroy(batch);
}
