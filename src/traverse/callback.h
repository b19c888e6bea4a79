// A filter's callback. It is asked as a primitive is handed to a visitor, so no kernel's word may settle such a
// request.
#ifndef VOLLEY_TRAVERSE_CALLBACK_H
#define VOLLEY_TRAVERSE_CALLBACK_H

#include "traverse/search.h"

// Both need a filter that has a callback. A primitive that a ray misses is turned down without asking.
bool vl_callback_accepts(const search *self, const transform *transform, const primitive_ref *ref);
bool vl_callback_accepts_object(const search *self, const hot_data *object, uint32_t index);

// Hands a primitive to the search's visitor, unless its filter's callback refuses it.
ALWAYS_INLINE void visit_primitive(search *self, const transform *transform, const hot_data *object,
                                   primitive_slot slot) {
    primitive_ref ref;
    self->stats->narrow_tests++;
    read_primitive(object, slot, &ref);
    if (!(search_flags(self) & VOLLEY_HAS_CALLBACK) || vl_callback_accepts(self, transform, &ref))
        self->visit(self, transform, &ref);
}

#endif
