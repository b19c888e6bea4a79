// volley replay
#include "support/output.h"
#include "support/session.h"
#include "support/workers.h"
#include <stdlib.h>
#include <string.h>

enum { MOST_LISTED = 1000 };

typedef struct ranked {
    double cost;
    char line[TRACE_LABEL_BYTES + 64];
} ranked;

// The dearest so far, in order.
typedef struct ranking {
    ranked *places;
    size_t count, room;
} ranking;

// Null if that cost earns no place.
static ranked *take_place(ranking *self, double cost) {
    size_t place = self->count;
    while (place > 0 && cost > self->places[place - 1].cost)
        place--;
    if (place == self->room)
        return NULL;
    self->count += self->count < self->room;
    memmove(self->places + place + 1, self->places + place, (self->count - 1 - place) * sizeof(ranked));
    self->places[place].cost = cost;
    return &self->places[place];
}

static void print_ranking(ranking *self, const char *title, FILE *to) {
    (void)fputs(self->count ? title : "", to);
    for (size_t i = 0; i < self->count; i++)
        (void)fprintf(to, "  %s\n", self->places[i].line);
    self->count = 0;
}

static void name_difference(const capture_file *file, volley_difference found, FILE *to) {
    (void)fprintf(to, "the first answer that differs: frame %llu, ", (unsigned long long)file->step.frame);
    if (file->step.query)
        (void)fprintf(to, "request %zu (%s)\n", file->first_request + found.request,
                      query_kind_name(file->step.query->kind));
    else
        (void)fprintf(to, "observer %u, target %u\n", found.observer, found.target);
}

// The first frame's commit builds the world, which the game had done before, so that is not timed.
static size_t play(capture_file *file, ranking *slowest, FILE *to) {
    size_t differing = 0, calls = 0, skipped = 0;
    bool more = capture_next(file);
    for (double spent = 0; more;) {
        unsigned long long frame = file->step.frame;
        size_t frame_calls = 0;
        double began = seconds_now() - spent;
        for (; spent = seconds_now(), (more = capture_next(file)) && file->step.frame == frame; frame_calls++) {
            volley_difference found = capture_run(file);
            if (found.count && !differing)
                name_difference(file, found, to);
            differing += found.count;
            skipped += !file->step.view;
        }
        ranked *place = take_place(slowest, spent - began);
        if (place)
            (void)snprintf(place->line, sizeof place->line, "%9.0f us  frame %llu, calls: %zu", 1e6 * place->cost,
                           frame, frame_calls);
        spent = seconds_now() - spent;
        calls += frame_calls;
    }
    (void)fprintf(to, "frames: %llu\ncalls: %zu\nanswers that differ: %zu\n",
                  (unsigned long long)file->info.frame_count, calls, differing);
    if (skipped)
        (void)fprintf(to, "calls that were skipped, since their views are older than the capture: %zu\n", skipped);
    return differing;
}

// It runs alone and with no key, so that no cached occluder hides what it costs.
static volley_counters count_work(volley_batch *batch, const capture_file *file, captured_trace *trace) {
    volley_hit hit;
    uint8_t outcome;
    void *room = NULL;
    trace->sweep.key = 0;
    volley_query query = volley_closest_sweeps(&trace->sweep, 1, &hit);
    if (trace->is_exact && trace->is_any_hit)
        query = volley_any_sweeps(&trace->sweep, 1, &outcome);
    if (!trace->is_exact) {
        query = *file->step.query;
        query.requests = (const char *)query.requests + (trace->request - file->first_request) * query.request_size;
        query.count = 1;
        query.results = room = allocate(1, 2 * query.result_size + query.capacity * query.item_size);
        query.items = (char *)room + 2 * query.result_size;
    }
    volley_counters counters = {.size = sizeof counters};
    require(volley_batch_run(batch, file->step.view, &query, 1), file->path);
    require(volley_batch_get_counters(batch, &counters), file->path);
    free(room);
    return counters;
}

static void rank_requests(capture_file *file, ranking *dearest) {
    volley_workers_desc alone = program_workers(1);
    volley_batch *batch;
    require(volley_batch_create(&(volley_batch_desc){sizeof(volley_batch_desc), NULL, &alone, VOLLEY_BIN_NEVER,
                                                     .flags = VOLLEY_BATCH_COUNT},
                                &batch),
            file->path);
    while (capture_next(file)) {
        size_t count;
        captured_trace *traces = capture_list_traces(file, &count);
        for (size_t i = 0; i < count; i++) {
            volley_counters work = count_work(batch, file, &traces[i]);
            ranked *place = take_place(dearest, (double)(work.nodes + work.narrow_tests));
            char label[TRACE_LABEL_BYTES];
            if (place)
                (void)snprintf(place->line, sizeof place->line, "%6llu nodes %5llu exact tests  %s",
                               (unsigned long long)work.nodes, (unsigned long long)work.narrow_tests,
                               trace_label(&traces[i], label));
        }
        free(traces);
    }
    volley_batch_destroy(batch);
}

static int run(const command *command, int argc, char **argv) {
    const char *output = NULL, *threads = NULL, *isa = NULL, *top = NULL;
    const option options[] = {{"-o", .value = &output},         {"--output", .value = &output},
                              {"--threads", .value = &threads}, {"--isa", .value = &isa},
                              {"--top", .value = &top},         {0}};
    (void)parse_arguments(command, argc, argv, options, NULL, 1, 1);
    volley_workers_desc workers =
        program_workers((uint32_t)whole_option("--threads", threads, volley_default_thread_count(), 1, 1024));
    volley_world_desc world = {.size = sizeof world, .workers = &workers, .isa = isa_option(isa)};
    ranking listed = {allocate(MOST_LISTED, sizeof(ranked)), 0, whole_option("--top", top, 5, 0, MOST_LISTED)};
    capture_file file;
    capture_open(&file, argv[0], &world);
    FILE *to = output_open(output);
    (void)fprintf(to, "instruction set: %s\nthreads: %u\n", volley_isa_name(world.isa ? world.isa : volley_isa_best()),
                  workers.thread_count);
    size_t differing = play(&file, &listed, to);
    print_ranking(&listed, "the slowest frames:\n", to);
    if (listed.room) {
        capture_rewind(&file, &world);
        rank_requests(&file, &listed);
        print_ranking(&listed, "the dearest requests:\n", to);
    }
    output_close();
    capture_close(&file);
    free(listed.places);
    return differing ? EXIT_BAD_INPUT : 0;
}

const command replay_command = {
    "replay", "Run a capture again, and check that every answer has the same bits",
    "Usage: volley replay FILE.vcap [OPTIONS]\n\n"
    "It names the first answer that differs, and then exits with 1. It also lists the slowest frames and the\n"
    "dearest requests, which explain, view and map can open.\n\n"
    "  --top N        How many of those to list. Default: 5\n"
    "  --threads N    Default: the cores that this process may use\n"
    "  --isa NAME     scalar, sse2, avx2, avx512 or neon. Default: the best that this CPU has\n"
    "  -o FILE        Write there, and not to standard output\n"
    "\nExample:\n  volley replay stealth.vcap --isa scalar\n",
    run};
