/* A synthetic job of 8 ranks whose clocks disagree. Every step computes, then all-reduces. */
#include "analysis/reporting.h"
#include "tests/support/cluster.h"

enum { RANKS = 8, STEPS = 20, NOBODY = -1, BYTES_SENT = 64 << 20 };

#define TRANSFER_NS MILLISECONDS(2)

struct job_plan {
    int slow_rank;
    int slow_steps; /* it is 3 ms late in the first so many */
    int64_t jitter_ns;
    uint64_t seed;
};

static void run_step(struct simulation *simulation, int64_t compute_ns, int64_t slowest_ns)
{
    const struct detail detail = {
        .known = DETAIL_BYTES | DETAIL_GROUP_SIZE,
        .bytes = BYTES_SENT,
        .group_size = RANKS,
        .collective = simulation_string(simulation, "allreduce"),
        .group = simulation_string(simulation, "0"),
    };
    const slice_id marker = simulation_begin_step(simulation);
    simulation_launch(simulation, SIMULATED_GEMM, compute_ns);
    simulation_queue(simulation, (struct simulated_work){SIMULATED_ALL_REDUCE, slowest_ns - compute_ns + TRANSFER_NS,
                                                         .detail = detail});
    simulation_synchronize(simulation);
    simulation_end(simulation, marker);
}

static const struct trace *run_job(struct arena *arena, struct job_plan plan)
{
    struct simulation *ranks[RANKS];
    for (int rank = 0; rank < RANKS; rank++) {
        ranks[rank] = simulation_start(arena, DEVICE_GPU);
        ranks[rank]->host_now = MILLISECONDS(rank * 37 % 11);
        builder_facts(ranks[rank]->builder)->rank = rank;
        builder_facts(ranks[rank]->builder)->world_size = RANKS;
    }
    for (int step = 0; step < STEPS; step++) {
        int64_t compute_ns[RANKS];
        int64_t slowest_ns = 0;
        for (int rank = 0; rank < RANKS; rank++) {
            compute_ns[rank] = MILLISECONDS(rank == plan.slow_rank && step < plan.slow_steps ? 13 : 10) +
                               (int64_t)harness_random(&plan.seed, (uint64_t)plan.jitter_ns + 1);
            slowest_ns = max_i64(slowest_ns, compute_ns[rank]);
        }
        for (int rank = 0; rank < RANKS; rank++) {
            run_step(ranks[rank], compute_ns[rank], slowest_ns);
        }
    }
    struct trace *parts[RANKS];
    for (int rank = 0; rank < RANKS; rank++) {
        parts[rank] = simulation_finish(ranks[rank]);
    }
    return simulation_join(arena, parts, RANKS);
}

static const struct report *ranks_of(struct arena *arena, struct job_plan plan)
{
    return simulation_report_in(arena, &ranks_analysis, run_job(arena, plan), "", RANGE_ALL);
}

static bool finds_straggler(struct arena *arena, struct job_plan plan, const char *name)
{
    const struct table *findings = report_find_table(
        simulation_report_in(arena, &summary_analysis, run_job(arena, plan), "", RANGE_ALL), "findings");
    for (size_t row = 0; row < findings->row_count; row++) {
        if (strcmp(reporting_cell(findings, "code", row).text, "straggler") == 0) {
            assert_contains(reporting_cell(findings, "title", row).text, name);
            return true;
        }
    }
    return false;
}

static void a_planted_straggler_is_named(struct arena *arena)
{
    for (int rank = 0; rank < RANKS; rank++) {
        const struct job_plan plan = {rank, STEPS, MILLISECONDS(1), (uint64_t)rank + 1};
        const struct report *report = ranks_of(arena, plan);
        assert_int_equal(simulation_figure(report, "straggler_rank"), rank);
        assert_int_equal(simulation_figure(report, "most_often_last_rank"), rank);
        assert_true(finds_straggler(arena, plan, arena_format(arena, "rank %d", rank)));
    }
}

