#include "allocator.h"
#include "checks.h"
#include <stdlib.h>

static volley_shape_info info_and_release(volley_shape *shape) {
    volley_shape_info info = {.size = sizeof info};
    MUST(volley_shape_get_info(shape, &info));
    volley_shape_release(shape);
    return info;
}

#define HULL_OF(...)                                                                                                   \
    volley_shape_create_hull(NULL, &(volley_hull_desc){.size = sizeof(volley_hull_desc), __VA_ARGS__}, &shape)
#define MESH_OF(...)                                                                                                   \
    volley_shape_create_mesh(NULL, &(volley_mesh_desc){.size = sizeof(volley_mesh_desc), __VA_ARGS__}, &shape)

static const volley_plane cube[] = {{{1, 0, 0}, 1},  {{-1, 0, 0}, 1}, {{0, 1, 0}, 1}, {{0, -1, 0}, 1}, {{0, 0, 1}, 1},
                                    {{0, 0, -1}, 1}, {{1, 1, 0}, 2},  {{1, 1, 1}, 9}, {{0, 0, 1}, -3}};

Test(shape, bad_input_is_named) {
    volley_shape *shape;
    const volley_vec3 square[] = {{0, 0, 0}, {1, 0, 0}, {1, 1, 0}, {0, 1, 0}, {NAN, 0, 0}};
    const uint32_t past[1][3] = {{0, 1, 4}};
    cr_assert_eq(volley_shape_create_sphere(NULL, -1, &shape), VOLLEY_ERROR_NEGATIVE_SIZE);
    cr_assert_eq(volley_shape_create_capsule(NULL, 1, NAN, &shape), VOLLEY_ERROR_NOT_FINITE);
    cr_assert_eq(volley_shape_create_box(NULL, (volley_vec3){1, 1, 1e10f}, &shape), VOLLEY_ERROR_OUT_OF_RANGE);
    cr_assert_eq(HULL_OF(.points = VOLLEY_ARRAY(square), .point_count = 4),
                 HAS_QHULL ? VOLLEY_ERROR_FLAT_HULL : VOLLEY_ERROR_UNSUPPORTED);
    cr_assert_eq(HULL_OF(.points = VOLLEY_ARRAY(square), .point_count = 5), VOLLEY_ERROR_NOT_FINITE);
    cr_assert_eq(HULL_OF(.planes = cube, .plane_count = 5), VOLLEY_ERROR_OPEN_HULL);
    cr_assert_eq(HULL_OF(.planes = cube, .plane_count = 9), VOLLEY_ERROR_FLAT_HULL);
    cr_assert_eq(HULL_OF(.planes = cube, .plane_count = 5000), VOLLEY_ERROR_TOO_LARGE);
    cr_assert_eq(MESH_OF(.vertices = VOLLEY_ARRAY(square), .vertex_count = 4, .triangles = VOLLEY_ARRAY(past),
                         .triangle_count = 1),
                 VOLLEY_ERROR_BAD_INDEX);
    cr_assert_eq(MESH_OF(.vertices = VOLLEY_ARRAY(square), .vertex_count = 5, .triangles = VOLLEY_ARRAY(past),
                         .triangle_count = 1),
                 VOLLEY_ERROR_NOT_FINITE);
    cr_assert_eq(MESH_OF(.vertices = VOLLEY_ARRAY(square), .vertex_count = 4), VOLLEY_ERROR_BAD_INDEX);
    cr_assert_eq(volley_shape_create_mesh(NULL, &(volley_mesh_desc){.vertex_count = 0}, &shape),
                 VOLLEY_ERROR_STRUCT_SIZE);
    cr_assert_eq(volley_shape_create_mesh(NULL, &(volley_mesh_desc){.size = 12}, &shape), VOLLEY_ERROR_STRUCT_SIZE);
    cr_assert_eq(MESH_OF(.vertices = VOLLEY_ARRAY(square), .vertex_count = 4,
                         .triangles = VOLLEY_ARRAY(((uint32_t[]){0, 1, 2})), .triangle_count = 1),
                 VOLLEY_ERROR_BAD_STRIDE);
    cr_assert_null(shape);
}

