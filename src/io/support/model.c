// Builds models, and adds them to the scene. A surface with several uses is one shape at several poses; any other has
// its place worked into its vertices, which keeps seams exact.
#include "io/support/model.h"

bool vl_model_cut_short(const mesh_model *self) {
    return vl_io_fail(self->loader, self->file, "it is cut short, or holds less than its counts say");
}

bool vl_model_nested_too_deeply(const mesh_model *self) {
    return vl_io_fail(self->loader, self->file, "it is nested deeper than the limit of %d", MAX_NESTING);
}

surface *vl_model_add_surface(mesh_model *self, uint32_t material) {
    surface *added = vl_io_append(self->loader, &self->surfaces, 1, sizeof *added);
    if (added)
        added->material = material;
    return added;
}

bool vl_model_use(mesh_model *self, size_t surface, uint64_t order, token name, const affine *place) {
    if (self->uses.count == VOLLEY_MAX_OBJECTS)
        return vl_io_fail(self->loader, self->file, "it has more objects than the limit of %d", VOLLEY_MAX_OBJECTS);
    surface_use *added = vl_io_append(self->loader, &self->uses, 1, sizeof *added);
    if (!added)
        return false;
    *added = (surface_use){surface, order, name.length ? strndup(name.text, name.length) : NULL,
                           place ? *place : vl_io_shift((volley_vec3){0, 0, 0})};
    return added->name || !name.length || vl_io_out_of_memory(self->loader, self->file);
}

surface *vl_model_add_part(mesh_model *self, uint32_t material, token name) {
    return vl_model_use(self, self->surfaces.count, 0, name, NULL) ? vl_model_add_surface(self, material) : NULL;
}

uint32_t *vl_faces_append(loader *loader, face_set *self, size_t count) {
    face *added = vl_io_append(loader, &self->faces, 1, sizeof *added);
    if (!added)
        return NULL;
    *added = (face){self->corners.count, count, 0};
    return vl_io_append(loader, &self->corners, count, sizeof(uint32_t));
}

static int by_material(const void *a, const void *b) {
    const face *first = a, *second = b;
    return first->material != second->material ? ORDER(first->material, second->material)
                                               : ORDER(first->first, second->first);
}

bool vl_model_add_faces(mesh_model *self, face_set *set, token name) {
    face *faces = set->faces.data;
    surface *to = NULL;
    if (faces)
        qsort(faces, set->faces.count, sizeof *faces, by_material);
    for (size_t i = 0; faces && i < set->faces.count; i++) {
        if (!to || to->material != faces[i].material)
            to = vl_model_add_part(self, faces[i].material, name);
        if (!to || !vl_model_add_face(self, to, &set->points, (const uint32_t *)set->corners.data + faces[i].first,
                                      faces[i].count))
            return false;
    }
    set->points.count = set->corners.count = set->faces.count = 0;
    return true;
}

void vl_faces_free(face_set *self) {
    free(self->points.data);
    free(self->corners.data);
    free(self->faces.data);
}

// With `place`, the vertices are moved there, and a mirror's triangles are turned so that the front stays in front.
static volley_status make_shape(const mesh_model *self, const surface *from, const affine *place,
                                volley_shape **shape) {
    const volley_vec3 *corners = from->corners.data;
    volley_vec3 *moved = place ? vl_io_append(self->loader, &(list){0}, from->corners.count, sizeof *moved) : NULL;
    if (place && !moved)
        return VOLLEY_ERROR_OUT_OF_MEMORY;
    bool mirrors = place && vl_io_determinant(place) < 0;
    for (size_t i = 0; place && i < from->corners.count; i++)
        moved[i] = vl_io_transform(place, corners[mirrors ? i + 2 - i % 3 * 2 : i]);
    volley_mesh_desc desc = {.size = sizeof desc,
                             .vertices = {place ? moved : corners, sizeof *corners},
                             .vertex_count = from->corners.count,
                             .materials = VOLLEY_REPEAT(&from->material)};
    volley_status status = vl_io_create_mesh(self->loader, &desc, shape);
    free(moved);
    return status;
}

// What has y up and is left-handed is stood upright by a mirror, as id's engines do.
static affine root_place(const mesh_model *self) {
    affine root = vl_io_upright_place(self->loader);
    root.rows[1][2] = self->left_handed ? -root.rows[1][2] + 0 : root.rows[1][2];
    return root;
}

static bool add_uses(const mesh_model *self, const surface_use *first, size_t count) {
    loader *loader = self->loader;
    const surface *used = (const surface *)self->surfaces.data + first->surface;
    affine root = root_place(self);
    volley_shape *shared = NULL;
    volley_shape_info info = {.size = sizeof info};
    bool done = !used->skipped ||
                vl_io_note(loader, self->file, "skipped %zu points and lines, which block nothing", used->skipped);
    for (const surface_use *each = first; done && used->corners.count && each < first + count; each++) {
        affine place = vl_io_product(&root, &each->place);
        bool shares = count > 1 && vl_io_compose(&loader->entry, &place, &(volley_object_desc){0});
        if (shares && shared) {
            done = volley_shape_get_info(shared, &info) == VOLLEY_OK &&
                   (!info.primitive_count ||
                    vl_io_add_object(loader, self->file, shared, &place, each->name, VOLLEY_OBJECT_LEVEL));
            continue;
        }
        volley_shape *shape = NULL;
        volley_status status = make_shape(self, used, shares ? NULL : &place, &shape);
        if (shares)
            volley_shape_retain(shared = shape);
        done =
            vl_io_add_shape(loader, self->file, status, shape, shares ? &place : NULL, each->name, VOLLEY_OBJECT_LEVEL);
    }
    volley_shape_release(shared);
    return done;
}

static int by_surface(const void *a, const void *b) {
    const surface_use *first = a, *second = b;
    return first->surface != second->surface ? ORDER(first->surface, second->surface)
                                             : ORDER(first->order, second->order);
}

bool vl_model_add_to_scene(mesh_model *self) {
    size_t objects_before = self->loader->scene->objects.count;
    surface_use *all = self->uses.data;
    if (all)
        qsort(all, self->uses.count, sizeof *all, by_surface);
    for (size_t first = 0, end = 0; all && first < self->uses.count; first = end) {
        while (end < self->uses.count && all[end].surface == all[first].surface)
            end++;
        if (!add_uses(self, all + first, end - first))
            return false;
    }
    return self->loader->scene->objects.count > objects_before ||
           vl_io_fail(self->loader, self->file, "it has no triangles");
}

void vl_model_free(mesh_model *self) {
    for (size_t i = 0; i < self->surfaces.count; i++)
        free(((surface *)self->surfaces.data)[i].corners.data);
    for (size_t i = 0; i < self->uses.count; i++)
        free(((surface_use *)self->uses.data)[i].name);
    free(self->surfaces.data);
    free(self->uses.data);
}
