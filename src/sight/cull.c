// Finds the targets that each observer might see, through a BVH of the targets that is built anew for every call.
#include "area/graph.h"
#include "bvh/partition.h"
#include "core/sort.h"
#include "sight/sight.h"

// A point this close to the side of the cone is within it, since the angle was rounded to float.
#define CONE_TOLERANCE 0x1p-22

static bool target_box(const volley_target *target, aabb *box) {
    *box = empty_aabb();
    if (target->point_count > VOLLEY_MAX_TARGET_POINTS || (target->point_count && !target->points))
        return false;
    for (uint32_t i = 0; i < target->point_count; i++) {
        if (!point_in_range(target->points[i]))
            return false;
        aabb point = point_aabb(target->points[i]);
        aabb_include(box, &point);
    }
    box->contents = target->team ? target->team : 1;
    return true;
}

static size_t child_count(size_t count) {
    size_t below = 1;
    while (below * WIDTH < count)
        below *= WIDTH;
    return divide_up(count, below);
}

uint32_t vl_sight_gather_targets(volley_sight *self) {
    aabb *aabbs = self->aabbs.data;
    self->aabb_count = 0;
    for (size_t rank = 0; rank < self->frame.target_count; rank++) {
        aabb *box = &aabbs[self->aabb_count];
        bool valid = target_box(target_at(self, rank), box);
        box->child = LEAF | (uint32_t)rank;
        self->invalid_count += !valid;
        self->aabb_count += valid && target_at(self, rank)->point_count;
    }
    size_t children = child_count(self->aabb_count);
    vl_partition(aabbs, self->aabb_count, children);
    node_clear(self->nodes.data);
    atomic_store_explicit(&self->node_count, 1, memory_order_relaxed);
    return (uint32_t)children;
}

static void fill_lane(volley_sight *self, float_node *parent, aabb *aabbs, size_t count, uint32_t lane) {
    size_t siblings = child_count(count), first = group_start(count, siblings, lane);
    aabbs += first;
    count = group_start(count, siblings, lane + 1) - first;
    aabb box = aabbs[0];
    if (count > 1) {
        uint32_t index = atomic_fetch_add_explicit(&self->node_count, 1, memory_order_relaxed);
        float_node *made = (float_node *)self->nodes.data + index;
        node_clear(made);
        if (count > WIDTH)
            vl_partition(aabbs, count, child_count(count));
        for (uint32_t child = 0; child < child_count(count); child++)
            fill_lane(self, made, aabbs, count, child);
        box = enclose_node(made);
        box.child = index;
    }
    node_set(parent, lane, &box);
}

void vl_sight_build_subtree(void *sight, uint32_t lane) {
    volley_sight *self = sight;
    fill_lane(self, self->nodes.data, self->aabbs.data, self->aabb_count, lane);
}

static bool is_narrow(float field_of_view) {
    return field_of_view > 0 && field_of_view < 6.283185f;
}

static bool has_cone(const volley_observer *observer) {
    return is_narrow(observer->field_of_view);
}

static bool is_shaped(const volley_observer *observer) {
    return observer->vertical_field_of_view > 0 || observer->near_range > 0;
}

static vec rightward(const volley_observer *observer) {
    return cross(widen(observer->facing), is_zero(widen(observer->up)) ? (vec){0, 0, 1} : widen(observer->up));
}

static bool has_axes(const volley_observer *observer) {
    return observer->vertical_field_of_view > 0
               ? !is_zero(rightward(observer))
               : !is_narrow(observer->near_field_of_view) || !is_zero(widen(observer->facing));
}

// Of half the angle.
static double cosine_of(float field_of_view) {
    double sine, cosine = -1;
    if (is_narrow(field_of_view))
        sine_cosine(field_of_view / 2.0 * (1 + CONE_TOLERANCE), &sine, &cosine);
    return cosine;
}

typedef struct shaped_view {
    vec ahead, right; // The second is zero if the far cone is round
    double range, cosine, vertical_cosine, near_cosine;
} shaped_view;

static shaped_view shaped_view_of(const volley_observer *observer) {
    vec facing = widen(observer->facing), none = {0, 0, 0};
    return (shaped_view){is_zero(facing) ? none : normalized(facing),
                         observer->vertical_field_of_view > 0 ? normalized(rightward(observer)) : none,
                         observer->range > 0 ? observer->range : INFINITY,
                         cosine_of(observer->field_of_view),
                         max_d(cosine_of(observer->vertical_field_of_view), 0),
                         cosine_of(observer->near_field_of_view)};
}

