// In glTF 1 the meshes and nodes are not lists, and only the JSON is checked.
#include "io/mesh/mesh_check.h"

#include <assimp/scene.h>
#include <jansson.h>

static int ascending(const void *a, const void *b) {
    return (*(const size_t *)a > *(const size_t *)b) - (*(const size_t *)a < *(const size_t *)b);
}

static size_t whole(const json_t *value) {
    double number = json_number_value(value);
    return number >= 0 && number < 4e9 ? (size_t)number : SIZE_MAX;
}

static size_t faces_of(const json_t *root, const json_t *primitive) {
    const json_t *indices = json_object_get(primitive, "indices");
    const json_t *accessor = indices ? indices : json_object_get(json_object_get(primitive, "attributes"), "POSITION");
    size_t corners =
        whole(json_object_get(json_array_get(json_object_get(root, "accessors"), whole(accessor)), "count"));
    return whole(json_object_get(primitive, "mode")) > 4 ? corners - 2 : corners / 3;
}

// With one parent each, the nodes cannot multiply either.
static bool check_nodes(loader *self, const char *file, const json_t *nodes) {
    list scratch = {0};
    size_t count = json_array_size(nodes),
           *parents = vl_io_append(self, &scratch, count, sizeof *parents); // Each plus one
    for (size_t node = 0; parents && node < count; node++) {
        const json_t *children = json_object_get(json_array_get(nodes, node), "children");
        for (size_t i = 0; i < json_array_size(children); i++) {
            size_t child = whole(json_array_get(children, i));
            if (child < count && !parents[child])
                parents[child] = node + 1;
            else
                (void)vl_io_fail(self, file, "a child of node %zu is missing, or has another parent", node);
        }
    }
    for (size_t node = 0; parents && node < count && !self->status; node++)
        for (size_t at = parents[node], depth = 1; at && !self->status; at = parents[at - 1])
            if (depth++ > MAX_NESTING)
                (void)nested_too_deeply(self, file);
    free(parents);
    return !self->status;
}

bool vl_gltf_check(loader *self, const source *file, list *face_counts) {
    size_t skipped = strncmp(file->data, "glTF", 4) == 0 && file->size > 20 ? 20 : 0;
    json_error_t error;
    json_t *root = json_loadb(file->data + skipped, file->size - skipped,
                              JSON_DISABLE_EOF_CHECK | JSON_ALLOW_NUL | JSON_DECODE_INT_AS_REAL, &error);
    if (!root)
        return vl_io_fail(self, file->name, "line %d, column %d: %s", error.line, error.column, error.text);
    const json_t *meshes = json_object_get(root, "meshes");
    for (size_t i = 0; i < json_array_size(meshes); i++) {
        const json_t *primitives = json_object_get(json_array_get(meshes, i), "primitives");
        size_t *next = vl_io_append(self, face_counts, json_array_size(primitives), sizeof *next);
        for (size_t j = 0; next && j < json_array_size(primitives); j++)
            next[j] = faces_of(root, json_array_get(primitives, j));
    }
    if (face_counts->data)
        qsort(face_counts->data, face_counts->count, sizeof(size_t), ascending);
    bool done = check_nodes(self, file->name, json_object_get(root, "nodes"));
    json_decref(root);
    return done;
}

bool vl_gltf_check_faces(loader *self, const char *file, const list *face_counts, const struct aiScene *scene) {
    for (uint32_t i = 0; face_counts->data && i < scene->mNumMeshes; i++)
        if (scene->mMeshes[i]->mPrimitiveTypes == aiPrimitiveType_TRIANGLE &&
            !bsearch(&(size_t){scene->mMeshes[i]->mNumFaces}, face_counts->data, face_counts->count, sizeof(size_t),
                     ascending))
            return vl_io_fail(self, file, "the mesh \"%s\" has faces that name vertices which it lacks",
                              scene->mMeshes[i]->mName.data);
    return true;
}
