// Every engine gets the same triangles, so whatever a file holds that is solid is cut into triangles.
#include "engine.h"
#include "support/program.h"

#include <math.h>
#include <stdlib.h>
#include <volley/io.h>

typedef struct soup {
    level *into;
    size_t count, capacity; // Of corners
    bool *has_triangles;    // By object
} soup;

static void add_corner(soup *self, volley_vec3 corner) {
    if (self->count == self->capacity) {
        self->capacity = 2 * self->capacity + 3072;
        self->into->corners = reallocate(self->into->corners, self->capacity, sizeof corner);
    }
    self->into->corners[self->count++] = corner;
}

// A triangle's three edges are drawn in turn.
static void take_line(const volley_line *line, void *user) {
    if (((soup *)user)->has_triangles[line->object.index])
        add_corner(user, line->from);
}

static volley_vec3 minus(volley_vec3 a, volley_vec3 b) {
    return (volley_vec3){a.x - b.x, a.y - b.y, a.z - b.z};
}

// Positive if b comes after a, counter-clockwise seen from the tip of `up`.
static double turn(volley_vec3 a, volley_vec3 b, volley_vec3 up) {
    return ((double)a.y * b.z - (double)a.z * b.y) * up.x + ((double)a.z * b.x - (double)a.x * b.z) * up.y +
           ((double)a.x * b.y - (double)a.y * b.x) * up.z;
}

static volley_vec3 in_world(const volley_object_desc *object, volley_vec3 p) {
    volley_quat q = object->rotation;
    float size = sqrtf(q.x * q.x + q.y * q.y + q.z * q.z + q.w * q.w), moved[3];
    placed_box frame =
        place_box((pose){object->position, {q.x / size, q.y / size, q.z / size, q.w / size}}, object->scale);
    for (int axis = 0; axis < 3; axis++)
        moved[axis] = frame.centre[axis] + frame.rows[0][axis] * frame.half[0] * p.x +
                      frame.rows[1][axis] * frame.half[1] * p.y + frame.rows[2][axis] * frame.half[2] * p.z;
    return (volley_vec3){moved[0], moved[1], moved[2]};
}

// A face's corners come in no order. Seen from one of them, the others of a convex polygon sort by which way they turn.
static void add_face(soup *self, volley_vec3 *corners, size_t count, volley_vec3 inside) {
    volley_vec3 up = minus(corners[0], inside);
    for (size_t i = 2; i < count; i++)
        for (size_t j = i; j > 1 && turn(minus(corners[j - 1], corners[0]), minus(corners[j], corners[0]), up) < 0;
             j--) {
            volley_vec3 earlier = corners[j];
            corners[j] = corners[j - 1];
            corners[j - 1] = earlier;
        }
    for (size_t i = 2; i < count; i++) {
        add_corner(self, corners[0]);
        add_corner(self, corners[i - 1]);
        add_corner(self, corners[i]);
    }
}

static size_t corners_of(const volley_object_desc *object, const volley_shape_info *shape, uint32_t primitive,
                         volley_feature feature, volley_vec3 *corners) {
    size_t count = 0;
    volley_vec3 half = shape->bounds.max;
    for (uint32_t i = 0; shape->kind == VOLLEY_SHAPE_BOX && i < 8; i++)
        if (feature.kind == VOLLEY_FEATURE_VERTEX
                ? i == feature.index
                : feature.index < 6 && (i >> feature.index / 2 & 1) == feature.index % 2u)
            corners[count++] =
                (volley_vec3){i & 1 ? half.x : -half.x, i & 2 ? half.y : -half.y, i & 4 ? half.z : -half.z};
    if (shape->kind != VOLLEY_SHAPE_BOX)
        (void)volley_shape_get_feature(object->shape, primitive, feature, corners, VOLLEY_MAX_HULL_PLANES, &count);
    for (size_t i = 0; i < count; i++)
        corners[i] = in_world(object, corners[i]);
    return count;
}

static void add_solid(soup *self, const volley_object_desc *object, const volley_shape_info *shape,
                      uint32_t primitive) {
    volley_vec3 corners[VOLLEY_MAX_HULL_PLANES], sum = {0, 0, 0};
    uint16_t vertices = 0;
    for (; corners_of(object, shape, primitive, (volley_feature){VOLLEY_FEATURE_VERTEX, vertices}, corners); vertices++)
        sum = minus(sum, corners[0]);
    float share = -1 / (float)(vertices + !vertices);
    volley_position middle = {.position = {sum.x * share, sum.y * share, sum.z * share}, .filter.mask = VOLLEY_SOLID};
    volley_contact found[64];
    volley_list list;
    volley_query query = volley_contacts(&middle, 1, &list, found, 64);
    require(volley_run_on_object(object, &query), "a brush's contents");
    bool is_solid = false;
    for (uint32_t i = 0; i < list.count && i < 64; i++)
        is_solid |= found[i].primitive == primitive;
    for (uint16_t face = 0; is_solid && face < VOLLEY_MAX_HULL_PLANES; face++) {
        size_t count = corners_of(object, shape, primitive, (volley_feature){VOLLEY_FEATURE_FACE, face}, corners);
        if (count)
            add_face(self, corners, count, middle.position);
    }
}

void level_read_triangles(level *self, const char *path) {
    volley_scene *scene;
    const volley_view *view;
    char message[4096];
    if (volley_scene_load(path, NULL, &scene, message, sizeof message) != VOLLEY_OK)
        fail("%s", message);
    require(volley_world_acquire_view(volley_scene_world(scene), &view), path);
    soup all = {self, .has_triangles = allocate(volley_scene_object_count(scene), sizeof(bool))};
    for (uint32_t index = 0; index < volley_scene_object_count(scene); index++) {
        volley_object_desc object = {.size = sizeof object};
        volley_shape_info shape = {.size = sizeof shape};
        require(volley_view_get_object(view, volley_scene_object(scene, index), &object), path);
        require(volley_shape_get_info(object.shape, &shape), path);
        if (!(object.contents & VOLLEY_SOLID) || (object.flags & VOLLEY_OBJECT_NOT_TRACED))
            continue;
        if (shape.kind == VOLLEY_SHAPE_SPHERE || shape.kind == VOLLEY_SHAPE_CAPSULE)
            fail("%s has spheres or capsules, and a benchmark's level must be made of flat faces", path);
        all.has_triangles[index] = shape.kind == VOLLEY_SHAPE_MESH || shape.kind == VOLLEY_SHAPE_HEIGHTFIELD;
        for (uint32_t primitive = 0;
             !all.has_triangles[index] && primitive < shape.primitive_count + shape.dropped_count; primitive++)
            add_solid(&all, &object, &shape, primitive);
    }
    require(volley_draw(view,
                        &(volley_draw_desc){
                            .size = sizeof(volley_draw_desc), .line = take_line, .user = &all, .mask = VOLLEY_SOLID}),
            path);
    self->triangle_count = all.count / 3;
    if (!all.count)
        fail("%s has nothing solid", path);
    free(all.has_triangles);
    volley_view_release(view);
    volley_scene_destroy(scene);
}
