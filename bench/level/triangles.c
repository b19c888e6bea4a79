// Cuts whatever is solid in a level's objects into triangles, which is the form that the peers and the referee take.
#include "level/parts.h"
#include "support/program.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

typedef struct soup {
    level *into;
    size_t count, capacity; // Of corners
} soup;

static void add_corner(soup *self, volley_vec3 corner, uint32_t owner) {
    if (self->count == self->capacity) {
        self->capacity = 2 * self->capacity + 3072;
        self->into->corners = reallocate(self->into->corners, self->capacity, sizeof corner);
        self->into->owners = reallocate(self->into->owners, self->capacity / 3, sizeof owner);
    }
    self->into->owners[self->count / 3] = owner;
    self->into->corners[self->count++] = corner;
}

// Positive if b comes after a, counter-clockwise seen from the tip of `up`.
static double turn(volley_vec3 a, volley_vec3 b, volley_vec3 up) {
    return ((double)a.y * b.z - (double)a.z * b.y) * up.x + ((double)a.z * b.x - (double)a.x * b.z) * up.y +
           ((double)a.x * b.y - (double)a.y * b.x) * up.z;
}

// Two vertices of a brush can round to one point. A repeat of the first corner has no direction from it, so it would
// stop the sort below, and the face would get a hole.
static size_t drop_repeats_of_first(volley_vec3 *corners, size_t count) {
    float rounding = 4 * FLT_EPSILON * sqrtf(vec3_dot(corners[0], corners[0]));
    size_t kept = 1;
    for (size_t i = 1; i < count; i++)
        if (vec3_distance(corners[i], corners[0]) > rounding)
            corners[kept++] = corners[i];
    return kept;
}

// A face's corners come in no order. Seen from one of them, the others of a convex polygon sort by which way they turn.
static void add_face(soup *self, volley_vec3 *corners, size_t count, volley_vec3 inside, uint32_t owner) {
    volley_vec3 up = vec3_minus(corners[0], inside);
    count = drop_repeats_of_first(corners, count);
    for (size_t i = 2; i < count; i++)
        for (size_t j = i;
             j > 1 && turn(vec3_minus(corners[j - 1], corners[0]), vec3_minus(corners[j], corners[0]), up) < 0; j--) {
            volley_vec3 earlier = corners[j];
            corners[j] = corners[j - 1];
            corners[j - 1] = earlier;
        }
    for (size_t i = 2; i < count; i++) {
        add_corner(self, corners[0], owner);
        add_corner(self, corners[i - 1], owner);
        add_corner(self, corners[i], owner);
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
    placed_box transform = object_transform(object);
    for (size_t i = 0; i < count; i++)
        corners[i] = transform_point(&transform, corners[i]);
    return count;
}

static void record_solid(level *into, size_t first, size_t end) {
    if (!(into->solid_count & (into->solid_count - 1)))
        into->solids = reallocate(into->solids, 2 * into->solid_count + 1, sizeof *into->solids);
    into->solids[into->solid_count++] = (level_solid){first, end - first};
}

static void add_solid(soup *self, uint32_t owner, const volley_shape_info *shape, uint32_t primitive) {
    const volley_object_desc *object = &self->into->objects[owner];
    size_t first = self->count / 3;
    volley_vec3 corners[VOLLEY_MAX_HULL_PLANES], sum = {0, 0, 0};
    uint16_t vertices = 0;
    for (; corners_of(object, shape, primitive, (volley_feature){VOLLEY_FEATURE_VERTEX, vertices}, corners); vertices++)
        sum = vec3_minus(sum, corners[0]);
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
            add_face(self, corners, count, middle.position, owner);
    }
    if (self->count / 3 > first)
        record_solid(self->into, first, self->count / 3);
}

// In double precision and rounded once, as the library does it.
static volley_vec3 corner_in_world(const volley_object_desc *object, volley_vec3 corner) {
    double x = object->rotation.x, y = object->rotation.y, z = object->rotation.z, w = object->rotation.w;
    double s = 2 / (x * x + y * y + z * z + w * w);
    const double rows[3][3] = {{1 - s * (y * y + z * z), s * (x * y - z * w), s * (x * z + y * w)},
                               {s * (x * y + z * w), 1 - s * (x * x + z * z), s * (y * z - x * w)},
                               {s * (x * z - y * w), s * (y * z + x * w), 1 - s * (x * x + y * y)}};
    const double own[3] = {(double)corner.x * object->scale.x, (double)corner.y * object->scale.y,
                           (double)corner.z * object->scale.z};
    double turned[3];
    for (int i = 0; i < 3; i++)
        turned[i] = rows[i][0] * own[0] + rows[i][1] * own[1] + rows[i][2] * own[2];
    // Adding zero turns -0 into 0.
    return (volley_vec3){(float)(turned[0] + object->position.x) + 0.0f, (float)(turned[1] + object->position.y) + 0.0f,
                         (float)(turned[2] + object->position.z) + 0.0f};
}

