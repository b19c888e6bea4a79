// A floor plan: a panel for each storey, with values and lines over it.
#ifndef VOLLEY_VOLLEY_PICTURE_PLAN_H
#define VOLLEY_VOLLEY_PICTURE_PLAN_H

#include "picture/canvas.h"
#include "picture/floors.h"

typedef enum heat_kind { NO_HEAT, HEAT_SEEN, HEAT_EXPOSURE, HEAT_COST, HEAT_AREA } heat_kind;

// A value stands for a square of so many cells each way.
enum { HEAT_CELLS = 2 };

typedef struct storey {
    float bottom, top;    // Its floors are above the first, and not above the second
    float *values;        // For each square, or NAN. Null if there is no heat map
    uint32_t left, upper; // Of its panel, in pixels
} storey;

// A line over the plan. It is drawn in each storey that it starts or ends in.
typedef struct plan_line {
    volley_vec3 from, to;
    uint32_t colour;
} plan_line;

typedef struct plan {
    session session;
    floor_grid floors;
    storey storeys[MAX_STOREYS];
    uint32_t storey_count;
    heat_kind heat;
    float highest_value;
    volley_observer *observers;
    size_t observer_count;
    plan_line *lines;
    size_t line_count;
} plan;

static inline float storey_floor(const plan *self, const storey *within, uint32_t x, uint32_t y) {
    float z = x < self->floors.width && y < self->floors.height ? floor_below(&self->floors, x, y, within->top) : NAN;
    return z > within->bottom ? z : NAN;
}

static inline uint32_t squares_across(const plan *self) {
    return (self->floors.width + HEAT_CELLS - 1) / HEAT_CELLS;
}

// heat.c. Each value is for the eye of a person who stands there.
void plan_measure(plan *self);
void plan_write_values(const plan *self, const char *path);

// plan.c
void plan_draw(plan *self, const char *title);

#endif
