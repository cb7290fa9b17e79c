/* One job on a thread of its own, which wakes the event loop when it ends. For the main thread only. */
#ifndef KERNAV_UI_BACKGROUND_H
#define KERNAV_UI_BACKGROUND_H

#include "base/arena.h"
#include "base/clock.h"
#include "base/job.h"

#include <pthread.h>

struct background {
    int wake[2]; /* a pipe, which is readable once the job has ended */
    bool running;
    int64_t started_ms;
    struct job job;
    struct error error;
    bool succeeded;
    pthread_t thread;
    job_work *work;
    void *context;
};

struct background *background_create(struct arena *arena);

/* None may be running. */
void background_start(struct background *background, job_work *work, void *context);

void background_cancel(struct background *background);

/* True when the job ends within the time, or none was running. Then `succeeded` and `error` tell how. */
bool background_finish(struct background *background, int32_t timeout_ms);

#endif
