// The props of id Tech 4 levels: finding their files, and making collision models of them as the engine does.
#include "io/id_tech/cm.h"
#include "io/support/model.h"
#include <dirent.h>
#include <stdio.h>
#include <strings.h>
#include <sys/stat.h>

enum { PATH_BYTES = 4096, FOLDERS_UP = 3 };

// Appends the entry of a folder that has the name in any letter case, since maps are made on Windows.
static bool step_into(char *path, const char *name, size_t length) {
    size_t used = strlen(path);
    struct stat facts;
    if (used + length + 2 > PATH_BYTES)
        return false;
    (void)snprintf(path + used, PATH_BYTES - used, "/%.*s", (int)length, name);
    if (stat(path, &facts) == 0)
        return true;
    path[used] = 0;
    DIR *folder = opendir(path);
    bool found = false;
    for (struct dirent *entry; folder && !found && (entry = readdir(folder));)
        if ((found = strlen(entry->d_name) == length && strncasecmp(entry->d_name, name, length) == 0))
            (void)snprintf(path + used, PATH_BYTES - used, "/%s", entry->d_name);
    if (folder)
        (void)closedir(folder);
    return found;
}

// A name is from the game's root, which is above the folder of maps. If there is no such file, `file` gets no data.
static bool read_from_root(loader *self, const char *level_path, const char *name, source *file) {
    *file = (source){0};
    if (self->archive)
        return vl_io_read_member(self, name, file);
    const char *slash = strrchr(level_path, '/');
    for (int up = 0; up <= FOLDERS_UP; up++) {
        char path[PATH_BYTES];
        (void)snprintf(path, sizeof path, "%.*s%.*s", slash ? (int)(slash - level_path) : 1, slash ? level_path : ".",
                       3 * up, "/../../..");
        const char *part = name;
        for (size_t length; *part && step_into(path, part, length = strcspn(part, "/"));)
            part += length + (part[length] == '/');
        if (!*part)
            return vl_io_read_file(self, path, file);
    }
    return true;
}

// LightWave has y up and is left-handed, so the engine swaps y and z. That mirrors the triangles.
static bool add_surface(loader *self, const surface *from, uint32_t contents, bool swaps, cm_model *model) {
    uint32_t first = (uint32_t)model->vertices.count;
    const volley_vec3 *corners = from->corners.data;
    volley_vec3 *vertices = vl_io_append(self, &model->vertices, from->corners.count, sizeof *vertices);
    level_triangle *triangles = vl_io_append(self, &model->triangles, from->corners.count / 3, sizeof *triangles);
    for (uint32_t i = 0; vertices && triangles && i < from->corners.count; i++) {
        vertices[i] = swaps ? (volley_vec3){corners[i].x, corners[i].z, corners[i].y} : corners[i];
        triangles[i / 3].corners[swaps ? 2 - i % 3 : i % 3] = first + i;
        triangles[i / 3].contents = contents;
    }
    return vertices && triangles;
}

// The engine reads only the first layer. If any surface is made for collision, the others do not collide.
static bool read_mesh(loader *self, const source *file, cm_model *model) {
    mesh_model mesh = {self, file->name};
    bool done = (vl_io_has_ending(file->name, ".ase") ? vl_model_read_ase : vl_model_read_lwo)(&mesh, file),
         has_hull = false;
    const surface *all = mesh.surfaces.data;
    for (size_t i = 0; done && i < mesh.surfaces.count; i++)
        has_hull |= all[i].layer == all->layer && vl_is_collision_material(all[i].material_name);
    for (size_t i = 0; done && i < mesh.surfaces.count; i++) {
        uint32_t contents = vl_guess_contents(all[i].material_name);
        if (contents && all[i].layer == all->layer && has_hull == vl_is_collision_material(all[i].material_name))
            done = add_surface(self, &all[i], contents, mesh.left_handed, model);
    }
    vl_model_free(&mesh);
    return done;
}

// A compiled model beside the mesh file comes first, as in the engine.
bool vl_read_prop(loader *self, const char *level_path, token name, list *models) {
    enum { ENDING = 4 };
    char path[PATH_BYTES], compiled[PATH_BYTES];
    (void)snprintf(path, sizeof path, "%.*s", SHOWN(name));
    for (char *slash = path; (slash = strchr(slash, '\\'));)
        *slash = '/';
    if ((!vl_io_has_ending(path, ".ase") && !vl_io_has_ending(path, ".lwo")) || strstr(path, "..") || *path == '/')
        return true;
    (void)snprintf(compiled, sizeof compiled, "%.*s.cm", (int)strlen(path) - ENDING, path);
    source file;
    size_t first = models->count;
    bool done = read_from_root(self, level_path, compiled, &file);
    if (done && file.data) {
        done = vl_cm_parse(self, &file, models);
    } else if (done && (done = read_from_root(self, level_path, path, &file)) && file.data) {
        cm_model *model = vl_io_append(self, models, 1, sizeof *model);
        done = model && read_mesh(self, &file, model);
    }
    for (cm_model *each = (cm_model *)models->data + first; first < models->count; first++, each++) {
        each->name = name;
        each->is_prop = true;
    }
    vl_io_close(&file);
    return done;
}
