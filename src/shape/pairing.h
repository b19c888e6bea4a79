// Reads a mesh's triangles, and pairs those that share an edge into quads.
//
// Tools mostly write a quad's two triangles one after the other, and those are paired as they are read. The rest meet
// through a hash table of their edges: first by their longest edges, which gives the flat quads that walls were cut
// from, and then by any.
#ifndef VOLLEY_SHAPE_PAIRING_H
#define VOLLEY_SHAPE_PAIRING_H

#include "bvh/tree.h"
#include "core/memory.h"
#include <volley/shape.h>

// The triangles are dealt with in runs of this many.
enum { RUN_TRIANGLES = 4096 };

typedef struct triangle_run {
    uint32_t kept, lone, quads;
    uint32_t first_quad;
    volley_status status;
} triangle_run;

typedef struct pairing {
    const volley_mesh_desc *desc;
    buffer partners, runs, edges;
    uint32_t run_count, edge_mask;
    uint32_t next_run; // Of the search through the table, counted on through both its passes
} pairing;

// False if memory runs out.
bool vl_begin_pairing(const volley_allocator *allocator, const volley_mesh_desc *desc, pairing *self);

// Checks a run's triangles. Runs can be read side by side.
void vl_read_run(pairing *self, uint32_t run);

// Once all are read: the first run's failure, or else it readies the search.
volley_status vl_begin_pair_search(const volley_allocator *allocator, pairing *self);

// Searches on for about a run's worth of triangles, and returns whether any are left.
bool vl_search_for_pairs(pairing *self);

// After the search, gives each run its first quad. Returns the number of quads, and writes that of triangles kept.
uint32_t vl_number_quads(pairing *self, uint32_t *kept);

// Writes a run's quads, and a reference to each, at their places in the two arrays.
void vl_make_quads(const pairing *self, uint32_t run, quad *quads, aabb *references);

void vl_release_pairing(const volley_allocator *allocator, pairing *self);

#endif
