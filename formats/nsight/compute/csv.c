/* The CSV output of Nsight Compute. */
#include "base/ascii.h"
#include "base/job.h"
#include "base/tokens.h"
#include "base/vector.h"
#include "formats/format.h"
#include "formats/gpu/damage.h"
#include "formats/nsight/compute/figures.h"
#include "formats/nsight/compute/profile.h"
#include "wire/local_number.h"

enum field {
    ID,
    KERNEL,
    STREAM,
    BLOCK,
    GRID,
    DEVICE,
    METRIC,
    METRIC_UNIT,
    METRIC_VALUE,
    RULE,
    RULE_TYPE,
    RULE_MESSAGE,
    SPEEDUP_TYPE,
    SPEEDUP,
    INVOCATIONS,
    MINIMUM,
    MAXIMUM,
    PROCESS,
    UNUSED,
};

static const struct csv_name names[] = {
    {"ID", ID},
    {"Kernel Name", KERNEL},
    {"Stream", STREAM},
    {"Block Size", BLOCK},
    {"Grid Size", GRID},
    {"Device", DEVICE},
    {"Metric Name", METRIC},
    {"Metric Unit", METRIC_UNIT},
    {"Metric Value", METRIC_VALUE},
    {"Average", METRIC_VALUE},
    {"Device Id", DEVICE},
    {"Rule Name", RULE},
    {"Rule Type", RULE_TYPE},
    {"Rule Description", RULE_MESSAGE},
    {"Estimated Speedup Type", SPEEDUP_TYPE},
    {"Estimated Speedup", SPEEDUP},
    {"Invocations", INVOCATIONS},
    {"Minimum", MINIMUM},
    {"Maximum", MAXIMUM},
    {"Process ID", PROCESS},
    {"Process Name", UNUSED},
    {"Host Name", UNUSED},
    {"Kernel Time", UNUSED},
    {"Context", UNUSED},
};

/* The details page has labels in place of metric names. Some labels are used twice, with different units. */
static const struct {
    const char *label;
    bool is_percent;
    const char *metric;
} labels[] = {
    {"Duration", false, "gpu__time_duration.sum"},
    {"Compute (SM) Throughput", true, "sm__throughput" OF_ELAPSED},
    {"Compute (SM) [%]", true, "sm__throughput" OF_ELAPSED},
    {"SM [%]", true, "sm__throughput" OF_ELAPSED},
    {"Memory Throughput", true, "gpu__compute_memory_throughput" OF_ELAPSED},
    {"Memory [%]", true, "gpu__compute_memory_throughput" OF_ELAPSED},
    {"Memory Throughput", false, "dram__bytes.sum.per_second"},
    {"DRAM Throughput", true, "gpu__dram_throughput" OF_ELAPSED},
    {"SOL SM", true, "sm__throughput" OF_ELAPSED},
    {"SOL Memory", true, "gpu__compute_memory_throughput" OF_ELAPSED},
    {"SOL DRAM", true, "gpu__dram_throughput" OF_ELAPSED},
    {"SOL FB", true, "gpu__dram_throughput" OF_ELAPSED},
    {"L1/TEX Cache Throughput", true, "l1tex__throughput" OF_ACTIVE},
    {"SOL L1/TEX Cache", true, "l1tex__throughput" OF_ACTIVE},
    {"SOL TEX", true, "l1tex__throughput" OF_ACTIVE},
    {"L2 Cache Throughput", true, "lts__throughput" OF_ELAPSED},
    {"SOL L2 Cache", true, "lts__throughput" OF_ELAPSED},
    {"SOL L2", true, "lts__throughput" OF_ELAPSED},
    {"Issue Slots Busy", true, "sm__inst_issued" OF_ACTIVE},
    {"SM Frequency", false, "gpc__cycles_elapsed.avg.per_second"},
    {"DRAM Frequency", false, "dram__cycles_elapsed.avg.per_second"},
    {"Memory Frequency", false, "dram__cycles_elapsed.avg.per_second"},
    {"Elapsed Cycles", false, "gpc__cycles_elapsed.max"},
    {"SM Active Cycles", false, "sm__cycles_active.avg"},
    {"Executed Instructions", false, "smsp__inst_executed.sum"},
    {"Grid Size", false, "launch__grid_size"},
    {"Block Size", false, "launch__block_size"},
    {"Block Limit Registers", false, "launch__occupancy_limit_registers"},
    {"Block Limit Shared Mem", false, "launch__occupancy_limit_shared_mem"},
    {"Block Limit Warps", false, "launch__occupancy_limit_warps"},
    {"Block Limit SM", false, "launch__occupancy_limit_blocks"},
    {"Block Limit Barriers", false, "launch__occupancy_limit_barriers"},
    {"L1 Hit Rate", true, "l1tex__t_sector_hit_rate.pct"},
    {"Achieved Occupancy", true, "sm__warps_active" OF_ACTIVE},
    {"Theoretical Occupancy", true, "sm__maximum_warps_per_active_cycle_pct"},
    {"L1/TEX Hit Rate", true, "l1tex__t_sector_hit_rate.pct"},
    {"L2 Hit Rate", true, "lts__t_sector_hit_rate.pct"},
    {"Avg. Active Threads Per Warp", false, "smsp__thread_inst_executed_per_inst_executed.ratio"},
    {"Registers Per Thread", false, "launch__registers_per_thread"},
    {"Static Shared Memory Per Block", false, "launch__shared_mem_per_block_static"},
    {"Dynamic Shared Memory Per Block", false, "launch__shared_mem_per_block_dynamic"},
    {"Waves Per SM", false, "launch__waves_per_multiprocessor"},
    {"# SMs", false, "device__attribute_multiprocessor_count"},
};

