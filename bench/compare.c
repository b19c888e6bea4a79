// volley-bench compare: runs each workload's contest on each level, and reports the ratios.
#include "commands.h"
#include "contest.h"
#include "support/captured.h"
#include "support/output.h"
#include "support/text.h"
#include <math.h>
#include <stdlib.h>
#include <string.h>

// Volley is set beside the fastest plain peer, and beside the fastest with a last-occluder cache.
enum { PLAIN, CACHED, RIVAL_KINDS };

typedef struct mean_ratio {
    double log_sum;
    int count;
} mean_ratio;

typedef struct comparison {
    contest_rules rules;
    level_options level_options;
    bool csv;
    uint64_t seed, requests, frames;
    const char *workload_names[MAX_REPEATS];
    size_t workload_name_count;
    FILE *to;
    uint64_t wrong;
    mean_ratio (*ratios)[RIVAL_KINDS]; // For each workload, and last for `build`
} comparison;

// The entry that ends the workloads stands for `build`.
static const char *name_of(const workload_spec *spec) {
    return spec->name ? spec->name : "build";
}

static const contender *fastest_rival(const contest *result, int kind) {
    const contender *fastest = NULL;
    for (const contender *each = result->contenders; each < result->contenders + result->count; each++)
        if (!is_volley(each->name) && is_cached_peer(each->name) == (kind == CACHED) &&
            (!fastest || each->mean < fastest->mean))
            fastest = each;
    return fastest;
}

static void report(comparison *self, const level *level, const workload_spec *spec, const contest *result) {
    const contender *rivals[RIVAL_KINDS] = {fastest_rival(result, PLAIN), fastest_rival(result, CACHED)};
    text name = {0};
    text_cell(&name, level->name, strlen(level->name));
    for (const contender *each = result->contenders; each < result->contenders + result->count; each++) {
        char ratios[RIVAL_KINDS][32] = {""}, bytes[32] = "", blocked[32] = "";
        for (int kind = 0; kind < RIVAL_KINDS; kind++)
            if (rivals[kind])
                (void)snprintf(ratios[kind], sizeof ratios[kind], "%.2f", rivals[kind]->mean / each->mean);
        if (each->bytes)
            (void)snprintf(bytes, sizeof bytes, "%.1f", (double)each->bytes / (double)level->triangle_count);
        if (result->answer_count)
            (void)snprintf(blocked, sizeof blocked, "%.3f", (double)each->found / (double)result->answer_count);
        (void)fprintf(self->to,
                      self->csv ? "%.*s,%s,%s,%u,%.1f,%.1f,%.1f,%s,%llu,%s,%s,%s\n"
                                : "%-12.*s %-22s %-28s %7u %10.1f %10.1f %10.1f %7s %7llu %7s %12s %7s\n",
                      (int)name.length, name.data, name_of(spec), each->name,
                      spec->call_size ? 1 : self->rules.settings.threads, each->median, each->p99, each->mean,
                      ratios[PLAIN], (unsigned long long)each->differences, bytes, ratios[CACHED], blocked);
    }
    (void)fflush(self->to);
    free(name.data);
    for (int kind = 0; kind < RIVAL_KINDS; kind++)
        if (rivals[kind]) {
            mean_ratio *mean = &self->ratios[spec - workload_specs][kind];
            mean->log_sum += log(rivals[kind]->mean / result->contenders->mean);
            mean->count++;
        }
}

static void report_means(const comparison *self, size_t row_count) {
    const char *heading = "\nVolley against the fastest plain peer, geometric mean over the levels:\n";
    for (size_t i = 0; i < row_count; i++) {
        const mean_ratio *plain = &self->ratios[i][PLAIN], *cached = &self->ratios[i][CACHED];
        if (!plain->count && !cached->count)
            continue;
        (void)fprintf(self->to, "%s  %-22s", heading, name_of(&workload_specs[i]));
        if (plain->count)
            (void)fprintf(self->to, " %.2fx", exp(plain->log_sum / plain->count));
        if (cached->count)
            (void)fprintf(self->to, "  (%.2fx against " CACHED_PEER ")", exp(cached->log_sum / cached->count));
        (void)fputc('\n', self->to);
        heading = "";
    }
}

