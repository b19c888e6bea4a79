// Opens a capture, and steps through its records.
#include "capture/replay.h"
#include "core/sized.h"
#include "core/sort.h"

static bool is_a(const char *record, const char *magic) {
    return memcmp(record, magic, MAGIC_BYTES) == 0;
}

static replayed_frame *frame_at(const volley_replay *self, size_t frame) {
    return (replayed_frame *)self->frames.data + frame;
}

static volley_status read_head(volley_replay *self, const char *bytes, size_t size) {
    cooked_reader contents;
    capture_head head;
    TRY(vl_open_cooked(CAPTURE_MAGIC, bytes, size, &contents));
    take_bytes(&contents, &head, sizeof head);
    if (head.version != CAPTURE_VERSION)
        return head.version ? VOLLEY_ERROR_NEWER_FORMAT : VOLLEY_ERROR_FORMAT;
    self->next = self->end = bytes + cooked_size(bytes);
    return head.pointer_bytes == sizeof(void *) ? VOLLEY_OK : VOLLEY_ERROR_UNSUPPORTED;
}

// Every record but a shape starts with one word that the survey needs.
static volley_status survey_record(volley_replay *self, const char *record, uint64_t word, size_t *begun) {
    bool is_in_frame = *begun > self->info.frame_count;
    if (is_a(record, SHAPE_MAGIC))
        return VOLLEY_OK;
    if (is_a(record, COMMIT_MAGIC)) {
        self->first_commit = *begun ? self->first_commit : word;
        if (is_in_frame || word != self->first_commit + *begun)
            return VOLLEY_ERROR_FORMAT;
        TRY(replay_reserve(self, &self->frames, *begun + 1, sizeof(replayed_frame)));
        *frame_at(self, *begun) = (replayed_frame){.last_use = *begun};
        ++*begun;
        return VOLLEY_OK;
    }
    if (!is_in_frame)
        return VOLLEY_ERROR_FORMAT;
    if (is_a(record, REFUSAL_MAGIC)) {
        TRY(replay_reserve(self, &self->refusals, self->refusal_count + 1, sizeof word));
        ((uint64_t *)self->refusals.data)[self->refusal_count++] = word;
    } else if (is_a(record, FRAME_END_MAGIC)) {
        self->info.frame_count++;
        self->info.lost_count += word;
        self->end = record + cooked_size(record);
    } else if (!is_a(record, QUERY_MAGIC) && !is_a(record, SIGHT_MAGIC)) {
        return VOLLEY_ERROR_FORMAT;
    } else if (word - self->first_commit < *begun) {
        frame_at(self, (size_t)(word - self->first_commit))->last_use = *begun - 1;
    }
    return VOLLEY_OK;
}

// Checks every record, and finds the whole frames, the refusals, and how long each view is needed.
static volley_status survey(volley_replay *self, const char *bytes, size_t size) {
    TRY(read_head(self, bytes, size));
    size_t begun = 0;
    cooked_reader contents;
    for (const char *at = self->next;
         (size_t)(bytes + size - at) >= MAGIC_BYTES && !vl_open_cooked(at, at, (size_t)(bytes + size - at), &contents);
         at += cooked_size(at)) {
        uint64_t word;
        take_bytes(&contents, &word, sizeof word);
        TRY(survey_record(self, at, word, &begun));
    }
    for (size_t frame = 0; frame < self->info.frame_count; frame++) {
        replayed_frame *last = frame_at(self, frame_at(self, frame)->last_use);
        frame_at(self, frame)->next_expiring = last->first_expiring;
        last->first_expiring = frame + 1;
    }
    vl_sort_keys(self->refusals.data, self->refusal_count);
    self->info.unread_bytes = (size_t)(bytes + size - self->end);
    return self->info.frame_count ? VOLLEY_OK : VOLLEY_ERROR_CUT_SHORT;
}

static volley_status open_replay(volley_replay *self, const void *bytes, size_t size, const volley_world_desc *desc) {
    volley_batch_desc workspace = {sizeof workspace, &self->allocator, desc->workers};
    TRY(survey(self, bytes, size));
    TRY(volley_world_create(desc, &self->world));
    TRY(volley_batch_create(&workspace, &self->batch));
    return volley_sight_create(&workspace, &self->sight);
}

volley_status volley_replay_create(const void *bytes, size_t size, const volley_world_desc *desc,
                                   volley_replay **replay) {
    if (!replay)
        return VOLLEY_ERROR_NULL_ARGUMENT;
    *replay = NULL;
    volley_world_desc ours;
    volley_allocator allocator;
    TRY(vl_read_sized(&ours, SIZED(volley_world_desc), desc));
    ours.size = sizeof ours;
    TRY(vl_choose_allocator(ours.allocator, &allocator));
    volley_replay *self = vl_allocate_zeroed(&allocator, sizeof *self);
    if (!self)
        return VOLLEY_ERROR_OUT_OF_MEMORY;
    self->allocator = allocator;
    volley_status status = open_replay(self, bytes, size, &ours);
    if (status)
        volley_replay_destroy(self);
    else
        *replay = self;
    return status;
}

