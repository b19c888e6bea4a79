// A level from a file, with the objects that it loads as.
#include "commands.h"
#include "level/parts.h"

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

void level_load(level *self, const char *path, level_options options) {
    volley_scene *scene;
    const volley_view *view;
    char message[4096];
    if (volley_scene_load(path, NULL, &scene, message, sizeof message) != VOLLEY_OK)
        fail("%s", message);
    require(volley_world_acquire_view(volley_scene_world(scene), &view), path);
    for (uint32_t index = 0; index < volley_scene_object_count(scene); index++) {
        volley_object_desc *object = level_add_object(self, NULL);
        require(volley_view_get_object(view, volley_scene_object(scene, index), object), path);
        volley_shape_retain(object->shape);
        uint32_t entity = object->entity > object->owner ? object->entity : object->owner;
        self->last_entity = entity > self->last_entity ? entity : self->last_entity;
    }
    level_cut(self, options.one_mesh ? CUT_TO_REPLACE : CUT_TO_MATCH);
    volley_view_release(view);
    volley_scene_destroy(scene);
    if (!self->triangle_count)
        fail("%s has nothing solid", path);
    if (options.units_per_metre > 0) {
        self->unit = options.units_per_metre / UNITS_PER_METRE;
    } else if (!is_id_tech(path) && looks_like_metres(self)) {
        warn("%s seems to be in metres; if it is not, give --units-per-metre", path);
        self->unit = 1.0f / UNITS_PER_METRE;
    }
}
