// Draws a floor plan.
#include "picture/plan.h"
#include <stdio.h>

// In pixels: the room around a panel for its axes and title, and below all of them for the legend.
enum { LEFT = 56, RIGHT = 20, ABOVE = 28, BELOW = 30, LEGEND = 52, LEAST_WIDTH = 700, TICK_SPACING = 140 };
enum { WALL = 0x2b3038, LEDGE = 0x6b7580, LOWER_FLOOR = 0xe9ecef, NO_FOOTING = 0x9aa0a6, OBSERVER = 0x14508c };

#define STEP_HEIGHT 0.35f // Of a person

typedef struct drawing {
    const plan *plan;
    canvas canvas;
    ramp heights, heat;
    float low, high; // Of the floors' shades
} drawing;

// 2 for a wall between this cell and one beside it, 1 for a drop, and otherwise 0.
static int border_of(const plan *self, const storey *within, uint32_t x, uint32_t y, float z) {
    int border = 0;
    float waist = WAIST_LEVEL * self->floors.person;
    for (int side = 0; side < 4; side++) {
        uint32_t beside_x = x + (side == 0) - (side == 1), beside_y = y + (side == 2) - (side == 3);
        float beside = storey_floor(self, within, beside_x, beside_y);
        bool is_joined = fabsf(beside - z) <= STEP_HEIGHT * self->floors.person + self->floors.cell;
        volley_vec3 from = floors_point(&self->floors, x, y, z + waist);
        volley_ray across = {
            from,
            vec3_plus(from, (volley_vec3){(float)((side == 0) - (side == 1)), (float)((side == 3) - (side == 2)), 0},
                      (is_joined ? 1 : 2.2f) * self->floors.cell),
            0, filter_for_mask(self->session.mask)};
        across.end.z = is_joined ? beside + waist : across.end.z;
        across.filter.flags |= VOLLEY_SKIP_TRANSLUCENT;
        if (!volley_ray_is_clear(self->session.view, &across))
            return 2;
        border |= !is_joined && !(beside > z);
    }
    return border;
}

static colour cell_colour(const drawing *self, const storey *within, uint32_t x, uint32_t y) {
    const plan *plan = self->plan;
    float z = storey_floor(plan, within, x, y);
    if (isnan(z)) {
        const column *at = &plan->floors.columns[(size_t)y * plan->floors.width + x];
        return colour_of_hex(!isnan(floor_below(&plan->floors, x, y, within->top)) ? LOWER_FLOOR
                             : !plan->floors.is_indoors && at->has_geometry        ? NO_FOOTING
                                                                                   : PAPER);
    }
    int border = border_of(plan, within, x, y, z);
    float share = (z - self->low) / fmaxf(self->high - self->low, 1e-30f);
    float value =
        within->values ? within->values[(size_t)(y / HEAT_CELLS) * squares_across(plan) + x / HEAT_CELLS] : NAN;
    colour ground = ramp_at(&self->heights, self->high - self->low > plan->floors.person / 8 ? share : 0.8f);
    if (plan->heat == HEAT_AREA && value >= 0)
        ground = vec3_scaled(category_colour((uint64_t)value * 7), 1.1f);
    else if (plan->heat != HEAT_AREA && (value > 0 || (value == 0 && plan->heat != HEAT_SEEN)))
        ground = ramp_at(&self->heat, plan->heat == HEAT_SEEN ? (value + 0.5f) / (plan->highest_value + 1.5f)
                                                              : value / plan->highest_value);
    return border == 2 ? colour_of_hex(WALL) : vec3_between(ground, colour_of_hex(LEDGE), 0.6f * (float)border);
}

static double x_in(const plan *self, const storey *panel, double x) {
    return panel->left + (x - self->floors.bounds.min.x) / self->floors.cell;
}
static double y_in(const plan *self, const storey *panel, double y) {
    return panel->upper + (self->floors.bounds.max.y - y) / self->floors.cell;
}

// 1, 2 or 5 times a power of ten.
static double tick_step(const plan *self) {
    double wanted = TICK_SPACING * (double)self->floors.cell, power = pow(10, floor(log10(wanted)));
    return power * (wanted >= 5 * power ? 5 : wanted >= 2 * power ? 2 : 1);
}

