/* An answer: named scalars, tables and charts, in the order in which people should read them.
 * A pane shows it and every output format writes it. It lives in its arena and may borrow from
 * the trace and the scope. The report_add functions copy the struct, not what it points to. */
#ifndef KERNAV_TABLE_REPORT_H
#define KERNAV_TABLE_REPORT_H

#include "table/chart.h"
#include "table/table.h"

struct scalar {
    const char *id; /* its key is made as a column's is */
    const char *title;
    enum unit unit;
    uint32_t flags; /* enum column_flag */
    struct cell value;
};

enum part_kind {
    PART_SCALAR,
    PART_TABLE,
    PART_CHART,
    PART_NOTE,   /* a sentence for people; JSON lists them under "notes" */
    PART_TEXT,   /* a long text under a title, wrapped and never cut */
    PART_REPORT, /* a report inside this one; in JSON an object under `id` */
};

enum part_audience { FOR_ALL, FOR_PEOPLE, FOR_SCRIPTS };

struct report_part {
    enum part_kind kind;
    enum part_audience audience;
    const char *id;
    const char *title;
    size_t leading_row; /* of a table: where a pane's cursor starts */
    union {
        const struct scalar *scalar;
        const struct table *table;
        const struct chart *chart;
        const char *text;
        const struct report *report;
    };
};

struct report {
    struct arena *arena;
    const char *title;
    VECTOR(struct report_part) parts;
};

struct report *report_create(struct arena *arena, const char *title);

/* Each returns the new part, whose audience can be narrowed before the next is added. */
struct report_part *report_add_scalar(struct report *report, const struct scalar *scalar);
struct report_part *report_add_table(struct report *report, const struct table *table);
struct report_part *report_add_chart(struct report *report, const struct chart *chart);
struct report_part *report_add_note(struct report *report, const char *format, ...) PRINTF_LIKE(2, 3);
struct report_part *report_add_text(struct report *report, const char *id, const char *title, const char *text);
struct report_part *report_add_report(struct report *report, const char *id, const struct report *inner);

/* NULL, or an unknown cell, when there is none. A scalar goes by its id. */
const struct table *report_find_table(const struct report *report, const char *id);
struct cell report_find_scalar(const struct report *report, const char *id);

/* The table "rows", else the first; or NULL. CSV writes it, and --sort and --columns apply to it. */
const struct table *report_main_table(const struct report *report);

#endif
