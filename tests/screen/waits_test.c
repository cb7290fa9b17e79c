/* Following waits, the critical path in the timeline, and the what-if prompt. */
#include "tests/support/screen.h"

#define EAGER "samples/gpu/synthetic-eager.json.gz"
#define JOB "samples/gpu/synthetic-job"

/* A kernel and a wait for it, a blocking copy, a second kernel, and long after one that nothing launched. */
static const char chain[] =
    "[{'ph':'X','cat':'cuda_runtime','name':'cudaLaunchKernel','pid':9,'tid':9,'ts':0,'dur':5,'args':{'correlation':1}}"
    ","
    "{'ph':'X','cat':'kernel','name':'first','pid':0,'tid':7,'ts':10,'dur':500,'args':{'correlation':1}},"
    "{'ph':'X','cat':'cuda_runtime','name':'cudaStreamSynchronize','pid':9,'tid':9,'ts':20,'dur':495},"
    "{'ph':'X','cat':'cuda_runtime','name':'cudaMemcpy','pid':9,'tid':9,'ts':600,'dur':65,'args':{'correlation':2}},"
    "{'ph':'X','cat':'gpu_memcpy','name':'Memcpy DtoH (Device -> Pageable)','pid':0,'tid':7,'ts':610,'dur':50,"
    "'args':{'correlation':2}},"
    "{'ph':'X','cat':'cuda_runtime','name':'cudaLaunchKernel','pid':9,'tid':9,'ts':700,'dur':5,'args':{'correlation':3}"
    "},"
    "{'ph':'X','cat':'kernel','name':'second','pid':0,'tid':7,'ts':710,'dur':100,'args':{'correlation':3}},"
    "{'ph':'X','cat':'kernel','name':'ncclDevKernel_AllReduce','pid':0,'tid':7,'ts':2000,'dur':50}]";

static const char *write_chain(struct arena *arena)
{
    char *text = arena_copy(arena, bytes_of(chain));
    for (char *quote = text; (quote = strchr(quote, '\''));) {
        *quote = '"';
    }
    return harness_write_file(arena, harness_directory(arena), "chain.json", bytes_of(text));
}

static void a_chain_of_waits_is_followed_and_retraced(struct arena *arena)
{
    static const char *const stops[] = {"\n second · ",
                                        "launched   second",
                                        "the host last waited here, 35.0 µs before",
                                        "waited for cudaMemcpy (its launch)",
                                        "\n cudaMemcpy · ",
                                        "waited for first (the host was blocked; inferred)",
                                        "\n first · ",
                                        "launched   first"};
    struct screen *screen = SCREEN_OPEN(arena, write_chain(arena));
    screen_type(screen, "2/second\r\f");
    const char *start = screen_text(screen);
    for (size_t stop = 0; stop < COUNT_OF(stops); stop++) {
        assert_shows(screen, stops[stop]);
        screen_press(screen, "(");
    }
    assert_shows(screen, "The chain ends");
    screen_press(screen, ")");
    assert_shows(screen, "\n first · ");
    screen_press(screen, ") ) ) ) ) )");
    assert_string_equal(screen_text(screen), start);
    screen_press(screen, ")");
    assert_shows(screen, "No wait was followed");
}

static void a_collective_leads_to_the_rank_that_came_last(struct arena *arena)
{
    struct screen *screen = SCREEN_OPEN(arena, JOB, "--filter", "rank=0 class=collective", "--view", "kernels");
    screen_press(screen, "t");
    assert_shows(screen, "came last");
    screen_press(screen, "(");
    assert_screen(screen, "waited-for-a-rank");
    screen_press(screen, "4 (");
    assert_hides(screen, "came last");
    assert_shows(screen, ") return");
}

static void the_path_shows_in_the_timeline(struct arena *arena)
{
    struct screen *screen = SCREEN_OPEN(arena, EAGER, "--view", "path");
    screen_press(screen, "Enter");
    assert_screen(screen, "path-highlight");
    screen_press(screen, "!");
    assert_hides(screen, "\n path ");
    screen_press(screen, "! 0");
    assert_shows(screen, "not all of this was replayed");
    screen_type(screen, "fstep=4\r");
    assert_shows(screen, "░ host ░");

    screen = screen_start(arena, (struct screen_options){.arguments = WORDS("--ascii", "--keys", "emacs", JOB),
                                                         .environment = WORDS("NO_COLOR=1"),
                                                         .width = 200,
                                                         .height = 50});
    screen_press(screen, "Alt-!");
    assert_screen(screen, "wide-path-highlight");
}

