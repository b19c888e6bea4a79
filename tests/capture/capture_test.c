#include "checks.h"
#include "digest.h"
#include <stdlib.h>
#include <string.h>

typedef struct tape {
    char *bytes;
    size_t size, limit;
} tape;

static bool write_tape(void *user, const void *bytes, size_t size) {
    tape *self = user;
    if (self->limit && self->size + size > self->limit)
        return false;
    char *grown = realloc(self->bytes, self->size + size);
    cr_assert_not_null(grown);
    memcpy((self->bytes = grown) + self->size, bytes, size);
    self->size += size;
    return true;
}

static volley_capture *start(volley_world *captured, tape *to, uint32_t kept_frames, size_t max_bytes) {
    volley_capture *capture;
    MUST(volley_capture_start(
        captured,
        &(volley_capture_desc){sizeof(volley_capture_desc), to ? write_tape : NULL, to, max_bytes, kept_frames},
        &capture));
    return capture;
}

typedef struct summary {
    volley_replay_info info;
    size_t calls, viewless, differences;
} summary;

static summary play(const tape *recorded, size_t size, volley_isa isa) {
    summary made = {{.size = sizeof made.info}};
    volley_replay *replay;
    MUST(volley_replay_create(recorded->bytes, size,
                              &(volley_world_desc){.size = sizeof(volley_world_desc), .isa = isa}, &replay));
    MUST(volley_replay_get_info(replay, &made.info));
    for (volley_step step = {.size = sizeof step}; MUST(volley_replay_next(replay, &step)), step.kind;) {
        volley_difference difference = {.size = sizeof difference};
        MUST(volley_replay_run(replay, &difference));
        made.calls += step.kind != VOLLEY_STEP_COMMIT;
        made.viewless += !step.view;
        made.differences += difference.count;
    }
    volley_replay_destroy(replay);
    return made;
}

enum { OBJECTS = 60, FRAMES = 12 };

// Every field changes, and objects go and come back under other handles.
static void disturb(model *self) {
    volley_edits *edits = volley_world_edits(self->world);
    generator *random = &self->random;
    const volley_array some = VOLLEY_REPEAT(&self->objects[20 + random_below(random, 20)].handle),
                       ball = VOLLEY_REPEAT(&self->objects[14].handle);
    uint32_t number = random_below(random, 8);
    float amount = (float)number / 8;
    volley_vec3 vector = random_vec3(random, 1, 2), even = {2, 2, 2};
    MUST(volley_edits_set_poses(edits, 1, some, VOLLEY_REPEAT(&vector), VOLLEY_NO_ARRAY));
    MUST(volley_edits_set_velocities(edits, 1, some, VOLLEY_REPEAT(&vector)));
    MUST(volley_edits_set_contents(edits, 1, some, VOLLEY_REPEAT(&number)));
    MUST(volley_edits_set_flags(edits, 1, some, VOLLEY_REPEAT(&number)));
    MUST(volley_edits_set_entities(edits, 1, some, VOLLEY_REPEAT(&number)));
    MUST(volley_edits_set_owners(edits, 1, some, VOLLEY_REPEAT(&number)));
    MUST(volley_edits_set_user_data(edits, 1, some, VOLLEY_REPEAT(&random->state)));
    MUST(
        (number % 2 ? volley_edits_set_densities : volley_edits_set_opacities)(edits, 1, some, VOLLEY_REPEAT(&amount)));
    MUST(volley_edits_set_shapes(edits, 1, ball, VOLLEY_REPEAT(&self->shapes[BOX].shape)));
    MUST(volley_edits_set_scales(edits, 1, ball, VOLLEY_REPEAT(number % 2 ? &vector : &even)));
    MUST(volley_edits_set_shapes(edits, 1, ball, VOLLEY_REPEAT(&self->shapes[number % 2 ? MESH : SPHERE].shape)));
    int place = 40 + (int)random_below(random, 20);
    MUST(volley_world_remove(self->world, self->objects[place].handle));
    model_add(self, place, &self->shapes[number]);
}

