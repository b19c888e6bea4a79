#include "study/plan.h"
#include "support/captured.h"
#include "support/program.h"
#include "support/table.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_POINTS = 1000000, MAX_STORED = 1 << 26 };

const char *const axis_names[AXIS_COUNT] = {"level",   "workload", "objects", "batch",   "move_length", "seed",
                                            "sectors", "isa",      "threads", "pinning", "engine"};
const char *const pinning_names[] = {"none", "compact-cores", "compact-threads", "scattered-cores", "scattered-threads",
                                     NULL};

static const char defaults[] =
    "{\"version\": 1, \"name\": \"\", \"frames\": null, \"repeats\": 5, \"warmup\": 1, \"level\": \"town\", "
    "\"workload\": \"sight\", "
    "\"objects\": null, \"batch\": null, \"move_length\": null, \"seed\": 1, \"sectors\": 4096, \"isa\": \"best\", "
    "\"threads\": 1, \"pinning\": \"none\", \"engine\": \"volley\"}";

static int find_isa(const char *name) {
    for (int isa = 0; volley_isa_name((volley_isa)isa); isa++)
        if (strcmp(name, volley_isa_name((volley_isa)isa)) == 0)
            return isa;
    return -1;
}

static int find_pinning(const char *name) {
    for (int i = 0; pinning_names[i]; i++)
        if (strcmp(name, pinning_names[i]) == 0)
            return i;
    return -1;
}

static bool is_engine(const char *name) {
    for (const engine *each = volley_engines; each->name; each++)
        if (strcmp(name, each->name) == 0)
            return true;
    return strcmp(name, "embree") == 0 || strcmp(name, CACHED_PEER) == 0 || strcmp(name, "jolt") == 0;
}

__attribute__((noreturn)) static void refuse(const plan *self, const char *key, const json_t *value,
                                             const char *wanted) {
    char shown[64] = "";
    (void)json_dumpb(value, shown, sizeof shown - 1, JSON_ENCODE_ANY);
    fail("%s: \"%s\" has %s, but needs %s", self->path, key, shown, wanted);
}

static uint32_t whole_number(const plan *self, const char *key, const json_t *value, uint32_t least, uint32_t most) {
    char wanted[64];
    (void)snprintf(wanted, sizeof wanted, "a whole number from %u to %u", least, most);
    double number = json_number_value(value);
    if (!json_is_number(value) || number < least || number > most || number != floor(number))
        refuse(self, key, value, wanted);
    return (uint32_t)number;
}

static void check_value(const plan *self, axis which, const json_t *value) {
    const char *key = axis_names[which], *word = json_is_string(value) ? json_string_value(value) : "";
    if (json_is_null(value) && which >= OBJECTS && which <= MOVE_LENGTH)
        return;
    if (which == LEVEL && !*word)
        refuse(self, key, value, "a file, town, city, woods, hills or country");
    if (which == WORKLOAD && !find_workload(word))
        refuse(self, key, value, "a workload that 'volley-bench compare --help' lists, other than build");
    if (which == MOVE_LENGTH && !(json_number_value(value) > 0 && json_number_value(value) <= 1e6))
        refuse(self, key, value, "a length above 0, up to a million");
    if (which == ISA && find_isa(word) < 0)
        refuse(self, key, value, "best, scalar, sse2, avx2, avx512 or neon");
    if (which == PINNING && find_pinning(word) < 0)
        refuse(self, key, value, "none, compact-cores, compact-threads, scattered-cores or scattered-threads");
    if (which == ENGINE && !is_engine(word))
        refuse(self, key, value,
               "volley, volley-cold, volley-unbinned, volley-binned, volley-scalar, embree, embree-cached or jolt");
    static const uint32_t ranges[AXIS_COUNT][2] = {[OBJECTS] = {0, VOLLEY_MAX_OBJECTS - 1},
                                                   [BATCH] = {1, 1 << 18},
                                                   [SEED] = {0, UINT32_MAX},
                                                   [SECTORS] = {1, 65536},
                                                   [THREADS] = {1, 1024}};
    uint32_t number = ranges[which][1] ? whole_number(self, key, value, ranges[which][0], ranges[which][1]) : 0;
    if (which == SECTORS && (number & (number - 1)))
        refuse(self, key, value, "a power of two");
}

