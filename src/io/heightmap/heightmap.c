// Heightmaps as heightfields.
#include "io/heightmap/heightmap.h"

void vl_io_scale_heights(const height_options *options, list *heights) {
    float *each = heights->data;
    for (size_t i = 0; i < heights->count; i++)
        each[i] = (float)((double)each[i] * options->scale + options->offset);
}

bool vl_io_read_heights(loader *self, const source *file, const height_options *options, volley_heightfield_desc *desc,
                        list *heights) {
    bool is_raw = vl_io_has_ending(file->name, ".r16") || vl_io_has_ending(file->name, ".raw");
    if (!(is_raw ? vl_raw_read_samples(self, file, options, desc, heights)
                 : vl_png_read_samples(self, file, desc, heights)))
        return false;
    vl_io_scale_heights(options, heights);
    return true;
}

bool vl_io_read_heightmap(loader *self, const source *file) {
    volley_heightfield_desc desc = {.size = sizeof desc, .spacing_x = 1, .spacing_y = 1};
    list heights = {0};
    bool done = vl_io_read_heights(self, file, &self->heights, &desc, &heights);
    if (done) {
        volley_shape *shape;
        desc.heights = heights.data;
        volley_status status = volley_shape_create_heightfield(self->allocator, &desc, &shape);
        done = vl_io_add_shape(self, file->name, status, shape, NULL, NULL, VOLLEY_OBJECT_LEVEL);
    }
    free(heights.data);
    return done;
}
