// A Quake 3 model's curved patches, as one mesh. Each biquadratic piece is cut 4 by 4.
#include "io/id_tech/bsp.h"
#include <stdio.h>

enum { PATCH = 2, CUTS = 4 };

typedef struct patch_triangle {
    uint32_t corners[3];
    uint32_t contents, material;
} patch_triangle;

typedef struct patch_mesh {
    list vertices, triangles;
    size_t control_points;
} patch_mesh;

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

static volley_vec3 patch_point(const bsp *level, size_t first, size_t width, size_t height, size_t column, size_t row) {
    double across[3], down[3], sum[3] = {0, 0, 0};
    first += weights_at(column, width / 2, across) + width * weights_at(row, height / 2, down);
    for (size_t i = 0; i < 9; i++) {
        float control[3];
        bsp_read(level, LUMP_VERTICES, first + i / 3 * width + i % 3, 0, control, sizeof control);
        for (int axis = 0; axis < 3; axis++)
            sum[axis] += across[i % 3] * down[i / 3] * control[axis];
    }
    return (volley_vec3){(float)sum[0], (float)sum[1], (float)sum[2]};
}

static bool add_patch(const bsp *level, const bsp_model *model, size_t surface, patch_mesh *mesh) {
    int32_t shader = bsp_word(level, LUMP_SURFACES, surface, 0), first = bsp_word(level, LUMP_SURFACES, surface, 3),
            count = bsp_word(level, LUMP_SURFACES, surface, 4);
    int32_t width = bsp_word(level, LUMP_SURFACES, surface, 24), height = bsp_word(level, LUMP_SURFACES, surface, 25);
    if (!vl_bsp_has(level, LUMP_SHADERS, shader, 1, "surface", surface) ||
        !vl_bsp_has(level, LUMP_VERTICES, first, count, "surface", surface))
        return false;
    if (width < 3 || height < 3 || width % 2 == 0 || height % 2 == 0 || (int64_t)width * height != count)
        return vl_io_fail(level->loader, level->name,
                          "patch %zu is %d by %d with %d points, but needs odd sides that match its points", surface,
                          width, height, count);
    mesh->control_points += (size_t)count;
    if (mesh->control_points > level->lumps[LUMP_VERTICES].count)
        return vl_io_fail(level->loader, level->name, "patch %zu shares its points with another", surface);
    uint32_t contents = bsp_contents(level, model, shader), columns = (uint32_t)width / 2 * CUTS + 1,
             rows = (uint32_t)height / 2 * CUTS + 1, base = (uint32_t)mesh->vertices.count;
    if (!contents)
        return true;
    volley_vec3 *points = vl_io_append(level->loader, &mesh->vertices, (size_t)columns * rows, sizeof *points);
    patch_triangle *triangle =
        vl_io_append(level->loader, &mesh->triangles, 2 * (size_t)(columns - 1) * (rows - 1), sizeof *triangle);
    if (!points || !triangle)
        return false;
    for (uint32_t row = 0; row < rows; row++)
        for (uint32_t column = 0; column < columns; column++) {
            uint32_t corner = base + row * columns + column;
            *points++ = patch_point(level, (size_t)first, (size_t)width, (size_t)height, column, row);
            if (column + 1 == columns || row + 1 == rows)
                continue;
            *triangle++ = (patch_triangle){{corner, corner + 1, corner + columns}, contents, (uint32_t)shader};
            *triangle++ =
                (patch_triangle){{corner + 1, corner + columns + 1, corner + columns}, contents, (uint32_t)shader};
        }
    return true;
}

bool vl_bsp_add_patches(const bsp *level, const bsp_model *model) {
    int32_t first = bsp_word(level, LUMP_MODELS, model->index, 6),
            count = bsp_word(level, LUMP_MODELS, model->index, 7);
    patch_mesh mesh = {{0}, {0}, 0};
    bool done = vl_bsp_has(level, LUMP_SURFACES, first, count, "model", model->index);
    for (size_t surface = (size_t)first; done && surface < (size_t)first + (size_t)count; surface++)
        done = bsp_word(level, LUMP_SURFACES, surface, 2) != PATCH || add_patch(level, model, surface, &mesh);
    if (done && mesh.triangles.count) {
        const patch_triangle *triangles = mesh.triangles.data;
        volley_mesh_desc desc = {sizeof desc,
                                 {mesh.vertices.data, sizeof(volley_vec3)},
                                 mesh.vertices.count,
                                 VOLLEY_MEMBER(triangles, corners),
                                 mesh.triangles.count,
                                 VOLLEY_MEMBER(triangles, contents),
                                 VOLLEY_MEMBER(triangles, material),
                                 0,
                                 0};
        char name[128];
        volley_shape *shape;
        (void)snprintf(name, sizeof name, "%s%spatches", model->name ? model->name : "", model->name ? "/" : "");
        volley_status status = vl_io_create_mesh(level->loader, &desc, &shape);
        done = vl_io_add_shape(level->loader, level->name, status, shape, model->place, name,
                               model->index == 0 ? VOLLEY_OBJECT_LEVEL : 0);
    }
    free(mesh.vertices.data);
    free(mesh.triangles.data);
    return done;
}
