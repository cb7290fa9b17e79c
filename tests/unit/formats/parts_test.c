/* A file that is read in small parts on several threads gives the trace, the warnings or the error that it gives in
 * one piece, whatever is wrong with it. */
#include "base/parallel.h"
#include "base/vector.h"
#include "formats/open.h"
#include "tests/support/exercise.h"
#include "tests/support/harness.h"
#include "tests/support/inspect.h"
#include "tests/support/packing.h"
#include "tests/support/proto_text.h"
#include "wire/parts.h"

enum { ROWS = 120, VARIANTS = 30 };

struct attempt {
    struct arena *arena;
    struct bytes file;
    const char *outcome;
};

static void export_file(void *context)
{
    struct attempt *attempt = context;
    const struct trace *trace = inspect_bytes(attempt->arena, attempt->file);
    attempt->outcome = exercise_write_trace(attempt->arena, scope_create(attempt->arena, trace, NULL, RANGE_ALL)).data;
}

/* The export, which has all events, arguments and warnings; or the error. */
static const char *outcome_of(struct arena *arena, struct bytes file, uint32_t threads, uint32_t divisor)
{
    struct attempt attempt = {arena, file};
    struct error error;
    parallel_set_threads(threads);
    parallel_shrink_parts(divisor);
    const bool opened = job_run(NULL, export_file, &attempt, &error);
    parallel_shrink_parts(1);
    return opened ? attempt.outcome : arena_copy(arena, bytes_of(error.message));
}

static struct bytes damaged(struct arena *arena, struct bytes file, uint64_t *seed)
{
    static const char telling[] = "\"\n\r,\0\xff\x0a\x05";
    char *copy = arena_copy(arena, file);
    for (uint64_t left = harness_random(seed, 6); left > 0; left--) {
        copy[harness_random(seed, file.size)] = harness_random(seed, 2)
                                                    ? telling[harness_random(seed, sizeof(telling) - 1)]
                                                    : (char)harness_random(seed, 256);
    }
    return (struct bytes){copy, harness_random(seed, 3) == 0 ? harness_random(seed, file.size) : file.size};
}

enum damage_baseline { IN_ONE_PIECE, IN_THE_SAME_PARTS };

/* `words` show that the sound file was read to its end. */
static void check_against(struct arena *parent, struct bytes file, const char *words, enum damage_baseline baseline)
{
    assert_contains(outcome_of(parent, file, 1, 1), words);
    uint64_t seed = file.size;
    for (uint32_t variant = 0; variant < VARIANTS; variant++) {
        struct arena *arena = arena_create(parent);
        struct bytes input = variant < 2 ? file : damaged(arena, file, &seed);
        input = variant % 10 == 1 ? packing_gzip(arena, input) : input;
        const uint32_t divisor = 128U << harness_random(&seed, 5);
        const uint32_t threads = 1 + (uint32_t)harness_random(&seed, 4);
        const uint32_t first_divisor = variant >= 2 && baseline == IN_THE_SAME_PARTS ? divisor : 1;
        if (strcmp(outcome_of(arena, input, 1, first_divisor), outcome_of(arena, input, threads, divisor)) != 0) {
            fail_msg("variant %u differs on %u threads, with parts divided by %u", variant, threads, divisor);
        }
        arena_destroy(arena);
    }
}

static void check_variants(struct arena *arena, struct bytes file, const char *words)
{
    check_against(arena, file, words, IN_ONE_PIECE);
}

static void xplane_lines_may_be_cut_anywhere(struct arena *arena)
{
    check_variants(arena, harness_read_file(arena, "samples/xla/matmul_chain-unfused.xplane.pb"), "hlo_op");
}

static void nsight_blocks_may_be_cut_anywhere(struct arena *arena)
{
    check_variants(arena, harness_read_file(arena, "tests/data/nvidia/graph-nodes-memory.nsys-rep"), "graph node id");
}

static void perfetto_packets_may_be_cut_anywhere(struct arena *arena)
{
    struct buffer text = {.arena = arena};
    buffer_append_text(&text, "1{ 10:1 13:3 12{ 1{ 1:1 2:'kernel_dispatch' } 3{ 1:1 2:'corr_id' } } } "
                              "1{ 10:1 60{ 1:5 2:'queue' } }");
    for (int row = 1; row <= ROWS; row++) {
        buffer_format(&text, " 1{ 10:1 13:2 8:%d 12{ 2{ 1:%d 2:'kernel_%d' } } 11{ 9:1 11:5 3:1 } ", 100 * row,
                      1 + row % 3, row);
        buffer_format(&text, "11{ 10:%d 4{ 1:1 4:%d } 4{ 10:'note' 6:'text' } } } 1{ 10:1 8:%d 11{ 9:2 11:5 } }",
                      1 + row % 3, -row, 100 * row + 50);
    }
    const struct bytes file = proto_from_text(arena, buffer_text(&text));
    const struct trace *trace = inspect_bytes(arena, file);
    assert_string_equal(inspect_args(arena, trace, ROWS - 1), "corr_id=-120;note=text;");
    check_variants(arena, file, "kernel_120");
    check_variants(arena, harness_read_file(arena, "tests/data/amd/compressed-packets.pftrace"), "\"ph\"");
}

