#include "open_world.h"
#include "support/landscape.h"
#include "support/program.h"
#include "support/random.h"

#include <math.h>
#include <stdlib.h>

enum {
    CELL = 256,
    CELLS = 64,
    CHUNK = CELL * CELLS,
    RELIEF = 200,
    MODELS = 16,
    CHUNK_OBJECTS = 2000, // Its ground, and then its props
    WALKERS = 1000,
    GUARDS = 250,
    BULLETS = 2048,
    ROOMS_ACROSS = 24,
    SLICES_PER_FRAME = 2,
    FRAMES_TO_STAY = 30
};

struct open_world {
    generator random;
    uint32_t side, frame;
    volley_world *world;
    const volley_view *view;
    volley_batch *batch;
    volley_sight *sight;
    volley_shape *models[MODELS];

    volley_object bodies[WALKERS];
    volley_move moves[WALKERS];
    volley_move_result moved[WALKERS];
    volley_vec3 eyes[WALKERS];
    volley_observer guards[GUARDS];
    volley_target targets[WALKERS];
    volley_ray bullets[BULLETS];
    volley_hit hits[BULLETS];

    volley_areas *rooms;
    volley_link doors[2 * ROOMS_ACROSS * ROOMS_ACROSS];
    uint32_t door_count, closed_door;

    // The streamed chunk lies beside the others. Its descriptions stand for data that was read from a file.
    volley_builder *builder;
    volley_job *build;
    triangle_soup ground;
    volley_object_desc descs[CHUNK_OBJECTS];
    volley_object streamed[CHUNK_OBJECTS];
    uint32_t leaves_at, arrivals;
};

static volley_vec3 ground_at(float x, float y) {
    return (volley_vec3){x, y, RELIEF * landscape_height(x, y)};
}

static volley_mesh_desc mesh_of(const triangle_soup *soup) {
    return (volley_mesh_desc){sizeof(volley_mesh_desc), VOLLEY_ARRAY(soup->corners), 3 * soup->triangle_count};
}

static void describe_chunk(open_world *self, uint32_t column, uint32_t row) {
    float left = (float)(column * CHUNK), near = (float)(row * CHUNK);
    self->ground.triangle_count = 0;
    for (uint32_t j = 0; j < CELLS; j++)
        for (uint32_t i = 0; i < CELLS; i++) {
            float x = left + (float)(i * CELL), y = near + (float)(j * CELL);
            soup_add_quad(&self->ground, ground_at(x, y), ground_at(x + CELL, y), ground_at(x + CELL, y + CELL),
                          ground_at(x, y + CELL));
        }
    self->descs[0] = (volley_object_desc){sizeof(volley_object_desc), .flags = VOLLEY_OBJECT_LEVEL};
    for (uint32_t i = 1; i < CHUNK_OBJECTS; i++) {
        float x = left + random_between(&self->random, 0, CHUNK), y = near + random_between(&self->random, 0, CHUNK),
              turn = random_between(&self->random, 0, 3.14f);
        self->descs[i] = (volley_object_desc){
            sizeof(volley_object_desc),     self->models[i % MODELS], ground_at(x, y),
            {0, 0, sinf(turn), cosf(turn)}, {0.5f, 0.5f, 0.5f},       .flags = VOLLEY_OBJECT_LEVEL};
    }
}

static void add_chunk(open_world *self, volley_shape *ground) {
    self->descs[0].shape = ground;
    require(volley_edits_add(volley_world_edits(self->world), CHUNK_OBJECTS, VOLLEY_ARRAY(self->descs), self->streamed),
            "a chunk");
    volley_shape_release(ground);
}

static void build_land(open_world *self) {
    for (uint32_t i = 0; i < MODELS; i++) {
        triangle_soup prop = build_prop(i);
        volley_mesh_desc desc = mesh_of(&prop);
        require(volley_shape_create_mesh(NULL, &desc, &self->models[i]), "a prop");
        free(prop.corners);
    }
    for (uint32_t i = 0; i < self->side * self->side; i++) {
        volley_shape *ground;
        describe_chunk(self, i % self->side, i / self->side);
        volley_mesh_desc desc = mesh_of(&self->ground);
        require(volley_shape_create_mesh(NULL, &desc, &ground), "the ground");
        add_chunk(self, ground);
    }
    describe_chunk(self, self->side, 0);
}

