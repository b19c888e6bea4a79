#ifndef VOLLEY_QUERY_INSPECT_H
#define VOLLEY_QUERY_INSPECT_H

#include "world/view.h"

// The object's box, as its leaf has it.
entry vl_object_box(const snapshot *state, const record *object);

#endif
