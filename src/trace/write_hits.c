// The exact test and the numbers of many hits at once, in loops that the compiler takes across lanes. They are made of
// the same parts as those for one ray, so they give the same bits. Results that are not plain contacts are written
// singly.
#include "simd/transforms.h"
#include "trace/hit.h"
#include "traverse/wave.h"

// Each loop is short and has only doubles, so that it fits the registers and the processor overlaps its divisions.
typedef double wide_row[HITS_AT_ONCE];

// Hits that are all on triangles, or all on solids. The arrays are filled up to a whole number of registers.
typedef struct hit_rows {
    _Alignas(CACHE_LINE) wide_row starts[3], ends[3];
    union {
        struct {
            wide_row corners[3][3]; // Corner, then axis. In the end they are sheared
            wide_row local_starts[3], local_moves[3], speeds;
        };
        wide_row results[9]; // As a hit has them, from its end on
    };
    wide_row rotations[4], positions[3], scales[3], reaches;
    wide_row times, fronts[3], sides, certainties; // A side is negative from behind
    uint32_t generations[HITS_AT_ONCE], primitives[HITS_AT_ONCE], contents[HITS_AT_ONCE], materials[HITS_AT_ONCE];
    const hot_data *objects[HITS_AT_ONCE];
    const quad *quads[HITS_AT_ONCE];
    const blocked_rays *rays;
    size_t count;
} hit_rows;

#define VECTOR_IN(rows, i) ((vec){(rows)[0][i], (rows)[1][i], (rows)[2][i]})

ALWAYS_INLINE void set_vector(wide_row *rows, size_t i, vec v) {
    rows[0][i] = v.x;
    rows[1][i] = v.y;
    rows[2][i] = v.z;
}

ALWAYS_INLINE size_t padded_count(const hit_rows *self) {
    return divide_up(self->count, LANES) * LANES;
}

ALWAYS_INLINE vec move_in_rows(const hit_rows *self, size_t i) {
    return sub(VECTOR_IN(self->ends, i), VECTOR_IN(self->starts, i));
}

// A normal of unit length that faces the ray. The side is 1, or -1 from behind.
ALWAYS_INLINE vec facing_normal(vec outward, double side) {
    return scaled(outward, side / length(outward));
}

ALWAYS_INLINE void store_widened(wide_row *rows, size_t first, const lanes *fields, size_t count) {
    UNROLLED
    for (size_t i = 0; i < count; i++) {
        doubles_store(rows[i] + first, doubles_of_four(low_four(fields[i])));
        doubles_store(rows[i] + first + 4, doubles_of_four(high_four(fields[i])));
    }
}

ALWAYS_INLINE lanes load_narrowed(const double *from) {
    return lane_add(lanes_of(four_of_doubles(doubles_load(from)), four_of_doubles(doubles_load(from + 4))), splat(0));
}

ALWAYS_INLINE traced_ray ray_in_rows(const hit_rows *self, size_t i) {
    const uint32_t(*rows)[HITS_AT_ONCE + LANES] = self->rays->rows;
    return (traced_ray){{float_of_bits(rows[0][i]), float_of_bits(rows[1][i]), float_of_bits(rows[2][i])},
                        rows[REQUEST_ROW][i],
                        {float_of_bits(rows[3][i]), float_of_bits(rows[4][i]), float_of_bits(rows[5][i])},
                        .slot = {rows[OBJECT_ROW][i], rows[LEAF_ROW][i], rows[LANE_ROW][i]}};
}

static NEVER_INLINE void write_singly(const trace_list *list, const traced_ray *traced) {
    const exact_ray ray =
        exact_ray_of(list->state, filter_at(filters_of(list), traced->request), traced->start, traced->end);
    ray_hit best;
    best.fraction = INFINITY;
    best.object = NULL;
    if (traced->slot.object != NO_INDEX)
        FOR_THIS_ISA(narrow_ray)(&ray, traced->slot, false, &best);
    assert((traced->slot.object == NO_INDEX) == (best.fraction > 1));
    vl_write_ray_hit(list, traced->request, &ray, traced->end, &best);
}

// ---- Rays and objects

