#include "tests/support/harness.h"
#include "tests/support/inspect.h"
#include "tests/support/sketch.h"

/* The texts here have ' for ". */
static struct bytes json(struct arena *arena, const char *text)
{
    char *copy = arena_copy(arena, bytes_of(text));
    for (char *quote = copy; (quote = strchr(quote, '\''));) {
        *quote = '"';
    }
    return bytes_of(copy);
}

static void v3_links_kernels_and_copies_to_their_calls(struct arena *arena)
{
    const struct trace *trace = inspect_path(arena, "tests/data/amd/v3-bad-utf8.json");
    assert_int_equal(trace->warning_count, 0);
    assert_string_equal(inspect_kernels(arena, trace),
                        "rms_norm(float*, int) 4950+2500;add_bias(float*, float const*) 7950+900;");
    assert_string_equal(trace_text(trace, trace->devices[0].name), "AMD gfx942");
    assert_string_equal(inspect_name(trace, slice_parent(trace, slice_launch(trace, trace->kernels.items[0]))),
                        "step 1");
    const slice_id copy = sketch_find(trace, "MEMORY_COPY_HOST_TO_DEVICE");
    assert_string_equal(inspect_name(trace, slice_launch(trace, copy)), "hipMemcpy");
    assert_int_equal(slice_detail(trace, copy)->bytes, 4096);
    assert_contains(inspect_args(arena, trace, sketch_find(trace, "hipModuleGetFunction")), "kname=k");
}

static void a_cut_v3_file_keeps_its_whole_records(struct arena *arena)
{
    const struct bytes whole = harness_read_file(arena, "tests/data/amd/v3-bad-utf8.json");
    const struct trace *trace = inspect_bytes(
        arena, (struct bytes){whole.data, (size_t)(bytes_find(whole, "\"dispatch_id\": 4") - whole.data)});
    assert_int_equal(trace->kernels.count, 1);
    assert_contains(inspect_warning(trace, "cut_short"), "cut short");
    trace = inspect_bytes(
        arena,
        json(arena,
             "{'rocprofiler-sdk-tool':[{'buffer_records':{'hip_api':[{'start_timestamp':1,'end_timestamp':2},{"));
    assert_string_equal(inspect_warning(trace, "no_kernels"), "");
}

#define DISPATCH \
    "'start_timestamp':10,'end_timestamp':30,'dispatch_info':{'agent_id':{'handle':9},'kernel_id':1,'dispatch_id':1}"

static void v3_records_may_come_before_their_tables(struct arena *arena)
{
    static const char *const kernel_lists[] = {"", "{" DISPATCH "}"};
    for (size_t i = 0; i < COUNT_OF(kernel_lists); i++) {
        const char *text = arena_format(
            arena,
            "{'rocprofiler-sdk-tool':[{'agents':[{'id':{'handle':9},'type':2,'gpu_index':3}],'buffer_records':{'kernel_"
            "dispatch':[%s]},"
            "'callback_records':{'counter_collection':[{'dispatch_data':{" DISPATCH
            "},'records':[{'counter_id':{'handle':5},'value':2},"
            "{'counter_id':{'handle':5},'value':3.5}]}]},'counters':[{'id':{'handle':5},'name':'SQ_WAVES'}],"
            "'kernel_symbols':[{'kernel_id':1,'formatted_kernel_name':'f'}]}]}",
            kernel_lists[i]);
        const struct trace *trace = inspect_bytes(arena, json(arena, text));
        assert_string_equal(inspect_kernels(arena, trace), "f 0+20;");
        assert_string_equal(trace->devices[0].label, "GPU 3");
        assert_near(inspect_metric(trace, trace->kernels.items[0], "SQ_WAVES"), 5.5, 0);
    }
}

