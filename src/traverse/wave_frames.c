// The stages that start a ray in a tree: at a root of the world, in a subtree, and in an object's local space.
#include "simd/entities.h"
#include "simd/quads.h"
#include "simd/transforms.h"
#include "traverse/wave_stages.h"

// ---- Filling in frames

typedef struct lane_frames {
    lanes3 origin, move;
    lanes time, drift, limit;
    lanes mask, object, flags, parent, ray;
    lanes lines[2]; // The two words of that field
} lane_frames;

// A tree's first two rows, and the words after its offset.
typedef struct lane_trees {
    lanes3 corner, cell;
    lanes drift, time_mask, flags, first_line, root;
} lane_trees;

// classes_of across lanes.
ALWAYS_INLINE lanes lane_classes(lanes contents) {
    const lanes rest = lane_or(lane_shift_right(contents, 1), lane_shift_right(contents, 19)),
                six = lane_and(lane_or(lane_or(rest, lane_shift_right(rest, 6)), lane_shift_right(rest, 12)),
                               splat_bits(63));
    return lane_shift_left(lane_or(lane_shift_left(six, 1), lane_and(contents, splat_bits(1))), CLASS_SHIFT);
}

// Until now nothing has read `far`, so the frames of a uniform wave may lack it.
ALWAYS_INLINE void leave_sole_tree(wave *self) {
    for (uint32_t i = 0; self->sole_tree && self->state->traced.count == 1 && i < self->ray_count; i++) {
        frame *first = (frame *)(ray_at_offset(self, i * self->part_bytes) + 1);
        memcpy(first->far, first->near, sizeof first->far);
    }
    self->sole_tree = NULL;
}

// Each frame is `at` bytes on from its pointer. One that `is_reused` has the rows that a uniform wave keeps.
ALWAYS_INLINE void fill_frames(wave *self, char *const frames[LANES], size_t at, const lane_frames *made,
                               const lane_trees *trees, bool grid, bool is_reused, uint32_t used) {
    const lanes drift = lane_add(made->drift, trees->drift);
    lanes inverse[3], near[3], far[3], bytes = self->has_masks ? lane_classes(made->mask) : splat_bits(CLASS_BITS),
                                       all_slack = splat(0);
    UNROLLED
    for (uint32_t axis = 0; axis < 3; axis++) {
        const lanes by = component3(made->move, axis);
        const lane_slab slab = slab_of(lane_sub(component3(trees->corner, axis), component3(made->origin, axis)), by,
                                       made->time, drift, grid, component3(trees->cell, axis));
        inverse[axis] = slab.inverse;
        near[axis] = slab.near;
        far[axis] = slab.far;
        all_slack = lane_or(all_slack, slab.slack);
        bytes = lane_or(bytes, lane_and(lane_has_sign(by), splat_bits(2u << 8 * axis)));
    }
    if (grid && self->sole_tree && (used & ~mask_bits(lane_is_zero(all_slack))))
        leave_sole_tree(self);
    scatter_fields(frames, at + offsetof(frame, origin), made->origin.x, made->origin.y, made->origin.z, drift);
    scatter_fields(frames, at + offsetof(frame, move), made->move.x, made->move.y, made->move.z, made->limit);
    scatter_fields(frames, at + offsetof(frame, inverse), inverse[0], inverse[1], inverse[2], bytes);
    scatter_fields(frames, at + offsetof(frame, near), near[0], near[1], near[2], far[0]);
    if (is_reused && self->sole_tree)
        return;
    scatter_fields(frames, at + offsetof(frame, far) + sizeof(float), far[1], far[2], made->lines[0], made->lines[1]);
    scatter_fields(frames, at + offsetof(frame, object), made->object, lane_or(made->flags, trees->flags), made->parent,
                   made->ray);
    scatter_fields(frames, at + offsetof(frame, first_line), trees->first_line, made->time, trees->time_mask,
                   made->mask);
}

// ---- Local spaces