// Takes the first rays, of which there must be some. It may fill up their last register.
ALWAYS_INLINE void take_rays(hit_rows *restrict self, blocked_rays *rays, size_t count) {
    for (size_t row = 0; count % LANES && row < BLOCKED_ROWS; row++)
        lane_store(rays->rows[row] + count, splat_bits(rays->rows[row][count - 1]));
    for (size_t first = 0; first < count; first += 4) {
        UNROLLED
        for (size_t axis = 0; axis < 3; axis++) {
            doubles_store(self->starts[axis] + first, doubles_of_four(four_load(rays->rows[axis] + first)));
            doubles_store(self->ends[axis] + first, doubles_of_four(four_load(rays->rows[3 + axis] + first)));
        }
    }
    self->rays = rays;
    self->count = count;
}

// The same for the chosen ones. They are copied to `room` unless they are all.
static void take_chosen(hit_rows *self, blocked_rays *blocked, uint32_t chosen, blocked_rays *room) {
    const bool are_all = count_bits(chosen) == min_size(blocked->count, HITS_AT_ONCE);
    for (size_t first = 0, count = 0; !are_all && first < HITS_AT_ONCE && chosen >> first; first += LANES) {
        const lane_order order = order_of_chosen(chosen >> first & ALL_LANES);
        UNROLLED
        for (size_t row = 0; row < BLOCKED_ROWS; row++)
            lane_store_in_order(room->rows[row] + count, lane_load(blocked->rows[row] + first), order);
        count += count_lanes(chosen >> first & ALL_LANES);
    }
    take_rays(self, are_all ? blocked : room, count_bits(chosen));
}

ALWAYS_INLINE void gather_poses_of_hits(hit_rows *self) {
    for (size_t first = 0; first < self->count; first += LANES) {
        lanes row[4];
        gather_fields(self->objects + first, offsetof(hot_data, rotation), row);
        store_widened(self->rotations, first, row, 4);
        gather_fields(self->objects + first, offsetof(hot_data, position), row);
        store_widened(self->positions, first, row, 3);
        gather_fields(self->objects + first, offsetof(hot_data, scale), row);
        store_widened(self->scales, first, row, 3);
    }
}

// An object that is not rotated or scaled gets the same numbers as if those steps were left out.
ALWAYS_INLINE transform transform_in_rows(const hit_rows *self, size_t i) {
    return (transform){VECTOR_IN(self->positions, i), VECTOR_IN(self->scales, i),
                       rotation_of(VECTOR_IN(self->rotations, i), self->rotations[3][i]), true, true};
}

ALWAYS_INLINE void set_words(void *to, uint32_t word, bool in_all_lanes) {
    if (in_all_lanes)
        lane_store(to, splat_bits(word));
    else
        memcpy(to, &word, sizeof word);
}

// The words that come from the hits' objects, and take the place of their primitives' own.
ALWAYS_INLINE void read_objects(hit_rows *restrict self, bool is_one_object, bool is_full) {
    const size_t count = padded_count(self);
    for (size_t i = 0; i < count; i += is_one_object ? LANES : 1) {
        const hot_data *object = self->objects[is_one_object ? 0 : i];
        set_words(self->generations + i, object->generation, is_one_object);
        if (is_full) {
            for (size_t lane = 0; lane < (is_one_object ? LANES : 1); lane++)
                self->reaches[i + lane] = object->shape->reach;
            if (!object->shape->has_contents)
                set_words(self->contents + i, object->contents, is_one_object);
        }
    }
}

// ---- Triangles

// corners_of_half across lanes.
ALWAYS_INLINE void gather_triangles(hit_rows *self) {
    for (size_t first = 0; first < self->count; first += LANES) {
        lanes row[4], rest[4];
        gather_fields(self->quads + first, offsetof(quad, size), rest);
        const lane_mask second = lane_has_bit(lane_load(self->rays->rows[LANE_ROW] + first), 1);
        const lanes word = lane_select(second, rest[3], rest[2]);
        const lane_mask once = lane_has_bit(word, 1u << TURN_SHIFT), twice = lane_has_bit(word, 2u << TURN_SHIFT);
        lane_store(self->primitives + first, lane_and(word, splat_bits(PRIMITIVE_INDEX)));
        lane_store(self->contents + first, rest[1]);
        lane_store(self->materials + first, splat_bits(0));
        UNROLLED
        for (size_t axis = 0; axis < 3; axis++) {
            gather_fields(self->quads + first, offsetof(quad, corners) + axis * sizeof(four), row);
            const lanes own[3] = {row[0], lane_select(second, row[2], row[1]), lane_select(second, row[3], row[2])};
            UNROLLED
            for (size_t i = 0; i < 3; i++) {
                const lanes turned = lane_select(twice, own[(i + 2) % 3], lane_select(once, own[(i + 1) % 3], own[i]));
                store_widened(&self->corners[i][axis], first, &turned, 1);
            }
        }
    }
}

