#include "ball.h"

#include <math.h>

volley_vec3 between(volley_vec3 a, volley_vec3 b, float share) {
    return (volley_vec3){a.x + (b.x - a.x) * share, a.y + (b.y - a.y) * share, a.z + (b.z - a.z) * share};
}

void bumpy_ball(generator *random, volley_vec3 centre, float radius, volley_vec3 *corners) {
    volley_vec3 grid[RINGS][SIDES];
    for (int ring = 0; ring < RINGS; ring++)
        for (int side = 0; side < SIDES; side++) {
            float polar = 3.14159265f * (float)ring / (RINGS - 1), around = 6.2831853f * (float)side / SIDES,
                  size = radius * random_between(random, 0.9f, 1.1f);
            grid[ring][side] =
                side && ring % (RINGS - 1) == 0
                    ? grid[ring][0]
                    : (volley_vec3){centre.x + size * sinf(polar) * cosf(around),
                                    centre.y + size * sinf(polar) * sinf(around), centre.z + size * cosf(polar)};
        }
    for (int cell = 0; cell < (RINGS - 1) * SIDES; cell++) {
        int ring = cell / SIDES, side = cell % SIDES, next = (side + 1) % SIDES;
        const volley_vec3 quad[6] = {grid[ring][side], grid[ring + 1][side], grid[ring + 1][next],
                                     grid[ring][side], grid[ring + 1][next], grid[ring][next]};
        for (int i = 0; i < 6; i++)
            *corners++ = quad[i];
    }
}

volley_ray ray_at_seam(generator *random, volley_vec3 centre, const volley_vec3 *corners, uint32_t number) {
    const volley_vec3 *triangle = corners + (size_t)3 * random_below(random, BALL_TRIANGLES);
    volley_vec3 aim =
        between(triangle[number % 3], triangle[(number + 1) % 3], number % 2 ? 0 : random_between(random, 0, 1));
    volley_vec3 start = number % 4 < 2 ? centre : between(centre, corners[random_below(random, BALL_CORNERS)], 0.3f);
    return (volley_ray){.start = start, .end = between(start, aim, number % 8 == 1 ? 2 : 4)};
}