// The ray first goes along itself to where it is nearest to the object, so that the rotation's error is in proportion
// to the object and not to its distance. That is off by 5u of the distance on each of the world's axes. Returns the
// lanes whose numbers the kernels cannot be trusted with.
ALWAYS_INLINE lane_mask take_to_local(lane_frames *made, const hot_data *const objects[LANES], const lane_trees *rows) {
    const lane_poses poses = gather_poses(objects);
    const lanes3 distant = sub3(made->origin, poses.position),
                 inverse = {lane_div(splat(1), poses.scale.x), lane_div(splat(1), poses.scale.y),
                            lane_div(splat(1), poses.scale.z)};
    const lanes approach = lane_div(dot3(distant, made->move), dot3(made->move, made->move));
    made->time = lane_min(lane_max(lane_sub(splat(START), approach), splat(START)), made->limit);
    const lanes3 offset = add_scaled3(distant, made->move, lane_sub(made->time, splat(START)));
    const lanes reach =
        lane_max(magnitude3(rows->corner), magnitude3(add_scaled3(rows->corner, rows->cell, splat(UINT16_MAX))));
    const lanes travel = lane_add_product(lane_mul(magnitude3(offset), splat(2)),
                                          lane_mul(reach, magnitude3(poses.scale)), splat(1.75f));
    const lanes share =
        lane_select(lane_less(splat(0), magnitude3(poses.axis)), splat(ROTATION_DRIFT), splat(TRANSLATION_DRIFT));
    const lanes noise = lane_mul(lane_add(magnitude3(poses.position), magnitude3(made->origin)), splat(SHAPE_NOISE));
    made->drift = lane_add_product(
        splat(LEAST_PAD), magnitude3(inverse),
        lane_add_product(lane_add_product(noise, magnitude3(distant), splat(0x1.4p-21f)), travel, share));
    made->origin = product3(unrotate(&poses, offset), inverse);
    made->move = product3(unrotate(&poses, made->move), inverse);
    const lanes speed = magnitude3(made->move);
    return lane_or(lane_less(speed, splat(LEAST_SPEED)),
                   lane_less(splat(MOST_FOR_QUADS / 2), most_of(speed, magnitude3(made->origin), made->drift)));
}

// ---- Filters

// The lanes whose rays' filters admit their objects. `filters` are the four words of each ray's.
ALWAYS_INLINE uint32_t admit_objects(wave *self, lanes rays, const lanes filters[4], lanes contents, lanes entities,
                                     lanes flags, lanes indices) {
    static_assert(VOLLEY_SKIP_TRANSLUCENT == OBJECT_TRANSLUCENT << 3, "The filter's flag bars that one");
    const lanes barred = lane_or(splat_bits(VOLLEY_OBJECT_DISABLED | VOLLEY_OBJECT_NOT_TRACED),
                                 lane_and(lane_shift_right(filters[1], 3), splat_bits(OBJECT_TRANSLUCENT)));
    const lane_mask has_no_entity = lane_is_zero(entities),
                    is_passed = lane_without(
                        lane_or(lane_same_bits(entities, filters[2]), lane_same_bits(entities, filters[3])),
                        has_no_entity);
    uint32_t admitted =
        mask_bits(lane_without(lane_disjoint(flags, barred), lane_or(is_passed, lane_disjoint(contents, filters[0]))));
    const uint32_t unlisted = mask_bits(lane_disjoint(filters[1], splat_bits(HAS_LIST))),
                   unrelated = !self->state->owned_count
                                   ? ALL_LANES
                                   : mask_bits(lane_or(
                                         lane_is_zero(filters[2]),
                                         lane_and(has_no_entity, lane_disjoint(flags, splat_bits(OBJECT_HAS_OWNER)))));
    if (!(admitted & ~(unlisted & unrelated)))
        return admitted;
    uint32_t offsets[LANES], each[LANES];
    lane_store(offsets, rays);
    lane_store(each, indices);
    FOR_EACH_BIT (lane, admitted & unrelated & ~unlisted) { // A wave's lists are all of objects to ignore
        const volley_filter *filter = filter_at(self->filters, ray_at_offset(self, offsets[lane])->traced.request);
        admitted ^= (uint32_t)is_listed(filter, filter->object_count, each[lane]) << lane;
    }
    FOR_EACH_BIT (lane, admitted & ~unrelated)
        admitted ^= (uint32_t)!ray_admits(self, ray_at_offset(self, offsets[lane]), each[lane]) << lane;
    return admitted;
}

