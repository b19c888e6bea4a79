// Frames as bytes. A commit is recorded as the difference between two views. They share every page that it did not
// change, so finding that takes little more than the edits did.
#include "capture/write.h"

typedef struct written_shape {
    volley_shape *shape; // Held, so that no other shape can get its address
    uint32_t number;
} written_shape;

typedef struct byte_runs {
    const void *head, *rest;
    size_t head_size, rest_size;
} byte_runs;

static void put_runs(const void *what, cooked_writer *to) {
    const byte_runs *runs = what;
    put_bytes(to, runs->head, runs->head_size);
    put_bytes(to, runs->rest, runs->rest_size);
}

static bool reserve(capture_stream *self, buffer *buffer, size_t count, size_t element_size) {
    if (!self->status && !vl_buffer_reserve(self->allocator, buffer, count, element_size))
        self->status = VOLLEY_ERROR_OUT_OF_MEMORY;
    return !self->status;
}

void vl_stream_write(capture_stream *self, const void *record, size_t size) {
    if (!self->status && !self->write(self->user, record, size))
        self->status = VOLLEY_ERROR_FILE;
}

static void write_record(capture_stream *self, const char *magic, byte_runs runs) {
    size_t size;
    (void)vl_save_cooked(magic, put_runs, &runs, NULL, 0, &size);
    if (reserve(self, &self->record, size, 1) &&
        !vl_save_cooked(magic, put_runs, &runs, self->record.data, size, &size))
        vl_stream_write(self, self->record.data, size);
}

void vl_stream_open(capture_stream *self, const volley_allocator *allocator, volley_writer *write, void *user) {
    *self = (capture_stream){allocator, write, user};
    capture_head head = {CAPTURE_VERSION, sizeof(void *)};
    write_record(self, CAPTURE_MAGIC, (byte_runs){&head, NULL, sizeof head, 0});
}

// It writes the shape if that is new.
static uint32_t number_of(capture_stream *self, volley_shape *shape) {
    written_shape *known = self->shapes.data;
    size_t low = 0, size = 0;
    for (size_t high = self->shape_count; low < high;) {
        size_t middle = (low + high) / 2;
        if (known[middle].shape == shape)
            return known[middle].number;
        if ((uintptr_t)known[middle].shape < (uintptr_t)shape)
            low = middle + 1;
        else
            high = middle;
    }
    (void)volley_shape_save(shape, NULL, 0, &size);
    if (!reserve(self, &self->shapes, self->shape_count + 1, sizeof *known) || !reserve(self, &self->record, size, 1))
        return 0;
    (void)volley_shape_save(shape, self->record.data, size, &size);
    vl_stream_write(self, self->record.data, size);
    known = (written_shape *)self->shapes.data + low;
    memmove(known + 1, known, (self->shape_count++ - low) * sizeof *known);
    volley_shape_retain(shape);
    *known = (written_shape){shape, ++self->last_shape_number};
    return known->number;
}

// A game that streams would otherwise have every shape that it ever used kept alive.
static void forget_unused_shapes(capture_stream *self) {
    written_shape *known = self->shapes.data;
    size_t kept = 0;
    for (size_t i = 0; i < self->shape_count; i++)
        if (atomic_load_explicit(&known[i].shape->references, memory_order_relaxed) > 1)
            known[kept++] = known[i];
        else
            volley_shape_release(known[i].shape);
    self->shape_count = kept;
}

static object_state state_at(capture_stream *self, const snapshot *state, uint32_t index) {
    const hot_data *hot = hot_at(state, index);
    const cold_data *cold = cold_at(state, index);
    if (!hot->shape)
        return (object_state){{index, 0}};
    return (object_state){{index, hot->generation},
                          number_of(self, hot->shape),
                          cold->key,
                          cold->user,
                          hot->position,
                          hot->rotation,
                          hot->scale,
                          cold->velocity,
                          hot->contents,
                          hot->flags & PUBLIC_OBJECT_FLAGS,
                          hot->entity,
                          cold->owner,
                          cold->density,
                          cold->opacity};
}

static bool is_unchanged(const void *before, const void *after, size_t size) {
    return before == after || memcmp(before, after, size) == 0;
}

void vl_stream_begin_frame(capture_stream *self, const volley_view *view) {
    const snapshot *now = &view->state, *before = self->last_view ? &self->last_view->state : NULL;
    commit_head head = {now->commit, 0};
    for (uint32_t index = 0; index < now->index_count; index++) {
        if (before && index < before->index_count &&
            is_unchanged(hot_at(before, index), hot_at(now, index), sizeof(hot_data)) &&
            is_unchanged(cold_at(before, index), cold_at(now, index), sizeof(cold_data)))
            continue;
        object_state state = state_at(self, now, index);
        if (reserve(self, &self->objects, (size_t)head.object_count + 1, sizeof state))
            ((object_state *)self->objects.data)[head.object_count++] = state;
    }
    write_record(self, COMMIT_MAGIC,
                 (byte_runs){&head, self->objects.data, sizeof head, (size_t)head.object_count * sizeof(object_state)});
    volley_view_retain(view);
    volley_view_release(self->last_view);
    self->last_view = view;
    forget_unused_shapes(self);
}

void vl_stream_end_frame(capture_stream *self, uint64_t lost_count) {
    write_record(self, FRAME_END_MAGIC, (byte_runs){&lost_count, NULL, sizeof lost_count, 0});
}

volley_status vl_stream_close(capture_stream *self) {
    for (size_t i = 0; i < self->shape_count; i++)
        volley_shape_release(((written_shape *)self->shapes.data)[i].shape);
    vl_buffer_release(self->allocator, &self->shapes);
    vl_buffer_release(self->allocator, &self->objects);
    vl_buffer_release(self->allocator, &self->record);
    volley_view_release(self->last_view);
    return self->status;
}
