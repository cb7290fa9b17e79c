#include "base/memo.h"

#include "base/job.h"

#include <pthread.h>
#include <time.h>

enum { CANCEL_CHECK_NS = 5000000, SECOND_NS = 1000000000 };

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
    struct memo_table *table;
    memo_compute *compute;
    struct arena *arena;
    struct memo *memo;
    struct computation *next;
};

/* The computations that are under way, of all tables. The lock is never held while one runs. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t one_has_ended = PTHREAD_COND_INITIALIZER;
static struct computation *under_way;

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
    computation->arena = arena_create(computation->table->arena);
    computation->memo = ARENA_NEW(computation->arena, struct memo);
    computation->memo->compute = computation->compute;
    computation->memo->value = computation->compute(computation->arena, computation->table->subject);
}

/* What points to the computation of the same value, or to NULL. Call it with the lock held. */
static struct computation **link_to_same(const struct computation *wanted)
{
    struct computation **link = &under_way;
    while (*link && ((*link)->table != wanted->table || (*link)->compute != wanted->compute)) {
        link = &(*link)->next;
    }
    return link;
}

static void wait_briefly(void)
{
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_sec += (until.tv_nsec + CANCEL_CHECK_NS) / SECOND_NS;
    until.tv_nsec = (until.tv_nsec + CANCEL_CHECK_NS) % SECOND_NS;
    pthread_cond_timedwait(&one_has_ended, &lock, &until);
}

/* False when the value is known by now, and after a wait for another thread that computes it. */
static bool try_to_begin(struct computation *computation)
{
    pthread_mutex_lock(&lock);
    struct computation **link = link_to_same(computation);
    const bool begins = !*link && !find(atomic_load(&computation->table->first), computation->compute);
    if (begins) {
        *link = computation;
    } else if (*link) {
        wait_briefly();
    }
    pthread_mutex_unlock(&lock);
    return begins;
}

static void end(struct computation *computation, bool succeeded)
{
    pthread_mutex_lock(&lock);
    if (succeeded) {
        computation->memo->next = atomic_load(&computation->table->first);
        atomic_store(&computation->table->first, computation->memo);
    }
    *link_to_same(computation) = computation->next;
    pthread_cond_broadcast(&one_has_ended);
    pthread_mutex_unlock(&lock);
}

const void *memo_get(struct memo_table *table, memo_compute *compute)
{
    const struct memo *known;
    while (!(known = find(atomic_load(&table->first), compute))) {
        struct computation computation = {table, compute};
        if (!try_to_begin(&computation)) {
            job_check();
            continue;
        }
        struct error error;
        const bool succeeded = job_run(NULL, run, &computation, &error);
        end(&computation, succeeded);
        if (!succeeded) {
            arena_destroy(computation.arena);
            job_fail_again(&error);
        }
    }
    return known->value;
}