static void draw_axes(const drawing *self, const storey *panel) {
    const plan *plan = self->plan;
    const canvas *onto = &self->canvas;
    double step = tick_step(plan), bottom = panel->upper + plan->floors.height;
    pen_colour(onto, colour_of_hex(NO_FOOTING), 1);
    cairo_set_line_width(onto->pen, 1);
    cairo_rectangle(onto->pen, panel->left - 0.5, panel->upper - 0.5, plan->floors.width + 1, plan->floors.height + 1);
    cairo_stroke(onto->pen);
    for (int64_t tick = (int64_t)ceil(plan->floors.bounds.min.x / step);
         (double)tick * step <= plan->floors.bounds.max.x; tick++) {
        double x = round(x_in(plan, panel, (double)tick * step)) + 0.5;
        (void)draw_text(onto, x, bottom + 18, 0.5, "%.7g", (double)tick * step);
        draw_line(onto, x, bottom, x, bottom + 4, 1);
    }
    for (int64_t tick = (int64_t)ceil(plan->floors.bounds.min.y / step);
         (double)tick * step <= plan->floors.bounds.max.y; tick++) {
        double y = round(y_in(plan, panel, (double)tick * step)) + 0.5;
        (void)draw_text(onto, panel->left - 7.0, y + 4, 1, "%.7g", (double)tick * step);
        draw_line(onto, panel->left - 4.0, y, panel->left, y, 1);
    }
    (void)draw_text(onto, panel->left + plan->floors.width + 6.0, bottom + 4, 0, "x");
    (void)draw_text(onto, panel->left - 7.0, panel->upper - 6.0, 1, "y");
}

// Whether someone whose eye or centre is there stands in the storey. A lone panel shows everything.
static bool holds(const plan *self, const storey *panel, volley_vec3 at) {
    double x = (at.x - self->floors.bounds.min.x) / self->floors.cell,
           y = (self->floors.bounds.max.y - at.y) / self->floors.cell;
    float z = x >= 0 && x < self->floors.width && y >= 0 && y < self->floors.height
                  ? floor_below(&self->floors, (uint32_t)x, (uint32_t)y, at.z)
                  : NAN;
    z = isnan(z) ? at.z : z;
    return self->storey_count == 1 || (z > panel->bottom && z <= panel->top);
}

static void draw_overlays(const drawing *self, const storey *panel) {
    const plan *plan = self->plan;
    const canvas *onto = &self->canvas;
    cairo_save(onto->pen);
    cairo_rectangle(onto->pen, panel->left, panel->upper, plan->floors.width, plan->floors.height);
    cairo_clip(onto->pen);
    for (const plan_line *each = plan->lines; each < plan->lines + plan->line_count; each++) {
        bool is_bold = each->colour == ROUTE || plan->line_count <= 100;
        if (!holds(plan, panel, each->from) && !holds(plan, panel, each->to))
            continue;
        pen_colour(onto, colour_of_hex(each->colour), is_bold ? 1 : 0.3);
        draw_line(onto, x_in(plan, panel, each->from.x), y_in(plan, panel, each->from.y), x_in(plan, panel, each->to.x),
                  y_in(plan, panel, each->to.y), is_bold ? 2 : 1);
        draw_dot(onto, x_in(plan, panel, each->from.x), y_in(plan, panel, each->from.y), is_bold ? 4 : 2);
    }
    for (size_t i = 0; i < plan->observer_count; i++) {
        const volley_observer *each = &plan->observers[i];
        double x = x_in(plan, panel, each->eye.x), y = y_in(plan, panel, each->eye.y),
               nose = 14 / fmax(hypotf(each->facing.x, each->facing.y), 1e-30);
        pen_colour(onto, colour_of_hex(OBSERVER), holds(plan, panel, each->eye) ? 1 : 0.3);
        draw_dot(onto, x, y, 5);
        draw_line(onto, x, y, x + nose * each->facing.x, y - nose * each->facing.y, 2.5);
    }
    cairo_restore(onto->pen);
}

static bool has_line(const plan *self, uint32_t of_colour) {
    for (size_t i = 0; i < self->line_count; i++)
        if (self->lines[i].colour == of_colour)
            return true;
    return false;
}

