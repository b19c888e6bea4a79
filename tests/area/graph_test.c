// Location, membership, subscriptions and routes against brute force, through a history of edits.
#include "allocator.h"
#include "checks.h"

enum { AREAS = 9, LINKS = 20, OBJECTS = 70, VIEWERS = 12, SPREAD = 12, MAX_WALKS = 1 << 16 };

typedef struct known_link {
    volley_link handle; // All zeros if this place is free
    int ends[2];
    volley_link_desc desc;
} known_link;

static model *scene;
static volley_areas *graph;
static volley_area handles[AREAS];
static volley_bounds boxes[AREAS];
static known_link links[LINKS];

static uint32_t below(uint32_t count) {
    return random_below(&scene->random, count);
}

// Whole numbers, so that points fall on borders.
static volley_vec3 grid_point(void) {
    volley_vec3 p = random_vec3(&scene->random, -SPREAD, SPREAD);
    return (volley_vec3){roundf(p.x), roundf(p.y), roundf(p.z / 3)};
}

static void toggle_area(int place) {
    if (handles[place].generation) {
        MUST(volley_areas_remove(graph, handles[place]));
        cr_assert_eq(volley_areas_remove(graph, handles[place]), VOLLEY_ERROR_STALE_HANDLE);
        handles[place] = (volley_area){0, 0};
        for (known_link *each = links; each < links + LINKS; each++)
            if (each->ends[0] == place || each->ends[1] == place)
                each->handle = (volley_link){0, 0};
        return;
    }
    volley_vec3 at = grid_point();
    float x = (float)(2 + below(5)), y = (float)(2 + below(5));
    boxes[place] = (volley_bounds){{at.x - x, at.y - y, at.z - 5}, {at.x + x, at.y + y, at.z + 5}};
    MUST(volley_areas_add(graph, &(volley_area_desc){.size = sizeof(volley_area_desc), .box = boxes[place]},
                          &handles[place]));
}

static void edit_link(known_link *link) {
    if (link->handle.generation && below(4)) {
        link->desc.flags ^= VOLLEY_LINK_CLOSED;
        MUST(volley_areas_set_open(graph, link->handle, !(link->desc.flags & VOLLEY_LINK_CLOSED)));
    } else if (link->handle.generation) {
        MUST(volley_areas_unlink(graph, link->handle));
        link->handle = (volley_link){0, 0};
    } else {
        int from = (int)below(AREAS), to = (from + 1 + (int)below(AREAS - 1)) % AREAS;
        uint32_t flags = below(2) ? 3 : 1 + below(3), mask = 1 + below(3);
        flags |= below(4) ? 0 : VOLLEY_LINK_ONE_WAY;
        *link =
            (known_link){.ends = {from, to},
                         .desc = {sizeof link->desc, handles[from], handles[to], flags, mask, .cost = (float)below(3)}};
        cr_assert_eq(volley_areas_link(graph, &link->desc, &link->handle),
                     handles[from].generation && handles[to].generation ? VOLLEY_OK : VOLLEY_ERROR_STALE_HANDLE);
    }
}

static void set_up(void) {
    scene = model_create(21, SPREAD, NULL);
    volley_view_release(model_fill(scene, OBJECTS));
    MUST(volley_areas_create(NULL, &graph));
    for (int place = 0; place < AREAS; place++)
        toggle_area(place);
}

static void tear_down(void) {
    volley_areas_destroy(graph);
    model_destroy(scene);
}

// An area that goes is replaced at once, so that its index is reused within a commit.
static void edit_graph(void) {
    for (int place = (int)below(3 * AREAS), times = 0; place < AREAS && times < 2; times++)
        toggle_area(place);
    for (int i = 0; i < 6; i++)
        edit_link(&links[below(LINKS)]);
    MUST(volley_areas_commit(graph));
}

TestSuite(area_history, .init = set_up, .fini = tear_down);

