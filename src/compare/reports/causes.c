#include "compare/reports/causes.h"

#include "analysis/reporting.h"
#include "base/job.h"
#include "base/sort.h"
#include "measure/stream_overlap.h"

/* A cause is worth naming from this share of all causes, and of the longer side's time. */
#define LEAST_SHARE_OF_CAUSES 0.03
#define LEAST_SHARE_OF_TIME 0.002

struct cause_row {
    const char *cause;
    int64_t delta_ns;
    int64_t total_delta_ns;
    const char *evidence;
    const struct difference *largest; /* of a cause among kernels; else NULL */
    const char *collective;           /* the kind, where that is the cause; else NULL */
};

typedef VECTOR(struct cause_row) cause_vector;

static const struct column cause_columns[] = {
    {.id = "cause", .title = "Cause", COLUMN_MEMBER(struct cause_row, cause), .help = "What differs"},
    {.id = "delta",
     .title = "B − A",
     .unit = UNIT_NS,
     .flags = COLUMN_SIGNED,
     COLUMN_MEMBER(struct cause_row, delta_ns),
     .help = "How much of the overall difference it explains; per step if the runs are compared by step"},
    {.id = "evidence",
     .title = "Evidence",
     .flags = COLUMN_FLEXIBLE | COLUMN_SENTENCE,
     COLUMN_MEMBER(struct cause_row, evidence),
     .help = "What in the traces points to this cause; if there are several cases, the largest"},
    {.id = "total_delta",
     .title = "In all",
     .unit = UNIT_NS,
     .flags = COLUMN_SIGNED | COLUMN_DATA_ONLY,
     COLUMN_MEMBER(struct cause_row, total_delta_ns),
     .help = "Its difference over all paired steps, by recorded durations"},
};

const struct column_set cause_column_set = {"compare causes", cause_columns, COUNT_OF(cause_columns)};

static const struct signature *main_signature(const struct comparison *comparison, const struct row *row)
{
    return row_main_signature(comparison, row, row_leading_side(row));
}

static double headline_delta(const struct difference *difference)
{
    return difference->headline_ns[SIDE_B] - difference->headline_ns[SIDE_A];
}

/* The differences that have one cause. */
struct cause_sum {
    const char *name;
    double ns[SIDE_COUNT]; /* in the headline */
    int64_t calls[SIDE_COUNT];
    int64_t total_delta_ns;
    const struct difference *largest[2]; /* saving and loss: the evidence must point the way that the sum does */
};

struct cause_sums {
    struct map indexes;
    VECTOR(struct cause_sum) list;
};

static void add_to_sum(struct cause_sums *sums, uint64_t key, const char *name, const struct difference *difference)
{
    const uint32_t index = map_get_or_put(&sums->indexes, key, (uint32_t)sums->list.count);
    if (index == sums->list.count) {
        VECTOR_PUSH(sums->indexes.arena, &sums->list, (struct cause_sum){name});
    }
    struct cause_sum *sum = &sums->list.items[index];
    const struct difference **largest = &sum->largest[headline_delta(difference) > 0];
    if (!*largest || fabs(headline_delta(difference)) > fabs(headline_delta(*largest))) {
        *largest = difference;
    }
    for (uint32_t side = 0; side < SIDE_COUNT; side++) {
        sum->ns[side] += difference->headline_ns[side];
        sum->calls[side] += difference->calls[side];
    }
    sum->total_delta_ns += difference->recorded_ns[SIDE_B] - difference->recorded_ns[SIDE_A];
}

/* The time of a side's kernels in the headline, by the part of a device's time that they belong to. */
struct kernel_load {
    double ns[WORK_COPY + 1];
};

/* By the timeline, as the parts are. */
static struct kernel_load kernel_load_of(const struct headline_side *own)
{
    const struct trace *trace = own->side->trace;
    const struct stream_overlaps *overlaps = measure_stream_overlaps(trace);
    struct kernel_load load = {0};
    for (uint32_t i = 0; i < own->side->run_count; i++) {
        job_check_every(i);
        const struct kernel_run *run = &own->side->runs[i];
        const struct time_range range = range_intersect(own->scope->range, stream_own_range(overlaps, run->slice));
        load.ns[breakdown_part_of(trace, run->slice)] += headline_run_weight(own, run) * (double)range_length(range);
    }
    return load;
}

static const char *communication_in_words(struct arena *arena, double ns, double exposed_share)
{
    if (ns <= 0) {
        return "none";
    }
    const struct quantity all = format_quantity(ns, UNIT_NS);
    const struct quantity exposed = format_quantity(ns * exposed_share, UNIT_NS);
    return strcmp(all.text, exposed.text) == 0 ? arena_format(arena, "%s", all.text)
                                               : arena_format(arena, "%s of %s exposed", exposed.text, all.text);
}

