// One long history of edits. After every few commits, batches, single calls, the scalar kernels and a world that was
// made in one go must all give the same bits.
#include "checks.h"
#include <string.h>

enum { CHUNKS = 20, SHAPES = CHUNKS + MODEL_SHAPES, PLACES = 160, SIDE = 16, RAYS = 400, SWEEPS = 40, FAN = 16 };
enum { EDITED, SCALAR, FRESH, WORLDS };

static const volley_workers_desc alone = {.size = sizeof alone, .thread_count = 1};
static generator chance;
static volley_shape *shapes[SHAPES];
static volley_object_desc descs[PLACES]; // One with no shape is not in the worlds
static volley_world *worlds[WORLDS];
static volley_object handles[WORLDS][PLACES];

// Whole numbers make faces coincide, and rays run along edges.
static volley_vec3 on_lattice(int reach) {
    float at[3];
    for (int axis = 0; axis < 3; axis++)
        at[axis] = (float)random_below(&chance, 2 * reach + 1) - (float)reach;
    return (volley_vec3){at[0], at[1], at[2]};
}

static volley_vec3 along(volley_vec3 from, volley_vec3 by, float times) {
    return (volley_vec3){from.x + times * by.x, from.y + times * by.y, from.z + times * by.z};
}

// Walls on the lattice, small slanted triangles, and a few long ones for spatial splits to cut.
static volley_shape *mesh_chunk(int number) {
    enum { QUADS = 60 };
    volley_vec3 corners[QUADS][6];
    uint32_t contents[QUADS][2];
    for (int i = 0; i < QUADS; i++) {
        volley_vec3 at = on_lattice(SIDE), sides[2] = {{0}};
        (&sides[0].x)[i % 3] = 1 + (float)random_below(&chance, 5);
        (&sides[1].x)[(i + 1) % 3] = 1 + (float)random_below(&chance, 5);
        for (int side = 0; side < 2 && i % 4 == 0; side++)
            sides[side] = random_vec3(&chance, -2, i % 20 || side ? 2 : 30);
        volley_vec3 far = along(along(at, sides[0], 1), sides[1], i % 7 ? 1 : 0.6f);
        far.z += i % 11 ? 0 : 0.5f;
        memcpy(corners[i], (volley_vec3[6]){at, along(at, sides[0], 1), far, at, far, along(at, sides[1], 1)},
               sizeof corners[i]);
        contents[i][0] = 1u << 9 * random_below(&chance, 3);
        contents[i][1] = i % 9 ? contents[i][0] : 2;
    }
    volley_shape *made;
    MUST(volley_shape_create_mesh(
        NULL,
        &(volley_mesh_desc){sizeof(volley_mesh_desc), VOLLEY_ARRAY(corners[0]), (size_t)6 * QUADS,
                            .contents = number % 3 ? VOLLEY_NO_ARRAY : VOLLEY_ARRAY(contents[0]),
                            .flags = number % 4 ? 0 : VOLLEY_MESH_ONE_SIDED},
        &made));
    return made;
}

// Boxes on the lattice, some with a corner cut off.
static volley_shape *brush_chunk(void) {
    enum { COUNT = 30 };
    volley_plane planes[COUNT][7];
    volley_brush brushes[COUNT];
    for (uint32_t i = 0; i < COUNT; i++) {
        volley_vec3 at = on_lattice(SIDE);
        const volley_plane sides[7] = {{{1, 0, 0}, at.x + 2},
                                       {{-1, 0, 0}, -at.x},
                                       {{0, 1, 0}, at.y + 3},
                                       {{0, -1, 0}, -at.y},
                                       {{0, 0, 1}, at.z + 1},
                                       {{0, 0, -1}, -at.z},
                                       {{1, 1, 1}, at.x + at.y + at.z + 4}};
        memcpy(planes[i], sides, sizeof sides);
        brushes[i] = (volley_brush){7 * i, 6 + i % 2, 1u << 9 * (i % 3), i};
    }
    volley_shape *made;
    MUST(volley_shape_create_brushes(
        NULL,
        &(volley_brushes_desc){sizeof(volley_brushes_desc), planes[0], (size_t)7 * COUNT, VOLLEY_ARRAY(brushes), COUNT},
        &made));
    return made;
}

static volley_shape *ground_chunk(void) {
    enum { COLUMNS = 27, ROWS = 22 };
    float heights[COLUMNS * ROWS];
    uint8_t materials[COLUMNS * ROWS];
    for (int i = 0; i < COLUMNS * ROWS; i++) {
        heights[i] = (float)random_below(&chance, 3) / 2 - 9;
        materials[i] = i % 13 ? (uint8_t)(i % 5) : VOLLEY_HOLE;
    }
    volley_shape *made;
    MUST(volley_shape_create_heightfield(
        NULL,
        &(volley_heightfield_desc){sizeof(volley_heightfield_desc), COLUMNS, ROWS, 0.5f, 1, heights, materials, 3},
        &made));
    return made;
}