static void read_axis(plan *self, axis which) {
    const char *key = axis_names[which];
    json_t *list = json_object_get(self->values, key);
    if (!json_is_array(list) && json_object_set_new(self->values, key, list = json_pack("[O]", list)) != 0)
        fail("out of memory");
    if (!json_array_size(list) || json_array_size(list) > 4096)
        refuse(self, key, list, "from 1 to 4096 values");
    for (size_t i = 0; i < json_array_size(list); i++) {
        check_value(self, which, json_array_get(list, i));
        for (size_t earlier = 0; earlier < i; earlier++)
            if (json_equal(json_array_get(list, earlier), json_array_get(list, i)))
                refuse(self, key, json_array_get(list, i), "each value only once");
    }
    self->point_count *= json_array_size(list);
    if (self->point_count > MAX_POINTS)
        fail("%s: it has more than the limit of %d points", self->path, MAX_POINTS);
}

void plan_open_level(const plan *self, const char *name, level *opened) {
    const char *slash = strrchr(self->path, '/');
    text path = {0};
    if (slash && *name != '/' && !level_is_generated(name))
        text_bytes(&path, self->path, (size_t)(slash + 1 - self->path));
    text_bytes(&path, name, strlen(name) + 1);
    if (self->version == 1)
        level_open(opened, path.data);
    else
        level_open_with(opened, path.data,
                        (level_options){.units_per_metre = (float)json_number_value(
                                            json_object_get(self->values, "units_per_metre"))});
    free(path.data);
}

// A capture's requests are part of what is studied.
static uint64_t hash_level(uint64_t hash, const level *loaded) {
    if (!loaded->capture) {
        (void)level_point(loaded, &(generator){1}, 56 * loaded->unit);
        return hash_more(hash, loaded->corners, 3 * loaded->triangle_count * sizeof *loaded->corners);
    }
    capture_file file;
    capture_open(&file, loaded->capture, NULL);
    hash = hash_more(hash, file.bytes, file.size);
    capture_close(&file);
    return hash;
}

// Loading each level now finds a bad one before anything runs. Returns whether releases before 1.2 had the triangles
// of some level in another order, and so had another id and other requests.
static bool identify(plan *self) {
    char *canonical = json_dumps(self->values, JSON_SORT_KEYS | JSON_COMPACT);
    if (!canonical)
        fail("out of memory");
    uint64_t hash = hash_more(0xcbf29ce484222325u, canonical, strlen(canonical));
    free(canonical);
    bool is_reordered = false;
    const json_t *levels = json_object_get(self->values, "level");
    for (size_t i = 0; i < json_array_size(levels); i++) {
        const char *name = json_string_value(json_array_get(levels, i));
        level loaded;
        if (!level_is_generated(name)) {
            plan_open_level(self, name, &loaded);
            hash = hash_level(hash, &loaded);
            is_reordered |= self->version == 1 || loaded.has_terrain;
            level_close(&loaded);
        } else if (level_generates_heightfield(name)) {
            hash = hash_more(hash, name, strlen(name));
            is_reordered = true;
        }
    }
    (void)snprintf(self->id, sizeof self->id, "%016llx", (unsigned long long)hash);
    return is_reordered;
}

// Such a study cannot work out its old id again, so it takes its folder's if the values are the same.
static void adopt_id(plan *self, const char *folder) {
    json_t *record = read_folder_plan(folder);
    const char *id = json_string_value(json_object_get(record, "id"));
    self->has_adopted_id = id && strlen(id) == strlen(self->id) && strcmp(id, self->id) != 0 &&
                           !json_object_get(record, "id_version") &&
                           json_equal(json_object_get(record, "study"), self->values);
    if (self->has_adopted_id)
        memcpy(self->id, id, sizeof self->id);
    json_decref(record);
}

// Read as CSV files are, so that a byte-order mark or UTF-16 does no harm.
static json_t *read_file(const char *path) {
    json_error_t error;
    input in;
    input_open(&in, path);
    json_t *given = json_loadb(in.bytes.data + in.taken, in.bytes.length - in.taken,
                               JSON_REJECT_DUPLICATES | JSON_DECODE_INT_AS_REAL, &error);
    input_close(&in);
    if (!in.ended)
        fail("%s: it is larger than the limit of 256 KiB", path);
    if (!json_is_object(given))
        fail("%s: line %d: %s", path, given ? 1 : error.line, given ? "a study is a JSON object" : error.text);
    return given;
}

json_t *read_folder_plan(const char *folder) {
    char path[4096];
    (void)snprintf(path, sizeof path, "%s/plan.json", folder);
    return json_load_file(path, 0, NULL);
}

