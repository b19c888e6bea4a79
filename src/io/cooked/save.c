// Cooks a scene.
#include "io/cooked/format.h"

typedef struct cook {
    const volley_scene *scene;
    const volley_view *view;
    volley_object *objects;
    uintptr_t *addresses; // Of the objects' shapes, ascending and each once
    uint32_t *numbers;    // For each of those, its place in the file
    const volley_shape **shapes;
    scene_head head;
    scene_layout at;
    char *bytes; // Null while it only counts
    size_t text_bytes;
} cook;

static int by_address(const void *a, const void *b) {
    return (*(const uintptr_t *)a > *(const uintptr_t *)b) - (*(const uintptr_t *)a < *(const uintptr_t *)b);
}

static volley_object_desc object_at(const cook *self, size_t index) {
    volley_object_desc desc = {.size = sizeof desc};
    (void)volley_view_get_object(self->view, self->objects[index], &desc);
    return desc;
}

static uint32_t *number_of(const cook *self, const volley_shape *shape) {
    const uintptr_t *found =
        bsearch(&(uintptr_t){(uintptr_t)shape}, self->addresses, self->head.shape_count, sizeof *found, by_address);
    return &self->numbers[found - self->addresses];
}

// Shapes are numbered as objects first use them, so that the bytes do not depend on addresses.
static volley_status list_objects(cook *self) {
    size_t count;
    (void)volley_view_get_objects(self->view, NULL, 0, &count);
    self->objects = calloc(count + 1, sizeof *self->objects);
    self->addresses = calloc(count + 1, sizeof *self->addresses);
    self->numbers = calloc(count + 1, sizeof *self->numbers);
    self->shapes = calloc(count + 1, sizeof(const volley_shape *));
    if (!self->objects || !self->addresses || !self->numbers || !self->shapes)
        return VOLLEY_ERROR_OUT_OF_MEMORY;
    (void)volley_view_get_objects(self->view, self->objects, count, &(size_t){0});
    self->head.object_count = (uint32_t)count;
    for (size_t i = 0; i < count; i++)
        self->addresses[i] = (uintptr_t)object_at(self, i).shape;
    qsort(self->addresses, count, sizeof *self->addresses, by_address);
    for (size_t i = 0; i < count; i++)
        if (!i || self->addresses[i] != self->addresses[i - 1])
            self->addresses[self->head.shape_count++] = self->addresses[i];
    memset(self->numbers, 0xff, count * sizeof *self->numbers);
    for (uint32_t i = 0, next = 0; i < count; i++) {
        const volley_shape *shape = object_at(self, i).shape;
        if (*number_of(self, shape) == UINT32_MAX)
            self->shapes[*number_of(self, shape) = next++] = shape;
    }
    return VOLLEY_OK;
}

static void put(const cook *self, uint64_t table, size_t index, const void *record, size_t size) {
    if (self->bytes)
        memcpy(self->bytes + table + index * size, record, size);
}

static uint32_t put_text(cook *self, const char *text) {
    size_t place = self->text_bytes;
    if (!text)
        return NO_TEXT;
    put(self, self->at.texts + place, 0, text, strlen(text) + 1);
    self->text_bytes += strlen(text) + 1;
    return (uint32_t)place;
}

