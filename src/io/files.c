// Reads files, and chooses the reader for each.
#include "io/support/loader.h"
#include <ctype.h>
#include <errno.h>
#include <iconv.h>
#include <stdio.h>
#include <strings.h>
#include <sys/stat.h>

static bool fail_to_read(loader *self, const char *path, const char *cause) {
    (void)vl_io_fail(self, path, "%s", cause);
    self->status = VOLLEY_ERROR_FILE;
    return false;
}

// Text is saved with a byte-order mark, or as UTF-16, and the readers get it as plain UTF-8. Binary formats are left
// alone.
static bool make_plain(loader *self, source *file) {
    if (vl_io_has_ending(file->name, ".tri") || (vl_io_has_ending(file->name, ".stl") && file->size % 50 == 34))
        return true;
    size_t mark = strncmp(file->data, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    if (mark)
        memmove(file->data, file->data + mark, (file->size -= mark) + 1);
    if (strncmp(file->data, "\xff\xfe", 2) != 0 && strncmp(file->data, "\xfe\xff", 2) != 0)
        return true;
    list plain = {0};
    size_t left = file->size, room = left / 2 * 3;
    char *from = file->data, *to = vl_io_append(self, &plain, room + 1, 1);
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    bool opened = (intptr_t)converter != -1,
         done = to && opened && iconv(converter, &from, &left, &to, &room) != (size_t)-1;
    if (opened)
        (void)iconv_close(converter);
    free(file->data);
    *file = (source){file->name, plain.data, plain.count - 1 - room};
    return done || vl_io_fail(self, file->name, "it starts as UTF-16, but is cut short or damaged");
}

bool vl_io_read_file(loader *self, const char *path, source *file) {
    *file = (source){0};
    struct stat facts;
    if (stat(path, &facts) != 0)
        return fail_to_read(self, path, strerror(errno));
    if (!S_ISREG(facts.st_mode))
        return fail_to_read(self, path,
                            S_ISDIR(facts.st_mode) ? "it is a folder, not a file" : "it is not a regular file");
    if ((uint64_t)facts.st_size > MAX_FILE_BYTES)
        return fail_to_read(self, path, "it is larger than the limit of 1 GiB");
    FILE *stream = fopen(path, "rb");
    if (!stream)
        return fail_to_read(self, path, strerror(errno));
    file->size = (size_t)facts.st_size;
    file->name = strdup(path);
    file->data = malloc(file->size + 1);
    bool done = vl_io_check(self, path, "reading", file->name && file->data ? VOLLEY_OK : VOLLEY_ERROR_OUT_OF_MEMORY);
    if (done && file->name && file->data) {
        file->data[file->size] = 0;
        done = fread(file->data, 1, file->size, stream) == file->size ||
               fail_to_read(self, path, "it could not be read to its end");
        done = done && make_plain(self, file);
    }
    (void)fclose(stream);
    if (!done)
        vl_io_close(file);
    return done;
}

void vl_io_close(source *file) {
    free(file->name);
    free(file->data);
    *file = (source){0};
}

bool vl_io_has_ending(const char *path, const char *ending) {
    return strlen(path) >= strlen(ending) && strcasecmp(path + strlen(path) - strlen(ending), ending) == 0;
}

bool vl_io_read_beside(loader *self, const source *beside, const char *ending, source *file) {
    size_t stem = (size_t)(strrchr(beside->name, '.') - beside->name), bytes = stem + strlen(ending) + 1;
    list name = {0};
    char *path = vl_io_append(self, &name, bytes, 1);
    struct stat facts;
    *file = (source){0};
    if (!path)
        return false;
    (void)snprintf(path, bytes, "%.*s%s", (int)stem, beside->name, ending);
    for (size_t i = stem; !self->archive && stat(path, &facts) != 0 && i < bytes; i++)
        path[i] = (char)toupper(path[i]);
    bool done = self->archive ? vl_io_read_member(self, path + strlen(self->archive_path) + 1, file)
                              : stat(path, &facts) != 0 || vl_io_read_file(self, path, file);
    free(path);
    return done;
}

static const struct {
    const char *ending;
    reader *read;
} readers[] = {{".json", vl_io_read_scene},    {".tri", vl_io_read_tri},       {".bsp", vl_io_read_bsp},
               {".cm", vl_io_read_cm},         {".png", vl_io_read_png},       {".gltf", vl_io_read_mesh_file},
               {".glb", vl_io_read_mesh_file}, {".obj", vl_io_read_mesh_file}, {".stl", vl_io_read_mesh_file},
               {".ply", vl_io_read_mesh_file}, {".fbx", vl_io_read_mesh_file}, {".ase", vl_io_read_mesh_file},
               {".lwo", vl_io_read_mesh_file}};

bool vl_io_load(loader *self, const char *path) {
    source file;
    for (const char *dot = strchr(path, '.'); dot; dot = strchr(dot + 1, '.'))
        if ((strncasecmp(dot, ".pk3", 4) == 0 || strncasecmp(dot, ".pk4", 4) == 0) && (!dot[4] || dot[4] == ':'))
            return vl_io_load_archive(self, path, (size_t)(dot + 4 - path));
    for (size_t i = 0; i < sizeof readers / sizeof *readers; i++)
        if (vl_io_has_ending(path, readers[i].ending)) {
            bool done = vl_io_read_file(self, path, &file) && readers[i].read(self, &file);
            vl_io_close(&file);
            return done;
        }
    return vl_io_fail(self, path,
                      "unknown kind of file; the endings read are .json, .bsp, .cm, .pk3, .pk4, .png, .tri, .gltf, "
                      ".glb, .obj, .stl, .ply, .fbx, .ase and .lwo");
}
