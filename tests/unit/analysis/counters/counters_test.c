#include "base/tokens.h"
#include "names/counters.h"
#include "tests/support/counted.h"
#include "tests/support/harness.h"
#include "tests/support/inspect.h"
#include "tests/support/program.h"
#include "tests/support/reports.h"
#include "wire/source.h"

#define PARAMETERS "(const float *, const float *, float *, int)"

static void shares_are_weighted_by_time_and_bytes_by_launch(struct arena *arena)
{
    const struct trace *trace = COUNTED(arena, "a|ns=3000 compute=10 memory=80 bytes=100 barrier=2 selected=9",
                                        "a|ns=1000 compute=10 memory=40 bytes=300", "b|ns=10 compute=59 memory=59",
                                        "c|ns=5 compute=70 possible=50 by_registers=4 by_shared=2");
    const struct table *table = ASK_TABLE(arena, counters_analysis, trace, 0);
    assert_near(reports_number(table, "a", "memory_throughput"), 70, 1e-6);
    assert_near(reports_number(table, "a", "dram"), 200, 0);
    assert_string_equal(reports_text(table, "a", "bound_by"), "memory");
    assert_string_equal(reports_text(table, "a", "top_stall"), "barrier");
    assert_string_equal(reports_text(table, "b", "bound_by"), "latency");
    assert_string_equal(reports_text(table, "c", "bound_by"), "");
    assert_string_equal(reports_text(table, "c", "occupancy_limit"), "shared_memory");
    assert_true(isnan(reports_number(table, "b", "bank_conflicts")));
}

static void the_page_reads_top_down_from_either_table(struct arena *arena)
{
    const struct trace *trace = reports_open(arena, COUNTED_SAMPLE);
    const struct analysis *const analyses[] = {&counters_analysis, &kernels_analysis};
    for (size_t i = 0; i < COUNT_OF(analyses); i++) {
        const struct report *page =
            reports_open_row(arena, ASK_TABLE(arena, *analyses[i], trace, 0), "tiled" PARAMETERS);
        const char *prose = reports_prose(arena, page);
        static const char *const in_order[] = {
            "Bound by memory: the L1 cache",    "Pad each row", "91.0% hits", "98.0% achieved", "mio_throttle",
            "Stores to shared memory conflict."};
        for (size_t part = 0; part < COUNT_OF(in_order); part++) {
            assert_contains(prose, in_order[part]);
            prose = strstr(prose, in_order[part]);
        }
        assert_near(reports_chart(page, "throughput")->series->points[0].y, 40, 1e-4);
        const struct table *lines = report_find_table(page, "source");
        assert_int_equal(reporting_cell(lines, "line", 0).integer, 5);
        assert_string_equal(reporting_cell(lines, "text", 0).text, "tile[threadIdx.x][threadIdx.y] = b[at];");
    }
}

static void the_page_says_what_collects_an_unknown_figure(struct arena *arena)
{
    const struct table *table = ASK_TABLE(arena, counters_analysis, COUNTED(arena, "a|ns=1000"), 0);
    const char *prose = reports_prose(arena, reports_open_row(arena, table, "a"));
    assert_contains(prose, "Traffic and hit rates: unknown; collect with ncu --set full");
    assert_contains(prose, "What warps wait for: unknown");
    assert_lacks(prose, "0%");
}

static void a_name_term_finds_metrics_and_kernels(struct arena *arena)
{
    const cJSON *json =
        RUN_PROGRAM_JSON(arena, "counters", COUNTED_SAMPLE, "--view", "metrics", "--filter", "naive dram__bytes");
    assert_int_equal(cJSON_GetArraySize(json_at(json, "rows")), 1);
    assert_near(json_number_at(json, "rows.0.value"), 24e6, 0);
    assert_string_equal(json_text_at(json, "rows.0.unit"), "bytes");
}

