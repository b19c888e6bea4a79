// The curved patches of id's engines: grids of biquadratic pieces, each of which is cut 4 by 4.
#ifndef VOLLEY_IO_ID_TECH_PATCH_H
#define VOLLEY_IO_ID_TECH_PATCH_H

#include "io/support/loader.h"

typedef struct level_triangle {
    uint32_t corners[3];
    uint32_t contents, material;
} level_triangle;

typedef struct patch {
    volley_array controls;  // volley_vec3, row by row
    uint32_t width, height; // Odd, and at least 3
    uint32_t contents, material;
} patch;

// Appends to lists of volley_vec3 and level_triangle.
bool vl_cut_patch(loader *loader, const patch *from, list *vertices, list *triangles);

#endif