// The versions differ only in how a level's file is traced. A study that names none resumes in its folder's, and
// otherwise takes the lowest that traces its levels as they load.
static double default_version(const plan *self, const char *folder) {
    json_t *record = folder ? read_folder_plan(folder) : NULL, *levels = json_object_get(self->values, "level");
    double resumed = json_number_value(json_object_get(json_object_get(record, "study"), "version"));
    json_decref(record);
    for (size_t i = 0; resumed == 0 && i < json_array_size(levels); i++)
        if (!level_is_generated(json_string_value(json_array_get(levels, i))))
            return 2;
    return resumed == 2 ? 2 : 1;
}

void plan_open(plan *self, const char *path, const char *folder) {
    *self = (plan){path, json_loads(defaults, JSON_DECODE_INT_AS_REAL, NULL), .point_count = 1};
    json_t *given = read_file(path), *value;
    const char *key;
    json_object_foreach (given, key, value) {
        if (!json_object_get(self->values, key) && strcmp(key, "units_per_metre") != 0)
            fail("%s: unknown key \"%s\"; 'volley-bench study --help' lists the keys", path, key);
        (void)json_object_set(self->values, key, value);
    }
    bool names_version = json_object_get(given, "version");
    json_decref(given);
    if (!json_is_string(json_object_get(self->values, "name")))
        refuse(self, "name", json_object_get(self->values, "name"), "text");
    value = json_object_get(self->values, "frames");
    self->frames = json_is_null(value) ? 0 : whole_number(self, "frames", value, 1, 10000);
    self->repeats = whole_number(self, "repeats", json_object_get(self->values, "repeats"), 1, 1000);
    self->warmup = whole_number(self, "warmup", json_object_get(self->values, "warmup"), 0, 1000);
    for (axis which = 0; which < AXIS_COUNT; which++)
        read_axis(self, which);
    if (!names_version)
        (void)json_object_set_new(self->values, "version", json_real(default_version(self, folder)));
    self->version = whole_number(self, "version", json_object_get(self->values, "version"), 1, 2);
    value = json_object_get(self->values, "units_per_metre");
    if (value && (self->version == 1 || !(json_number_value(value) >= 0.001 && json_number_value(value) <= 10000)))
        refuse(self, "units_per_metre", value,
               "a number from 0.001 to 10000, and a level's file in a study of version 2");
    for (size_t number = 0; number < self->point_count; number++) {
        workload_spec spec = plan_point(self, number).spec;
        if (workload_stored_items(&spec) > MAX_STORED)
            fail("%s: %s with %u objects and a batch of %u over %u frames is past the limit of %d stored poses and "
                 "requests; give fewer \"frames\"",
                 path, spec.name, spec.box_count, spec.request_count, spec.frame_count, MAX_STORED);
    }
    if (identify(self) && folder)
        adopt_id(self, folder);
}

void plan_close(plan *self) {
    json_decref(self->values);
}

study_point plan_point(const plan *self, size_t number) {
    const json_t *chosen[AXIS_COUNT];
    study_point point = {.number = number};
    for (int which = AXIS_COUNT; which-- > 0;) {
        const json_t *list = json_object_get(self->values, axis_names[which]);
        chosen[which] = json_array_get(list, number % json_array_size(list));
        number /= json_array_size(list);
    }
    point.level = json_string_value(chosen[LEVEL]);
    point.engine = json_string_value(chosen[ENGINE]);
    point.seed = (uint64_t)json_number_value(chosen[SEED]);
    const workload_spec *standard = find_workload(json_string_value(chosen[WORKLOAD]));
    point.spec = standard ? *standard : point.spec;
    point.spec.frame_count = self->frames ? self->frames : point.spec.frame_count;
    if (!json_is_null(chosen[OBJECTS]))
        point.spec.box_count = (uint32_t)json_number_value(chosen[OBJECTS]);
    if (!json_is_null(chosen[BATCH]))
        point.spec.request_count = (uint32_t)json_number_value(chosen[BATCH]);
    if (!json_is_null(chosen[MOVE_LENGTH]))
        *(point.spec.job == NEIGHBOURS ? &point.spec.radius : &point.spec.move_length) =
            (float)json_number_value(chosen[MOVE_LENGTH]);
    point.settings = (settings){
        (uint32_t)json_number_value(chosen[THREADS]), (volley_isa)find_isa(json_string_value(chosen[ISA])),
        (volley_pinning)find_pinning(json_string_value(chosen[PINNING])), (uint32_t)json_number_value(chosen[SECTORS])};
    return point;
}
