#include "allocator.h"
#include "checks.h"
#include <string.h>

enum { OBSERVERS = 24, TARGETS = 50, POINTS = 3, OBJECTS = 60 };

typedef struct scene {
    model *model;
    volley_observer observers[OBSERVERS];
    volley_target targets[TARGETS];
    volley_vec3 points[TARGETS][POINTS];
} scene;

static void scatter(scene *self, uint32_t first_id) {
    generator *random = &self->model->random;
    for (uint32_t i = 0; i < OBSERVERS; i++)
        self->observers[i] = (volley_observer){(i * 7 + first_id) % OBSERVERS,
                                               0,
                                               random_vec3(random, -14, 14),
                                               random_vec3(random, -1, 1),
                                               (float)(i % 6),
                                               (float)(i % 4 * 12),
                                               i % 4,
                                               i % 3 ? 0 : i,
                                               i % 5};
    for (uint32_t i = 0; i < TARGETS; i++) {
        volley_vec3 at = random_vec3(random, -14, 14);
        for (int k = 0; k < POINTS; k++)
            self->points[i][k] = (volley_vec3){at.x, at.y, at.z + (float)k};
        self->targets[i] =
            (volley_target){(i * 11 + first_id) % TARGETS, i % 2 ? i : 0, i % 4, i % (POINTS + 1), self->points[i]};
    }
}

static uint32_t seen_by_plain_rays(const volley_view *in, const volley_observer *observer,
                                   const volley_target *target) {
    uint32_t points = 0;
    if (!((observer->teams ? observer->teams : ~0u) & (target->team ? target->team : 1)) ||
        (observer->entity && observer->entity == target->entity))
        return 0;
    for (uint32_t k = 0; k < target->point_count; k++) {
        point offset = point_minus(point_of(target->points[k]), point_of(observer->eye)),
              facing = point_of(observer->facing);
        double distance = sqrt(point_dot(offset, offset)),
               angle = acos(point_dot(offset, facing) / distance / sqrt(point_dot(facing, facing)));
        volley_ray ray = {observer->eye,
                          target->points[k],
                          0,
                          {.mask = observer->mask, .pass_entity = observer->entity, .target_entity = target->entity}};
        if ((observer->range == 0 || distance <= observer->range) &&
            (observer->field_of_view == 0 || angle <= observer->field_of_view / 2))
            points |= (uint32_t)(volley_trace_ray(in, &ray).outcome == VOLLEY_CLEAR) << k;
    }
    return points;
}

// Doors swing, occluders go, their handles are reused by other shapes, and contents change.
static void disturb(model *self) {
    int place = (int)random_below(&self->random, OBJECTS);
    model_object *door = &self->objects[random_below(&self->random, OBJECTS)];
    uint32_t contents = random_below(&self->random, 4);
    MUST(volley_world_set_pose(self->world, door->handle, door->desc.position, random_rotation(&self->random)));
    MUST(volley_edits_set_contents(volley_world_edits(self->world), 1,
                                   VOLLEY_REPEAT(&self->objects[random_below(&self->random, OBJECTS)].handle),
                                   VOLLEY_REPEAT(&contents)));
    MUST(volley_world_remove(self->world, self->objects[place].handle));
    MUST(volley_world_commit(self->world));
    model_add(self, place, &self->shapes[random_below(&self->random, MODEL_SHAPES)]);
}

static void check_sightings(const volley_sighting *list, size_t count, uint32_t expected[OBSERVERS][TARGETS],
                            uint32_t unless[OBSERVERS][TARGETS]) {
    size_t next = 0;
    for (uint32_t pair = 0; pair < OBSERVERS * TARGETS; pair++) {
        uint32_t observer = pair / TARGETS, target = pair % TARGETS;
        if (!expected[observer][target] || (unless && unless[observer][target]))
            continue;
        cr_assert(next < count && list[next].observer == observer && list[next].target == target &&
                      list[next].points == expected[observer][target],
                  "pair %u, %u", observer, target);
        next++;
    }
    cr_assert_eq(next, count);
}

