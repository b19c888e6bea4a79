// FBX and glTF 1, through assimp. Its own checks and triangulation are left off: the first refuse files over lights and
// normals, and the second fills notches.
#include "io/support/model.h"
#include <assimp/cimport.h>
#include <assimp/config.h>
#include <assimp/scene.h>

// A record is its end, its number of properties and their bytes, then its name, those properties, and the records
// within it.
static bool check_binary_fbx(const mesh_model *self, const source *file) {
    uint64_t ends[MAX_NESTING], at = 27, header[3] = {0, 0, 0};
    uint32_t version;
    memcpy(&version, file->data + at - sizeof version, sizeof version);
    size_t word = version >= 7500 ? 8 : 4;
    for (size_t depth = 0; at + 3 * word < file->size;) {
        for (size_t i = 0; i < 3; i++)
            memcpy(&header[i], file->data + at + i * word, word);
        if (!header[0] && !depth)
            break;
        if (header[0] > file->size || header[2] > file->size)
            return vl_model_cut_short(self);
        if (depth == MAX_NESTING)
            return vl_model_nested_too_deeply(self);
        ends[depth++] = header[0];
        at += 3 * word + 1 + (uint8_t)file->data[at + 3 * word] + header[2];
        while (depth && at >= ends[depth - 1])
            depth--;
    }
    return true;
}

// assimp follows any nesting until the stack runs out.
static bool check_fbx(const mesh_model *self, const source *file) {
    if (file->size > 27 && strncmp(file->data, "Kaydara FBX Binary", 18) == 0)
        return check_binary_fbx(self, file);
    size_t depth = 0;
    for (const char *at = file->data; at < file->data + file->size; at++) {
        if (*at == '"' || *at == ';')
            at += 1 + strcspn(at + 1, *at == '"' ? "\"" : "\r\n");
        depth += *at == '{';
        depth -= *at == '}' && depth;
        if (depth > MAX_NESTING)
            return vl_model_nested_too_deeply(self);
    }
    return !depth || vl_model_cut_short(self);
}

static bool read_mesh(mesh_model *self, const struct aiMesh *mesh) {
    surface *to = vl_model_add_surface(self, mesh->mMaterialIndex);
    list points = {mesh->mVertices, mesh->mVertices ? mesh->mNumVertices : 0, 0};
    _Static_assert(sizeof *mesh->mVertices == sizeof(volley_vec3), "assimp must be built with floats");
    for (uint32_t i = 0; to && i < mesh->mNumFaces; i++)
        if (!vl_model_add_face(self, to, &points, mesh->mFaces[i].mIndices, mesh->mFaces[i].mNumIndices))
            return false;
    return to != NULL;
}

static bool read_node(mesh_model *self, const struct aiNode *node, const affine *outer, size_t depth) {
    if (depth > MAX_NESTING)
        return vl_model_nested_too_deeply(self);
    const struct aiMatrix4x4 *m = &node->mTransformation;
    affine own = {{{m->a1, m->a2, m->a3, m->a4}, {m->b1, m->b2, m->b3, m->b4}, {m->c1, m->c2, m->c3, m->c4}}},
           place = vl_io_product(outer, &own);
    // assimp makes up names in angle brackets for what has none.
    token name = {node->mName.data, *node->mName.data == '<' ? 0 : node->mName.length, false};
    for (uint32_t i = 0; i < node->mNumMeshes; i++)
        if (node->mMeshes[i] < self->surfaces.count &&
            !vl_model_use(self, node->mMeshes[i], self->uses.count, name, &place))
            return false;
    for (uint32_t i = 0; i < node->mNumChildren; i++)
        if (!read_node(self, node->mChildren[i], &place, depth + 1))
            return false;
    return true;
}

static bool read_scene(mesh_model *self, const struct aiScene *scene) {
    if (!scene)
        return strstr(aiGetErrorString(), "bad_alloc") ? vl_io_out_of_memory(self->loader, self->file)
                                                       : vl_io_fail(self->loader, self->file, "%s", aiGetErrorString());
    bool done = true;
    for (uint32_t i = 0; done && i < scene->mNumMeshes; i++)
        done = read_mesh(self, scene->mMeshes[i]);
    affine root = vl_io_shift((volley_vec3){0, 0, 0});
    done = done && (!scene->mRootNode || read_node(self, scene->mRootNode, &root, 0));
    aiReleaseImport(scene);
    return done;
}

bool vl_model_read_fbx(mesh_model *self, const source *file) {
    static const char *const unused[] = {AI_CONFIG_IMPORT_FBX_READ_TEXTURES, AI_CONFIG_IMPORT_FBX_READ_CAMERAS,
                                         AI_CONFIG_IMPORT_FBX_READ_LIGHTS, AI_CONFIG_IMPORT_FBX_READ_ANIMATIONS,
                                         AI_CONFIG_IMPORT_FBX_READ_WEIGHTS};
    if (!check_fbx(self, file))
        return false;
    struct aiPropertyStore *options = aiCreatePropertyStore();
    for (size_t i = 0; i < sizeof unused / sizeof *unused; i++)
        aiSetImportPropertyInteger(options, unused[i], 0);
    bool done =
        read_scene(self, aiImportFileFromMemoryWithProperties(file->data, (unsigned)file->size, 0, "fbx", options));
    aiReleasePropertyStore(options);
    return done;
}

// It has files beside it, so assimp opens it again.
bool vl_model_read_gltf_1(mesh_model *self, const source *file) {
    return read_scene(self, aiImportFile(file->name, 0));
}
