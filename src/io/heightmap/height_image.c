// Heights from a grey PNG. A pixel's value is the height, with no gamma applied, and the top row is row 0.
#include "io/heightmap/heightmap.h"
#include <errno.h>
#include <math.h>
#include <png.h>

enum { MAX_SIDE = 1 << 22 };

// Dithering and lossy steps tint grey a little. In steps of 8 bits.
enum { MAX_TINT = 8 };

typedef struct png_source {
    loader *loader;
    const source *file;
    size_t taken;
    list pixels;
} png_source;

static void take_bytes(png_structp png, png_bytep to, size_t count) {
    png_source *self = png_get_io_ptr(png);
    if (count > self->file->size - self->taken)
        png_error(png, "it is cut short");
    memcpy(to, self->file->data + self->taken, count);
    self->taken += count;
}

static void on_error(png_structp png, png_const_charp message) {
    png_source *self = png_get_error_ptr(png);
    if (errno == ENOMEM)
        (void)vl_io_out_of_memory(self->loader, self->file->name);
    (void)vl_io_fail(self->loader, self->file->name, "%s", message);
    png_longjmp(png, 1);
}

static void on_warning(png_structp png, png_const_charp message) {
    (void)png, (void)message;
}

// The median of the channels, or a negative number if the pixel is not grey.
static float grey_of(const uint8_t *pixel, size_t depth, size_t channels) {
    float c[3];
    for (size_t i = 0; i < 3; i++) {
        const uint8_t *value = pixel + i % channels * depth;
        c[i] = (float)(depth == 2 ? value[0] << 8 | value[1] : value[0]);
    }
    float low = fminf(c[0], fminf(c[1], c[2])), high = fmaxf(c[0], fmaxf(c[1], c[2]));
    return high - low > (depth == 2 ? MAX_TINT * 257.0f : (float)MAX_TINT) ? -1 : c[0] + c[1] + c[2] - low - high;
}

static void read_pixels(png_structp png, png_infop info, png_source *self, volley_heightfield_desc *desc,
                        list *heights) {
    png_read_info(png, info);
    desc->columns = png_get_image_width(png, info);
    desc->rows = png_get_image_height(png, info);
    if ((uint64_t)desc->columns * desc->rows > VOLLEY_MAX_PRIMITIVES || desc->columns < 2 || desc->rows < 2)
        png_error(png, "a heightfield needs at least 2 by 2 pixels, and at most 134217728");
    if (png_get_color_type(png, info) == PNG_COLOR_TYPE_PALETTE)
        png_set_palette_to_rgb(png);
    png_set_packing(png);
    png_set_strip_alpha(png);
    int passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);
    size_t row_bytes = png_get_rowbytes(png, info), depth = png_get_bit_depth(png, info) / 8u,
           pixel_bytes = depth * png_get_channels(png, info);
    // Deflate packs about a thousand to one at best, and a pixel of one bit unpacks to three bytes.
    if ((uint64_t)row_bytes * desc->rows > (uint64_t)self->file->size * 1100 * 24)
        png_error(png, "it is cut short");
    uint8_t *pixels = vl_io_append(self->loader, &self->pixels, desc->rows, row_bytes);
    float *next = pixels ? vl_io_append(self->loader, heights, (size_t)desc->columns * desc->rows, sizeof *next) : NULL;
    if (!next)
        png_error(png, "out of memory");
    for (size_t row = 0; row < (size_t)passes * desc->rows; row++)
        png_read_row(png, pixels + row % desc->rows * row_bytes, NULL);
    png_read_end(png, NULL);
    for (size_t i = 0; i < heights->count; i++) {
        next[i] = grey_of(pixels + i * pixel_bytes, depth, pixel_bytes / depth);
        if (next[i] < 0)
            png_error(png, "it has colours, and a heightfield must be grey");
    }
}

static void decode(png_source *self, volley_heightfield_desc *desc, list *heights) {
    png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, self, on_error, on_warning);
    png_infop info = png ? png_create_info_struct(png) : NULL;
    if (!info) {
        (void)vl_io_check(self->loader, self->file->name, "reading", VOLLEY_ERROR_OUT_OF_MEMORY);
    } else if (!setjmp(png_jmpbuf(png))) {
        png_set_read_fn(png, self, take_bytes);
        png_set_user_limits(png, MAX_SIDE, MAX_SIDE);
        read_pixels(png, info, self, desc, heights);
    }
    png_destroy_read_struct(&png, &info, NULL);
}

bool vl_png_read_samples(loader *self, const source *file, volley_heightfield_desc *desc, list *heights) {
    png_source from = {self, file, 0, {0}};
    errno = 0;
    decode(&from, desc, heights);
    free(from.pixels.data);
    return !self->status;
}
