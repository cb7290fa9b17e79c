/* The budget refuses each request in turn. Under AddressSanitizer every allocation is a request. */
#include "formats/open.h"
#include "tests/robust/common.h"
#include "tests/support/exercise.h"
#include "tests/support/packing.h"
#include "tests/support/program.h"
#include "tests/support/screen.h"

#include <dirent.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/wait.h>

#define GPU_TRACE "tests/screen/synthetic-gpu.json"

struct attempt {
    struct arena *arena;
    const char *path;
    const struct scope *scope;
    size_t task;
    uint64_t variation;
};

static size_t open_descriptors(void)
{
    size_t count = 0;
    DIR *directory = opendir("/proc/self/fd");
    while (readdir(directory)) {
        count++;
    }
    closedir(directory);
    return count;
}

/* Returns the requests that were made. */
static int64_t attempt_failing_at(job_work *work, struct attempt attempt, int64_t request, enum error_code *outcome)
{
    struct budget budget = {0};
    attempt.arena = arena_create_root(&budget);
    const int64_t before = budget.requests;
    budget.failing_request = request ? before + request : 0;
    struct error error;
    *outcome = job_run(&(struct job){0}, work, &attempt, &error) ? ERROR_NONE : error.code;
    arena_destroy(attempt.arena);
    assert_int_equal(budget.used_bytes, 0);
    if (request && budget.requests >= budget.failing_request) {
        if (*outcome != ERROR_MEMORY) {
            fail_msg("%s, task %zu, request %" PRId64 ": %s", attempt.path, attempt.task, request,
                     *outcome ? error.message : "no failure");
        }
        assert_contains(error.message, "--max-memory");
    }
    return budget.requests - before;
}

static void fail_in_turn(job_work *work, struct attempt attempt, uint64_t *seed)
{
    const size_t descriptors = open_descriptors();
    enum error_code outcome;
    const int64_t requests = attempt_failing_at(work, attempt, 0, &outcome);
    assert_true(outcome == ERROR_NONE || (outcome == ERROR_INPUT && !attempt.scope));
    const int64_t stride = 1 + requests / effort(8, INT64_MAX);
    for (int64_t request = 1 + (int64_t)harness_random(seed, stride); request <= requests; request += stride) {
        attempt_failing_at(work, attempt, request, &outcome);
    }
    assert_int_equal(open_descriptors(), descriptors);
}

static void load(void *context)
{
    const struct attempt *attempt = context;
    const struct time_range range = {0, INT64_MAX};
    open_trace(attempt->arena, attempt->path, &(struct open_options){.load_range = attempt->variation ? &range : NULL});
}

static void loading_fails_cleanly(struct arena *arena)
{
    text_vector paths = files_matching(arena, "{tests/data/*/*,samples/xla/softmax-fused*," GPU_TRACE "}");
    const struct bytes text = harness_read_file(arena, GPU_TRACE);
    const char *job = harness_directory(arena);
    harness_write_file(arena, job, "rank0.json.gz", packing_gzip(arena, text));
    VECTOR_PUSH(arena, &paths, harness_write_file(arena, job, "rank1.json.zst", packing_zstd(arena, text)));
    VECTOR_PUSH(arena, &paths, job);
    VECTOR_PUSH(arena, &paths, "tests/data/amd/quotes");
    VECTOR_PUSH(arena, &paths,
                harness_write_file(arena, harness_directory(arena), "export",
                                   exercise_write_trace(arena, open_whole(arena, text))));
    uint64_t seed = 1;
    for (size_t index = 0; index < paths.count; index++) {
        fail_in_turn(load, (struct attempt){.path = paths.items[index], .variation = index % 3 == 0}, &seed);
    }
}

static void ask(void *context)
{
    const struct attempt *attempt = context;
    exercise_task(attempt->arena, attempt->task, attempt->scope, attempt->scope, attempt->variation);
}

static void every_analysis_and_writer_fails_cleanly(struct arena *arena)
{
    const text_vector paths = files_matching(
        arena, effort(false, true) ? "{" GPU_TRACE ",samples/xla/saxpy-unfused*,tests/data/*/{tpu*,snapshot*,late*}}"
                                   : GPU_TRACE);
    uint64_t seed = 1;
    for (size_t index = 0; index < paths.count; index++) {
        const struct scope *scope = open_whole(arena, harness_read_file(arena, paths.items[index]));
        for (size_t task = 0; task < exercise_task_count(); task++) {
            for (int64_t variation = 0; variation < effort(1, 4); variation++) {
                fail_in_turn(ask, (struct attempt){NULL, paths.items[index], scope, task, task + variation}, &seed);
            }
        }
    }
}

/* Goes through every pane. Returns the requests that were made. */
static int64_t view_failing_at(struct arena *parent, int64_t request)
{
    struct arena *arena = arena_create(parent);
    const char *setting = arena_format(arena, "KERNAV_FAILING_REQUEST=%" PRId64, request);
    struct screen *screen = screen_start(
        arena, (struct screen_options){.arguments = WORDS(GPU_TRACE, GPU_TRACE), .environment = WORDS(setting)});
    bool running = screen_wait_until_idle(screen);
    for (const char *key = "vv2lw}\r3\rvvv4>c\a\r5\rl6vvv?q/x\rnfadd\rSuR"; running && *key; key++) {
        running = screen_type(screen, (char[]){*key, '\0'});
    }
    /* A key whose request was refused does nothing, and so may the first of these. */
    for (int32_t tries = 0; running && tries < 3; tries++) {
        running = screen_type(screen, "\aQ");
    }
    const int status = screen_wait_for_status(screen);
    const char *output = screen_take_output(screen);
    const char *count = strstr(output, "requests: ");
    if (!WIFEXITED(status) || !count || !screen_is_restored(screen) || (status && !strstr(count, "--max-memory"))) {
        fail_msg("request %" PRId64 ": status %#x\n%s", request, status,
                 output + strlen(output) - min_size(strlen(output), 4000));
    }
    const int64_t requests = count ? strtoll(count + strlen("requests: "), NULL, 10) : 0;
    arena_destroy(arena);
    return requests;
}

static void the_viewer_goes_on_or_ends_with_a_message(struct arena *arena)
{
    setenv("KERNAV", arena_format(arena, "%s-failing", program_path()), true);
    const int64_t requests = view_failing_at(arena, 0);
    assert_true(requests > 100);
    const int64_t stride = 1 + requests / effort(8, 5000);
    for (int64_t request = stride; request <= requests; request += stride) {
        view_failing_at(arena, request);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(loading_fails_cleanly),
        TEST(every_analysis_and_writer_fails_cleanly),
        TEST(the_viewer_goes_on_or_ends_with_a_message),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
