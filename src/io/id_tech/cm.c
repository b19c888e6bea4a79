// Doom 3 and Dark Mod levels. As in the engine, traces meet only the polygons, from the front, and the brushes serve
// position tests. The .map beside the file places the entities' models, and the .proc has the areas.
#include "io/id_tech/cm.h"
#include <math.h>
#include <stdio.h>
#include <strings.h>

enum { TRIGGER = 1 << 12, EYE_HEIGHT = 68, NAME_BYTES = 256 };

static bool add_model(loader *self, const char *file, cm_model *model, const affine *place, const char *name,
                      bool is_trigger) {
    cm_triangle *triangles = model->triangles.data;
    volley_brush *brushes = model->brushes.data;
    const uint32_t trigger = TRIGGER;
    volley_shape *shape;
    model->placed = true;
    if (triangles) {
        volley_mesh_desc mesh = {sizeof mesh,
                                 {model->vertices.data, sizeof(volley_vec3)},
                                 model->vertices.count,
                                 VOLLEY_MEMBER(triangles, corners),
                                 model->triangles.count,
                                 is_trigger ? VOLLEY_REPEAT(&trigger) : VOLLEY_MEMBER(triangles, contents),
                                 .flags = VOLLEY_MESH_ONE_SIDED};
        volley_status status = vl_io_create_mesh(self, &mesh, &shape);
        if (!vl_io_add_shape(self, file, status, shape, place, name, place ? 0 : VOLLEY_OBJECT_LEVEL))
            return false;
    }
    for (size_t i = 0; is_trigger && i < model->brushes.count; i++)
        brushes[i].contents = TRIGGER;
    char brush_name[NAME_BYTES + 16];
    (void)snprintf(brush_name, sizeof brush_name, "%s%sbrushes", name ? name : "", name ? "/" : "");
    volley_status status = volley_shape_create_brushes(
        self->allocator,
        &(volley_brushes_desc){sizeof(volley_brushes_desc), model->planes.data, model->planes.count,
                               VOLLEY_ARRAY(brushes), model->brushes.count},
        &shape);
    return vl_io_add_shape(self, file, status, shape, place, brush_name,
                           VOLLEY_OBJECT_NOT_TRACED | (place ? 0 : VOLLEY_OBJECT_LEVEL));
}

// A door with no "movedir" takes its angle as the way that it slides.
static bool read_place(loader *self, const char *file, const entity *entity, affine *place) {
    float origin[3] = {0, 0, 0}, angle = 0;
    bool slides = vl_token_is(entity->classname, "func_door") && !entity->movedir.length;
    if (!vl_entity_numbers(self, file, entity->origin, 3, origin) ||
        (!slides && !vl_entity_numbers(self, file, entity->angle, 1, &angle)))
        return false;
    float cosine = (float)cos(angle * M_PI / 180), sine = (float)sin(angle * M_PI / 180),
          axes[9] = {cosine, sine, 0, -sine, cosine, 0, 0, 0, 1};
    if (!vl_entity_numbers(self, file, entity->rotation, 9, axes))
        return false;
    for (int row = 0; row < 3; row++) {
        for (int column = 0; column < 3; column++)
            place->rows[row][column] = axes[3 * column + row];
        place->rows[row][3] = origin[row];
    }
    return true;
}

static int by_name(const void *a, const void *b) {
    token first = ((const cm_model *)a)->name, second = ((const cm_model *)b)->name;
    return first.length != second.length ? (first.length > second.length) - (first.length < second.length)
           : first.length                ? strncasecmp(first.text, second.text, first.length)
                                         : 0;
}

// `models` are sorted by name.
static bool add_entity(loader *self, const char *file, const entity *entity, cm_model *models, size_t count) {
    cm_model *model = bsearch(&(cm_model){.name = entity->model.length ? entity->model : entity->name}, models, count,
                              sizeof *models, by_name);
    token label = entity->name.length ? entity->name : entity->model;
    char name[NAME_BYTES];
    affine place;
    (void)snprintf(name, sizeof name, "%.*s", (int)(label.length < NAME_BYTES ? label.length : NAME_BYTES - 1),
                   label.length ? label.text : "");
    if (!model)
        return !entity->model.length || vl_io_note(self, file, "skipped \"%s\": its model is not in the .cm", name);
    if (vl_token_is(entity->solid, "0") || vl_token_is(entity->hide, "1")) {
        model->placed = true;
        return vl_io_note(self, file, "skipped \"%s\": it is hidden or not solid", name);
    }
    return read_place(self, file, entity, &place) &&
           add_model(self, file, model, &place, name, vl_token_starts_with(entity->classname, "trigger_"));
}

static bool add_entities(loader *self, const source *level, cm_model *models, size_t count) {
    source map;
    list entities = {0};
    bool wanted = !(self->flags & VOLLEY_SCENE_WORLD_ONLY), done = vl_io_read_beside(self, level, ".map", &map);
    qsort(models, count, sizeof *models, by_name);
    if (done && map.data) {
        tokens text = vl_tokens_open(self, map.name, map.data, map.size);
        if (vl_tokens_accept(&text, "Version"))
            (void)vl_tokens_number(&text);
        done = vl_tokens_entities(&text, &entities);
    }
    for (size_t i = 1; done && i < entities.count; i++) {
        const entity *each = (const entity *)entities.data + i;
        done = vl_entity_note_spawn(self, map.name, each, EYE_HEIGHT) &&
               (!wanted || add_entity(self, map.name, each, models, count));
    }
    for (size_t i = 0; done && wanted && i < count; i++)
        if (!models[i].placed)
            done = vl_io_note(
                self, level->name, "skipped the model \"%.*s\": %s",
                (int)(models[i].name.length < NAME_BYTES ? models[i].name.length : NAME_BYTES), models[i].name.text,
                map.data ? "no entity of the .map has it" : "there is no .map beside the file to place it");
    free(entities.data);
    vl_io_close(&map);
    return done;
}

static bool add_areas(loader *self, const source *level, const cm_model *world) {
    const volley_vec3 *vertices = world->vertices.data;
    volley_bounds bounds = {{0, 0, 0}, {0, 0, 0}};
    for (size_t i = 0; i < world->vertices.count; i++) {
        volley_vec3 v = vertices[i], low = i ? bounds.min : v, high = i ? bounds.max : v;
        bounds = (volley_bounds){{fminf(low.x, v.x), fminf(low.y, v.y), fminf(low.z, v.z)},
                                 {fmaxf(high.x, v.x), fmaxf(high.y, v.y), fmaxf(high.z, v.z)}};
    }
    source proc;
    bool done = vl_io_read_beside(self, level, ".proc", &proc) &&
                (proc.data ? vl_io_read_proc(self, &proc, bounds)
                           : vl_io_note(self, level->name, "there is no .proc beside it, so it has no areas"));
    vl_io_close(&proc);
    return done;
}

bool vl_io_read_cm(loader *self, const source *file) {
    list models = {0};
    self->scene->game = GAME_ID_TECH_4;
    bool done = vl_cm_parse(self, file, &models) && add_model(self, file->name, models.data, NULL, NULL, false) &&
                add_entities(self, file, (cm_model *)models.data + 1, models.count - 1) &&
                (!(self->flags & VOLLEY_SCENE_AREAS) || add_areas(self, file, models.data));
    vl_cm_free(&models);
    return done;
}
