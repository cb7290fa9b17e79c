#include "store/trace.h"

#include "base/sort.h"
#include "store/private.h"

const char *trace_demangled_name(const struct trace *trace, string_id name)
{
    const char *demangled = trace->private_parts->names[name].demangled;
    return demangled ? demangled : trace_text(trace, name);
}

const char *trace_short_name(const struct trace *trace, string_id name)
{
    const char *unique = trace->private_parts->names[name].unique;
    return unique ? unique : trace_text(trace, name);
}

const char *trace_short_name_of(const struct trace *trace, string_id name, const struct detail *detail)
{
    const uint32_t op = trace->basis == BASIS_HLO_OPS ? detail_hlo_op(detail) : NO_INDEX;
    return op != NO_INDEX && trace->hlo_ops[op].name == name ? trace->private_parts->hlo_op_labels[op]
                                                             : trace_short_name(trace, name);
}

const char *trace_family_name(const struct trace *trace, string_id name)
{
    const char *shortened = trace->private_parts->names[name].shortened;
    return shortened ? shortened : trace_text(trace, name);
}

enum kernel_class trace_hlo_op_class(const struct trace *trace, uint32_t hlo_op)
{
    return (enum kernel_class)trace->private_parts->hlo_op_classes[hlo_op];
}

bool trace_has_copies(const struct trace *trace)
{
    bool found = trace->kind_counts[KIND_COPY] > 0;
    for (uint32_t index = 0; !found && index < trace->total_count; index++) {
        found = trace->totals[index].kind == KIND_COPY;
    }
    return found;
}

bool trace_total_is_kernel(const struct trace *trace, const struct total *total)
{
    switch (trace->basis) {
    case BASIS_GPU_KERNELS:
        return total->kind == KIND_KERNEL;
    case BASIS_HLO_OPS:
        return total->kind == KIND_HLO_OP;
    case BASIS_FRAMEWORK_OPS:
        return total->kind == KIND_FRAMEWORK_OP;
    default:
        return true;
    }
}

int64_t step_extent(const struct step *step)
{
    return max_i64(range_length(step->host), range_length(step->device));
}

struct time_range step_range(const struct step *step)
{
    return range_length(step->device) == 0 ? step->host
           : range_length(step->host) == 0 ? step->device
                                           : range_cover(step->host, step->device);
}

struct time_range step_range_on(const struct step *step, bool device)
{
    return range_length(device ? step->device : step->host) ? (device ? step->device : step->host) : step_range(step);
}

uint32_t trace_step_running(const struct trace *trace, uint32_t rank, int64_t time, bool device)
{
    /* A step without work stands where the host was, which can be before the device ran the steps before it. */
    enum { MOST_OUT_OF_ORDER = 4 };
    const struct step *steps = trace->steps;
    size_t after = 0;
    BISECT(after, trace->step_count,
           steps[middle].rank < rank ||
               (steps[middle].rank == rank && step_range_on(&steps[middle], device).start <= time));
    uint32_t found = NO_INDEX;
    for (size_t i = after - min_size(after, MOST_OUT_OF_ORDER); i < after; i++) {
        if (steps[i].rank == rank &&
            range_holds_some(step_range_on(&steps[i], device), (struct time_range){time, time}) &&
            (found == NO_INDEX || steps[i].work.count)) {
            found = (uint32_t)i;
        }
    }
    return found;
}

const char *slice_kind_name(enum slice_kind kind)
{
    static const char *const names[KIND_COUNT] = {
        [KIND_OTHER] = "other",
        [KIND_KERNEL] = "kernel",
        [KIND_COPY] = "copy",
        [KIND_FILL] = "fill",
        [KIND_HLO_OP] = "HLO op",
        [KIND_FRAMEWORK_OP] = "framework op",
        [KIND_RUNTIME_CALL] = "runtime call",
        [KIND_FUNCTION] = "function",
        [KIND_MODULE] = "module",
        [KIND_ANNOTATION] = "annotation",
        [KIND_STEP] = "step",
        [KIND_PROGRAM] = "program",
        [KIND_WAIT] = "wait",
        [KIND_TRANSFER] = "transfer",
        [KIND_INSTANT] = "instant",
    };
    return names[kind];
}

const char *kernel_basis_name(enum kernel_basis basis)
{
    static const char *const names[] = {
        [BASIS_NONE] = "none",       [BASIS_GPU_KERNELS] = "GPU kernels",
        [BASIS_HLO_OPS] = "HLO ops", [BASIS_FRAMEWORK_OPS] = "framework ops",
        [BASIS_SLICES] = "slices",
    };
    return names[basis];
}

const char *step_source_name(enum step_source source)
{
    static const char *const names[] = {
        [STEPS_NONE] = "none",
        [STEPS_RECORDED] = "recorded",
        [STEPS_SERVING] = "serving",
        [STEPS_CHOSEN] = "chosen",
        [STEPS_REPEATED_RANGE] = "repeated range",
        [STEPS_INFERRED] = "inferred",
    };
    return names[source];
}

const char *step_phase_name(enum step_phase phase)
{
    static const char *const names[] = {[PHASE_PREFILL] = "prefill",
                                        [PHASE_DECODE] = "decode",
                                        [PHASE_MIXED] = "mixed",
                                        [PHASE_DRAFT] = "draft",
                                        [PHASE_VERIFY] = "verify"};
    return names[phase];
}
