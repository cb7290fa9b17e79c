/* Every kind of terminal and locale, and every way out. */
#include "tests/support/screen.h"

#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define TRACE "tests/screen/synthetic-gpu.json"

static struct screen *kernels_under(struct arena *arena, const char *const *environment)
{
    return screen_start(
        arena, (struct screen_options){.arguments = WORDS(TRACE, "--view", "kernels"), .environment = environment});
}

static void assert_works_and_quits(struct screen *screen, const char *expected)
{
    screen_press(screen, "Down Down Up");
    assert_screen(screen, expected);
    assert_false(screen_is_restored(screen));
    assert_false(screen_type(screen, "q"));
    assert_int_equal(screen_wait_for_status(screen), 0);
    assert_true(screen_is_restored(screen));
}

static void terminals_with_unicode_show_the_same(struct arena *arena)
{
    static const char *const settings[] = {
        "TERM=xterm-256color", "TERM=tmux-256color",     "TERM=screen", "TERM=no-such-terminal",
        "LANG=xx_YY.UTF-8",    "LC_NUMERIC=de_DE.UTF-8", "NO_COLOR=1",  "COLUMNS=20",
    };
    for (size_t i = 0; i < COUNT_OF(settings); i++) {
        assert_works_and_quits(kernels_under(arena, WORDS(settings[i])), "terminal-unicode");
    }
}

static void terminals_without_it_show_ascii(struct arena *arena)
{
    static const char *const settings[] = {"TERM=linux", "TERM=vt100", "TERM=dumb", "LANG=C",
                                           "LC_ALL=xx_YY.ISO-8859-1"};
    for (size_t i = 0; i < COUNT_OF(settings); i++) {
        struct screen *screen = kernels_under(arena, WORDS(settings[i]));
        for (const char *byte = screen_take_output(screen); *byte; byte++) {
            assert_false(*byte & 0x80);
        }
        assert_works_and_quits(screen, "terminal-ascii");
    }
    assert_works_and_quits(SCREEN_OPEN(arena, TRACE, "--view", "kernels", "--ascii"), "terminal-ascii");
}

static void without_colour_the_cursor_still_shows(struct arena *arena)
{
    struct screen *screen = kernels_under(arena, WORDS("NO_COLOR=1"));
    int reversed_lines = 0;
    for (int y = 0; y < 24; y++) {
        for (int x = 0; x < 80; x++) {
            assert_int_equal(screen_colors_at(screen, x, y).foreground[0], -1);
            assert_int_equal(screen_colors_at(screen, x, y).background[0], -1);
        }
        reversed_lines += screen_colors_at(screen, 3, y).reversed;
    }
    assert_int_equal(reversed_lines, 1);
}

/* Relative luminance and contrast as WCAG 2 defines them. */
static double luminance(const int color[3])
{
    static const double weights[] = {0.2126, 0.7152, 0.0722};
    double sum = 0;
    for (size_t i = 0; i < 3; i++) {
        const double part = color[i] / 255.0;
        sum += weights[i] * (part <= 0.04045 ? part / 12.92 : pow((part + 0.055) / 1.055, 2.4));
    }
    return sum;
}

static double contrast(double a, double b)
{
    return (fmax(a, b) + 0.05) / (fmin(a, b) + 0.05);
}

static void colours_read_on_light_and_dark_backgrounds(struct arena *arena)
{
    struct screen *screen = kernels_under(arena, NULL);
    size_t coloured = 0;
    for (int pane = 0; pane < 6; pane++, screen_press(screen, "Tab")) {
        for (int cell = 0; cell < 80 * 24; cell++) {
            const struct screen_colors colors = screen_colors_at(screen, cell % 80, cell / 80);
            if (colors.background[0] >= 0) {
                assert_true(colors.foreground[0] >= 0);
                assert_true(contrast(luminance(colors.foreground), luminance(colors.background)) > 3);
            } else if (colors.foreground[0] >= 0) {
                assert_true(contrast(luminance(colors.foreground), 0) > 2.5);
                assert_true(contrast(luminance(colors.foreground), 1) > 2.5);
                coloured++;
            }
        }
    }
    assert_true(coloured > 0);
}

