/* What the keys do. */
#include "tests/support/screen.h"
#include "ui/keymap.h"

#include <sys/stat.h>
#include <sys/wait.h>

#define GPU "tests/screen/synthetic-gpu.json"
#define assert_cursor_on(screen, words) assert_contains(screen_cursor_line(screen), words)

static struct screen *open_kernels(struct arena *arena)
{
    return SCREEN_OPEN(arena, GPU, "--view", "kernels");
}

static const char *read_text(struct arena *arena, const char *path)
{
    return arena_copy(arena, harness_read_file(arena, path));
}

static void a_filter_holds_for_every_pane_and_can_be_undone(struct arena *arena)
{
    struct screen *screen = open_kernels(arena);
    screen_type(screen, "fsoftmax|norm\r");
    assert_shows(screen, "filter softmax|norm");
    assert_hides(screen, "gemm");
    screen_press(screen, "3");
    assert_shows(screen, "aten::_softmax");
    assert_hides(screen, "aten::mm");
    screen_press(screen, "F");
    assert_shows(screen, "aten::mm");
    screen_press(screen, "u");
    assert_hides(screen, "aten::mm");
    screen_press(screen, "u u");
    assert_shows(screen, "aten::mm");
    assert_shows(screen, "no change");
}

static void a_bad_filter_stays_in_its_prompt_and_in_the_history(struct arena *arena)
{
    struct screen *screen = open_kernels(arena);
    screen_type(screen, "fdur>soon\r");
    assert_shows(screen, "filter: dur>soon\n");
    assert_shows(screen, "gemm");
    screen_press(screen, "Esc f Up");
    assert_shows(screen, "filter: dur>soon\n");
    screen_press(screen, "Ctrl-U c l Tab");
    assert_shows(screen, "filter: class=\n");
}

static void a_term_on_a_column_that_a_pane_lacks_is_set_aside(struct arena *arena)
{
    struct screen *screen = SCREEN_OPEN(arena, GPU, "--view", "kernels", "--filter", "p95>100us");
    assert_shows(screen, "filter p95>100us");
    assert_hides(screen, "softmax");
    screen_press(screen, "5");
    assert_shows(screen, "filter (p95>100us)");
}

static void the_cursor_and_its_drill_down_outlast_a_filter(struct arena *arena)
{
    struct screen *screen = open_kernels(arena);
    screen_type(screen, "/softmax\r\r");
    assert_shows(screen, "1 of 3");
    screen_type(screen, ":filter step=2 !gemm\r");
    assert_shows(screen, "▸ softmax");
    assert_shows(screen, "1 of 1");
    screen_press(screen, "Esc");
    assert_cursor_on(screen, "softmax");
}

static void search_moves_as_you_type_and_back_when_abandoned(struct arena *arena)
{
    struct screen *screen = open_kernels(arena);
    const char *first = screen_cursor_line(screen);
    screen_press(screen, "/ s o f t");
    assert_cursor_on(screen, "softmax");
    screen_press(screen, "z");
    assert_shows(screen, "No match");
    screen_press(screen, "Esc");
    assert_string_equal(screen_cursor_line(screen), first);
    screen_type(screen, "/softmax|layer_norm\r");
    screen_press(screen, "n");
    assert_cursor_on(screen, "layer_norm");
    screen_press(screen, "n");
    assert_cursor_on(screen, "softmax");
    screen_press(screen, "N");
    assert_cursor_on(screen, "layer_norm");
}

static void sorting_columns_and_categories(struct arena *arena)
{
    struct screen *screen = open_kernels(arena);
    screen_press(screen, "r");
    assert_cursor_on(screen, "elementwise");
    screen_type(screen, ":sort -max\r");
    assert_shows(screen, "Max ▼");
    assert_cursor_on(screen, "flash_fwd");
    screen_type(screen, "c*/short_name\r /^p95\r \r");
    assert_shows(screen, "p95");
    assert_hides(screen, "Total");
    screen_type(screen, "C/gemm\r /softmax\r \r");
    assert_shows(screen, "1 of 2");
    assert_shows(screen, "p95");
    assert_hides(screen, "flash_fwd");
}

