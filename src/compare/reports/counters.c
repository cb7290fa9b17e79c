/* Which hardware figures of each kernel moved from A to B, and which of them explain its change in time. */
#include "names/counters.h"
#include "analysis/counters/change_tables.h"
#include "analysis/reporting.h"
#include "base/job.h"
#include "base/map.h"
#include "compare/comparison.h"
#include "names/parts.h"
#include "names/traits.h"

enum { MOST_NAMED_UNPAIRED = 3 };

/* From the strictest on. A new version often has other parameters, or another tile size in its template arguments. */
enum likeness { SAME_NAME, SAME_IDENTITY, SAME_FUNCTION, LIKENESS_COUNT };

#define SEVERAL (NO_INDEX - 1)

struct pairing {
    struct arena *arena;
    struct counter_rows sides[SIDE_COUNT];
    uint32_t *partners[SIDE_COUNT]; /* one more than the index on the other side; 0 for none */
};

static text_key name_key(struct arena *arena, const struct counter_row *row, enum likeness likeness)
{
    const char *name = row->kernel->group->demangled_name;
    if (likeness == SAME_FUNCTION) {
        const struct name_parts parts = name_parts_of(name);
        return key_of(name_of_work(&parts));
    }
    return key_of(likeness == SAME_NAME ? names_plain_kernel(name) : bytes_of(names_kernel_identity(arena, name)));
}

/* Pairs the kernels that are still alone, where a key occurs once on each side. */
static void pair_by(struct pairing *pairing, enum likeness likeness)
{
    struct arena *scratch = arena_create(pairing->arena);
    struct map kernel_of_key[SIDE_COUNT] = {{.arena = scratch}, {.arena = scratch}};
    for (uint32_t side = 0; side < SIDE_COUNT; side++) {
        for (uint32_t index = 0; index < pairing->sides[side].count; index++) {
            job_check_every(index);
            const text_key key = name_key(scratch, &pairing->sides[side].items[index], likeness);
            if (!pairing->partners[side][index] && map_get_or_put(&kernel_of_key[side], key, index) != index) {
                map_put(&kernel_of_key[side], key, SEVERAL);
            }
        }
    }
    for (uint32_t a = 0; a < pairing->sides[SIDE_A].count; a++) {
        const text_key key = name_key(scratch, &pairing->sides[SIDE_A].items[a], likeness);
        const uint32_t b = map_get(&kernel_of_key[SIDE_B], key);
        if (map_get(&kernel_of_key[SIDE_A], key) == a && b < SEVERAL) {
            pairing->partners[SIDE_A][a] = b + 1;
            pairing->partners[SIDE_B][b] = a + 1;
        }
    }
    arena_destroy(scratch);
}

/* False when the side has none. */
static bool note_unpaired(struct report *report, const struct pairing *pairing, uint32_t side)
{
    struct buffer names = {.arena = report->arena};
    int64_t count = 0;
    for (size_t index = 0; index < pairing->sides[side].count; index++) {
        if (!pairing->partners[side][index] && count++ < MOST_NAMED_UNPAIRED) {
            buffer_format(&names, "%s%s", names.size ? ", " : "", pairing->sides[side].items[index].short_name);
        }
    }
    if (count > MOST_NAMED_UNPAIRED) {
        buffer_format(&names, " and %s more", format_count(count - MOST_NAMED_UNPAIRED).text);
    }
    if (count > 0) {
        report_add_note(report, "Only in %s: %s.", side_letter(side), buffer_text(&names));
    }
    return count > 0;
}

struct report *compare_counters_report(struct arena *arena, const struct comparison *comparison,
                                       const struct compare_options *options)
{
    (void)options;
    struct report *report = report_create(arena, "Counters of A and B");
    struct pairing pairing = {arena};
    for (uint32_t side = 0; side < SIDE_COUNT; side++) {
        const struct scope *scope = comparison->sides[side].scope;
        pairing.sides[side] = counter_rows_of(arena, scope);
        pairing.partners[side] = ARENA_ARRAY(arena, uint32_t, pairing.sides[side].count);
        if (pairing.sides[side].count == 0) {
            reporting_add_empty_table(
                report, &figure_change_column_set,
                arena_format(arena, "%s: %s", side_letter(side), counter_rows_empty_reason(scope)));
            return report;
        }
    }
    for (enum likeness likeness = 0; likeness < LIKENESS_COUNT; likeness++) {
        pair_by(&pairing, likeness);
    }
    /* One kernel on each side is what the user has chosen to compare, whatever they are called. */
    if (pairing.sides[SIDE_A].count == 1 && pairing.sides[SIDE_B].count == 1) {
        pairing.partners[SIDE_A][0] = pairing.partners[SIDE_B][0] = 1;
    }
    VECTOR(struct kernel_pair) pairs = {0};
    for (size_t a = 0; a < pairing.sides[SIDE_A].count; a++) {
        const uint32_t partner = pairing.partners[SIDE_A][a];
        if (partner) {
            VECTOR_PUSH(
                arena, &pairs,
                kernel_pair_of(arena, &pairing.sides[SIDE_A].items[a], &pairing.sides[SIDE_B].items[partner - 1]));
        }
    }
    const bool any_of_a = note_unpaired(report, &pairing, SIDE_A);
    const bool any_of_b = note_unpaired(report, &pairing, SIDE_B);
    if ((any_of_a && any_of_b) ||
        (comparison->sides[SIDE_A].trace == comparison->sides[SIDE_B].trace && pairs.count > 1) || pairs.count == 0) {
        report_add_note(
            report,
            "To compare two kernels of different names, leave one on each side with --filter-a and --filter-b.");
    }
    struct table kernels = kernel_pair_table_create(pairs.items, pairs.count);
    struct table figures = figure_change_table_create(arena, pairs.items, pairs.count);
    figures.empty_reason = "No kernel with counters is on both sides.";
    report_add_table(report, &kernels)->audience = pairs.count > 0 ? FOR_ALL : FOR_SCRIPTS;
    report_add_table(report, &figures);
    return report;
}

const struct column_set *const compare_counters_column_sets[] = {&figure_change_column_set, NULL};
