// .tri: nine little-endian floats a triangle, and nothing else.
#include "io/support/loader.h"

bool vl_io_read_tri(loader *self, const source *file) {
    const size_t triangle_bytes = 3 * sizeof(volley_vec3);
    if (file->size == 0 || file->size % triangle_bytes)
        return vl_io_fail(self, file->name,
                          "it is empty or cut short: %zu bytes is not a whole number of 36-byte triangles", file->size);
    volley_vec3 *corners = (volley_vec3 *)file->data;
    for (size_t i = 0; self->y_up && i < file->size / sizeof *corners; i++)
        corners[i] = vl_io_upright(self, corners[i]);
    volley_mesh_desc desc = {.size = sizeof desc,
                             .vertices = {file->data, sizeof(volley_vec3)},
                             .vertex_count = file->size / sizeof(volley_vec3)};
    volley_shape *shape;
    volley_status status = vl_io_create_mesh(self, &desc, &shape);
    return vl_io_add_shape(self, file->name, status, shape, NULL, NULL, VOLLEY_OBJECT_LEVEL);
}
