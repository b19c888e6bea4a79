// A caller that uses every struct that is passed with its size. It is compiled with older and with newer headers than
// its library's, so it uses only what release 1.0 has. With LONGER_STRUCTS, each struct ends in ADDED_BYTES that the
// library does not know.
#include <criterion/criterion.h>
#include <math.h>
#include <string.h>
#include <volley/io.h>

// More requests than are staged at once, or than make a slice of most kinds.
enum { COUNT = 150, BOXES = 3, DIRT = 0xab, GUARD_BYTES = 32 };

static _Alignas(16) unsigned char arena[1 << 20];
static size_t arena_used, guards[128], guard_count;

// Memory for the library to write to. It is not zero, and is followed by bytes that must stay as they are.
static void *output(size_t bytes) {
    unsigned char *memory = arena + arena_used;
    cr_assert(arena_used + bytes + GUARD_BYTES <= sizeof arena && guard_count < sizeof guards / sizeof *guards);
    guards[guard_count++] = arena_used + bytes;
    arena_used += (bytes + GUARD_BYTES + 15) / 16 * 16;
    return memset(memory, DIRT, bytes + GUARD_BYTES);
}

static void *sized_output(size_t size) {
    return memcpy(output(size), &size, sizeof size);
}

static bool is_filled(const void *data, size_t bytes, unsigned char value) {
    for (size_t i = 0; i < bytes; i++)
        if (((const unsigned char *)data)[i] != value)
            return false;
    return true;
}

static void expect_status(volley_status status, volley_status expected, int line) {
    cr_assert_eq(status, expected, "line %d: %s", line, volley_status_message(status));
    for (size_t i = 0; i < guard_count; i++)
        cr_assert(is_filled(arena + guards[i], GUARD_BYTES, DIRT), "line %d wrote past output %zu", line, i);
}

#define MUST(call) expect_status(call, VOLLEY_OK, __LINE__)
#define assert_near(value, expected) cr_assert_float_eq(value, expected, 1e-3, "%s is %g", #value, (double)(value))

#ifdef LONGER_STRUCTS
#define LAST_BYTE(object) (((unsigned char *)&(object))[sizeof(object) - 1])
#define REFUSES_TAIL(call, input)                                                                                      \
    (LAST_BYTE(input) = 1, expect_status(call, VOLLEY_ERROR_UNKNOWN_FIELD, __LINE__), LAST_BYTE(input) = 0)
#define assert_tail_is_zero(object) cr_assert(is_filled(&LAST_BYTE(object) + 1 - ADDED_BYTES, ADDED_BYTES, 0))
#else
#define REFUSES_TAIL(call, input) ((void)0)
#define assert_tail_is_zero(object) ((void)0)
#endif

// The call works, but not while `input` sets a field that the library lacks.
#define READS(call, input) (REFUSES_TAIL(call, input), MUST(call))

static volley_world *world;
static const volley_view *view;
static volley_batch *batch;
static volley_shape *cube;
static volley_object boxes[BOXES];
static volley_ray rays[COUNT];
static volley_sweep sweeps[COUNT];

// Every third request passes beside the boxes, and no two are alike.
static bool misses(size_t i) {
    return i % 3 == 1;
}
static volley_vec3 lane(size_t i, float x) {
    return (volley_vec3){x, (misses(i) ? 30.0f : 0.0f) + (float)i / 512, 0};
}

