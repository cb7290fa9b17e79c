/* Attention that writes its scores to memory: a product, a softmax and another product, as separate kernels. */
#include "analysis/findings/check_context.h"
#include "analysis/reporting.h"
#include "base/job.h"
#include "names/roles.h"

enum {
    MOST_BETWEEN = 12, /* scaling, masking, casts and dropout */
    FEWEST_LAYERS = 2,
};

/* The kernels on one stream since its last product. */
struct candidate {
    slice_id product; /* meaningful while `is_open` */
    bool is_open;
    slice_id softmax; /* or NO_INDEX */
    slice_id between[MOST_BETWEEN];
    uint32_t between_count;
};

struct attentions {
    int64_t count;
    int64_t count_with_ops; /* whose ops show batched products, which a router or a classifier does not have */
    int64_t fused_count;
    int64_t time_ns;
    int64_t between_ns;
    slice_id longest_softmax;
    index_vector between;
};

static void judge(struct check_context *check, struct attentions *found, const struct candidate *candidate,
                  slice_id second)
{
    const struct trace *trace = check->trace;
    const slice_id op = slice_owner(trace, candidate->product);
    if ((op != NO_INDEX && names_op_is_unbatched_product(trace_text(trace, slice_name(trace, op)))) ||
        names_softmax_is_of_loss(trace_demangled_name(trace, slice_name(trace, candidate->softmax))) ||
        !scope_has(check->scope, candidate->softmax)) {
        return;
    }
    int64_t between_ns = 0;
    for (uint32_t index = 0; index < candidate->between_count; index++) {
        between_ns += scope_duration(check->scope, candidate->between[index]);
        VECTOR_PUSH(check->scratch, &found->between, candidate->between[index]);
    }
    if (found->count++ == 0 ||
        slice_duration(trace, candidate->softmax) > slice_duration(trace, found->longest_softmax)) {
        found->longest_softmax = candidate->softmax;
    }
    found->count_with_ops += op != NO_INDEX;
    found->between_ns += between_ns;
    found->time_ns +=
        between_ns + scope_duration(check->scope, candidate->product) + scope_duration(check->scope, second);
}

static struct attentions find_attentions(struct check_context *check)
{
    const struct trace *trace = check->trace;
    struct candidate *candidates = ARENA_ARRAY(check->scratch, struct candidate, trace->track_count);
    struct attentions found = {0};
    for (size_t index = 0; index < trace->kernels.count; index++) {
        job_check_every(index);
        const slice_id kernel = trace->kernels.items[index];
        const enum kernel_class kernel_class = slice_class(trace, kernel);
        struct candidate *candidate = &candidates[slice_track(trace, kernel)];
        if (kernel_class == CLASS_GEMM) {
            if (candidate->is_open && candidate->softmax != NO_INDEX) {
                judge(check, &found, candidate, kernel);
            }
            *candidate = (struct candidate){kernel, true, NO_INDEX};
        } else if ((kernel_class == CLASS_SOFTMAX || kernel_class == CLASS_ELEMENTWISE || kernel_class == CLASS_COPY) &&
                   candidate->between_count < MOST_BETWEEN) {
            candidate->between[candidate->between_count++] = kernel;
            candidate->softmax = kernel_class == CLASS_SOFTMAX ? kernel : candidate->softmax;
        } else {
            candidate->is_open = false;
            found.fused_count += kernel_class == CLASS_ATTENTION;
        }
    }
    return found;
}

static bool has_softmax(const struct workloads *workloads)
{
    for (size_t index = 0; index < workloads->count; index++) {
        if (workloads->items[index].kernel_class == CLASS_SOFTMAX) {
            return true;
        }
    }
    return false;
}

void check_attention(struct check_context *check)
{
    if (check->trace->basis == BASIS_FRAMEWORK_OPS || !has_softmax(&check->workloads)) {
        return;
    }
    const struct attentions found = find_attentions(check);
    /* In a model whose layers all have fused attention, the softmax is that of something else. */
    const bool is_attention = found.count_with_ops > found.count / 2 || found.fused_count < found.count / 2;
    if (found.count < FEWEST_LAYERS || !is_attention || !finding_matters(check, found.between_ns)) {
        return;
    }
    struct remedy *remedy = finding_remedy(check);
    for (size_t index = 0; index < found.between.count; index++) {
        remedy_remove(remedy, found.between.items[index]);
    }
    finding_report(check,
                   &(struct finding){
                       .code = "unfused_attention",
                       .title = "Attention runs as separate kernels",
                       .evidence = arena_format(
                           check->arena, "%s in %s of GEMM, softmax and GEMM; %s of that is between the GEMMs.",
                           format_duration(found.time_ns).text, reporting_counted(check->arena, found.count, "run"),
                           format_duration(found.between_ns).text),
                       .advice = finding_advice(check, ADVICE_FUSED_ATTENTION),
                       .impact_ns = found.between_ns,
                       .remedy = remedy,
                       .place = place_of_slice(check->trace, found.longest_softmax),
                   });
}
