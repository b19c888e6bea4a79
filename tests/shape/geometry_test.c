// Reading a shape's geometry back.
#include "allocator.h"
#include "checks.h"
#include <string.h>

static const volley_geometry *read_and_release(volley_shape *shape) {
    const volley_geometry *geometry;
    MUST(volley_geometry_create(NULL, shape, &geometry));
    volley_shape_release(shape);
    return geometry;
}

Test(geometry, a_mesh_keeps_its_indices_contents_and_materials) {
    enum { COUNT = 500, FLAT = 7 };
    static volley_vec3 corners[COUNT][3];
    uint32_t contents[COUNT], materials[COUNT];
    generator random = {1};
    for (uint32_t i = 0; i < COUNT; i++) {
        for (int corner = 0; corner < 3 && i != FLAT; corner++)
            corners[i][corner] = random_vec3(&random, -9, 9);
        contents[i] = i == FLAT ? 0 : i % 5;
        materials[i] = 3 * i;
    }
    volley_shape *shape;
    MUST(volley_shape_create_mesh(NULL,
                                  &(volley_mesh_desc){sizeof(volley_mesh_desc), VOLLEY_ARRAY(corners[0]), 3 * COUNT,
                                                      .contents = VOLLEY_ARRAY(contents),
                                                      .materials = VOLLEY_ARRAY(materials),
                                                      .flags = VOLLEY_MESH_ONE_SIDED},
                                  &shape));
    const volley_geometry *read = read_and_release(shape);
    cr_assert(read->kind == VOLLEY_SHAPE_MESH && !read->hull && !read->brushes && !read->heightfield);
    cr_assert(read->mesh->triangle_count == COUNT && read->mesh->flags == VOLLEY_MESH_ONE_SIDED);
    cr_assert_arr_eq(read->mesh->vertices.data, corners, sizeof corners);
    cr_assert_arr_eq(read->mesh->contents.data, contents, sizeof contents);
    cr_assert_arr_eq(read->mesh->materials.data, materials, sizeof materials);
    volley_geometry_destroy(read);
}

Test(geometry, brushes_keep_their_indices_and_those_of_their_planes) {
    const volley_plane planes[] = {{{1, 1, 1}, 9},  {{1, 0, 0}, 1}, {{-1, 0, 0}, 2}, {{0, 4, 0}, 12},
                                   {{0, -1, 0}, 4}, {{0, 0, 1}, 1}, {{0, 0, -1}, 6}};
    const volley_brush brushes[] = {{0, 3, 1, 1}, {0, 7, 6, 5}};
    const uint32_t sides[] = {0, 11, 12, 13, 14, 15, 16};
    volley_shape *shape;
    MUST(volley_shape_create_brushes(
        NULL,
        &(volley_brushes_desc){sizeof(volley_brushes_desc), planes, 7, VOLLEY_ARRAY(brushes), 2, VOLLEY_ARRAY(sides)},
        &shape));
    const volley_geometry *read = read_and_release(shape);
    const volley_brush expected_brushes[] = {{0, 0, 0, 0}, {0, 7, 6, 5}};
    const volley_plane expected_planes[] = {{{0, 0, 0}, 0}, planes[1], planes[2], {{0, 1, 0}, 3},
                                            planes[4],      planes[5], planes[6]};
    cr_assert(read->brushes->brush_count == 2 && read->brushes->plane_count == 7);
    cr_assert_arr_eq(read->brushes->brushes.data, expected_brushes, sizeof expected_brushes);
    cr_assert_arr_eq(read->brushes->planes, expected_planes, sizeof expected_planes);
    cr_assert_arr_eq(read->brushes->side_materials.data, sides, sizeof sides);
    volley_geometry_destroy(read);
}

static volley_status create_from(const volley_geometry *read, volley_shape **shape) {
    return read->hull                       ? volley_shape_create_hull(NULL, read->hull, shape)
           : read->mesh                     ? volley_shape_create_mesh(NULL, read->mesh, shape)
           : read->brushes                  ? volley_shape_create_brushes(NULL, read->brushes, shape)
           : read->heightfield              ? volley_shape_create_heightfield(NULL, read->heightfield, shape)
           : read->kind == VOLLEY_SHAPE_BOX ? volley_shape_create_box(NULL, read->half_extents, shape)
           : read->kind == VOLLEY_SHAPE_CAPSULE
               ? volley_shape_create_capsule(NULL, read->radius, read->half_extents.z, shape)
               : volley_shape_create_sphere(NULL, read->radius, shape);
}

Test(geometry, every_kind_is_made_again_with_the_same_answers) {
    model *self = model_create(3, 4, NULL);
    for (int i = 0; i < MODEL_SHAPES; i++) {
        const volley_geometry *read;
        volley_shape *shapes[2] = {self->shapes[i].shape};
        MUST(volley_geometry_create(NULL, shapes[0], &read));
        MUST(create_from(read, &shapes[1]));
        volley_geometry_destroy(read);
        int blocked = 0;
        for (int k = 0; k < 200; k++) {
            body mover;
            volley_sweep sweep = random_sweep(self, k % MOVER_KINDS, &mover);
            volley_hit hits[2];
            for (int which = 0; which < 2; which++) {
                volley_query query = volley_closest_sweeps(&sweep, 1, &hits[which]);
                MUST(volley_run_on_object(OBJECT(.shape = shapes[which]), &query));
            }
            cr_assert_arr_eq(&hits[0], &hits[1], sizeof *hits);
            blocked += hits[0].outcome != VOLLEY_CLEAR;
        }
        cr_assert_gt(blocked, 0);
        volley_shape_release(shapes[1]);
    }
    model_destroy(self);
}