static void an_export_keeps_every_view(struct arena *arena)
{
    const struct trace *traces[] = {
        reports_open(arena, COUNTED_SAMPLE),
        inspect_bytes(arena, bytes_of(RUN_PROGRAM(arena, "export", COUNTED_SAMPLE).output))};
    for (size_t i = 0; i < COUNT_OF(traces); i++) {
        assert_string_equal(
            reports_text(ASK_TABLE(arena, counters_analysis, traces[i], 0), "naive" PARAMETERS, "top_stall"),
            "lg_throttle");
        const struct table *advice = ASK_TABLE(arena, counter_advice_analysis, traces[i], 0);
        assert_string_equal(reports_text(advice, "naive", "message"),
                            "Most sectors are excess. See the Source Counters.");
        assert_near(reports_number(advice, "naive", "speedup"), 82, 0);
        const struct table *source = ASK_TABLE(arena, counter_source_analysis, traces[i], 0);
        assert_string_equal(reports_text(source, "naive", "address"), "0x7f0000000010");
        assert_string_equal(reports_text(source, "naive", "file"), "/synthetic/gemm.cu");
        assert_near(reports_sum(source, "samples"), 11810, 0);
    }
}

/* Each byte of the GPU code is changed in turn. */
static void damaged_gpu_code_costs_only_the_lines(struct arena *arena)
{
    enum { SECTION_HEADERS = 5, HEADER_BYTES = 64, HEADERS_AT = 40 };
    const struct bytes sound = source_read_all(source_open(arena, COUNTED_SAMPLE), arena);
    const size_t start = (size_t)(bytes_find(sound, "\177ELF") - sound.data);
    const size_t end = start + bytes_load_64(sound.data + start + HEADERS_AT) + (size_t)SECTION_HEADERS * HEADER_BYTES;
    size_t warned = 0;
    for (size_t at = start; at < end; at++) {
        struct arena *trial = arena_create(arena);
        char *bytes = arena_copy(trial, sound);
        bytes[at] = (char)~bytes[at];
        const struct trace *trace = inspect_bytes(trial, (struct bytes){bytes, sound.size});
        assert_near(reports_sum(ASK_TABLE(trial, counter_source_analysis, trace, 0), "samples"), 11810, 0);
        assert_true(at != start || *inspect_warning(trace, "damaged_section"));
        warned += trace->warning_count;
        arena_destroy(trial);
    }
    assert_true(warned > SECTION_HEADERS);
}

static const struct trace *with_donor(struct arena *arena, const char *kernels, const struct trace *donor)
{
    const char *json = arena_format(arena, "{\"schemaVersion\":1,\"traceEvents\":[%s]}", kernels);
    struct trace *trace = ARENA_NEW(arena, struct trace);
    *trace = *inspect_bytes(arena, bytes_of(json));
    const struct trace **donors = ARENA_NEW(arena, const struct trace *);
    *donors = donor;
    trace->donors = donors;
    trace->donor_count = 1;
    return trace;
}

#define KERNEL(name, start, blocks)                                                                            \
    "{\"ph\":\"X\",\"cat\":\"kernel\",\"name\":\"" name "\",\"pid\":0,\"tid\":7,\"ts\":" #start ",\"dur\":50," \
    "\"args\":{\"device\":0,\"stream\":7,\"grid\":[" #blocks ",1,1],\"block\":[128,1,1]}}"

static void a_donor_lends_figures_of_the_same_size_and_no_time(struct arena *arena)
{
    const struct trace *donor =
        COUNTED(arena, "void scale<(int)4, (bool)1>(T1 *)|ns=1000 blocks=8 occupancy=10",
                "void scale<(int)4, (bool)1>(T1 *)|ns=9000 blocks=800 occupancy=90", "absent|ns=5 occupancy=1");
    const struct trace *trace =
        with_donor(arena,
                   KERNEL("void scale<4, true>(float*)", 0, 8) "," KERNEL(
                       "void scale<4, true>(float*)", 100, 8) "," KERNEL("void scale<2, true>(float*)", 200, 8),
                   donor);
    const struct table *table = ASK_TABLE(arena, counters_analysis, trace, 0);
    assert_int_equal(table->row_count, 1);
    assert_int_equal(reporting_cell(table, "count", 0).integer, 2);
    assert_near(cell_number(reporting_cell(table, "mean", 0)), 50000, 0);
    assert_near(cell_number(reporting_cell(table, "achieved_occupancy", 0)), 10, 0);
    const struct table *kernels = ASK_TABLE(arena, kernels_analysis, trace, 0);
    assert_near(reports_number(kernels, "void scale<4, true>(float*)", "occupancy"), 10, 0);
    assert_true(isnan(reports_number(kernels, "void scale<2, true>(float*)", "occupancy")));
}

