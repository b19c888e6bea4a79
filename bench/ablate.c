// volley-bench ablate: The Dark Mod's steps from classic idClip, and then Volley's, on a level filled with entities.
#include "classic.h"
#include "commands.h"
#include "referee.h"
#include "statistics.h"
#include "support/workers.h"
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ENTITIES = 2000, PROP_SIDES = 12, PROP_RINGS = 5, MAX_PASSES = 5 };

typedef struct stage {
    const char *name;
    int classic; // A classic_stage, or -1 for Volley
    bool scalar, singly, any_hit, keyed;
    volley_binning binning;
    uint32_t threads;
} stage;

static const stage stages[] = {
    {"classic idClip", WHOLE_MOVE_BOX, .scalar = true},
    {"+ moving bounds", MOVING_BOUNDS, .scalar = true},
    {"+ sorted, early-out", EARLY_OUT, .scalar = true},
    {"+ shortened move", SHORTENED_MOVE, .scalar = true},
    {"Volley's tree", -1, .scalar = true, .singly = true, .binning = VOLLEY_BIN_NEVER, .threads = 1},
    {"+ SIMD", -1, .singly = true, .binning = VOLLEY_BIN_NEVER, .threads = 1},
    {"+ waves", -1, .binning = VOLLEY_BIN_NEVER, .threads = 1},
    {"+ any-hit", -1, .any_hit = true, .binning = VOLLEY_BIN_NEVER, .threads = 1},
    {"+ bins", -1, .any_hit = true, .binning = VOLLEY_BIN_AUTO, .threads = 1},
    {"+ occluder cache", -1, .any_hit = true, .keyed = true, .binning = VOLLEY_BIN_AUTO, .threads = 1},
    {"+ two threads", -1, .any_hit = true, .keyed = true, .binning = VOLLEY_BIN_AUTO, .threads = 2},
};
enum { STAGE_COUNT = sizeof stages / sizeof *stages };

typedef struct experiment {
    volley_world *worlds[2]; // With the best kernels, and the scalar ones
    const volley_view *views[2];
    classic *classic;
    workload work;
    volley_sweep *sweeps;
    volley_ray *rays;
    volley_hit *hits;
    uint8_t *outcomes;
    answer *expected; // For each frame's requests, from the first stage
} experiment;

// A barrel of about a hundred triangles: idClip's entities are meshes too.
static volley_shape *make_prop(void) {
    volley_vec3 vertices[PROP_RINGS * PROP_SIDES];
    uint32_t triangles[2 * (PROP_RINGS - 1) * PROP_SIDES][3], count = 0;
    for (uint32_t i = 0; i < PROP_RINGS * PROP_SIDES; i++) {
        uint32_t ring = i / PROP_SIDES, next = ring * PROP_SIDES + (i + 1) % PROP_SIDES;
        float angle = 6.2831853f * (float)(i % PROP_SIDES) / PROP_SIDES,
              height = (float)ring * 2 / (PROP_RINGS - 1) - 1, radius = 1 - 0.9f * height * height;
        vertices[i] = (volley_vec3){radius * cosf(angle), radius * sinf(angle), height};
        if (ring + 1 < PROP_RINGS) {
            memcpy(triangles[count++], (uint32_t[]){i, next, next + PROP_SIDES}, sizeof *triangles);
            memcpy(triangles[count++], (uint32_t[]){i, next + PROP_SIDES, i + PROP_SIDES}, sizeof *triangles);
        }
    }
    volley_mesh_desc desc = {.size = sizeof desc,
                             .vertices = VOLLEY_ARRAY(vertices),
                             .vertex_count = sizeof vertices / sizeof *vertices,
                             .triangles = VOLLEY_ARRAY(triangles),
                             .triangle_count = count};
    volley_shape *shape;
    require(volley_shape_create_mesh(NULL, &desc, &shape), "a prop");
    return shape;
}

