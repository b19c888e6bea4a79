#include "level/models.h"
#include "level/parts.h"
#include "support/program.h"

#include <stdlib.h>

typedef struct shape_use {
    uintptr_t shape;
    uint32_t object;
} shape_use;

static int order_by_shape(const void *a, const void *b) {
    uintptr_t first = ((const shape_use *)a)->shape, second = ((const shape_use *)b)->shape;
    return (first > second) - (first < second);
}

// The objects for which `wanted` is true, or all if it is null, with those that share a shape together. The list ends
// with a null shape.
static shape_use *list_uses(const level *self, const bool *wanted) {
    shape_use *uses = allocate((size_t)self->object_count + 1, sizeof *uses);
    size_t count = 0;
    for (uint32_t i = 0; i < self->object_count; i++)
        if (!wanted || wanted[i])
            uses[count++] = (shape_use){(uintptr_t)self->objects[i].shape, i};
    qsort(uses, count, sizeof *uses, order_by_shape);
    return uses;
}

static volley_shape_info info_of(const volley_object_desc *object) {
    volley_shape_info info = {.size = sizeof info};
    require(volley_shape_get_info(object->shape, &info), "a shape");
    return info;
}

static triangle_soup cut_model(const volley_object_desc *object) {
    level alone = {"a model", .unit = 1};
    volley_shape_retain(object->shape);
    level_add_object(&alone, object->shape)->contents = object->contents;
    level_cut(&alone);
    triangle_soup triangles = {alone.corners, alone.triangle_count, alone.triangle_count};
    alone.corners = NULL;
    level_close(&alone);
    return triangles;
}

static bool is_large_and_rotated(const volley_object_desc *object) {
    enum { MANY_PRIMITIVES = 64 };
    return (object->rotation.x != 0 || object->rotation.y != 0 || object->rotation.z != 0) &&
           info_of(object).primitive_count >= MANY_PRIMITIVES;
}

level_models level_find_models(const level *self) {
    level_models models = {allocate(self->object_count, sizeof *models.of_object),
                           allocate(self->object_count, sizeof *models.triangles), 0};
    bool *is_solid = allocate(self->object_count, sizeof *is_solid);
    for (size_t i = 0; i < self->triangle_count; i++)
        is_solid[self->owners[i]] = true;
    for (uint32_t i = 0; i < self->object_count; i++)
        models.of_object[i] = NO_MODEL;
    shape_use *uses = list_uses(self, is_solid);
    for (const shape_use *use = uses; use->shape; use++) {
        const volley_object_desc *object = &self->objects[use->object];
        if (use == uses || use[-1].shape != use->shape) {
            if (use[1].shape != use->shape && !is_large_and_rotated(object))
                continue;
            models.triangles[models.count++] = cut_model(object);
        }
        models.of_object[use->object] = models.count - 1;
    }
    free(uses);
    free(is_solid);
    return models;
}

void level_models_free(level_models *self) {
    for (uint32_t i = 0; i < self->count; i++)
        free(self->triangles[i].corners);
    free(self->triangles);
    free(self->of_object);
}

size_t level_shape_bytes(const level *self) {
    shape_use *uses = list_uses(self, NULL);
    size_t bytes = 0;
    for (const shape_use *use = uses; use->shape; use++)
        bytes += use[1].shape != use->shape ? info_of(&self->objects[use->object]).bytes : 0;
    free(uses);
    return bytes;
}
