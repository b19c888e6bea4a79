// volley demo: guards walk a level, or a generated town, and look for crates.
#include "picture/floors.h"
#include "support/output.h"
#include "support/random.h"
#include "support/session.h"
#include "support/town.h"
#include "support/workers.h"
#include <math.h>
#include <stdlib.h>

enum { BLOCKS = 6, GUARDS = 256, CRATES = 1024, STRIDE = 4, FLOOR_CELLS = 256 };

// Above any entity of a level.
enum { FIRST_ENTITY = 1 << 30 };

typedef struct demo {
    volley_world *world;
    volley_batch *batch;
    volley_sight *sight;
    generator random;
    floor_grid floors; // Of a level. The town has none
    float unit;        // The length of one of Quake's units
    volley_object bodies[GUARDS], boxes[CRATES];
    volley_sweep steps[GUARDS];
    volley_hit stops[GUARDS];
    volley_observer guards[GUARDS];
    volley_target crates[CRATES];
    volley_vec3 crate_centres[CRATES];
} demo;

static volley_vec3 street_point(generator *random, float height, float lane) {
    float along = random_between(random, 32, BLOCKS * TOWN_BLOCK - 32),
          across = (float)(random_below(random, BLOCKS) * TOWN_BLOCK) + lane;
    return random_below(random, 2) ? (volley_vec3){along, across, height} : (volley_vec3){across, along, height};
}

static volley_vec3 standing_point(demo *self, float height, float lane) {
    const floor_grid *floors = &self->floors;
    while (floors->columns) {
        uint32_t x = random_below(&self->random, floors->width), y = random_below(&self->random, floors->height);
        const column *at = &floors->columns[(size_t)y * floors->width + x];
        if (at->count)
            return floors_point(floors, x, y, at->floors[random_below(&self->random, at->count)] + height * self->unit);
    }
    return street_point(&self->random, height, lane);
}

static void turn(demo *self, volley_observer *guard) {
    float angle = random_between(&self->random, 0, 6.2831853f);
    guard->facing = (volley_vec3){cosf(angle), sinf(angle), 0};
}

static size_t open_town(demo *self, const volley_world_desc *desc) {
    town streets = build_town(BLOCKS, 1);
    volley_mesh_desc mesh = {
        .size = sizeof mesh, .vertices = VOLLEY_ARRAY(streets.corners), .vertex_count = 3 * streets.triangle_count};
    volley_object_desc level = {.size = sizeof level, .flags = VOLLEY_OBJECT_LEVEL};
    require(volley_world_create(desc, &self->world), "the world");
    require(volley_shape_create_mesh(NULL, &mesh, &level.shape), "the town");
    require(volley_world_add(self->world, &level, NULL), "the town");
    volley_shape_release(level.shape);
    free(streets.corners);
    self->unit = 1;
    return streets.triangle_count;
}

static void open_level(demo *self, session *options, const char *path) {
    session_load(options, path);
    floors_find(&self->floors, options, 0, FLOOR_CELLS);
    if (!floors_exist(&self->floors))
        fail("%s has no floor with room for a guard %g high; see --up", path, self->floors.person);
    self->world = volley_scene_world(options->scene);
    self->unit = self->floors.person / QUAKE_PERSON;
}

