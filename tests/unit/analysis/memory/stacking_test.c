/* Memory over time, stacked by its owners. */
#include "tests/support/harness.h"
#include "tests/support/reports.h"
#include "tests/support/sketch.h"

/* Random blocks of nine ops and of none, over 1000 bytes from before the recording. */
static const struct trace *random_pool(struct arena *arena, uint32_t event_count)
{
    enum { PLACES = 64, OPS = 9 };
    struct sketch sketch = sketch_start(arena);
    const uint32_t pool = builder_pool(sketch.builder, sketch_string(&sketch, "GPU 0"));
    builder_pool_facts(sketch.builder, pool)->initial_bytes = 1000;
    int64_t sizes[PLACES] = {0};
    uint64_t seed = event_count;
    for (uint32_t event = 0; event < event_count; event++) {
        const uint64_t place = harness_random(&seed, PLACES);
        const int64_t op = (int64_t)harness_random(&seed, OPS + 1);
        const struct memory_site site = {.op = op ? sketch_string(&sketch, arena_format(arena, "op%d", (int)op)) : 0};
        const bool frees = sizes[place] > 0;
        const int64_t bytes = frees ? sizes[place] : 1 + (int64_t)harness_random(&seed, 100) * (op + 1);
        sizes[place] = frees ? 0 : bytes;
        builder_add_memory_event(sketch.builder, pool,
                                 &(struct memory_input){10 * (int64_t)event, frees ? MEMORY_FREE : MEMORY_ALLOCATE,
                                                        place + 1, bytes, UNKNOWN, UNKNOWN,
                                                        builder_memory_site(sketch.builder, &site), NO_INDEX});
    }
    return sketch_finish(&sketch);
}

static const struct chart *chart_whose_bands_add_up(const struct report *report)
{
    const struct chart *chart = reports_chart(report, "levels");
    assert_true(chart->band_count > 1 && chart->series[0].count > 1);
    for (size_t index = 0; index < chart->series[0].count; index++) {
        const struct chart_point *point = &chart->series[0].points[index];
        double sum = 0;
        for (size_t band = 0; band < chart->band_count; band++) {
            assert_true(point->bands[band] >= 0 || chart->bands[band].look == BAND_UNKNOWN);
            sum += point->bands[band];
        }
        assert_near(sum, point->y, 0);
    }
    return chart;
}

static size_t band_of_row(const struct chart *chart, const char *name)
{
    size_t band = name[0] == '(' ? 0 : 1;
    while (band > 0 && band + 1 < chart->band_count && strcmp(chart->bands[band].name, name) != 0) {
        band++;
    }
    return band;
}

static void each_band_is_its_rows_of_the_table(struct arena *arena)
{
    /* The second is thinned. */
    static const uint32_t lengths[] = {300, 40000};
    for (size_t length = 0; length < COUNT_OF(lengths); length++) {
        const struct trace *trace = random_pool(arena, lengths[length]);
        const struct chart *chart =
            chart_whose_bands_add_up(ASK(arena, live_memory_analysis, trace, .range = length ? NULL : "500ns..2500ns"));
        assert_int_equal(chart->band_count, 7);
        assert_string_equal(chart->bands[0].name, "no known owner");
        assert_string_equal(chart->bands[6].name, "others");
        for (size_t index = 1; index < chart->series[0].count; index += chart->series[0].count / 5) {
            const struct chart_point *point = &chart->series[0].points[index];
            const struct table *rows = ASK_TABLE(arena, live_memory_analysis, trace,
                                                 .options = {.has_moment = true, .moment = (int64_t)point->x});
            double sums[7] = {0};
            for (size_t row = 0; row < rows->row_count; row++) {
                sums[band_of_row(chart, reporting_cell(rows, "name", row).text)] +=
                    cell_number(reporting_cell(rows, "size", row));
            }
            assert_memory_equal(sums, point->bands, sizeof(sums));
        }
    }
}

static void bands_add_up_in_recorded_traces(struct arena *arena)
{
    const struct trace *relative = reports_open(arena, "samples/torch/block-eager.json.gz");
    chart_whose_bands_add_up(ASK(arena, live_memory_analysis, relative, 0));
    const struct trace *snapshot = reports_open(arena, "samples/memory/synthetic-oom.pickle");
    const struct chart *chart =
        chart_whose_bands_add_up(ASK(arena, live_memory_analysis, snapshot, .options.group_by = "stack"));
    assert_string_equal(chart->bands[0].name, "build_optimizer (train.py:15)");
}

int main(void)
{
    const struct CMUnitTest tests[] = {TEST(each_band_is_its_rows_of_the_table), TEST(bands_add_up_in_recorded_traces)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
