// The pipeline for a group of traces: load and check the requests, try remembered occluders, search, write the results.
#include "query/group.h"

// With fewer traces than this a wave has nothing to overlap. Sweeps go in smaller groups, to save stack.
enum { LEAST_WAVE = 4, SWEEP_GROUP = WAVE / 2 };

static bool is_any_hit(const volley_query *query) {
    return query->kind == VOLLEY_QUERY_ANY_RAYS || query->kind == VOLLEY_QUERY_ANY_SWEEPS;
}
static bool is_of_rays(const volley_query *query) {
    return query->kind == VOLLEY_QUERY_ANY_RAYS || query->kind == VOLLEY_QUERY_CLOSEST_RAYS;
}
static uint64_t first_bits(uint32_t count) {
    return (1ull << count) - 1;
}

// A null trace is an invalid request. Rays and sweeps both begin with their start.
static inline void write_closest(const volley_query *query, uint32_t index, const trace *trace, volley_vec3 end) {
    volley_hit *hit = (volley_hit *)query->results + index;
    volley_hit_detail *detail = query->items ? (volley_hit_detail *)query->items + index * query->capacity : NULL;
    if (trace)
        vl_write_hit(trace, &trace->best, end, hit, detail);
    else
        write_invalid(*(const volley_vec3 *)((const char *)query->requests + index * query->request_size), hit, detail);
}

static bool begin_ray(run *run, const volley_ray *ray, bool any, trace *trace) {
    begin_trace(trace, run->state, &ray->filter, &run->stats, ray->start, ray->end, any);
    return move_is_valid(run->state, ray->start, ray->end, &ray->filter);
}

static bool begin_sweep(run *run, const volley_sweep *sweep, bool any, trace *trace, convex *mover) {
    begin_trace(trace, run->state, &sweep->filter, &run->stats, sweep->start, sweep->end, any);
    return move_is_valid(run->state, sweep->start, sweep->end, &sweep->filter) && !sweep->reserved &&
           vl_set_mover(&trace->search, &sweep->volume, sweep->skin, mover);
}

static NEVER_INLINE void trace_singly(run *run, const volley_query *query, uint32_t index) {
    trace trace;
    convex mover;
    bool any = is_any_hit(query),
         valid = is_of_rays(query)
                     ? begin_ray(run, (const volley_ray *)query->requests + index, any, &trace)
                     : begin_sweep(run, (const volley_sweep *)query->requests + index, any, &trace, &mover);
    if (valid && trace.search.filter->target_entity)
        vl_bound_by_target(&trace);
    if (valid)
        vl_search_world(&trace.search);
    if (any)
        ((uint8_t *)query->results)[index] = !valid                               ? VOLLEY_INVALID
                                             : trace.best.outcome == VOLLEY_CLEAR ? VOLLEY_CLEAR
                                                                                  : VOLLEY_HIT;
    else
        write_closest(query, index, valid ? &trace : NULL,
                      is_of_rays(query) ? ((const volley_ray *)query->requests)[index].end
                                        : ((const volley_sweep *)query->requests)[index].end);
}

static void begin_group(group *self, run *run, const volley_query *query, uint32_t count, trace *traces,
                        outline *outlines) {
    self->run = run;
    self->count = count;
    self->any = is_any_hit(query);
    self->aimed_at_world = false;
    self->traces = traces;
    self->outlines = outlines;
    self->open = self->begun = self->plain = self->unbounded = self->blocked = self->common_mask = 0;
}

// Applies the parts of a filter that come before the search.
static void apply_filter(group *self, uint32_t walk) {
    trace *trace = group_trace(self, walk);
    const volley_filter *filter = trace->search.filter;
    if (filter->target_entity)
        vl_bound_by_target(trace);

    if (filter->flags & VOLLEY_ONLY_LISTED)
        vl_search_world(&trace->search);
    if (trace->search.t_max < 0 || (filter->flags & VOLLEY_ONLY_LISTED))
        self->open &= ~(1ull << walk);
    group_sync(self, walk);
}