static double gap_to(volley_bounds box, volley_vec3 p) {
    return point_distance(point_of(p),
                          (point){fminf(fmaxf(p.x, box.min.x), box.max.x), fminf(fmaxf(p.y, box.min.y), box.max.y),
                                  fminf(fmaxf(p.z, box.min.z), box.max.z)});
}

static int place_of(volley_vec3 p) {
    int best = -1;
    for (int place = 0; place < AREAS; place++)
        if (gap_to(boxes[place], p) == 0 && (best < 0 || handles[place].index < handles[best].index))
            best = place;
    return best;
}

static bool is_open(const known_link *link, uint32_t kind) {
    return link->handle.generation && (link->desc.flags & (kind | VOLLEY_LINK_CLOSED)) == kind;
}

static bool sees(int a, int b) {
    bool linked = a == b;
    for (const known_link *each = links; each < links + LINKS; each++)
        linked |= is_open(each, VOLLEY_LINK_SEES) &&
                  ((each->ends[0] == a && each->ends[1] == b) || (each->ends[0] == b && each->ends[1] == a));
    return linked;
}

Test(area_history, location) {
    for (int round = 0; round < 200; round++) {
        edit_graph();
        volley_vec3 points[50];
        volley_area located[50];
        for (int i = 0; i < 50; i++)
            points[i] = grid_point();
        MUST(volley_areas_locate(graph, 50, VOLLEY_ARRAY(points), located));
        for (int i = 0; i < 50; i++) {
            int place = place_of(points[i]);
            cr_assert(place < 0 ? located[i].index == VOLLEY_NO_AREA
                                : memcmp(&located[i], &handles[place], sizeof *located) == 0);
        }
    }
}

static void check_members(const volley_view *in, int place, bool *is_member) {
    volley_object found[OBJECTS];
    size_t count;
    MUST(volley_areas_get_objects(graph, handles[place], in, 0, found, OBJECTS, &count));
    memset(is_member, 0, OBJECTS);
    for (size_t i = 0; i < count; i++) {
        cr_assert(i == 0 || found[i - 1].index < found[i].index);
        is_member[object_of(scene->objects, found[i]) - scene->objects] = true;
    }
    point low = point_of(boxes[place].min),
          half = point_plus((point){0, 0, 0}, point_minus(point_of(boxes[place].max), low), 0.5),
          centre = point_plus(low, half, 1);
    for (int i = 0; i < OBJECTS; i++) {
        body room;
        body_box(&room, point_plus(half, (point){1, 1, 1}, is_member[i] ? SLACK : -SLACK));
        cr_assert_eq(distance_to_object(&scene->objects[i], &room, centre, centre, 1) <= 1e-9, is_member[i],
                     "object %d, area %d", i, place);
    }
}

static bool matters(const volley_view *in, const volley_viewer *viewer, int object, bool members[AREAS][OBJECTS]) {
    volley_bounds bounds;
    MUST(volley_view_get_bounds(in, scene->objects[object].handle, &bounds));
    bool seen = place_of(viewer->position) < 0;
    for (int own = 0; own < AREAS; own++)
        for (int other = 0; other < AREAS; other++)
            seen |= gap_to(boxes[own], viewer->position) == 0 && sees(own, other) && members[other][object];
    return seen && is_present(&scene->objects[object], viewer->mask ? viewer->mask : UINT32_MAX) &&
           (viewer->radius == 0 || gap_to(bounds, viewer->position) <= viewer->radius);
}

