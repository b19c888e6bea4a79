#include "model.h"
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

void must(volley_status status, const char *call, const char *file, int line) {
    if (status == VOLLEY_OK)
        return;
    (void)fprintf(stderr, "%s:%d: %s: %s\n", file, line, call, volley_status_message(status));
    abort();
}

static void *zeroed(size_t count, size_t size) {
    void *memory = calloc(count, size);
    if (!memory)
        abort();
    return memory;
}

volley_vec3 random_vec3(generator *random, float low, float high) {
    float x = random_between(random, low, high), y = random_between(random, low, high);
    return (volley_vec3){x, y, random_between(random, low, high)};
}

volley_quat random_rotation(generator *random) {
    volley_vec3 axis = random_vec3(random, -1, 1);
    return (volley_quat){axis.x, axis.y, axis.z, random_between(random, -1, 1)};
}

volley_vec3 random_scale(generator *random, const model_shape *shape) {
    volley_vec3 scale = random_vec3(random, 0.5f, 2);
    uint32_t signs = random_below(random, 16);
    if (shape->kind <= CAPSULE)
        scale.y = scale.z = scale.x;
    return (volley_vec3){signs == 1 ? -scale.x : scale.x, signs == 2 ? -scale.y : scale.y,
                         signs == 3 ? -scale.z : scale.z};
}

static int planes_of(const body *solid, volley_plane *planes) {
    point middle = {0, 0, 0};
    for (int i = 0; i < solid->vertex_count; i++)
        middle = point_plus(middle, solid->vertices[i], 1.0 / solid->vertex_count);
    for (int i = 0; i < solid->triangle_count; i++) {
        point a = solid->vertices[solid->triangles[i][0]], u = point_minus(solid->vertices[solid->triangles[i][1]], a),
              v = point_minus(solid->vertices[solid->triangles[i][2]], a);
        point n = {u.y * v.z - u.z * v.y, u.z * v.x - u.x * v.z, u.x * v.y - u.y * v.x};
        n = point_plus((point){0, 0, 0}, n, point_dot(n, point_minus(a, middle)) > 0 ? 1 : -1);
        planes[i] = (volley_plane){{(float)n.x, (float)n.y, (float)n.z}, (float)point_dot(n, a)};
    }
    return solid->triangle_count;
}

static void random_hull(generator *random, int count, volley_vec3 centre, body *solid) {
    volley_vec3 points[BODY_VERTICES];
    for (int i = 0; i < count; i++) {
        volley_vec3 p = random_vec3(random, -1, 1);
        float factor = 1.3f / sqrtf(p.x * p.x + p.y * p.y + p.z * p.z);
        points[i] = (volley_vec3){centre.x + p.x * factor, centre.y + p.y * factor, centre.z + p.z * factor};
    }
    body_hull(solid, points, count);
}

// Hulls come from planes, so that a build without qhull has them too.
static void make_solids(generator *random, model_shape *made, int corners, const volley_allocator *allocator) {
    volley_plane planes[6 * BODY_TRIANGLES];
    volley_brush brushes[6];
    uint32_t plane_count = 0;
    for (int i = 0; i < made->piece_count; i++) {
        random_hull(random, corners, random_vec3(random, made->kind == HULL ? 0.2f : -3, made->kind == HULL ? 0.3f : 3),
                    &made->pieces[i]);
        brushes[i] = (volley_brush){plane_count, (uint32_t)planes_of(&made->pieces[i], planes + plane_count),
                                    UINT32_MAX, (uint32_t)i};
        plane_count += brushes[i].plane_count;
    }
    if (made->kind == HULL)
        MUST(volley_shape_create_hull(
            allocator,
            &(volley_hull_desc){.size = sizeof(volley_hull_desc), .planes = planes, .plane_count = plane_count},
            &made->shape));
    else
        MUST(volley_shape_create_brushes(allocator,
                                         &(volley_brushes_desc){sizeof(volley_brushes_desc), planes, plane_count,
                                                                VOLLEY_ARRAY(brushes), (size_t)made->piece_count},
                                         &made->shape));
}

enum { TRIANGLES = 40, COLUMNS = 11, ROWS = 4 };

