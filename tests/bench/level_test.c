// Levels and workloads must be what their names say.
#include "files.h"
#include "level/models.h"
#include "workload/workload.h"

TestSuite(level, .init = enter_scratch_folder, .fini = leave_scratch_folder);

static size_t count_kind(const level *level, volley_shape_kind kind) {
    size_t count = 0;
    for (uint32_t i = 0; i < level->object_count; i++) {
        volley_shape_info info = {.size = sizeof info};
        cr_assert_eq(volley_shape_get_info(level->objects[i].shape, &info), VOLLEY_OK);
        count += info.kind == kind;
    }
    return count;
}

Test(level, a_file_keeps_its_objects) {
    level level;
    level_open_with(&level, SAMPLES "/keep.bsp", (level_options){0});
    cr_assert(count_kind(&level, VOLLEY_SHAPE_BRUSHES) > 0 && level.solid_count > 0 && level.unit == 1);
    level_close(&level);
    level_open_with(&level, SAMPLES "/keep.bsp", (level_options){.one_mesh = true});
    cr_assert(level.object_count == 1 && count_kind(&level, VOLLEY_SHAPE_MESH) == 1 && !level.solid_count);
    level_close(&level);
    level_open_with(&level, SAMPLES "/keep.cm", (level_options){0});
    cr_assert(memchr(level.fronts, 1, level.object_count), "its polygons are one-sided");
    level_close(&level);
}

Test(level, the_country_has_a_heightfield_and_instances) {
    level level;
    level_open_with(&level, "country", (level_options){.small = true});
    level_models models = level_find_models(&level);
    cr_assert(count_kind(&level, VOLLEY_SHAPE_HEIGHTFIELD) == 1 && models.of_object[0] == NO_MODEL);
    cr_assert(models.count == 16 && level.object_count > 300);
    level_models_free(&models);
    level_close(&level);
}

Test(level, forms_change_the_objects) {
    level town, other;
    level_open(&town, "town");
    (void)level_reform(&other, &town, FORM_CHUNKS);
    cr_assert(other.object_count == 64 && other.triangle_count == town.triangle_count);
    level_close(&other);
    (void)level_reform(&other, &town, FORM_MOVED);
    cr_assert(other.objects->shape == town.objects->shape && has_transform(other.objects));
    level_close(&other);
    pose motion = level_reform(&other, &town, FORM_DIAGONAL);
    cr_assert(other.object_count == 1 && !has_transform(other.objects) && other.triangle_count > town.triangle_count);
    placed_box turn = place_box(motion, (volley_vec3){1, 1, 1});
    for (int i = 0; i < 9; i++)
        cr_assert_lt(fabsf(turn.rows[i / 3][i % 3]), 0.71f, "no axis of the level is within 45 degrees of the world's");
    level_close(&other);
    level_close(&town);
}

static void assert_person_fits(const char *path, float units_per_metre, float metre) {
    level level;
    workload work;
    workload_spec spec = *find_workload("sight");
    spec.request_count = 16;
    level_open_with(&level, path, (level_options){.units_per_metre = units_per_metre});
    workload_create(&work, &spec, &level, 1);
    cr_assert_float_eq(work.people->eye.z / metre, 1.75, 0.13);
    cr_assert_float_eq(vec3_distance(frame_people(&work, 1)->eye, work.people->eye) / metre, 0.125, 0.001);
    workload_destroy(&work);
    level_close(&level);
}

Test(level, people_are_sized_to_its_units) {
    write_text("yard.json", "{\"objects\": [{\"box\": [40, 40, 1], \"position\": [0, 0, -1]}]}");
    write_text("field.json", "{\"objects\": [{\"box\": [4000, 4000, 8], \"position\": [0, 0, -8]}]}");
    assert_person_fits("yard.json", 0, 1);
    assert_person_fits("field.json", 0, 32);
    assert_person_fits("field.json", 100, 100);
}
