// The other forms in which a game might hold the same level.
#ifndef VOLLEY_BENCH_LEVEL_FORMS_H
#define VOLLEY_BENCH_LEVEL_FORMS_H

#include "level/level.h"

VOLLEY_BEGIN_DECLARATIONS

typedef enum level_form {
    FORM_AS_GIVEN,
    FORM_CHUNKS,   // Its triangles as 64 meshes
    FORM_MOVED,    // Every object rotated about z and moved, by its transform
    FORM_DIAGONAL, // One mesh with long thin rails added, turned about two axes in its vertices
} level_form;

// Makes the form, and returns the motion that takes a place in the source to the same place in it. The result has no
// floors: requests are made in the source, and then moved.
pose level_reform(level *self, const level *source, level_form form);

VOLLEY_END_DECLARATIONS

#endif