Test(sight, equals_plain_rays_through_every_change) {
    scene self = {.model = model_create(17, 12, NULL)};
    volley_object wall;
    MUST(volley_world_add(self.model->world,
                          OBJECT(.shape = self.model->shapes[MESH].shape, .flags = VOLLEY_OBJECT_LEVEL), &wall));
    volley_view_release(model_fill(self.model, OBJECTS));
    volley_sight *sight;
    volley_batch_desc desc = {.size = sizeof desc, .flags = VOLLEY_BATCH_COUNT};
    MUST(volley_sight_create(&desc, &sight));
    uint32_t before[OBSERVERS][TARGETS] = {{0}}, now[OBSERVERS][TARGETS];
    uint64_t cached = 0, changes = 0;
    for (uint32_t frame = 0; frame < 400; frame++) {
        if (frame % 100 == 0)
            scatter(&self, frame);
        disturb(self.model);
        const volley_view *in = commit_and_view(self.model->world);
        size_t observers = OBSERVERS - frame % 3, targets = TARGETS - frame / 5 % 4;
        memset(now, 0, sizeof now);
        for (volley_observer *observer = self.observers; observer < self.observers + observers; observer++) {
            observer->eye.x += 0.02f;
            observer->flags = random_below(&self.model->random, 8) ? 0 : VOLLEY_OBSERVER_SITS_OUT;
            for (const volley_target *target = self.targets; target < self.targets + targets; target++)
                now[observer->id][target->id] =
                    observer->flags ? before[observer->id][target->id] : seen_by_plain_rays(in, observer, target);
        }
        volley_sight_frame input = volley_sight_frame_of(self.observers, observers, self.targets, targets);
        volley_sight_results results = {.size = sizeof results};
        volley_counters counters = {.size = sizeof counters};
        MUST(volley_sight_update(sight, in, &input));
        MUST(volley_sight_get_results(sight, &results));
        MUST(volley_sight_get_counters(sight, &counters));
        check_sightings(results.seen, results.seen_count, now, NULL);
        check_sightings(results.entered, results.entered_count, now, before);
        check_sightings(results.left, results.left_count, before, now);
        cached += counters.occluder_hits;
        changes += results.left_count;
        memcpy(before, now, sizeof now);
        volley_view_release(in);
        if (frame % 70 == 69) { // A saved game
            volley_sight *loaded;
            desc.binning = desc.binning == VOLLEY_BIN_AUTO ? VOLLEY_BIN_ALWAYS : VOLLEY_BIN_AUTO;
            MUST(volley_sight_create(&desc, &loaded));
            MUST(volley_sight_restore(loaded, results.seen, results.seen_count));
            volley_sight_destroy(sight);
            sight = loaded;
        }
    }
    cr_assert(cached > 10000 && changes > 1000);
    volley_sight_destroy(sight);
    model_destroy(self.model);
}

Test(sight, bad_input_changes_nothing, .init = open_world, .fini = close_world) {
    const volley_vec3 points[] = {{1, 1, 0}, {NAN, 0, 0}};
    volley_observer observers[] = {{.id = 1, .facing = {1, 0, 0}, .field_of_view = (float)(M_PI / 2)},
                                   {.id = 2, .field_of_view = 1}};
    volley_target targets[] = {{.id = 5, .point_count = 1, .points = points},
                               {.id = 6, .point_count = 2, .points = points}};
    volley_sight *sight;
    volley_sight_results results = {.size = sizeof results};
    volley_sight_frame frame = volley_sight_frame_of(observers, 2, targets, 2);
    MUST(volley_sight_create(NULL, &sight));
    MUST(volley_sight_update(sight, view, &frame));
    targets[1].id = 5;
    cr_assert_eq(volley_sight_update(sight, view, &frame), VOLLEY_ERROR_DUPLICATE);
    MUST(volley_sight_get_results(sight, &results));
    cr_assert(results.seen_count == 1 && results.entered_count == 1 && results.invalid_count == 2,
              "the side of the cone is within it");
    volley_sight_destroy(sight);
}

Test(sight, cost_follows_the_nearby_pairs, .init = open_world, .fini = close_world) {
    static volley_observer observers[2000];
    static volley_target targets[20000];
    static volley_vec3 points[20000];
    generator random = {1};
    for (uint32_t i = 0; i < 20000; i++) {
        points[i] = random_vec3(&random, 0, 1000);
        targets[i] = (volley_target){.id = i, .point_count = 1, .points = &points[i]};
        observers[i / 10] = (volley_observer){.id = i / 10, .eye = points[i], .range = 50};
    }
    ledger memory = {0};
    volley_allocator allocator = ledger_allocator(&memory);
    volley_sight *sight;
    volley_sight_results results = {.size = sizeof results};
    volley_sight_frame frame = volley_sight_frame_of(observers, 2000, targets, 20000);
    MUST(volley_sight_create(&(volley_batch_desc){.size = sizeof(volley_batch_desc), .allocator = &allocator}, &sight));
    MUST(volley_sight_update(sight, view, &frame));
    MUST(volley_sight_get_results(sight, &results));
    size_t pairs = 0;
    for (size_t i = 0; i < (size_t)2000 * 20000; i++) {
        point offset = point_minus(point_of(observers[i / 20000].eye), point_of(points[i % 20000]));
        pairs += point_dot(offset, offset) <= 2500;
    }
    cr_assert_eq(results.seen_count, pairs);
    cr_assert_lt(memory.bytes, 200 * (pairs + 22000), "%zu bytes for %zu pairs", memory.bytes, pairs);
    volley_sight_destroy(sight);
}

