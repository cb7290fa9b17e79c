/* A table gives typed cells by row and column. Panes, filters, sorting and every report format
 * work from its column declarations. It is read-only once built, and lives in its report's arena. */
#ifndef KERNAV_TABLE_TABLE_H
#define KERNAV_TABLE_TABLE_H

#include "base/vector.h"
#include "store/trace.h"
#include "table/cell.h"

struct column;
struct report;
struct scope;
struct table;

enum column_flag {
    COLUMN_HIDDEN = 1,            /* text and panes show it only when chosen */
    COLUMN_NAME = 2,              /* a name of its row: name terms and search look at it */
    COLUMN_FLEXIBLE = 4,          /* text that takes the spare width, and may be cut */
    COLUMN_BAR = 8,               /* drawn with a bar where there is room */
    COLUMN_SIGNED = 16,           /* a difference: shown with its sign */
    COLUMN_CATEGORY = 32,         /* what the category picker picks from */
    COLUMN_BARE_KEY = 64,         /* its JSON and CSV key is its id, with no unit added */
    COLUMN_DATA_ONLY = 128,       /* only for JSON and CSV */
    COLUMN_SENTENCE = 256,        /* reports wrap it, where it comes last, and do not cut it */
    COLUMN_AFTER_ESTIMATES = 512, /* CSV puts its own columns before this one, so they keep their released places */
    COLUMN_OP_NAME = 1024,        /* "name:type", which people see without the colon where there is no type */
    COLUMN_EXACT = 1 << 20,       /* a number without a unit is not rounded to three digits for people */
};

/* Must be quick, and must not allocate or fail. */
typedef struct cell column_value(const struct table *table, const struct column *column, size_t row);

struct column {
    const char *id;
    const char *title;
    const char *help;
    column_value *value;
    size_t argument; /* for `value`: a member's offset, a metric's number */
    enum unit unit;
    uint32_t flags;
    uint32_t priority; /* where width is short, higher numbers go first; 0 stays to the last */
};

/* `.value` and `.argument` for a member of the table's row struct. UNKNOWN, NAN and NULL are unknown. */
column_value column_integer_member, column_real_member, column_text_member, column_flag_member, column_cell_member;
#define COLUMN_MEMBER(type, member) \
    .value = _Generic(((type *)0)->member, int64_t: column_integer_member, double: column_real_member,   \
                      const char *: column_text_member, bool: column_flag_member,                       \
                      struct cell: column_cell_member),                                                  \
    .argument = offsetof(type, member)

/* The position in a trace that a row refers to, which the viewer can jump to. Start from place_none(). */
struct place {
    const struct trace *trace; /* NULL for nowhere */
    slice_id slice;            /* or NO_INDEX */
    struct time_range range;
    uint32_t device; /* each of these, or NO_INDEX */
    uint32_t step;
    uint32_t rank;
    uint32_t pool;
    bool is_failed_request; /* of that pool */
};

struct place place_none(void);
struct place place_of_slice(const struct trace *trace, slice_id slice);
struct place place_of_range(const struct trace *trace, struct time_range range);

/* How a pane shows a row, beside its cells. */
enum row_tone { TONE_PLAIN, TONE_MUTED, TONE_GOOD, TONE_NOTICE, TONE_BAD };

struct row_look {
    bool has_class;
    enum kernel_class kernel_class;
    enum row_tone tone;
    bool starts_folded;
    double interest; /* above 0 for a row that "next point of interest" visits, the highest first */
};

/* The events that a row sums or shows. */
struct row_events {
    const struct scope *scope;
    const char *title;
    struct slice_list slices; /* in any order */
    const char *field;        /* with `value`, a filter's term that may select them where names do not; or NULL */
    const char *value;
};

struct table {
    const char *id;    /* its JSON key; "rows" for a report's main table */
    const char *title; /* may be NULL */
    const struct column *columns;
    size_t column_count;
    size_t row_count;
    const void *rows; /* an array, for COLUMN_MEMBER and TABLE_ROW */
    size_t row_size;
    const void *context;
    const char *sorted_by; /* the order that the rows are in, such as "-total"; may be NULL */
    /* Where rows are stretches of time, such as steps, and no sums of events: the column that `dur` terms test. */
    const char *length_column;
    const char *empty_reason;  /* why there are no rows, and how to record some */
    size_t brief_rows;         /* beside other tables, show at most so many; 0 for the default */
    bool names_filtered;       /* the scope has applied the name terms already */
    bool described;            /* text and HTML write each row's description under it */
    const struct trace *trace; /* these two are for PLACE_AT_SLICE */
    size_t slice_offset;

    /* The rest may be NULL. Only `describe`, `open` and `events` may allocate or fail. */

    /* An earlier row, or NO_INDEX. */
    uint32_t (*parent)(const struct table *table, size_t row);
    struct row_look (*look)(const struct table *table, size_t row);
    /* `side` is 1 for the B of a comparison, else 0. */
    struct place (*place)(const struct table *table, size_t row, uint32_t side);
    /* A line or two about the row, for under the table. */
    void (*describe)(const struct table *table, size_t row, struct buffer *lines);
    /* What Enter opens. Without it, or when it gives NULL, Enter goes to the row's place.
     * The result may borrow from this table. */
    struct report *(*open)(const struct table *table, size_t row, struct arena *arena);
    /* What a what-if on this row changes. It may take a pass over the trace. */
    struct row_events (*events)(const struct table *table, size_t row, struct arena *arena);
    /* Starts fetching what the row's cells will read, for a caller that jumps about in a long table. */
    void (*prefetch)(const struct table *table, size_t row);
};

#define TABLE_ROW(table, type, row) (&((const type *)(table)->rows)[row])

/* Gives a table its `place`, where each row has a slice of `of_trace`, or NO_INDEX, as a member. */
struct place table_slice_place(const struct table *table, size_t row, uint32_t side);
#define PLACE_AT_SLICE(of_trace, type, member) \
    .place = table_slice_place, .trace = (of_trace), .slice_offset = offsetof(type, member)

static inline struct cell table_cell(const struct table *table, size_t column, size_t row)
{
    return table->columns[column].value(table, &table->columns[column], row);
}

/* By id or by key; NO_INDEX when there is none. */
uint32_t table_find_column(const struct table *table, struct bytes name);

/* Whether `name` is its id or its key. */
bool column_is_named(const struct column *column, struct bytes name);

/* Appends the JSON and CSV key: the id and its unit. */
void column_append_key(struct buffer *buffer, const struct column *column);

/* Appends a cell as people read it: "71.9 ms", "~1.20 GiB", "–". Text is not yet made safe. */
void cell_append_text(struct buffer *buffer, struct cell cell, enum unit unit, uint32_t column_flags);

#endif
