// LightWave objects: LWO2 and its kin, and the older LWOB. A file is a run of big-endian chunks. Each layer has a part
// for each surface. Its frame is left-handed and its fronts are clockwise, so the numbers serve as they are.
#include "io/support/model.h"
#include "io/support/names.h"
#include <stdio.h>

typedef struct bytes {
    const char *at, *end;
    bool overran;
} bytes;

typedef struct lwo {
    mesh_model *model;
    bool is_old;
    list tags;           // token
    name_table surfaces; // Numbered in the order of their chunks
    // The layer in hand. A face's material is its tag until the layer ends
    face_set mesh;
    char name[128];
    uint32_t layers;
    size_t first_point, first_face, face_count; // Of the last PNTS and POLS chunks
} lwo;

static uint32_t take(bytes *self, size_t count) {
    uint32_t value = 0;
    self->overran |= (size_t)(self->end - self->at) < count;
    self->at = self->overran ? self->end : self->at;
    for (size_t i = 0; !self->overran && i < count; i++)
        value = value << 8 | (uint8_t)*self->at++;
    return value;
}

// Two bytes, or four of which the first is 0xff.
static uint32_t take_index(bytes *self) {
    uint32_t value = take(self, 2);
    return value < 0xff00 ? value : (value & 0xff) << 16 | take(self, 2);
}

// It ends with a zero, and is padded to an even length.
static token take_string(bytes *self) {
    size_t left = (size_t)(self->end - self->at);
    token string = {self->at, strnlen(self->at, left), true};
    self->at += (string.length | 1) < left ? (string.length | 1) + 1 : left;
    return string;
}

static uint32_t id_of(const char name[4]) {
    return take(&(bytes){name, name + 4, false}, 4);
}

// False at the end.
static bool take_chunk(bytes *self, uint32_t *id, bytes *body) {
    if (self->end - self->at < 8)
        return false;
    *id = take(self, 4);
    size_t length = take(self, 4), left = (size_t)(self->end - self->at);
    self->overran |= length > left;
    *body = (bytes){self->at, self->at + (self->overran ? 0 : length), false};
    self->at += length < left ? length + length % 2 : left;
    // LWO3 wraps a surface in a form.
    if (*id == id_of("FORM"))
        *id = take(body, 4);
    return !self->overran;
}

static bool read_points(lwo *self, bytes *body) {
    size_t count = (size_t)(body->end - body->at) / sizeof(volley_vec3);
    self->first_point = self->mesh.points.count;
    float *next = vl_io_append(self->model->loader, &self->mesh.points, count, sizeof(volley_vec3));
    for (size_t i = 0; next && i < 3 * count; i++)
        memcpy(&next[i], &(uint32_t){take(body, 4)}, sizeof *next);
    return next != NULL;
}

// The cage of a subdivision surface stands in for it. Curves, bones and metaballs block nothing.
static bool read_polygons(lwo *self, bytes *body) {
    uint32_t kind = self->is_old ? id_of("FACE") : take(body, 4);
    self->first_face = self->mesh.faces.count;
    while (body->at < body->end &&
           (kind == id_of("FACE") || kind == id_of("PTCH") || kind == id_of("SUBD") || kind == id_of("PSUB"))) {
        size_t count = take(body, 2) & 0x3ff;
        uint32_t *corners = vl_faces_append(self->model->loader, &self->mesh, count);
        if (!corners)
            return false;
        for (size_t i = 0; i < count; i++)
            corners[i] = (uint32_t)self->first_point + (self->is_old ? take(body, 2) : take_index(body));
        // An old file numbers surfaces from 1, and negates that if a count of detail polygons follows.
        int16_t surface = (int16_t)(self->is_old ? take(body, 2) : 0);
        ((face *)self->mesh.faces.data)[self->mesh.faces.count - 1].material = (uint32_t)abs(surface) - 1;
        (void)take(body, surface < 0 ? 2 : 0);
    }
    self->face_count = self->mesh.faces.count - self->first_face;
    return true;
}

