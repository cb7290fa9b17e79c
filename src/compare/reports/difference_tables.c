/* The ranked differences and the unpaired kernels, as tables. */
#include "analysis/reporting.h"
#include "compare/reports/details.h"
#include "compare/reports/differences.h"
#include "compare/reports/heading.h"

#define MEMBER(member) COLUMN_MEMBER(struct difference, member)

static const struct column difference_columns[] = {
    {.id = "kernel",
     .title = "Kernel, A → B",
     .flags = COLUMN_NAME | COLUMN_FLEXIBLE,
     MEMBER(title),
     .help = "A's kernel → B's kernel; words that both names start with are given once"},
    {.id = "short_name_a",
     .title = "A",
     .flags = COLUMN_NAME | COLUMN_HIDDEN,
     MEMBER(labels[SIDE_A]),
     .help = "What A runs"},
    {.id = "short_name_b",
     .title = "B",
     .flags = COLUMN_NAME | COLUMN_HIDDEN,
     MEMBER(labels[SIDE_B]),
     .help = "What B runs in its place"},
    {.id = "name_a",
     .title = "Name in A",
     .flags = COLUMN_NAME | COLUMN_HIDDEN,
     MEMBER(names[SIDE_A]),
     .help = "The full name of A's main kernel"},
    {.id = "name_b",
     .title = "Name in B",
     .flags = COLUMN_NAME | COLUMN_HIDDEN,
     MEMBER(names[SIDE_B]),
     .help = "The full name of B's main kernel"},
    {.id = "kind",
     .title = "Kind",
     .flags = COLUMN_HIDDEN,
     MEMBER(kind_name),
     .help = "pair, group, fused, split, only_a or only_b"},
    {.id = "class",
     .title = "Class",
     .flags = COLUMN_HIDDEN | COLUMN_CATEGORY,
     MEMBER(class_name),
     .help = "The class of the main kernel"},
    {.id = "calls", .title = "Calls", .priority = 5, MEMBER(call_counts), .help = "Kernel runs in A → in B"},
    {.id = "a_count",
     .title = "A calls",
     .unit = UNIT_COUNT,
     .flags = COLUMN_HIDDEN,
     MEMBER(calls[SIDE_A]),
     .help = "Kernel runs in A"},
    {.id = "b_count",
     .title = "B calls",
     .unit = UNIT_COUNT,
     .flags = COLUMN_HIDDEN,
     MEMBER(calls[SIDE_B]),
     .help = "Kernel runs in B"},
    {.id = "a",
     .title = "A time",
     .unit = UNIT_NS,
     MEMBER(ns[SIDE_A]),
     .help = "Their time in A; overlap on one stream counts once"},
    {.id = "b",
     .title = "B time",
     .unit = UNIT_NS,
     MEMBER(ns[SIDE_B]),
     .help = "Their time in B; overlap on one stream counts once"},
    {.id = "a_flop_rate",
     .title = "A FLOP/s",
     .unit = UNIT_GFLOPS_PER_SECOND,
     .flags = COLUMN_HIDDEN,
     MEMBER(rates[SIDE_A].flop_rate),
     .help = "Floating-point operations per second in A"},
    {.id = "b_flop_rate",
     .title = "B FLOP/s",
     .unit = UNIT_GFLOPS_PER_SECOND,
     .flags = COLUMN_HIDDEN,
     MEMBER(rates[SIDE_B].flop_rate),
     .help = "Floating-point operations per second in B"},
    {.id = "a_bandwidth",
     .title = "A bytes/s",
     .unit = UNIT_GIB_PER_SECOND,
     .flags = COLUMN_HIDDEN,
     .priority = 2,
     MEMBER(rates[SIDE_A].bandwidth),
     .help = "Bytes accessed per second in A"},
    {.id = "b_bandwidth",
     .title = "B bytes/s",
     .unit = UNIT_GIB_PER_SECOND,
     .flags = COLUMN_HIDDEN,
     .priority = 2,
     MEMBER(rates[SIDE_B].bandwidth),
     .help = "Bytes accessed per second in B"},
    {.id = "a_efficiency",
     .title = "A of peak",
     .unit = UNIT_PERCENT,
     .flags = COLUMN_HIDDEN,
     MEMBER(rates[SIDE_A].efficiency),
     .help = "The higher of A's shares of peak compute and bandwidth"},
    {.id = "b_efficiency",
     .title = "B of peak",
     .unit = UNIT_PERCENT,
     .flags = COLUMN_HIDDEN,
     MEMBER(rates[SIDE_B].efficiency),
     .help = "The higher of B's shares of peak compute and bandwidth"},
    {.id = "delta",
     .title = "B − A",
     .unit = UNIT_NS,
     .flags = COLUMN_SIGNED | COLUMN_BAR,
     .priority = 1,
     MEMBER(delta_ns),
     .help = "The difference over all calls; negative if B is faster"},
    {.id = "step_delta",
     .title = "Per step",
     .unit = UNIT_NS,
     .flags = COLUMN_SIGNED,
     .priority = 4,
     MEMBER(step_delta_ns),
     .help = "The difference per step, over the steps that the overall result uses"},
    {.id = "change",
     .title = "Change",
     .unit = UNIT_PERCENT,
     .flags = COLUMN_SIGNED,
     .priority = 2,
     MEMBER(change_percent),
     .help = "The difference as a share of A's time"},
    {.id = "faster", .title = "Faster", .priority = 6, MEMBER(faster), .help = "A, B, or = within noise"},
    {.id = "noise",
     .title = "Noise",
     .flags = COLUMN_HIDDEN,
     MEMBER(spread.noise),
     .help = "Whether the difference is within the spread of repeated calls"},
    {.id = "cause", .title = "Cause", .priority = 3, MEMBER(cause_name), .help = "The likely cause"},
    {.id = "evidence",
     .title = "Evidence",
     .priority = 7,
     MEMBER(evidence),
     .help = "What in the traces points to that cause"},
    {.id = "reason",
     .title = "Reason",
     .flags = COLUMN_HIDDEN,
     MEMBER(reason),
     .help = "Why these kernels were paired"},
    {.id = "confidence",
     .title = "Confidence",
     .unit = UNIT_NUMBER,
     .flags = COLUMN_HIDDEN,
     MEMBER(confidence),
     .help = "How strong that reason is, from 0.5 to 1"},
    {.id = "a_step",
     .title = "A per step",
     .unit = UNIT_NS,
     .flags = COLUMN_HIDDEN | COLUMN_AFTER_ESTIMATES,
     MEMBER(step_ns[SIDE_A]),
     .help = "Their time in one step of A"},
    {.id = "b_step",
     .title = "B per step",
     .unit = UNIT_NS,
     .flags = COLUMN_HIDDEN,
     MEMBER(step_ns[SIDE_B]),
     .help = "Their time in one step of B"},
    {.id = "a_recorded",
     .title = "A recorded",
     .unit = UNIT_NS,
     .flags = COLUMN_HIDDEN,
     MEMBER(recorded_ns[SIDE_A]),
     .help = "The sum of their durations in A, without removing overlap"},
    {.id = "b_recorded",
     .title = "B recorded",
     .unit = UNIT_NS,
     .flags = COLUMN_HIDDEN,
     MEMBER(recorded_ns[SIDE_B]),
     .help = "The sum of their durations in B, without removing overlap"},
    {.id = "paired_step_delta",
     .title = "Per paired step",
     .unit = UNIT_NS,
     .flags = COLUMN_HIDDEN | COLUMN_SIGNED,
     MEMBER(paired_step_delta_ns),
     .help = "The difference between those sums, per paired step"},
};