static void a_loan_of_another_size_says_so_and_blames_no_grid(struct arena *arena)
{
    const struct trace *trace =
        with_donor(arena, KERNEL("scale", 0, 800), COUNTED(arena, "scale|ns=1000 blocks=8 cores=80"));
    const struct report *report = ASK(arena, counters_analysis, trace, 0);
    assert_contains(reports_prose(arena, report), "another grid");
    assert_lacks(reports_prose(arena, reports_open_row(arena, report_main_table(report), "scale")), "Split the work");
}

/* Eight blocks leave 72 of 80 cores idle, so each of the two calls could take a tenth of its 50 µs. */
static void only_lent_counters_give_a_saving(struct arena *arena)
{
    const struct trace *donor = COUNTED(arena, "scale|ns=90000 blocks=8 cores=80");
    const struct trace *const traces[] = {
        with_donor(arena, KERNEL("scale", 0, 8) "," KERNEL("other", 50, 8) "," KERNEL("scale", 100, 8), donor), donor};
    for (size_t i = 0; i < COUNT_OF(traces); i++) {
        const struct table *findings = report_find_table(ASK(arena, summary_analysis, traces[i], 0), "findings");
        assert_string_equal(reporting_cell(findings, "code", 0).text, "small_grid");
        const double saving_ns = cell_number(reporting_cell(findings, "saving", 0));
        assert_true(traces[i] == donor ? isnan(saving_ns) : fabs(saving_ns - 2 * 45000) <= 2);
    }
}

static void overloads_lend_only_by_their_whole_name(struct arena *arena)
{
    const struct trace *donor = COUNTED(arena, "scale(float *)|ns=1 occupancy=10", "scale(int *)|ns=1 occupancy=20");
    assert_int_equal(
        ASK_TABLE(arena, counters_analysis, with_donor(arena, KERNEL("scale(half*)", 0, 8), donor), 0)->row_count, 0);
    assert_string_equal(
        names_kernel_identity(arena, "void a::<unnamed>::b<(unsigned long)8, const float *>(T2)"),
        names_kernel_identity(arena, "void a::(anonymous namespace)::b<8ul, float const*>(float const*)"));
}

static void the_summary_and_the_table_say_what_bounds_the_top_kernel(struct arena *arena)
{
    const struct trace *trace = COUNTED(arena, "b|ns=1000 compute=10 memory=80", "a|ns=3000 compute=70 memory=40");
    const char *verdict = "a takes 75.0% of the kernel time. Bound by compute, at 70.0% of peak.";
    const char *summary = reports_prose(arena, ASK(arena, summary_analysis, trace, 0));
    assert_contains(summary, verdict);
    assert_contains(summary, "kernav counters");
    const char *table = reports_prose(arena, ASK(arena, counters_analysis, trace, 0));
    assert_contains(table, verdict);
    assert_contains(table, "--filter NAME");
}

static void the_hottest_line_leads_and_the_profilers_advice_comes_last(struct arena *arena)
{
    const char *page = RUN_PROGRAM(arena, "counters", COUNTED_SAMPLE, "--filter", "tiled", "--width", "200").output;
    static const char *const in_order[] = {":5, with ", "Throughput against peak", "Hottest source lines",
                                           "own advice"};
    for (size_t part = 0; part < COUNT_OF(in_order); part++) {
        assert_contains(page, in_order[part]);
        page = strstr(page, in_order[part]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(shares_are_weighted_by_time_and_bytes_by_launch),
        TEST(the_page_reads_top_down_from_either_table),
        TEST(the_page_says_what_collects_an_unknown_figure),
        TEST(a_name_term_finds_metrics_and_kernels),
        TEST(an_export_keeps_every_view),
        TEST(damaged_gpu_code_costs_only_the_lines),
        TEST(a_donor_lends_figures_of_the_same_size_and_no_time),
        TEST(a_loan_of_another_size_says_so_and_blames_no_grid),
        TEST(only_lent_counters_give_a_saving),
        TEST(overloads_lend_only_by_their_whole_name),
        TEST(the_summary_and_the_table_say_what_bounds_the_top_kernel),
        TEST(the_hottest_line_leads_and_the_profilers_advice_comes_last),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
