#include "level.h"
#include "support/program.h"
#include "support/town.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { TOWN_BLOCKS = 4, CITY_BLOCKS = 35, MAX_TRIES = 100000 };

bool level_is_generated(const char *path) {
    return strcmp(path, "town") == 0 || strcmp(path, "city") == 0;
}

volley_shape *level_shape(const level *self, const volley_allocator *allocator) {
    volley_mesh_desc desc = {
        .size = sizeof desc, .vertices = VOLLEY_ARRAY(self->corners), .vertex_count = 3 * self->triangle_count};
    volley_shape *shape;
    require(volley_shape_create_mesh(allocator, &desc, &shape), self->name);
    return shape;
}

static double floor_area(const volley_vec3 *c) {
    double ux = c[1].x - c[0].x, uy = c[1].y - c[0].y, uz = c[1].z - c[0].z, vx = c[2].x - c[0].x, vy = c[2].y - c[0].y,
           vz = c[2].z - c[0].z;
    double up = ux * vy - uy * vx, size = hypot(hypot(uy * vz - uz * vy, uz * vx - ux * vz), up);
    return up > 0.7 * size ? size : 0;
}

void level_open(level *self, const char *path) {
    *self = (level){.triangle_count = 0};
    const char *base = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
    (void)snprintf(self->name, sizeof self->name, "%.*s", (int)strcspn(base, "."), base);
    if (level_is_generated(path)) {
        town built = build_town(*path == 't' ? TOWN_BLOCKS : CITY_BLOCKS, 1);
        self->corners = built.corners;
        self->triangle_count = built.triangle_count;
    } else {
        level_read_triangles(self, path);
    }
    volley_object_desc object = {.size = sizeof object, .shape = level_shape(self, NULL), .flags = VOLLEY_OBJECT_LEVEL};
    require(volley_world_create(NULL, &self->world), path);
    require(volley_world_add(self->world, &object, NULL), path);
    require(volley_world_commit(self->world), path);
    require(volley_world_acquire_view(self->world, &self->view), path);
    volley_shape_release(object.shape);
    self->floor_areas = allocate(self->triangle_count, sizeof(double));
    for (size_t i = 0; i < self->triangle_count; i++)
        self->floor_areas[i] = (i ? self->floor_areas[i - 1] : 0) + floor_area(self->corners + 3 * i);
}

void level_close(level *self) {
    volley_view_release(self->view);
    volley_world_destroy(self->world);
    free(self->corners);
    free(self->floor_areas);
}

static bool is_inside_level(const level *self, volley_vec3 at) {
    for (int side = 0; side < 6; side++) {
        float far = side % 2 ? 65536 : -65536;
        volley_ray ray = {.start = at,
                          .end = {at.x + (side / 2 == 0 ? far : 0), at.y + (side / 2 == 1 ? far : 0),
                                  at.z + (side / 2 == 2 ? far : 0)}};
        if (volley_trace_ray(self->view, &ray).flags & VOLLEY_HIT_BACK)
            return false;
    }
    return true;
}

volley_vec3 level_point(const level *self, generator *random, float height) {
    for (int tries = 0; tries < MAX_TRIES; tries++) {
        double wanted = (double)(random_bits(random) >> 11) * 0x1p-53 * self->floor_areas[self->triangle_count - 1];
        size_t low = 0;
        for (size_t high = self->triangle_count - 1; low < high;) {
            size_t middle = (low + high) / 2;
            if (self->floor_areas[middle] > wanted)
                high = middle;
            else
                low = middle + 1;
        }
        const volley_vec3 *c = self->corners + 3 * low;
        float root = sqrtf(random_between(random, 0, 1)), v = root * random_between(random, 0, 1), u = root - v;
        volley_vec3 at = {c[0].x + u * (c[1].x - c[0].x) + v * (c[2].x - c[0].x),
                          c[0].y + u * (c[1].y - c[0].y) + v * (c[2].y - c[0].y),
                          c[0].z + u * (c[1].z - c[0].z) + v * (c[2].z - c[0].z) + height};
        if (is_inside_level(self, at))
            return at;
    }
    fail("%s has no floor to stand on", self->name);
}

static void *counted_allocate(void *user, size_t size, size_t alignment) {
    *(size_t *)user += size;
    return aligned_alloc(alignment, (size + alignment - 1) / alignment * alignment);
}

static void counted_release(void *user, void *memory, size_t size) {
    *(size_t *)user -= size;
    free(memory);
}

volley_allocator counting_allocator(size_t *bytes) {
    *bytes = 0;
    return (volley_allocator){counted_allocate, counted_release, bytes};
}
