// A graph of areas as cooked data: its cells, its links, and the visibility that was worked out from them.
#include "shape/cooked.h"
#include "area/graph.h"
#include "core/float_mode.h"
#include <volley/cooked.h>

#define MAGIC "VOLLEYAR"

typedef struct cooked_graph {
    uint64_t commit_count;
    uint32_t area_count, link_count;
} cooked_graph;

typedef struct cooked_area {
    uint64_t traced_at, relinked_at;
    uint32_t generation, alive, first_half_edge, cell_count, said_seen_count, seen_count, sight_step_count, unused;
} cooked_area;

typedef struct cooked_link {
    vec normal;
    uint32_t generation, alive, ends[2], next_half_edges[2], flags, mask, portal_count;
    float cost;
    volley_vec3 waypoint;
    uint32_t unused;
} cooked_link;

// What an area sees is most of a level's data, and it mostly sees areas whose indices are close. So a list of areas is
// stored as some of the words of a bit set. `said_seen_count` and `seen_count` count these.
typedef struct area_bits {
    uint32_t word, bits;
} area_bits;

static_assert(sizeof(cooked_graph) == 16 && sizeof(cooked_area) == 48 && sizeof(cooked_link) == 80 &&
                  sizeof(sight_step) == 8,
              "The format fixes these");

// Takes either a list of handles, whose stale ones it leaves out, or one of indices. Returns the number of words.
static uint32_t write_areas(const volley_areas *self, const volley_area *handles, const uint32_t *indices,
                            uint32_t count, cooked_writer *to) {
    area_bits open = {0, 0};
    uint32_t written = 0;
    for (uint32_t i = 0; i <= count; i++) {
        if (i < count && handles && !area_is_alive(self, handles[i]))
            continue;
        uint32_t index = i == count ? UINT32_MAX : handles ? handles[i].index : indices[i];
        if (open.bits && index / 32 != open.word) {
            put_bytes(to, &open, sizeof open);
            open.bits = 0;
            written++;
        }
        open = (area_bits){index / 32, open.bits | 1u << index % 32};
    }
    return written;
}

static uint32_t write_said_seen(const volley_areas *self, const area *viewer, cooked_writer *to) {
    return write_areas(self, viewer->said_seen.data, NULL, viewer->said_seen_count, to);
}

static uint32_t write_seen(const volley_areas *self, const area *viewer, cooked_writer *to) {
    return write_areas(self, NULL, viewer->seen.data, viewer->seen_count, to);
}

static void write_graph(const void *what, cooked_writer *to) {
    const volley_areas *self = what;
    put_bytes(to, &(cooked_graph){self->commit_count, self->area_count, self->link_count}, sizeof(cooked_graph));
    for (uint32_t i = 0; i < self->link_count; i++) {
        const area_link *each = link_at(self, i);
        cooked_link made = {each->normal,
                            each->generation,
                            each->alive,
                            {each->ends[0], each->ends[1]},
                            {each->next_half_edges[0], each->next_half_edges[1]},
                            each->flags,
                            each->mask,
                            each->alive ? each->portal_count : 0,
                            each->cost,
                            each->waypoint};
        put_bytes(to, &made, sizeof made);
        put_bytes(to, each->portal.data, made.portal_count * sizeof(vec));
    }
    for (uint32_t i = 0; i < self->area_count; i++) {
        const area *each = area_at(self, i);
        cooked_writer nowhere = {NULL, 0};
        cooked_area made = {each->traced_at,
                            each->relinked_at,
                            each->generation,
                            each->alive,
                            each->first_half_edge,
                            each->cell_count,
                            write_said_seen(self, each, &nowhere),
                            write_seen(self, each, &nowhere),
                            each->alive ? each->sight_step_count : 0};
        put_bytes(to, &made, sizeof made);
        (void)write_said_seen(self, each, to);
        (void)write_seen(self, each, to);
        put_bytes(to, each->sight_tree.data, made.sight_step_count * sizeof(sight_step));
        for (uint32_t cell = 0; cell < each->cell_count; cell++)
            vl_write_shape(((const area_cell *)each->cells.data)[cell].shape, to);
    }
}

volley_status volley_areas_save(const volley_areas *areas, void *bytes, size_t capacity, size_t *size) {
    TRY(check_readable(areas));
    return vl_save_cooked(MAGIC, write_graph, areas, bytes, capacity, size);
}

static volley_status copy_array(volley_areas *self, cooked_reader *from, uint32_t count, size_t element_size,
                                buffer *to) {
    const char *data = take_array(from, count, element_size);
    if (!data || !count)
        return data ? VOLLEY_OK : VOLLEY_ERROR_FORMAT;
    if (!vl_buffer_reserve(&self->allocator, to, count, element_size))
        return VOLLEY_ERROR_OUT_OF_MEMORY;
    memcpy(to->data, data, count * element_size);
    return VOLLEY_OK;
}

