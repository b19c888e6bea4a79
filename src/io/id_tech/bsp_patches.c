// A Quake 3 model's curved patches, as one mesh.
#include "io/id_tech/bsp.h"
#include "io/id_tech/patch.h"
#include <stdio.h>

enum { PATCH = 2 };

typedef struct patch_mesh {
    list vertices, triangles;
    size_t control_points;
} patch_mesh;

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
    const lump *points = &level->lumps[LUMP_VERTICES];
    patch found = {{points->data + (size_t)first * points->record_bytes, points->record_bytes},
                   (uint32_t)width,
                   (uint32_t)height,
                   bsp_contents(level, model, shader),
                   (uint32_t)shader};
    return vl_cut_patch(level->loader, &found, &mesh->vertices, &mesh->triangles);
}

bool vl_bsp_add_patches(const bsp *level, const bsp_model *model) {
    int32_t first = bsp_word(level, LUMP_MODELS, model->index, 6),
            count = bsp_word(level, LUMP_MODELS, model->index, 7);
    patch_mesh mesh = {{0}, {0}, 0};
    bool done = vl_bsp_has(level, LUMP_SURFACES, first, count, "model", model->index);
    for (size_t surface = (size_t)first; done && surface < (size_t)first + (size_t)count; surface++)
        done = bsp_word(level, LUMP_SURFACES, surface, 2) != PATCH || add_patch(level, model, surface, &mesh);
    if (done && mesh.triangles.count) {
        const level_triangle *triangles = mesh.triangles.data;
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
