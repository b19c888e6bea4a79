// Neighbours: the objects within a radius or a box, and the nearest K.
#include "core/sort.h"
#include "query/inspect.h"
#include "query/lists.h"
#include "query/run.h"
#include "traverse/search.h"

// Objects found are gathered on the stack up to this many, and sorted at once.
enum { GATHERED = 1024, CANDIDATES = 256, STEP_ROOM = WIDTH * WIDTH };

// The distance to one object. Its search's growth is the farthest that still matters.
typedef struct measure {
    search search;
    convex mover;
    bool wants_closest; // Otherwise any primitive within reach will do
    bool found;
    double distance;
    vec point;
    uint32_t primitive;
} measure;

static void visit_for_distance(search *search, const transform *transform, const primitive_ref *ref) {
    measure *self = (measure *)search;
    convex target;
    vec normal = {0, 0, 0}, point;
    primitive_convex(transform, ref, &target);
    double distance = vl_core_distance(&self->mover, (vec){0, 0, 0}, &target, &normal, &point) - target.radius;
    point = distance > 0 ? add_scaled(point, normal, target.radius) : search->start;
    distance = max_d(distance, 0);
    if (distance > search->growth ||
        (self->found && (distance != self->distance ? distance > self->distance : ref->primitive.id > self->primitive)))
        return;
    self->found = true;
    self->distance = distance;
    self->point = point;
    self->primitive = ref->primitive.id;
    if (!self->wants_closest)
        search->t_max = SEARCH_OVER;
}

static bool measure_bounds(measure *self, const hot_data *object) {
    aabb box = vl_object_box(self->search.state, object);
    volley_bounds bounds = aabb_bounds(&box);
    vec centre = self->search.start;
    self->point = lower(upper(centre, widen(bounds.min)), widen(bounds.max));
    self->distance = length(upper(sub(absolute(sub(centre, self->point)), self->mover.size), all_axes(0)));
    self->primitive = 0;
    return self->distance <= self->search.growth;
}

// The object must have passed the filter.
static bool measure_object(measure *self, const hot_data *object, uint32_t index) {
    if (self->search.filter.given->flags & VOLLEY_BY_BOUNDS)
        return measure_bounds(self, object) && (!(search_flags(&self->search) & VOLLEY_HAS_CALLBACK) ||
                                                vl_callback_accepts_object(&self->search, object, index));
    // The closest of a large shape's primitives is looked for in growing balls, so that few are measured.
    double reach = self->search.growth;
    bool widens = self->wants_closest && !shape_is_convex(object->shape);
    self->found = false;
    self->search.growth =
        widens ? min_d(reach,
                       0x1p-10 * magnitude(product(widen(object->shape->half_extents), widen(object->scale))) + 0x1p-60)
               : reach;
    for (;;) {
        self->search.t_max = 1;
        vl_search_shape(&self->search, object, index);
        if (self->found || self->search.growth == reach)
            break;
        self->search.growth = min_d(reach, 2 * self->search.growth);
    }
    self->search.growth = reach;
    return self->found;
}

static void begin_measure(measure *self, run *run, const volley_filter *filter, vec centre, vec half_extents,
                          double radius) {
    begin_search(&self->search, run->state, filter, &run->stats, visit_for_distance, centre, (vec){0, 0, 0});
    self->mover = (convex){.kind = CORE_BOX,
                           .reach = magnitude(half_extents),
                           .origin = centre,
                           .axes = identity_matrix(),
                           .size = half_extents};
    self->search.mover = &self->mover;
    self->search.growth = radius;
    self->wants_closest = false;
}

static bool ball_is_valid(const run *run, const volley_ball *ball) {
    return size_in_range(ball->radius) && move_is_valid(run->state, ball->centre, ball->centre, &ball->filter);
}

typedef struct gathering {
    measure measure;
    const volley_ball *ball; // Null for a box
    traversal_ray box;
    uint32_t which; // The BVH being walked
    bool trusts_boxes;
    object_list spilled;
    uint32_t found[GATHERED + STEP_ROOM], candidates[CANDIDATES + STEP_ROOM];
    uint32_t found_count, candidate_count, marked_count;
    uint64_t marks[MAX_RANKED / 64];
} gathering;

