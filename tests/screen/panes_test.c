/* What each view shows, as a whole screen. */
#include "tests/support/screen.h"

#include <sys/stat.h>

#define GPU "tests/screen/synthetic-gpu.json"
#define UNFUSED "samples/xla/softmax-unfused.xplane.pb"
#define FUSED "samples/xla/softmax-fused.xplane.pb"

struct stop {
    const char *keys;
    const char *expected;
};

static void tour(struct screen *screen, const struct stop *stops)
{
    for (; stops->keys; stops++) {
        screen_press(screen, stops->keys);
        assert_screen(screen, stops->expected);
    }
}

static void one_trace(struct arena *arena)
{
    static const struct stop stops[] = {
        {"", "overview-summary"},
        {"v", "overview-steps"},
        {"v", "overview-gaps"},
        {"2", "timeline"},
        {"3", "ops-table"},
        {"v v v", "ops-charts"},
        {"v j", "ops-roofline"},
        {"4", "kernels"},
        {"Enter", "kernel-calls"},
        {"Enter", "slice-details"},
        {"q q c", "column-chooser"},
        {"q ?", "help"},
        {"5", "memory-over-time"},
        {"6", "compare-nothing"},
        {0},
    };
    tour(SCREEN_OPEN(arena, GPU), stops);
}

static void two_traces(struct arena *arena)
{
    static const struct stop stops[] = {
        {"", "compare-summary"},      {"v", "compare-sequence"}, {"v", "compare-differences"}, {"v", "compare-fusions"},
        {"v v", "compare-timelines"}, {"5", "memory-static"},    {"x 3", "ops-hlo"},           {0},
    };
    tour(SCREEN_OPEN(arena, UNFUSED, FUSED), stops);
}

static void a_cause_opens_on_its_kernels(struct arena *arena)
{
    struct screen *screen = SCREEN_OPEN(arena, UNFUSED, FUSED, "--cost", "1,2");
    screen_type(screen, "/fusion\r\r");
    assert_shows(screen, "summary ▸ fusion");
    assert_shows(screen, "Kernel, A → B");
    screen_type(screen, "q/Cost\r");
    assert_contains(screen_cursor_line(screen), "Cost of");
}

static void the_header_tells_traces_of_one_name_apart(struct arena *arena)
{
    const struct bytes trace = harness_read_file(arena, GPU);
    const char *directory = harness_directory(arena);
    const char *paths[2];
    for (size_t side = 0; side < 2; side++) {
        const char *run = arena_format(arena, "%s/run%zu", directory, side);
        assert_int_equal(mkdir(run, 0700), 0);
        paths[side] = harness_write_file(arena, run, "trace.json", trace);
    }
    assert_shows(SCREEN_OPEN(arena, paths[0], paths[1]), "[A run0/trace.json]  B run1/trace.json");
    const char *first = harness_write_file(arena, directory, "a-host-with-a-long-name.1111.pt.trace.json", trace);
    const char *second = harness_write_file(arena, directory, "a-host-with-a-long-name.2222.pt.trace.json", trace);
    assert_shows(SCREEN_OPEN(arena, first, second), "[A …1111.pt.trace.json]  B …2222.pt.trace.json");
}

static void the_ranks_open_on_the_straggler(struct arena *arena)
{
    struct screen *screen = SCREEN_OPEN(arena, "samples/gpu/synthetic-job", "--view", "ranks");
    const char *named = strstr(screen_text(screen), "Straggler: ") + strlen("Straggler: ");
    assert_contains(screen_cursor_line(screen), arena_copy(arena, (struct bytes){named, strlen("rank N")}));
}

static void measuring_says_how_it_ends(struct arena *arena)
{
    struct screen *screen = SCREEN_OPEN(arena, GPU, "--view", "timeline");
    screen_press(screen, "m l");
    assert_shows(screen, "Enter make this the range  Esc stop measuring");
    screen_press(screen, "Esc");
    assert_hides(screen, "make this the range");
}

