#include "base/job.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

struct frame {
    struct job *job;
    struct error *error;
    jmp_buf unwind;
};

static _Thread_local struct frame *innermost;

bool job_run(struct job *job, job_work *work, void *context, struct error *error)
{
    struct frame *const outer = innermost;
    struct frame frame = {.job = job ? job : job_current(), .error = error};
    error->code = ERROR_NONE;
    error->message[0] = '\0';
    innermost = &frame;
    if (setjmp(frame.unwind) != 0) {
        innermost = outer;
        return false;
    }
    work(context);
    innermost = outer;
    return true;
}

void job_fail_again(const struct error *error)
{
    if (!innermost) {
        abort(); /* a fault of the caller: there is nowhere to unwind to */
    }
    *innermost->error = *error;
    longjmp(innermost->unwind, 1);
}

void job_fail(enum error_code code, const char *format, ...)
{
    struct error error = {.code = code};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error.message, sizeof(error.message), format, arguments);
    va_end(arguments);
    job_fail_again(&error);
}

struct job *job_current(void)
{
    return innermost ? innermost->job : NULL;
}

void job_check(void)
{
    struct job *job = job_current();
    if (job && atomic_load_explicit(&job->cancelled, memory_order_relaxed)) {
        job_fail(ERROR_CANCELLED, "cancelled");
    }
}

void job_expect(int64_t amount)
{
    struct job *job = job_current();
    if (job) {
        atomic_fetch_add(&job->total, amount);
    }
}

void job_advance(int64_t amount)
{
    struct job *job = job_current();
    if (job) {
        atomic_fetch_add(&job->done, amount);
        job_check();
    }
}

void job_stage(const char *stage)
{
    struct job *job = job_current();
    if (job) {
        atomic_store(&job->stage, stage);
    }
}
