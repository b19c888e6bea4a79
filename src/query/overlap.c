// The contents at a position, and the objects that overlap it.
#include "query/lists.h"
#include "query/position.h"

typedef struct contents_search {
    search search;
    uint32_t contents;
} contents_search;

static void visit_for_contents(search *search, const transform *transform, const primitive_ref *ref) {
    contents_search *self = (contents_search *)search;
    if ((primitive_contents(ref) & ~self->contents) && overlaps(search, transform, ref))
        self->contents |= primitive_contents(ref);
}

void vl_find_contents(run *run, const void *request, void *result, void *items, size_t capacity) {
    (void)items, (void)capacity;
    contents_search self = {.contents = 0};
    convex mover;
    bool valid = begin_position(run, request, visit_for_contents, &self.search, &mover);
    if (valid)
        search_world(&self.search);
    *(volley_contents_result *)result = (volley_contents_result){!valid          ? VOLLEY_INVALID
                                                                 : self.contents ? VOLLEY_INSIDE
                                                                                 : VOLLEY_CLEAR,
                                                                 self.contents};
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
        search_world(&self.search);
    *(volley_list *)result = valid ? vl_object_list_finish(&self.list) : (volley_list){VOLLEY_INVALID, 0};
}
