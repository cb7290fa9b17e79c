#include "tests/support/comparing.h"

#include "measure/durations.h"
#include "tests/support/harness.h"
#include "tests/support/reports.h"
#include "tests/support/sketch.h"

#include <stdlib.h>

enum { DEFAULT_NS = 100, OP_KERNELS = 8 };

struct player {
    struct arena *arena;
    struct sketch sketch;
    int64_t now;
    int64_t op_call; /* when the current op makes its next call */
    int64_t step_start;
    int64_t steps;
    const char *step_kind; /* what follows the current step's "|" */
};

static void end_step(struct player *player)
{
    const int64_t ns = player->now - player->step_start;
    if (player->steps && *player->step_kind) {
        const char *name =
            arena_format(player->arena, "step[%s%s]",
                         *player->step_kind == 'P' ? "EXTEND bs=1 toks=" : "DECODE bs=", player->step_kind + 1);
        sketch_host(&player->sketch, KIND_ANNOTATION, name, player->step_start, ns);
    } else if (player->steps) {
        sketch_step(&player->sketch, player->steps, player->step_start, ns);
    }
    player->step_start = player->now;
    player->steps++;
}

static void play_kernel(struct player *player, char *word)
{
    char *op = strchr(word, '@');
    if (op) {
        *op++ = '\0';
    }
    char *colon = strrchr(word, ':');
    int64_t ns = DEFAULT_NS;
    if (colon && parse_i64(bytes_of(colon + 1), &ns)) {
        *colon = '\0';
    }
    if (op && *op) {
        char *shapes = strchr(op, '[');
        if (shapes) {
            player->sketch.detail.shapes = sketch_string(&player->sketch, shapes);
            player->sketch.detail.types = sketch_string(&player->sketch, "c10::BFloat16,c10::BFloat16");
            *shapes = '\0';
        }
        sketch_host(&player->sketch, KIND_FRAMEWORK_OP, op, player->now, OP_KERNELS);
        player->op_call = player->now;
    }
    sketch_launch(&player->sketch, word, op ? player->op_call++ : player->now, player->now, ns);
    player->now += ns;
}

struct sketch comparing_sketch(struct arena *arena, const char *script)
{
    struct player player = {arena, sketch_start(arena)};
    char *rest = NULL;
    for (char *word = strtok_r(arena_copy(arena, bytes_of(script)), " ", &rest); word;
         word = strtok_r(NULL, " ", &rest)) {
        if (word[0] == '|') {
            end_step(&player);
            player.step_kind = word + 1;
        } else if (word[0] == '/') {
            player.sketch.stream = strtoull(word + 1, NULL, 10);
        } else if (word[0] == '#') {
            player.sketch.device = strtoll(word + 1, NULL, 10);
        } else if (word[0] == '~') {
            player.now += strtoll(word + 1, NULL, 10);
        } else {
            play_kernel(&player, word);
        }
    }
    end_step(&player);
    return player.sketch;
}

struct trace *comparing_trace(struct arena *arena, const char *script)
{
    struct sketch sketch = comparing_sketch(arena, script);
    return sketch_finish(&sketch);
}

const char *comparing_repeat(struct arena *arena, const char *script, size_t count)
{
    struct buffer text = {.arena = arena};
    for (size_t i = 0; i < count; i++) {
        buffer_format(&text, "%s ", script);
    }
    return buffer_text(&text);
}

struct comparison *comparing_traces(struct arena *arena, const struct trace *a, const struct trace *b,
                                    enum compare_method method)
{
    return compare_scopes(arena, scope_create(arena, a, NULL, RANGE_ALL), scope_create(arena, b, NULL, RANGE_ALL),
                          method);
}

struct comparison *comparing_scripts(struct arena *arena, const char *a, const char *b)
{
    return comparing_traces(arena, comparing_trace(arena, a), comparing_trace(arena, b), METHOD_HYBRID);
}

struct comparison *comparing_files(struct arena *arena, const char *a, const char *b)
{
    return comparing_traces(arena, reports_open(arena, a), reports_open(arena, b), METHOD_HYBRID);
}

struct cell comparing_cell(const struct table *table, size_t row, const char *column)
{
    assert_true(row < table->row_count);
    assert_int_not_equal(table_find_column(table, bytes_of(column)), NO_INDEX);
    return reporting_cell(table, column, row);
}

size_t comparing_row(const struct table *table, const char *column, const char *text)
{
    for (size_t row = 0; row < table->row_count; row++) {
        const struct cell cell = comparing_cell(table, row, column);
        if (cell.type == CELL_TEXT && strcmp(cell.text, text) == 0) {
            return row;
        }
    }
    fail_msg("no row has %s in %s", text, column);
    return 0;
}

static void append_indexes(struct buffer *text, struct cell indexes)
{
    for (uint32_t i = 0; i < indexes.count; i++) {
        buffer_format(text, "%s%u", i ? "," : "", indexes.indexes[i]);
    }
}

