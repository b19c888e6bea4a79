// The records of queries and of sight. What a request points to follows it, and the pointer itself is written as zero.
#include "capture/write.h"
#include "core/sized.h"
#include "trace/raycasts.h"

// A shape is written again unless it is among so many before it in the query.
enum { RECENT_SHAPES = 32 };

typedef struct recent_shapes {
    const volley_shape *shapes[RECENT_SHAPES];
    uint32_t count;
} recent_shapes;

static void put_zeros(cooked_writer *to, size_t size) {
    if (to->bytes)
        memset(to->bytes + to->size, 0, size);
    to->size += size;
}

static void overwrite(cooked_writer *to, size_t place, const void *data, size_t size) {
    if (to->bytes)
        memcpy(to->bytes + place, data, size);
}

// The filter itself has been written at `place`. An invalid one cannot be followed, and is replaced by another invalid
// one.
static void attach_to_filter(const snapshot *state, volley_filter filter, size_t place, cooked_writer *to) {
    if (!filter_is_valid(state, &filter))
        filter = (volley_filter){.reserved = 1};
    if (filter.flags & VOLLEY_HAS_CALLBACK)
        put_bytes(to, &(uint64_t){vl_callback_id(callback_of(&filter))}, sizeof(uint64_t));
    put_bytes(to, listed_objects(&filter), filter.object_count * sizeof(volley_object));
    filter.objects = NULL;
    overwrite(to, place, &filter, sizeof filter);
}

// The pointer becomes the shape's number within the query, from 1. A shape with a new number follows.
static void attach_shape(recent_shapes *recent, const volley_shape *shape, size_t place, cooked_writer *to) {
    uintptr_t number = recent->count;
    while (number && recent->shapes[number % RECENT_SHAPES] != shape)
        number = recent->count - number + 1 < RECENT_SHAPES ? number - 1 : 0;
    if (!number) {
        size_t size = 0;
        number = ++recent->count;
        recent->shapes[number % RECENT_SHAPES] = shape;
        (void)volley_shape_save(shape, to->bytes ? to->bytes + to->size : NULL, SIZE_MAX, &size);
        to->size += size;
    }
    overwrite(to, place, &number, sizeof number);
}

static void write_requests(const query_call *call, size_t padded_size, cooked_writer *to) {
    const volley_query *query = call->query;
    const request_layout *layout = vl_layout_of(query->kind);
    recent_shapes recent = {{NULL}, 0};
    for (size_t i = 0; i < query->count; i++) {
        const char *request = request_in(query, i);
        size_t place = to->size;
        volley_filter filter;
        const volley_shape *shape = NULL;
        put_bytes(to, request, query->request_size);
        put_zeros(to, padded_size - query->request_size);
        memcpy(&filter, request + layout->filter, sizeof filter);
        attach_to_filter(call->state, filter, place + layout->filter, to);
        if (layout->shape)
            memcpy(&shape, request + layout->shape, sizeof(void *));
        if (shape)
            attach_shape(&recent, shape, place + layout->shape, to);
    }
}

static void put_vectors(cooked_writer *to, const volley_vectors *vectors, size_t count) {
    for (size_t i = 0; i < count; i++) {
        volley_vec3 vector = vector_at(vectors, i);
        put_bytes(to, &vector, sizeof vector);
    }
}

static void put_elements(cooked_writer *to, volley_array array, size_t count, size_t size) {
    for (size_t i = 0; array.data && i < count; i++)
        put_bytes(to, (const char *)array.data + i * array.stride, size);
}

static void write_raycasts(const query_call *call, cooked_writer *to) {
    const volley_query *query = call->query;
    volley_raycasts casts;
    vl_copy_structs(&casts, sizeof casts, query->requests, query->request_size, 1);
    uint64_t arrays =
        (casts.ends.x ? HAS_ENDS : 0) | (casts.ranges.data ? HAS_RANGES : 0) | (casts.keys.data ? HAS_KEYS : 0);
    put_bytes(to, &arrays, sizeof arrays);
    put_bytes(to, &casts.filter, sizeof casts.filter);
    attach_to_filter(call->state, casts.filter, to->size - sizeof casts.filter, to);
    put_vectors(to, &casts.origins, query->count);
    put_vectors(to, casts.ends.x ? &casts.ends : &casts.directions, query->count);
    put_elements(to, casts.ranges, query->count, sizeof(float));
    put_elements(to, casts.keys, query->count, sizeof(uint64_t));
}

void vl_write_query_call(const void *what, cooked_writer *to) {
    const query_call *call = what;
    const volley_query *query = call->query;
    query_head head = {call->state->commit,
                       query->kind,
                       call->in_batch,
                       (uint32_t)query->count,
                       (uint32_t)query->capacity,
                       (uint32_t)(divide_up(query->request_size, sizeof(uint64_t)) * sizeof(uint64_t)),
                       (uint32_t)query->result_size,
                       query->capacity ? (uint32_t)query->item_size : 0};
    put_bytes(to, &head, sizeof head);
    if (is_of_raycasts(query))
        write_raycasts(call, to);
    else
        write_requests(call, head.request_size, to);
    for (size_t i = 0; i < query->count; i++)
        if (call->was_answered && call->was_answered[i])
            put_zeros(to, query->result_size);
        else
            put_bytes(to, result_at(query, i), query->result_size);
    for (size_t i = 0; query->capacity && i < query->count; i++)
        if (!call->was_answered || !call->was_answered[i])
            put_bytes(to, items_at(query, i), vl_item_count(query, i) * query->item_size);
}

void vl_write_sight_call(const void *what, cooked_writer *to) {
    const sight_call *call = what;
    const volley_sight_frame *frame = call->frame;
    const volley_sight_results *results = call->results;
    sight_head head = {call->commit,
                       results->seen_count,
                       (uint32_t)frame->observer_count,
                       sizeof *frame->observers,
                       (uint32_t)frame->target_count,
                       sizeof *frame->targets,
                       frame->filter_flags,
                       frame->flags,
                       frame->threshold,
                       results->grades != NULL,
                       frame->areas || results->deferred_count};
    put_bytes(to, &head, sizeof head);
    put_bytes(to, frame->observers, frame->observer_count * sizeof *frame->observers);
    for (size_t i = 0; i < frame->target_count; i++) {
        volley_target target = frame->targets[i];
        target.point_count = target.points || !target.point_count ? target.point_count : VOLLEY_MAX_TARGET_POINTS + 1;
        target.points = NULL;
        put_bytes(to, &target, sizeof target);
        if (target.point_count <= VOLLEY_MAX_TARGET_POINTS)
            put_bytes(to, frame->targets[i].points, target.point_count * sizeof *target.points);
    }
    put_bytes(to, results->seen, results->seen_count * sizeof *results->seen);
    put_bytes(to, results->grades, results->grades ? results->seen_count * sizeof *results->grades : 0);
}
