// Opens one frame of a capture in place of a scene.
#include "support/session.h"
#include <stdlib.h>

static bool fits(const char *option_name, const char *given, uint64_t value) {
    return whole_option(option_name, given, value, 0, UINT32_MAX) == value;
}

static bool is_chosen(const session *self, const captured_trace *trace) {
    if (trace->kind)
        return !self->observer_text && !self->target_text && fits("--request", self->request_text, trace->request);
    return !self->request_text && fits("--observer", self->observer_text, trace->observer) &&
           fits("--target", self->target_text, trace->target) && fits("--point", self->point_text, trace->point);
}

static void hold_view(session *self) {
    volley_view_release(self->view);
    volley_view_retain(self->view = self->capture.step.view);
}

static void take_traces(session *self) {
    size_t count;
    captured_trace *listed = capture_list_traces(&self->capture, &count);
    self->traces = reallocate(self->traces, self->trace_count + count, sizeof *listed);
    for (size_t i = 0; i < count; i++)
        if (is_chosen(self, &listed[i]))
            self->traces[self->trace_count++] = listed[i];
    free(listed);
}

// Of a pair's points, one that was seen is the one to ask about.
static void put_seen_first(session *self) {
    for (size_t i = 1; i < self->trace_count && self->traces->outcome != VOLLEY_CLEAR; i++)
        if (self->traces[i].outcome == VOLLEY_CLEAR) {
            captured_trace first = self->traces[0];
            self->traces[0] = self->traces[i];
            self->traces[i] = first;
        }
}

void session_load_capture(session *self, const char *path, const volley_world_desc *world) {
    if (!self->takes_captures)
        fail("%s is a capture, which only replay, explain, view and map read", path);
    if (self->wants_areas)
        fail("%s is a capture, and a capture has no areas", path);
    if (self->request_text && (self->observer_text || self->target_text))
        fail_usage("give --request for a query, or --observer and --target for sight, but not both");
    capture_file *file = &self->capture;
    capture_open(file, path, world);
    uint64_t last = file->info.frame_count - 1;
    unsigned long long frame = whole_option("--frame", self->frame_text, last, 0, last);
    while (capture_next(file) && file->step.frame < frame)
        continue;
    hold_view(self);
    // It stops at a named trace, so that what that points to stays.
    while (!(session_names_trace(self) && self->trace_count) && capture_next(file) && file->step.frame == frame)
        take_traces(self);
    if (!session_names_trace(self))
        return;
    if (!self->trace_count && self->request_text)
        fail("%s: frame %llu has no request %s, or none on a view that was captured", path, frame, self->request_text);
    if (!self->trace_count)
        fail("%s: frame %llu has no such ray from observer %s to target %s: one is missing or sat out, or teams, range "
             "or cone rule the point out",
             path, frame, self->observer_text, self->target_text);
    hold_view(self);
    put_seen_first(self);
}
