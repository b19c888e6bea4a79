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

// What an area sees is most of a level's data, so it is stored as the words of a bit set that are not 0. A cooked
// area's `seen_count` counts these.
typedef struct seen_word {
    uint32_t word, bits;
} seen_word;

static_assert(sizeof(cooked_graph) == 16 && sizeof(cooked_area) == 48 && sizeof(cooked_link) == 80 &&
                  sizeof(sight_step) == 8 && sizeof(area_group) == 12,
              "The format fixes these");

// Returns the number of words.
static uint32_t write_seen(const area *viewer, cooked_writer *to) {
    const uint32_t *seen = viewer->seen.data;
    uint32_t written = 0;
    for (uint32_t i = 0; i < viewer->seen_count; written++) {
        seen_word made = {seen[i] / 32, 0};
        for (; i < viewer->seen_count && seen[i] / 32 == made.word; i++)
            made.bits |= 1u << seen[i] % 32;
        put_bytes(to, &made, sizeof made);
    }
    return written;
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
        cooked_area made = {each->traced_at,
                            each->relinked_at,
                            each->generation,
                            each->alive,
                            each->first_half_edge,
                            each->cell_count,
                            each->said_seen_count,
                            write_seen(each, &(cooked_writer){NULL, 0}),
                            each->alive ? each->sight_step_count : 0};
        put_bytes(to, &made, sizeof made);
        put_bytes(to, each->said_seen.data, made.said_seen_count * sizeof(area_group));
        (void)write_seen(each, to);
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

static volley_status read_seen(volley_areas *self, cooked_reader *from, uint32_t word_count, uint32_t area_count,
                               area *viewer) {
    const char *words = take_array(from, word_count, sizeof(seen_word));
    seen_word each = {0, 0};
    uint32_t count = 0;
    if (!words || !word_count)
        return VOLLEY_ERROR_FORMAT;
    for (size_t i = 0; i < word_count; i++) {
        uint32_t least = i ? each.word + 1 : 0;
        memcpy(&each, words + i * sizeof each, sizeof each);
        if (each.word < least || !each.bits || (uint64_t)each.word * 32 + highest_bit(each.bits) >= area_count)
            return VOLLEY_ERROR_FORMAT;
        count += count_bits(each.bits);
    }
    if (!vl_buffer_reserve(&self->allocator, &viewer->seen, count, sizeof(uint32_t)))
        return VOLLEY_ERROR_OUT_OF_MEMORY;
    uint32_t *seen = viewer->seen.data, *next = seen;
    for (size_t i = 0; i < word_count; i++) {
        memcpy(&each, words + i * sizeof each, sizeof each);
        FOR_EACH_BIT (bit, each.bits) {
            *next++ = each.word * 32 + (uint32_t)bit;
        }
    }
    viewer->seen_count = count;
    viewer->lowest_seen = seen[0];
    viewer->highest_seen = seen[count - 1];
    return VOLLEY_OK;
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

static bool check_sight_tree(const volley_areas *self, const area *viewer) {
    const sight_step *tree = viewer->sight_tree.data;
    bool fine = true;
    for (uint32_t i = 0; i < viewer->sight_step_count; i++)
        fine &= tree[i].half_edge / 2 < self->link_count && tree[i].end > i;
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
        if (cell->shape->kind->name != VOLLEY_SHAPE_HULL)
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
    TRY(copy_array(self, from, made->said_seen_count = head.said_seen_count, sizeof(area_group), &made->said_seen));
    TRY(read_seen(self, from, head.seen_count, area_count, made));
    TRY(copy_array(self, from, made->sight_step_count = head.sight_step_count, sizeof(sight_step), &made->sight_tree));
    if (!check_sight_tree(self, made))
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
    if (!check_lists(self))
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