static void fill_worlds(experiment *self, const level *level) {
    static volley_object_desc descs[ENTITIES + 1];
    static volley_object objects[ENTITIES + 1];
    generator random = {3};
    volley_shape *prop = make_prop();
    descs[0] = (volley_object_desc){
        .size = sizeof *descs, .shape = level_shape(level, VOLLEY_BUILD_DEFAULT, NULL), .flags = VOLLEY_OBJECT_LEVEL};
    for (size_t i = 1; i <= ENTITIES; i++) {
        float width = random_between(&random, 6, 20), height = random_between(&random, 8, 40),
              turn = random_between(&random, -1, 1);
        descs[i] = (volley_object_desc){.size = sizeof *descs,
                                        .shape = prop,
                                        .position = level_point(level, &random, height),
                                        .rotation = {0, 0, turn, 1},
                                        .scale = {width, width, height}};
    }
    for (int scalar = 0; scalar < 2; scalar++) {
        require(volley_world_create(&(volley_world_desc){.size = sizeof(volley_world_desc),
                                                         .isa = scalar ? VOLLEY_ISA_SCALAR : VOLLEY_ISA_BEST},
                                    &self->worlds[scalar]),
                "the world");
        require(volley_edits_add(volley_world_edits(self->worlds[scalar]), ENTITIES + 1, VOLLEY_ARRAY(descs), objects),
                "adding");
        require(volley_world_commit(self->worlds[scalar]), "commit");
        require(volley_world_acquire_view(self->worlds[scalar], &self->views[scalar]), "the view");
    }
    self->classic = classic_create(self->views[1], objects[0], objects + 1, ENTITIES);
    volley_shape_release(descs[0].shape);
    volley_shape_release(prop);
}

static volley_query query_for(const experiment *self, const stage *stage, uint32_t first, uint32_t count) {
    if (self->work.spec.job == SWEEPS)
        return stage->any_hit ? volley_any_sweeps(self->sweeps + first, count, self->outcomes + first)
                              : volley_closest_sweeps(self->sweeps + first, count, self->hits + first);
    return stage->any_hit ? volley_any_rays(self->rays + first, count, self->outcomes + first)
                          : volley_closest_rays(self->rays + first, count, self->hits + first);
}

static void run_frame(experiment *self, const stage *stage, volley_batch *batch, bool counting,
                      classic_counts *counts) {
    uint32_t count = self->work.spec.request_count, step = stage->singly ? 1 : count;
    for (uint32_t i = 0; stage->classic >= 0 && i < count; i++) {
        float fraction = classic_trace(self->classic, (classic_stage)stage->classic, &self->sweeps[i], counts);
        self->hits[i].outcome = fraction < 0 ? VOLLEY_CLEAR : VOLLEY_HIT;
        self->hits[i].fraction = fraction;
    }
    for (uint32_t first = 0; stage->classic < 0 && first < count; first += step) {
        volley_query query = query_for(self, stage, first, step);
        volley_counters counters = {.size = sizeof counters};
        // Only a batch counts, so single traces are counted in one and timed without.
        require(stage->singly && !counting ? volley_run(self->views[stage->scalar], &query)
                                           : volley_batch_run(batch, self->views[stage->scalar], &query, 1),
                "tracing");
        if (counting) {
            require(volley_batch_get_counters(batch, &counters), "counting");
            counts->candidates += counters.candidates;
            counts->narrow_tests += counters.narrow_tests;
        }
    }
}

static void check_frame(experiment *self, const stage *stage, uint32_t frame) {
    for (uint32_t i = 0; i < self->work.spec.request_count; i++) {
        answer *expected = &self->expected[(size_t)frame * self->work.spec.request_count + i];
        answer given = stage->any_hit ? (answer){self->outcomes[i] != VOLLEY_CLEAR, expected->fraction}
                                      : (answer){self->hits[i].outcome != VOLLEY_CLEAR, self->hits[i].fraction};
        if (stage == stages)
            *expected = given;
        // A shortened move ends elsewhere, so what it only just reaches can count as a graze.
        segment request = frame_segments(&self->work, frame)[i];
        bool exact = given.found == expected->found && (!given.found || given.fraction == expected->fraction);
        if (stage->classic == SHORTENED_MOVE ? !answers_agree(&self->work, request, given, *expected) : !exact)
            fail("'%s' disagrees with '%s' in frame %u, request %u", stage->name, stages->name, frame, i);
    }
}

// Returns microseconds a frame.
static double run_pass(experiment *self, const stage *stage, bool counting, classic_counts *counts) {
    volley_workers_desc workers = program_workers(stage->threads);
    volley_batch *batch;
    require(volley_batch_create(&(volley_batch_desc){.size = sizeof(volley_batch_desc),
                                                     .workers = &workers,
                                                     .binning = stage->binning,
                                                     .flags = counting ? VOLLEY_BATCH_COUNT : 0},
                                &batch),
            "the batch");
    double spent = 0;
    for (uint32_t frame = 0; frame < self->work.spec.frame_count; frame++) {
        const segment *segments = frame_segments(&self->work, frame);
        for (uint32_t i = 0; i < self->work.spec.request_count; i++) {
            self->rays[i] = (volley_ray){segments[i].start, segments[i].end, .key = stage->keyed ? i + 1 : 0};
            self->sweeps[i] = (volley_sweep){segments[i].start, segments[i].end, self->rays[i].key,
                                             .volume = {.half_extents = self->work.spec.half_extents}};
        }
        double began = seconds_now();
        run_frame(self, stage, batch, counting, counts);
        spent += seconds_now() - began;
        if (counting)
            check_frame(self, stage, frame);
    }
    volley_batch_destroy(batch);
    return 1e6 * spent / self->work.spec.frame_count;
}

