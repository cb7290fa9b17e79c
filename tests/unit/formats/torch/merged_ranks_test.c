#include "tests/support/harness.h"

#include "base/vector.h"
#include "formats/open.h"
#include "tests/support/chrome_text.h"
#include "tests/support/inspect.h"
#include "tests/support/listing.h"

/* How a merging tool marks the events of a rank. */
struct marks {
    const char *host_pid;
    const char *device_pid;
    const char *arguments;
};

/* Two steps with an op, its kernel and an all-reduce each. Every rank uses device 0 and the same ids. */
static void add_rank(struct buffer *text, struct marks marks, const char *op, int32_t clock)
{
    static const struct {
        const char *category;
        const char *name;
        int32_t start;
        int32_t duration;
        int32_t correlation;
    } events[] = {{"user_annotation", "ProfilerStep#", 0, 100},  {"cpu_op", NULL, 1, 5},
                  {"cuda_runtime", "cudaLaunchKernel", 2, 1, 1}, {"kernel", "work", 10, 50, 1},
                  {"cuda_runtime", "cudaLaunchKernel", 8, 1, 2}, {"kernel", "ncclDevKernel_AllReduce", 60, 30, 2}};
    for (int32_t step = 1; step <= 2; step++) {
        for (size_t i = 0; i < COUNT_OF(events); i++) {
            const bool on_device = strcmp(events[i].category, "kernel") == 0;
            buffer_format(text,
                          "{'ph':'X','cat':'%s','name':'%s%.*d','pid':%s,'tid':7,'ts':%d,'dur':%d,"
                          "'args':{'device':0,'correlation':%d,%s}},",
                          events[i].category, events[i].name ? events[i].name : op, i == 0, i == 0 ? step : 0,
                          on_device ? marks.device_pid : marks.host_pid, clock + 100 * step + events[i].start,
                          events[i].duration, events[i].correlation + 10 * step, marks.arguments);
        }
    }
}

static struct bytes merged_text(struct arena *arena, const char *before, const struct marks *ranks, size_t count,
                                const char *keys)
{
    struct buffer text = {.arena = arena};
    buffer_format(&text, "{'traceEvents':[%s", before);
    for (size_t i = 0; i < count; i++) {
        add_rank(&text, ranks[i], arena_format(arena, "op%zu", i), 3 * (int32_t)i);
    }
    buffer_format(&text, "],%s}", keys);
    return chrome_text(arena, buffer_text(&text));
}

/* For each device: its label, the op of its first kernel, and the number of its rank's steps. */
static const char *devices_of(struct arena *arena, const struct trace *trace)
{
    struct buffer text = {.arena = arena};
    for (const struct device *device = trace->devices; device < trace->devices + trace->device_count; device++) {
        int32_t steps = 0;
        for (uint32_t i = 0; i < trace->step_count; i++) {
            steps += trace->steps[i].rank == device->rank && trace->steps[i].work.count == 2;
        }
        buffer_format(&text, "%s: %s, %d;", device->label,
                      inspect_name(trace, slice_owner(trace, device->work.items[0])), steps);
    }
    return buffer_text(&text);
}

static const struct marks labelled[] = {{"'[TP00] 50'", "'[TP00] 0'", ""}, {"'[TP01] 50'", "'[TP01] 0'", ""}};

static void labels_in_pids_make_ranks(struct arena *arena)
{
    const struct trace *trace = inspect_bytes(
        arena,
        merged_text(arena, "{'ph':'M','name':'process_name','pid':'[TP01] 50','args':{'name':'worker'}},", labelled, 2,
                    "'distributedInfo':{'rank':0,'world_size':4},'host_name':'first','baseTimeNanoseconds':9,"
                    "'deviceProperties':[{'id':0,'name':'H100'},{'id':0,'name':'H100'}]"));
    assert_string_equal(devices_of(arena, trace), "rank 0 GPU 0: op0, 2;rank 1 GPU 0: op1, 2;");
    assert_string_equal(listing_tracks(arena, trace),
                        "rank 0 GPU 0/stream 7; rank 1 GPU 0/stream 7; process 50/thread 7; worker 50/thread 7");
    assert_string_equal(trace->facts.format, "kineto");
    assert_string_equal(trace_text(trace, trace->devices[1].name), "H100");
    assert_true(trace->facts.world_size == 4 && trace->facts.rank == UNKNOWN && trace->facts.clock_base_ns == 9);
    assert_int_equal(trace->ranks[1].host, 0);
    assert_int_equal(trace->ranks[1].clock_shift_ns, -3000);
    assert_int_equal(trace->warning_count, 0);
}

