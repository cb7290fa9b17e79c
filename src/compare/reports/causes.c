#include "compare/reports/causes.h"

#include "analysis/reporting.h"
#include "base/sort.h"

/* A cause is worth naming from this share of all causes, and of the longer side's time. */
#define LEAST_SHARE_OF_CAUSES 0.03
#define LEAST_SHARE_OF_TIME 0.002

struct cause_row {
    const char *cause;
    int64_t delta_ns;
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
     .help = "The difference that it accounts for"},
    {.id = "evidence",
     .title = "Evidence",
     .flags = COLUMN_FLEXIBLE | COLUMN_SENTENCE,
     COLUMN_MEMBER(struct cause_row, evidence),
     .help = "What in the traces points to it; of several cases, the largest"},
};

const struct column_set cause_column_set = {"compare causes", cause_columns, COUNT_OF(cause_columns)};

static const struct signature *main_signature(const struct comparison *comparison, const struct row *row)
{
    return row_main_signature(comparison, row, row_leading_side(row));
}

static const char *load_in_words(struct arena *arena, const struct named_total *total, uint32_t side)
{
    const char *calls = calls_in_words(arena, total->counts[side]);
    return total->counts[side] ? arena_format(arena, "%s, %s", calls, format_duration(total->values[side]).text)
                               : calls;
}

static const char *collective_kind(const struct differences *differences, const struct difference *difference)
{
    const struct signature *signature = main_signature(differences->comparison, difference->example);
    return signature->category ? signature->category : signature->short_name;
}

/* Each kind of collective is a cause of its own. */
static void add_communication(struct arena *arena, cause_vector *causes, const struct differences *differences)
{
    struct named_totals kinds = {.indexes = {.arena = arena}};
    for (size_t i = 0; i < differences->count; i++) {
        const struct difference *difference = &differences->items[i];
        if (difference->kernel_class != CLASS_COLLECTIVE) {
            continue;
        }
        const char *kind = collective_kind(differences, difference);
        for (uint32_t side = 0; side < SIDE_COUNT; side++) {
            named_totals_add(&kinds, kind, side, difference->ns[side], difference->calls[side]);
        }
    }
    for (size_t i = 0; i < kinds.list.count; i++) {
        const struct named_total *kind = &kinds.list.items[i];
        VECTOR_PUSH(
            arena, causes,
            (struct cause_row){cause_name(CAUSE_COMMUNICATION), named_total_delta(kind),
                               arena_format(arena, "%s: %s in A; %s in B", kind->name,
                                            load_in_words(arena, kind, SIDE_A), load_in_words(arena, kind, SIDE_B)),
                               .collective = kind->name});
    }
}

static const char *evidence_of(struct arena *arena, const struct differences *differences,
                               const struct difference *largest, const int64_t calls[SIDE_COUNT])
{
    if ((largest->cause == CAUSE_FUSION || largest->cause == CAUSE_FUSION_UNDONE) && calls[SIDE_A] != calls[SIDE_B]) {
        return arena_format(arena, "%s launches in A are %s in B", format_count(calls[SIDE_A]).text,
                            format_count(calls[SIDE_B]).text);
    }
    if (largest->cause == CAUSE_NO_STRETCH) {
        return arena_format(arena, "%s launches in A and %s in B do not correspond", format_count(calls[SIDE_A]).text,
                            format_count(calls[SIDE_B]).text);
    }
    const struct signature *signature = main_signature(differences->comparison, largest->example);
    if (largest->cause == CAUSE_PRECISION || largest->cause == CAUSE_SHAPE) {
        return arena_format(arena, "%s, most of all in %s", largest->evidence, largest->class_name);
    }
    if (largest->cause == CAUSE_UNEXPLAINED ||
        (largest->cause == CAUSE_KERNEL && strstr(largest->evidence, signature->short_name))) {
        return largest->evidence;
    }
    const bool by_class = largest->cause == CAUSE_LIBRARY || largest->cause == CAUSE_DEVICE;
    return arena_format(arena, "%s: %s", by_class ? largest->class_name : signature->short_name, largest->evidence);
}

/* The largest saving and the largest loss of a cause: its evidence must point the way that its sum does. */
struct largest {
    const struct difference *by_sign[2];
};

