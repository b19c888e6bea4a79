// The state of a replay.
#ifndef VOLLEY_CAPTURE_REPLAY_H
#define VOLLEY_CAPTURE_REPLAY_H

#include "capture/format.h"

// A frame's view is held until the last frame that queries it has ended.
typedef struct replayed_frame {
    const volley_view *view;
    size_t last_use;
    size_t first_expiring, next_expiring; // A list of the frames whose last use this is: an index plus one, or 0
} replayed_frame;

typedef struct shape_list {
    buffer shapes; // volley_shape *, each held
    size_t count;
} shape_list;

struct volley_replay {
    volley_allocator allocator;
    volley_world *world;
    volley_batch *batch;
    volley_sight *sight;
    const char *next, *end; // The records of whole frames that are left
    volley_replay_info info;
    uint64_t first_commit;
    buffer frames; // replayed_frame
    size_t frames_begun;
    buffer refusals; // uint64_t, sorted
    size_t refusal_count;
    shape_list shapes;
    uint32_t index_count; // That the commits have named

    // The current step, and what it points to.
    volley_step step;
    uint64_t commit;
    volley_query query;
    volley_raycasts raycasts;
    volley_sight_frame sight_frame;
    const volley_grade *grades;
    bool in_batch, is_partial;
    shape_list volumes;
    buffer record, requests, callbacks, results, items, new_results, new_items;
};

static inline volley_status replay_reserve(volley_replay *self, buffer *buffer, size_t count, size_t element_size) {
    return vl_buffer_reserve(&self->allocator, buffer, count, element_size) ? VOLLEY_OK : VOLLEY_ERROR_OUT_OF_MEMORY;
}

// replay.c. The first loads the shape that comes next, and appends it.
volley_status vl_replay_take_shape(volley_replay *self, cooked_reader *from, shape_list *list);
void vl_replay_drop_shapes(shape_list *list);

// replay_commit.c and read_calls.c. `from` is aligned, and lasts as long as the step.
typedef volley_status record_reader(volley_replay *self, cooked_reader *from);
record_reader vl_replay_commit, vl_read_query_call, vl_read_sight_call;

#endif
