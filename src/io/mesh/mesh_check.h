// What assimp leaves unchecked. It takes what there is of a cut STL or ASE file, drops glTF faces with bad indices,
// believes a PLY file's counts until it hangs, and follows any nesting until the stack runs out.
#ifndef VOLLEY_IO_MESH_MESH_CHECK_H
#define VOLLEY_IO_MESH_MESH_CHECK_H

#include "io/support/loader.h"

enum { MAX_NESTING = 1000 };

static inline bool nested_too_deeply(loader *self, const char *file) {
    return vl_io_fail(self, file, "it is nested deeper than the limit of %d", MAX_NESTING);
}

// Before assimp sees the file.
bool vl_mesh_check_whole(loader *self, const source *file);

// gltf_check.c. The first comes before assimp, and lists the primitives' numbers of faces. The second fails unless each
// mesh that assimp made has one of those.
struct aiScene;
bool vl_gltf_check(loader *self, const source *file, list *face_counts);
bool vl_gltf_check_faces(loader *self, const char *file, const list *face_counts, const struct aiScene *scene);

#endif