/* Each class has its own row, so that a faster product does not hide a slower attention. */
static uint64_t cause_key(const struct difference *difference)
{
    const enum cause cause = difference->cause;
    const bool whole = cause == CAUSE_PRECISION || cause == CAUSE_SHAPE || cause == CAUSE_UNEXPLAINED ||
                       cause == CAUSE_FUSION || cause == CAUSE_FUSION_UNDONE || cause == CAUSE_NO_STRETCH ||
                       cause == CAUSE_REMATERIALIZATION;
    return map_pair(cause, whole ? 0 : difference->kernel_class);
}

static void add_kernel_causes(struct arena *arena, cause_vector *causes, const struct differences *differences)
{
    struct named_totals sums = {.indexes = {.arena = arena}};
    for (size_t i = 0; i < differences->count; i++) {
        struct difference *difference = &differences->items[i];
        const enum cause cause = difference->cause;
        if (cause == CAUSE_NONE || cause == CAUSE_NOISE || cause == CAUSE_SURPLUS || cause == CAUSE_COMMUNICATION) {
            continue;
        }
        struct named_total *sum = named_totals_find(&sums, cause_key(difference), cause_name(cause));
        sum->subject = sum->subject ? sum->subject : ARENA_NEW(arena, struct largest);
        const struct difference **example = &((struct largest *)sum->subject)->by_sign[difference->delta_ns > 0];
        *example = *example ? *example : difference;
        for (uint32_t side = 0; side < SIDE_COUNT; side++) {
            sum->values[side] += difference->ns[side];
            sum->counts[side] += difference->calls[side];
        }
    }
    for (size_t i = 0; i < sums.list.count; i++) {
        const struct named_total *sum = &sums.list.items[i];
        const struct difference *largest = ((const struct largest *)sum->subject)->by_sign[named_total_delta(sum) > 0];
        VECTOR_PUSH(arena, causes,
                    (struct cause_row){sum->name, named_total_delta(sum),
                                       evidence_of(arena, differences, largest, sum->counts), largest});
    }
}

static void add_time(struct arena *arena, cause_vector *causes, const char *cause, const char *what,
                     const int64_t ns[SIDE_COUNT])
{
    VECTOR_PUSH(arena, causes,
                (struct cause_row){cause, saturating_subtract(ns[SIDE_B], ns[SIDE_A]),
                                   arena_format(arena, "%s %s in A, %s in B", what, format_duration(ns[SIDE_A]).text,
                                                format_duration(ns[SIDE_B]).text)});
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
    kernels.empty_reason = "This time is not that of kernels. The Overview of each trace accounts for it.";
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

struct table causes_table(struct arena *arena, const struct differences *differences, const struct split *split)
{
    cause_vector causes = {0};
    add_communication(arena, &causes, differences);
    add_kernel_causes(arena, &causes, differences);
    add_time(arena, &causes, "host gaps", "the device idles", split->idle_ns);
    add_time(arena, &causes, "compilation", "the device waits", split->compilation_ns);
    add_time(arena, &causes, cause_name(CAUSE_COPIES), "memory transfers take", split->transfer_ns);
    sort_items(arena, causes.items, causes.count, sizeof(struct cause_row), by_falling_size, NULL);

    /* Gaps can dwarf all else, and a profiler widens them, so they do not set the bar for the rest. */
    double kernel_causes_ns = 0;
    for (size_t i = 0; i < differences->count; i++) {
        kernel_causes_ns +=
            differences->items[i].cause == CAUSE_SURPLUS ? 0 : fabs((double)differences->items[i].delta_ns);
    }
    const struct side *sides = differences->comparison->sides;
    const double least_ns = fmax(LEAST_SHARE_OF_CAUSES * kernel_causes_ns,
                                 LEAST_SHARE_OF_TIME * (double)max_i64(sides[SIDE_A].ns, sides[SIDE_B].ns));
    causes.count = differences->comparison->unrelated ? 0 : causes.count;
    while (causes.count && fabs((double)VECTOR_LAST(&causes).delta_ns) <= least_ns) {
        causes.count--;
    }
    return (struct table){
        .id = "causes",
        .title = "Likely causes",
        TABLE_OF(cause_columns, causes.items, causes.count),
        .context = differences,
        .names_filtered = true,
        .look = cause_look,
        .describe = describe_cause,
        .open = open_cause,
    };
}