static void look_around(model *self, volley_sight *sight, const volley_view *in, uint32_t frame) {
    volley_observer observers[8];
    volley_target targets[30];
    volley_vec3 points[31];
    volley_raycast_hit hits[30];
    for (uint32_t i = 0; i < 31; i++)
        points[i] = random_vec3(&self->random, -9, 9);
    for (uint32_t i = 0; i < 30; i++)
        targets[i] = (volley_target){i, i, 0, 2, i == 7 ? NULL : points + i};
    for (uint32_t i = 0; i < 8; i++)
        observers[i] = (volley_observer){i, (i + frame) % 5 == 0, random_vec3(&self->random, -9, 9)};
    volley_sight_frame seeing = volley_sight_frame_of(observers, 8, targets, 30);
    seeing.flags = frame % 2;
    seeing.budget = frame % 3 == 0;
    MUST(volley_sight_update(sight, in, &seeing));
    volley_raycasts casts = {volley_strided_vectors(points, 0), volley_strided_vectors(points + 1, sizeof *points),
                             .ranges = VOLLEY_REPEAT(&(float){9}),
                             .filter = {.objects = &self->objects[4].handle, .object_count = 1}};
    volley_query query = volley_closest_raycasts(&casts, 30, hits);
    MUST(volley_run(in, &query));
}

// Each frame also queries the view of the frame before it.
static void run_game(tape *to, uint32_t kept_frames) {
    model *self = model_create(21, 9, NULL);
    volley_batch *batch;
    volley_sight *sight;
    MUST(volley_batch_create(NULL, &batch));
    MUST(volley_sight_create(NULL, &sight));
    const volley_view *earlier = model_fill(self, OBJECTS);
    disturb(self);
    const volley_view *in = commit_and_view(self->world);
    volley_capture *capture = start(self->world, kept_frames ? NULL : to, kept_frames, 0);
    for (uint32_t frame = 0; frame < FRAMES; frame++) {
        if (frame) {
            disturb(self);
            in = commit_and_view(self->world);
        }
        (void)(frame % 4 == 1 ? digest_longer_queries(self, in, batch, frame, 12)
                              : digest_queries(self, in, frame % 4 ? batch : NULL, frame, 12, false));
        look_around(self, sight, in, frame);
        (void)volley_trace_ray(earlier, &(volley_ray){{-9, -9, -9}, {9, 9, 9}});
        volley_view_release(earlier);
        earlier = in;
    }
    volley_view_release(earlier);
    volley_sight_destroy(sight);
    volley_batch_destroy(batch);
    model_destroy(self);
    if (kept_frames)
        MUST(volley_capture_save(capture, write_tape, to));
    MUST(volley_capture_stop(capture));
}

Test(capture, every_kind_of_call_replays_with_its_bits_on_every_instruction_set) {
    for (uint32_t kept_frames = 0; kept_frames <= 5; kept_frames += 5) {
        tape recorded = {NULL};
        run_game(&recorded, kept_frames);
        for (volley_isa isa = VOLLEY_ISA_SCALAR; isa <= VOLLEY_ISA_NEON; isa++) {
            if (!volley_isa_available(isa))
                continue;
            summary played = play(&recorded, recorded.size, isa);
            cr_assert(played.info.frame_count == (kept_frames ? kept_frames : FRAMES) && !played.info.unread_bytes &&
                      !played.info.lost_count);
            cr_assert(played.calls > 22 * played.info.frame_count && played.viewless == 1);
            cr_assert_eq(played.differences, 0);
        }
        free(recorded.bytes);
    }
}

Test(capture, one_that_is_cut_short_plays_its_whole_frames) {
    tape recorded = {NULL};
    run_game(&recorded, 0);
    uint64_t frames = 1;
    for (size_t size = recorded.size / 2; size < recorded.size; size += recorded.size / 13) {
        summary played = play(&recorded, size, VOLLEY_ISA_BEST);
        cr_assert(played.info.frame_count >= frames && played.info.frame_count < FRAMES && played.info.unread_bytes &&
                  !played.differences);
        frames = played.info.frame_count;
    }
    recorded.bytes[recorded.size - 200] ^= 1;
    cr_assert_eq(play(&recorded, recorded.size, VOLLEY_ISA_BEST).info.frame_count, FRAMES - 1);
    volley_replay *replay;
    cr_assert_eq(volley_replay_create(recorded.bytes, 500, NULL, &replay), VOLLEY_ERROR_CUT_SHORT);
    cr_assert_eq(volley_replay_create(recorded.bytes + 1, 500, NULL, &replay), VOLLEY_ERROR_FORMAT);
    free(recorded.bytes);
}