// Cubes from x = 4 to 6, 9 to 11 and 14 to 16.
static void open_world(void) {
    volley_workers_desc workers = {.size = sizeof workers, .thread_count = 1};
    volley_world_desc desc = {.size = sizeof desc, .workers = &workers};
    REFUSES_TAIL(volley_world_create(&desc, &world), workers);
    READS(volley_world_create(&desc, &world), desc);
    MUST(volley_shape_create_box(NULL, (volley_vec3){1, 1, 1}, &cube));
    volley_object_desc objects[BOXES];
    for (uint32_t i = 0; i < BOXES; i++)
        objects[i] = (volley_object_desc){
            .size = sizeof *objects, .shape = cube, .position = {5.0f + 5.0f * (float)i, 0, 0}, .user = 70 + i};
    READS(volley_world_add(world, objects, boxes), objects[0]);
    READS(volley_edits_add(volley_world_edits(world), 2, VOLLEY_ARRAY(objects + 1), boxes + 1), objects[2]);
    MUST(volley_world_commit(world));
    MUST(volley_world_acquire_view(world, &view));
    volley_batch_desc options = {
        .size = sizeof options, .workers = &workers, .binning = VOLLEY_BIN_ALWAYS, .flags = VOLLEY_BATCH_COUNT};
    READS(volley_batch_create(&options, &batch), options);
    for (size_t i = 0; i < COUNT; i++) {
        rays[i] = (volley_ray){lane(i, 0), lane(i, 20)};
        sweeps[i] = (volley_sweep){lane(i, 0), lane(i, 20), .volume = volley_sphere_volume(0.5f)};
    }
}

static void close_world(void) {
    volley_batch_destroy(batch);
    volley_view_release(view);
    volley_world_destroy(world);
    volley_shape_release(cube);
}

TestSuite(sizes, .init = open_world, .fini = close_world);

static void check_hit(const volley_hit *hit, size_t i, float x, size_t box) {
    cr_assert_eq(hit->outcome, misses(i) ? VOLLEY_CLEAR : VOLLEY_HIT, "request %zu", i);
    assert_near(hit->end.x, misses(i) ? 20 : x);
    assert_near(hit->end.y, lane(i, 0).y);
    cr_assert(misses(i) || hit->object.index == boxes[box].index);
    cr_assert_eq(hit->flags, 0);
    assert_tail_is_zero(*hit);
}

static void check_detail(const volley_hit_detail *detail, size_t i) {
    cr_assert_eq(detail->user, misses(i) ? 0 : 70);
    assert_tail_is_zero(*detail);
}

static void check_list(const volley_list *list, size_t i, uint32_t count) {
    cr_assert_eq(list->outcome, misses(i) ? VOLLEY_CLEAR : VOLLEY_HIT);
    cr_assert_eq(list->count, misses(i) ? 0 : count);
    assert_tail_is_zero(*list);
}

// Runs the query singly and in a batch, which must write the same results.
static void run(volley_query query) {
    size_t bytes = query.count * query.result_size;
#ifdef LONGER_STRUCTS
    char *last = (char *)query.requests + query.count * query.request_size - 1;
    REFUSES_TAIL(volley_run(view, &query), *last);
    REFUSES_TAIL(volley_batch_run(batch, view, &query, 1), *last);
    REFUSES_TAIL(volley_run(view, &query), query);
    cr_assert(is_filled(query.results, bytes, DIRT));
#endif
    volley_query single = query;
    single.results = output(bytes);
    MUST(volley_run(view, &single));
    MUST(volley_batch_run(batch, view, &query, 1));
    cr_assert_eq(memcmp(single.results, query.results, bytes), 0);
}

Test(sizes, shapes) {
    static const volley_plane planes[] = {{{1, 0, 0}, 1},  {{-1, 0, 0}, 1}, {{0, 1, 0}, 1},
                                          {{0, -1, 0}, 1}, {{0, 0, 1}, 2},  {{0, 0, -1}, 1}};
    static const volley_vec3 corners[] = {{0, 0, 2}, {1, 0, 2}, {0, 1, 2}};
    static const float heights[] = {0, 1, 1, 2};
    static const volley_brush brush = {0, 6, 1, 0};
    volley_hull_desc hull = {.size = sizeof hull, .planes = planes, .plane_count = 6};
    volley_mesh_desc mesh = {sizeof mesh, VOLLEY_ARRAY(corners), 3};
    volley_brushes_desc brushes = {sizeof brushes, planes, 6, VOLLEY_REPEAT(&brush), 1};
    volley_heightfield_desc field = {sizeof field, 2, 2, 1, 1, heights};
    volley_shape *shapes[4];
    READS(volley_shape_create_hull(NULL, &hull, &shapes[0]), hull);
    READS(volley_shape_create_mesh(NULL, &mesh, &shapes[1]), mesh);
    READS(volley_shape_create_brushes(NULL, &brushes, &shapes[2]), brushes);
    READS(volley_shape_create_heightfield(NULL, &field, &shapes[3]), field);
    for (int i = 0; i < 4; i++) {
        volley_shape_info *info = sized_output(sizeof *info);
        MUST(volley_shape_get_info(shapes[i], info));
        cr_assert(info->size == sizeof *info && (int)info->kind == VOLLEY_SHAPE_HULL + i && info->bytes < 1 << 20);
        assert_near(info->bounds.max.z, 2);
        assert_tail_is_zero(*info);
        volley_shape_release(shapes[i]);
    }
}

