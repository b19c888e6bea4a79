#include "classic.h"
#include "support/program.h"
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { DEPTH = 12, SECTORS = 1 << DEPTH };

typedef struct box {
    float min[3], max[3];
} box;

typedef struct model {
    volley_object object;
    box bounds;
    uint64_t stamp; // Of the last trace that came across it
    float entry_time;
} model;

typedef struct link {
    model *model;
    struct link *next;
} link;

// A full binary tree in an array: the children of i are 2i and 2i + 1, and the leaves are the sectors.
struct classic {
    const volley_view *view;
    volley_object level;
    model *models, **candidates;
    int axes[SECTORS];
    float planes[SECTORS];
    box cells[2 * SECTORS];
    link *lists[SECTORS];
    uint64_t stamp;
    uint32_t candidate_count;
};

typedef struct move {
    float start[3], inverse[3], extent[3];
    box bounds;
    float limit;
    bool uses_moving_bounds;
} move;

static box bounds_of(const volley_view *view, volley_object object) {
    volley_bounds bounds;
    require(volley_view_get_bounds(view, object, &bounds), "an object's bounds");
    return (box){{bounds.min.x, bounds.min.y, bounds.min.z}, {bounds.max.x, bounds.max.y, bounds.max.z}};
}

static void link_model(classic *self, size_t sector, model *linked) {
    if (sector >= SECTORS) {
        link *made = allocate(1, sizeof *made);
        *made = (link){linked, self->lists[sector - SECTORS]};
        self->lists[sector - SECTORS] = made;
        return;
    }
    if (linked->bounds.min[self->axes[sector]] <= self->planes[sector])
        link_model(self, 2 * sector, linked);
    if (linked->bounds.max[self->axes[sector]] >= self->planes[sector])
        link_model(self, 2 * sector + 1, linked);
}

classic *classic_create(const volley_view *view, volley_object level, const volley_object *objects, uint32_t count) {
    classic *self = allocate(1, sizeof *self);
    self->view = view;
    self->level = level;
    self->models = allocate(count, sizeof *self->models);
    self->candidates = allocate(count, sizeof(model *));
    volley_view_info info = {.size = sizeof info};
    require(volley_view_get_info(view, &info), "the world's bounds");
    self->cells[1] = (box){{info.bounds.min.x, info.bounds.min.y, info.bounds.min.z},
                           {info.bounds.max.x, info.bounds.max.y, info.bounds.max.z}};
    for (size_t i = 1; i < SECTORS; i++) {
        const box *cell = &self->cells[i];
        int axis = 0;
        for (int other = 1; other < 3; other++)
            axis = cell->max[other] - cell->min[other] > cell->max[axis] - cell->min[axis] ? other : axis;
        self->axes[i] = axis;
        self->cells[2 * i] = self->cells[2 * i + 1] = *cell;
        self->planes[i] = self->cells[2 * i].max[axis] = self->cells[2 * i + 1].min[axis] =
            (cell->min[axis] + cell->max[axis]) / 2;
    }
    for (uint32_t i = 0; i < count; i++) {
        self->models[i] = (model){objects[i], bounds_of(view, objects[i]), 0, 0};
        link_model(self, 1, &self->models[i]);
    }
    return self;
}

void classic_destroy(classic *self) {
    for (size_t sector = 0; sector < SECTORS; sector++)
        for (link *at = self->lists[sector], *next; at; at = next) {
            next = at->next;
            free(at);
        }
    free(self->models);
    free(self->candidates);
    free(self);
}

static bool is_crossed(const move *self, const box *bounds, float *entry_time) {
    float enter = 0, leave = self->limit;
    for (int axis = 0; axis < 3; axis++) {
        if (bounds->min[axis] > self->bounds.max[axis] || bounds->max[axis] < self->bounds.min[axis])
            return false;
    }
    for (int axis = 0; axis < 3 && self->uses_moving_bounds; axis++) {
        float a = (bounds->min[axis] - self->extent[axis] - self->start[axis]) * self->inverse[axis],
              b = (bounds->max[axis] + self->extent[axis] - self->start[axis]) * self->inverse[axis];
        float first = a < b ? a : b, last = a < b ? b : a;
        enter = enter > first ? enter : first;
        leave = leave < last ? leave : last;
    }
    *entry_time = enter;
    return enter <= leave;
}