// What outgrows the stack goes to a bit for each object if the world is small enough, and otherwise to a heap.
static void spill(gathering *self) {
    const snapshot *state = self->measure.search.state;
    if (state->index_count <= MAX_RANKED) {
        if (!self->marked_count)
            memset(self->marks, 0, divide_up(state->index_count, 64) * sizeof *self->marks);
        for (uint32_t i = 0; i < self->found_count; i++)
            self->marks[self->found[i] / 64] |= 1ull << self->found[i] % 64;
        self->marked_count += self->found_count;
    } else {
        for (uint32_t i = 0; i < self->found_count; i++)
            vl_object_list_add(&self->spilled,
                               (volley_object){self->found[i], hot_at(state, self->found[i])->generation});
    }
    self->found_count = 0;
}

static volley_list write_marked(const gathering *self) {
    const snapshot *state = self->measure.search.state;
    volley_object *next = self->spilled.objects;
    size_t room = min_size(self->marked_count, self->spilled.capacity);
    for (uint32_t first = 0; room; first += 64) {
        const uint32_t *generations =
            table_page(&state->generations, first >> WORD_SHIFT)->words + first % (1u << WORD_SHIFT);
        for (uint64_t bits = self->marks[first / 64]; bits && room; bits &= bits - 1, room--)
            *next++ = (volley_object){first + lowest_bit(bits), generations[lowest_bit(bits)]};
    }
    return list_result(self->marked_count);
}

// The kernel settles nearly all spheres, capsules and boxes, and rules out other shapes by their own boxes.
static void settle_candidates(gathering *self) {
    search *search = &self->measure.search;
    bool by_kernel = self->ball && !(search_flags(search) & VOLLEY_BY_BOUNDS),
         filters = search_flags(search) | search->filter.given->object_count | search->filter.given->pass_entity;
    for (uint32_t first = 0; first < self->candidate_count; first += WIDTH) {
        const uint32_t *indices = self->candidates + first;
        const hot_data *objects[WIDTH];
        uint32_t count = (uint32_t)min_size(self->candidate_count - first, WIDTH), admitted = (1u << count) - 1;
        for (uint32_t lane = 0; lane < WIDTH; lane++) {
            objects[lane] = hot_at(search->state, indices[lane < count ? lane : 0]);
        }
        for (uint32_t lane = 0; filters && lane < count; lane++)
            admitted ^= (uint32_t)!search_admits(search, objects[lane], indices[lane]) << lane;
        lane_verdict verdict =
            by_kernel ? search->state->kernels->ball_objects(&self->ball->centre, self->ball->radius, objects)
                      : (lane_verdict){admitted, 0};
        uint32_t within = search_flags(search) & VOLLEY_HAS_CALLBACK ? 0 : verdict.definite & admitted;
        FOR_EACH_BIT (lane, verdict.maybe & admitted & ~within) {
            within |= (uint32_t)measure_object(&self->measure, objects[lane], indices[lane]) << lane;
        }
        search->stats->candidates += count;
        if (self->found_count > GATHERED)
            spill(self);
        self->found_count += search->state->kernels->pack(self->found + self->found_count, indices, within);
    }
    self->candidate_count = 0;
}

// It takes whole nodes of objects at a time, and the whole of a parent of those if their boxes can be trusted.
static inline uint32_t gather_from(void *context, const void *given, uint32_t depth, float entry_times[WIDTH]) {
    const float_node *at = given;
    gathering *self = context;
    search *search = &self->measure.search;
    const kernels *kernels = search->state->kernels;
    uint32_t height = search->state->heights[self->which] - depth, mask = search->filter.mask;
    uint32_t lanes = self->ball ? kernels->ball_node(&self->ball->centre, self->ball->radius, mask, at).maybe
                                : kernels->intersect_node(&self->box, at, entry_times);
    if (self->candidate_count > CANDIDATES)
        settle_candidates(self);
    if (self->found_count > GATHERED)
        spill(self);
    if (height == 1) {
        self->candidate_count += kernels->pack(self->candidates + self->candidate_count, at->children, lanes);
        return 0;
    }
    if (height > 2 || !self->trusts_boxes || self->which != OTHER_BVH)
        return lanes;
    index_list definite = {self->found, self->found_count}, candidates = {self->candidates, self->candidate_count};
    kernels->ball_leaves(&self->ball->centre, self->ball->radius, mask, &search->state->bvhs[OTHER_BVH], at, lanes,
                         &definite, &candidates);
    search->stats->nodes += count_bits(lanes);
    self->found_count = definite.count;
    self->candidate_count = candidates.count;
    return 0;
}