static void try_occluders(group *self, const uint64_t *keys, uint64_t sector_keyed) {
    statistics *stats = &self->run->stats;
    // What blocks a ray well short of its target saves finding the target.
    FOR_EACH_BIT (walk, self->unbounded) {
        self->wave.traversal_rays[walk].t_max = max_f(vl_time_before_target(self->run->state, self->rays[walk]), 0);
    }
    uint64_t looked_up = self->open, tried = vl_group_recall(self, keys), blocked = self->blocked & tried;
    vl_group_remember(self, keys, blocked);
    stats->occluder_tries += count_bits(tried);
    stats->occluder_hits += count_bits(blocked);
    stats->sector_tries += count_bits(looked_up & sector_keyed);
    stats->sector_hits += count_bits(blocked & sector_keyed);
}

// `keys` is null if none of the traces has one.
static void search_group(group *self, const uint64_t *keys) {
    FOR_EACH_BIT (walk, self->unbounded & self->open) {
        group_bound(self, (uint32_t)walk);
    }
    uint64_t searched = self->open;
    if (self->run->state->kernels->wave_round) {
        vl_group_search(self);
    } else {
        FOR_EACH_BIT (walk, searched) {
            vl_search_world(&group_trace(self, (uint32_t)walk)->search);
            group_sync(self, (uint32_t)walk);
        }
    }
    if (keys)
        vl_group_remember(self, keys, searched & self->blocked);
}

static void write_outcomes(const group *self, const volley_query *query, const uint32_t *indices, uint64_t valid) {
    uint8_t *outcomes = query->results;
    uint64_t blocked = self->blocked;
    for (uint32_t walk = 0; walk < self->count; walk++)
        outcomes[indices[walk]] = (uint8_t)(VOLLEY_CLEAR + (blocked >> walk & 1));
    FOR_EACH_BIT (walk, first_bits(self->count) & ~valid) {
        outcomes[indices[walk]] = VOLLEY_INVALID;
    }
}

// Probes in the world's frame serve the level's shapes too, so they take the slack of the largest.
static float world_slack(const snapshot *state) {
    float reach = 0;
    for (uint32_t which = 0; which < BVH_COUNT; which++) {
        aabb box = vl_bvh_bounds(state, which);
        for (int axis = 0; axis < 3 && state->object_counts[which]; axis++)
            reach = max_f(reach, max_f(-box.min[axis], box.max[axis]));
    }
    return 0x1p-24f * reach;
}

static uint64_t load_rays(group *self) {
    const snapshot *state = self->run->state;
    uint64_t valid = 0, all = first_bits(self->count);
    if (state->kernels->prepare_rays) {
        ray_verdict verdict =
            state->kernels->prepare_rays(self->rays, self->count, world_slack(state), self->wave.traversal_rays);
        valid = verdict.valid & all;
        self->plain = verdict.plain & all;
        self->unbounded = self->plain & valid & ~verdict.untargeted;
        self->common_mask = verdict.common_mask;
        self->aimed_at_world = true;
    }
    FOR_EACH_BIT (walk, all & ~self->plain) {
        const volley_ray *ray = self->rays[walk];
        valid = (valid & ~(1ull << walk)) | (uint64_t)move_is_valid(state, ray->start, ray->end, &ray->filter) << walk;
    }
    self->open = valid;
    FOR_EACH_BIT (walk, valid & ~self->plain) {
        apply_filter(self, (uint32_t)walk);
    }
    return valid;
}

static void write_hits(const group *self, const volley_query *query, const uint32_t *indices, uint64_t valid) {
    uint64_t hits = 0;
    for (uint32_t walk = 0; !query->items && walk < self->count; walk++)
        hits |= (uint64_t)(self->traces[walk].best.outcome == VOLLEY_HIT) << walk;
    vl_write_ray_hits(self->traces, self->rays, hits & valid, indices, query->results);
    FOR_EACH_BIT (walk, first_bits(self->count) & ~(hits & valid)) {
        write_closest(query, indices[walk], valid >> walk & 1 ? &self->traces[walk] : NULL, self->rays[walk]->end);
    }
}