static volley_vec3 find_open_ground(open_world *self) {
    for (;;) {
        float far = (float)(self->side * CHUNK) - 1024, x = random_between(&self->random, 1024, far),
              y = random_between(&self->random, 1024, far);
        volley_sweep drop = {
            {x, y, 16 * RELIEF}, {x, y, -2 * RELIEF}, .volume = volley_capsule_volume(15, 13), .skin = 1};
        volley_hit landed = volley_trace_sweep(self->view, &drop);
        if (landed.outcome == VOLLEY_HIT && landed.object.index % CHUNK_OBJECTS == 0)
            return landed.end;
    }
}

static void add_walkers(open_world *self) {
    require(volley_world_commit(self->world), "the land");
    require(volley_world_acquire_view(self->world, &self->view), "the view");
    volley_object_desc body = {.size = sizeof body, .contents = 2};
    require(volley_shape_create_capsule(NULL, 15, 13, &body.shape), "a body");
    for (uint32_t i = 0; i < WALKERS; i++) {
        body.position = find_open_ground(self);
        body.entity = i + 1;
        require(volley_world_add(self->world, &body, &self->bodies[i]), "a body");
        self->moves[i] = (volley_move){body.position,
                                       .skin = 0.125f,
                                       .filter.pass_entity = body.entity,
                                       .volume = volley_capsule_volume(15, 13),
                                       .step_height = 18,
                                       .snap_distance = 18};
        self->moved[i].position = body.position;
    }
    volley_shape_release(body.shape);
}

// The doorways line up, so that each room sees far.
static void add_door(open_world *self, uint32_t column, uint32_t row, uint32_t axis) {
    if (!(axis ? row : column))
        return;
    volley_vec3 corners[4];
    for (int i = 0; i < 4; i++) {
        float along = i == 0 || i == 3 ? 224 : 288;
        corners[i] = (volley_vec3){(float)(column * 512) + (axis ? along : 0), (float)(row * 512) + (axis ? 0 : along),
                                   i < 2 ? 0 : 72};
    }
    uint32_t room = row * ROOMS_ACROSS + column;
    volley_link_desc desc = {
        sizeof desc, {room, 1}, {room - (axis ? ROOMS_ACROSS : 1), 1}, .portal = corners, .portal_count = 4};
    require(volley_areas_link(self->rooms, &desc, &self->doors[self->door_count++]), "a door");
}

static void build_rooms(open_world *self) {
    require(volley_areas_create(NULL, &self->rooms), "the rooms");
    for (uint32_t row = 0; row < ROOMS_ACROSS; row++)
        for (uint32_t column = 0; column < ROOMS_ACROSS; column++) {
            float x = (float)(column * 512), y = (float)(row * 512);
            volley_area_desc desc = {sizeof desc, {{x, y, 0}, {x + 512, y + 512, 128}}};
            require(volley_areas_add(self->rooms, &desc, NULL), "a room");
            add_door(self, column, row, 0);
            add_door(self, column, row, 1);
        }
    require(volley_areas_commit(self->rooms), "the rooms");
}

open_world *open_world_create(uint32_t side, uint32_t threads) {
    open_world *self = allocate(1, sizeof *self);
    self->side = side;
    volley_workers_desc workers = {.size = sizeof workers};
    require(volley_pool_create(&(volley_pool_desc){sizeof(volley_pool_desc), .thread_count = threads}, &workers.pool),
            "the pool");
    volley_batch_desc batch = {sizeof batch, .workers = &workers};
    require(volley_world_create(&(volley_world_desc){sizeof(volley_world_desc), .workers = &workers}, &self->world),
            "the world");
    require(volley_batch_create(&batch, &self->batch), "the batch");
    require(volley_sight_create(&batch, &self->sight), "sight");
    require(volley_builder_create(NULL, &self->builder), "the builder");
    volley_pool_release(workers.pool);
    build_land(self);
    add_walkers(self);
    build_rooms(self);
    return self;
}

volley_world *open_world_world(const open_world *self) {
    return self->world;
}

void open_world_destroy(open_world *self) {
    volley_view_release(self->view);
    volley_builder_destroy(self->builder);
    volley_areas_destroy(self->rooms);
    volley_sight_destroy(self->sight);
    volley_batch_destroy(self->batch);
    volley_world_destroy(self->world);
    for (size_t i = 0; i < MODELS; i++)
        volley_shape_release(self->models[i]);
    free(self->ground.corners);
    free(self);
}

