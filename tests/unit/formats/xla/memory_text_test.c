/* Buffer assignments and out-of-memory logs. */
#include "base/tokens.h"
#include "formats/open.h"
#include "measure/memory_plans.h"
#include "tests/support/harness.h"
#include "tests/support/program.h"
#include "tests/support/reports.h"

#define MIB (INT64_C(1) << 20)
#define GIB (INT64_C(1) << 30)

static const struct hlo_memory_plan *first_plan(struct arena *arena, struct bytes text)
{
    const struct module_plans plans = measure_memory_plans(open_trace_bytes(arena, text, "pasted", NULL));
    assert_true(plans.count > 0);
    return plans.items[0].plan;
}

static void a_dump_gives_the_peak_that_xla_reserves(struct arena *arena)
{
    const struct trace *trace = reports_open(arena, "tests/data/hlo/decoder");
    const struct table *plans = ASK_TABLE(arena, memory_analysis, trace, 0);
    assert_near(reports_number(plans, "jit_decoder", "peak"), 877224, 0);
    assert_near(reports_number(plans, "jit_decoder", "arguments"), 655744, 0);
    assert_near(reports_number(plans, "jit__argmax", "outputs"), 4, 0);
    const struct table *buffers = ASK_TABLE(arena, static_memory_analysis, trace, 0);
    assert_near(reports_sum(buffers, "size"), 877224, 0);
    assert_string_equal(reports_text(buffers, "broadcast_maximum_fusion.2", "source"), "model.py:20");
}

static void spaces_stay_apart_and_a_donated_argument_counts_once(struct arena *arena)
{
    const struct bytes text =
        harness_read_file(arena, "tests/data/hlo/module_0012.jit_project.after_optimizations-buffer-assignment.txt");
    const struct hlo_memory_plan *plan = first_plan(arena, text);
    assert_string_equal(plan->space_name, "HBM");
    assert_int_equal(plan->peak_bytes, 39845920);
    assert_int_equal(plan->role_bytes[BUFFER_OUTPUT], 0);
    assert_int_equal(plan->in_use_bytes[7], 22 * MIB);
    assert_int_equal(plan_padding(plan, plan->peak_position), 3866624);
    assert_string_equal(open_trace_bytes(arena, (struct bytes){text.data, 400}, "cut", NULL)->warnings[0].code,
                        "damaged_hlo_text");
}

static void an_assignment_that_is_cut_at_a_line_end_shows_by_its_total(struct arena *arena)
{
    const char *directory = harness_directory(arena);
    harness_write_file(arena, directory, "module_0001.f.after_optimizations.txt",
                       BYTES("ENTRY e {\n a = f32[] parameter(0)\n}\n"));
    harness_write_file(arena, directory, "module_0001.f.after_optimizations-buffer-assignment.txt",
                       BYTES("BufferAssignment:\nallocation 0: size 4, constant:\n"));
    assert_int_equal(reports_open(arena, directory)->warning_count, 0);
    harness_write_file(arena, directory, "module_0001.f.after_optimizations-buffer-assignment-values.txt",
                       BYTES("\nTotal bytes used: 12 (12B)\n\nUsed values:\n"));
    assert_contains(reports_open(arena, directory)->warnings[0].message, "may be higher");
}

static void an_older_report_keeps_other_spaces_out_of_its_total(struct arena *arena)
{
    const struct hlo_memory_plan *plan =
        first_plan(arena, BYTES("Total bytes used: 3145733 (3.00MiB)\n\nAllocations sorted by size:\n\n"
                                "cumulative_size; total_size - cumulative_size; allocation\n"
                                " 2.00MiB( 67%); 1.00MiB; allocation 6: size 2.00MiB, preallocated-temp:\n"
                                " 3.00MiB(100%); 5B; allocation 0: size 1.00MiB, color 1, preallocated-temp:\n"));
    assert_int_equal(plan->peak_bytes, 2 * MIB + 5);
}

