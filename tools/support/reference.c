#include "support/reference.h"
#include <math.h>

static point point_cross(point a, point b) {
    return (point){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}
double point_distance(point a, point b) {
    return sqrt(point_dot(point_minus(a, b), point_minus(a, b)));
}

// Six times the signed volume.
static double volume(point a, point b, point c, point d) {
    return point_dot(point_cross(point_minus(b, a), point_minus(c, a)), point_minus(d, a));
}

static void add_triangle(body *self, int a, int b, int c) {
    uint8_t *corners = self->triangles[self->triangle_count++];
    corners[0] = (uint8_t)a;
    corners[1] = (uint8_t)b;
    corners[2] = (uint8_t)c;
}

static void begin_body(body *self, int vertex_count, bool solid) {
    self->vertex_count = vertex_count;
    self->triangle_count = 0;
    self->solid = solid;
    self->radius = 0;
}

void body_triangle(body *self, point a, point b, point c) {
    begin_body(self, 3, false);
    self->vertices[0] = a;
    self->vertices[1] = b;
    self->vertices[2] = c;
    add_triangle(self, 0, 1, 2);
}

void body_capsule(body *self, double radius, double half_length) {
    body_triangle(self, (point){0, 0, -half_length}, (point){0, 0, half_length}, (point){0, 0, half_length});
    self->radius = radius;
}

void body_box(body *self, point half_extents) {
    static const int faces[6][4] = {{0, 1, 3, 2}, {4, 5, 7, 6}, {0, 1, 5, 4}, {2, 3, 7, 6}, {0, 2, 6, 4}, {1, 3, 7, 5}};
    begin_body(self, 8, true);
    for (int i = 0; i < 8; i++)
        self->vertices[i] = (point){half_extents.x * (i & 1 ? 1 : -1), half_extents.y * (i & 2 ? 1 : -1),
                                    half_extents.z * (i & 4 ? 1 : -1)};
    for (int i = 0; i < 6; i++) {
        add_triangle(self, faces[i][0], faces[i][1], faces[i][2]);
        add_triangle(self, faces[i][0], faces[i][2], faces[i][3]);
    }
}

static bool is_face(const body *self, int a, int b, int c) {
    bool above = false, below = false;
    for (int i = 0; i < self->vertex_count && !(above && below); i++) {
        double side = i == a || i == b || i == c
                          ? 0
                          : volume(self->vertices[a], self->vertices[b], self->vertices[c], self->vertices[i]);
        above |= side > 0;
        below |= side < 0;
    }
    return !(above && below);
}

void body_hull(body *self, const volley_vec3 *points, int count) {
    begin_body(self, count, true);
    for (int i = 0; i < count; i++)
        self->vertices[i] = point_of(points[i]);
    for (int a = 0; a < count; a++)
        for (int b = a + 1; b < count; b++)
            for (int c = b + 1; c < count; c++)
                if (is_face(self, a, b, c))
                    add_triangle(self, a, b, c);
}

void body_place(body *self, volley_vec3 position, volley_quat rotation, volley_vec3 scale) {
    point axis = {rotation.x, rotation.y, rotation.z};
    double squared = point_dot(axis, axis) + (double)rotation.w * rotation.w, twice = squared > 0 ? 2 / squared : 0;
    for (int i = 0; i < self->vertex_count; i++) {
        point v = {self->vertices[i].x * scale.x, self->vertices[i].y * scale.y, self->vertices[i].z * scale.z};
        v = point_plus(v, point_cross(axis, point_plus(point_cross(axis, v), v, rotation.w)), twice);
        self->vertices[i] = point_plus(v, point_of(position), 1);
    }
    self->radius *= fabsf(scale.x);
}

static double to_segment(point p, point a, point b) {
    point along = point_minus(b, a);
    double squared = point_dot(along, along);
    return point_distance(
        p, point_plus(a, along, squared > 0 ? fmin(fmax(point_dot(point_minus(p, a), along) / squared, 0), 1) : 0));
}

// Between the insides of two segments, or infinity if their lines are closest elsewhere.
static double across_segments(point a, point b, point c, point d) {
    point first = point_minus(b, a), second = point_minus(d, c), normal = point_cross(first, second),
          offset = point_minus(c, a);
    double squared = point_dot(normal, normal), s = point_dot(point_cross(offset, second), normal),
           t = point_dot(point_cross(offset, first), normal);
    return squared > 0 && s >= 0 && s <= squared && t >= 0 && t <= squared
               ? point_distance(point_plus(a, first, s / squared), point_plus(c, second, t / squared))
               : INFINITY;
}

static bool is_over(point p, const point corners[3], point normal) {
    for (int i = 0; i < 3; i++)
        if (point_dot(point_cross(point_minus(corners[(i + 1) % 3], corners[i]), point_minus(p, corners[i])), normal) <
            0)
            return false;
    return true;
}

static double segment_to_triangle(point a, point b, point p, point q, point r) {
    const point corners[3] = {p, q, r};
    point normal = point_cross(point_minus(q, p), point_minus(r, p));
    double least = INFINITY, size = sqrt(point_dot(normal, normal));
    if (size > 1e-9 * point_distance(p, q) * point_distance(p, r)) {
        double from = point_dot(point_minus(a, p), normal) / size, to = point_dot(point_minus(b, p), normal) / size;
        if (from * to < 0 && is_over(point_plus(a, point_minus(b, a), from / (from - to)), corners, normal))
            return 0;
        least = fmin(is_over(a, corners, normal) ? fabs(from) : INFINITY,
                     is_over(b, corners, normal) ? fabs(to) : INFINITY);
    }
    for (int i = 0; i < 3; i++) {
        point c = corners[i], d = corners[(i + 1) % 3];
        least = fmin(fmin(least, across_segments(a, b, c, d)),
                     fmin(to_segment(c, a, b), fmin(to_segment(a, c, d), to_segment(b, c, d))));
    }
    return least;
}

static point corner(const body *self, int triangle, int i) {
    return self->vertices[self->triangles[triangle][i % 3]];
}

static point middle_of(const body *self) {
    point sum = {0, 0, 0};
    for (int i = 0; i < self->vertex_count; i++)
        sum = point_plus(sum, self->vertices[i], 1.0 / self->vertex_count);
    return sum;
}

static double segment_to_body(point a, point b, const body *self) {
    point middle = middle_of(self);
    double least = INFINITY;
    bool within = self->solid;
    for (int i = 0; i < self->triangle_count; i++) {
        point p = corner(self, i, 0), q = corner(self, i, 1), r = corner(self, i, 2);
        least = fmin(least, segment_to_triangle(a, b, p, q, r));
        within = within && volume(p, q, r, a) * volume(p, q, r, middle) > 0;
    }
    return within ? 0 : least;
}

// Each edge of a solid is in two triangles, and may be listed by either.
static int list_edges(const body *self, point edges[][2]) {
    bool listed[BODY_VERTICES][BODY_VERTICES] = {{false}};
    int count = 0;
    for (int i = 0; i < 3 * self->triangle_count; i++) {
        int a = self->triangles[i / 3][i % 3], b = self->triangles[i / 3][(i + 1) % 3];
        if (listed[a][b])
            continue;
        listed[a][b] = listed[b][a] = true;
        edges[count][0] = self->vertices[a];
        edges[count++][1] = self->vertices[b];
    }
    return count;
}

// They overlap at the start, or come closest vertex to face or edge to edge.
double body_distance(const body *mover, point from, point to, const body *target) {
    point own[3 * BODY_TRIANGLES][2], others[3 * BODY_TRIANGLES][2];
    int own_count = list_edges(mover, own), other_count = list_edges(target, others);
    double least = INFINITY;
    for (int i = 0; i < mover->vertex_count; i++)
        least = fmin(least, segment_to_body(point_plus(mover->vertices[i], from, 1),
                                            point_plus(mover->vertices[i], to, 1), target));
    for (int i = 0; i < target->vertex_count && least > 0; i++)
        least = fmin(least, segment_to_body(point_minus(target->vertices[i], from),
                                            point_minus(target->vertices[i], to), mover));
    for (int j = 0; j < other_count && least > 0; j++)
        least = fmin(least, segment_to_body(point_minus(others[j][0], from), point_minus(others[j][1], from), mover));
    for (int i = 0; i < own_count && least > 0; i++) {
        point a = point_plus(own[i][0], from, 1), b = point_plus(own[i][1], from, 1), c = point_plus(own[i][1], to, 1),
              d = point_plus(own[i][0], to, 1);
        least = fmin(least, segment_to_body(a, b, target));
        for (int j = 0; j < other_count && point_distance(from, to) > 0; j++)
            least = fmin(least, fmin(segment_to_triangle(others[j][0], others[j][1], a, b, c),
                                     segment_to_triangle(others[j][0], others[j][1], a, c, d)));
    }
    return least - mover->radius - target->radius;
}

static double ball_around(const body *self, point middle) {
    double radius = 0;
    for (int i = 0; i < self->vertex_count; i++)
        radius = fmax(radius, point_distance(self->vertices[i], middle));
    return radius + self->radius;
}

double body_distance_at_least(const body *mover, point from, point to, const body *target) {
    point own = middle_of(mover), other = middle_of(target);
    return to_segment(other, point_plus(own, from, 1), point_plus(own, to, 1)) - ball_around(mover, own) -
           ball_around(target, other);
}
