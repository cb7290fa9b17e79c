/* FLOP/s over operational intensity, under the device's peaks. Its rows stand for those of another table. */
#include "analysis/costs.h"
#include "analysis/kernels/kernel_table.h"
#include "analysis/ops/op_tables.h"
#include "analysis/reporting.h"
#include "base/job.h"
#include "query/rows.h"

struct roofline_row {
    struct cell name;
    struct cell shapes;
    struct cell self;
    struct cell share;
    struct cell flop_rate;
    struct cell intensity;
    struct cell memory_bandwidth;
    struct cell bound_by;
    struct cell roof_share;
    struct cell peak_flop_rate;
    uint32_t source_row;
};

#define ROW(member) COLUMN_MEMBER(struct roofline_row, member)

static const struct column roofline_columns[] = {
    {.id = "name", .title = "Op", .flags = COLUMN_NAME | COLUMN_FLEXIBLE, ROW(name), .help = "The op or kernel"},
    {.id = "shapes",
     .title = "Input shapes",
     .flags = COLUMN_NAME | COLUMN_FLEXIBLE,
     ROW(shapes),
     .help = "A framework op's inputs"},
    {.id = "self", .title = "Time", .unit = UNIT_NS, ROW(self), .help = "Its self time"},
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
     ROW(flop_rate),
     .help = "Operations over time: the height of its point"},
    {.id = "intensity",
     .title = "FLOP/B",
     .unit = UNIT_FLOPS_PER_BYTE,
     .priority = 3,
     ROW(intensity),
     .help = "Operations for each byte: how far right its point is"},
    {.id = "memory_bandwidth",
     .title = "Mem BW",
     .unit = UNIT_GIB_PER_SECOND,
     .priority = 6,
     ROW(memory_bandwidth),
     .help = "Bytes over time"},
    {.id = "bound_by",
     .title = "Bound",
     .flags = COLUMN_CATEGORY,
     ROW(bound_by),
     .help = "The resource that it uses closest to its peak"},
    {.id = "roof_share",
     .title = "Of peak",
     .unit = UNIT_PERCENT,
     .flags = COLUMN_BAR,
     ROW(roof_share),
     .help = "How much of that resource's peak it reaches"},
    {.id = "peak_flop_rate",
     .title = "Peak",
     .unit = UNIT_GFLOPS_PER_SECOND,
     .priority = 7,
     ROW(peak_flop_rate),
     .help = "The device's peak for a framework op's precision"},
};

static const struct column_set roofline_column_set = {"roofline", roofline_columns, COUNT_OF(roofline_columns)};

typedef VECTOR(struct roofline_row) roofline_rows;

static size_t source_row(const struct table *table, size_t row)
{
    return TABLE_ROW(table, struct roofline_row, row)->source_row;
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

/* The cell of the first of two columns that knows it. */
static struct cell either(const struct table *source, size_t row, const char *id, const char *other_id)
{
    const struct cell cell = reporting_cell(source, id, row);
    return cell.type == CELL_UNKNOWN ? reporting_cell(source, other_id, row) : cell;
}

static roofline_rows rows_with_costs(struct arena *arena, const struct scope *scope, const struct table *source)
{
    const struct row_list selected = rows_select(arena, source, scope->filter, (struct row_order){.column = NO_INDEX});
    const uint32_t intensity = table_find_column(source, BYTES("intensity"));
    roofline_rows rows = {0};
    for (size_t index = 0; index < selected.count; index++) {
        job_check_every(index);
        const uint32_t row = selected.rows[index];
        if (!(cell_number(table_cell(source, intensity, row)) > 0) || reporting_cell(source, "wrapper", row).flag) {
            continue;
        }
        VECTOR_PUSH(arena, &rows,
                    (struct roofline_row){
                        .name = either(source, row, "short_name", "name"),
                        .shapes = reporting_cell(source, "shapes", row),
                        .self = either(source, row, "self", "total"),
                        .share = reporting_cell(source, "share", row),
                        .flop_rate = either(source, row, "flop_rate", "model_flop_rate"),
                        .intensity = table_cell(source, intensity, row),
                        .memory_bandwidth = reporting_cell(source, "memory_bandwidth", row),
                        .bound_by = reporting_cell(source, "bound_by", row),
                        .roof_share = reporting_cell(source, "roof_share", row),
                        .peak_flop_rate = reporting_cell(source, "peak_flop_rate", row),
                        .source_row = row,
                    });
        rows.count -= !(cell_number(VECTOR_LAST(&rows).flop_rate) > 0);
    }
    return rows;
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
    if (!peaks->origin) {
        return "no peaks are known for this device: give --peak-tflops and --peak-bandwidth";
    }
    return arena_format(arena, "peaks %s and %s, from the %s%s",
                        format_quantity(peaks->gflops, UNIT_GFLOPS_PER_SECOND).text,
                        format_quantity(peaks->hbm_bytes / BYTES_PER_GIB, UNIT_GIB_PER_SECOND).text, peaks->origin,
                        estimated ? "; costs are estimates" : "");
}

static void add_chart(struct report *report, const struct table *table, struct device_peaks peaks)
{
    struct chart_point *points = ARENA_ARRAY(report->arena, struct chart_point, table->row_count);
    double highest_peak = NAN;
    bool estimated = false;
    for (size_t index = 0; index < table->row_count; index++) {
        const struct roofline_row *row = TABLE_ROW(table, struct roofline_row, index);
        const struct row_look look = roofline_look(table, index);
        points[index] = (struct chart_point){
            .x = cell_number(row->intensity),
            .y = cell_number(row->flop_rate),
            .label = row->name.text,
            .paint = look.has_class ? PAINT_CLASS : PAINT_AUTOMATIC,
            .kernel_class = look.kernel_class,
            .row_number = index + 1,
        };
        highest_peak = fmax(highest_peak, cell_number(row->peak_flop_rate));
        estimated |= row->flop_rate.estimate;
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
                                 .peak_gib_per_second = fmax(0, peaks.hbm_bytes / BYTES_PER_GIB),
                             });
    reporting_add_for_scripts(report, "peak_flop_rate", UNIT_GFLOPS_PER_SECOND, cell_real(peaks.gflops));
    reporting_add_for_scripts(report, "peak_bandwidth", UNIT_GIB_PER_SECOND,
                              cell_real(peaks.hbm_bytes / BYTES_PER_GIB));
    reporting_add_for_scripts(report, "peak_origin", UNIT_TEXT, cell_text(peaks.origin));
}

