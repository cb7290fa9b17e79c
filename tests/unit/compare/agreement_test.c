/* On random synthetic loops, servers and jobs, every pane that shows a figure shows the same one. */
#include "base/map.h"
#include "compare/keys.h"
#include "tests/support/comparing.h"
#include "tests/support/simulation.h"

enum { SEEDS = 150, MOST_STEPS = 12, MOST_RANKS = 3 };
enum program { PROGRAM_LOOP, PROGRAM_SERVER, PROGRAM_JOB, PROGRAM_UNMARKED, PROGRAM_COUNT };

static int64_t random_us(uint64_t *state, uint64_t most)
{
    return MICROSECONDS(1) + (int64_t)harness_random(state, MICROSECONDS(most));
}

static void run_step(struct simulation *simulation, enum program program, uint64_t *state)
{
    static const char *const kinds[] = {"step[DECODE bs=4]", "step[DECODE bs=6]", "step[DECODE bs=8]",
                                        "step[EXTEND bs=1 toks=64]"};
    simulation_host(simulation, "prepare", random_us(state, harness_random(state, 8) ? 300 : 90000));
    const slice_id marker =
        program == PROGRAM_SERVER
            ? simulation_begin(simulation, KIND_ANNOTATION, kinds[harness_random(state, 4)], (struct detail){0})
        : program == PROGRAM_UNMARKED ? NO_INDEX
                                      : simulation_begin_step(simulation);
    simulation_queue(simulation, (struct simulated_work){"Memcpy HtoD", random_us(state, 200), KIND_COPY, 1});
    simulation_launch(simulation, SIMULATED_GEMM, random_us(state, harness_random(state, 8) ? 900 : 30000));
    if (harness_random(state, 2)) {
        simulation->stream_free[0] -= random_us(state, 100); /* the next kernel starts early */
    }
    simulation_launch(simulation, "softmax", MICROSECONDS(101) + random_us(state, 400));
    simulation_queue(simulation, (struct simulated_work){program == PROGRAM_JOB ? SIMULATED_ALL_REDUCE : "relu",
                                                         random_us(state, 900), .stream = 1});
    if (harness_random(state, 3)) {
        simulation_synchronize(simulation);
    }
    if (marker != NO_INDEX) {
        simulation_end(simulation, marker);
    }
}

static const struct trace *random_trace(struct arena *arena, enum program program, uint64_t *state)
{
    const size_t rank_count = program == PROGRAM_JOB ? 2 + harness_random(state, MOST_RANKS - 1) : 1;
    const size_t step_count = 1 + harness_random(state, program == PROGRAM_UNMARKED ? 2 : MOST_STEPS);
    struct trace *ranks[MOST_RANKS];
    for (size_t rank = 0; rank < rank_count; rank++) {
        struct simulation *simulation = simulation_start(arena, DEVICE_GPU);
        builder_facts(simulation->builder)->rank = (int64_t)rank;
        for (size_t step = 0; step < step_count; step++) {
            run_step(simulation, program, state);
        }
        ranks[rank] = simulation_finish(simulation);
    }
    return rank_count > 1 ? simulation_join(arena, ranks, rank_count) : ranks[0];
}

static struct question random_question(uint64_t *state)
{
    static const struct question questions[] = {
        {0}, {0}, {0}, {"step=1..5"}, {"rank=0"}, {"device=0"}, {"class=gemm"}, {"!softmax"}, {.range = "300us..9ms"}};
    return questions[harness_random(state, COUNT_OF(questions))];
}

struct pair {
    struct arena *arena;
    enum program program;
    struct question question;
    const struct trace *traces[2];
    const struct comparison *comparison;
    const struct report *report;
};

static void for_random_pairs(struct arena *parent, void (*check)(const struct pair *pair))
{
    struct map bases = {.arena = parent};
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        uint64_t state = seed;
        struct pair pair = {arena_create(parent), (enum program)(seed % PROGRAM_COUNT), random_question(&state)};
        const struct scope *scopes[2];
        for (size_t side = 0; side < 2; side++) {
            pair.traces[side] = random_trace(pair.arena, pair.program, &state);
            scopes[side] = reports_scope(pair.arena, pair.traces[side], &pair.question);
        }
        pair.comparison = compare_scopes(pair.arena, scopes[0], scopes[1], METHOD_HYBRID);
        pair.report = COMPARE_REPORT(pair.arena, compare_analyze_report, pair.comparison, 0);
        check(&pair);
        map_put(&bases, key_of(bytes_of(report_find_scalar(pair.report, "ratio_basis").text)), 0);
        arena_destroy(pair.arena);
    }
    assert_true(bases.count >= 4); /* per step or not, with a filter or without */
}

static const char *const letters[] = {"a", "b"};

static bool has_basis(const struct report *report, const char *words)
{
    return strstr(report_find_scalar(report, "ratio_basis").text, words) != NULL;
}

/* The sum of a column over the rows that have a value in it. */
static double sum_of(const struct table *table, const char *column)
{
    const double sum = reports_sum_of_known(table, column);
    return isnan(sum) ? 0 : sum;
}

static void check_parts(const struct pair *pair)
{
    const struct table *parts = report_find_table(pair->report, "parts");
    const struct table *rows = report_main_table(pair->report);
    for (size_t side = 0; side < 2; side++) {
        const double whole = reports_scalar(pair->report, letters[side]);
        assert_near(sum_of(parts, letters[side]), whole, 0);
        for (size_t row = 0; row < parts->row_count; row++) {
            assert_true(simulation_integer(parts, letters[side], row) >= 0);
        }
        if (has_basis(pair->report, "kernel time per step")) {
            assert_near(sum_of(rows, side ? "b_step" : "a_step"), whole, 2);
        }
    }
}

