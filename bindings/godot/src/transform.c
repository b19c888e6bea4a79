#include "mirror.h"
#include <math.h>

const transform3d identity = {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};

volley_vec3 transform_point(const transform3d *by, volley_vec3 point) {
    float turned[3];
    for (int i = 0; i < 3; i++)
        turned[i] = by->rows[i][0] * point.x + by->rows[i][1] * point.y + by->rows[i][2] * point.z;
    return (volley_vec3){turned[0] + by->origin.x, turned[1] + by->origin.y, turned[2] + by->origin.z};
}

transform3d transform_product(const transform3d *outer, const transform3d *inner) {
    transform3d product = {.origin = transform_point(outer, inner->origin)};
    for (int i = 0; i < 27; i++)
        product.rows[i / 9][i / 3 % 3] += outer->rows[i / 9][i % 3] * inner->rows[i % 3][i / 3 % 3];
    return product;
}

// Each row of the table is the quaternion times one of its own components, and the largest rounds least (Shepperd,
// 1978).
static volley_quat rotation_of(float m[3][3]) {
    const float table[4][4] = {
        {1 + m[0][0] - m[1][1] - m[2][2], m[0][1] + m[1][0], m[0][2] + m[2][0], m[2][1] - m[1][2]},
        {m[0][1] + m[1][0], 1 - m[0][0] + m[1][1] - m[2][2], m[1][2] + m[2][1], m[0][2] - m[2][0]},
        {m[0][2] + m[2][0], m[1][2] + m[2][1], 1 - m[0][0] - m[1][1] + m[2][2], m[1][0] - m[0][1]},
        {m[2][1] - m[1][2], m[0][2] - m[2][0], m[1][0] - m[0][1], 1 + m[0][0] + m[1][1] + m[2][2]}};
    int best = 3;
    for (int i = 0; i < 3; i++)
        best = table[i][i] > table[best][best] ? i : best;
    return (volley_quat){table[best][0] / 4, table[best][1] / 4, table[best][2] / 4, table[best][3] / 4};
}

bool split_transform(const transform3d *transform, bool is_round, volley_object_desc *into) {
    const float(*m)[3] = transform->rows;
    float turn[3][3], scales[3], determinant = 0;
    for (int i = 0; i < 3; i++)
        determinant += m[0][i] * (m[1][(i + 1) % 3] * m[2][(i + 2) % 3] - m[1][(i + 2) % 3] * m[2][(i + 1) % 3]);
    for (int axis = 0; axis < 3; axis++) {
        scales[axis] =
            copysignf(sqrtf(m[0][axis] * m[0][axis] + m[1][axis] * m[1][axis] + m[2][axis] * m[2][axis]), determinant);
        if (!(fabsf(scales[axis]) >= 1 / VOLLEY_MAX_SCALE && fabsf(scales[axis]) <= VOLLEY_MAX_SCALE))
            return false;
        for (int row = 0; row < 3; row++)
            turn[row][axis] = m[row][axis] / scales[axis];
    }
    float mean = (scales[0] + scales[1] + scales[2]) / 3;
    into->position = transform->origin;
    into->rotation = rotation_of(turn);
    into->scale = is_round ? (volley_vec3){mean, mean, mean} : (volley_vec3){scales[0], scales[1], scales[2]};
    return fabsf(into->position.x) + fabsf(into->position.y) + fabsf(into->position.z) <= VOLLEY_MAX_COORDINATE;
}