// ---- Roots

typedef enum root_kind { TREE_ROOT, POSED_ROOT, FLOAT_ROOT } root_kind;

// What a launch needs of a register of rays.
typedef struct lane_rays {
    lanes offsets;
    lanes3 start, move;
    lanes limit, filters[4];
} lane_rays;

ALWAYS_INLINE void launch_in(wave *self, uint32_t number, const tree *in, root_kind kind, char *const parts[LANES],
                             const lane_rays *rays, bool is_reused, uint32_t used) {
    const bool grid = kind != FLOAT_ROOT;
    const snapshot *state = self->state;
    const world_root *root = &state->traced.at[number];
    keyed_list *to = &self->at_kinds[grid ? NODE_CHILD : FLOAT_NODE_CHILD];
    lanes flags = rays->filters[1];
    uint32_t admitted = used;
    if (self->has_filters || !root->is_plain) {
        admitted &= mask_bits(lane_disjoint(flags, splat_bits(root->bvh == LEVEL_BVH ? VOLLEY_SKIP_LEVEL : 0)));
        if (root->object != NO_INDEX) {
            const hot_data *lone = root->data;
            admitted &= admit_objects(self, rays->offsets, rays->filters, splat_bits(lone->contents),
                                      splat_bits(lone->entity), splat_bits(lone->flags), splat_bits(root->object));
        } else if (grid) {
            const lanes reasons =
                lane_or(lane_or(lane_and(flags, splat_bits(HAS_LIST)), splat_bits(state->has_left_regions)),
                        in->flags & TREE_OF_ENTITIES ? lane_or(rays->filters[2], rays->filters[3]) : splat_bits(0));
            flags = lane_or(flags, lane_without(splat_bits(CHECKS_COPIES), lane_is_zero(reasons)));
        }
        append_walks(&self->at_roots[number + 1], rays->offsets, used ^ admitted);
    }
    const lanes drift =
        lane_add_product(splat(SHAPE_NOISE * state->reach + LEAST_PAD), magnitude3(rays->start), splat(SHAPE_NOISE));
    lane_frames made = {rays->start,
                        rays->move,
                        splat(START),
                        drift,
                        rays->limit,
                        rays->filters[0],
                        splat_bits(root->object),
                        flags,
                        splat_bits(number + 1),
                        rays->offsets};
    const lane_trees rows = {splat3(in->corner),        splat3(in->cell),      splat(in->drift),
                             splat_bits(in->time_mask), splat_bits(in->flags), splat_bits(in->first_line)};
    if (kind == POSED_ROOT) {
        const hot_data *objects[LANES];
        FOR_EACH_LANE (lane)
            objects[lane] = root->data;
        const uint32_t untrusted = admitted & mask_bits(take_to_local(&made, objects, &rows));
        append_walks(&self->given_up, rays->offsets, untrusted);
        admitted ^= untrusted;
    }
    const line *lines = lines_of(in);
    uint32_t address[2] = {0};
    memcpy(address, &lines, sizeof(const line *));
    // A ray between two bodies would otherwise take up both, which is more than all else that it meets.
    for (size_t i = 0; i < 2; i++)
        made.lines[i] = grid ? splat_bits(address[i])
                        : state->bucket_count && mask_bits(lane_is_zero(rays->filters[2 + i])) != ALL_LANES
                            ? lane_or(first_objects_of(state, rays->filters[2 + i]), splat_bits(LEAF))
                            : splat_bits(NO_CHILD);
    const lanes3 from = kind == POSED_ROOT ? add_scaled3(made.origin, made.move, lane_sub(splat(START - 1), made.time))
                                           : made.origin,
                 whole = mul3(made.move, lane_sub(made.limit, splat(START - 2)));
    fill_frames(self, parts, sizeof(wave_ray), &made, &rows, grid, is_reused, admitted);
    append_with(to, walks_at(lane_add_bits(rays->offsets, splat_bits(sizeof(wave_ray)))),
                grid ? lane_shift_left(
                           lane_without(entry_points(in, from, whole, made.drift, admitted), splat_bits(CLASS_BITS)),
                           BYTES_SHIFT)
                     : splat_bits(root->child),
                admitted);
}

