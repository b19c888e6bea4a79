// The values of a floor plan's heat map.
#include "picture/plan.h"
#include "support/output.h"
#include "support/workers.h"
#include <stdlib.h>

// Exposure is to so many watchers, spread evenly over the floor. Cost is the mean of rays in so many directions.
enum { WATCHERS = 96, COST_RAYS = 8, PAIRS_AT_ONCE = 1 << 20 };

typedef struct spots {
    volley_vec3 *feet;
    float **values;
    size_t count;
} spots;

static size_t square_count(const plan *self) {
    return (size_t)squares_across(self) * ((self->floors.height + HEAT_CELLS - 1) / HEAT_CELLS);
}

// The square's first cell that has a floor. Its z is NAN if none has.
static volley_vec3 feet_in(const plan *self, const storey *within, size_t square) {
    volley_vec3 feet = {0, 0, NAN};
    for (uint32_t i = 0; i < HEAT_CELLS * HEAT_CELLS && isnan(feet.z); i++) {
        uint32_t x = (uint32_t)(square % squares_across(self)) * HEAT_CELLS + i % HEAT_CELLS,
                 y = (uint32_t)(square / squares_across(self)) * HEAT_CELLS + i / HEAT_CELLS;
        feet = floors_point(&self->floors, x, y, storey_floor(self, within, x, y));
    }
    return feet;
}

static spots list_spots(plan *self) {
    size_t squares = square_count(self);
    spots all = {allocate(squares * self->storey_count, sizeof *all.feet),
                 allocate(squares * self->storey_count, sizeof(float *))};
    for (storey *each = self->storeys; each < self->storeys + self->storey_count; each++) {
        each->values = allocate(squares, sizeof *each->values);
        for (size_t square = 0; square < squares; square++) {
            all.feet[all.count] = feet_in(self, each, square);
            all.values[all.count] = &each->values[square];
            each->values[square] = isnan(all.feet[all.count].z) ? NAN : 0;
            all.count += isnan(each->values[square]) ? 0 : 1;
        }
    }
    return all;
}

static volley_vec3 eye_above(const plan *self, volley_vec3 feet) {
    return (volley_vec3){feet.x, feet.y, feet.z + EYE_LEVEL * self->floors.person};
}

// Each observer who sees a spot adds `weight`. The same ids stand for the next spots, so their occluders are cached.
static void add_sightings(const plan *self, const spots *all, const volley_observer *observers, size_t count,
                          float weight) {
    volley_workers_desc workers = program_workers(self->session.threads);
    volley_sight *sight;
    require(volley_sight_create(&(volley_batch_desc){.size = sizeof(volley_batch_desc), .workers = &workers}, &sight),
            "sight");
    size_t group = count < 256 ? 64 : PAIRS_AT_ONCE / 64 / count + 1, rounds = (all->count + group - 1) / group;
    volley_target *targets = allocate(group, sizeof *targets);
    volley_vec3 *eyes = allocate(group, sizeof *eyes);
    for (size_t round = 0; round < rounds; round++) {
        uint32_t taken = 0;
        for (size_t spot = round; spot < all->count; spot += rounds, taken++) {
            eyes[taken] = eye_above(self, all->feet[spot]);
            targets[taken] = (volley_target){.id = taken, .point_count = 1, .points = &eyes[taken]};
        }
        volley_sight_frame frame = volley_sight_frame_of(observers, count, targets, taken);
        volley_sight_results results = {.size = sizeof results};
        require(volley_sight_update(sight, self->session.view, &frame), "sight");
        require(volley_sight_get_results(sight, &results), "sight");
        for (size_t i = 0; i < results.seen_count; i++)
            *all->values[round + results.seen[i].target * rounds] += weight;
        if (!round && results.invalid_count)
            warn("warning: %zu observers are invalid: they hold nan, inf, a negative size or a number past 1e9",
                 results.invalid_count);
    }
    free(targets);
    free(eyes);
    volley_sight_destroy(sight);
}

static float cost_at(const plan *self, volley_vec3 eye, float reach) {
    uint64_t work = 0;
    for (int i = 0; i < COST_RAYS; i++) {
        float angle = 0.2f + 2 * (float)M_PI * (float)i / COST_RAYS;
        volley_sweep ray = {eye, vec3_plus(eye, (volley_vec3){cosf(angle), sinf(angle), 0}, reach), 0,
                            filter_for_mask(self->session.mask)};
        volley_account account = {.size = sizeof account};
        require(volley_explain(self->session.view, &ray, sizeof ray, &account, NULL, 0, 0), "explaining");
        work += account.nodes + account.narrow_tests;
    }
    return (float)work / COST_RAYS;
}

static float area_at(const plan *self, volley_vec3 eye) {
    volley_area area;
    require(volley_areas_locate(volley_scene_areas(self->session.scene), 1, VOLLEY_REPEAT(&eye), &area), "locating");
    return area.index == VOLLEY_NO_AREA ? -1 : (float)area.index;
}

void plan_measure(plan *self) {
    spots all = list_spots(self);
    if (self->heat == HEAT_SEEN) {
        add_sightings(self, &all, self->observers, self->observer_count, 1);
    } else if (self->heat == HEAT_EXPOSURE) {
        volley_observer watchers[WATCHERS];
        for (uint32_t i = 0; i < WATCHERS && all.count; i++)
            watchers[i] = (volley_observer){
                i, .eye = eye_above(self, all.feet[(size_t)(fmod(0.5 + 0.6180339887 * i, 1) * (double)all.count)]),
                .mask = self->session.mask};
        add_sightings(self, &all, watchers, WATCHERS, 100.0f / WATCHERS);
    } else {
        float reach = vec3_distance(self->floors.bounds.min, self->floors.bounds.max);
#pragma omp parallel for schedule(dynamic, 256) num_threads((int)self->session.threads)
        for (size_t i = 0; i < all.count; i++)
            *all.values[i] = self->heat == HEAT_COST ? cost_at(self, eye_above(self, all.feet[i]), reach)
                                                     : area_at(self, eye_above(self, all.feet[i]));
    }
    self->highest_value = 1;
    for (size_t i = 0; i < all.count; i++)
        self->highest_value = fmaxf(self->highest_value, ceilf(*all.values[i] - 1e-3f));
    free(all.feet);
    free(all.values);
}

void plan_write_values(const plan *self, const char *path) {
    text row = {0};
    (void)fprintf(output_open(path), "x,y,z,%s\n",
                  (const char *const[]){"", "observers", "exposure_percent", "cost", "area"}[self->heat]);
    for (const storey *each = self->storeys; each < self->storeys + self->storey_count; each++)
        for (size_t square = 0; square < square_count(self); square++) {
            volley_vec3 feet = feet_in(self, each, square);
            const float cells[4] = {feet.x, feet.y, feet.z, roundf(each->values[square] * 1000) / 1000};
            row.length = 0;
            for (int i = 0; i < 4 && !isnan(feet.z); i++) {
                text_float(&row, cells[i]);
                text_char(&row, i < 3 ? ',' : '\n');
            }
            if (row.length)
                output_write(row.data, row.length);
        }
    output_close();
    free(row.data);
}
