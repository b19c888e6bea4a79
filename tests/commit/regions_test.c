// Regions: the same answers as the objects give one by one, and what they save, by counts.
#include "allocator.h"
#include "checks.h"
#include "core/cooked.h"
#include <stdlib.h>
#include <string.h>
#include <volley/cooked.h>

enum { SIDE = 100, RAYS = 300, MOST_TRIANGLES = 6000, CHUNKS = 24 };

static const volley_workers_desc one_thread = {.size = sizeof one_thread, .thread_count = 1};

static volley_world *new_world(const volley_allocator *allocator) {
    volley_world *made;
    MUST(volley_world_create(&(volley_world_desc){sizeof(volley_world_desc), allocator, &one_thread}, &made));
    return made;
}

static volley_vec3 plus(volley_vec3 a, volley_vec3 b) {
    return (volley_vec3){a.x + b.x, a.y + b.y, a.z + b.z};
}

static void scatter_triangles(generator *random, size_t count, float spread, volley_vec3 *corners) {
    for (size_t i = 0; i < 3 * count; i++)
        corners[i] =
            i % 3 ? plus(corners[i - i % 3], random_vec3(random, -4, 4)) : random_vec3(random, -spread, spread);
}

static volley_shape *random_mesh(generator *random, size_t count, float spread) {
    static volley_vec3 corners[3 * MOST_TRIANGLES];
    scatter_triangles(random, count, spread, corners);
    return shape_of_triangles(corners, count);
}

static volley_counters run(const volley_view *in, volley_query query) {
    volley_batch *batch;
    volley_counters counters = {.size = sizeof counters};
    MUST(volley_batch_create(
        &(volley_batch_desc){.size = sizeof(volley_batch_desc), .workers = &one_thread, .flags = VOLLEY_BATCH_COUNT},
        &batch));
    MUST(volley_batch_run(batch, in, &query, 1));
    MUST(volley_batch_get_counters(batch, &counters));
    volley_batch_destroy(batch);
    return counters;
}

static void random_rays(generator *random, volley_ray rays[RAYS]) {
    for (int i = 0; i < RAYS; i++)
        rays[i] = (volley_ray){.start = random_vec3(random, -SIDE / 2.0f, SIDE / 2.0f),
                               .end = random_vec3(random, -SIDE / 2.0f, SIDE / 2.0f)};
}

// The nodes and leaves that a ray visits in the world's latest view.
static double steps_for_a_ray(volley_world *of) {
    static volley_ray rays[RAYS];
    static volley_hit hits[RAYS];
    const volley_view *in;
    random_rays(&(generator){9}, rays);
    MUST(volley_world_acquire_view(of, &in));
    uint64_t steps = 0;
    for (int i = 0; i < RAYS; i++) {
        volley_counters counters = run(in, volley_closest_rays(rays + i, 1, hits));
        steps += counters.nodes + counters.candidates;
    }
    volley_view_release(in);
    return (double)steps / RAYS;
}

// ---- Answers

enum { SHAPES = 12, OBJECTS = VOLLEY_MAX_LISTED, HELD = 4 };

typedef struct history {
    generator random;
    volley_world *world;
    volley_shape *shapes[SHAPES];
    volley_object objects[OBJECTS];
} history;

typedef struct kept_view {
    const volley_view *view;
    volley_object objects[OBJECTS];
    uint32_t count;
} kept_view;

