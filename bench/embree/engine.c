// Embree in each of its modes.
#include "embree/perception.h"
#include "embree/rays.h"
#include "support/program.h"

#include <stdlib.h>
#include <string.h>

// A mode has the bits of its scene, these, and the width of its ray packets above them.
enum { COHERENT = 8, REBUILT = 16, WIDTH_SHIFT = 5, CACHED = SCENE_REPORTING };

typedef struct embree_state {
    embree_rays rays;
    perception perception; // With TRAIT_UPDATE
    int mode;
    uint32_t threads;
    uint32_t *neighbours;
} embree_state;

static bool does_workload(int mode, const workload *work) {
    const workload_spec *spec = &work->spec;
    uint32_t width = (uint32_t)mode >> WIDTH_SHIFT;
    if (spec->job >= SWEEPS)
        return spec->job == NEIGHBOURS && mode == 1 << WIDTH_SHIFT;
    if (spec->call_size && width > spec->call_size)
        return false;
    if ((mode & REBUILT) && !objects_move(work))
        return false;
    if ((mode & CACHED) && (spec->pattern != PATTERN_SIGHT || spec->job != ANY_RAYS))
        return false;
    return !(mode & COHERENT) || spec->pattern == PATTERN_SIGHT || spec->pattern == PATTERN_LIDAR;
}

static void *create(int mode, const workload *work, const settings *settings) {
    embree_scene *scene =
        does_workload(mode, work) ? embree_scene_acquire(work->level, mode & SCENE_BITS, settings) : NULL;
    if (!scene)
        return NULL;
    size_t count = work->answer_count;
    embree_state *self = allocate(1, sizeof *self);
    self->mode = mode;
    self->threads = threads_for(work, settings);
    self->rays = (embree_rays){work,
                               scene,
                               {work, .boxes = allocate(work->object_count, sizeof(placed_box))},
                               .width = (uint32_t)mode >> WIDTH_SHIFT,
                               .coherent = mode & COHERENT,
                               .t_maxes = allocate(count, sizeof(float)),
                               .answers = allocate(count, sizeof(answer)),
                               .occluders = mode & CACHED ? allocate(count, sizeof(last_occluder)) : NULL};
    for (size_t i = 0; i < count; i++)
        self->rays.t_maxes[i] = 1;
    if (has_trait(work, TRAIT_UPDATE)) {
        perception_create(&self->perception, work);
        self->rays.segments = self->perception.segments;
        self->rays.answer_indices = self->perception.candidates;
    }
    self->neighbours = allocate(work->spec.job == NEIGHBOURS ? count : 0, NEIGHBOUR_ROOM * sizeof *self->neighbours);
    return self;
}

static void rewind_frames(void *state) {
    embree_state *self = state;
    embree_objects_reset(&self->rays.objects, self->rays.level->device, self->mode & REBUILT);
    if (self->rays.occluders)
        memset(self->rays.occluders, 0, self->rays.work->answer_count * sizeof *self->rays.occluders);
    self->perception.seen_count = 0;
}

static void search_range(void *state, uint32_t first, uint32_t end) {
    embree_state *self = state;
    for (uint32_t i = first; i < end; i++) {
        uint32_t *found = self->neighbours + (size_t)i * NEIGHBOUR_ROOM;
        self->rays.answers[i] =
            (answer){embree_objects_near(&self->rays.objects, self->rays.segments[i].start, found), 1};
    }
}

static void trace_rays(embree_state *self, uint32_t count) {
    for_each_range(count, self->threads, self->mode & CACHED ? embree_trace_cached : embree_trace, &self->rays);
}

static void run_frame(void *state, uint32_t frame) {
    embree_state *self = state;
    const workload *work = self->rays.work;
    if (objects_move(work))
        embree_objects_move(&self->rays.objects, frame);
    if (has_trait(work, TRAIT_UPDATE)) {
        perception_cull(&self->perception, frame);
        trace_rays(self, self->perception.candidate_count);
        perception_settle(&self->perception, self->rays.answers);
        return;
    }
    self->rays.segments = frame_segments(work, frame);
    if (work->spec.job == NEIGHBOURS)
        for_each_range(work->spec.request_count, self->threads, search_range, self);
    else
        trace_rays(self, work->spec.request_count);
}

static answer answer_of(const void *state, uint32_t index) {
    const embree_state *self = state;
    if (has_trait(self->rays.work, TRAIT_UPDATE))
        return (answer){!perception_sees(&self->perception, index), 1};
    return self->rays.answers[index];
}

static void destroy(void *state) {
    embree_state *self = state;
    embree_objects_release(&self->rays.objects);
    embree_scene_release(self->rays.level);
    perception_destroy(&self->perception);
    free(self->rays.objects.boxes);
    free(self->rays.t_maxes);
    free(self->rays.answers);
    free(self->rays.occluders);
    free(self->neighbours);
    free(self);
}

#define MODE(name, width, bits)                                                                                        \
    { name, (width) << WIDTH_SHIFT | (bits), create, rewind_frames, run_frame, answer_of, destroy }
#define FLATTENED_AND_INSTANCED(name, width, bits)                                                                     \
    MODE(name, width, bits), MODE(name "-instanced", width, (bits) | SCENE_INSTANCED)
const engine embree_engines[] = {FLATTENED_AND_INSTANCED("embree-single", 1, 0),
                                 MODE("embree-robust", 1, SCENE_ROBUST),
                                 FLATTENED_AND_INSTANCED("embree-4", 4, 0),
                                 FLATTENED_AND_INSTANCED("embree-8", 8, 0),
                                 FLATTENED_AND_INSTANCED("embree-16", 16, 0),
                                 FLATTENED_AND_INSTANCED("embree-4-coherent", 4, COHERENT),
                                 FLATTENED_AND_INSTANCED("embree-8-coherent", 8, COHERENT),
                                 FLATTENED_AND_INSTANCED("embree-16-coherent", 16, COHERENT),
                                 MODE("embree-single-rebuilt", 1, REBUILT),
                                 MODE("embree-8-rebuilt", 8, REBUILT),
                                 MODE("embree-16-rebuilt", 16, REBUILT),
                                 FLATTENED_AND_INSTANCED(CACHED_PEER, 1, CACHED),
                                 MODE(CACHED_PEER "-rebuilt", 1, CACHED | REBUILT),
                                 {.name = NULL}};
