/* How much of the host this process may use, by /proc and its cgroups. `root` is "" except in tests. */
#ifndef KERNAV_BASE_HOST_LIMITS_H
#define KERNAV_BASE_HOST_LIMITS_H

#include <stdint.h>

/* The memory that is free on the host and in every cgroup of the process. INT64_MAX when nothing tells. */
int64_t host_free_bytes(const char *root);

/* The cores that the process may run on, or fewer where a cgroup's quota pays for fewer. At least 1. */
uint32_t host_usable_cores(const char *root);

#endif
