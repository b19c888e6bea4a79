// Godot's shapes as Volley's. Each method returns the shape's number, or -1.
#include "mirror.h"
#include <math.h>

// Capsules and heightfields stand along z in Volley, and along y in Godot.
static const transform3d upright = {{{1, 0, 0}, {0, 0, 1}, {0, -1, 0}}};

static int64_t keep(mirror *self, volley_status status, mirrored_shape made, const char *what) {
    mirrored_shape *shapes = list_reserve(&self->shapes, self->shapes.count + 1, sizeof made);
    if (!succeeded(status, what) || !shapes) {
        volley_shape_release(made.shape);
        return -1;
    }
    size_t place = 0;
    while (place < self->shapes.count && shapes[place].shape)
        place++;
    shapes[place] = made;
    self->shapes.count += place == self->shapes.count;
    return (int64_t)place;
}

int64_t make_rounded_box(mirror *self, arguments given) {
    volley_vec3 half = *(const volley_vec3 *)value_in(given[0]);
    float radius = number_at(given, 1);
    mirrored_shape made = {NULL, radius > 0 ? upright : identity, radius > 0};
    volley_status status = radius > 0 ? volley_shape_create_capsule(NULL, radius, half.y, &made.shape)
                                      : volley_shape_create_box(NULL, half, &made.shape);
    return keep(self, status, made, "a box, sphere or capsule");
}

int64_t make_hull(mirror *self, arguments given) {
    volley_hull_desc desc = {.size = sizeof desc};
    mirrored_shape made = {NULL, identity};
    desc.points = volley_array_of(elements_of(given[0], &desc.point_count), sizeof(volley_vec3));
    volley_status status = volley_shape_create_hull(NULL, &desc, &made.shape);
    return keep(self, status, made, "a convex polygon");
}

// Godot's front faces run clockwise.
int64_t make_mesh(mirror *self, arguments given) {
    volley_workers_desc workers = godot_workers();
    volley_mesh_desc desc = {
        .size = sizeof desc, .flags = truth_at(given, 1) ? 0 : VOLLEY_MESH_ONE_SIDED, .workers = &workers};
    desc.vertices = volley_array_of(elements_of(given[0], &desc.vertex_count), sizeof(volley_vec3));
    desc.triangle_count = desc.vertex_count / 3;
    uint32_t *indices = list_reserve(&self->requests, desc.vertex_count, sizeof *indices);
    if (!indices)
        return -1;
    for (uint32_t i = 0; i < desc.vertex_count; i++)
        indices[i] = i + 2 - 2 * (i % 3);
    desc.triangles = volley_array_of(indices, 3 * sizeof *indices);
    mirrored_shape made = {NULL, identity};
    volley_status status = volley_shape_create_mesh(NULL, &desc, &made.shape);
    return keep(self, status, made, "a concave polygon");
}

// The rows are reversed, since Volley's y becomes Godot's -z. That also makes the cells' diagonals Godot's.
int64_t make_heightmap(mirror *self, arguments given) {
    size_t count, columns = (size_t)whole_at(given, 1);
    const float *samples = elements_of(given[0], &count);
    size_t rows = columns ? count / columns : 0;
    float *heights = list_reserve(&self->requests, count, sizeof *heights);
    uint8_t *holes = list_reserve(&self->results, count, 1);
    if (!heights || !holes || columns < 2 || rows < 2)
        return -1;
    for (size_t i = 0; i < rows * columns; i++)
        heights[i] = samples[(rows - 1 - i / columns) * columns + i % columns];
    for (size_t cell = 0; cell < (rows - 1) * (columns - 1); cell++) {
        const float *corner = heights + cell + cell / (columns - 1);
        holes[cell] = isfinite(corner[0] + corner[1] + corner[columns] + corner[columns + 1]) ? 0 : VOLLEY_HOLE;
    }
    for (size_t i = 0; i < rows * columns; i++)
        heights[i] = isfinite(heights[i]) ? heights[i] : 0;
    mirrored_shape made = {NULL, upright};
    made.local.origin = (volley_vec3){-(float)(columns - 1) / 2, 0, (float)(rows - 1) / 2};
    volley_status status =
        volley_shape_create_heightfield(NULL,
                                        &(volley_heightfield_desc){sizeof(volley_heightfield_desc), (uint32_t)columns,
                                                                   (uint32_t)rows, 1, 1, heights, holes},
                                        &made.shape);
    return keep(self, status, made, "a heightmap");
}

int64_t free_shape(mirror *self, arguments given) {
    size_t number = (size_t)whole_at(given, 0);
    if (number < self->shapes.count) {
        volley_shape_release(((mirrored_shape *)self->shapes.items)[number].shape);
        ((mirrored_shape *)self->shapes.items)[number].shape = NULL;
    }
    return 0;
}