static void add_mesh(soup *self, uint32_t owner, const volley_mesh_desc *mesh) {
    const volley_object_desc *object = &self->into->objects[owner];
    const volley_vec3 *corners = mesh->vertices.data;
    const uint32_t *contents = mesh->contents.data;
    for (size_t i = 0; i < mesh->triangle_count; i++) {
        const bool was_dropped = !(vec3_distance(corners[3 * i], corners[3 * i + 1]) > 0);
        for (size_t corner = 0; corner < 3 && !was_dropped && (!contents || (contents[i] & VOLLEY_SOLID)); corner++)
            add_corner(self, corner_in_world(object, corners[3 * i + corner]), owner);
    }
    if (mesh->flags & VOLLEY_MESH_ONE_SIDED)
        self->into->fronts[owner] = object->scale.x * object->scale.y * object->scale.z < 0 ? -1 : 1;
}

static void add_terrain(soup *self, uint32_t owner, const volley_heightfield_desc *grid) {
    static const uint32_t steps[6][2] = {{0, 0}, {1, 0}, {1, 1}, {0, 0}, {1, 1}, {0, 1}};
    uint32_t across = grid->columns - 1, down = grid->rows - 1;
    for (uint32_t cell = 0; cell < across * down; cell++)
        for (int corner = 0; corner < 6 && grid->materials[cell] != VOLLEY_HOLE; corner++) {
            uint32_t column = cell % across + steps[corner][0], row = cell / across + steps[corner][1];
            volley_vec3 sample = {(float)column * grid->spacing_x, (float)row * grid->spacing_y,
                                  grid->heights[(size_t)row * grid->columns + column]};
            add_corner(self, corner_in_world(&self->into->objects[owner], sample), owner);
        }
}

static void add_surface(soup *self, uint32_t owner) {
    const volley_geometry *geometry;
    require(volley_geometry_create(NULL, self->into->objects[owner].shape, &geometry), self->into->name);
    if (geometry->mesh)
        add_mesh(self, owner, geometry->mesh);
    else
        add_terrain(self, owner, geometry->heightfield);
    volley_geometry_destroy(geometry);
}

// Solids come first, by index, and then the meshes and heightfields.
void level_cut(level *self) {
    soup all = {self};
    bool *is_surface = allocate(self->object_count, sizeof *is_surface);
    self->fronts = allocate(self->object_count, sizeof *self->fronts);
    for (uint32_t index = 0; index < self->object_count; index++) {
        const volley_object_desc *object = &self->objects[index];
        volley_shape_info shape = {.size = sizeof shape};
        require(volley_shape_get_info(object->shape, &shape), self->name);
        if ((object->contents | shape.contents) != VOLLEY_SOLID)
            self->mask = VOLLEY_SOLID;
        if (!(object->contents & VOLLEY_SOLID) || (object->flags & VOLLEY_OBJECT_NOT_TRACED))
            continue;
        if (shape.kind == VOLLEY_SHAPE_SPHERE || shape.kind == VOLLEY_SHAPE_CAPSULE)
            fail("%s has spheres or capsules, and a benchmark's level must be made of flat faces", self->name);
        self->has_terrain |= shape.kind == VOLLEY_SHAPE_HEIGHTFIELD;
        self->is_rounded |= shape.kind != VOLLEY_SHAPE_MESH || has_transform(object);
        is_surface[index] = shape.kind == VOLLEY_SHAPE_MESH || shape.kind == VOLLEY_SHAPE_HEIGHTFIELD;
        for (uint32_t primitive = 0; !is_surface[index] && primitive < shape.primitive_count + shape.dropped_count;
             primitive++)
            add_solid(&all, index, &shape, primitive);
    }
    for (uint32_t i = 0; i < self->object_count; i++)
        if (is_surface[i])
            add_surface(&all, i);
    self->triangle_count = all.count / 3;
    free(is_surface);
}
