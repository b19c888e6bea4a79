// Arrays whose stride was left out, in every call that takes one.
#include "checks.h"

TestSuite(stride, .init = open_world, .fini = close_world);

static const volley_vec3 corners[] = {{0, 0, 0}, {1, 0, 0}, {0, 1, 0}, {0, 0, 1}};

static volley_status mesh_status(size_t vertex_stride, size_t triangle_stride, size_t triangle_count) {
    const uint32_t triangles[][3] = {{0, 1, 2}, {0, 1, 3}}, material = 7;
    volley_mesh_desc desc = {.size = sizeof desc,
                             .vertices = {corners, vertex_stride},
                             .vertex_count = 4,
                             .triangles = {triangles, triangle_stride},
                             .triangle_count = triangle_count,
                             .materials = VOLLEY_REPEAT(&material)};
    volley_shape *shape;
    volley_status status = volley_shape_create_mesh(NULL, &desc, &shape);
    volley_shape_release(shape);
    return status;
}

Test(stride, of_a_mesh) {
    cr_assert_eq(mesh_status(12, 12, 2), VOLLEY_OK);
    cr_assert_eq(mesh_status(12, 0, 1), VOLLEY_OK);
    cr_assert_eq(mesh_status(0, 12, 2), VOLLEY_ERROR_BAD_STRIDE);
    cr_assert_eq(mesh_status(12, 0, 2), VOLLEY_ERROR_BAD_STRIDE);
}

Test(stride, of_edited_objects_and_located_points) {
    volley_object objects[] = {add_box((volley_vec3){1, 1, 1}, OBJECT()), add_box((volley_vec3){1, 1, 1}, OBJECT())};
    const volley_quat turns[2] = {{0, 0, 0, 1}, {0, 0, 1, 0}};
    volley_edits *edits = volley_world_edits(world);
    cr_assert_eq(volley_edits_set_poses(edits, 2, VOLLEY_REPEAT(objects), VOLLEY_ARRAY(corners), VOLLEY_NO_ARRAY),
                 VOLLEY_ERROR_BAD_STRIDE);
    cr_assert_eq(volley_edits_set_poses(edits, 2, VOLLEY_REPEAT(objects), VOLLEY_NO_ARRAY, VOLLEY_ARRAY(turns)),
                 VOLLEY_ERROR_BAD_STRIDE);
    cr_assert_eq(volley_edits_set_velocities(edits, 2, VOLLEY_REPEAT(objects), VOLLEY_ARRAY(corners)),
                 VOLLEY_ERROR_BAD_STRIDE);
    MUST(volley_edits_set_velocities(edits, 2, VOLLEY_ARRAY(objects), VOLLEY_REPEAT(corners)));

    volley_areas *areas;
    volley_area located[2];
    MUST(volley_areas_create(NULL, &areas));
    cr_assert_eq(volley_areas_locate(areas, 2, VOLLEY_REPEAT(corners), located), VOLLEY_ERROR_BAD_STRIDE);
    MUST(volley_areas_locate(areas, 1, VOLLEY_REPEAT(corners), located));
    volley_areas_destroy(areas);
}
