// Scene files: JSON that lists objects.
#include "io/scene/scene_file.h"
#include <math.h>
#include <strings.h>

enum { SCENE_VERSION = 1 };

static const char *const object_keys[] = {"sphere",  "capsule", "box",      "hull",     "mesh",  "heightfield",
                                          "level",   "name",    "position", "rotation", "scale", "contents",
                                          "density", "opacity", "up",       NULL};
enum { SHAPE_KEYS = 7 };

bool vl_json_check_keys(scene_file *file, json_t *object, const char *const *known) {
    if (!json_is_object(object))
        return vl_io_fail(file->loader, file->name, "%s must be a JSON object", file->where);
    const char *key;
    json_t *value;
    json_object_foreach (object, key, value) {
        const char *const *match = known;
        while (*match && strcmp(*match, key) != 0)
            match++;
        if (!*match)
            return vl_io_fail(file->loader, file->name, "%s: unknown key \"%s\"", file->where, key);
    }
    return true;
}

bool vl_json_numbers(scene_file *file, const char *key, const json_t *value, size_t count, float *numbers) {
    bool shaped = count ? json_array_size(value) == count : true;
    for (size_t i = 0; shaped && i < (count ? count : 1); i++) {
        const json_t *item = count ? json_array_get(value, i) : value;
        shaped = json_is_number(item);
        if (fabs(json_number_value(item)) > VOLLEY_MAX_COORDINATE)
            return vl_io_fail(file->loader, file->name, "%s: \"%s\" has %g, which is past the limit of 1e9",
                              file->where, key, json_number_value(item));
        numbers[i] = (float)json_number_value(item);
    }
    return shaped || (count ? vl_io_fail(file->loader, file->name, "%s: \"%s\" needs a list of %zu numbers",
                                         file->where, key, count)
                            : vl_io_fail(file->loader, file->name, "%s: \"%s\" needs a number", file->where, key));
}

bool vl_json_whole_number(scene_file *file, const char *key, const json_t *value, uint32_t *number) {
    double read = json_number_value(value);
    if (!json_is_number(value) || read < 0 || read > UINT32_MAX || read != floor(read))
        return vl_io_fail(file->loader, file->name, "%s: \"%s\" needs whole numbers from 0 to 4294967295", file->where,
                          key);
    *number = (uint32_t)read;
    return true;
}

bool vl_json_points(scene_file *file, const char *key, const json_t *value, list *points) {
    if (!json_is_array(value))
        return vl_io_fail(file->loader, file->name, "%s: \"%s\" needs a list of points", file->where, key);
    float *coordinates = vl_io_append(file->loader, points, json_array_size(value), sizeof(volley_vec3));
    for (size_t i = 0; coordinates && i < json_array_size(value); i++)
        if (!vl_json_numbers(file, key, json_array_get(value, i), 3, coordinates + 3 * i))
            return false;
    volley_vec3 *read = (volley_vec3 *)coordinates;
    for (size_t i = 0; read && i < json_array_size(value); i++)
        read[i] = vl_io_upright(file->loader, read[i]);
    return coordinates != NULL;
}

static bool read_up(scene_file *file, const json_t *object, bool *y_up) {
    const json_t *up = json_object_get(object, "up");
    const char *axis = json_is_string(up) ? json_string_value(up) : "";
    *y_up = up ? strcasecmp(axis, "y") == 0 : file->y_up;
    return !up || *y_up || strcasecmp(axis, "z") == 0 ||
           vl_io_fail(file->loader, file->name, "%s: \"up\" needs \"y\" or \"z\"", file->where);
}

// A pose with y up becomes the same pose of the upright shape, by swapping axes, which rounds nothing.
static bool read_pose(scene_file *file, const json_t *object, volley_object_desc *desc) {
    const json_t *position = json_object_get(object, "position"), *rotation = json_object_get(object, "rotation"),
                 *scale = json_object_get(object, "scale");
    float p[3] = {0, 0, 0}, q[4] = {0, 0, 0, 1}, s[3] = {1, 1, 1};
    if ((position && !vl_json_numbers(file, "position", position, 3, p)) ||
        (rotation && !vl_json_numbers(file, "rotation", rotation, 4, q)) ||
        (scale && !vl_json_numbers(file, "scale", scale, json_is_number(scale) ? 0 : 3, s)))
        return false;
    if (json_is_number(scale))
        s[1] = s[2] = s[0];
    float largest = fmaxf(fmaxf(fabsf(q[0]), fabsf(q[1])), fmaxf(fabsf(q[2]), fabsf(q[3])));
    if (largest == 0)
        return vl_io_fail(file->loader, file->name, "%s: \"rotation\" is all zeros, which is no rotation", file->where);
    if (s[0] == 0 || s[1] == 0 || s[2] == 0)
        return vl_io_check(file->loader, file->name, file->where, VOLLEY_ERROR_ZERO_SCALE);
    // The library normalises in double precision. A power of two brings the length near 1 and rounds nothing.
    int shift = -ilogbf(largest);
    file->loader->y_up = file->y_up;
    volley_vec3 axis = vl_io_upright(file->loader, (volley_vec3){q[0], q[1], q[2]});
    desc->position = vl_io_upright(file->loader, (volley_vec3){p[0], p[1], p[2]});
    desc->rotation =
        (volley_quat){ldexpf(axis.x, shift), ldexpf(axis.y, shift), ldexpf(axis.z, shift), ldexpf(q[3], shift)};
    desc->scale = file->y_up ? (volley_vec3){s[0], s[2], s[1]} : (volley_vec3){s[0], s[1], s[2]};
    return true;
}

