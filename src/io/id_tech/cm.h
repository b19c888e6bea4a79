// The collision models of id Tech 4, whether they come from a .cm file, a .map's own brushes, or a prop's mesh file.
#ifndef VOLLEY_IO_ID_TECH_CM_H
#define VOLLEY_IO_ID_TECH_CM_H

#include "io/id_tech/entities.h"
#include "io/id_tech/patch.h"
#include "io/support/names.h"

enum {
    SOLID = 1,
    OPAQUE = 2,
    WATER = 4,
    PLAYER_CLIP = 8,
    MONSTER_CLIP = 16,
    MOVEABLE_CLIP = 32,
    IK_CLIP = 64,
    TRIGGER = 1 << 12,
    AAS_SOLID = 1 << 13,
    AAS_OBSTACLE = 1 << 14
};

typedef struct cm_model {
    token name;
    list vertices, triangles, planes, brushes; // volley_vec3, level_triangle, volley_plane and volley_brush
    // It is not compiled, so traces meet its brushes, and both sides of its triangles.
    bool is_source;
    bool is_prop, placed;
    volley_shape *shapes[2]; // Its mesh and brush set in its own frame, once an entity has used them
} cm_model;

// cm_parse.c: appends to a list of cm_model, which the caller frees with vl_cm_free whatever the result.
bool vl_cm_parse(loader *self, const source *file, list *models);
void vl_cm_free(list *models);

// cm_contents.c. The game takes contents from its material files, which a level lacks, so the first goes by the name.
uint32_t vl_guess_contents(token material);
bool vl_is_collision_material(token material);
uint32_t vl_contents_of_names(token names);

typedef struct cm_polygon {
    volley_plane plane;
    size_t first_triangle, triangle_count;
} cm_polygon;

// Gives each polygon that is a face of a brush the contents of that brush. `bounds` are the brushes'.
bool vl_take_brush_contents(loader *self, cm_model *model, const list *polygons, const volley_bounds *bounds);

// map_primitives.c: an entity's brushes and patches, in its own frame.
bool vl_read_primitives(const entity *entity, cm_model *model);

// props.c: appends the model of a mesh file that a level names. If there is no such file, it appends none.
bool vl_read_prop(loader *self, const char *level_path, token name, list *models);

// cm_objects.c: adds a model at a place, or with null as the world. With `contents` other than 0, those replace its
// own.
bool vl_add_cm_model(loader *self, const char *file, cm_model *model, const affine *place, const char *name,
                     uint32_t contents);
bool vl_cm_bounds(loader *self, const char *file, cm_model *model, volley_bounds *bounds);

#endif