// A round cone around all of it. A corner of the far one is both of its angles off the facing.
static cone enclosing_cone(const volley_observer *observer, const shaped_view *view) {
    double cosine = is_zero(view->right) || view->cosine < 0 ? view->cosine : view->cosine * view->vertical_cosine;
    cosine = observer->near_range > 0 ? min_d(cosine, view->near_cosine) : cosine;
    volley_vec3 facing = narrow(cosine > -1 ? view->ahead : (vec){0, 0, 0});
    return (cone){{observer->eye.x, observer->eye.y, observer->eye.z},
                  {facing.x, facing.y, facing.z},
                  (float)min_d(max_d(view->range, observer->near_range), 4 * VOLLEY_MAX_COORDINATE),
                  (float)sqrt(1 - cosine * cosine),
                  (float)cosine,
                  observer->teams ? observer->teams : UINT32_MAX};
}

static uint32_t points_in_shaped_view(const volley_observer *observer, const shaped_view *view,
                                      const volley_target *target) {
    uint32_t points = 0;
    for (uint32_t i = 0; i < target->point_count; i++) {
        vec offset = sub(widen(target->points[i]), widen(observer->eye));
        double distance = length(offset), ahead = dot(offset, view->ahead), aside = dot(offset, view->right),
               level = is_zero(view->right) ? distance : sqrt(ahead * ahead + aside * aside);
        bool is_far = distance <= view->range && (view->cosine <= -1 || ahead >= view->cosine * level) &&
                      level >= view->vertical_cosine * distance,
             is_near = observer->near_range > 0 && distance <= observer->near_range &&
                       (view->near_cosine <= -1 || ahead >= view->near_cosine * distance);
        points |= (uint32_t)(is_far || is_near) << i;
    }
    return observer->entity && observer->entity == target->entity ? 0 : points;
}

bool vl_observer_is_valid(const volley_observer *observer) {
    return point_in_range(observer->eye) && point_in_range(observer->facing) && size_in_range(observer->range) &&
           size_in_range(observer->field_of_view) && !(observer->flags & ~VOLLEY_OBSERVER_SITS_OUT) &&
           !(has_cone(observer) && is_zero(widen(observer->facing))) && size_in_range(observer->urgency) &&
           size_in_range(observer->vertical_field_of_view) && point_in_range(observer->up) &&
           size_in_range(observer->near_range) && size_in_range(observer->near_field_of_view) &&
           (!is_shaped(observer) || has_axes(observer));
}

static cone cone_of(const volley_observer *observer, view_cone *own) {
    double sine = 0;
    own->cosine = -1;
    own->facing = has_cone(observer) ? normalized(widen(observer->facing)) : (vec){0, 0, 0};
    own->range = observer->range > 0 ? observer->range : 4 * VOLLEY_MAX_COORDINATE;
    if (has_cone(observer))
        sine_cosine(observer->field_of_view / 2.0 * (1 + CONE_TOLERANCE), &sine, &own->cosine);
    volley_vec3 facing = narrow(own->facing);
    return (cone){{observer->eye.x, observer->eye.y, observer->eye.z},
                  {facing.x, facing.y, facing.z},
                  (float)own->range,
                  (float)sine,
                  (float)own->cosine,
                  observer->teams ? observer->teams : UINT32_MAX};
}

// Bit i: point i is within the observer's range and cone.
static inline uint32_t points_in_view(const volley_observer *observer, const view_cone *own,
                                      const volley_target *target) {
    uint32_t points = 0;
    for (uint32_t i = 0; i < target->point_count; i++) {
        vec offset = sub(widen(target->points[i]), widen(observer->eye));
        double distance = length(offset);
        points |= (uint32_t)((distance <= own->range) & (dot(offset, own->facing) >= own->cosine * distance)) << i;
    }
    return observer->entity && observer->entity == target->entity ? 0 : points;
}

// Up to this many of an observer's candidates are put in order by the kernel.
enum { RANKED = 1024 };

typedef struct cone_search {
    const kernels *kernels;
    cone cone;
    uint32_t *targets; // Their ranks, as long as all of them fit
    size_t room, count;
} cone_search;

