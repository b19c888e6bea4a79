// Cuts whatever is solid in a level's objects into triangles, which is the form that the peers and the referee take.
#include "level/parts.h"
#include "support/program.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

typedef struct soup {
    level *into;
    size_t count, capacity; // Of corners
    bool *has_triangles;    // By object
    bool drops_repeats;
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

// A triangle's three edges are drawn in turn.
static void take_line(const volley_line *line, void *user) {
    if (((soup *)user)->has_triangles[line->object.index])
        add_corner(user, line->from, line->object.index);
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
    count = self->drops_repeats ? drop_repeats_of_first(corners, count) : count;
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

// The API does not say whether a mesh is one-sided, so rays are sent through some of its triangles from both sides.
static void find_fronts(level *self, const bool *has_triangles) {
    enum { PROBES = 32, TWO_SIDED = UINT8_MAX };
    uint8_t *probes = allocate(self->object_count, sizeof *probes);
    self->fronts = allocate(self->object_count, sizeof *self->fronts);
    int *votes = allocate(self->object_count, sizeof *votes);
    for (size_t i = 0; i < self->triangle_count; i++) {
        uint32_t owner = self->owners[i];
        if (!has_triangles[owner] || probes[owner] >= PROBES)
            continue;
        const volley_vec3 *c = self->corners + 3 * i;
        volley_vec3 normal = vec3_cross(vec3_minus(c[1], c[0]), vec3_minus(c[2], c[0]));
        volley_vec3 middle = vec3_scaled(vec3_plus(vec3_plus(c[0], c[1], 1), c[2], 1), 1.0f / 3);
        float size = sqrtf(vec3_dot(normal, normal)), reach = size > 0 ? 0.05f / sqrtf(size) : 0;
        volley_vec3 before = vec3_plus(middle, normal, reach), behind = vec3_plus(middle, normal, -reach);
        const volley_ray rays[2] = {{.start = before, .end = behind}, {.start = behind, .end = before}};
        volley_hit hits[2];
        volley_query query = volley_closest_rays(rays, 2, hits);
        require(volley_run_on_object(&self->objects[owner], &query), self->name);
        probes[owner] = (hits[0].flags | hits[1].flags) & VOLLEY_HIT_BACK ? TWO_SIDED : (uint8_t)(probes[owner] + 1);
        votes[owner] += (hits[0].outcome == VOLLEY_HIT) - (hits[1].outcome == VOLLEY_HIT);
    }
    for (uint32_t i = 0; i < self->object_count; i++)
        self->fronts[i] = (int8_t)(probes[i] == TWO_SIDED ? 0 : (votes[i] > 0) - (votes[i] < 0));
    free(votes);
    free(probes);
}

// An object's triangles are drawn together.
static void order_terrains(level *self) {
    for (size_t first = 0, end = 0; first < self->triangle_count; first = end) {
        while (end < self->triangle_count && self->owners[end] == self->owners[first])
            end++;
        volley_shape *shape = self->objects[self->owners[first]].shape;
        volley_shape_info info = {.size = sizeof info};
        require(volley_shape_get_info(shape, &info), self->name);
        if (info.kind == VOLLEY_SHAPE_HEIGHTFIELD)
            level_order_terrain(shape, self->corners + 3 * first, end - first);
    }
}

void level_cut(level *self, const volley_view *view, cut_purpose purpose) {
    soup all = {self, .drops_repeats = purpose == CUT_TO_MATCH,
                .has_triangles = allocate(self->object_count, sizeof(bool))};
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
        all.has_triangles[index] = shape.kind == VOLLEY_SHAPE_MESH || shape.kind == VOLLEY_SHAPE_HEIGHTFIELD;
        for (uint32_t primitive = 0;
             !all.has_triangles[index] && primitive < shape.primitive_count + shape.dropped_count; primitive++)
            add_solid(&all, index, &shape, primitive);
    }
    volley_draw_desc drawing = {.size = sizeof drawing, .line = take_line, .user = &all, .mask = VOLLEY_SOLID};
    require(volley_draw(view, &drawing), self->name);
    self->triangle_count = all.count / 3;
    if (purpose == CUT_TO_REPLACE && self->has_terrain)
        order_terrains(self);
    find_fronts(self, all.has_triangles);
    free(all.has_triangles);
}