static void each_message_gives_what_was_needed_and_what_there_was(struct arena *arena)
{
    static const struct {
        const char *text;
        int64_t needed;
        int64_t available;
    } cases[] = {
        {"Resource exhausted: Ran out of memory in memory space hbm. Used 9.50G of 8.00G hbm.", 19 * GIB / 2, 8 * GIB},
        {"the total memory required for HLO temporaries (40.00G) exceeds available HBM (31.25G).", 40 * GIB,
         125 * GIB / 4},
        {"TensorCore Hbm usage: 30.00G, SparseCore Hbm usage 4.00G, exceeding available bytes: 32.00G.", 34 * GIB,
         32 * GIB},
        {"Attempting to reserve 2.00G at the bottom of memory. That was not possible. There are 512.00M free, 0B "
         "reserved",
         2 * GIB, GIB / 2},
        {"Could not allocate 4096 bytes in memory 0x0x0_HBM0; 1024 bytes allocatable, 8192 bytes available", 4096,
         8192},
        {"RESOURCE_EXHAUSTED: Failed to allocate request for 2.99GiB (3210000000B) on device ordinal 0", 3210000000,
         UNKNOWN},
        {"RESOURCE_EXHAUSTED: Error allocating device buffer: Attempting to allocate 1.  \n25G. That was not possible. "
         "There are 0B free.",
         5 * GIB / 4, 0},
        {"Failed to allocate request for 4.0KiB (4096B) on device ordinal 0\nCould not allocate 4096 bytes in memory "
         "0x0x0_HBM0; 1024 bytes allocatable, 8192 bytes available",
         4096, 8192},
        {"Allocation (size=268435456) would exceed memory (size=134217728) :: #allocation3 [space=vmem, size = 0x1]",
         256 * MIB, 128 * MIB},
        {"> jaxlib.XlaRuntimeError: RESOURCE_EXHAUSTED: Out of memory while try\n> ing to allocate 512 bytes.", 512,
         UNKNOWN},
        {"RESOURCE_EXHAUSTED: Out of mem\nory while trying to allocate 12\n34 bytes.", 1234, UNKNOWN},
        {"RESOURCE_EXHAUSTED: Out of memory while trying\n  to allocate 1.50GiB.", 3 * GIB / 2, UNKNOWN},
        {"{\"level\":\"E\",\"message\":\"x\\nOut of memory while trying to allocate 77 bytes.\\n\"}", 77, UNKNOWN},
        {"Out of memory while trying to allocate 9 bytes.\nagain\nOut of memory while trying to allocate 5 bytes.", 5,
         UNKNOWN},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const struct hlo_failure failure = first_plan(arena, bytes_of(cases[i].text))->failure;
        assert_int_equal(failure.needed_bytes, cases[i].needed);
        assert_int_equal(failure.available_bytes, cases[i].available);
    }
}

/* Each line once for each rank, with the rank before it, and broken at `width`. */
static struct bytes as_pasted(struct arena *arena, struct bytes log, uint32_t ranks, size_t width)
{
    struct buffer text = {.arena = arena};
    while (log.size > 0) {
        const char *line = arena_copy(arena, bytes_take_until(&log, '\n'));
        for (uint32_t rank = 0; rank < ranks; rank++) {
            struct bytes rest = bytes_of(arena_format(arena, "%u: %s", rank, line));
            for (; rest.size > 0; rest = bytes_after(rest, width)) {
                buffer_format(&text, "%.*s\r\n", (int)min_size(width, rest.size), rest.data);
            }
        }
    }
    return buffer_bytes(&text);
}

static void a_list_is_the_same_at_any_width_and_from_any_number_of_ranks(struct arena *arena)
{
    const struct bytes log = harness_read_file(arena, "samples/hlo/synthetic-oom.log");
    for (size_t width = 40; width <= 320; width++) {
        struct arena *scratch = arena_create(arena);
        const struct hlo_memory_plan *plan =
            first_plan(scratch, as_pasted(scratch, log, 1 + (uint32_t)width % 3, width));
        assert_int_equal(plan->failure.available_bytes, 63 * GIB / 4);
        assert_int_equal(plan->role_bytes[BUFFER_PARAMETER], 9 * GIB / 2);
        assert_int_equal(plan->buffer_count, 3);
        assert_string_equal(plan->buffers[0].shape, "f32[24,512,1024,3]{3,2,1,0:T(8,128)}");
        assert_string_equal(plan->buffers[0].source, "/srv/painter/decoder.py:88");
        assert_string_equal(plan->buffers[1].source, "/srv/painter/mixer.py:41");
        assert_string_equal(plan->buffers[1].instruction, "fusion.96.remat2");
        assert_int_equal(plan->buffers[1].padding_bytes, 0);
        assert_int_equal(plan->buffers[2].size_bytes, 192 * MIB);
        assert_string_equal(plan->buffers[2].source, "");
        arena_destroy(scratch);
    }
}

/* Each line as the string of a JSON object, which ends in `ending`. */
static struct bytes as_json_lines(struct arena *arena, struct bytes log, const char *ending)
{
    struct buffer text = {.arena = arena};
    while (log.size > 0) {
        buffer_append_text(&text, "{\"log\":\"");
        for (const char *at = arena_copy(arena, bytes_take_until(&log, '\n')); *at; at++) {
            buffer_format(&text, "%s%c", *at == '"' ? "\\" : "", *at);
        }
        buffer_format(&text, "%s\",\"stream\":\"stderr\"}\n", ending);
    }
    return buffer_bytes(&text);
}