Test(sizes, views_and_lone_objects) {
    volley_view_info *info = sized_output(sizeof *info);
    MUST(volley_view_get_info(view, info));
    cr_assert(info->commit == 1 && info->object_count == BOXES && info->nodes_touched < 100);
    assert_tail_is_zero(*info);
    volley_object_desc *object = sized_output(sizeof *object);
    MUST(volley_view_get_object(view, boxes[2], object));
    cr_assert(object->shape == cube && object->user == 72);
    assert_tail_is_zero(*object);
    volley_hit *hit = output(sizeof *hit);
    volley_query query = volley_closest_rays(rays, 1, hit);
    READS(volley_run_on_object(object, &query), *object);
    check_hit(hit, 0, 14, 0);
}

Test(sizes, rays_and_sweeps) {
    for (int swept = 0; swept < 2; swept++) {
        volley_hit *hits = output(COUNT * sizeof *hits), *listed = output(sizeof *listed * COUNT * 2);
        volley_hit_detail *details = output(COUNT * sizeof *details);
        volley_list *lists = output(COUNT * sizeof *lists);
        uint8_t *outcomes = output(COUNT);
        run(volley_with_details(
            swept ? volley_closest_sweeps(sweeps, COUNT, hits) : volley_closest_rays(rays, COUNT, hits), details));
        run(swept ? volley_any_sweeps(sweeps, COUNT, outcomes) : volley_any_rays(rays, COUNT, outcomes));
        run(swept ? volley_sweep_hits(sweeps, COUNT, lists, listed, 2)
                  : volley_ray_hits(rays, COUNT, lists, listed, 2));
        for (size_t i = 0; i < COUNT; i++) {
            check_hit(&hits[i], i, swept ? 3.5f : 4, 0);
            check_detail(&details[i], i);
            cr_assert_eq(outcomes[i], hits[i].outcome);
            check_list(&lists[i], i, 2);
            for (size_t box = 0; box < lists[i].count; box++)
                check_hit(&listed[2 * i + box], i, (swept ? 3.5f : 4) + 5 * (float)box, box);
        }
    }
}

Test(sizes, motions_and_flights) {
    static volley_motion motions[COUNT];
    static volley_flight flights[COUNT];
    for (size_t i = 0; i < COUNT; i++) {
        motions[i] = (volley_motion){lane(i, 0), lane(i, 20), .volume = volley_sphere_volume(0.5f)};
        flights[i] = (volley_flight){boxes[2], {10, 0, 0}, 2, .start = lane(i, 0), .has_start = 1};
    }
    volley_motion_result *results = output(COUNT * sizeof *results);
    volley_hit *hits = output(COUNT * sizeof *hits);
    volley_hit_detail *details = output(sizeof *details * COUNT * 2);
    run(volley_with_details(volley_motions(motions, COUNT, results), details));
    run(volley_with_details(volley_first_collisions(flights, COUNT, hits), details + COUNT));
    for (size_t i = 0; i < COUNT; i++) {
        check_hit(&results[i].hit, i, 3.5f, 0);
        check_hit(&hits[i], i, 3, 0);
        check_detail(&details[i], i);
        check_detail(&details[COUNT + i], i);
    }
}

