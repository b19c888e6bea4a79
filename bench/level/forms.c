#include "level/forms.h"
#include "level/parts.h"
#include "support/program.h"

#include <stdlib.h>
#include <string.h>

enum { CHUNK_COUNT = 64, TRIANGLES_PER_RAIL = 100, RAIL_LENGTH = 1024, RAIL_WIDTH = 2 };

typedef struct triangle {
    volley_vec3 corners[3];
} triangle;

static void *copy_of(const void *items, size_t count, size_t size) {
    void *copy = allocate(count, size);
    return count ? memcpy(copy, items, count * size) : copy;
}

// Three times the centroid's coordinate.
static float place_along(const triangle *each, int axis) {
    volley_vec3 sum = vec3_plus(vec3_plus(each->corners[0], each->corners[1], 1), each->corners[2], 1);
    return axis == 0 ? sum.x : axis == 1 ? sum.y : sum.z;
}

static int order_along(const void *a, const void *b, int axis) {
    float first = place_along(a, axis), second = place_along(b, axis);
    return (first > second) - (first < second);
}
static int order_by_x(const void *a, const void *b) {
    return order_along(a, b, 0);
}
static int order_by_y(const void *a, const void *b) {
    return order_along(a, b, 1);
}
static int order_by_z(const void *a, const void *b) {
    return order_along(a, b, 2);
}

static int widest_axis(const triangle *triangles, size_t count) {
    int widest = 0;
    float widths[3];
    for (int axis = 0; axis < 3; axis++) {
        float low = INFINITY, high = -INFINITY;
        for (size_t i = 0; i < count; i++) {
            low = fminf(low, place_along(&triangles[i], axis));
            high = fmaxf(high, place_along(&triangles[i], axis));
        }
        widths[axis] = high - low;
        widest = widths[axis] > widths[widest] ? axis : widest;
    }
    return widest;
}

// Triangles stay whole, so the chunks' AABBs overlap, as those of a streamed level do.
static void add_chunks(level *self, size_t first, size_t count, uint32_t chunk_count) {
    static int (*const orders[3])(const void *, const void *) = {order_by_x, order_by_y, order_by_z};
    if (chunk_count == 1 || count == 1) {
        for (size_t i = first; i < first + count; i++)
            self->owners[i] = self->object_count;
        (void)level_add_object(self, mesh_shape(self->corners + 3 * first, count, VOLLEY_BUILD_DEFAULT, NULL));
        return;
    }
    triangle *triangles = (triangle *)self->corners + first;
    qsort(triangles, count, sizeof *triangles, orders[widest_axis(triangles, count)]);
    add_chunks(self, first, count / 2, chunk_count / 2);
    add_chunks(self, first + count / 2, count - count / 2, chunk_count / 2);
}

static void cut_into_chunks(level *self) {
    self->owners = allocate(self->triangle_count, sizeof *self->owners);
    self->fronts = allocate(CHUNK_COUNT, sizeof *self->fronts);
    add_chunks(self, 0, self->triangle_count, CHUNK_COUNT);
}

static void move_corners(level *self, pose motion) {
    placed_box transform = place_box(motion, (volley_vec3){1, 1, 1});
    for (size_t i = 0; i < 3 * self->triangle_count; i++)
        self->corners[i] = transform_point(&transform, self->corners[i]);
}

static void move_objects(level *self, const level *source, pose motion) {
    placed_box transform = place_box(motion, (volley_vec3){1, 1, 1});
    for (uint32_t i = 0; i < source->object_count; i++) {
        volley_object_desc *object = level_add_object(self, NULL);
        *object = source->objects[i];
        volley_shape_retain(object->shape);
        object->position = transform_point(&transform, object->position);
        object->rotation = quat_then(object->rotation, motion.rotation);
    }
    self->mask = source->mask;
    self->last_entity = source->last_entity;
    self->owners = copy_of(source->owners, source->triangle_count, sizeof *source->owners);
    self->fronts = copy_of(source->fronts, source->object_count, sizeof *source->fronts);
    self->solids = copy_of(source->solids, source->solid_count, sizeof *source->solids);
    self->solid_count = source->solid_count;
    self->is_rounded = true;
    move_corners(self, motion);
}

// Rails run along x and y, over people's heads. Once turned, each has an AABB that is nearly all empty.
static void add_rails(level *self, const level *source) {
    triangle_soup soup = {self->corners, self->triangle_count, self->triangle_count};
    generator random = {1};
    for (size_t i = 0; i <= source->triangle_count / TRIANGLES_PER_RAIL; i++) {
        volley_vec3 middle = level_point(source, &random, random_between(&random, 64, 112) * self->unit);
        volley_vec3 way = {i % 2 ? self->unit : 0, i % 2 ? 0 : self->unit, 0}, up = {0, 0, self->unit};
        volley_vec3 from = vec3_plus(middle, way, -0.5f * RAIL_LENGTH), to = vec3_plus(from, way, RAIL_LENGTH);
        soup_add_quad(&soup, from, to, vec3_plus(to, up, RAIL_WIDTH), vec3_plus(from, up, RAIL_WIDTH));
    }
    self->corners = soup.corners;
    self->triangle_count = soup.triangle_count;
}

pose level_reform(level *self, const level *source, level_form form) {
    pose motion = {{0, 0, 0}, {0, 0, 0, 1}};
    *self = (level){.unit = source->unit,
                    .corners = copy_of(source->corners, source->triangle_count, sizeof(triangle)),
                    .triangle_count = source->triangle_count};
    memcpy(self->name, source->name, sizeof self->name);
    if (form == FORM_CHUNKS) {
        cut_into_chunks(self);
    } else if (form == FORM_DIAGONAL) {
        float sine = sinf(22.5f * DEGREE), cosine = cosf(22.5f * DEGREE);
        motion.rotation = quat_then((volley_quat){0, 0, sine, cosine}, (volley_quat){sine, 0, 0, cosine});
        add_rails(self, source);
        move_corners(self, motion);
        level_become_one_mesh(self);
    } else {
        motion = (pose){vec3_scaled((volley_vec3){700, -1300, 90}, self->unit),
                        {0, 0, sinf(15 * DEGREE), cosf(15 * DEGREE)}};
        move_objects(self, source, motion);
    }
    return motion;
}
