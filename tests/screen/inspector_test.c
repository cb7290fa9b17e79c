/* The timeline's inspector, its row of layers or annotations, and where it opens. */
#include "base/units.h"
#include "tests/support/program.h"
#include "tests/support/screen.h"

#define EAGER "samples/gpu/synthetic-eager.json.gz"
#define COMPILED "samples/gpu/synthetic-compiled.json.gz"

/* Compares the screen at 80×24 and at 200×50, and goes back to the first. */
static void assert_both_sizes(struct arena *arena, struct screen *screen, const char *name)
{
    assert_screen(screen, arena_format(arena, "inspector-%s", name));
    screen_set_size(screen, 200, 50);
    screen_wait_until_idle(screen);
    assert_screen(screen, arena_format(arena, "wide-inspector-%s", name));
    screen_set_size(screen, 80, 24);
    screen_wait_until_idle(screen);
}

static const char *write_trace(struct arena *arena, struct buffer *events)
{
    events->size--; /* the last comma */
    char *text = arena_format(arena, "[%s]", buffer_text(events));
    for (char *quote = text; (quote = strchr(quote, '\''));) {
        *quote = '"';
    }
    return harness_write_file(arena, harness_directory(arena), "synthetic.json", bytes_of(text));
}

static void add_kernel(struct buffer *events, const char *name, int number, int start_us, int duration_us)
{
    buffer_format(events,
                  "{'ph':'X','cat':'kernel','name':'%s','pid':0,'tid':7,'ts':%d,'dur':%d,'args':{'correlation':%d}},",
                  name, start_us, duration_us, number);
}

static void each_state_has_its_list(struct arena *arena)
{
    struct screen *screen = SCREEN_OPEN(arena, EAGER, "--view", "timeline");
    assert_both_sizes(arena, screen, "opening");
    screen_type(screen, ":goto 80ms\r");
    assert_shows(screen, "this cell");
    assert_both_sizes(arena, screen, "cell");
    screen_press(screen, "J Enter");
    assert_both_sizes(arena, screen, "event");
    screen_press(screen, "s s k");
    assert_both_sizes(arena, screen, "layers");
    screen_press(screen, "m l l l J");
    assert_both_sizes(arena, screen, "selection");
    screen_press(screen, "Esc Esc");
    screen_type(screen, "/^Transformer_0\r");
    assert_both_sizes(arena, screen, "launched");

    assert_both_sizes(arena, SCREEN_OPEN(arena, EAGER, COMPILED, "--view", "compare.timelines"), "compare");
}

static void enter_goes_to_the_event_of_a_row(struct arena *arena)
{
    struct screen *screen = SCREEN_OPEN(arena, EAGER, "--view", "timeline");
    const char *start = screen_text(screen);
    screen_press(screen, "J Enter");
    assert_shows(screen, "\n aten::_fused_adamw_ · ");
    screen_press(screen, ") J J Enter");
    assert_shows(screen, "\n nccl AllReduce · ");
    screen_press(screen, ") J J J Enter");
    assert_shows(screen, "\n cudaLaunchKernel · ");
    screen_press(screen, ") J Esc");
    assert_string_equal(screen_text(screen), start);

    screen_press(screen, "k");
    const char *on_band = screen_text(screen);
    screen_press(screen, "Enter");
    assert_shows(screen, "\n foreach FusedAdamMath bf16 · ");
    screen_press(screen, ")");
    assert_string_equal(screen_text(screen), on_band);
    screen_press(screen, "J h");
    assert_hides(screen, "go to this event");
}

/* Enter makes the selection the range, and the command that reopens the view spells that out. */
static void a_selection_sums_as_the_kernels_report_does(struct arena *arena)
{
    struct screen *screen =
        screen_start(arena, (struct screen_options){WORDS(EAGER, "--view", "timeline", "--filter", "!copy"),
                                                    .width = 200, .height = 70});
    screen_type(screen, "mhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhh");
    const char *list = strstr(screen_text(screen), "selection");
    list = arena_copy(arena, (struct bytes){list, (size_t)(strstr(list, "in view") - list)});
    screen_press(screen, "Enter P");
    screen_take_output(screen);
    screen_type(screen, "Q");
    const char *range = strstr(screen_take_output(screen), "--range ");
    assert_non_null(range);
    range += strlen("--range ");
    const cJSON *report = RUN_PROGRAM_JSON(arena, "kernels", EAGER, "--filter", "!copy", "--range",
                                           arena_copy(arena, (struct bytes){range, strcspn(range, " \r\n")}));
    const cJSON *row;
    int64_t count = 0;
    cJSON_ArrayForEach(row, json_at(report, "rows"))
    {
        const char *line = strstr(list, arena_format(arena, "▉ %s  ", json_text_at(row, "short_name")));
        assert_non_null(line);
        line = arena_copy(arena, (struct bytes){line, strcspn(line, "\n")});
        assert_contains(line, arena_format(arena, " %.0f× ", json_number_at(row, "count")));
        assert_contains(line,
                        arena_format(arena, " %s  ", format_duration((int64_t)json_number_at(row, "total_ns")).text));
        count += (int64_t)json_number_at(row, "count");
    }
    assert_true(count > 50);
    assert_contains(list, arena_format(arena, ", %d kernels", (int)count));
}

static void annotations_and_dependent_launches_each_take_one_row(struct arena *arena)
{
    struct buffer events = {.arena = arena};
    for (int number = 0; number < 6; number++) {
        if (number % 3 == 0) {
            buffer_format(&events, "{'ph':'X','cat':'user_annotation','name':'%s','pid':9,'tid':9,'ts':%d,'dur':28},",
                          number ? "solve" : "assemble", 10 * number);
        }
        buffer_format(&events,
                      "{'ph':'X','cat':'cuda_runtime','name':'cudaLaunchKernel','pid':9,'tid':9,'ts':%d,'dur':5,"
                      "'args':{'correlation':%d}},",
                      10 * number + 1, number + 1);
        add_kernel(&events, arena_format(arena, "stage%c", 'A' + number), number + 1, 40 + 30 * number, 33);
    }
    struct screen *screen = SCREEN_OPEN(arena, write_trace(arena, &events), "--view", "timeline");
    screen_press(screen, "k");
    assert_both_sizes(arena, screen, "annotations");
}

static void a_list_that_is_too_large_is_summed_on_request(struct arena *arena)
{
    struct buffer events = {.arena = arena};
    for (int number = 1; number <= 21000; number++) {
        add_kernel(&events, arena_format(arena, "k%d", number), number, 2 * number, 1);
    }
    struct screen *screen = SCREEN_OPEN(arena, write_trace(arena, &events), "--view", "timeline");
    screen_type(screen, "m:goto 41998us\r");
    assert_both_sizes(arena, screen, "pending");
    screen_press(screen, "J");
    assert_hides(screen, "Not summed");
    assert_shows(screen, "▉ k1 ");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(each_state_has_its_list),
        TEST(enter_goes_to_the_event_of_a_row),
        TEST(a_selection_sums_as_the_kernels_report_does),
        TEST(annotations_and_dependent_launches_each_take_one_row),
        TEST(a_list_that_is_too_large_is_summed_on_request),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
