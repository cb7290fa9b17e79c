#include "measure/setup.h"

#include "base/job.h"
#include "names/traits.h"
#include "store/slice.h"

enum {
    MOST_NAMES = 20000,   /* a program shows what it uses long before it has shown so many */
    NOTABLE_PERCENT = 10, /* of the kernels, or of the time of copies; libraries bring a few of any sort */
};

static struct device_traits traits_of(const struct trace *trace, const struct device *device)
{
    const struct device_properties *stated = &device->properties;
    return (struct device_traits){trace_text(trace, device->name),
                                  stated->compute_major,
                                  stated->compute_minor,
                                  stated->core_count,
                                  stated->memory_bytes,
                                  stated->peak_gflops / 1e3};
}

struct reading {
    const struct trace *trace;
    bool *seen; /* for each name */
    uint32_t name_count;
    uint32_t traits;
};

static void read_name(struct reading *reading, string_id name)
{
    if (!reading->seen[name] && reading->name_count < MOST_NAMES) {
        reading->seen[name] = true;
        reading->name_count++;
        reading->traits |= names_setup_traits(strings_bytes(reading->trace->strings, name));
    }
}

/* Arguments and stacks are left out: they name whatever happens to be installed. */
static uint32_t traits_of_names(struct arena *scratch, const struct trace *trace)
{
    struct reading reading = {trace, ARENA_ARRAY(scratch, bool, strings_count(trace->strings))};
    for (uint32_t index = 0; index < trace->hlo_op_count; index++) {
        read_name(&reading, trace->hlo_ops[index].module_name);
        read_name(&reading, trace->hlo_ops[index].framework_op);
    }
    reading.name_count = 0;
    for (uint32_t index = 0; index < trace->total_count; index++) {
        read_name(&reading, trace->totals[index].name);
    }
    for (slice_id slice = 0; slice < trace->slice_count; slice++) {
        read_name(&reading, slice_name(trace, slice));
    }
    return reading.traits;
}

static uint32_t traits_of_kernels(struct arena *scratch, const struct trace *trace)
{
    enum { UNSEEN, WRITTEN, GENERATED };
    uint8_t *origins = ARENA_ARRAY(scratch, uint8_t, strings_count(trace->strings));
    int64_t replayed = 0;
    int64_t generated = 0;
    for (size_t index = 0; index < trace->kernels.count; index++) {
        job_check_every(index);
        const slice_id kernel = trace->kernels.items[index];
        const string_id name = slice_name(trace, kernel);
        if (origins[name] == UNSEEN) {
            origins[name] = names_is_generated(trace_demangled_name(trace, name)) ? GENERATED : WRITTEN;
        }
        replayed += slice_has_flag(trace, kernel, SLICE_FROM_GRAPH);
        generated += origins[name] == GENERATED || slice_hlo_op(trace, kernel) != NO_INDEX;
    }
    const int64_t count = (int64_t)trace->kernels.count;
    return (percent_of(replayed, count) >= NOTABLE_PERCENT ? USES_GRAPHS : 0) |
           (percent_of(generated, count) >= NOTABLE_PERCENT || trace->basis == BASIS_HLO_OPS ? USES_COMPILER : 0);
}

static uint32_t traits_of_devices(const struct trace *trace)
{
    uint32_t traits = trace->basis == BASIS_GPU_KERNELS && trace->device_count == 0 ? ON_GPU : 0;
    int64_t upload_ns = 0;
    int64_t pageable_ns = 0;
    for (const struct device *device = trace->devices; device < trace->devices + trace->device_count; device++) {
        const struct device_traits described = traits_of(trace, device);
        traits |= device->kind == DEVICE_GPU ? ON_GPU | names_gpu_traits(&described) : 0;
        traits |= device->kind == DEVICE_TPU ? ON_TPU : 0;
        for (size_t index = 0; index < device->work.count; index++) {
            job_check_every(index);
            const slice_id work = device->work.items[index];
            const struct detail *detail = slice_detail(trace, work);
            upload_ns += detail->direction == COPY_TO_DEVICE ? slice_duration(trace, work) : 0;
            pageable_ns += detail->direction == COPY_TO_DEVICE && detail->known & DETAIL_PAGEABLE
                               ? slice_duration(trace, work)
                               : 0;
        }
    }
    return traits | (percent_of(pageable_ns, upload_ns) >= NOTABLE_PERCENT ? USES_PAGEABLE_MEMORY : 0);
}

/* A graph that is traced as a whole, or not at all, shows only in its launch. */
static bool launches_unseen_graphs(const struct trace *trace)
{
    for (size_t index = 0; index < trace->lost_launches.count; index++) {
        if (slice_activity(trace, trace->lost_launches.items[index]) == ACTIVITY_GRAPH_LAUNCH) {
            return true;
        }
    }
    for (slice_id slice = 0; trace->kind_counts[KIND_PROGRAM] > 0 && slice < trace->slice_count; slice++) {
        if (slice_kind(trace, slice) == KIND_PROGRAM && slice_has_flag(trace, slice, SLICE_FROM_GRAPH)) {
            return true;
        }
    }
    return false;
}

/* JAX and PyTorch programs load their data with another framework, and a server on a TPU runs PyTorch's models
 * through JAX. */
static uint32_t framework_among(uint32_t traits, const struct trace *trace)
{
    if (traits & USES_JAX && (trace->hlo_op_count > 0 || !(traits & USES_PYTORCH))) {
        return USES_JAX;
    }
    return traits & USES_PYTORCH ? USES_PYTORCH : traits & USES_TENSORFLOW;
}

static const void *compute_setup(struct arena *arena, const void *subject)
{
    const struct trace *trace = subject;
    struct arena *scratch = arena_create(arena);
    uint32_t traits = traits_of_names(scratch, trace) | traits_of_kernels(scratch, trace) | traits_of_devices(trace);
    arena_destroy(scratch);
    traits = (traits & ~(uint32_t)USES_FRAMEWORK) | framework_among(traits, trace);
    traits |= launches_unseen_graphs(trace) ? USES_GRAPHS : 0;
    traits |= trace->step_source == STEPS_SERVING ? SERVES : 0;
    traits |= trace->facts.options & RECORDED_STACKS ? RECORDS_STACKS : 0;
    /* Training with a server's kernels is training. */
    traits &= ~(uint32_t)(traits & TRAINS && trace->step_source != STEPS_SERVING ? SERVES : 0);
    traits &= ~(uint32_t)(traits & HAS_TF32 ? LACKS_BF16 : 0);
    uint32_t *setup = ARENA_NEW(arena, uint32_t);
    *setup = traits;
    return setup;
}

uint32_t measure_setup(const struct trace *trace)
{
    return *(const uint32_t *)memo_get(trace->measures, compute_setup);
}

bool setup_has_tensor_cores(const struct trace *trace, uint32_t device)
{
    if (device == NO_INDEX) {
        return trace->basis == BASIS_GPU_KERNELS;
    }
    const struct device_traits described = traits_of(trace, &trace->devices[device]);
    return trace->devices[device].kind == DEVICE_GPU && names_gpu_has_tensor_cores(&described);
}