// With `waiting` it tries the remembered occluders, and if that leaves the wave thin, leaves the rest there.
static NEVER_INLINE void trace_rays(run *run, const volley_query *query, const uint32_t *indices, uint32_t count,
                                    leftovers *waiting) {
    group self;
    trace traces[WAVE];
    uint64_t keys[WAVE], any_key = 0, sector_keyed = 0;
    begin_group(&self, run, query, count, traces, NULL);
    for (uint32_t walk = 0; walk < WAVE; walk++)
        self.rays[walk] = (const volley_ray *)query->requests + indices[walk < count ? walk : 0];
    uint64_t valid = load_rays(&self);
    if (self.any && run->occluders)
        for (uint32_t walk = 0; walk < count; walk++)
            any_key |= keys[walk] = self.rays[walk]->key;
    if (self.any && run->occluders && run->sectors)
        for (uint32_t walk = 0; walk < count; walk++) {
            sector_keyed |= (uint64_t)!keys[walk] << walk;
            any_key |= keys[walk] = occluder_key(run, keys[walk], self.rays[walk]->start, self.rays[walk]->end);
        }
    for (uint32_t walk = 0; walk < count && !self.any; walk++)
        (void)group_trace(&self, walk);
    if (any_key && waiting)
        try_occluders(&self, keys, sector_keyed);
    if (any_key && waiting && count == WAVE && count_bits(self.open) <= WAVE * 3 / 4) {
        FOR_EACH_BIT (walk, self.open) {
            waiting->indices[waiting->count++] = indices[walk];
        }
    } else {
        search_group(&self, any_key ? keys : NULL);
    }
    if (self.any)
        write_outcomes(&self, query, indices, valid);
    else
        write_hits(&self, query, indices, valid);
}

static NEVER_INLINE void trace_sweeps(run *run, const volley_query *query, const uint32_t *indices, uint32_t count) {
    const volley_sweep *sweeps = query->requests;
    group self;
    trace traces[SWEEP_GROUP];
    convex movers[SWEEP_GROUP];
    outline outlines[SWEEP_GROUP];
    uint64_t keys[SWEEP_GROUP], any_key = 0, sector_keyed = 0;
    begin_group(&self, run, query, count, traces, outlines);
    self.begun = UINT64_MAX;
    uint64_t valid = 0;
    for (uint32_t walk = 0; walk < count; walk++) {
        const volley_sweep *sweep = &sweeps[indices[walk]];
        keys[walk] = self.any && run->occluders ? occluder_key(run, sweep->key, sweep->start, sweep->end) : 0;
        any_key |= keys[walk];
        sector_keyed |= (uint64_t)(keys[walk] != sweep->key) << walk;
        if (!begin_sweep(run, sweep, self.any, &traces[walk], &movers[walk]))
            continue;
        valid |= 1ull << walk;
        self.open |= 1ull << walk;
        if (sweep->filter.flags | sweep->filter.target_entity)
            apply_filter(&self, walk);
    }
    if (any_key)
        try_occluders(&self, keys, sector_keyed);
    search_group(&self, any_key ? keys : NULL);
    if (self.any)
        write_outcomes(&self, query, indices, valid);
    for (uint32_t walk = 0; walk < count && !self.any; walk++)
        write_closest(query, indices[walk], valid >> walk & 1 ? &traces[walk] : NULL, sweeps[indices[walk]].end);
}

void vl_trace_leftovers(run *run, const volley_query *query, leftovers *waiting) {
    uint32_t count = (uint32_t)min_size(waiting->count, WAVE);
    waiting->count -= count;
    trace_rays(run, query, waiting->indices + waiting->count, count, NULL);
}

void vl_trace_group(run *run, const volley_query *query, const uint32_t *indices, uint32_t count, leftovers *waiting) {
    if (waiting->count >= WAVE)
        vl_trace_leftovers(run, query, waiting);
    if (count < LEAST_WAVE)
        for (uint32_t i = 0; i < count; i++)
            trace_singly(run, query, indices[i]);
    else if (is_of_rays(query))
        trace_rays(run, query, indices, count, waiting);
    else
        for (uint32_t first = 0; first < count; first += SWEEP_GROUP)
            trace_sweeps(run, query, indices + first, (uint32_t)min_size(count - first, SWEEP_GROUP));
}
