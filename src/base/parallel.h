/* Spreads work over the cores.
 *
 * The whole process shares one limit on threads. Parallel work takes the threads that are spare, and more as they
 * become so, which makes it safe to nest. How many it gets is a matter of timing, so no result may depend on that. */
#ifndef KERNAV_BASE_PARALLEL_H
#define KERNAV_BASE_PARALLEL_H

#include "base/arena.h"

enum { MOST_THREADS = 64 };

/* 0 asks for the default: the cores that the process may use, up to where more stop helping. */
void parallel_set_threads(uint32_t threads);

/* How large to make one part of some work. It is `usual`, unless a test has asked for smaller parts so that a small
 * input is split too. It is at least 1. */
size_t parallel_part_size(size_t usual);
void parallel_shrink_parts(uint32_t divisor);

/* Runs work(context, 0 … count - 1) under the current job, on this thread and on spare ones. Indexes are taken in
 * rising order. Once all threads have stopped, it fails with the error of the lowest index that failed. */
typedef void parallel_part(void *context, size_t index);
void parallel_run(size_t count, parallel_part *work, void *context);

/* The same for the stretches of 0 … count - 1. Each but the last holds parallel_part_size(usual_size) items. */
typedef void parallel_stretch(void *context, size_t begin, size_t end);
void parallel_run_stretches(size_t count, size_t usual_size, parallel_stretch *work, void *context);

/* A queue whose parts are prepared on any thread, and then used in their order on the thread that started it.
 * A part lives in one of a ring of slots, which the caller provides and knows by number. */
struct parallel_queue;

struct queue_work {
    /* On the starting thread, in order: says in a slot which part it is to hold. False when no part is left. */
    bool (*assign)(void *context, size_t slot);
    /* On any thread, under the current job. It may allocate from an arena of the slot's own. */
    void (*prepare)(void *context, size_t slot);
    void *context;
};

/* How many slots keep all threads busy. */
size_t parallel_queue_slots(void);

/* The threads end when `arena` is destroyed at the latest. Whatever they use must last until then. */
struct parallel_queue *parallel_queue_start(struct arena *arena, size_t slot_count, const struct queue_work *work);

/* Gives the last slot back, and returns the next once it is prepared. Rather than wait, this thread prepares parts too.
 * False after the last part. It fails if preparing that part failed. */
bool parallel_queue_next(struct parallel_queue *queue, size_t *slot);

#endif
