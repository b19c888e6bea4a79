// Poses within poses.
#include "io/support/loader.h"
#include <math.h>

// Columns that are this close to square are a rotation that was rounded to float.
#define SQUARE 1e-5

affine vl_io_affine_of(const volley_object_desc *pose) {
    double x = pose->rotation.x, y = pose->rotation.y, z = pose->rotation.z, w = pose->rotation.w,
           s = 2 / (x * x + y * y + z * z + w * w);
    affine map = {{{1 - s * (y * y + z * z), s * (x * y - z * w), s * (x * z + y * w), pose->position.x},
                   {s * (x * y + z * w), 1 - s * (x * x + z * z), s * (y * z - x * w), pose->position.y},
                   {s * (x * z - y * w), s * (y * z + x * w), 1 - s * (x * x + y * y), pose->position.z}}};
    for (int row = 0; row < 3; row++) {
        map.rows[row][0] *= pose->scale.x;
        map.rows[row][1] *= pose->scale.y;
        map.rows[row][2] *= pose->scale.z;
    }
    return map;
}

volley_vec3 vl_io_transform(const affine *map, volley_vec3 point) {
    float moved[3];
    for (int row = 0; row < 3; row++)
        moved[row] = (float)(map->rows[row][0] * point.x + map->rows[row][1] * point.y + map->rows[row][2] * point.z +
                             map->rows[row][3]);
    return (volley_vec3){moved[0], moved[1], moved[2]};
}

// Each row of this table is the quaternion times one of its own parts, and the largest part gives the best one.
static volley_quat quaternion_of(double m[3][4]) {
    const double table[4][4] = {
        {1 + m[0][0] - m[1][1] - m[2][2], m[0][1] + m[1][0], m[0][2] + m[2][0], m[2][1] - m[1][2]},
        {m[0][1] + m[1][0], 1 - m[0][0] + m[1][1] - m[2][2], m[1][2] + m[2][1], m[0][2] - m[2][0]},
        {m[0][2] + m[2][0], m[1][2] + m[2][1], 1 - m[0][0] - m[1][1] + m[2][2], m[1][0] - m[0][1]},
        {m[2][1] - m[1][2], m[0][2] - m[2][0], m[1][0] - m[0][1], 1 + m[0][0] + m[1][1] + m[2][2]}};
    int best = 3;
    for (int i = 0; i < 3; i++)
        best = table[i][i] > table[best][best] ? i : best;
    double size = 2 * sqrt(table[best][best]);
    return (volley_quat){(float)(table[best][0] / size), (float)(table[best][1] / size), (float)(table[best][2] / size),
                         (float)(table[best][3] / size)};
}

affine vl_io_shift(volley_vec3 by) {
    return (affine){{{1, 0, 0, by.x}, {0, 1, 0, by.y}, {0, 0, 1, by.z}}};
}

affine vl_io_product(const affine *outer, const affine *inner) {
    affine map;
    for (int row = 0; row < 3; row++)
        for (int column = 0; column < 4; column++)
            map.rows[row][column] =
                outer->rows[row][0] * inner->rows[0][column] + outer->rows[row][1] * inner->rows[1][column] +
                outer->rows[row][2] * inner->rows[2][column] + (column == 3 ? outer->rows[row][3] : 0);
    return map;
}

double vl_io_determinant(const affine *map) {
    const double(*m)[4] = map->rows;
    return m[0][0] * (m[1][1] * m[2][2] - m[1][2] * m[2][1]) - m[0][1] * (m[1][0] * m[2][2] - m[1][2] * m[2][0]) +
           m[0][2] * (m[1][0] * m[2][1] - m[1][1] * m[2][0]);
}

volley_vec3 vl_io_upright(const loader *self, volley_vec3 point) {
    return self->y_up ? (volley_vec3){point.x, 0 - point.z, point.y} : point;
}

affine vl_io_upright_place(const loader *self) {
    return self->y_up ? (affine){{{1, 0, 0, 0}, {0, 0, -1, 0}, {0, 1, 0, 0}}} : vl_io_shift((volley_vec3){0, 0, 0});
}

volley_bounds vl_io_grown(volley_bounds bounds) {
    const float room = 1024;
    return (volley_bounds){{bounds.min.x - room, bounds.min.y - room, bounds.min.z - room},
                           {bounds.max.x + room, bounds.max.y + room, bounds.max.z + room}};
}

bool vl_io_compose(const volley_object_desc *entry, const affine *place, volley_object_desc *pose) {
    affine outer = vl_io_affine_of(entry), whole = vl_io_product(&outer, place);
    double(*m)[4] = whole.rows, scale[3], volume = vl_io_determinant(&whole);
    if (!(fabs(volume) > 0))
        return false;
    for (int column = 0; column < 3; column++) {
        scale[column] = sqrt(m[0][column] * m[0][column] + m[1][column] * m[1][column] + m[2][column] * m[2][column]) *
                        (column == 0 && volume < 0 ? -1 : 1);
        if (!(fabs(scale[column]) >= 0x1p-20 && fabs(scale[column]) <= 0x1p20))
            return false;
        for (int row = 0; row < 3; row++)
            m[row][column] /= scale[column];
    }
    for (int a = 0; a < 3; a++)
        if (fabs(m[0][a] * m[0][(a + 1) % 3] + m[1][a] * m[1][(a + 1) % 3] + m[2][a] * m[2][(a + 1) % 3]) > SQUARE)
            return false;
    pose->position = (volley_vec3){(float)m[0][3], (float)m[1][3], (float)m[2][3]};
    pose->rotation = quaternion_of(m);
    pose->scale = (volley_vec3){(float)scale[0], (float)scale[1], (float)scale[2]};
    return true;
}

void vl_io_set_spawn(loader *self, volley_vec3 eye, double yaw_degrees) {
    volley_scene *scene = self->scene;
    affine outer = vl_io_affine_of(&self->entry);
    if (scene->has_spawn)
        return;
    scene->has_spawn = true;
    scene->spawn_eye = vl_io_transform(&outer, eye);
    outer.rows[0][3] = outer.rows[1][3] = outer.rows[2][3] = 0;
    scene->spawn_facing = vl_io_transform(
        &outer, (volley_vec3){(float)cos(yaw_degrees * M_PI / 180), (float)sin(yaw_degrees * M_PI / 180), 0});
}
