// Generated outdoor scenery, at 32 units to the metre: rolling ground, and props to stand on it.
#ifndef VOLLEY_SUPPORT_LANDSCAPE_H
#define VOLLEY_SUPPORT_LANDSCAPE_H

#include "support/soup.h"

VOLLEY_BEGIN_DECLARATIONS

// The height of the ground at a place with no negative coordinate. It lies between -1 and 1; the caller scales it.
float landscape_height(float x, float y);

// A boulder, conifer, fence or shed around the origin, by turns. Later models of a kind have more triangles. Each
// reaches a little below z = 0, so that it does not float on a slope.
triangle_soup build_prop(uint32_t model);

VOLLEY_END_DECLARATIONS

#endif
