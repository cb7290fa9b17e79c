/* Elementwise kernels in a row, which one kernel could do in a single pass over memory. */
#include "analysis/findings/check_context.h"
#include "analysis/reporting.h"
#include "base/job.h"
#include "names/traits.h"

enum { SHORTEST_CHAIN = 3 };

enum verdict { VERDICT_NONE, VERDICT_GENERATED, VERDICT_HANDWRITTEN };

struct chain {
    slice_id first;
    slice_id last;
    slice_id longest;
    int64_t length;
    bool computes; /* it is more than copies */
    uint32_t step;
    int64_t time_ns;
    int64_t longest_ns;
};

/* What is kept of each chain. */
struct fusion {
    slice_id first;
    slice_id last;
    slice_id longest;
};

struct chains {
    VECTOR(struct fusion) list;
    int64_t kernel_count;
    int64_t time_ns;
    int64_t spare_ns;
    struct chain worst;
};

/* One fused kernel takes about as long as the longest of those that it replaces. */
static int64_t spare_time_of(const struct chain *chain)
{
    return chain->time_ns - chain->longest_ns;
}

static void close_chain(struct arena *scratch, struct chains *chains, struct chain *chain)
{
    if (chain->length >= SHORTEST_CHAIN && chain->computes) {
        VECTOR_PUSH(scratch, &chains->list, (struct fusion){chain->first, chain->last, chain->longest});
        chains->kernel_count += chain->length;
        chains->time_ns += chain->time_ns;
        chains->spare_ns += spare_time_of(chain);
        chains->worst = spare_time_of(chain) > spare_time_of(&chains->worst) ? *chain : chains->worst;
    }
    *chain = (struct chain){0};
}

/* A kernel that casts or copies fuses too. Where a compiler made the kernel, it has already fused what it could.
 * `verdicts` is by name. */
static bool could_fuse(const struct trace *trace, slice_id slice, uint8_t *verdicts)
{
    const enum kernel_class kernel_class = slice_class(trace, slice);
    if (kernel_class != CLASS_ELEMENTWISE && (kernel_class != CLASS_COPY || slice_kind(trace, slice) != KIND_KERNEL)) {
        return false;
    }
    const string_id name = slice_name(trace, slice);
    if (verdicts[name] == VERDICT_NONE) {
        verdicts[name] =
            names_is_generated(trace_demangled_name(trace, name)) ? VERDICT_GENERATED : VERDICT_HANDWRITTEN;
    }
    return verdicts[name] == VERDICT_HANDWRITTEN && slice_hlo_op(trace, slice) == NO_INDEX;
}

static struct chains find_chains(struct arena *scratch, const struct scope *scope)
{
    const struct trace *trace = scope->trace;
    struct chain *open = ARENA_ARRAY(scratch, struct chain, trace->track_count);
    uint8_t *verdicts = ARENA_ARRAY(scratch, uint8_t, strings_count(trace->strings));
    struct chains chains = {0};
    for (size_t index = 0; index < trace->kernels.count; index++) {
        job_check_every(index);
        const slice_id slice = trace->kernels.items[index];
        struct chain *chain = &open[slice_track(trace, slice)];
        if (!could_fuse(trace, slice, verdicts) || !scope_has(scope, slice)) {
            close_chain(scratch, &chains, chain);
            continue;
        }
        const uint32_t step = slice_step(trace, slice);
        if (step != chain->step) {
            close_chain(scratch, &chains, chain);
        }
        chain->step = step;
        chain->computes |= slice_class(trace, slice) == CLASS_ELEMENTWISE;
        chain->first = chain->length++ == 0 ? slice : chain->first;
        chain->last = slice;
        chain->longest = scope_duration(scope, slice) >= chain->longest_ns ? slice : chain->longest;
        chain->time_ns += scope_duration(scope, slice);
        chain->longest_ns = max_i64(chain->longest_ns, scope_duration(scope, slice));
    }
    for (uint32_t track = 0; track < trace->track_count; track++) {
        close_chain(scratch, &chains, &open[track]);
    }
    return chains;
}

static struct remedy *fuse(const struct check_context *check, const struct chains *chains)
{
    struct remedy *remedy = finding_remedy(check);
    for (size_t chain_at = 0; chain_at < chains->list.count; chain_at++) {
        const struct fusion *chain = &chains->list.items[chain_at];
        for (slice_id slice = chain->first; slice <= chain->last; slice++) {
            job_check_every(slice);
            if (slice != chain->longest && slice_kind(check->trace, slice) == slice_kind(check->trace, chain->first)) {
                remedy_remove(remedy, slice);
            }
        }
    }
    return remedy;
}

void check_elementwise_chains(struct check_context *check)
{
    const struct trace *trace = check->trace;
    if (trace->facts.timing != TIMING_RECORDED || trace->basis == BASIS_SLICES) {
        return;
    }
    const struct chains chains = find_chains(check->scratch, check->scope);
    if (!finding_matters(check, chains.spare_ns)) {
        return;
    }
    struct place place = place_of_slice(trace, chains.worst.first);
    place.range.end = max_i64(place.range.end, slice_end(trace, chains.worst.last));
    finding_report(check, &(struct finding){
                              .code = "elementwise_chains",
                              .title = "Chains of elementwise kernels could be fused",
                              .evidence = arena_format(
                                  check->arena, "%s in %s (%s kernels). The costliest has %s kernels and takes %s.",
                                  format_duration(chains.time_ns).text,
                                  reporting_counted(check->arena, (int64_t)chains.list.count, "chain"),
                                  format_count(chains.kernel_count).text, format_count(chains.worst.length).text,
                                  format_duration(chains.worst.time_ns).text),
                              .advice = finding_advice(check, ADVICE_FUSE),
                              .remedy = fuse(check, &chains),
                              .impact_ns = chains.spare_ns,
                              .estimate = true,
                              .place = place,
                          });
}
