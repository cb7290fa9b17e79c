#include "formats/rocprof/csv/tables.h"

#include "base/ascii.h"
#include "base/tokens.h"
#include "base/vector.h"
#include "formats/common/operations.h"
#include "formats/gpu/damage.h"
#include "formats/rocprof/csv/cells.h"
#include "names/devices.h"

enum { PS_PER_NS = 1000, BYTES_PER_CHANNEL_CYCLE = 32 };

struct rocprof_tables rocprof_tables_start(struct rocprof_run *run, struct arena *arena, int64_t pid)
{
    rocprof_start_process(run, pid);
    return (struct rocprof_tables){.run = run, .arena = arena, .dispatches = rocprof_dispatches_create(run, arena)};
}

void rocprof_tables_end_kernels(struct rocprof_tables *tables)
{
    if (!tables->has_kernels) {
        rocprof_dispatches_add_kernels(tables->dispatches);
    }
}

static double positive_real(const struct csv *csv, enum rocprof_field field)
{
    const double value = csv_real(csv, csv_field(csv, field));
    return value > 0 && value < 1e9 ? value : 0;
}

static struct rocprof_gpu gpu_of(const struct csv *csv, enum rocprof_field architecture)
{
    const double stated = positive_real(csv, FIELD_BANDWIDTH) * 1e9;
    const double from_clock = positive_real(csv, FIELD_MEMORY_CLOCK) * 1e6 * BYTES_PER_CHANNEL_CYCLE *
                              positive_real(csv, FIELD_MEMORY_CHANNELS);
    return (struct rocprof_gpu){
        .architecture = rocprof_architecture(csv_field(csv, architecture)),
        .cores = max_i64(csv_field_integer(csv, FIELD_CORES), 0),
        .dies = max_i64(csv_field_integer(csv, FIELD_DIES), 0),
        .waves_per_core = max_i64(csv_field_integer(csv, FIELD_WAVES_PER_CORE), 0),
        .clock_mhz = positive_real(csv, FIELD_CLOCK),
        .peak_bytes_per_second = stated > 0 ? stated : from_clock,
    };
}

static void add_agent(struct rocprof_run *run, const struct csv *csv)
{
    const int64_t id = csv_field_integer(csv, FIELD_NODE);
    if (!bytes_is(csv_field(csv, FIELD_AGENT_TYPE), "GPU")) {
        rocprof_agents_add_host(run->agents, id);
        return;
    }
    struct rocprof_gpu gpu = gpu_of(csv, FIELD_NAME);
    gpu.product = builder_string(run->builder, csv_field(csv, FIELD_PRODUCT));
    rocprof_agents_add_gpu(run->agents, id, 0, UNKNOWN, &gpu);
}

/* The model is written as "mi200" or "MI300X_A1". */
static void add_system(struct rocprof_run *run, const struct csv *csv)
{
    struct rocprof_gpu gpu = gpu_of(csv, FIELD_ARCHITECTURE);
    const struct bytes model = csv_field(csv, rocprof_csv_has(csv, FIELD_PRODUCT) ? FIELD_PRODUCT : FIELD_NAME);
    if (model.size > 0) {
        struct buffer name = {.arena = run->arena};
        buffer_append_text(&name, "AMD ");
        for (size_t at = 0; at < model.size && model.data[at] != '_'; at++) {
            const char letter = model.data[at];
            buffer_append_char(&name, ascii_is_lower(letter) ? (char)(letter - 'a' + 'A') : letter);
        }
        gpu.product = builder_string(run->builder, buffer_bytes(&name));
        if (gpu.peak_bytes_per_second == 0) { /* the memory's clock is often left empty */
            const struct device_traits traits = {buffer_text(&name)};
            gpu.peak_bytes_per_second = names_data_sheet(&traits).gigabytes_per_second * 1e9;
        }
    }
    rocprof_agents_describe_others(run->agents, &gpu);
}

/* The bandwidth that ROCprof Compute measured stands in where the system's description gives none. */
static void add_roofline(struct rocprof_run *run, const struct csv *csv)
{
    struct rocprof_gpu gpu = rocprof_agents_others(run->agents);
    if (gpu.peak_bytes_per_second == 0) {
        gpu.peak_bytes_per_second = positive_real(csv, FIELD_BANDWIDTH) * 1e9;
        rocprof_agents_describe_others(run->agents, &gpu);
    }
}