static void csv_rows_may_be_cut_inside_quotes(struct arena *arena)
{
    static const char *const names[] = {"plain",           "\"with, comma\"",    "\"two\nlines\"",
                                        "\"a \"\"b\"\"\"", "\"raw \"q\", too\"", "\"like\n1,0,row,5,6\na row\""};
    static const char *const endings[] = {"", "Total,,,,\r\n,,,,\r\n,,,,\r\n,,,,\r\n,,,,\r\n,,,,\r\n,,,,\r\n,,,,\r\n"};
    for (size_t ending = 0; ending < COUNT_OF(endings); ending++) {
        struct buffer text = {.arena = arena};
        buffer_append_text(&text, "Dispatch_Id,Agent_Id,Kernel_Name,Start_Timestamp,End_Timestamp\n");
        for (size_t row = 1; row <= ROWS; row++) {
            buffer_format(&text, "%zu,0,%s,%zu,%zu%s", row, row == ROWS ? "last_kernel" : names[row % COUNT_OF(names)],
                          1000 * row, 1000 * row + 500, ending ? "\r\n" : "\n");
        }
        buffer_append_text(&text, endings[ending]);
        check_variants(arena, buffer_bytes(&text), ending ? "spreadsheet's total" : "last_kernel");
    }
}

#define NUMBERS "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 200) "

static void sqlite_tables_may_have_gaps_and_any_type(struct arena *arena)
{
    const struct bytes file = inspect_database(
        arena,
        "PRAGMA page_size = 512; CREATE TABLE StringIds (id INTEGER PRIMARY KEY, value);"
        "CREATE TABLE NVTX_EVENTS (start, end, eventType, text, globalTid);" NUMBERS
        "INSERT INTO NVTX_EVENTS (rowid, start, end, eventType, text, globalTid) "
        "SELECT i + i / 70 * 100000, CASE i % 3 WHEN 0 THEN 100 * i WHEN 1 THEN 100.0 * i ELSE '' || (100 * i) END,"
        "100 * i + 50, 59, CASE i % 5 WHEN 0 THEN 'range ' || i WHEN 1 THEN i WHEN 2 THEN i / 8.0 "
        "WHEN 3 THEN x'626c6f62' END, 1 FROM n");
    check_variants(arena, file, "range 200");
}

static void sqlite_texts_may_outgrow_a_part(struct arena *arena)
{
    const struct bytes file =
        inspect_database(arena, "CREATE TABLE StringIds (id INTEGER PRIMARY KEY, value);"
                                "CREATE TABLE NVTX_EVENTS (start, end, eventType, text, globalTid);" NUMBERS
                                "INSERT INTO NVTX_EVENTS SELECT 100 * i, 100 * i + 50, 59, "
                                "CASE WHEN i % 90 = 0 THEN hex(zeroblob(150000)) ELSE 'range ' || i END, 1 FROM n");
    const char *whole = outcome_of(arena, file, 1, 1);
    assert_contains(whole, "range 200");
    assert_true(strcmp(whole, outcome_of(arena, file, 3, 256)) == 0);
}

static void rocpd_rows_find_their_events_and_times(struct arena *arena)
{
    const struct bytes file = inspect_database(
        arena, "PRAGMA page_size = 512; CREATE TABLE rocpd_event (id INTEGER PRIMARY KEY, stack_id);"
               "CREATE TABLE rocpd_timestamp (id INTEGER PRIMARY KEY, value);"
               "CREATE TABLE rocpd_kernel_dispatch (id INTEGER PRIMARY KEY, start_id, end_id, event_id);" NUMBERS
               "INSERT INTO rocpd_event SELECT i, 7000 + i FROM n WHERE i % 11 > 0;" NUMBERS
               "INSERT INTO rocpd_timestamp SELECT i, 100 * i FROM n;" NUMBERS
               "INSERT INTO rocpd_kernel_dispatch SELECT i, 2 * i - 1, 2 * i, "
               "CASE WHEN i % 17 = 0 THEN 200 - i ELSE 2 * i END FROM n WHERE i <= 100");
    /* A search by id and a read of a range pass different rows, and so may meet different damage. */
    check_against(arena, file, "7200", IN_THE_SAME_PARTS);
}

struct countdown {
    uint32_t cut;
    uint32_t used;
};

static bool cut_until_failure(void *context, void *part, struct arena *arena)
{
    (void)arena;
    struct countdown *countdown = context;
    if (countdown->cut == 5) {
        job_fail(ERROR_INPUT, "cannot cut");
    }
    *(uint32_t *)part = countdown->cut++;
    return true;
}

static void double_part(const void *context, void *part, struct arena *arena)
{
    (void)context, (void)arena;
    *(uint32_t *)part *= 2;
}

static void use_part(void *context, void *part)
{
    struct countdown *countdown = context;
    assert_int_equal(*(uint32_t *)part, 2 * countdown->used++);
}

struct failing_read {
    struct arena *arena;
    struct countdown countdown;
};

static void read_until_failure(void *context)
{
    struct failing_read *read = context;
    parts_read(read->arena, &(struct parts_work){sizeof(uint32_t), cut_until_failure, double_part, &read->countdown},
               use_part);
}

static void a_failure_to_cut_waits_for_the_parts_before_it(struct arena *arena)
{
    struct failing_read read = {arena};
    parallel_set_threads(4);
    assert_job_fails(read_until_failure, &read, ERROR_INPUT, "cannot cut");
    assert_int_equal(read.countdown.used, 5);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(xplane_lines_may_be_cut_anywhere),         TEST(nsight_blocks_may_be_cut_anywhere),
        TEST(perfetto_packets_may_be_cut_anywhere),     TEST(csv_rows_may_be_cut_inside_quotes),
        TEST(sqlite_tables_may_have_gaps_and_any_type), TEST(sqlite_texts_may_outgrow_a_part),
        TEST(rocpd_rows_find_their_events_and_times),   TEST(a_failure_to_cut_waits_for_the_parts_before_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
