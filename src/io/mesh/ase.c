// 3ds Max's ASCII export. Its vertices are in the world's frame already, so nodes' transforms are not needed. Each
// object has a part for each material.
#include "io/mesh/words.h"

// A material is followed by its submaterials.
typedef struct material {
    token name; // Its diffuse bitmap, by which id's engines know it, or else its own name
    uint32_t submaterials, number;
} material;

typedef enum block { OTHER, MATERIAL, DIFFUSE_MAP, OBJECT, MESH, MESH_LIST } block;

typedef struct ase {
    words text;
    list materials, tops; // For each material that is no submaterial, its uint32_t index in the first
    block blocks[MAX_NESTING + 1], opening;
    size_t depth;
    // The object in hand
    face_set mesh;
    token name;
    uint32_t reference, stated_points, stated_faces;
} ase;

// A name may hold quotes and braces itself, so it ends at the quote that ends its line or comes before a keyword.
static token take_string(words *text) {
    token word = vl_words_on_line(text), whole = word;
    for (words ahead = *text; word.length && *whole.text == '"'; *text = ahead) {
        bool closed = whole.length > 1 && whole.text[whole.length - 1] == '"';
        word = vl_words_on_line(&ahead);
        if (!word.length || (closed && (*word.text == '*' || *word.text == '}')))
            return (token){whole.text + 1, whole.length - 1 - closed, true};
        whole.length = (size_t)(word.text + word.length - whole.text);
    }
    return whole;
}

// "*MESH_FACE 0: A: 0 B: 1 C: 2", with or without the spaces after the colons.
static bool read_face(ase *self) {
    uint32_t *corners = vl_faces_append(self->text.model->loader, &self->mesh, 3);
    (void)vl_words_on_line(&self->text); // The face's number
    for (size_t i = 0; corners && i < 3; i++) {
        token word;
        const char label[] = {(char)('A' + i), ':', 0};
        do
            word = vl_words_on_line(&self->text);
        while (vl_token_is(word, ":"));
        if (!vl_token_starts_with(word, label))
            return vl_words_fail(&self->text, label, word);
        word = word.length > 2 ? (token){word.text + 2, word.length - 2, false} : vl_words_on_line(&self->text);
        if (!vl_words_whole(&self->text, word, &corners[i]))
            return false;
    }
    return corners != NULL;
}

static bool add_material(ase *self, bool is_top) {
    loader *loader = self->text.model->loader;
    uint32_t *top = is_top ? vl_io_append(loader, &self->tops, 1, sizeof *top) : NULL;
    if (top)
        *top = (uint32_t)self->materials.count;
    else if (self->tops.count)
        ((material *)self->materials.data)[((uint32_t *)self->tops.data)[self->tops.count - 1]].submaterials++;
    self->opening = MATERIAL;
    return vl_io_append(loader, &self->materials, 1, sizeof(material)) && !loader->status;
}

static bool end_object(ase *self) {
    if (self->mesh.points.count < self->stated_points || self->mesh.faces.count < self->stated_faces)
        return vl_model_cut_short(self->text.model);
    bool known = self->reference < self->tops.count;
    uint32_t top = known ? ((uint32_t *)self->tops.data)[self->reference] : UINT32_MAX,
             submaterials = known ? ((material *)self->materials.data)[top].submaterials : 0;
    face *faces = self->mesh.faces.data;
    for (size_t i = 0; i < self->mesh.faces.count; i++)
        faces[i].material = submaterials ? top + 1 + faces[i].material % submaterials : top;
    return vl_model_add_faces(self->text.model, &self->mesh, self->name);
}

static bool read_brace(ase *self, bool opens) {
    if (opens && self->depth == MAX_NESTING)
        return vl_model_nested_too_deeply(self->text.model);
    if (opens) {
        self->blocks[++self->depth] = self->opening;
        self->opening = OTHER;
        return true;
    }
    if (!self->depth)
        return vl_io_fail(self->text.model->loader, self->text.model->file, "line %zu: a brace closes nothing",
                          self->text.line);
    return self->blocks[self->depth--] != OBJECT || end_object(self);
}

