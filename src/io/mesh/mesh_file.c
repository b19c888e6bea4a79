// Mesh files, through assimp. Each mesh of each node becomes an object with the node's name. A mesh that several nodes
// use is one shape at several poses; any other has its node's transform worked into its vertices, which keeps seams
// exact.
#include "io/mesh/mesh_check.h"
#include <assimp/cimport.h>
#include <assimp/postprocess.h>
#include <assimp/scene.h>

typedef struct instance {
    uint32_t mesh, order;
    const char *name;
    affine place;
} instance;

typedef struct import {
    loader *loader;
    const char *file;
    const struct aiScene *scene;
    list instances;
} import;

static affine after(const affine *outer, const struct aiMatrix4x4 *m) {
    const double inner[3][4] = {
        {m->a1, m->a2, m->a3, m->a4}, {m->b1, m->b2, m->b3, m->b4}, {m->c1, m->c2, m->c3, m->c4}};
    affine map;
    memcpy(map.rows, inner, sizeof inner);
    return vl_io_product(outer, &map);
}

static bool gather(import *self, const struct aiNode *node, const affine *place, size_t depth) {
    if (depth > MAX_NESTING)
        return nested_too_deeply(self->loader, self->file);
    for (uint32_t i = 0; i < node->mNumMeshes; i++) {
        instance *next = vl_io_append(self->loader, &self->instances, 1, sizeof *next);
        if (!next)
            return false;
        // assimp makes up names for what has none.
        const char *name = node->mName.data;
        bool made_up = !*name || *name == '<' || strcmp(name, "defaultobject") == 0 || strncmp(name, "nodes[", 6) == 0;
        *next = (instance){node->mMeshes[i], (uint32_t)self->instances.count, made_up ? NULL : name, *place};
    }
    for (uint32_t i = 0; i < node->mNumChildren; i++) {
        affine below = after(place, &node->mChildren[i]->mTransformation);
        if (!gather(self, node->mChildren[i], &below, depth + 1))
            return false;
    }
    return true;
}

// With `place`, the vertices are moved there, and a mirror's triangles are turned so that the front stays in front.
static bool make_shape(import *self, const struct aiMesh *mesh, const affine *place, volley_shape **shape,
                       volley_status *status) {
    list corners = {0};
    volley_vec3 *next = vl_io_append(self->loader, &corners, 3 * (size_t)mesh->mNumFaces, sizeof *next);
    bool mirrors = place && vl_io_determinant(place) < 0;
    size_t count = 0;
    for (uint32_t face = 0; next && face < mesh->mNumFaces; face++)
        for (uint32_t i = 0; mesh->mFaces[face].mNumIndices == 3 && i < 3; i++) {
            struct aiVector3D v = mesh->mVertices[mesh->mFaces[face].mIndices[mirrors ? 2 - i : i]];
            next[count++] = place ? vl_io_transform(place, (volley_vec3){v.x, v.y, v.z}) : (volley_vec3){v.x, v.y, v.z};
        }
    volley_mesh_desc desc = {.size = sizeof desc,
                             .vertices = VOLLEY_ARRAY(next),
                             .vertex_count = count,
                             .materials = VOLLEY_REPEAT(&mesh->mMaterialIndex)};
    *status = vl_io_create_mesh(self->loader, &desc, shape);
    free(corners.data);
    size_t skipped = mesh->mNumFaces - count / 3;
    return !skipped ||
           vl_io_note(self->loader, self->file, "skipped %zu points and lines, which block nothing", skipped);
}

static bool add_instances(import *self, const instance *first, size_t count) {
    const struct aiMesh *mesh = self->scene->mMeshes[first->mesh];
    volley_shape *shared = NULL;
    bool done = true;
    for (const instance *each = first; done && each < first + count; each++) {
        volley_object_desc pose;
        volley_shape *shape = NULL;
        volley_status status = VOLLEY_OK;
        bool shares = count > 1 && vl_io_compose(&self->loader->entry, &each->place, &pose);
        if (shares && shared) {
            done = vl_io_add_object(self->loader, self->file, shared, &each->place, each->name, VOLLEY_OBJECT_LEVEL);
            continue;
        }
        done = make_shape(self, mesh, shares ? NULL : &each->place, &shape, &status);
        if (shares)
            volley_shape_retain(shared = shape);
        done = vl_io_add_shape(self->loader, self->file, status, shape, shares ? &each->place : NULL, each->name,
                               VOLLEY_OBJECT_LEVEL) &&
               done;
    }
    volley_shape_release(shared);
    return done;
}

static int by_mesh(const void *a, const void *b) {
    const instance *first = a, *second = b;
    return first->mesh != second->mesh ? (first->mesh > second->mesh) - (first->mesh < second->mesh)
                                       : (first->order > second->order) - (first->order < second->order);
}

// assimp turns ASE files on their side and mirrors LWO files, to suit a renderer. That is undone.
static affine root_place(const import *self) {
    affine place = {{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, vl_io_has_ending(self->file, ".lwo") ? -1 : 1, 0}}};
    return vl_io_has_ending(self->file, ".ase") ? place : after(&place, &self->scene->mRootNode->mTransformation);
}

static bool is_gltf(const source *file) {
    return vl_io_has_ending(file->name, ".gltf") || vl_io_has_ending(file->name, ".glb");
}

// glTF has files beside it, so assimp opens that itself.
static const struct aiScene *read_with_assimp(const source *file) {
    const unsigned steps = aiProcess_ValidateDataStructure | aiProcess_Triangulate;
    return is_gltf(file)
               ? aiImportFile(file->name, steps)
               : aiImportFileFromMemory(file->data, (unsigned)file->size, steps, strrchr(file->name, '.') + 1);
}

static bool read_checked(loader *self, const source *file, const list *face_counts) {
import in = {self, file->name, read_with_assimp(file), { 0 } };
    if (!in.scene)
        return vl_io_fail(self, file->name, "%s", aiGetErrorString());
    affine own = root_place(&in), upright = vl_io_upright_place(self), root = vl_io_product(&upright, &own);
    size_t objects_before = self->scene->objects.count;
    bool done =
        vl_gltf_check_faces(self, file->name, face_counts, in.scene) && gather(&in, in.scene->mRootNode, &root, 0);
    instance *all = in.instances.data;
    if (done && all)
        qsort(all, in.instances.count, sizeof *all, by_mesh);
    for (size_t first = 0, end = 0; done && all && first < in.instances.count; first = end) {
        while (end < in.instances.count && all[end].mesh == all[first].mesh)
            end++;
        done = add_instances(&in, all + first, end - first);
    }
    free(all);
    aiReleaseImport(in.scene);
    return done && (self->scene->objects.count > objects_before || vl_io_fail(self, file->name, "it has no triangles"));
}

bool vl_io_read_mesh_file(loader *self, const source *file) {
    list face_counts = {0};
    bool done = vl_mesh_check_whole(self, file) && (!is_gltf(file) || vl_gltf_check(self, file, &face_counts)) &&
                read_checked(self, file, &face_counts);
    free(face_counts.data);
    return done;
}
