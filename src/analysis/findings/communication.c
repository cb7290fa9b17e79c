/* The transfers of collectives that compute does not hide. Waiting in them is the matter of rank_waits.c. */
#include "analysis/findings/check_context.h"
#include "base/job.h"
#include "measure/arrivals.h"
#include "measure/collective_label.h"
#include "measure/collective_waits.h"
#include "store/index.h"

/* A collective that is over so soon, or sends so little, costs its latency whatever its size. */
enum { LATENCY_BOUND_NS = 10000, LATENCY_BOUND_BYTES = 128 << 10 };

struct transfers {
    slice_id longest; /* the one with the most exposed time; NO_INDEX when the filter leaves none */
    int64_t longest_ns;
    int64_t short_ns; /* the exposed time of those that are bound by latency */
    int64_t exposed_ns;
    struct remedy *remedy;
};

static struct transfers find_transfers(const struct check_context *check)
{
    const struct trace *trace = check->trace;
    const struct collective_waits *waits = measure_collective_waits(trace);
    struct transfers transfers = {.longest = NO_INDEX, .remedy = finding_remedy(check)};
    for (size_t index = 0; index < waits->count; index++) {
        job_check_every(index);
        const struct collective_wait *wait = &waits->items[index];
        if (!scope_has(check->scope, wait->slice)) {
            continue;
        }
        struct time_range transfer = slice_range(trace, wait->slice);
        transfer.start += wait->match != NO_INDEX || wait->is_bubble ? wait->waiting_ns : 0;
        const struct device_load *load = &measure_device_loads(trace)[slice_device(trace, wait->slice)];
        const int64_t exposed =
            coverage_in(&load->exposed_communication, range_intersect(transfer, check->scope->range));
        transfers.longest = exposed > transfers.longest_ns ? wait->slice : transfers.longest;
        transfers.longest_ns = max_i64(transfers.longest_ns, exposed);
        const int64_t bytes = wait->match == NO_INDEX ? UNKNOWN : collective_label_of(trace, wait->slice).bytes;
        const bool is_small = range_length(transfer) < LATENCY_BOUND_NS || (bytes >= 0 && bytes < LATENCY_BOUND_BYTES);
        transfers.short_ns += is_small ? exposed : 0;
        transfers.exposed_ns += exposed;
        if (exposed > 0) {
            /* To a replay, all the time of a collective without a match is transfer. */
            const int64_t kept_ns = wait->match == NO_INDEX ? transfer.start - slice_start(trace, wait->slice) : 0;
            remedy_scale(transfers.remedy, wait->slice, (double)kept_ns / (double)slice_duration(trace, wait->slice));
        }
    }
    return transfers;
}

static void check_share_of_totals(struct check_context *check)
{
    struct suspects collectives = suspects_create(check);
    for (size_t index = 0; index < check->workloads.count; index++) {
        if (check->workloads.items[index].kernel_class == CLASS_COLLECTIVE) {
            suspects_add(&collectives, &check->workloads.items[index], 1);
        }
    }
    if (finding_matters(check, collectives.impact_ns)) {
        finding_report(
            check, &(struct finding){
                       .code = "exposed_communication",
                       .title = "Compute waits for collectives",
                       .evidence = arena_format(
                           check->arena, "%s in collectives, %s of it in %s.",
                           format_duration(collectives.time_ns).text, format_duration(collectives.worst_impact_ns).text,
                           finding_name(check, trace_short_name(check->trace, collectives.worst->name))),
                       .advice = "Overlap collectives with compute, or shard so that less is sent.",
                       .impact_ns = collectives.impact_ns,
                       .place = workload_place(check->trace, collectives.worst),
                   });
    }
}

static const char *advice_for(const struct transfers *transfers, bool lacks_ranks)
{
    if (transfers->short_ns > transfers->exposed_ns / 2) {
        return "Most are so small that latency dominates: use fewer and larger collectives, or shard less.";
    }
    if (lacks_ranks) {
        return "Open all ranks' traces to see how much is waiting. Overlap the rest with compute, or send less.";
    }
    return "Overlap it with compute by starting collectives earlier, or send less: a smaller type, or other sharding.";
}

void check_exposed_communication(struct check_context *check)
{
    /* HLO ops run one at a time, so even without a timeline a collective's own time is exposed. */
    if (check->trace->facts.timing != TIMING_RECORDED && check->trace->basis == BASIS_HLO_OPS) {
        check_share_of_totals(check);
        return;
    }
    const struct exposure *exposure = &measure_arrivals(check->scope)->exposure;
    const int64_t impact_ns = exposure->transfer_ns + exposure->unmatched_ns;
    const struct transfers transfers =
        finding_matters(check, impact_ns) ? find_transfers(check) : (struct transfers){.longest = NO_INDEX};
    if (transfers.longest == NO_INDEX) {
        return;
    }
    const bool may_be_waiting = exposure->unmatched_ns > exposure->transfer_ns;
    const bool lacks_ranks = check->trace->rank_count < check->trace->facts.world_size;
    const double overlap_percent = breakdown_overlap_percent(&check->devices.sum);
    finding_report(
        check,
        &(struct finding){
            .code = "exposed_communication",
            .title = !may_be_waiting && !lacks_ranks ? "Compute waits for the transfers of collectives"
                     : overlap_percent > 0 ? arena_format(check->arena, "Compute hides only %s of communication",
                                                          format_percent(overlap_percent).text)
                                           : "Compute waits for collectives",
            .evidence = arena_format(
                check->arena, "%s is exposed, %s. The longest stretch is %s, in %s.", format_duration(impact_ns).text,
                may_be_waiting ? "including any waiting for other ranks"
                : lacks_ranks  ? "including any waiting for ranks that are not open"
                               : "not counting waiting",
                format_duration(transfers.longest_ns).text,
                finding_name(check, collective_label_of(check->trace, transfers.longest).operation)),
            .advice = advice_for(&transfers, lacks_ranks || (may_be_waiting && check->trace->device_count == 1)),
            .impact_ns = impact_ns,
            .remedy = transfers.remedy,
            .place = place_of_slice(check->trace, transfers.longest),
        });
}