// A list of the only objects takes each from its shape's root, with no BVH of the world.
static void check_against_list(const kept_view *kept, generator *random) {
    enum { COUNT = 24 };
    volley_sweep sweeps[COUNT];
    volley_ray rays[RAYS];
    volley_hit hits[2][COUNT];
    uint8_t outcomes[COUNT];
    random_rays(random, rays);
    for (int i = 0; i < COUNT; i++) {
        rays[i].filter.mask = random_below(random, 4);
        sweeps[i] = (volley_sweep){
            .start = rays[i].start, .end = rays[i].end, .filter = rays[i].filter, .volume = volley_sphere_volume(0.5f)};
    }
    (void)run(kept->view, volley_closest_rays(rays, COUNT, hits[0]));
    (void)run(kept->view, volley_any_rays(rays, COUNT, outcomes));
    (void)run(kept->view, volley_closest_sweeps(sweeps, COUNT, hits[1]));
    for (int i = 0; i < COUNT; i++) {
        volley_hit single = volley_trace_ray(kept->view, &rays[i]);
        rays[i].filter = sweeps[i].filter = (volley_filter){.mask = rays[i].filter.mask,
                                                            .flags = VOLLEY_ONLY_LISTED,
                                                            .objects = kept->objects,
                                                            .object_count = kept->count};
        const volley_hit expected[2] = {volley_trace_ray(kept->view, &rays[i]),
                                        volley_trace_sweep(kept->view, &sweeps[i])};
        for (int kind = 0; kind < 2; kind++)
            cr_assert(hits[kind][i].outcome == expected[kind].outcome &&
                      hits[kind][i].fraction == expected[kind].fraction &&
                      hits[kind][i].object.index == expected[kind].object.index &&
                      hits[kind][i].primitive == expected[kind].primitive);
        cr_assert(single.fraction == expected[0].fraction && single.primitive == expected[0].primitive);
        cr_assert_eq(outcomes[i] == VOLLEY_CLEAR, expected[0].outcome == VOLLEY_CLEAR);
    }
}

// The first objects each have a large shape to themselves, and so are copied. The others share the last two.
static void edit(history *self, uint32_t place) {
    generator *random = &self->random;
    volley_edits *edits = volley_world_edits(self->world);
    volley_object *object = &self->objects[place];
    volley_shape *shape = self->shapes[place < SHAPES - 2 ? place : SHAPES - 1 - place % 2];
    volley_vec3 position = random_vec3(random, -SIDE / 3.0f, SIDE / 3.0f), scale = {-1.5f, 0.7f, 1};
    uint32_t choice = random_below(random, 9), contents = random_below(random, 4);
    if (!object->generation) {
        volley_object_desc desc =
            *OBJECT(.shape = shape, .contents = contents, .flags = place % 3 ? VOLLEY_OBJECT_LEVEL : 0);
        if (choice > 2 || place >= SHAPES)
            desc.position = position;
        if (choice > 4)
            desc.rotation = random_rotation(random);
        MUST(volley_world_add(self->world, &desc, object));
    } else if (choice < 2) {
        MUST(volley_world_remove(self->world, *object));
        *object = (volley_object){0};
    } else if (choice < 4) {
        MUST(volley_world_set_pose(self->world, *object, position, random_rotation(random)));
    } else if (choice == 4) {
        MUST(volley_world_set_scale(self->world, *object, scale));
    } else if (choice == 5) {
        MUST(volley_edits_set_shapes(edits, 1, VOLLEY_REPEAT(object), VOLLEY_REPEAT(&self->shapes[place % SHAPES])));
    } else if (choice == 6) {
        MUST(volley_edits_set_contents(edits, 1, VOLLEY_REPEAT(object), VOLLEY_REPEAT(&contents)));
    } else if (choice == 7) {
        MUST(volley_edits_set_flags(edits, 1, VOLLEY_REPEAT(object), VOLLEY_REPEAT(&(uint32_t){contents % 2})));
    } else {
        MUST(volley_edits_set_enabled(edits, 1, VOLLEY_REPEAT(object), VOLLEY_REPEAT(&(bool){contents != 0})));
    }
}

static void make_shapes(history *self) {
    static float heights[70 * 70];
    for (size_t i = 0; i < sizeof heights / sizeof *heights; i++)
        heights[i] = random_between(&self->random, -1, 1);
    MUST(volley_shape_create_heightfield(
        NULL, &(volley_heightfield_desc){sizeof(volley_heightfield_desc), 70, 70, 0.5f, 0.5f, heights, NULL},
        &self->shapes[0]));
    for (size_t i = 1; i < SHAPES - 1; i++)
        self->shapes[i] = i < SHAPES - 2 ? random_mesh(&self->random, 60 * i, 25) : random_mesh(&self->random, 40, 2);
    MUST(volley_shape_create_box(NULL, (volley_vec3){1, 2, 1}, &self->shapes[SHAPES - 1]));
}

