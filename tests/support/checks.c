#include "checks.h"
#include <string.h>

static void check_contact(const model_object *object, const volley_sweep *sweep, const body *mover, point at,
                          const volley_hit *hit, bool starts_in_skin) {
    body piece, dot;
    placed_piece(object, (int)hit->primitive, &piece);
    body_capsule(&dot, 0, 0);
    double gap = body_distance(mover, at, at, &piece);
    cr_assert(gap <= sweep->skin + SLACK && (starts_in_skin || gap >= sweep->skin - SLACK), "the gap at the hit is %g",
              gap);
    assert_near(point_dot(point_of(hit->normal), point_of(hit->normal)), 1, 1e-6);
    cr_assert(point_dot(point_of(hit->normal), point_minus(point_of(sweep->end), point_of(sweep->start))) <= 0);
    point backed = point_plus(at, point_of(hit->normal), 0.5), contact = point_of(hit->point);
    assert_near(body_distance(mover, backed, backed, &piece), gap + 0.5, SLACK);
    assert_near(body_distance(&dot, contact, contact, &piece), 0, SLACK);
    cr_assert(body_distance(&dot, point_minus(contact, at), point_minus(contact, at), mover) <= gap + SLACK,
              "the point is not where they touch");
}

void check_trace(const model_object *objects, const model_object *skipped, const volley_view *in,
                 const volley_sweep *sweep, const body *mover, const volley_hit *hit) {
    point start = point_of(sweep->start), move = point_minus(point_of(sweep->end), start);
    const model_object *object = object_of(objects, hit->object);
    cr_assert(hit->outcome == VOLLEY_CLEAR || (object && object != skipped && is_present(object, sweep->filter.mask)));
    if (hit->outcome == VOLLEY_INSIDE) {
        body piece;
        placed_piece(object, (int)hit->primitive, &piece);
        cr_assert(hit->fraction == 0 && body_distance(mover, start, start, &piece) <= 0);
        return;
    }
    double clearance = distance_to_all(objects, skipped, sweep->filter.mask, mover, start, start, sweep->skin);
    double until = hit->outcome == VOLLEY_CLEAR ? 1 : fmax(hit->fraction - SLACK / sqrt(point_dot(move, move)), 0);
    double least = distance_to_all(objects, skipped, sweep->filter.mask, mover, start, point_plus(start, move, until),
                                   sweep->skin);
    cr_assert(least > 0 && least >= fmin(sweep->skin, clearance) - SLACK, "it comes within %g before fraction %g",
              least, hit->fraction);
    if (hit->outcome == VOLLEY_CLEAR)
        return;
    cr_assert_eq(hit->outcome, VOLLEY_HIT);
    check_contact(object, sweep, mover, point_plus(start, move, hit->fraction), hit, clearance < sweep->skin);
    if (skipped)
        return;
    volley_sweep onward = *sweep;
    onward.start = hit->end;
    volley_hit again = volley_trace_sweep(in, &onward);
    cr_assert(again.outcome == VOLLEY_HIT || sweep->skin > 0, "tracing on from a hit gives %s",
              volley_outcome_name(again.outcome));
    cr_assert_neq(again.outcome, VOLLEY_INSIDE);
}

static void check_list(const model_object *objects, uint32_t mask, const body *probe, point at, double reach,
                       volley_list list, const volley_object *found) {
    uint32_t listed = 0;
    for (uint32_t i = 1; i < list.count; i++)
        cr_assert_lt(found[i - 1].index, found[i].index);
    for (const model_object *each = objects; each < objects + MODEL_OBJECTS; each++) {
        bool is_listed = false;
        for (uint32_t i = 0; i < list.count && each->shape; i++)
            is_listed |= found[i].index == each->handle.index && found[i].generation == each->handle.generation;
        double distance = is_present(each, mask) ? distance_to_object(each, probe, at, at, reach + 1) : INFINITY;
        cr_assert(is_listed ? distance <= reach + SLACK : distance > fmax(reach - SLACK, 0), "listed: %d, at %g of %g",
                  is_listed, distance, reach);
        listed += is_listed;
    }
    cr_assert_eq(listed, list.count);
}