// A ball sinks 0.25 into the first cube, and is 1.75 from the second.
Test(sizes, positions) {
    static volley_position positions[COUNT];
    for (size_t i = 0; i < COUNT; i++)
        positions[i] = (volley_position){lane(i, 6.5f), .volume = volley_sphere_volume(0.75f), .margin = 2};
    volley_list *touched = output(COUNT * sizeof *touched), *overlapped = output(COUNT * sizeof *overlapped);
    volley_contact *contacts = output(sizeof *contacts * COUNT * 2);
    volley_object *objects = output(COUNT * sizeof *objects);
    volley_contents_result *contents = output(COUNT * sizeof *contents);
    volley_escape *escapes = output(COUNT * sizeof *escapes);
    run(volley_contacts(positions, COUNT, touched, contacts, 2));
    run(volley_overlaps(positions, COUNT, overlapped, objects, 1));
    run(volley_contents(positions, COUNT, contents));
    run(volley_escapes(positions, COUNT, escapes));
    for (size_t i = 0; i < COUNT; i++) {
        cr_assert_eq(touched[i].count, misses(i) ? 0 : 2);
        for (size_t box = 0; box < touched[i].count; box++) {
            assert_near(contacts[2 * i + box].distance, box ? 1.75 : -0.25);
            assert_tail_is_zero(contacts[2 * i + box]);
        }
        check_list(&overlapped[i], i, 1);
        cr_assert(misses(i) || objects[i].index == boxes[0].index);
        cr_assert_eq(contents[i].contents, misses(i) ? 0 : VOLLEY_SOLID);
        assert_tail_is_zero(contents[i]);
        assert_near(escapes[i].depth, misses(i) ? 0 : 0.25);
        assert_tail_is_zero(escapes[i]);
    }
}

Test(sizes, neighbours) {
    static volley_ball balls[COUNT];
    static volley_region regions[COUNT];
    for (size_t i = 0; i < COUNT; i++) {
        balls[i] = (volley_ball){lane(i, 17), 12};
        regions[i] = (volley_region){{lane(i, 8), lane(i, 20)}};
    }
    volley_list *in_ball = output(COUNT * sizeof *in_ball), *in_box = output(COUNT * sizeof *in_box),
                *nearest = output(COUNT * sizeof *nearest);
    volley_object *objects = output(sizeof *objects * COUNT * 2);
    volley_neighbour *neighbours = output(sizeof *neighbours * COUNT * 2);
    run(volley_within_radius(balls, COUNT, in_ball, objects, 2));
    run(volley_within_box(regions, COUNT, in_box, objects, 2));
    run(volley_nearest(balls, COUNT, nearest, neighbours, 2));
    for (size_t i = 0; i < COUNT; i++) {
        check_list(&in_ball[i], i, 3);
        check_list(&in_box[i], i, 2);
        check_list(&nearest[i], i, 2);
        for (size_t rank = 0; rank < nearest[i].count; rank++) {
            cr_assert_eq(objects[2 * i + rank].index, boxes[1 + rank].index);
            assert_near(neighbours[2 * i + rank].distance, rank ? 6 : 1);
            assert_tail_is_zero(neighbours[2 * i + rank]);
        }
    }
}

static void count_job(volley_job *job, void *user) {
    (void)job;
    ++*(int *)user;
}

