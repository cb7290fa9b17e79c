#include "measure/counters/launches.h"

#include "base/job.h"
#include "base/map.h"
#include "base/vector.h"
#include "names/counters.h"
#include "names/traits.h"
#include "store/args.h"
#include "store/counter_args.h"

#include <xxhash.h>

#define SEVERAL_KERNELS (NO_INDEX - 1)

struct counted_launches {
    const struct trace *trace;
    struct map figure_of_name;
    VECTOR(index_vector) lists; /* a kernel is the index of the list of all its launches */
    struct map list_of_size;
    struct map kernel_of_spelling; /* these two by a hash of the text */
    struct map kernel_of_identity;
};

static string_id name_of_figure(const struct trace *trace, size_t figure)
{
    const char *key = figure_types[figure].key;
    return key ? strings_find(trace->strings, bytes_of(key)) : NO_INDEX;
}

/* The exports of earlier releases have only the figures that are columns of the kernel table. */
bool trace_records_counters(const struct trace *trace)
{
    for (size_t figure = 0; trace->metric_count > 0 && figure < FIGURE_COUNT; figure++) {
        if (name_of_figure(trace, figure) != NO_INDEX) {
            return true;
        }
    }
    return false;
}

bool trace_has_counters(const struct trace *trace)
{
    for (uint32_t donor = 0; donor < trace->donor_count; donor++) {
        if (trace_records_counters(trace->donors[donor])) {
            return true;
        }
    }
    return trace_records_counters(trace);
}

bool launch_is_counted(const struct counted_launches *launches, slice_id launch)
{
    const struct metric_list metrics = slice_metrics(launches->trace, launch);
    for (size_t index = 0; index < metrics.count; index++) {
        if (map_get(&launches->figure_of_name, metrics.items[index].name) != NO_INDEX) {
            return true;
        }
    }
    return false;
}

static double known_if(const struct detail *detail, enum detail_member member, double value)
{
    return detail->known & member ? value : (double)NAN;
}

static double product_of(const uint32_t sizes[3])
{
    return (double)sizes[0] * (double)sizes[1] * (double)sizes[2];
}

struct figures launch_figures(const struct counted_launches *launches, slice_id launch)
{
    const struct trace *trace = launches->trace;
    const struct detail *detail = slice_detail(trace, launch);
    const uint32_t device = slice_device(trace, launch);
    struct figures figures = figures_unknown();
    double *of = figures.of;
    of[FIGURE_COMPUTE] = known_if(detail, DETAIL_COMPUTE_PERCENT, (double)detail->compute_percent);
    of[FIGURE_MEMORY] = known_if(detail, DETAIL_MEMORY_PERCENT, (double)detail->memory_percent);
    of[FIGURE_OCCUPANCY] = known_if(detail, DETAIL_OCCUPANCY, (double)detail->occupancy_percent);
    of[FIGURE_DRAM_BYTES] = known_if(detail, DETAIL_BYTES, (double)detail->bytes);
    of[FIGURE_REGISTERS] = known_if(detail, DETAIL_REGISTERS, detail->registers);
    of[FIGURE_SHARED_BYTES] = known_if(detail, DETAIL_SHARED_BYTES, (double)detail->shared_bytes);
    of[FIGURE_BLOCKS] = known_if(detail, DETAIL_GRID, product_of(detail->grid));
    of[FIGURE_BLOCK_THREADS] = known_if(detail, DETAIL_BLOCK, product_of(detail->block));
    if (device != NO_INDEX && trace->devices[device].properties.core_count > 0) {
        of[FIGURE_CORES] = trace->devices[device].properties.core_count;
    }
    if (slice_kind(trace, launch) == KIND_KERNEL && slice_is_timed(trace, launch)) {
        of[FIGURE_DURATION] = (double)slice_duration(trace, launch);
    }
    const struct metric_list metrics = slice_metrics(trace, launch);
    for (size_t index = 0; index < metrics.count; index++) {
        const uint32_t figure = map_get(&launches->figure_of_name, metrics.items[index].name);
        if (figure != NO_INDEX) {
            of[figure] = metrics.items[index].value;
        }
    }
    of[FIGURE_LAUNCHES] = fmax(of[FIGURE_LAUNCHES], 1);
    return figures;
}

uint64_t launch_size_key(const struct detail *detail)
{
    const uint64_t grid = XXH3_64bits(detail->grid, sizeof(detail->grid));
    return detail->known & DETAIL_GRID ? XXH3_64bits_withSeed(detail->block, sizeof(detail->block), grid) : 0;
}