static const char *collective_kind(const struct differences *differences, const struct difference *difference)
{
    const struct signature *signature = main_signature(differences->comparison, difference->example);
    return signature->category ? signature->category : signature->short_name;
}

/* Each kind of collective is a cause of its own. What runs beside compute adds nothing to a device's time. */
static void add_communication(struct arena *arena, cause_vector *causes, const struct differences *differences,
                              const struct split *split)
{
    struct cause_sums kinds = {.indexes = {.arena = arena}};
    double exposed_shares[] = {1, 1};
    double all_ns[SIDE_COUNT] = {0};
    for (size_t i = 0; i < differences->count; i++) {
        const struct difference *difference = &differences->items[i];
        if (difference->kernel_class == CLASS_COLLECTIVE) {
            const char *kind = collective_kind(differences, difference);
            add_to_sum(&kinds, key_of(bytes_of(kind)), kind, difference);
            all_ns[SIDE_A] += difference->headline_ns[SIDE_A];
            all_ns[SIDE_B] += difference->headline_ns[SIDE_B];
        }
    }
    for (uint32_t side = 0; side < SIDE_COUNT && split->of_device_time; side++) {
        exposed_shares[side] = fmin(1, (double)split->times[side].exposed_communication_ns / all_ns[side]);
    }
    for (size_t index = 0; index < kinds.list.count; index++) {
        const struct cause_sum *kind = &kinds.list.items[index];
        const double delta_ns = kind->ns[SIDE_B] * exposed_shares[SIDE_B] - kind->ns[SIDE_A] * exposed_shares[SIDE_A];
        const char *evidence = arena_format(arena, "%s: %s in A; %s in B", kind->name,
                                            communication_in_words(arena, kind->ns[SIDE_A], exposed_shares[SIDE_A]),
                                            communication_in_words(arena, kind->ns[SIDE_B], exposed_shares[SIDE_B]));
        VECTOR_PUSH(arena, causes,
                    (struct cause_row){cause_name(CAUSE_COMMUNICATION), round_to_i64(delta_ns), kind->total_delta_ns,
                                       evidence, .collective = kind->name});
    }
}

static const char *evidence_of(struct arena *arena, const struct differences *differences,
                               const struct difference *largest, const int64_t calls[SIDE_COUNT])
{
    if ((largest->cause == CAUSE_FUSION || largest->cause == CAUSE_FUSION_UNDONE) && calls[SIDE_A] != calls[SIDE_B]) {
        return arena_format(arena, "%s launches in A become %s in B", format_count(calls[SIDE_A]).text,
                            format_count(calls[SIDE_B]).text);
    }
    if (largest->cause == CAUSE_SURPLUS) {
        return largest->evidence;
    }
    if (largest->cause == CAUSE_NO_STRETCH) {
        return arena_format(arena, "%s launches in A and %s in B have no counterpart", format_count(calls[SIDE_A]).text,
                            format_count(calls[SIDE_B]).text);
    }
    const struct signature *signature = main_signature(differences->comparison, largest->example);
    if (largest->cause == CAUSE_PRECISION || largest->cause == CAUSE_SHAPE) {
        return arena_format(arena, "%s, mostly in %s", largest->evidence, largest->class_name);
    }
    if (largest->cause == CAUSE_UNEXPLAINED ||
        (largest->cause == CAUSE_KERNEL && strstr(largest->evidence, signature->short_name))) {
        return largest->evidence;
    }
    if (largest->cause == CAUSE_COPIES) {
        /* Memory transfers have a row with the same cause, and a part of their own. */
        return arena_format(arena, "copy kernel %s: %s", signature->short_name, largest->evidence);
    }
    const bool by_class = largest->cause == CAUSE_LIBRARY || largest->cause == CAUSE_DEVICE;
    return arena_format(arena, "%s: %s", by_class ? largest->class_name : signature->short_name, largest->evidence);
}

/* Where the evidence names one kernel, a reader takes the row's figure for that kernel's. */
static const char *with_remainder(struct arena *arena, const char *evidence, const struct difference *largest,
                                  int64_t delta_ns)
{
    const enum cause cause = largest->cause;
    const bool names_kernel = cause == CAUSE_KERNEL || cause == CAUSE_ONE_SIDE || cause == CAUSE_COPIES ||
                              cause == CAUSE_CALL_COUNT || cause == CAUSE_REMATERIALIZATION || cause == CAUSE_WORK ||
                              cause == CAUSE_LAUNCH;
    const int64_t own_ns = round_to_i64(headline_delta(largest));
    if (!names_kernel || fabs((double)(delta_ns - own_ns)) < LEAST_SHARE_OF_CAUSES * fabs((double)delta_ns)) {
        return evidence;
    }
    struct buffer text = {.arena = arena};
    buffer_format(&text, "%s (", evidence);
    cell_append_text(&text, cell_integer(own_ns), UNIT_NS, COLUMN_SIGNED);
    buffer_append_text(&text, "; other kernels ");
    cell_append_text(&text, cell_integer(delta_ns - own_ns), UNIT_NS, COLUMN_SIGNED);
    buffer_append_char(&text, ')');
    return buffer_text(&text);
}