// Each client knows only what the lists of entering and leaving told it.
Test(area_history, membership_and_subscriptions) {
    static uint32_t known[VIEWERS][MODEL_OBJECTS];
    volley_interest *interest;
    MUST(volley_interest_create(NULL, &interest));
    size_t total = 0;
    for (int round = 0; round < 25; round++) {
        edit_graph();
        for (int place = round % 7; place < OBJECTS; place += 7) {
            MUST(volley_world_remove(scene->world, scene->objects[place].handle));
            model_add(scene, place, &scene->shapes[below(MODEL_SHAPES)]);
        }
        const volley_view *in = commit_and_view(scene->world);
        bool members[AREAS][OBJECTS];
        for (int place = 0; place < AREAS; place++)
            check_members(in, place, members[place]);

        volley_viewer viewers[VIEWERS];
        size_t count = VIEWERS - (size_t)round % 3, relevant = 0;
        for (uint32_t i = 0; i < VIEWERS; i++)
            viewers[i] = (volley_viewer){VIEWERS - 1 - i, grid_point(), i % 2 ? 8 : 0, i % 3};
        viewers[round % 8].position.y = NAN;
        volley_interest_results results = {.size = sizeof results};
        MUST(volley_interest_update(interest, graph, in, viewers, count, sizeof *viewers, &results));
        cr_assert_eq(results.invalid_count, 1);
        for (const volley_relevance *each = results.left; each < results.left + results.left_count; each++) {
            cr_assert_eq(known[each->viewer][each->object.index], each->object.generation);
            known[each->viewer][each->object.index] = 0;
        }
        for (const volley_relevance *each = results.entered; each < results.entered + results.entered_count; each++) {
            cr_assert_eq(known[each->viewer][each->object.index], 0);
            known[each->viewer][each->object.index] = each->object.generation;
        }
        for (size_t i = 0; i < VIEWERS; i++)
            for (int object = 0; object < OBJECTS; object++) {
                volley_object handle = scene->objects[object].handle;
                bool expected = i < count && !isnan(viewers[i].position.y) && matters(in, &viewers[i], object, members);
                cr_assert_eq(known[viewers[i].id][handle.index], expected ? handle.generation : 0);
                relevant += expected;
            }
        cr_assert_eq(results.relevant_count, relevant);
        total += relevant;
        volley_view_release(in);
    }
    cr_assert_gt(total, 1000);
    volley_interest_destroy(interest);
}

typedef struct exploration {
    point goal;
    int last;
    uint32_t mask;
    double lengths[MAX_WALKS], cheapest[AREAS];
    size_t count;
} exploration;

static point waypoint_of(const known_link *link) {
    volley_bounds a = boxes[link->ends[0]], b = boxes[link->ends[1]];
    return (point){(fmaxf(a.min.x, b.min.x) + fminf(a.max.x, b.max.x)) / 2,
                   (fmaxf(a.min.y, b.min.y) + fminf(a.max.y, b.max.y)) / 2,
                   (fmaxf(a.min.z, b.min.z) + fminf(a.max.z, b.max.z)) / 2};
}

static void explore(exploration *self, int place, uint32_t visited, point at, double cost) {
    self->cheapest[place] = fmin(self->cheapest[place], cost);
    if (place == self->last) {
        cr_assert_lt(self->count, MAX_WALKS);
        self->lengths[self->count++] = cost + point_distance(at, self->goal);
    }
    for (const known_link *each = links; each < links + LINKS; each++)
        for (int end = 0; end < (each->desc.flags & VOLLEY_LINK_ONE_WAY ? 1 : 2); end++)
            if (is_open(each, VOLLEY_LINK_LEADS) && (each->desc.mask & self->mask) && each->ends[end] == place &&
                !(visited >> each->ends[!end] & 1))
                explore(self, each->ends[!end], visited | 1u << place, waypoint_of(each),
                        cost + point_distance(at, waypoint_of(each)) + each->desc.cost);
}

static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void check_flood(volley_router *router, volley_vec3 from, const exploration *all) {
    const volley_reach *reached;
    size_t count, expected = 0;
    MUST(volley_router_flood(router, graph, from, all->mask, 20.01f, &reached, &count));
    for (int place = 0; place < AREAS; place++) {
        expected += all->cheapest[place] <= 20.01;
        for (size_t i = 0; i < count; i++)
            if (reached[i].area.index == handles[place].index)
                assert_near(reached[i].cost, all->cheapest[place], 1e-4);
    }
    cr_assert_eq(count, expected);
}

