// The lumps of a Quake 3 level. Every read is checked against its lump.
#ifndef VOLLEY_IO_ID_TECH_BSP_H
#define VOLLEY_IO_ID_TECH_BSP_H

#include "io/support/loader.h"

typedef enum lump_kind {
    LUMP_ENTITIES,
    LUMP_SHADERS,
    LUMP_PLANES,
    LUMP_NODES,
    LUMP_LEAVES,
    LUMP_MODELS = 7,
    LUMP_BRUSHES,
    LUMP_SIDES,
    LUMP_VERTICES,
    LUMP_SURFACES = 13,
    LUMP_VISIBILITY = 16,
    LUMP_COUNT
} lump_kind;

typedef struct lump {
    const char *data;
    size_t count, record_bytes;
} lump;

typedef struct bsp {
    loader *loader;
    const char *name;
    lump lumps[LUMP_COUNT];
} bsp;

// Fails unless the lump has the records from `first` on. `user` names what refers to them.
bool vl_bsp_has(const bsp *level, lump_kind kind, int64_t first, int64_t count, const char *user, size_t user_index);

// Copies `bytes` from word `word` of a record that the lump is known to have.
static inline void bsp_read(const bsp *level, lump_kind kind, size_t index, size_t word, void *value, size_t bytes) {
    // NOLINTNEXTLINE(clang-analyzer-core.NonNullParamChecker): reading the header sets every lump
    memcpy(value, level->lumps[kind].data + index * level->lumps[kind].record_bytes + 4 * word, bytes);
}

static inline int32_t bsp_word(const bsp *level, lump_kind kind, size_t index, size_t word) {
    int32_t value;
    bsp_read(level, kind, index, word, &value, sizeof value);
    return value;
}

// How one model is added.
typedef struct bsp_model {
    size_t index;
    const affine *place;
    const char *name;
    uint32_t contents; // In place of its shaders', unless 0
} bsp_model;

static inline uint32_t bsp_contents(const bsp *level, const bsp_model *model, int32_t shader) {
    return model->contents ? model->contents : (uint32_t)bsp_word(level, LUMP_SHADERS, (size_t)shader, 17);
}

bool vl_bsp_add_patches(const bsp *level, const bsp_model *model);

// Visibility takes memory by the square of this.
enum { MAX_CLUSTERS = 16384 };
bool vl_bsp_add_clusters(const bsp *level);

#endif
