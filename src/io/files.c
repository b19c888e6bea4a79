// Reads files, and chooses the reader for each.
#include "io/support/loader.h"
#include "text/decoder.h"
#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <strings.h>
#include <sys/mman.h>
#include <sys/stat.h>

static bool fail_to_read(loader *self, const char *path, const char *cause) {
    (void)vl_io_fail(self, path, "%s", cause);
    self->status = VOLLEY_ERROR_FILE;
    return false;
}

// A binary STL may start with anything, even "solid". No text that fits in memory has a count of facets that fits it.
bool vl_io_is_binary_stl(const source *file) {
    uint32_t facets = 0;
    if (file->size >= 84)
        memcpy(&facets, file->data + 80, sizeof facets);
    return vl_io_has_ending(file->name, ".stl") && facets && 84 + (uint64_t)facets * 50 <= file->size;
}

static bool is_text(const source *file) {
    static const char *const endings[] = {".json", ".gltf", ".obj", ".stl",  ".ply", ".fbx",
                                          ".ase",  ".cm",   ".map", ".proc", ".mtr", ".def"};
    for (size_t i = 0; i < sizeof endings / sizeof *endings; i++)
        if (vl_io_has_ending(file->name, endings[i]))
            return !vl_io_is_binary_stl(file);
    return false;
}

bool vl_io_decode(loader *self, source *file) {
    if (!vl_needs_decoding(file->data, file->size) || !is_text(file))
        return true;
    decoder decoding = {0};
    size_t left = file->size;
    char *from = file->data, *plain = vl_io_append(self, &(list){0}, 2 * left + 1, 1), *to = plain;
    if (!plain)
        return false;
    bool done = vl_decode(&decoding, &from, &left, &to) && !left;
    vl_decoder_close(&decoding);
    free(file->data);
    *to = 0;
    *file = (source){file->name, plain, (size_t)(to - plain)};
    return done || vl_io_fail(self, file->name, "it starts as UTF-16, but is cut short or damaged");
}

static bool open_file(loader *self, const char *path, FILE **stream, size_t *size) {
    struct stat facts;
    if (stat(path, &facts) != 0)
        return fail_to_read(self, path, strerror(errno));
    if (!S_ISREG(facts.st_mode))
        return fail_to_read(self, path,
                            S_ISDIR(facts.st_mode) ? "it is a folder, not a file" : "it is not a regular file");
    if ((uint64_t)facts.st_size > MAX_FILE_BYTES)
        return fail_to_read(self, path, "it is larger than the limit of 1 GiB");
    *size = (size_t)facts.st_size;
    return (*stream = fopen(path, "rb")) || fail_to_read(self, path, strerror(errno));
}

// It is mapped, since copying it first would take as long as all the rest.
static bool load_cooked(loader *self, const char *path) {
    FILE *stream;
    source file = {(char *)path};
    if (!open_file(self, path, &stream, &file.size))
        return false;
    file.data = file.size ? mmap(NULL, file.size, PROT_READ, MAP_PRIVATE, fileno(stream), 0) : NULL;
    bool done = file.data == MAP_FAILED ? fail_to_read(self, path, strerror(errno)) : vl_io_read_cooked(self, &file);
    if (file.data && file.data != MAP_FAILED)
        (void)munmap(file.data, file.size);
    (void)fclose(stream);
    return done;
}

bool vl_io_read_file(loader *self, const char *path, source *file) {
    FILE *stream;
    *file = (source){0};
    if (!open_file(self, path, &stream, &file->size))
        return false;
    file->name = strdup(path);
    file->data = malloc(file->size + 1);
    bool done = vl_io_check(self, path, "reading", file->name && file->data ? VOLLEY_OK : VOLLEY_ERROR_OUT_OF_MEMORY);
    if (done && file->name && file->data) {
        file->data[file->size] = 0;
        done = fread(file->data, 1, file->size, stream) == file->size ||
               fail_to_read(self, path, "it could not be read to its end");
        done = done && vl_io_decode(self, file);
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
               {".cm", vl_io_read_id_tech_4},  {".map", vl_io_read_id_tech_4}, {".png", vl_io_read_heightmap},
               {".r16", vl_io_read_heightmap}, {".raw", vl_io_read_heightmap}, {".gltf", vl_io_read_mesh_file},
               {".glb", vl_io_read_mesh_file}, {".obj", vl_io_read_mesh_file}, {".stl", vl_io_read_mesh_file},
               {".ply", vl_io_read_mesh_file}, {".fbx", vl_io_read_mesh_file}, {".ase", vl_io_read_mesh_file},
               {".lwo", vl_io_read_mesh_file}};

static bool load_by_ending(loader *self, const char *path) {
    source file;
    for (const char *dot = strchr(path, '.'); dot; dot = strchr(dot + 1, '.'))
        if ((strncasecmp(dot, ".pk3", 4) == 0 || strncasecmp(dot, ".pk4", 4) == 0) && (!dot[4] || dot[4] == ':'))
            return vl_io_load_archive(self, path, (size_t)(dot + 4 - path));
    if (vl_io_has_ending(path, ".volley"))
        return load_cooked(self, path);
    for (size_t i = 0; i < sizeof readers / sizeof *readers; i++)
        if (vl_io_has_ending(path, readers[i].ending)) {
            bool done = vl_io_read_file(self, path, &file) && readers[i].read(self, &file);
            vl_io_close(&file);
            return done;
        }
    return vl_io_fail(
        self, path,
        "unknown kind of file; the endings read are .json, .volley, .bsp, .cm, .map, .pk3, .pk4, .png, .r16, "
        ".raw, .tri, .gltf, "
        ".glb, .obj, .stl, .ply, .fbx, .ase and .lwo");
}

bool vl_io_load(loader *self, const char *path) {
    const char *outer = self->path;
    self->path = path;
    bool done = load_by_ending(self, path);
    self->path = outer;
    return done;
}