static void any_size_works_and_the_screen_comes_back(struct arena *arena)
{
    static const int sizes[][2] = {{1, 1}, {2, 2}, {1, 30}, {100, 1}, {7, 5}, {20, 9}, {300, 80}};
    struct screen *screen =
        screen_start(arena, (struct screen_options){.arguments = WORDS(TRACE, TRACE), .width = 1, .height = 1});
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        screen_set_size(screen, sizes[i][0], sizes[i][1]);
        screen_press(screen, "1 G 2 l 3 j 5 l 6 j ? ? 4 / x Ctrl-G");
    }
    screen_set_size(screen, 80, 24);
    struct screen *fresh = SCREEN_OPEN(arena, TRACE, TRACE, "--view", "kernels");
    assert_true(screen_wait_until_idle(screen));
    assert_string_equal(screen_text(screen), screen_text(fresh));
}

static void a_prompt_survives_resizing(struct arena *arena)
{
    struct screen *screen = kernels_under(arena, NULL);
    screen_type(screen, "fa-long-name-that-does-not-fit");
    screen_set_size(screen, 24, 10);
    screen_press(screen, "!");
    assert_shows(screen, "not-fit!\n");
    screen_set_size(screen, 80, 24);
    screen_press(screen, "Backspace");
    assert_shows(screen, "filter: a-long-name-that-does-not-fit\n");
}

/* The program reads from a pipe that the returned descriptor writes to, so it loads until that is closed. */
static struct screen *start_loading(struct arena *arena, int *pipe)
{
    const char *path = arena_format(arena, "%s/pipe", harness_directory(arena));
    assert_int_equal(mkfifo(path, 0600), 0);
    struct screen *screen = screen_start(
        arena, (struct screen_options){.arguments = WORDS("-", "--view", "kernels"), .input = path, .busy = true});
    *pipe = open(path, O_WRONLY | O_CLOEXEC);
    screen_wait_for_text(screen, "Loading");
    return screen;
}

static void a_trace_on_stdin_loads_through_a_resize_and_keeps_early_keys(struct arena *arena)
{
    int pipe;
    struct screen *screen = start_loading(arena, &pipe);
    screen_set_size(screen, 100, 30);
    screen_wait_for_text(screen, "Loading");
    screen_send(screen, "/seq|softmax\r");
    const struct bytes trace = harness_read_file(arena, TRACE);
    assert_int_equal(write(pipe, trace.data, trace.size), trace.size);
    close(pipe);
    assert_true(screen_wait_until_idle(screen));
    assert_shows(screen, "standard input");
    assert_contains(screen_cursor_line(screen), "softmax");
    screen_press(screen, "R");
    assert_shows(screen, "cannot be read again");
}

static void loading_can_be_cancelled(struct arena *arena)
{
    int pipe;
    struct screen *screen = start_loading(arena, &pipe);
    screen_send(screen, "\x1b");
    assert_false(WIFSTOPPED(screen_wait_for_status(screen)));
    assert_true(screen_is_restored(screen));
    close(pipe);
}

static void suspending_gives_the_terminal_back(struct arena *arena)
{
    struct screen *screen = kernels_under(arena, NULL);
    screen_send(screen, "\x1a");
    assert_true(WIFSTOPPED(screen_wait_for_status(screen)));
    assert_true(screen_is_restored(screen));
    screen_signal(screen, SIGCONT);
    assert_true(screen_wait_until_idle(screen));
    assert_true(screen_marks_pastes(screen));
    assert_works_and_quits(screen, "terminal-unicode");
}

