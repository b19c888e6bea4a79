#include "level/parts.h"
#include "support/captured.h"
#include "support/program.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

volley_shape *mesh_shape(const volley_vec3 *corners, size_t triangle_count, volley_build_quality quality,
                         const volley_allocator *allocator) {
    volley_mesh_desc desc = {
        .size = sizeof desc, .vertices = VOLLEY_ARRAY(corners), .vertex_count = 3 * triangle_count, .quality = quality};
    volley_shape *shape;
    require(volley_shape_create_mesh(allocator, &desc, &shape), "the level's mesh");
    return shape;
}

volley_shape *level_shape(const level *self, volley_build_quality quality, const volley_allocator *allocator) {
    return mesh_shape(self->corners, self->triangle_count, quality, allocator);
}

volley_object_desc *level_add_object(level *self, volley_shape *shape) {
    // The array doubles each time that its count reaches a power of two.
    if (!(self->object_count & (self->object_count - 1)))
        self->objects = reallocate(self->objects, 2 * (size_t)self->object_count + 1, sizeof *self->objects);
    volley_object_desc *object = &self->objects[self->object_count++];
    *object = (volley_object_desc){.size = sizeof *object,
                                   .shape = shape,
                                   .rotation = {0, 0, 0, 1},
                                   .scale = {1, 1, 1},
                                   .contents = VOLLEY_SOLID,
                                   .flags = VOLLEY_OBJECT_LEVEL};
    return object;
}

// The back of a one-sided mesh is outside the level, but rays cannot find it. So the world in which places are chosen
// also has all of the triangles as a two-sided mesh.
static void add_back_faces(level *self) {
    bool is_one_sided = false;
    for (uint32_t i = 0; self->fronts && i < self->object_count; i++)
        is_one_sided |= self->fronts[i] != 0;
    if (!is_one_sided)
        return;
    volley_object_desc object = {.size = sizeof object, .shape = level_shape(self, VOLLEY_BUILD_DEFAULT, NULL)};
    require(volley_world_add(self->world, &object, NULL), self->name);
    volley_shape_release(object.shape);
}

void level_commit(level *self) {
    require(volley_world_create(NULL, &self->world), self->name);
    require(volley_edits_add(volley_world_edits(self->world), self->object_count, VOLLEY_ARRAY(self->objects), NULL),
            self->name);
    add_back_faces(self);
    require(volley_world_commit(self->world), self->name);
    require(volley_world_acquire_view(self->world, &self->view), self->name);
}

// Leaves only the corners.
static void drop_objects(level *self) {
    volley_view_release(self->view);
    volley_world_destroy(self->world);
    for (uint32_t i = 0; i < self->object_count; i++)
        volley_shape_release(self->objects[i].shape);
    free(self->objects);
    free(self->owners);
    free(self->fronts);
    free(self->solids);
    free(self->floor_areas);
    level bare = {
        .capture = self->capture, .unit = self->unit, .corners = self->corners, .triangle_count = self->triangle_count};
    memcpy(bare.name, self->name, sizeof bare.name);
    *self = bare;
}

void level_become_one_mesh(level *self) {
    drop_objects(self);
    (void)level_add_object(self, level_shape(self, VOLLEY_BUILD_DEFAULT, NULL));
    self->owners = allocate(self->triangle_count, sizeof *self->owners);
    self->fronts = allocate(1, sizeof *self->fronts);
}

void level_open_with(level *self, const char *path, level_options options) {
    *self = (level){.unit = 1};
    const char *base = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
    (void)snprintf(self->name, sizeof self->name, "%.*s", (int)strcspn(base, "."), base);
    uint32_t floor_objects = UINT32_MAX;
    if (level_is_generated(path))
        floor_objects = level_generate(self, path, options.small);
    else if (is_capture_path(path))
        level_load_capture(self, path, options);
    else
        level_load(self, path, options);
    level_find_floors(self, floor_objects);
    if (options.one_mesh) {
        // The floors stay as they were. People follow the ground in generated levels only, because the stored results
        // of studies come from files in which they walk at one height.
        double *floor_areas = self->floor_areas;
        bool has_terrain = self->has_terrain && level_is_generated(path);
        self->floor_areas = NULL;
        level_become_one_mesh(self);
        self->floor_areas = floor_areas;
        self->has_terrain = has_terrain;
    }
    if (!self->world)
        level_commit(self);
}

void level_open(level *self, const char *path) {
    level_open_with(self, path,
                    (level_options){.one_mesh = !level_is_generated(path), .units_per_metre = UNITS_PER_METRE});
}

void level_open_town(level *self, uint32_t blocks) {
    *self = (level){"town", .unit = 1};
    level_generate_town(self, blocks);
    level_find_floors(self, 1);
    level_commit(self);
}

void level_close(level *self) {
    drop_objects(self);
    free(self->capture);
    free(self->corners);
    self->capture = NULL;
    self->corners = NULL;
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
