// The shapes of a scene file.
#include "io/scene/scene_file.h"

static bool add(scene_file *file, volley_status status, volley_shape *const *shape, uint32_t flags) {
    return vl_io_add_shape(file->loader, file->name, status, *shape, NULL, NULL, flags);
}

// A path is relative to the scene file, and may be written with backslashes.
static char *resolve(scene_file *file, const char *key, const json_t *value) {
    const char *given = json_string_value(value), *slash = strrchr(file->name, '/');
    if (!given || !*given) {
        (void)vl_io_fail(file->loader, file->name, "%s: \"%s\" needs a path", file->where, key);
        return NULL;
    }
    size_t folder = slash && given[0] != '/' ? (size_t)(slash + 1 - file->name) : 0;
    list path = {0};
    char *text = vl_io_append(file->loader, &path, folder + strlen(given) + 1, 1);
    for (size_t i = 0; text && i + 1 < path.count; i++)
        text[i] = (char)(i < folder ? file->name[i] : given[i - folder] == '\\' ? '/' : given[i - folder]);
    return text;
}

// False if the file is new, or this entry's scale would shear one of its parts.
static bool find_additions(const scene_file *file, const char *path, size_t *first, size_t *end) {
    const json_t *range = json_object_get(file->loaded[file->loader->y_up], path);
    *first = (size_t)json_integer_value(json_array_get(range, 0));
    *end = (size_t)json_integer_value(json_array_get(range, 1));
    for (size_t i = *first; i < *end; i++) {
        const addition *each = (const addition *)file->loader->additions.data + i;
        if (each->has_place && !vl_io_compose(&file->loader->entry, &each->place, &(volley_object_desc){0}))
            return false;
    }
    return range != NULL;
}

static bool load_once(scene_file *file, const char *path) {
    loader *self = file->loader;
    size_t first, end, areas_before = self->scene->areas.count;
    bool done = true;
    if (find_additions(file, path, &first, &end)) {
        for (const addition *each; done && first < end; first++) {
            each = (const addition *)self->additions.data + first;
            self->materials = each->materials;
            done = vl_io_add_object(self, path, each->shape, each->has_place ? &each->place : NULL, each->name,
                                    each->flags);
        }
        self->materials = (material_table){0};
        return done;
    }
    first = self->additions.count;
    self->records = true;
    done = vl_io_load(self, path);
    self->records = false;
    if (self->scene->areas.count == areas_before) // Areas are made at a pose, so they cannot be shared
        (void)json_object_set_new(file->loaded[self->y_up], path,
                                  json_pack("[II]", (json_int_t)first, (json_int_t)self->additions.count));
    return done;
}

static bool load_path(scene_file *file, const char *key, const json_t *value) {
    char *path = resolve(file, key, value);
    bool done = path && load_once(file, path);
    free(path);
    return done;
}

static bool load_hull(scene_file *file, const json_t *value) {
    list points = {0};
    volley_shape *shape;
    bool done = vl_json_points(file, "hull", value, &points);
    volley_hull_desc desc = {
        .size = sizeof desc, .points = {points.data, sizeof(volley_vec3)}, .point_count = points.count};
    done = done && add(file, volley_shape_create_hull(file->loader->allocator, &desc, &shape), &shape, 0);
    free(points.data);
    return done;
}

static bool read_indices(scene_file *file, const json_t *triangles, size_t vertex_count, list *indices) {
    if (!json_array_size(triangles))
        return vl_io_fail(file->loader, file->name, "%s: \"triangles\" needs a list of triples of indices",
                          file->where);
    uint32_t *next = vl_io_append(file->loader, indices, 3 * json_array_size(triangles), sizeof *next);
    for (size_t i = 0; next && i < indices->count; i++) {
        const json_t *triangle = json_array_get(triangles, i / 3);
        if (json_array_size(triangle) != 3)
            return vl_io_fail(file->loader, file->name, "%s: triangle %zu needs 3 indices", file->where, i / 3);
        if (!vl_json_whole_number(file, "triangles", json_array_get(triangle, i % 3), &next[i]))
            return false;
        if (next[i] >= vertex_count)
            return vl_io_fail(file->loader, file->name, "%s: triangle %zu names vertex %u, but there are %zu",
                              file->where, i / 3, next[i], vertex_count);
    }
    return next != NULL;
}

static bool load_mesh(scene_file *file, json_t *value) {
    list vertices = {0}, indices = {0};
    volley_shape *shape;
    bool done = vl_json_check_keys(file, value, (const char *const[]){"vertices", "triangles", NULL}) &&
                vl_json_points(file, "vertices", json_object_get(value, "vertices"), &vertices) &&
                read_indices(file, json_object_get(value, "triangles"), vertices.count, &indices);
    volley_mesh_desc desc = {.size = sizeof desc,
                             .vertices = {vertices.data, sizeof(volley_vec3)},
                             .vertex_count = vertices.count,
                             .triangles = {indices.data, 3 * sizeof(uint32_t)},
                             .triangle_count = indices.count / 3};
    done = done && add(file, vl_io_create_mesh(file->loader, &desc, &shape), &shape, VOLLEY_OBJECT_LEVEL);
    free(vertices.data);
    free(indices.data);
    return done;
}

