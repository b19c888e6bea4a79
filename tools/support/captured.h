// A capture file, and its requests as traces that can be explained, drawn, or given to a peer.
#ifndef VOLLEY_SUPPORT_CAPTURED_H
#define VOLLEY_SUPPORT_CAPTURED_H

#include <volley/volley.h>

VOLLEY_BEGIN_DECLARATIONS

// Whether it ends in .vcap.
bool is_capture_path(const char *path);

// Such as "closest rays".
const char *query_kind_name(volley_query_kind kind);

typedef struct capture_file {
    const char *path;
    void *bytes; // Mapped
    size_t size;
    volley_replay *replay;
    volley_replay_info info;
    volley_step step;
    size_t first_request; // Of the step. A frame's requests are numbered from 0 across its queries
} capture_file;

// It warns of what is missing from the capture. `world` may be null.
void capture_open(capture_file *self, const char *path, const volley_world_desc *world);
void capture_rewind(capture_file *self, const volley_world_desc *world);
// False at the end.
bool capture_next(capture_file *self);
volley_difference capture_run(capture_file *self);
void capture_close(capture_file *self);

// A request, or one point of a pair that was in view.
typedef struct captured_trace {
    volley_sweep sweep;     // Its pointers last as long as the step
    volley_query_kind kind; // 0 in sight
    bool is_exact;          // Otherwise the request is no plain trace, and the sweep only shows where it was
    bool is_any_hit;
    uint32_t outcome; // As it was captured
    uint64_t frame;
    size_t request;
    uint32_t observer, target, point;
} captured_trace;

// The caller frees them. A step with no view has none.
captured_trace *capture_list_traces(const capture_file *self, size_t *count);

// Such as "frame 3, request 17 (closest rays)".
enum { TRACE_LABEL_BYTES = 128 };
const char *trace_label(const captured_trace *trace, char label[TRACE_LABEL_BYTES]);

VOLLEY_END_DECLARATIONS

#endif