static void a_what_if_starts_from_the_row(struct arena *arena)
{
    static const char *const starts[][2] = {
        {"G", "0.5:name="},
        {"V", "0.5:name=\"gemm bf16 128x256x64\"\n"},
        {"4", "0.5:name=\"gemm bf16 128x256x64\"\n"},
        {"b", "0.5:class=gemm\n"},
        {"3", "0.5:op=aten::mm\n"},
        {"b j", "0.5:row=\"aten::mm ["},
        {"4 Enter Enter Enter", "This is one call"},
        {"t", " dur="},
        {"5", "what if: 0.5:\n"},
    };
    struct screen *screen = SCREEN_OPEN(arena, EAGER);
    for (size_t start = 0; start < COUNT_OF(starts); start++) {
        screen_press(screen, starts[start][0]);
        screen_press(screen, "W");
        assert_shows(screen, starts[start][1]);
        screen_press(screen, start + 1 < COUNT_OF(starts) ? "Enter" : "Ctrl-G");
        if (start + 1 < COUNT_OF(starts)) {
            assert_shows(screen, "A step would take ~");
            screen_press(screen, "q");
        }
    }
}

static void an_answer_can_be_built_on_and_exported(struct arena *arena)
{
    struct screen *screen =
        screen_start(arena, (struct screen_options){.arguments = WORDS(EAGER), .width = 200, .height = 50});
    screen_type(screen, ":what-if 0.5:class=gemm; no-wait aten::item\r");
    screen_press(screen, "W");
    assert_screen(screen, "wide-what-if");
    const char *path = arena_format(arena, "%s/answer.json", harness_directory(arena));
    screen_type(screen, arena_format(arena, "\re%s\r", path));
    const char *json = arena_copy(arena, harness_read_file(arena, path));
    assert_contains(json, "\"predicted_step_ns\"");
    assert_contains(json, "aten::item");
    screen_press(screen, "q q W Up");
    assert_shows(screen, "what if: 0.5:class=gemm; no-wait aten::item; 0.5:name=");
}

static void the_estimate_and_its_warning_fit_a_small_screen(struct arena *arena)
{
    struct screen *screen = SCREEN_OPEN(arena, write_chain(arena));
    screen_type(screen, ":what-if 0:first; 0.5:second; no-wait cudaMemcpy\r");
    assert_shows(screen, "Warning: ");
    assert_screen(screen, "what-if");
    screen_press(screen, "q V W");
    assert_shows(screen, "nothing that a replay can change");
}

static void a_mistake_stays_in_the_prompt(struct arena *arena)
{
    static const char *const mistakes[][2] = {
        {"0.5:nosuch", "no device work or host event matches 'nosuch'"},
        {"0.5:class=gem", "did you mean 'gemm'"},
        {"class=gemm", "it takes a factor"},
        {"no-wait", "say which events"},
        {"0:row=\"other\"", "is not the row under the cursor"},
    };
    struct screen *screen = SCREEN_OPEN(arena, EAGER);
    screen_press(screen, "W");
    for (size_t each = 0; each < COUNT_OF(mistakes); each++) {
        screen_type(screen, arena_format(arena, "\025%s\r", mistakes[each][0]));
        assert_shows(screen, mistakes[each][1]);
        assert_shows(screen, arena_format(arena, "what if: %s\n", mistakes[each][0]));
    }
    screen = SCREEN_OPEN(arena, "tests/data/torch/snapshot-no-history.pickle");
    screen_press(screen, "W");
    assert_shows(screen, "nothing to replay");
    screen_press(screen, "!");
    assert_shows(screen, "There is no critical path");
}

static void an_older_keymap_keeps_the_keys_that_it_binds(struct arena *arena)
{
    const char *keys = harness_write_file(arena, harness_directory(arena), "keys",
                                          BYTES("bind global W view ops\nbind global ( view memory\n"
                                                "bind axis ! view kernels\n"));
    struct screen *screen = SCREEN_OPEN(arena, EAGER, "--keys", keys);
    screen_press(screen, "2 W");
    assert_shows(screen, "[3 Ops]");
    screen_press(screen, "2 (");
    assert_shows(screen, "[5 Memory]");
    screen_press(screen, "2 !");
    assert_shows(screen, "[4 Kernels]");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_chain_of_waits_is_followed_and_retraced),
        TEST(a_collective_leads_to_the_rank_that_came_last),
        TEST(the_path_shows_in_the_timeline),
        TEST(a_what_if_starts_from_the_row),
        TEST(an_answer_can_be_built_on_and_exported),
        TEST(the_estimate_and_its_warning_fit_a_small_screen),
        TEST(a_mistake_stays_in_the_prompt),
        TEST(an_older_keymap_keeps_the_keys_that_it_binds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
