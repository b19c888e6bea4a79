// Volley replaying a whole capture. A frame's one answer is how many of the captured ones differ.
#include "engine.h"
#include "support/captured.h"
#include "support/program.h"
#include "support/workers.h"
#include <stdlib.h>

typedef struct replay_state {
    capture_file file;
    volley_workers_desc workers;
    volley_world_desc world;
    uint32_t differences;
} replay_state;

static void *create(int mode, const workload *work, const settings *settings) {
    (void)mode;
    if (work->spec.job != REPLAY)
        return NULL;
    replay_state *self = allocate(1, sizeof *self);
    self->workers = program_workers(settings->threads);
    self->workers.pinning = settings->pinning;
    self->world = (volley_world_desc){.size = sizeof self->world, .workers = &self->workers, .isa = settings->isa};
    capture_open(&self->file, work->level->capture, &self->world);
    return self;
}

// The first commit builds the world, which the game had done before.
static void rewind_frames(void *state) {
    replay_state *self = state;
    capture_rewind(&self->file, &self->world);
    (void)capture_next(&self->file);
}

// A frame's calls, and then the commit that ends it.
static void run_frame(void *state, uint32_t frame) {
    replay_state *self = state;
    for (self->differences = 0; capture_next(&self->file) && self->file.step.frame == frame;)
        self->differences += (uint32_t)capture_run(&self->file).count;
}

static answer answer_of(const void *state, uint32_t index) {
    (void)index;
    return (answer){((const replay_state *)state)->differences, 1};
}

static void destroy(void *state) {
    capture_close(&((replay_state *)state)->file);
    free(state);
}

const engine replay_engines[] = {{"volley", 0, create, rewind_frames, run_frame, answer_of, destroy}, {.name = NULL}};
