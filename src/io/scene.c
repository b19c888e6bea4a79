// The public functions of libvolley_io.
#include "io/support/loader.h"
#include <assert.h>
#include <math.h>
#include <strings.h>

// libvolley's handling of sized structs is private to it, so its rules are repeated here for this library's one struct.
enum { FIRST_DESC_SIZE = offsetof(volley_scene_desc, reserved) + sizeof(uint32_t), MAX_DESC_SIZE = 4096 };
static_assert(sizeof(void *) != 8 || FIRST_DESC_SIZE == 24, "volley_scene_desc may grow only at its end");

static volley_status read_desc(volley_scene_desc *ours, const volley_scene_desc *given) {
    *ours = (volley_scene_desc){0};
    if (!given)
        return VOLLEY_OK;
    if (given->size < FIRST_DESC_SIZE || given->size > MAX_DESC_SIZE || given->size % sizeof(uint32_t))
        return VOLLEY_ERROR_STRUCT_SIZE;
    for (size_t byte = sizeof *ours; byte < given->size; byte++)
        if (((const char *)given)[byte])
            return VOLLEY_ERROR_UNKNOWN_FIELD;
    memcpy(ours, given, given->size < sizeof *ours ? given->size : sizeof *ours);
    return VOLLEY_OK;
}

// `cooked` is null for a file.
static bool load(loader *self, const char *path, const source *cooked, const volley_scene_desc *given) {
    volley_scene_desc desc;
    if (!vl_io_check(self, path, "volley_scene_desc", read_desc(&desc, given)))
        return false;
    const uint32_t known = VOLLEY_SCENE_WORLD_ONLY | VOLLEY_SCENE_NO_PATCHES | VOLLEY_SCENE_AREAS | VOLLEY_SCENE_Y_UP |
                           VOLLEY_SCENE_HIGH_QUALITY;
    if ((desc.flags & ~known) || desc.reserved || !isfinite(desc.height_scale) || !isfinite(desc.height_offset))
        return vl_io_check(self, path, "volley_scene_desc", VOLLEY_ERROR_BAD_OPTION);
    self->scene = calloc(1, sizeof *self->scene);
    if (!self->scene)
        return vl_io_check(self, path, "loading", VOLLEY_ERROR_OUT_OF_MEMORY);
    if (!vl_io_check(self, path, "creating the world", volley_world_create(desc.world, &self->scene->world)))
        return false;
    self->flags = desc.flags;
    self->y_up = desc.flags & VOLLEY_SCENE_Y_UP;
    self->heights =
        (height_options){.scale = desc.height_scale != 0 ? desc.height_scale : 1, .offset = desc.height_offset};
    self->allocator = desc.world ? desc.world->allocator : NULL;
    self->workers = desc.world ? desc.world->workers : NULL;
    self->entry = (volley_object_desc){.size = sizeof self->entry, .rotation = {0, 0, 0, 1}, .scale = {1, 1, 1}};
    return vl_io_check(self, path, "loading", volley_areas_create(self->allocator, &self->scene->graph)) &&
           (cooked ? vl_io_read_cooked(self, cooked) : vl_io_load(self, path)) &&
           vl_io_check(self, path, "its areas", volley_areas_commit(self->scene->graph)) &&
           vl_io_check(self, path, "committing", volley_world_commit(self->scene->world));
}

static volley_status make_scene(const char *path, const source *cooked, const volley_scene_desc *desc,
                                volley_scene **scene, char *message, size_t message_size) {
    loader self = {.path = path, .message = message, .message_size = message ? message_size : 0};
    if (self.message_size)
        *message = 0;
    if (!path || !scene) {
        (void)vl_io_check(&self, "volley_scene_load", "path or scene", VOLLEY_ERROR_NULL_ARGUMENT);
        return self.status;
    }
    *scene = NULL;
    // A reader looks one token ahead, so it can meet a fault after all that it needed.
    if (load(&self, path, cooked, desc) && !self.status)
        *scene = self.scene;
    else
        volley_scene_destroy(self.scene);
    return self.status;
}

volley_status volley_scene_load(const char *path, const volley_scene_desc *desc, volley_scene **scene, char *message,
                                size_t message_size) {
    return make_scene(path, NULL, desc, scene, message, message_size);
}

volley_status volley_scene_load_cooked(const void *bytes, size_t size, const volley_scene_desc *desc,
                                       volley_scene **scene, char *message, size_t message_size) {
    char name[] = "memory";
    return make_scene(bytes || !size ? name : NULL, &(source){name, (char *)bytes, size}, desc, scene, message,
                      message_size);
}

void volley_scene_destroy(volley_scene *scene) {
    if (!scene)
        return;
    volley_world_destroy(scene->world);
    for (size_t i = 0; i < scene->objects.count; i++)
        free(((scene_object *)scene->objects.data)[i].name);
    for (size_t i = 0; i < scene->notes.count; i++)
        free(((char **)scene->notes.data)[i]);
    for (size_t i = 0; i < scene->areas.count; i++)
        free(((scene_area *)scene->areas.data)[i].name);
    for (size_t i = 0; i < scene->materials.count; i++)
        free((char *)((volley_material *)scene->materials.data)[i].name);
    free(scene->materials.data);
    volley_areas_destroy(scene->graph);
    free(scene->areas.data);
    free(scene->objects.data);
    free(scene->notes.data);
    free(scene);
}

volley_world *volley_scene_world(const volley_scene *scene) {
    return scene ? scene->world : NULL;
}
size_t volley_scene_object_count(const volley_scene *scene) {
    return scene ? scene->objects.count : 0;
}

volley_object volley_scene_object(const volley_scene *scene, uint32_t index) {
    return index < volley_scene_object_count(scene) ? ((const scene_object *)scene->objects.data)[index].handle
                                                    : (volley_object){0, 0};
}

const char *volley_scene_object_name(const volley_scene *scene, uint32_t index) {
    return index < volley_scene_object_count(scene) ? ((const scene_object *)scene->objects.data)[index].name : NULL;
}

const volley_material *volley_scene_material(const volley_scene *scene, uint32_t index, uint32_t material) {
    if (index >= volley_scene_object_count(scene))
        return NULL;
    material_table table = ((const scene_object *)scene->objects.data)[index].materials;
    return material < table.count ? (const volley_material *)scene->materials.data + table.first + material : NULL;
}

volley_areas *volley_scene_areas(const volley_scene *scene) {
    return scene ? scene->graph : NULL;
}
size_t volley_scene_area_count(const volley_scene *scene) {
    return scene ? scene->areas.count : 0;
}

size_t volley_scene_link_count(const volley_scene *scene) {
    return scene ? scene->link_count : 0;
}

const char *volley_scene_area_name(const volley_scene *scene, uint32_t index) {
    return index < volley_scene_area_count(scene) ? ((const scene_area *)scene->areas.data)[index].name : NULL;
}

const char *volley_scene_note(const volley_scene *scene, size_t index) {
    return scene && index < scene->notes.count ? ((char **)scene->notes.data)[index] : NULL;
}

bool volley_scene_spawn(const volley_scene *scene, volley_vec3 *eye, volley_vec3 *facing) {
    if (!scene || !scene->has_spawn || !eye || !facing)
        return false;
    *eye = scene->spawn_eye;
    *facing = scene->spawn_facing;
    return true;
}

uint32_t volley_scene_contents_bits(const volley_scene *scene, const char *name) {
    return scene && name ? vl_io_contents_bits(scene->game, name, strlen(name)) : 0;
}