Test(sizes, several_queries_cancelled_and_resumed) {
    volley_hit *hits = output(sizeof *hits * COUNT * 2);
    volley_query queries[] = {volley_closest_rays(rays, COUNT, hits),
                              volley_closest_sweeps(sweeps, COUNT, hits + COUNT)};
    int ended = 0;
    volley_job_desc desc = {.size = sizeof desc, .on_done = count_job, .user = &ended};
    volley_job *job;
    REFUSES_TAIL(volley_batch_begin(batch, view, queries, 2, &desc, &job), queries[1]);
    READS(volley_batch_begin(batch, view, queries, 2, &desc, &job), desc);
    volley_batch_cancel(batch);
    while (volley_job_work(job) != VOLLEY_DONE) {
    }
    cr_assert(ended == 1 && is_filled(hits, sizeof *hits * COUNT * 2, 0));
    hits[5].outcome = VOLLEY_INSIDE;
    queries[0].flags = queries[1].flags = VOLLEY_QUERY_RESUME;
    MUST(volley_batch_run(batch, view, queries, 2));
    cr_assert_eq(hits[5].outcome, VOLLEY_INSIDE);
    for (size_t i = 0; i < COUNT; i++) {
        if (i != 5)
            check_hit(&hits[i], i, 4, 0);
        check_hit(&hits[COUNT + i], i, 3.5f, 0);
    }
    volley_counters *counters = sized_output(sizeof *counters);
    MUST(volley_batch_get_counters(batch, counters));
    cr_assert(counters->requests == 2 * (uint64_t)COUNT && counters->occluder_hits == 0);
    assert_tail_is_zero(*counters);
}

Test(sizes, queue) {
    volley_queue_desc desc = {sizeof desc, NULL, COUNT, COUNT};
    volley_queue *queue;
    volley_ticket first_ray, first_sweep;
    READS(volley_queue_create(&desc, &queue), desc);
    READS(volley_queue_push(queue, VOLLEY_QUERY_CLOSEST_RAYS, rays, sizeof *rays, COUNT, &first_ray), rays[COUNT - 1]);
    READS(volley_queue_push(queue, VOLLEY_QUERY_CLOSEST_SWEEPS, sweeps, sizeof *sweeps, COUNT, &first_sweep),
          sweeps[7]);
    MUST(volley_queue_run(queue, batch, view));
    volley_hit *hit = output(sizeof *hit);
    for (size_t i = 0; i < COUNT; i++) {
        MUST(volley_queue_get(queue, first_ray + i, hit, sizeof *hit));
        check_hit(hit, i, 4, 0);
        MUST(volley_queue_get(queue, first_sweep + i, hit, sizeof *hit));
        check_hit(hit, i, 3.5f, 0);
    }
    volley_queue_destroy(queue);
}

Test(sizes, sight) {
    const volley_vec3 points[] = {{20, 0, 0}, {0, 9, 0}};
    volley_observer observers[] = {{.id = 4, .eye = {0, 0, 0}}, {.id = 3, .eye = {20, 9, 0}, .range = 10}};
    volley_target targets[] = {{.id = 8, .point_count = 1, .points = &points[0]},
                               {.id = 9, .point_count = 1, .points = &points[1]}};
    volley_sight_frame frame = volley_sight_frame_of(observers, 2, targets, 2);
    volley_batch_desc desc = {.size = sizeof desc, .flags = VOLLEY_BATCH_COUNT};
    volley_sight *sight;
    READS(volley_sight_create(&desc, &sight), desc);
    REFUSES_TAIL(volley_sight_update(sight, view, &frame), observers[1]);
    REFUSES_TAIL(volley_sight_update(sight, view, &frame), targets[1]);
    READS(volley_sight_update(sight, view, &frame), frame);
    volley_sight_results *results = sized_output(sizeof *results);
    MUST(volley_sight_get_results(sight, results));
    cr_assert(results->seen_count == 2 && results->entered_count == 2 && results->invalid_count == 0);
    cr_assert(results->seen[0].observer == 3 && results->seen[0].target == 8);
    cr_assert(results->seen[1].observer == 4 && results->seen[1].target == 9);
    assert_tail_is_zero(*results);
    volley_counters *counters = sized_output(sizeof *counters);
    MUST(volley_sight_get_counters(sight, counters));
    cr_assert_eq(counters->requests, 3);
    assert_tail_is_zero(*counters);
    volley_sight_destroy(sight);
}

