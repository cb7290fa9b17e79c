#include "base/job.h"
#include "base/tokens.h"
#include "base/vector.h"
#include "formats/gpu/damage.h"
#include "formats/nsight/compute/profile.h"
#include "formats/nsight/compute/report.h"

enum field { ID, KERNEL, STREAM, BLOCK, GRID, DEVICE, METRIC, METRIC_UNIT, METRIC_VALUE, UNUSED };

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
    {"Process ID", UNUSED},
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
    {"Compute (SM) Throughput", true, "sm__throughput.avg.pct_of_peak_sustained_elapsed"},
    {"Compute (SM) [%]", true, "sm__throughput.avg.pct_of_peak_sustained_elapsed"},
    {"SM [%]", true, "sm__throughput.avg.pct_of_peak_sustained_elapsed"},
    {"Memory Throughput", true, "gpu__compute_memory_throughput.avg.pct_of_peak_sustained_elapsed"},
    {"Memory [%]", true, "gpu__compute_memory_throughput.avg.pct_of_peak_sustained_elapsed"},
    {"Memory Throughput", false, "dram__bytes.sum.per_second"},
    {"DRAM Throughput", true, "gpu__dram_throughput.avg.pct_of_peak_sustained_elapsed"},
    {"Achieved Occupancy", true, "sm__warps_active.avg.pct_of_peak_sustained_active"},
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
    struct buffer id; /* these four are of the launch whose rows are being read */
    struct buffer name;
    int64_t stream;
    struct launch launch;
};

static bool is_header(uint64_t fields)
{
    const uint64_t needed = CSV_FIELD(ID) | CSV_FIELD(KERNEL) | CSV_FIELD(STREAM) | CSV_FIELD(UNUSED);
    return (fields & needed) == needed;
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

static void set_metric(struct page *page, string_id metric, struct bytes cell, double scale)
{
    const double value = csv_real(page->csv, cell);
    if (!isnan(value)) {
        ncu_profile_set_number(page->profile, metric, value * scale);
    } else if (cell.size > 0) {
        ncu_profile_set_text(page->profile, metric, cell);
    }
}

static void end_launch(struct page *page)
{
    if (page->id.size > 0) {
        ncu_profile_add_launch(page->profile, buffer_bytes(&page->name), page->stream, page->launch);
    }
    page->id.size = 0;
    page->name.size = 0;
}

static void start_launch(struct page *page)
{
    buffer_append(&page->id, csv_field(page->csv, ID));
    buffer_append(&page->name, csv_field(page->csv, KERNEL));
    page->stream = csv_integer(page->csv, csv_field(page->csv, STREAM));
    launch_parse_sizes(csv_field(page->csv, GRID), page->launch.grid);
    launch_parse_sizes(csv_field(page->csv, BLOCK), page->launch.block);
    set_metric(page, ncu_profile_metric(page->profile, BYTES("device__attribute_device_index")),
               csv_field(page->csv, DEVICE), 1);
}

static struct bytes metric_of_label(struct bytes label, struct bytes unit)
{
    for (size_t i = 0; i < COUNT_OF(labels); i++) {
        if (bytes_is(label, labels[i].label) && labels[i].is_percent == bytes_is(unit, "%")) {
            return bytes_of(labels[i].metric);
        }
    }
    return label;
}

/* A row for each launch and metric. Its rows may be shorter than the header. */
static void read_details(struct page *page, struct builder *builder)
{
    struct csv *csv = page->csv;
    while (csv_next(csv)) {
        if (csv_integer(csv, csv_field(csv, ID)) == UNKNOWN) {
            continue;
        }
        if (csv_row_is_unterminated(csv) && csv_field(csv, METRIC_VALUE).size == 0) {
            builder_warn(builder, WARNING_CUT_SHORT, "the CSV file ends in the middle of a row, which was dropped");
            break;
        }
        damage_check_line_end(builder, csv);
        if (!bytes_equal(csv_field(csv, ID), buffer_bytes(&page->id))) {
            end_launch(page);
            start_launch(page);
        }
        const struct bytes unit = csv_field(csv, METRIC_UNIT);
        set_metric(page, ncu_profile_metric(page->profile, metric_of_label(csv_field(csv, METRIC), unit)),
                   csv_field(csv, METRIC_VALUE), unit_scale(unit));
    }
    end_launch(page);
}

/* A row for each launch and a column for each metric. The row without an id has the units. */
static void read_raw(struct page *page, const struct reading *reading)
{
    struct csv *csv = page->csv;
    const uint32_t count = csv_column_count(csv);
    string_id *metrics = ARENA_ARRAY(reading->scratch, string_id, count);
    double *scales = ARENA_ARRAY(reading->scratch, double, count);
    for (uint32_t column = 0; column < count; column++) {
        metrics[column] =
            csv_column_is_field(csv, column) ? 0 : ncu_profile_metric(page->profile, csv_column_name(csv, column));
    }
    bool has_units = false;
    while (damage_next_whole_row(reading->builder, csv)) {
        if (csv_field(csv, ID).size == 0) {
            for (uint32_t column = 0; column < count; column++) {
                scales[column] = unit_scale(csv_cell(csv, column));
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
            set_metric(page, metrics[column], csv_cell(csv, column), scales[column]);
        }
        end_launch(page);
    }
}

static void read_csv(const struct reading *reading)
{
    struct page page = {
        .csv = csv_open(reading->scratch, reading->source, &layout),
        .profile = ncu_profile_create(reading->builder, reading->scratch),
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
