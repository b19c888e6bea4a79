// Subscriptions. In a tick each area that some viewer sees lists its objects once, and the viewers share those lists.
#include "area/members.h"
#include "core/float_mode.h"
#include "core/sized.h"
#include "core/sort.h"

typedef struct relevance_list {
    buffer items;
    size_t count;
} relevance_list;

typedef struct member_range {
    uint32_t first, end; // Until the members are listed, a non-zero end means that a viewer wants them
} member_range;

struct volley_interest {
    volley_allocator allocator;
    buffer order, places, ranges;
    buffer viewers; // A copy of the caller's, if its struct has another size
    members members;
    buffer marks, marked_words; // A bit for each object, and one for each word of those. Reading them clears them

    size_t invalid_count;
    bool failed;
    relevance_list relevant, next, entered, left;
};

volley_status volley_interest_create(const volley_allocator *allocator, volley_interest **interest) {
    volley_allocator chosen;
    if (!interest)
        return VOLLEY_ERROR_NULL_ARGUMENT;
    *interest = NULL;
    TRY(vl_choose_allocator(allocator, &chosen));
    *interest = vl_allocate_zeroed(&chosen, sizeof **interest);
    if (!*interest)
        return VOLLEY_ERROR_OUT_OF_MEMORY;
    (*interest)->allocator = chosen;
    (*interest)->members.allocator = &(*interest)->allocator;
    return VOLLEY_OK;
}

void volley_interest_destroy(volley_interest *interest) {
    if (!interest)
        return;
    volley_allocator allocator = interest->allocator;
    buffer *buffers[] = {&interest->order,      &interest->ranges,        &interest->places,
                         &interest->marks,      &interest->marked_words,  &interest->relevant.items,
                         &interest->next.items, &interest->entered.items, &interest->left.items,
                         &interest->viewers};
    for (size_t i = 0; i < COUNT_OF(buffers); i++)
        vl_buffer_release(&allocator, buffers[i]);
    vl_members_release(&interest->members);
    vl_release(&allocator, interest, sizeof *interest);
}

static bool make_room(volley_interest *self, buffer *in, size_t count, size_t size) {
    self->failed |= (!in->data || count * size > in->bytes) && !vl_buffer_reserve(&self->allocator, in, count, size);
    return !self->failed;
}

static bool is_valid(const volley_viewer *viewer) {
    return point_in_range(viewer->position) && size_in_range(viewer->radius);
}

static bool is_everywhere(const volley_areas *graph, const area_set *place) {
    return !graph->living_areas || !place->count || place->many;
}

static const uint32_t *seen_by(const volley_areas *graph, uint32_t index, const uint32_t **end) {
    const uint32_t *seen = area_at(graph, index)->seen.data;
    *end = seen + area_at(graph, index)->seen_count;
    return seen;
}

// In the order of the areas' indices, in which neighbours tend to follow each other and share the BVH's nodes.
static void list_members(volley_interest *self, const volley_areas *graph, const snapshot *state, size_t viewer_count) {
    member_range *ranges = self->ranges.data;
    const area_set *places = self->places.data;
    memset(ranges, 0, graph->area_count * sizeof *ranges);
    for (const area_set *place = places; place < places + viewer_count; place++)
        if (!is_everywhere(graph, place))
            PREFETCH(area_at(graph, place->areas[0])->seen.data);
    for (const area_set *place = places; place < places + viewer_count; place++)
        for (uint32_t holder = 0; !is_everywhere(graph, place) && holder < place->count; holder++)
            for (const uint32_t *end, *seen = seen_by(graph, place->areas[holder], &end); seen < end; seen++)
                ranges[*seen].end = 1;
    for (uint32_t index = 0; index < graph->area_count; index++) {
        PREFETCH(area_at(graph, (uint32_t)min_size(index + 12, graph->area_count - 1)));
        PREFETCH(area_at(graph, (uint32_t)min_size(index + 6, graph->area_count - 1))->cells.data);
        ranges[index].first = (uint32_t)self->members.count;
        if (ranges[index].end)
            vl_members_add(&self->members, state, area_at(graph, index), NULL);
        ranges[index].end = (uint32_t)self->members.count;
    }
    vl_members_settle(&self->members, state);
}