static workload_spec adjusted(const comparison *self, workload_spec spec) {
    if (spec.pattern == PATTERN_CAPTURED) {
        spec.frame_count = (uint32_t)self->frames;
        return spec;
    }
    spec.traits |= TRAIT_SWERVING;
    if (self->requests) {
        spec.frame_count = self->requests > spec.request_count && spec.frame_count > 12 ? 12 : spec.frame_count;
        spec.request_count = (uint32_t)self->requests;
    }
    if (self->rules.quick && !spec.box_count && (spec.pattern != PATTERN_SIGHT || (spec.traits & TRAIT_COLD)))
        spec.frame_count = (spec.frame_count + 3) / 4;
    if (self->frames && self->frames < spec.frame_count)
        spec.frame_count = (uint32_t)self->frames;
    return spec;
}

// An empty list has every name.
static bool is_listed(const char *const *names, size_t count, const char *name) {
    for (size_t i = 0; i < count; i++)
        if (strcmp(names[i], name) == 0)
            return true;
    return count == 0;
}

static void compare_workload(comparison *self, const level *level, const workload_spec *standard) {
    contest result;
    if (standard->name) {
        workload_spec spec = adjusted(self, *standard);
        workload work;
        workload_create(&work, &spec, level, self->seed);
        bool has_requests = work.spec.request_count > 0;
        if (has_requests)
            contest_run(&result, &self->rules, &work);
        workload_destroy(&work);
        if (!has_requests) {
            warn("%s has no requests for %s", level->name, spec.name);
            return;
        }
    } else {
        contest_build(&result, &self->rules, level);
    }
    self->wrong += result.wrong;
    report(self, level, standard, &result);
}

// Unless workloads are named, a capture gets only its own, and a level only the others.
static bool is_wanted(const comparison *self, const workload_spec *spec, const char *path) {
    if (self->workload_name_count)
        return is_listed(self->workload_names, self->workload_name_count, name_of(spec));
    return (spec->pattern == PATTERN_CAPTURED) == (path && is_capture_path(path));
}

// With a path, this runs the workloads that take any level. With none, it runs those that have their own.
static void compare_level(comparison *self, const char *path, size_t row_count) {
    level level;
    const char *opened = NULL;
    for (const workload_spec *spec = workload_specs; spec < workload_specs + row_count; spec++) {
        if (!is_wanted(self, spec, path) || !path == !spec->own_level)
            continue;
        const char *wanted = path ? path : spec->own_level;
        if (!opened || strcmp(opened, wanted) != 0) {
            if (opened)
                level_close(&level);
            level_open_with(&level, opened = wanted, self->level_options);
        }
        compare_workload(self, &level, spec);
    }
    if (opened)
        level_close(&level);
}

// Returns the number of levels, whose paths are then at the front of `argv`.
static int read_options(comparison *self, const command *command, int argc, char **argv, const char **output) {
    const char *threads = NULL, *isa = NULL, *seed = NULL, *requests = NULL, *frames = NULL, *passes = NULL,
               *units = NULL;
    const option options[] = {{"--workload", .value = self->workload_names, .count = &self->workload_name_count},
                              {"--engine", .value = self->rules.engine_names, .count = &self->rules.engine_name_count},
                              {"--threads", .value = &threads},
                              {"--isa", .value = &isa},
                              {"--seed", .value = &seed},
                              {"--requests", .value = &requests},
                              {"--frames", .value = &frames},
                              {"--passes", .value = &passes},
                              {"--units-per-metre", .value = &units},
                              {"--one-mesh", .flag = &self->level_options.one_mesh},
                              {"--small", .flag = &self->level_options.small},
                              {"--quick", .flag = &self->rules.quick},
                              {"--csv", .flag = &self->csv},
                              {"-o", .value = output},
                              {0}};
    int level_count = parse_arguments(command, argc, argv, options, NULL, 0, argc);
    self->rules.settings =
        (settings){(uint32_t)whole_option("--threads", threads, 1, 1, 1024), isa_option(isa), VOLLEY_PIN_NONE, 0};
    self->rules.passes = (uint32_t)whole_option("--passes", passes, 0, 1, MAX_PASSES);
    self->seed = whole_option("--seed", seed, 1, 0, UINT64_MAX);
    self->requests = whole_option("--requests", requests, 0, 1, 1 << 20);
    self->frames = whole_option("--frames", frames, 0, 1, UINT32_MAX);
    if (units) {
        float *scale = &self->level_options.units_per_metre;
        numbers_option("--units-per-metre", units, 1, scale);
        if (!(*scale >= 0.001f && *scale <= 10000))
            fail_usage("--units-per-metre needs a number from 0.001 to 10000, not '%s'", units);
    }
    for (size_t i = 0; i < self->workload_name_count; i++)
        if (!find_workload(self->workload_names[i]) && strcmp(self->workload_names[i], "build") != 0)
            fail_usage("unknown workload '%s'", self->workload_names[i]);
    for (size_t i = 0; i < self->rules.engine_name_count; i++)
        if (!has_engine(self->rules.engine_names[i]))
            fail_usage("this build has no engine '%s'", self->rules.engine_names[i]);
    return level_count;
}

