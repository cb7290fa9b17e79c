/* What holds for any trace, tried on seeded random ones and on the samples. */
#include "analysis/analysis.h"
#include "tests/robust/common.h"
#include "tests/support/exercise.h"
#include "tests/support/harness.h"
#include "tests/support/packing.h"
#include "tests/support/reports.h"
#include "wire/protobuf.h"

#include <inttypes.h>

/* A synthetic PyTorch run. No two of its events start together, as a tie is settled by the order in the file. */
struct recording {
    struct arena *arena;
    uint64_t seed;
    text_vector events; /* a ~ marks where white space may go */
    int64_t now;
    int64_t stream_free[2];
    int64_t launches;
    int64_t memory_bytes;
    int64_t covered_ns; /* by the outermost ops */
    int64_t kernel_ns;
};

static int64_t draw(struct recording *recording, int64_t bound)
{
    return (int64_t)harness_random(&recording->seed, (uint64_t)bound);
}

static int64_t tick(struct recording *recording)
{
    return recording->now += 1 + draw(recording, 5000);
}

static const char *microseconds(struct recording *recording, int64_t ns)
{
    return arena_format(recording->arena, "%" PRId64 ".%03" PRId64, ns / 1000, ns % 1000);
}

static void add_event(struct recording *recording, const char *head, int64_t thread, struct time_range range,
                      const char *arguments)
{
    const char *event = arena_format(recording->arena,
                                     "{~%s,~\"pid\":~%d~,\"tid\":%" PRId64 ",\"ts\"~:~%s,\"dur\":%s~,\"args\":~{%s}~}",
                                     head, thread == 1 ? 900 : 0, thread, microseconds(recording, range.start),
                                     microseconds(recording, range_length(range)), arguments);
    VECTOR_PUSH(recording->arena, &recording->events, event);
}

static const char *slice_head(struct recording *recording, const char *category, const char *name)
{
    return arena_format(recording->arena, "\"ph\":\"X\",\"cat\":\"%s\"~,~\"name\":\"%s\"", category, name);
}

static void record_launch(struct recording *recording)
{
    static const char *const names[] = {"sgemm_128x64", "void add<float>(float*)", "ncclKernel_AllReduce",
                                        "k \\\"\\u00e9\\\\"};
    const int64_t stream = draw(recording, 2);
    const char *link = arena_format(recording->arena, "\"correlation\":~%" PRId64, ++recording->launches);
    const int64_t called = tick(recording);
    add_event(recording, slice_head(recording, "cuda_runtime", "cudaLaunchKernel"), 1,
              (struct time_range){called, tick(recording)}, link);
    const int64_t start = max_i64(recording->now, recording->stream_free[stream]) + 1;
    const int64_t duration = 1 + draw(recording, 30000);
    recording->stream_free[stream] = start + duration;
    recording->kernel_ns += duration;
    add_event(
        recording, slice_head(recording, "kernel", names[draw(recording, COUNT_OF(names))]), 7 + stream,
        (struct time_range){start, start + duration},
        arena_format(recording->arena, "%s,\"device\":0,\"stream\":%" PRId64 ",\"grid\":[~4~,~2,1]", link, 7 + stream));
}

static void record_allocation(struct recording *recording)
{
    const int64_t bytes = 512 * (1 + draw(recording, 100));
    const int64_t time = tick(recording);
    recording->memory_bytes += bytes;
    add_event(recording, "\"ph\":\"i\",\"cat\":\"cpu_instant_event\",\"name\":\"[memory]\"", 1,
              (struct time_range){time, time},
              arena_format(recording->arena,
                           "\"Device Type\":1,\"Device Id\":0,\"Addr\":%" PRId64 ",\"Bytes\":%" PRId64
                           ",\"Total Allocated\":%" PRId64,
                           recording->memory_bytes, bytes, recording->memory_bytes));
}

/* Returns its duration. */
static int64_t record_op(struct recording *recording, int32_t depth)
{
    static const char *const names[] = {"aten::mm", "aten::add", "aten::linear", "aten::copy_"};
    const int64_t start = tick(recording);
    for (int64_t left = 1 + draw(recording, 3); left > 0; left--) {
        const int64_t choice = draw(recording, 5);
        if (choice < 2 && depth < 4) {
            record_op(recording, depth + 1);
        } else if (choice == 2) {
            record_allocation(recording);
        } else {
            record_launch(recording);
        }
    }
    add_event(recording, slice_head(recording, "cpu_op", names[draw(recording, COUNT_OF(names))]), 1,
              (struct time_range){start, tick(recording)},
              "\"Input Dims\":~[[64,~64],~[64,64]],\"Input type\":[\"float\",\"float\"]");
    return recording->now - start;
}

