#include "analysis/path/what_if.h"
#include "formats/open.h"
#include "tests/support/simulation.h"
#include "views/registry.h"

enum { ROWS_TRIED = 6 };

static const struct report *what_if(struct arena *arena, const struct what_if_row *row, const char *events)
{
    const struct analysis_options options =
        what_if_parse_line(arena, arena_format(arena, "0:%s", events), registry_knows_column, row, 1);
    return what_if_analysis.run(arena, row->events.scope, &options);
}

static void assert_selects_the_row(struct arena *arena, const struct what_if_row *row, const char *filter)
{
    const struct scope *matches =
        scope_create(arena, row->events.scope->trace, filter_parse(arena, filter, registry_knows_column), RANGE_ALL);
    const struct slice_list selected = replay_slices_to_scale(arena, matches).slices;
    assert_int_equal(selected.count, row->events.slices.count);
    for (size_t index = 0; index < selected.count; index++) {
        assert_true(scope_has(matches, row->events.slices.items[index]));
    }
    if (row->change.kind == CHANGE_SCALE) {
        assert_int_equal(simulation_figure(what_if(arena, row, filter), "predicted_step"),
                         simulation_figure(what_if(arena, row, row->reference), "predicted_step"));
    }
}

/* Returns how many rows had a filter. */
static size_t try_rows(struct arena *arena, const struct table *table)
{
    size_t count = 0;
    for (size_t index = 0; index < min_size(table->row_count, ROWS_TRIED) && what_if_takes_row(table, index); index++) {
        const struct what_if_row row = what_if_row_of_table(arena, table, index);
        const char *filter = what_if_row_can_change(&row) ? what_if_row_filter(arena, &row) : NULL;
        if (filter) {
            assert_selects_the_row(arena, &row, filter);
            count++;
        }
    }
    return count;
}

static void a_filter_selects_its_row_and_no_more(struct arena *arena)
{
    static const char *const subjects[][2] = {{"tests/screen/synthetic-gpu.json", ""},
                                              {"samples/gpu/synthetic-job", "rank=1 dur>20us"},
                                              {"samples/xla/mlp_train-plain.xplane.pb", ""}};
    static const struct analysis *const analyses[] = {&path_analysis, &kernels_analysis, &ops_analysis,
                                                      &events_analysis, &call_tree_analysis};
    size_t counts[COUNT_OF(analyses)] = {0};
    for (size_t subject = 0; subject < COUNT_OF(subjects); subject++) {
        const struct trace *trace = open_trace(arena, subjects[subject][0], &(struct open_options){0});
        const struct scope *scope =
            scope_create(arena, trace, filter_parse(arena, subjects[subject][1], NULL), RANGE_ALL);
        for (size_t each = 0; each < COUNT_OF(analyses); each++) {
            const char *const *groupings = analyses[each]->groupings ? analyses[each]->groupings(trace) : NULL;
            do {
                const struct analysis_options options = {.group_by = groupings ? *groupings : NULL};
                counts[each] += try_rows(arena, report_main_table(analyses[each]->run(arena, scope, &options)));
            } while (groupings && *++groupings);
        }
    }
    for (size_t each = 0; each < COUNT_OF(analyses); each++) {
        assert_true(counts[each] >= ROWS_TRIED);
    }
}

static void a_part_or_a_layer_is_selected_by_its_own_term(struct arena *arena)
{
    const struct trace *trace = open_trace(arena, "tests/data/layers/training-step.json.gz", &(struct open_options){0});
    const struct scope *scope = scope_create(arena, trace, filter_parse(arena, "", NULL), RANGE_ALL);
    static const char *const terms[][2] = {{"part", "part=mlp"}, {"layer", "layer="}};
    for (size_t each = 0; each < COUNT_OF(terms); each++) {
        const struct analysis_options options = {.group_by = terms[each][0]};
        const struct table *table = report_main_table(kernels_analysis.run(arena, scope, &options));
        const struct what_if_row row = what_if_row_of_table(arena, table, 0);
        const char *filter = what_if_row_filter(arena, &row);
        assert_non_null(filter);
        assert_contains(filter, terms[each][1]);
        assert_selects_the_row(arena, &row, filter);
    }
}

static void a_row_of_the_path_is_worth_what_its_table_says(struct arena *arena)
{
    const struct trace *trace = open_trace(arena, "tests/screen/synthetic-gpu.json", &(struct open_options){0});
    const struct table *table = report_main_table(simulation_report_in(arena, &path_analysis, trace, "", RANGE_ALL));
    assert_true(table->row_count > ROWS_TRIED);
    for (size_t index = 0; index < table->row_count; index++) {
        const struct what_if_row row = what_if_row_of_table(arena, table, index);
        if (what_if_row_can_change(&row)) {
            assert_int_equal(simulation_figure(what_if(arena, &row, row.reference), "predicted_step"),
                             simulation_integer(table, "step_if_free", index));
        }
    }
}

static void any_name_stays_text(struct arena *arena)
{
    static const char *const names[] = {"a",           "b",         "a,b",     "a b",  "x; 0:a",    "say \"a\"; b",
                                        "a|b",         "dur>1us",   "!a",      "=a",   "back\\",    "q\\\"; a",
                                        "two\\\\back", "new\nline", "\x1b[2J", "row=", "no-wait a", "bad\xff byte",
                                        "a.*"};
    struct simulation *simulation = simulation_start(arena, DEVICE_GPU);
    for (size_t index = 0; index < 2 * COUNT_OF(names); index++) {
        simulation_launch(simulation, names[index % COUNT_OF(names)], MICROSECONDS(100 + index));
    }
    const struct table *table = report_main_table(simulation_report(simulation, &kernels_analysis));
    assert_int_equal(table->row_count, COUNT_OF(names));
    size_t with_filter = 0;
    for (size_t index = 0; index < table->row_count; index++) {
        const struct what_if_row row = what_if_row_of_table(arena, table, index);
        const char *filter = what_if_row_filter(arena, &row);
        const struct table *changes =
            report_find_table(what_if(arena, &row, filter ? filter : row.reference), "changes");
        assert_int_equal(changes->row_count, 1);
        assert_int_equal(simulation_integer(changes, "match_count", 0), 2);
        with_filter += filter != NULL;
    }
    assert_true(with_filter >= COUNT_OF(names) - 3);
}

static void a_line_holds_several_changes(struct arena *arena)
{
    const struct analysis_options options =
        what_if_parse_line(arena, " 0.5 : \"a;b\" ;; No-Wait item;no-wait:\"c\\\\\";2:no-wait;", NULL, NULL, 0);
    static const char *const texts[] = {"\"a;b\"", "item", "\"c\\\\\"", "no-wait"};
    assert_int_equal(options.change_count, COUNT_OF(texts));
    for (size_t index = 0; index < COUNT_OF(texts); index++) {
        assert_string_equal(options.changes[index].text, texts[index]);
        assert_int_equal(options.changes[index].kind, index == 1 || index == 2 ? WHAT_IF_NO_WAIT : WHAT_IF_SCALE);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {TEST(a_filter_selects_its_row_and_no_more),
                                       TEST(a_part_or_a_layer_is_selected_by_its_own_term),
                                       TEST(a_row_of_the_path_is_worth_what_its_table_says), TEST(any_name_stays_text),
                                       TEST(a_line_holds_several_changes)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
