// A level from a file, with the objects that it loads as.
#include "level/parts.h"
#include "statistics.h"
#include "support/captured.h"
#include "support/program.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <volley/io.h>

// The ending may be followed by a colon and the name of a level in the archive.
static bool is_id_tech(const char *path) {
    static const char *const endings[] = {".bsp", ".cm", ".pk3", ".pk4"};
    for (const char *dot = strchr(path, '.'); dot; dot = strchr(dot + 1, '.'))
        for (size_t i = 0; i < sizeof endings / sizeof *endings; i++)
            if (strcspn(dot, ":") == strlen(endings[i]) && strncasecmp(dot, endings[i], strlen(endings[i])) == 0)
                return true;
    return false;
}

// Files do not state their units. The median triangle of a level is tens of Quake's units long, or about a metre, and
// a level in Quake's units that has room for a person is hundreds of units across.
static bool looks_like_metres(const level *self) {
    enum { LONGEST_EDGE_IN_METRES = 4, NARROWEST_IN_QUAKE_UNITS = 256 };
    double *edges = allocate(self->triangle_count, sizeof *edges);
    float across = 0;
    for (size_t i = 0; i < self->triangle_count; i++) {
        const volley_vec3 *c = self->corners + 3 * i;
        for (int corner = 0; corner < 3; corner++) {
            edges[i] = fmax(edges[i], vec3_distance(c[corner], c[(corner + 1) % 3]));
            across = fmaxf(across, fmaxf(fabsf(c[corner].x - self->corners->x), fabsf(c[corner].y - self->corners->y)));
        }
    }
    double median = quantile(edges, self->triangle_count, 0.5);
    free(edges);
    return median < LONGEST_EDGE_IN_METRES || across < NARROWEST_IN_QUAKE_UNITS;
}

static void take_object(level *self, volley_object_desc desc) {
    *level_add_object(self, NULL) = desc;
    volley_shape_retain(desc.shape);
    uint32_t entity = desc.entity > desc.owner ? desc.entity : desc.owner;
    self->last_entity = entity > self->last_entity ? entity : self->last_entity;
}

static void cut_and_measure(level *self, const char *path, level_options options) {
    level_cut(self);
    if (!self->triangle_count)
        fail("%s has nothing solid", path);
    if (options.units_per_metre > 0) {
        self->unit = options.units_per_metre / UNITS_PER_METRE;
    } else if (!is_id_tech(path) && looks_like_metres(self)) {
        warn("%s seems to be in metres; if it is not, give its units per metre", path);
        self->unit = 1.0f / UNITS_PER_METRE;
    }
}

void level_load(level *self, const char *path, level_options options) {
    volley_scene *scene;
    const volley_view *view;
    char message[4096];
    if (volley_scene_load(path, NULL, &scene, message, sizeof message) != VOLLEY_OK)
        fail("%s", message);
    require(volley_world_acquire_view(volley_scene_world(scene), &view), path);
    for (uint32_t index = 0; index < volley_scene_object_count(scene); index++) {
        volley_object_desc desc = {.size = sizeof desc};
        require(volley_view_get_object(view, volley_scene_object(scene, index), &desc), path);
        take_object(self, desc);
    }
    volley_view_release(view);
    volley_scene_destroy(scene);
    cut_and_measure(self, path, options);
}

static bool stays_put(const volley_view *first, const volley_view *later, volley_object object) {
    volley_object_desc then = {.size = sizeof then}, now = then;
    size_t start = offsetof(volley_object_desc, position);
    return !volley_view_get_object(first, object, &then) && !volley_view_get_object(later, object, &now) &&
           then.shape == now.shape &&
           memcmp((const char *)&then + start, (const char *)&now + start,
                  offsetof(volley_object_desc, entity) - start) == 0;
}

// It has the opaque objects with flat faces that stay as they are from the middle frame on, by when a level has loaded.
// A game's contents mean nothing here, so each object that has no primitives with their own is solid.
void level_load_capture(level *self, const char *path, level_options options) {
    capture_file file;
    size_t count;
    capture_open(&file, path, NULL);
    while (capture_next(&file) && file.step.frame < file.info.frame_count / 2)
        continue;
    const volley_view *first = file.step.view;
    volley_view_retain(first);
    require(volley_view_get_objects(first, NULL, 0, &count), path);
    volley_object *objects = allocate(count, sizeof *objects);
    require(volley_view_get_objects(first, objects, count, &count), path);
    while (capture_next(&file))
        for (size_t i = 0; file.step.kind == VOLLEY_STEP_COMMIT && i < count; i++)
            objects[i].generation *= stays_put(first, file.step.view, objects[i]);
    for (size_t i = 0; i < count; i++) {
        volley_object_desc desc = {.size = sizeof desc};
        volley_shape_info shape = {.size = sizeof shape};
        if (volley_view_get_object(first, objects[i], &desc) || volley_shape_get_info(desc.shape, &shape) ||
            shape.kind <= VOLLEY_SHAPE_CAPSULE || desc.density > 0 || desc.opacity > 0 || !desc.contents ||
            (desc.flags & ~VOLLEY_OBJECT_LEVEL))
            continue;
        desc.contents = shape.contents;
        take_object(self, desc);
    }
    free(objects);
    volley_view_release(first);
    capture_close(&file);
    self->capture = memcpy(allocate(strlen(path) + 1, 1), path, strlen(path) + 1);
    cut_and_measure(self, path, options);
}
