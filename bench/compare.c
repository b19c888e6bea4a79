// volley-bench compare: every engine runs the same frames in one process, pass by pass in turn, so that the machine's
// moods fall on all of them alike.
#include "commands.h"
#include "referee.h"
#include "support/output.h"
#include "support/text.h"
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_ENGINES = 16, MAX_PASSES = 15, MAX_WORKLOADS = 16 };

typedef struct comparison {
    settings settings;
    bool quick, csv;
    uint64_t seed, requests;
    const char *engine_names[MAX_REPEATS];
    size_t engine_name_count;
    FILE *to;
    uint64_t wrong;
    double log_ratios[MAX_WORKLOADS];
    int ratio_counts[MAX_WORKLOADS];
} comparison;

typedef struct contender {
    const char *name;
    const engine *engine;
    void *state;
    double *frame_times, pass_means[MAX_PASSES];
    double median, p99, mean; // Microseconds a frame
    uint64_t differences;
    size_t bytes;
} contender;

static bool is_volley(const contender *contender) {
    return strncmp(contender->name, "volley", 6) == 0;
}

static bool is_listed(const char *const *names, size_t count, const char *name) {
    for (size_t i = 0; i < count; i++)
        if (strcmp(names[i], name) == 0)
            return true;
    return count == 0;
}

static size_t enlist(const comparison *self, const workload *work, contender *contenders) {
    size_t count = 0;
    for (const engine *const *family = engine_families; *family; family++)
        for (const engine *each = *family; each->name; each++) {
            void *state = each == volley_engines || is_listed(self->engine_names, self->engine_name_count, each->name)
                              ? each->create(each->mode, work, &self->settings)
                              : NULL;
            if (state)
                contenders[count++] =
                    (contender){each->name, each, state,
                                .frame_times = allocate((size_t)MAX_PASSES * work->spec.frame_count, sizeof(double))};
        }
    return count;
}

