/* The view of a report, which most views are, and the parts from which others like it are made. */
#ifndef KERNAV_VIEWS_REPORT_VIEW_H
#define KERNAV_VIEWS_REPORT_VIEW_H

#include "ui/page.h"
#include "views/view.h"

/* The first member of the state of each such view. */
struct report_state {
    struct page *page;               /* NULL between `forget` and the end of `refresh` */
    struct analysis_options options; /* of the page: grouping, subject and moment */
    struct page_memory memory;       /* for the next page */
    bool has_options;
    size_t visited_row_number;         /* one more than the last point of interest */
    uint64_t opened_row;               /* the identity of the row whose drill-down is open, or 0 */
    bool reopens;                      /* a change of the filter has closed that */
    void (*loaded)(struct view *view); /* may be NULL */
    void (*reload)(struct view *view); /* for a view whose entry has no report; else NULL */
};

static inline struct report_state *report_state_of(const struct view *view)
{
    return view->state;
}

extern const struct view_type report_view;
extern const struct view_type summary_view;
extern const struct view_type picking_view; /* of steps or ranks, which can be compared */
extern const struct view_type path_view;
extern const struct view_type compare_view;
extern const struct action_set table_actions;

/* Makes the report of the view's entry anew, with these options. */
void report_view_load(struct view *view, struct analysis_options options);

typedef struct report *view_report_maker(struct arena *arena, const void *request);

/* Drills down into a report, which `make` builds on another thread from a copy of `request`. The state of
 * `type` starts with a report_state. With a NULL `type` the report replaces the view's own. */
void report_view_open(struct view *view, const struct view_type *type, view_report_maker *make, const void *request,
                      size_t request_size);

void report_view_refresh(struct view *view);
void report_view_forget(struct view *view);
void report_view_draw(struct view *view, struct canvas canvas, struct arena *scratch);
struct place report_view_place(struct view *view);
bool report_view_cursor_row(struct view *view, struct cursor_row *row);
void report_view_open_row(struct view *view);
void report_view_copy(struct view *view, struct buffer *text);
void report_view_export(struct view *view, const char *path);
void report_view_write_status(struct view *view, struct buffer *text);
bool report_view_has_column(struct view *view, struct bytes name);
bool report_view_offers(struct view *view, const struct hint *hint);

/* In report_search.c. */
void report_view_search(struct view *view, const struct pattern *pattern, enum direction direction);
void report_view_seek_interest(struct view *view, enum direction direction);

/* In report_cursor.c. */
void report_view_write_cursor(struct view *view, struct buffer *text);
void report_view_read_cursor(struct view *view, const char *text);

/* The values that the view's rows can be grouped by, ending in NULL; never NULL itself. */
const char *const *report_view_groupings(const struct view *view);

/* The one of those that is called `name`; else NULL, which `name` may be too. */
const char *report_view_grouping(const struct view *view, const char *name);

/* The cursor's row as it shows, with tabs between its cells. */
void table_append_row(struct buffer *text, const struct table_widget *widget);

/* The ids of the user's columns with `separator` between them, and the sort as --sort takes it; or NULL. */
const char *table_columns_text(struct arena *arena, const struct table_widget *widget, char separator);
const char *table_sort_text(struct arena *arena, const struct table_widget *widget);

/* The members of a view_type that any view of a page has, and those that a view of a trace's report adds. */
#define PAGE_VIEW_FUNCTIONS                                                                           \
    .draw = report_view_draw, .search = report_view_search, .write_cursor = report_view_write_cursor, \
    .read_cursor = report_view_read_cursor, .copy = report_view_copy
#define REPORT_VIEW_FUNCTIONS                                                                                      \
    PAGE_VIEW_FUNCTIONS, .forget = report_view_forget, .open = report_view_open_row, .export = report_view_export, \
                         .has_column = report_view_has_column, .cursor_row = report_view_cursor_row

#endif