/* What the units that ncu scales to are in its base units: nanoseconds, bytes, and per second. */
static const struct {
    const char *name;
    double amount;
    double per; /* as a divisor */
} units[] = {
    {"ns", 1, 1e9},        {"nsecond", 1, 1e9}, {"us", 1e3, 1e6},   {"usecond", 1e3, 1e6}, {"ms", 1e6, 1e3},
    {"msecond", 1e6, 1e3}, {"s", 1e9, 1},       {"second", 1e9, 1}, {"Kbyte", 1e3, 1},     {"Mbyte", 1e6, 1},
    {"Gbyte", 1e9, 1},     {"Tbyte", 1e12, 1},  {"Khz", 1e3, 1},    {"Mhz", 1e6, 1},       {"Ghz", 1e9, 1},
};

struct page {
    struct csv *csv;
    struct ncu_profile *profile;
    struct buffer text;
    struct buffer id; /* this and the rest are of the launch, or the summary, whose rows are being read */
    struct buffer name;
    int64_t stream;
    struct launch launch;
    struct ncu_summary summary;
};

static bool is_header(uint64_t fields)
{
    const uint64_t of_launches = CSV_FIELD(ID) | CSV_FIELD(KERNEL) | CSV_FIELD(STREAM);
    const uint64_t of_summaries =
        CSV_FIELD(PROCESS) | CSV_FIELD(KERNEL) | CSV_FIELD(INVOCATIONS) | CSV_FIELD(METRIC) | CSV_FIELD(METRIC_VALUE);
    return (fields & of_summaries) == of_summaries ||
           ((fields & of_launches) == of_launches && fields & (CSV_FIELD(PROCESS) | CSV_FIELD(UNUSED)));
}

/* Whether it is of --print-summary. */
static bool has_summaries(const struct page *page)
{
    return csv_fields(page->csv) & CSV_FIELD(INVOCATIONS);
}

static const struct csv_layout layout = {names, COUNT_OF(names), is_header};

static enum format_match detect_csv(struct bytes head)
{
    return csv_detect(head, &layout) ? MATCH_CERTAIN : MATCH_NONE;
}

static double unit_scale(struct bytes unit)
{
    struct bytes per = unit;
    const struct bytes amount = bytes_take_until(&per, '/');
    double scale = 1;
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        scale *= bytes_is(amount, units[i].name) ? units[i].amount : 1;
        scale *= bytes_is(per, units[i].name) ? units[i].per : 1;
    }
    return scale;
}

struct metric_form {
    string_id metric;
    double scale;
    bool is_whole;
};