static void choose_pose(volley_object_desc *desc) {
    uint32_t choice = random_below(&chance, 4);
    desc->position = choice == 0 ? (volley_vec3){0, 0, 0} : choice == 1 ? on_lattice(4) : random_vec3(&chance, -9, 9);
    desc->rotation = choice < 3 ? (volley_quat){0, 0, 0, 1} : random_rotation(&chance);
}

// The first places have a chunk each to themselves, and the rest share the model's shapes.
static void add(int place) {
    volley_object_desc *desc = &descs[place];
    *desc = *OBJECT(.shape = shapes[place < CHUNKS ? place : CHUNKS + place % MODEL_SHAPES], .scale = {1, 1, 1},
                    .contents = place % 5 ? 0x40203 : 1, .flags = place % 7 ? VOLLEY_OBJECT_LEVEL : 0,
                    .entity = place % 2 * (1 + place % 16), .key = PLACES - place, .user = place);
    choose_pose(desc);
    if (place >= CHUNKS)
        desc->position = random_vec3(&chance, -SIDE, SIDE);
    for (int which = EDITED; which <= SCALAR; which++)
        MUST(volley_world_add(worlds[which], desc, &handles[which][place]));
}

#define SET(function, value)                                                                                           \
    for (int which = EDITED; which <= SCALAR; which++)                                                                 \
    MUST(function(volley_world_edits(worlds[which]), 1, VOLLEY_REPEAT(&handles[which][place]), VOLLEY_REPEAT(value)))

static void edit(int place) {
    volley_object_desc *desc = &descs[place];
    uint32_t choice = random_below(&chance, 10);
    if (!desc->shape) {
        add(place);
    } else if (choice < 5) {
        choose_pose(desc);
        for (int which = EDITED; which <= SCALAR; which++)
            MUST(choice < 2
                     ? volley_world_remove(worlds[which], handles[which][place])
                     : volley_world_set_pose(worlds[which], handles[which][place], desc->position, desc->rotation));
        desc->shape = choice < 2 ? NULL : desc->shape;
    } else if (choice == 5) {
        desc->scale = place < CHUNKS ? (volley_vec3){-1, 0.75f, 1.25f} : (volley_vec3){1.5f, -1.5f, 1.5f};
        SET(volley_edits_set_scales, &desc->scale);
    } else if (choice == 6) {
        desc->contents = desc->contents == 1 ? 0x40203 : 1;
        SET(volley_edits_set_contents, &desc->contents);
    } else if (choice == 7) {
        static const uint32_t flags[] = {0, 0, VOLLEY_OBJECT_DISABLED, VOLLEY_OBJECT_NOT_TRACED};
        desc->flags = flags[random_below(&chance, 4)] | random_below(&chance, 2) * VOLLEY_OBJECT_LEVEL;
        SET(volley_edits_set_flags, &desc->flags);
    } else if (choice == 8) {
        desc->owner = random_below(&chance, 4);
        SET(volley_edits_set_owners, &desc->owner);
    } else {
        desc->density = desc->density > 0 ? 0 : 0.5f;
        SET(volley_edits_set_densities, &desc->density);
    }
}

static bool accepts_most(void *user, const volley_encounter *met) {
    (void)user;
    return (met->user + met->primitive) % 3;
}

static volley_filter random_filter(void) {
    static const volley_callback callback = {sizeof callback, accepts_most};
    static const uint32_t flags[] = {VOLLEY_SKIP_LEVEL, VOLLEY_SKIP_INSIDE, VOLLEY_CULL_BACK_FACES,
                                     VOLLEY_SKIP_TRANSLUCENT},
                          masks[] = {1, 2, 1 << 9, 1 << 18 | 1};
    uint32_t choice = random_below(&chance, 20);
    volley_filter filter = {.mask = choice % 3 ? 0 : masks[choice % 4], .flags = choice < 4 ? flags[choice] : 0};
    filter.pass_entity = choice == 4 || choice == 5 ? random_below(&chance, 16) : 0;
    filter.target_entity = choice == 5 || choice == 6 ? random_below(&chance, 16) : 0;
    filter.object_count = choice == 7; // Each world puts in its own list
    return choice == 8 ? volley_with_callback(filter, &callback) : filter;
}