static void add_call(struct rocprof_run *run, const struct csv *csv)
{
    const bool is_marker = bytes_starts_with(csv_field(csv, FIELD_DOMAIN), "MARKER");
    rocprof_add_call(run, &(struct rocprof_call){
                              .start = rocprof_cells_time(run, csv, FIELD_START),
                              .end = rocprof_cells_time(run, csv, FIELD_END),
                              .pid = csv_field_integer(csv, FIELD_PROCESS),
                              .thread = csv_field_integer(csv, FIELD_THREAD),
                              .correlation = csv_field_integer(csv, FIELD_CORRELATION),
                              .name = csv_field(csv, FIELD_FUNCTION),
                              .kind = is_marker ? KIND_ANNOTATION : KIND_RUNTIME_CALL,
                          });
}

static void add_copy(struct rocprof_run *run, const struct csv *csv)
{
    struct rocprof_work work = rocprof_cells_work(run, csv);
    work.name = builder_string(run->builder, csv_field(csv, FIELD_DIRECTION));
    work.agent = rocprof_cells_agent(run, csv, FIELD_DESTINATION_AGENT);
    rocprof_add_copy(run, &work, rocprof_cells_agent(run, csv, FIELD_SOURCE_AGENT), csv_field_integer(csv, FIELD_SIZE));
}

static void add_operation(struct rocprof_run *run, const struct csv *csv)
{
    struct rocprof_work work = rocprof_cells_work(run, csv);
    const struct bytes kernel = csv_field(csv, FIELD_KERNEL_NAME);
    const struct bytes operation = csv_field(csv, FIELD_OPERATION);
    work.name = builder_string(run->builder, kernel.size > 0 ? kernel : operation);
    if (kernel.size > 0 || operations_kind(operation) == KIND_KERNEL) {
        rocprof_add_kernel(run, &work, &LAUNCH_UNKNOWN);
    } else {
        rocprof_add_operation(run, &work, UNKNOWN);
    }
}

static void add_allocation(struct rocprof_run *run, const struct csv *csv)
{
    const struct bytes operation = csv_field(csv, FIELD_OPERATION);
    uint64_t address = 0;
    if (!parse_u64(csv_field(csv, FIELD_ADDRESS), &address)) {
        builder_warn(run->builder, WARNING_BAD_ROW, "allocations without a readable address were dropped");
    } else if (bytes_ends_with(operation, "FREE")) {
        rocprof_add_free(run, rocprof_cells_time(run, csv, FIELD_START), address);
    } else if (bytes_ends_with(operation, "ALLOCATE")) {
        rocprof_add_allocation(run, rocprof_cells_time(run, csv, FIELD_END), address,
                               rocprof_cells_agent(run, csv, FIELD_AGENT), csv_field_integer(csv, FIELD_SIZE));
    }
}

/* rocprofv2 writes a row for each edge of a range without saying which edge it is, so they can only be marks. */
static void add_range_edge(struct rocprof_run *run, const struct csv *csv)
{
    const int64_t time = rocprof_cells_time(run, csv, FIELD_START);
    const struct bytes message = csv_field(csv, FIELD_MESSAGE);
    rocprof_add_call(run,
                     &(struct rocprof_call){time, time, UNKNOWN, UNKNOWN, UNKNOWN,
                                            message.size > 0 ? message : BYTES("end of range"), KIND_ANNOTATION, 0});
}

static enum slice_kind kind_from_name(struct bytes name)
{
    const struct bytes function = bytes_starts_with(name, "__") ? bytes_after(name, 2) : name;
    const bool is_hip = bytes_starts_with(function, "hip") && function.size > 3 && ascii_is_upper(function.data[3]);
    if (bytes_find(name, "(") || bytes_find(name, ".")) {
        return KIND_KERNEL;
    }
    if (is_hip || bytes_starts_with(name, "hsa_")) {
        return KIND_RUNTIME_CALL;
    }
    if (bytes_starts_with(name, "MEMORY_COPY_")) {
        return KIND_COPY;
    }
    const bool is_domain =
        bytes_is_any(name, ANY_OF("KERNEL_DISPATCH", "MEMORY_COPY", "MEMORY_ALLOCATION", "SCRATCH_MEMORY"));
    return is_domain || bytes_ends_with(name, "_API") ? KIND_OTHER : operations_kind(name);
}