static void make_mesh(generator *random, model_shape *made, const volley_allocator *allocator) {
    volley_vec3 corners[3 * TRIANGLES];
    for (size_t i = 0; i < TRIANGLES; i++) {
        volley_vec3 centre = random_vec3(random, -3, 3);
        for (size_t k = 3 * i; k < 3 * i + 3; k++) {
            volley_vec3 offset = random_vec3(random, -1.2f, 1.2f);
            corners[k] = (volley_vec3){centre.x + offset.x, centre.y + offset.y, centre.z + offset.z};
        }
        body_triangle(&made->pieces[i], point_of(corners[3 * i]), point_of(corners[3 * i + 1]),
                      point_of(corners[3 * i + 2]));
    }
    MUST(volley_shape_create_mesh(allocator,
                                  &(volley_mesh_desc){.size = sizeof(volley_mesh_desc),
                                                      .vertices = VOLLEY_ARRAY(corners),
                                                      .vertex_count = sizeof corners / sizeof *corners},
                                  &made->shape));
}

static void make_heightfield(generator *random, model_shape *made, const volley_allocator *allocator) {
    float heights[ROWS][COLUMNS];
    for (int i = 0; i < ROWS * COLUMNS; i++)
        heights[i / COLUMNS][i % COLUMNS] = random_between(random, -0.6f, 0.6f);
    for (int primitive = 0; primitive < made->piece_count; primitive++) {
        int i = primitive / 2 % (COLUMNS - 1), j = primitive / 2 / (COLUMNS - 1), off_i = i + 1 - primitive % 2,
            off_j = j + primitive % 2;
        body_triangle(&made->pieces[primitive], (point){0.5 * i, 1.25 * j, heights[j][i]},
                      (point){0.5 * off_i, 1.25 * off_j, heights[off_j][off_i]},
                      (point){0.5 * (i + 1), 1.25 * (j + 1), heights[j + 1][i + 1]});
    }
    MUST(volley_shape_create_heightfield(
        allocator,
        &(volley_heightfield_desc){sizeof(volley_heightfield_desc), COLUMNS, ROWS, 0.5f, 1.25f, heights[0], NULL},
        &made->shape));
}

static model_shape make_shape(generator *random, int number, const volley_allocator *allocator) {
    model_kind kind = (model_kind)(number % KIND_COUNT);
    int count = kind == MESH          ? TRIANGLES
                : kind == BRUSHES     ? 6
                : kind == HEIGHTFIELD ? 2 * (COLUMNS - 1) * (ROWS - 1)
                                      : 1;
    model_shape made = {kind, NULL, zeroed((size_t)count, sizeof(body)), count};
    volley_vec3 size = random_vec3(random, 0.4f, 1.5f);
    if (kind <= CAPSULE) {
        body_capsule(made.pieces, size.x, kind == CAPSULE ? size.y : 0);
        MUST(kind == CAPSULE ? volley_shape_create_capsule(allocator, size.x, size.y, &made.shape)
                             : volley_shape_create_sphere(allocator, size.x, &made.shape));
    } else if (kind == BOX) {
        body_box(made.pieces, point_of(size));
        MUST(volley_shape_create_box(allocator, size, &made.shape));
    } else if (kind == MESH) {
        make_mesh(random, &made, allocator);
    } else if (kind == HEIGHTFIELD) {
        make_heightfield(random, &made, allocator);
    } else {
        make_solids(random, &made, number < KIND_COUNT ? 7 : 11, allocator);
    }
    return made;
}

model *model_create(uint64_t seed, float spread, const volley_world_desc *desc) {
    model *self = zeroed(1, sizeof *self);
    self->random = (generator){seed};
    self->spread = spread;
    MUST(volley_world_create(desc, &self->world));
    for (int i = 0; i < MODEL_SHAPES; i++)
        self->shapes[i] = make_shape(&self->random, i, desc ? desc->allocator : NULL);
    return self;
}

void model_destroy(model *self) {
    volley_world_destroy(self->world);
    for (int i = 0; i < MODEL_SHAPES; i++) {
        volley_shape_release(self->shapes[i].shape);
        free(self->shapes[i].pieces);
    }
    free(self);
}