static void none_is_named_when_there_is_none(struct arena *arena)
{
    for (uint64_t seed = 1; seed <= 30; seed++) {
        const struct job_plan plan = {NOBODY, 0, MILLISECONDS(seed % 4), seed};
        assert_int_equal(simulation_figure(ranks_of(arena, plan), "straggler_rank"), UNKNOWN);
    }
    assert_false(finds_straggler(arena, (struct job_plan){NOBODY, 0, MILLISECONDS(3), 1}, ""));
}

static void being_late_once_is_no_habit(struct arena *arena)
{
    assert_int_equal(simulation_figure(ranks_of(arena, (struct job_plan){5, 1, MICROSECONDS(50), 1}), "straggler_rank"),
                     UNKNOWN);
    assert_int_equal(simulation_figure(ranks_of(arena, (struct job_plan){5, 4, MICROSECONDS(50), 1}), "straggler_rank"),
                     5);
}

static void waiting_is_split_from_transfer(struct arena *arena)
{
    const struct report *report = ranks_of(arena, (struct job_plan){5, STEPS, 0, 1});
    const struct table *rows = report_main_table(report);
    assert_int_equal(simulation_figure(report, "rank_count"), RANKS);
    assert_int_equal(simulation_figure(report, "world_size"), RANKS);
    assert_int_equal(simulation_figure(report, "clock_error"), 0);
    assert_int_equal(rows->row_count, RANKS);
    for (size_t row = 0; row < RANKS; row++) {
        assert_int_equal(simulation_integer(rows, "step_time", row), MICROSECONDS(15005));
        assert_int_equal(simulation_integer(rows, "transfer", row), STEPS * TRANSFER_NS);
        assert_int_equal(simulation_integer(rows, "waiting", row), row == 5 ? 0 : STEPS * MILLISECONDS(3));
        assert_int_equal(simulation_integer(rows, "last_count", row), row == 5 ? STEPS : 0);
    }
    const struct place place = rows->place(rows, 5, 0);
    assert_int_equal(place.rank, 5);
    assert_int_equal(slice_class(place.trace, place.slice), CLASS_COLLECTIVE);
    assert_int_equal(place.range.start, slice_start(place.trace, place.slice) - MILLISECONDS(3));
}

static void bus_bandwidth_leaves_waiting_out(struct arena *arena)
{
    const struct table *collectives =
        report_find_table(ranks_of(arena, (struct job_plan){5, STEPS, 0, 1}), "collectives");
    assert_int_equal(collectives->row_count, 1);
    assert_int_equal(simulation_integer(collectives, "size", 0), BYTES_SENT);
    assert_int_equal(simulation_integer(collectives, "count", 0), RANKS * STEPS);
    const struct cell bandwidth = reporting_cell(collectives, "bus_bandwidth", 0);
    assert_near(cell_number(bandwidth), 0.0625 / 0.002 * 2 * 7 / 8, 1e-9);
    assert_false(bandwidth.estimate);
}

static void a_rank_filter_keeps_its_waiting(struct arena *arena)
{
    const struct trace *trace = run_job(arena, (struct job_plan){5, STEPS, 0, 1});
    const struct table *rows =
        report_main_table(simulation_report_in(arena, &ranks_analysis, trace, "rank=2 step=3", RANGE_ALL));
    assert_int_equal(rows->row_count, 1);
    assert_int_equal(simulation_integer(rows, "waiting", 0), MILLISECONDS(3));
}

static void waiting_for_a_straggler_is_blamed_on_it_alone(struct arena *arena)
{
    const struct job_plan plan = {3, STEPS, MILLISECONDS(1), 1};
    const struct report *report = simulation_report_in(arena, &summary_analysis, run_job(arena, plan), "", RANGE_ALL);
    const struct table *findings = report_find_table(report, "findings");
    assert_string_equal(reporting_cell(findings, "code", 0).text, "straggler");
    int64_t blamed_ns = simulation_integer(findings, "impact", 0);
    for (size_t row = 1; row < findings->row_count; row++) {
        if (strcmp(reporting_cell(findings, "code", row).text, "exposed_communication") == 0) {
            blamed_ns += simulation_integer(findings, "impact", row);
        }
    }
    assert_true(blamed_ns <= simulation_figure(report, "exposed_communication"));
}

