// The entities of Quake 3 levels and .map files.
#ifndef VOLLEY_IO_ID_TECH_ENTITIES_H
#define VOLLEY_IO_ID_TECH_ENTITIES_H

#include "io/support/tokens.h"

// The keys that matter to collision.
typedef struct entity {
    token classname, model, name, origin, angle, rotation, movedir, solid, hide, inline_flag, height, lip;
    token clip_model, no_clip_model, clip_contents, mins, maxs, size;
    tokens body; // From just after its opening brace
    bool has_primitives;
} entity;

// Appends every entity up to the end of the text to a list of `entity`. Brushes and patches are skipped.
bool vl_tokens_entities(tokens *self, list *entities);

// Reads the numbers in a key's value as the engines' sscanf does: up to the first that is missing or is no number.
// The rest stay as they are.
void vl_entity_numbers(token value, size_t count, float *numbers);

static inline float entity_number(token value, float fallback) {
    vl_entity_numbers(value, 1, &fallback);
    return fallback;
}

static inline volley_vec3 entity_vector(token value) {
    float numbers[3] = {0, 0, 0};
    vl_entity_numbers(value, 3, numbers);
    return (volley_vec3){numbers[0], numbers[1], numbers[2]};
}

// How far below its place in the editor an entity rests. A lift is drawn at the top of its way.
float vl_entity_drop(const entity *entity, float model_height);

// Notes the first player start as the scene's spawn, with the eye this far above its origin.
void vl_entity_note_spawn(loader *loader, const entity *entity, float eye_height);

#endif