// Marks the members that the viewer cares for, and returns at least their number.
static size_t mark_members(volley_interest *self, const volley_viewer *viewer, member_range range) {
    uint64_t *marks = self->marks.data, *marked_words = self->marked_words.data;
    uint32_t mask = viewer->mask ? viewer->mask : UINT32_MAX;
    vec at = widen(viewer->position);
    for (size_t i = range.first; i < range.end; i++) {
        const aabb *object = (const aabb *)self->members.aabbs.data + i;
        volley_bounds box = aabb_bounds(object);
        if (!(object->contents & mask) ||
            (viewer->radius != 0 && length(sub(at, lower(upper(at, widen(box.min)), widen(box.max)))) > viewer->radius))
            continue;
        marks[object->child / 64] |= 1ull << object->child % 64;
        marked_words[object->child / 4096] |= 1ull << object->child / 64 % 64;
    }
    return range.end - range.first;
}

static size_t mark_relevant(volley_interest *self, const volley_areas *graph, const snapshot *state,
                            const volley_viewer *viewer, const area_set *place) {
    size_t count = 0, kept = self->members.count;
    if (is_everywhere(graph, place)) {
        aabb low = point_aabb(narrow(sub(widen(viewer->position), all_axes(viewer->radius)))),
             around = point_aabb(narrow(add(widen(viewer->position), all_axes(viewer->radius))));
        aabb_include(&around, &low);
        vl_members_add(&self->members, state, NULL, viewer->radius > 0 ? &around : &EVERYWHERE);
        count = mark_members(self, viewer, (member_range){(uint32_t)kept, (uint32_t)self->members.count});
        self->members.count = kept;
        return count;
    }
    for (uint32_t holder = 0; holder < place->count; holder++)
        for (const uint32_t *end, *seen = seen_by(graph, place->areas[holder], &end); seen < end; seen++)
            count += mark_members(self, viewer, ((const member_range *)self->ranges.data)[*seen]);
    return count;
}

static void fetch_members(const volley_interest *self, const volley_areas *graph, const area_set *place) {
    if (is_everywhere(graph, place))
        return;
    for (const uint32_t *end, *seen = seen_by(graph, place->areas[0], &end); seen < end; seen++) {
        const aabb *first =
            (const aabb *)self->members.aabbs.data + ((const member_range *)self->ranges.data)[*seen].first;
        PREFETCH(first);
        PREFETCH(first + 2);
        PREFETCH(first + 4);
    }
}

static void append(relevance_list *list, volley_relevance item) {
    ((volley_relevance *)list->items.data)[list->count++] = item;
}

static void list_marked(volley_interest *self, const snapshot *state, uint32_t viewer) {
    uint64_t *marks = self->marks.data, *marked_words = self->marked_words.data;
    relevance_list list = self->next;
    for (size_t group = 0; group < divide_up(state->index_count, 4096); group++) {
        FOR_EACH_BIT (word, marked_words[group]) {
            FOR_EACH_BIT (bit, marks[64 * group + word]) {
                uint32_t index = (uint32_t)(4096 * group + 64 * word + bit);
                append(&list, (volley_relevance){viewer, {index, generation_at(state, index)}});
            }
            marks[64 * group + word] = 0;
        }
        marked_words[group] = 0;
    }
    self->next = list;
}

static uint64_t key_of(const relevance_list *list, size_t i) {
    const volley_relevance *items = list->items.data;
    return i < list->count ? (uint64_t)items[i].viewer << 32 | items[i].object.index : UINT64_MAX;
}

// An index that has passed to a new object both leaves and enters.
static void compare(volley_interest *self) {
    const volley_relevance *before = self->relevant.items.data, *now = self->next.items.data;
    self->entered.count = self->left.count = 0;
    for (size_t i = 0, j = 0; i < self->relevant.count || j < self->next.count;) {
        uint64_t old_key = key_of(&self->relevant, i), new_key = key_of(&self->next, j);
        bool stays = old_key == new_key && before[i].object.generation == now[j].object.generation;
        if (old_key <= new_key && !stays)
            append(&self->left, before[i]);
        if (new_key <= old_key && !stays)
            append(&self->entered, now[j]);
        i += old_key <= new_key;
        j += new_key <= old_key;
    }
    relevance_list old = self->relevant;
    self->relevant = self->next;
    self->next = old;
}

