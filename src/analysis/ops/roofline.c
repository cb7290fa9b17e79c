/* FLOP/s over operational intensity, under the device's peaks. Its rows stand for those of another table. */
#include "analysis/kernels/kernel_table.h"
#include "analysis/ops/op_tables.h"
#include "analysis/reporting.h"
#include "base/job.h"
#include "query/rows.h"

#define ROW(member) COLUMN_MEMBER(struct op_figures, member)

static const struct column roofline_columns[] = {
    {.id = "name", .title = "Op", .flags = COLUMN_NAME | COLUMN_FLEXIBLE, ROW(name), .help = "The op or kernel"},
    {.id = "shapes",
     .title = "Input shapes",
     .flags = COLUMN_NAME | COLUMN_FLEXIBLE,
     ROW(shapes),
     .help = "A framework op's inputs"},
    {.id = "self", .title = "Time", .unit = UNIT_NS, ROW(self_ns), .help = "Its self time"},
    {.id = "share",
     .title = "Share",
     .unit = UNIT_PERCENT,
     .priority = 5,
     ROW(share),
     .help = "Its share, as in the Ops or Kernels table"},
    {.id = "flop_rate",
     .title = "FLOP/s",
     .unit = UNIT_GFLOPS_PER_SECOND,
     .priority = 2,
     ROW(roof_flop_rate),
     .help = "Operations per second: the height of its point in the chart"},
    {.id = "intensity",
     .title = "FLOP/B",
     .unit = UNIT_FLOPS_PER_BYTE,
     .priority = 3,
     ROW(rates.intensity),
     .help = "Operations per byte: how far to the right its point is"},
    {.id = "memory_bandwidth",
     .title = "Mem BW",
     .unit = UNIT_GIB_PER_SECOND,
     .priority = 6,
     ROW(rates.memory_bandwidth),
     .help = "Bytes accessed per second"},
    {.id = "bound_by",
     .title = "Busiest",
     .flags = COLUMN_CATEGORY,
     ROW(bound.resource),
     .help = "The resource that it uses closest to its peak; it is the limit only if it comes near that peak"},
    {.id = "roof_share",
     .title = "Of peak",
     .unit = UNIT_PERCENT,
     .flags = COLUMN_BAR,
     ROW(bound.share),
     .help = "The share of that resource's peak that it reaches"},
    {.id = "peak_flop_rate",
     .title = "Peak",
     .unit = UNIT_GFLOPS_PER_SECOND,
     .priority = 7,
     ROW(peak_flop_rate),
     .help = "The device's peak for its arithmetic"},
};

static const struct column_set roofline_column_set = {"roofline", roofline_columns, COUNT_OF(roofline_columns)};

static size_t source_row(const struct table *table, size_t row)
{
    return TABLE_ROW(table, struct op_figures, row)->row;
}

static struct row_look roofline_look(const struct table *table, size_t row)
{
    const struct table *source = table->context;
    return source->look(source, source_row(table, row));
}

static struct place roofline_place(const struct table *table, size_t row, uint32_t side)
{
    const struct table *source = table->context;
    return source->place(source, source_row(table, row), side);
}

static void roofline_describe(const struct table *table, size_t row, struct buffer *lines)
{
    const struct table *source = table->context;
    source->describe(source, source_row(table, row), lines);
}

static struct report *roofline_open(const struct table *table, size_t row, struct arena *arena)
{
    const struct table *source = table->context;
    return source->open(source, source_row(table, row), arena);
}

static struct row_events roofline_events(const struct table *table, size_t row, struct arena *arena)
{
    const struct table *source = table->context;
    return source->events(source, source_row(table, row), arena);
}

static struct op_list with_costs(struct op_list ops)
{
    size_t kept = 0;
    for (size_t index = 0; index < ops.count; index++) {
        const struct op_figures *op = &ops.items[index];
        if (cell_number(op->rates.intensity) > 0 && cell_number(op->roof_flop_rate) > 0 && !op->wrapper) {
            ops.items[kept++] = *op;
        }
    }
    ops.count = kept;
    return ops;
}

static struct roof_use use_of_kernel(const struct scope *scope, const struct kernel_group *kernel,
                                     const struct device_peaks *peaks)
{
    const struct trace *trace = scope->trace;
    struct roof_sum sum = {0};
    for (size_t index = 0; index < kernel->calls.count && kernel->rates.intensity > 0; index++) {
        job_check_every(index);
        const slice_id call = kernel->calls.items[index];
        const struct work_cost work = cost_of_work(scope, call);
        if (work.counted) {
            roof_sum_add(&sum, &work, (double)scope_duration(scope, call),
                         &peaks[min_size(slice_device(trace, call), trace->device_count)]);
        }
    }
    return roof_sum_use(&sum);
}

static struct op_list list_kernels(struct arena *arena, const struct scope *scope, struct given_peaks given)
{
    const struct device_peaks *peaks = peaks_of_devices(arena, scope->trace, given);
    struct kernel_groups *kernels = kernel_groups_of_scope(arena, scope, KERNELS_BY_NAME);
    struct table *table = ARENA_NEW(arena, struct table);
    *table = kernel_table_create(arena, kernels);
    const struct row_list selected = rows_select(arena, table, scope->filter, (struct row_order){.column = NO_INDEX});
    const struct op_list list = {table, ARENA_ARRAY(arena, struct op_figures, selected.count), selected.count};
    for (size_t index = 0; index < list.count; index++) {
        const struct kernel_group *kernel = &kernels->items[selected.rows[index]];
        const struct roof_use use = use_of_kernel(scope, kernel, peaks);
        list.items[index] = (struct op_figures){
            .name = kernel->short_name,
            .self_ns = kernel->total_ns,
            .share = kernel->share,
            .rates = rate_cells_of(kernel->rates),
            .roof_flop_rate = cell_real(kernel->rates.gflops),
            .bound = bound_cells_of(use),
            .peak_flop_rate = use.peak_gflops,
            .row = selected.rows[index],
        };
    }
    return list;
}

