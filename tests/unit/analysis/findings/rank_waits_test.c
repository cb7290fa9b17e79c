/* What the waiting in a synthetic job's collectives is put down to. */
#include "measure/arrivals.h"
#include "tests/support/cluster.h"

enum { STEPS = 12, MICRO_BATCHES = 4, NOBODY = 99 };

#define TRANSFER_NS MICROSECONDS(200)

struct outcome {
    const struct table *findings;
    int64_t straggler;
};

/* NULL when there is no such finding. */
static const char *finding_text(struct outcome outcome, const char *code, const char *column)
{
    for (size_t row = 0; row < outcome.findings->row_count; row++) {
        if (strcmp(reporting_cell(outcome.findings, "code", row).text, code) == 0) {
            return reporting_cell(outcome.findings, column, row).text;
        }
    }
    return NULL;
}

/* 0 when there is no such finding. */
static int64_t figure_of(struct outcome outcome, const char *code, const char *column)
{
    int64_t figure = 0;
    for (size_t row = 0; row < outcome.findings->row_count; row++) {
        const bool is_it = strcmp(reporting_cell(outcome.findings, "code", row).text, code) == 0;
        figure = is_it ? simulation_integer(outcome.findings, column, row) : figure;
    }
    return figure;
}

static int64_t impact_of(struct outcome outcome, const char *code)
{
    return figure_of(outcome, code, "impact");
}

/* Findings leave out what lies before the first and after the last whole step. */
static void assert_impact(struct outcome outcome, const char *code, int64_t each_step_ns)
{
    assert_in_range(impact_of(outcome, code), (STEPS - 1) * each_step_ns, STEPS * each_step_ns);
}

static struct outcome finish(struct cluster *cluster)
{
    const struct trace *trace = cluster_finish(cluster);
    const struct arrivals *arrivals = measure_arrivals(scope_create(cluster->arena, trace, NULL, RANGE_ALL));
    const struct exposure parts = arrivals->exposure;
    assert_int_equal(parts.startup_ns + parts.straggler_ns + parts.bubble_ns + parts.waiting_ns + parts.transfer_ns +
                         parts.unmatched_ns,
                     arrivals->exposed_ns);
    return (struct outcome){report_find_table(ASK(cluster->arena, summary_analysis, trace, 0), "findings"),
                            simulation_figure(ASK(cluster->arena, ranks_analysis, trace, 0), "straggler_rank")};
}

/* Two pairs of neighbours, and two pairs across them. One rank loses 1 ms before each step, at work or idle. */
static struct outcome run_grid(struct cluster *cluster, uint32_t slow, bool is_idle)
{
    struct cluster_group groups[] = {{0, 2, 1, 0}, {2, 2, 1, 0}, {0, 2, 2, 1}, {1, 2, 2, 1}};
    for (uint32_t step = 0; step < STEPS; step++) {
        for (uint32_t rank = 0; rank < 4; rank++) {
            cluster_compute(cluster, rank, MILLISECONDS(rank == slow && !is_idle ? 3 : 2));
            cluster->ranks[rank].now += rank == slow && is_idle ? MILLISECONDS(1) : 0;
        }
        for (size_t group = 0; group < COUNT_OF(groups); group++) {
            cluster_all_reduce(cluster, &groups[group], TRANSFER_NS);
        }
    }
    return finish(cluster);
}

static void the_slow_rank_is_blamed_and_not_the_partner_that_passes_its_delay_on(struct arena *arena)
{
    for (uint32_t slow = 0; slow < 4; slow++) {
        const bool is_idle = slow % 2;
        const struct outcome outcome = run_grid(cluster_start(arena, 4, LABELS_MEMBERS, 1), slow, is_idle);
        assert_int_equal(outcome.straggler, slow);
        assert_impact(outcome, "straggler", 3 * MILLISECONDS(1));
        assert_contains(finding_text(outcome, "straggler", "evidence"), is_idle ? "It is idle for" : "It computes for");
        assert_impact(outcome, "exposed_communication", 4 * 2 * TRANSFER_NS);
        assert_null(finding_text(outcome, "rank_waiting", "title"));
        assert_null(finding_text(outcome, "uneven_start", "title"));
    }
}

