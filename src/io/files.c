// Reads files, and chooses the reader for each.
#include "io/loader.h"
#include <errno.h>
#include <stdio.h>
#include <strings.h>
#include <sys/stat.h>

static bool fail_to_read(loader *self, const char *path, const char *cause) {
    (void)vl_io_fail(self, path, "%s", cause);
    self->status = VOLLEY_ERROR_FILE;
    return false;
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
    if (done && file->data) {
        file->data[file->size] = 0;
        done = fread(file->data, 1, file->size, stream) == file->size ||
               fail_to_read(self, path, "it could not be read to its end");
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

static const struct {
    const char *ending;
    reader *read;
} readers[] = {{".json", vl_io_read_scene}, {".tri", vl_io_read_tri}, {".bsp", vl_io_read_bsp}};

bool vl_io_load(loader *self, const char *path) {
    source file;
    for (size_t i = 0; i < sizeof readers / sizeof *readers; i++)
        if (vl_io_has_ending(path, readers[i].ending)) {
            bool done = vl_io_read_file(self, path, &file) && readers[i].read(self, &file);
            vl_io_close(&file);
            return done;
        }
    return vl_io_fail(self, path, "unknown kind of file; the endings read are .json, .tri and .bsp");
}
