/* What XLA and XProf write beside a profile: trace JSON, bare modules and the op table. All synthetic. */
#include "base/vector.h"
#include "formats/open.h"
#include "store/slice.h"
#include "tests/support/harness.h"
#include "tests/support/inspect.h"
#include "tests/support/proto_text.h"

/* Single quotes stand for double ones. */
static struct bytes json_of(struct arena *arena, const char *text)
{
    char *json = arena_copy(arena, bytes_of(text));
    for (char *quote = json; (quote = strchr(quote, '\''));) {
        *quote = '"';
    }
    return bytes_of(json);
}

static const char *const tpu_events[] = {
    "{'ph':'M','pid':3,'name':'process_name','args':{'name':'/device:TPU:0'}}",
    "{'ph':'M','pid':701,'name':'process_name','args':{'name':'/host:CPU'}}",
    "{'ph':'M','pid':3,'tid':2,'name':'thread_name','args':{'name':'XLA Modules'}}",
    "{'ph':'M','pid':3,'tid':1,'name':'thread_name','args':{'name':'XLA Ops'}}",
    "{'ph':'X','pid':701,'tid':9,'ts':0,'dur':1,'name':'DoEnqueueProgram','args':{'run_id':'5','device_ordinal':'0'}}",
    "{'ph':'X','pid':3,'tid':2,'ts':10,'dur':30,'name':'jit_a(11)','args':{'run_id':'5'}}",
    "{'ph':'X','pid':3,'tid':2,'ts':50,'dur':30,'name':'jit_b(12)','args':{'run_id':'6'}}",
    ("{'ph':'X','pid':3,'tid':1,'ts':11,'dur':22.611999999999998,'name':'add',"
     "'args':{'long_name':'%add = f32[] add()','model_flops':'8','bytes_accessed':'64','hlo_category':'loop fusion'}}"),
    ("{'ph':'X','pid':3,'tid':1,'ts':51,'dur':2,'name':'add',"
     "'args':{'device_offset_ps':'51000000','device_duration_ps':'2000001'}}"),
};

static const struct trace *open_events(struct arena *arena, bool reversed)
{
    const char *text = "{'traceEvents':[";
    for (size_t i = 0; i < COUNT_OF(tpu_events); i++) {
        text = arena_format(arena, "%s%s,", text, tpu_events[reversed ? COUNT_OF(tpu_events) - 1 - i : i]);
    }
    return open_trace_bytes(arena, json_of(arena, arena_format(arena, "%s{}]}", text)), "host.trace.json", NULL);
}

static void json_ops_take_the_program_that_they_start_in(struct arena *arena)
{
    for (int reversed = 0; reversed < 2; reversed++) {
        const struct trace *trace = open_events(arena, reversed);
        const slice_id *ops = trace->kernels.items;
        const struct hlo_op *first = &trace->hlo_ops[slice_hlo_op(trace, ops[0])];
        assert_int_equal(trace->warning_count, 0);
        assert_string_equal(trace_text(trace, first->program), "11");
        assert_string_equal(trace_text(trace, trace->hlo_ops[slice_hlo_op(trace, ops[1])].module_name), "jit_b");
        assert_string_equal(trace_text(trace, first->text), "%add = f32[] add()");
        assert_int_equal(slice_op_self_ps(trace, ops[0]), 22612000);
        assert_int_equal(slice_op_self_ps(trace, ops[1]), 2000001);
        assert_true(first->cost.model_flops == 8 && first->cost.bytes == 64);
        assert_true(isnan(first->cost.flops) && isnan(first->cost.hbm_bytes));
        const slice_id call = slice_launch(trace, slice_launch(trace, ops[0]));
        assert_string_equal(trace_text(trace, slice_name(trace, call)), "DoEnqueueProgram");
    }
}

#define COLUMNS                                                                                           \
    "{'cols':[{'id':'rank'},{'id':'hlo_op_expression'},{'id':'occurrences'},{'id':'total_time'},"         \
    "{'id':'total_self_time'},{'id':'total_self_time_percent'},{'id':'model_flop_rate'},{'id':'hbm_bw'}," \
    "{'id':'bound_by'},{'id':'program_id'}],'rows':["
