// Loads a cooked scene.
#include "io/cooked/format.h"

typedef struct cooked_scene {
    loader *loader;
    const source *file;
    scene_head head;
    scene_layout at;
    list shapes; // volley_shape *
    uint64_t bvh_at;
} cooked_scene;

static bool check(const cooked_scene *self, volley_status status) {
    return vl_io_check(self->loader, self->file->name, "cooked scene", status);
}

static bool expect(const cooked_scene *self, bool condition) {
    return check(self, condition ? VOLLEY_OK : VOLLEY_ERROR_FORMAT);
}

static volley_status read_head(cooked_scene *self) {
    const source *file = self->file;
    scene_head *head = &self->head;
    if (file->size && memcmp(file->data, SCENE_MAGIC, file->size < 8 ? file->size : 8) != 0)
        return VOLLEY_ERROR_FORMAT;
    if (file->size < sizeof *head)
        return VOLLEY_ERROR_CUT_SHORT;
    memcpy(head, file->data, sizeof *head);
    if (!head->version || head->version > SCENE_VERSION)
        return head->version ? VOLLEY_ERROR_NEWER_FORMAT : VOLLEY_ERROR_FORMAT;
    if (head->size > file->size)
        return VOLLEY_ERROR_CUT_SHORT;
    self->at = layout_of(head);
    if (self->at.end > head->size || head->checksum != tables_checksum(file->data, self->at.end))
        return VOLLEY_ERROR_CHECKSUM;
    bool ends_texts = !head->text_bytes || !file->data[self->at.end - 1];
    return ends_texts && head->game <= GAME_ID_TECH_4 && head->area_bytes <= head->size - self->at.end
               ? VOLLEY_OK
               : VOLLEY_ERROR_FORMAT;
}

static void get(const cooked_scene *self, uint64_t table, size_t index, void *record, size_t size) {
    memcpy(record, self->file->data + table + index * size, size);
}

static bool get_text(const cooked_scene *self, uint32_t place, char **text) {
    return place == NO_TEXT || (expect(self, place < self->head.text_bytes) &&
                                ((*text = strdup(self->file->data + self->at.texts + place)) ||
                                 vl_io_out_of_memory(self->loader, self->file->name)));
}

static bool read_shapes(cooked_scene *self) {
    volley_shape **shapes = vl_io_append(self->loader, &self->shapes, self->head.shape_count, sizeof(volley_shape *));
    uint64_t at = self->at.end + self->head.area_bytes, size;
    for (size_t i = 0; shapes && i < self->head.shape_count; i++, at += size) {
        get(self, self->at.sizes, i, &size, sizeof size);
        if (!expect(self, size <= self->head.size - at) ||
            !check(self, volley_shape_load(self->loader->allocator, self->file->data + at, (size_t)size, &shapes[i])))
            return false;
    }
    self->bvh_at = at;
    return shapes && expect(self, self->head.version > 1 || at == self->head.size);
}

static bool read_object(const cooked_scene *self, size_t index, scene_object *added) {
    volley_world *world = self->loader->scene->world;
    object_record each;
    get(self, self->at.objects, index, &each, sizeof each);
    if (!expect(self, each.shape < self->head.shape_count &&
                          (uint64_t)each.first_material + each.material_count <= self->head.material_count))
        return false;
    volley_object_desc desc = {sizeof desc,   ((volley_shape **)self->shapes.data)[each.shape],
                               each.position, each.rotation,
                               each.scale,    each.velocity,
                               each.contents, each.flags,
                               each.entity,   each.owner,
                               each.key,      each.user,
                               each.density,  each.opacity};
    added->materials = (material_table){each.first_material, each.material_count};
    // In a description, no contents means the default.
    return check(self, volley_world_add(world, &desc, &added->handle)) &&
           (each.contents ||
            check(self, volley_edits_set_contents(volley_world_edits(world), 1, VOLLEY_REPEAT(&added->handle),
                                                  VOLLEY_REPEAT(&each.contents)))) &&
           get_text(self, each.name, &added->name);
}

static bool read_tables(const cooked_scene *self) {
    volley_scene *scene = self->loader->scene;
    scene_object *objects = vl_io_append(self->loader, &scene->objects, self->head.object_count, sizeof *objects);
    volley_material *materials =
        vl_io_append(self->loader, &scene->materials, self->head.material_count, sizeof *materials);
    scene_area *areas = vl_io_append(self->loader, &scene->areas, self->head.area_count, sizeof *areas);
    char **notes = vl_io_append(self->loader, &scene->notes, self->head.note_count, sizeof *notes);
    bool done = objects && materials && areas && notes;
    for (size_t i = 0; done && i < self->head.object_count; i++)
        done = read_object(self, i, &objects[i]);
    for (size_t i = 0; done && i < self->head.material_count; i++) {
        material_record each;
        char *name = NULL;
        get(self, self->at.materials, i, &each, sizeof each);
        done = expect(self, each.name != NO_TEXT) && get_text(self, each.name, &name);
        materials[i] = (volley_material){name, each.surface_flags, each.contents};
    }
    for (size_t i = 0; done && i < self->head.area_count; i++) {
        area_record each;
        get(self, self->at.areas, i, &each, sizeof each);
        areas[i].handle = each.handle;
        done = get_text(self, each.name, &areas[i].name);
    }
    for (size_t i = 0; done && i < self->head.note_count; i++) {
        uint32_t place;
        get(self, self->at.notes, i, &place, sizeof place);
        done = get_text(self, place, &notes[i]);
    }
    return done;
}

bool vl_io_read_cooked(loader *loader, const source *file) {
    volley_scene *scene = loader->scene;
    if (loader->in_scene_file)
        return vl_io_fail(loader, file->name, "a cooked scene cannot be part of a scene file; cook that file instead");
    if (loader->flags & (VOLLEY_SCENE_WORLD_ONLY | VOLLEY_SCENE_NO_PATCHES | VOLLEY_SCENE_Y_UP))
        return vl_io_fail(loader, file->name,
                          "it is cooked, so what to leave out and which way is up were settled then");
    cooked_scene self = {loader, file};
    if (!check(&self, read_head(&self)))
        return false;
    volley_areas_destroy(scene->graph);
    bool done =
        check(&self, volley_areas_load(loader->allocator, file->data + self.at.end, (size_t)self.head.area_bytes,
                                       &scene->graph)) &&
        read_shapes(&self) && read_tables(&self) &&
        (self.head.version == 1 || check(&self, volley_world_commit_with_bvh(scene->world, file->data + self.bvh_at,
                                                                             (size_t)(self.head.size - self.bvh_at))));
    for (size_t i = 0; i < self.shapes.count; i++)
        volley_shape_release(((volley_shape **)self.shapes.data)[i]);
    free(self.shapes.data);
    scene->game = (game)self.head.game;
    scene->link_count = self.head.link_count;
    scene->has_spawn = self.head.has_spawn;
    scene->spawn_eye = self.head.spawn_eye;
    scene->spawn_facing = self.head.spawn_facing;
    return done;
}
