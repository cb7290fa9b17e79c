/* What a query may do, what it is told when it fails, and how its values are written. */
#include "tests/support/chrome_text.h"
#include "tests/support/harness.h"
#include "tests/support/program.h"
#include "tests/support/querying.h"

#include <sqlite3.h>
#include <unistd.h>

#define ENDLESS "with recursive n(i) as (select 1 union all select i + 1 from n) "

static const char *write_trace(struct arena *arena, const char *arguments)
{
    const char *text =
        arena_format(arena,
                     "[{'ph':'X','cat':'kernel','name':'Gemm','pid':0,'tid':7,'ts':0,'dur':5,'args':{%s}},"
                     "{'ph':'X','cat':'kernel','name':'add','pid':0,'tid':7,'ts':10,'dur':2}]",
                     arguments);
    return harness_write_file(arena, harness_directory(arena), "trace.json", chrome_text(arena, text));
}

static struct querying two_kernels(struct arena *arena)
{
    return querying_open(arena, write_trace(arena, "'stream':7"), NULL, NULL);
}

static void a_query_only_reads(struct arena *arena)
{
    const struct querying querying = two_kernels(arena);
    const char *path = arena_format(arena, "%s/new.db", harness_directory(arena));
    const char *const queries[] = {
        arena_format(arena, "attach '%s' as other", path),
        arena_format(arena, "vacuum into '%s'", path),
        "pragma temp_store = file",
        "select * from pragma_database_list",
        "select load_extension('none')",
        "create temp table t as select 1",
        "delete from events",
        "update events set name = 'x'",
        "update sqlite_master set name = 'x'",
        "select * from sqlite_master",
        "drop table kernels",
        "alter table kernels rename to k",
        "begin",
        "reindex",
    };
    for (size_t index = 0; index < COUNT_OF(queries); index++) {
        assert_query_fails(&querying, queries[index], ERROR_USAGE, "may only read");
    }
    assert_int_not_equal(access(path, F_OK), 0);
    assert_string_equal(querying_rows(&querying, "select sum(value) from json_each('[1, 2]')"), "3");
}

static void a_mistake_is_named(struct arena *arena)
{
    static const char *const cases[][2] = {
        {"", "the query is empty"},
        {" ; -- nothing", "the query is empty"},
        {"select 1; select * from events", "one statement, and another follows: select * from"},
        {"select * from kernel", "no table 'kernel'; did you mean 'kernels'?"},
        {"select * from gaps_cause", "did you mean 'gaps_causes'?"},
        {"select * from findings", "did you mean 'summary_findings'?"},
        {"select * from event_columns", "did you mean 'events_columns'?"},
        {"select * from b_events", "needs a second trace"},
        {"select * from slices", "'select * from tables' lists"},
        {".tables", "'select * from tables' lists"},
        {"select e.nmae from events e", "no column 'e.nmae'; did you mean 'name'?"},
        {"select total from kernels", "did you mean 'total_ns'?"},
        {"select lenght from events", "no column 'lenght'; 'select * from events_columns'"},
        {"select * from events where kind = \"kernel\"", "text goes in single quotes"},
        {"select where from events", "double quotes"},
        {"select * from events where id = :id", "the parameter :id has no value"},
        {"select name regexp '(' from events", "the regex '(' is not valid"},
        {"select printf('%.40c', 'a') || '!' regexp '^(a+)+$'", "match limit"},
        {"select arg('stream', id) from events", "take an event's id first"},
    };
    const struct querying querying = two_kernels(arena);
    for (size_t index = 0; index < COUNT_OF(cases); index++) {
        assert_query_fails(&querying, cases[index][0], ERROR_USAGE, cases[index][1]);
    }
    assert_string_equal(querying_rows(&querying, "; select count(*) from main.EVENTS;; /* done */"), "2");
}

static void arguments_are_typed_and_of_the_right_trace(struct arena *arena)
{
    const struct querying querying = querying_open(
        arena, write_trace(arena, "'n':1,'Input Dims':[[2]],'real':0.5,'code':'007','huge':18446744073709551615"),
        write_trace(arena, "'n':2"), NULL);
    assert_string_equal(querying_rows(&querying, "select arg(id, 'n') from events union all "
                                                 "select arg(id, 'n') from b_events"),
                        "1\n\"\"\n2\n\"\"");
    assert_string_equal(querying_rows(&querying, "select arg(id, 'input_dims'), arg(id, 'real') * 2, arg(id, 'code'), "
                                                 "arg(id, 'huge'), typeof(arg(id, 'n')) from events limit 1"),
                        "[[2]],1,007,18446744073709551615,integer");
    assert_string_equal(querying_rows(&querying, "select arg(-1, 'n'), arg(2, 'n'), arg(null, 'n'), args(10000000002)"),
                        ",,,");
    assert_string_equal(querying_rows(&querying, "select json_extract(args(id), '$.n') from b_events limit 1"), "2");
    const struct table *ids =
        report_main_table(querying_run(&querying, "select id from events union select id from b_events"));
    assert_ptr_equal(ids->place(ids, 1, 0).trace, querying.scopes[0]->trace);
    assert_ptr_equal(ids->place(ids, 3, 0).trace, querying.scopes[1]->trace);
    assert_int_equal(ids->place(ids, 3, 0).slice, 1);
}

