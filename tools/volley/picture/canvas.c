#include "picture/canvas.h"
#include "support/output.h"
#include <stdarg.h>
#include <stdlib.h>

enum { FONT_PIXELS = 12, SCALE_PIXELS = 120 };

colour category_colour(uint64_t number) {
    static const uint32_t muted[CATEGORY_COUNT] = {0xaebb94, 0x6f9a86, 0x8ea7c1, 0xc79a8b, 0xa79bbd,
                                                   0xcdb891, 0xc9c489, 0xb9a395, 0xc4a2b8, 0xa3abb0};
    return vec3_scaled(colour_of_hex(muted[number % CATEGORY_COUNT]),
                       (const float[]){1, 0.85f, 1.12f}[number / CATEGORY_COUNT % 3]);
}

// Both run from light to dark or back without turning, so they read in grey and to the colour-blind.
void ramp_create(ramp *self, ramp_kind kind) {
    static const uint32_t stops[][4] = {[HEIGHT_RAMP] = {0x9fb4c4, 0xb9ccc6, 0xdcdfc6, 0xf7efd8},
                                        [HEAT_RAMP] = {0xfff3c4, 0xf9b04f, 0xd9502c, 0x6d1238}};
    cairo_surface_t *strip = cairo_image_surface_create_for_data((unsigned char *)self->steps, CAIRO_FORMAT_RGB24, 256,
                                                                 1, sizeof self->steps);
    cairo_t *pen = cairo_create(strip);
    cairo_pattern_t *gradient = cairo_pattern_create_linear(0, 0, 256, 0);
    for (int i = 0; i < 4; i++) {
        colour stop = colour_of_hex(stops[kind][i]);
        cairo_pattern_add_color_stop_rgb(gradient, i / 3.0, stop.x, stop.y, stop.z);
    }
    cairo_set_source(pen, gradient);
    cairo_paint(pen);
    cairo_pattern_destroy(gradient);
    cairo_destroy(pen);
    cairo_surface_destroy(strip);
}

static uint32_t byte_of(float share) {
    return (uint32_t)(255 * (share > 0 ? share < 1 ? share : 1 : 0) +
                      0.5f); // NOLINT(bugprone-incorrect-roundings): never negative
}

colour ramp_at(const ramp *self, float share) {
    return colour_of_hex(self->steps[byte_of(share)] & 0xffffff);
}

void canvas_open(canvas *self, uint32_t width, uint32_t height) {
    cairo_surface_t *surface = cairo_image_surface_create(CAIRO_FORMAT_RGB24, (int)width, (int)height);
    if (cairo_surface_status(surface))
        fail("cannot make a picture of %u by %u pixels: %s", width, height,
             cairo_status_to_string(cairo_surface_status(surface)));
    *self = (canvas){cairo_create(surface), width, height, (uint32_t *)cairo_image_surface_get_data(surface)};
    pen_colour(self, colour_of_hex(PAPER), 1);
    cairo_paint(self->pen);
    cairo_select_font_face(self->pen, "sans-serif", CAIRO_FONT_SLANT_NORMAL, CAIRO_FONT_WEIGHT_NORMAL);
    cairo_set_font_size(self->pen, FONT_PIXELS);
    cairo_set_line_cap(self->pen, CAIRO_LINE_CAP_ROUND);
    cairo_surface_flush(surface);
    cairo_surface_destroy(surface);
}

void canvas_set(const canvas *self, uint32_t x, uint32_t y, colour value) {
    self->pixels[(size_t)y * self->width + x] = byte_of(value.x) << 16 | byte_of(value.y) << 8 | byte_of(value.z);
}

void canvas_begin_drawing(const canvas *self) {
    cairo_surface_mark_dirty(cairo_get_target(self->pen));
}

static cairo_status_t write_png_bytes(void *unused, const unsigned char *bytes, unsigned int size) {
    (void)unused;
    output_write(bytes, size);
    return CAIRO_STATUS_SUCCESS;
}

void canvas_save(canvas *self, const char *path) {
    (void)output_open(path);
    cairo_status_t status = cairo_status(self->pen);
    status = status ? status : cairo_surface_write_to_png_stream(cairo_get_target(self->pen), write_png_bytes, NULL);
    if (status)
        fail("cannot write %s: %s", path, cairo_status_to_string(status));
    output_close();
    cairo_destroy(self->pen);
}

void pen_colour(const canvas *self, colour value, double opacity) {
    cairo_set_source_rgba(self->pen, value.x, value.y, value.z, opacity);
}

// Cairo's coordinates are fixed-point, and wrap past this.
#define FARTHEST 4e6

void draw_line(const canvas *self, double x0, double y0, double x1, double y1, double width) {
    double share = fmin(1, FARTHEST / (fabs(x1 - x0) + fabs(y1 - y0) + 1));
    if (!(fabs(x0) + fabs(y0) < FARTHEST) || !isfinite(x1 + y1))
        return;
    cairo_set_line_width(self->pen, width);
    cairo_move_to(self->pen, x0, y0);
    cairo_line_to(self->pen, x0 + share * (x1 - x0), y0 + share * (y1 - y0));
    cairo_stroke(self->pen);
}

void draw_dot(const canvas *self, double x, double y, double radius) {
    draw_line(self, x, y, x, y, 2 * radius);
}

double draw_text(const canvas *self, double x, double y, double anchor, const char *format, ...) {
    char words[2 * LABEL_BYTES];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(words, sizeof words, format, arguments); // NOLINT(clang-analyzer-valist.Uninitialized)
    va_end(arguments);
    text shown = {0};
    text_printable(&shown, words);
    text_char(&shown, 0);
    cairo_text_extents_t extents;
    cairo_text_extents(self->pen, shown.data, &extents);
    pen_colour(self, colour_of_hex(INK), 1);
    cairo_move_to(self->pen, round(x - anchor * extents.x_advance), round(y));
    cairo_show_text(self->pen, shown.data);
    cairo_new_path(self->pen);
    free(shown.data);
    return extents.x_advance;
}

static void fill_box(const canvas *self, double x, double y, double width, colour value) {
    pen_colour(self, value, 1);
    cairo_rectangle(self->pen, round(x), round(y) - 10, width, 11);
    cairo_fill(self->pen);
}

double draw_swatch(const canvas *self, double x, double y, colour value, const char *label) {
    fill_box(self, x, y, 11, value);
    return x + 30 + draw_text(self, x + 16, y, 0, "%s", label);
}

double draw_scale(const canvas *self, double x, double y, const ramp *ramp, const char *label, float low, float high) {
    x += 6 + draw_text(self, x, y, 0, "%s  %.4g", label, low);
    for (int i = 0; i < SCALE_PIXELS; i++)
        fill_box(self, x + i, y, 1, ramp_at(ramp, (float)i / (SCALE_PIXELS - 1)));
    return x + SCALE_PIXELS + 26 + draw_text(self, x + SCALE_PIXELS + 6, y, 0, "%.4g", high);
}