// The ranges grow from call to call, so the pairs outgrow their room, and in the end an observer's outgrow its stack.
Test(sight, any_number_of_candidates, .init = open_world, .fini = close_world) {
    enum { WATCHERS = 70, ROW = 3000 };
    static volley_target targets[ROW];
    static volley_vec3 points[ROW];
    volley_observer observers[WATCHERS];
    for (uint32_t i = 0; i < ROW; i++) {
        points[i] = (volley_vec3){(float)i, 0, 0};
        targets[ROW - 1 - i] = (volley_target){.id = i, .point_count = 1, .points = &points[i]};
    }
    volley_sight *sight;
    MUST(volley_sight_create(&(volley_batch_desc){.size = sizeof(volley_batch_desc), .flags = VOLLEY_BATCH_COUNT},
                             &sight));
    for (uint32_t reach = 1; reach < ROW; reach *= 7) {
        for (uint32_t i = 0; i < WATCHERS; i++)
            observers[i] = (volley_observer){.id = i, .eye = {-0.5f, 0, 0}, .range = (float)(reach + i)};
        volley_sight_frame frame = volley_sight_frame_of(observers, WATCHERS, targets, ROW);
        volley_sight_results results = {.size = sizeof results};
        MUST(volley_sight_update(sight, view, &frame));
        MUST(volley_sight_get_results(sight, &results));
        cr_assert_eq(results.seen_count, WATCHERS * reach + WATCHERS * (WATCHERS - 1) / 2);
        // Those whose sightings had no room look again, and still count once.
        volley_counters counters = {.size = sizeof counters};
        MUST(volley_sight_get_counters(sight, &counters));
        cr_assert_eq(counters.requests, results.seen_count);
        size_t wrong = 0, next = 0;
        for (uint32_t observer = 0; observer < WATCHERS; observer++)
            for (uint32_t target = 0; target < reach + observer; target++, next++)
                wrong += results.seen[next].observer != observer || results.seen[next].target != target;
        cr_assert_eq(wrong, 0);
    }
    volley_sight_destroy(sight);
}

// The slope and the box are turned, so a point that was rounded to float lies on either side of its surface.
Test(sight, a_point_on_a_surface_is_seen_by_an_eye_that_sees_the_surface, .init = open_world, .fini = close_world) {
    enum { COUNT = 300 };
    volley_vec3 corners[6], points[COUNT];
    volley_target targets[COUNT];
    floor_quad((volley_vec3){-50, -50, 0}, (volley_vec3){50, 50, 0}, corners);
    add_mesh(corners, 2, OBJECT(.position = {900, 0, 0}, .rotation = {0.05f, 0.1f, 0.3f, 1}));
    add_box((volley_vec3){3, 3, 3}, OBJECT(.position = {900, 0, 8}, .rotation = {0.4f, 0.1f, 0.3f, 1}));
    volley_observer observers[2] = {{.id = 1, .eye = {901, 2, 30}}, {.id = 2, .eye = {901, 2, -30}}};
    generator random = {5};
    uint32_t on_the_box = 0;
    for (uint32_t i = 0; i < COUNT; i++) {
        volley_vec3 end = random_vec3(&random, -15, 15);
        const volley_hit hit = volley_trace_ray(view, &(volley_ray){observers[0].eye, {900 + end.x, end.y, -30}});
        cr_assert_eq(hit.outcome, VOLLEY_HIT);
        points[i] = hit.point;
        on_the_box += hit.object.index == 1;
        targets[i] = (volley_target){.id = i, .point_count = 1, .points = &points[i]};
    }
    volley_sight *sight;
    MUST(volley_sight_create(NULL, &sight));
    for (int call = 0; call < 3; call++) { // Later calls have occluders
        volley_sight_frame frame = volley_sight_frame_of(observers, 2, targets, COUNT);
        volley_sight_results results = {.size = sizeof results};
        MUST(volley_sight_update(sight, view, &frame));
        MUST(volley_sight_get_results(sight, &results));
        cr_assert(on_the_box > 20 && results.seen_count == 2 * COUNT - on_the_box);
        cr_assert_eq(results.seen[COUNT - 1].observer, 1);
    }
    volley_sight_destroy(sight);
}

Test(sight, an_observer_who_sits_out_keeps_no_point_that_has_gone, .init = open_world, .fini = close_world) {
    const volley_vec3 points[] = {{1, 0, 0}, {2, 0, 0}, {3, 0, 0}};
    volley_observer observer = {.id = 1};
    volley_target targets[] = {{5, 0, 0, 3, points}, {6, 0, 0, 3, points}, {7, 0, 0, 3, points}};
    volley_sight_frame frame = volley_sight_frame_of(&observer, 1, targets, 3);
    volley_sight_results results = {.size = sizeof results};
    volley_sight *sight;
    frame.flags = VOLLEY_SIGHT_GRADED;
    MUST(volley_sight_create(NULL, &sight));
    MUST(volley_sight_update(sight, view, &frame));
    observer.flags = VOLLEY_OBSERVER_SITS_OUT;
    targets[0].point_count = 2;
    targets[1].point_count = 0;
    frame.target_count = 2;
    MUST(volley_sight_update(sight, view, &frame));
    MUST(volley_sight_get_results(sight, &results));
    cr_assert(results.seen_count == 1 && results.seen->points == 3 && results.grades->share == 1);
    cr_assert(results.left_count == 2 && results.left[0].target == 6 && results.left[1].target == 7);
    volley_sight_destroy(sight);
}
