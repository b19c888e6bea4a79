// A growing list of triangles, for generated scenes.
#ifndef VOLLEY_SUPPORT_SOUP_H
#define VOLLEY_SUPPORT_SOUP_H

#include <volley/base.h>

VOLLEY_BEGIN_DECLARATIONS

// All zeros is an empty soup.
typedef struct triangle_soup {
    volley_vec3 *corners; // Three for each triangle; the caller frees them
    size_t triangle_count, capacity;
} triangle_soup;

// Corners run counter-clockwise, seen from the front. A box faces outward.
void soup_add_triangle(triangle_soup *self, volley_vec3 a, volley_vec3 b, volley_vec3 c);
void soup_add_quad(triangle_soup *self, volley_vec3 a, volley_vec3 b, volley_vec3 c, volley_vec3 d);
void soup_add_box(triangle_soup *self, volley_vec3 low, volley_vec3 high);

VOLLEY_END_DECLARATIONS

#endif
