// Levels within .pk3 and .pk4 archives, through libzip. "maps.pk3:name" picks one of several.
#include "io/support/loader.h"
#include <stdio.h>
#include <strings.h>
#include <zip.h>

enum { LISTING_BYTES = 3000 };

bool vl_io_read_member(loader *self, const char *member, source *file) {
    zip_stat_t facts;
    *file = (source){0};
    if (zip_stat(self->archive, member, ZIP_FL_NOCASE, &facts) != 0)
        return true;
    size_t name_bytes = strlen(self->archive_path) + strlen(member) + 2;
    if (facts.size > MAX_FILE_BYTES)
        return vl_io_fail(self, self->archive_path, "%s unpacks to more than the limit of 1 GiB", member);
    *file = (source){malloc(name_bytes), malloc((size_t)facts.size + 1), (size_t)facts.size};
    bool done = vl_io_check(self, self->archive_path, member,
                            file->name && file->data ? VOLLEY_OK : VOLLEY_ERROR_OUT_OF_MEMORY);
    zip_file_t *stream = done ? zip_fopen_index(self->archive, facts.index, 0) : NULL;
    // Reading past the end is what makes libzip check the checksum.
    if (done && (!stream || zip_fread(stream, file->data, facts.size) != (zip_int64_t)facts.size ||
                 zip_fread(stream, &(char){0}, 1) != 0))
        done = vl_io_fail(self, self->archive_path, "%s cannot be unpacked: %s", member,
                          !stream ? zip_strerror(self->archive)
                          : zip_error_code_zip(zip_file_get_error(stream))
                              ? zip_file_strerror(stream)
                              : "it is not of the size that the archive states");
    if (stream)
        (void)zip_fclose(stream);
    if (done && file->name && file->data) {
        (void)snprintf(file->name, name_bytes, "%s:%s", self->archive_path, member);
        file->data[file->size] = 0;
        done = vl_io_decode(self, file);
    }
    if (!done)
        vl_io_close(file);
    return done;
}

// By its whole path, or its name with or without the ending.
static bool is_named(const char *member, const char *wanted) {
    const char *base = strrchr(member, '/') ? strrchr(member, '/') + 1 : member;
    size_t stem = (size_t)(strrchr(base, '.') - base);
    return !*wanted || strcasecmp(member, wanted) == 0 || strcasecmp(base, wanted) == 0 ||
           (strlen(wanted) == stem && strncasecmp(base, wanted, stem) == 0);
}

// A .map is a level only if nothing compiled from it is there.
static bool is_level(const loader *self, const char *member) {
    static const char *const compiled[] = {".bsp", ".cm"};
    bool is_source = vl_io_has_ending(member, ".map");
    for (size_t i = 0; i < 2; i++) {
        char twin[1024];
        if (vl_io_has_ending(member, compiled[i]))
            return true;
        (void)snprintf(twin, sizeof twin, "%.*s%s", is_source ? (int)strlen(member) - 4 : 0, member, compiled[i]);
        is_source = is_source && zip_name_locate(self->archive, twin, ZIP_FL_NOCASE) < 0;
    }
    return is_source;
}

static bool load_member(loader *self, const char *wanted) {
    char listing[LISTING_BYTES] = "";
    const char *chosen = NULL;
    size_t matches = 0, used = 0;
    for (zip_int64_t i = 0; i < zip_get_num_entries(self->archive, 0); i++) {
        const char *member = zip_get_name(self->archive, (zip_uint64_t)i, 0);
        // A .cm under models/ belongs to one prop.
        if (!member || !is_level(self, member) || (!*wanted && strncasecmp(member, "models/", 7) == 0))
            continue;
        if (used < sizeof listing)
            used += (size_t)snprintf(listing + used, sizeof listing - used, "\n  %s", member);
        if (is_named(member, wanted)) {
            chosen = member;
            matches++;
        }
    }
    if (!used)
        return vl_io_fail(self, self->archive_path, "it holds no level");
    if (matches != 1)
        return vl_io_fail(self, self->archive_path, "%s; name one as %s:LEVEL from:%s",
                          matches ? "it holds several levels" : "it holds no such level", self->archive_path, listing);
    source file;
    bool done = vl_io_read_member(self, chosen, &file) &&
                (vl_io_has_ending(chosen, ".bsp") ? vl_io_read_bsp : vl_io_read_id_tech_4)(self, &file);
    vl_io_close(&file);
    return done;
}

bool vl_io_load_archive(loader *self, const char *path, size_t path_length) {
    char *archive_path = strndup(path, path_length);
    int code = ZIP_ER_MEMORY;
    self->archive_path = archive_path;
    self->archive = archive_path ? zip_open(archive_path, ZIP_RDONLY, &code) : NULL;
    bool done = self->archive && load_member(self, path + path_length + (path[path_length] != 0));
    if (self->archive) {
        zip_discard(self->archive);
    } else if (code == ZIP_ER_MEMORY) {
        (void)vl_io_out_of_memory(self, path);
    } else {
        zip_error_t error;
        zip_error_init_with_code(&error, code);
        (void)vl_io_fail(self, path, "it cannot be opened as an archive: %s", zip_error_strerror(&error));
        zip_error_fini(&error);
    }
    self->archive = NULL;
    free(archive_path);
    return done;
}
