#include "tests/support/findings.h"

const struct table *findings_of(struct arena *arena, enum device_kind kind, program *run, bool faulty)
{
    struct simulation *simulation = simulation_start(arena, kind);
    run(simulation, faulty);
    return report_find_table(simulation_report(simulation, &summary_analysis), "findings");
}

size_t row_of(const struct table *findings, const char *code)
{
    size_t row = 0;
    while (row < findings->row_count && strcmp(reporting_cell(findings, "code", row).text, code) != 0) {
        row++;
    }
    return row;
}

int64_t expect_on(struct arena *arena, enum device_kind kind, program *run, const char *code, const char *words)
{
    const struct table *near_miss = findings_of(arena, kind, run, false);
    assert_int_equal(row_of(near_miss, code), near_miss->row_count);

    const struct table *findings = findings_of(arena, kind, run, true);
    const size_t row = row_of(findings, code);
    assert_true(row < findings->row_count);
    assert_contains(reporting_cell(findings, "evidence", row).text, words);
    assert_true(strlen(reporting_cell(findings, "advice", row).text) > 0);
    assert_non_null(findings->place(findings, row, 0).trace);
    return simulation_integer(findings, "impact", row);
}

int64_t expect(struct arena *arena, program *run, const char *code, const char *words)
{
    return expect_on(arena, DEVICE_GPU, run, code, words);
}

const char *text_of(const struct table *findings, const char *code, const char *column)
{
    assert_true(row_of(findings, code) < findings->row_count);
    return reporting_cell(findings, column, row_of(findings, code)).text;
}

int64_t saving_of(const struct table *findings, const char *code)
{
    return simulation_integer(findings, "saving", row_of(findings, code));
}