/* ncu groups whole numbers by the locale, but may print fractions with a point all the same. So only its metric tells
 * that "98.442" is a count of thousands. */
static struct metric_form form_of(struct page *page, struct bytes name, struct bytes unit)
{
    const double scale = unit_scale(unit);
    const bool counts = bytes_ends_with(name, ".sum") || bytes_ends_with(name, ".max") ||
                        bytes_ends_with(name, ".min") ||
                        (bytes_find(name, "_") && !bytes_holds_any(name, ANY_OF(".", "waves", "avg", "pct")));
    return (struct metric_form){ncu_profile_metric(page->profile, name), scale,
                                counts && scale == 1 && !has_summaries(page)};
}

static void set_metric(struct page *page, struct metric_form form, struct bytes cell)
{
    char plain[LOCAL_NUMBER_BYTES];
    double value = NAN;
    if (!form.is_whole || !parse_double(local_number_plain(cell, 0, plain), &value)) {
        value = csv_real(page->csv, cell);
    }
    if (isfinite(value)) {
        ncu_profile_set_number(page->profile, form.metric, value * form.scale);
    } else if (cell.size > 0) {
        ncu_profile_set_text(page->profile, form.metric, cell);
    }
}

static void end_launch(struct page *page)
{
    if (page->id.size > 0 && has_summaries(page)) {
        ncu_profile_add_summary(page->profile, buffer_bytes(&page->name), page->launch, page->summary);
    } else if (page->id.size > 0) {
        ncu_profile_add_launch(page->profile, buffer_bytes(&page->name), page->stream, page->launch);
    }
    page->id.size = 0;
    page->name.size = 0;
}

/* What the rows of one launch or summary have in common. It holds until `text` is used again. */
static struct bytes id_of_row(struct page *page)
{
    static const enum field of_a_summary[] = {PROCESS, KERNEL, BLOCK, GRID, DEVICE, INVOCATIONS};
    if (!has_summaries(page)) {
        return csv_field(page->csv, ID);
    }
    page->text.size = 0;
    for (size_t i = 0; i < COUNT_OF(of_a_summary); i++) {
        buffer_append(&page->text, csv_field(page->csv, of_a_summary[i]));
        buffer_append_char(&page->text, '\n');
    }
    return buffer_bytes(&page->text);
}

static void start_launch(struct page *page)
{
    buffer_append(&page->id, id_of_row(page));
    page->summary = (struct ncu_summary){csv_integer(page->csv, csv_field(page->csv, INVOCATIONS)), UNKNOWN, UNKNOWN};
    buffer_append(&page->name, csv_field(page->csv, KERNEL));
    page->stream = csv_integer(page->csv, csv_field(page->csv, STREAM));
    launch_parse_sizes(csv_field(page->csv, GRID), page->launch.grid);
    launch_parse_sizes(csv_field(page->csv, BLOCK), page->launch.block);
    set_metric(page, form_of(page, BYTES("device__attribute_device_index"), BYTES("")), csv_field(page->csv, DEVICE));
}

static struct bytes metric_of_label(struct page *page, struct bytes label, struct bytes unit)
{
    for (size_t i = 0; i < COUNT_OF(labels); i++) {
        if (bytes_is(label, labels[i].label) && labels[i].is_percent == bytes_is(unit, "%")) {
            return bytes_of(labels[i].metric);
        }
    }
    if (!bytes_take_prefix(&label, "Stall ")) {
        return label;
    }
    page->text.size = 0;
    buffer_append_text(&page->text, STALL_METRIC_START);
    for (size_t i = 0; i < label.size; i++) {
        const char byte = label.data[i];
        buffer_append_char(&page->text, (char)(byte == ' ' ? '_' : ascii_is_upper(byte) ? byte - 'A' + 'a' : byte));
    }
    buffer_append_text(&page->text, STALL_METRIC_END);
    return buffer_bytes(&page->text);
}

