#include "study/machine.h"
#include "build_facts.h"
#include "support/output.h"
#include "support/program.h"
#include "support/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

static FILE *open_record(const machine *self, const char *folder, const char *kind, const char *ending) {
    static char path[4096];
    (void)snprintf(path, sizeof path, "%s/%s-%s.%s", folder, kind, self->host, ending);
    return output_open(path);
}

#ifdef HAS_HWLOC
#include <hwloc.h>

static hwloc_topology_t load_topology(void) {
    hwloc_topology_t topology;
    if (hwloc_topology_init(&topology) != 0 || hwloc_topology_load(topology) != 0)
        fail("hwloc cannot read this machine's topology");
    return topology;
}

static hwloc_bitmap_t own_threads(hwloc_topology_t topology) {
    hwloc_bitmap_t threads = hwloc_bitmap_dup(hwloc_topology_get_allowed_cpuset(topology));
    (void)hwloc_get_cpubind(topology, threads, HWLOC_CPUBIND_THREAD);
    return threads;
}

static void ask_hwloc(machine *self) {
    hwloc_topology_t topology = load_topology();
    hwloc_obj_t package = hwloc_get_obj_by_type(topology, HWLOC_OBJ_PACKAGE, 0);
    const char *model = package ? hwloc_obj_get_info_by_name(package, "CPUModel") : NULL;
    if (model)
        (void)snprintf(self->cpu, sizeof self->cpu, "%s", model);
    hwloc_bitmap_t threads = own_threads(topology);
    self->hardware_threads = (uint32_t)hwloc_bitmap_weight(threads);
    hwloc_bitmap_free(threads);
    hwloc_topology_destroy(topology);
}

static void record_topology(const machine *self, const char *folder) {
    hwloc_topology_t topology = load_topology();
    char *xml;
    int length;
    if (hwloc_topology_export_xmlbuffer(topology, &xml, &length, 0) != 0)
        fail("hwloc cannot write this machine's topology");
    (void)fputs(xml, open_record(self, folder, "topology", "xml"));
    output_close();
    hwloc_free_xmlbuffer(topology, xml);
    hwloc_topology_destroy(topology);
}

void machine_cores(uint64_t bits[CORE_WORDS]) {
    hwloc_topology_t topology = load_topology();
    hwloc_bitmap_t threads = own_threads(topology);
    for (hwloc_obj_t core = NULL;
         (core = hwloc_get_next_obj_covering_cpuset_by_type(topology, threads, HWLOC_OBJ_CORE, core));)
        (void)hwloc_bitmap_or(threads, threads, core->cpuset);
    for (unsigned word = 0; word < CORE_WORDS; word++)
        bits[word] = hwloc_bitmap_to_ith_ulong(threads, word);
    hwloc_bitmap_free(threads);
    hwloc_topology_destroy(topology);
}
#else
static void ask_hwloc(machine *self) {
    (void)self;
}
static void record_topology(const machine *self, const char *folder) {
    (void)self, (void)folder;
}
void machine_cores(uint64_t bits[CORE_WORDS]) {
    memset(bits, 0, CORE_WORDS * sizeof *bits);
}
#endif

void machine_describe(machine *self) {
    struct utsname names = {.machine = ""};
    (void)uname(&names);
    *self = (machine){.commit = BUILD_COMMIT, .hardware_threads = (uint32_t)sysconf(_SC_NPROCESSORS_ONLN)};
    (void)snprintf(self->host, sizeof self->host, "%s", names.nodename);
    (void)snprintf(self->cpu, sizeof self->cpu, "%s", names.machine);
    for (char *at = self->host; *at; at++) // It becomes part of a file's name
        *at = (char)(isalnum((unsigned char)*at) || *at == '.' ? *at : '-');
    ask_hwloc(self);
}

void machine_record(const machine *self, const char *folder) {
    json_t *facts =
        json_pack("{ss ss si ss ss ss ss ss}", "host", self->host, "cpu", self->cpu, "hardware_threads",
                  (int)self->hardware_threads, "best_isa", volley_isa_name(volley_isa_best()), "version",
                  volley_version(), "commit", self->commit, "compiler", BUILD_COMPILER, "flags", BUILD_FLAGS);
    if (json_dumpf(facts, open_record(self, folder, "machine", "json"), JSON_INDENT(2)) != 0)
        fail("cannot describe this machine in %s", folder);
    output_write("\n", 1);
    output_close();
    json_decref(facts);
    record_topology(self, folder);
}
