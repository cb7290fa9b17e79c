/* The SQL prompt and the view of its result. */
#include "tests/support/screen.h"

#define EAGER "samples/gpu/synthetic-eager.json.gz"
#define COMPILED "samples/gpu/synthetic-compiled.json.gz"
#define LONGEST \
    "select id, duration_ns, short_name, op, grid, rank from events where kind = 'kernel' order by 2 desc limit 50"

static void the_result_and_the_help_fit_both_sizes(struct arena *arena)
{
    static const int sizes[][2] = {{80, 24}, {200, 50}};
    for (size_t size = 0; size < COUNT_OF(sizes); size++) {
        const int width = sizes[size][0];
        const int height = sizes[size][1];
        struct screen *screen =
            screen_start(arena, (struct screen_options){.arguments = WORDS(EAGER), .width = width, .height = height});
        screen_type(screen, ":sql " LONGEST "\r");
        assert_screen(screen, arena_format(arena, "sql-result-%dx%d", width, height));
        screen_type(screen, ":sql\r\r");
        assert_shows(screen, "summary, steps, gaps");
        screen_press(screen, "G");
        assert_shows(screen, "arg(id, 'registers per thread')");
    }
}

static void a_result_is_an_ordinary_table(struct arena *arena)
{
    const char *path = arena_format(arena, "%s/result.csv", harness_directory(arena));
    struct screen *screen = SCREEN_OPEN(arena, EAGER);
    screen_type(screen, ":sql select kind, max(count(*), 0) from events where kind in ('kernel', 'step') group by 1\r");
    assert_contains(screen_cursor_line(screen), "1,974");
    screen_type(screen, "/step\r");
    assert_contains(screen_cursor_line(screen), "step");
    screen_type(screen, ":sort kind\rr");
    screen_type(screen, arena_format(arena, "e%s\r", path));
    const char *csv = arena_copy(arena, harness_read_file(arena, path));
    assert_contains(csv, "kind,\"max(count(*), 0)\"\nstep,");
    assert_contains(csv, "\nkernel,1974\n");
    screen_type(screen, "fstep=2\r");
    assert_shows(screen, " 329\n");
    screen_press(screen, "g R");
    assert_shows(screen, " 329\n");
    assert_contains(screen_cursor_line(screen), "step");
}

static void a_cursor_holds_the_query(struct arena *arena)
{
    struct screen *screen = SCREEN_OPEN(arena, EAGER, "--view", "kernels.sql", "--cursor",
                                        "sort=-column1,row=rows:2,sql=values (11, 'a,b'), (22, 'c'), (33, 'd')");
    assert_contains(screen_text(screen), "33  d\n>        22  c\n");
    screen_press(screen, "P");
    assert_shows(screen, "sql=values");
}

static void an_id_leads_to_the_timeline_of_its_trace_and_back(struct arena *arena)
{
    struct screen *screen = SCREEN_OPEN(arena, EAGER, COMPILED, "--view", "timeline");
    screen_type(screen, ":sql select id, short_name from b_events where name like 'triton%' limit 1\r\r");
    assert_shows(screen, "[2 Timeline]");
    assert_shows(screen, "[B ");
    assert_shows(screen, "triton");
    screen_press(screen, "Esc");
    assert_contains(screen_cursor_line(screen), "1000000");
}

static void a_mistake_stays_in_the_prompt_and_queries_are_remembered(struct arena *arena)
{
    struct screen *screen = SCREEN_OPEN(arena, EAGER);
    screen_type(screen, ":sql select count(*) as first from kernel\r");
    assert_shows(screen, "did you mean 'kernels'?");
    screen_type(screen, "s\r");
    assert_shows(screen, "1 row");
    screen_type(screen, "i where total_n\t > 0 -- all\r");
    assert_shows(screen, "-- hides all that follows");
    assert_shows(screen, "sql: select count(*) as first from kernels where total_ns > 0 -- all");
    screen_press(screen, "Esc");
    screen_type(screen, ":sql select '--' as second\r:sql\r");
    screen_press(screen, "Up");
    assert_shows(screen, "sql: select '--' as second");
    screen_press(screen, "Up Up Enter");
    assert_shows(screen, " select count(*) as first from kernels\n");
    screen_press(screen, "Esc");
    assert_shows(screen, "[1 Overview]");
    screen_type(screen, "?/TABLE_columns\r");
    assert_shows(screen, "events_columns");
}

static void a_key_stops_a_query(struct arena *arena)
{
    struct screen *screen = SCREEN_OPEN(arena, EAGER);
    screen_send(screen, ":sql with recursive n(i) as (select 1 union all select i from n) select count(*) from n\r");
    screen_wait_for_text(screen, "Querying");
    screen_send(screen, "\x7f");
    screen_wait_for_text(screen, "Querying was stopped");
    assert_shows(screen, "[1 Overview]");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(the_result_and_the_help_fit_both_sizes),
        TEST(a_result_is_an_ordinary_table),
        TEST(an_id_leads_to_the_timeline_of_its_trace_and_back),
        TEST(a_mistake_stays_in_the_prompt_and_queries_are_remembered),
        TEST(a_cursor_holds_the_query),
        TEST(a_key_stops_a_query),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
