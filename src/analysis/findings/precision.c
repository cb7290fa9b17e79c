/* Matrix products that leave the device's fastest units unused. */
#include "analysis/findings/check_context.h"
#include "base/job.h"
#include "names/traits.h"

enum { FIRST_TENSOR_CORE_GENERATION = 7 };

/* 16-bit tensor cores are at least twice as fast as either. */
#define SAVING 0.5

static bool has_tensor_cores(const struct trace *trace, uint32_t index)
{
    if (index == NO_INDEX) {
        return trace->basis == BASIS_GPU_KERNELS;
    }
    const struct device *device = &trace->devices[index];
    const uint32_t generation = device->properties.compute_major;
    return device->kind == DEVICE_GPU && (generation == 0 || generation >= FIRST_TENSOR_CORE_GENERATION) &&
           !strstr(trace_text(trace, device->name), "GTX");
}

/* Among a template's arguments, a `float` that is not the first is often only the accumulator. */
static const char *precision_of(struct arena *arena, const struct trace *trace, const struct workload *workload)
{
    const char *name = trace_demangled_name(trace, workload->name);
    const char *named = names_precision(name);
    if (named && strcmp(named, "f32") != 0) {
        return named;
    }
    const char *types = workload->op == NO_INDEX ? "" : trace_text(trace, slice_detail(trace, workload->op)->types);
    if (strstr(types, "Half") || strstr(types, "BFloat16") || strstr(types, "Float8")) {
        return NULL;
    }
    if (bytes_starts_with(bytes_of(types), "float,")) {
        return "f32";
    }
    const size_t head = strcspn(name, ",");
    return named && name[head] ? names_precision(arena_format(arena, "%.*s>", (int)head, name)) : named;
}

/* A product with a vector, and the sum of a split product, have no use for them. */
static bool avoids_tensor_cores(const char *name)
{
    return names_tensor_core_use(name, CLASS_GEMM) == TENSOR_CORES_UNUSED && !strstr(name, "gemv") &&
           !strstr(name, "splitK");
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
    finding.estimate = true;
    finding.place = workload_place(check->trace, suspects->worst);
    finding_report(check, &finding);
}

void check_precision(struct check_context *check)
{
    const struct trace *trace = check->trace;
    struct suspects wide = {0};
    struct suspects plain = {0};
    for (size_t index = 0; index < check->workloads.count; index++) {
        job_check_every(index);
        const struct workload *workload = &check->workloads.items[index];
        if (!workload_is_matrix_product(workload) || !has_tensor_cores(trace, workload->device)) {
            continue;
        }
        const char *precision = precision_of(check->arena, trace, workload);
        if (precision && (strcmp(precision, "f32") == 0 || strcmp(precision, "tf32") == 0)) {
            suspects_add(&wide, workload, SAVING);
        } else if (precision && strstr(precision, "f16") &&
                   avoids_tensor_cores(trace_demangled_name(trace, workload->name))) {
            suspects_add(&plain, workload, SAVING);
        }
    }
    report(check, &wide,
           (struct finding){
               .code = "fp32_gemms",
               .title = "GEMMs or convolutions run in 32-bit precision",
               .advice = "Use bf16 or fp16 (autocast) where accuracy allows, else at least TF32.",
           });
    report(check, &plain,
           (struct finding){
               .code = "off_tensor_cores",
               .title = "16-bit GEMMs run off the tensor cores",
               .advice = "Make every dimension a multiple of 8, and convolutions channels-last.",
           });
}