const struct column_set difference_column_set = {"compare analyze", difference_columns, COUNT_OF(difference_columns)};

static const struct difference *difference_at(const struct table *table, size_t row)
{
    return (const void *)((const char *)table->rows + row * table->row_size);
}

/* Of the one side that an unpaired row has. `argument` is the offset of A's member. */
static struct cell own_text(const struct table *table, const struct column *column, size_t row)
{
    const struct difference *difference = difference_at(table, row);
    const char *const *texts = (const void *)((const char *)difference + column->argument);
    return cell_text(texts[difference->example->kind == ROW_ONLY_B]);
}

static struct cell own_integer(const struct table *table, const struct column *column, size_t row)
{
    const struct difference *difference = difference_at(table, row);
    const int64_t *integers = (const void *)((const char *)difference + column->argument);
    return cell_integer(integers[difference->example->kind == ROW_ONLY_B]);
}

static const struct column unpaired_columns[] = {
    {.id = "short_name",
     .title = "Kernel",
     .flags = COLUMN_NAME | COLUMN_FLEXIBLE,
     .value = own_text,
     .argument = offsetof(struct difference, labels),
     .help = "What the kernel does"},
    {.id = "name",
     .title = "Name",
     .flags = COLUMN_NAME | COLUMN_HIDDEN,
     .value = own_text,
     .argument = offsetof(struct difference, names),
     .help = "Its name in the file"},
    {.id = "count",
     .title = "Calls",
     .unit = UNIT_COUNT,
     .value = own_integer,
     .argument = offsetof(struct difference, calls),
     .help = "The number of its calls that have no partner"},
    {.id = "total",
     .title = "Total",
     .unit = UNIT_NS,
     .value = own_integer,
     .argument = offsetof(struct difference, ns),
     .help = "Their total time"},
    {.id = "reason",
     .title = "Reason",
     .flags = COLUMN_FLEXIBLE,
     .priority = 1,
     MEMBER(reason),
     .help = "Why it has no partner on the other side"},
};

