// Turns what a game did into the records of a capture.
#ifndef VOLLEY_CAPTURE_WRITE_H
#define VOLLEY_CAPTURE_WRITE_H

#include "capture/format.h"

// write_calls.c
typedef struct query_call {
    const snapshot *state;
    const volley_query *query;
    bool in_batch;
    const bool *was_answered; // For each request, by an earlier run. Null if none was
} query_call;

typedef struct sight_call {
    uint64_t commit;
    const volley_sight_frame *frame;
    const volley_sight_results *results;
} sight_call;

cooked_contents vl_write_query_call, vl_write_sight_call;

// write_stream.c: one capture's bytes. After a failure it writes no more.
typedef struct capture_stream {
    const volley_allocator *allocator;
    volley_writer *write;
    void *user;
    volley_status status;
    const volley_view *last_view; // Held
    buffer record, objects;
    buffer shapes; // Those that have been written and may come up again, by address
    size_t shape_count;
    uint32_t last_shape_number;
} capture_stream;

void vl_stream_open(capture_stream *self, const volley_allocator *allocator, volley_writer *write, void *user);
// Writes how the view differs from the last one, and the shapes that are new.
void vl_stream_begin_frame(capture_stream *self, const volley_view *view);
void vl_stream_write(capture_stream *self, const void *record, size_t size);
void vl_stream_end_frame(capture_stream *self, uint64_t lost_count);
volley_status vl_stream_close(capture_stream *self);

#endif
