// Quake 3 levels: the world's brushes, and the models that entities place. A hit's material is the index of a shader:
// that of the brush's side, or of the patch.
#include "io/id_tech/bsp.h"
#include "io/id_tech/entities.h"
#include <stdio.h>

enum { HEADER_BYTES = 8 + 8 * LUMP_COUNT, TRIGGER = 0x40000000, EYE_HEIGHT = 26 };

static const struct {
    const char *name;
    size_t record_bytes;
} lump_facts[LUMP_COUNT] = {{"entities", 1},  {"shaders", 72},      {"planes", 16},      {"nodes", 36},
                            {"leaves", 48},   {"leaf surfaces", 4}, {"leaf brushes", 4}, {"models", 40},
                            {"brushes", 12},  {"brush sides", 8},   {"vertices", 44},    {"indices", 1},
                            {"fogs", 1},      {"surfaces", 104},    {"lightmaps", 1},    {"light grid", 1},
                            {"visibility", 1}};

bool vl_bsp_has(const bsp *level, lump_kind kind, int64_t first, int64_t count, const char *user, size_t user_index) {
    if (count == 0 || (first >= 0 && count > 0 && (uint64_t)(first + count) <= level->lumps[kind].count))
        return true;
    return vl_io_fail(level->loader, level->name, "%s %zu names %lld of the %s from number %lld, but there are %zu",
                      user, user_index, (long long)count, lump_facts[kind].name, (long long)first,
                      level->lumps[kind].count);
}

static bool read_header(bsp *level, const source *file) {
    int32_t header[HEADER_BYTES / 4];
    if (file->size >= 4 && memcmp(file->data, "IBSP", 4) != 0)
        return vl_io_fail(level->loader, file->name, "it is not a Quake 3 level: it does not start with IBSP");
    if (file->size < HEADER_BYTES)
        return vl_io_fail(level->loader, file->name, "it is cut short within its header");
    memcpy(header, file->data, sizeof header);
    if (header[1] != 46)
        return vl_io_fail(level->loader, file->name, "it has BSP version %d, and only Quake 3's version 46 is read",
                          header[1]);
    for (size_t kind = 0; kind < LUMP_COUNT; kind++) {
        size_t offset = (uint32_t)header[2 + 2 * kind], bytes = (uint32_t)header[3 + 2 * kind];
        if (bytes && (uint64_t)offset + bytes > file->size)
            return vl_io_fail(level->loader, file->name,
                              "it is cut short: the lump of %s ends past the file's %zu bytes", lump_facts[kind].name,
                              file->size);
        if (bytes % lump_facts[kind].record_bytes)
            return vl_io_fail(level->loader, file->name, "the lump of %s is not a whole number of records",
                              lump_facts[kind].name);
        level->lumps[kind] = (lump){file->data + (bytes ? offset : 0), bytes / lump_facts[kind].record_bytes,
                                    lump_facts[kind].record_bytes};
    }
    return level->lumps[LUMP_MODELS].count || vl_io_fail(level->loader, file->name, "it has no world model");
}

static bool read_shaders(const bsp *level) {
    enum { NAME_BYTES = 64 };
    loader *self = level->loader;
    const lump *shaders = &level->lumps[LUMP_SHADERS];
    self->materials = (material_table){self->scene->materials.count, shaders->count};
    volley_material *materials = vl_io_append(self, &self->scene->materials, shaders->count, sizeof *materials);
    for (size_t i = 0; materials && i < shaders->count; i++) {
        materials[i] = (volley_material){strndup(shaders->data + i * shaders->record_bytes, NAME_BYTES),
                                         (uint32_t)bsp_word(level, LUMP_SHADERS, i, 16),
                                         (uint32_t)bsp_word(level, LUMP_SHADERS, i, 17)};
        if (!materials[i].name)
            return vl_io_out_of_memory(self, level->name);
    }
    return materials != NULL;
}

static bool read_brush(const bsp *level, const bsp_model *model, size_t index, list *planes, list *materials,
                       volley_brush *brush) {
    int32_t first = bsp_word(level, LUMP_BRUSHES, index, 0), count = bsp_word(level, LUMP_BRUSHES, index, 1),
            shader = bsp_word(level, LUMP_BRUSHES, index, 2);
    if (!vl_bsp_has(level, LUMP_SIDES, first, count, "brush", index) ||
        !vl_bsp_has(level, LUMP_SHADERS, shader, 1, "brush", index))
        return false;
    if (count > VOLLEY_MAX_HULL_PLANES || planes->count + (size_t)count > level->lumps[LUMP_SIDES].count)
        return vl_io_fail(level->loader, level->name, "brush %zu has more than %d sides, or shares sides with another",
                          index, VOLLEY_MAX_HULL_PLANES);
    *brush =
        (volley_brush){(uint32_t)planes->count, (uint32_t)count, bsp_contents(level, model, shader), (uint32_t)shader};
    volley_plane *next = vl_io_append(level->loader, planes, (size_t)count, sizeof *next);
    uint32_t *material = vl_io_append(level->loader, materials, (size_t)count, sizeof *material);
    for (size_t side = (size_t)first; next && material && side < (size_t)first + (size_t)count; side++) {
        int32_t plane = bsp_word(level, LUMP_SIDES, side, 0);
        if (!vl_bsp_has(level, LUMP_PLANES, plane, 1, "brush side", side))
            return false;
        bsp_read(level, LUMP_PLANES, (size_t)plane, 0, next++, sizeof *next);
        // Some compilers give the sides that they add as bevels no shader.
        uint32_t own = (uint32_t)bsp_word(level, LUMP_SIDES, side, 1);
        *material++ = own < level->lumps[LUMP_SHADERS].count ? own : (uint32_t)shader;
    }
    return next && material;
}

