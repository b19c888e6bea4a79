#include "io/id_tech/patch.h"

enum { CUTS = 4 };

// The piece that a grid line is in, and the weights of its three control points. The weights are exact and symmetric,
// so patches that share an edge get the same points on it.
static size_t weights_at(size_t line, size_t pieces, double weights[3]) {
    size_t piece = line / CUTS < pieces ? line / CUTS : pieces - 1;
    double t = (double)(line - piece * CUTS) / CUTS;
    weights[0] = (1 - t) * (1 - t);
    weights[1] = 2 * t * (1 - t);
    weights[2] = t * t;
    return 2 * piece;
}

static volley_vec3 patch_point(const patch *self, size_t column, size_t row) {
    double across[3], down[3], sum[3] = {0, 0, 0};
    size_t first = weights_at(column, self->width / 2, across) + self->width * weights_at(row, self->height / 2, down);
    for (size_t i = 0; i < 9; i++) {
        float control[3];
        memcpy(control,
               (const char *)self->controls.data + (first + i / 3 * self->width + i % 3) * self->controls.stride,
               sizeof control);
        for (int axis = 0; axis < 3; axis++)
            sum[axis] += across[i % 3] * down[i / 3] * control[axis];
    }
    return (volley_vec3){(float)sum[0], (float)sum[1], (float)sum[2]};
}

bool vl_cut_patch(loader *loader, const patch *from, list *vertices, list *triangles) {
    uint32_t columns = from->width / 2 * CUTS + 1, rows = from->height / 2 * CUTS + 1, base = (uint32_t)vertices->count;
    if (!from->contents)
        return true;
    volley_vec3 *points = vl_io_append(loader, vertices, (size_t)columns * rows, sizeof *points);
    level_triangle *next = vl_io_append(loader, triangles, 2 * (size_t)(columns - 1) * (rows - 1), sizeof *next);
    if (!points || !next)
        return false;
    for (uint32_t row = 0; row < rows; row++)
        for (uint32_t column = 0; column < columns; column++) {
            uint32_t corner = base + row * columns + column;
            *points++ = patch_point(from, column, row);
            if (column + 1 == columns || row + 1 == rows)
                continue;
            *next++ = (level_triangle){{corner, corner + 1, corner + columns}, from->contents, from->material};
            *next++ =
                (level_triangle){{corner + 1, corner + columns + 1, corner + columns}, from->contents, from->material};
        }
    return true;
}
