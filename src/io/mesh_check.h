// What assimp leaves unchecked. It takes what there is of a cut STL or ASE file, drops glTF faces with bad indices, and
// believes a PLY file's counts until it hangs.
#ifndef VOLLEY_IO_MESH_CHECK_H
#define VOLLEY_IO_MESH_CHECK_H

#include "io/loader.h"

// Before assimp sees the file.
bool vl_mesh_check_whole(loader *self, const source *file);

// Afterwards, for glTF: fails unless each mesh has as many faces as some primitive of the file.
struct aiScene;
bool vl_mesh_check_gltf_faces(loader *self, const source *file, const struct aiScene *scene);

#endif
