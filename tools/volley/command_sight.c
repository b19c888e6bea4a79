// volley sight
#include "observers.h"
#include "support/output.h"
#include "support/session.h"
#include "support/workers.h"
#include <stdlib.h>
#include <string.h>

// Observers go through the library in groups that could make at most this many pairs, which bounds the memory.
enum { PAIRS_AT_ONCE = 1 << 24 };

typedef struct targets {
    volley_target *items;
    volley_vec3 *points;
    text ids;
    size_t *id_ends;
    size_t count;
} targets;

static void read_targets(const char *path, targets *self) {
    table file;
    rows block = {.count = 0};
    char fault[FAULT_BYTES] = "";
    table_open(&file, path, target_layout);
    while (table_read(&file, &block)) {
        self->points = reallocate(self->points, self->count + block.count, sizeof *self->points);
        self->id_ends = reallocate(self->id_ends, self->count + block.count, sizeof *self->id_ends);
        for (row at = {&file, &block, 0, fault}; at.index < block.count; at.index++) {
            self->points[self->count] = read_target(&at);
            row_write_id(&at, &self->ids);
            self->id_ends[self->count++] = self->ids.length;
        }
        if (*fault)
            fail("%s", fault);
    }
    self->items = allocate(self->count, sizeof *self->items);
    for (size_t i = 0; i < self->count; i++)
        self->items[i] = (volley_target){.id = (uint32_t)i, .point_count = 1, .points = &self->points[i]};
    rows_free(&block);
    table_close(&file);
}

static void write_pairs(const volley_sight_results *results, row at, const targets *seen) {
    text line = {0};
    for (const volley_sighting *pair = results->seen; pair < results->seen + results->seen_count; pair++) {
        size_t start = pair->target ? seen->id_ends[pair->target - 1] : 0;
        at.index = pair->observer;
        line.length = 0;
        row_write_id(&at, &line);
        text_char(&line, ',');
        text_bytes(&line, seen->ids.data + start, seen->id_ends[pair->target] - start);
        text_char(&line, '\n');
        output_write(line.data, line.length);
    }
    free(line.data);
}

// Returns how many observers and targets are invalid.
static size_t look(volley_sight *sight, const session *scene, const volley_observer *observers, size_t count,
                   const targets *seen, row at) {
    volley_sight_frame frame = volley_sight_frame_of(observers, count, seen->items, seen->count);
    volley_sight_results results = {.size = sizeof results};
    frame.areas = scene->wants_areas ? volley_scene_areas(scene->scene) : NULL;
    require(volley_sight_update(sight, scene->view, &frame), "sight");
    require(volley_sight_get_results(sight, &results), "sight");
    if (seen->count && results.seen_count)
        write_pairs(&results, at, seen);
    return results.invalid_count;
}

static int run(const command *command, int argc, char **argv) {
    session self = {0};
    (void)session_parse(
        &self, command, argc, argv,
        (const option[]){{"--cull-areas", .flag = &self.wants_areas}, {"--mask", .value = &self.mask_text}, {0}}, 3, 3);
    if (strcmp(argv[1], "-") == 0 && strcmp(argv[2], "-") == 0)
        fail_usage("only one of the two files can be standard input");
    session_load(&self, argv[0]);
    if (!self.mask)
        fail_usage("--mask 0 would let nothing block sight");
    targets seen = {0};
    read_targets(argv[2], &seen);
    volley_workers_desc workers = program_workers(self.threads);
    volley_sight *sight;
    require(volley_sight_create(&(volley_batch_desc){.size = sizeof(volley_batch_desc), .workers = &workers}, &sight),
            "sight");

    table file;
    rows block = {.count = 0};
    char fault[FAULT_BYTES] = "";
    table_open(&file, argv[1], observer_layout);
    (void)fputs("observer,target\n", output_open(self.output));
    row at = {&file, &block, 0, fault};
    size_t group = PAIRS_AT_ONCE / (seen.count + 1) + 1, invalid_targets = look(sight, &self, NULL, 0, &seen, at),
           invalid = invalid_targets;
    while (table_read(&file, &block)) {
        volley_observer *observers = allocate(block.count, sizeof *observers);
        for (at.index = 0; at.index < block.count; at.index++)
            observers[at.index] = read_observer(&at, self.mask);
        if (*fault)
            fail("%s", fault);
        for (size_t first = 0; first < block.count; first += group)
            invalid += look(sight, &self, observers + first, block.count - first < group ? block.count - first : group,
                            &seen, at) -
                       invalid_targets;
        free(observers);
    }
    output_close();
    if (invalid)
        warn("warning: %zu observers or targets are invalid: they hold nan, inf, a negative size or a number past 1e9",
             invalid);
    rows_free(&block);
    table_close(&file);
    volley_sight_destroy(sight);
    free(seen.items);
    free(seen.points);
    free(seen.ids.data);
    free(seen.id_ends);
    session_close(&self);
    return 0;
}

const command sight_command = {
    "sight", "List which observers see which targets",
    "Usage: volley sight SCENE OBSERVERS TARGETS [OPTIONS]\n\n"
    "Both files are CSV with the columns id,x,y,z. Observers may add dx,dy,dz (their facing), fov (the\n"
    "cone's full angle in degrees) and range; without fov or range there is no limit.\n"
    "Output: observer,target for each pair that sees.\n\n"
    "  --cull-areas   Do not trace between areas that cannot see each other\n" MASK_HELP SESSION_HELP
    "\nExample:\n  volley sight level.bsp guards.csv thieves.csv -o seen.csv\n",
    run};
