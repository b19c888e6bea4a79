// The exact test and the numbers of many hits on triangles at once, in loops that the compiler takes across lanes. They
// are made of the same parts as those for one ray, so they give the same bits. All other results are written one at a
// time.
#include "simd/transforms.h"
#include "trace/hit.h"

// The arrays are filled up to a whole number of registers.
typedef struct triangle_hits {
    _Alignas(CACHE_LINE) float ends[6][HITS_AT_ONCE], corners[3][3][HITS_AT_ONCE]; // Corner, then axis
    float rotations[4][HITS_AT_ONCE], positions[3][HITS_AT_ONCE], scales[3][HITS_AT_ONCE], reaches[HITS_AT_ONCE];
    double times[HITS_AT_ONCE], fronts[3][HITS_AT_ONCE];
    float sides[HITS_AT_ONCE], certainties[HITS_AT_ONCE]; // The first is negative from behind
    float results[10][HITS_AT_ONCE];                      // As a hit has them, from its fraction on
    uint32_t indices[HITS_AT_ONCE];                       // Of the objects
    const traced_ray *rays[HITS_AT_ONCE];
    const hot_data *objects[HITS_AT_ONCE];
    const quad *quads[HITS_AT_ONCE];
    volley_hit *hits[HITS_AT_ONCE];
    volley_raycast_hit *compact_hits[HITS_AT_ONCE];
    size_t count, padded;
} triangle_hits;

#define VECTOR_IN(rows, i) ((vec){(rows)[0][i], (rows)[1][i], (rows)[2][i]})

ALWAYS_INLINE void store_rows(float (*rows)[HITS_AT_ONCE], size_t first, const lanes *fields, size_t count) {
    UNROLLED
    for (size_t i = 0; i < count; i++)
        lane_store(rows[i] + first, fields[i]);
}

// corners_of_half across lanes.
ALWAYS_INLINE void gather_triangles(triangle_hits *self, bool has_poses) {
    for (size_t first = 0; first < self->padded; first += LANES) {
        lanes row[4], slot[4], rest[4];
        gather_fields(self->rays + first, offsetof(traced_ray, start), row);
        store_rows(self->ends, first, row, 3);
        gather_fields(self->rays + first, offsetof(traced_ray, end), row);
        store_rows(self->ends + 3, first, row, 3);
        gather_fields(self->rays + first, offsetof(traced_ray, slot), slot);
        gather_fields(self->quads + first, offsetof(quad, size), rest);
        lane_store(self->indices + first, slot[0]);
        const lane_mask second = lane_has_bit(slot[2], 1);
        const lanes word = lane_select(second, rest[3], rest[2]);
        const lane_mask once = lane_has_bit(word, 1u << TURN_SHIFT), twice = lane_has_bit(word, 2u << TURN_SHIFT);
        UNROLLED
        for (size_t axis = 0; axis < 3; axis++) {
            gather_fields(self->quads + first, offsetof(quad, corners) + axis * sizeof(four), row);
            const lanes own[3] = {row[0], lane_select(second, row[2], row[1]), lane_select(second, row[3], row[2])};
            UNROLLED
            for (size_t i = 0; i < 3; i++)
                lane_store(self->corners[i][axis] + first,
                           lane_select(twice, own[(i + 2) % 3], lane_select(once, own[(i + 1) % 3], own[i])));
        }
        if (!has_poses)
            continue;
        gather_fields(self->objects + first, offsetof(hot_data, rotation), row);
        store_rows(self->rotations, first, row, 4);
        gather_fields(self->objects + first, offsetof(hot_data, position), row);
        store_rows(self->positions, first, row, 3);
        gather_fields(self->objects + first, offsetof(hot_data, scale), row);
        store_rows(self->scales, first, row, 3);
    }
}

