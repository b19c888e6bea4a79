// A picture on its way to a PNG file: its colours, text and legends. Cairo does the drawing.
#ifndef VOLLEY_VOLLEY_PICTURE_CANVAS_H
#define VOLLEY_VOLLEY_PICTURE_CANVAS_H

#include "support/geometry.h"
#include "support/session.h"
#include <cairo.h>

// Red, green and blue, from 0 to 1.
typedef volley_vec3 colour;

static inline colour colour_of_hex(uint32_t rgb) {
    return (colour){(float)(rgb >> 16) / 255, (float)(rgb >> 8 & 255) / 255, (float)(rgb & 255) / 255};
}

enum { INK = 0x22262b, PAPER = 0xffffff, CLEAR_TRACE = 0x0f8a4b, BLOCKED_TRACE = 0xc8281e, ROUTE = 0x6a2c91 };

// Muted colours for things that have no order. Past the count they repeat, lighter or darker.
enum { CATEGORY_COUNT = 10 };
colour category_colour(uint64_t number);

typedef enum ramp_kind { HEIGHT_RAMP, HEAT_RAMP } ramp_kind;

typedef struct ramp {
    uint32_t steps[256];
} ramp;

void ramp_create(ramp *self, ramp_kind kind);
colour ramp_at(const ramp *self, float share);

typedef struct canvas {
    cairo_t *pen;
    uint32_t width, height;
    uint32_t *pixels;
} canvas;

// Pixels are set first, from any thread. Drawing with the pen follows `canvas_begin_drawing`.
void canvas_open(canvas *self, uint32_t width, uint32_t height);
void canvas_set(const canvas *self, uint32_t x, uint32_t y, colour value);
void canvas_begin_drawing(const canvas *self);
// Writes the PNG, and frees the canvas.
void canvas_save(canvas *self, const char *path);

void pen_colour(const canvas *self, colour value, double opacity);
void draw_line(const canvas *self, double x0, double y0, double x1, double y1, double width);
void draw_dot(const canvas *self, double x, double y, double radius);

// `y` is the baseline. An `anchor` of 0 puts the text's left at `x`, and one of 1 its right. Returns its width.
FORMAT_CHECKED(5) double draw_text(const canvas *self, double x, double y, double anchor, const char *format, ...);

// Both return the x at which the next part of a legend can start.
double draw_swatch(const canvas *self, double x, double y, colour value, const char *label);
double draw_scale(const canvas *self, double x, double y, const ramp *ramp, const char *label, float low, float high);

#endif
