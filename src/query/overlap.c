// The contents at a position, and the objects that overlap it.
#include "query/lists.h"
#include "query/position.h"
#include "traverse/walks.h"

typedef struct contents_search {
    search search;
    uint32_t contents;
} contents_search;

static void visit_for_contents(search *search, const transform *transform, const primitive_ref *ref) {
    contents_search *self = (contents_search *)search;
    if ((primitive_contents(ref) & ~self->contents) && overlaps(search, transform, ref))
        self->contents |= primitive_contents(ref);
}

static volley_contents_result contents_result(uint32_t contents) {
    return (volley_contents_result){contents ? VOLLEY_INSIDE : VOLLEY_CLEAR, contents};
}

// Whether it is a valid point, and nothing else is set that takes a search.
static bool is_plain_point(const snapshot *state, const volley_position *at) {
    volley_vec3 zeros = {at->skin, at->margin, at->volume.radius};
    return is_zero(widen(at->volume.half_extents)) && is_zero(widen(zeros)) && is_zero(widen(at->direction)) &&
           is_zero(widen(at->offset)) && !at->volume.shape && !at->reserved && is_unrotated(at->volume.rotation) &&
           (at->volume.rotation.w == 0 || at->volume.rotation.w == 1) &&
           !(at->filter.flags & (VOLLEY_ONLY_LISTED | VOLLEY_HAS_CALLBACK)) && point_in_range(at->position) &&
           filter_is_valid(state, &at->filter);
}

void vl_find_contents(run *run, const void *request, void *result, void *items, size_t capacity) {
    (void)items, (void)capacity;
    const volley_position *at = request;
    if (is_plain_point(run->state, at)) {
        *(volley_contents_result *)result =
            contents_result(walks_of(run->state)->find_contents(run->state, &at->filter, at->position, &run->stats));
        return;
    }
    contents_search self = {.contents = 0};
    convex mover;
    bool valid = begin_position(run, request, visit_for_contents, &self.search, &mover);
    if (valid)
        vl_search_world(&self.search);
    *(volley_contents_result *)result =
        valid ? contents_result(self.contents) : (volley_contents_result){VOLLEY_INVALID, 0};
}

typedef struct overlap_search {
    search search;
    object_list list;
    uint32_t last_found; // An object's primitives come one after another
} overlap_search;

static void visit_for_overlaps(search *search, const transform *transform, const primitive_ref *ref) {
    overlap_search *self = (overlap_search *)search;
    if (ref->slot.object != self->last_found && overlaps(search, transform, ref)) {
        self->last_found = ref->slot.object;
        vl_object_list_add(&self->list, primitive_object(ref));
    }
}

void vl_find_overlaps(run *run, const void *request, void *result, void *items, size_t capacity) {
    overlap_search self = {.list = {items, capacity, 0}, .last_found = NO_INDEX};
    convex mover;
    bool valid = begin_position(run, request, visit_for_overlaps, &self.search, &mover);
    if (valid)
        vl_search_world(&self.search);
    *(volley_list *)result = valid ? vl_object_list_finish(&self.list) : (volley_list){VOLLEY_INVALID, 0};
}