static void v1_has_nanoseconds_in_its_arguments_and_links_by_flows(struct arena *arena)
{
    const struct trace *trace = inspect_bytes(
        arena,
        json(arena,
             "{'traceEvents':[{},{'args':{'name':'CPU HIP API'},'ph':'M','pid':2,'name':'process_name'},"
             "{'args':{'name':'COPY'},'ph':'M','pid':1,'name':'process_name'},"
             "{'args':{'name':'GPU1'},'ph':'M','pid':7,'name':'process_name'},"
             "{'ph':'X','name':'hipLaunchKernel','pid':'2','tid':'8','ts':'1','dur':'3','args':{'BeginNs':'1100','"
             "EndNs':'4200'}},"
             "{'ph':'X','name':'f','pid':'7','tid':'1','ts':'5','dur':'2','args':{'BeginNs':'5150','EndNs':'7175'}},"
             "{'ph':'X','name':'async-copy','pid':'1','tid':'8','ts':'8','dur':'1','args':{'BeginNs':'8000','EndNs':'"
             "9000'}},"
             "{'ts':3,'ph':'s','id':0,'pid':2,'tid':8},{'ts':5,'ph':'t','id':0,'pid':7,'tid':1}],"
             "'otherData':{'Agent1.Name':'Processor','Agent2.Name':'gfx90a'}}"));
    assert_string_equal(trace->facts.format, "rocprof-json");
    assert_string_equal(inspect_kernels(arena, trace), "f 4050+2025;");
    assert_string_equal(inspect_name(trace, slice_launch(trace, trace->kernels.items[0])), "hipLaunchKernel");
    assert_string_equal(inspect_place(arena, trace, sketch_find(trace, "async-copy")), "GPU 1/copies");
    assert_string_equal(trace_text(trace, trace->devices[0].name), "AMD gfx90a");
    assert_contains(inspect_bytes_refusal(arena, json(arena, ",{'args':{'name':'COPY'},'ph':'M','pid':1}\n")), ".csv");
}

static void v2_has_microseconds_and_links_by_id(struct arena *arena)
{
    const struct trace *trace = inspect_bytes(
        arena, json(arena, "{'traceEvents':[{'args':{'name':'CPU'},'ph':'M','pid':1,'name':'process_name'},"
                           "{'args':{'name':'GPU'},'ph':'M','pid':2,'name':'process_name'},"
                           "{'args':{'name':'HIPBLITKERNELS'},'ph':'M','pid':4,'name':'process_name'},"
                           "{'ph':'X','name':'hipLaunchKernel','pid':1,'tid':8,'ts':'1','dur':'1','args':{'cid':'6'}},"
                           "{'ph':'X','name':'f','pid':2,'tid':3,'ts':'5','dur':'2','args':{'cid':'6'}}]}"));
    assert_string_equal(inspect_kernels(arena, trace), "f 4000+2000;");
    assert_string_equal(trace->devices[0].label, "GPU 2");
    assert_string_equal(inspect_name(trace, slice_launch(trace, trace->kernels.items[0])), "hipLaunchKernel");
    assert_contains(inspect_warning(trace, "rounded_times"), "microseconds");
}

#define NODE(name, calls, time) \
    "{'node':{'prefix':'" name "','inclusive':{'entry':{'laps':" #calls ",'repr_data':" #time "}}},'children':["
#define ROW(name, depth, calls, time) \
    "{'prefix':'|0>>> " name "','depth':" #depth ",'entry':{'laps':" #calls ",'repr_data':" #time "}}"