static NEVER_INLINE volley_list write_gathered(gathering *self) {
    const snapshot *state = self->measure.search.state;
    uint32_t count = self->found_count;
    if (self->spilled.count || self->marked_count || count > self->spilled.capacity) {
        spill(self);
        return self->marked_count ? write_marked(self) : vl_object_list_finish(&self->spilled);
    }
    volley_object *objects = self->spilled.objects;
    if (state->kernels->rank && state->index_count <= min_size(MAX_RANKED, (size_t)count * 512)) {
        uint16_t ranks[GATHERED + STEP_ROOM];
        state->kernels->rank(self->found, count, state->index_count, ranks);
        // The pages of generations are looked up once, not for each object.
        const uint32_t *pages[MAX_RANKED >> WORD_SHIFT];
        for (uint32_t page = 0; page < state->generations.page_count; page++)
            pages[page] = table_page(&state->generations, page)->words;
        for (uint32_t i = 0; i < count; i++) {
            uint32_t index = self->found[i];
            objects[ranks[i]] = (volley_object){index, pages[index >> WORD_SHIFT][index % (1u << WORD_SHIFT)]};
        }
    } else {
        uint64_t keys[GATHERED + STEP_ROOM];
        for (uint32_t i = 0; i < count; i++)
            keys[i] = self->found[i];
        vl_sort_keys(keys, count);
        for (uint32_t i = 0; i < count; i++)
            objects[i] = (volley_object){(uint32_t)keys[i], hot_at(state, (uint32_t)keys[i])->generation};
    }
    return list_result(count);
}

static volley_list gather(gathering *self, void *items, size_t capacity) {
    const search *search = &self->measure.search;
    const volley_filter *filter = search->filter.given;
    self->spilled = (object_list){items, capacity, 0};
    self->found_count = self->candidate_count = self->marked_count = 0;
    bool only_listed = filter->flags & VOLLEY_ONLY_LISTED;
    // A box within the ball holds something within it, unless a filter or the shape's own contents say otherwise.
    self->trusts_boxes = self->ball && search->state->kernels->ball_leaves &&
                         !(filter->flags | filter->object_count | filter->pass_entity) &&
                         !search->state->composite_count;
    for (uint32_t i = 0; only_listed && i < filter->object_count; i++)
        if (!listed_before(filter, i))
            self->candidates[self->candidate_count++] = listed_objects(filter)[i].index;
    for (self->which = 0; !only_listed && self->which < BVH_COUNT; self->which++)
        walk_all(&search->state->bvhs[self->which], gather_from, NULL, self, search->stats);
    settle_candidates(self);
    return write_gathered(self);
}

void vl_find_within_radius(run *run, const void *request, void *result, void *items, size_t capacity) {
    gathering self;
    self.ball = request;
    begin_measure(&self.measure, run, &self.ball->filter, widen(self.ball->centre), (vec){0, 0, 0}, self.ball->radius);
    *(volley_list *)result =
        ball_is_valid(run, self.ball) ? gather(&self, items, capacity) : (volley_list){VOLLEY_INVALID, 0};
}

