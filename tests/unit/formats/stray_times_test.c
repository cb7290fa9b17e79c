/* One wrapped, zero or absurd time in each family of readers. All inputs are synthetic. */
#include "formats/open.h"
#include "tests/support/harness.h"
#include "tests/support/inspect.h"
#include "tests/support/listing.h"
#include "tests/support/proto_text.h"

static void assert_reads(struct arena *arena, struct bytes input, const char *slices, const char *warnings)
{
    const struct trace *trace = inspect_bytes(arena, input);
    assert_string_equal(listing_slices(arena, trace), slices);
    assert_string_equal(listing_warnings(arena, trace), warnings);
    assert_int_equal(trace->span.end, 30);
}

/* The slices start 1,000 s after boot. */
static struct bytes perfetto_with(struct arena *arena, const char *packets)
{
    return proto_from_text(arena,
                           arena_format(arena,
                                        "1{10:1 60{1:5 4{1:41 2:42}}} 1{10:1 60{1:6 2:'bytes' 8{}}}"
                                        "1{8:1000000000000 11{9:1 11:5 23:'a'}} 1{8:1000000000010 11{9:2 11:5}}"
                                        "1{8:1000000000020 11{9:1 11:5 23:'b'}} 1{8:1000000000030 11{9:2 11:5}} %s",
                                        packets));
}

static void perfetto(struct arena *arena)
{
    static const char *const times[] = {"18446744073709546616", "0", "9000000000000000000"};
    for (size_t i = 0; i < COUNT_OF(times); i++) {
        const char *sample = arena_format(arena, "1{8:%s 11{9:4 11:6 30:1}}", times[i]);
        const char *instant = arena_format(arena, "1{8:%s 11{9:3 11:5 23:'mark'}}", times[i]);
        assert_reads(arena, perfetto_with(arena, sample), "a 0+10; b 20+10", "bad_time");
        assert_reads(arena, perfetto_with(arena, instant), "a 0+10; b 20+10", "bad_time");
    }
    for (size_t i = 0; i < 2; i++) {
        const char *slice =
            arena_format(arena, "1{8:%s 11{9:1 11:5 23:'c'}} 1{8:1000000000015 11{9:2 11:5}}", times[i]);
        assert_reads(arena, perfetto_with(arena, slice), "a 0+10; b 20+10", "bad_time");
    }
}

static void a_range_to_load_counts_from_the_first_sound_time(struct arena *arena)
{
    const struct trace *trace = open_trace_bytes(arena, perfetto_with(arena, "1{8:0 11{9:4 11:6 30:1}}"), "input",
                                                 &(struct open_options){.load_range = &(struct time_range){15, 40}});
    assert_string_equal(listing_slices(arena, trace), "b 20+10");
}

static void rocprof(struct arena *arena)
{
    static const char *const rows[] = {"0,1000000000015", "-5000,1000000000015", "5000,1000000000015",
                                       "18446744073709546616,1000000000015", "1700000000000000000,1700000000000000005"};
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        const char *csv = arena_format(arena,
                                       "Kernel_Name,Start_Timestamp,End_Timestamp\nc,%s\n"
                                       "a,1000000000000,1000000000010\nb,1000000000020,1000000000030\n",
                                       rows[i]);
        assert_reads(arena, bytes_of(csv), "a 0+10; b 20+10", "missing_time");
    }
}

static void nsight(struct arena *arena)
{
    static const char *const rows[] = {"0, 0", "0, 500000015", "-1700000000000000000, -1700000000000000000"};
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        const char *statements =
            arena_format(arena,
                         "CREATE TABLE StringIds (id, value); INSERT INTO StringIds VALUES (1, 'k');"
                         "CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL (start, \"end\", demangledName);"
                         "INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL VALUES (%s, 1), (500000000, 500000010, 1), "
                         "(500000020, 500000030, 1)",
                         rows[i]);
        assert_reads(arena, inspect_database(arena, statements), "k 0+10; k 20+10", "missing_time");
    }
}

static void xplane(struct arena *arena)
{
    const struct bytes profile =
        proto_from_text(arena, "1{2:'/device:TPU:0' 3{1:1 2:'XLA Ops' 4{1:1 2:1000 3:10000} 4{1:1 2:21000 3:10000}}"
                               " 3{1:2 2:'XLA Ops' 3:1700000000000000000 4{1:1 3:10000}} 4{1:1 2{2:'op'}}}");
    assert_reads(arena, profile, "op 0+10; op 20+10", "missing_time");
    const struct trace *trace = inspect_bytes(arena, profile);
    assert_int_equal(trace->facts.clock_base_ns, UNKNOWN);
    assert_int_equal(trace->facts.op_device_time_ps, UNKNOWN);
}

/* The stray comes first, and must not become the line's origin. */
static void xla_json(struct arena *arena)
{
    const struct bytes json =
        BYTES("[{\"ph\":\"M\",\"pid\":1,\"name\":\"process_name\",\"args\":{\"name\":\"/device:TPU:0\"}},"
              "{\"ph\":\"M\",\"pid\":1,\"tid\":1,\"name\":\"thread_name\",\"args\":{\"name\":\"XLA Ops\"}},"
              "{\"ph\":\"X\",\"pid\":1,\"tid\":1,\"ts\":0,\"dur\":0.01,\"name\":\"c\"},"
              "{\"ph\":\"X\",\"pid\":1,\"tid\":1,\"ts\":1700000000000000,\"dur\":0.01,\"name\":\"a\"},"
              "{\"ph\":\"X\",\"pid\":1,\"tid\":1,\"ts\":1700000000000000.02,\"dur\":0.01,\"name\":\"b\"}]");
    assert_reads(arena, json, "a 0+10; b 20+10", "missing_time");
    assert_int_equal(inspect_bytes(arena, json)->kind_counts[KIND_HLO_OP], 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(perfetto), TEST(a_range_to_load_counts_from_the_first_sound_time),
        TEST(rocprof),  TEST(nsight),
        TEST(xplane),   TEST(xla_json),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
