// Turns a level's tree of planes into areas: each leaf is a convex cell.
#ifndef VOLLEY_IO_ID_TECH_PARTITION_H
#define VOLLEY_IO_ID_TECH_PARTITION_H

#include "io/support/loader.h"

// A child of 0 or more is a node. Leaves are negative: -1 is in no area, and -2 - a is in area a.
typedef struct partition_node {
    volley_plane plane;
    int32_t front, back;
} partition_node;

typedef struct partition {
    const partition_node *nodes;
    size_t node_count, area_count;
    bool front_has_border; // Which side a point on a plane goes to
    volley_bounds bounds;  // Closes the cells on the outside
} partition;

// Appends `area_count` areas to the scene.
bool vl_io_add_partition(loader *self, const char *file, const partition *tree);

#endif