static void gather(classic *self, size_t sector, const move *move) {
    float unused;
    if (move->uses_moving_bounds && !is_crossed(move, &self->cells[sector], &unused))
        return;
    if (sector < SECTORS) {
        if (move->bounds.min[self->axes[sector]] <= self->planes[sector])
            gather(self, 2 * sector, move);
        if (move->bounds.max[self->axes[sector]] >= self->planes[sector])
            gather(self, 2 * sector + 1, move);
        return;
    }
    for (link *at = self->lists[sector - SECTORS]; at; at = at->next) {
        if (at->model->stamp != self->stamp && is_crossed(move, &at->model->bounds, &at->model->entry_time))
            self->candidates[self->candidate_count++] = at->model;
        at->model->stamp = self->stamp;
    }
}

static void sort_candidates(classic *self) {
    for (uint32_t i = 1; i < self->candidate_count; i++)
        for (model **at = self->candidates + i; at > self->candidates && at[0]->entry_time < at[-1]->entry_time; at--) {
            model *swapped = at[0];
            at[0] = at[-1];
            at[-1] = swapped;
        }
}

// Traces `share` of the move against one object, and returns the fraction of the whole move, or infinity.
static float narrow_phase(const classic *self, const volley_sweep *sweep, const volley_object *object, float share) {
    volley_sweep part = *sweep;
    volley_vec3 from = sweep->start, to = sweep->end;
    if (share < 1)
        part.end = (volley_vec3){from.x + (to.x - from.x) * share, from.y + (to.y - from.y) * share,
                                 from.z + (to.z - from.z) * share};
    part.filter = (volley_filter){.flags = VOLLEY_ONLY_LISTED, .objects = object, .object_count = 1};
    volley_hit hit = volley_trace_sweep(self->view, &part);
    return hit.outcome == VOLLEY_CLEAR ? INFINITY : hit.fraction * share;
}

float classic_trace(classic *self, classic_stage stage, const volley_sweep *sweep, classic_counts *counts) {
    const float margin = 1.0f / 64;
    float best = narrow_phase(self, sweep, &self->level, 1), end[3];
    move move = {.limit = fminf(best, 1), .uses_moving_bounds = stage >= MOVING_BOUNDS};
    memcpy(move.start, &sweep->start, sizeof move.start);
    memcpy(end, &sweep->end, sizeof end);
    memcpy(move.extent, &sweep->volume.half_extents, sizeof move.extent);
    for (int axis = 0; axis < 3; axis++) {
        float by = end[axis] - move.start[axis], stop = move.start[axis] + by * move.limit;
        move.extent[axis] += margin;
        move.inverse[axis] = 1 / (by == 0 ? 1e-20f : by);
        move.bounds.min[axis] = fminf(move.start[axis], stop) - move.extent[axis];
        move.bounds.max[axis] = fmaxf(move.start[axis], stop) + move.extent[axis];
    }
    self->stamp++;
    self->candidate_count = 0;
    gather(self, 1, &move);
    if (stage >= EARLY_OUT)
        sort_candidates(self);
    counts->candidates += 1 + self->candidate_count;
    counts->narrow_tests++;
    for (uint32_t i = 0; i < self->candidate_count && !(stage >= EARLY_OUT && self->candidates[i]->entry_time > best);
         i++) {
        best = fminf(best, narrow_phase(self, sweep, &self->candidates[i]->object,
                                        stage >= SHORTENED_MOVE ? fminf(best, 1) : 1));
        counts->narrow_tests++;
    }
    return best <= 1 ? best : -1;
}