static void columns_that_do_not_fit_are_a_key_away(struct arena *arena)
{
    struct screen *screen = open_kernels(arena);
    const char *before = screen_text(screen);
    bool seen = false;
    for (int page = 0; page < 4; page++, screen_press(screen, "l")) {
        seen |= strstr(screen_text(screen), "Grid") != NULL;
        assert_cursor_on(screen, "flash_fwd");
    }
    assert_true(seen);
    screen_press(screen, "h h h h");
    assert_string_equal(screen_text(screen), before);
}

static void a_step_narrows_every_pane_and_two_are_compared(struct arena *arena)
{
    struct screen *screen = SCREEN_OPEN(arena, GPU, "--view", "overview.steps");
    screen_press(screen, "A j B");
    assert_shows(screen, "[6 Compare]");
    assert_cursor_on(screen, "+300 µs");
    screen_press(screen, "X");
    assert_cursor_on(screen, "-300 µs");
    screen_press(screen, "Esc S 4");
    assert_shows(screen, "filter step=2");
    assert_cursor_on(screen, "600 µs");
}

static void the_timeline_and_back(struct arena *arena)
{
    struct screen *screen = open_kernels(arena);
    screen_press(screen, "j Enter");
    const char *before = screen_text(screen);
    screen_press(screen, "t");
    assert_shows(screen, "[2 Timeline]");
    screen_press(screen, "Esc");
    assert_string_equal(screen_text(screen), before);
}

static void the_memory_cursor_moves_and_returns_to_the_peak(struct arena *arena)
{
    struct screen *screen = SCREEN_OPEN(arena, GPU, "--view", "memory");
    assert_shows(screen, "In use 152 MiB");
    screen_press(screen, ",");
    assert_shows(screen, "In use 128 MiB");
    screen_press(screen, "}");
    assert_shows(screen, "In use 152 MiB");
    screen_press(screen, "}");
    assert_shows(screen, "In use 112 MiB");
    screen_type(screen, ":goto 100us\r");
    assert_shows(screen, "In use 32.0 MiB");
    screen_press(screen, "p");
    assert_shows(screen, "In use 152 MiB");
}

static void brackets_go_from_step_to_step(struct arena *arena)
{
    static const char *const views[] = {"timeline", "memory"};
    for (size_t i = 0; i < COUNT_OF(views); i++) {
        struct screen *screen = SCREEN_OPEN(arena, GPU, "--view", views[i]);
        screen_press(screen, "] ] ] ]");
        assert_shows(screen, "no later step");
        screen_press(screen, "[ [");
        assert_hides(screen, "no earlier step");
        screen_press(screen, "[");
        assert_shows(screen, "no earlier step");
        screen_press(screen, "] S");
        assert_shows(screen, "filter step=2");
    }
}

static void copying_sends_the_full_name(struct arena *arena)
{
    struct screen *screen = open_kernels(arena);
    screen_type(screen, "/layer_norm\ry");
    assert_contains(screen_take_output(screen), "\x1b]52;c;bGF5ZXJfbm9ybV9rZXJuZWw=\a");
}

static void exporting_follows_the_screen_and_asks_before_replacing(struct arena *arena)
{
    const char *path = arena_format(arena, "%s/out.csv", harness_directory(arena));
    struct screen *screen = SCREEN_OPEN(arena, GPU, "--view", "kernels", "--filter", "norm|softmax");
    screen_type(screen, arena_format(arena, "re%s\r", path));
    const char *written = read_text(arena, path);
    assert_lacks(written, "gemm");
    assert_true(strstr(written, "layer_norm") < strstr(written, "softmax"));
    screen_type(screen, arena_format(arena, "Fe%s\rn", path));
    assert_string_equal(read_text(arena, path), written);
    screen_type(screen, arena_format(arena, "e%s\ry", path));
    assert_contains(read_text(arena, path), "gemm");
}