// Usual ones, and those on the lattice, from and to surfaces, endless, from far away, of no length and invalid. The
// last are fans.
static void make_rays(const volley_view *in, volley_ray rays[RAYS]) {
    for (int i = 0; i < RAYS; i++) {
        volley_ray *ray = &rays[i];
        *ray = (volley_ray){random_vec3(&chance, -SIDE, SIDE), random_vec3(&chance, -SIDE, SIDE), i % 5 ? i : 0};
        const volley_hit met = volley_trace_ray(in, ray);
        const volley_vec3 way = random_vec3(&chance, -1, 1), at = ray->start, corner = on_lattice(SIDE);
        const volley_vec3 kinds[][2] = {{at, ray->end},
                                        {at, along(at, way, 3)},
                                        {corner, along(corner, on_lattice(1), 8)},
                                        {at, along(corner, along(corner, at, -1), 1)},
                                        {met.point, ray->end},
                                        {met.end, at},
                                        {at, met.point},
                                        {at, along(at, way, 9e8f)},
                                        {along(at, way, i % 2 ? 1e3f : 1e7f), at},
                                        {corner, corner},
                                        {at, {at.x, i % 7 ? at.y : NAN, -at.z}}};
        ray->start = kinds[i % 11][0];
        ray->end = kinds[i % 11][1];
        ray->filter = random_filter();
        if (i >= RAYS - 6 * FAN && i % FAN) {
            *ray = rays[i - i % FAN];
            ray->end = along(ray->end, way, 0.25f);
        }
    }
}

typedef struct answers {
    volley_hit hits[RAYS + SWEEPS];
    uint8_t outcomes[RAYS + SWEEPS];
    volley_contents_result contents[RAYS];
    volley_list contact_lists[SWEEPS];
} answers;

// Handles differ between the worlds, so a hit names its object by its place.
static void ask(int which, volley_batch *batch, const volley_ray given[RAYS], answers *got) {
    static volley_ray rays[RAYS];
    static volley_sweep sweeps[SWEEPS];
    static volley_position points[RAYS], volumes[SWEEPS];
    volley_object ignored = {0};
    for (int place = PLACES; place-- > 0;)
        ignored = descs[place].shape ? handles[which][place] : ignored;
    for (int i = 0; i < RAYS; i++) {
        rays[i] = given[i];
        rays[i].filter.objects = rays[i].filter.object_count ? &ignored : rays[i].filter.objects;
        points[i] = (volley_position){rays[i].start, .filter = rays[i].filter};
    }
    for (int i = 0; i < SWEEPS; i++) {
        const volley_ray *ray = &rays[11 * (i / 3) + i % 3];
        sweeps[i] = (volley_sweep){ray->start, ray->end, ray->key, ray->filter,
                                   i % 2 ? volley_sphere_volume(0.3f) : volley_box_volume(0.5f, 0.25f, 0.5f)};
        volumes[i] = (volley_position){ray->start, .filter = ray->filter, .volume = volley_box_volume(3, 3, 3)};
    }
    memset(got, 0, sizeof *got);
    const volley_query queries[] = {volley_closest_rays(rays, RAYS, got->hits),
                                    volley_any_rays(rays, RAYS, got->outcomes),
                                    volley_closest_sweeps(sweeps, SWEEPS, got->hits + RAYS),
                                    volley_any_sweeps(sweeps, SWEEPS, got->outcomes + RAYS),
                                    volley_contents(points, RAYS, got->contents),
                                    volley_contacts(volumes, SWEEPS, got->contact_lists, NULL, 0)};
    const volley_view *in;
    MUST(volley_world_acquire_view(worlds[which], &in));
    for (const volley_query *query = queries; query < queries + sizeof queries / sizeof *queries; query++)
        for (size_t i = 0; i < (batch ? 1 : query->count); i++) {
            volley_query one = volley_query_of(query->kind, 1, (const char *)query->requests + i * query->request_size,
                                               query->request_size, (char *)query->results + i * query->result_size,
                                               query->result_size);
            MUST(batch ? volley_batch_run(batch, in, query, 1) : volley_run(in, &one));
        }
    for (volley_hit *hit = got->hits; hit < got->hits + RAYS + SWEEPS; hit++) {
        volley_object_desc desc = {sizeof desc};
        if (hit->object.generation)
            MUST(volley_view_get_object(in, hit->object, &desc));
        hit->object = (volley_object){(uint32_t)desc.user, desc.key};
    }
    volley_view_release(in);
}