static void a_list_keeps_its_sources_in_json_lines_and_under_a_paragraph(struct arena *arena)
{
    const struct bytes log = harness_read_file(arena, "samples/hlo/synthetic-oom.log");
    const struct bytes pastes[] = {
        as_json_lines(arena, log, ""),
        as_json_lines(arena, log, "\\n"),
        bytes_of(arena_format(arena, "%0300d\n%s", 0, arena_copy(arena, as_pasted(arena, log, 1, 80)))),
    };
    for (size_t i = 0; i < COUNT_OF(pastes); i++) {
        const struct hlo_memory_plan *plan = first_plan(arena, pastes[i]);
        assert_int_equal(plan->buffer_count, 3);
        assert_string_equal(plan->buffers[0].source, "/srv/painter/decoder.py:88");
        assert_string_equal(plan->buffers[1].source, "/srv/painter/mixer.py:41");
    }
    const struct bytes old = BYTES("Ran out of memory in memory space hbm. Used 9.5G of 8G hbm.\n1. Size: 8.00G\n"
                                   "Operator: op_name=\"dot[ a=1\\n b=2 ]\" source_file=\"a.py\" source_line=3\n\n");
    assert_string_equal(first_plan(arena, old)->buffers[0].source, "a.py:3");
}

static void a_label_that_is_cut_names_no_instruction(struct arena *arena)
{
    const struct bytes log = bytes_before(harness_read_file(arena, "samples/hlo/synthetic-oom.log"), ".remat2");
    assert_string_equal(first_plan(arena, log)->buffers[1].instruction, "(unnamed)");
}

static void a_failure_is_found_at_the_end_of_a_long_log(struct arena *arena)
{
    struct buffer log = {.arena = arena};
    for (uint32_t step = 0; step < 250000; step++) {
        buffer_format(&log, "step %u, loss 4.2, rate 0.1\n", step);
    }
    buffer_append(&log, harness_read_file(arena, "tests/data/hlo/oom-gpu-buffers.log"));
    const struct trace *trace = open_trace_bytes(arena, buffer_bytes(&log), "train.log", NULL);
    const struct hlo_memory_plan *plan = measure_failed_plan(trace)->plan;
    assert_int_equal(plan->failure.needed_bytes, 9126805632);
    assert_int_equal(plan->peak_bytes, 12 * GIB);
    assert_int_equal(plan->buffers[2].role, BUFFER_PARAMETER);
    const struct table *findings = report_find_table(ASK(arena, summary_analysis, trace, 0), "findings");
    assert_string_equal(reporting_cell(findings, "code", 0).text, "out_of_memory");
}

struct opening {
    struct arena *arena;
    struct bytes text;
};

static void open_text(void *context)
{
    const struct opening *opening = context;
    open_trace_bytes(opening->arena, opening->text, "pasted", NULL);
}

static void what_is_no_failure_or_no_hlo_is_refused_with_its_cause(struct arena *arena)
{
    assert_job_fails(open_text,
                     &(struct opening){arena, BYTES("Attempting to allocate 1. ?\n25G. There are 2.00M free.")},
                     ERROR_INPUT, "with its size");
    assert_job_fails(open_text, &(struct opening){arena, harness_read_file(arena, "tests/data/hlo/survived.log")},
                     ERROR_INPUT, "not failures");
    assert_job_fails(open_text, &(struct opening){arena, BYTES("Out of memory while trying to allocate 91268")},
                     ERROR_INPUT, "with its size");
    assert_job_fails(open_text, &(struct opening){arena, harness_read_file(arena, "tests/data/hlo/lowered.txt")},
                     ERROR_INPUT, "compile()");
}

static void the_report_of_a_log_has_the_sources_and_the_advice_at_80_columns(struct arena *arena)
{
    const char *log = "samples/hlo/synthetic-oom.log";
    const char *text = RUN_PROGRAM(arena, "memory", log).output;
    assert_contains(text, "mixer.py:41");
    assert_contains(text, "Much of it is padding");
    const cJSON *json = RUN_PROGRAM_JSON(arena, "memory", log);
    assert_near(json_number_at(json, "peak.outputs_bytes"), 0, 0);
    assert_near(json_number_at(json, "peak.aliased_outputs_bytes"), 4.5 * GIB, 0);

    text = RUN_PROGRAM(arena, "memory", log, "--limit", "1", "--width", "250").output;
    assert_contains(text, "to_pixels/add ");
    assert_contains(text, "and 2 more rows");
    assert_lacks(text, "mixer.py");
    assert_contains(RUN_PROGRAM(arena, "memory", log, "--limit", "1", "--table", "rows").output, "mixer.py");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_dump_gives_the_peak_that_xla_reserves),
        TEST(spaces_stay_apart_and_a_donated_argument_counts_once),
        TEST(an_assignment_that_is_cut_at_a_line_end_shows_by_its_total),
        TEST(an_older_report_keeps_other_spaces_out_of_its_total),
        TEST(each_message_gives_what_was_needed_and_what_there_was),
        TEST(a_list_is_the_same_at_any_width_and_from_any_number_of_ranks),
        TEST(a_list_keeps_its_sources_in_json_lines_and_under_a_paragraph),
        TEST(a_label_that_is_cut_names_no_instruction),
        TEST(a_failure_is_found_at_the_end_of_a_long_log),
        TEST(what_is_no_failure_or_no_hlo_is_refused_with_its_cause),
        TEST(the_report_of_a_log_has_the_sources_and_the_advice_at_80_columns),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
