#include "base/parallel.h"

#include "base/host_limits.h"
#include "base/job.h"
#include "base/numbers.h"
#include "base/thread.h"

/* With a seventh of a load serial, 16 threads give five times the speed of one, and 32 only six times. */
enum { MOST_DEFAULT_THREADS = 16 };

static _Atomic uint32_t thread_limit;
static _Atomic int32_t helpers_at_work; /* less the threads that only wait for theirs */
static _Atomic uint32_t part_divisor = 1;

void parallel_set_threads(uint32_t threads)
{
    atomic_store(&thread_limit, (uint32_t)min_size(threads, MOST_THREADS));
}

static uint32_t parallel_threads(void)
{
    if (atomic_load(&thread_limit) == 0) {
        parallel_set_threads((uint32_t)min_size(host_usable_cores(""), MOST_DEFAULT_THREADS));
    }
    return atomic_load(&thread_limit);
}

size_t parallel_part_size(size_t usual)
{
    return max_size(usual / atomic_load(&part_divisor), 1);
}

void parallel_shrink_parts(uint32_t divisor)
{
    atomic_store(&part_divisor, divisor);
}

/* False when no thread is spare. `run` must call end_helper last. */
static bool start_helper(pthread_t *thread, void *(*run)(void *context), void *context)
{
    int32_t busy = atomic_load(&helpers_at_work);
    if (busy + 1 >= (int32_t)parallel_threads() || !atomic_compare_exchange_strong(&helpers_at_work, &busy, busy + 1)) {
        return false;
    }
    const bool started = thread_start(thread, run, context);
    atomic_fetch_sub(&helpers_at_work, !started);
    return started;
}

static void *end_helper(void)
{
    atomic_fetch_sub(&helpers_at_work, 1);
    return NULL;
}

struct worker {
    struct run *run;
    size_t index;
    struct error error;
    pthread_t thread;
};

struct run {
    struct job *job;
    parallel_part *work;
    void *context;
    size_t count;
    atomic_size_t next;
    atomic_bool failed;
    size_t worker_count; /* the first is the calling thread, which starts the others */
    struct worker *workers;
};

static void *help_run(void *context);

static void call_for_help(struct run *run)
{
    while (run->worker_count < MOST_THREADS && run->worker_count + run->workers[0].index < run->count) {
        struct worker *helper = &run->workers[run->worker_count];
        helper->run = run;
        if (!start_helper(&helper->thread, help_run, helper)) {
            return;
        }
        run->worker_count++;
    }
}

static void take_parts(void *context)
{
    struct worker *worker = context;
    struct run *run = worker->run;
    while (!atomic_load(&run->failed) && (worker->index = atomic_fetch_add(&run->next, 1)) < run->count) {
        if (worker == run->workers) {
            call_for_help(run);
        }
        run->work(run->context, worker->index);
    }
}

static void run_worker(struct worker *worker)
{
    if (!job_run(worker->run->job, take_parts, worker, &worker->error)) {
        atomic_store(&worker->run->failed, true);
    }
}

static void *help_run(void *context)
{
    run_worker(context);
    return end_helper();
}

void parallel_run(size_t count, parallel_part *work, void *context)
{
    struct worker workers[MOST_THREADS];
    struct run run = {job_current(), work, context, count, .worker_count = 1, .workers = workers};
    workers[0].run = &run;
    run_worker(&workers[0]);
    const struct worker *first_failed = workers[0].error.code == ERROR_NONE ? NULL : &workers[0];
    for (size_t i = 1; i < run.worker_count; i++) {
        atomic_fetch_sub(&helpers_at_work, 1); /* while this thread waits, the others may have its core */
        pthread_join(workers[i].thread, NULL);
        atomic_fetch_add(&helpers_at_work, 1);
        if (workers[i].error.code != ERROR_NONE && (!first_failed || workers[i].index < first_failed->index)) {
            first_failed = &workers[i];
        }
    }
    if (first_failed) {
        job_fail_again(&first_failed->error);
    }
}

struct stretches {
    size_t count;
    size_t size;
    parallel_stretch *work;
    void *context;
};

static void run_stretch(void *context, size_t index)
{
    const struct stretches *stretches = context;
    const size_t begin = index * stretches->size;
    job_check();
    stretches->work(stretches->context, begin, min_size(begin + stretches->size, stretches->count));
}

void parallel_run_stretches(size_t count, size_t usual_size, parallel_stretch *work, void *context)
{
    struct stretches stretches = {count, parallel_part_size(usual_size), work, context};
    parallel_run((count + stretches.size - 1) / stretches.size, run_stretch, &stretches);
}

struct queue_slot {
    struct parallel_queue *queue;
    bool is_prepared;
    struct error error;
};

