/* Kernel rows: one for each dispatch, or one for each dispatch and counter. */
#include "formats/gpu/damage.h"
#include "formats/rocprof/csv/cells.h"
#include "formats/rocprof/csv/tables.h"

static void decide_timing(struct rocprof_tables *tables, const struct csv *csv)
{
    struct rocprof_run *run = tables->run;
    if (tables->timing_known) {
        return;
    }
    tables->timing_known = true;
    run->timing = run->kernel_count == 0 ? TIMING_RECORDED : run->timing;
    tables->uses_duration_column = false;
    const char **reason = &builder_facts(run->builder)->no_timeline_reason;
    const bool destroyed = rocprof_cells_are_destroyed(csv);
    if (destroyed || !rocprof_csv_has(csv, FIELD_START) || !rocprof_csv_has(csv, FIELD_END)) {
        tables->uses_duration_column = rocprof_csv_has(csv, FIELD_DURATION);
        run->timing = tables->uses_duration_column ? TIMING_DURATIONS : TIMING_NONE;
        *reason = destroyed
                      ? "a spreadsheet has destroyed the timestamps; open the profiler's own file"
                      : "the file has no timestamps; record with: rocprofv3 --kernel-trace, or rocprof --timestamp on";
    } else if (tables->is_workload) {
        run->timing = TIMING_DURATIONS;
        *reason = "ROCprof Compute runs each kernel alone, in several passes; for a timeline, " ROCPROF_V3_ADVICE;
    }
}

static struct rocprof_dispatch read_dispatch(struct rocprof_tables *tables, const struct csv *csv)
{
    struct rocprof_run *run = tables->run;
    decide_timing(tables, csv);
    struct rocprof_dispatch dispatch = {
        .work = rocprof_cells_work(run, csv),
        .launch.registers =
            rocprof_registers(csv_field_integer(csv, FIELD_REGISTERS), csv_field_integer(csv, FIELD_ACCUMULATORS)),
        .launch.shared_bytes = csv_field_integer(csv, FIELD_SHARED_BYTES),
    };
    dispatch.work.name = builder_string(run->builder, csv_field(csv, FIELD_KERNEL_NAME));
    dispatch.work.agent = rocprof_cells_agent(run, csv, rocprof_csv_has(csv, FIELD_AGENT) ? FIELD_AGENT : FIELD_GPU);
    dispatch.work.scalar_registers = csv_field_integer(csv, FIELD_SCALAR_REGISTERS);
    dispatch.work.scratch_bytes = csv_field_integer(csv, FIELD_SCRATCH_BYTES);
    if (tables->uses_duration_column) {
        const int64_t duration = rocprof_cells_time(run, csv, FIELD_DURATION);
        dispatch.work.start = 1;
        dispatch.work.end = duration == UNKNOWN ? UNKNOWN : saturating_add(1, duration);
    }
    for (uint32_t axis = 0; axis < 3; axis++) {
        dispatch.launch.grid[axis] = csv_field_integer(csv, FIELD_GRID_X + axis);
        dispatch.launch.block[axis] = csv_field_integer(csv, FIELD_BLOCK_X + axis);
    }
    launch_count_blocks(&dispatch.launch);
    return dispatch;
}

/* A process has another pid in each pass, so it goes by its place in the file. */
static uint64_t dispatch_key(struct map *processes, const struct csv *csv)
{
    const uint64_t pid = (uint64_t)csv_field_integer(csv, FIELD_PROCESS);
    return map_pair(map_get_or_put(processes, pid, (uint32_t)processes->count),
                    (uint32_t)csv_field_integer(csv, FIELD_DISPATCH));
}

void rocprof_tables_read_kernels(struct rocprof_tables *tables, struct csv *csv)
{
    struct rocprof_run *run = tables->run;
    struct map processes = {.arena = tables->arena};
    string_id *counters = ARENA_ARRAY(tables->arena, string_id, csv_column_count(csv));
    for (uint32_t column = 0; column < csv_column_count(csv); column++) {
        counters[column] =
            rocprof_csv_is_counter(csv, column) ? work_args_name(run->args, csv_column_name(csv, column)) : 0;
    }
    while (damage_next_whole_row(run->builder, csv)) {
        const struct rocprof_dispatch dispatch = read_dispatch(tables, csv);
        for (uint32_t column = 0; column < csv_column_count(csv); column++) {
            const double value = counters[column] ? csv_real(csv, csv_cell(csv, column)) : (double)NAN;
            if (!isnan(value)) {
                work_args_put(run->args, counters[column], value);
            }
        }
        rocprof_dispatches_put_counters(tables->dispatches, dispatch_key(&processes, csv));
        rocprof_add_kernel(run, &dispatch.work, &dispatch.launch);
        tables->has_kernels = true;
    }
}

void rocprof_tables_read_counter_rows(struct rocprof_tables *tables, struct csv *csv)
{
    struct rocprof_run *run = tables->run;
    struct map processes = {.arena = tables->arena};
    for (uint32_t row = 0; damage_next_whole_row(run->builder, csv); row++) {
        const uint64_t key = dispatch_key(&processes, csv);
        const struct rocprof_dispatch dispatch = read_dispatch(tables, csv);
        const struct rocprof_dispatch *known = rocprof_dispatches_find(tables->dispatches, key);
        if (known ? known->work.name != dispatch.work.name : tables->pass > 0) {
            builder_warn(
                run->builder, WARNING_PASSES_DIFFER,
                "the program ran different kernels in different passes; counters that match no kernel are left out");
            continue;
        }
        const struct rocprof_work *work = &dispatch.work;
        const bool timed = tables->is_workload && work->start != UNKNOWN && work->end != UNKNOWN;
        const struct rocprof_value value = {
            .value = csv_real(csv, csv_field(csv, FIELD_COUNTER_VALUE)),
            .duration = timed ? saturating_subtract(work->end, work->start) : UNKNOWN,
            .name = work_args_name(run->args, csv_field(csv, FIELD_COUNTER_NAME)),
            .pass = tables->is_workload ? row : tables->pass,
        };
        rocprof_dispatches_add(tables->dispatches, key, &dispatch, &value);
    }
    /* A kernel trace beside counter rows without timestamps has the times. */
    tables->timing_known = false;
}
