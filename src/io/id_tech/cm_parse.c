// The grammar of .cm files.
#include "io/id_tech/cm.h"

enum { MAX_POLYGON_EDGES = 256 };

// What is needed of a model only while it is read.
typedef struct model_scratch {
    list edges, polygons, brush_bounds; // uint32_t, cm_polygon and volley_bounds
} model_scratch;

static uint32_t read_contents(tokens *text) {
    return text->next.quoted ? vl_contents_of_names(vl_tokens_take(text))
                             : (uint32_t)vl_tokens_integer(text, INT32_MIN, UINT32_MAX);
}

static bool read_vertices(tokens *text, cm_model *model) {
    for (size_t left = vl_tokens_count(text); left && !text->failed; left--) {
        volley_vec3 *next = vl_io_append(text->loader, &model->vertices, 1, sizeof *next);
        if (!next)
            return false;
        *next = vl_tokens_point(text);
    }
    return vl_tokens_expect(text, "}");
}

// Edge 0 is a dummy, which may name a vertex even in a model that has none.
static bool read_edges(tokens *text, const cm_model *model, list *edges) {
    for (size_t left = vl_tokens_count(text); left && !text->failed; left--) {
        uint32_t *ends = vl_io_append(text->loader, edges, 2, sizeof *ends);
        if (!ends || !vl_tokens_expect(text, "("))
            return false;
        for (int end = 0; end < 2; end++)
            ends[end] = (uint32_t)vl_tokens_integer(text, 0,
                                                    edges->count == 2 ? INT32_MAX : (int64_t)model->vertices.count - 1);
        (void)vl_tokens_expect(text, ")");
        (void)vl_tokens_number(text);
        (void)vl_tokens_number(text);
    }
    return vl_tokens_expect(text, "}");
}

static bool read_polygon(tokens *text, cm_model *model, model_scratch *scratch) {
    const list *edges = &scratch->edges;
    uint32_t corners[MAX_POLYGON_EDGES];
    size_t count = (size_t)vl_tokens_integer(text, 3, MAX_POLYGON_EDGES);
    int64_t last_edge = (int64_t)edges->count / 2 - 1;
    (void)vl_tokens_expect(text, "(");
    for (size_t i = 0; i < count && !text->failed; i++) {
        int64_t edge = vl_tokens_integer(text, -last_edge, last_edge);
        corners[i] = edge && edges->data ? ((const uint32_t *)edges->data)[edge > 0 ? 2 * edge : -2 * edge + 1]
                                         : vl_tokens_fail(text, "an edge other than 0");
    }
    (void)vl_tokens_expect(text, ")");
    cm_polygon *polygon = text->failed ? NULL : vl_io_append(text->loader, &scratch->polygons, 1, sizeof *polygon);
    if (!polygon)
        return false;
    *polygon = (cm_polygon){{vl_tokens_point(text)}, model->triangles.count, count - 2};
    polygon->plane.distance = (float)vl_tokens_number(text);
    (void)vl_tokens_point(text);
    (void)vl_tokens_point(text);
    uint32_t contents = vl_guess_contents(vl_tokens_string(text));
    level_triangle *fan = text->failed ? NULL : vl_io_append(text->loader, &model->triangles, count - 2, sizeof *fan);
    for (size_t i = 2; fan && i < count; i++)
        fan[i - 2] = (level_triangle){{corners[0], corners[i - 1], corners[i]}, contents};
    return fan != NULL;
}

static bool read_brush(tokens *text, cm_model *model, list *all_bounds) {
    size_t count = (size_t)vl_tokens_integer(text, 0, VOLLEY_MAX_HULL_PLANES);
    volley_brush *brush = vl_io_append(text->loader, &model->brushes, 1, sizeof *brush);
    volley_plane *planes = vl_io_append(text->loader, &model->planes, count, sizeof *planes);
    volley_bounds *bounds = vl_io_append(text->loader, all_bounds, 1, sizeof *bounds);
    if (!brush || !planes || !bounds || !vl_tokens_expect(text, "{"))
        return false;
    for (size_t i = 0; i < count; i++) {
        planes[i].normal = vl_tokens_point(text);
        planes[i].distance = (float)vl_tokens_number(text);
    }
    (void)vl_tokens_expect(text, "}");
    bounds->min = vl_tokens_point(text);
    bounds->max = vl_tokens_point(text);
    *brush = (volley_brush){(uint32_t)(model->planes.count - count), (uint32_t)count, read_contents(text), 0};
    return !text->failed;
}

static bool read_section(tokens *text, cm_model *model, model_scratch *scratch) {
    if (vl_tokens_accept(text, "vertices"))
        return vl_tokens_expect(text, "{") && read_vertices(text, model);
    if (vl_tokens_accept(text, "edges"))
        return vl_tokens_expect(text, "{") && read_edges(text, model, &scratch->edges);
    if (vl_tokens_accept(text, "nodes"))
        return vl_tokens_expect(text, "{") && vl_tokens_skip_block(text);
    bool polygons = vl_tokens_accept(text, "polygons");
    if (!polygons && !vl_tokens_accept(text, "brushes"))
        return vl_tokens_fail(text, "vertices, edges, nodes, polygons, brushes or }");
    // A hint of the bytes to allocate may come first.
    if (!vl_token_is(text->next, "{"))
        (void)vl_tokens_number(text);
    bool done = vl_tokens_expect(text, "{");
    while (done && !vl_tokens_accept(text, "}"))
        done = polygons ? read_polygon(text, model, scratch) : read_brush(text, model, &scratch->brush_bounds);
    return done;
}

bool vl_cm_parse(loader *self, const source *file, list *models) {
    tokens text = vl_tokens_open(self, file->name, file->data, file->size);
    model_scratch scratch = {{0}};
    bool done =
        vl_tokens_expect(&text, "CM") && (vl_token_is(text.next, "1.00") || vl_tokens_fail(&text, "version \"1.00\""));
    (void)vl_tokens_take(&text);
    (void)vl_tokens_number(&text);
    while (done && (text.next.text || !models->count)) {
        cm_model *model = vl_io_append(self, models, 1, sizeof *model);
        done = model && vl_tokens_expect(&text, "collisionModel");
        if (done)
            model->name = vl_tokens_string(&text);
        scratch.edges.count = scratch.polygons.count = scratch.brush_bounds.count = 0;
        done = done && vl_tokens_expect(&text, "{");
        while (done && !vl_tokens_accept(&text, "}"))
            done = read_section(&text, model, &scratch);
        done = done && vl_take_brush_contents(self, model, &scratch.polygons, scratch.brush_bounds.data);
    }
    free(scratch.edges.data);
    free(scratch.polygons.data);
    free(scratch.brush_bounds.data);
    return done && !text.failed;
}

void vl_cm_free(list *models) {
    for (size_t i = 0; i < models->count; i++) {
        cm_model *model = (cm_model *)models->data + i;
        free(model->vertices.data);
        free(model->triangles.data);
        free(model->planes.data);
        free(model->brushes.data);
        volley_shape_release(model->shapes[0]);
        volley_shape_release(model->shapes[1]);
    }
    free(models->data);
}