static void expect_same(const answers *a, const answers *b, const char *what, int tick) {
    for (int i = 0; i < RAYS + SWEEPS; i++)
        if (memcmp((const char *)&a->hits[i], (const char *)&b->hits[i], sizeof a->hits[i]) != 0 ||
            a->outcomes[i] != b->outcomes[i])
            cr_assert_fail("%s, tick %d, trace %d: %d at %.9g on %u of %u, any %d; not %d at %.9g on %u of %u, any %d",
                           what, tick, i, b->hits[i].outcome, b->hits[i].fraction, b->hits[i].primitive,
                           b->hits[i].object.index, b->outcomes[i], a->hits[i].outcome, a->hits[i].fraction,
                           a->hits[i].primitive, a->hits[i].object.index, a->outcomes[i]);
    cr_assert_arr_eq(a->contents, b->contents, sizeof a->contents, "%s, tick %d", what, tick);
    cr_assert_arr_eq(a->contact_lists, b->contact_lists, sizeof a->contact_lists, "%s, tick %d", what, tick);
}

// Returns how many traces were blocked.
static int compare_worlds(volley_batch *batch, volley_ray rays[RAYS], int tick) {
    static answers expected, got;
    ask(SCALAR, NULL, rays, &expected);
    ask(EDITED, batch, rays, &got);
    expect_same(&expected, &got, "a batch", tick);
    ask(EDITED, NULL, rays, &got);
    expect_same(&expected, &got, "single calls", tick);

    volley_batch *cold;
    MUST(volley_batch_create(&(volley_batch_desc){sizeof(volley_batch_desc), .workers = &alone}, &cold));
    MUST(volley_world_create(&(volley_world_desc){sizeof(volley_world_desc), .workers = &alone}, &worlds[FRESH]));
    for (int place = 0; place < PLACES; place++)
        if (descs[place].shape)
            MUST(volley_world_add(worlds[FRESH], &descs[place], &handles[FRESH][place]));
    MUST(volley_world_commit(worlds[FRESH]));
    ask(FRESH, cold, rays, &got);
    expect_same(&expected, &got, "a fresh world", tick);
    volley_world_destroy(worlds[FRESH]);
    volley_batch_destroy(cold);
    int blocked = 0;
    for (int i = 0; i < RAYS + SWEEPS; i++)
        blocked += expected.outcomes[i] == VOLLEY_HIT;
    return blocked;
}

// The world goes from a few objects to many and back. Bursts of edits and calm follow each other, so that whatever a
// commit spreads over the next ones is met in every state.
static void run_history(volley_isa isa, int ticks) {
    static volley_ray rays[RAYS];
    model *common = model_create(isa, SIDE, NULL);
    volley_batch *batch;
    chance = (generator){isa};
    memset(descs, 0, sizeof descs);
    for (int i = 0; i < SHAPES; i++)
        shapes[i] = i >= CHUNKS  ? common->shapes[i - CHUNKS].shape
                    : i % 6 == 2 ? brush_chunk()
                    : i == 3     ? ground_chunk()
                                 : mesh_chunk(i);
    for (int which = EDITED; which <= SCALAR; which++)
        MUST(volley_world_create(
            &(volley_world_desc){sizeof(volley_world_desc), NULL, &alone, which == SCALAR ? VOLLEY_ISA_SCALAR : isa},
            &worlds[which]));
    MUST(volley_batch_create(&(volley_batch_desc){sizeof(volley_batch_desc), .workers = &alone}, &batch));
    const volley_view *held = NULL;
    int blocked = 0, asked = 0;
    for (int tick = 0; tick < ticks; tick++) {
        uint32_t reach = tick < 30 ? 1 + tick / 8 : tick < 120 ? CHUNKS : PLACES;
        for (int edits = tick % 90 == 31 ? 200 : tick % 90 < 45; edits > 0; edits--)
            edit((int)random_below(&chance, reach));
        for (int which = EDITED; which <= SCALAR; which++)
            MUST(volley_world_commit(worlds[which]));
        if (tick % 7 == 0) {
            volley_view_release(held);
            MUST(volley_world_acquire_view(worlds[EDITED], &held));
        }
        if (tick % 12 == 0)
            make_rays(held, rays);
        if (tick % 3 == 0) {
            blocked += compare_worlds(batch, rays, tick);
            asked += RAYS + SWEEPS;
        }
    }
    cr_assert(blocked > asked / 4 && blocked < asked * 9 / 10, "%d of %d", blocked, asked);
    volley_view_release(held);
    volley_batch_destroy(batch);
    for (int which = EDITED; which <= SCALAR; which++)
        volley_world_destroy(worlds[which]);
    for (int i = 0; i < CHUNKS; i++)
        volley_shape_release(shapes[i]);
    model_destroy(common);
}

Test(history, every_way_of_asking_gives_the_bits_of_a_fresh_world) {
    for (volley_isa isa = VOLLEY_ISA_SSE2; isa <= VOLLEY_ISA_NEON; isa++)
        if (volley_isa_available(isa))
            run_history(isa, isa == volley_isa_best() ? 900 : 300);
}
