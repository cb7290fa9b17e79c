/* Time that the host spends on loading and compiling, whether or not a device is recorded. */
#include "analysis/findings/check_context.h"
#include "store/index.h"

struct host_total {
    int64_t ns;
    int64_t longest_ns;
    slice_id longest;
    struct remedy *remedy;
};

static void add_range(struct host_total *total, const struct check_context *check, uint32_t rank,
                      enum host_activity activity, struct time_range range)
{
    const struct host_stretches *stretches = host_times_of(check->gaps->host, rank, activity);
    range = range_intersect(range, check->scope->range);
    const struct host_share share = host_times_share(stretches, range);
    for (size_t index = coverage_first_after(&stretches->coverage, range.start);
         index < stretches->coverage.count && stretches->coverage.ranges[index].start < range.end; index++) {
        total->remedy = total->remedy ? total->remedy : finding_remedy(check);
        remedy_spare_host(total->remedy, stretches->longest[index],
                          range_intersect(range, stretches->coverage.ranges[index]));
    }
    total->ns = saturating_add(total->ns, share.ns);
    if (share.ns > 0 && slice_duration(check->trace, share.slice) > total->longest_ns) {
        total->longest = share.slice;
        total->longest_ns = slice_duration(check->trace, share.slice);
    }
}

/* Inside each step in scope, and between it and the step before; `skip_first` leaves a rank's first step out. */
static struct host_total total_in_steps(const struct check_context *check, enum host_activity activity, bool skip_first)
{
    struct host_total total = {0};
    for (size_t index = 0; index < check->steps->list.count; index++) {
        const struct step_time *time = &check->steps->list.items[index];
        const struct step *step = time->step;
        const bool is_first = time->index == 0 || step[-1].rank != step->rank;
        struct time_range range = range_length(step->host) > 0 ? step->host : step->device;
        if (!is_first) {
            range.start = range_length(step[-1].host) > 0 ? step[-1].host.end : step[-1].device.end;
        }
        if (!is_first || !skip_first) {
            add_range(&total, check, step->rank, activity, range);
        }
    }
    return total;
}

static const char *evidence_of(const struct check_context *check, const struct host_total *total, const char *when)
{
    return arena_format(check->arena, "%s %s; the longest is %s, in %s.", format_duration(total->ns).text, when,
                        format_duration(total->longest_ns).text, finding_slice_name(check, total->longest));
}

/* With a device, check_stalls counts only the loading that it waits for. */
void check_host_input(struct check_context *check)
{
    if (check->trace->device_count > 0) {
        return;
    }
    struct host_total total = total_in_steps(check, ACTIVITY_DATA_LOADING, false);
    for (uint32_t rank = 0; check->trace->step_count == 0 && rank < check->trace->rank_count; rank++) {
        if (scope_has_rank(check->scope, rank)) {
            add_range(&total, check, rank, ACTIVITY_DATA_LOADING, RANGE_ALL);
        }
    }
    if (finding_matters(check, total.ns)) {
        finding_report(check, &(struct finding){
                                  .code = "input_stalls",
                                  .title = "The program waits for input data",
                                  .evidence = evidence_of(check, &total, "in data loading"),
                                  .advice = finding_advice(check, ADVICE_LOAD_FASTER),
                                  .remedy = total.remedy,
                                  .impact_ns = total.ns,
                                  .place = place_of_slice(check->trace, total.longest),
                              });
    }
}

static void check_warm_up(struct check_context *check)
{
    struct gap_sum sum = {0};
    for (size_t index = 0; index < check->gaps->list.count; index++) {
        if (check->gaps->list.items[index].cause == GAP_COMPILATION) {
            gap_sum_add(&sum, check->gaps, &check->gaps->list.items[index]);
        }
    }
    if (finding_matters(check, sum.total_ns)) {
        finding_report(check, &(struct finding){
                                  .code = "compilation",
                                  .title = "The device waits while the host compiles",
                                  .evidence = arena_format(check->arena, "%s idle; the longest gap is %s, in %s.",
                                                           format_duration(sum.total_ns).text,
                                                           format_duration(sum.longest_ns).text,
                                                           finding_slice_name(check, sum.longest->culprit)),
                                  .advice = "Warm up before profiling; if it goes on, look for shapes that change.",
                                  .impact_ns = sum.total_ns,
                                  .place = gap_place(check->gaps, sum.longest),
                              });
    }
}

void check_compilation(struct check_context *check)
{
    const struct host_total total = total_in_steps(check, ACTIVITY_COMPILE, true);
    /* A host holds up all of its devices. */
    const int64_t devices_per_rank = max_i64(1, check->trace->device_count / max_i64(1, check->trace->rank_count));
    int64_t impact_ns = saturating_multiply(total.ns, devices_per_rank);
    if (check->devices.measured_count > 0) {
        impact_ns = min_i64(impact_ns, check->devices.sum.idle_ns);
    }
    if (!finding_matters(check, impact_ns)) {
        check_warm_up(check);
        return;
    }
    finding_report(check, &(struct finding){
                              .code = "recompilation",
                              .title = "The program compiles again after its first step",
                              .evidence = evidence_of(check, &total, "compiling after the first step"),
                              .advice = finding_advice(check, ADVICE_FIX_SHAPES),
                              .remedy = total.remedy,
                              .impact_ns = impact_ns,
                              .place = place_of_slice(check->trace, total.longest),
                          });
}