#define ROW                                                                                                     \
    "{'c':[{'v':1.0},{'v':'%dot.1 = f32[] "                                                                     \
    "dot()'},{'v':4.0},{'v':2000000.0},{'v':1500000.000001},{'v':50.0},{'v':3.0},{'v':10.0},{'v':'HBM'},{'v':'" \
    "18446744073709551615'}]}"

/* 3 GFLOP/s and 10 GiB/s over 2 s, in 4 runs. */
static void the_op_table_gives_back_costs_and_device_time(struct arena *arena)
{
    const struct trace *trace = open_trace_bytes(arena, json_of(arena, COLUMNS ROW "]}"), "table.json", NULL);
    const struct hlo_op *op = &trace->hlo_ops[0];
    assert_string_equal(trace->facts.format, "xprof-table");
    assert_string_equal(trace_text(trace, op->name), "dot.1");
    assert_string_equal(trace_text(trace, op->program), "18446744073709551615");
    assert_string_equal(trace_text(trace, op->stated_bound), "HBM");
    assert_int_equal(trace->totals[0].self_ps, 1500000000001);
    assert_int_equal(trace->facts.op_device_time_ps, 3000000000002);
    assert_near(op->cost.model_flops, 1.5e9, 1e-3);
    assert_near(op->cost.hbm_bytes, 5.0 * 1024 * 1024 * 1024, 1e-3);
    assert_true(isnan(op->cost.flops));
}

static void a_cut_op_table_keeps_its_whole_rows(struct arena *arena)
{
    const struct trace *trace =
        open_trace_bytes(arena, json_of(arena, COLUMNS ROW ",{'c':[{'v':2"), "table.json", NULL);
    assert_int_equal(trace->total_count, 1);
    assert_string_equal(trace->warnings[0].code, "cut_short");
}

#define MODULE "1{1:'jit_f' 2:'main' 3{2{1:'x' 2:'parameter' 35:1}} 5:4}"
#define ASSIGNMENT "3{1{1:1 2:64 3{4:1}} 3{2:64 5:1 9{1:1}}}"

struct opening {
    struct arena *arena;
    const char *path;
};

static void open_path(void *context)
{
    const struct opening *opening = context;
    open_trace(opening->arena, opening->path, NULL);
}

static void a_module_opens_when_it_is_whole(struct arena *arena)
{
    const char *directory = harness_directory(arena);
    const struct bytes planned = proto_from_text(arena, MODULE ASSIGNMENT);
    const struct trace *trace = open_trace_bytes(arena, planned, "module.pb", NULL);
    assert_string_equal(trace->facts.format, "hlo-proto");
    assert_string_equal(trace_text(trace, trace->modules[0].name), "jit_f");
    assert_string_equal(trace_text(trace, trace->modules[0].program), "4");
    const char *early = harness_write_file(arena, directory, "early.pb", proto_from_text(arena, MODULE));
    assert_int_equal(open_trace(arena, early, NULL)->module_count, 1);
    const char *cut = harness_write_file(arena, directory, "cut.pb", (struct bytes){planned.data, planned.size - 1});
    assert_job_fails(open_path, &(struct opening){arena, cut}, ERROR_INPUT, "cut short");
}

static void a_dump_directory_opens_on_its_compiled_modules(struct arena *arena)
{
    const char *directory = harness_directory(arena);
    const struct bytes planned = proto_from_text(arena, MODULE ASSIGNMENT);
    harness_write_file(arena, directory, "module_0004.jit_f.cpu_after_optimizations.txt", BYTES("HloModule jit_f"));
    assert_string_equal(open_trace(arena, directory, NULL)->warnings[0].code, "damaged_hlo_text");
    harness_write_file(arena, directory, "module_0004.jit_f.before_optimizations.hlo.pb",
                       proto_from_text(arena, MODULE));
    harness_write_file(arena, directory, "module_0004.jit_f.cpu_after_optimizations.hlo.pb", planned);
    harness_write_file(arena, directory, "module_0005.jit_g.cpu_after_optimizations.hlo.pb", planned);
    harness_write_file(arena, directory, "module_0006.jit_h.cpu_after_optimizations.hlo.pb", BYTES("\n\x7f"));
    const struct trace *trace = open_trace(arena, directory, NULL);
    assert_int_equal(trace->module_count, 2);
    assert_string_equal(trace->warnings[0].code, "damaged_module");
}