// `failing` is how often an allocation fails, in commits.
static void run_history(uint64_t seed, int ticks, bool holds_views, int failing) {
    static kept_view kept[HELD];
    ledger memory = {0};
    volley_allocator allocator = ledger_allocator(&memory);
    history self = {.random = {seed}, .world = new_world(&allocator)};
    make_shapes(&self);
    for (int tick = 0; tick < ticks; tick++) {
        // Bursts empty the regions, and in the calm after them objects are merged again.
        uint32_t count = tick % 70 == 0 ? 1500 : tick % 70 < 30 ? random_below(&self.random, 2) : 20;
        for (uint32_t i = 0; i < count; i++)
            edit(&self, random_below(&self.random, random_below(&self.random, 10) ? OBJECTS : SHAPES));
        memory.failing_call = failing ? memory.calls + (size_t)failing : 0;
        volley_status status = volley_world_commit(self.world);
        memory.failing_call = 0;
        MUST(status == VOLLEY_ERROR_OUT_OF_MEMORY ? volley_world_commit(self.world) : status);
        kept_view *now = &kept[tick % HELD];
        if (now->view)
            check_against_list(now, &self.random);
        volley_view_release(now->view);
        MUST(volley_world_acquire_view(self.world, &now->view));
        now->count = 0;
        for (int i = 0; i < OBJECTS; i++)
            if (self.objects[i].generation)
                now->objects[now->count++] = self.objects[i];
        if (!holds_views) {
            check_against_list(now, &self.random);
            volley_view_release(now->view);
            now->view = NULL;
        }
    }
    for (int i = 0; i < HELD; i++) {
        volley_view_release(kept[i].view);
        kept[i].view = NULL;
    }
    for (int i = 0; i < SHAPES; i++)
        volley_shape_release(self.shapes[i]);
    volley_world_destroy(self.world);
    cr_assert_eq(memory.bytes, 0);
}

Test(regions, answer_as_their_objects_do) {
    run_history(1, 140, false, 0);
}

Test(regions, leave_held_views_as_they_were) {
    run_history(2, 140, true, 0);
}

Test(regions, are_given_up_when_memory_runs_out) {
    for (int failing = 1; failing < 40; failing++)
        run_history(3, failing < 4 ? 60 : 2, true, failing);
}

// ---- Cooking

typedef struct cooked_bvh {
    char *bytes;
    size_t size;
} cooked_bvh;

static cooked_bvh cook(const volley_world *of) {
    cooked_bvh made;
    MUST(volley_world_save_bvh(of, NULL, 0, &made.size));
    MUST(volley_world_save_bvh(of, made.bytes = malloc(made.size), made.size, &made.size));
    return made;
}

// Makes the same objects each time, but for one that `change` is made to. Checks the answers if the BVH is `honest`,
// and returns the allocations of the commit.
static size_t build_world(history *self, const cooked_bvh *given, int change, bool honest, cooked_bvh *saved) {
    static kept_view kept;
    ledger memory = {0};
    const volley_allocator allocator = ledger_allocator(&memory);
    self->world = new_world(&allocator);
    self->random = (generator){3};
    memset(self->objects, 0, sizeof self->objects);
    for (kept.count = 0; kept.count < 40; kept.count++)
        edit(self, kept.count);
    memcpy(kept.objects, self->objects, sizeof kept.objects);
    volley_edits *edits = volley_world_edits(self->world);
    const volley_object *changed = &self->objects[change / 3];
    if (change && change % 3 == 0)
        MUST(volley_world_set_pose(self->world, *changed, (volley_vec3){1, 2, 3}, (volley_quat){0, 0, 0, 1}));
    if (change % 3 == 1)
        MUST(volley_edits_set_shapes(edits, 1, VOLLEY_REPEAT(changed), VOLLEY_REPEAT(&self->shapes[SHAPES - 3])));
    if (change % 3 == 2)
        MUST(volley_edits_set_contents(edits, 1, VOLLEY_REPEAT(changed), VOLLEY_REPEAT(&(uint32_t){8})));
    const size_t before = memory.calls;
    MUST(given ? volley_world_commit_with_bvh(self->world, given->bytes, given->size)
               : volley_world_commit(self->world));
    const size_t calls = memory.calls - before;
    MUST(volley_world_acquire_view(self->world, &kept.view));
    for (int i = 0; honest && i < 8; i++)
        check_against_list(&kept, &self->random);
    (void)steps_for_a_ray(self->world);
    if (saved)
        *saved = cook(self->world);
    volley_view_release(kept.view);
    volley_world_destroy(self->world);
    cr_assert_eq(memory.bytes, 0);
    return calls;
}

