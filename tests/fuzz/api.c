// Sequences of calls with any numbers, on two worlds in step: one with the scalar kernels and one with the best. They
// must give the same bytes, and any-hit must agree with closest-hit.
#include "fuzz.h"

#include <string.h>
#include <volley/volley.h>

enum { SLOTS = 8, REQUESTS = 5, CAPACITY = 3, MAX_CALLS = 48 };

typedef struct game {
    const uint8_t *at, *end;
    volley_world *worlds[2];
    const volley_view *views[2];
    volley_batch *batch;
    volley_sight *sight;
    volley_queue *queue;
    volley_areas *graph;
    volley_router *router;
    volley_interest *interest;
    volley_shape *shapes[SLOTS];
    volley_object objects[SLOTS];
    volley_area areas[SLOTS];
    volley_link links[SLOTS];
} game;

static uint32_t byte(game *self) {
    return self->at < self->end ? *self->at++ : 0;
}
static uint32_t slot(game *self) {
    return byte(self) % SLOTS;
}

// Mostly quarters, so that things touch exactly; and now and then any bits.
static float number(game *self) {
    uint32_t bits = byte(self);
    if (bits < 248)
        return (float)((int)(bits + 64) % 128 - 64) / 4;
    for (int i = 0; i < 4; i++)
        bits = bits << 8 | byte(self);
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static volley_vec3 vector(game *self) {
    float x = number(self), y = number(self);
    return (volley_vec3){x, y, number(self)};
}

static volley_quat rotation(game *self) {
    volley_vec3 v = byte(self) % 2 ? vector(self) : (volley_vec3){0, 0, 0};
    return (volley_quat){v.x, v.y, v.z, number(self)};
}

static void make_shape(game *self) {
    volley_shape *made = NULL, **place = &self->shapes[slot(self)];
    uint32_t kind = byte(self) % 7, count = kind < 3 ? 1 : 3 + byte(self) % 7;
    volley_plane planes[9] = {{{0, 0, 0}, 0}};
    for (uint32_t i = 0; i < count; i++) {
        planes[i].normal = vector(self);
        planes[i].distance = number(self);
    }
    volley_vec3 size = planes->normal;
    float heights[9];
    memcpy(heights, planes, sizeof heights);
    volley_status status =
        kind == 0   ? volley_shape_create_capsule(NULL, size.x, size.y, &made)
        : kind == 1 ? volley_shape_create_sphere(NULL, size.x, &made)
        : kind == 2 ? volley_shape_create_box(NULL, size, &made)
        : kind == 3 ? volley_shape_create_hull(NULL,
                                               &(volley_hull_desc){.size = sizeof(volley_hull_desc),
                                                                   .points = VOLLEY_MEMBER(planes, normal),
                                                                   .point_count = count},
                                               &made)
        : kind == 4 ? volley_shape_create_mesh(NULL,
                                               &(volley_mesh_desc){.size = sizeof(volley_mesh_desc),
                                                                   .vertices = VOLLEY_MEMBER(planes, normal),
                                                                   .vertex_count = count,
                                                                   .flags = byte(self) % 2},
                                               &made)
        : kind == 5
            ? volley_shape_create_brushes(NULL,
                                          &(volley_brushes_desc){sizeof(volley_brushes_desc), planes, count,
                                                                 VOLLEY_REPEAT((&(volley_brush){0, count, 3, 0})), 2},
                                          &made)
            : volley_shape_create_heightfield(NULL,
                                              &(volley_heightfield_desc){sizeof(volley_heightfield_desc), 3, 3,
                                                                         planes[count - 1].distance, 2, heights, NULL},
                                              &made);
    EXPECT(!status == (made != NULL));
    if (made) {
        volley_shape_release(*place);
        *place = made;
    }
}

static void edit(game *self, uint32_t kind) {
    volley_object *object = &self->objects[slot(self)];
    volley_object_desc desc = {.size = sizeof desc, .shape = self->shapes[slot(self)], .flags = byte(self) % 8};
    desc.position = vector(self);
    desc.rotation = rotation(self);
    desc.scale = desc.velocity = byte(self) % 2 ? vector(self) : desc.scale;
    desc.entity = byte(self) % 4, desc.owner = byte(self) % 4;
    uint32_t copies = byte(self);
    volley_status statuses[2];
    volley_object added[256];
    for (int i = 0; i < 2; i++) {
        volley_edits *edits = volley_world_edits(self->worlds[i]);
        statuses[i] =
            kind < 2    ? volley_edits_add(edits, copies > 235 ? copies - 215 : 1, VOLLEY_REPEAT(&desc), added)
            : kind == 2 ? volley_world_set_pose(self->worlds[i], *object, desc.position, desc.rotation)
            : kind == 3 ? volley_world_set_scale(self->worlds[i], *object, desc.scale)
            : kind == 4 ? volley_edits_set_shapes(edits, 1, VOLLEY_REPEAT(object), VOLLEY_REPEAT(&desc.shape))
            : kind == 5 ? volley_edits_set_enabled(edits, 1, VOLLEY_REPEAT(object), VOLLEY_REPEAT(&(bool){copies % 2}))
                        : volley_world_remove(self->worlds[i], *object);
    }
    EXPECT(statuses[0] == statuses[1]);
    *object = kind < 2 && !*statuses ? *added : *object;
}

static void commit(game *self, bool in_place) {
    for (int i = 0; i < 2; i++) {
        const volley_view *old = self->views[i];
        if (in_place)
            volley_view_release(old);
        if (volley_world_commit(self->worlds[i]) != VOLLEY_OK)
            volley_edits_clear(volley_world_edits(self->worlds[i]));
        if (!in_place)
            volley_view_release(old);
        EXPECT(volley_world_acquire_view(self->worlds[i], &self->views[i]) == VOLLEY_OK);
    }
}

static volley_sweep make_sweep(game *self) {
    volley_sweep sweep = {.start = vector(self)};
    sweep.end = vector(self);
    uint32_t parts = byte(self);
    sweep.key = parts % 3;
    if (parts & 4)
        sweep.volume.half_extents = vector(self);
    sweep.volume.radius = parts & 8 ? number(self) : 0;
    sweep.volume.rotation = rotation(self);
    sweep.volume.shape = parts & 16 ? self->shapes[slot(self)] : NULL;
    sweep.skin = parts & 32 ? number(self) : 0;
    if (parts & 64) {
        uint32_t bits = byte(self);
        sweep.filter =
            (volley_filter){bits % 4, byte(self) % 128, bits / 4 % 4, bits / 16 % 4, self->objects, bits / 64, 0};
    }
    return sweep;
}

typedef struct answers {
    _Alignas(16) char results[REQUESTS][sizeof(volley_motion_result)], items[REQUESTS][CAPACITY][sizeof(volley_hit)];
} answers;

// Several copies of one request go through a batch on the best kernels, and one through the scalar ones. Returns the
// outcome.
static uint32_t ask(game *self, volley_query query) {
    _Alignas(16) char requests[REQUESTS * sizeof(volley_motion)];
    answers got[2];
    memset(got, 0, sizeof got);
    for (size_t i = 0; i < REQUESTS; i++)
        memcpy(requests + i * query.request_size, query.requests, query.request_size);
    for (int i = 0; i < 2; i++) {
        query.count = i ? REQUESTS : 1, query.requests = requests, query.results = got[i].results,
        query.items = got[i].items;
        EXPECT((i ? volley_batch_run(self->batch, self->views[i], &query, 1) : volley_run(self->views[i], &query)) ==
               VOLLEY_OK);
    }
    size_t listed = query.capacity ? ((const volley_list *)got->results)->count : 0;
    EXPECT(memcmp(got[0].results, got[1].results, query.result_size) == 0);
    EXPECT(memcmp(got[0].items, got[1].items, (listed < CAPACITY ? listed : CAPACITY) * query.item_size) == 0);
    return (uint8_t)got->results[0][0];
}

static void query(game *self, uint32_t kind) {
    volley_sweep sweep = make_sweep(self);
    volley_vec3 extra = vector(self);
    volley_ray ray = {sweep.start, sweep.end, sweep.key, sweep.filter};
    volley_position position = {sweep.start, sweep.skin, sweep.filter, sweep.volume, sweep.end, extra.x};
    volley_ball ball = {sweep.start, extra.x, sweep.filter};
    if (kind < 2) {
        uint32_t closest =
            ask(self, kind ? volley_closest_sweeps(&sweep, 1, NULL) : volley_closest_rays(&ray, 1, NULL));
        EXPECT(ask(self, kind ? volley_any_sweeps(&sweep, 1, NULL) : volley_any_rays(&ray, 1, NULL)) ==
               (closest == VOLLEY_INSIDE ? VOLLEY_HIT : closest));
        (void)volley_queue_sweep(self->queue, &sweep, &(volley_ticket){0});
        EXPECT(volley_queue_run(self->queue, self->batch, self->views[1]) == VOLLEY_OK &&
               volley_queue_next_frame(self->queue, true) == 0);
        EXPECT(volley_explain(self->views[1], &sweep, sizeof sweep, &(volley_account){.size = sizeof(volley_account)},
                              (volley_candidate[2]){0}, sizeof(volley_candidate), 2) == VOLLEY_OK);
        return;
    }
    const volley_query others[] = {
        volley_ray_hits(&ray, 1, NULL, NULL, CAPACITY),
        volley_sweep_hits(&sweep, 1, NULL, NULL, CAPACITY),
        volley_motions(&(volley_motion){sweep.start, sweep.end, sweep.filter, sweep.volume, sweep.skin, sweep.start,
                                        extra, number(self) / 3},
                       1, NULL),
        volley_first_collisions(&(volley_flight){self->objects[kind % SLOTS], sweep.end, extra.x, sweep.filter,
                                                 sweep.start, (uint32_t)sweep.key, sweep.skin, 0},
                                1, NULL),
        volley_contacts(&position, 1, NULL, NULL, CAPACITY),
        volley_contents(&position, 1, NULL),
        volley_overlaps(&position, 1, NULL, NULL, CAPACITY),
        volley_escapes(&position, 1, NULL),
        volley_within_radius(&ball, 1, NULL, NULL, CAPACITY),
        volley_nearest(&ball, 1, NULL, NULL, CAPACITY),
        volley_within_box(&(volley_region){{sweep.start, sweep.end}, sweep.filter}, 1, NULL, NULL, CAPACITY)};
    EXPECT(ask(self, others[kind % 11]) != VOLLEY_NOT_REACHED);
}

static void use_areas(game *self, uint32_t kind) {
    volley_vec3 points[3];
    for (int i = 0; i < 3; i++)
        points[i] = vector(self);
    uint32_t a = slot(self), b = slot(self), bits = byte(self);
    if (kind == 0)
        (void)volley_areas_add(self->graph,
                               &(volley_area_desc){.size = sizeof(volley_area_desc), .box = {points[0], points[1]}},
                               &self->areas[a]);
    else if (kind == 1)
        (void)volley_areas_link(self->graph,
                                &(volley_link_desc){sizeof(volley_link_desc), self->areas[a], self->areas[b], bits % 16,
                                                    0, points, bits & 16 ? 3 : 0, number(self)},
                                &self->links[b]);
    else if (kind == 2)
        (void)(bits % 4 == 0   ? volley_areas_remove(self->graph, self->areas[a])
               : bits % 4 == 1 ? volley_areas_unlink(self->graph, self->links[a])
               : bits % 4 == 2 ? volley_areas_set_seen(self->graph, self->areas[a], self->areas, b)
                               : volley_areas_set_open(self->graph, self->links[a], b % 2));
    EXPECT(volley_areas_commit(self->graph) == VOLLEY_OK);
    if (kind < 3)
        return;
    (void)volley_router_find(self->router, self->graph, points[0], points[1], 0, a, &(size_t){0});
    (void)volley_router_flood(self->router, self->graph, points[0], 0, points[2].x, &(const volley_reach *){NULL},
                              &(size_t){0});
    (void)volley_interest_update(self->interest, self->graph, self->views[1],
                                 &(volley_viewer){a, points[0], points[2].x, b}, 1, sizeof(volley_viewer),
                                 &(volley_interest_results){.size = sizeof(volley_interest_results)});
    volley_observer observer = {a, bits % 2, points[0], points[1], points[2].x, points[2].y, 0, b % 4, 0};
    volley_target target = {b, a % 4, 0, bits / 2 % 4, points};
    volley_sight_frame frame = volley_sight_frame_of(&observer, 1, &target, 1);
    frame.areas = bits & 8 ? self->graph : NULL;
    EXPECT(volley_sight_update(self->sight, self->views[1], &frame) == VOLLEY_OK);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    game self = {data, data + size};
    volley_workers_desc one = {.size = sizeof one, .thread_count = 1};
    volley_batch_desc batch = {
        .size = sizeof batch, .workers = &one, .binning = (volley_binning)(byte(&self) % 3), .sector_count = 64};
    for (int i = 0; i < 2; i++)
        EXPECT(!volley_world_create(&(volley_world_desc){.size = sizeof(volley_world_desc),
                                                         .workers = &one,
                                                         .isa = i ? VOLLEY_ISA_BEST : VOLLEY_ISA_SCALAR},
                                    &self.worlds[i]));
    EXPECT(!volley_batch_create(&batch, &self.batch) && !volley_sight_create(&batch, &self.sight) &&
           !volley_queue_create(&(volley_queue_desc){sizeof(volley_queue_desc), NULL, 1, 1}, &self.queue) &&
           !volley_areas_create(NULL, &self.graph) && !volley_router_create(NULL, &self.router) &&
           !volley_interest_create(NULL, &self.interest) &&
           !volley_shape_create_box(NULL, (volley_vec3){2, 2, 2}, &self.shapes[0]) &&
           !volley_shape_create_capsule(NULL, 2, 1, &self.shapes[1]));
    commit(&self, true);
    for (int call = 0; call < MAX_CALLS && self.at < self.end; call++) {
        uint32_t choice = byte(&self), kind = choice / 8;
        if (choice % 8 == 0)
            make_shape(&self);
        else if (choice % 8 < 4)
            edit(&self, kind % 7);
        else if (choice % 8 < 7)
            query(&self, choice % 8 == 4 ? kind % 2 : 2 + kind);
        else
            use_areas(&self, kind % 4);
        if (choice % 8 == 1 || choice % 8 == 2)
            commit(&self, choice % 2);
    }
    volley_interest_destroy(self.interest);
    volley_router_destroy(self.router);
    volley_areas_destroy(self.graph);
    volley_queue_destroy(self.queue);
    volley_sight_destroy(self.sight);
    volley_batch_destroy(self.batch);
    for (int i = 0; i < 2; i++) {
        volley_world_destroy(self.worlds[i]);
        volley_view_release(self.views[i]);
    }
    for (int i = 0; i < SLOTS; i++)
        volley_shape_release(self.shapes[i]);
    return 0;
}