Test(shape, empty_brushes_are_dropped_and_the_others_keep_their_indices, .init = open_world, .fini = close_world) {
    const volley_brush brushes[] = {{0, 9, 1, 0}, {0, 3, 1, 0}, {0, 8, 4, 77}};
    volley_shape *shape;
    MUST(volley_shape_create_brushes(
        NULL, &(volley_brushes_desc){sizeof(volley_brushes_desc), cube, 9, VOLLEY_ARRAY(brushes), 3}, &shape));
    volley_shape_retain(shape);
    volley_shape_info info = info_and_release(shape);
    cr_assert(info.primitive_count == 1 && info.dropped_count == 2 && info.contents == 4);
    add_shape(shape, OBJECT());
    volley_hit hit = RAY({0, 0, 3}, {0, 0, -1});
    cr_assert(hit.primitive == 2 && hit.contents == 4 && hit.material == 77 && hit.fraction == 0.5f);
}

Test(shape, a_heightfield_takes_at_most_6_bytes_a_sample) {
    const uint32_t sizes[][2] = {{65, 65},     {129, 129}, {138, 138}, {257, 257}, {266, 531},
                                 {1025, 1025}, {2, 9000},  {9000, 3},  {10, 2000}, {1000, 18}};
    float *heights = calloc((size_t)1025 * 1025, sizeof *heights);
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        volley_shape *shape;
        MUST(volley_shape_create_heightfield(
            NULL,
            &(volley_heightfield_desc){sizeof(volley_heightfield_desc), sizes[i][0], sizes[i][1], 1, 1, heights, NULL},
            &shape));
        double each = (double)info_and_release(shape).bytes / sizes[i][0] / sizes[i][1];
        cr_assert_leq(each, 6, "%u by %u takes %g", sizes[i][0], sizes[i][1], each);
    }
    free(heights);
}

Test(shape, every_cell_of_a_large_heightfield_is_found, .init = open_world, .fini = close_world) {
    enum { COLUMNS = 203, ROWS = 77 };
    static float heights[ROWS * COLUMNS];
    volley_shape *shape;
    MUST(volley_shape_create_heightfield(
        NULL, &(volley_heightfield_desc){sizeof(volley_heightfield_desc), COLUMNS, ROWS, 1, 1, heights, NULL}, &shape));
    add_shape(shape, OBJECT());
    for (uint32_t cell = 0; cell < (COLUMNS - 1) * (ROWS - 1); cell++) {
        uint32_t column = cell % (COLUMNS - 1), row = cell / (COLUMNS - 1);
        volley_ray ray = {.start = {(float)column + 0.25f, (float)row + 0.75f, 1},
                          .end = {(float)column + 0.25f, (float)row + 0.75f, -1}};
        cr_assert_eq(volley_trace_ray(view, &ray).primitive, 2 * cell + 1);
    }
}

Test(shape, triangles_that_defeat_the_heuristic_still_make_a_shallow_tree, .init = open_world, .fini = close_world) {
    enum { COUNT = 6000 };
    static volley_vec3 corners[3 * COUNT];
    for (size_t i = 0; i < COUNT; i++) {
        float x = i % 2 ? 0 : ldexpf(1, (int)(i / 2 % 100) - 72);
        corners[3 * i] = (volley_vec3){x, 0, 0};
        corners[3 * i + 1] = (volley_vec3){x, 1, 0};
        corners[3 * i + 2] = (volley_vec3){x, 0, 1};
    }
    add_mesh(corners, COUNT, OBJECT());
    cr_assert_eq(RAY({-1, 0.25f, 0.25f}, {1e-30f, 0.25f, 0.25f}).outcome, VOLLEY_HIT);
    cr_assert_eq(RAY({3e8f, 0.25f, 0.25f}, {0, 0.25f, 0.25f}).primitive, 198);
}