const char *comparing_rows(struct arena *arena, const struct comparison *comparison)
{
    static const char *const marks[][2] = {{"pair", "="},  {"group", ":"},  {"fused", ">"},
                                           {"split", "<"}, {"only_a", "-"}, {"only_b", "+"}};
    const struct table *table = COMPARE_TABLE(arena, compare_align_report, comparison, 0);
    struct buffer text = {.arena = arena};
    for (size_t row = 0; row < table->row_count; row++) {
        buffer_append_text(&text, row ? " " : "");
        append_indexes(&text, comparing_cell(table, row, "a"));
        for (size_t i = 0; i < COUNT_OF(marks); i++) {
            buffer_append_text(&text,
                               strcmp(comparing_cell(table, row, "kind").text, marks[i][0]) == 0 ? marks[i][1] : "");
        }
        append_indexes(&text, comparing_cell(table, row, "b"));
    }
    return buffer_text(&text);
}

double comparing_sum(const struct table *table, const char *column)
{
    double sum = 0;
    for (size_t row = 0; row < table->row_count; row++) {
        sum += cell_number(comparing_cell(table, row, column));
    }
    return sum;
}

/* For each kernel of a side, one more than the first kernel of the other side in its row; 0 when it is alone. */
static const uint32_t *partners_of(struct arena *arena, const struct table *table, const struct trace *trace,
                                   const char *own, const char *other)
{
    const uint32_t columns[] = {table_find_column(table, bytes_of(own)), table_find_column(table, bytes_of(other)),
                                table_find_column(table, bytes_of(arena_format(arena, "%s_ns", own)))};
    const struct scope *whole = scope_create(arena, trace, NULL, RANGE_ALL);
    uint32_t *partners = ARENA_ARRAY(arena, uint32_t, trace->kernels.count);
    bool *seen = ARENA_ARRAY(arena, bool, trace->kernels.count);
    size_t count = 0;
    for (size_t row = 0; row < table->row_count; row++) {
        const struct cell kernels = table_cell(table, columns[0], row);
        const struct cell others = table_cell(table, columns[1], row);
        int64_t ns = 0;
        for (uint32_t i = 0; i < kernels.count; i++, count++) {
            assert_true(kernels.indexes[i] < trace->kernels.count && !seen[kernels.indexes[i]]);
            seen[kernels.indexes[i]] = true;
            partners[kernels.indexes[i]] = others.count ? others.indexes[0] + 1 : 0;
            ns += scope_timed_duration(whole, trace->kernels.items[kernels.indexes[i]]);
        }
        assert_int_equal(table_cell(table, columns[2], row).integer, ns);
    }
    assert_int_equal(count, trace->kernels.count);
    return partners;
}

static void assert_sums(struct arena *arena, const struct comparison *comparison, const struct table *aligned)
{
    const struct report *report = COMPARE_REPORT(arena, compare_analyze_report, comparison, 0);
    const double delta = reports_scalar(report, "delta_kernel_time");
    assert_near(comparing_sum(aligned, "delta"), delta, 0);
    const struct table *rows = report_main_table(report);
    assert_near(comparing_sum(rows, "b_recorded") - comparing_sum(rows, "a_recorded"), delta, 0);
    assert_near(comparing_sum(report_find_table(report, "parts"), "a"), reports_scalar(report, "a"), 0);
    assert_near(comparing_sum(report_find_table(report, "parts"), "b"), reports_scalar(report, "b"), 0);
    assert_near(comparing_sum(report_find_table(report, "parts"), "delta"), reports_scalar(report, "parts_delta"), 0);

    const struct table *lines = COMPARE_TABLE(arena, compare_sequence_report, comparison, 0);
    const uint32_t column = table_find_column(lines, BYTES("delta"));
    int64_t folded = 0;
    for (size_t row = 0; row < lines->row_count; row++) {
        const bool is_heading = row + 1 < lines->row_count && lines->parent(lines, row + 1) == row;
        const struct cell cell = table_cell(lines, column, row);
        folded += !is_heading && cell.type == CELL_INTEGER ? cell.integer : 0;
    }
    assert_near((double)folded, delta, 0);
}

void comparing_assert_invariants(struct arena *arena, const struct trace *a, const struct trace *b,
                                 enum compare_method method)
{
    struct arena *scratch = arena_create(arena);
    const struct comparison *comparison = comparing_traces(scratch, a, b, method);
    const struct table *forward = COMPARE_TABLE(scratch, compare_align_report, comparison, 0);
    const struct table *backward =
        COMPARE_TABLE(scratch, compare_align_report, comparing_traces(scratch, b, a, method), 0);
    assert_memory_equal(partners_of(scratch, forward, a, "a", "b"), partners_of(scratch, backward, a, "b", "a"),
                        a->kernels.count * sizeof(uint32_t));
    assert_memory_equal(partners_of(scratch, forward, b, "b", "a"), partners_of(scratch, backward, b, "a", "b"),
                        b->kernels.count * sizeof(uint32_t));
    assert_sums(scratch, comparison, forward);

    const struct table *itself =
        COMPARE_TABLE(scratch, compare_align_report, comparing_traces(scratch, a, a, method), 0);
    const uint32_t *partners = partners_of(scratch, itself, a, "a", "b");
    for (size_t i = 0; i < a->kernels.count; i++) {
        assert_int_equal(partners[i], i + 1);
    }
    arena_destroy(scratch);
}
