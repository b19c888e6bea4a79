// Doom 3 and Dark Mod levels. The .cm has the models, the .map places its entities' models as the engine spawns them,
// and the .proc has the areas. With no .cm, the models are made from the .map's own brushes and patches.
#include "io/id_tech/cm.h"
#include <math.h>
#include <stdio.h>

enum { EYE_HEIGHT = 68, NAME_BYTES = 256 };
#define MISSING (NO_NAME - 1)

typedef struct level {
    loader *loader;
    const char *name; // Of the file that the models are from
    source map;       // It may have no data
    list models, entities;
    name_table model_names; // To places in `models`, or to MISSING
} level;

static cm_model *model_at(const level *self, size_t index) {
    return (cm_model *)self->models.data + index;
}

static bool is_set(token flag) {
    return entity_number(flag, 0) != 0;
}

// A door with no "movedir" takes its angle as the way that it slides.
static affine place_of(const entity *entity) {
    bool slides = vl_token_is(entity->classname, "func_door") && !entity->movedir.length;
    double angle = slides || entity->rotation.length ? 0 : entity_number(entity->angle, 0) * M_PI / 180;
    float cosine = (float)cos(angle), sine = (float)sin(angle), axes[9] = {cosine, sine, 0, -sine, cosine, 0, 0, 0, 1};
    vl_entity_numbers(entity->rotation, 9, axes);
    affine place = vl_io_shift(entity_vector(entity->origin));
    for (size_t i = 0; i < 9; i++)
        place.rows[i % 3][i / 3] = axes[i];
    return place;
}

static bool is_trigger(token classname) {
    if (vl_token_starts_with(classname, "atdm:"))
        classname = (token){classname.text + 5, classname.length - 5, false};
    return vl_token_starts_with(classname, "trigger_") || vl_token_is(classname, "info_tdm_objective_location") ||
           vl_token_is(classname, "target_set_frobable") || vl_token_is(classname, "target_tdm_setfrobable");
}

// Sets `*index` to NO_NAME if there is no such model.
static bool find_model(level *self, token name, size_t *index) {
    *index = vl_names_find(&self->model_names, name);
    if (*index == NO_NAME) {
        size_t next = self->models.count;
        if (!vl_read_prop(self->loader, self->name, name, &self->models))
            return false;
        *index = next < self->models.count ? next : MISSING;
        if (!vl_names_set(self->loader, &self->model_names, name, *index))
            return false;
    }
    *index = *index == MISSING ? NO_NAME : *index;
    return true;
}

// "size" stands on the origin.
static bool add_box_model(level *self, const entity *entity, size_t *index) {
    volley_vec3 size = entity_vector(entity->size), low = {-size.x / 2, -size.y / 2, 0},
                high = {size.x / 2, size.y / 2, size.z};
    if (entity->mins.length && entity->maxs.length)
        low = entity_vector(entity->mins), high = entity_vector(entity->maxs);
    const volley_plane sides[6] = {{{-1, 0, 0}, -low.x}, {{1, 0, 0}, high.x},  {{0, -1, 0}, -low.y},
                                   {{0, 1, 0}, high.y},  {{0, 0, -1}, -low.z}, {{0, 0, 1}, high.z}};
    *index = self->models.count;
    cm_model *model = vl_io_append(self->loader, &self->models, 1, sizeof *model);
    volley_plane *planes = model ? vl_io_append(self->loader, &model->planes, 6, sizeof *planes) : NULL;
    volley_brush *brush = planes ? vl_io_append(self->loader, &model->brushes, 1, sizeof *brush) : NULL;
    if (!brush)
        return false;
    memcpy(planes, sides, sizeof sides);
    *brush = (volley_brush){0, 6, SOLID};
    model->is_source = model->placed = true;
    return true;
}

// Null if it does block.
static const char *why_it_blocks_nothing(const entity *entity) {
    return entity_number(entity->solid, 1) == 0 || is_set(entity->hide)  ? "it is hidden or not solid"
           : is_set(entity->no_clip_model) && !entity->clip_model.length ? "it has no clip model"
           : entity_number(entity->clip_contents, 1) == 0                ? "it has no contents"
                                                                         : NULL;
}

static uint32_t contents_of(const entity *entity) {
    loader quiet = {.status = VOLLEY_ERROR_FORMAT};
    if (!entity->clip_contents.length)
        return is_trigger(entity->classname) ? TRIGGER : 0;
    tokens value = vl_tokens_open(&quiet, "", entity->clip_contents.text, entity->clip_contents.length);
    uint32_t bits = (uint32_t)vl_tokens_integer(&value, INT32_MIN, UINT32_MAX);
    return value.failed ? vl_contents_of_names(entity->clip_contents) : bits;
}

static bool has_word(token text, const char *word) {
    for (; text.length; text.text++, text.length--)
        if (vl_token_starts_with(text, word))
            return true;
    return false;
}