static history cooking;
static cooked_bvh cooked;
static size_t calls_to_build;

static void begin_cooking(void) {
    cooking.random = (generator){2};
    make_shapes(&cooking);
    calls_to_build = build_world(&cooking, NULL, 0, true, &cooked);
}

static void end_cooking(void) {
    for (int i = 0; i < SHAPES; i++)
        volley_shape_release(cooking.shapes[i]);
    free(cooked.bytes);
}

TestSuite(cooked_bvh, .init = begin_cooking, .fini = end_cooking);

Test(cooked_bvh, takes_the_place_of_the_build) {
    cooked_bvh again;
    cr_assert_lt(build_world(&cooking, &cooked, 0, true, &again), calls_to_build - 10);
    cr_assert(again.size == cooked.size && !memcmp(again.bytes, cooked.bytes, cooked.size));
    free(again.bytes);
}

Test(cooked_bvh, serves_only_the_objects_that_it_was_made_of) {
    for (int change = 1; change < 3 * SHAPES; change++)
        (void)build_world(&cooking, &cooked, change, true, NULL);
}

Test(cooked_bvh, that_is_damaged_commits_nothing) {
    volley_world *empty = new_world(NULL);
    cr_assert_eq(volley_world_commit_with_bvh(empty, cooked.bytes, cooked.size - 1), VOLLEY_ERROR_CUT_SHORT);
    cooked.bytes[cooked.size / 2] ^= 1;
    cr_assert_eq(volley_world_commit_with_bvh(empty, cooked.bytes, cooked.size), VOLLEY_ERROR_CHECKSUM);
    volley_world_destroy(empty);
}

// A change that the checks let through can only be to a number that no address depends on.
Test(cooked_bvh, that_is_forged_is_built_again_or_safe_to_walk) {
    generator random = {7};
    const size_t calls_to_load = build_world(&cooking, &cooked, 0, false, NULL);
    size_t refused = 0;
    for (int i = 0; i < 100; i++) {
        const uint32_t place = ENVELOPE_BYTES + random_below(&random, i % 2 ? 400 : (uint32_t)cooked.size - 64);
        const char flip = (char)(1 << random_below(&random, 7));
        cooked.bytes[place] = (char)(cooked.bytes[place] ^ flip);
        const uint64_t checksum = vl_checksum(cooked.bytes + ENVELOPE_BYTES, cooked.size - ENVELOPE_BYTES);
        memcpy(cooked.bytes + ENVELOPE_BYTES - sizeof checksum, &checksum, sizeof checksum);
        refused += build_world(&cooking, &cooked, 0, false, NULL) > calls_to_load;
        cooked.bytes[place] = (char)(cooked.bytes[place] ^ flip);
    }
    cr_assert_gt(refused, 30);
}

// ---- Costs

typedef struct level {
    volley_world *whole, *cut;
    volley_shape *chunks[CHUNKS];
    volley_object objects[CHUNKS];
} level;

// Every chunk spreads over the whole level, as when a level is cut by material.
static level make_level(void) {
    enum { EACH = MOST_TRIANGLES / CHUNKS };
    static volley_vec3 corners[3 * MOST_TRIANGLES];
    generator random = {4};
    level made = {new_world(NULL), new_world(NULL)};
    for (size_t i = 0; i < MOST_TRIANGLES; i += 25) {
        volley_vec3 centre = random_vec3(&random, -SIDE / 2.0f, SIDE / 2.0f);
        scatter_triangles(&random, 25, 2, corners + 3 * i);
        for (size_t corner = 3 * i; corner < 3 * (i + 25); corner++)
            corners[corner] = plus(corners[corner], centre);
    }
    volley_shape *mesh = shape_of_triangles(corners, MOST_TRIANGLES);
    MUST(volley_world_add(made.whole, OBJECT(.shape = mesh, .flags = VOLLEY_OBJECT_LEVEL), NULL));
    MUST(volley_world_commit(made.whole));
    volley_shape_release(mesh);
    for (size_t i = 0; i < CHUNKS; i++)
        made.chunks[i] = shape_of_triangles(corners + 3 * i * EACH, EACH);
    return made;
}