// An untimed pass, which also warms up. Besides the disputed answers, the referee sees the first of each frame.
static void check_answers(comparison *self, const workload *work, contender *contenders, size_t count) {
    if (!count)
        return;
    double deadline = seconds_now() + (self->quick ? 3 : 20);
    uint64_t unjudged = 0;
    for (size_t i = 0; i < count; i++)
        contenders[i].engine->rewind(contenders[i].state);
    for (uint32_t frame = 0; frame < work->spec.frame_count; frame++) {
        for (size_t i = 0; i < count; i++)
            contenders[i].engine->run_frame(contenders[i].state, frame);
        for (uint32_t request = 0; request < work->spec.request_count; request++) {
            answer ours = contenders->engine->answer_of(contenders->state, request);
            bool disputed = request == 0 && frame < 4, wrong = false;
            for (contender *other = contenders + 1; other < contenders + count; other++) {
                answer theirs = other->engine->answer_of(other->state, request);
                bool agree = is_volley(other) ? ours.found == theirs.found && ours.fraction == theirs.fraction
                                              : answers_agree(work, frame_segments(work, frame)[request], ours, theirs);
                other->differences += !agree;
                disputed |= !agree;
                wrong |= !agree && is_volley(other);
            }
            unjudged += disputed && seconds_now() > deadline;
            if (wrong || (disputed && seconds_now() <= deadline && !answer_is_right(work, frame, request, ours))) {
                warn("%s, %s: Volley is wrong in frame %u, request %u", work->level->name, work->spec.name, frame,
                     request);
                self->wrong++;
            }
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

static void time_passes(const comparison *self, const workload *work, contender *contenders, size_t count) {
    size_t frames = work->spec.frame_count, passes = 0;
    for (double deadline = seconds_now() + (self->quick ? 1 : 4);
         passes < MAX_PASSES && (passes < (self->quick ? 1u : 3u) || seconds_now() < deadline); passes++)
        for (contender *each = contenders; each < contenders + count; each++)
            each->pass_means[passes] = time_pass(work, each->engine, each->state, each->frame_times + passes * frames);
    for (contender *each = contenders; each < contenders + count; each++)
        summarise(each, passes, frames);
}

static void report(comparison *self, const level *level, const char *workload_name, size_t number,
                   const contender *contenders, size_t count) {
    const contender *fastest = NULL;
    for (const contender *each = contenders; each < contenders + count; each++)
        if (!is_volley(each) && (!fastest || each->mean < fastest->mean))
            fastest = each;
    text name = {0};
    text_cell(&name, level->name, strlen(level->name));
    for (const contender *each = contenders; each < contenders + count; each++) {
        char ratio[32] = "", bytes[32] = "";
        if (fastest)
            (void)snprintf(ratio, sizeof ratio, "%.2f", fastest->mean / each->mean);
        if (each->bytes)
            (void)snprintf(bytes, sizeof bytes, "%.1f", (double)each->bytes / (double)level->triangle_count);
        (void)fprintf(self->to,
                      self->csv ? "%.*s,%s,%s,%u,%.1f,%.1f,%.1f,%s,%llu,%s\n"
                                : "%-12.*s %-15s %-19s %7u %10.1f %10.1f %10.1f %7s %7llu %7s\n",
                      (int)name.length, name.data, workload_name, each->name, self->settings.threads, each->median,
                      each->p99, each->mean, ratio, (unsigned long long)each->differences, bytes);
    }
    (void)fflush(self->to);
    free(name.data);
    if (fastest) {
        self->log_ratios[number] += log(fastest->mean / contenders->mean);
        self->ratio_counts[number]++;
    }
}

static void compare_workload(comparison *self, const level *level, const workload_spec *standard) {
    workload_spec spec = *standard;
    workload work;
    contender contenders[MAX_ENGINES];
    if (self->requests) {
        spec.frame_count = self->requests > spec.request_count && spec.frame_count > 12 ? 12 : spec.frame_count;
        spec.request_count = (uint32_t)self->requests;
    }
    if (self->quick && !spec.box_count && spec.pattern != PATTERN_SIGHT)
        spec.frame_count = (spec.frame_count + 3) / 4;
    workload_create(&work, &spec, level, self->seed);
    size_t count = enlist(self, &work, contenders);
    check_answers(self, &work, contenders, count);
    time_passes(self, &work, contenders, count);
    report(self, level, spec.name, (size_t)(standard - workload_specs), contenders, count);
    for (size_t i = 0; i < count; i++) {
        contenders[i].engine->destroy(contenders[i].state);
        free(contenders[i].frame_times);
    }
    workload_destroy(&work);
}

static void compare_builds(comparison *self, const level *level) {
    double times[3][MAX_PASSES];
    contender contenders[3] = {{"volley", .frame_times = times[0]},
                               {"embree-high", .frame_times = times[1]},
                               {"embree-medium", .frame_times = times[2]}};
    size_t count = 1, passes = self->quick ? 3 : MAX_PASSES;
    for (size_t pass = 0; pass < passes; pass++) {
        build_cost costs[3] = {volley_build_cost(level)};
#ifdef HAS_EMBREE
        costs[1] = embree_build_cost(level, &self->settings, true);
        costs[2] = embree_build_cost(level, &self->settings, false);
        count = 3;
#endif
        for (size_t i = 0; i < count; i++) {
            times[i][pass] = contenders[i].pass_means[pass] = 1e6 * costs[i].seconds;
            contenders[i].bytes = costs[i].bytes;
        }
    }
    for (size_t i = 0; i < count; i++)
        summarise(&contenders[i], passes, 1);
    report(self, level, "build", MAX_WORKLOADS - 1, contenders, count);
}

static void compare_level(comparison *self, const char *path, bool is_city, const char *const *names,
                          size_t name_count) {
    level level = {.corners = NULL};
    for (const workload_spec *spec = workload_specs;; spec++) {
        const char *name = spec->name ? spec->name : "build";
        if (is_listed(names, name_count, name) && is_city == (strcmp(name, "city") == 0)) {
            if (!level.corners)
                level_open(&level, path);
            if (spec->name)
                compare_workload(self, &level, spec);
            else
                compare_builds(self, &level);
        }
        if (!spec->name)
            break;
    }
    if (level.corners)
        level_close(&level);
}

static int run(const command *command, int argc, char **argv) {
    comparison self = {.quick = false};
    const char *names[MAX_REPEATS], *threads = NULL, *isa = NULL, *seed = NULL, *requests = NULL, *output = NULL;
    size_t name_count = 0;
    const option options[] = {{"--workload", .value = names, .count = &name_count},
                              {"--engine", .value = self.engine_names, .count = &self.engine_name_count},
                              {"--threads", .value = &threads},
                              {"--isa", .value = &isa},
                              {"--seed", .value = &seed},
                              {"--requests", .value = &requests},
                              {"--quick", .flag = &self.quick},
                              {"--csv", .flag = &self.csv},
                              {"-o", .value = &output},
                              {0}};
    int level_count = parse_arguments(command, argc, argv, options, NULL, 0, argc);
    self.settings =
        (settings){(uint32_t)whole_option("--threads", threads, 1, 1, 1024), isa_option(isa), VOLLEY_PIN_NONE, 0};
    self.seed = whole_option("--seed", seed, 1, 0, UINT64_MAX);
    self.requests = whole_option("--requests", requests, 0, 1, 1 << 20);
    for (size_t i = 0; i < name_count; i++) {
        const workload_spec *spec = workload_specs;
        while (spec->name && strcmp(spec->name, names[i]) != 0)
            spec++;
        if (!spec->name && strcmp(names[i], "build") != 0)
            fail_usage("unknown workload '%s'", names[i]);
    }
    self.to = output_open(output);
    (void)fprintf(
        self.to, self.csv ? "%s,%s,%s,%s,%s,%s,%s,%s,%s,%s\n" : "%-12s %-15s %-19s %7s %10s %10s %10s %7s %7s %7s\n",
        "level", "workload", "engine", "threads", "median_us", "p99_us", "mean_us", "ratio", "differ", "bytes");
    for (int i = 0; i < (level_count ? level_count : 1); i++)
        compare_level(&self, level_count ? argv[i] : "town", false, names, name_count);
    compare_level(&self, "city", true, names, name_count);
    for (size_t i = 0, shown = 0; !self.csv && i < MAX_WORKLOADS; i++)
        if (self.ratio_counts[i])
            (void)fprintf(self.to, "%s  %-15s %.2fx\n",
                          shown++ ? "" : "\nVolley against the fastest peer, geometric mean over the levels:\n",
                          i == MAX_WORKLOADS - 1 ? "build" : workload_specs[i].name,
                          exp(self.log_ratios[i] / self.ratio_counts[i]));
    output_close();
    if (self.wrong)
        fail("%llu of Volley's answers are wrong", (unsigned long long)self.wrong);
    return 0;
}

const command compare_command = {
    "compare", "Run Volley and its peers on the same workloads, and check their answers",
    "Usage: volley-bench compare [LEVEL...] [OPTIONS]\n\n"
    "A LEVEL is a file, whose solid parts are cut into triangles, or town for a generated one, which is the "
    "default.\n\n"
    "  --workload NAME  May be repeated. Default: all of sight, sight-slow, random-any, random-closest,\n"
    "                   box-long, sphere-long, capsule-long, box-short, sphere-short, capsule-short,\n"
    "                   crowd, near, build, and city, which needs no LEVEL\n"
    "  --engine NAME    May be repeated: run only these beside volley\n"
    "  --threads N      Default: 1\n"
    "  --isa NAME       Hold Volley, and Embree where it can be, to an instruction set\n"
    "  --requests N     A frame's requests, in place of the workload's own\n"
    "  --seed N         Default: 1\n"
    "  --quick          Fewer frames and passes\n"
    "  --csv, -o FILE\n\n"
    "Times are microseconds a frame. mean_us is the median over passes of a pass's mean, so it counts cold\n"
    "frames. ratio is the fastest peer's mean_us over the engine's. differ counts answers unlike Volley's.\n"
    "bytes is a built level's memory for each triangle.\n\n"
    "Example:\n  volley-bench compare --workload sight --quick\n",
    run};
