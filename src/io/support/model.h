// What a mesh file holds, whatever its format: surfaces of triangles, and the places where they are used.
#ifndef VOLLEY_IO_SUPPORT_MODEL_H
#define VOLLEY_IO_SUPPORT_MODEL_H

#include "io/support/loader.h"

VOLLEY_BEGIN_DECLARATIONS

enum { MAX_NESTING = 1000, MAX_FACE_CORNERS = 65536 };

typedef struct surface {
    list corners; // volley_vec3, three to a triangle, counter-clockwise from the front
    uint32_t material;
    token material_name; // Within the file's bytes. Only ASE and LWO files give it
    uint32_t layer;      // Of an LWO file
    size_t skipped;      // Points and lines
} surface;

typedef struct surface_use {
    size_t surface;
    uint64_t order;
    char *name;
    affine place;
} surface_use;

typedef struct mesh_model {
    struct loader *loader;
    const char *file;
    list surfaces, uses;
    bool left_handed;
} mesh_model;

// Appends an empty surface. The pointer lasts until the next.
surface *vl_model_add_surface(mesh_model *self, uint32_t material);

// Objects are made surface by surface, and for each by `order`. A null place is the file's own frame.
bool vl_model_use(mesh_model *self, size_t surface, uint64_t order, token name, const affine *place);

// Both at once, for a format with no instances.
surface *vl_model_add_part(mesh_model *self, uint32_t material, token name);

// polygon.c: cuts a face of any outline into triangles. Its corners are indices into a list of volley_vec3.
bool vl_model_add_face(mesh_model *self, surface *to, const list *points, const uint32_t *corners, size_t count);

// Faces that are read before their materials or points are known.
typedef struct face {
    size_t first, count; // Among the corners
    uint32_t material;
} face;

typedef struct face_set {
    list points, corners, faces; // volley_vec3, uint32_t and face
} face_set;

// Returns the new face's corners.
uint32_t *vl_faces_append(loader *loader, face_set *self, size_t count);

// Adds a part for each material, in the order of their numbers, and empties the set.
bool vl_model_add_faces(mesh_model *self, face_set *set, token name);
void vl_faces_free(face_set *self);

// Makes an object of each use. It fails if that gives none.
bool vl_model_add_to_scene(mesh_model *self);
void vl_model_free(mesh_model *self);

bool vl_model_cut_short(const mesh_model *self);
bool vl_model_nested_too_deeply(const mesh_model *self);

// The readers. The caller frees the model whatever the result.
typedef bool model_reader(mesh_model *self, const source *file);
model_reader vl_model_read_gltf, vl_model_read_obj, vl_model_read_stl, vl_model_read_ply, vl_model_read_ase,
    vl_model_read_lwo, vl_model_read_fbx, vl_model_read_gltf_1;

VOLLEY_END_DECLARATIONS

#endif