static void populate(demo *self) {
    const float unit = self->unit;
    volley_shape *body, *crate;
    require(volley_shape_create_capsule(NULL, 15 * unit, 13 * unit, &body), "a guard");
    require(volley_shape_create_box(NULL, (volley_vec3){10 * unit, 10 * unit, 10 * unit}, &crate), "a crate");
    for (uint32_t i = 0; i < GUARDS; i++) {
        volley_object_desc guard = {
            .size = sizeof guard, .shape = body, .position = standing_point(self, 29, 56), .entity = FIRST_ENTITY + i};
        require(volley_world_add(self->world, &guard, &self->bodies[i]), "a guard");
        self->guards[i] = (volley_observer){.id = i,
                                            .eye = guard.position,
                                            .field_of_view = 2,
                                            .range = 1500 * unit,
                                            .mask = VOLLEY_SOLID,
                                            .entity = guard.entity};
        self->steps[i] =
            (volley_sweep){.filter = {.mask = VOLLEY_SOLID, .flags = VOLLEY_SKIP_INSIDE, .pass_entity = guard.entity},
                           .volume = {.shape = body}};
        turn(self, &self->guards[i]);
    }
    for (uint32_t i = 0; i < CRATES; i++) {
        self->crate_centres[i] = standing_point(self, 10, 100);
        volley_object_desc desc = {.size = sizeof desc,
                                   .shape = crate,
                                   .position = self->crate_centres[i],
                                   .entity = FIRST_ENTITY + GUARDS + i};
        desc.rotation = (volley_quat){0, 0, random_between(&self->random, -1, 1), 1};
        require(volley_world_add(self->world, &desc, &self->boxes[i]), "a crate");
        self->crates[i] =
            (volley_target){.id = i, .entity = desc.entity, .point_count = 1, .points = &self->crate_centres[i]};
    }
    volley_shape_release(body);
    volley_shape_release(crate);
}

static void run_frame(demo *self) {
    const volley_view *view;
    require(volley_world_commit(self->world), "commit");
    require(volley_world_acquire_view(self->world, &view), "view");
    volley_sight_frame frame = volley_sight_frame_of(self->guards, GUARDS, self->crates, CRATES);
    require(volley_sight_update(self->sight, view, &frame), "sight");
    for (uint32_t i = 0; i < GUARDS; i++) {
        volley_vec3 at = self->guards[i].eye, way = self->guards[i].facing;
        self->steps[i].start = at;
        self->steps[i].end = vec3_plus(at, way, STRIDE * self->unit);
    }
    volley_query query = volley_closest_sweeps(self->steps, GUARDS, self->stops);
    require(volley_batch_run(self->batch, view, &query, 1), "walking");
    volley_view_release(view);
    for (uint32_t i = 0; i < GUARDS; i++) {
        self->guards[i].eye = self->stops[i].end;
        if (self->stops[i].outcome != VOLLEY_CLEAR)
            turn(self, &self->guards[i]);
    }
    require(volley_edits_set_poses(volley_world_edits(self->world), GUARDS, VOLLEY_ARRAY(self->bodies),
                                   VOLLEY_MEMBER(self->guards, eye), VOLLEY_NO_ARRAY),
            "moving");
}

static void save_object(FILE *to, volley_object object, const char *shape, const char *kind, uint32_t number,
                        const volley_view *view) {
    volley_object_desc desc = {.size = sizeof desc};

    require(volley_view_get_object(view, object, &desc), "an object");
    (void)fprintf(to, ",\n{\"name\": \"%s %u\", %s, \"position\": [%g, %g, %g], \"rotation\": [0, 0, %g, 1]}", kind,
                  number, shape, desc.position.x, desc.position.y, desc.position.z, desc.rotation.z);
}

static void save_scene(const demo *self, const char *path) {
    town streets = build_town(BLOCKS, 1);
    const volley_view *view;
    FILE *to = output_open(path);
    (void)fputs("{\"objects\": [{\"name\": \"town\", \"mesh\": {\"vertices\": [", to);
    for (size_t i = 0; i < 3 * streets.triangle_count; i++)
        (void)fprintf(to, "%s[%.9g,%.9g,%.9g]", i ? "," : "", streets.corners[i].x, streets.corners[i].y,
                      streets.corners[i].z);
    (void)fputs("],\n\"triangles\": [", to);
    for (size_t i = 0; i < streets.triangle_count; i++)
        (void)fprintf(to, "%s[%zu,%zu,%zu]", i ? "," : "", 3 * i, 3 * i + 1, 3 * i + 2);
    (void)fputs("]}}", to);
    require(volley_world_acquire_view(self->world, &view), "view");
    for (uint32_t i = 0; i < GUARDS; i++)
        save_object(to, self->bodies[i], "\"capsule\": [15, 13]", "guard", i, view);
    for (uint32_t i = 0; i < CRATES; i++)
        save_object(to, self->boxes[i], "\"box\": [10, 10, 10]", "crate", i, view);
    (void)fputs("]}\n", to);
    output_close();
    volley_view_release(view);
    free(streets.corners);
}