static void signals_end_it_and_restore_the_terminal(struct arena *arena)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP, SIGABRT};
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        struct screen *screen = screen_start(
            arena, (struct screen_options){.arguments = WORDS(TRACE), .environment = WORDS("TERM=tmux-256color")});
        screen_press(screen, "f");
        if (numbers[i] == SIGINT) {
            screen_send(screen, "\x03");
        } else {
            screen_signal(screen, numbers[i]);
        }
        const int status = screen_wait_for_status(screen);
        assert_true(WIFSIGNALED(status));
        assert_int_equal(WTERMSIG(status), numbers[i]);
        assert_true(screen_is_restored(screen));
    }
}

static void a_dropped_connection_ends_it(struct arena *arena)
{
    struct screen *screen = kernels_under(arena, NULL);
    screen_hang_up(screen);
    const int status = screen_wait_for_status(screen);
    assert_true(WIFSIGNALED(status));
    assert_int_equal(WTERMSIG(status), SIGHUP);
}

static void mistakes_are_one_line_and_status_two(struct arena *arena)
{
    static const char *const cases[][4] = {
        {"no-such-file.json", "--view", "ops", "no-such-file.json"},
        {TRACE, "--view", "ops.rooflin", "ops.roofline"},
        {TRACE, "--filter", "dur>fast", "dur>fast"},
        {TRACE, "--keys", "no-such.keys", "no-such.keys"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct screen *screen = SCREEN_OPEN(arena, cases[i][0], cases[i][1], cases[i][2]);
        assert_int_equal(WEXITSTATUS(screen_wait_for_status(screen)), 2);
        assert_contains(screen_take_output(screen), cases[i][3]);
        assert_true(screen_is_restored(screen));
    }
}

static void running_out_of_memory_is_a_message(struct arena *arena)
{
    size_t refusals = 0;
    size_t sessions = 0;
    for (size_t kib = 64; sessions < 12; kib += kib / (sessions ? 64 : 4)) {
        struct screen *screen = SCREEN_OPEN(arena, TRACE, TRACE, "--max-memory", arena_format(arena, "%zuKiB", kib));
        if (screen_wait_until_idle(screen)) {
            sessions++;
            screen_type(screen, "v2l3\r4>\r5l6v?fgemm\r/x\rR");
            screen_send(screen, "\aQ");
        }
        const int status = screen_wait_for_status(screen);
        assert_true(WIFEXITED(status));
        assert_true(screen_is_restored(screen));
        if (WEXITSTATUS(status) != 0) {
            assert_contains(screen_take_output(screen), "--max-memory");
            refusals++;
        }
    }
    assert_true(refusals > 0);
}

static void a_slow_link_gets_little(struct arena *arena)
{
    struct screen *screen = screen_start(
        arena,
        (struct screen_options){.arguments = WORDS("samples/torch/block-eager.json.gz", "--view", "kernels.events"),
                                .width = 200,
                                .height = 50});
    for (int row = 0; row < 60; row++) {
        screen_take_output(screen);
        screen_press(screen, "j");
        assert_in_range(strlen(screen_take_output(screen)), 1, 1023);
    }
    screen_press(screen, "Ctrl-O");
    assert_string_equal(screen_take_output(screen), "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(terminals_with_unicode_show_the_same),
        TEST(terminals_without_it_show_ascii),
        TEST(without_colour_the_cursor_still_shows),
        TEST(colours_read_on_light_and_dark_backgrounds),
        TEST(any_size_works_and_the_screen_comes_back),
        TEST(a_prompt_survives_resizing),
        TEST(a_trace_on_stdin_loads_through_a_resize_and_keeps_early_keys),
        TEST(loading_can_be_cancelled),
        TEST(suspending_gives_the_terminal_back),
        TEST(signals_end_it_and_restore_the_terminal),
        TEST(a_dropped_connection_ends_it),
        TEST(mistakes_are_one_line_and_status_two),
        TEST(running_out_of_memory_is_a_message),
        TEST(a_slow_link_gets_little),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