void vl_replay_drop_shapes(shape_list *list) {
    while (list->count)
        volley_shape_release(((volley_shape **)list->shapes.data)[--list->count]);
}

void volley_replay_destroy(volley_replay *replay) {
    if (!replay)
        return;
    for (size_t frame = 0; frame < replay->frames_begun; frame++)
        volley_view_release(frame_at(replay, frame)->view);
    volley_sight_destroy(replay->sight);
    volley_batch_destroy(replay->batch);
    volley_world_destroy(replay->world);
    vl_replay_drop_shapes(&replay->shapes);
    vl_replay_drop_shapes(&replay->volumes);
    volley_allocator allocator = replay->allocator;
    buffer *buffers[] = {&replay->frames, &replay->refusals,    &replay->shapes.shapes, &replay->volumes.shapes,
                         &replay->record, &replay->requests,    &replay->callbacks,     &replay->results,
                         &replay->items,  &replay->new_results, &replay->new_items};
    for (size_t i = 0; i < COUNT_OF(buffers); i++)
        vl_buffer_release(&allocator, buffers[i]);
    vl_release(&allocator, replay, sizeof *replay);
}

volley_status volley_replay_get_info(const volley_replay *replay, volley_replay_info *info) {
    return replay ? vl_write_sized(info, &replay->info, SIZED(volley_replay_info)) : VOLLEY_ERROR_NULL_ARGUMENT;
}

volley_status vl_replay_take_shape(volley_replay *self, cooked_reader *from, shape_list *list) {
    TRY(replay_reserve(self, &list->shapes, list->count + 1, sizeof(volley_shape *)));
    TRY(volley_shape_load(&self->allocator, from->next, from->left, (volley_shape **)list->shapes.data + list->count));
    list->count++;
    (void)take_array(from, cooked_size(from->next), 1);
    return VOLLEY_OK;
}

static volley_status begin_frame(volley_replay *self, cooked_reader *from) {
    for (size_t link = self->frames_begun ? frame_at(self, self->frames_begun - 1)->first_expiring : 0; link;
         link = frame_at(self, link - 1)->next_expiring) {
        volley_view_release(frame_at(self, link - 1)->view);
        frame_at(self, link - 1)->view = NULL;
    }
    TRY(vl_replay_commit(self, from));
    return volley_world_acquire_view(self->world, &frame_at(self, self->frames_begun++)->view);
}

static volley_status take_step(volley_replay *self, const char *record, volley_step_kind kind) {
    size_t size = cooked_size(record) - ENVELOPE_BYTES;
    TRY(replay_reserve(self, &self->record, size + 1, 1));
    cooked_reader from = {memcpy(self->record.data, record + ENVELOPE_BYTES, size), size, false};
    TRY((kind == VOLLEY_STEP_COMMIT  ? begin_frame
         : kind == VOLLEY_STEP_QUERY ? vl_read_query_call
                                     : vl_read_sight_call)(self, &from));
    uint64_t queried = self->commit - self->first_commit;
    self->step.kind = kind;
    self->step.frame = self->frames_begun - 1;
    self->step.view = queried < self->frames_begun ? frame_at(self, (size_t)queried)->view : NULL;
    return VOLLEY_OK;
}

static volley_status advance(volley_replay *self) {
    while (self->next < self->end) {
        const char *record = self->next;
        self->next += cooked_size(record);
        if (is_a(record, SHAPE_MAGIC))
            TRY(vl_replay_take_shape(self, &(cooked_reader){record, cooked_size(record), false}, &self->shapes));
        else if (is_a(record, COMMIT_MAGIC))
            return take_step(self, record, VOLLEY_STEP_COMMIT);
        else if (is_a(record, QUERY_MAGIC) || is_a(record, SIGHT_MAGIC))
            return take_step(self, record, is_a(record, QUERY_MAGIC) ? VOLLEY_STEP_QUERY : VOLLEY_STEP_SIGHT);
    }
    return VOLLEY_OK;
}

volley_status volley_replay_next(volley_replay *replay, volley_step *step) {
    if (!replay)
        return VOLLEY_ERROR_NULL_ARGUMENT;
    TRY(check_output(SIZED(volley_step), step));
    vl_replay_drop_shapes(&replay->volumes);
    replay->step = (volley_step){0};
    volley_status status = advance(replay);
    if (status) {
        replay->next = replay->end;
        replay->step = (volley_step){0};
    }
    (void)vl_write_sized(step, &replay->step, SIZED(volley_step));
    return status == VOLLEY_OK || status == VOLLEY_ERROR_OUT_OF_MEMORY || status == VOLLEY_ERROR_NEWER_FORMAT
               ? status
               : VOLLEY_ERROR_FORMAT;
}