static bool add_model(const bsp *level, const bsp_model *model) {
    loader *self = level->loader;
    int32_t first = bsp_word(level, LUMP_MODELS, model->index, 8),
            count = bsp_word(level, LUMP_MODELS, model->index, 9);
    list planes = {0}, materials = {0}, brushes = {0};
    bool done = vl_bsp_has(level, LUMP_BRUSHES, first, count, "model", model->index) &&
                vl_io_append(self, &brushes, (size_t)count, sizeof(volley_brush));
    for (size_t i = 0; done && i < brushes.count; i++)
        done = read_brush(level, model, (size_t)first + i, &planes, &materials, (volley_brush *)brushes.data + i);
    if (done) {
        volley_brushes_desc desc = {sizeof desc,   planes.data,
                                    planes.count,  {brushes.data, sizeof(volley_brush)},
                                    brushes.count, {materials.data, sizeof(uint32_t)}};
        volley_shape *shape;
        volley_status status = volley_shape_create_brushes(self->allocator, &desc, &shape);
        done = vl_io_add_shape(self, level->name, status, shape, model->place, model->name,
                               model->index == 0 ? VOLLEY_OBJECT_LEVEL : 0);
    }
    free(planes.data);
    free(materials.data);
    free(brushes.data);
    return done && ((self->flags & VOLLEY_SCENE_NO_PATCHES) || vl_bsp_add_patches(level, model));
}

// The game makes a trigger's model a trigger, whatever its shaders say.
static bool add_entity(const bsp *level, const entity *entity, size_t number, bool *placed) {
    vl_entity_note_spawn(level->loader, entity, EYE_HEIGHT);
    if ((level->loader->flags & VOLLEY_SCENE_WORLD_ONLY) || !vl_token_starts_with(entity->model, "*"))
        return true;
    float index = entity_number((token){entity->model.text + 1, entity->model.length - 1, false}, -1);
    if (!vl_bsp_has(level, LUMP_MODELS, index >= 0 && index < 1e9f ? (int64_t)index : -1, 1, "entity", number))
        return false;
    if (placed[(size_t)index])
        return vl_io_note(level->loader, level->name, "skipped entity %zu: model %zu is placed already", number,
                          (size_t)index);
    placed[(size_t)index] = true;
    char name[96];
    (void)snprintf(name, sizeof name, "%.*s*%zu", (int)(entity->classname.length < 64 ? entity->classname.length : 64),
                   entity->classname.text ? entity->classname.text : "", (size_t)index);
    volley_bounds bounds;
    bsp_read(level, LUMP_MODELS, (size_t)index, 0, &bounds, sizeof bounds);
    affine place = vl_io_shift(entity_vector(entity->origin));
    // The engine spreads a model's bounds by a unit each way.
    place.rows[2][3] -= vl_entity_drop(entity, bounds.max.z - bounds.min.z + 2);
    return add_model(level, &(bsp_model){(size_t)index, &place, name,
                                         vl_token_starts_with(entity->classname, "trigger_") ? TRIGGER : 0});
}

bool vl_io_read_bsp(loader *self, const source *file) {
    bsp level = {.loader = self, .name = file->name};
    if (!read_header(&level, file) || !read_shaders(&level) || !add_model(&level, &(bsp_model){0, NULL, NULL, 0}))
        return false;
    self->scene->game = GAME_QUAKE3;
    const lump *text = &level.lumps[LUMP_ENTITIES];
    tokens tokens = vl_tokens_open(self, file->name, text->data, strnlen(text->data, text->count));
    list entities = {0}, models = {0};
    bool *placed = vl_io_append(self, &models, level.lumps[LUMP_MODELS].count, sizeof *placed);
    bool done = placed && vl_tokens_entities(&tokens, &entities);
    if (done)
        placed[0] = true;
    for (size_t i = 0; done && i < entities.count; i++)
        done = add_entity(&level, (const entity *)entities.data + i, i, placed);
    free(entities.data);
    free(models.data);
    self->materials = (material_table){0};
    return done && (!(self->flags & VOLLEY_SCENE_AREAS) || vl_bsp_add_clusters(&level));
}
