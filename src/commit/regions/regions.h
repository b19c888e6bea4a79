// Regions: the trees that traces walk in place of the R-trees, for the objects that stand still.
//
// An R-tree is cheap to keep while everything moves, but it holds each object whole, and the chunks of a level overlap,
// so a ray would walk several of their trees in turn. A region is built by the surface area heuristic, and has its own
// copies of such objects' quads and solids, in the world's space. Other objects are its leaves whole.
//
// An object that is edited leaves its region, and traces find it in its R-tree again. Once enough has changed, all of a
// BVH's still objects are merged anew, a little in each commit. A commit that doubles a BVH does that at once.
// Regions are only an aid: if memory runs out, the merge ends.
#ifndef VOLLEY_COMMIT_REGIONS_REGIONS_H
#define VOLLEY_COMMIT_REGIONS_REGIONS_H

#include "bvh/cooked.h"
#include "commit/rtree/rtree.h"
#include "kernel/roots.h"

typedef enum merge_stage { IDLE_STAGE, SURVEY, COUNT_INSTANCES, GATHER, COPY, SPLIT, WRITE } merge_stage;

// A BVH's objects on their way into new regions, in the order of its R-tree.
typedef struct merger {
    merge_stage stage;
    uint32_t bvh;
    bool at_once;
    uint64_t begun;  // Its first commit
    uint32_t cursor; // Within a stage
    uint32_t unmerged, unsettled, main_object;
    float main_area;
    buffer instance_counts; // A byte for each hash of a shape
    uint32_t hash_mask;
    uint8_t path[MAX_LEVELS]; // The lane at each depth of the R-tree that it has come to
    bool is_last_region;

    // The region that it is making.
    uint64_t gathered; // The commit in which it began
    buffer members;    // aabb. A child is an object's index, and has IS_COPIED or not
    uint32_t member_count, lines, reference_count, leaf_lines, object_nesting, slice_count, first_slice;
    buffer objects; // uint32_t: those of the members that are leaves themselves
    tree_builder builder;
    region *made;
} merger;

#define IS_COPIED 0x80000000u

typedef struct regions {
    volley_world *world;
    buffer numbered; // region *, or null, from number 0 on
    uint32_t number_count, count;
    top_regions tops[BVH_COUNT];
    size_t bytes;
    uint32_t merged[BVH_COUNT], lost[BVH_COUNT]; // The members that the regions have, and those that have left them
    uint32_t changes[BVH_COUNT];                 // Objects that may have come to want a region, since the last survey
    uint64_t surveys_at[BVH_COUNT];              // A commit, or 0
    bool is_doubled[BVH_COUNT], has_empty, is_shifting;
    size_t work_left; // In this commit, in about the time that a leaf takes to copy
    merger merge;
} regions;

// Convex objects outside the level are bodies, as a rule, and move. What a filter can bar by its flags stays out too.
static inline bool is_for_regions(const hot_data *object) {
    return ((object->flags & VOLLEY_OBJECT_LEVEL) || !shape_is_convex(object->shape)) &&
           object->shape->tree.root != NO_CHILD &&
           !(object->flags & (VOLLEY_OBJECT_DISABLED | VOLLEY_OBJECT_NOT_TRACED | OBJECT_TRANSLUCENT)) &&
           object->contents;
}

static inline region *region_numbered(const regions *self, uint32_t number) {
    assert(number < self->number_count);
    return ((region **)self->numbered.data)[number];
}

// merge.c. A commit begins once it cannot fail, and merges once the R-trees are done. The second does a bounded piece
// of work, and returns whether there is more for this commit. It may ask for slices to be run first.
void vl_begin_merging(regions *self, const size_t adds[BVH_COUNT]);
bool vl_merge_next(regions *self, uint32_t *slices);
void vl_run_merging_slice(regions *self, uint32_t slice);
void vl_end_merge(regions *self);

// regions.c. The first is for an object that is being edited, and whose flags its caller then clears of the region.
void vl_leave_region(regions *self, uint32_t index, hot_data *object);

// The first number from `least` on that no region has, or 0 if there is none or no memory.
uint32_t vl_free_region_number(regions *self, uint32_t least);

// Makes a region with room for that many lines. Null if memory runs out.
region *vl_allocate_region(regions *self, uint32_t line_count);

// Moves those of the members into the region that have not been edited since a commit. If it fails, it frees the
// region.
bool vl_install_region(regions *self, region *made, const aabb *members, uint32_t count, uint64_t since);
void vl_drop_empty_regions(regions *self);

aabb vl_object_aabb(const volley_world *world, uint32_t index);
void vl_release_regions(regions *self);
bool vl_regions_are_valid(const regions *self);

// leaves.c. The first says whether copies could stand for an object. The second adds their leaves and references to a
// builder that has room for the lines of its shape.
bool vl_can_copy(const hot_data *object, const aabb *box);
void vl_copy_leaves(merger *into, const hot_data *object, uint32_t index);

// Whether a quad or a solid of `room` lines at most is what a copy of its object's leaf would be.
bool vl_is_true_copy(const hot_data *object, uint32_t index, const void *copy, uint32_t room);

// cover.c. Boxes that hold all of an object between them, and lie in its `whole` one. Returns their number.
enum { MOST_COVERING = 2 };
uint32_t vl_cover_object(const hot_data *object, const aabb *whole, aabb boxes[MOST_COVERING]);

// cooked.c. The first writes the regions that have lost no member. The second installs those that the draft's objects
// still fit, and leaves the rest to a merge.
void vl_save_regions(const void *saved, cooked_writer *to);
void vl_load_regions(regions *self, cooked_reader *from);

#endif