static void trace_json_may_be_a_bare_array(struct arena *arena)
{
    const char *text = arena_format(arena, "[%s,%s,%s]", tpu_events[8], tpu_events[3], tpu_events[0]);
    assert_int_equal(open_trace_bytes(arena, json_of(arena, text), "array.json", NULL)->hlo_op_count, 1);
}

static void the_op_table_may_be_csv(struct arena *arena)
{
    const struct trace *trace = open_trace_bytes(
        arena,
        BYTES("Rank;HLO op text;#Occurrences;Total time (us);Total self time (us);Total self time (%);Model GFLOP/s\r\n"
              "1;\"%dot.1 = f32[8,8] dot(a; b)\";4;10,5;8,25;50;2\r\n"),
        "table.csv", NULL);
    assert_string_equal(trace->facts.format, "xprof-table");
    assert_string_equal(trace_text(trace, trace->hlo_ops[0].name), "dot.1");
    assert_int_equal(trace->totals[0].self_ps, 8250000);
    assert_int_equal(trace->facts.op_device_time_ps, 16500000);
    assert_near(trace->hlo_ops[0].cost.model_flops, 5250, 1e-9);
}

/* 3,000 rows are more than the head of a file, by which its format is told. */
static void the_rows_of_the_op_table_may_come_first(struct arena *arena)
{
    const char *columns = arena_format(arena, "%.*s", (int)(strlen(COLUMNS) - strlen("{,'rows':[")), &COLUMNS[1]);
    for (uint32_t count = 1; count <= 3000; count += 2999) {
        struct buffer rows = {.arena = arena};
        for (uint32_t i = 0; i < count; i++) {
            buffer_format(&rows, "%s%s", i ? "," : "{'p':{'rows':1},\n 'rows' : [", ROW);
        }
        const char *text = buffer_text(&rows);
        const struct trace *trace = inspect_bytes(arena, json_of(arena, arena_format(arena, "%s],%s}", text, columns)));
        assert_true(trace->total_count == count && trace->warning_count == 0);
        assert_int_equal(trace->totals[count - 1].self_ps, 1500000000001);
        assert_int_equal(trace->facts.op_device_time_ps, 3000000000002);
        assert_contains(inspect_bytes_refusal(arena, json_of(arena, text)),
                        "\"cols\" that name their cells are cut off");
        assert_non_null(
            inspect_bytes_refusal(arena, json_of(arena, arena_format(arena, "%s],'cols':[{'id':'x'}]}", text))));
    }
}

static void a_sparse_core_is_part_of_its_tpu_in_json(struct arena *arena)
{
    const char *text =
        arena_format(arena,
                     "[%s,%s,%s,{'ph':'M','pid':4,'name':'process_name','args':{'name':'/device:TPU:0 SparseCore 1'}},"
                     "{'ph':'M','pid':4,'tid':1,'name':'thread_name','args':{'name':'Sparse Core Ops'}},"
                     "{'ph':'X','pid':4,'tid':1,'ts':12,'dur':1,'name':'gather'}]",
                     tpu_events[0], tpu_events[3], tpu_events[7]);
    const struct trace *trace = inspect_bytes(arena, json_of(arena, text));
    assert_int_equal(trace->device_count, 1);
    assert_string_equal(inspect_place(arena, trace, trace->kernels.items[1]), "TPU 0/SC1 Ops (SparseCore)");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(json_ops_take_the_program_that_they_start_in),
        TEST(the_op_table_gives_back_costs_and_device_time),
        TEST(a_cut_op_table_keeps_its_whole_rows),
        TEST(a_module_opens_when_it_is_whole),
        TEST(a_dump_directory_opens_on_its_compiled_modules),
        TEST(trace_json_may_be_a_bare_array),
        TEST(the_op_table_may_be_csv),
        TEST(the_rows_of_the_op_table_may_come_first),
        TEST(a_sparse_core_is_part_of_its_tpu_in_json),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
