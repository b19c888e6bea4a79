// Turns the records of queries and of sight back into calls. It is the reverse of write_calls.c.
#include "capture/replay.h"
#include "core/sized.h"
#include "core/sort.h"

// It stands in for a callback of the game's.
typedef struct replayed_callback {
    volley_callback callback;
    const volley_replay *replay;
    uint64_t id;
} replayed_callback;

static bool was_accepted(void *user, const volley_encounter *met) {
    const replayed_callback *self = user;
    const uint64_t *refusals = self->replay->refusals.data, key = vl_refusal_key(self->id, self->replay->commit, met);
    size_t place = vl_lower_bound(refusals, self->replay->refusal_count, key);
    return place == self->replay->refusal_count || refusals[place] != key;
}

static volley_status attach_to_filter(volley_replay *self, cooked_reader *from, volley_filter *filter, size_t request) {
    replayed_callback made = {{sizeof(volley_callback), was_accepted}, self};
    if (filter->flags & VOLLEY_HAS_CALLBACK)
        take_bytes(from, &made.id, sizeof made.id);
    filter->objects = made.callback.objects =
        (const void *)take_array(from, filter->object_count, sizeof(volley_object));
    if (filter->flags & VOLLEY_HAS_CALLBACK) {
        TRY(replay_reserve(self, &self->callbacks, self->query.count, sizeof made));
        replayed_callback *kept = made.callback.user = (replayed_callback *)self->callbacks.data + request;
        *kept = made;
        *filter = volley_with_callback(*filter, &kept->callback);
    }
    return VOLLEY_OK;
}

static volley_status attach_shape(volley_replay *self, cooked_reader *from, char *pointer) {
    uintptr_t number;
    memcpy(&number, pointer, sizeof number);
    if (number == self->volumes.count + 1)
        TRY(vl_replay_take_shape(self, from, &self->volumes));
    if (number > self->volumes.count)
        return VOLLEY_ERROR_FORMAT;
    if (number)
        memcpy(pointer, (volley_shape **)self->volumes.shapes.data + number - 1, sizeof number);
    return VOLLEY_OK;
}

static volley_status read_requests(volley_replay *self, cooked_reader *from) {
    volley_query *query = &self->query;
    const request_layout *layout = vl_layout_of(query->kind);
    if (query->request_size % sizeof(uint64_t) || query->count > from->left / query->request_size)
        return VOLLEY_ERROR_FORMAT;
    TRY(replay_reserve(self, &self->requests, query->count, query->request_size));
    query->requests = self->requests.data;
    for (size_t i = 0; i < query->count; i++) {
        char *request = (char *)self->requests.data + i * query->request_size;
        take_bytes(from, request, query->request_size);
        TRY(attach_to_filter(self, from, (volley_filter *)(request + layout->filter), i));
        if (layout->shape)
            TRY(attach_shape(self, from, request + layout->shape));
    }
    return VOLLEY_OK;
}

static volley_status read_raycasts(volley_replay *self, cooked_reader *from) {
    volley_raycasts *casts = &self->raycasts;
    size_t count = self->query.count;
    uint64_t arrays;
    *casts = (volley_raycasts){{NULL}};
    take_bytes(from, &arrays, sizeof arrays);
    take_bytes(from, &casts->filter, sizeof casts->filter);
    if (count > from->left / sizeof(volley_vec3))
        return VOLLEY_ERROR_FORMAT;
    TRY(attach_to_filter(self, from, &casts->filter, 0));
    casts->origins = volley_strided_vectors(take_array(from, count, sizeof(volley_vec3)), sizeof(volley_vec3));
    *(arrays & HAS_ENDS ? &casts->ends : &casts->directions) =
        volley_strided_vectors(take_array(from, count, sizeof(volley_vec3)), sizeof(volley_vec3));
    if (arrays & HAS_RANGES)
        casts->ranges = volley_array_of(take_array(from, count, sizeof(float)), sizeof(float));
    if (arrays & HAS_KEYS)
        casts->keys = volley_array_of(take_array(from, count, sizeof(uint64_t)), sizeof(uint64_t));
    self->query.requests = casts;
    self->query.request_size = sizeof *casts;
    return VOLLEY_OK;
}