static void the_header_shows_a_range_and_a_filter_whole(struct arena *arena)
{
    assert_shows(SCREEN_OPEN(arena, GPU, "--view", "kernels", "--range", "1ms..2.5ms", "--filter",
                             "class=gemm dur>10us total>1us"),
                 "range 1 ms..2.5 ms  filter class=gemm dur>10us total>1us");
}

/* Each step is far shorter than a cell, so none is running where a cell ends. */
static void short_steps_far_apart_all_show(struct arena *arena)
{
    struct buffer trace = {.arena = arena};
    for (int step = 0; step < 5; step++) {
        buffer_format(&trace, "%c{\"ph\":\"X\",\"cat\":\"user_annotation\",\"name\":\"ProfilerStep#%d\",",
                      step ? ',' : '[', step);
        buffer_format(&trace, "\"ts\":%d,\"dur\":10,\"pid\":1,\"tid\":1}", 1000003 * step);
    }
    buffer_append_char(&trace, ']');
    const char *path = harness_write_file(arena, harness_directory(arena), "steps.json", buffer_bytes(&trace));
    struct screen *screen = SCREEN_OPEN(arena, path, "--view", "timeline");
    screen_press(screen, "0");
    size_t marks = 0;
    for (const char *at = screen_text(screen); (at = strstr(at, "├")); at++) {
        marks++;
    }
    assert_int_equal(marks, 5);
}

static void a_large_terminal_shows_more(struct arena *arena)
{
    static const struct stop stops[] = {{"", "wide-summary"}, {"4", "wide-kernels"}, {0}};
    tour(screen_start(arena, (struct screen_options){.arguments = WORDS(GPU), .width = 160, .height = 40}), stops);
}

static void a_file_of_memory_opens_on_it(struct arena *arena)
{
    assert_shows(SCREEN_OPEN(arena, "tests/data/torch/snapshot-no-history.pickle"), "[5 Memory]");
}

static void a_damaged_trace_says_so_in_every_pane(struct arena *arena)
{
    struct screen *screen = SCREEN_OPEN(arena, "tests/data/torch/cut-mid-event.json", "--view", "kernels");
    assert_shows(screen, "1 warning");
    screen_press(screen, "1");
    assert_shows(screen, "cut short");
}

static void text_from_a_trace_stays_text(struct arena *arena)
{
    const char *path = harness_write_file(
        arena, harness_directory(arena), "na\x1b[2Jme.json",
        BYTES("[{\"ph\":\"X\",\"name\":\"a\\u001b[31m\\u001b]0;x\\u0007\\r\\nb\xff\",\"ts\":0,\"dur\":30,\"pid\":1,"
              "\"tid\":1},"
              "{\"ph\":\"X\",\"name\":\"日本語 e\\u0301 \\u202eabc\",\"ts\":40,\"dur\":20,\"pid\":1,\"tid\":1},"
              "{\"ph\":\"X\",\"name\":\"plain\",\"ts\":70,\"dur\":10,\"pid\":1,\"tid\":1}]"));
    struct screen *screen = SCREEN_OPEN(arena, path, "--view", "kernels");
    assert_screen(screen, "awkward-names");
    screen_press(screen, "y Enter t P 1");
    const char *output = screen_take_output(screen);
    assert_lacks(output, "\x1b]0;");
    assert_lacks(output, "\x1b[2Jme");
    assert_lacks(output, "\xe2\x80\xae");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(one_trace),
        TEST(two_traces),
        TEST(a_cause_opens_on_its_kernels),
        TEST(the_header_tells_traces_of_one_name_apart),
        TEST(the_ranks_open_on_the_straggler),
        TEST(measuring_says_how_it_ends),
        TEST(the_header_shows_a_range_and_a_filter_whole),
        TEST(short_steps_far_apart_all_show),
        TEST(a_large_terminal_shows_more),
        TEST(a_file_of_memory_opens_on_it),
        TEST(a_damaged_trace_says_so_in_every_pane),
        TEST(text_from_a_trace_stays_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
