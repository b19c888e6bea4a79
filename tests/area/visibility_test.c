// Visibility through portals, and culling by it.
#include "checks.h"

enum { SIDE = 7, ROOMS = SIDE * SIDE };

// In the wall on the high side of a unit room, along x or y.
typedef struct door {
    float from, to, bottom, top;
    bool open;
    volley_link link;
} door;

static volley_areas *graph;

static void set_up(void) {
    open_world();
    MUST(volley_areas_create(NULL, &graph));
}

static void tear_down(void) {
    volley_areas_destroy(graph);
    close_world();
}

TestSuite(visibility, .init = set_up, .fini = tear_down);

static void go_on_from_cooked_bytes(void) {
    size_t size;
    MUST(volley_areas_save(graph, NULL, 0, &size));
    void *bytes = malloc(size);
    MUST(volley_areas_save(graph, bytes, size, &size));
    volley_areas_destroy(graph);
    MUST(volley_areas_load(NULL, bytes, size, &graph));
    free(bytes);
}

static volley_area add_room(volley_areas *to, float x, float y, float width, float depth) {
    volley_area made;
    MUST(volley_areas_add(to, &(volley_area_desc){sizeof(volley_area_desc), {{x, y, 0}, {x + width, y + depth, 1}}},
                          &made));
    return made;
}

static volley_status add_door(volley_areas *to, uint32_t a, uint32_t b, int axis, float at, door *way) {
    volley_vec3 corners[4];
    for (int i = 0; i < 4; i++) {
        float along = i == 0 || i == 3 ? way->from : way->to;
        corners[i] = (volley_vec3){axis ? along : at, axis ? at : along, i < 2 ? way->bottom : way->top};
    }
    return volley_areas_link(to,
                             &(volley_link_desc){sizeof(volley_link_desc),
                                                 {a, 1},
                                                 {b, 1},
                                                 way->open ? 0 : VOLLEY_LINK_CLOSED,
                                                 .portal = corners,
                                                 .portal_count = 4},
                             &way->link);
}

static uint64_t seen_from(const volley_areas *in, uint32_t room) {
    volley_area seen[ROOMS];
    size_t count;
    uint64_t bits = 0;
    MUST(volley_areas_get_seen(in, (volley_area){room, 1}, seen, ROOMS, &count));
    for (size_t i = 0; i < count; i++)
        bits |= (uint64_t)1 << seen[i].index;
    return bits;
}

static void build_maze(volley_areas *to, door doors[ROOMS][2]) {
    for (int y = 0; y < SIDE; y++)
        for (int x = 0; x < SIDE; x++)
            add_room(to, (float)x, (float)y, 1, 1);
    for (uint32_t room = 0; room < ROOMS; room++)
        for (int axis = 0; axis < 2; axis++) {
            uint32_t wall = (axis ? room / SIDE : room % SIDE) + 1;
            if (wall < SIDE)
                MUST(add_door(to, room, room + (axis ? SIDE : 1), axis, (float)wall, &doors[room][axis]));
        }
    MUST(volley_areas_commit(to));
}

static bool passes_doors(door doors[ROOMS][2], point from, point to) {
    for (int axis = 0; axis < 2; axis++)
        for (int wall = 1; wall < SIDE; wall++) {
            double share = axis ? (wall - from.y) / (to.y - from.y) : (wall - from.x) / (to.x - from.x);
            if (!(share > 0 && share < 1))
                continue;
            point at = point_plus(from, point_minus(to, from), share);
            double along = axis ? at.x : at.y;
            const door *way = &doors[axis ? (wall - 1) * SIDE + (int)along : (int)along * SIDE + wall - 1][axis];
            if (!way->open || along < way->from || along > way->to || at.z < way->bottom || at.z > way->top)
                return false;
        }
    return true;
}

