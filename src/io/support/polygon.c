// Cuts faces into triangles. A fan from one corner covers exactly the face if all its triangles turn the same way,
// since their signed areas sum to the outline's winding number at every point. Any other face goes to GLU's
// tessellator, which takes notches, holes that are joined to the outline, and outlines that cross themselves.
#include "io/support/model.h"
#include <GL/glu.h>
#include <math.h>
#include <setjmp.h>

enum { MAX_CROSSINGS = 65536 };

typedef struct outline {
    const volley_vec3 *points;
    const uint32_t *corners;
    size_t count;
} outline;

static volley_vec3 corner_at(const outline *self, size_t index) {
    return self->points[self->corners[index % self->count]];
}

// Twice the area of the fan's triangle that ends at `last`, along each axis.
static void fan_area(const outline *self, size_t apex, size_t last, double area[3]) {
    volley_vec3 a = corner_at(self, apex), b = corner_at(self, apex + last - 1), c = corner_at(self, apex + last);
    double u[3] = {(double)b.x - a.x, (double)b.y - a.y, (double)b.z - a.z},
           v[3] = {(double)c.x - a.x, (double)c.y - a.y, (double)c.z - a.z};
    for (int i = 0; i < 3; i++)
        area[i] = u[(i + 1) % 3] * v[(i + 2) % 3] - u[(i + 2) % 3] * v[(i + 1) % 3];
}

static bool fan_covers(const outline *self, size_t apex, const double normal[3]) {
    for (size_t last = 2; last < self->count; last++) {
        double area[3];
        fan_area(self, apex, last, area);
        if (area[0] * normal[0] + area[1] * normal[1] + area[2] * normal[2] <= 0)
            return false;
    }
    return true;
}

static bool add_fan(loader *loader, surface *to, const outline *self, size_t apex) {
    volley_vec3 *next = vl_io_append(loader, &to->corners, 3 * (self->count - 2), sizeof *next);
    for (size_t last = 2; next && last < self->count; last++) {
        *next++ = corner_at(self, apex);
        *next++ = corner_at(self, apex + last - 1);
        *next++ = corner_at(self, apex + last);
    }
    return next != NULL;
}

// GLU knows a vertex by its number from 1: first the outline's, and then the crossings.
typedef struct tessellation {
    mesh_model *model;
    surface *to;
    const outline *outline;
    list crossings;
    jmp_buf escape;
} tessellation;

static void on_vertex(void *vertex, void *context) {
    tessellation *self = context;
    size_t index = (uintptr_t)vertex - 1, count = self->outline->count;
    volley_vec3 *next = vl_io_append(self->model->loader, &self->to->corners, 1, sizeof *next);
    if (next && vertex)
        *next = index < count ? corner_at(self->outline, index) : ((volley_vec3 *)self->crossings.data)[index - count];
}

// Crossings can grow with the square of the corners, and GLU has no way to be told to stop.
static void on_crossing(const GLdouble at[3], void *around[4], const GLfloat weights[4], void **vertex, void *context) {
    tessellation *self = context;
    (void)around, (void)weights;
    volley_vec3 *next = vl_io_append(self->model->loader, &self->crossings, 1, sizeof *next);
    if (!next || self->crossings.count > MAX_CROSSINGS) {
        (void)vl_io_fail(self->model->loader, self->model->file, "a face crosses itself more than %d times",
                         MAX_CROSSINGS);
        longjmp(self->escape, 1);
    }
    *next = (volley_vec3){(float)at[0], (float)at[1], (float)at[2]};
    *vertex = (void *)(uintptr_t)(self->outline->count + self->crossings.count);
}

static void on_error(GLenum error, void *context) {
    const mesh_model *model = ((tessellation *)context)->model;
    (void)(error == GLU_OUT_OF_MEMORY ? vl_io_out_of_memory(model->loader, model->file)
                                      : vl_io_fail(model->loader, model->file, "a face cannot be cut into triangles"));
}

// Asking for edge flags makes GLU give single triangles, and no strips.
static void on_edge_flag(GLboolean on_outline) {
    (void)on_outline;
}

static void run_tessellator(GLUtesselator *glu, tessellation *self, const double normal[3]) {
    typedef void callback(void);
    gluTessCallback(glu, GLU_TESS_VERTEX_DATA, (callback *)on_vertex);
    gluTessCallback(glu, GLU_TESS_COMBINE_DATA, (callback *)on_crossing);
    gluTessCallback(glu, GLU_TESS_ERROR_DATA, (callback *)on_error);
    gluTessCallback(glu, GLU_TESS_EDGE_FLAG, (callback *)on_edge_flag);
    gluTessProperty(glu, GLU_TESS_WINDING_RULE, GLU_TESS_WINDING_NONZERO);
    gluTessNormal(glu, normal[0], normal[1], normal[2]);
    gluTessBeginPolygon(glu, self);
    gluTessBeginContour(glu);
    for (size_t i = 0; i < self->outline->count; i++) {
        volley_vec3 corner = corner_at(self->outline, i);
        gluTessVertex(glu, (GLdouble[]){corner.x, corner.y, corner.z}, (void *)(uintptr_t)(i + 1));
    }
    gluTessEndContour(glu);
    if (!setjmp(self->escape))
        gluTessEndPolygon(glu);
}

static bool tessellate(mesh_model *model, surface *to, const outline *face, const double normal[3]) {
    GLUtesselator *glu = gluNewTess();
    if (!glu)
        return vl_io_out_of_memory(model->loader, model->file);
    tessellation self = {model, to, face};
    size_t before = to->corners.count;
    run_tessellator(glu, &self, normal);
    gluDeleteTess(glu);
    free(self.crossings.data);
    // A face with no area is kept as a fan, for the shape to drop and count.
    return !model->loader->status && (to->corners.count > before || add_fan(model->loader, to, face, 0));
}

bool vl_model_add_face(mesh_model *self, surface *to, const list *points, const uint32_t *corners, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (corners[i] >= points->count)
            return vl_io_fail(self->loader, self->file,
                              "it has faces that name vertices which it lacks: %u of %zu, from 0", corners[i],
                              points->count);
    if (count > MAX_FACE_CORNERS)
        return vl_io_fail(self->loader, self->file, "a face has more corners than the limit of %d", MAX_FACE_CORNERS);
    to->skipped += count < 3;
    outline face = {points->data, corners, count};
    if (count <= 3)
        return count < 3 || add_fan(self->loader, to, &face, 0);
    double normal[3] = {0, 0, 0}, area[3];
    for (size_t last = 2; last < count; last++) {
        fan_area(&face, 0, last, area);
        for (int i = 0; i < 3; i++)
            normal[i] += area[i];
    }
    // Points that are not finite are for the shape to refuse.
    for (size_t apex = 0; apex < 2; apex++)
        if (!isfinite(normal[0] + normal[1] + normal[2]) || fan_covers(&face, apex, normal))
            return add_fan(self->loader, to, &face, apex);
    return tessellate(self, to, &face, normal);
}