static bool counters_state_peaks(const struct trace *trace)
{
    for (uint32_t index = 0; index < trace->detail_count; index++) {
        if (trace->details[index].known & DETAIL_PEAK_GFLOPS) {
            return true;
        }
    }
    return false;
}

static uint32_t first_device(const struct scope *scope)
{
    for (uint32_t device = 0; device < scope->trace->device_count; device++) {
        if (scope_has_device(scope, device)) {
            return device;
        }
    }
    return NO_INDEX;
}

static const char *caption_of(struct arena *arena, const struct device_peaks *peaks, bool estimated)
{
    if (!peaks_origin(peaks)) {
        return "no peaks are known for this device: give --peak-tflops and --peak-bandwidth";
    }
    return arena_format(arena, "peaks %s and %s, from the %s%s",
                        format_quantity(peaks->gflops, UNIT_GFLOPS_PER_SECOND).text,
                        format_quantity(peaks->bytes[LEVEL_HBM] / BYTES_PER_GIB, UNIT_GIB_PER_SECOND).text,
                        peaks_origin(peaks), estimated ? "; costs are estimates" : "");
}

static void add_chart(struct report *report, const struct table *table, struct device_peaks peaks)
{
    struct chart_point *points = ARENA_ARRAY(report->arena, struct chart_point, table->row_count);
    double highest_peak = NAN;
    bool estimated = false;
    for (size_t index = 0; index < table->row_count; index++) {
        const struct op_figures *row = TABLE_ROW(table, struct op_figures, index);
        const struct row_look look = roofline_look(table, index);
        points[index] = (struct chart_point){
            .x = cell_number(row->rates.intensity),
            .y = cell_number(row->roof_flop_rate),
            .label = row->name,
            .paint = look.has_class ? PAINT_CLASS : PAINT_AUTOMATIC,
            .kernel_class = look.kernel_class,
            .row_number = index + 1,
        };
        highest_peak = fmax(highest_peak, row->peak_flop_rate);
        estimated |= row->roof_flop_rate.estimate;
    }
    peaks.gflops = isnan(highest_peak) ? peaks.gflops : highest_peak;
    report_add_chart(report, &(struct chart){
                                 .id = "roofline",
                                 .title = "Roofline",
                                 .caption = caption_of(report->arena, &peaks, estimated),
                                 .kind = CHART_ROOFLINE,
                                 .x_unit = UNIT_FLOPS_PER_BYTE,
                                 .y_unit = UNIT_GFLOPS_PER_SECOND,
                                 .series = reporting_series(report->arena, points, table->row_count),
                                 .series_count = 1,
                                 .ceiling = fmax(0, peaks.gflops),
                                 .peak_gib_per_second = fmax(0, peaks.bytes[LEVEL_HBM] / BYTES_PER_GIB),
                             });
    reporting_add_for_scripts(report, "peak_flop_rate", UNIT_GFLOPS_PER_SECOND, cell_real(peaks.gflops));
    reporting_add_for_scripts(report, "peak_bandwidth", UNIT_GIB_PER_SECOND,
                              cell_real(peaks.bytes[LEVEL_HBM] / BYTES_PER_GIB));
    reporting_add_for_scripts(report, "peak_origin", UNIT_TEXT, cell_text(peaks_origin(&peaks)));
}

static struct report *run_roofline(struct arena *arena, const struct scope *scope,
                                   const struct analysis_options *options)
{
    const struct trace *trace = scope->trace;
    const bool by_shape = trace->hlo_op_count == 0 && trace->kind_counts[KIND_FRAMEWORK_OP] > 0;
    struct device_peaks peaks = peaks_of_device(trace, first_device(scope), options->peaks);
    struct op_list rows = with_costs(op_list_of_scope(arena, scope, options, by_shape));
    if (rows.count == 0 && trace->basis == BASIS_GPU_KERNELS) {
        rows = with_costs(list_kernels(arena, scope, options->peaks));
        if (peaks.gflops_source != PEAK_FROM_OPTION && counters_state_peaks(trace)) {
            peaks.gflops_source = PEAK_FROM_PROFILE;
        }
    }
    const struct table table = {
        .id = "rows",
        TABLE_OF(roofline_columns, rows.items, rows.count),
        .context = rows.table,
        .sorted_by = "-self",
        .empty_reason = "No op here has known FLOPs and bytes. In PyTorch, profile with record_shapes=True; for XLA, "
                        "open the .xplane.pb; with Nsight Compute, use --set full.",
        .names_filtered = true,
        .look = roofline_look,
        .place = roofline_place,
        .describe = roofline_describe,
        .open = roofline_open,
        .events = roofline_events,
    };
    struct report *report = report_create(arena, "Roofline");
    if (rows.count > 0) {
        add_chart(report, &table, peaks);
    }
    report_add_table(report, &table);
    return report;
}

const struct analysis roofline_analysis = {.run = run_roofline, .column_sets = COLUMN_SETS(&roofline_column_set)};
