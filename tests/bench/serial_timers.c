/* Linked into kernav around base/parallel.h, and run with one thread, it times the part of the work that no number of
 * cores could share. Of parts that may run side by side, only the longest counts as serial. When the program ends, it
 * prints the whole time and the serial time, in seconds, to stderr. */
#include "base/numbers.h"
#include "base/parallel.h"

#include <stdio.h>
#include <time.h>

/* The linker chooses these names. */
void __real_parallel_run(size_t count, parallel_part *work, void *context);
void __wrap_parallel_run(size_t count, parallel_part *work, void *context);
void __wrap_parallel_run_stretches(size_t count, size_t usual_size, parallel_stretch *work, void *context);
struct parallel_queue *__real_parallel_queue_start(struct arena *arena, size_t slots, const struct queue_work *work);
struct parallel_queue *__wrap_parallel_queue_start(struct arena *arena, size_t slots, const struct queue_work *work);

static int64_t shared_ns;

static int64_t processor_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

static int64_t serial_ns(void)
{
    return processor_ns() - shared_ns;
}

/* Counts a part as shared, but for as much as it outlasts the longest before it. */
static void end_part(int64_t started_ns, int64_t *longest_ns)
{
    const int64_t part_ns = serial_ns() - started_ns;
    shared_ns += min_i64(part_ns, *longest_ns);
    *longest_ns = max_i64(part_ns, *longest_ns);
}

struct timed_parts {
    parallel_part *work;
    void *context;
    int64_t longest_ns;
    bool (*assign)(void *context, size_t slot);
};

static void time_part(void *context, size_t index)
{
    struct timed_parts *parts = context;
    const int64_t started_ns = serial_ns();
    parts->work(parts->context, index);
    end_part(started_ns, &parts->longest_ns);
}

void __wrap_parallel_run(size_t count, parallel_part *work, void *context)
{
    __real_parallel_run(count, time_part, &(struct timed_parts){work, context});
}

void __wrap_parallel_run_stretches(size_t count, size_t usual_size, parallel_stretch *work, void *context)
{
    int64_t longest_ns = 0;
    for (size_t begin = 0; begin < count; begin += usual_size) {
        const int64_t started_ns = serial_ns();
        work(context, begin, min_size(begin + usual_size, count));
        end_part(started_ns, &longest_ns);
    }
}

static bool assign_part(void *context, size_t slot)
{
    const struct timed_parts *parts = context;
    return parts->assign(parts->context, slot);
}

struct parallel_queue *__wrap_parallel_queue_start(struct arena *arena, size_t slots, const struct queue_work *work)
{
    struct timed_parts *parts = ARENA_NEW(arena, struct timed_parts);
    *parts = (struct timed_parts){work->prepare, work->context, 0, work->assign};
    return __real_parallel_queue_start(arena, slots, &(struct queue_work){assign_part, time_part, parts});
}

__attribute__((destructor)) static void print_times(void)
{
    fprintf(stderr, "%.4f %.4f\n", (double)processor_ns() / 1e9, (double)serial_ns() / 1e9);
}