static uint64_t spelling_key(const char *demangled)
{
    const struct bytes plain = names_plain_kernel(demangled);
    return XXH3_64bits(plain.data, plain.size);
}

static uint64_t identity_key(struct arena *scratch, const char *demangled)
{
    const char *identity = names_kernel_identity(scratch, demangled);
    return XXH3_64bits(identity, strlen(identity));
}

static void take_mangled_name(void *context, struct bytes key, struct bytes value)
{
    if (bytes_is(key, ARG_MANGLED_NAME)) {
        buffer_append(context, value);
    }
}

/* Profilers demangle in their own ways. Where the mangled name is recorded, the standard spelling is known too. */
static void name_kernel(struct counted_launches *launches, struct args_reader *args, struct arena *scratch,
                        uint32_t kernel)
{
    const slice_id launch = launches->lists.items[kernel].items[0];
    const uint64_t identity =
        identity_key(scratch, trace_demangled_name(launches->trace, slice_name(launches->trace, launch)));
    if (map_get_or_put(&launches->kernel_of_identity, identity, kernel) != kernel) {
        map_put(&launches->kernel_of_identity, identity, SEVERAL_KERNELS);
    }
    struct buffer mangled = {.arena = scratch};
    args_visit(args, launch, &(struct args_visitor){take_mangled_name, &mangled, strlen(ARG_MANGLED_NAME)});
    if (mangled.size > 0) {
        map_get_or_put(&launches->kernel_of_spelling, spelling_key(names_demangle(scratch, buffer_text(&mangled))),
                       kernel);
    }
}

static uint32_t add_to_list(struct counted_launches *launches, struct map *lists, uint64_t key, slice_id launch)
{
    const uint32_t list = map_get_or_put(lists, key, (uint32_t)launches->lists.count);
    if (list == launches->lists.count) {
        VECTOR_PUSH(lists->arena, &launches->lists, (index_vector){0});
    }
    VECTOR_PUSH(lists->arena, &launches->lists.items[list], launch);
    return list;
}

static const void *find_launches(struct arena *arena, const void *subject)
{
    const struct trace *trace = subject;
    struct counted_launches *launches = ARENA_NEW(arena, struct counted_launches);
    *launches = (struct counted_launches){trace, .figure_of_name.arena = arena, .list_of_size.arena = arena,
                                          .kernel_of_spelling.arena = arena, .kernel_of_identity.arena = arena};
    for (uint32_t figure = 0; figure < FIGURE_COUNT; figure++) {
        map_put(&launches->figure_of_name, name_of_figure(trace, figure), figure);
    }
    struct arena *scratch = arena_create(arena);
    struct arena *name_scratch = arena_create(scratch);
    struct args_reader *args = args_reader_create(scratch, trace);
    for (size_t index = 0; index < trace->metric_count; index++) {
        job_check_every(index);
        const slice_id launch = trace->metrics[index].slice;
        if ((index > 0 && launch == trace->metrics[index - 1].slice) || !launch_is_counted(launches, launch)) {
            continue;
        }
        const uint64_t spelling = spelling_key(trace_demangled_name(trace, slice_name(trace, launch)));
        const uint32_t kernel = add_to_list(launches, &launches->kernel_of_spelling, spelling, launch);
        add_to_list(launches, &launches->list_of_size, map_mix(kernel, launch_size_key(slice_detail(trace, launch))),
                    launch);
        if (launches->lists.items[kernel].count == 1) {
            name_kernel(launches, args, name_scratch, kernel);
            arena_clear(name_scratch);
        }
    }
    arena_destroy(scratch);
    return launches;
}

const struct counted_launches *measure_counted_launches(const struct trace *trace)
{
    return memo_get(trace->measures, find_launches);
}

uint32_t counted_kernel_named(struct arena *scratch, const struct counted_launches *launches, const char *demangled)
{
    uint32_t kernel = map_get(&launches->kernel_of_spelling, spelling_key(demangled));
    if (kernel == NO_INDEX) {
        kernel = map_get(&launches->kernel_of_identity, identity_key(scratch, demangled));
    }
    return kernel == SEVERAL_KERNELS ? NO_INDEX : kernel;
}

struct slice_list counted_kernel_launches(const struct counted_launches *launches, uint32_t kernel, uint64_t size_key)
{
    const uint32_t list = size_key ? map_get(&launches->list_of_size, map_mix(kernel, size_key)) : kernel;
    return list == NO_INDEX ? (struct slice_list){0}
                            : (struct slice_list){launches->lists.items[list].items, launches->lists.items[list].count};
}
