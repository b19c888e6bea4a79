// Makes objects of id Tech 4's collision models. As in the engine, traces meet only the fronts of a compiled model's
// polygons, and its brushes serve position tests.
#include "io/id_tech/cm.h"
#include <math.h>
#include <stdio.h>

static void *copy_of(loader *self, const list *from, size_t element_size) {
    void *copy = vl_io_append(self, &(list){0}, from->count, element_size);
    return copy && from->count ? memcpy(copy, from->data, from->count * element_size) : copy;
}

// A normal goes by the inverse transpose, which is the matrix of cofactors over the determinant.
static volley_plane moved_plane(const affine *map, volley_plane plane) {
    const double(*m)[4] = map->rows, from[3] = {plane.normal.x, plane.normal.y, plane.normal.z};
    double normal[3] = {0, 0, 0}, distance = plane.distance, determinant = vl_io_determinant(map);
    for (int row = 0; row < 3; row++) {
        const double *a = m[(row + 1) % 3], *b = m[(row + 2) % 3];
        for (int column = 0; column < 3; column++)
            normal[row] += (a[(column + 1) % 3] * b[(column + 2) % 3] - a[(column + 2) % 3] * b[(column + 1) % 3]) *
                           from[column] / determinant;
        distance += normal[row] * m[row][3];
    }
    return (volley_plane){{(float)normal[0], (float)normal[1], (float)normal[2]}, (float)distance};
}

// `map` may be null. With `contents` other than 0, those replace the model's own.
static volley_status make_mesh(loader *self, const cm_model *model, const affine *map, uint32_t contents,
                               volley_shape **shape) {
    volley_vec3 *vertices = copy_of(self, &model->vertices, sizeof *vertices);
    level_triangle *triangles = copy_of(self, &model->triangles, sizeof *triangles);
    volley_status status = VOLLEY_ERROR_OUT_OF_MEMORY;
    if (vertices && triangles) {
        for (size_t i = 0; map && i < model->vertices.count; i++)
            vertices[i] = vl_io_transform(map, vertices[i]);
        for (size_t i = 0; map && vl_io_determinant(map) < 0 && i < model->triangles.count; i++)
            triangles[i] = (level_triangle){{triangles[i].corners[0], triangles[i].corners[2], triangles[i].corners[1]},
                                            triangles[i].contents};
        volley_mesh_desc desc = {sizeof desc,
                                 VOLLEY_ARRAY(vertices),
                                 model->vertices.count,
                                 VOLLEY_MEMBER(triangles, corners),
                                 model->triangles.count,
                                 contents ? VOLLEY_REPEAT(&contents) : VOLLEY_MEMBER(triangles, contents),
                                 .flags = model->is_source ? 0 : VOLLEY_MESH_ONE_SIDED};
        status = vl_io_create_mesh(self, &desc, shape);
    }
    free(vertices);
    free(triangles);
    return status;
}

static volley_status make_brushes(loader *self, const cm_model *model, const affine *map, uint32_t contents,
                                  volley_shape **shape) {
    volley_plane *planes = copy_of(self, &model->planes, sizeof *planes);
    volley_brush *brushes = copy_of(self, &model->brushes, sizeof *brushes);
    volley_status status = VOLLEY_ERROR_OUT_OF_MEMORY;
    if (planes && brushes) {
        for (size_t i = 0; map && i < model->planes.count; i++)
            planes[i] = moved_plane(map, planes[i]);
        for (size_t i = 0; contents && i < model->brushes.count; i++)
            brushes[i].contents = contents;
        volley_brushes_desc desc = {sizeof desc, planes, model->planes.count, VOLLEY_ARRAY(brushes),
                                    model->brushes.count};
        status = volley_shape_create_brushes(self->allocator, &desc, shape);
    }
    free(planes);
    free(brushes);
    return status;
}

