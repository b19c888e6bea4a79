#include "checks.h"
#include <stdlib.h>
#include <string.h>

enum { OBJECTS = 70, MOST_SPANS = 64 };

typedef struct interval {
    double enter, leave;
} interval;

// The share of the way from `from` to `to` at which a point first touches a convex body, by bisection.
static double first_touch(const body *piece, point from, point to) {
    body dot;
    body_capsule(&dot, 0, 0);
    if (body_distance_at_least(&dot, from, to, piece) > 0 || body_distance(&dot, from, to, piece) > 0)
        return INFINITY;
    if (body_distance(&dot, from, from, piece) <= 0)
        return 0;
    double low = 0, high = 1;
    for (int i = 0; i < 26; i++) {
        double middle = (low + high) / 2;
        *(body_distance(&dot, from, point_plus(from, point_minus(to, from), middle), piece) > 0 ? &low : &high) =
            middle;
    }
    return high;
}

static int by_entry(const void *a, const void *b) {
    return (((const interval *)a)->enter > ((const interval *)b)->enter) -
           (((const interval *)a)->enter < ((const interval *)b)->enter);
}

// Where the segment is within the object, in order. Solids that overlap are joined.
static int intervals_in(const model_object *object, point from, point to, interval *found) {
    int count = 0, joined = 0;
    for (int i = 0; i < object->shape->piece_count; i++) {
        body piece;
        placed_piece(object, i, &piece);
        double enter = first_touch(&piece, from, to);
        if (enter <= 1)
            found[count++] = (interval){enter, 1 - first_touch(&piece, to, from)};
    }
    qsort(found, (size_t)count, sizeof *found, by_entry);
    for (int i = 0; i < count; i++)
        if (joined && object->shape->kind == BRUSHES && found[i].enter <= found[joined - 1].leave)
            found[joined - 1].leave = fmax(found[joined - 1].leave, found[i].leave);
        else
            found[joined++] = found[i];
    return joined;
}

static bool is_surface(const model_object *object) {
    return object->shape->kind == MESH || object->shape->kind == HEIGHTFIELD;
}

static double light_by_brute_force(const model *self, const volley_light_ray *ray) {
    point from = point_of(ray->start), to = point_of(ray->end);
    double light = 1;
    for (const model_object *each = self->objects; each < self->objects + OBJECTS; each++) {
        interval found[MOST_SPANS];
        for (int i = is_present(each, ray->filter.mask) ? intervals_in(each, from, to, found) : 0; i-- > 0;) {
            if (each->desc.density == 0 && each->desc.opacity == 0)
                return 0;
            light *= exp(-each->desc.density * (found[i].leave - found[i].enter) * point_distance(from, to));
            light *= pow(1 - each->desc.opacity, is_surface(each) ? 1 : (found[i].enter > 0) + (found[i].leave < 1));
        }
    }
    return light;
}

Test(through, transmittance_equals_the_brute_force) {
    model *self = model_create(71, 9, NULL);
    volley_view_release(model_fill(self, OBJECTS));
    for (int i = 0; i < OBJECTS; i++) {
        model_object *each = &self->objects[i];
        if (i % 11 == 0)
            continue;
        each->desc.density = is_surface(each) || i % 3 == 0 ? 0 : random_between(&self->random, 0.01f, 0.5f);
        each->desc.opacity = each->desc.density > 0 && i % 2 ? 0 : random_between(&self->random, 0.05f, 0.4f);
        volley_edits *edits = volley_world_edits(self->world);
        MUST(volley_edits_set_densities(edits, 1, VOLLEY_REPEAT(&each->handle), VOLLEY_REPEAT(&each->desc.density)));
        MUST(volley_edits_set_opacities(edits, 1, VOLLEY_REPEAT(&each->handle), VOLLEY_REPEAT(&each->desc.opacity)));
    }
    const volley_view *in = commit_and_view(self->world);
    int dimmed = 0, blocked = 0;
    for (int i = 0; i < 400; i++) {
        body mover;
        volley_sweep sweep = random_sweep(self, 0, &mover);
        volley_light_ray ray = {sweep.start, sweep.end, .filter = sweep.filter};
        float light = volley_trace_light(in, &ray);
        assert_near(light, light_by_brute_force(self, &ray), 1e-4);
        ray.threshold = 0.5f;
        cr_assert_eq(volley_trace_light(in, &ray), light < 0.5f ? 0 : light);
        dimmed += light > 0 && light < 1;
        blocked += light == 0;
    }
    cr_assert(dimmed > 100 && blocked > 20, "%d dimmed, %d blocked", dimmed, blocked);
    volley_view_release(in);
    model_destroy(self);
}