static void parts_sum_to_the_headline(struct arena *arena)
{
    for_random_pairs(arena, check_parts);
}

static double part_of(const struct table *parts, const char *name, size_t side)
{
    for (size_t row = 0; row < parts->row_count; row++) {
        if (strcmp(comparing_cell(parts, row, "name").text, name) == 0) {
            return cell_number(comparing_cell(parts, row, letters[side]));
        }
    }
    return 0;
}

static double mean_of_pace_setters(const struct table *steps, const char *column)
{
    double sum = 0;
    double count = 0;
    for (size_t row = 0; row < steps->row_count; row++) {
        if (comparing_cell(steps, row, "sets_pace").flag) {
            sum += cell_number(comparing_cell(steps, row, column));
            count++;
        }
    }
    return floor(sum / count);
}

/* Both may be unknown. */
#define assert_same(first, second) assert_int_equal(round_to_i64(cell_number(first)), round_to_i64(cell_number(second)))

static void check_side(const struct pair *pair, size_t side)
{
    const struct report *summary = reports_ask(pair->arena, &summary_analysis, pair->traces[side], &pair->question);
    const struct report *steps = reports_ask(pair->arena, &steps_analysis, pair->traces[side], &pair->question);
    assert_same(report_find_scalar(summary, "step"), report_find_scalar(steps, "step"));
    assert_same(report_find_scalar(summary, "median_step"), report_find_scalar(steps, "median"));
    static const char *const shared[] = {"span", "device_active", "kernel_time", "kernel_count"};
    for (size_t i = 0; i < COUNT_OF(shared); i++) {
        const char *id = arena_format(pair->arena, "%s_%s", letters[side], shared[i]);
        assert_same(report_find_scalar(summary, shared[i]), report_find_scalar(pair->report, id));
    }
    if (pair->program == PROGRAM_SERVER || !has_basis(pair->report, "step")) {
        return;
    }
    assert_same(report_find_scalar(summary, "step"),
                report_find_scalar(pair->report, side ? "b_step_time" : "a_step_time"));
    if (has_basis(pair->report, "step time")) {
        const struct table *parts = report_find_table(pair->report, "parts");
        const struct table *rows = report_main_table(steps);
        assert_near(reports_scalar(pair->report, letters[side]), mean_of_pace_setters(rows, "time"), 0);
        assert_near(part_of(parts, "communication", side), mean_of_pace_setters(rows, "exposed_communication"), 0);
        assert_near(part_of(parts, "copies", side), mean_of_pace_setters(rows, "copy"), 0);
        assert_near(part_of(parts, "idle", side), mean_of_pace_setters(rows, "idle"), 3); /* it takes the roundings */
    }
}

static void check_ranks(const struct pair *pair)
{
    const struct table *ranks = ASK_TABLE(pair->arena, ranks_analysis, pair->traces[0], 0);
    const struct report *summary = ASK(pair->arena, summary_analysis, pair->traces[0], 0);
    static const char *const shared[] = {"compute", "exposed_communication", "copy", "idle", "communication"};
    for (size_t i = 0; i < COUNT_OF(shared); i++) {
        assert_near(reports_sum(ranks, shared[i]), reports_scalar(summary, shared[i]), 0);
    }
    for (size_t rank = 0; rank < ranks->row_count; rank++) {
        const char *filter = arena_format(pair->arena, "rank=%zu", rank);
        const struct report *steps = ASK(pair->arena, steps_analysis, pair->traces[0], filter);
        assert_same(comparing_cell(ranks, rank, "step_time"), report_find_scalar(steps, "median"));
    }
}

static void check_panes(const struct pair *pair)
{
    check_side(pair, 0);
    check_side(pair, 1);
    if (pair->program == PROGRAM_JOB) {
        check_ranks(pair);
    }
    const struct report *summary = COMPARE_REPORT(pair->arena, compare_summary_report, pair->comparison, 0);
    if (report_main_table(pair->report)->row_count) {
        assert_same(report_find_scalar(summary, "parts_delta"), report_find_scalar(pair->report, "parts_delta"));
    }
    const struct table *runs =
        report_find_table(COMPARE_REPORT(pair->arena, compare_runs_report, pair->comparison, 0), "runs");
    assert_string_equal(comparing_cell(runs, 1, "outcome").text, report_find_scalar(pair->report, "outcome").text);
    if (!report_find_scalar(pair->report, "unrelated").flag) {
        assert_same(comparing_cell(runs, 1, "time"), report_find_scalar(pair->report, "b"));
    }
}

static void overview_steps_ranks_and_compare_agree(struct arena *arena)
{
    for_random_pairs(arena, check_panes);
}

static void check_itself(const struct pair *pair)
{
    const struct comparison *comparison =
        comparing_traces(pair->arena, pair->traces[0], pair->traces[0], METHOD_HYBRID);
    const struct report *report = COMPARE_REPORT(pair->arena, compare_analyze_report, comparison, 0);
    assert_near(reports_scalar(report, "ratio"), 1, 0);
    assert_string_equal(report_find_scalar(report, "outcome").text, "same");
    assert_int_equal(report_find_table(report, "causes")->row_count, 0);
    assert_same(report_find_scalar(report, "b_step_time"),
                report_find_scalar(ASK(pair->arena, summary_analysis, pair->traces[0], 0), "step"));
}

static void a_run_is_the_same_as_itself_at_its_own_pace(struct arena *arena)
{
    for_random_pairs(arena, check_itself);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(parts_sum_to_the_headline),
        TEST(overview_steps_ranks_and_compare_agree),
        TEST(a_run_is_the_same_as_itself_at_its_own_pace),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
