#include "contest.h"
#include "referee.h"
#include "statistics.h"

#include <stdlib.h>
#include <string.h>

enum { SAMPLED_FRAMES = 4 };

static bool is_wanted(const contest_rules *rules, const engine *mode) {
    for (size_t i = 0; i < rules->engine_name_count; i++)
        if (is_mode_of(rules->engine_names[i], mode))
            return true;
    return rules->engine_name_count == 0 || strcmp(mode->name, "volley") == 0;
}

static void enlist(contest *self, const contest_rules *rules, const workload *work) {
    for (const engine *const *family = engine_families; *family; family++)
        for (const engine *each = *family; each->name; each++) {
            if (!is_wanted(rules, each))
                continue;
            void *state = each->create(each->mode, work, &rules->settings);
            if (state && self->count == MAX_ENGINES)
                fail("more than %d engines do %s", MAX_ENGINES, work->spec.name);
            if (state)
                self->contenders[self->count++] =
                    (contender){each->name, each, state,
                                .frame_times = allocate((size_t)MAX_PASSES * work->spec.frame_count, sizeof(double))};
        }
}

typedef struct dispute {
    bool by_peer, by_variant;
} dispute;

// Volley's variants must give its very bits. A peer only has to come within the tolerance.
static dispute compare_answers(contest *self, const workload *work, uint32_t frame, uint32_t index, answer ours) {
    dispute raised = {false, false};
    self->contenders->found += ours.found != 0;
    for (contender *other = self->contenders + 1; other < self->contenders + self->count; other++) {
        answer theirs = other->engine->answer_of(other->state, index);
        other->found += theirs.found != 0;
        if (ours.found == theirs.found && ours.fraction == theirs.fraction)
            continue;
        bool is_variant = is_volley(other->name),
             agree = !is_variant && answers_agree(work, answer_segment(work, frame, index), ours, theirs);
        other->differences += !agree;
        raised.by_peer |= !agree && !is_variant;
        raised.by_variant |= is_variant;
    }
    return raised;
}

// An untimed pass, which also warms up. Besides the disputed answers, the referee sees a blocked one and a clear one
// from each of the first frames, so that it has work in a build with no peers.
static void check_answers(contest *self, const contest_rules *rules, const workload *work) {
    double seconds_left = rules->quick ? 3 : 20;
    uint64_t unjudged = 0;
    for (size_t i = 0; i < self->count; i++)
        self->contenders[i].engine->rewind(self->contenders[i].state);
    for (uint32_t frame = 0; frame < work->spec.frame_count; frame++) {
        bool sampled[2] = {frame >= SAMPLED_FRAMES, frame >= SAMPLED_FRAMES};
        for (size_t i = 0; i < self->count; i++)
            self->contenders[i].engine->run_frame(self->contenders[i].state, frame);
        for (uint32_t index = 0; index < work->answer_count; index++) {
            answer ours = self->contenders->engine->answer_of(self->contenders->state, index);
            dispute raised = compare_answers(self, work, frame, index, ours);
            bool wrong = raised.by_variant, is_due = raised.by_peer || !sampled[ours.found != 0];
            sampled[ours.found != 0] = true;
            unjudged += is_due && seconds_left <= 0;
            if (is_due && !wrong && seconds_left > 0) {
                double began = seconds_now();
                wrong = !answer_is_right(work, frame, index, ours);
                seconds_left -= seconds_now() - began;
            }
            if (wrong)
                warn("%s, %s: Volley is wrong in frame %u, request %u", work->level->name, work->spec.name, frame,
                     index);
            self->wrong += wrong;
        }
    }
    if (unjudged)
        warn("%s, %s: there was no time for the brute force to judge %llu disputed answers", work->level->name,
             work->spec.name, (unsigned long long)unjudged);
}

static void summarise(contender *each, size_t passes, size_t frames) {
    each->median = quantile(each->frame_times, passes * frames, 0.5);
    each->p99 = quantile(each->frame_times, passes * frames, 0.99);
    each->mean = quantile(each->pass_means, passes, 0.5);
}

static void time_passes(contest *self, const contest_rules *rules, const workload *work) {
    size_t frames = work->spec.frame_count, passes = 0, most = rules->passes ? rules->passes : MAX_PASSES;
    size_t least = rules->passes ? rules->passes : rules->quick ? 1 : 3;
    contender *end = self->contenders + self->count;
    for (double deadline = seconds_now() + (rules->quick ? 1 : 4);
         passes < most && (passes < least || seconds_now() < deadline); passes++)
        for (contender *each = self->contenders; each < end; each++)
            each->pass_means[passes] = time_pass(work, each->engine, each->state, each->frame_times + passes * frames);
    for (contender *each = self->contenders; each < end; each++)
        summarise(each, passes, frames);
}

void contest_run(contest *self, const contest_rules *rules, const workload *work) {
    *self = (contest){.answer_count = (uint64_t)work->answer_count * work->spec.frame_count};
    enlist(self, rules, work);
    check_answers(self, rules, work);
    time_passes(self, rules, work);
    for (contender *each = self->contenders; each < self->contenders + self->count; each++) {
        each->engine->destroy(each->state);
        free(each->frame_times);
    }
}

// A build is one frame, so a pass's mean is that frame's time.
void contest_build(contest *self, const contest_rules *rules, const level *level) {
    *self = (contest){{{.name = "volley"}, {.name = "volley-fast"}, {.name = "embree-high"}, {.name = "embree-medium"}},
                      .count = 2};
    size_t passes = rules->passes ? rules->passes : rules->quick ? 3 : MAX_PASSES;
    for (size_t pass = 0; pass < passes; pass++) {
        build_cost costs[4] = {volley_build_cost(level, VOLLEY_BUILD_DEFAULT),
                               volley_build_cost(level, VOLLEY_BUILD_FAST)};
#ifdef HAS_EMBREE
        costs[2] = embree_build_cost(level, &rules->settings, true);
        costs[3] = embree_build_cost(level, &rules->settings, false);
        self->count = 4;
#endif
        for (size_t i = 0; i < self->count; i++) {
            self->contenders[i].pass_means[pass] = 1e6 * costs[i].seconds;
            self->contenders[i].bytes = costs[i].bytes;
        }
    }
    for (contender *each = self->contenders; each < self->contenders + self->count; each++) {
        each->frame_times = each->pass_means;
        summarise(each, passes, 1);
    }
}