/* Counters count the work of the ordinary cores, so a data sheet's tensor core peak is no roof for them.
 * Measured throughputs, which know each kernel's precision, decide the bound where there are some. */
static void judge_kernels(roofline_rows *rows, const struct table *kernels, struct device_peaks *peaks,
                          const struct device_properties *stated)
{
    if (stated && stated->peak_gflops <= 0 && !isnan(peaks->fp32_gflops)) {
        peaks->gflops = peaks->fp32_gflops;
    }
    for (size_t index = 0; index < rows->count; index++) {
        struct roofline_row *row = &rows->items[index];
        const double compute = cell_number(reporting_cell(kernels, "compute_throughput", row->source_row));
        const double memory = cell_number(reporting_cell(kernels, "memory_throughput", row->source_row));
        struct op_bound bound = {cell_text(compute >= memory ? "Compute" : "Memory"), cell_real(fmax(compute, memory))};
        if (isnan(compute + memory)) {
            bound = op_bound_of(&(struct op_rates){row->flop_rate, row->memory_bandwidth, row->intensity},
                                peaks->gflops, peaks->hbm_bytes);
        }
        row->bound_by = bound.resource;
        row->roof_share = bound.share;
    }
}

static struct report *run_roofline(struct arena *arena, const struct scope *scope,
                                   const struct analysis_options *options)
{
    const struct trace *trace = scope->trace;
    const bool by_shape = trace->hlo_op_count == 0 && trace->kind_counts[KIND_FRAMEWORK_OP] > 0;
    const uint32_t device = first_device(scope);
    struct device_peaks peaks = peaks_of_device(trace, device, options);
    const struct table *source = op_table_of_scope(arena, scope, options, by_shape ? "shape" : NULL);
    roofline_rows rows = rows_with_costs(arena, scope, source);
    if (rows.count == 0 && trace->basis == BASIS_GPU_KERNELS) {
        int64_t whole_ns;
        struct table *kernels = ARENA_NEW(arena, struct table);
        *kernels = kernel_table_of_scope(arena, scope, KERNELS_BY_NAME, &whole_ns);
        source = kernels;
        rows = rows_with_costs(arena, scope, source);
        judge_kernels(&rows, kernels, &peaks, device == NO_INDEX ? NULL : &trace->devices[device].properties);
    }
    const struct table table = {
        .id = "rows",
        TABLE_OF(roofline_columns, rows.items, rows.count),
        .context = source,
        .sorted_by = "-self",
        .empty_reason = "No op here has known FLOPs and bytes. In PyTorch, profile with record_shapes=True; for XLA, "
                        "open the .xplane.pb; with Nsight Compute, use --set full.",
        .names_filtered = true,
        .look = roofline_look,
        .place = roofline_place,
        .describe = roofline_describe,
        .open = roofline_open,
    };
    struct report *report = report_create(arena, "Roofline");
    if (rows.count > 0) {
        add_chart(report, &table, peaks);
    }
    report_add_table(report, &table);
    return report;
}

const struct analysis roofline_analysis = {.run = run_roofline, .column_sets = COLUMN_SETS(&roofline_column_set)};