static void add_total(struct rocprof_run *run, const struct csv *csv, enum slice_kind kind)
{
    const struct bytes name = csv_field(csv, FIELD_NAME);
    const int64_t calls = csv_field_integer(csv, FIELD_CALLS);
    const int64_t time = rocprof_cells_time(run, csv, FIELD_TOTAL);
    const int64_t picoseconds = time < 0 ? UNKNOWN : saturating_multiply(time, PS_PER_NS);
    if (calls < 0 || csv_field_integer(csv, FIELD_TOTAL) < 0) {
        builder_warn(run->builder, WARNING_BAD_ROW, "totals without a readable count and time were dropped");
        return;
    }
    struct total total = {
        .name = builder_string(run->builder, name),
        .kind = kind == KIND_OTHER ? kind_from_name(name) : kind,
        .device = NO_INDEX,
        .count = calls,
        .total_ps = picoseconds,
        .self_ps = picoseconds,
        .min_ns = csv_field_integer(csv, FIELD_SHORTEST),
        .max_ns = csv_field_integer(csv, FIELD_LONGEST),
    };
    if (total.kind == KIND_COPY) {
        total.detail = builder_detail(run->builder, &(struct detail){.direction = operations_copy_direction(name)});
    }
    builder_add_total(run->builder, &total);
    run->kernel_count += total.kind == KIND_KERNEL;
}

static void read_totals(struct rocprof_run *run, struct csv *csv, enum slice_kind kind)
{
    if (builder_is_empty(run->builder)) {
        run->timing = TIMING_NONE;
        builder_facts(run->builder)->no_timeline_reason =
            "The file has only totals; open the trace of the same run, or " ROCPROF_V3_ADVICE;
    }
    while (damage_next_whole_row(run->builder, csv)) {
        add_total(run, csv, kind);
    }
}

typedef void row_reader(struct rocprof_run *run, const struct csv *csv);

static void read_rows(struct rocprof_run *run, struct csv *csv, row_reader *add)
{
    const bool has_times = rocprof_csv_has(csv, FIELD_START) && add != add_system;
    while (damage_next_whole_row(run->builder, csv)) {
        if (has_times && rocprof_cells_are_destroyed(csv)) {
            rocprof_cells_warn_destroyed(run, csv_field(csv, FIELD_START));
        } else if (has_times && run->timing != TIMING_RECORDED) {
            builder_warn(run->builder, WARNING_NO_COMMON_TIME,
                         "calls and copies are left out, as the kernels have no start times");
        } else {
            add(run, csv);
        }
    }
}

void rocprof_tables_read(struct rocprof_tables *tables, struct csv *csv, enum slice_kind totals_kind)
{
    static row_reader *const row_readers[TABLE_UNREAD + 1] = {
        [TABLE_CALLS] = add_call,
        [TABLE_COPIES] = add_copy,
        [TABLE_OPERATIONS] = add_operation,
        [TABLE_ALLOCATIONS] = add_allocation,
        [TABLE_RANGE_EDGES] = add_range_edge,
        [TABLE_AGENT_LIST] = add_agent,
        [TABLE_SYSTEM] = add_system,
        [TABLE_ROOFLINE] = add_roofline,
    };
    const enum rocprof_table table = rocprof_csv_table(csv_fields(csv));
    if (table == TABLE_KERNELS) {
        rocprof_tables_read_kernels(tables, csv);
    } else if (table == TABLE_COUNTER_ROWS) {
        rocprof_tables_read_counter_rows(tables, csv);
    } else if (table == TABLE_TOTALS) {
        read_totals(tables->run, csv, totals_kind);
    } else if (row_readers[table]) {
        read_rows(tables->run, csv, row_readers[table]);
    }
}
