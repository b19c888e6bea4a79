// A list of edits is a string of runs. Each run is a header and then edits of one kind.
#ifndef VOLLEY_WORLD_EDITS_H
#define VOLLEY_WORLD_EDITS_H

#include "world/object.h"
#include <volley/edits.h>

typedef enum edit_kind {
    EDIT_ADD,
    EDIT_REMOVE,
    EDIT_POSE,
    EDIT_POSITION,
    EDIT_ROTATION,
    EDIT_SCALE,
    EDIT_SHAPE,
    EDIT_CONTENTS,
    EDIT_ENABLED,
    EDIT_FLAGS,
    EDIT_VELOCITY,
    // No box or speed depends on the rest.
    EDIT_OWNER,
    EDIT_ENTITY,
    EDIT_USER,
    EDIT_DENSITY,
    EDIT_OPACITY,
    EDIT_KINDS
} edit_kind;

// Only as much of an edit is stored as its kind uses.
typedef struct edit {
    volley_object object;
    union {
        volley_object_desc added;
        struct {
            volley_vec3 vector; // A position, scale or velocity
            volley_quat rotation;
        };
        volley_shape *shape;
        uint64_t user;
        uint32_t number;
        float amount; // A density or an opacity
        bool enabled;
    };
} edit;

typedef struct edit_run {
    uint32_t kind, count;
} edit_run;

static inline size_t edit_bytes(uint32_t kind) {
    size_t value = kind == EDIT_ADD                             ? sizeof(volley_object_desc)
                   : kind == EDIT_POSE || kind == EDIT_ROTATION ? 32
                   : kind == EDIT_REMOVE                        ? 0
                                                                : 16;
    return sizeof(volley_object) + value;
}

static inline edit *edit_at(edit_run *run, size_t index) {
    return (edit *)((char *)(run + 1) + index * edit_bytes(run->kind));
}

struct volley_edits {
    volley_world *world;
    buffer runs;
    size_t used, last_run; // Offsets in bytes
    size_t failed_at;
    bool changes_shapes;
};

// Null after the last run. Start with null.
static inline edit_run *next_run(const volley_edits *edits, edit_run *run) {
    char *next = run ? (char *)edit_at(run, run->count) : edits->runs.data;
    return edits->used && next < (char *)edits->runs.data + edits->used ? (edit_run *)next : NULL;
}

static inline bool is_uneven(volley_vec3 scale) {
    return fabsf(scale.x) != fabsf(scale.y) || fabsf(scale.x) != fabsf(scale.z);
}

static inline uint32_t translucent_flag(const cold_data *object) {
    return object->density > 0 || object->opacity > 0 ? OBJECT_TRANSLUCENT : 0;
}

// Checks a description of an object, and copies it with its defaults filled in.
volley_status vl_read_object_desc(volley_object_desc *ours, const void *theirs);

// Fills an object's hot and cold data from such a description.
void vl_fill_object(const volley_object_desc *desc, uint32_t generation, hot_data *hot, cold_data *cold);

// Empties a list whose edits have been applied, so that its shapes and handles now belong to the world.
void vl_edits_forget(volley_edits *edits);

#endif