static void ranks_that_take_turns_at_being_late_wait_for_each_other(struct arena *arena)
{
    struct cluster *cluster = cluster_start(arena, 4, LABELS_MEMBERS, 1);
    cluster->compute_jitter_ns = MILLISECONDS(2);
    const struct outcome outcome = run_grid(cluster, NOBODY, false);
    assert_int_equal(outcome.straggler, UNKNOWN);
    assert_contains(finding_text(outcome, "rank_waiting", "advice"), "even out the work");
    assert_impact(outcome, "exposed_communication", 4 * 2 * TRANSFER_NS);
    assert_null(
        finding_text(run_grid(cluster_start(arena, 4, LABELS_MEMBERS, 1), NOBODY, false), "rank_waiting", "title"));
}

/* Rank 1 meets the late rank 2 only through the others. */
static void a_late_profiler_is_not_blamed_nor_is_the_wait_for_it(struct arena *arena)
{
    for (uint32_t slow = 2; slow <= NOBODY; slow += NOBODY - 2) {
        struct cluster *cluster = cluster_start(arena, 4, LABELS_MEMBERS, 1);
        cluster->ranks[2].now = MILLISECONDS(60);
        cluster->ranks[3].offset_ns = MILLISECONDS(500);
        const struct outcome outcome = run_grid(cluster, slow, false);
        assert_int_equal(outcome.straggler, slow == NOBODY ? UNKNOWN : slow);
        assert_true(impact_of(outcome, "straggler") <= 3 * STEPS * MILLISECONDS(1));
        assert_null(finding_text(outcome, "rank_waiting", "title"));
        assert_contains(finding_text(outcome, "uneven_start", "evidence"), "180 ms");
        assert_contains(finding_text(outcome, "uneven_start", "evidence"), "for rank 2 to start");
        assert_int_equal(impact_of(outcome, "uneven_start"), UNKNOWN);
    }
}

static struct outcome run_pipeline(struct cluster *cluster, uint32_t slow, bool marks_steps)
{
    const uint32_t stages = cluster->count;
    struct cluster_group all = {.size = stages, .stride = 1, .number = 1};
    for (uint32_t step = 0; step < STEPS; step++) {
        slice_id *markers = ARENA_ARRAY(cluster->arena, slice_id, stages);
        for (uint32_t stage = 0; marks_steps && stage < stages; stage++) {
            markers[stage] = simulation_begin_step(cluster->ranks[stage].simulation);
        }
        for (uint32_t turn = 0; turn < 2 * MICRO_BATCHES * stages; turn++) {
            const bool is_forward = turn < MICRO_BATCHES * stages;
            const uint32_t stage = is_forward ? turn % stages : stages - 1 - turn % stages;
            cluster_compute(cluster, stage, MICROSECONDS(stage == slow ? 1500 : 1000) * (is_forward ? 1 : 2));
            if (turn % stages < stages - 1) {
                cluster_send(cluster, stage, is_forward ? stage + 1 : stage - 1, MICROSECONDS(20));
            }
        }
        cluster_all_reduce(cluster, &all, MICROSECONDS(30));
        for (uint32_t stage = 0; marks_steps && stage < stages; stage++) {
            struct simulation *host = cluster->ranks[stage].simulation;
            simulation_call(host, "cudaDeviceSynchronize", cluster->ranks[stage].now - host->host_now);
            simulation_end(host, markers[stage]);
        }
    }
    return finish(cluster);
}