static bool read_mesh_word(ase *self, token word) {
    words *text = &self->text;
    if (vl_token_is(word, "*MESH_VERTEX"))
        return vl_words_whole(text, vl_words_on_line(text), &(uint32_t){0}) && vl_words_point(text, &self->mesh.points);
    if (vl_token_is(word, "*MESH_MTLID") && self->mesh.faces.count)
        return vl_words_whole(text, vl_words_on_line(text),
                              &((face *)self->mesh.faces.data)[self->mesh.faces.count - 1].material);
    return !vl_token_is(word, "*MESH_FACE") || read_face(self);
}

static bool read_keyword(ase *self, token word) {
    words *text = &self->text;
    block within = self->blocks[self->depth];
    material *last = self->materials.count ? (material *)self->materials.data + self->materials.count - 1 : NULL;
    self->opening = OTHER;
    if (within == MESH_LIST)
        return read_mesh_word(self, word);
    if (vl_token_is(word, "*MATERIAL") || (within == MATERIAL && vl_token_is(word, "*SUBMATERIAL")))
        return add_material(self, within != MATERIAL);
    if (within == OBJECT && vl_token_is(word, "*MATERIAL_REF"))
        return vl_words_whole(text, vl_words_on_line(text), &self->reference);
    if (within == MESH && vl_token_is(word, "*MESH_NUMVERTEX"))
        return vl_words_whole(text, vl_words_on_line(text), &self->stated_points);
    if (within == MESH && vl_token_is(word, "*MESH_NUMFACES"))
        return vl_words_whole(text, vl_words_on_line(text), &self->stated_faces);
    if (last && vl_token_is(word, within == DIFFUSE_MAP ? "*BITMAP" : "*MATERIAL_NAME")) {
        token name = take_string(text);
        last->name = name.length ? name : last->name;
    } else if (within == OBJECT && vl_token_is(word, "*NODE_NAME")) {
        self->name = take_string(text);
    } else if (vl_token_is(word, "*GEOMOBJECT")) {
        self->opening = OBJECT;
        self->name = (token){0};
        self->reference = UINT32_MAX;
        self->stated_points = self->stated_faces = 0;
    } else if (within == MESH && (vl_token_is(word, "*MESH_VERTEX_LIST") || vl_token_is(word, "*MESH_FACE_LIST"))) {
        self->opening = MESH_LIST;
    } else if (within == OBJECT && vl_token_is(word, "*MESH")) { // Those of an animation lie deeper
        self->opening = MESH;
    } else if (within == MATERIAL && vl_token_is(word, "*MAP_DIFFUSE")) {
        self->opening = DIFFUSE_MAP;
    }
    return true;
}

// The materials in use are numbered in the file's order, and faces with none get the next number.
static void number_materials(ase *self, mesh_model *model) {
    material *materials = self->materials.data;
    surface *parts = model->surfaces.data;
    uint32_t next = 0;
    for (size_t i = 0; i < model->surfaces.count; i++)
        if (parts[i].material < self->materials.count)
            materials[parts[i].material].number = 1;
    for (size_t i = 0; i < self->materials.count; i++)
        materials[i].number = materials[i].number ? next++ : 0;
    for (size_t i = 0; i < model->surfaces.count; i++) {
        material own =
            parts[i].material < self->materials.count ? materials[parts[i].material] : (material){.number = next};
        parts[i].material = own.number;
        parts[i].material_name = own.name;
    }
}

bool vl_model_read_ase(mesh_model *model, const source *file) {
    ase self = {vl_words_open(model, file)};
    bool done = true;
    for (token word; done && (word = vl_words_next(&self.text)).length;) {
        if (*word.text == '"') {
            self.text.at = word.text;
            (void)take_string(&self.text);
            continue;
        }
        bool opens = word.text[word.length - 1] == '{';
        word.length -= opens;
        done = (!word.length ||
                (*word.text == '*' ? read_keyword(&self, word) : *word.text != '}' || read_brace(&self, false))) &&
               (!opens || read_brace(&self, true));
    }
    number_materials(&self, model);
    free(self.materials.data);
    free(self.tops.data);
    vl_faces_free(&self.mesh);
    return done && (!self.depth || vl_model_cut_short(model));
}