void check_neighbours(model *self, const model_object *objects, const volley_view *in) {
    volley_ball ball = {random_vec3(&self->random, -self->spread, self->spread),
                        random_between(&self->random, 0, 9),
                        {.mask = random_below(&self->random, 4)}};
    volley_object found[MODEL_OBJECTS];
    volley_list list, nearest_list;
    point centre = point_of(ball.centre);
    body probe;
    body_capsule(&probe, 0, 0);
    volley_query query = volley_within_radius(&ball, 1, &list, found, MODEL_OBJECTS);
    MUST(volley_run(in, &query));
    check_list(objects, ball.filter.mask, &probe, centre, ball.radius, list, found);

    volley_neighbour nearest[3];
    query = volley_nearest(&ball, 1, &nearest_list, nearest, 3);
    MUST(volley_run(in, &query));
    cr_assert_eq(nearest_list.count, list.count < 3 ? list.count : 3);
    uint32_t nearer = 0;
    for (uint32_t i = 0; i < nearest_list.count; i++) {
        const model_object *object = object_of(objects, nearest[i].object);
        assert_near(nearest[i].distance, fmax(distance_to_object(object, &probe, centre, centre, 99), 0), SLACK);
        assert_near(point_distance(centre, point_of(nearest[i].point)), nearest[i].distance, SLACK);
        cr_assert(distance_to_object(object, &probe, point_of(nearest[i].point), point_of(nearest[i].point), 1) <=
                  SLACK);
        cr_assert(i == 0 || nearest[i - 1].distance <= nearest[i].distance);
    }
    for (uint32_t i = 0; i < list.count; i++)
        nearer += fmax(distance_to_object(object_of(objects, found[i]), &probe, centre, centre, 99), 0) <
                  nearest[nearest_list.count - 1].distance - SLACK;
    cr_assert(nearer < 3);

    volley_vec3 half = random_vec3(&self->random, 0.1f, 4), c = ball.centre;
    volley_region region = {{{c.x - half.x, c.y - half.y, c.z - half.z}, {c.x + half.x, c.y + half.y, c.z + half.z}},
                            ball.filter};
    body_box(&probe, point_of(half));
    query = volley_within_box(&region, 1, &list, found, MODEL_OBJECTS);
    MUST(volley_run(in, &query));
    check_list(objects, ball.filter.mask, &probe, centre, 0, list, found);
}

void check_first_collision(model *self, const model_object *objects, const volley_view *in, const model_object *flier,
                           bool others_move) {
    volley_flight flight = {flier->handle,
                            random_vec3(&self->random, -6, 6),
                            1.5f,
                            {.flags = others_move ? VOLLEY_OTHERS_MOVE : 0},
                            .start = random_vec3(&self->random, -self->spread, self->spread),
                            .has_start = random_below(&self->random, 2)};
    volley_hit hit;
    volley_query query = volley_first_collisions(&flight, 1, &hit);
    MUST(volley_run(in, &query));
    body mover = flier->shape->pieces[0];
    body_place(&mover, (volley_vec3){0, 0, 0}, flier->desc.rotation, flier->desc.scale);
    point start = point_of(flight.has_start ? flight.start : flier->desc.position),
          end = point_plus(start, point_of(flight.velocity), flight.duration);
    if (!others_move || hit.outcome == VOLLEY_INSIDE) {
        check_trace(objects, flier, in,
                    &(volley_sweep){.start = {(float)start.x, (float)start.y, (float)start.z},
                                    .end = {(float)end.x, (float)end.y, (float)end.z}},
                    &mover, &hit);
        return;
    }
    for (const model_object *each = objects; each < objects + MODEL_OBJECTS; each++) {
        if (each == flier || !is_present(each, 0))
            continue;
        point closing = point_minus(point_of(flight.velocity), point_of(each->desc.velocity)),
              at = point_plus(start, closing, hit.fraction * flight.duration);
        cr_assert(distance_to_object(each, &mover, start,
                                     point_plus(start, closing, fmax(hit.fraction - 1e-3, 0) * flight.duration),
                                     0) > 0);
        if (each == object_of(objects, hit.object))
            assert_near(distance_to_object(each, &mover, at, at, 1), 0, SLACK);
    }
    cr_assert(hit.outcome == VOLLEY_CLEAR ||
              (object_of(objects, hit.object) && object_of(objects, hit.object) != flier));
}

