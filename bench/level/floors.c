// Places to stand in a level.
#include "level/parts.h"
#include "support/program.h"

// After FUSSY_TRIES, any surface that faces up will do.
enum { MAX_TRIES = 100000, FUSSY_TRIES = 200 };

static double floor_area(const volley_vec3 *c) {
    double ux = c[1].x - c[0].x, uy = c[1].y - c[0].y, uz = c[1].z - c[0].z, vx = c[2].x - c[0].x, vy = c[2].y - c[0].y,
           vz = c[2].z - c[0].z;
    double up = ux * vy - uy * vx, size = hypot(hypot(uy * vz - uz * vy, uz * vx - ux * vz), up);
    return up > 0.7 * size ? size : 0;
}

void level_find_floors(level *self, uint32_t floor_objects) {
    double total = 0;
    self->floor_areas = allocate(self->triangle_count, sizeof *self->floor_areas);
    for (size_t i = 0; i < self->triangle_count; i++)
        self->floor_areas[i] = total += self->owners[i] < floor_objects ? floor_area(self->corners + 3 * i) : 0;
}

static bool is_inside_level(const level *self, volley_vec3 at) {
    for (int side = 0; side < 6; side++) {
        float far = (side % 2 ? 65536.0f : -65536.0f) * self->unit;
        volley_ray ray = {.start = at,
                          .end = {at.x + (side / 2 == 0 ? far : 0), at.y + (side / 2 == 1 ? far : 0),
                                  at.z + (side / 2 == 2 ? far : 0)},
                          .filter.mask = self->mask};
        volley_hit hit = volley_trace_ray(self->view, &ray);
        if (hit.outcome == VOLLEY_INSIDE || (hit.flags & VOLLEY_HIT_BACK))
            return false;
    }
    return true;
}

// Much of what faces up on a placed model is foliage or a pitched roof. It is a floor only if it is nearly level for a
// metre each way.
static bool has_footing(const level *self, volley_vec3 feet) {
    enum { MOST_RISE = 8 };
    volley_vec3 rise = {0, 0, MOST_RISE * self->unit};
    for (int side = 0; side < 4; side++) {
        float aside = (side % 2 ? 1.0f : -1.0f) * UNITS_PER_METRE * self->unit;
        volley_vec3 at = {feet.x + (side < 2 ? aside : 0), feet.y + (side < 2 ? 0 : aside), feet.z};
        volley_ray down = {vec3_plus(at, rise, 1), vec3_minus(at, rise), .filter.mask = self->mask};
        if (volley_ray_is_clear(self->view, &down))
            return false;
    }
    return true;
}

volley_vec3 level_point(const level *self, generator *random, float height) {
    for (int tries = 0; tries < MAX_TRIES; tries++) {
        double wanted = (double)(random_bits(random) >> 11) * 0x1p-53 * self->floor_areas[self->triangle_count - 1];
        size_t low = 0;
        for (size_t high = self->triangle_count - 1; low < high;) {
            size_t middle = (low + high) / 2;
            if (self->floor_areas[middle] > wanted)
                high = middle;
            else
                low = middle + 1;
        }
        const volley_vec3 *c = self->corners + 3 * low;
        float root = sqrtf(random_between(random, 0, 1)), v = root * random_between(random, 0, 1), u = root - v;
        volley_vec3 at = {c[0].x + u * (c[1].x - c[0].x) + v * (c[2].x - c[0].x),
                          c[0].y + u * (c[1].y - c[0].y) + v * (c[2].y - c[0].y),
                          c[0].z + u * (c[1].z - c[0].z) + v * (c[2].z - c[0].z) + height};
        bool needs_footing = tries < FUSSY_TRIES && has_transform(&self->objects[self->owners[low]]);
        if ((!needs_footing || has_footing(self, (volley_vec3){at.x, at.y, at.z - height})) &&
            is_inside_level(self, at))
            return at;
    }
    fail("%s has no floor to stand on", self->name);
}