static struct recording record(struct arena *arena, uint64_t seed)
{
    struct recording recording = {.arena = arena, .seed = seed, .now = INT64_C(1700000000000000000)};
    for (int64_t step = draw(&recording, 3); step < 3; step++) {
        const int64_t start = tick(&recording);
        record_launch(&recording);
        for (int64_t left = 1 + draw(&recording, 4); left > 0; left--) {
            recording.covered_ns += record_op(&recording, 0);
        }
        add_event(&recording,
                  slice_head(&recording, "user_annotation", arena_format(arena, "ProfilerStep#%" PRId64, step)), 1,
                  (struct time_range){start, tick(&recording)}, "");
    }
    return recording;
}

/* Each mark becomes up to `most_blanks` blanks of any kind. */
static struct bytes file_of(struct recording *recording, int64_t most_blanks)
{
    struct buffer marked = {.arena = recording->arena};
    for (size_t index = 0; index < recording->events.count; index++) {
        buffer_format(&marked, "%s~%s~", index ? "," : "~{\"schemaVersion\":1,~\"traceEvents\"~:~[",
                      recording->events.items[index]);
    }
    buffer_append_text(&marked, "]~}~");
    struct buffer file = {.arena = recording->arena};
    for (size_t at = 0; at < marked.size; at++) {
        if (marked.data[at] != '~') {
            buffer_append_char(&file, marked.data[at]);
            continue;
        }
        for (int64_t left = draw(recording, most_blanks + 1); left > 0; left--) {
            buffer_append_char(&file, " \t\r\n"[left % 4]);
        }
    }
    return buffer_bytes(&file);
}

static void shuffle(struct recording *recording)
{
    for (size_t count = recording->events.count; count > 1; count--) {
        const char **chosen = &recording->events.items[draw(recording, (int64_t)count)];
        const char *last = recording->events.items[count - 1];
        recording->events.items[count - 1] = *chosen;
        *chosen = last;
    }
}

static const char *answer(struct arena *arena, const struct analysis *analysis, const struct scope *scope)
{
    const struct report *report = analysis->run(arena, scope, &(struct analysis_options){0});
    return exercise_write_report(arena, report, &(struct output_options){.format = OUTPUT_JSON}).data;
}

static void assert_same_answers(struct arena *arena, const struct scope *expected, struct bytes input, const char *what)
{
    static const struct analysis *const analyses[] = {
        &kernels_analysis,  &ops_analysis,         &call_tree_analysis,     &flame_analysis,
        &roofline_analysis, &steps_analysis,       &gaps_analysis,          &ranks_analysis,
        &memory_analysis,   &live_memory_analysis, &static_memory_analysis,
    };
    const struct scope *scope = open_whole(arena, input);
    assert_int_equal(scope->trace->warning_count, expected->trace->warning_count);
    assert_int_equal(scope->trace->slice_count, expected->trace->slice_count);
    for (size_t index = 0; index < COUNT_OF(analyses); index++) {
        const char *before = answer(arena, analyses[index], expected);
        const char *after = answer(arena, analyses[index], scope);
        size_t same = 0;
        while (before[same] && before[same] == after[same]) {
            same++;
        }
        if (before[same] != after[same]) {
            same -= min_size(same, 80);
            fail_msg("%s, analysis %zu:\n%.200s\nbecame\n%.200s", what, index, before + same, after + same);
        }
    }
}

static void order_and_white_space_change_no_result(struct arena *parent)
{
    for (int64_t seed = 0; seed < effort(12, 1500); seed++) {
        struct arena *arena = arena_create(parent);
        const char *what = arena_format(arena, "seed %" PRId64, seed);
        struct recording recording = record(arena, (uint64_t)seed);
        const struct scope *expected = open_whole(arena, file_of(&recording, 0));
        assert_int_equal(expected->trace->warning_count, 0);
        shuffle(&recording);
        assert_same_answers(arena, expected, file_of(&recording, 3), what);
        arena_destroy(arena);
    }
}

/* Megabytes of blanks put the ends of the readers' buffers at random places, and gzip members end anywhere. */
static void buffer_boundaries_change_no_result(struct arena *parent)
{
    for (int64_t seed = 0; seed < effort(4, 300); seed++) {
        struct arena *arena = arena_create(parent);
        const char *what = arena_format(arena, "seed %" PRId64, seed);
        struct recording recording = record(arena, (uint64_t)seed);
        const struct bytes file = file_of(&recording, 0);
        const struct scope *expected = open_whole(arena, file);
        assert_same_answers(arena, expected, file_of(&recording, 400000 / (int64_t)recording.events.count), what);

        struct buffer members = {.arena = arena};
        for (struct bytes rest = file; rest.size > 0;) {
            const struct bytes part = {rest.data, min_size(rest.size, (size_t)draw(&recording, 2000))};
            buffer_append(&members, seed % 2 ? packing_gzip(arena, part) : packing_zstd(arena, part));
            rest = bytes_after(rest, part.size);
        }
        assert_same_answers(arena, expected, buffer_bytes(&members), what);
        arena_destroy(arena);
    }
}