/* Parts are counted from 0, and used <= begun <= assigned <= used + slot_count. */
struct parallel_queue {
    struct queue_work work;
    struct job *job;
    struct queue_slot *slots;
    size_t slot_count;
    size_t used;
    bool holds_slot;
    size_t helper_count;
    pthread_t helpers[MOST_THREADS];

    pthread_mutex_t lock; /* of what follows, and of `is_prepared` */
    pthread_cond_t was_assigned;
    pthread_cond_t was_prepared;
    size_t assigned;
    size_t begun;
    bool is_complete; /* no further part will be assigned */
};

size_t parallel_queue_slots(void)
{
    return parallel_threads() == 1 ? 1 : 2 * (size_t)parallel_threads() + 2;
}

static void prepare_slot(void *context)
{
    const struct queue_slot *slot = context;
    slot->queue->work.prepare(slot->queue->work.context, (size_t)(slot - slot->queue->slots));
}

/* Call it with the lock held, which it lets go of meanwhile. */
static void prepare_next_part(struct parallel_queue *queue)
{
    struct queue_slot *slot = &queue->slots[queue->begun++ % queue->slot_count];
    pthread_mutex_unlock(&queue->lock);
    job_run(queue->job, prepare_slot, slot, &slot->error);
    pthread_mutex_lock(&queue->lock);
    slot->is_prepared = true;
    pthread_cond_signal(&queue->was_prepared);
}

static void *help_queue(void *context)
{
    struct parallel_queue *queue = context;
    pthread_mutex_lock(&queue->lock);
    while (!queue->is_complete || queue->begun < queue->assigned) {
        if (queue->begun < queue->assigned) {
            prepare_next_part(queue);
        } else {
            pthread_cond_wait(&queue->was_assigned, &queue->lock);
        }
    }
    pthread_mutex_unlock(&queue->lock);
    return end_helper();
}

static void stop_queue(void *resource)
{
    struct parallel_queue *queue = resource;
    pthread_mutex_lock(&queue->lock);
    queue->assigned = queue->begun;
    queue->is_complete = true;
    pthread_cond_broadcast(&queue->was_assigned);
    pthread_mutex_unlock(&queue->lock);
    for (size_t i = 0; i < queue->helper_count; i++) {
        pthread_join(queue->helpers[i], NULL);
    }
    pthread_cond_destroy(&queue->was_assigned);
    pthread_cond_destroy(&queue->was_prepared);
    pthread_mutex_destroy(&queue->lock);
}

struct parallel_queue *parallel_queue_start(struct arena *arena, size_t slot_count, const struct queue_work *work)
{
    struct parallel_queue *queue = ARENA_NEW(arena, struct parallel_queue);
    *queue = (struct parallel_queue){
        .work = *work,
        .job = job_current(),
        .slots = ARENA_ARRAY(arena, struct queue_slot, slot_count),
        .slot_count = slot_count,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .was_assigned = PTHREAD_COND_INITIALIZER,
        .was_prepared = PTHREAD_COND_INITIALIZER,
    };
    arena_defer(arena, stop_queue, queue);
    return queue;
}

static void assign_free_slots(struct parallel_queue *queue)
{
    while (!queue->is_complete && queue->assigned - queue->used < queue->slot_count) {
        const size_t slot = queue->assigned % queue->slot_count;
        const bool has_part = queue->work.assign(queue->work.context, slot);
        pthread_mutex_lock(&queue->lock);
        queue->slots[slot].queue = queue;
        queue->slots[slot].is_prepared = false;
        queue->assigned += has_part;
        queue->is_complete = !has_part;
        (has_part ? pthread_cond_signal : pthread_cond_broadcast)(&queue->was_assigned);
        pthread_mutex_unlock(&queue->lock);
    }
    while (queue->helper_count + 1 < min_size(queue->assigned - queue->used, MOST_THREADS) &&
           start_helper(&queue->helpers[queue->helper_count], help_queue, queue)) {
        queue->helper_count++;
    }
}

bool parallel_queue_next(struct parallel_queue *queue, size_t *slot)
{
    job_check();
    queue->used += queue->holds_slot;
    queue->holds_slot = false;
    assign_free_slots(queue);
    if (queue->used == queue->assigned) {
        return false;
    }
    *slot = queue->used % queue->slot_count;
    pthread_mutex_lock(&queue->lock);
    while (!queue->slots[*slot].is_prepared) {
        if (queue->begun < queue->assigned) {
            prepare_next_part(queue);
        } else {
            pthread_cond_wait(&queue->was_prepared, &queue->lock);
        }
    }
    pthread_mutex_unlock(&queue->lock);
    if (queue->slots[*slot].error.code != ERROR_NONE) {
        job_fail_again(&queue->slots[*slot].error);
    }
    queue->holds_slot = true;
    return true;
}
