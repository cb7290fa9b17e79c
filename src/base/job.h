/* Work that can fail, be cancelled and show progress.
 *
 * Library code runs inside job_run and does not pass errors up by hand: job_fail unwinds to the
 * innermost job_run of its thread, and so does running out of memory. Whatever must be released
 * on the way belongs to an arena (see arena_defer). Never hold a lock across a call that can fail. */
#ifndef KERNAV_BASE_JOB_H
#define KERNAV_BASE_JOB_H

#include "base/bytes.h"

#include <stdatomic.h>
#include <stdint.h>

enum error_code {
    ERROR_NONE,
    ERROR_INPUT,  /* unreadable, or not what it should be */
    ERROR_USAGE,  /* a bad option, filter or pattern */
    ERROR_LIMIT,  /* past a limit of base/limits.h */
    ERROR_MEMORY, /* past the budget */
    ERROR_SYSTEM,
    ERROR_CANCELLED,
};

enum { ERROR_MESSAGE_SIZE = 1024 };

/* One line: the place, the cause and what to do. It may hold text from a trace, so print it safely. */
struct error {
    enum error_code code;
    char message[ERROR_MESSAGE_SIZE];
};

/* Start it zeroed. Any thread may read and write its members. */
struct job {
    atomic_bool cancelled;
    _Atomic int64_t done;
    _Atomic int64_t total;       /* 0 when unknown */
    _Atomic(const char *) stage; /* a string literal, or NULL */
};

typedef void job_work(void *context);

/* Runs `work` on this thread; false, with `error` set, when it failed. Calls nest.
 * With a NULL `job` it goes on under the enclosing one. */
bool job_run(struct job *job, job_work *work, void *context, struct error *error);

_Noreturn void job_fail(enum error_code code, const char *format, ...) PRINTF_LIKE(2, 3);
_Noreturn void job_fail_again(const struct error *error);

/* Unwinds when the job is cancelled. Long loops call it, or job_check_every. */
void job_check(void);

static inline void job_check_every(size_t iteration)
{
    if ((iteration & 0x3fff) == 0) {
        job_check();
    }
}

/* The job that this thread runs, or NULL. */
struct job *job_current(void);

/* Progress adds up over all threads of a job. job_advance also checks for cancelling. */
void job_expect(int64_t amount);
void job_advance(int64_t amount);
void job_stage(const char *stage);

#endif
