#include "support/captured.h"
#include "support/program.h"
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

bool is_capture_path(const char *path) {
    const char *ending = strrchr(path, '.');
    return ending && strcasecmp(ending, ".vcap") == 0;
}

const char *query_kind_name(volley_query_kind kind) {
    static const char *const names[] = {
        "sight",      "closest rays",   "any rays",         "closest sweeps", "any sweeps",       "ray hits",
        "sweep hits", "motions",        "first collisions", "contacts",       "contents",         "overlaps",
        "escapes",    "within radius",  "within box",       "nearest",        "closest raycasts", "any raycasts",
        "moves",      "transmittances", "ray spans",        "any shafts"};
    return (size_t)kind < sizeof names / sizeof *names ? names[kind] : "unknown";
}

const char *trace_label(const captured_trace *trace, char label[TRACE_LABEL_BYTES]) {
    unsigned long long frame = trace->frame;
    if (trace->kind)
        (void)snprintf(label, TRACE_LABEL_BYTES, "frame %llu, request %zu (%s)", frame, trace->request,
                       query_kind_name(trace->kind));
    else
        (void)snprintf(label, TRACE_LABEL_BYTES, "frame %llu, observer %u, target %u, point %u", frame, trace->observer,
                       trace->target, trace->point);
    return label;
}

void capture_rewind(capture_file *self, const volley_world_desc *world) {
    volley_replay_destroy(self->replay);
    volley_status status = volley_replay_create(self->bytes, self->size, world, &self->replay);
    if (status == VOLLEY_ERROR_CUT_SHORT)
        fail("%s: the capture ends before its first whole frame", self->path);
    if (status == VOLLEY_ERROR_UNSUPPORTED)
        fail("%s: the capture is from a program whose pointers have another size; replay it with a build like that one",
             self->path);
    require(status, self->path);
    self->step = (volley_step){.size = sizeof self->step};
}

void capture_open(capture_file *self, const char *path, const volley_world_desc *world) {
    *self = (capture_file){file_in_hand = path, .info.size = sizeof self->info};
    struct stat facts;
    int descriptor = open(path, O_RDONLY);
    if (descriptor < 0 || fstat(descriptor, &facts) != 0)
        fail("%s: %s", path, strerror(errno));
    if (!S_ISREG(facts.st_mode))
        fail("%s is not a file", path);
    self->size = (size_t)facts.st_size;
    if (self->size && (self->bytes = mmap(NULL, self->size, PROT_READ, MAP_PRIVATE, descriptor, 0)) == MAP_FAILED)
        fail("%s: %s", path, strerror(errno));
    (void)close(descriptor);
    capture_rewind(self, world);
    require(volley_replay_get_info(self->replay, &self->info), path);
    if (self->info.unread_bytes)
        warn("warning: %s is cut short or damaged after %llu whole frames", path,
             (unsigned long long)self->info.frame_count);
    if (self->info.lost_count)
        warn("warning: %s lacks %llu calls, for which the capture had no memory", path,
             (unsigned long long)self->info.lost_count);
}

bool capture_next(capture_file *self) {
    self->first_request += self->step.query ? self->step.query->count : 0;
    require(volley_replay_next(self->replay, &self->step), self->path);
    self->first_request = self->step.kind == VOLLEY_STEP_COMMIT ? 0 : self->first_request;
    return self->step.kind != VOLLEY_STEP_END;
}

volley_difference capture_run(capture_file *self) {
    volley_difference difference = {.size = sizeof difference};
    require(volley_replay_run(self->replay, &difference), self->path);
    return difference;
}

void capture_close(capture_file *self) {
    volley_replay_destroy(self->replay);
    if (self->bytes)
        (void)munmap(self->bytes, self->size);
}