// Writes each index at the start of an element of `to`.
ALWAYS_INLINE volley_status read_areas(volley_areas *self, cooked_reader *from, uint32_t word_count,
                                       uint32_t area_count, size_t element_size, buffer *to, uint32_t *count) {
    const char *words = take_array(from, word_count, sizeof(area_bits));
    area_bits each;
    uint64_t total = 0;
    for (size_t i = 0; words && i < word_count; i++) {
        memcpy(&each, words + i * sizeof each, sizeof each);
        if (!each.bits || (uint64_t)each.word * 32 + highest_bit(each.bits) >= area_count)
            return VOLLEY_ERROR_FORMAT;
        total += count_bits(each.bits);
    }
    if (!words || total > VOLLEY_MAX_OBJECTS)
        return VOLLEY_ERROR_FORMAT;
    if (total && !vl_buffer_reserve(&self->allocator, to, (size_t)total, element_size))
        return VOLLEY_ERROR_OUT_OF_MEMORY;
    char *next = to->data;
    for (size_t i = 0; i < word_count; i++) {
        memcpy(&each, words + i * sizeof each, sizeof each);
        FOR_EACH_BIT (bit, each.bits) {
            memcpy(next, &(uint32_t){each.word * 32 + (uint32_t)bit}, sizeof(uint32_t));
            next += element_size;
        }
    }
    *count = (uint32_t)total;
    return VOLLEY_OK;
}

// The lists were read as indices, before the later areas' generations were known.
static bool complete_handles(volley_areas *self) {
    bool alive = true;
    for (uint32_t index = 0; index < self->area_count; index++) {
        volley_area *said = area_at(self, index)->said_seen.data;
        for (uint32_t i = 0, count = area_at(self, index)->said_seen_count; i < count; i++) {
            said[i].generation = area_at(self, said[i].index)->generation;
            alive &= area_at(self, said[i].index)->alive;
        }
    }
    return alive;
}

static volley_status read_link(volley_areas *self, cooked_reader *from, uint32_t area_count) {
    cooked_link head;
    take_bytes(from, &head, sizeof head);
    if (head.ends[0] >= area_count || head.ends[1] >= area_count || head.ends[0] == head.ends[1] ||
        head.portal_count > VOLLEY_MAX_PORTAL_CORNERS || head.portal_count == 1 || head.portal_count == 2 ||
        !size_in_range(head.cost) || !point_in_range(head.waypoint) || !(length(head.normal) < 2))
        return VOLLEY_ERROR_FORMAT;
    uint32_t index = self->link_count++;
    area_link *made = link_at(self, index);
    *made = (area_link){head.generation,
                        head.alive,
                        {head.ends[0], head.ends[1]},
                        {head.alive ? head.next_half_edges[0] : self->free_link, head.next_half_edges[1]},
                        head.flags,
                        head.mask,
                        head.cost,
                        head.waypoint,
                        {NULL, 0},
                        head.portal_count,
                        head.normal};
    self->free_link = head.alive ? self->free_link : index;
    TRY(copy_array(self, from, head.portal_count, sizeof(vec), &made->portal));
    for (uint32_t i = 0; i < head.portal_count; i++)
        if (!(length(((const vec *)made->portal.data)[i]) <= 2 * VOLLEY_MAX_COORDINATE))
            return VOLLEY_ERROR_FORMAT;
    return head.alive || !head.portal_count ? VOLLEY_OK : VOLLEY_ERROR_FORMAT;
}

static bool check_visibility(const volley_areas *self, area *viewer) {
    const uint32_t *seen = viewer->seen.data;
    const sight_step *tree = viewer->sight_tree.data;
    bool fine = viewer->seen_count > 0;
    for (uint32_t i = 1; i < viewer->seen_count; i++)
        fine &= seen[i] > seen[i - 1];
    for (uint32_t i = 0; i < viewer->sight_step_count; i++)
        fine &= tree[i].half_edge / 2 < self->link_count && tree[i].end > i;
    viewer->lowest_seen = fine ? seen[0] : 0;
    viewer->highest_seen = fine ? seen[viewer->seen_count - 1] : 0;
    return fine;
}