const struct column_set unpaired_column_set = {"compare unpaired", unpaired_columns, COUNT_OF(unpaired_columns)};

static struct row_look look(const struct table *table, size_t row)
{
    const struct difference *difference = difference_at(table, row);
    const bool muted = difference->spread.noise || difference->cause == CAUSE_SURPLUS;
    return (struct row_look){
        .has_class = difference->class_name != NULL,
        .kernel_class = difference->kernel_class,
        .tone = details_tone(difference->ns[SIDE_A], difference->ns[SIDE_B], muted),
        .interest = muted ? 0 : fabs((double)difference->delta_ns),
    };
}

static struct place place(const struct table *table, size_t row, uint32_t side)
{
    return details_place(table->context, difference_at(table, row)->example, side);
}

static void describe(const struct table *table, size_t row, struct buffer *lines)
{
    const struct difference *difference = difference_at(table, row);
    details_append_reason(lines, difference->example);
    if (difference->evidence && difference->cause != CAUSE_NOISE && difference->evidence != difference->reason) {
        buffer_format(lines, "\n%s: %s", difference->cause_name, difference->evidence);
    } else if (difference->repeats > 1) {
        buffer_append_char(lines, '\n');
        spread_append(lines, &difference->spread, difference->repeats);
    }
}

static struct report *open_example(const struct table *table, size_t row, struct arena *arena)
{
    const struct difference *difference = difference_at(table, row);
    struct report *report = details_report(arena, table->context, difference->example);
    if (difference->repeats > 1) {
        struct buffer spread = {.arena = arena};
        spread_append(&spread, &difference->spread, difference->repeats);
        report_add_note(report, "This is the one that differs most of %s", buffer_text(&spread));
    }
    return report;
}

void differences_set_hooks(struct table *table, const struct comparison *comparison)
{
    table->context = comparison;
    table->names_filtered = true;
    table->look = look;
    table->place = place;
    table->describe = describe;
    table->open = open_example;
}

struct table differences_table(struct arena *arena, const struct differences *differences, enum compare_metric metric)
{
    static const char *const shown[METRIC_COUNT][5] = {
        [METRIC_THROUGHPUT] = {"a_flop_rate", "b_flop_rate", "a_bandwidth", "b_bandwidth"},
        [METRIC_EFFICIENCY] = {"a_efficiency", "b_efficiency"},
    };
    struct table table = {
        .id = "rows",
        TABLE_OF(difference_columns, differences->items, differences->count),
        .empty_reason = heading_no_kernels,
    };
    for (const char *const *id = shown[metric]; *id; id++) {
        reporting_change_column(arena, &table, *id)->flags &= ~(uint32_t)COLUMN_HIDDEN;
    }
    reporting_hide_column_if(arena, &table, "a", metric != METRIC_TIME);
    reporting_hide_column_if(arena, &table, "b", metric != METRIC_TIME);
    differences_set_hooks(&table, differences->comparison);
    return table;
}

void differences_add_unpaired(struct report *report, const struct differences *differences)
{
    for (uint32_t side = 0; side < SIDE_COUNT; side++) {
        VECTOR(struct difference) alone = {0};
        for (size_t i = 0; i < differences->count; i++) {
            if (differences->items[i].example->kind == (side == SIDE_A ? ROW_ONLY_A : ROW_ONLY_B)) {
                VECTOR_PUSH(report->arena, &alone, differences->items[i]);
            }
        }
        struct table table = {
            .id = side == SIDE_A ? "only_a" : "only_b",
            .title = side == SIDE_A ? "Only in A" : "Only in B",
            TABLE_OF(unpaired_columns, alone.items, alone.count),
            .brief_rows = 5,
        };
        differences_set_hooks(&table, differences->comparison);
        report_add_table(report, &table);
    }
}
