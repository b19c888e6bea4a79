// The models of an id Tech 4 .cm file.
#ifndef VOLLEY_IO_ID_TECH_CM_H
#define VOLLEY_IO_ID_TECH_CM_H

#include "io/support/tokens.h"

typedef struct cm_triangle {
    uint32_t corners[3];
    uint32_t contents;
} cm_triangle;

typedef struct cm_model {
    token name;
    list vertices, triangles, planes, brushes;
    bool placed;
} cm_model;

// Appends to a list of cm_model, which the caller frees with vl_cm_free whatever the result.
bool vl_cm_parse(loader *self, const source *file, list *models);
void vl_cm_free(list *models);

#endif