static void add_chunks(level *self, int first, int count, uint32_t flags) {
    for (int i = first; i < first + count; i++)
        MUST(volley_world_add(self->cut, OBJECT(.shape = self->chunks[i], .flags = flags), &self->objects[i]));
    MUST(volley_world_commit(self->cut));
}

static void check_and_end(level *self) {
    double cut = steps_for_a_ray(self->cut), whole = steps_for_a_ray(self->whole);
    cr_assert_lt(cut, 1.3 * whole, "%g steps against %g", cut, whole);
    for (int i = 0; i < CHUNKS; i++)
        volley_shape_release(self->chunks[i]);
    volley_world_destroy(self->whole);
    volley_world_destroy(self->cut);
}

Test(regions, make_chunks_as_good_as_one_mesh_at_once) {
    for (uint32_t flags = 0; flags <= VOLLEY_OBJECT_LEVEL; flags++) {
        level self = make_level();
        add_chunks(&self, 0, CHUNKS, flags);
        check_and_end(&self);
    }
}

Test(regions, take_in_streamed_chunks_while_doors_move) {
    enum { DOORS = 5 };
    level self = make_level();
    volley_object doors[DOORS];
    volley_shape *door;
    MUST(volley_shape_create_box(NULL, (volley_vec3){1, 1, 1}, &door));
    for (int i = 0; i < DOORS; i++)
        MUST(volley_world_add(self.cut, OBJECT(.shape = door, .flags = VOLLEY_OBJECT_LEVEL), &doors[i]));
    volley_shape_release(door);
    for (int tick = 0; tick < 15 * CHUNKS; tick++) {
        const bool streams = tick < 10 * CHUNKS;
        if (streams && tick >= CHUNKS)
            MUST(volley_world_remove(self.cut, self.objects[tick % CHUNKS]));
        for (int i = 0; i < DOORS; i++)
            MUST(volley_world_set_pose(
                self.cut, doors[i], (volley_vec3){40 * sinf(0.05f * (float)tick), 10 * (float)i, 0}, (volley_quat){0}));
        add_chunks(&self, tick % CHUNKS, streams, VOLLEY_OBJECT_LEVEL);
    }
    check_and_end(&self);
}

Test(regions, come_back_once_everything_has_stopped_moving) {
    level self = make_level();
    add_chunks(&self, 0, CHUNKS, VOLLEY_OBJECT_LEVEL);
    for (int repeats = 1; repeats <= 30; repeats += 29) {
        double settled = steps_for_a_ray(self.cut);
        for (int tick = 0; tick < 60; tick++) {
            for (int i = 0; tick < 3 && i < repeats * CHUNKS; i++)
                MUST(volley_world_set_pose(self.cut, self.objects[i % CHUNKS], (volley_vec3){0, 0, 0},
                                           (volley_quat){0}));
            MUST(volley_world_commit(self.cut));
            cr_assert(tick != 2 || steps_for_a_ray(self.cut) > 2 * settled, "moving chunks are not merged");
        }
        cr_assert_lt(steps_for_a_ray(self.cut), 1.3 * settled);
    }
    check_and_end(&self);
}

Test(regions, do_not_let_an_instance_grow_with_its_shape) {
    enum { INSTANCES = 2000 };
    size_t bytes[2];
    for (int large = 0; large < 2; large++) {
        generator random = {5};
        volley_world *crowded = new_world(NULL);
        volley_shape *shape = random_mesh(&(generator){6}, large ? MOST_TRIANGLES : 40, 20);
        for (int i = 0; i < INSTANCES; i++)
            MUST(volley_world_add(
                crowded,
                OBJECT(.shape = shape, .position = random_vec3(&random, -200, 200), .flags = VOLLEY_OBJECT_LEVEL),
                NULL));
        const volley_view *in = commit_and_view(crowded);
        volley_view_info info = {.size = sizeof info};
        MUST(volley_view_get_info(in, &info));
        bytes[large] = info.bytes;
        volley_view_release(in);
        volley_shape_release(shape);
        volley_world_destroy(crowded);
    }
    cr_assert_lt(bytes[1], bytes[0] + bytes[0] / 20);
}

