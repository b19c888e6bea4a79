// Convex polygons, and cutting them down by planes.
#ifndef VOLLEY_AREA_POLYGON_H
#define VOLLEY_AREA_POLYGON_H

#include "core/vector.h"
#include <volley/areas.h>

typedef struct polygon {
    vec corners[VOLLEY_MAX_PORTAL_CORNERS + 16];
    uint32_t count;
} polygon;

// Keeps the part with dot(normal, p) >= distance, and returns whether there is one. If that would take too many corners
// it keeps all of it.
static inline bool polygon_clip(polygon *self, vec normal, double distance) {
    vec kept[2 * (VOLLEY_MAX_PORTAL_CORNERS + 16)];
    uint32_t count = 0;
    for (uint32_t i = 0; i < self->count; i++) {
        vec from = self->corners[i], to = self->corners[i + 1 < self->count ? i + 1 : 0];
        double a = dot(normal, from) - distance, b = dot(normal, to) - distance;
        if (a >= 0)
            kept[count++] = from;
        if ((a > 0 && b < 0) || (a < 0 && b > 0))
            kept[count++] = add_scaled(from, sub(to, from), a / (a - b));
    }
    if (count <= sizeof self->corners / sizeof *self->corners)
        for (self->count = 0; self->count < count; self->count++)
            self->corners[self->count] = kept[self->count];
    return count > 0;
}

static inline void polygon_range(const polygon *self, vec direction, double *low, double *high) {
    *low = INFINITY;
    *high = -INFINITY;
    for (uint32_t i = 0; i < self->count; i++) {
        *low = min_d(*low, dot(direction, self->corners[i]));
        *high = max_d(*high, dot(direction, self->corners[i]));
    }
}

static inline void polygon_set(polygon *self, const vec *corners, uint32_t count) {
    for (self->count = 0; self->count < count; self->count++)
        self->corners[self->count] = corners[self->count];
}

#endif