static NEVER_INLINE void launch_at_objects(wave *self, uint32_t number, char *const parts[LANES], const lane_rays *rays,
                                           lanes3 ends, uint32_t used) {
    const snapshot *state = self->state;
    const uint32_t missed = used & mask_bits(miss_box(rays->start, ends, &state->bounds[state->traced.at[number].bvh]));
    append_walks(&self->at_roots[number + 1], rays->offsets, missed);
    if ((used ^= missed))
        launch_in(self, number,
                  &(tree){.time_mask = time_mask_for((uint32_t)max_size(state->index_count, state->node_count))},
                  FLOAT_ROOT, parts, rays, false, used);
}

void FOR_THIS_ISA(launch)(wave *self, uint32_t root, bool drains) {
    const tree *in = self->state->traced.at[root].tree;
    walk_list *list = &self->at_roots[root];
    const size_t from = drains ? 0 : list->count % LANES;
    lane_store(list->walks + list->count, splat_bits(list->walks[list->count - 1]));
    assert(!in || kind_of(in->root) == NODE_CHILD);
    for (size_t first = from; first < list->count; first += LANES) {
        char *parts[LANES];
        FOR_EACH_LANE (lane)
            parts[lane] = self->arena + (list->walks + first)[lane];
        lanes start[4], end[4], filters[4], rest[4];
        gather_fields(parts, offsetof(traced_ray, start), start);
        gather_fields(parts, offsetof(traced_ray, end), end);
        gather_fields(parts, offsetof(wave_ray, mask), filters);
        gather_fields(parts, offsetof(wave_ray, t_definite), rest);
        const lane_rays rays = {lane_load(list->walks + first),
                                first3(start),
                                mul3(sub3(first3(end), first3(start)), end[3]),
                                rest[1],
                                {filters[0], filters[1], filters[2], filters[3]}};
        if (self->state->traced.at[root].is_posed)
            launch_in(self, root, in, POSED_ROOT, parts, &rays, false, first_lanes(list->count - first));
        else if (in)
            launch_in(self, root, in, TREE_ROOT, parts, &rays, false, first_lanes(list->count - first));
        else
            launch_at_objects(self, root, parts, &rays, first3(end), first_lanes(list->count - first));
    }
    list->count = from;
}

// ---- Taking rays in

// Gives the chosen lanes a part of the arena each, and the others the spare one.
ALWAYS_INLINE lanes take_parts(wave *self, uint32_t chosen) {
    walk_list *idle = finished_rays(self);
    assert(idle->count == self->idle_count);
    while (idle->count < count_lanes(chosen)) {
        const uint32_t part = idle->walks[idle->count++] = self->ray_count++ * self->part_bytes;
        four_store(((frame *)(ray_at_offset(self, part) + 1))->bottom, four_splat_bits(BOTTOM));
    }
    assert(self->ray_count <= self->most_rays);
    size_t next = self->idle_count = idle->count -= count_lanes(chosen);
    if (chosen == ALL_LANES)
        return lane_load(idle->walks + next);
    uint32_t offsets[LANES];
    FOR_EACH_LANE (lane) {
        const uint32_t is_chosen = chosen >> lane & 1;
        offsets[lane] = (idle->walks[next] & (0 - is_chosen)) | (SPARE_RAY & (is_chosen - 1));
        next += is_chosen;
    }
    return lane_load(offsets);
}

// Lists are not compared, so they count as different.
ALWAYS_INLINE bool has_first_filter(wave *self, const lanes filters[4], uint32_t chosen, bool is_first) {
    lanes differences = lane_and(filters[1], splat_bits(HAS_LIST));
    UNROLLED
    for (size_t i = 0; i < 4; i++) {
        if (is_first)
            self->first_filter[i] = bits_of_float(lane_first(filters[i]));
        differences = lane_or(differences, lane_xor(filters[i], splat_bits(self->first_filter[i])));
    }
    return !(chosen & ~mask_bits(lane_is_zero(differences)));
}

