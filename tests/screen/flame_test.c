/* The flame graph: its screens at both sizes, and its keys. */
#include "tests/support/program.h"
#include "tests/support/screen.h"

#define EAGER "samples/gpu/synthetic-eager.json.gz"
#define COMPILED "samples/gpu/synthetic-compiled.json.gz"
#define SMALL "tests/screen/synthetic-gpu.json"

static const struct {
    int width;
    int height;
} sizes[] = {{80, 24}, {200, 50}};

static void assert_sized_screen(struct arena *arena, struct screen *screen, size_t size, const char *name)
{
    assert_screen(screen, arena_format(arena, "flame-%s-%dx%d", name, sizes[size].width, sizes[size].height));
}

static void resize(struct screen *screen, size_t size)
{
    screen_set_size(screen, sizes[size].width, sizes[size].height);
    assert_true(screen_wait_until_idle(screen));
}

static void one_trace(struct arena *arena)
{
    for (size_t size = 0; size < COUNT_OF(sizes); size++) {
        struct screen *screen =
            screen_start(arena, (struct screen_options){WORDS(EAGER, "--view", "ops.flame"), .width = sizes[size].width,
                                                        .height = sizes[size].height});
        assert_sized_screen(arena, screen, size, "whole");
        screen_press(screen, "j l j Enter j l");
        assert_sized_screen(arena, screen, size, "zoomed");
        screen_press(screen, "0 g");
        screen_type(screen, "/flash\r");
        assert_sized_screen(arena, screen, size, "searched");
        screen_press(screen, "0 g Esc H");
        assert_sized_screen(arena, screen, size, "host");
    }
}

/* The line of the rule under the graph, which names the cursor's frame. */
static void assert_cursor_on(struct arena *arena, struct screen *screen, const char *name)
{
    assert_shows(screen, arena_format(arena, "\n ─ %s ─", name));
}

static void two_traces_read_without_colour(struct arena *arena)
{
    struct screen *screen = screen_start(
        arena, (struct screen_options){WORDS(EAGER, COMPILED, "--view", "ops.flame"), WORDS("NO_COLOR=1")});
    assert_sized_screen(arena, screen, 0, "difference");
    resize(screen, 1);
    screen_press(screen, "x }");
    assert_sized_screen(arena, screen, 1, "difference");
}

static void a_difference_is_red_or_green(struct arena *arena)
{
    enum { RED, GREEN, ROOT_LINE = 4 };
    struct screen *screen = SCREEN_OPEN(arena, "samples/xla/softmax-unfused.xplane.pb",
                                        "samples/xla/softmax-fused.xplane.pb", "--view", "ops.flame");
    screen_press(screen, "j");
    assert_shows(screen, "\n ▼all");
    const struct screen_colors faster = screen_colors_at(screen, 2, ROOT_LINE);
    assert_true(faster.background[GREEN] > faster.background[RED]);
    screen_type(screen, "6X:view ops.flame\rj");
    assert_shows(screen, "\n ▲all");
    const struct screen_colors slower = screen_colors_at(screen, 2, ROOT_LINE);
    assert_true(slower.background[RED] > slower.background[GREEN]);
}

static void the_place_outlasts_a_search_a_filter_and_the_other_time(struct arena *arena)
{
    struct screen *screen = SCREEN_OPEN(arena, EAGER, "--view", "ops.flame");
    screen_press(screen, "j l j Enter j Enter j");
    assert_cursor_on(arena, screen, "Linear × 2");
    const char *zoomed = screen_text(screen);
    screen_type(screen, "/AllReduce");
    assert_cursor_on(arena, screen, "nccl AllReduce");
    screen_press(screen, "Esc Ctrl-L");
    assert_string_equal(screen_text(screen), zoomed);
    screen_press(screen, "Esc");
    assert_shows(screen, " all ▸ Transformer_0 ▸\n");
    screen_type(screen, "fclass=gemm\r");
    assert_cursor_on(arena, screen, "Linear × 2");
    assert_hides(screen, "RMSNorm");
    screen_press(screen, "F H");
    assert_shows(screen, "host time by module");
    assert_cursor_on(arena, screen, "Linear × 2");
    screen_press(screen, "H G Enter");
    assert_shows(screen, "flame ▸ gemm");
    screen_press(screen, "Esc b");
    assert_shows(screen, "device time by function");
    screen_type(screen, ":nest-by kernel\r");
    assert_shows(screen, "can be nested by annotation, all, module, function");
}

static void a_search_visits_each_match_and_sums_them_once(struct arena *arena)
{
    struct screen *screen = SCREEN_OPEN(arena, EAGER, "--view", "ops.flame");
    screen_type(screen, "/^.backward|Transformer\r");
    assert_shows(screen, "Match 1 of 3; together they take 303 ms");
    screen_press(screen, "n");
    assert_cursor_on(arena, screen, "Transformer_0");
    screen_press(screen, "N N");
    assert_shows(screen, "Match 3 of 3");
    screen_type(screen, "/no such frame\r");
    assert_shows(screen, "No match");
}

static void the_view_and_the_command_write_the_same_stacks(struct arena *arena)
{
    const char *directory = harness_directory(arena);
    const char *path = arena_format(arena, "%s/stacks.folded", directory);
    struct screen *screen = SCREEN_OPEN(arena, SMALL, "--view", "ops.flame");
    screen_type(screen, arena_format(arena, "e%s\r", path));
    const char *folded = RUN_PROGRAM(arena, "export", SMALL, "--format", "folded").output;
    assert_contains(folded, ";");
    assert_true(bytes_is(harness_read_file(arena, path), folded));
    screen_type(screen, arena_format(arena, "e%s/stacks.csv\r", directory));
    assert_true(bytes_is(harness_read_file(arena, arena_format(arena, "%s/stacks.csv", directory)),
                         RUN_PROGRAM(arena, "ops", SMALL, "--view", "flame", "--format", "csv").output));
}

static void random_keys_never_end_the_view(struct arena *arena)
{
    static const char *const keys[] = {"h", "j", "j", "k", "l",  "l",    ",",     ".",         "J",         "K",
                                       "g", "G", "w", "w", "s",  "0",    "}",     "{",         "x",         "H",
                                       "b", "n", "N", "F", "\r", "\x7f", "/mm\r", "ffusion\r", "fnothing\r"};
    struct screen *screen = SCREEN_OPEN(arena, SMALL, "samples/xla/softmax-fused.xplane.pb", "--view", "ops.flame");
    uint64_t seed = 3;
    for (int32_t burst = 0; burst < 40; burst++) {
        struct buffer typed = {.arena = arena};
        for (int32_t key = 0; key < 8; key++) {
            buffer_append_text(&typed, keys[harness_random(&seed, COUNT_OF(keys))]);
        }
        screen_set_size(screen, 1 + (int)harness_random(&seed, 100), 1 + (int)harness_random(&seed, 24));
        buffer_append_text(&typed, "F:view ops.flame\r");
        assert_true(screen_type(screen, buffer_text(&typed)));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(one_trace),
        TEST(two_traces_read_without_colour),
        TEST(a_difference_is_red_or_green),
        TEST(the_place_outlasts_a_search_a_filter_and_the_other_time),
        TEST(a_search_visits_each_match_and_sums_them_once),
        TEST(the_view_and_the_command_write_the_same_stacks),
        TEST(random_keys_never_end_the_view),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
