// A capture is a ring of frames. Each holds its view, and a list of the records that its calls left, from any thread.
#include "capture/write.h"
#include "core/sized.h"
#include "world/world.h"

#define DEFAULT_MAX_BYTES ((size_t)256 << 20)
enum { MAX_KEPT_FRAMES = 1 << 20 };

// Its bytes follow it.
typedef struct call_record {
    struct call_record *next;
    size_t size;
} call_record;

typedef struct captured_frame {
    const volley_view *view;
    call_record *first, *last;
    uint64_t lost_count;
} captured_frame;

struct volley_capture {
    recorder hooks;
    volley_world *world;
    volley_allocator allocator;
    volley_capture_desc desc;
    capture_stream stream; // If the description has a `write`
    buffer frames;
    size_t frame_room, oldest, count; // The committer's
    spin_lock lock;                   // Guards `current`, and that frame's list
    captured_frame *current;
    atomic_size_t bytes;
};

// The result of `asked` if there was no memory for it.
static char unknown_answers;

static captured_frame *frame_at(const volley_capture *self, size_t age) {
    return (captured_frame *)self->frames.data + (self->oldest + age) % self->frame_room;
}

// Null counts a call as lost.
static void append(volley_capture *self, call_record *made) {
    spin_acquire(&self->lock);
    captured_frame *frame = self->current;
    frame->lost_count += !made;
    if (made) {
        *(frame->last ? &frame->last->next : &frame->first) = made;
        frame->last = made;
    }
    spin_release(&self->lock);
}

static void record_call(volley_capture *self, const char *magic, cooked_contents *write, const void *what) {
    size_t size;
    (void)vl_save_cooked(magic, write, what, NULL, 0, &size);
    size_t whole = sizeof(call_record) + size,
           before = atomic_fetch_add_explicit(&self->bytes, whole, memory_order_relaxed);
    call_record *made = before + whole <= self->desc.max_bytes ? vl_allocate(&self->allocator, whole) : NULL;
    if (made) {
        *made = (call_record){NULL, size};
        (void)vl_save_cooked(magic, write, what, made + 1, size, &size);
    } else {
        atomic_fetch_sub_explicit(&self->bytes, whole, memory_order_relaxed);
    }
    append(self, made);
}

// Answers that a resumed query starts with came from another view, or from areas, so a replay must not compare them.
static void *note_asked(recorder *hooks, const volley_query *query) {
    if (!(query->flags & VOLLEY_QUERY_RESUME) || !query->count)
        return NULL;
    bool *was_answered = vl_allocate(&((volley_capture *)hooks)->allocator, query->count);
    for (size_t i = 0; was_answered && i < query->count; i++)
        was_answered[i] = outcome_at(query, i) != VOLLEY_NOT_REACHED;
    return was_answered ? (void *)was_answered : &unknown_answers;
}

static void note_answered(recorder *hooks, const volley_view *view, const volley_query *query, bool in_batch,
                          void *asked) {
    volley_capture *self = (volley_capture *)hooks;
    if (asked == &unknown_answers) {
        append(self, NULL);
    } else if (query->count) {
        record_call(self, QUERY_MAGIC, vl_write_query_call, &(query_call){&view->state, query, in_batch, asked});
        vl_release(&self->allocator, asked, query->count);
    }
}

static void note_sighted(recorder *hooks, const volley_view *view, const volley_sight_frame *frame,
                         const volley_sight_results *results) {
    record_call((volley_capture *)hooks, SIGHT_MAGIC, vl_write_sight_call,
                &(sight_call){view->state.commit, frame, results});
}

static void put_key(const void *key, cooked_writer *to) {
    put_bytes(to, key, sizeof(uint64_t));
}

static void note_refused(recorder *hooks, const volley_view *view, const volley_encounter *met) {
    uint64_t key = vl_refusal_key(vl_callback_id(callback_of(met->filter)), view->state.commit, met);
    record_call((volley_capture *)hooks, REFUSAL_MAGIC, put_key, &key);
}

// It stops at the frame's `last`, since other threads may be appending.
static void write_frame(capture_stream *to, const captured_frame *frame) {
    vl_stream_begin_frame(to, frame->view);
    for (const call_record *each = frame->first; each; each = each == frame->last ? NULL : each->next)
        vl_stream_write(to, each + 1, each->size);
    vl_stream_end_frame(to, frame->lost_count);
}