static bool has_no_hole(void *user, const volley_encounter *met) {
    (void)user;
    return (met->primitive + met->object.index + (uint32_t)fabsf(4 * met->point.x)) % 3 == 0;
}

Test(capture, a_callback_answers_as_the_games_did) {
    tape recorded = {NULL};
    model *self = model_create(22, 7, NULL);
    const volley_view *in = model_fill(self, OBJECTS);
    volley_capture *capture = start(self->world, &recorded, 0, 0);
    volley_callback callback = {sizeof callback, has_no_hole, NULL, &self->objects[4].handle};
    int changed = 0;
    for (int i = 0; i < 300; i++) {
        body mover;
        volley_sweep sweep = random_sweep(self, i % 2 ? 0 : i / 2 % MOVER_KINDS, &mover);
        float plain = volley_trace_sweep(in, &sweep).fraction;
        sweep.filter.object_count = i % 3 == 0;
        sweep.filter = volley_with_callback(sweep.filter, &callback);
        changed += volley_trace_sweep(in, &sweep).fraction != plain;
        (void)volley_ray_is_clear(in, &(volley_ray){sweep.start, sweep.end, 0, sweep.filter});
    }
    MUST(volley_capture_stop(capture));
    cr_assert_gt(changed, 50);
    cr_assert_eq(play(&recorded, recorded.size, VOLLEY_ISA_SCALAR).differences, 0);
    volley_view_release(in);
    model_destroy(self);
    free(recorded.bytes);
}

// It changes its mind within a frame, which no replay can follow.
static bool is_fickle(void *user, const volley_encounter *met) {
    (void)met;
    return *(bool *)user;
}

Test(capture, an_answer_that_differs_is_found_and_a_resumed_one_is_not_compared, .init = open_world,
     .fini = close_world) {
    tape recorded = {NULL};
    add_box((volley_vec3){1, 1, 1}, OBJECT(.key = 1));
    volley_capture *capture = start(world, &recorded, 0, 0), *second;
    cr_assert_eq(
        volley_capture_start(world, &(volley_capture_desc){sizeof(volley_capture_desc), .kept_frames = 1}, &second),
        VOLLEY_ERROR_BUSY);
    bool accepts = false;
    volley_callback callback = {sizeof callback, is_fickle, &accepts};
    volley_ray rays[2] = {{{-5, 9, 0}, {5, 9, 0}},
                          {{-5, 0, 0}, {5, 0, 0}, 0, volley_with_callback((volley_filter){0}, &callback)}};
    uint8_t outcomes[2] = {VOLLEY_HIT, VOLLEY_NOT_REACHED};
    volley_query query = volley_any_rays(rays, 2, outcomes);
    query.flags = VOLLEY_QUERY_RESUME;
    MUST(volley_run(view, &query));
    accepts = true;
    query.flags = 0;
    MUST(volley_run(view, &query));
    MUST(volley_capture_stop(capture));
    cr_assert_eq(play(&recorded, recorded.size, VOLLEY_ISA_BEST).differences, 1);
    free(recorded.bytes);
}

Test(capture, memory_is_bounded_and_failures_are_told, .init = open_world, .fini = close_world) {
    tape recorded = {NULL}, full = {.limit = 300};
    add_box((volley_vec3){1, 1, 1}, OBJECT(.key = 1));
    volley_capture *capture = start(world, NULL, 1000, 8192);
    for (int frame = 0; frame < 100; frame++) {
        commit_world();
        for (int i = 0; i < (frame == 99 ? 100 : 2); i++)
            (void)volley_trace_ray(view, &(volley_ray){{-5, 0, 0}, {5, 0, 0}});
    }
    MUST(volley_capture_save(capture, write_tape, &recorded));
    cr_assert_eq(volley_capture_save(capture, write_tape, &full), VOLLEY_ERROR_FILE);
    MUST(volley_capture_stop(capture));
    summary played = play(&recorded, recorded.size, VOLLEY_ISA_BEST);
    cr_assert(played.info.frame_count > 2 && played.info.frame_count < 20 && played.info.lost_count > 50 &&
              !played.differences);
    full.size = 0;
    cr_assert_eq(volley_capture_stop(start(world, &full, 0, 0)), VOLLEY_ERROR_FILE);
    free(recorded.bytes);
    free(full.bytes);
}