Test(visibility, never_hides_a_clear_ray_and_follows_doors) {
    generator random = {4};
    door doors[ROOMS][2], copies[ROOMS][2];
    for (int i = 0; i < 2 * ROOMS; i++) {
        int row = i % 2 ? i / 2 % SIDE : i / 2 / SIDE;
        volley_vec3 cut = random_vec3(&random, 0, i % 5 ? 0.45f : 0);
        doors[i / 2][i % 2] = (door){(float)row + cut.x, (float)row + 1 - cut.y, cut.z, 1 - cut.z / 2, i % 7 != 0};
    }
    build_maze(graph, doors);
    size_t far_pairs = 0, hidden = 0;
    for (int round = 0; round < 12; round++) {
        volley_areas *fresh;
        uint64_t seen[ROOMS];
        MUST(volley_areas_create(NULL, &fresh));
        memcpy(copies, doors, sizeof doors);
        build_maze(fresh, copies);
        for (uint32_t room = 0; room < ROOMS; room++) {
            seen[room] = seen_from(graph, room);
            cr_assert_eq(seen[room], seen_from(fresh, room));
            hidden += ROOMS - (size_t)__builtin_popcountll(seen[room]);
        }
        volley_areas_destroy(fresh);
        for (int ray = 0; ray < 100000; ray++) {
            point from = point_of(random_vec3(&random, 0, SIDE - 1e-3f)),
                  to = point_of(random_vec3(&random, 0, SIDE - 1e-3f));
            from.z /= SIDE, to.z /= SIDE;
            if (!passes_doors(doors, from, to))
                continue;
            cr_assert(seen[(int)from.y * SIDE + (int)from.x] >> ((int)to.y * SIDE + (int)to.x) & 1);
            far_pairs += point_distance(from, to) > 4;
        }
        if (round % 2)
            go_on_from_cooked_bytes();
        door *flipped = &doors[random_below(&random, SIDE - 1) * SIDE + (size_t)round % (SIDE - 1)][round % 2];
        MUST(volley_areas_set_open(graph, flipped->link, flipped->open = !flipped->open));
        if (round % 3 == 2) { // The same doorway anew, with a wider opening
            uint32_t room = (uint32_t)(flipped - doors[0]) / 2;
            MUST(volley_areas_unlink(graph, flipped->link));
            flipped->from = floorf(flipped->from);
            flipped->to = flipped->from + 1;
            MUST(add_door(graph, room, room + (round % 2 ? SIDE : 1), round % 2,
                          (float)((round % 2 ? room / SIDE : room % SIDE) + 1), flipped));
        }
        MUST(volley_areas_commit(graph));
    }
    cr_assert(far_pairs > 1000 && hidden > 12 * ROOMS * ROOMS / 4, "%zu far pairs, %zu hidden", far_pairs, hidden);
}

// East, north, east, north: each leg is a long corridor, with a portal at its bend.
static void build_zig_zag(void) {
    add_room(graph, 0, 0, 9, 1);
    add_room(graph, 9, 0, 1, 9);
    add_room(graph, 9, 9, 9, 1);
    add_room(graph, 18, 9, 1, 9);
    MUST(add_door(graph, 0, 1, 0, 9, &(door){0, 1, 0, 1, true}));
    MUST(add_door(graph, 1, 2, 1, 9, &(door){9, 10, 0, 1, true}));
    MUST(add_door(graph, 2, 3, 0, 18, &(door){9, 10, 0, 1, true}));
    MUST(volley_areas_commit(graph));
}

Test(visibility, hides_the_far_side_of_a_zig_zag) {
    build_zig_zag();
    cr_assert((seen_from(graph, 0) & 0xb) == 0x3 && (seen_from(graph, 3) & 0xd) == 0xc);
}

Test(visibility, culls_only_on_request_and_only_within_areas) {
    build_zig_zag();
    const volley_vec3 start = {1, 0.5f, 0.5f}, ends[3] = {{18.5f, 15, 0.5f}, {9.5f, 0.5f, 0.5f}, {99, 99, 0.5f}};
    volley_ray rays[3];
    volley_target targets[3];
    for (uint32_t i = 0; i < 3; i++) {
        rays[i] = (volley_ray){.start = start, .end = ends[i]};
        targets[i] = (volley_target){.id = i, .point_count = 1, .points = &ends[i]};
    }
    uint8_t outcomes[3];
    volley_query query = volley_any_rays(rays, 3, outcomes);
    commit_world();
    MUST(volley_areas_cull(graph, &query));
    MUST(volley_run(view, &query));
    cr_assert(outcomes[0] == VOLLEY_HIT && outcomes[1] == VOLLEY_CLEAR && outcomes[2] == VOLLEY_CLEAR);

    rays[0].filter.reserved = 1;
    MUST(volley_areas_cull(graph, &query));
    MUST(volley_run(view, &query));
    cr_assert_eq(outcomes[0], VOLLEY_INVALID);
    rays[0].filter.reserved = 0;
    rays[0].end = ends[1]; // The next frame, with the same query
    MUST(volley_areas_cull(graph, &query));
    MUST(volley_run(view, &query));
    cr_assert_eq(outcomes[0], VOLLEY_CLEAR);

    volley_sight *sight;
    MUST(volley_sight_create(NULL, &sight));
    volley_sight_frame frame = volley_sight_frame_of(&(volley_observer){.eye = start}, 1, targets, 3);
    for (size_t culled = 0; culled < 2; culled++) {
        volley_sight_results results = {.size = sizeof results};
        frame.areas = culled ? graph : NULL;
        MUST(volley_sight_update(sight, view, &frame));
        MUST(volley_sight_get_results(sight, &results));
        cr_assert(results.seen_count == 3 - culled && results.seen[0].target == culled);
    }
    volley_sight_destroy(sight);
}