/* Each class has its own row, so that a faster product does not hide a slower attention. */
static uint64_t cause_key(const struct difference *difference)
{
    const enum cause cause = difference->cause;
    const bool whole = cause == CAUSE_PRECISION || cause == CAUSE_SHAPE || cause == CAUSE_UNEXPLAINED ||
                       cause == CAUSE_FUSION || cause == CAUSE_FUSION_UNDONE || cause == CAUSE_NO_STRETCH ||
                       cause == CAUSE_REMATERIALIZATION || cause == CAUSE_SURPLUS;
    return map_pair(cause, whole ? 0 : difference->kernel_class);
}

static void add_kernel_causes(struct arena *arena, cause_vector *causes, const struct differences *differences)
{
    struct cause_sums sums = {.indexes = {.arena = arena}};
    for (size_t i = 0; i < differences->count; i++) {
        const struct difference *difference = &differences->items[i];
        const enum cause cause = difference->cause;
        if (cause != CAUSE_NONE && cause != CAUSE_NOISE && difference->kernel_class != CLASS_COLLECTIVE) {
            add_to_sum(&sums, cause_key(difference), cause_name(cause), difference);
        }
    }
    for (size_t index = 0; index < sums.list.count; index++) {
        const struct cause_sum *sum = &sums.list.items[index];
        const int64_t delta_ns = round_to_i64(sum->ns[SIDE_B] - sum->ns[SIDE_A]);
        const struct difference *largest = sum->largest[delta_ns > 0];
        if (delta_ns && largest) {
            VECTOR_PUSH(arena, causes,
                        (struct cause_row){sum->name, delta_ns, sum->total_delta_ns,
                                           with_remainder(arena, evidence_of(arena, differences, largest, sum->calls),
                                                          largest, delta_ns),
                                           largest});
        }
    }
}

static struct cause_row time_cause(struct arena *arena, const char *cause, const char *what, int64_t a_ns, int64_t b_ns)
{
    return (struct cause_row){
        cause, saturating_subtract(b_ns, a_ns), UNKNOWN,
        arena_format(arena, "%s %s in A, %s in B", what, format_duration(a_ns).text, format_duration(b_ns).text)};
}

static struct cause_row idle_cause(struct arena *arena, const struct split *split)
{
    struct cause_row row = time_cause(arena, "host gaps", "the device is idle for", split->times[SIDE_A].idle_ns,
                                      split->times[SIDE_B].idle_ns);
    const double loading_share =
        (double)saturating_subtract(split->loading_ns[SIDE_B], split->loading_ns[SIDE_A]) / (double)row.delta_ns;
    if (loading_share > 0.5) {
        row.evidence = arena_format(arena, "%s, mostly for data loading", row.evidence);
    }
    return row;
}

/* What the parts hold beside the kernels' own time. */
static void add_device_causes(struct arena *arena, cause_vector *causes, const struct headline *headline,
                              const struct split *split, const struct split *spans)
{
    int64_t transfer_ns[SIDE_COUNT];
    int64_t excess_ns[SIDE_COUNT];
    for (uint32_t side = 0; side < SIDE_COUNT; side++) {
        const struct kernel_load load = kernel_load_of(&headline->sides[side]);
        transfer_ns[side] = max_i64(0, split->times[side].copy_ns - round_to_i64(load.ns[WORK_COPY]));
        excess_ns[side] = round_to_i64(load.ns[WORK_COMPUTE]) - split->times[side].compute_ns;
    }
    struct cause_row idle = idle_cause(arena, split);
    struct cause_row compilation = time_cause(arena, "compilation", "the device waits for",
                                              split->compilation_ns[SIDE_A], split->compilation_ns[SIDE_B]);
    struct cause_row copies = time_cause(arena, cause_name(CAUSE_COPIES), "memory transfers (not kernels) take",
                                         transfer_ns[SIDE_A], transfer_ns[SIDE_B]);
    struct cause_row overlap = time_cause(arena, "overlap", "running kernels concurrently saves",
                                          max_i64(0, excess_ns[SIDE_A]), max_i64(0, excess_ns[SIDE_B]));
    overlap.delta_ns = -overlap.delta_ns;
    if (spans) {
        idle.total_delta_ns = saturating_subtract(spans->times[SIDE_B].idle_ns, spans->times[SIDE_A].idle_ns);
        compilation.total_delta_ns = saturating_subtract(spans->compilation_ns[SIDE_B], spans->compilation_ns[SIDE_A]);
        copies.total_delta_ns = saturating_subtract(spans->times[SIDE_B].copy_ns, spans->times[SIDE_A].copy_ns);
    }
    const struct cause_row rows[] = {idle, compilation, copies, overlap,
                                     time_cause(arena, cause_name(CAUSE_NO_STRETCH),
                                                "kernels outside the compared steps take",
                                                max_i64(0, -excess_ns[SIDE_A]), max_i64(0, -excess_ns[SIDE_B]))};
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        VECTOR_PUSH(arena, causes, rows[i]);
    }
}