ALWAYS_INLINE void find_fronts(hit_rows *restrict self, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const vec first = VECTOR_IN(self->corners[0], i);
        set_vector(self->fronts, i,
                   cross(sub(VECTOR_IN(self->corners[1], i), first), sub(VECTOR_IN(self->corners[2], i), first)));
    }
}

// Takes the rays to the objects' spaces, and the fronts from there.
ALWAYS_INLINE void apply_poses(hit_rows *restrict self, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const transform to_world = transform_in_rows(self, i);
        set_vector(self->local_starts, i, point_to_local(&to_world, VECTOR_IN(self->starts, i)));
        set_vector(self->local_moves, i, direction_to_local(&to_world, move_in_rows(self, i)));
        set_vector(self->fronts, i, normal_to_world(&to_world, VECTOR_IN(self->fronts, i)));
    }
}

ALWAYS_INLINE void shear_triangles(hit_rows *restrict self, size_t count, bool has_poses) {
    for (size_t i = 0; i < count; i++) {
        const vec start = has_poses ? VECTOR_IN(self->local_starts, i) : VECTOR_IN(self->starts, i),
                  move = has_poses ? VECTOR_IN(self->local_moves, i) : move_in_rows(self, i),
                  by = in_order_of(move, move);
        self->speeds[i] = by.z;
        UNROLLED
        for (size_t corner = 0; corner < 3; corner++) {
            sheared_corners at;
            shear_corner(&at, 0, in_order_of(move, sub(VECTOR_IN(self->corners[corner], i), start)), by);
            set_vector(self->corners[corner], i, (vec){at.across[0], at.up[0], at.depth[0]});
        }
    }
}

ALWAYS_INLINE void cross_triangles(hit_rows *restrict self, size_t count) {
    for (size_t i = 0; i < count; i++) {
        sheared_corners at;
        double areas[3], certainties[3];
        UNROLLED
        for (size_t corner = 0; corner < 3; corner++) {
            at.across[corner] = self->corners[corner][0][i];
            at.up[corner] = self->corners[corner][1][i];
            at.depth[corner] = self->corners[corner][2][i];
        }
        UNROLLED
        for (size_t corner = 0; corner < 3; corner++)
            areas[corner] = quick_area(&at, (corner + 1) % 3, (corner + 2) % 3, &certainties[corner]);
        self->times[i] = crossing_of(areas, at.depth, self->speeds[i], false).time;
        self->certainties[i] = min_d(min_d(certainties[0], certainties[1]), certainties[2]);
        self->sides[i] = copysign(1, -(areas[0] + areas[1] + areas[2]) * self->speeds[i]);
    }
}

// ---- Solids

// The face that a ray is known to come in by, or null.
ALWAYS_INLINE const face *sole_face(const hit_rows *self, size_t i) {
    const polytope *solids = self->objects[i]->shape->polytopes;
    const uint32_t lane = self->rays->rows[LANE_ROW][i];
    return solids && (lane & SOLE_FACE) ? &solids[self->rays->rows[LEAF_ROW][i]].faces[lane % SOLE_FACE] : NULL;
}

