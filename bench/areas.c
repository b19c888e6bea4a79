// volley-bench areas: a square of rooms with a door in most walls, and objects and viewers that walk about.
#include "commands.h"
#include "statistics.h"
#include "support/random.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <volley/volley.h>

enum {
    ROOM = 256,
    DOOR = 64,
    HEIGHT = 128,
    OBJECTS_EACH = 5,
    ROOMS_PER_VIEWER = 10,
    RADIUS = 8,
    TICKS = 15,
    SAMPLES = 1000
};

typedef struct house {
    generator random;
    uint32_t side, room_count, door_count, object_count, viewer_count;
    volley_areas *graph;
    volley_link *doors;
    volley_world *world;
    volley_object *objects;
    volley_vec3 *positions;
    volley_viewer *viewers;
} house;

static volley_vec3 anywhere(house *self) {
    float far = (float)(self->side * ROOM - RADIUS), x = random_between(&self->random, RADIUS, far);
    return (volley_vec3){x, random_between(&self->random, RADIUS, far), 56};
}

static void add_door(house *self, uint32_t column, uint32_t row, uint32_t axis) {
    uint32_t room = row * self->side + column;
    if ((axis ? row : column) + 1 == self->side || random_below(&self->random, 4) == 0)
        return;
    float wall = (float)(((axis ? row : column) + 1) * ROOM),
          left = (float)((axis ? column : row) * ROOM) + random_between(&self->random, 8, ROOM - DOOR - 8);
    volley_vec3 corners[4];
    for (int i = 0; i < 4; i++) {
        float along = i == 0 || i == 3 ? left : left + DOOR;
        corners[i] = (volley_vec3){axis ? along : wall, axis ? wall : along, i < 2 ? 0 : 96};
    }
    volley_link_desc desc = {
        sizeof desc, {room, 1}, {room + (axis ? self->side : 1), 1}, .portal = corners, .portal_count = 4};
    require(volley_areas_link(self->graph, &desc, &self->doors[self->door_count++]), "a door");
}

static void build_rooms(house *self) {
    require(volley_areas_create(NULL, &self->graph), "the areas");
    for (uint32_t y = 0; y < self->side; y++)
        for (uint32_t x = 0; x < self->side; x++) {
            volley_area_desc desc = {.size = sizeof desc,
                                     .box = {{(float)(x * ROOM), (float)(y * ROOM), 0},
                                             {(float)(x * ROOM + ROOM), (float)(y * ROOM + ROOM), HEIGHT}}};
            require(volley_areas_add(self->graph, &desc, NULL), "a room");
        }
    for (uint32_t row = 0; row < self->side; row++)
        for (uint32_t wall = 0; wall < 2 * self->side; wall++)
            add_door(self, wall / 2, row, wall % 2);
    require(volley_areas_commit(self->graph), "the areas");
}

static void populate(house *self) {
    volley_object_desc desc = {.size = sizeof desc};
    volley_workers_desc one = {.size = sizeof one, .thread_count = 1};
    require(volley_world_create(&(volley_world_desc){.size = sizeof(volley_world_desc), .workers = &one}, &self->world),
            "the world");
    require(volley_shape_create_box(NULL, (volley_vec3){RADIUS, RADIUS, RADIUS}, &desc.shape), "a box");
    for (uint32_t i = 0; i < self->object_count; i++) {
        desc.position = self->positions[i] = anywhere(self);
        require(volley_world_add(self->world, &desc, &self->objects[i]), "an object");
    }
    volley_shape_release(desc.shape);
}

// The viewers are the first of the objects.
static const volley_view *step(house *self) {
    float far = (float)(self->side * ROOM - 2 * RADIUS);
    for (uint32_t i = 0; i < self->object_count; i++) {
        volley_vec3 *at = &self->positions[i];
        at->x = fminf(fmaxf(at->x + random_between(&self->random, -8, 8), 2 * RADIUS), far);
        at->y = fminf(fmaxf(at->y + random_between(&self->random, -8, 8), 2 * RADIUS), far);
        if (i < self->viewer_count)
            self->viewers[i] = (volley_viewer){.id = i, .position = *at};
    }
    const volley_view *view;
    require(volley_edits_set_poses(volley_world_edits(self->world), self->object_count, VOLLEY_ARRAY(self->objects),
                                   VOLLEY_ARRAY(self->positions), VOLLEY_NO_ARRAY),
            "moving");
    require(volley_world_commit(self->world), "commit");
    require(volley_world_acquire_view(self->world, &view), "the view");
    return view;
}

// The rooms that a square touches, which the grid gives at once.
static void rooms_around(const house *self, volley_vec3 at, double reach, uint32_t rooms[4]) {
    for (int i = 0; i < 4; i++)
        rooms[i] = (uint32_t)(i & 1 ? floor((at.x + reach) / ROOM) : ceil((at.x - reach) / ROOM) - 1) +
                   self->side * (uint32_t)(i & 2 ? floor((at.y + reach) / ROOM) : ceil((at.y - reach) / ROOM) - 1);
}