static inline uint32_t take_targets(void *context, const void *given, uint32_t depth, float entry_times[WIDTH]) {
    const float_node *at = given;
    (void)depth, (void)entry_times;
    cone_search *self = context;
    uint32_t lanes = self->kernels->cone_node(&self->cone, at),
             leaves = mask_bits(lane_has_sign(lane_load(at->children)));
    // Packing writes whole registers, which must not reach the next observer's targets.
    uint32_t packed[WIDTH], count = self->kernels->pack(packed, at->children, lanes & leaves);
    if (self->count + count <= self->room)
        memcpy(self->targets + self->count, packed, count * sizeof *packed);
    self->count += count;
    return lanes & ~leaves;
}

// Turns the ranks of an observer's candidates into its pairs, in order.
static void order_pairs(const volley_sight *self, uint64_t observer, const uint32_t *targets, size_t count,
                        uint64_t *pairs) {
    const kernels *kernels = self->space.view->state.kernels;
    if (kernels->rank && count <= RANKED && self->frame.target_count <= min_size(MAX_RANKED, count * 256)) {
        uint16_t places[RANKED];
        kernels->rank(targets, (uint32_t)count, (uint32_t)self->frame.target_count, places);
        for (size_t i = 0; i < count; i++)
            pairs[places[i]] = observer << 32 | targets[i];
        return;
    }
    for (size_t i = 0; i < count; i++)
        pairs[i] = observer << 32 | targets[i];
    vl_sort_keys(pairs, count);
}

static uint32_t without_hidden(const volley_areas *areas, const area_set *eye, const volley_target *target,
                               uint32_t points) {
    FOR_EACH_BIT (point, points) {
        area_set there;
        vl_areas_find(areas, target->points[point], &there);
        points &= ~((uint32_t)vl_areas_hide(areas, eye, &there) << point);
    }
    return points;
}

static void search_cone(const volley_sight *self, cone_search *search) {
    char *nodes = self->nodes.data;
    search->count = 0;
    const bvh targets = bvh_in_array(&nodes);
    walk_all(&targets, take_targets, NULL, search, &(statistics){0});
}

void vl_sight_list_candidates(void *sight, uint32_t slice) {
    volley_sight *self = sight;
    size_t first = (size_t)slice * OBSERVERS_PER_SLICE,
           end = min_size(first + OBSERVERS_PER_SLICE, self->frame.observer_count), rays = 0;
    for (size_t turn = first; turn < end; turn++) {
        PREFETCH(observer_at(self, rank_at_turn(self, turn)));
        PREFETCH(&observer_at(self, rank_at_turn(self, turn))->flags);
        PREFETCH((view_cone *)self->view_cones.data + rank_at_turn(self, turn));
    }
    for (size_t turn = first; turn < end; turn++) {
        uint32_t rank = rank_at_turn(self, turn), candidates[RANKED];
        const volley_observer *observer = observer_at(self, rank);
        view_cone *own = (view_cone *)self->view_cones.data + rank;
        if (!own->looks)
            continue;
        shaped_view shape = {{0}};
        bool shaped = is_shaped(observer);
        if (shaped)
            shape = shaped_view_of(observer);
        cone_search search = {self->space.view->state.kernels,
                              shaped ? enclosing_cone(observer, &shape) : cone_of(observer, own), candidates, RANKED,
                              0};
        search_cone(self, &search);
        uint64_t first_pair = atomic_fetch_add_explicit(&self->claimed_pairs, search.count, memory_order_relaxed);
        if (first_pair + search.count > self->pair_room)
            continue;
        own->first_pair = (size_t)first_pair;
        own->pair_count = search.count;
        uint32_t *points_seen = (uint32_t *)self->points_seen.data + own->first_pair;
        uint64_t *pairs = (uint64_t *)self->pairs.data + own->first_pair;
        // More candidates than fit the stack lie where the points that are seen will be, until they have become pairs.
        if (search.count > search.room) {
            search.targets = points_seen;
            search.room = search.count;
            search_cone(self, &search);
        }
        order_pairs(self, rank, search.targets, own->pair_count, pairs);
        area_set eye;
        if (self->frame.areas)
            vl_areas_find(self->frame.areas, observer->eye, &eye);
        for (size_t i = 0; i < own->pair_count; i++) {
            const volley_target *target = target_at(self, (uint32_t)pairs[i]);
            uint32_t points =
                shaped ? points_in_shaped_view(observer, &shape, target) : points_in_view(observer, own, target);
            if (self->frame.areas)
                points = without_hidden(self->frame.areas, &eye, target, points);
            points_seen[i] = points;
            rays += count_bits(points);
        }
    }
    atomic_fetch_add_explicit(&self->ray_count, rays, memory_order_relaxed);
}