static void read_polygon_tags(lwo *self, bytes *body) {
    for (bool of_surfaces = take(body, 4) == id_of("SURF"); of_surfaces && body->at < body->end;) {
        uint32_t polygon = take_index(body), tag = take(body, 2);
        if (polygon < self->face_count)
            ((face *)self->mesh.faces.data)[self->first_face + polygon].material = tag;
    }
}

static bool end_layer(lwo *self) {
    mesh_model *model = self->model;
    size_t first = model->surfaces.count;
    bool done = vl_model_add_faces(model, &self->mesh, (token){self->name, strlen(self->name), true});
    for (size_t i = first; i < model->surfaces.count; i++)
        ((surface *)model->surfaces.data)[i].layer = self->layers ? self->layers - 1 : 0;
    self->first_point = self->first_face = self->face_count = 0;
    return done;
}

static bool start_layer(lwo *self, bytes *body) {
    bool done = end_layer(self);
    uint32_t number = take(body, 2);
    for (int i = 0; i < (self->is_old ? 1 : 7); i++) // Flags, and a pivot that does not move the points
        (void)take(body, 2);
    token name = take_string(body);
    if (name.length)
        (void)snprintf(self->name, sizeof self->name, "%.*s", (int)name.length, name.text);
    else
        (void)snprintf(self->name, sizeof self->name, "Layer_%u", number);
    self->layers++;
    return done;
}

static bool read_chunk(lwo *self, uint32_t id, bytes *body) {
    loader *loader = self->model->loader;
    while ((id == id_of("TAGS") || id == id_of("SRFS")) && body->at < body->end) {
        token *tag = vl_io_append(loader, &self->tags, 1, sizeof *tag);
        if (!tag)
            return false;
        *tag = take_string(body);
    }
    if (id == id_of("PTAG"))
        read_polygon_tags(self, body);
    return id == id_of("LAYR")                          ? start_layer(self, body)
           : id == id_of("PNTS")                        ? read_points(self, body)
           : id == id_of("POLS") || id == id_of("PCHS") ? read_polygons(self, body)
           : id == id_of("SURF")
               ? vl_names_set(loader, &self->surfaces, take_string(body), vl_names_count(&self->surfaces))
               : true;
}

// A part whose surface has no chunk gets the next number.
static void number_materials(const lwo *self) {
    surface *parts = self->model->surfaces.data;
    for (size_t i = 0; i < self->model->surfaces.count; i++) {
        if (parts[i].material < self->tags.count)
            parts[i].material_name = ((const token *)self->tags.data)[parts[i].material];
        size_t number = vl_names_find(&self->surfaces, parts[i].material_name);
        parts[i].material = (uint32_t)(number == NO_NAME ? vl_names_count(&self->surfaces) : number);
    }
}

bool vl_model_read_lwo(mesh_model *model, const source *file) {
    bytes whole = {file->data, file->data + file->size, false}, form, body;
    uint32_t kind, id;
    if (strncmp(file->data, "FORM", 4) != 0)
        return vl_io_fail(model->loader, model->file, "it is not a LightWave object: it does not start with FORM");
    if (!take_chunk(&whole, &kind, &form))
        return vl_model_cut_short(model);
    lwo self = {model, kind == id_of("LWOB") || kind == id_of("LWLO")};
    if (!self.is_old && kind != id_of("LWO2") && kind != id_of("LWO3") && kind != id_of("LXOB"))
        return vl_io_fail(model->loader, model->file, "it is not a LightWave object of a kind that is read");
    model->left_handed = true;
    bool done = true;
    while (done && take_chunk(&form, &id, &body))
        done = read_chunk(&self, id, &body) && (!body.overran || vl_model_cut_short(model));
    done = done && (!form.overran || vl_model_cut_short(model)) && end_layer(&self);
    number_materials(&self);
    free(self.tags.data);
    vl_names_free(&self.surfaces);
    vl_faces_free(&self.mesh);
    return done;
}