static void exporting_spares_the_inputs_and_honours_the_name(struct arena *arena)
{
    const char *directory = harness_directory(arena);
    const struct bytes trace = harness_read_file(arena, GPU);
    const char *const inputs[] = {harness_write_file(arena, directory, "a.json", trace),
                                  harness_write_file(arena, directory, "b.json", trace),
                                  harness_write_file(arena, directory, "keys", BYTES("# none\n"))};
    struct screen *screen = SCREEN_OPEN(arena, inputs[0], arena_format(arena, "%s/b*", directory), "--keys", inputs[2]);
    for (size_t i = 0; i < COUNT_OF(inputs); i++) {
        screen_type(screen, arena_format(arena, "e%s\r", inputs[i]));
        assert_shows(screen, "not write over");
    }
    screen_type(screen, arena_format(arena, "e%s/a.xlsx\r", directory));
    assert_shows(screen, "a report is written as");
    screen_type(screen, arena_format(arena, "2e%s/a.csv\r", directory));
    assert_shows(screen, "a trace is exported only");
    screen_type(screen, arena_format(arena, "e%s/a.json.zst\r", directory));
    assert_true(
        bytes_starts_with(harness_read_file(arena, arena_format(arena, "%s/a.json.zst", directory)), "\x28\xb5"));
}

static void reloading_keeps_the_place_and_survives_a_lost_file(struct arena *arena)
{
    const char *directory = harness_directory(arena);
    struct screen *screen =
        SCREEN_OPEN(arena, harness_write_file(arena, directory, "t.json", harness_read_file(arena, GPU)));
    screen_press(screen, "4 r j");
    const char *before = screen_cursor_line(screen);
    screen_press(screen, "3 b j");
    const char *elsewhere = screen_text(screen);
    screen_press(screen, "4 R R 3");
    assert_string_equal(screen_text(screen), elsewhere);
    screen_press(screen, "4 R");
    assert_shows(screen, "Reloaded");
    assert_string_equal(screen_cursor_line(screen), before);
    harness_write_file(arena, directory, "t.json", BYTES("nonsense"));
    screen_press(screen, "R");
    assert_hides(screen, "Reloaded");
    assert_string_equal(screen_cursor_line(screen), before);
}

/* The command's words hold no blanks here, so only its quotes need undoing. */
static void the_printed_command_reopens_the_same_screen(struct arena *arena)
{
    static const char *const places[] = {"4fdur>40us\r:range 0ms..3ms\rrj", "3bj", "5,,j", "vAjB\x07j"};
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        struct screen *screen = SCREEN_OPEN(arena, GPU);
        screen_type(screen, places[i]);
        screen_type(screen, "6");
        screen_type(screen, i == 3 ? "6" : arena_format(arena, "%c", places[i][0]));
        const char *before = screen_text(screen);
        screen_press(screen, "P");
        screen_take_output(screen);
        screen_type(screen, "Q");
        struct bytes command = bytes_trim(bytes_of(strstr(screen_take_output(screen), "kernav ") + strlen("kernav ")));
        const char *arguments[16] = {0};
        for (size_t count = 0; command.size; count++) {
            const struct bytes word = take_word(&command);
            const size_t quotes = word.data[0] == '\'';
            arguments[count] = arena_copy(arena, (struct bytes){word.data + quotes, word.size - 2 * quotes});
            assert_true(quotes || !strchr(arguments[count], '>'));
        }
        assert_string_equal(screen_text(screen_start(arena, (struct screen_options){.arguments = arguments})), before);
    }
}

static void the_printed_command_keeps_the_prices_and_peaks(struct arena *arena)
{
    struct screen *screen = SCREEN_OPEN(arena, GPU, GPU, "--cost", "1.38,2.5", "--peak-tflops", "900");
    screen_press(screen, "X P");
    screen_take_output(screen);
    screen_type(screen, "Q");
    const char *command = screen_take_output(screen);
    assert_contains(command, "--cost 2.5,1.38");
    assert_contains(command, "--peak-tflops 900");
}

