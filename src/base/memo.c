#include "base/memo.h"

#include "base/job.h"

struct memo {
    struct memo *next;
    memo_compute *compute;
    const void *value;
};

struct memo_table {
    struct arena *arena;
    const void *subject;
    _Atomic(struct memo *) first;
};

struct computation {
    const struct memo_table *table;
    memo_compute *compute;
    struct arena *arena;
    struct memo *memo;
};

struct memo_table *memo_table_create(struct arena *arena, const void *subject)
{
    struct memo_table *table = ARENA_NEW(arena, struct memo_table);
    table->arena = arena;
    table->subject = subject;
    return table;
}

static const struct memo *find(const struct memo *memo, memo_compute *compute)
{
    while (memo && memo->compute != compute) {
        memo = memo->next;
    }
    return memo;
}

static void run(void *context)
{
    struct computation *computation = context;
    computation->memo = ARENA_NEW(computation->arena, struct memo);
    computation->memo->compute = computation->compute;
    computation->memo->value = computation->compute(computation->arena, computation->table->subject);
}

const void *memo_get(struct memo_table *table, memo_compute *compute)
{
    const struct memo *known = find(atomic_load(&table->first), compute);
    if (known) {
        return known->value;
    }
    struct computation computation = {table, compute, arena_create(table->arena)};
    struct error error;
    if (!job_run(NULL, run, &computation, &error)) {
        arena_destroy(computation.arena);
        job_fail_again(&error);
    }
    /* A lock cannot be held across work that may fail, so two threads may both compute. The first to finish wins. */
    struct memo *memo = computation.memo;
    memo->next = atomic_load(&table->first);
    do {
        known = find(memo->next, compute);
    } while (!known && !atomic_compare_exchange_weak(&table->first, &memo->next, memo));
    if (known) {
        arena_destroy(computation.arena);
        return known->value;
    }
    return memo->value;
}
