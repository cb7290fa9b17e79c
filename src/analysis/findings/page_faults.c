/* Managed memory that moves page by page as it is touched, and stalls whatever touched it. */
#include "analysis/findings/check_context.h"
#include "analysis/reporting.h"
#include "base/job.h"
#include "measure/stretches.h"
#include "store/index.h"

struct migrations {
    int64_t count;
    double bytes;
    int64_t stalled_ns;
    slice_id first;
    slice_id slowest_kernel; /* that lost the most; or NO_INDEX */
    int64_t slowest_lost_ns;
    int64_t slowest_usual_ns;
};

static struct coverage gather_migrations(struct check_context *check, struct slice_list work, struct migrations *all)
{
    const struct trace *trace = check->trace;
    struct stretches moving = {.arena = check->scratch};
    for (size_t index = 0; index < work.count; index++) {
        job_check_every(index);
        const struct detail *detail = slice_detail(trace, work.items[index]);
        if (detail->known & DETAIL_ON_DEMAND && scope_has(check->scope, work.items[index])) {
            all->first = all->count++ == 0 ? work.items[index] : all->first;
            all->bytes += detail->known & DETAIL_BYTES ? (double)detail->bytes : 0;
            stretches_add(&moving, slice_range(trace, work.items[index]));
        }
    }
    return stretches_finish(&moving);
}

/* A kernel that met faults lost the time beyond its longest run without any; `usual_ns` has that, by name. */
static void add_device(struct check_context *check, struct slice_list work, struct migrations *all, int64_t *usual_ns)
{
    const struct trace *trace = check->trace;
    const struct coverage moving = gather_migrations(check, work, all);
    struct stretches stalled = {.arena = check->scratch};
    index_vector faulted = {0};
    for (size_t index = 0; moving.count > 0 && index < work.count; index++) {
        job_check_every(index);
        const slice_id kernel = work.items[index];
        if (slice_kind(trace, kernel) != KIND_KERNEL) {
            continue;
        }
        int64_t *usual = &usual_ns[slice_name(trace, kernel)];
        if (coverage_in(&moving, slice_range(trace, kernel)) == 0) {
            *usual = max_i64(*usual, slice_duration(trace, kernel));
        } else {
            VECTOR_PUSH(check->scratch, &faulted, kernel);
        }
    }
    for (size_t index = 0; index < faulted.count; index++) {
        const slice_id kernel = faulted.items[index];
        const int64_t usual = usual_ns[slice_name(trace, kernel)];
        const int64_t lost_ns = usual > 0 ? slice_duration(trace, kernel) - usual : 0;
        stretches_add(&stalled, (struct time_range){slice_start(trace, kernel), slice_start(trace, kernel) + lost_ns});
        if (lost_ns > all->slowest_lost_ns) {
            all->slowest_kernel = kernel;
            all->slowest_lost_ns = lost_ns;
            all->slowest_usual_ns = usual;
        }
    }
    for (size_t index = 0; index < moving.count; index++) {
        stretches_add(&stalled, moving.ranges[index]);
    }
    const struct coverage coverage = stretches_finish(&stalled);
    all->stalled_ns = saturating_add(all->stalled_ns, coverage_in(&coverage, check->scope->range));
}

static bool has_migrations(const struct trace *trace)
{
    for (uint32_t index = 0; index < trace->detail_count; index++) {
        if (trace->details[index].known & DETAIL_ON_DEMAND) {
            return true;
        }
    }
    return false;
}

/* It has no remedy, as a replay does not know which access each migration waited for. */
void check_page_faults(struct check_context *check)
{
    const struct trace *trace = check->trace;
    if (trace->facts.timing != TIMING_RECORDED || !has_migrations(trace)) {
        return;
    }
    struct migrations all = {.slowest_kernel = NO_INDEX};
    int64_t *usual_ns = ARENA_ARRAY(check->scratch, int64_t, strings_count(trace->strings));
    for (uint32_t device = 0; device < trace->device_count; device++) {
        add_device(check, trace->devices[device].work, &all, usual_ns);
    }
    for (size_t index = 0; index < check->gaps->list.count; index++) {
        const struct gap *gap = &check->gaps->list.items[index];
        all.stalled_ns =
            saturating_add(all.stalled_ns, gap->cause == GAP_PAGE_FAULTS ? gap_length(check->gaps, gap) : 0);
    }
    if (all.count == 0 || !finding_matters(check, all.stalled_ns)) {
        return;
    }
    struct buffer evidence = {.arena = check->arena};
    buffer_format(&evidence, "%s is spent on %s, which moved %s.", format_duration(all.stalled_ns).text,
                  reporting_counted(check->arena, all.count, "migration"), format_quantity(all.bytes, UNIT_BYTES).text);
    if (all.slowest_kernel != NO_INDEX) {
        buffer_format(&evidence, " %s takes %s with page faults, and at most %s without.",
                      finding_slice_name(check, all.slowest_kernel),
                      format_duration(slice_duration(trace, all.slowest_kernel)).text,
                      format_duration(all.slowest_usual_ns).text);
    }
    finding_report(check,
                   &(struct finding){
                       .code = "page_faults",
                       .title = "Managed memory moves on page faults",
                       .evidence = buffer_text(&evidence),
                       .advice = finding_advice(check, ADVICE_PREFETCH_PAGES),
                       .impact_ns = all.stalled_ns,
                       .estimate = true,
                       .place = place_of_slice(trace, all.slowest_kernel == NO_INDEX ? all.first : all.slowest_kernel),
                   });
}