// Fills in a ray's row. False if it starts inside, and then the row's numbers mean nothing.
ALWAYS_INLINE bool enter_solid(const trace_list *list, hit_rows *restrict self, size_t i, const face *entered) {
    const traced_ray traced = ray_in_rows(self, i);
    const hot_data *object = self->objects[i];
    const exact_ray ray =
        exact_ray_of(list->state, filter_at(filters_of(list), traced.request), traced.start, traced.end);
    const polytope *solid = object->shape->polytopes ? &object->shape->polytopes[traced.slot.leaf] : NULL;
    ray_hit best;
    if (entered && (object->flags & OBJECT_IN_WORLD_SPACE)) {
        best.time = ray_enters_face(ray.start.v, ray.move.v, &identity_transform, entered);
        best.normal = entered->normal;
        best.fraction = 0;
    } else {
        best = (ray_hit){.fraction = INFINITY};
        FOR_THIS_ISA(narrow_ray)(&ray, traced.slot, false, &best);
    }
    self->times[i] = best.time + 0.0;
    self->sides[i] = 1;
    self->primitives[i] = solid ? solid->primitive : 0;
    self->contents[i] = solid ? solid->contents : UINT32_MAX;
    self->materials[i] = solid ? solid->material : 0;
    set_vector(self->fronts, i, best.normal);
    if (solid && solid->side_materials && best.fraction >= 0)
        self->materials[i] = vl_side_material(object, solid, add_scaled(ray.start.v, ray.move.v, best.time),
                                              facing_normal(best.normal, 1));
    return best.fraction >= 0;
}

// ---- Results

// The lanes past the last hit write to `spare`.
ALWAYS_INLINE void find_outputs(const hit_rows *self, output to, size_t first, void *spare, char *found[LANES]) {
    FOR_EACH_LANE (lane)
        found[lane] = to.data + (self->rays->rows[REQUEST_ROW] + first)[lane] * to.stride;
    for (size_t lane = self->count - first; lane < LANES; lane++)
        found[lane] = spare;
}

ALWAYS_INLINE void write_full_hits(hit_rows *restrict self, output to, bool has_poses) {
    const size_t count = padded_count(self);
    for (size_t i = 0; i < count; i++)
        set_vector(self->results + 6, i, facing_normal(VECTOR_IN(self->fronts, i), self->sides[i]));
    for (size_t i = 0; i < count; i++) {
        const vec start = VECTOR_IN(self->starts, i), end = VECTOR_IN(self->ends, i), move = sub(end, start),
                  point = add_scaled(start, move, self->times[i]);
        const double reach =
            has_poses ? reach_in_world(self->reaches[i], VECTOR_IN(self->scales, i), VECTOR_IN(self->positions, i))
                      : self->reaches[i];
        const double stop = time_stepped_back(self->times[i], magnitude(start), magnitude(point), magnitude(end), reach,
                                              dot(VECTOR_IN(self->results + 6, i), move));
        set_vector(self->results, i, add_scaled(start, move, stop));
        set_vector(self->results + 3, i, point);
    }
    static_assert(offsetof(volley_hit, fraction) == 4 && offsetof(volley_hit, normal) == 32 &&
                      offsetof(volley_hit, object) == 44 && offsetof(volley_hit, contents) == 60,
                  "A hit has its outcome, the results, and then words in this order");
    for (size_t first = 0; first < count; first += LANES) {
        volley_hit spare;
        char *hits[LANES];
        lanes rows[10];
        uint32_t flags[LANES];
        find_outputs(self, to, first, &spare, hits);
        UNROLLED
        for (size_t row = 0; row < 10; row++)
            rows[row] = load_narrowed((row ? self->results[row - 1] : self->times) + first);
        scatter_fields(hits, 0, splat_bits(VOLLEY_HIT), rows[0], rows[1], rows[2]);
        scatter_fields(hits, 16, rows[3], rows[4], rows[5], rows[6]);
        scatter_fields(hits, 32, rows[7], rows[8], rows[9], lane_load(self->rays->rows[OBJECT_ROW] + first));
        scatter_fields(hits, 48, lane_load(self->generations + first), splat_bits(0),
                       lane_load(self->primitives + first), lane_load(self->contents + first));
        lane_store(flags, lane_and(lane_has_sign(load_narrowed(self->sides + first)), splat_bits(VOLLEY_HIT_BACK)));
        FOR_EACH_LANE (lane) {
            ((volley_hit *)hits[lane])->flags = flags[lane];
            ((volley_hit *)hits[lane])->material = (self->materials + first)[lane];
        }
    }
}