static void put_tables(cook *self) {
    const volley_scene *scene = self->scene;
    self->text_bytes = 0;
    for (size_t i = 0; i < self->head.object_count; i++) {
        volley_object_desc each = object_at(self, i);
        volley_object handle = self->objects[i];
        scene_object loaded = {{0, 0}};
        if (volley_scene_object(scene, handle.index).generation == handle.generation)
            loaded = ((const scene_object *)scene->objects.data)[handle.index];
        object_record made = {each.user,
                              *number_of(self, each.shape),
                              put_text(self, loaded.name),
                              (uint32_t)loaded.materials.first,
                              (uint32_t)loaded.materials.count,
                              each.position,
                              each.rotation,
                              each.scale,
                              each.velocity,
                              each.contents,
                              each.flags,
                              each.entity,
                              each.owner,
                              each.key,
                              each.density,
                              each.opacity};
        put(self, self->at.objects, i, &made, sizeof made);
    }
    for (size_t i = 0; i < scene->materials.count; i++) {
        const volley_material *each = (const volley_material *)scene->materials.data + i;
        material_record made = {put_text(self, each->name), each->surface_flags, each->contents};
        put(self, self->at.materials, i, &made, sizeof made);
    }
    for (size_t i = 0; i < scene->areas.count; i++) {
        const scene_area *each = (const scene_area *)scene->areas.data + i;
        put(self, self->at.areas, i, &(area_record){each->handle, put_text(self, each->name)}, sizeof(area_record));
    }
    for (size_t i = 0; i < scene->notes.count; i++)
        put(self, self->at.notes, i, &(uint32_t){put_text(self, volley_scene_note(scene, i))}, sizeof(uint32_t));
}

// It needs the size of the texts, and finds the others.
static volley_status put_all(cook *self) {
    self->at = layout_of(&self->head);
    size_t size, end = (size_t)self->at.end;
    volley_status status =
        volley_areas_save(self->scene->graph, self->bytes ? self->bytes + end : NULL, SIZE_MAX, &size);
    self->head.area_bytes = status ? 0 : size;
    end += (size_t)self->head.area_bytes;
    for (size_t i = 0; !status && i < self->head.shape_count; i++, end += size) {
        status = volley_shape_save(self->shapes[i], self->bytes ? self->bytes + end : NULL, SIZE_MAX, &size);
        put(self, self->at.sizes, i, &(uint64_t){size}, sizeof(uint64_t));
    }
    if (!status)
        status = volley_world_save_bvh(self->scene->world, self->bytes ? self->bytes + end : NULL, SIZE_MAX, &size);
    self->head.size = status ? 0 : end + size;
    if (status || !self->bytes)
        return status;
    put_tables(self);
    put(self, 0, 0, &self->head, sizeof self->head);
    put(self, offsetof(scene_head, checksum), 0, &(uint32_t){tables_checksum(self->bytes, self->at.end)},
        sizeof(uint32_t));
    return VOLLEY_OK;
}

static volley_status save(cook *self, void *bytes, size_t capacity, size_t *size) {
    volley_status status = list_objects(self);
    if (status)
        return status;
    put_tables(self);
    if (self->text_bytes >= NO_TEXT)
        return VOLLEY_ERROR_TOO_LARGE;
    self->head.text_bytes = (uint32_t)self->text_bytes;
    if ((status = put_all(self)))
        return status;
    *size = (size_t)self->head.size;
    self->bytes = bytes;
    return !bytes ? VOLLEY_OK : *size > capacity ? VOLLEY_ERROR_TOO_LARGE : put_all(self);
}

volley_status volley_scene_save(const volley_scene *scene, void *bytes, size_t capacity, size_t *size) {
    if (!scene || !size)
        return VOLLEY_ERROR_NULL_ARGUMENT;
    cook self = {scene, .head = {.version = SCENE_VERSION,
                                 .game = scene->game,
                                 .material_count = (uint32_t)scene->materials.count,
                                 .area_count = (uint32_t)scene->areas.count,
                                 .link_count = (uint32_t)scene->link_count,
                                 .note_count = (uint32_t)scene->notes.count,
                                 .has_spawn = scene->has_spawn,
                                 .spawn_eye = scene->spawn_eye,
                                 .spawn_facing = scene->spawn_facing}};
    memcpy(self.head.magic, SCENE_MAGIC, sizeof self.head.magic);
    volley_status status = volley_world_acquire_view(scene->world, &self.view);
    status = status ? status : save(&self, bytes, capacity, size);
    volley_view_release(self.view);
    free(self.objects);
    free(self.addresses);
    free(self.numbers);
    free(self.shapes);
    return status;
}