static void read_metric_row(struct page *page)
{
    const struct csv *csv = page->csv;
    const struct bytes unit = csv_field(csv, METRIC_UNIT);
    const struct bytes metric = metric_of_label(page, csv_field(csv, METRIC), unit);
    const struct metric_form form = form_of(page, metric, unit);
    set_metric(page, form, csv_field(csv, METRIC_VALUE));
    if (bytes_is(metric, "gpu__time_duration.sum")) {
        page->summary.min_ns = round_to_i64(csv_real(csv, csv_field(csv, MINIMUM)) * form.scale);
        page->summary.max_ns = round_to_i64(csv_real(csv, csv_field(csv, MAXIMUM)) * form.scale);
    }
}

/* An error is the traceback of a rule that crashed. */
static void read_rule_row(struct page *page)
{
    const struct csv *csv = page->csv;
    if (!bytes_is(csv_field(csv, RULE_TYPE), "ERR")) {
        ncu_profile_add_advice(page->profile, &(struct ncu_advice){csv_field(csv, RULE), csv_field(csv, RULE_MESSAGE),
                                                                   csv_real(csv, csv_field(csv, SPEEDUP)),
                                                                   bytes_is(csv_field(csv, SPEEDUP_TYPE), "local")});
    }
}

/* A row for each launch, or summary, and each metric or message of a rule. Its rows may be shorter than the header. */
static void read_details(struct page *page, struct builder *builder)
{
    struct csv *csv = page->csv;
    while (csv_next(csv)) {
        /* The program's own output may lie between the rows, and a spreadsheet's total under them. */
        if (csv_integer(csv, csv_field(csv, has_summaries(page) ? PROCESS : ID)) == UNKNOWN) {
            continue;
        }
        if (csv_row_is_unterminated(csv) && csv_field(csv, METRIC_VALUE).size == 0 &&
            (csv_field(csv, RULE_MESSAGE).size == 0 || !csv_row_is_whole(csv))) {
            builder_warn(builder, WARNING_CUT_SHORT, "the CSV file ends in the middle of a row, which was dropped");
            break;
        }
        if (has_summaries(page) && csv_integer(csv, csv_field(csv, INVOCATIONS)) <= 0) {
            builder_warn(builder, WARNING_BAD_ROW, "rows without a number of invocations are left out");
            continue;
        }
        damage_check_line_end(builder, csv);
        if (!bytes_equal(id_of_row(page), buffer_bytes(&page->id))) {
            end_launch(page);
            start_launch(page);
        }
        read_metric_row(page);
        read_rule_row(page);
    }
    end_launch(page);
}

/* A row for each launch and a column for each metric. The row without an id has the units. */
static void read_raw(struct page *page, const struct reading *reading)
{
    struct csv *csv = page->csv;
    const uint32_t count = csv_column_count(csv);
    struct metric_form *forms = ARENA_ARRAY(reading->scratch, struct metric_form, count);
    bool has_units = false;
    while (damage_next_whole_row(reading->builder, csv)) {
        if (csv_field(csv, ID).size == 0) {
            for (uint32_t column = 0; column < count; column++) {
                if (!csv_column_is_field(csv, column)) {
                    forms[column] = form_of(page, csv_column_name(csv, column), csv_cell(csv, column));
                }
            }
            has_units = true;
            continue;
        }
        if (!has_units) {
            job_fail(ERROR_INPUT, "the row of units under the header is missing; write the file again with: ncu "
                                  "--import REPORT --csv --page raw");
        }
        start_launch(page);
        for (uint32_t column = 0; column < count; column++) {
            set_metric(page, forms[column], csv_cell(csv, column));
        }
        end_launch(page);
    }
}

static void read_csv(const struct reading *reading)
{
    struct page page = {
        .csv = csv_open(reading->scratch, reading->source, &layout),
        .profile = ncu_profile_create(reading->builder, reading->scratch),
        .text = {.arena = reading->scratch},
        .id = {.arena = reading->scratch},
        .name = {.arena = reading->scratch},
    };
    if (page.csv && csv_fields(page.csv) & CSV_FIELD(METRIC)) {
        read_details(&page, reading->builder);
    } else if (page.csv) {
        read_raw(&page, reading);
    }
    ncu_profile_finish(page.profile);
}

const struct format ncu_csv_format = {.name = "ncu-csv", .detect = detect_csv, .read = read_csv};