static void a_pipeline_has_bubbles_and_no_straggler(struct arena *arena)
{
    for (uint32_t stages = 2; stages <= 4; stages++) {
        for (enum cluster_labels labels = LABELS_NONE; labels <= LABELS_SEQUENCE; labels++) {
            const struct outcome outcome = run_pipeline(cluster_start(arena, stages, labels, 1), NOBODY, false);
            const double bubbles_ns = (double)(stages * STEPS * (stages - 1) * MILLISECONDS(3));
            assert_int_equal(outcome.straggler, UNKNOWN);
            assert_near((double)impact_of(outcome, "pipeline_bubbles"), bubbles_ns, bubbles_ns / 10);
            assert_lacks(finding_text(outcome, "pipeline_bubbles", "evidence"), "in typical steps");
            assert_null(finding_text(outcome, "rank_waiting", "title"));
            assert_null(finding_text(outcome, "exposed_communication", "title"));
        }
    }
}

/* Each further stage makes a step one forward and one backward pass longer. */
static void a_pipeline_without_bubbles_is_as_quick_as_one_stage(struct arena *arena)
{
    const struct outcome whole = run_pipeline(cluster_start(arena, 2, LABELS_MEMBERS, 1), NOBODY, false);
    assert_near((double)figure_of(whole, "pipeline_bubbles", "saving"), STEPS * 3e6, 3e6);
    for (uint32_t stages = 2; stages <= 4; stages++) {
        const struct outcome outcome = run_pipeline(cluster_start(arena, stages, LABELS_MEMBERS, 1), NOBODY, true);
        assert_near((double)figure_of(outcome, "pipeline_bubbles", "saving"), (stages - 1) * 3e6, (stages - 1) * 1e5);
    }
}

static void a_stage_that_computes_longer_is_a_straggler(struct arena *arena)
{
    for (uint32_t slow = 0; slow < 4; slow++) {
        const struct outcome outcome = run_pipeline(cluster_start(arena, 4, (enum cluster_labels)slow, 1), slow, false);
        assert_int_equal(outcome.straggler, slow);
        assert_impact(outcome, "straggler", 3 * MICRO_BATCHES * MICROSECONDS(1500));
        assert_contains(finding_text(outcome, "straggler", "advice"), "Move layers");
    }
}

static void one_stage_alone_shows_its_bubbles(struct arena *arena)
{
    struct cluster *cluster = cluster_start(arena, 3, LABELS_MEMBERS, 1);
    cluster->ranks[0].is_absent = cluster->ranks[2].is_absent = true;
    assert_contains(finding_text(run_pipeline(cluster, NOBODY, false), "pipeline_bubbles", "title"), "this stage");
}

static void sends_round_a_ring_are_no_pipeline(struct arena *arena)
{
    struct cluster *cluster = cluster_start(arena, 4, LABELS_MEMBERS, 1);
    cluster->compute_jitter_ns = MILLISECONDS(1);
    for (uint32_t step = 0; step < STEPS; step++) {
        for (uint32_t rank = 0; rank < 4; rank++) {
            cluster_compute(cluster, rank, MILLISECONDS(1));
        }
        for (uint32_t turn = 0; turn < 4; turn++) {
            const uint32_t from = turn % 2 * 2 + turn / 2;
            cluster_send(cluster, from, (from + 1) % 4, MICROSECONDS(20));
        }
    }
    const struct outcome outcome = finish(cluster);
    assert_null(finding_text(outcome, "pipeline_bubbles", "title"));
    assert_non_null(finding_text(outcome, "rank_waiting", "title"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(the_slow_rank_is_blamed_and_not_the_partner_that_passes_its_delay_on),
        TEST(ranks_that_take_turns_at_being_late_wait_for_each_other),
        TEST(a_late_profiler_is_not_blamed_nor_is_the_wait_for_it),
        TEST(a_pipeline_has_bubbles_and_no_straggler),
        TEST(a_pipeline_without_bubbles_is_as_quick_as_one_stage),
        TEST(a_stage_that_computes_longer_is_a_straggler),
        TEST(one_stage_alone_shows_its_bubbles),
        TEST(sends_round_a_ring_are_no_pipeline),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