// A ray's time spans only as much of it as can be within the world, so an endless one loses no precision. A register
// that is nearly full is launched as it is.
void FOR_THIS_ISA(add_to_wave)(wave *self, const request_group *group, size_t first, uint32_t chosen) {
    const snapshot *state = self->state;
    const uint32_t used_parts = self->ray_count;
    const lanes offsets = take_parts(self, chosen);
    const lanes3 start = load3(group->ends, first), end = load3(group->ends + 3, first), whole = sub3(end, start);
    const lanes length = magnitude3(whole),
                farthest = lane_add(magnitude3(sub3(start, splat3(self->middle))), splat(self->radius));
    const lanes share = lane_min(lane_div(farthest, length), splat(1)), step = lane_mul(share, splat(1 / SPAN)),
                last = splat(START + SPAN);
    lane_rays rays = {offsets,
                      start,
                      mul3(whole, step),
                      last,
                      {lane_load(group->masks + first), lane_load(group->flags + first),
                       lane_load(group->pass_entities + first), lane_load(group->target_entities + first)}};
    lanes sure_before = splat((START + SPAN) * (1 - 0x1p-21f));
    uint32_t usual = chosen & mask_bits(lane_and(lane_less(splat(LEAST_SPEED), lane_mul(length, step)),
                                                 lane_less(farthest, splat(self->farthest))));
    const uint32_t unmasked = mask_bits(lane_same_bits(rays.filters[0], splat_bits(UINT32_MAX)));
    self->has_masks |= (chosen & ~unmasked) != 0;
    if (chosen &
        ~(unmasked & mask_bits(lane_is_zero(lane_or(lane_or(rays.filters[1], rays.filters[2]), rays.filters[3]))))) {
        const lanes per_share = lane_div(splat(SPAN), share);
        self->is_uniform = self->is_uniform && (self->has_filters || !used_parts) &&
                           has_first_filter(self, rays.filters, chosen, !used_parts);
        self->has_filters = true;
        usual &= mask_bits(lane_disjoint(rays.filters[1], splat_bits(VOLLEY_ONLY_LISTED)));
        rays.limit = lane_min(lane_add_product(splat(START), lane_load(group->t_max + first), per_share), last);
        sure_before = lane_min(sure_before,
                               lane_mul(lane_add_product(splat(START), lane_load(group->t_definite + first), per_share),
                                        splat(1 - 0x1p-20f)));
        // Only the narrow phase asks a callback, so nothing before it may be sure.
        sure_before = lane_and(sure_before, lane_disjoint(rays.filters[1], splat_bits(VOLLEY_HAS_CALLBACK)));
    } else {
        self->is_uniform &= !self->has_filters;
    }
    rays.limit = lane_mul(rays.limit, splat(1 + 0x1p-20f));
    self->is_uniform &= usual == chosen;
    const bool is_reused = self->is_uniform && self->ray_count == used_parts;
    char *parts[LANES];
    find_in_arena(self, offsets, parts);
    scatter_fields(parts, offsetof(traced_ray, start), start.x, start.y, start.z, lane_load(group->requests + first));
    scatter_fields(parts, offsetof(traced_ray, end), end.x, end.y, end.z, step);
    scatter_fields(parts, offsetof(traced_ray, slot), splat_bits(NO_INDEX), splat_bits(0), splat_bits(0), sure_before);
    if (!is_reused)
        scatter_fields(parts, offsetof(wave_ray, mask), rays.filters[0], rays.filters[1], rays.filters[2],
                       rays.filters[3]);
    scatter_fields(parts, offsetof(wave_ray, t_definite), lane_load(group->t_definite + first), rays.limit,
                   lane_load(group->notes[0] + first), lane_load(group->notes[1] + first));
    if (count_lanes(usual) >= LANES - 1 && state->traced.count && state->traced.at[0].tree &&
        !state->traced.at[0].is_posed)
        launch_in(self, 0, state->traced.at[0].tree, TREE_ROOT, parts, &rays, is_reused, usual);
    else
        append_walks(&self->at_roots[0], offsets, usual);
    if (usual == chosen)
        return;
    uint32_t each[LANES];
    lane_store(each, offsets);
    FOR_EACH_BIT (lane, chosen ^ usual)
        give_up(self, each[lane]);
}

