// Where a person can stand in a scene, found by rays on a grid.
#ifndef VOLLEY_VOLLEY_PICTURE_FLOORS_H
#define VOLLEY_VOLLEY_PICTURE_FLOORS_H

#include "support/geometry.h"
#include "support/session.h"

enum { MAX_LAYERS = 6, MAX_STOREYS = 4 };

// A person's height in Quake's units.
#define QUAKE_PERSON 56.0f

// Shares of a person's height.
#define EYE_LEVEL 0.9f
#define WAIST_LEVEL 0.55f

typedef struct column {
    float floors[MAX_LAYERS]; // From the top down
    uint8_t count;
    bool has_geometry;
} column;

// Row 0 has the greatest y, as in a picture.
typedef struct floor_grid {
    const session *scene;
    float person;    // His height
    bool is_level;   // It has a spawn point
    bool is_indoors; // Then what is not closed in, such as the roof, is no floor
    bool is_flipped; // Its triangles run clockwise
    volley_bounds bounds;
    float cell;
    uint32_t width, height;
    column *columns;
} floor_grid;

// A grid that is `cells` long on its longer side, around the floors. With a `person` of 0 it guesses the scene's units.
void floors_find(floor_grid *self, const session *scene, float person, uint32_t cells);

static inline volley_vec3 floors_point(const floor_grid *self, uint32_t x, uint32_t y, float z) {
    return (volley_vec3){self->bounds.min.x + ((float)x + 0.5f) * self->cell,
                         self->bounds.max.y - ((float)y + 0.5f) * self->cell, z};
}

// The highest floor that is not above `top`, or NAN.
static inline float floor_below(const floor_grid *self, uint32_t x, uint32_t y, float top) {
    const column *at = &self->columns[(size_t)y * self->width + x];
    for (uint32_t i = 0; i < at->count; i++)
        if (at->floors[i] <= top)
            return at->floors[i];
    return NAN;
}

// The height that this share of the floor is not above. The grid must have a floor.
float floors_quantile(const floor_grid *self, double share);

// Parts the floors into storeys that hide little of each other. Writes the top of each from the lowest up, and returns
// their number.
uint32_t floors_split(const floor_grid *self, float tops[MAX_STOREYS]);

static inline bool floors_exist(const floor_grid *self) {
    return self->bounds.min.z <= self->bounds.max.z;
}

#endif