static void retire_oldest(volley_capture *self) {
    captured_frame *frame = frame_at(self, 0);
    if (self->desc.write)
        write_frame(&self->stream, frame);
    for (call_record *each = frame->first, *next; each; each = next) {
        next = each->next;
        atomic_fetch_sub_explicit(&self->bytes, sizeof *each + each->size, memory_order_relaxed);
        vl_release(&self->allocator, each, sizeof *each + each->size);
    }
    volley_view_release(frame->view);
    self->oldest++;
    self->count--;
}

// Old frames make way until half of the memory is free for the new one.
static void note_committed(recorder *hooks, const volley_view *view) {
    volley_capture *self = (volley_capture *)hooks;
    captured_frame *frame = frame_at(self, self->count++);
    *frame = (captured_frame){view};
    volley_view_retain(view);
    spin_acquire(&self->lock);
    self->current = frame;
    spin_release(&self->lock);
    while (self->count == self->frame_room ||
           (self->count > 1 && atomic_load_explicit(&self->bytes, memory_order_relaxed) > self->desc.max_bytes / 2))
        retire_oldest(self);
}

static volley_status free_capture(volley_capture *self) {
    while (self->count)
        retire_oldest(self);
    volley_status status = vl_stream_close(&self->stream);
    volley_allocator allocator = self->allocator;
    vl_buffer_release(&allocator, &self->frames);
    vl_release(&allocator, self, sizeof *self);
    return status;
}

volley_status volley_capture_start(volley_world *world, const volley_capture_desc *desc, volley_capture **capture) {
    if (capture)
        *capture = NULL;
    if (!world || !desc || !capture)
        return VOLLEY_ERROR_NULL_ARGUMENT;
    volley_capture_desc ours;
    TRY(vl_read_sized(&ours, SIZED(volley_capture_desc), desc));
    if (ours.reserved || !ours.write == !ours.kept_frames || ours.kept_frames > MAX_KEPT_FRAMES)
        return VOLLEY_ERROR_BAD_OPTION;
    if (world->recorder || job_in_flight(&world->job))
        return VOLLEY_ERROR_BUSY;
    volley_capture *self = vl_allocate_zeroed(&world->allocator, sizeof *self);
    if (!self)
        return VOLLEY_ERROR_OUT_OF_MEMORY;
    self->hooks = (recorder){note_committed, note_asked, note_answered, note_sighted, note_refused};
    self->world = world;
    self->allocator = world->allocator;
    self->desc = ours;
    self->desc.max_bytes = ours.max_bytes ? min_size(ours.max_bytes, SIZE_MAX / 2) : DEFAULT_MAX_BYTES;
    self->frame_room = max_size(ours.kept_frames, 1) + 1;
    if (!vl_buffer_reserve(&self->allocator, &self->frames, self->frame_room, sizeof(captured_frame)))
        self->stream.status = VOLLEY_ERROR_OUT_OF_MEMORY;
    else if (ours.write)
        vl_stream_open(&self->stream, &self->allocator, ours.write, ours.user);
    if (self->stream.status)
        return free_capture(self);
    note_committed(&self->hooks, world->latest);
    world->recorder = &self->hooks;
    *capture = self;
    return VOLLEY_OK;
}

volley_status volley_capture_save(volley_capture *capture, volley_writer *write, void *user) {
    if (!capture || !write)
        return VOLLEY_ERROR_NULL_ARGUMENT;
    if (!capture->desc.kept_frames)
        return VOLLEY_ERROR_BAD_OPTION;
    capture_stream stream;
    vl_stream_open(&stream, &capture->allocator, write, user);
    for (size_t age = 0; age < capture->count; age++) {
        spin_acquire(&capture->lock);
        captured_frame frame = *frame_at(capture, age);
        spin_release(&capture->lock);
        write_frame(&stream, &frame);
    }
    return vl_stream_close(&stream);
}

volley_status volley_capture_stop(volley_capture *capture) {
    if (!capture)
        return VOLLEY_OK;
    capture->world->recorder = NULL;
    return free_capture(capture);
}