// Every object against every viewer's set of seen rooms. It gives no entering or leaving, so it does less than a tick.
static uint64_t test_every_pair(const house *self) {
    uint32_t(*rooms)[4] = allocate(self->object_count, sizeof *rooms), own[4];
    uint8_t *is_seen = allocate(self->room_count, 1);
    volley_area *seen = allocate(self->room_count, sizeof *seen);
    uint64_t hash = 0;
    for (uint32_t i = 0; i < self->object_count; i++)
        rooms_around(self, self->positions[i], RADIUS, rooms[i]);
    for (uint32_t viewer = 0; viewer < self->viewer_count; viewer++) {
        memset(is_seen, 0, self->room_count);
        rooms_around(self, self->viewers[viewer].position, 0, own);
        for (size_t corner = 0, count; corner < 4; corner++) {
            require(volley_areas_get_seen(self->graph, (volley_area){own[corner], 1}, seen, self->room_count, &count),
                    "seen rooms");
            for (size_t i = 0; i < count; i++)
                is_seen[seen[i].index] = 1;
        }
        for (uint32_t i = 0; i < self->object_count; i++)
            if (is_seen[rooms[i][0]] | is_seen[rooms[i][1]] | is_seen[rooms[i][2]] | is_seen[rooms[i][3]])
                hash = (hash * 31 + viewer) * 31 + i;
    }
    free(rooms);
    free(is_seen);
    free(seen);
    return hash;
}

static void measure_ticks(house *self) {
    volley_interest *interest;
    volley_interest_results results = {.size = sizeof results};
    double ours[TICKS], plain[TICKS];
    require(volley_interest_create(NULL, &interest), "subscriptions");
    for (size_t tick = 0; tick < TICKS; tick++) {
        const volley_view *view = step(self);
        double began = seconds_now();
        require(volley_interest_update(interest, self->graph, view, self->viewers, self->viewer_count,
                                       sizeof *self->viewers, &results),
                "a tick");
        ours[tick] = seconds_now() - began;
        uint64_t expected = test_every_pair(self), hash = 0;
        plain[tick] = seconds_now() - began - ours[tick];
        for (size_t i = 0; i < results.relevant_count; i++)
            hash = (hash * 31 + results.relevant[i].viewer) * 31 + results.relevant[i].object.index;
        if (hash != expected)
            fail("tick %zu differs from testing every pair", tick);
        volley_view_release(view);
    }
    double tick = quantile(ours, TICKS, 0.5), every_pair = quantile(plain, TICKS, 0.5);
    printf("a tick of subscriptions  %10.1f us, for %zu relevant pairs\ntesting every pair       %10.1f us, which is "
           "%.1fx\n",
           1e6 * tick, results.relevant_count, 1e6 * every_pair, every_pair / tick);
    volley_interest_destroy(interest);
}

static void measure_graph(house *self) {
    volley_area *located = allocate(self->object_count, sizeof *located);
    double began = seconds_now();
    require(volley_areas_locate(self->graph, self->object_count, VOLLEY_ARRAY(self->positions), located), "locating");
    printf("a location               %10.3f us\n", 1e6 * (seconds_now() - began) / self->object_count);
    free(located);

    volley_router *router;
    size_t count;
    require(volley_router_create(NULL, &router), "routing");
    began = seconds_now();
    for (size_t i = 0; i < SAMPLES; i++)
        require(
            volley_router_find(router, self->graph, self->positions[2 * i], self->positions[2 * i + 1], 0, 1, &count),
            "routing");
    printf("a route                  %10.1f us, between two random points\n", 1e6 * (seconds_now() - began) / SAMPLES);
    volley_router_destroy(router);

    began = seconds_now();
    for (size_t i = 0; i < SAMPLES; i++) {
        require(volley_areas_set_open(self->graph, self->doors[i / 2 * 7919 % self->door_count], i % 2), "a door");
        require(volley_areas_commit(self->graph), "a door");
    }
    printf("a door change            %10.1f us\n", 1e6 * (seconds_now() - began) / SAMPLES);
}

static int run(const command *command, int argc, char **argv) {
    bool quick = false;
    (void)parse_arguments(command, argc, argv, (const option[]){{"--quick", .flag = &quick}, {0}}, NULL, 0, 0);
    house self = {.random = {1}, .side = quick ? 20 : 100};
    self.room_count = self.side * self.side;
    self.object_count = OBJECTS_EACH * self.room_count;
    self.viewer_count = self.room_count / ROOMS_PER_VIEWER;
    self.doors = allocate(self.room_count, 2 * sizeof *self.doors);
    self.objects = allocate(self.object_count, sizeof *self.objects);
    self.positions = allocate(self.object_count, sizeof *self.positions);
    self.viewers = allocate(self.viewer_count, sizeof *self.viewers);
    double began = seconds_now();
    build_rooms(&self);
    printf("%u areas, %u portals, %u objects, %u viewers\nbuilding the graph       %10.1f us\n", self.room_count,
           self.door_count, self.object_count, self.viewer_count, 1e6 * (seconds_now() - began));
    populate(&self);
    measure_graph(&self);
    measure_ticks(&self);
    volley_world_destroy(self.world);
    volley_areas_destroy(self.graph);
    free(self.doors);
    free(self.objects);
    free(self.positions);
    free(self.viewers);
    return 0;
}

const command areas_command = {
    "areas", "Measure location, routes, doors and subscriptions among 10,000 areas",
    "Usage: volley-bench areas [--quick]\n\n  --quick  400 areas\n\nExample:\n  volley-bench areas\n", run};
