// Heights from a RAW file: unsigned 16-bit samples, row by row, and nothing else. The file states neither its width nor
// its byte order, so it is taken as terrain tools write it by default: square and little-endian.
#include "io/heightmap/heightmap.h"
#include <math.h>

enum { FEWEST_TO_JUDGE = 1024, FAR_ROUGHER = 16 };

static int sample_at(const source *file, size_t index, bool big_endian) {
    const uint8_t *bytes = (const uint8_t *)file->data + 2 * index;
    return bytes[!big_endian] << 8 | bytes[big_endian];
}

// Terrain in the wrong byte order is noise. Heights that were widened from 8 bits have one byte that never changes, and
// tell nothing.
static bool looks_big_endian(const source *file) {
    uint64_t roughness[2] = {0, 0};
    bool first_byte_changes = false;
    for (size_t i = 1; i < file->size / 2; i++) {
        for (int big = 0; big < 2; big++)
            roughness[big] += (uint64_t)abs(sample_at(file, i, big) - sample_at(file, i - 1, big));
        first_byte_changes |= file->data[2 * i] != file->data[0];
    }
    return file->size / 2 >= FEWEST_TO_JUDGE && first_byte_changes && roughness[0] > FAR_ROUGHER * roughness[1];
}

bool vl_raw_read_samples(loader *self, const source *file, const height_options *options, volley_heightfield_desc *desc,
                         list *samples) {
    size_t count = file->size / 2, columns = options->columns ? options->columns : (size_t)sqrt((double)count);
    if (!options->columns && file->size != 2 * columns * columns)
        return vl_io_fail(self, file->name,
                          "its %zu bytes are not a square of 16-bit samples; if it is not cut short or of another "
                          "depth, give its \"columns\" in a scene file",
                          file->size);
    if (columns < 2 || file->size % (2 * columns) || count / columns < 2 || count > VOLLEY_MAX_PRIMITIVES)
        return vl_io_fail(self, file->name,
                          "its %zu bytes are not 2 or more rows of %zu 16-bit samples, with at most %d in all",
                          file->size, columns < 2 ? 2 : columns, VOLLEY_MAX_PRIMITIVES);
    if (!options->has_byte_order && looks_big_endian(file))
        return vl_io_fail(self, file->name,
                          "it looks big-endian; save it in Windows byte order, or give \"big_endian\" in a scene file");
    float *next = vl_io_append(self, samples, count, sizeof *next);
    for (size_t i = 0; next && i < count; i++)
        next[i] = (float)sample_at(file, i, options->big_endian);
    desc->columns = (uint32_t)columns;
    desc->rows = (uint32_t)(count / columns);
    return next != NULL;
}
