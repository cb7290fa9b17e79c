/* Pasted text is text, never keys. */
#include "tests/support/screen.h"

#define TRACE "tests/screen/synthetic-gpu.json"
#define PASTED(text) "\x1b[200~" text "\x1b[201~"

static void a_paste_outside_a_prompt_changes_nothing(struct arena *arena)
{
    struct screen *screen = SCREEN_OPEN(arena, TRACE, "--view", "kernels");
    assert_true(screen_marks_pastes(screen));
    const char *before = screen_text(screen);
    assert_true(screen_type(screen, PASTED("2jjq\r\x03\x1a\x1b\x1b[B:quit\n\x1b[1;")));
    assert_shows(screen, "Pasted text is ignored");
    screen_press(screen, "k");
    assert_string_equal(screen_text(screen), before);
    assert_false(screen_type(screen, "q"));
    assert_true(screen_is_restored(screen));
}

static void a_paste_fills_a_prompt_and_does_not_submit_it(struct arena *arena)
{
    struct screen *screen = SCREEN_OPEN(arena, TRACE, "--view", "kernels");
    screen_type(screen, "f" PASTED("\nsoft\x15\x1b[31mmax\r\n\r\n!é\x7f\t!z\n"));
    assert_shows(screen, "softmax !é !z\n");
    assert_shows(screen, "gemm");
    screen_press(screen, "Enter");
    assert_hides(screen, "gemm");
    assert_contains(screen_cursor_line(screen), "softmax");

    screen_type(screen, "F/" PASTED("layer_norm\n") "\r");
    assert_contains(screen_cursor_line(screen), "layer_norm");
}

static void a_paste_answers_no_question(struct arena *arena)
{
    const char *path = harness_write_file(arena, harness_directory(arena), "a.csv", BYTES("old"));
    struct screen *screen = SCREEN_OPEN(arena, TRACE, "--view", "kernels");
    screen_type(screen, arena_format(arena, "e" PASTED("%s\n") "\r" PASTED("y"), path));
    assert_shows(screen, "Replace it?");
    assert_true(bytes_is(harness_read_file(arena, path), "old"));
    screen_press(screen, "y");
    assert_non_null(bytes_find(harness_read_file(arena, path), "gemm"));
}

/* Each part arrives only once the viewer has dealt with the one before it. */
static void a_long_paste_may_arrive_in_parts(struct arena *arena)
{
    struct screen *screen = SCREEN_OPEN(arena, TRACE, "--view", "kernels");
    char many[1000] = {0};
    memset(many, 'q', sizeof many - 1);
    assert_true(screen_type(screen, "\x1b[20"));
    assert_true(screen_type(screen, "0~q"));
    for (int part = 0; part < 10; part++) {
        assert_true(screen_type(screen, many));
    }
    assert_true(screen_type(screen, "q\x1b"));
    assert_true(screen_type(screen, "[20"));
    assert_true(screen_type(screen, "1~"));
    assert_false(screen_type(screen, "q"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_paste_outside_a_prompt_changes_nothing),
        TEST(a_paste_fills_a_prompt_and_does_not_submit_it),
        TEST(a_paste_answers_no_question),
        TEST(a_long_paste_may_arrive_in_parts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
