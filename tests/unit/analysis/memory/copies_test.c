/* Copies by direction. */
#include "tests/support/harness.h"
#include "tests/support/reports.h"
#include "tests/support/sketch.h"

#define GIB ((int64_t)1 << 30)

static void add_copy(struct sketch *sketch, struct detail detail, int64_t start, int64_t duration)
{
    detail.known |= detail.bytes ? DETAIL_BYTES : 0;
    sketch->detail = detail;
    sketch_device(sketch, KIND_COPY, "copy", start, duration);
}

static const struct trace *some_copies(struct arena *arena)
{
    struct sketch sketch = sketch_start(arena);
    add_copy(&sketch, (struct detail){.bytes = GIB, .known = DETAIL_PAGEABLE, .direction = COPY_TO_DEVICE}, 0, 1000);
    add_copy(&sketch, (struct detail){.known = DETAIL_PAGEABLE, .direction = COPY_TO_DEVICE}, 1000, 3000);
    add_copy(&sketch, (struct detail){.bytes = GIB, .known = DETAIL_PINNED, .direction = COPY_TO_DEVICE}, 4000, 500);
    add_copy(&sketch, (struct detail){.direction = COPY_TO_HOST}, 5000, 100);
    sketch_device(&sketch, KIND_FILL, "fill", 6000, 100);
    sketch.stream = 8;
    sketch_device(&sketch, KIND_KERNEL, "gemm", 3500, 750);
    return sketch_finish(&sketch);
}

static double number(const struct table *table, const char *column, size_t row)
{
    return cell_number(reporting_cell(table, column, row));
}

static void bandwidth_is_of_the_copies_with_a_size(struct arena *arena)
{
    const struct report *report = ASK(arena, copies_analysis, some_copies(arena), 0);
    const struct table *table = report_main_table(report);
    assert_int_equal(table->row_count, 3);
    assert_string_equal(reporting_cell(table, "host_memory", 0).text, "pageable");
    assert_near(number(table, "total", 0), 4000, 0);
    assert_near(number(table, "exposed", 0), 3500, 0);
    assert_near(number(table, "bandwidth", 0), 1e6, 1e-3);
    assert_string_equal(reporting_cell(table, "host_memory", 1).text, "pinned");
    assert_near(number(table, "exposed", 1), 250, 0);
    assert_near(number(table, "bandwidth", 1), 2e6, 1e-3);
    assert_true(isnan(number(table, "size", 2)) && isnan(number(table, "bandwidth", 2)));
    assert_int_equal(reporting_cell(table, "host_memory", 2).type, CELL_UNKNOWN);
    assert_contains(reports_prose(arena, report), "2 of 4 copies");
    assert_int_equal(report_main_table(table->open(table, 0, arena))->row_count, 2);
}

static void a_range_cuts_bytes_as_it_cuts_time(struct arena *arena)
{
    const struct table *table = ASK_TABLE(arena, copies_analysis, some_copies(arena), .range = "0..250ns");
    assert_near(number(table, "size", 0), (double)GIB / 4, 0);
    assert_true(reporting_cell(table, "size", 0).estimate);
    assert_near(number(table, "bandwidth", 0), 1e6, 1e-3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {TEST(bandwidth_is_of_the_copies_with_a_size),
                                       TEST(a_range_cuts_bytes_as_it_cuts_time)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
