/* Kernels so short that starting them costs as much as their work. */
#include "analysis/findings/check_context.h"
#include "base/job.h"

enum { TINY_NS = 5000, FEWEST = 100 };

static bool is_tiny(const struct check_context *check, slice_id slice)
{
    const struct trace *trace = check->trace;
    return slice_kind(trace, slice) == KIND_KERNEL && slice_duration(trace, slice) < TINY_NS &&
           slice_class(trace, slice) != CLASS_COLLECTIVE && !slice_has_flag(trace, slice, SLICE_NO_DURATION) &&
           scope_has(check->scope, slice);
}

/* Waiting for the host is a finding of its own. */
static int64_t turnaround_before_tiny(const struct check_context *check)
{
    int64_t total = 0;
    for (size_t index = 0; index < check->gaps->list.count; index++) {
        const struct gap *gap = &check->gaps->list.items[index];
        if (gap->cause == GAP_TURNAROUND && is_tiny(check, gap->next)) {
            total = saturating_add(total, gap_length(check->gaps, gap));
        }
    }
    return total;
}

void check_tiny_kernels(struct check_context *check)
{
    const struct trace *trace = check->trace;
    int64_t count = 0;
    int64_t own_ns = 0;
    int64_t run = 0;
    int64_t longest_run = 0;
    slice_id run_start = NO_INDEX;
    for (size_t index = 0; index < trace->kernels.count; index++) {
        job_check_every(index);
        const slice_id slice = trace->kernels.items[index];
        run = is_tiny(check, slice) ? run + 1 : 0;
        if (run > 0) {
            count++;
            own_ns += scope_duration(check->scope, slice);
        }
        if (run > longest_run) {
            longest_run = run;
            run_start = trace->kernels.items[index + 1 - (size_t)run];
        }
    }
    const int64_t impact_ns = saturating_add(own_ns, turnaround_before_tiny(check));
    if (count < FEWEST || !finding_matters(check, impact_ns)) {
        return;
    }
    struct remedy *remedy = finding_remedy(check);
    for (size_t index = 0; index < trace->kernels.count; index++) {
        job_check_every(index);
        if (is_tiny(check, trace->kernels.items[index])) {
            remedy_remove(remedy, trace->kernels.items[index]);
        }
    }
    finding_report(
        check, &(struct finding){
                   .code = "tiny_kernels",
                   .title = arena_format(check->arena, "%s kernels run for under 5 µs each", format_count(count).text),
                   .evidence =
                       arena_format(check->arena, "They take %s, including the gap before each; up to %s run in a row.",
                                    format_duration(impact_ns).text, format_count(longest_run).text),
                   .advice = finding_advice(check, ADVICE_FUSE_TINY),
                   .remedy = remedy,
                   .impact_ns = impact_ns,
                   .place = place_of_slice(trace, run_start),
               });
}
