// A closed, bumpy mesh, and rays from within it that are aimed at its edges and vertices.
#ifndef VOLLEY_TESTS_SUPPORT_BALL_H
#define VOLLEY_TESTS_SUPPORT_BALL_H

#include "support/random.h"

#include <volley/volley.h>

enum { RINGS = 9, SIDES = 12, BALL_TRIANGLES = 2 * (RINGS - 1) * SIDES, BALL_CORNERS = 3 * BALL_TRIANGLES };

volley_vec3 between(volley_vec3 a, volley_vec3 b, float share);

// Its vertices are from 0.9 to 1.1 radii from the centre.
void bumpy_ball(generator *random, volley_vec3 centre, float radius, volley_vec3 *corners);
volley_ray ray_at_seam(generator *random, volley_vec3 centre, const volley_vec3 *corners, uint32_t number);

#endif