/* Rank 2 starts 60 ms late. Rank 1 meets it only through the others, and rank 3 is slow. */
static const struct trace *run_uneven_job(struct arena *arena)
{
    struct cluster *cluster = cluster_start(arena, 4, LABELS_MEMBERS, 1);
    struct cluster_group groups[] = {{0, 2, 1, 0}, {2, 2, 1, 0}, {0, 2, 2, 1}, {1, 2, 2, 1}};
    cluster->ranks[2].now = MILLISECONDS(60);
    for (int step = 0; step < 2; step++) {
        for (uint32_t rank = 0; rank < 4; rank++) {
            cluster_compute(cluster, rank, MILLISECONDS(rank == 3 ? 3 : 2));
        }
        for (size_t group = 0; group < COUNT_OF(groups); group++) {
            cluster_all_reduce(cluster, &groups[group], MICROSECONDS(200));
        }
    }
    return cluster_finish(cluster);
}

static void the_columns_add_up_to_the_heading(struct arena *arena)
{
    const struct trace *traces[] = {run_uneven_job(arena), reports_open(arena, "samples/gpu/synthetic-job")};
    for (size_t i = 0; i < COUNT_OF(traces); i++) {
        const struct report *report = ASK(arena, ranks_analysis, traces[i], 0);
        const struct table *rows = report_main_table(report);
        const double waiting = reports_sum(rows, "exposed_rank_waiting");
        const double startup = reports_sum(rows, "exposed_startup");
        assert_string_equal(rows->columns[table_find_column(rows, BYTES("exposed_rank_waiting"))].title, "Waiting");
        assert_true(waiting > 0 && waiting < reports_sum(rows, "waiting"));
        assert_near(waiting, reports_scalar(report, "exposed_waiting") + reports_scalar(report, "exposed_straggler"),
                    0);
        assert_near(startup, reports_scalar(report, "exposed_startup"), 0);
        assert_near(waiting + startup + reports_sum(rows, "exposed_transfer"),
                    reports_sum(rows, "exposed_communication"), 0);
    }
}

static void the_rank_that_started_late_is_named_and_has_the_cursor(struct arena *arena)
{
    const struct report *report = ASK(arena, ranks_analysis, run_uneven_job(arena), 0);
    assert_int_equal(simulation_figure(report, "late_starter_rank"), 2);
    assert_contains(reports_prose(arena, report), "Uneven start: rank 2 began recording late");
    size_t part = 0;
    while (report->parts.items[part].kind != PART_TABLE) {
        part++;
    }
    assert_int_equal(report->parts.items[part].leading_row, 2);
    assert_int_equal(simulation_figure(ranks_of(arena, (struct job_plan){5, STEPS, 0, 1}), "late_starter_rank"),
                     UNKNOWN);
}

static void the_verdict_says_why_the_last_rank_is_no_straggler(struct arena *arena)
{
    assert_contains(reports_prose(arena, ranks_of(arena, (struct job_plan){5, 2, 0, 1})),
                    "No straggler: rank 5 is last 2 of 20 times, but far behind only once or twice");
    assert_contains(reports_prose(arena, ranks_of(arena, (struct job_plan){NOBODY, 0, MICROSECONDS(10), 1})),
                    "but hardly delays the others");
    assert_contains(reports_prose(arena, ranks_of(arena, (struct job_plan){NOBODY, 0, MILLISECONDS(8), 1})),
                    "but at other times it waits itself");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_planted_straggler_is_named),
        TEST(none_is_named_when_there_is_none),
        TEST(being_late_once_is_no_habit),
        TEST(waiting_is_split_from_transfer),
        TEST(bus_bandwidth_leaves_waiting_out),
        TEST(a_rank_filter_keeps_its_waiting),
        TEST(waiting_for_a_straggler_is_blamed_on_it_alone),
        TEST(the_columns_add_up_to_the_heading),
        TEST(the_rank_that_started_late_is_named_and_has_the_cursor),
        TEST(the_verdict_says_why_the_last_rank_is_no_straggler),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
