#include "base/budget.h"

#include "base/host_limits.h"
#include "base/job.h"
#include "base/numbers.h"
#include "base/units.h"

void budget_take(struct budget *budget, size_t bytes)
{
    const int64_t request = atomic_fetch_add(&budget->requests, 1) + 1;
    const int64_t used = atomic_fetch_add(&budget->used_bytes, (int64_t)bytes) + (int64_t)bytes;
    if (request == budget->failing_request || (budget->limit_bytes > 0 && used > budget->limit_bytes)) {
        budget_return(budget, bytes);
        job_fail(ERROR_MEMORY,
                 "needs more than the %s of memory that kernav may use; raise --max-memory, or open a part with "
                 "--load-range FROM..TO",
                 format_size(budget->limit_bytes > 0 ? budget->limit_bytes : used).text);
    }
}

void budget_return(struct budget *budget, size_t bytes)
{
    atomic_fetch_sub(&budget->used_bytes, (int64_t)bytes);
}

int64_t budget_default_limit(void)
{
    return max_i64(host_free_bytes("") / 2, 1);
}
