/* The tables hold what the reports hold, and their indexes change no answer. */
#include "table/layout.h"
#include "tests/support/harness.h"
#include "tests/support/querying.h"
#include "views/sql_tables.h"

#include <cJSON.h>

#define EAGER "samples/gpu/synthetic-eager.json.gz"
#define BLOCK "samples/torch/block-eager.json.gz"
#define COMPILED_BLOCK "samples/torch/block-compiled.json.gz"

static void delete_json(void *json)
{
    cJSON_Delete(json);
}

static cJSON *json_of(struct arena *arena, const struct report *report, const struct filter *filter)
{
    cJSON *json =
        cJSON_Parse(querying_write(arena, report, (struct output_options){.format = OUTPUT_JSON, .filter = filter}));
    assert_non_null(json);
    arena_defer(arena, delete_json, json);
    return json;
}

static const cJSON *rows_of_table(const struct querying *querying, const char *name)
{
    const struct report *answer =
        querying_run(querying, arena_format(querying->arena, "select *, estimates from %s", name));
    const cJSON *rows = cJSON_GetObjectItem(json_of(querying->arena, answer, NULL), "rows");
    for (cJSON *row = rows->child; row; row = row->next) {
        if (cJSON_IsNull(cJSON_GetObjectItem(row, "estimates"))) {
            cJSON_DeleteItemFromObject(row, "estimates");
        }
        static const char *const added[] = {"id", "parent_id", "launch_id"};
        for (size_t key = 0; bytes_ends_with(bytes_of(name), "events") && key < COUNT_OF(added); key++) {
            cJSON_DeleteItemFromObject(row, added[key]);
        }
    }
    return rows;
}

static void assert_same_json(const cJSON *found, const cJSON *right, const char *name)
{
    if (!cJSON_Compare(found, right, true)) {
        fail_msg("%s differs: %.600s\nagainst %.600s", name, cJSON_PrintUnformatted(found),
                 cJSON_PrintUnformatted(right));
    }
}

/* Returns how many rows it has compared. */
static size_t compare_report_with_tables(const struct querying *querying, const char *name, const struct report *report,
                                         const cJSON *json)
{
    struct arena *arena = querying->arena;
    const cJSON *totals = NULL;
    size_t count = 0;
    for (size_t index = 0; index < report->parts.count; index++) {
        const struct report_part *part = &report->parts.items[index];
        if (!part->id || part->audience == FOR_PEOPLE) {
            continue;
        }
        const char *inner = strcmp(part->id, "rows") == 0 ? name : arena_format(arena, "%s_%s", name, part->id);
        if (part->kind == PART_TABLE) {
            assert_same_json(rows_of_table(querying, inner), cJSON_GetObjectItem(json, part->id), inner);
            count += (size_t)cJSON_GetArraySize(cJSON_GetObjectItem(json, part->id));
        } else if (part->kind == PART_REPORT) {
            count += compare_report_with_tables(querying, inner, part->report, cJSON_GetObjectItem(json, part->id));
        } else if (part->kind == PART_SCALAR && !totals) {
            const bool has_rows = cJSON_HasObjectItem(json, "rows");
            totals = rows_of_table(querying, has_rows ? arena_format(arena, "%s_totals", name) : name)->child;
            for (const cJSON *value = totals->child; value; value = value->next) {
                assert_same_json(value, cJSON_GetObjectItem(json, value->string), value->string);
            }
        }
    }
    return count;
}

static void every_table_equals_the_json_of_its_report(struct arena *arena)
{
    static const struct {
        const char *path;
        const char *filter;
    } samples[] = {
        {BLOCK},
        {"samples/gpu/synthetic-job", "step=2 rank=1 kind=kernel count>2"},
        {"samples/xla/softmax-fused.xplane.pb"},
        {"samples/counters/synthetic-gemm.ncu-rep", "naive"},
        {"samples/hlo/dump"},
    };
    const sql_report_list reports = sql_reports(arena);
    for (size_t sample = 0; sample < COUNT_OF(samples); sample++) {
        const struct querying querying = querying_open(arena, samples[sample].path, NULL, samples[sample].filter);
        size_t count = 0;
        for (const struct sql_report *each = reports.items; each < reports.items + reports.count; each++) {
            if (each->analysis) {
                const struct report *report =
                    each->analysis->run(arena, querying.scopes[0], &(struct analysis_options){0});
                count += compare_report_with_tables(&querying, each->name, report,
                                                    json_of(arena, report, querying.scopes[0]->filter));
            }
        }
        assert_true(count > 10);
    }
}

static void b_and_the_comparisons_have_tables_too(struct arena *arena)
{
    const struct querying both = querying_open(arena, BLOCK, COMPILED_BLOCK, NULL);
    const struct report *kernels = kernels_analysis.run(arena, both.scopes[1], &(struct analysis_options){0});
    assert_true(compare_report_with_tables(&both, "b_kernels", kernels, json_of(arena, kernels, NULL)) > 0);
    const struct report *analysis =
        compare_analyze_report(arena, compare_scopes(arena, both.scopes[0], both.scopes[1], (enum compare_method)0),
                               &(struct compare_options){0});
    assert_true(compare_report_with_tables(&both, "compare_analyze", analysis, json_of(arena, analysis, NULL)) > 0);
    assert_string_equal(querying_rows(&both, "select count(*) from tables where name in "
                                             "('events', 'b_events', 'gaps_causes', 'compare_align', 'path_totals')"),
                        "5");
    assert_string_equal(querying_rows(&both, "select name from B_Events_Columns limit 4"),
                        "id\nparent_id\nlaunch_id\nstart_ns");
}

