// Mesh files: chooses the reader, and adds what it read.
#include "io/support/model.h"

bool vl_io_read_mesh_file(loader *self, const source *file) {
    static const struct {
        const char *ending;
        model_reader *read;
    } readers[] = {{".obj", vl_model_read_obj}, {".stl", vl_model_read_stl}, {".ply", vl_model_read_ply},
                   {".ase", vl_model_read_ase}, {".lwo", vl_model_read_lwo}, {".fbx", vl_model_read_fbx},
                   {"", vl_model_read_gltf}};
    size_t kind = 0;
    while (!vl_io_has_ending(file->name, readers[kind].ending))
        kind++;
    mesh_model model = {self, file->name};
    bool done = (file->size || vl_io_fail(self, file->name, "it is empty")) && readers[kind].read(&model, file) &&
                vl_model_add_to_scene(&model);
    vl_model_free(&model);
    return done;
}
