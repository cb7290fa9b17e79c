#include "base/host_limits.h"

#include "base/numbers.h"
#include "base/tokens.h"

#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

/* The number that stands `place` words after `label`, on the first line that starts with it; or UNKNOWN. */
static int64_t read_number(const char *directory, const char *name, const char *label, uint32_t place)
{
    char text[2 * PATH_MAX];
    snprintf(text, sizeof(text), "%s/%s", directory, name);
    FILE *file = fopen(text, "re");
    int64_t value = UNKNOWN;
    while (file && value == UNKNOWN && fgets(text, sizeof(text), file)) {
        char *end = text + strlen(label);
        for (uint32_t word = 0; word <= place && bytes_starts_with(bytes_of(text), label); word++) {
            const char *start = end;
            const int64_t number = strtoll(start, &end, 10);
            value = end == start ? UNKNOWN : number;
        }
    }
    if (file) {
        fclose(file);
    }
    return value;
}

static int64_t room_under(const char *directory, const char *limit_file, const char *usage_file,
                          const char *cache_label)
{
    const int64_t limit = read_number(directory, limit_file, "", 0);
    const int64_t usage = max_i64(read_number(directory, usage_file, "", 0), 0);
    const int64_t cache = max_i64(read_number(directory, "memory.stat", cache_label, 0), 0);
    return limit == UNKNOWN ? INT64_MAX : max_i64(saturating_subtract(limit, max_i64(usage - cache, 0)), 0);
}

static int64_t room_in_version_1(const char *directory)
{
    return room_under(directory, "memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file ");
}

static int64_t room_in_version_2(const char *directory)
{
    return room_under(directory, "memory.max", "memory.current", "inactive_file ");
}

static int64_t cores_of_quota(int64_t quota, int64_t period)
{
    return quota > 0 && period > 0 ? (quota - 1) / period + 1 : INT64_MAX;
}

static int64_t cores_in_version_1(const char *directory)
{
    return cores_of_quota(read_number(directory, "cpu.cfs_quota_us", "", 0),
                          read_number(directory, "cpu.cfs_period_us", "", 0));
}

static int64_t cores_in_version_2(const char *directory)
{
    return cores_of_quota(read_number(directory, "cpu.max", "", 0), read_number(directory, "cpu.max", "", 1));
}

/* What one cgroup allows, or INT64_MAX. */
typedef int64_t cgroup_limit(const char *directory);

/* The least that a cgroup and those above it allow. */
static int64_t least_up_from(const char *root, struct bytes controller, struct bytes path, cgroup_limit *limit)
{
    char directory[PATH_MAX];
    snprintf(directory, sizeof(directory), "%s/sys/fs/cgroup/%.*s", root, (int)controller.size, controller.data);
    const size_t mount_length = strlen(directory);
    snprintf(directory + mount_length, sizeof(directory) - mount_length, "%.*s", (int)path.size, path.data);
    int64_t least = limit(directory);
    for (char *slash; (slash = strrchr(directory + mount_length, '/'));) {
        *slash = '\0';
        least = min_i64(least, limit(directory));
    }
    return least;
}

/* A line of /proc/self/cgroup is "number:controllers:path", and in version 2 it names no controller. */
static int64_t least_of_cgroups(const char *root, const char *controller, cgroup_limit *version_1,
                                cgroup_limit *version_2)
{
    char line[PATH_MAX];
    snprintf(line, sizeof(line), "%s/proc/self/cgroup", root);
    FILE *file = fopen(line, "re");
    int64_t least = INT64_MAX;
    while (file && fgets(line, sizeof(line), file)) {
        struct bytes path = {line, strcspn(line, "\n")};
        bytes_take_until(&path, ':');
        struct bytes controllers = bytes_take_until(&path, ':');
        if (controllers.size == 0) {
            least = min_i64(least, least_up_from(root, BYTES(""), path, version_2));
        }
        while (controllers.size > 0) {
            if (bytes_is(bytes_take_until(&controllers, ','), controller)) {
                least = min_i64(least, least_up_from(root, bytes_of(controller), path, version_1));
            }
        }
    }
    if (file) {
        fclose(file);
    }
    return least;
}

int64_t host_free_bytes(const char *root)
{
    const int64_t available_kib = read_number(root, "proc/meminfo", "MemAvailable:", 0);
    return min_i64(available_kib == UNKNOWN ? INT64_MAX : saturating_multiply(available_kib, 1024),
                   least_of_cgroups(root, "memory", room_in_version_1, room_in_version_2));
}

uint32_t host_usable_cores(const char *root)
{
    cpu_set_t cores;
    const int64_t allowed = sched_getaffinity(0, sizeof(cores), &cores) == 0 ? CPU_COUNT(&cores) : CPU_SETSIZE;
    return (uint32_t)clamp_i64(least_of_cgroups(root, "cpu", cores_in_version_1, cores_in_version_2), 1, allowed);
}