static uint32_t spans_of(const volley_view *in, volley_ray ray, volley_span spans[MOST_SPANS]) {
    volley_list list;
    volley_query query = volley_ray_spans(&ray, 1, &list, spans, MOST_SPANS);
    MUST(volley_run(in, &query));
    cr_assert_eq(list.outcome, !list.count                                ? VOLLEY_CLEAR
                               : spans->flags & VOLLEY_SPAN_STARTS_INSIDE ? VOLLEY_INSIDE
                                                                          : VOLLEY_HIT);
    return list.count;
}

Test(through, spans_of_solids_equal_the_brute_force) {
    static const model_kind solids[] = {SPHERE, CAPSULE, BOX, HULL, BRUSHES};
    model *self = model_create(72, 8, NULL);
    for (int i = 0; i < OBJECTS; i++)
        model_add(self, i, &self->shapes[solids[i % 5]]);
    const volley_view *in = commit_and_view(self->world);
    uint32_t total = 0;
    for (int i = 0; i < 300; i++) {
        body mover;
        volley_sweep sweep = random_sweep(self, 0, &mover);
        volley_span spans[MOST_SPANS], first_two[2];
        volley_ray ray = {sweep.start, sweep.end, .filter = sweep.filter};
        uint32_t count = spans_of(in, ray, spans), expected = 0;
        point from = point_of(ray.start), to = point_of(ray.end);
        for (const model_object *each = self->objects; each < self->objects + OBJECTS; each++) {
            interval found[MOST_SPANS];
            int own = is_present(each, ray.filter.mask) ? intervals_in(each, from, to, found) : 0, next = 0;
            for (const volley_span *span = spans; span < spans + count; span++) {
                if (span->object.index != each->handle.index)
                    continue;
                cr_assert_lt(next, own);
                assert_near(span->enter.fraction, found[next].enter, 1e-4);
                assert_near(span->leave.fraction, found[next].leave, 1e-4);
                assert_near(span->thickness, (found[next].leave - found[next].enter) * point_distance(from, to), SLACK);
                cr_assert_eq(span->flags, (found[next].enter == 0 ? VOLLEY_SPAN_STARTS_INSIDE : 0) |
                                              (found[next].leave == 1 ? VOLLEY_SPAN_ENDS_INSIDE : 0));
                cr_assert(point_dot(point_of(span->enter.normal), point_minus(to, from)) <= 0 &&
                          point_dot(point_of(span->leave.normal), point_minus(to, from)) >= 0);
                cr_assert(span == spans || span[-1].enter.fraction <= span->enter.fraction);
                next++;
            }
            expected += (uint32_t)own;
        }
        cr_assert_eq(count, expected);
        volley_list list;
        volley_query query = volley_ray_spans(&ray, 1, &list, first_two, 2);
        MUST(volley_run(in, &query));
        cr_assert(list.count == (count < 2 ? count : 2) && memcmp(first_two, spans, list.count * sizeof *spans) == 0);
        total += count;
    }
    cr_assert_gt(total, 200);
    volley_view_release(in);
    model_destroy(self);
}

// `count` cubes of side 2 in a row along x, `step` apart, as one closed mesh.
static volley_shape *row_of_cubes(int count, float step, uint32_t flags) {
    static volley_vec3 corners[40 * 36];
    size_t made = 0;
    for (int cube = 0; cube < count; cube++)
        for (int face = 0; face < 6; face++)
            for (int k = 0; k < 6; k++) {
                static const float square[6][2] = {{-1, -1}, {1, -1}, {1, 1}, {-1, -1}, {1, 1}, {-1, 1}};
                float side = face % 2 ? 1 : -1, at[3];
                at[face / 2] = side;
                at[(face / 2 + 1) % 3] = square[k][0] * side;
                at[(face / 2 + 2) % 3] = square[k][1];
                corners[made++] = (volley_vec3){at[0] + (float)cube * step, at[1], at[2]};
            }
    volley_shape *shape;
    MUST(volley_shape_create_mesh(
        NULL, &(volley_mesh_desc){sizeof(volley_mesh_desc), VOLLEY_ARRAY(corners), made, .flags = flags}, &shape));
    return shape;
}