void model_add(model *self, int place, const model_shape *shape) {
    generator *random = &self->random;
    volley_object_desc desc = {.size = sizeof desc,
                               .shape = shape->shape,
                               .rotation = {0, 0, 0, 1},
                               .scale = {1, 1, 1},
                               .user = (uint64_t)place};
    desc.position = random_vec3(random, -self->spread, self->spread);
    if (random_below(random, 4))
        desc.rotation = random_rotation(random);
    if (random_below(random, 2))
        desc.scale = random_scale(random, shape);
    desc.contents = 1 + random_below(random, 3);
    desc.flags = shape->kind >= MESH && random_below(random, 2) ? VOLLEY_OBJECT_LEVEL : 0;
    desc.entity = random_below(random, 64);
    desc.velocity = random_vec3(random, -4, 4);
    self->objects[place] = (model_object){shape, desc, {0, 0}};
    MUST(volley_world_add(self->world, &desc, &self->objects[place].handle));
}

const volley_view *commit_and_view(volley_world *world) {
    const volley_view *view;
    MUST(volley_world_commit(world));
    MUST(volley_world_acquire_view(world, &view));
    return view;
}

const volley_view *model_fill(model *self, int count) {
    for (int i = 0; i < count; i++)
        model_add(self, i, &self->shapes[i % MODEL_SHAPES]);
    return commit_and_view(self->world);
}

volley_volume random_volume(model *self, int kind, body *mover) {
    volley_vec3 size = random_vec3(&self->random, 0.2f, 1);
    volley_volume volume = kind == 0   ? volley_sphere_volume(0)
                           : kind == 1 ? volley_sphere_volume(size.x)
                           : kind == 2 ? volley_capsule_volume(size.x, size.y)
                                       : volley_box_volume(size.x, size.y, size.z);
    if (kind <= 2)
        body_capsule(mover, volume.radius, volume.half_extents.z);
    else
        body_box(mover, point_of(size));
    if (kind == 5) {
        volume = (volley_volume){.shape = self->shapes[HULL].shape};
        *mover = self->shapes[HULL].pieces[0];
    }
    if (kind == 4 || (kind != 3 && random_below(&self->random, 4)))
        volume.rotation = random_rotation(&self->random);
    body_place(mover, (volley_vec3){0, 0, 0}, volume.rotation, (volley_vec3){1, 1, 1});
    return volume;
}

volley_sweep random_sweep(model *self, int kind, body *mover) {
    volley_sweep sweep = {.volume = random_volume(self, kind, mover)};
    sweep.start = random_vec3(&self->random, -self->spread, self->spread);
    sweep.end = random_vec3(&self->random, -self->spread, self->spread);
    sweep.filter.mask = random_below(&self->random, 4);
    uint32_t level = random_below(&self->random, 8);
    sweep.end.z = level <= 1 ? sweep.start.z : sweep.end.z;
    sweep.end.x = level == 1 ? sweep.start.x : sweep.end.x;
    return sweep;
}

void placed_piece(const model_object *object, int primitive, body *piece) {
    *piece = object->shape->pieces[primitive];
    body_place(piece, object->desc.position, object->desc.rotation, object->desc.scale);
}

const model_object *object_of(const model_object *objects, volley_object handle) {
    for (const model_object *each = objects; each < objects + MODEL_OBJECTS; each++)
        if (each->shape && each->handle.index == handle.index && each->handle.generation == handle.generation)
            return each;
    return NULL;
}

bool is_present(const model_object *object, uint32_t mask) {
    return object->shape && !(object->desc.flags & VOLLEY_OBJECT_DISABLED) &&
           (object->desc.contents & (mask ? mask : UINT32_MAX));
}

double distance_to_object(const model_object *object, const body *mover, point from, point to, double reach) {
    double least = INFINITY;
    body piece;
    // No shape reaches 8 from its origin, and no scale is above 2.
    body_capsule(&piece, 16, 0);
    body_place(&piece, object->desc.position, object->desc.rotation, (volley_vec3){1, 1, 1});
    for (int i = 0, count = body_distance_at_least(mover, from, to, &piece) <= reach ? object->shape->piece_count : 0;
         i < count; i++) {
        placed_piece(object, i, &piece);
        if (body_distance_at_least(mover, from, to, &piece) <= fmin(reach, fmax(least, 0)))
            least = fmin(least, body_distance(mover, from, to, &piece));
    }
    return least;
}

double distance_to_all(const model_object *objects, const model_object *skipped, uint32_t mask, const body *mover,
                       point from, point to, double reach) {
    double least = INFINITY;
    for (const model_object *each = objects; each < objects + MODEL_OBJECTS; each++)
        if (each != skipped && is_present(each, mask))
            least = fmin(least, distance_to_object(each, mover, from, to, reach));
    return least;
}
