#include "io/id_tech/partition.h"
#include <math.h>

enum { MAX_DEPTH = 512, BOX_SIDES = 6 };

typedef struct leaf_cell {
    size_t area, first_plane, plane_count;
} leaf_cell;

typedef struct descent {
    loader *loader;
    const char *file;
    const partition *tree;
    volley_plane path[BOX_SIDES + MAX_DEPTH];
    list planes, cells;
    size_t visits;
} descent;

// At the entry's pose: a normal is divided by the scale, and then rotated.
static volley_plane placed(const loader *self, volley_plane plane) {
    volley_object_desc inverse_scaled = self->entry;
    volley_vec3 scale = self->entry.scale, shift = self->entry.position;
    inverse_scaled.position = (volley_vec3){0, 0, 0};
    inverse_scaled.scale = (volley_vec3){1 / scale.x, 1 / scale.y, 1 / scale.z};
    affine map = vl_io_affine_of(&inverse_scaled);
    volley_vec3 n = vl_io_transform(&map, plane.normal);
    return (volley_plane){
        n, (float)(plane.distance + (double)n.x * shift.x + (double)n.y * shift.y + (double)n.z * shift.z)};
}

// Cells include their borders, so the side that should not have it is pulled back by a rounding.
static volley_plane side_of(const descent *self, volley_plane plane, bool front) {
    volley_plane side =
        front ? (volley_plane){{-plane.normal.x, -plane.normal.y, -plane.normal.z}, -plane.distance} : plane;
    if (front != self->tree->front_has_border)
        side.distance -= fmaxf(fabsf(side.distance) * 0x1p-23f, 0x1p-20f);
    return placed(self->loader, side);
}

static bool descend(descent *self, int32_t child, size_t depth) {
    const partition *tree = self->tree;
    if (child == -1)
        return true;
    if (child < 0 ? (size_t)(-2 - (int64_t)child) >= tree->area_count : (size_t)child >= tree->node_count)
        return vl_io_fail(self->loader, self->file, "its tree names a node or an area that it does not have");
    if (child < 0) {
        leaf_cell *cell = vl_io_append(self->loader, &self->cells, 1, sizeof *cell);
        volley_plane *planes = vl_io_append(self->loader, &self->planes, depth, sizeof *planes);
        if (!cell || !planes)
            return false;
        *cell = (leaf_cell){(size_t)(-2 - (int64_t)child), self->planes.count - depth, depth};
        memcpy(planes, self->path, depth * sizeof *planes);
        return true;
    }
    if (depth == BOX_SIDES + MAX_DEPTH || ++self->visits > tree->node_count)
        return vl_io_fail(self->loader, self->file, "its tree has a loop, or is deeper than the limit of %d",
                          MAX_DEPTH);
    for (int front = 0; front < 2; front++) {
        self->path[depth] = side_of(self, tree->nodes[child].plane, front);
        if (!descend(self, front ? tree->nodes[child].front : tree->nodes[child].back, depth + 1))
            return false;
    }
    return true;
}

static int by_area(const void *a, const void *b) {
    const leaf_cell *first = a, *second = b;
    return first->area != second->area
               ? (first->area > second->area) - (first->area < second->area)
               : (first->first_plane > second->first_plane) - (first->first_plane < second->first_plane);
}

bool vl_io_add_partition(loader *self, const char *file, const partition *tree) {
    volley_vec3 low = tree->bounds.min, high = tree->bounds.max;
    descent walk = {self,
                    file,
                    tree,
                    {{{-1, 0, 0}, -low.x},
                     {{1, 0, 0}, high.x},
                     {{0, -1, 0}, -low.y},
                     {{0, 1, 0}, high.y},
                     {{0, 0, -1}, -low.z},
                     {{0, 0, 1}, high.z}}};
    for (int side = 0; side < BOX_SIDES; side++)
        walk.path[side] = placed(self, walk.path[side]);
    list cells = {0};
    bool done = descend(&walk, 0, BOX_SIDES) && vl_io_append(self, &cells, walk.cells.count + 1, sizeof(volley_cell));
    const leaf_cell *leaves = walk.cells.data;
    if (done && leaves)
        qsort(walk.cells.data, walk.cells.count, sizeof *leaves, by_area);
    for (size_t area = 0, next = 0; done && area < tree->area_count; area++) {
        // An area with no leaf keeps its number, through one cell that is empty.
        volley_cell *own = cells.data;
        size_t count = 0;
        own[0] = (volley_cell){&(volley_plane){{0, 0, 0}, -1}, 1};
        for (; leaves && next < walk.cells.count && leaves[next].area == area; next++)
            own[count++] = (volley_cell){(const volley_plane *)walk.planes.data + leaves[next].first_plane,
                                         leaves[next].plane_count};
        done = vl_io_add_area(
            self, file,
            &(volley_area_desc){.size = sizeof(volley_area_desc), .cells = own, .cell_count = count ? count : 1}, NULL);
    }
    free(cells.data);
    free(walk.cells.data);
    free(walk.planes.data);
    return done;
}
