// The parts of the reader of scene files. `where` names the JSON value in messages.
#ifndef VOLLEY_IO_SCENE_SCENE_FILE_H
#define VOLLEY_IO_SCENE_SCENE_FILE_H

#include "io/support/loader.h"
#include <jansson.h>

typedef struct scene_file {
    loader *loader;
    const char *name;
    char where[96];
    bool y_up;
    json_t *loaded[2]; // By whether it has y up: for each path, the range of its additions
} scene_file;

// Fails with a message that names the first key that is not among `known`, which ends with null.
bool vl_json_check_keys(scene_file *file, json_t *object, const char *const *known);

// An array of exactly `count` numbers within the range of coordinates; or with a count of 0, one bare number.
bool vl_json_numbers(scene_file *file, const char *key, const json_t *value, size_t count, float *numbers);
bool vl_json_whole_number(scene_file *file, const char *key, const json_t *value, uint32_t *number);

// Appends an array of [x, y, z] to a list of volley_vec3, and stands them upright.
bool vl_json_points(scene_file *file, const char *key, const json_t *value, list *points);

// Either may be null.
bool vl_json_load_areas(scene_file *file, const json_t *areas, const json_t *links);

// Loads the shape under `key` of the current entry.
bool vl_json_load_shape(scene_file *file, const char *key, json_t *value);

#endif
