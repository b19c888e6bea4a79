// The entities of Quake 3 levels and .map files.
#include "io/support/tokens.h"

static void keep_key(entity *self, token key, token value) {
    const struct {
        const char *name;
        token *field;
    } fields[] = {{"classname", &self->classname}, {"model", &self->model}, {"name", &self->name},
                  {"origin", &self->origin},       {"angle", &self->angle}, {"rotation", &self->rotation},
                  {"movedir", &self->movedir},     {"solid", &self->solid}, {"hide", &self->hide}};
    for (size_t i = 0; i < sizeof fields / sizeof *fields; i++)
        if (vl_token_is(key, fields[i].name))
            *fields[i].field = value;
}

bool vl_tokens_entities(tokens *self, list *entities) {
    while (self->next.text) {
        entity *next = vl_io_append(self->loader, entities, 1, sizeof *next);
        if (!next || !vl_tokens_expect(self, "{"))
            return false;
        while (!self->failed && !vl_tokens_accept(self, "}")) {
            if (vl_tokens_accept(self, "{")) {
                (void)vl_tokens_skip_block(self);
            } else {
                token key = vl_tokens_string(self);
                keep_key(next, key, vl_tokens_string(self));
            }
        }
    }
    return !self->failed;
}

bool vl_entity_numbers(loader *loader, const char *file, token value, size_t count, float *numbers) {
    if (!value.length)
        return true;
    struct loader quiet = {.status = VOLLEY_ERROR_FORMAT};
    tokens within = vl_tokens_open(&quiet, file, value.text, value.length);
    for (size_t i = 0; i < count; i++)
        numbers[i] = (float)vl_tokens_number(&within);
    return !within.failed || vl_io_fail(loader, file, "an entity has \"%.*s\" where it needs %zu numbers",
                                        (int)(value.length < 80 ? value.length : 80), value.text, count);
}

bool vl_entity_note_spawn(loader *loader, const char *file, const entity *entity, float eye_height) {
    float origin[3] = {0, 0, 0}, angle = 0;
    bool is_start =
        vl_token_is(entity->classname, "info_player_start") || vl_token_is(entity->classname, "info_player_deathmatch");
    if (loader->scene->has_spawn || !is_start)
        return true;
    if (!vl_entity_numbers(loader, file, entity->origin, 3, origin) ||
        !vl_entity_numbers(loader, file, entity->angle, 1, &angle))
        return false;
    vl_io_set_spawn(loader, (volley_vec3){origin[0], origin[1], origin[2] + eye_height}, angle);
    return true;
}
