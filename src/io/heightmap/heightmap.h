// The formats of heightmaps. Each appends its samples to a list of float, and sets the columns and rows.
#ifndef VOLLEY_IO_HEIGHTMAP_HEIGHTMAP_H
#define VOLLEY_IO_HEIGHTMAP_HEIGHTMAP_H

#include "io/support/loader.h"

bool vl_png_read_samples(loader *self, const source *file, volley_heightfield_desc *desc, list *samples);
bool vl_raw_read_samples(loader *self, const source *file, const height_options *options, volley_heightfield_desc *desc,
                         list *samples);

#endif