// One room holds the first cube and another holds the rest. A route leads between them, but sight does not.
Test(sizes, areas) {
    volley_areas *areas;
    volley_area_desc rooms[] = {{sizeof *rooms, {{-1, -2, -2}, {7, 2, 2}}}, {sizeof *rooms, {{7, -2, -2}, {21, 2, 2}}}};
    volley_link_desc link = {.size = sizeof link, .flags = VOLLEY_LINK_LEADS, .cost = 100};
    MUST(volley_areas_create(NULL, &areas));
    READS(volley_areas_add(areas, &rooms[0], &link.from), rooms[0]);
    READS(volley_areas_add(areas, &rooms[1], &link.to), rooms[1]);
    READS(volley_areas_link(areas, &link, NULL), link);
    MUST(volley_areas_commit(areas));

    uint8_t *outcomes = output(COUNT);
    volley_query query = volley_any_rays(rays, COUNT, outcomes);
    REFUSES_TAIL(volley_areas_cull(areas, &query), query);
    READS(volley_areas_cull(areas, &query), rays[COUNT - 1]);
    for (size_t i = 0; i < COUNT; i++)
        cr_assert_eq(outcomes[i], misses(i) ? VOLLEY_NOT_REACHED : VOLLEY_HIT);

    volley_router *router;
    size_t found;
    volley_route *route = sized_output(sizeof *route);
    MUST(volley_router_create(NULL, &router));
    MUST(volley_router_find(router, areas, lane(0, 0), lane(0, 20), 0, 1, &found));
    MUST(volley_router_get_route(router, 0, route));
    assert_near(route->length, 120);
    assert_near(route->waypoints[0].x, 7);
    assert_tail_is_zero(*route);
    volley_router_destroy(router);

    volley_interest *interest;
    volley_viewer viewers[] = {{1, {0, 0, 0}}, {2, {20, 0, 0}}};
    volley_interest_results *results = sized_output(sizeof *results);
    MUST(volley_interest_create(NULL, &interest));
    READS(volley_interest_update(interest, areas, view, viewers, 2, sizeof *viewers, results), viewers[1]);
    cr_assert(results->relevant_count == BOXES && results->entered_count == BOXES && results->invalid_count == 0);
    for (size_t i = 0; i < BOXES; i++)
        cr_assert(results->relevant[i].viewer == (i ? 2 : 1) && results->relevant[i].object.index == boxes[i].index);
    assert_tail_is_zero(*results);
    volley_interest_destroy(interest);
    volley_areas_destroy(areas);
}

static void count_line(const volley_line *line, void *user) {
    (void)line;
    ++*(int *)user;
}

Test(sizes, explaining_and_drawing) {
    volley_account *account = sized_output(sizeof *account);
    volley_candidate *candidates = output(2 * sizeof *candidates);
    READS(volley_explain(view, sweeps, sizeof *sweeps, account, candidates, sizeof *candidates, 2), sweeps[0]);
    check_hit(&account->hit, 0, 3.5f, 0);
    cr_assert_eq(account->candidate_count, BOXES);
    for (size_t i = 0; i < 2; i++) {
        cr_assert_eq(candidates[i].object.index, boxes[i].index);
        cr_assert_eq(candidates[i].verdict, i ? VOLLEY_PRUNED_BY_TIME : VOLLEY_TESTED_BLOCKED);
        assert_tail_is_zero(candidates[i]);
    }
    int lines = 0;
    volley_draw_desc desc = {sizeof desc, count_line, &lines};
    READS(volley_draw(view, &desc), desc);
    cr_assert_eq(lines, 12 * BOXES);
}

#ifdef SAMPLES
Test(sizes, scene) {
    volley_world_desc options = {.size = sizeof options};
    volley_scene_desc desc = {sizeof desc, &options};
    volley_scene *scene;
    REFUSES_TAIL(volley_scene_load(SAMPLES "/ell.obj", &desc, &scene, NULL, 0), options);
    READS(volley_scene_load(SAMPLES "/ell.obj", &desc, &scene, NULL, 0), desc);
    cr_assert_eq(volley_scene_object_count(scene), 1);
    volley_scene_destroy(scene);
}
#endif
