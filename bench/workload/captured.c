// Workloads from a capture. Only Volley can replay all of one. What the peers can answer is its plain traces, without
// their filters, among the objects that never change.
#include "support/captured.h"
#include "support/program.h"
#include "workload/parts.h"

#include <stdlib.h>
#include <string.h>

// The peers take an upright box or capsule, or a sphere.
static bool fits_job(const captured_trace *trace, job_kind job) {
    const volley_volume *volume = &trace->sweep.volume;
    bool is_wide = volume->half_extents.x > 0 || volume->half_extents.y > 0,
         is_point = !is_wide && volume->half_extents.z == 0 && volume->radius == 0;
    bool is_box =
        volume->half_extents.x > 0 && volume->half_extents.y > 0 && volume->half_extents.z > 0 && volume->radius == 0;
    if (!trace->is_exact || trace->outcome == VOLLEY_INVALID || volume->shape ||
        !(vec3_distance(trace->sweep.start, trace->sweep.end) > 0))
        return false;
    if (job != SWEEPS)
        return is_point && trace->is_any_hit == (job == ANY_RAYS);
    return (is_box || (!is_wide && volume->radius > 0)) && volume->rotation.x == 0 && volume->rotation.y == 0 &&
           volume->rotation.z == 0;
}

static int by_volume(const void *a, const void *b) {
    return memcmp(a, b, 4 * sizeof(float));
}

typedef struct kept_trace {
    float sizes[4];
    segment path;
} kept_trace;

// A workload has one shape, so of sweeps those with the commonest are kept.
static size_t keep_commonest(workload *self, const kept_trace *all, size_t count) {
    kept_trace *sorted = allocate(count, sizeof *sorted), commonest = {{0}};
    qsort(memcpy(sorted, all, count * sizeof *all), count, sizeof *sorted, by_volume);
    for (size_t first = 0, end = 0, most = 0; first < count; first = end) {
        while (end < count && !by_volume(&sorted[first], &sorted[end]))
            end++;
        commonest = end - first > most ? sorted[first] : commonest;
        most = end - first > most ? end - first : most;
    }
    free(sorted);
    self->spec.half_extents = (volley_vec3){commonest.sizes[0], commonest.sizes[1], commonest.sizes[2]};
    self->spec.radius = commonest.sizes[3];
    self->segments = allocate(count, sizeof *self->segments);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (!by_volume(&all[i], &commonest))
            self->segments[kept++] = all[i].path;
    return kept;
}

// The traces stay in their order, and are dealt evenly to as many frames as had any.
void make_captured(workload *self) {
    if (!self->level->capture)
        return;
    capture_file file;
    kept_trace *all = allocate(0, sizeof *all);
    size_t count = 0, requests = 0, frames = 0;
    capture_open(&file, self->level->capture, NULL);
    for (uint64_t last_frame = UINT64_MAX; capture_next(&file);) {
        size_t listed, before = count;
        captured_trace *traces = capture_list_traces(&file, &listed);
        all = reallocate(all, count + listed, sizeof *all);
        for (const captured_trace *each = traces; listed && each < traces + listed; each++)
            if (self->spec.job != REPLAY && fits_job(each, self->spec.job)) {
                const volley_sweep *sweep = &each->sweep;
                volley_vec3 half = sweep->volume.half_extents;
                all[count++] =
                    (kept_trace){{half.x, half.y, half.z, sweep->volume.radius},
                                 {vec3_plus(sweep->start, sweep->offset, 1), vec3_plus(sweep->end, sweep->offset, 1)}};
            }
        frames += count > before && file.step.frame != last_frame;
        last_frame = count > before ? file.step.frame : last_frame;
        requests += listed;
        free(traces);
    }
    if (self->spec.job == REPLAY)
        frames = (size_t)file.info.frame_count;
    else
        requests = keep_commonest(self, all, count);
    frames = self->spec.job != REPLAY && requests < frames ? requests : frames;
    self->spec.request_count =
        frames ? (uint32_t)(self->spec.job == REPLAY ? (requests + frames - 1) / frames : requests / frames) : 0;
    self->spec.frame_count =
        (uint32_t)(self->spec.frame_count && self->spec.frame_count < frames ? self->spec.frame_count : frames);
    self->answer_count = self->spec.job == REPLAY ? 1 : self->spec.request_count;
    capture_close(&file);
    free(all);
}