static void regexp_is_plain_pcre2(struct arena *arena)
{
    const struct querying querying = two_kernels(arena);
    assert_string_equal(querying_rows(&querying,
                                      "select name regexp 'gemm', name regexp '(?i)^gem+$', 'a+' regexp 'a+$', "
                                      "null regexp 'a', name regexp name, '' regexp '' from events limit 1"),
                        "0,1,0,,1,1");
}

static void assert_no_table_shows(const struct querying *querying, const char *secret)
{
    const struct table *tables =
        report_main_table(querying_run(querying, "select name from tables where row_count > 0"));
    for (size_t row = 0; row < tables->row_count; row++) {
        const char *query = arena_format(querying->arena, "select * from %s", table_cell(tables, 0, row).text);
        assert_lacks(querying_rows(querying, query), secret);
    }
    assert_lacks(querying_rows(querying, "select args(id), arg(id, 'env'), arg(id, 'env.KEY'), arg(id, 'job'), "
                                         "arg(id, 'HF TOKEN'), arg(id, 'Command_Line') from events"),
                 secret);
}

static void the_recorded_environment_is_out_of_reach(struct arena *arena)
{
    static const char secret[] = "must-never-be-shown";
    const char *const paths[] = {
        write_trace(arena, "'env':{'KEY':'must-never-be-shown'},'job':{'env':['must-never-be-shown']},"
                           "'hf_token':'must-never-be-shown','command line':'run must-never-be-shown'"),
        "tests/data/nvidia/graph-nodes-memory.nsys-rep",
        "tests/data/nvidia/late-names-nan.ncu-rep",
        "tests/data/amd/rocpd-merged.db",
    };
    for (size_t index = 0; index < COUNT_OF(paths); index++) {
        assert_non_null(bytes_find(harness_read_file(arena, paths[index]), secret));
        const struct querying querying = querying_open(arena, paths[index], NULL, NULL);
        assert_no_table_shows(&querying, secret);
    }
}

static void odd_values_are_written_safely(struct arena *arena)
{
    const struct querying querying = two_kernels(arena);
    const struct report *answer = querying_run(
        &querying,
        "select 1 as a, 2 as A, 3 as a_2, x'00ff' as \"max(a, b)\", 1e999 as '', -9223372036854775808 as low, "
        "9007199254740993 as high, '=1+2' as \"=\", char(27, 0, 60, 10) as text, 2.0 / 3 as third, "
        "1500 as total_ns, 1500 as \"1/total_ns\", null as none");
    assert_contains(querying_write(arena, answer, (struct output_options){.format = OUTPUT_JSON}),
                    "{\"a\": 1, \"A_2\": 2, \"a_2_2\": 3, \"max(a, b)\": \"x'00FF'\", \"column\": null, "
                    "\"low\": -9223372036854775808, \"high\": 9007199254740993, \"=\": \"=1+2\", "
                    "\"text\": \"\\u001b\xef\xbf\xbd<\\n\", \"third\": 0.666666666666667, \"total_ns\": 1500, ");
    const struct output_options csv = {.format = OUTPUT_CSV, .columns = "max(a, b),=,high", .sort = "-low"};
    assert_string_equal(querying_write(arena, answer, csv), "\"max(a, b)\",'=,high\nx'00FF','=1+2,9007199254740993\n");
    static const enum output_format formats[] = {OUTPUT_TEXT, OUTPUT_HTML};
    static const char *const shown[] = {
        "-9223372036854775808", "9,007,199,254,740,993", "0.666666666667", "1.50 µs", "1,500", "none",
        "infinite value"};
    for (size_t format = 0; format < COUNT_OF(formats); format++) {
        const char *text =
            querying_write(arena, answer, (struct output_options){.format = formats[format], .all_columns = true});
        assert_lacks(text, "\x1b");
        for (size_t index = 0; index < COUNT_OF(shown); index++) {
            assert_contains(text, shown[index]);
        }
    }
}

static void cancel_job(sqlite3_context *result, int count, sqlite3_value **values)
{
    (void)result;
    (void)count;
    (void)values;
    job_current()->cancelled = true;
}

static int add_cancel_function(sqlite3 *connection)
{
    return sqlite3_create_function(connection, "cancel", 0, SQLITE_UTF8, NULL, cancel_job, NULL, NULL);
}

static void a_cancelled_query_stops_and_frees_all(struct arena *arena)
{
    const struct querying querying = two_kernels(arena);
    sqlite3_auto_extension((void (*)(void))add_cancel_function);
    assert_query_fails(&querying, ENDLESS "select count(*) from n cross join events where i > 100 and cancel() is null",
                       ERROR_CANCELLED, "");
    job_current()->cancelled = false;
    sqlite3_reset_auto_extension();
    assert_int_equal(sqlite3_memory_used(), 0);
}