// ---- What a ray need not enter

// A wall across the x axis, 2 * `half` wide and as tall as that from z = 0.
static void wall_quad(float x, float half, volley_vec3 corners[6]) {
    floor_quad((volley_vec3){0, -half, x}, (volley_vec3){2 * half, half, x}, corners);
    for (int i = 0; i < 6; i++)
        corners[i] = (volley_vec3){corners[i].z, corners[i].y, corners[i].x};
}

// Trees with thin trunks stand in a row along x. Their crowns spread from 10 up.
static void plant_trees(volley_world *in, kept_view *kept) {
    enum { LEAVES = 60, TREES = 5 };
    volley_vec3 corners[6 + 3 * LEAVES];
    generator random = {3};
    wall_quad(0, 0.5f, corners);
    scatter_triangles(&random, LEAVES, 4, corners + 6);
    for (size_t i = 0; i < sizeof corners / sizeof *corners; i++)
        corners[i].z = i < 6 ? 10 * corners[i].z : corners[i].z + 18;
    volley_shape *tree = shape_of_triangles(corners, 2 + LEAVES);
    for (int i = 0; i < TREES; i++)
        MUST(volley_world_add(in,
                              OBJECT(.shape = tree, .position = {20.0f * (float)i - 40},
                                     .rotation = {0, 0, 0.05f * (float)i, 1}, .flags = VOLLEY_OBJECT_LEVEL),
                              &kept->objects[kept->count++]));
    volley_shape_release(tree);
}

// What a ray does among those trees and a mesh that is too large to be copied.
static volley_counters trace_in_wood(bool has_walls, volley_ray ray) {
    enum { CELLS = 20 };
    static volley_vec3 corners[6 * (CELLS * CELLS + 2)];
    volley_world *wood = new_world(NULL);
    kept_view kept = {0};
    volley_hit hit;
    plant_trees(wood, &kept);
    for (size_t i = 0; i < (size_t)CELLS * CELLS; i++) {
        const size_t row = i / CELLS;
        const volley_vec3 low = {5.0f * (float)(i % CELLS) - 50, 5.0f * (float)row - 50, 0};
        floor_quad(low, plus(low, (volley_vec3){5, 5, 0}), corners + 6 * i);
    }
    wall_quad(-45, 50, &corners[6 * (size_t)CELLS * CELLS]);
    wall_quad(45, 50, &corners[6 * (size_t)CELLS * CELLS + 6]);
    volley_shape *level = shape_of_triangles(corners, 2 * ((size_t)CELLS * CELLS + (has_walls ? 2 : 0)));
    MUST(volley_world_add(wood, OBJECT(.shape = level, .flags = VOLLEY_OBJECT_LEVEL), &kept.objects[kept.count++]));
    volley_shape_release(level);
    MUST(volley_world_commit(wood));
    MUST(volley_world_acquire_view(wood, &kept.view));
    generator random = {4};
    for (int round = 0; round < 20; round++)
        check_against_list(&kept, &random);
    const volley_counters counters = run(kept.view, volley_closest_rays(&ray, 1, &hit));
    volley_view_release(kept.view);
    volley_world_destroy(wood);
    return counters;
}

Test(regions, let_a_ray_pass_below_crowns) {
    const volley_ray below = {.start = {-44, 3, 2}, .end = {44, 3, 2}},
                     beside = {.start = {-44, 30, 2}, .end = {44, 30, 2}};
    cr_assert_leq(trace_in_wood(false, below).nodes, trace_in_wood(false, beside).nodes + 1);
}

Test(regions, come_before_bare_ground_and_after_walls) {
    const volley_ray through_trunk = {.start = {-42, 0.1f, 2}, .end = {-30, 0.1f, -1}},
                     through_wall = {.start = {-48, 0.1f, 2}, .end = {-35, 0.1f, 2}};
    cr_assert_eq(trace_in_wood(false, through_trunk).candidates, 1);
    cr_assert_eq(trace_in_wood(true, through_wall).candidates, 1);
}
