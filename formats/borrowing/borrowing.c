#include "formats/borrowing/borrowing.h"

#include "base/path.h"
#include "formats/borrowing/from_captures.h"
#include "formats/borrowing/from_eager.h"
#include "formats/borrowing/lending.h"

#include <inttypes.h>

/* Counter profiles and HLO dumps lend other things, and say themselves when they cannot. */
static bool may_lend_ops(const struct trace *donor)
{
    return donor->kind_counts[KIND_FRAMEWORK_OP] + donor->kind_counts[KIND_MODULE] > 0 && donor->metric_count == 0 &&
           donor->hlo_op_count == 0;
}

static bool lends_otherwise(const struct trace *donor)
{
    return donor->metric_count > 0 || donor->hlo_op_count > 0 || donor->module_count > 0 ||
           donor->facts.timing != TIMING_RECORDED;
}

static size_t count_without_loan(struct replays replays)
{
    size_t count = 0;
    for (size_t i = 0; i < replays.count; i++) {
        count += !replays.items[i].loan.donor;
    }
    return count;
}

static void warn_of_donors(struct trace *trace, struct replays replays, struct donor_list donors, const bool *fitting,
                           const bool *captures)
{
    const size_t unserved = count_without_loan(replays);
    const struct donor *first = NULL;
    size_t count = 0;
    bool any_fits = false;
    for (size_t i = 0; i < donors.count; i++) {
        const struct donor *donor = &donors.items[i];
        any_fits |= fitting[i];
        /* A server's other sizes may have other kernels, and are not missed while every replay has found its graph. */
        const bool is_spare = captures[i] && replays.count > 0 && unserved == 0;
        if (!fitting[i] && !is_spare && !lends_otherwise(donor->trace)) {
            first = first ? first : donor;
            count++;
        }
    }
    if (first) {
        const char *others = count > 1 ? arena_format(trace->arena, " or from %zu more", count - 1) : "";
        const char *cause =
            replays.count == 0 ? "the trace has no graph replays that lack ops"
            : !may_lend_ops(first->trace) && !captures[first - donors.items]
                ? "it has no ops; record it with ProfilerActivity.CPU too"
                : "its kernels are not those of the replays, so it seems to be of another model or batch size";
        load_warn(trace, WARNING_UNRELATED_DONOR,
                  arena_format(trace->arena, "nothing is borrowed from %s%s: %s", first->trace->path, others, cause));
    } else if (any_fits && unserved > 0) {
        load_warn(trace, WARNING_UNRELATED_DONOR,
                  arena_format(trace->arena,
                               "%s of %s graph replays borrow nothing, as no recording given has their kernels; add "
                               "the captures of all sizes with --with",
                               format_count((int64_t)unserved).text, format_count((int64_t)replays.count).text));
    }
}

static void warn_of_sizes(struct trace *trace, struct replays replays)
{
    const struct replay *first = NULL;
    int64_t count = 0;
    for (size_t replay_at = 0; replay_at < replays.count; replay_at++) {
        const struct replay *replay = &replays.items[replay_at];
        if (replay->loan.donor && replay->loan.shapes != SHAPES_FIT) {
            first = first ? first : replay;
            count++;
        }
    }
    if (!first) {
        return;
    }
    const char *path = first->loan.donor->trace->path;
    const char *cause = first->loan.shapes == SHAPES_OF_UNKNOWN_SIZE
                            ? arena_format(trace->arena, "nothing tells that they ran at the size of %s", path)
                        : first->batch_size != UNKNOWN
                            ? arena_format(trace->arena, "%s is not of the size that served a batch of %" PRId64, path,
                                           first->batch_size)
                            : arena_format(trace->arena, "%s was recorded at another size", path);
    load_warn(trace, WARNING_DONOR_SIZE,
              arena_format(trace->arena, "%s of %s graph replays borrow ops but no shapes: %s",
                           format_count(count).text, format_count((int64_t)replays.count).text, cause));
}

static void tell_of_found_captures(struct trace *trace, struct replays replays)
{
    for (size_t i = 0; i < replays.count; i++) {
        const struct donor *donor = replays.items[i].loan.donor;
        if (donor && donor->was_found) {
            load_warn(trace, WARNING_CAPTURES_USED,
                      arena_format(trace->arena,
                                   "graph replays borrow their ops from the captures in %s; to see them without, name "
                                   "the trace's own file",
                                   path_directory(trace->arena, donor->trace->path)));
            return;
        }
    }
}

struct trace *borrowing_apply(struct arena *arena, struct trace *trace, struct donor_list donors,
                              const struct open_options *options)
{
    job_stage("Borrowing ops");
    struct arena *scratch = arena_create(arena);
    const struct replays replays = replays_find(scratch, trace);
    bool *fitting = ARENA_ARRAY(scratch, bool, donors.count);
    bool *captures = ARENA_ARRAY(scratch, bool, donors.count);
    graph_vector graphs = {0};
    for (size_t i = 0; i < donors.count && replays.count > 0; i++) {
        const size_t before = graphs.count;
        captures_add(scratch, trace, &donors.items[i], &graphs);
        captures[i] = graphs.count > before;
    }
    borrow_from_captures(scratch, trace, replays, donors, &graphs, fitting);
    for (size_t i = 0; i < donors.count && replays.count > 0; i++) {
        if (!captures[i] && may_lend_ops(donors.items[i].trace)) {
            fitting[i] = borrow_from_eager_run(scratch, trace, replays, &donors.items[i]);
        }
    }
    tell_of_found_captures(trace, replays);
    warn_of_donors(trace, replays, donors, fitting, captures);
    warn_of_sizes(trace, replays);
    trace = lending_rebuild(arena, trace, replays, donors, options);
    arena_destroy(scratch);
    return trace;
}