// Part 0 is the mesh, and part 1 the brush set. The shape is null if the model has no such part.
static volley_status get_part(loader *self, cm_model *model, size_t part, const affine *map, uint32_t contents,
                              volley_shape **shape) {
    bool is_own = !map && !contents;
    volley_status status = VOLLEY_OK;
    *shape = is_own ? model->shapes[part] : NULL;
    if (*shape)
        volley_shape_retain(*shape);
    else if (part ? model->brushes.count : model->triangles.count)
        status = (part ? make_brushes : make_mesh)(self, model, map, contents, shape);
    if (is_own && !model->shapes[part])
        volley_shape_retain(model->shapes[part] = *shape);
    return status;
}

bool vl_cm_bounds(loader *self, const char *file, cm_model *model, volley_bounds *bounds) {
    bool any = false;
    *bounds = (volley_bounds){{0, 0, 0}, {0, 0, 0}};
    for (size_t part = 0; part < 2 && !(any && !model->is_source); part++) {
        volley_shape *shape;
        volley_shape_info info = {.size = sizeof info};
        if (!vl_io_check(self, file, "a model", get_part(self, model, part, NULL, 0, &shape)))
            return false;
        if (shape && volley_shape_get_info(shape, &info) == VOLLEY_OK && info.primitive_count) {
            volley_vec3 low = any ? bounds->min : info.bounds.min, high = any ? bounds->max : info.bounds.max;
            *bounds = (volley_bounds){
                {fminf(low.x, info.bounds.min.x), fminf(low.y, info.bounds.min.y), fminf(low.z, info.bounds.min.z)},
                {fmaxf(high.x, info.bounds.max.x), fmaxf(high.y, info.bounds.max.y), fmaxf(high.z, info.bounds.max.z)}};
            any = true;
        }
        volley_shape_release(shape);
    }
    return true;
}

// Makes the axes square to each other if they are so to within the rounding of an editor's digits.
static affine squared_up(affine map) {
    const double rounding = 1e-3;
    for (int column = 1; column < 3; column++)
        for (int earlier = 0; earlier < column; earlier++) {
            double along = 0, size = 0;
            for (int row = 0; row < 3; row++) {
                along += map.rows[row][column] * map.rows[row][earlier];
                size += map.rows[row][earlier] * map.rows[row][earlier];
            }
            for (int row = 0; fabs(along) < rounding * size && row < 3; row++)
                map.rows[row][column] -= along / size * map.rows[row][earlier];
        }
    return map;
}

// No pose can shear, so such a place is worked into the shape. A prop may have hundreds of entities, so one that is
// only rounded keeps its shared shape.
bool vl_add_cm_model(loader *self, const char *file, cm_model *model, const affine *place, const char *name,
                     uint32_t contents) {
    affine pose = !place ? vl_io_shift((volley_vec3){0, 0, 0}) : model->is_prop ? squared_up(*place) : *place;
    const affine *baked = place && !vl_io_compose(&self->entry, &pose, &(volley_object_desc){0}) ? place : NULL;
    bool was_placed = model->placed;
    model->placed = true;
    for (size_t part = 0; part < 2; part++) {
        char label[300];
        volley_shape *shape;
        volley_shape_info info = {.size = sizeof info};
        volley_status status = get_part(self, model, part, baked, contents, &shape);
        const char *suffix = model->is_source ? (part ? "" : "patches") : part ? "brushes" : "";
        (void)snprintf(label, sizeof label, "%s%s%s", name ? name : "", name && *suffix ? "/" : "", suffix);
        uint32_t flags = (place ? 0 : VOLLEY_OBJECT_LEVEL) | (part && !model->is_source ? VOLLEY_OBJECT_NOT_TRACED : 0);
        const affine *at = place && !baked ? &pose : NULL;
        bool done = !status && !shape;
        if (shape && was_placed && volley_shape_get_info(shape, &info) == VOLLEY_OK) {
            done = !info.primitive_count || vl_io_add_object(self, file, shape, at, *label ? label : NULL, flags);
            volley_shape_release(shape);
        } else if (!done) {
            done = vl_io_add_shape(self, file, status, shape, at, *label ? label : NULL, flags);
        }
        if (!done)
            return false;
    }
    return true;
}