static void a_query_obeys_the_memory_limit(struct arena *arena)
{
    static const char *const queries[] = {
        ENDLESS "select i from n",
        ENDLESS "select count(*) from (select i from n group by printf('%.999c', 'x') || i)",
        ENDLESS "select count(distinct printf('%.999c', 'x') || i) from n",
        "select length(hex(zeroblob(30000000)))",
    };
    const struct querying querying = two_kernels(arena);
    struct budget *budget = arena_budget(arena);
    enum { ROOM = 1 << 20 };
    for (size_t index = 0; index < COUNT_OF(queries); index++) {
        struct querying limited = querying;
        limited.arena = arena_create(arena);
        const int64_t used = budget->used_bytes;
        budget->limit_bytes = used + ROOM;
        sqlite3_memory_highwater(true);
        assert_query_fails(&limited, queries[index], ERROR_MEMORY, "--max-memory");
        assert_in_range(sqlite3_memory_highwater(false), 1, ROOM);
        arena_destroy(limited.arena);
        assert_int_equal(budget->used_bytes, used);
        assert_int_equal(sqlite3_memory_used() + sqlite3_hard_heap_limit64(-1), 0);
    }
    budget->limit_bytes = 0;
}

static void ask_much(void *querying)
{
    querying_run(querying,
                 "select k.name, args(e.id), arg(e.id, 'stream'), e.wait_kind, e.layer, e.estimates from kernels k "
                 "join events e on e.name = k.name where k.name regexp 'm+' order by e.kind desc");
}

static void any_allocation_may_fail_without_a_leak(struct arena *arena)
{
    struct querying querying = two_kernels(arena);
    struct budget *budget = arena_budget(arena);
    struct error error = {.code = ERROR_MEMORY};
    int64_t skipped = 0;
    for (; error.code == ERROR_MEMORY; skipped++) {
        querying.arena = arena_create(arena);
        budget->failing_request = budget->requests + 1 + skipped;
        job_run(NULL, ask_much, &querying, &error);
        budget->failing_request = 0;
        arena_destroy(querying.arena);
        assert_int_equal(sqlite3_memory_used(), 0);
    }
    assert_int_equal(error.code, ERROR_NONE);
    assert_true(skipped > 10);
}

static void the_command_narrows_the_tables_and_not_the_result(struct arena *arena)
{
    const char *trace = write_trace(arena, "");
    const char *query = "-- a comment = first\nselect 'x' as name, sum(duration_ns) as total_ns from events";
    assert_string_equal(RUN_PROGRAM(arena, "sql", query, trace, "--filter", "Gemm", "--format=csv").output,
                        "name,total_ns\nx,5000\n");
    assert_string_equal(RUN_PROGRAM(arena, "sql", query, trace, "--range", "4us..11us", "--format=csv").output,
                        "name,total_ns\nx,2000\n");
    assert_contains(RUN_PROGRAM(arena, "sql", query, trace, "--filter", "total>1ms", "--format=csv").errors,
                    "'total>1ms' does not apply to events");
    const char *both = "select (select count(*) from kernels) as a, (select count(*) from b_kernels) as b";
    assert_string_equal(RUN_PROGRAM(arena, "sql", both, trace, trace, "--filter-b", "total>3us", "--format=csv").output,
                        "a,b\n2,1\n");
    assert_contains(RUN_PROGRAM(arena, "sql", ENDLESS "select i, null as none from n limit 99", trace).output,
                    "\n99     –\n");
    assert_contains(RUN_PROGRAM(arena, "sql", "select * from counters", trace).output, "The table counters is empty");
    assert_contains(RUN_PROGRAM(arena, "sql", "select flops from ops", "samples/torch/block-eager.json.gz").output,
                    "some values of flops are estimates");
    const struct program_result swapped = RUN_PROGRAM(arena, "sql", trace, "select 1");
    assert_int_equal(swapped.status, 2);
    assert_contains(swapped.errors, "the query comes first");
    assert_contains(RUN_PROGRAM(arena, "sql", trace).errors, "give a query and a trace");
    assert_contains(RUN_PROGRAM(arena, "sql", "--help").output, "summary, steps, gaps");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_query_only_reads),
        TEST(a_mistake_is_named),
        TEST(arguments_are_typed_and_of_the_right_trace),
        TEST(regexp_is_plain_pcre2),
        TEST(the_recorded_environment_is_out_of_reach),
        TEST(odd_values_are_written_safely),
        TEST(a_cancelled_query_stops_and_frees_all),
        TEST(a_query_obeys_the_memory_limit),
        TEST(any_allocation_may_fail_without_a_leak),
        TEST(the_command_narrows_the_tables_and_not_the_result),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
