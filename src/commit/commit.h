// The state of a commit in progress, and its steps. Everything that can fail comes first: the edits are checked and the
// worst case of memory is reserved. Upkeep that needs more memory is skipped if it cannot have it.
#ifndef VOLLEY_COMMIT_COMMIT_H
#define VOLLEY_COMMIT_COMMIT_H

#include "commit/regions/regions.h"
#include "commit/rtree/rtree.h"

typedef struct edit_cursor {
    size_t list;
    edit_run *run;
    uint32_t done;    // Edits of the run
    size_t list_done; // Edits of the list's earlier runs
} edit_cursor;

typedef struct edit_statistics {
    size_t edits, bvh_edits, cold_edits, retiring, entity_adds, entity_removals;
    size_t adds[BVH_COUNT];
    uint32_t index_count;
} edit_statistics;

typedef struct commit {
    volley_world *world;
    uint32_t step;
    phase slices; // That the step wants to be run before it is called again, or the next one is
    volley_status status;
    buffer lists; // volley_edits *
    size_t list_count;
    cooked_reader cooked; // Regions to take in place of building them
    edit_cursor cursor;
    edit_statistics stats;
    bool awaits_adds; // Some handle has been given out whose object is not in the world yet
    bool doubled;     // It at least doubles the world, so its large buffers are unlikely to be needed again

    uint32_t progress, bvh; // Within a step
    bool rebuilds[BVH_COUNT], is_sorting;
    buffer *borrowed_from; // The list whose memory the R-trees' `aabbs` have, if any

    uint64_t level_box_begun; // The commit that last emptied the box of the level's changes
    uint32_t shape_nesting;   // The deepest of any shape that the world has had
    rtrees trees;
    regions regions;
} commit;

// apply.c. The first two take the next slice of edits, and return whether more are left.
bool vl_check_edits(commit *self);
bool vl_apply_edits(commit *self);
void vl_undo_checks(commit *self);

// level_changes.c. The first is for an object of the level that is about to be edited, and the second follows the
// refit. Arrivals are noted as their boxes are worked out.
void vl_note_level_edit(commit *self, uint32_t index, bool is_new);
void vl_note_refitted_level(commit *self);

// shift.c. Takes `origin` from every object's position, in a commit of its own. The world's own list must be empty.
volley_status vl_shift_world(volley_world *world, volley_vec3 origin);

#endif
