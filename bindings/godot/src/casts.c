// Batches of rays and shape casts. Their first arguments are the starts, the ends, the mask, and the entities to pass.
#include "mirror.h"

typedef struct segments {
    const volley_vec3 *starts, *ends;
    const uint32_t *passed;
    size_t count, passed_step;
    volley_filter filter;
} segments;

// As in Godot, a mask of 0 finds nothing, and what a cast starts in is not hit.
static bool read_segments(arguments given, segments *read) {
    static const uint32_t nobody = 0;
    size_t end_count, passed_count;
    uint32_t mask = (uint32_t)whole_at(given, 2);
    read->starts = elements_of(given[0], &read->count);
    read->ends = elements_of(given[1], &end_count);
    read->passed = elements_of(given[3], &passed_count);
    read->passed = passed_count ? read->passed : &nobody;
    read->passed_step = passed_count > 1;
    read->filter = (volley_filter){mask, VOLLEY_SKIP_INSIDE | (mask ? 0 : VOLLEY_ONLY_LISTED)};
    return read->count && end_count == read->count && (passed_count <= 1 || passed_count == read->count);
}

static volley_filter filter_at(const segments *all, size_t index) {
    volley_filter filter = all->filter;
    filter.pass_entity = all->passed[index * all->passed_step];
    return filter;
}

static bool run(mirror *self, volley_query query) {
    const volley_view *view = NULL;
    bool ran = succeeded(volley_world_acquire_view(self->world, &view), "casting") &&
               succeeded(volley_batch_run(self->batch, view, &query, 1), "casting");
    volley_view_release(view);
    return ran;
}

// A ray's key is its place, since a game asks about the same pairs in the same order from frame to frame.
int64_t are_clear(mirror *self, arguments given) {
    segments all;
    if (!read_segments(given, &all))
        return -1;
    volley_ray *rays = list_reserve(&self->requests, all.count, sizeof *rays);
    uint8_t *outcomes = resized(given[4], all.count);
    if (!rays || !outcomes)
        return -1;
    for (size_t i = 0; i < all.count; i++)
        rays[i] = (volley_ray){all.starts[i], all.ends[i], (uint64_t)all.count << 32 | i, filter_at(&all, i)};
    bool ran = run(self, volley_any_rays(rays, all.count, outcomes));
    for (size_t i = 0; i < all.count; i++)
        outcomes[i] = ran && outcomes[i] == VOLLEY_CLEAR;
    return 0;
}

static bool cast_rays(mirror *self, const segments *all, volley_hit *hits) {
    volley_ray *rays = list_reserve(&self->requests, all->count, sizeof *rays);
    for (size_t i = 0; rays && i < all->count; i++)
        rays[i] = (volley_ray){all->starts[i], all->ends[i], 0, filter_at(all, i)};
    return rays && run(self, volley_closest_rays(rays, all->count, hits));
}

static bool cast_shapes(mirror *self, const segments *all, const mirrored_shape *shape, const transform3d *turn,
                        float margin, volley_hit *hits) {
    volley_object_desc placed;
    transform3d whole = transform_product(turn, &shape->local);
    volley_sweep *sweeps = split_transform(&whole, shape->is_round, &placed)
                               ? list_reserve(&self->requests, all->count, sizeof *sweeps)
                               : NULL;
    for (size_t i = 0; sweeps && i < all->count; i++)
        sweeps[i] = (volley_sweep){
            all->starts[i], all->ends[i], 0, filter_at(all, i), {.rotation = placed.rotation, .shape = shape->shape},
            margin};
    return sweeps && run(self, volley_closest_sweeps(sweeps, all->count, hits));
}

// With a shape's number of -1 it casts rays.
int64_t cast(mirror *self, arguments given) {
    segments all;
    if (!read_segments(given, &all))
        return -1;
    size_t shape = (size_t)whole_at(given, 4);
    volley_hit *hits = list_reserve(&self->results, all.count, sizeof *hits);
    float *fractions = resized(given[7], all.count);
    volley_vec3 *positions = resized(given[8], all.count), *normals = resized(given[9], all.count),
                *stops = resized(given[10], all.count);
    uint64_t *colliders = resized(given[11], all.count);
    int32_t *faces = resized(given[12], all.count);
    if (!hits || !fractions || !positions || !normals || !stops || !colliders || !faces ||
        !(shape < self->shapes.count ? cast_shapes(self, &all, (const mirrored_shape *)self->shapes.items + shape,
                                                   value_in(given[5]), number_at(given, 6), hits)
                                     : cast_rays(self, &all, hits)))
        return -1;
    int64_t invalid = 0;
    for (size_t i = 0; i < all.count; i++) {
        bool is_hit = hits[i].outcome == VOLLEY_HIT;
        invalid += hits[i].outcome == VOLLEY_INVALID;
        fractions[i] = hits[i].fraction;
        positions[i] = is_hit ? hits[i].point : hits[i].end;
        normals[i] = hits[i].normal;
        stops[i] = hits[i].end;
        colliders[i] = is_hit ? ((const uint64_t *)self->bodies.items)[hits[i].object.index] : 0;
        faces[i] = is_hit ? (int32_t)hits[i].primitive : -1;
    }
    return invalid;
}
