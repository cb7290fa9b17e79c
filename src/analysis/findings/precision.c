/* Matrix products that leave the device's fastest units unused. */
#include "analysis/findings/check_context.h"
#include "base/job.h"
#include "measure/op_inputs.h"
#include "names/roles.h"
#include "names/traits.h"

enum { MOST_OPERANDS = 3 }; /* a bias and two factors */

/* 16-bit tensor cores are at least twice as fast as either. */
#define SAVING 0.5

/* Among a template's arguments, a `float` that is not the first is often only the accumulator. */
static const char *precision_of(struct arena *arena, const struct trace *trace, const struct workload *workload)
{
    const char *name = trace_demangled_name(trace, workload->name);
    const char *named = names_precision(name);
    if (named && strcmp(named, "f32") != 0) {
        return named;
    }
    const struct op_inputs inputs = {
        .types = workload->op == NO_INDEX ? "" : trace_text(trace, slice_detail(trace, workload->op)->types)};
    for (size_t position = 0; position < MOST_OPERANDS; position++) {
        const enum arithmetic arithmetic = inputs_type(&inputs, position).arithmetic;
        if (arithmetic == ARITHMETIC_HALF || arithmetic == ARITHMETIC_FP8) {
            return NULL;
        }
    }
    if (inputs_type(&inputs, 0).arithmetic == ARITHMETIC_FP32) {
        return "f32";
    }
    const size_t head = strcspn(name, ",");
    return named && name[head] ? names_precision(arena_format(arena, "%.*s>", (int)head, name)) : named;
}

static bool avoids_tensor_cores(const char *name)
{
    return names_tensor_core_use(name, CLASS_GEMM) == TENSOR_CORES_UNUSED && !names_product_is_narrow(name);
}

static void report(struct check_context *check, const struct suspects *suspects, struct finding finding)
{
    if (!finding_matters(check, suspects->impact_ns)) {
        return;
    }
    finding.evidence = arena_format(check->arena, "%s in %s calls, most in %s.",
                                    format_duration(suspects->time_ns).text, format_count(suspects->count).text,
                                    finding_name(check, trace_short_name(check->trace, suspects->worst->name)));
    finding.impact_ns = suspects->impact_ns;
    finding.remedy = suspects_remedy(check, suspects);
    finding.estimate = true;
    finding.place = workload_place(check->trace, suspects->worst);
    finding_report(check, &finding);
}

void check_precision(struct check_context *check)
{
    const struct trace *trace = check->trace;
    struct suspects wide = suspects_create(check);
    struct suspects plain = suspects_create(check);
    int64_t tf32_ns = 0;
    for (size_t index = 0; index < check->workloads.count; index++) {
        job_check_every(index);
        const struct workload *workload = &check->workloads.items[index];
        if (!workload_is_matrix_product(workload) || !setup_has_tensor_cores(trace, workload->device)) {
            continue;
        }
        const char *precision = precision_of(check->arena, trace, workload);
        if (precision && (strcmp(precision, "f32") == 0 || strcmp(precision, "tf32") == 0)) {
            suspects_add(&wide, workload, SAVING);
            tf32_ns += names_says_tf32(trace_demangled_name(trace, workload->name)) ? workload->time_ns : 0;
        } else if (precision && strstr(precision, "f16") &&
                   avoids_tensor_cores(trace_demangled_name(trace, workload->name))) {
            suspects_add(&plain, workload, SAVING);
        }
    }
    const uint32_t setup = check->setup & ~(uint32_t)(tf32_ns > wide.time_ns / 2 ? HAS_TF32 : 0);
    report(check, &wide,
           (struct finding){
               .code = "fp32_gemms",
               .title = "GEMMs or convolutions run in 32-bit precision",
               .advice = names_advice(check->arena, ADVICE_NARROW_TYPES, setup),
           });
    report(check, &plain,
           (struct finding){
               .code = "off_tensor_cores",
               .title = "16-bit GEMMs run off the tensor cores",
               .advice = "Make every dimension a multiple of 8, and convolutions channels-last.",
           });
}