// The capacity shrinks to one more than any list had, which is enough to show that one has grown.
static volley_status read_answers(volley_replay *self, cooked_reader *from) {
    volley_query *query = &self->query;
    if (query->count > from->left / query->result_size)
        return VOLLEY_ERROR_FORMAT;
    TRY(replay_reserve(self, &self->results, query->count, query->result_size));
    take_bytes(from, query->results = self->results.data, query->count * query->result_size);
    if (!query->capacity)
        return VOLLEY_OK;
    size_t most = 0;
    for (size_t i = 0; i < query->count; i++)
        most = max_size(most, vl_item_count(query, i));
    if (most > from->left / query->item_size)
        return VOLLEY_ERROR_FORMAT;
    query->capacity = min_size(query->capacity, most + 1);
    TRY(replay_reserve(self, &self->items, query->count, query->capacity * query->item_size));
    query->items = self->items.data;
    for (size_t i = 0; i < query->count; i++)
        take_bytes(from, items_at(query, i), vl_item_count(query, i) * query->item_size);
    return VOLLEY_OK;
}

volley_status vl_read_query_call(volley_replay *self, cooked_reader *from) {
    query_head head;
    take_bytes(from, &head, sizeof head);
    if (!head.count || !vl_layout_of(head.kind))
        return head.count && head.kind ? VOLLEY_ERROR_NEWER_FORMAT : VOLLEY_ERROR_FORMAT;
    // With no requests yet, only the sizes are checked.
    volley_query whole = volley_query_with_items(
        volley_query_of((volley_query_kind)head.kind, 0, NULL, head.request_size, NULL, head.result_size), NULL,
        head.item_size, head.capacity);
    TRY(vl_check_query(&whole, &self->query));
    self->query.count = head.count;
    self->commit = head.commit;
    self->in_batch = head.in_batch;
    TRY((is_of_raycasts(&self->query) ? read_raycasts : read_requests)(self, from));
    TRY(read_answers(self, from));
    self->step.query = &self->query;
    return from->ran_out ? VOLLEY_ERROR_FORMAT : vl_check_query(&self->query, &whole);
}

volley_status vl_read_sight_call(volley_replay *self, cooked_reader *from) {
    sight_head head;
    take_bytes(from, &head, sizeof head);
    TRY(check_struct_size(SIZED(volley_observer), head.observer_size));
    TRY(check_struct_size(SIZED(volley_target), head.target_size));
    const char *observers = take_array(from, head.observer_count, head.observer_size);
    if (head.target_size % _Alignof(volley_target) || head.target_count > from->left / head.target_size)
        return VOLLEY_ERROR_FORMAT;
    TRY(replay_reserve(self, &self->requests, head.target_count, head.target_size));
    for (size_t i = 0; i < head.target_count; i++) {
        volley_target *target = (volley_target *)((char *)self->requests.data + i * head.target_size);
        take_bytes(from, target, head.target_size);
        target->points = target->point_count <= VOLLEY_MAX_TARGET_POINTS
                             ? (const void *)take_array(from, target->point_count, sizeof(volley_vec3))
                             : NULL;
    }
    // The budget is one that never runs out. It is there because it makes the call give grades.
    self->sight_frame = (volley_sight_frame){sizeof(volley_sight_frame),
                                             (const void *)observers,
                                             head.observer_count,
                                             head.observer_size,
                                             self->requests.data,
                                             head.target_count,
                                             head.target_size,
                                             head.filter_flags,
                                             .flags = head.flags,
                                             .threshold = head.threshold,
                                             .budget = head.has_grades && !head.flags ? UINT64_MAX : 0};
    self->step.sight = &self->sight_frame;
    self->step.seen = (const void *)take_array(from, head.seen_count, sizeof(volley_sighting));
    self->step.seen_count = (size_t)head.seen_count;
    self->grades = head.has_grades ? (const void *)take_array(from, head.seen_count, sizeof(volley_grade)) : NULL;
    self->commit = head.commit;
    self->is_partial = head.is_partial;
    return from->ran_out ? VOLLEY_ERROR_FORMAT : VOLLEY_OK;
}