static void labels_with_several_axes_give_distinct_numbers(struct arena *arena)
{
    static const struct {
        const char *labels[3];
        int64_t numbers[3];
    } cases[] = {
        {{"TP04-DP02-EP04", "TP05-DP02-EP05", "TP07-DP03-EP07"}, {4, 5, 7}},
        {{"TP00-PP00", "TP00-PP01", "TP01-PP01"}, {0, 2, 3}},
        {{"TP00-DP00", "TP01-DP00", "TP01-DP02"}, {0, 1, 5}},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct marks ranks[3];
        for (size_t rank = 0; rank < 3; rank++) {
            const char *pid = arena_format(arena, "'[%s] 1'", cases[i].labels[rank]);
            ranks[rank] = (struct marks){pid, pid, ""};
        }
        const struct trace *trace = inspect_bytes(arena, merged_text(arena, "", ranks, 3, ""));
        assert_int_equal(trace->rank_count, 3);
        for (size_t rank = 0; rank < 3; rank++) {
            assert_int_equal(trace->ranks[rank].number, cases[i].numbers[rank]);
        }
    }
}

static void the_argument_rank_makes_ranks(struct arena *arena)
{
    const struct marks ranks[] = {{"5050", "5000", "'rank':5"}, {"2050", "2000", "'rank':2"}};
    const struct trace *trace =
        inspect_bytes(arena, merged_text(arena, "{'ph':'M','name':'process_name','pid':2050,'args':{'name':'RANK 2'}},",
                                         ranks, 2, ""));
    assert_string_equal(devices_of(arena, trace), "rank 2 GPU 0: op1, 2;rank 5 GPU 0: op0, 2;");
    assert_contains(listing_tracks(arena, trace), "RANK 2 2050/thread 7");
    assert_int_equal(inspect_bytes(arena, merged_text(arena, "", ranks, 1, ""))->facts.rank, 5);
}

static void other_brackets_and_ranks_split_nothing(struct arena *arena)
{
    const struct marks bracketed[] = {{"'[main] 1'", "0", ""}, {"'[TPU] 2'", "0", ""}};
    assert_int_equal(inspect_bytes(arena, merged_text(arena, "", bracketed, 2, ""))->rank_count, 1);
    const struct trace *plain = inspect_bytes(
        arena, chrome_text(arena, "[{'ph':'X','name':'svd','pid':1,'tid':1,'ts':0,'dur':1,'args':{'rank':8}},"
                                  "{'ph':'X','name':'svd','pid':1,'tid':1,'ts':2,'dur':1,'args':{'rank':16}}]"));
    assert_int_equal(plain->rank_count, 1);

    const struct marks lora[] = {{"1", "0", ""}, {"1", "0", "'rank':16"}};
    const struct trace *trace = inspect_bytes(
        arena,
        merged_text(arena, "{'ph':'X','cat':'cpu_op','name':'lora','pid':1,'tid':7,'ts':0,'dur':1,'args':{'rank':8}},",
                    lora, 2, "'distributedInfo':{'rank':3},'host_name':'node'"));
    assert_true(trace->rank_count == 1 && trace->ranks->number == 3 && trace->slice_count == 25);
    assert_string_equal(trace_text(trace, trace->facts.host), "node");
}

static void a_rank_without_events_is_warned_of(struct arena *arena)
{
    const char *name = "{'ph':'M','name':'process_name','pid':'[TP02] 50','args':{'name':'worker'}},";
    const struct trace *trace = inspect_bytes(arena, merged_text(arena, name, labelled, 2, ""));
    assert_int_equal(trace->rank_count, 2);
    assert_contains(inspect_warning(trace, "unreadable_rank"), "rank 2");
    assert_contains(inspect_bytes_refusal(arena, merged_text(arena, name, labelled, 0, "")), "nothing is recorded");
}

static void a_range_of_a_merged_file_loads(struct arena *arena)
{
    const struct open_options options = {.load_range = &(struct time_range){104000, 300000}};
    const struct trace *trace = open_trace_bytes(arena, merged_text(arena, "", labelled, 2, ""), "merged", &options);
    assert_int_equal(trace->kernels.count, 4);
    assert_int_equal(slice_start(trace, trace->kernels.items[0]), 110000);
    assert_true(trace->ranks[0].part.start == 104000 && trace->ranks[1].part.start == 101000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(labels_in_pids_make_ranks),          TEST(labels_with_several_axes_give_distinct_numbers),
        TEST(the_argument_rank_makes_ranks),      TEST(other_brackets_and_ranks_split_nothing),
        TEST(a_rank_without_events_is_warned_of), TEST(a_range_of_a_merged_file_loads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
