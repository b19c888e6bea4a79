// Messages, notes, and adding objects to the scene.
#include "io/support/loader.h"
#include <stdarg.h>
#include <stdio.h>

enum { TEXT_BYTES = 1024 };

#ifdef __GNUC__
__attribute__((format(printf, 4, 0)))
#endif
static void
describe(char *text, size_t size, const char *file, const char *format, va_list arguments) {
    size_t used = (size_t)snprintf(text, size, "%s: ", file);
    if (used < size)
        // NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized): both callers start it
        (void)vsnprintf(text + used, size - used, format, arguments);
}

bool vl_io_fail(loader *self, const char *file, const char *format, ...) {
    if (self->status)
        return false;
    self->status = VOLLEY_ERROR_FORMAT;
    va_list arguments;
    va_start(arguments, format);
    describe(self->message, self->message_size, file, format, arguments);
    va_end(arguments);
    return false;
}

bool vl_io_check(loader *self, const char *file, const char *what, volley_status status) {
    if (status && !self->status) {
        (void)vl_io_fail(self, file, "%s: %s", what, volley_status_message(status));
        self->status = status;
    }
    return !status;
}

bool vl_io_out_of_memory(loader *self, const char *file) {
    return vl_io_check(self, file, "loading", VOLLEY_ERROR_OUT_OF_MEMORY);
}

void *vl_io_append(loader *self, list *list, size_t count, size_t element_size) {
    if (!list->data || count > list->capacity - list->count) {
        size_t capacity = list->count + count + list->count / 2 + 16;
        void *data = count < SIZE_MAX / 4 / element_size ? realloc(list->data, capacity * element_size) : NULL;
        if (!data) {
            (void)vl_io_out_of_memory(self, self->path);
            return NULL;
        }
        list->data = data;
        list->capacity = capacity;
    }
    list->count += count;
    return memset((char *)list->data + (list->count - count) * element_size, 0, count * element_size);
}

static bool keep_text(loader *self, const char *file, const char *text, char **kept) {
    *kept = strdup(text);
    return vl_io_check(self, file, "loading", *kept ? VOLLEY_OK : VOLLEY_ERROR_OUT_OF_MEMORY);
}

bool vl_io_note(loader *self, const char *file, const char *format, ...) {
    char text[TEXT_BYTES];
    va_list arguments;
    va_start(arguments, format);
    describe(text, sizeof text, file, format, arguments);
    va_end(arguments);
    char **note = vl_io_append(self, &self->scene->notes, 1, sizeof *note);
    return note && keep_text(self, file, text, note);
}

static void name_object(const loader *self, const char *name, char label[TEXT_BYTES]) {
    if (name)
        (void)snprintf(label, TEXT_BYTES, "object \"%s\"", name);
    else
        (void)snprintf(label, TEXT_BYTES, "object %zu",
                       self->in_scene_file ? self->entry.key : self->scene->objects.count);
}

bool vl_io_add_object(loader *self, const char *file, volley_shape *shape, const affine *place, const char *name,
                      uint32_t flags) {
    volley_scene *scene = self->scene;
    volley_object_desc desc = self->entry;
    char label[TEXT_BYTES];
    if (self->records) {
        addition *record = vl_io_append(self, &self->additions, 1, sizeof *record);
        if (!record)
            return false;
        *record = (addition){shape, place ? *place : record->place, place != NULL, NULL, flags, self->materials};
        if (name && !keep_text(self, file, name, &record->name))
            return false;
    }
    name = self->entry_name ? self->entry_name : name && *name ? name : NULL;
    name_object(self, name, label);
    if (place && !vl_io_compose(&self->entry, place, &desc))
        return vl_io_fail(self, file, "%s is rotated and scaled unevenly, or scaled past the limits", label);
    desc.shape = shape;
    desc.flags = flags;
    desc.key = self->in_scene_file ? self->entry.key : (uint32_t)scene->objects.count;
    scene_object *added = vl_io_append(self, &scene->objects, 1, sizeof *added);
    if (!added || !vl_io_check(self, file, label, volley_world_add(scene->world, &desc, &added->handle)))
        return false;
    added->materials = self->materials;
    // In a description, no contents means the default.
    if (self->entry_has_contents && !desc.contents &&
        !vl_io_check(self, file, label,
                     volley_edits_set_contents(volley_world_edits(scene->world), 1, VOLLEY_REPEAT(&added->handle),
                                               VOLLEY_REPEAT(&desc.contents))))
        return false;
    return !name || keep_text(self, file, name, &added->name);
}

bool vl_io_add_area(loader *self, const char *file, const volley_area_desc *desc, const char *name) {
    char label[TEXT_BYTES];
    if (name)
        (void)snprintf(label, sizeof label, "area \"%s\"", name);
    else
        (void)snprintf(label, sizeof label, "area %zu", self->scene->areas.count);
    scene_area *added = vl_io_append(self, &self->scene->areas, 1, sizeof *added);
    volley_status status =
        added ? volley_areas_add(self->scene->graph, desc, &added->handle) : VOLLEY_ERROR_OUT_OF_MEMORY;
    if (status == VOLLEY_ERROR_FLAT_HULL)
        return vl_io_fail(self, file, "%s has no volume: each of \"min\" must be below \"max\"", label);
    return vl_io_check(self, file, label, status) && (!name || keep_text(self, file, name, &added->name));
}

bool vl_io_add_link(loader *self, const char *file, const char *kind, size_t number, const volley_link_desc *desc) {
    const scene_area *areas = self->scene->areas.data;
    const char *from = areas[desc->from.index].name, *to = areas[desc->to.index].name;
    char label[TEXT_BYTES];
    if (from && to)
        (void)snprintf(label, sizeof label, "%s %zu, from \"%s\" to \"%s\"", kind, number, from, to);
    else
        (void)snprintf(label, sizeof label, "%s %zu", kind, number);
    self->scene->link_count++;
    return vl_io_check(self, file, label, volley_areas_link(self->scene->graph, desc, NULL));
}

bool vl_io_add_shape(loader *self, const char *file, volley_status status, volley_shape *shape, const affine *place,
                     const char *name, uint32_t flags) {
    char label[TEXT_BYTES];
    volley_shape_info info = {.size = sizeof info};
    name_object(self, self->entry_name ? self->entry_name : name, label);
    if (!vl_io_check(self, file, label, status ? status : volley_shape_get_info(shape, &info)))
        return false;
    bool added = (!info.dropped_count ||
                  vl_io_note(self, file, "%s: dropped %zu %s", label, info.dropped_count,
                             info.kind == VOLLEY_SHAPE_BRUSHES ? "empty or open brushes" : "triangles with no area")) &&
                 (!info.primitive_count || vl_io_add_object(self, file, shape, place, name, flags));
    volley_shape_release(shape);
    return added;
}

volley_status vl_io_create_mesh(const loader *self, const volley_mesh_desc *desc, volley_shape **shape) {
    volley_mesh_desc full = *desc;
    full.workers = self->workers;
    full.quality = self->flags & VOLLEY_SCENE_HIGH_QUALITY ? VOLLEY_BUILD_HIGH : VOLLEY_BUILD_DEFAULT;
    return volley_shape_create_mesh(self->allocator, &full, shape);
}