ALWAYS_INLINE void write_compact_hits(hit_rows *restrict self, output to) {
    const size_t count = padded_count(self);
    float distances[HITS_AT_ONCE];
    for (size_t i = 0; i < count; i++)
        distances[i] = distance_of_hit(move_in_rows(self, i), self->times[i]);
    static_assert(offsetof(volley_raycast_hit, object) == 8, "Its outcome and its distance come first");
    for (size_t first = 0; first < count; first += LANES) {
        volley_raycast_hit spare;
        char *hits[LANES];
        find_outputs(self, to, first, &spare, hits);
        scatter_fields(hits, 0, splat_bits(VOLLEY_HIT), lane_load(distances + first),
                       lane_load(self->rays->rows[OBJECT_ROW] + first), lane_load(self->generations + first));
        FOR_EACH_LANE (lane)
            ((volley_raycast_hit *)hits[lane])->primitive = (self->primitives + first)[lane];
    }
}

// The rays that are not `plain` have their results written again.
static NEVER_INLINE void write_rows(const trace_list *list, hit_rows *self, bool has_poses, bool is_one_object,
                                    uint32_t plain) {
    if (is_one_object)
        read_objects(self, true, true);
    else
        read_objects(self, false, list->hits.data != NULL);
    if (list->hits.data && has_poses)
        write_full_hits(self, list->hits, true);
    else if (list->hits.data)
        write_full_hits(self, list->hits, false);
    if (list->compact_hits.data)
        write_compact_hits(self, list->compact_hits);
    FOR_EACH_BIT (i, ~plain & ((1ull << self->count) - 1)) {
        const traced_ray traced = ray_in_rows(self, i);
        write_singly(list, &traced);
    }
}

static NEVER_INLINE void write_triangles(const trace_list *list, hit_rows *self, bool has_poses, bool is_one_object,
                                         bool has_materials) {
    if (has_poses)
        gather_poses_of_hits(self);
    gather_triangles(self);
    for (size_t i = 0; has_materials && list->hits.data && i < self->count; i++)
        self->materials[i] =
            material_of(self->objects[is_one_object ? 0 : i]->shape, &(primitive){self->primitives[i]});
    const size_t count = padded_count(self);
    if (has_poses || list->hits.data)
        find_fronts(self, count);
    if (has_poses) {
        apply_poses(self, count);
        shear_triangles(self, count, true);
    } else {
        shear_triangles(self, count, false);
    }
    cross_triangles(self, count);
    uint32_t certain = 0;
    for (size_t first = 0; first < count; first += 4)
        certain |= bits_of_less(doubles_splat(0), doubles_load(self->certainties + first)) << first;
    write_rows(list, self, has_poses, is_one_object, certain);
}

static NEVER_INLINE void write_solids(const trace_list *list, hit_rows *self) {
    uint32_t shared_flags = UINT32_MAX, entered = 0;
    const face *faces[HITS_AT_ONCE];
    for (size_t i = 0; i < self->count; i++) {
        self->objects[i] = hot_at(list->state, self->rays->rows[OBJECT_ROW][i]);
        shared_flags &= self->objects[i]->flags;
        faces[i] = sole_face(self, i);
        PREFETCH(faces[i]);
        PREFETCH((const void *)((uintptr_t)faces[i] + offsetof(face, distance)));
    }
    for (size_t i = 0; i < self->count; i++)
        entered |= (uint32_t)enter_solid(list, self, i, faces[i]) << i;
    for (size_t i = self->count; i % LANES; i++) {
        self->objects[i] = self->objects[0];
        self->times[i] = self->sides[i] = 1;
        self->primitives[i] = self->contents[i] = self->materials[i] = 0;
        set_vector(self->fronts, i, (vec){1, 0, 0});
    }
    if (!(shared_flags & OBJECT_IN_WORLD_SPACE))
        gather_poses_of_hits(self);
    write_rows(list, self, !(shared_flags & OBJECT_IN_WORLD_SPACE), false, entered);
}

// A level is often one mesh, and then nothing is looked up for each ray.
ALWAYS_INLINE const hot_data *sole_mesh(const snapshot *state, const blocked_rays *blocked, uint32_t all) {
    const uint32_t *objects = blocked->rows[OBJECT_ROW];
    uint32_t same = 0;
    for (size_t first = 0; first < HITS_AT_ONCE && all >> first; first += LANES)
        same |= mask_bits(lane_same_bits(lane_load(objects + first), splat_bits(objects[0]))) << first;
    const hot_data *object = hot_at(state, objects[0]);
    return !(all & ~same) && object->shape->kind->leaves == QUAD_CHILD && (object->flags & OBJECT_IN_WORLD_SPACE)
               ? object
               : NULL;
}