// ---- Trees within trees

// The frames of walks, as they are.
ALWAYS_INLINE lane_frames read_frames(wave *self, const uint32_t *walks) {
    frame *frames[LANES];
    lanes origin[4], move[4], object[4], rest[4];
    find_frames(self, walks, frames);
    gather_fields(frames, offsetof(frame, origin), origin);
    gather_fields(frames, offsetof(frame, move), move);
    gather_fields(frames, offsetof(frame, object), object);
    gather_fields(frames, offsetof(frame, first_line), rest);
    return (lane_frames){first3(origin),   first3(move), rest[1],   origin[3],
                         move[3],          rest[3],      object[0], lane_and(object[1], splat_bits(RAY_FLAGS)),
                         lane_load(walks), object[3]};
}

ALWAYS_INLINE lane_trees read_trees(const tree *const trees[LANES]) {
    lanes corner[4], cell[4], rest[4];
    gather_fields(trees, offsetof(tree, corner), corner);
    gather_fields(trees, offsetof(tree, cell), cell);
    gather_fields(trees, offsetof(tree, flags), rest);
    return (lane_trees){first3(corner), first3(cell), corner[3], cell[3], rest[0], rest[1], rest[3]};
}

// A new frame lies on the stack of its parent. It starts at the tree's root, or if that is a leaf with it as a key.
ALWAYS_INLINE void nest_frames(wave *self, const lane_frames *made, const tree *const trees[LANES],
                               const lane_trees *rows, lane_mask untrusted, uint32_t used) {
    lanes offsets = lane_and(lane_add_bits(made->parent, splat_bits(15)), splat_bits(0xfff0));
    const lane_mask fails =
        lane_or(untrusted,
                lane_less_bits(
                    lane_add_bits(made->ray, splat_bits(self->part_bytes - (uint32_t)(sizeof(frame) + ROOM_TO_PUSH))),
                    offsets));
    offsets = lane_select(lane_or(fails, lanes_not_in(used)), splat_bits(SPARE_RAY), offsets);
    char *frames[LANES];
    uint32_t rays[LANES];
    find_in_arena(self, offsets, frames);
    leave_sole_tree(self);
    fill_frames(self, frames, 0, made, rows, true, false, used);
    FOR_EACH_LANE (lane) {
        frame *own = (frame *)frames[lane];
        own->lines = lines_of(trees[lane]);
        four_store(own->bottom, four_splat_bits(BOTTOM));
    }
    const uint32_t nested = used & ~mask_bits(fails),
                   at_nodes = nested & mask_bits(lane_disjoint(rows->root, splat_bits((1u << KIND_BITS) - 1)));
    append_with(&self->at_kinds[NODE_CHILD], walks_at(offsets),
                lane_shift_left(lane_without(rows->root, splat_bits(CLASS_BITS)), BYTES_SHIFT), at_nodes);
    FOR_EACH_BIT (lane, nested ^ at_nodes) {
        const uint32_t offset = (uint32_t)(frames[lane] - self->arena);
        *(uint32_t *)(frames[lane] + sizeof(frame)) = trees[lane]->root;
        self->moved.walks[self->moved.count++] = offset * 0x10001 + (uint32_t)(sizeof(frame) + sizeof(uint32_t));
    }
    lane_store(rays, made->ray);
    FOR_EACH_BIT (lane, used & mask_bits(fails))
        give_up(self, rays[lane]);
}

void FOR_THIS_ISA(enter_subtrees)(wave *self, keyed_list *list) {
    pad_list(list);
    for (size_t first = 0; first < list->count; first += LANES) {
        const tree *trees[LANES];
        FOR_EACH_LANE (lane)
            trees[lane] =
                (const tree *)(listed_frame(self, list->walks + first + lane)->lines + (list->with + first)[lane]);
        const lane_frames made = read_frames(self, list->walks + first);
        const lane_trees rows = read_trees(trees);
        nest_frames(self, &made, trees, &rows, splat_bits(0), first_lanes(list->count - first));
    }
}