static bool read_height_options(scene_file *file, const json_t *value, height_options *options) {
    const json_t *scale = json_object_get(value, "height_scale"), *offset = json_object_get(value, "height_offset"),
                 *columns = json_object_get(value, "columns"), *big_endian = json_object_get(value, "big_endian");
    // What the caller gave is for heightmap files.
    *options = json_is_string(json_object_get(value, "heights")) ? file->loader->heights : (height_options){.scale = 1};
    options->has_byte_order = big_endian != NULL;
    options->big_endian = json_is_true(big_endian);
    return (!scale || vl_json_numbers(file, "height_scale", scale, 0, &options->scale)) &&
           (!offset || vl_json_numbers(file, "height_offset", offset, 0, &options->offset)) &&
           (!columns || vl_json_whole_number(file, "columns", columns, &options->columns)) &&
           (!big_endian || json_is_boolean(big_endian) ||
            vl_io_fail(file->loader, file->name, "%s: \"big_endian\" needs true or false", file->where));
}

static bool read_heights(scene_file *file, const json_t *rows, const height_options *options,
                         volley_heightfield_desc *desc, list *heights) {
    if (json_is_string(rows)) {
        char *path = resolve(file, "heights", rows);
        source image = {0};
        bool done = path && vl_io_read_file(file->loader, path, &image) &&
                    vl_io_read_heights(file->loader, &image, options, desc, heights);
        vl_io_close(&image);
        free(path);
        return done;
    }
    desc->rows = (uint32_t)json_array_size(rows);
    desc->columns = (uint32_t)json_array_size(json_array_get(rows, 0));
    if (desc->rows < 2 || desc->columns < 2)
        return vl_io_fail(file->loader, file->name, "%s: \"heights\" needs at least 2 rows of at least 2 numbers",
                          file->where);
    for (size_t row = 0; row < desc->rows; row++) {
        float *next = vl_io_append(file->loader, heights, desc->columns, sizeof *next);
        if (!next || !vl_json_numbers(file, "heights", json_array_get(rows, row), desc->columns, next))
            return false;
    }
    vl_io_scale_heights(options, heights);
    return true;
}

// A cell's material is a number below 255, or null for a hole.
static bool read_materials(scene_file *file, const json_t *rows, const volley_heightfield_desc *desc, list *materials) {
    for (size_t row = 0; rows && row + 1 < desc->rows; row++) {
        const json_t *cells = json_array_get(rows, row);
        if (json_array_size(rows) != desc->rows - 1 || json_array_size(cells) != desc->columns - 1)
            return vl_io_fail(file->loader, file->name, "%s: \"materials\" needs %u rows of %u cells", file->where,
                              desc->rows - 1, desc->columns - 1);
        uint8_t *next = vl_io_append(file->loader, materials, desc->columns - 1, 1);
        for (size_t i = 0; i + 1 < desc->columns; i++) {
            uint32_t material = VOLLEY_HOLE;
            bool hole = json_is_null(json_array_get(cells, i));
            if (!next || (!hole && !vl_json_whole_number(file, "materials", json_array_get(cells, i), &material)))
                return false;
            if (!hole && material >= VOLLEY_HOLE)
                return vl_io_fail(file->loader, file->name,
                                  "%s: \"materials\" needs numbers below 255, or null for a hole", file->where);
            next[i] = (uint8_t)material;
        }
    }
    return true;
}

static bool load_heightfield(scene_file *file, json_t *value) {
    volley_heightfield_desc desc = {.size = sizeof desc};
    list heights = {0}, materials = {0};
    float spacing[2] = {1, 1};
    height_options options;
    volley_shape *shape;
    bool done = vl_json_check_keys(file, value,
                                   (const char *const[]){"spacing", "heights", "materials", "height_scale",
                                                         "height_offset", "columns", "big_endian", NULL}) &&
                read_height_options(file, value, &options) &&
                (!json_object_get(value, "spacing") ||
                 vl_json_numbers(file, "spacing", json_object_get(value, "spacing"), 2, spacing)) &&
                read_heights(file, json_object_get(value, "heights"), &options, &desc, &heights) &&
                read_materials(file, json_object_get(value, "materials"), &desc, &materials);
    if (done && (spacing[0] <= 0 || spacing[1] <= 0))
        done = vl_io_fail(file->loader, file->name, "%s: \"spacing\" must be above 0", file->where);
    desc.spacing_x = spacing[0];
    desc.spacing_y = spacing[1];
    desc.heights = heights.data;
    desc.materials = materials.data;
    done = done && add(file, volley_shape_create_heightfield(file->loader->allocator, &desc, &shape), &shape,
                       VOLLEY_OBJECT_LEVEL);
    free(heights.data);
    free(materials.data);
    return done;
}

bool vl_json_load_shape(scene_file *file, const char *key, json_t *value) {
    const volley_allocator *allocator = file->loader->allocator;
    volley_shape *shape;
    float size[3];
    bool y_up = file->loader->y_up;
    if (strcmp(key, "sphere") == 0)
        return vl_json_numbers(file, key, value, 0, size) &&
               add(file, volley_shape_create_sphere(allocator, size[0], &shape), &shape, 0);
    if (strcmp(key, "capsule") == 0)
        return vl_json_numbers(file, key, value, 2, size) &&
               add(file, volley_shape_create_capsule(allocator, size[0], size[1], &shape), &shape, 0);
    if (strcmp(key, "box") == 0)
        return vl_json_numbers(file, key, value, 3, size) &&
               add(file,
                   volley_shape_create_box(allocator, (volley_vec3){size[0], size[y_up ? 2 : 1], size[y_up ? 1 : 2]},
                                           &shape),
                   &shape, 0);
    if (strcmp(key, "hull") == 0)
        return load_hull(file, value);
    if (strcmp(key, "heightfield") == 0)
        return json_is_string(value) ? load_path(file, key, value) : load_heightfield(file, value);
    return strcmp(key, "mesh") == 0 && json_is_object(value) ? load_mesh(file, value) : load_path(file, key, value);
}