Test(area_history, routes_and_floods) {
    static exploration all;
    volley_router *router;
    size_t total = 0;
    MUST(volley_router_create(NULL, &router));
    for (int round = 0; round < 20000; round++) {
        if (round % 10 == 0)
            edit_graph();
        volley_vec3 from = grid_point(), to = grid_point();
        size_t k = 1 + below(12), count;
        all.goal = point_of(to), all.last = place_of(to), all.mask = 1 + below(3), all.count = 0;
        for (int place = 0; place < AREAS; place++)
            all.cheapest[place] = INFINITY;
        if (place_of(from) >= 0)
            explore(&all, place_of(from), 0, point_of(from), 0);
        qsort(all.lengths, all.count, sizeof *all.lengths, ascending);
        MUST(volley_router_find(router, graph, from, to, all.mask, k, &count));
        cr_assert_eq(count, k < all.count ? k : all.count);
        for (size_t rank = 0; rank < count; rank++) {
            volley_route route = {.size = sizeof route};
            MUST(volley_router_get_route(router, rank, &route));
            assert_near(route.length, all.lengths[rank], 1e-4);
            cr_assert(route.areas[0].index == handles[place_of(from)].index &&
                      route.areas[route.link_count].index == handles[all.last].index);
        }
        total += count;
        check_flood(router, from, &all);
    }
    cr_assert_gt(total, 1000);
    volley_router_destroy(router);
}

#define UNLESS_FAILED(call) (status = status ? status : (call))

Test(area_history, each_allocation_fails_in_turn) {
    const volley_view *in = commit_and_view(scene->world);
    const volley_vec3 door[3] = {{0, 0, 0}, {0, 1, 0}, {0, 0, 1}};
    for (size_t failing = 1, done = 0; !done; failing++) {
        ledger memory = {.failing_call = failing};
        volley_allocator allocator = ledger_allocator(&memory);
        volley_areas *own = NULL;
        volley_router *router = NULL;
        volley_interest *interest = NULL;
        volley_area rooms[2];
        size_t count = 0;
        volley_status status = volley_areas_create(&allocator, &own);
        for (int i = 0; i < 2; i++)
            UNLESS_FAILED(volley_areas_add(
                own, &(volley_area_desc){sizeof(volley_area_desc), {{i ? 0 : -9, -9, -9}, {i ? 9 : 0, 9, 9}}},
                &rooms[i]));
        UNLESS_FAILED(volley_areas_link(
            own, &(volley_link_desc){sizeof(volley_link_desc), rooms[0], rooms[1], .portal = door, .portal_count = 3},
            NULL));
        UNLESS_FAILED(volley_areas_set_seen(own, rooms[0], rooms, 2));
        UNLESS_FAILED(volley_areas_commit(own));
        cr_assert(!own || volley_areas_commit(own) == VOLLEY_OK);
        UNLESS_FAILED(volley_areas_get_objects(own, rooms[0], in, 0, NULL, 0, &count));
        UNLESS_FAILED(volley_interest_create(&allocator, &interest));
        UNLESS_FAILED(volley_interest_update(interest, own, in, &(volley_viewer){0}, 1, sizeof(volley_viewer),
                                             &(volley_interest_results){.size = sizeof(volley_interest_results)}));
        UNLESS_FAILED(volley_router_create(&allocator, &router));
        UNLESS_FAILED(volley_router_find(router, own, (volley_vec3){-1, 0, 0}, (volley_vec3){1, 0, 0}, 0, 2, &count));
        done = memory.calls < failing;
        cr_assert(done ? status == VOLLEY_OK && count == 1 : status == VOLLEY_ERROR_OUT_OF_MEMORY, "allocation %zu",
                  failing);
        volley_interest_destroy(interest);
        volley_router_destroy(router);
        volley_areas_destroy(own);
        cr_assert_eq(memory.bytes, 0);
    }
    volley_view_release(in);
}