static bool add_entity(level *self, const entity *entity) {
    loader *loader = self->loader;
    const char *file = self->map.name, *reason = why_it_blocks_nothing(entity);
    token own = entity->model.length ? entity->model : entity->name,
          wanted = entity->clip_model.length ? entity->clip_model : own;
    char name[NAME_BYTES];
    (void)snprintf(name, sizeof name, "%.*s", SHOWN(entity->name.length ? entity->name : entity->model));
    size_t index = vl_names_find(&self->model_names, own);
    bool is_box = !entity->clip_model.length && (entity->size.length || (entity->mins.length && entity->maxs.length));
    bool has_model = is_box || entity->model.length || entity->clip_model.length || index < self->models.count;
    if (index < self->models.count && !model_at(self, index)->is_prop &&
        (reason || is_box || entity->clip_model.length || is_set(entity->inline_flag)))
        model_at(self, index)->placed = true;
    // The compiler has put an inline model into the world's.
    if (is_set(entity->inline_flag) && !model_at(self, 0)->is_source)
        return true;
    if (!has_model)
        return !has_word(entity->classname, "door") ||
               vl_io_note(loader, file, "skipped \"%s\": only the game's definition of its class has its model", name);
    if (reason)
        return vl_io_note(loader, file, "skipped \"%s\": %s", name, reason);
    if (!(is_box ? add_box_model(self, entity, &index) : find_model(self, wanted, &index)))
        return false;
    if (index == NO_NAME)
        return vl_io_note(
            loader, file,
            "skipped \"%s\": its model \"%.*s\" is not in the level, or in an .ase or .lwo file that was found", name,
            SHOWN(wanted));
    affine place = place_of(entity);
    if (!(fabs(vl_io_determinant(&place)) > 1e-12)) {
        model_at(self, index)->placed = true;
        return vl_io_note(loader, file, "skipped \"%s\": its rotation flattens it", name);
    }
    volley_bounds bounds;
    if (!vl_cm_bounds(loader, file, model_at(self, index), &bounds))
        return false;
    place.rows[2][3] -= vl_entity_drop(entity, bounds.max.z - bounds.min.z);
    return vl_add_cm_model(loader, file, model_at(self, index), &place, name, contents_of(entity));
}

static bool read_entities(level *self) {
    if (!self->map.data)
        return true;
    tokens text = vl_tokens_open(self->loader, self->map.name, self->map.data, self->map.size);
    if (vl_tokens_accept(&text, "Version"))
        (void)vl_tokens_number(&text);
    return vl_tokens_entities(&text, &self->entities);
}

static bool make_source_models(level *self) {
    if (!self->entities.count)
        return vl_io_fail(self->loader, self->name, "it has no entities");
    for (size_t i = 0; i < self->entities.count; i++) {
        const entity *each = (const entity *)self->entities.data + i;
        if (i && !each->has_primitives)
            continue;
        cm_model *model = vl_io_append(self->loader, &self->models, 1, sizeof *model);
        if (!model || !vl_read_primitives(each, model))
            return false;
        model->name = each->model.length ? each->model : each->name;
    }
    return true;
}

static bool add_entities(level *self) {
    bool wanted = !(self->loader->flags & VOLLEY_SCENE_WORLD_ONLY), done = true;
    size_t own_count = self->models.count;
    for (size_t i = 1; done && i < own_count; i++)
        done = vl_names_set(self->loader, &self->model_names, model_at(self, i)->name, i);
    for (size_t i = 1; done && i < self->entities.count; i++) {
        const entity *each = (const entity *)self->entities.data + i;
        vl_entity_note_spawn(self->loader, each, EYE_HEIGHT);
        done = !wanted || add_entity(self, each);
    }
    for (size_t i = 1; done && wanted && i < own_count; i++)
        if (!model_at(self, i)->placed)
            done = vl_io_note(
                self->loader, self->name, "skipped the model \"%.*s\": %s", SHOWN(model_at(self, i)->name),
                self->map.data ? "no entity of the .map has it" : "there is no .map beside the file to place it");
    return done;
}

static bool add_areas(level *self, const source *beside) {
    volley_bounds bounds;
    source proc = {0};
    bool done = vl_cm_bounds(self->loader, self->name, model_at(self, 0), &bounds) &&
                vl_io_read_beside(self->loader, beside, ".proc", &proc) &&
                (proc.data ? vl_io_read_proc(self->loader, &proc, bounds)
                           : vl_io_note(self->loader, self->name, "there is no .proc beside it, so it has no areas"));
    vl_io_close(&proc);
    return done;
}

// It takes either file of a level, and finds the other.
bool vl_io_read_id_tech_4(loader *loader, const source *file) {
    bool is_map = vl_io_has_ending(file->name, ".map");
    source other;
    if (!vl_io_read_beside(loader, file, is_map ? ".cm" : ".map", &other))
        return false;
    const source *compiled = is_map ? &other : file;
    level self = {loader, compiled->data ? compiled->name : file->name, is_map ? *file : other};
    loader->scene->game = GAME_ID_TECH_4;
    bool done = (!compiled->data || vl_cm_parse(loader, compiled, &self.models)) && read_entities(&self) &&
                (compiled->data || make_source_models(&self)) &&
                vl_add_cm_model(loader, self.name, model_at(&self, 0), NULL, NULL, 0) && add_entities(&self) &&
                (!(loader->flags & VOLLEY_SCENE_AREAS) || add_areas(&self, file));
    vl_cm_free(&self.models);
    free(self.entities.data);
    vl_names_free(&self.model_names);
    vl_io_close(&other);
    return done;
}