/* In `pattern`, each $ stands before a column. As +, it keeps SQLite from handing the condition or order to an index.
 */
static const char *with_prefix(struct arena *arena, const char *pattern, char prefix)
{
    char *query = arena_copy(arena, bytes_of(pattern));
    for (char *mark = query; (mark = strchr(mark, '$'));) {
        *mark = prefix;
    }
    return query;
}

static void indexes_change_no_answer(struct arena *arena)
{
    static const char *const columns[] = {"id",   "parent_id", "launch_id",     "start_ns", "duration_ns",    "name",
                                          "kind", "step",      "wait_recorded", "grid",     "launch_delay_ns"};
    static const char *const comparisons[] = {"=", "<", "<=", ">", ">=", "is", "!="};
    static const char *const values[] = {"null", "2", "2.5", "-1e999", "x'00'", "'kernel'", "9223372036854775807", "1"};
    const struct querying querying = querying_open(arena, EAGER, NULL, "step=2 dur>40us");
    uint64_t seed = 1;
    size_t answered = 0;
    for (size_t round = 0; round < 150; round++) {
        struct buffer conditions = {.arena = arena};
        for (uint64_t left = 1 + harness_random(&seed, 2); left > 0; left--) {
            const char *column = columns[harness_random(&seed, COUNT_OF(columns))];
            const char *value = harness_random(&seed, 3)
                                    ? arena_format(arena, "(select +%s from events where rowid = %d)", column,
                                                   (int)harness_random(&seed, 100))
                                    : values[harness_random(&seed, COUNT_OF(values))];
            buffer_format(&conditions, " and $%s %s %s", column,
                          comparisons[harness_random(&seed, COUNT_OF(comparisons))], value);
        }
        const char *order = columns[harness_random(&seed, COUNT_OF(columns))];
        const char *direction = harness_random(&seed, 2) ? "desc" : "";
        const char *query =
            round % 2
                ? arena_format(arena, "select id from events where 1%s order by $%s %s, $id", buffer_text(&conditions),
                               order, direction)
                : arena_format(arena, "select count(*), sum(id) from events where 1%s group by $%s order by $%s %s",
                               buffer_text(&conditions), order, order, direction);
        const char *plain = querying_rows(&querying, with_prefix(arena, query, '+'));
        assert_string_equal(querying_rows(&querying, with_prefix(arena, query, ' ')), plain);
        answered += *plain != '\0';
    }
    assert_true(answered > 50);
    static const char *const others[] = {
        "select name from kernels order by $share_percent, $name",
        "select name from kernels where $share_percent = (select max(share_percent) from kernels)",
        "select count(*) from events where $kind = 'KERNEL' collate nocase",
        "select id from events where $kind in ('copy', 'kernel') order by $duration_ns desc, $id",
        "select count(*) from events where $id < 9000 or $name = 'aten::mm' or $start_ns between 1e7 and 1e8",
        "select distinct $kind from events order by 1 desc",
        "select count(*) from events a join events b on $b.start_ns > $a.start_ns and $b.track = $a.track",
    };
    for (size_t index = 0; index < COUNT_OF(others); index++) {
        assert_string_equal(querying_rows(&querying, with_prefix(arena, others[index], ' ')),
                            querying_rows(&querying, with_prefix(arena, others[index], '+')));
    }
    assert_string_equal(querying_rows(&querying, "select count(*) from events where step = '2'"),
                        querying_rows(&querying, "select count(*) from events"));
}

static void events_join_to_their_launches_and_parents(struct arena *arena)
{
    const struct querying querying = querying_open(arena, EAGER, NULL, NULL);
    assert_string_equal(
        querying_rows(&querying, "select count(*), sum(l.kind = 'runtime call'), sum(p.name = k.op) "
                                 "from events k join events l on l.id = k.launch_id "
                                 "left join events p on p.id = l.parent_id where k.kind = 'kernel'"),
        querying_rows(&querying, "select count(*), count(*), count(op) from events where kind = 'kernel'"));
    assert_string_equal(querying_rows(&querying, "select count(*) from events p join events c on c.parent_id = p.id "
                                                 "where c.start_ns < p.start_ns or c.track != p.track"),
                        "0");
}

static void the_queries_of_the_help_have_answers(struct arena *arena)
{
    const struct querying querying = querying_open(arena, EAGER, NULL, NULL);
    for (size_t index = 0; index < SQL_EXAMPLE_COUNT; index++) {
        const struct table *result = report_main_table(querying_run(&querying, sql_examples[index].query));
        assert_true(result->row_count > 0);
        for (uint32_t column = 0; column < result->column_count; column++) {
            assert_true(layout_shows_by_default(result, column)); /* it is not all NULL */
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(every_table_equals_the_json_of_its_report),
        TEST(b_and_the_comparisons_have_tables_too),
        TEST(indexes_change_no_answer),
        TEST(events_join_to_their_launches_and_parents),
        TEST(the_queries_of_the_help_have_answers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
