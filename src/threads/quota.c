// A container's CPU quota. OpenMP and hwloc both count the host's cores and miss it.
#include "threads/topology.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { PATH_BYTES = 1024 };

// Reads up to two numbers. A word such as "max" reads as 0.
static void read_numbers(const char *folder, const char *name, double numbers[2]) {
    char path[2 * PATH_BYTES], text[64], *rest = text;
    numbers[0] = numbers[1] = 0;
    (void)snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "r");
    if (!file)
        return;
    if (fgets(text, sizeof text, file)) {
        numbers[0] = (double)strtoll(text, &rest, 10);
        numbers[1] = (double)strtoll(rest, NULL, 10);
    }
    (void)fclose(file);
}

static uint32_t quota_of_group(const char *folder) {
    double limit[2], period[2];
    read_numbers(folder, "cpu.max", limit);
    if (limit[0] <= 0) {
        read_numbers(folder, "cpu.cfs_quota_us", limit);
        read_numbers(folder, "cpu.cfs_period_us", period);
        limit[1] = period[0];
    }
    if (limit[0] <= 0 || limit[1] <= 0 || limit[0] / limit[1] >= UINT32_MAX)
        return UINT32_MAX;
    // Rounded down: a thread that is throttled halfway holds up the whole frame.
    return limit[0] < limit[1] ? 1 : (uint32_t)(limit[0] / limit[1]);
}

uint32_t vl_cpu_quota(const char *root, const char *membership) {
    uint32_t tightest = UINT32_MAX;
    FILE *file = fopen(membership, "r");
    if (!file)
        return tightest;
    char line[PATH_BYTES / 2], folder[PATH_BYTES];
    while (fgets(line, sizeof line, file)) {
        // "0::/path" in version 2, and "4:cpu,cpuacct:/path" in version 1.
        char *controllers = strchr(line, ':'), *group = controllers ? strchr(controllers + 1, ':') : NULL;
        if (!group || (group != controllers + 1 && !strstr(controllers, ":cpu,") && !strstr(controllers, "cpu:")))
            continue;
        group[strcspn(group, "\n")] = 0;
        (void)snprintf(folder, sizeof folder, "%s%s%s", root, group == controllers + 1 ? "" : "/cpu", group + 1);
        for (char *cut = folder + strlen(folder); cut && cut >= folder + strlen(root); cut = strrchr(folder, '/')) {
            *cut = 0;
            uint32_t quota = quota_of_group(folder);
            tightest = quota < tightest ? quota : tightest;
        }
    }
    (void)fclose(file);
    return tightest;
}
