#include "io/id_tech/entities.h"
#include "text/numbers.h"
#include <math.h>

static void keep_key(entity *self, token key, token value) {
    const struct {
        const char *name;
        token *field;
    } fields[] = {{"classname", &self->classname},
                  {"model", &self->model},
                  {"name", &self->name},
                  {"origin", &self->origin},
                  {"angle", &self->angle},
                  {"rotation", &self->rotation},
                  {"movedir", &self->movedir},
                  {"solid", &self->solid},
                  {"hide", &self->hide},
                  {"inline", &self->inline_flag},
                  {"height", &self->height},
                  {"lip", &self->lip},
                  {"clipmodel", &self->clip_model},
                  {"noclipmodel", &self->no_clip_model},
                  {"clipmodel_contents", &self->clip_contents},
                  {"mins", &self->mins},
                  {"maxs", &self->maxs},
                  {"size", &self->size}};
    for (size_t i = 0; i < sizeof fields / sizeof *fields; i++)
        if (vl_token_is(key, fields[i].name))
            *fields[i].field = value;
}

bool vl_tokens_entities(tokens *self, list *entities) {
    while (self->next.text) {
        entity *next = vl_io_append(self->loader, entities, 1, sizeof *next);
        if (!next || !vl_tokens_expect(self, "{"))
            return false;
        next->body = *self;
        while (!self->failed && !vl_tokens_accept(self, "}")) {
            if (vl_tokens_accept(self, "{")) {
                next->has_primitives = vl_tokens_skip_block(self);
            } else {
                token key = vl_tokens_string(self);
                keep_key(next, key, vl_tokens_string(self));
            }
        }
    }
    return !self->failed;
}

void vl_entity_numbers(token value, size_t count, float *numbers) {
    for (size_t i = 0, at = 0; i < count; i++) {
        while (at < value.length && (value.text[at] == ' ' || value.text[at] == '\t'))
            at++;
        double number;
        size_t used = at < value.length ? vl_read_double(value.text + at, value.length - at, &number) : 0;
        if (!used || !(fabs(number) < 1e30))
            return;
        numbers[i] = (float)number;
        at += used;
    }
}

float vl_entity_drop(const entity *entity, float model_height) {
    enum { DEFAULT_LIP = 8 };
    return vl_token_is(entity->classname, "func_plat")
               ? entity_number(entity->height, model_height - entity_number(entity->lip, DEFAULT_LIP))
               : 0;
}

void vl_entity_note_spawn(loader *loader, const entity *entity, float eye_height) {
    volley_vec3 eye = entity_vector(entity->origin);
    eye.z += eye_height;
    if (!loader->scene->has_spawn && (vl_token_is(entity->classname, "info_player_start") ||
                                      vl_token_is(entity->classname, "info_player_deathmatch")))
        vl_io_set_spawn(loader, eye, entity_number(entity->angle, 0));
}