// Returns the rays that are left, which are on solids.
static NEVER_INLINE uint32_t write_any_triangles(const trace_list *list, blocked_rays *blocked, size_t count,
                                                 hit_rows *self, blocked_rays *room) {
    quad cells[HITS_AT_ONCE];
    const table hot = list->state->hot;
    uint32_t shared_flags = UINT32_MAX, on_solids = 0;
    size_t listed = 0;
    bool has_materials = false;
    for (size_t i = 0; i < count; i++) {
        const hot_data *object = hot_in(&hot, blocked->rows[OBJECT_ROW][i]);
        if (!object->shape->kind->has_triangles) {
            const uintptr_t solid = (uintptr_t)object->shape->polytopes + blocked->rows[LEAF_ROW][i] * sizeof(polytope);
            PREFETCH((const void *)solid);
            PREFETCH((const void *)(solid + offsetof(polytope, material)));
            PREFETCH((const void *)(solid + offsetof(polytope, side_materials)));
            on_solids |= 1u << i;
            continue;
        }
        shared_flags &= object->flags;
        has_materials |= object->shape->materials || object->shape->grid;
        self->objects[listed] = object;
        self->quads[listed] = quad_of_leaf(object->shape, blocked->rows[LEAF_ROW][i], &cells[listed]);
        PREFETCH(self->quads[listed++]);
    }
    if (listed) {
        PAD_TO_LANES(self->objects, listed);
        PAD_TO_LANES(self->quads, listed);
        take_chosen(self, blocked, ~on_solids & (uint32_t)((1ull << count) - 1), room);
        write_triangles(list, self, !(shared_flags & OBJECT_IN_WORLD_SPACE), false, has_materials);
    }
    return on_solids;
}

NEVER_INLINE void FOR_THIS_ISA(write_hits)(const trace_list *list, blocked_rays *blocked) {
    const size_t count = min_size(blocked->count, HITS_AT_ONCE);
    const uint32_t all = (uint32_t)((1ull << count) - 1);
    list->stats->narrow_tests += count;
    hit_rows self;
    if ((self.objects[0] = sole_mesh(list->state, blocked, all))) {
        const line *lines = lines_of_shape(self.objects[0]->shape);
        take_rays(&self, blocked, count);
        for (size_t i = 0; i < padded_count(&self); i++)
            self.quads[i] = (const quad *)&lines[blocked->rows[LEAF_ROW][i]];
        write_triangles(list, &self, false, true, self.objects[0]->shape->materials);
        return;
    }
    blocked_rays room;
    const uint32_t on_solids = write_any_triangles(list, blocked, count, &self, &room);
    if (on_solids) {
        take_chosen(&self, blocked, on_solids, &room);
        write_solids(list, &self);
    }
}

// ---- Rays whose walks are over

// The outputs are the list's.
ALWAYS_INLINE void write_clear(const trace_list *list, output hits, output compact_hits, uint32_t request,
                               volley_vec3 end, float length) {
    if (hits.data)
        set_clear_hit((volley_hit *)(hits.data + request * hits.stride), end);
    if (compact_hits.data)
        *(volley_raycast_hit *)(compact_hits.data + request * compact_hits.stride) =
            clear_raycast(list->raycasts, request, length);
}

// Details, and results of another size than the library's, take the long way.
ALWAYS_INLINE bool is_written_singly(const trace_list *list) {
    return list->details.data || (list->hits.data && list->hits.size != sizeof(volley_hit)) ||
           (list->compact_hits.data && list->compact_hits.size != sizeof(volley_raycast_hit));
}

static void count_and_write_singly(const trace_list *list, const traced_ray *ray) {
    list->stats->narrow_tests += ray->slot.object != NO_INDEX;
    write_singly(list, ray);
}

