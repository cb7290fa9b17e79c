#include "ui/background.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

static void close_pipe(void *resource)
{
    const struct background *background = resource;
    close(background->wake[0]);
    close(background->wake[1]);
}

struct background *background_create(struct arena *arena)
{
    struct background *background = ARENA_NEW(arena, struct background);
    if (pipe2(background->wake, O_CLOEXEC) != 0) {
        job_fail(ERROR_SYSTEM, "cannot make a pipe: %s", strerror(errno));
    }
    arena_defer(arena, close_pipe, background);
    return background;
}

static void *run(void *context)
{
    struct background *background = context;
    background->succeeded = job_run(&background->job, background->work, background->context, &background->error);
    while (write(background->wake[1], "", 1) < 0 && errno == EINTR) {
    }
    return NULL;
}

void background_start(struct background *background, job_work *work, void *context)
{
    background->job = (struct job){0};
    background->work = work;
    background->context = context;
    background->started_ms = monotonic_ms();
    const int failure = pthread_create(&background->thread, NULL, run, background);
    if (failure) {
        job_fail(ERROR_SYSTEM, "cannot start a thread: %s", strerror(failure));
    }
    background->running = true;
}

void background_cancel(struct background *background)
{
    background->job.cancelled = true;
}

bool background_finish(struct background *background, int32_t timeout_ms)
{
    if (!background->running) {
        return true;
    }
    struct pollfd wake = {.fd = background->wake[0], .events = POLLIN};
    char byte;
    if (poll(&wake, 1, timeout_ms) <= 0 || read(wake.fd, &byte, 1) != 1) {
        return false;
    }
    pthread_join(background->thread, NULL);
    background->running = false;
    return true;
}