static void space_pages_the_help(struct arena *arena)
{
    struct screen *screen = open_kernels(arena);
    screen_press(screen, "? PgDn");
    const char *second_page = screen_text(screen);
    screen_press(screen, "g Space");
    assert_string_equal(screen_text(screen), second_page);
}

static void actions_run_by_name(struct arena *arena)
{
    struct screen *screen = open_kernels(arena);
    screen_type(screen, ":last-r\t\r");
    assert_cursor_on(screen, "elementwise");
    screen_type(screen, ":revrese\r");
    assert_shows(screen, "did you mean \"reverse\"");
    screen_type(screen, ":view ops.roofline\r");
    assert_shows(screen, "[roofline]");
}

static void keymaps_change_the_keys_and_the_footer(struct arena *arena)
{
    const char *home = harness_directory(arena);
    const char *folder = arena_format(arena, "%s/kernav", home);
    assert_int_equal(mkdir(folder, 0700), 0);
    harness_write_file(arena, folder, "keys",
                       BYTES("\xef\xbb\xbf# mine\r\nbind global o open\r\nbind table z filter class=norm\r\n"));
    struct screen *screen = screen_start(
        arena, (struct screen_options){.arguments = WORDS(GPU, "--view", "kernels", "--keys", "emacs"),
                                       .environment = WORDS(arena_format(arena, "XDG_CONFIG_HOME=%s", home))});
    assert_shows(screen, " o open");
    screen_press(screen, "Alt-> Ctrl-P Ctrl-P");
    assert_cursor_on(screen, "softmax");
    screen_press(screen, "z");
    assert_cursor_on(screen, "layer_norm");
}

static void the_picker_offers_the_traces_that_it_finds(struct arena *arena)
{
    const char *directory = harness_directory(arena);
    const struct screen_options options = {.directory = directory};
    assert_int_equal(WEXITSTATUS(screen_wait_for_status(screen_start(arena, options))), 2);

    harness_write_file(arena, directory, "first.json", harness_read_file(arena, GPU));
    harness_write_file(arena, directory, "second.pb", harness_read_file(arena, "samples/xla/saxpy-fused.xplane.pb"));
    struct screen *screen = screen_start(arena, options);
    screen_press(screen, "4");
    assert_shows(screen, "Open a trace first");
    screen_type(screen, "/first\r\r");
    assert_shows(screen, "first.json · NVIDIA H100");

    screen = SCREEN_OPEN(arena, directory);
    screen_press(screen, "Space j Space Enter");
    assert_shows(screen, "[A ");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_filter_holds_for_every_pane_and_can_be_undone),
        TEST(a_bad_filter_stays_in_its_prompt_and_in_the_history),
        TEST(a_term_on_a_column_that_a_pane_lacks_is_set_aside),
        TEST(the_cursor_and_its_drill_down_outlast_a_filter),
        TEST(search_moves_as_you_type_and_back_when_abandoned),
        TEST(sorting_columns_and_categories),
        TEST(columns_that_do_not_fit_are_a_key_away),
        TEST(a_step_narrows_every_pane_and_two_are_compared),
        TEST(the_timeline_and_back),
        TEST(the_memory_cursor_moves_and_returns_to_the_peak),
        TEST(brackets_go_from_step_to_step),
        TEST(copying_sends_the_full_name),
        TEST(exporting_follows_the_screen_and_asks_before_replacing),
        TEST(exporting_spares_the_inputs_and_honours_the_name),
        TEST(reloading_keeps_the_place_and_survives_a_lost_file),
        TEST(the_printed_command_reopens_the_same_screen),
        TEST(the_printed_command_keeps_the_prices_and_peaks),
        TEST(space_pages_the_help),
        TEST(actions_run_by_name),
        TEST(keymaps_change_the_keys_and_the_footer),
        TEST(the_picker_offers_the_traces_that_it_finds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