static int by_falling_size(const void *a, const void *b, const void *context)
{
    (void)context;
    return COMPARE_VALUES(fabs((double)((const struct cause_row *)b)->delta_ns),
                          fabs((double)((const struct cause_row *)a)->delta_ns));
}

static bool accounts_for(const struct cause_row *cause, const struct differences *differences,
                         const struct difference *difference)
{
    if (cause->collective) {
        return difference->kernel_class == CLASS_COLLECTIVE &&
               strcmp(collective_kind(differences, difference), cause->collective) == 0;
    }
    return cause->largest && cause_key(difference) == cause_key(cause->largest);
}

static struct report *open_cause(const struct table *table, size_t row, struct arena *arena)
{
    const struct cause_row *cause = TABLE_ROW(table, struct cause_row, row);
    const struct differences *all = table->context;
    VECTOR(struct difference) own = {0};
    for (size_t i = 0; i < all->count; i++) {
        if (accounts_for(cause, all, &all->items[i])) {
            VECTOR_PUSH(arena, &own, all->items[i]);
        }
    }
    struct report *report = report_create(arena, cause->cause);
    report_add_note(report, "%s", cause->evidence);
    struct table kernels =
        differences_table(arena, &(struct differences){all->comparison, own.items, own.count}, METRIC_TIME);
    reporting_hide_column_if(arena, &kernels, "cause", true);
    kernels.empty_reason = "This time is not spent in kernels. The Overview of each trace shows where it goes.";
    report_add_table(report, &kernels);
    return report;
}

static void describe_cause(const struct table *table, size_t row, struct buffer *lines)
{
    buffer_append_text(lines, TABLE_ROW(table, struct cause_row, row)->evidence);
}

static struct row_look cause_look(const struct table *table, size_t row)
{
    const int64_t delta_ns = TABLE_ROW(table, struct cause_row, row)->delta_ns;
    return (struct row_look){.tone = delta_ns < 0 ? TONE_GOOD : TONE_BAD, .interest = fabs((double)delta_ns)};
}

struct table causes_table(struct arena *arena, const struct differences *differences, const struct headline *headline,
                          const struct split *split, const struct split *spans)
{
    cause_vector causes = {0};
    add_communication(arena, &causes, differences, split);
    add_kernel_causes(arena, &causes, differences);
    if (split->of_device_time) {
        add_device_causes(arena, &causes, headline, split, spans);
    }
    sort_items(arena, causes.items, causes.count, sizeof(struct cause_row), by_falling_size, NULL);

    /* Gaps can dwarf all else, and a profiler widens them, so they do not set the bar for the rest. */
    double kernel_causes_ns = 0;
    double kernel_ns[SIDE_COUNT] = {0};
    for (size_t i = 0; i < differences->count; i++) {
        const struct difference *difference = &differences->items[i];
        kernel_causes_ns += difference->cause == CAUSE_SURPLUS ? 0 : fabs(headline_delta(difference));
        kernel_ns[SIDE_A] += difference->headline_ns[SIDE_A];
        kernel_ns[SIDE_B] += difference->headline_ns[SIDE_B];
    }
    const double least_ns = fmax(LEAST_SHARE_OF_CAUSES * kernel_causes_ns,
                                 LEAST_SHARE_OF_TIME * fmax(kernel_ns[SIDE_A], kernel_ns[SIDE_B]));
    causes.count = differences->comparison->unrelated ? 0 : causes.count;
    while (causes.count && fabs((double)VECTOR_LAST(&causes).delta_ns) <= least_ns) {
        causes.count--;
    }
    return (struct table){
        .id = "causes",
        .title = headline_is_per_step(headline) ? "Likely causes, per step" : "Likely causes",
        TABLE_OF(cause_columns, causes.items, causes.count),
        .context = differences,
        .names_filtered = true,
        .look = cause_look,
        .describe = describe_cause,
        .open = open_cause,
    };
}