void vl_find_within_box(run *run, const void *request, void *result, void *items, size_t capacity) {
    const volley_region *region = request;
    vec low = widen(region->bounds.min), high = widen(region->bounds.max);
    if (!move_is_valid(run->state, region->bounds.min, region->bounds.max, &region->filter) || low.x > high.x ||
        low.y > high.y || low.z > high.z) {
        *(volley_list *)result = (volley_list){VOLLEY_INVALID, 0};
        return;
    }
    gathering self;
    self.ball = NULL;
    begin_measure(&self.measure, run, &region->filter, scaled(add(low, high), 0.5), scaled(sub(high, low), 0.5), 0);
    vl_prepare_for_world(&self.measure.search, 0, &self.box);
    *(volley_list *)result = gather(&self, items, capacity);
}

typedef struct nearest_search {
    measure measure;
    sorted_list list;
    volley_vec3 centre;
    float reach; // The search's growth, rounded up
} nearest_search;

static void set_reach(nearest_search *self, double growth) {
    self->measure.search.growth = growth;
    self->reach = (float)(growth * (1 + 0x1p-21));
}

static bool neighbour_comes_before(const snapshot *state, const void *item, const void *other) {
    const volley_neighbour *a = item, *b = other;
    return a->distance != b->distance ? a->distance < b->distance
                                      : wins_tie(state, a->object.index, 0, b->object.index, 0);
}

static void offer_neighbour(nearest_search *self, uint32_t index) {
    measure *measure = &self->measure;
    const hot_data *object = hot_at(measure->search.state, index);
    if (!search_admits(&measure->search, object, index) || !measure_object(measure, object, index))
        return;
    volley_neighbour found = {
        {index, object->generation}, (float)measure->distance, narrow(measure->point), 0, measure->primitive};
    vl_sorted_insert(&self->list, vl_sorted_place(&self->list, &found), &found, sizeof found);
    // A hair past the last, so that a distance that rounds to the same float still gets its turn in the tie.
    if (self->list.length == self->list.capacity)
        set_reach(self, min_d(measure->search.growth,
                              ((volley_neighbour *)sorted_item(&self->list, self->list.length - 1))->distance *
                                      (1 + 0x1p-22) +
                                  0x1p-149));
}

static void visit_neighbour(void *context, const void *given, uint32_t lane) {
    const float_node *parent = given;
    offer_neighbour(context, parent->children[lane] & CHILD_INDEX);
}

// Distances stand for entry times.
static inline uint32_t measure_node(void *context, const void *at, uint32_t depth, float distances[WIDTH]) {
    (void)depth;
    const nearest_search *self = context;
    const search *search = &self->measure.search;
    uint32_t lanes =
        search->state->kernels->ball_node(&self->centre, (float)search->growth, search->filter.mask, at).maybe;
    FOR_EACH_BIT (lane, lanes) {
        aabb box = node_aabb(at, (uint32_t)lane);
        volley_bounds bounds = aabb_bounds(&box);
        distances[lane] =
            (float)length(sub(search->start, lower(upper(search->start, widen(bounds.min)), widen(bounds.max))));
    }
    return lanes;
}

void vl_find_nearest(run *run, const void *request, void *result, void *items, size_t capacity) {
    const volley_ball *ball = request;
    if (!ball_is_valid(run, ball) || !capacity) {
        *(volley_list *)result = (volley_list){VOLLEY_INVALID, 0};
        return;
    }
    nearest_search self = {.list = {run->state, neighbour_comes_before, items, run->item_size, capacity, 0},
                           .centre = ball->centre};
    begin_measure(&self.measure, run, &ball->filter, widen(ball->centre), (vec){0, 0, 0}, ball->radius);
    self.measure.wants_closest = true;
    set_reach(&self, ball->radius);
    bool only_listed = ball->filter.flags & VOLLEY_ONLY_LISTED;
    for (uint32_t i = 0; only_listed && i < ball->filter.object_count; i++)
        if (!listed_before(&ball->filter, i))
            offer_neighbour(&self, listed_objects(&ball->filter)[i].index);
    for (uint32_t which = BVH_COUNT; !only_listed && which-- > 0;)
        walk_bvh(&run->state->bvhs[which], NEAREST_FIRST, &self.reach, measure_node, visit_neighbour, &self,
                 &run->stats);
    *(volley_list *)result = list_result(self.list.length);
}
