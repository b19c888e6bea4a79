// The referee must refuse wrong answers, or the benchmarks' checks would pass whatever Volley said.
#include "files.h"
#include "referee.h"

TestSuite(referee, .init = enter_scratch_folder, .fini = leave_scratch_folder);

// Volley's answers for the last frame must pass, and their opposites must fail, but for a rare tie.
static void judge_both_ways(const level *level, const char *name) {
    workload_spec spec = *find_workload(name);
    spec.request_count = 128;
    spec.frame_count = 2;
    workload work;
    workload_create(&work, &spec, level, 1);
    void *state = volley_engines->create(volley_engines->mode, &work, &(settings){.threads = 1});
    volley_engines->rewind(state);
    volley_engines->run_frame(state, 1);
    uint32_t found = 0, ties = 0;
    for (uint32_t i = 0; i < work.answer_count; i++) {
        answer given = volley_engines->answer_of(state, i);
        cr_assert(answer_is_right(&work, 1, i, given), "%s in %s: answer %u", name, level->name, i);
        ties += answer_is_right(&work, 1, i, (answer){!given.found, 0.37f});
        found += given.found;
    }
    cr_assert_leq(ties, 1, "%s in %s: %u opposite answers passed", name, level->name, ties);
    cr_assert(found > 0 && found < work.answer_count, "%s in %s: %u are blocked", name, level->name, found);
    volley_engines->destroy(state);
    workload_destroy(&work);
}

Test(referee, tells_right_from_wrong) {
    const char *const cases[][2] = {
        {"town", "sight-chunks"},   {"town", "sight-moved"},      {"town", "sight-bodies"},
        {"town", "sight-filtered"}, {"town", "sight-update"},     {"town", "diagonal"},
        {"woods", "closest-props"}, {"hills", "closest-terrain"}, {"country", "sight-game"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        level level;
        level_open_with(&level, cases[i][0], (level_options){.small = true});
        judge_both_ways(&level, cases[i][1]);
        level_close(&level);
    }
}

static bool accepts(const char *path, bool one_mesh, segment ray, bool blocked) {
    level level;
    level_open_with(&level, path, (level_options){.one_mesh = one_mesh, .units_per_metre = UNITS_PER_METRE});
    workload work = {{.job = ANY_RAYS, .request_count = 1, .frame_count = 1}, &level, .segments = &ray};
    bool is_right = answer_is_right(&work, 0, 0, (answer){blocked, 1});
    level_close(&level);
    return is_right;
}

Test(referee, solids_block_from_inside) {
    write_text("block.json", "{\"objects\": [{\"box\": [100, 100, 100], \"rotation\": [1, 2, 3, 4]}]}");
    segment inside = {{0, 0, 0}, {10, 20, 30}};
    cr_assert(accepts("block.json", false, inside, true) && !accepts("block.json", false, inside, false));
    cr_assert(accepts("block.json", true, inside, false) && !accepts("block.json", true, inside, true));
}

// The ray crosses the only triangle, which faces up, so only its side decides.
Test(referee, one_sided_triangles_block_from_the_front) {
    volley_vec3 corners[] = {{0, 0, 0}, {100, 0, 0}, {0, 100, 0}};
    level level = {
        .unit = 1, .corners = corners, .triangle_count = 1, .owners = &(uint32_t){0}, .fronts = &(int8_t){1}};
    segment rays[] = {{{9, 9, 50}, {9, 9, -50}}, {{9, 9, -50}, {9, 9, 50}}};
    workload work = {{.job = ANY_RAYS, .request_count = 2, .frame_count = 1}, &level, .segments = rays};
    for (uint32_t i = 0; i < 2; i++)
        cr_assert(answer_is_right(&work, 0, i, (answer){!i, 1}) && !answer_is_right(&work, 0, i, (answer){i, 1}));
}