// An object that is not rotated or scaled gets the same numbers as if those steps were left out.
ALWAYS_INLINE void cross_triangles(triangle_hits *restrict self, bool has_poses, bool wants_normals) {
    const size_t count = self->padded / LANES * LANES;
    for (size_t i = 0; i < count; i++) {
        vec start = VECTOR_IN(self->ends, i), move = sub(VECTOR_IN(self->ends + 3, i), start);
        transform to_world = {.rotated = true, .scaled = true};
        if (has_poses) {
            to_world.position = VECTOR_IN(self->positions, i);
            to_world.scale = VECTOR_IN(self->scales, i);
            to_world.rotation = rotation_of(VECTOR_IN(self->rotations, i), self->rotations[3][i]);
            start = point_to_local(&to_world, start);
            move = direction_to_local(&to_world, move);
        }
        const vec corners[3] = {VECTOR_IN(self->corners[0], i), VECTOR_IN(self->corners[1], i),
                                VECTOR_IN(self->corners[2], i)},
                  by = in_order_of(move, move);
        sheared_corners at;
        double areas[3], certainties[3];
        UNROLLED
        for (size_t corner = 0; corner < 3; corner++)
            shear_corner(&at, corner, in_order_of(move, sub(corners[corner], start)), by);
        UNROLLED
        for (size_t corner = 0; corner < 3; corner++)
            areas[corner] = quick_area(&at, (corner + 1) % 3, (corner + 2) % 3, &certainties[corner]);
        self->times[i] = crossing_of(areas, at.depth, by.z, false).time;
        self->sides[i] = (float)copysign(1, -(areas[0] + areas[1] + areas[2]) * by.z);
        self->certainties[i] = (float)min_d(min_d(certainties[0], certainties[1]), certainties[2]);
        if (!wants_normals)
            continue;
        vec front = cross(sub(corners[1], corners[0]), sub(corners[2], corners[0]));
        if (has_poses)
            front = normal_to_world(&to_world, front);
        self->fronts[0][i] = front.x;
        self->fronts[1][i] = front.y;
        self->fronts[2][i] = front.z;
    }
}

ALWAYS_INLINE void store_result(triangle_hits *self, size_t row, size_t i, vec v) {
    const volley_vec3 rounded = narrow(v);
    self->results[row][i] = rounded.x;
    self->results[row + 1][i] = rounded.y;
    self->results[row + 2][i] = rounded.z;
}

ALWAYS_INLINE void write_full_hits(triangle_hits *restrict self, bool has_poses) {
    const size_t count = self->padded / LANES * LANES;
    for (size_t i = 0; i < count; i++) {
        const vec start = VECTOR_IN(self->ends, i), end = VECTOR_IN(self->ends + 3, i), move = sub(end, start),
                  normal = facing_normal(VECTOR_IN(self->fronts, i), self->sides[i]);
        const double reach =
            has_poses ? reach_in_world(self->reaches[i], VECTOR_IN(self->scales, i), VECTOR_IN(self->positions, i))
                      : self->reaches[i];
        self->results[0][i] = (float)self->times[i];
        store_result(self, 1, i, stepped_back(start, move, end, self->times[i], normal, reach));
        store_result(self, 4, i, add_scaled(start, move, self->times[i]));
        store_result(self, 7, i, normal);
    }
    static_assert(offsetof(volley_hit, fraction) == 4 && offsetof(volley_hit, normal) == 32 &&
                      offsetof(volley_hit, object) == 44,
                  "A hit starts with its outcome and the results");
    for (size_t first = 0; first < count; first += LANES) {
        volley_hit *hits[LANES];
        lanes rows[10];
        memcpy(hits, self->hits + first, sizeof hits);
        UNROLLED
        for (size_t row = 0; row < 10; row++)
            rows[row] = lane_load(self->results[row] + first);
        scatter_fields(hits, 0, splat_bits(VOLLEY_HIT), rows[0], rows[1], rows[2]);
        scatter_fields(hits, 16, rows[3], rows[4], rows[5], rows[6]);
        scatter_fields(hits, 32, rows[7], rows[8], rows[9], lane_load(self->indices + first));
        uint32_t flags[LANES];
        lane_store(flags, lane_and(lane_has_sign(lane_load(self->sides + first)), splat_bits(VOLLEY_HIT_BACK)));
        FOR_EACH_LANE (lane)
            hits[lane]->flags = flags[lane];
    }
}

ALWAYS_INLINE void write_distances(triangle_hits *restrict self) {
    const size_t count = self->padded / LANES * LANES;
    for (size_t i = 0; i < count; i++)
        self->results[0][i] =
            distance_of_hit(sub(VECTOR_IN(self->ends + 3, i), VECTOR_IN(self->ends, i)), self->times[i]);
    for (size_t first = 0; first < count; first += LANES) {
        FOR_EACH_LANE (lane)
            (self->compact_hits + first)[lane]->distance = (self->results[0] + first)[lane];
    }
}

static NEVER_INLINE void write_singly(const trace_list *list, const traced_ray *traced) {
    const exact_ray ray =
        exact_ray_of(list->state, filter_at(filters_of(list), traced->request), traced->start, traced->end);
    ray_hit best;
    best.fraction = INFINITY;
    best.object = NULL;
    if (traced->slot.object != NO_INDEX)
        vl_narrow_ray(&ray, traced->slot, false, &best);
    assert((traced->slot.object == NO_INDEX) == (best.fraction > 1));
    vl_write_ray_hit(list, traced->request, &ray, traced->end, &best);
}

ALWAYS_INLINE void write_triangle_hits(const trace_list *list, triangle_hits *self, bool has_poses) {
    gather_triangles(self, has_poses);
    if (list->hits.data) {
        cross_triangles(self, has_poses, true);
        write_full_hits(self, has_poses);
    } else {
        cross_triangles(self, has_poses, false);
    }
}

