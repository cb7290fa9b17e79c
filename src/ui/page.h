/* A report on screen: its parts one under the other, or in two columns on a wide terminal, and a cursor that moves
 * through its tables. Tables and plots share the height; what still does not fit scrolls. */
#ifndef KERNAV_UI_PAGE_H
#define KERNAV_UI_PAGE_H

#include "ui/levels.h"
#include "ui/sheet.h"
#include "ui/table_widget.h"

enum { PAGE_ID_SIZE = 96, PAGE_REMEMBERED_TABLES = 6 };

/* The state that is kept when a page is replaced by a new report of the same kind. It owns all that it holds, and a
 * zeroed one is empty. */
struct page_memory {
    char table[PAGE_ID_SIZE]; /* the cursor's */
    size_t row;
    uint64_t row_name; /* a hash, by which the row is found if it has moved; or 0 */
    struct table_memory {
        char table[PAGE_ID_SIZE];
        char sort[PAGE_ID_SIZE];
        char columns[16 * PAGE_ID_SIZE]; /* each id with a newline after it */
    } tables[PAGE_REMEMBERED_TABLES];
};

/* The id of a PART_TEXT that is set as a glossary: see sheet_add_glossary. */
#define PAGE_GLOSSARY "glossary"

enum section_kind { SECTION_SCALARS, SECTION_HEADING, SECTION_NOTE, SECTION_TEXT, SECTION_CHART, SECTION_TABLE };

enum section_column { BOTH_COLUMNS, LEFT_COLUMN, RIGHT_COLUMN };

struct section {
    enum section_kind kind;
    const struct report_part *part;
    VECTOR(const struct scalar *) scalars;
    struct table_widget *table;
    const char *caption; /* the table's, as the sheet has it; or NULL */
    bool nested;         /* it belongs to the inner report whose heading is above it */
    enum section_column column;
    int32_t left;
    int32_t width;
    struct sheet sheet; /* all of it, or what is above a table's header or a live plot */
    int32_t top;        /* in lines of the page */
    int32_t lines;      /* rows of a table, or lines of a plot; 0 for the rest */
};

struct page {
    struct arena *arena;
    const struct report *report;
    const struct filter *filter;
    VECTOR(struct section) sections;
    size_t focus;         /* the section with the cursor; sections.count when no table has rows */
    struct levels levels; /* the first CHART_LEVELS, if any */
    struct axis *axis;    /* set it to draw that chart with a cursor */

    struct arena *sheet_arena;
    int32_t width; /* 0 when the arrangement is out of date */
    int32_t height;
    int32_t body_height; /* less the lines that describe the cursor's row */
    int32_t length;
    int32_t scroll;
    bool seeks_cursor; /* scroll to it at the next frame */
};

/* May be slow, so make it in a job. `filter` and `memory` may be NULL. */
struct page *page_create(struct arena *arena, const struct report *report, const struct filter *filter,
                         const struct page_memory *memory);

void page_remember(const struct page *page, struct page_memory *memory);

/* Puts the cursor where `memory` has it. */
void page_recall_cursor(struct page *page, const struct page_memory *memory);

/* The table with the cursor, or NULL. */
struct table_widget *page_table(const struct page *page);

/* The first of a row's names, else of its texts; or "". */
const char *page_row_name(const struct table *table, size_t row);

/* Its name as the trace spells it, where the table also has a short one. */
const char *page_row_full_name(const struct table *table, size_t row);

/* A hash of a row's name, by which it is known again in another report. */
uint64_t page_row_identity(const struct table *table, size_t row);

/* Call it when a table's lines have changed. */
void page_rearrange(struct page *page);

/* Moves the cursor by lines, and scrolls through what lies between the tables. */
void page_move(struct page *page, int32_t lines);
void page_move_to_end(struct page *page, bool last);
void page_move_to_next_table(struct page *page, bool backwards);
void page_move_to(struct page *page, size_t section, size_t position);

/* Scrolls to the next line outside the tables that matches. With `inclusive`, the top line counts. */
bool page_scroll_to_match(struct page *page, const struct pattern *pattern, bool backwards, bool inclusive);

/* Scrolls no more than it takes to show the cursor. */
void page_scroll_to_cursor(struct page *page);

void page_draw(struct page *page, struct canvas canvas, const struct pattern *pattern, struct arena *scratch);

#endif