ALWAYS_INLINE void add_blocked(const trace_list *list, const lanes rows[BLOCKED_ROWS], uint32_t chosen,
                               blocked_rays *blocked) {
    const lane_order order = order_of_chosen(chosen);
    const size_t before = blocked->count;
    UNROLLED
    for (size_t row = 0; row < BLOCKED_ROWS; row++)
        lane_store_in_order(blocked->rows[row] + before, rows[row], order);
    if ((blocked->count = before + count_lanes(chosen)) < HITS_AT_ONCE)
        return;
    FOR_THIS_ISA(write_hits)(list, blocked);
    UNROLLED
    for (size_t row = 0; row < BLOCKED_ROWS; row++)
        lane_store(blocked->rows[row], lane_load(blocked->rows[row] + HITS_AT_ONCE));
    blocked->count -= HITS_AT_ONCE;
}

void FOR_THIS_ISA(write_traced)(const trace_list *list, const char *first, uint32_t *offsets, size_t count,
                                blocked_rays *blocked) {
    if (is_written_singly(list)) {
        for (size_t i = 0; i < count; i++)
            count_and_write_singly(list, (const traced_ray *)(first + offsets[i]));
        return;
    }
    uint32_t clear[LIST_ROOM];
    size_t clear_count = 0;
    lane_store(offsets + count, splat_bits(offsets[0]));
    for (size_t done = 0; done < count; done += LANES) {
        const char *rays[LANES];
        lanes slot[4], start[4], end[4];
        FOR_EACH_LANE (lane)
            rays[lane] = first + (offsets + done)[lane];
        gather_fields(rays, offsetof(traced_ray, slot), slot);
        const uint32_t used = first_lanes(count - done), is_clear = used & mask_bits(lane_has_sign(slot[0]));
        clear_count = append_lanes(clear, clear_count, lane_load(offsets + done), is_clear);
        gather_fields(rays, offsetof(traced_ray, start), start);
        gather_fields(rays, offsetof(traced_ray, end), end);
        add_blocked(list,
                    (const lanes[BLOCKED_ROWS]){start[0], start[1], start[2], end[0], end[1], end[2], start[3], slot[0],
                                                slot[1], slot[2]},
                    used ^ is_clear, blocked);
    }
    const output hits = list->hits, compact_hits = list->compact_hits;
    for (size_t i = 0; i < clear_count; i++) {
        const traced_ray *ray = (const traced_ray *)(first + clear[i]);
        write_clear(list, hits, compact_hits, ray->request, ray->end,
                    (float)length(sub(widen(ray->end), widen(ray->start))));
    }
}

static NEVER_INLINE void write_clear_in_packet(const trace_list *list, const request_group *group, size_t first,
                                               uint32_t chosen) {
    const output hits = list->hits, compact_hits = list->compact_hits;
    float lengths[LANES];
    NOT_UNROLLED
    for (size_t i = 0; i < LANES; i++)
        lengths[i] = (float)length(sub(VECTOR_IN(group->ends + 3, first + i), VECTOR_IN(group->ends, first + i)));
    FOR_EACH_BIT (i, chosen)
        write_clear(list, hits, compact_hits, group->requests[first + i], point_in_rows(group->ends + 3, first + i),
                    lengths[i]);
}

void FOR_THIS_ISA(write_packet)(const trace_list *list, const request_group *group, uint32_t first,
                                const packet_slots *found, blocked_rays *blocked) {
    if (is_written_singly(list)) {
        for (size_t i = 0; i < found->count; i++) {
            const traced_ray ray = ray_in_packet(group, first, found, i);
            count_and_write_singly(list, &ray);
        }
        return;
    }
    for (size_t i = 0; i < found->count; i += LANES) {
        const lanes3 start = load3(group->ends, first + i), end = load3(group->ends + 3, first + i);
        const lanes objects = lane_load(found->rows[0] + i);
        const uint32_t is_clear = mask_bits(lane_has_sign(objects));
        if (is_clear)
            write_clear_in_packet(list, group, first + i, is_clear);
        add_blocked(list,
                    (const lanes[BLOCKED_ROWS]){start.x, start.y, start.z, end.x, end.y, end.z,
                                                lane_load(group->requests + first + i), objects,
                                                lane_load(found->rows[1] + i), lane_load(found->rows[2] + i)},
                    ALL_LANES ^ is_clear, blocked);
    }
}