static void draw_legend(const drawing *self) {
    const plan *plan = self->plan;
    const canvas *onto = &self->canvas;
    double x = LEFT, y = onto->height - 34.0, step = tick_step(plan), bar = step / plan->floors.cell;
    if (plan->heat <= HEAT_SEEN)
        x = draw_scale(onto, x, y, &self->heights, "floor height", self->low, self->high);
    if (plan->heat == HEAT_SEEN)
        for (int seen = 1; seen <= 2 && (float)seen <= plan->highest_value; seen++) {
            float value = seen == 1 ? 1 : plan->highest_value;
            char label[64];
            (void)snprintf(label, sizeof label, "seen by %.0f", value);
            x = draw_swatch(onto, x, y, ramp_at(&self->heat, (value + 0.5f) / (plan->highest_value + 1.5f)), label);
        }
    else if (plan->heat == HEAT_AREA)
        (void)draw_text(onto, x, y, 0, "each area has a colour");
    else if (plan->heat)
        (void)draw_scale(onto, x, y, &self->heat,
                         plan->heat == HEAT_COST ? "nodes and exact tests a ray" : "% of the floor that sees it", 0,
                         plan->highest_value);
    x = LEFT + bar + 8;
    y += 22;
    x += 24 + draw_text(onto, x, y, 0, "%g", step);
    draw_line(onto, LEFT, y - 4, LEFT + bar, y - 4, 3);
    x = draw_swatch(onto, x, y, colour_of_hex(WALL), "wall");
    if (plan->storey_count > 1)
        x = draw_swatch(onto, x, y, colour_of_hex(LOWER_FLOOR), "lower floor");
    if (!plan->floors.is_indoors)
        x = draw_swatch(onto, x, y, colour_of_hex(NO_FOOTING), "no footing");
    if (plan->observer_count)
        x = draw_swatch(onto, x, y, colour_of_hex(OBSERVER), "observer");
    for (int i = 0; i < 3; i++) {
        const uint32_t colours[3] = {CLEAR_TRACE, BLOCKED_TRACE, ROUTE};
        if (has_line(plan, colours[i]))
            x = draw_swatch(onto, x, y, colour_of_hex(colours[i]),
                            (const char *const[]){"clear", "blocked", "route"}[i]);
    }
    (void)draw_text(onto, x, y, 0, "a person is %g high", plan->floors.person);
}

// A floor at 0 is found within a rounding error of it, on either side.
static double to_hundredths(double height) {
    return round(100 * height) / 100 + 0.0;
}

void plan_draw(plan *self, const char *title) {
    const floor_grid *floors = &self->floors;
    uint32_t wide = floors->width + LEFT + RIGHT, tall = floors->height + ABOVE + BELOW;
    uint32_t across = wide > 3 * tall / 2                         ? 1
                      : 2 * wide < tall || self->storey_count < 2 ? self->storey_count
                                                                  : 2,
             down = (self->storey_count + across - 1) / across;
    drawing made = {self, .low = floors_quantile(floors, 0.01), .high = floors_quantile(floors, 0.99)};
    ramp_create(&made.heights, HEIGHT_RAMP);
    ramp_create(&made.heat, HEAT_RAMP);
    canvas_open(&made.canvas, across * wide > LEAST_WIDTH ? across * wide : LEAST_WIDTH, down * tall + LEGEND);
    for (uint32_t i = 0; i < self->storey_count; i++) {
        storey *panel = &self->storeys[i];
        panel->left = i % across * wide + LEFT;
        panel->upper = i / across * tall + ABOVE;
#pragma omp parallel for schedule(dynamic) num_threads((int)self->session.threads)
        for (uint32_t y = 0; y < floors->height; y++)
            for (uint32_t x = 0; x < floors->width; x++)
                canvas_set(&made.canvas, panel->left + x, panel->upper + y, cell_colour(&made, panel, x, y));
    }
    canvas_begin_drawing(&made.canvas);
    for (const storey *panel = self->storeys; panel < self->storeys + self->storey_count; panel++) {
        (void)draw_text(&made.canvas, panel->left, panel->upper - 8.0, 0, "%s, floors from z = %.4g to %.4g", title,
                        to_hundredths(fmaxf(panel->bottom, floors->bounds.min.z)),
                        to_hundredths(fminf(panel->top, floors->bounds.max.z)));
        draw_axes(&made, panel);
        draw_overlays(&made, panel);
    }
    draw_legend(&made);
    canvas_save(&made.canvas, self->session.output);
}