static double column_sum(struct arena *arena, const struct analysis *analysis, const struct scope *scope,
                         const char *column)
{
    return reports_sum_of_known(report_main_table(analysis->run(arena, scope, &(struct analysis_options){0})), column);
}

static void self_times_sum_to_the_covered_time(struct arena *parent)
{
    for (int64_t seed = 0; seed < effort(40, 5000); seed++) {
        struct arena *arena = arena_create(parent);
        struct recording recording = record(arena, (uint64_t)seed);
        const struct scope *scope = open_whole(arena, file_of(&recording, 0));
        assert_int_equal(column_sum(arena, &kernels_analysis, scope, "total"), recording.kernel_ns);
        assert_int_equal(column_sum(arena, &ops_analysis, scope, "device_self"), recording.kernel_ns);
        assert_int_equal(column_sum(arena, &ops_analysis, scope, "host_self"), recording.covered_ns);
        arena_destroy(arena);
    }
}

static text_vector recordings(struct arena *arena)
{
    return files_matching(arena, effort(false, true) ? "{samples/*/*.{pb,gz},tests/data/*/*,tests/data/*/*/*.csv}"
                                                     : "{samples/xla/s*-fused*,tests/data/*/*}");
}

static void an_export_reopens_with_the_same_answers(struct arena *parent)
{
    const text_vector files = recordings(parent);
    for (size_t index = 0; index < files.count + (size_t)effort(5, 500); index++) {
        struct arena *arena = arena_create(parent);
        struct recording recording = record(arena, index);
        const bool is_file = index < files.count;
        struct error refusal;
        const struct scope *scope = try_to_open(
            arena, is_file ? harness_read_file(arena, files.items[index]) : file_of(&recording, 0), &refusal);
        assert_true(scope || is_file);
        if (scope) {
            assert_same_answers(arena, scope, exercise_write_trace(arena, scope),
                                is_file ? files.items[index] : "random");
        }
        arena_destroy(arena);
    }
}

static bool is_whole_message(struct bytes bytes)
{
    struct protobuf cursor = protobuf_open(bytes);
    for (struct protobuf_field field; protobuf_next(&cursor, &field);) {
    }
    return !cursor.damaged;
}

/* Some formats have no end marker, so that a cut between records does not show. */
static bool can_tell(const char *path, struct bytes part)
{
    const struct bytes name = bytes_of(path);
    if (bytes_ends_with(name, ".pb") || bytes_ends_with(name, ".pftrace")) {
        return !is_whole_message(part);
    }
    if (bytes_ends_with(name, ".csv")) {
        /* A last line may lack its end, so a cut in the last column need not show either. */
        const char *rest = part.data + part.size;
        return !bytes_ends_with(part, "\n") && !bytes_ends_with(part, "\r") &&
               strcspn(rest, ",;") < strcspn(rest, "\n");
    }
    if (bytes_ends_with(name, ".log") || bytes_ends_with(name, "-assignment.txt")) {
        return !bytes_ends_with(name, ".log") && !bytes_ends_with(part, "\n");
    }
    if (bytes_starts_with(part, "[")) {
        return !bytes_ends_with(bytes_trim(part), "}") && !bytes_ends_with(bytes_trim(part), "},");
    }
    return !bytes_ends_with(name, ".ncu-rep");
}

static void check_cut(struct arena *arena, const char *path, const struct scope *whole, struct bytes part)
{
    struct error refusal;
    const struct scope *scope = try_to_open(arena, part, &refusal);
    if (!scope) {
        assert_int_equal(refusal.code, ERROR_INPUT);
        return;
    }
    bool warns = false;
    for (uint32_t index = 0; index < scope->trace->warning_count; index++) {
        const char *code = scope->trace->warnings[index].code;
        warns |= strstr(code, "cut") || strstr(code, "damaged");
    }
    if (!warns && can_tell(path, part) &&
        !bytes_equal(exercise_write_trace(arena, scope), exercise_write_trace(arena, whole))) {
        fail_msg("the first %zu bytes of %s pass for whole", part.size, path);
    }
}

static void a_cut_file_is_never_passed_off_as_whole(struct arena *parent)
{
    const text_vector files = recordings(parent);
    uint64_t seed = 1;
    for (size_t index = 0; index < files.count; index++) {
        const struct bytes file = harness_read_file(parent, files.items[index]);
        struct error refusal;
        const struct scope *whole = try_to_open(parent, file, &refusal);
        const size_t stride = 1 + file.size / (size_t)effort(12, file.size < 5000 ? 5000 : 300);
        for (size_t size = harness_random(&seed, stride); whole && size < file.size; size += stride) {
            struct arena *arena = arena_create(parent);
            check_cut(arena, files.items[index], whole, (struct bytes){file.data, size});
            arena_destroy(arena);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(order_and_white_space_change_no_result),  TEST(buffer_boundaries_change_no_result),
        TEST(self_times_sum_to_the_covered_time),      TEST(an_export_reopens_with_the_same_answers),
        TEST(a_cut_file_is_never_passed_off_as_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
