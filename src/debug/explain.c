// The account of one trace.
#include "core/float_mode.h"
#include "core/sized.h"
#include "query/lists.h"
#include "query/run.h"
#include "trace/sweep.h"
#include <volley/debug.h>

static bool candidate_comes_before(const snapshot *state, const void *item, const void *other) {
    const volley_candidate *a = item, *b = other;
    uint32_t a_bvh = bvh_of(hot_at(state, a->object.index)), b_bvh = bvh_of(hot_at(state, b->object.index));
    return a_bvh != b_bvh                   ? a_bvh < b_bvh
           : a->entry_time != b->entry_time ? a->entry_time < b->entry_time
                                            : a->object.index < b->object.index;
}

typedef struct collector {
    traversal_ray ray;
    sorted_list list;
    size_t count;
} collector;

// When the ray is within one lane's box; never, if `leave` comes before `enter`.
static void slab_interval(const traversal_ray *ray, const float_node *node, uint32_t lane, float *enter, float *leave) {
    const slabs *own = &ray->slabs;
    *enter = 0;
    *leave = ray->t_max;
    for (uint32_t axis = 0; axis < 3; axis++) {
        uint32_t near = 2 * axis + (own->backward >> axis & 1);
        *enter = max_f(*enter, node->bounds[near][lane] * own->inverse[axis] + own->near[axis]);
        *leave = min_f(*leave, node->bounds[near ^ 1][lane] * own->inverse[axis] + own->far[axis]);
    }
}

// Unlike a search, this keeps objects whatever their contents.
static uint32_t crossed_lanes(void *context, const void *given, uint32_t depth, float entry_times[WIDTH]) {
    const float_node *at = given;
    (void)depth;
    uint32_t crossed = 0;
    for (uint32_t lane = 0; lane < WIDTH && at->children[lane] != NO_CHILD; lane++) {
        float leave;
        slab_interval(&((const collector *)context)->ray, at, lane, &entry_times[lane], &leave);
        crossed |= (uint32_t)(entry_times[lane] <= leave) << lane;
    }
    return crossed;
}

static void collect(void *context, const void *parent, uint32_t lane) {
    collector *self = context;
    aabb box = node_aabb(parent, lane);
    volley_candidate found = {{box.child & CHILD_INDEX, generation_at(self->list.state, box.child & CHILD_INDEX)},
                              aabb_bounds(&box)};
    slab_interval(&self->ray, parent, lane, &found.entry_time, &found.exit_time);
    vl_sorted_insert(&self->list, vl_sorted_place(&self->list, &found), &found, sizeof found);
    self->count++;
}

static void judge(trace *self, volley_candidate *candidate) {
    search *search = &self->search;
    uint32_t index = candidate->object.index;
    const hot_data *object = hot_at(search->state, index);
    if (!search_admits(search, object, index)) {
        candidate->verdict =
            (active_contents(object) & search->filter.mask) && !(object->flags & VOLLEY_OBJECT_NOT_TRACED)
                ? VOLLEY_PRUNED_BY_FILTER
                : VOLLEY_PRUNED_BY_MASK;
    } else if (candidate->entry_time > search->t_max) {
        candidate->verdict = VOLLEY_PRUNED_BY_TIME;
    } else {
        uint64_t before = search->stats->narrow_tests;
        vl_search_shape(search, object, index);
        bool blocked = self->best.outcome != VOLLEY_CLEAR && self->best.ref.slot.object == index;
        candidate->verdict = blocked ? VOLLEY_TESTED_BLOCKED : VOLLEY_TESTED_MISSED;
        candidate->fraction = blocked ? self->best.fraction : 0;
        candidate->narrow_tests = (uint32_t)(search->stats->narrow_tests - before);
    }
}

static void note_sector(const snapshot *state, volley_vec3 start, volley_account *account) {
    sector_grid grid;
    aabb box = empty_aabb();
    vl_lay_sectors(state, DEFAULT_SECTOR_BITS, &grid);
    account->sector = sector_of(&grid, start);
    for (uint32_t axis = 3, rest = account->sector; axis-- > 0; rest >>= grid.bits[axis]) {
        box.min[axis] = grid.low[axis] + (float)(rest % (1u << grid.bits[axis])) / grid.scale[axis];
        box.max[axis] = box.min[axis] + 1 / grid.scale[axis];
    }
    account->sector_bounds = aabb_bounds(&box);
}

static void explain(const snapshot *state, const volley_sweep *sweep, volley_account *account,
                    volley_candidate *candidates, size_t candidate_size, size_t capacity) {
    run run = {.state = state};
    volley_query query = volley_closest_sweeps(sweep, 1, &account->hit);
    (void)vl_run_requests(&run, &query, NULL, 0, 1);
    account->nodes = run.stats.nodes;
    account->narrow_tests = run.stats.narrow_tests;
    if (account->hit.outcome == VOLLEY_INVALID)
        return;
    note_sector(state, sweep->start, account);
    trace replay;
    convex mover;
    begin_trace(&replay, state, &sweep->filter, &run.stats, sweep->start, sweep->end, false);
    (void)set_sweep_mover(&replay.search, sweep, &mover);
    collector found = {.list = {state, candidate_comes_before, (char *)candidates, candidate_size, capacity, 0}};
    vl_prepare_for_world(&replay.search, 0, &found.ray);
    for (uint32_t which = 0; capacity && which < BVH_COUNT; which++)
        walk_all(&state->bvhs[which], crossed_lanes, collect, &found, &run.stats);
    account->candidate_count = found.count;
    if (sweep->filter.target_entity)
        vl_bound_by_target(&replay);
    for (size_t i = 0; i < found.list.length; i++) {
        volley_candidate candidate;
        vl_copy_structs(&candidate, sizeof candidate, sorted_item(&found.list, i), candidate_size, 1);
        judge(&replay, &candidate);
        vl_copy_structs(sorted_item(&found.list, i), candidate_size, &candidate, sizeof candidate, 1);
    }
}

volley_status volley_explain(const volley_view *view, const volley_sweep *sweep, size_t sweep_size,
                             volley_account *account, volley_candidate *candidates, size_t candidate_size,
                             size_t capacity) {
    if (!view || !sweep || (capacity && !candidates))
        return VOLLEY_ERROR_NULL_ARGUMENT;
    TRY(vl_check_input(SIZED(volley_sweep), sweep, sweep_size, 1));
    if (capacity)
        TRY(check_struct_size(SIZED(volley_candidate), candidate_size));
    TRY(check_output(SIZED(volley_account), account));
    volley_sweep request;
    vl_copy_structs(&request, sizeof request, sweep, sweep_size, 1);
    volley_account ours = {.size = sizeof ours};
    float_mode callers = vl_enter_float_mode();
    explain(&view->state, &request, &ours, candidates, candidate_size, capacity);
    vl_leave_float_mode(callers);
    return vl_write_sized(account, &ours, SIZED(volley_account));
}