uint32_t open_world_arrivals(const open_world *self) {
    return self->arrivals;
}

static void stream(open_world *self) {
    if (++self->frame < self->leaves_at)
        return;
    if (!self->build) {
        volley_mesh_desc desc = mesh_of(&self->ground);
        if (self->arrivals)
            require(volley_edits_remove(volley_world_edits(self->world), CHUNK_OBJECTS, VOLLEY_ARRAY(self->streamed)),
                    "a chunk");
        require(volley_builder_begin_mesh(self->builder, &desc, NULL, &self->build), "the ground");
    }
    for (int slice = 0; slice < SLICES_PER_FRAME; slice++)
        if (volley_job_work(self->build) == VOLLEY_DONE) {
            volley_shape *ground;
            require(volley_builder_take_shape(self->builder, &ground), "the ground");
            add_chunk(self, ground);
            self->build = NULL;
            self->leaves_at = self->frame + FRAMES_TO_STAY;
            self->arrivals++;
            return;
        }
}

static void commit(open_world *self) {
    volley_view_release(self->view);
    require(volley_edits_set_poses(volley_world_edits(self->world), WALKERS, VOLLEY_ARRAY(self->bodies),
                                   VOLLEY_MEMBER(self->moved, position), VOLLEY_NO_ARRAY),
            "the poses");
    require(volley_world_commit(self->world), "the commit");
    require(volley_world_acquire_view(self->world, &self->view), "the view");
}

// Each walks in a circle.
static volley_vec3 heading(const open_world *self, uint32_t walker) {
    float angle = (float)walker + 0.01f * (float)self->frame;
    return (volley_vec3){cosf(angle), sinf(angle), 0};
}

static void look(open_world *self) {
    for (uint32_t i = 0; i < WALKERS; i++) {
        self->eyes[i] = self->moved[i].position;
        self->eyes[i].z += 22;
        self->targets[i] = (volley_target){i, i + 1, .point_count = 1, .points = &self->eyes[i]};
        if (i < GUARDS)
            self->guards[i] = (volley_observer){i, 0, self->eyes[i], heading(self, i), 2.1f, 3000, .entity = i + 1};
    }
    volley_sight_frame frame = volley_sight_frame_of(self->guards, GUARDS, self->targets, WALKERS);
    require(volley_sight_update(self->sight, self->view, &frame), "sight");
}

static void walk(open_world *self) {
    for (uint32_t i = 0; i < WALKERS; i++) {
        volley_vec3 way = heading(self, i);
        self->moves[i].position = self->moved[i].position;
        self->moves[i].move = (volley_vec3){4 * way.x, 4 * way.y, self->moved[i].remaining.z - 0.25f};
    }
    volley_query query = volley_moves(self->moves, WALKERS, self->moved);
    require(volley_batch_run(self->batch, self->view, &query, 1), "the moves");
}

static void shoot(open_world *self) {
    for (uint32_t i = 0; i < BULLETS; i++) {
        uint32_t shooter = random_below(&self->random, WALKERS);
        volley_vec3 from = self->eyes[shooter];
        float angle = random_between(&self->random, 0, 6.283f), rise = random_between(&self->random, -200, 200);
        self->bullets[i] = (volley_ray){from,
                                        {from.x + 4096 * cosf(angle), from.y + 4096 * sinf(angle), from.z + rise},
                                        .filter.pass_entity = shooter + 1};
    }
    volley_query query = volley_closest_rays(self->bullets, BULLETS, self->hits);
    require(volley_batch_run(self->batch, self->view, &query, 1), "the bullets");
}

static void swing_doors(open_world *self) {
    require(volley_areas_set_open(self->rooms, self->doors[self->closed_door], true), "a door");
    self->closed_door = random_below(&self->random, self->door_count);
    require(volley_areas_set_open(self->rooms, self->doors[self->closed_door], false), "a door");
    require(volley_areas_commit(self->rooms), "the doors");
}

const frame_part frame_parts[FRAME_PARTS] = {{"streaming", stream}, {"poses and commit", commit},
                                             {"sight", look},       {"moves", walk},
                                             {"bullets", shoot},    {"doors", swing_doors}};
