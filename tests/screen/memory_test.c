/* Stacked memory, the view of a failed request, and copies. */
#include "tests/support/screen.h"

#define EAGER "samples/gpu/synthetic-eager.json.gz"
#define SNAPSHOT "samples/memory/synthetic-oom.pickle"

static struct screen *open_wide(struct arena *arena, const char *const *arguments)
{
    return screen_start(arena, (struct screen_options){.arguments = arguments, .width = 200, .height = 50});
}

static void a_snapshot_that_ends_in_a_failure_opens_on_why(struct arena *arena)
{
    assert_screen(SCREEN_OPEN(arena, SNAPSHOT), "out-of-memory");
    assert_screen(open_wide(arena, WORDS(SNAPSHOT)), "wide-out-of-memory");

    struct screen *screen = SCREEN_OPEN(arena, SNAPSHOT, "--view", "summary");
    assert_hides(screen, "what was free");
    screen_press(screen, "Enter");
    assert_shows(screen, "what was free");
}

static void memory_is_stacked_without_colour_and_in_ascii(struct arena *arena)
{
    assert_screen(screen_start(arena, (struct screen_options){.arguments = WORDS(SNAPSHOT, "--view", "live", "--ascii"),
                                                              .environment = WORDS("NO_COLOR=1")}),
                  "stacked-memory");
    assert_screen(open_wide(arena, WORDS(SNAPSHOT, "--view", "live")), "wide-stacked-memory");
}

static void a_pane_that_is_named_opens_on_a_view_with_content(struct arena *arena)
{
    assert_shows(SCREEN_OPEN(arena, "samples/hlo/synthetic-oom.log", "--view", "memory"), "[static]");
}

static void copies_are_summed_by_direction(struct arena *arena)
{
    struct screen *screen = SCREEN_OPEN(arena, EAGER, "--view", "copies");
    assert_screen(screen, "copies");
    screen_press(screen, "Enter");
    assert_shows(screen, "Copies: ");
    assert_screen(open_wide(arena, WORDS(EAGER, "--view", "copies")), "wide-copies");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_snapshot_that_ends_in_a_failure_opens_on_why),
        TEST(memory_is_stacked_without_colour_and_in_ascii),
        TEST(a_pane_that_is_named_opens_on_a_view_with_content),
        TEST(copies_are_summed_by_direction),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