static volley_status read_cells(volley_areas *self, cooked_reader *from, area *made, uint32_t count) {
    if (count > from->left / sizeof(face))
        return VOLLEY_ERROR_FORMAT;
    if (!vl_buffer_reserve(&self->allocator, &made->cells, count, sizeof(area_cell)))
        return VOLLEY_ERROR_OUT_OF_MEMORY;
    while (made->cell_count < count) {
        area_cell *cell = (area_cell *)made->cells.data + made->cell_count;
        TRY(vl_read_shape(&self->allocator, from, &cell->shape));
        made->cell_count++;
        if (cell->shape->kind != VOLLEY_SHAPE_HULL)
            return VOLLEY_ERROR_FORMAT;
        aabb_include(&made->bounds, &cell->shape->polytopes->bounds);
        vl_measure_cell(cell);
    }
    return VOLLEY_OK;
}

static volley_status read_area(volley_areas *self, cooked_reader *from, uint32_t area_count) {
    cooked_area head;
    take_bytes(from, &head, sizeof head);
    uint32_t index = self->area_count++;
    area *made = area_at(self, index);
    *made = (area){.generation = head.generation,
                   .next_free = self->free_area,
                   .alive = head.alive,
                   .bounds = empty_aabb(),
                   .first_half_edge = head.alive ? head.first_half_edge : NO_LINK,
                   .traced_at = head.traced_at,
                   .relinked_at = head.relinked_at};
    if (!head.alive) {
        self->free_area = index;
        return from->ran_out ? VOLLEY_ERROR_FORMAT : VOLLEY_OK;
    }
    self->living_areas++;
    TRY(read_areas(self, from, head.said_seen_count, area_count, sizeof(volley_area), &made->said_seen,
                   &made->said_seen_count));
    TRY(read_areas(self, from, head.seen_count, area_count, sizeof(uint32_t), &made->seen, &made->seen_count));
    TRY(copy_array(self, from, made->sight_step_count = head.sight_step_count, sizeof(sight_step), &made->sight_tree));
    if (!check_visibility(self, made))
        return VOLLEY_ERROR_FORMAT;
    TRY(read_cells(self, from, made, head.cell_count));
    return vl_add_cells(self, made, index);
}

// Each end of each link must be on its own area's list, once.
static bool check_lists(const volley_areas *self) {
    size_t unlisted = 0;
    for (uint32_t i = 0; i < self->link_count; i++)
        unlisted += link_at(self, i)->alive ? 2 : 0;
    for (uint32_t i = 0; i < self->area_count; i++)
        for (uint32_t half_edge = area_at(self, i)->first_half_edge; half_edge != NO_LINK;
             half_edge = next_half_edge(self, half_edge))
            if (!unlisted-- || half_edge / 2 >= self->link_count || !link_at(self, half_edge / 2)->alive ||
                half_edge_target(self, half_edge ^ 1) != i)
                return false;
    return !unlisted;
}

static volley_status read_graph(volley_areas *self, cooked_reader *from) {
    cooked_graph head;
    take_bytes(from, &head, sizeof head);
    if (from->ran_out || head.area_count > min_size(from->left / sizeof(cooked_area), VOLLEY_MAX_OBJECTS) ||
        head.link_count > min_size(from->left / sizeof(cooked_link), VOLLEY_MAX_OBJECTS))
        return VOLLEY_ERROR_FORMAT;
    if (!vl_buffer_reserve(&self->allocator, &self->areas, head.area_count, sizeof(area)) ||
        !vl_buffer_reserve(&self->allocator, &self->changed, head.area_count, sizeof(uint32_t)) ||
        !vl_buffer_reserve(&self->allocator, &self->links, head.link_count, sizeof(area_link)))
        return VOLLEY_ERROR_OUT_OF_MEMORY;
    while (self->link_count < head.link_count)
        TRY(read_link(self, from, head.area_count));
    while (self->area_count < head.area_count)
        TRY(read_area(self, from, head.area_count));
    if (!check_lists(self) || !complete_handles(self))
        return VOLLEY_ERROR_FORMAT;
    self->uncommitted = self->cells_changed = true;
    TRY(volley_areas_commit(self));
    self->commit_count = head.commit_count;
    return VOLLEY_OK;
}

volley_status volley_areas_load(const volley_allocator *allocator, const void *bytes, size_t size,
                                volley_areas **areas) {
    if (!areas)
        return VOLLEY_ERROR_NULL_ARGUMENT;
    *areas = NULL;
    cooked_reader contents;
    TRY(vl_open_cooked(MAGIC, bytes, size, &contents));
    TRY(volley_areas_create(allocator, areas));
    float_mode callers = vl_enter_float_mode();
    volley_status status = read_graph(*areas, &contents);
    vl_leave_float_mode(callers);
    if (status) {
        volley_areas_destroy(*areas);
        *areas = NULL;
    }
    return status;
}