Test(visibility, seeing_is_not_transitive_and_no_areas_are_one) {
    volley_area located;
    MUST(volley_areas_locate(graph, 1, VOLLEY_REPEAT(&(volley_vec3){5}), &located));
    cr_assert(located.index == 0 && located.generation == 0);
    volley_area a = add_room(graph, 0, 0, 1, 1), b = add_room(graph, 2, 0, 1, 1), c = add_room(graph, 1, 0, 1, 1);
    MUST(volley_areas_link(graph, &(volley_link_desc){sizeof(volley_link_desc), a, c}, NULL));
    MUST(volley_areas_link(graph, &(volley_link_desc){sizeof(volley_link_desc), b, c}, NULL));
    cr_assert_eq(volley_areas_locate(graph, 1, VOLLEY_REPEAT(&(volley_vec3){5}), &located), VOLLEY_ERROR_UNCOMMITTED);
    cr_assert_eq(add_door(graph, 0, 1, 0, 1, &(door){0, 1, 1, 1, true}), VOLLEY_ERROR_BAD_PORTAL);
    MUST(volley_areas_commit(graph));
    cr_assert(seen_from(graph, 0) == 5 && seen_from(graph, 1) == 6 && seen_from(graph, 2) == 7);
}

// Rooms come and go, so a list mixes generations, and some of its handles go stale. It is in no order, and has repeats.
Test(visibility, stored_lists_survive_removals_and_cooking) {
    enum { COUNT = 150, LISTED = 90 };
    generator random = {11};
    volley_area rooms[COUNT], said[LISTED], seen[COUNT];
    for (int i = 0; i < COUNT; i++)
        rooms[i] = add_room(graph, 2.0f * (float)i, 0, 1, 1);
    for (int round = 0; round < 12; round++) {
        bool expected[COUNT] = {true};
        for (uint32_t i = 0; i < LISTED; i++) {
            said[i] = rooms[i % 8 ? (said[i - 1].index + 1) % COUNT : random_below(&random, COUNT)];
            expected[said[i].index] = true;
        }
        MUST(volley_areas_set_seen(graph, rooms[0], said, LISTED));
        for (int i = 0; i < 20; i++) {
            uint32_t index = 1 + random_below(&random, COUNT - 1);
            MUST(volley_areas_remove(graph, rooms[index]));
            rooms[index] = add_room(graph, 2.0f * (float)index, 0, 1, 1);
            cr_assert_eq(rooms[index].index, index);
            expected[index] = false;
        }
        MUST(volley_areas_commit(graph));
        go_on_from_cooked_bytes();
        // First as it was stored, and then as it is worked out again once a room that it sees has gone.
        for (int pass = 0; pass < 2; pass++) {
            bool found[COUNT] = {false};
            size_t count;
            MUST(volley_areas_get_seen(graph, rooms[0], seen, COUNT, &count));
            for (size_t i = 0; i < count; i++)
                found[seen[i].index] = true;
            cr_assert_arr_eq(found, expected, sizeof found);
            uint32_t last = seen[count - 1].index;
            MUST(volley_areas_remove(graph, rooms[last]));
            rooms[last] = add_room(graph, 2.0f * (float)last, 0, 1, 1);
            expected[last] = false;
            MUST(volley_areas_commit(graph));
        }
    }
}