static NEVER_INLINE void enter_shapes(wave *self, const uint32_t *walks, const uint32_t *indices,
                                      const hot_data *const objects[LANES], const tree *const trees[LANES],
                                      uint32_t used) {
    lane_frames made = read_frames(self, walks);
    const lane_trees rows = read_trees(trees);
    const lane_mask untrusted = take_to_local(&made, objects, &rows);
    made.object = lane_load(indices);
    made.flags = lane_without(made.flags, splat_bits(CHECKS_COPIES));
    nest_frames(self, &made, trees, &rows, untrusted, used);
}

// Those of a register of objects that are where their walks found them, and that their rays' filters admit.
static NEVER_INLINE uint32_t admit_found(wave *self, const uint32_t *walks, const uint32_t *indices,
                                         const hot_data *const objects[LANES]) {
    frame *frames[LANES];
    char *rays[LANES];
    lanes own[4], filters[4], position[4], scale[4], last[4];
    find_frames(self, walks, frames);
    FOR_EACH_LANE (lane)
        rays[lane] = self->arena + frames[lane]->ray;
    gather_fields(frames, offsetof(frame, object), own);
    gather_fields(rays, offsetof(wave_ray, mask), filters);
    gather_fields(objects, offsetof(hot_data, position), position);
    gather_fields(objects, offsetof(hot_data, scale), scale);
    gather_fields(objects, offsetof(hot_data, flags) - 3 * sizeof(uint32_t), last);
    const lane_mask is_here = lane_is_zero(lane_shift_right(lane_xor(own[1], last[3]), REGION_SHIFT));
    return admit_objects(self, own[3], filters, lane_and(is_here, position[3]), scale[3], last[3], lane_load(indices));
}

// Only the world's and the regions' frames have objects, and those are in the world's space. An empty filter admits
// all that a whole region has.
void FOR_THIS_ISA(enter_objects)(wave *self, keyed_list *list) {
    static const tree no_tree = {.cell = {1, 1, 1}, .root = NO_CHILD};
    const bool admits_all = !self->has_filters && self->has_only_whole_regions;
    keyed_list convex;
    const hot_data *found[LIST_ROOM];
    const table hot = self->state->hot;
    convex.count = 0;
    pad_list(list);
    const size_t count = divide_up(list->count, LANES) * LANES;
    for (size_t i = 0; i < count; i++) {
        const frame *in = listed_frame(self, list->walks + i);
        if (in->flags >> REGION_SHIFT)
            list->with[i] = object_in_region(in->lines, in->first_line, child_of(OBJECT_CHILD, list->with[i]));
        PREFETCH(found[i] = hot_in(&hot, list->with[i]));
    }
    for (size_t first = 0; first + LANES <= count; first += LANES) {
        const uint32_t *walks = list->walks + first, *indices = list->with + first;
        const hot_data *const *objects = found + first;
        const tree *trees[LANES];
        lanes rest[4];
        FOR_EACH_LANE (lane)
            trees[lane] = objects[lane]->shape ? &objects[lane]->shape->tree : &no_tree;
        gather_fields(trees, offsetof(tree, flags), rest);
        const uint32_t used = first_lanes(list->count - first),
                       is_convex = mask_bits(lane_same_bits(rest[3], splat_bits(CONVEX_ROOT))),
                       admitted = used & ~mask_bits(lane_has_sign(rest[3])) &
                                  (admits_all ? ALL_LANES : admit_found(self, walks, indices, objects));
        append_with(&convex, lane_load(walks), lane_load(indices), admitted & is_convex);
        append_walks(&self->moved.list, lane_load(walks), used ^ admitted);
        if (admitted & ~is_convex)
            enter_shapes(self, walks, indices, objects, trees, admitted & ~is_convex);
    }
    if (convex.count)
        pad_list(&convex);
    for (size_t first = 0; first < convex.count; first += LANES)
        FOR_THIS_ISA(test_convex)(self, convex.walks + first, convex.with + first, first_lanes(convex.count - first));
}