static int run(const command *command, int argc, char **argv) {
    comparison self = {.csv = false};
    const char *output = NULL;
    int level_count = read_options(&self, command, argc, argv, &output);
    size_t row_count = 1;
    while (workload_specs[row_count - 1].name)
        row_count++;
    self.ratios = allocate(row_count, sizeof *self.ratios);
    self.to = output_open(output);
    (void)fprintf(self.to,
                  self.csv ? "%s,%s,%s,%s,%s,%s,%s,%s,%s,%s,%s,%s\n"
                           : "%-12s %-22s %-28s %7s %10s %10s %10s %7s %7s %7s %12s %7s\n",
                  "level", "workload", "engine", "threads", "median_us", "p99_us", "mean_us", "ratio", "differ",
                  "bytes", "cached_ratio", "blocked");
    for (int i = 0; i < (level_count ? level_count : 1); i++)
        compare_level(&self, level_count ? argv[i] : "town", row_count);
    if (!level_count || self.workload_name_count || !is_capture_path(argv[0]))
        compare_level(&self, NULL, row_count);
    if (!self.csv)
        report_means(&self, row_count);
    output_close();
    free(self.ratios);
    if (self.wrong)
        fail("%llu of Volley's answers are wrong", (unsigned long long)self.wrong);
    return 0;
}

const command compare_command = {
    "compare", "Run Volley and its peers on the same workloads, and check their answers",
    "Usage: volley-bench compare [LEVEL...] [OPTIONS]\n\n"
    "A LEVEL is a file with z up, or a generated one: town, which is the default, city, woods, hills or country.\n"
    "Volley traces a file as it loads. The peers get its solid parts as triangles.\n"
    "A capture, FILE.vcap, has the workloads capture, which replays all of it, and capture-any, capture-closest\n"
    "and capture-sweeps: its plain traces among the objects that never change, which the peers answer too.\n\n"
    "  --workload NAME      May be repeated. Default: all of\n"
    "                         sight, sight-slow, sight-chunks, sight-moved, sight-bodies, sight-filtered,\n"
    "                         sight-cold, sight-batch-64, sight-batch-8, sight-single, sight-update, crowd,\n"
    "                         random-any, random-closest, closest, closest-single, closest-chunks,\n"
    "                         closest-single-chunks, lidar, diagonal, box-long, sphere-long, capsule-long,\n"
    "                         box-short, sphere-short, capsule-short, walk, near, build,\n"
    "                       and these, which have levels of their own:\n"
    "                         city, sight-props, closest-props, closest-single-props, sight-terrain,\n"
    "                         closest-terrain, closest-single-terrain, sight-game\n"
    "  --engine NAME        May be repeated: run only these beside volley. embree and jolt mean all their modes\n"
    "  --one-mesh           Volley too gets the triangles, as one mesh\n"
    "  --units-per-metre N  Of the files. Default: 32, as in Quake, or 1 if a file seems to be in metres\n"
    "  --threads N          Default: 1\n"
    "  --isa NAME           Hold Volley, and Embree where it can be, to an instruction set\n"
    "  --requests N         A frame's requests, in place of the workload's own\n"
    "  --frames N           At most this many of a workload's frames\n"
    "  --passes N           From 1 to 15. Default: as many as fit in a few seconds\n"
    "  --seed N             Default: 1\n"
    "  --quick              Fewer frames and passes\n"
    "  --small              Generated levels other than town have a sixteenth of their area\n"
    "  --csv, -o FILE\n\n"
    "Times are microseconds a frame. mean_us is the median over passes of a pass's mean, so it counts cold\n"
    "frames. ratio is the fastest plain peer's mean_us over the engine's, and cached_ratio is the same for\n"
    "embree-cached. differ counts answers unlike Volley's. bytes is a built level's memory for each triangle.\n"
    "blocked is the share of requests that found something; in sight-update, of pairs that do not see.\n\n"
    "Example:\n  volley-bench compare --workload sight --quick\n",
    run};
