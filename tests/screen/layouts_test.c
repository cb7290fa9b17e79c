/* How a page uses the width of a small and of a large terminal. */
#include "tests/support/screen.h"

#define JOB "samples/gpu/synthetic-job"
#define COUNTERS "samples/counters/synthetic-gemm.ncu-rep"
#define MLP "samples/xla/mlp_train-plain.xplane.pb"

#define WIDE_SCREEN(arena, ...) \
    screen_start(arena, (struct screen_options){.arguments = WORDS(__VA_ARGS__), .width = 200, .height = 50})

static const char *line_with(struct arena *arena, struct screen *screen, const char *words)
{
    assert_shows(screen, words);
    const char *text = screen_text(screen);
    const char *start = strstr(text, words);
    while (start > text && start[-1] != '\n') {
        start--;
    }
    return arena_copy(arena, (struct bytes){start, strcspn(start, "\n")});
}

static void a_wide_summary_has_two_columns_and_a_narrow_one_has_one(struct arena *arena)
{
    struct screen *screen = WIDE_SCREEN(arena, JOB);
    assert_screen(screen, "wide-job-summary");
    assert_contains(line_with(arena, screen, "Findings"), "Top GPU kernels");
    screen_set_size(screen, 80, 24);
    screen_wait_until_idle(screen);
    assert_screen(screen, "job-summary");
}

static void the_cursor_and_the_search_reach_both_columns(struct arena *arena)
{
    struct screen *screen = WIDE_SCREEN(arena, JOB);
    screen_press(screen, "J");
    assert_contains(line_with(arena, screen, " > "), "nccl AllReduce");
    screen_press(screen, "k");
    assert_hides(screen, " > ");
    screen_type(screen, "/foreach\r");
    assert_shows(screen, " >*foreach");
    screen_press(screen, "Enter");
    assert_shows(screen, "summary ▸ foreach");
    screen_press(screen, "q G");
    assert_contains(screen_cursor_line(screen), "rank 3");
}

static void two_columns_scroll_together(struct arena *arena)
{
    struct screen *screen =
        screen_start(arena, (struct screen_options){.arguments = WORDS(JOB), .width = 200, .height = 20});
    screen_press(screen, "?");
    assert_contains(line_with(arena, screen, "Everywhere"), "Tables");
    assert_hides(screen, "In a prompt");
    screen_type(screen, "/In a prompt\r");
    assert_shows(screen, "In a prompt");
    assert_hides(screen, "Everywhere");
}

static void what_all_rows_share_is_said_once(struct arena *arena)
{
    struct screen *screen = SCREEN_OPEN(arena, MLP, "--view", "ops", "--filter", "op~transpose category=dot");
    assert_shows(screen, "/down/transpose:");
    assert_shows(screen, "In every row: Category = dot");
    assert_screen(screen, "shared-cells");
    screen_press(screen, "l h");
    assert_screen(screen, "shared-cells");
    screen = WIDE_SCREEN(arena, MLP, "--view", "ops", "--filter", "op~transpose");
    assert_screen(screen, "wide-shared-cells");
    screen_type(screen, ":sort program\r");
    assert_hides(screen, "Program = ");
    assert_shows(screen, "Program ▲");
}

static void every_tab_can_be_seen(struct arena *arena)
{
    struct screen *screen = SCREEN_OPEN(arena, COUNTERS, COUNTERS);
    assert_contains(line_with(arena, screen, "[summary]"), " runs ");
    assert_contains(line_with(arena, screen, "[summary]"), "hybrid · time");
    screen_set_size(screen, 50, 24);
    screen_wait_until_idle(screen);
    assert_contains(line_with(arena, screen, "[summary]"), "→");
    screen_press(screen, "V");
    assert_contains(line_with(arena, screen, "[runs]"), "←");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_wide_summary_has_two_columns_and_a_narrow_one_has_one),
        TEST(the_cursor_and_the_search_reach_both_columns),
        TEST(two_columns_scroll_together),
        TEST(what_all_rows_share_is_said_once),
        TEST(every_tab_can_be_seen),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
