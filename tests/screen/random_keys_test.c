/* Seeded random keys over every pane. KERNAV_RANDOM_KEYS sets how many in all, KERNAV_RANDOM_SEED the seed, and
 * KERNAV_RANDOM_TRACE names a further trace. */
#include "base/numbers.h"
#include "tests/support/screen.h"

#include <stdio.h>
#include <stdlib.h>

enum { DEFAULT_KEYS = 2400, LONGEST_BURST = 12 };

/* Nothing quits, and with no slash or tilde to type, nothing is written outside the test's directory. */
static const char keymap[] = "bind global q back\n"
                             "bind global Q none\n"
                             "bind global ; search\n"
                             "bind global e export out.csv\n"
                             "bind global E export out.html\n";

static const char plain_keys[] =
    "123456123456vvvVxtt{};nNSFFuAByeEPR?qjjjjkkgGJKhhllHL<>rcCb *Yws+-ad0[]zmopUM',.iX((()!W\t\r\r\r";

static const char *const sequences[] = {
    "\x1b[A",
    "\x1b[B",
    "\x1b[5~",
    "\x1b[6~",
    "\x1b[Z",
    "\x7f",
    "\x07",
    "\x0c",
    "\025",
    "é日",
    "\xff",
    "f\t\t",
    "f\025dur>5us\r",
    "f\025gemm|dot\r",
    "f\025nothing-has-this\r",
    ":range 1ms..2ms\r",
    ":range 5ns..6ns\r",
    ":goto 1ms\r",
    ":sort name\r",
    ";(a+)+$\r",
    "f\025total>1us\r",
    "f\025step=2\r",
    "W\r",
    "W\r",
    "W; no-wait e\r",
    ":what-if 3:e\r",
    "2!l(((",
};

static uint64_t setting(const char *name, uint64_t otherwise)
{
    const char *text = getenv(name);
    uint64_t value;
    return text && parse_u64(bytes_of(text), &value) ? value : otherwise;
}

static const char *absolute(struct arena *arena, const char *path)
{
    char *resolved = path ? realpath(path, NULL) : NULL;
    assert_true(resolved || !path);
    arena_defer(arena, free, resolved);
    return resolved;
}

static void type_at_random(struct arena *parent, const char *const paths[2], uint64_t *seed, uint64_t count)
{
    struct arena *arena = arena_create(parent);
    const char *directory = harness_directory(arena);
    const char *keys = harness_write_file(arena, directory, "keys", bytes_of(keymap));
    const char *const *arguments = WORDS("--keys", keys, absolute(arena, paths[0]), absolute(arena, paths[1]));
    struct screen *screen =
        screen_start(arena, (struct screen_options){.arguments = arguments, .directory = directory});
    struct buffer burst = {.arena = arena};
    for (uint64_t typed = 0; typed < count;) {
        burst.size = 0;
        for (uint64_t left = 1 + harness_random(seed, LONGEST_BURST); left > 0; left--, typed++) {
            if (harness_random(seed, 8) == 0) {
                buffer_append_text(&burst, sequences[harness_random(seed, COUNT_OF(sequences))]);
            } else {
                buffer_append_char(&burst, plain_keys[harness_random(seed, sizeof plain_keys - 1)]);
            }
        }
        if (harness_random(seed, 30) == 0) {
            screen_set_size(screen, 1 + (int)harness_random(seed, 240), 1 + (int)harness_random(seed, 45));
        }
        screen_take_output(screen);
        if (!screen_type(screen, buffer_text(&burst))) {
            fprintf(stderr, "%s\n", screen_take_output(screen));
            fail_msg("%s: status %#x after %zu keys", paths[0], screen_wait_for_status(screen), (size_t)typed);
        }
    }
    screen_press(screen, "Ctrl-G");
    assert_false(screen_type(screen, ":quit\r"));
    assert_int_equal(screen_wait_for_status(screen), 0);
    arena_destroy(arena);
}

static void random_keys_never_end_the_viewer(struct arena *arena)
{
    const char *const subjects[][2] = {
        {"tests/screen/synthetic-gpu.json"},
        {"samples/torch/block-eager.json.gz", "samples/torch/block-compiled.json.gz"},
        {"samples/xla/softmax-unfused.xplane.pb", "samples/xla/softmax-fused.xplane.pb"},
        {"tests/data/torch/snapshot-no-history.pickle", "tests/data/torch/garbage-bytes-in-names.json"},
        {harness_write_file(arena, harness_directory(arena), "one.json",
                            BYTES("[{\"ph\":\"X\",\"name\":\"\",\"ts\":0,\"dur\":0,\"pid\":1,\"tid\":1}]"))},
        {getenv("KERNAV_RANDOM_TRACE")},
    };
    const size_t count = COUNT_OF(subjects) - !getenv("KERNAV_RANDOM_TRACE");
    uint64_t seed = setting("KERNAV_RANDOM_SEED", 1);
    for (size_t i = 0; i < count; i++) {
        type_at_random(arena, subjects[i], &seed, setting("KERNAV_RANDOM_KEYS", DEFAULT_KEYS) / count);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {TEST(random_keys_never_end_the_viewer)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
