/* The count of the memory that all arenas of a process hold, and its limit. Safe from any thread. */
#ifndef KERNAV_BASE_BUDGET_H
#define KERNAV_BASE_BUDGET_H

#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

/* A zeroed budget has no limit. */
struct budget {
    int64_t limit_bytes;
    int64_t failing_request; /* when not 0, the request with this number is refused, as if memory ran out */
    _Atomic int64_t used_bytes;
    _Atomic int64_t requests;
};

/* Fails the job with ERROR_MEMORY when the bytes do not fit. */
void budget_take(struct budget *budget, size_t bytes);
void budget_return(struct budget *budget, size_t bytes);

/* Half of what the host and this process's cgroups have free, so that a training job keeps its memory. */
int64_t budget_default_limit(void);

#endif