static int run(const command *command, int argc, char **argv) {
    session options = {0};
    const char *frames_text = NULL, *saved = NULL;
    bool has_level =
        session_parse(&options, command, argc, argv,
                      (const option[]){{"--frames", .value = &frames_text}, {"--save", .value = &saved}, {0}}, 0, 1);
    if (has_level && is_capture_path(argv[0]))
        fail_usage("the demo needs a level, not a capture");
    if (has_level && saved)
        fail_usage("--save writes the generated town, so it takes no SCENE");
    uint64_t frames = whole_option("--frames", frames_text, 300, 1, 100000000);
    volley_workers_desc workers = program_workers(options.threads);
    volley_batch_desc batch = {.size = sizeof batch, .workers = &workers, .flags = VOLLEY_BATCH_COUNT};
    demo *self = allocate(1, sizeof *self);
    size_t triangles = 0;
    if (has_level)
        open_level(self, &options, argv[0]);
    else
        triangles = open_town(
            self, &(volley_world_desc){.size = sizeof(volley_world_desc), .workers = &workers, .isa = options.isa});
    populate(self);
    require(volley_batch_create(&batch, &self->batch), "the batch");
    require(volley_sight_create(&batch, &self->sight), "sight");
    FILE *to = output_open(options.output);
    if (has_level)
        (void)fputs("The level", to);
    else
        (void)fprintf(to, "A town of %zu triangles", triangles);
    (void)fprintf(to, ", with %d guards and %d crates, on %s and %u thread%s.\n", GUARDS, CRATES,
                  volley_isa_name(options.isa ? options.isa : volley_isa_best()), options.threads,
                  options.threads == 1 ? "" : "s");
    double spent = 0;
    volley_counters counters = {.size = sizeof counters};
    for (uint64_t frame = 1; frame <= frames; frame++) {
        double began = seconds_now();
        run_frame(self);
        spent += seconds_now() - began;
        volley_sight_results results = {.size = sizeof results};
        require(volley_sight_get_results(self->sight, &results), "sight");
        require(volley_sight_get_counters(self->sight, &counters), "sight");
        if (frame == 1 || frame == frames || frame % (frames / 5 + 1) == 0)
            (void)fprintf(to, "Frame %4llu: %llu sight rays; %zu crates seen, %zu newly, and %zu lost from sight.\n",
                          (unsigned long long)frame, (unsigned long long)counters.requests, results.seen_count,
                          results.entered_count, results.left_count);
    }
    (void)fprintf(to,
                  "The last frame's sight: %llu rays stopped by a cached occluder, %llu nodes, %llu candidates, "
                  "%llu exact tests.\n",
                  (unsigned long long)counters.occluder_hits, (unsigned long long)counters.nodes,
                  (unsigned long long)counters.candidates, (unsigned long long)counters.narrow_tests);
    (void)fprintf(to, "%.3f ms a frame to commit, look and walk.\n", 1000 * spent / (double)frames);
    output_close();
    if (saved)
        save_scene(self, saved);
    volley_sight_destroy(self->sight);
    volley_batch_destroy(self->batch);
    if (has_level)
        session_close(&options);
    else
        volley_world_destroy(self->world);
    free(self->floors.columns);
    free(self);
    return 0;
}

const command demo_command = {
    "demo", "Run guards and crates in a level, or in a generated town",
    "Usage: volley demo [SCENE] [OPTIONS]\n\n"
    "  --frames N     Default: 300\n"
    "  --save FILE    Write the town's last frame as a scene file, for the other commands\n" SESSION_HELP
    "\nExample:\n  volley demo --frames 1000 --isa sse2\n",
    run};
