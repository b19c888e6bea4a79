// Runs a replay's step again, and compares its answers with the captured ones, bit by bit.
#include "capture/replay.h"
#include "core/sized.h"
#include "sight/sight.h"

static bool answers_differ(const volley_query *then, const volley_query *now, size_t index) {
    return outcome_at(then, index) != VOLLEY_NOT_REACHED &&
           (memcmp(result_at(then, index), result_at(now, index), then->result_size) != 0 ||
            (then->items &&
             memcmp(items_at(then, index), items_at(now, index), vl_item_count(then, index) * then->item_size) != 0));
}

static volley_status run_query(volley_replay *self, volley_difference *found) {
    volley_query again = self->query;
    TRY(replay_reserve(self, &self->new_results, again.count, again.result_size));
    if (again.capacity)
        TRY(replay_reserve(self, &self->new_items, again.count, again.capacity * again.item_size));
    again.results = self->new_results.data;
    again.items = self->new_items.data;
    TRY(self->in_batch ? volley_batch_run(self->batch, self->step.view, &again, 1)
                       : volley_run(self->step.view, &again));
    for (size_t i = 0; i < again.count; i++)
        if (answers_differ(&self->query, &again, i) && !found->count++)
            found->request = i;
    return VOLLEY_OK;
}

// An answer that has aged came from an earlier view. Where the call was partial, only what it did see is certain.
static bool sightings_differ(const volley_replay *self, const volley_sight_results *now, size_t then_place,
                             size_t now_place) {
    const volley_grade *grade = self->grades ? &self->grades[then_place] : NULL;
    uint32_t points = self->step.seen[then_place].points,
             points_now = now_place < now->seen_count ? now->seen[now_place].points : 0;
    if (grade && grade->age)
        return false;
    if (points != points_now)
        return !self->is_partial || (points & ~points_now);
    return grade && points && now->grades &&
           memcmp((const char *)grade, (const char *)&now->grades[now_place], offsetof(volley_grade, age)) != 0;
}

// Observers who sat out keep the pairs that are restored.
static volley_status run_sight(volley_replay *self, volley_difference *found) {
    const volley_step *then = &self->step;
    TRY(volley_sight_restore(self->sight, then->seen, then->seen_count));
    TRY(volley_sight_update(self->sight, then->view, then->sight));
    volley_sight_results now = vl_sight_results(self->sight);
    for (size_t i = 0, j = 0; i < then->seen_count || j < now.seen_count;) {
        bool was_seen =
                 j == now.seen_count || (i < then->seen_count && pair_key(&then->seen[i]) <= pair_key(&now.seen[j])),
             is_seen = j < now.seen_count && (!was_seen || pair_key(&then->seen[i]) == pair_key(&now.seen[j]));
        const volley_sighting *pair = was_seen ? &then->seen[i] : &now.seen[j];
        if ((was_seen ? sightings_differ(self, &now, i, is_seen ? j : SIZE_MAX) : !self->is_partial) &&
            !found->count++) {
            found->observer = pair->observer;
            found->target = pair->target;
        }
        i += was_seen;
        j += is_seen;
    }
    return VOLLEY_OK;
}

volley_status volley_replay_run(volley_replay *replay, volley_difference *difference) {
    if (!replay)
        return VOLLEY_ERROR_NULL_ARGUMENT;
    TRY(check_output(SIZED(volley_difference), difference));
    volley_difference found = {0};
    if (replay->step.view && replay->step.kind != VOLLEY_STEP_COMMIT)
        TRY((replay->step.kind == VOLLEY_STEP_QUERY ? run_query : run_sight)(replay, &found));
    return vl_write_sized(difference, &found, SIZED(volley_difference));
}
