// The graph of areas. Their cells are the objects of a world of the graph's own, whose BVH locates points.
#ifndef VOLLEY_AREA_GRAPH_H
#define VOLLEY_AREA_GRAPH_H

#include "core/check.h"
#include "shape/shape.h"
#include <volley/areas.h>

#define NO_LINK 0xffffffffu

typedef struct area_cell {
    volley_shape *shape;
    volley_object object;
    volley_bounds bounds;
    bool is_box; // It fills its bounds
} area_cell;

// A cell's contents in the graph's world say which area it is of, so that locating a point reads little but the BVH.
enum { CELL_EXISTS = 1, CELL_IS_BOX = 2, CELL_AREA_SHIFT = 2 };

// A portal that sight passes, and the end of the steps that lie beyond it.
typedef struct sight_step {
    uint32_t half_edge, end;
} sight_step;

// An area mostly sees areas whose indices are close. So a list of handles is kept as some of the words of a bit set.
typedef struct area_group {
    uint32_t word, bits; // Bit i is for the index 32 word + i
    uint32_t generation; // Of all of them
} area_group;

typedef struct area {
    uint32_t generation, next_free;
    bool alive, changed, stale; // Its links changed; its row of seen areas must be made again
    aabb bounds;
    buffer cells; // area_cell
    uint32_t cell_count;
    uint32_t first_half_edge; // A half edge is a link times two, plus the end that it is taken from
    buffer said_seen;         // area_group
    buffer seen;              // uint32_t, ascending
    uint32_t said_seen_count, seen_count;
    uint32_t lowest_seen, highest_seen;
    // Where sight would go from it if every door were open, so that a door's change needs no geometry.
    buffer sight_tree; // sight_step, depth first
    uint32_t sight_step_count;
    uint64_t traced_at, relinked_at; // The commits that made that tree, or 0 for none, and that last changed its links
} area;

typedef struct area_link {
    uint32_t generation;
    bool alive;
    uint32_t ends[2], next_half_edges[2]; // The first of `next_ways` is also the next free link
    uint32_t flags, mask;
    float cost;
    volley_vec3 waypoint;
    buffer portal; // vec
    uint32_t portal_count;
    vec normal;
} area_link;

struct volley_areas {
    volley_allocator allocator;
    volley_world *cells;
    const volley_view *view;
    buffer areas, links;
    uint32_t area_count, link_count, living_areas; // The counts include free places
    uint32_t free_area, free_link;
    bool uncommitted, cells_changed;
    buffer changed; // uint32_t, with room for every area
    uint32_t changed_count;
    buffer flow_scratch;
    uint64_t commit_count;
};

static inline area *area_at(const volley_areas *self, uint32_t index) {
    return (area *)self->areas.data + index;
}
static inline area_link *link_at(const volley_areas *self, uint32_t index) {
    return (area_link *)self->links.data + index;
}
static inline volley_area area_handle(const volley_areas *self, uint32_t index) {
    return (volley_area){index, index < self->area_count && self->living_areas ? area_at(self, index)->generation : 0};
}
static inline bool area_is_alive(const volley_areas *self, volley_area handle) {
    return handle.index < self->area_count && area_at(self, handle.index)->alive &&
           area_at(self, handle.index)->generation == handle.generation;
}
static inline bool is_the_one_area(const volley_areas *self, volley_area handle) {
    return !self->living_areas && !handle.index && !handle.generation;
}

static inline uint32_t next_half_edge(const volley_areas *self, uint32_t half_edge) {
    return link_at(self, half_edge / 2)->next_half_edges[half_edge % 2];
}
static inline uint32_t half_edge_target(const volley_areas *self, uint32_t half_edge) {
    return link_at(self, half_edge / 2)->ends[1 - half_edge % 2];
}

static inline volley_status check_readable(const volley_areas *self) {
    return !self ? VOLLEY_ERROR_NULL_ARGUMENT : self->uncommitted ? VOLLEY_ERROR_UNCOMMITTED : VOLLEY_OK;
}

// The areas that hold a point, lowest first; with no areas, area 0. Past this many cells the lowest are kept, and
// `many` is set.
enum { MAX_HOLDERS = 16 };
typedef struct area_set {
    uint32_t areas[MAX_HOLDERS];
    uint32_t count;
    uint32_t cell; // The object of one that holds it
    bool many;
} area_set;

void vl_areas_find(const volley_areas *self, volley_vec3 point, area_set *found);

// One of the areas that hold a point, or VOLLEY_NO_AREA. It tries `cell` first, which may be any number, and updates
// it.
uint32_t vl_some_area_at(const volley_areas *self, volley_vec3 point, uint32_t *cell);
bool vl_area_sees(const area *viewer, uint32_t index);

// Whether both are in areas, and none of either's sees one of the other's.
bool vl_areas_hide(const volley_areas *self, const area_set *a, const area_set *b);

// graph.c. The first fills in a cell from its shape, and the second adds an area's cells to the graph's world.
void vl_measure_cell(area_cell *cell);
volley_status vl_add_cells(volley_areas *self, area *made, uint32_t index);

// visibility.c: makes an area's row of seen areas again.
bool vl_area_update_seen(volley_areas *self, uint32_t index);

#endif