Test(through, a_closed_mesh_has_the_spans_and_the_smoke_of_a_box, .init = open_world, .fini = close_world) {
    generator random = {73};
    for (uint32_t i = 0; i < 8; i++) {
        volley_object_desc *desc =
            OBJECT(.position = random_vec3(&random, -3, 3), .rotation = random_rotation(&random),
                   .scale = {1, i % 4 ? 2 : -2, 1.5f}, .density = 0.2f, .opacity = 0.1f, .contents = 1);
        add_box((volley_vec3){1, 1, 1}, desc);
        desc->contents = 2;
        add_shape(row_of_cubes(1, 0, i % 2 ? VOLLEY_MESH_ONE_SIDED : 0), desc);
    }
    uint32_t inside = 0;
    for (int i = 0; i < 2000; i++) {
        volley_vec3 start = random_vec3(&random, -5, 5), end = random_vec3(&random, -5, 5);
        volley_span boxes[MOST_SPANS], meshes[MOST_SPANS];
        uint32_t count = spans_of(view, (volley_ray){start, end, .filter.mask = 1}, boxes);
        cr_assert_eq(spans_of(view, (volley_ray){start, end, .filter.mask = 2}, meshes), count);
        for (uint32_t k = 0; k < count; k++) {
            cr_assert(meshes[k].flags == boxes[k].flags && meshes[k].object.index == boxes[k].object.index + 1);
            assert_near(meshes[k].thickness, boxes[k].thickness, 1e-4);
            assert_vec3(meshes[k].leave.normal, boxes[k].leave.normal.x, boxes[k].leave.normal.y,
                        boxes[k].leave.normal.z, 1e-4);
            inside += boxes[k].flags != 0;
        }
        assert_near(volley_trace_light(view, &(volley_light_ray){start, end, .filter.mask = 2}),
                    volley_trace_light(view, &(volley_light_ray){start, end, .filter.mask = 1}), 1e-4);
    }
    cr_assert_gt(inside, 100);
}

Test(through, a_ray_along_shared_edges_crosses_many_walls_once_each, .init = open_world, .fini = close_world) {
    volley_span spans[MOST_SPANS];
    add_shape(row_of_cubes(40, 3, 0), OBJECT(.contents = 1));
    add_shape(row_of_cubes(40, 2, 0), OBJECT(.contents = 2));
    cr_assert_eq(spans_of(view, (volley_ray){{-5, 0, 0}, {200, 0, 0}, .filter.mask = 1}, spans), 40);
    for (int i = 0; i < 40; i++)
        assert_near(spans[i].thickness, 2, 1e-4);
    cr_assert_eq(spans_of(view, (volley_ray){{-5, 0, 0}, {200, 0, 0}, .filter.mask = 2}, spans), 1);
    assert_near(spans->thickness, 80, 1e-4);
}

Test(through, abutting_brushes_are_one_wall_and_a_lone_triangle_is_a_sheet, .init = open_world, .fini = close_world) {
    volley_plane planes[18];
    const float from[3] = {0, 1, 5}, to[3] = {1, 3, 6};
    for (int i = 0; i < 3; i++)
        memcpy(planes + 6 * i,
               (volley_plane[6]){{{-1, 0, 0}, -from[i]},
                                 {{1, 0, 0}, to[i]},
                                 {{0, 1, 0}, 1},
                                 {{0, -1, 0}, 1},
                                 {{0, 0, 1}, 1},
                                 {{0, 0, -1}, 1}},
               6 * sizeof *planes);
    const volley_brush brushes[3] = {{0, 6, 1, 10}, {6, 6, 4, 11}, {12, 6, 1, 12}};
    volley_shape *walls;
    MUST(volley_shape_create_brushes(
        NULL, &(volley_brushes_desc){sizeof(volley_brushes_desc), planes, 18, VOLLEY_ARRAY(brushes), 3}, &walls));
    add_shape(walls, OBJECT(.flags = VOLLEY_OBJECT_LEVEL));
    add_mesh((volley_vec3[3]){{8, -2, -2}, {8, 0, 2}, {8, 2, -2}}, 1, OBJECT(.key = 1));
    volley_span spans[MOST_SPANS];
    cr_assert_eq(spans_of(view, (volley_ray){{-1, 0, 0}, {9, 0, 0}}, spans), 3);
    cr_assert(spans[0].thickness == 3 && spans[0].enter.material == 10 && spans[0].leave.material == 11 &&
              spans[0].contents == 5);
    cr_assert(spans[1].thickness == 1 && spans[2].thickness == 0 && spans[2].enter.normal.x == -1);
}

Test(through, light_ends_at_the_target_and_bad_rays_are_invalid, .init = open_world, .fini = close_world) {
    add_box((volley_vec3){10, 10, 10}, OBJECT(.density = 0.25f));
    add_box((volley_vec3){1, 1, 1}, OBJECT(.position = {5, 0, 0}, .entity = 7));
    volley_light_ray rays[3] = {{{0, 0, 0}, {5, 0, 0}, .filter.target_entity = 7},
                                {{0, 0, 0}, {5, 0, 0}},
                                {{0, 0, 0}, {1, 0, 0}, .threshold = 2}};
    volley_transmittance results[3];
    volley_query query = volley_transmittances(rays, 3, results);
    MUST(volley_run(view, &query));
    assert_near(results[0].transmittance, exp(-1), 1e-6);
    cr_assert(results[0].outcome == VOLLEY_CLEAR && results[1].outcome == VOLLEY_HIT &&
              results[2].outcome == VOLLEY_INVALID);
    cr_assert(results[1].transmittance == 0 && results[2].transmittance == 0);
}