static bool read_object(scene_file *file, json_t *object, size_t index) {
    loader *self = file->loader;
    (void)snprintf(file->where, sizeof file->where, "object %zu", index);
    if (!vl_json_check_keys(file, object, object_keys))
        return false;
    const json_t *name = json_object_get(object, "name"), *contents = json_object_get(object, "contents");
    if (name && !json_is_string(name))
        return vl_io_fail(self, file->name, "%s: \"name\" needs text", file->where);
    self->entry = (volley_object_desc){.size = sizeof self->entry, .key = (uint32_t)index};
    self->entry_name = json_string_length(name) ? json_string_value(name) : NULL;
    self->entry_has_contents = contents != NULL;
    if (!read_pose(file, object, &self->entry) || !read_up(file, object, &self->y_up) ||
        (contents && !vl_json_whole_number(file, "contents", contents, &self->entry.contents)))
        return false;
    const json_t *density = json_object_get(object, "density"), *opacity = json_object_get(object, "opacity");
    if ((density && !vl_json_numbers(file, "density", density, 0, &self->entry.density)) ||
        (opacity && !vl_json_numbers(file, "opacity", opacity, 0, &self->entry.opacity)))
        return false;
    if (self->entry.density < 0 || self->entry.opacity < 0 || self->entry.opacity > 1)
        return vl_io_fail(self, file->name, "%s: \"density\" needs 0 or more, and \"opacity\" from 0 to 1",
                          file->where);
    const char *shape = NULL;
    for (size_t i = 0; i < SHAPE_KEYS; i++) {
        if (shape && json_object_get(object, object_keys[i]))
            return vl_io_fail(self, file->name, "%s has two shapes, \"%s\" and \"%s\"", file->where, shape,
                              object_keys[i]);
        shape = json_object_get(object, object_keys[i]) ? object_keys[i] : shape;
    }
    return shape ? vl_json_load_shape(file, shape, json_object_get(object, shape))
                 : vl_io_fail(self, file->name,
                              "%s has no shape: give it sphere, capsule, box, hull, mesh, heightfield or level",
                              file->where);
}

static bool read_root(scene_file *file, json_t *root) {
    const json_t *version = json_object_get(root, "version"), *objects = json_object_get(root, "objects");
    if (version && json_number_value(version) != SCENE_VERSION)
        return vl_io_fail(file->loader, file->name,
                          "\"version\" must be the number %d; a later one needs a later Volley", SCENE_VERSION);
    if (!vl_json_check_keys(file, root, (const char *const[]){"version", "up", "objects", "areas", "links", NULL}) ||
        !read_up(file, root, &file->y_up))
        return false;
    if (!json_is_array(objects))
        return vl_io_fail(file->loader, file->name, "the scene needs a list called \"objects\"");
    for (size_t i = 0; i < json_array_size(objects); i++)
        if (!read_object(file, json_array_get(objects, i), i))
            return false;
    file->loader->y_up = file->y_up;
    return vl_json_load_areas(file, json_object_get(root, "areas"), json_object_get(root, "links"));
}

bool vl_io_read_scene(loader *self, const source *file) {
    if (self->in_scene_file)
        return vl_io_fail(self, file->name, "a scene file cannot include a scene file, itself or another");

    json_t *root =
        vl_io_parse_json(self, file->name, file->data, file->size, JSON_REJECT_DUPLICATES | JSON_DECODE_INT_AS_REAL);
    if (!root)
        return false;
    self->in_scene_file = true;
    scene_file reading = {self, file->name, "the scene", self->y_up, {json_object(), json_object()}};
    bool done = read_root(&reading, root);
    for (size_t i = 0; i < self->additions.count; i++)
        free(((addition *)self->additions.data)[i].name);
    free(self->additions.data);
    json_decref(reading.loaded[0]);
    json_decref(reading.loaded[1]);
    json_decref(root);
    return done;
}
