/* What the writers of all formats share: buffered output, and the rows and columns of a table to write. */
#ifndef KERNAV_OUTPUT_WRITER_H
#define KERNAV_OUTPUT_WRITER_H

#include "output/output.h"
#include "query/rows.h"

/* Append to `text`, and call sink_pass after each row. */
struct sink {
    FILE *stream;
    struct buffer text;
    bool ascii;
};

/* Writes the text out once there is enough of it, and checks for cancelling. */
void sink_pass(struct sink *sink);
void sink_finish(struct sink *sink);

struct listing {
    const struct table *table;
    struct row_list rows;
    size_t shown_count; /* the first so many rows are written */
    const uint32_t *columns;
    size_t column_count;
    bool columns_chosen;
    const struct column *sort_column; /* the one that the user asked for, or NULL */
};

struct writer {
    struct arena *arena;
    const struct output_options *options;
    struct sink sink;
    struct listing main; /* its table is NULL in a report without one */
};

/* Returns whether --limit applies to this table. It always applies to the main table. In text and HTML, "--limit all"
 * applies to every table, and so does any limit on a summary. There, any limit also applies to the "rows" of an inner
 * report, unless --table names a table. */
bool writer_limits(const struct writer *writer, const struct table *table);

/* `default_limit` holds unless the user has set one for this table. */
struct listing writer_listing(const struct writer *writer, const struct table *table, size_t default_limit);

/* The main listing, with the filter and the options applied. */
struct listing listing_of_options(struct arena *arena, const struct table *table, const struct output_options *options);

static inline const struct column *listing_column(const struct listing *listing, size_t index)
{
    return &listing->table->columns[listing->columns[index]];
}

static inline struct cell listing_cell(const struct listing *listing, size_t index, size_t position)
{
    return table_cell(listing->table, listing->columns[index], listing->rows.rows[position]);
}

/* Leaves out the rows under tree rows that start folded. They are counted among the rows that were left out. */
void listing_fold(struct arena *arena, struct listing *listing);

/* For each shown row of a tree, the position of its parent or NO_INDEX. NULL for a flat table. */
const uint32_t *listing_parents(struct arena *arena, const struct listing *listing);

/* A scalar is written as a column of one cell would be. */
struct column column_of_scalar(const struct scalar *scalar);

/* The report's title and subject. */
const char *writer_heading(const struct writer *writer, const struct report *report);

/* What to say in place of a table that lists no row; NULL to leave the table out. */
const char *writer_empty_reason(const struct writer *writer, const struct table *table);

/* What to say of the rows past the limit; NULL when there are none. */
const char *listing_rows_left(struct arena *arena, const struct listing *listing);

/* NULL where it would repeat the title of its report. */
const char *chart_heading(const struct report *report, const struct chart *chart);

/* The parts that text and HTML show, which leave out scalars that are unknown. */
const struct report_part *const *parts_for_people(const struct writer *writer, const struct report *report,
                                                  size_t *count);

/* How many scalars the parts start with. */
size_t parts_count_scalars(const struct report_part *const *parts, size_t count);

void write_text(struct writer *writer, const struct report *report);
void write_json(struct writer *writer, const struct report *report);
void write_csv(struct writer *writer, const struct report *report);
void write_html(struct writer *writer, const struct report *report);

#endif