static volley_status update(volley_interest *self, const volley_areas *graph, const snapshot *state,
                            const volley_viewer *viewers, size_t count) {
    self->failed = self->members.failed = false;
    self->members.count = self->next.count = 0;
    size_t words = divide_up(state->index_count, 64), groups = divide_up(words, 64);
    if (!make_room(self, &self->order, count, sizeof(uint64_t)) ||
        !make_room(self, &self->places, count, sizeof(area_set)) ||
        !make_room(self, &self->ranges, graph->area_count, sizeof(member_range)) ||
        !make_room(self, &self->marks, words, sizeof(uint64_t)) ||
        !make_room(self, &self->marked_words, groups, sizeof(uint64_t)))
        return VOLLEY_ERROR_OUT_OF_MEMORY;
    memset(self->marks.data, 0, words * sizeof(uint64_t));
    memset(self->marked_words.data, 0, groups * sizeof(uint64_t));
    uint64_t *order = self->order.data;
    area_set *places = self->places.data;
    if (!vl_order_by_id(VOLLEY_ARRAY(viewers), count, order))
        return VOLLEY_ERROR_DUPLICATE;
    self->invalid_count = 0;
    for (size_t i = 0; i < count; i++) {
        self->invalid_count += !is_valid(&viewers[i]);
        vl_areas_find(graph, viewers[i].position, &places[i]);
    }
    list_members(self, graph, state, count);

    for (size_t rank = 0; rank < count; rank++) {
        uint32_t i = (uint32_t)order[rank];
        if (!is_valid(&viewers[i]))
            continue;
        if (self->members.count && rank + 1 < count)
            fetch_members(self, graph, &places[(uint32_t)order[rank + 1]]);
        if (!make_room(self, &self->next.items,
                       self->next.count + mark_relevant(self, graph, state, &viewers[i], &places[i]),
                       sizeof(volley_relevance)))
            return VOLLEY_ERROR_OUT_OF_MEMORY;
        list_marked(self, state, viewers[i].id);
    }
    if (self->members.failed || !make_room(self, &self->entered.items, self->next.count, sizeof(volley_relevance)) ||
        !make_room(self, &self->left.items, self->relevant.count, sizeof(volley_relevance)))
        return VOLLEY_ERROR_OUT_OF_MEMORY;
    compare(self);
    return VOLLEY_OK;
}

volley_status volley_interest_update(volley_interest *interest, const volley_areas *areas, const volley_view *view,
                                     const volley_viewer *viewers, size_t count, size_t viewer_size,
                                     volley_interest_results *results) {
    TRY(check_readable(areas));
    if (!interest || !view || !results || (count && !viewers))
        return VOLLEY_ERROR_NULL_ARGUMENT;
    TRY(check_output(SIZED(volley_interest_results), results));
    if (count > VOLLEY_MAX_OBJECTS)
        return VOLLEY_ERROR_TOO_LARGE;
    TRY(vl_check_input(SIZED(volley_viewer), viewers, viewer_size, count));
    viewers =
        vl_in_own_layout(SIZED(volley_viewer), viewers, viewer_size, count, &interest->allocator, &interest->viewers);
    if (count && !viewers)
        return VOLLEY_ERROR_OUT_OF_MEMORY;
    float_mode callers = vl_enter_float_mode();
    volley_status status = update(interest, areas, &view->state, viewers, count);
    vl_leave_float_mode(callers);
    TRY(status);
    volley_interest_results ours = {0,
                                    interest->relevant.items.data,
                                    interest->relevant.count,
                                    interest->entered.items.data,
                                    interest->entered.count,
                                    interest->left.items.data,
                                    interest->left.count,
                                    interest->invalid_count};
    return vl_write_sized(results, &ours, SIZED(volley_interest_results));
}