static bool has_own_layout(const trace_list *list) {
    return !list->details.data && (!list->hits.data || list->hits.size == sizeof(volley_hit)) &&
           (!list->compact_hits.data || list->compact_hits.size == sizeof(volley_raycast_hit));
}

void FOR_THIS_ISA(write_clear)(const trace_list *list, const traced_ray *rays, size_t count) {
    const output hits = list->hits, compact_hits = list->compact_hits;
    if (!has_own_layout(list)) {
        for (size_t i = 0; i < count; i++)
            write_singly(list, &rays[i]);
        return;
    }
    for (const traced_ray *ray = rays; hits.data && ray < rays + count; ray++)
        set_clear_hit((volley_hit *)(hits.data + ray->request * hits.stride), ray->end);
    for (const traced_ray *ray = rays; compact_hits.data && ray < rays + count; ray++)
        *(volley_raycast_hit *)(compact_hits.data + ray->request * compact_hits.stride) =
            clear_raycast(list->raycasts, ray->request, sub(widen(ray->end), widen(ray->start)));
}

// Lists the hits on triangles, and writes the words of them that need no arithmetic. Returns the flags that their
// objects share.
ALWAYS_INLINE uint32_t list_triangles(const trace_list *list, const traced_ray *rays, size_t count, bool is_full,
                                      bool is_compact, quad cells[HITS_AT_ONCE], triangle_hits *restrict self) {
    const output hits = list->hits, compact_hits = list->compact_hits;
    const hot_data *object = NULL;
    const volley_shape *shape = NULL;
    uint32_t shared_flags = UINT32_MAX, index = NO_INDEX;
    size_t listed = 0;
    for (const traced_ray *ray = rays; ray < rays + count; ray++) {
        if (ray->slot.object != index || !shape) {
            object = hot_at(list->state, ray->slot.object);
            if (!object->shape->kind->has_triangles) {
                write_singly(list, ray);
                shape = NULL;
                continue;
            }
            index = ray->slot.object;
            shape = object->shape;
            shared_flags &= object->flags;
        }
        const quad *leaf = self->quads[listed] = quad_of_leaf(shape, ray->slot.leaf, &cells[listed]);
        const primitive triangle = {leaf->primitives[ray->slot.lane] & PRIMITIVE_INDEX};
        self->rays[listed] = ray;
        self->objects[listed] = object;
        if (is_full) {
            volley_hit *hit = self->hits[listed] = (volley_hit *)(hits.data + ray->request * hits.stride);
            self->reaches[listed] = shape->reach;
            hit->object.generation = object->generation;
            hit->part = 0;
            hit->primitive = triangle.id;
            hit->contents = shape->has_contents ? leaf->contents : object->contents;
            hit->material = material_of(shape, &triangle);
        }
        if (is_compact) {
            volley_raycast_hit *hit = self->compact_hits[listed] =
                (volley_raycast_hit *)(compact_hits.data + ray->request * compact_hits.stride);
            hit->outcome = VOLLEY_HIT;
            hit->object = (volley_object){index, object->generation};
            hit->primitive = triangle.id;
        }
        listed++;
    }
    self->count = listed;
    for (; listed % LANES; listed++) {
        self->rays[listed] = self->rays[0];
        self->objects[listed] = self->objects[0];
        self->quads[listed] = self->quads[0];
        self->reaches[listed] = is_full ? self->reaches[0] : 0;
        self->hits[listed] = is_full ? self->hits[0] : NULL;
        self->compact_hits[listed] = is_compact ? self->compact_hits[0] : NULL;
    }
    self->padded = listed;
    return shared_flags;
}

void FOR_THIS_ISA(write_hits)(const trace_list *list, const traced_ray *rays, size_t count) {
    assert(count <= HITS_AT_ONCE);
    list->stats->narrow_tests += count;
    if (!has_own_layout(list)) {
        for (size_t i = 0; i < count; i++)
            write_singly(list, &rays[i]);
        return;
    }
    triangle_hits self;
    quad cells[HITS_AT_ONCE];
    const uint32_t shared_flags = list->compact_hits.data
                                      ? list_triangles(list, rays, count, list->hits.data != NULL, true, cells, &self)
                                      : list_triangles(list, rays, count, true, false, cells, &self);
    if (shared_flags & OBJECT_IN_WORLD_SPACE)
        write_triangle_hits(list, &self, false);
    else
        write_triangle_hits(list, &self, true);
    if (list->compact_hits.data)
        write_distances(&self);
    for (size_t first = 0; first < self.count; first += LANES) {
        FOR_EACH_BIT (lane, first_lanes(self.count - first) &
                                ~mask_bits(lane_less(splat(0), lane_load(self.certainties + first))))
            write_singly(list, self.rays[first + lane]);
    }
}
