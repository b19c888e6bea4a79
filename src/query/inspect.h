// What other queries share with those that read a view back.
#ifndef VOLLEY_QUERY_INSPECT_H
#define VOLLEY_QUERY_INSPECT_H

#include "world/view.h"

// The object's box, as its leaf has it.
aabb vl_object_box(const snapshot *state, const hot_data *object);

#endif
