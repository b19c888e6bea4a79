// Lines for a debug renderer.
#include "area/graph.h"
#include "core/float_mode.h"
#include "core/sized.h"
#include "traverse/search.h"
#include "traverse/sectors.h"
#include <volley/debug.h>

enum { CIRCLE_STEPS = 16 };

typedef struct drawing {
    search search;
    volley_draw_desc desc;
    traversal_ray within;
    volley_line style;
    float_mode callers;
} drawing;

static void draw_line(drawing *self, vec from, vec to) {
    volley_line line = self->style;
    line.from = narrow(from);
    line.to = narrow(to);
    vl_leave_float_mode(self->callers);
    self->desc.line(&line, self->desc.user);
    self->callers = vl_enter_float_mode();
}

static void draw_box(drawing *self, const convex *box) {
    for (uint32_t corner = 0; corner < 8; corner++)
        for (uint32_t bit = 1; bit < 8; bit *= 2)
            if (!(corner & bit))
                draw_line(self, vl_core_vertex(box, corner), vl_core_vertex(box, corner | bit));
}

// Three outlines, each the points that lie farthest in the directions of a plane.
static void draw_round(drawing *self, const convex *body) {
    for (uint32_t axis = 0; axis < 3; axis++) {
        vec last = {0, 0, 0};
        for (int step = 0; step <= CIRCLE_STEPS; step++) {
            double sine, cosine;
            sine_cosine(6.283185307179586 * (step % CIRCLE_STEPS + 0.5) / CIRCLE_STEPS, &sine, &cosine);
            vec way = add(scaled(body_axis(body, axis), cosine), scaled(body_axis(body, (axis + 1) % 3), sine));
            vec point = add_scaled(axis ? vl_core_support(body, way) : body->origin, way, body->radius);
            if (step)
                draw_line(self, last, point);
            last = point;
        }
    }
}

static void visit_for_drawing(search *search, const transform *transform, const primitive_ref *ref) {
    drawing *self = (drawing *)search;
    convex body;
    primitive_convex(transform, ref, &body);
    self->style =
        (volley_line){.kind = VOLLEY_DRAW_SHAPES, .detail = primitive_contents(ref), .object = primitive_object(ref)};
    for (uint32_t i = 0; body.kind == CORE_TRIANGLE && i < 3; i++)
        draw_line(self, body.corners[i], body.corners[(i + 1) % 3]);
    for (uint32_t i = 0; body.kind == CORE_POLYTOPE && i < body.solid->edge_count; i++)
        draw_line(self, vl_core_vertex(&body, body.solid->edges[i].vertices[0]),
                  vl_core_vertex(&body, body.solid->edges[i].vertices[1]));
    if (body.kind == CORE_BOX)
        (shape_is_round(ref->object->shape) ? draw_round : draw_box)(self, &body);
}

static convex box_around(volley_bounds bounds) {
    vec centre = scaled(add(widen(bounds.min), widen(bounds.max)), 0.5);
    return (convex){
        .kind = CORE_BOX, .origin = centre, .axes = identity_matrix(), .size = sub(widen(bounds.max), centre)};
}

static uint32_t draw_node(void *context, const void *given, uint32_t depth, float entry_times[WIDTH]) {
    const float_node *at = given;
    drawing *self = context;
    uint32_t lanes = self->search.state->kernels->intersect_node(&self->within, at, entry_times);
    FOR_EACH_BIT (lane, lanes) {
        aabb child = node_aabb(at, (uint32_t)lane);
        convex box = box_around(aabb_bounds(&child));
        self->style = (volley_line){.kind = VOLLEY_DRAW_NODES, .detail = depth};
        draw_box(self, &box);
    }
    return at->children[0] & LEAF ? 0 : lanes;
}

static void draw_sectors(drawing *self) {
    sector_grid grid;
    vl_lay_sectors(self->search.state, DEFAULT_SECTOR_BITS, &grid);
    self->style = (volley_line){.kind = VOLLEY_DRAW_SECTORS};
    for (uint32_t along = 0; along < 3; along++) {
        uint32_t u = (along + 1) % 3, v = (along + 2) % 3;
        for (uint32_t i = 0; i <= 1u << grid.bits[u]; i++)
            for (uint32_t j = 0; j <= 1u << grid.bits[v]; j++) {
                vec from = add_scaled(
                    add_scaled((vec){grid.low[0], grid.low[1], grid.low[2]}, unit_axis(u), (double)i / grid.scale[u]),
                    unit_axis(v), (double)j / grid.scale[v]);
                draw_line(self, from, add_scaled(from, unit_axis(along), (grid.last[along] + 1) / grid.scale[along]));
            }
    }
}

static void draw_portals(drawing *self, const volley_areas *graph) {
    for (uint32_t index = 0; index < graph->link_count; index++) {
        const area_link *link = link_at(graph, index);
        const vec *corners = link->portal.data;
        self->style = (volley_line){.kind = VOLLEY_DRAW_PORTALS, .detail = !(link->flags & VOLLEY_LINK_CLOSED)};
        for (uint32_t i = 0; link->alive && i < link->portal_count; i++)
            draw_line(self, corners[i], corners[(i + 1) % link->portal_count]);
    }
}

static void draw(drawing *self, const snapshot *state) {
    const volley_draw_desc *desc = &self->desc;
    uint32_t kinds = desc->kinds ? desc->kinds : VOLLEY_DRAW_SHAPES;
    convex region =
        box_around(desc->within ? *desc->within : (volley_bounds){{-1e16f, -1e16f, -1e16f}, {1e16f, 1e16f, 1e16f}});
    volley_filter filter = {.mask = desc->mask};
    statistics counts = {0};
    begin_search(&self->search, state, &filter, &counts, visit_for_drawing, region.origin, (vec){0, 0, 0});
    self->search.mover = &region;
    vl_prepare_for_world(&self->search, 0, &self->within);
    if (kinds & VOLLEY_DRAW_SHAPES)
        vl_search_world(&self->search);
    for (uint32_t which = 0; (kinds & VOLLEY_DRAW_NODES) && which < BVH_COUNT; which++)
        walk_all(&state->bvhs[which], draw_node, NULL, self, &counts);
    if (kinds & VOLLEY_DRAW_SECTORS)
        draw_sectors(self);
    if ((kinds & VOLLEY_DRAW_PORTALS) && desc->areas)
        draw_portals(self, desc->areas);
}

volley_status volley_draw(const volley_view *view, const volley_draw_desc *desc) {
    drawing self;
    TRY(vl_read_sized(&self.desc, SIZED(volley_draw_desc), desc));
    if (!view || !self.desc.line)
        return VOLLEY_ERROR_NULL_ARGUMENT;
    if (self.desc.kinds >= 2 * VOLLEY_DRAW_PORTALS)
        return VOLLEY_ERROR_BAD_OPTION;
    if (self.desc.within) {
        TRY(check_point(self.desc.within->min));
        TRY(check_point(self.desc.within->max));
    }
    self.callers = vl_enter_float_mode();
    draw(&self, &view->state);
    vl_leave_float_mode(self.callers);
    return VOLLEY_OK;
}
