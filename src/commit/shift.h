// The world's part of volley_shift_origin.
#ifndef VOLLEY_COMMIT_SHIFT_H
#define VOLLEY_COMMIT_SHIFT_H

#include <volley/world.h>

// Takes `origin` from the position of every object, in a commit of its own. The world's own list must be empty.
volley_status vl_shift_world(volley_world *world, volley_vec3 origin);

#endif