static void both_forms_of_systems_totals_give_the_same(struct arena *arena)
{
    static const char *const forms[] = {
        "'ranks':[{'graph':[" ROW("f", 0, 1, 10.000001) "," ROW("|_g", 1, 2, 6) "," ROW("  |_f", 2, 2, 4) "]}]",
        "'mpi':[[" NODE("unknown-hash=0", 0, 0) NODE("f", 1, 10.000001) NODE("g", 2, 6) NODE("f", 2, 4) "]}]}]}]}]]",
    };
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        const struct trace *trace = inspect_bytes(
            arena, json(arena, arena_format(arena, "{'timemory':{'wall_clock':{'unit_repr':'msec',%s}}}", forms[i])));
        assert_int_equal(trace->total_count, 2);
        assert_contains(trace->facts.no_timeline_reason, "perfetto-trace");
        const struct total *f = &trace->totals[0];
        assert_string_equal(trace_text(trace, f->name), "f");
        assert_true(f->count == 3 && f->total_ps == 10000001000 && f->self_ps == 8000001000 && f->min_ns == UNKNOWN);
        assert_int_equal(trace->totals[1].self_ps, 2000000000);
    }
}

static void a_systems_counter_is_no_time(struct arena *arena)
{
    const struct trace *trace = inspect_bytes(
        arena,
        json(arena, "{'timemory':{'VALUBusy':{'unit_repr':'','ranks':[{'graph':[" ROW("f", 0, 2, 37.5) "]}]}}}"));
    assert_int_equal(trace->totals[0].total_ps, UNKNOWN);
    assert_string_equal(trace_text(trace, trace->totals[0].metric_name), "VALUBusy");
    assert_near(trace->totals[0].metric_value, 18.75, 0);
    assert_contains(inspect_bytes_refusal(arena, json(arena, "{'omnitrace':{'metadata':{}}}")), "no measurements");
}

static void lanes_may_be_named_after_their_events(struct arena *arena)
{
    const struct trace *second = inspect_bytes(
        arena, json(arena, "{'traceEvents':[{'ph':'X','name':'f','pid':2,'tid':1,'ts':'10','dur':'5'},"
                           "{'ph':'X','name':'FillBuffer','pid':4,'tid':0,'ts':'20','dur':'1'},"
                           "{'ph':'M','name':'process_name','pid':4,'args':{'name':'HIPBLITKERNELS'}}]}"));
    assert_string_equal(inspect_kernels(arena, second), "f 0+5000;");
    assert_int_equal(second->kind_counts[KIND_FILL], 1);
    const struct trace *first = inspect_bytes(
        arena, json(arena, "{'traceEvents':[{'ph':'X','name':'f','pid':'7','args':{'BeginNs':'10','EndNs':'15'}},"
                           "{'ph':'X','name':'async-copy','pid':'1','args':{'BeginNs':'20','EndNs':'21'}}]}"));
    assert_string_equal(inspect_kernels(arena, first), "f 0+5;");
    assert_int_equal(first->kind_counts[KIND_COPY], 1);
}

static void grids_count_workgroups(struct arena *arena)
{
    const struct trace *v1 = inspect_bytes(
        arena,
        BYTES("{\"traceEvents\":[{\"ph\":\"X\",\"name\":\"k\",\"pid\":\"6\",\"tid\":\"0\",\"ts\":\"1\",\"dur\":\"1\","
              "\"args\":{\"BeginNs\":\"1000\",\"EndNs\":\"2000\",\"grd\":\"1000\",\"wgr\":\"256\"}}]}"));
    assert_int_equal(slice_detail(v1, v1->kernels.items[0])->grid[0], 4);
    const struct trace *v3 = inspect_path(arena, "tests/data/amd/v3-bad-utf8.json");
    assert_int_equal(slice_detail(v3, v3->kernels.items[0])->grid[0], 256);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(v3_links_kernels_and_copies_to_their_calls),
        TEST(a_cut_v3_file_keeps_its_whole_records),
        TEST(v3_records_may_come_before_their_tables),
        TEST(v1_has_nanoseconds_in_its_arguments_and_links_by_flows),
        TEST(v2_has_microseconds_and_links_by_id),
        TEST(both_forms_of_systems_totals_give_the_same),
        TEST(a_systems_counter_is_no_time),
        TEST(lanes_may_be_named_after_their_events),
        TEST(grids_count_workgroups),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