volley_world *world;
const volley_view *view;

void open_world(void) {
    MUST(volley_world_create(NULL, &world));
    view = commit_and_view(world);
}

void close_world(void) {
    volley_view_release(view);
    volley_world_destroy(world);
}

void commit_world(void) {
    volley_view_release(view);
    view = commit_and_view(world);
}

volley_object add_shape(volley_shape *shape, volley_object_desc *desc) {
    volley_object object;
    desc->shape = shape;
    MUST(volley_world_add(world, desc, &object));
    volley_shape_release(shape);
    commit_world();
    return object;
}

volley_object add_box(volley_vec3 half_extents, volley_object_desc *desc) {
    volley_shape *shape;
    MUST(volley_shape_create_box(NULL, half_extents, &shape));
    return add_shape(shape, desc);
}

volley_shape *shape_of_triangles(const volley_vec3 *corners, size_t triangle_count) {
    volley_shape *shape;
    MUST(volley_shape_create_mesh(NULL,
                                  &(volley_mesh_desc){.size = sizeof(volley_mesh_desc),
                                                      .vertices = VOLLEY_ARRAY(corners),
                                                      .vertex_count = 3 * triangle_count},
                                  &shape));
    return shape;
}

volley_object add_mesh(const volley_vec3 *corners, size_t triangle_count, volley_object_desc *desc) {
    return add_shape(shape_of_triangles(corners, triangle_count), desc);
}

void floor_quad(volley_vec3 low, volley_vec3 high, volley_vec3 corners[6]) {
    corners[0] = corners[3] = low;
    corners[1] = (volley_vec3){high.x, low.y, low.z};
    corners[2] = corners[4] = (volley_vec3){high.x, high.y, low.z};
    corners[5] = (volley_vec3){low.x, high.y, low.z};
}

static bool is_ray(const volley_sweep *sweep) {
    volley_vec3 half = sweep->volume.half_extents;
    return half.x == 0 && half.y == 0 && half.z == 0 && sweep->volume.radius == 0 && !sweep->volume.shape &&
           sweep->skin == 0 && sweep->volume.rotation.x == 0;
}

volley_hit trace(volley_sweep sweep) {
    enum { GROUP = 17 }; // Enough for a wave, and for more than one register
    volley_sweep sweeps[GROUP];
    volley_ray rays[GROUP];
    for (size_t i = 0; i < GROUP; i++) {
        sweeps[i] = sweep;
        rays[i] = (volley_ray){sweep.start, sweep.end, 0, sweep.filter};
    }
    volley_hit single = volley_trace_sweep(view, &sweep), hits[GROUP];
    uint8_t outcomes[GROUP];
    for (size_t count = 1; count <= GROUP; count *= GROUP) {
        volley_query closest =
            is_ray(&sweep) ? volley_closest_rays(rays, count, hits) : volley_closest_sweeps(sweeps, count, hits);
        volley_query any =
            is_ray(&sweep) ? volley_any_rays(rays, count, outcomes) : volley_any_sweeps(sweeps, count, outcomes);
        MUST(volley_run(view, &closest));
        MUST(volley_run(view, &any));
        cr_assert_arr_eq(&hits[count - 1], &single, sizeof single);
        cr_assert_eq(outcomes[count - 1], single.outcome == VOLLEY_INSIDE ? VOLLEY_HIT : single.outcome);
    }
    return single;
}