// Any-hit and what follows it are for sight: a move needs its nearest hit.
static void run_experiment(experiment *self, const level *level, const char *name, bool quick) {
    const workload_spec *standard = workload_specs;
    while (strcmp(standard->name, name) != 0)
        standard++;
    workload_spec spec = *standard;
    spec.frame_count = quick ? 3 : 20;
    spec.job = spec.job == SWEEPS ? SWEEPS : CLOSEST_RAYS;
    workload_create(&self->work, &spec, level, 1);
    size_t total = (size_t)spec.request_count * spec.frame_count, passes = quick ? 1 : MAX_PASSES;
    // A move that starts within an entity gives way to the one before it.
    for (size_t i = 1; spec.job == SWEEPS && i < total; i++) {
        volley_sweep still = {self->work.segments[i].start, self->work.segments[i].start,
                              .volume = {.half_extents = spec.half_extents}};
        if (volley_trace_sweep(self->views[0], &still).outcome != VOLLEY_CLEAR)
            self->work.segments[i] = self->work.segments[i - 1];
    }
    self->sweeps = allocate(spec.request_count, sizeof *self->sweeps);
    self->rays = allocate(spec.request_count, sizeof *self->rays);
    self->hits = allocate(spec.request_count, sizeof *self->hits);
    self->outcomes = allocate(spec.request_count, 1);
    self->expected = allocate(total, sizeof *self->expected);
    double times[STAGE_COUNT][MAX_PASSES];
    classic_counts counts[STAGE_COUNT] = {{0, 0}}, unused = {0, 0};
    stage used[STAGE_COUNT];
    size_t count = 0;
    for (size_t i = 0; i < STAGE_COUNT; i++) {
        used[count] = stages[i];
        used[count].any_hit &= spec.job != SWEEPS;
        count += spec.job != SWEEPS || !stages[i].any_hit || stages[i].threads > 1 ||
                 (stages[i].binning == VOLLEY_BIN_AUTO && !stages[i].keyed);
    }
    for (size_t i = 0; i < count; i++)
        (void)run_pass(self, i ? &used[i] : stages, true, &counts[i]);
    for (size_t pass = 0; pass < passes; pass++)
        for (size_t i = 0; i < count; i++)
            times[i][pass] = run_pass(self, &used[i], false, &unused);
    printf("\n%s on %s with %d entities\n%-24s %10s %8s %11s %13s\n", name, level->name, ENTITIES, "stage",
           "us_a_frame", "share", "candidates", "narrow_tests");
    for (size_t i = 0; i < count; i++)
        printf("%-24s %10.0f %7.1f%% %11.2f %13.2f\n", used[i].name, quantile(times[i], passes, 0.5),
               100 * quantile(times[i], passes, 0.5) / quantile(times[0], passes, 0.5),
               (double)counts[i].candidates / (double)total, (double)counts[i].narrow_tests / (double)total);
    void *arrays[] = {self->sweeps, self->rays, self->hits, self->outcomes, self->expected};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++)
        free(arrays[i]);
    workload_destroy(&self->work);
}

static int run(const command *command, int argc, char **argv) {
    bool quick = false;
    int count = parse_arguments(command, argc, argv, (const option[]){{"--quick", .flag = &quick}, {0}}, NULL, 0, 1);
    level level;
    experiment self;
    level_open(&level, count ? argv[0] : "town");
    fill_worlds(&self, &level);
    run_experiment(&self, &level, "sight", quick);
    run_experiment(&self, &level, "box-short", quick);
    classic_destroy(self.classic);
    for (int scalar = 0; scalar < 2; scalar++) {
        volley_view_release(self.views[scalar]);
        volley_world_destroy(self.worlds[scalar]);
    }
    level_close(&level);
    return 0;
}

const command ablate_command = {
    "ablate", "Go from classic idClip to Volley one step at a time, and check that the answers agree",
    "Usage: volley-bench ablate [LEVEL] [--quick]\n\n"
    "Counts are for each request. The classic stages count whole objects, the level as one; Volley's count\n"
    "pairs of triangles as candidates, and single triangles as narrow tests.\n\n"
    "Example:\n  volley-bench ablate town --quick\n",
    run};
