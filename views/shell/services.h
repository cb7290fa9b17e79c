/* What the views of reports and choices ask of the viewer, beyond views/view.h. */
#ifndef KERNAV_VIEWS_SHELL_SERVICES_H
#define KERNAV_VIEWS_SHELL_SERVICES_H

#include "output/output.h"
#include "ui/keymap.h"
#include "views/registry.h"

/* A drill-down has the entry of the view that it came from. NULL for the run picker. */
const struct view_entry *view_entry(const struct view *view);

/* NULL for a view that is no drill-down. */
struct view *view_parent(const struct view *view);
bool view_has_drill_down(const struct view *view);
bool view_has_job(const struct view *view);

/* Opens a drill-down that needs no refresh and takes `content` with it when it goes. `title` is borrowed. */
struct view *view_push(struct view *view, const struct view_type *type, const char *title, struct arena *content);

/* Closes a drill-down. Its memory lasts until the present action has returned. */
void view_close(struct view *view);

/* Goes to the view that suits a place: Memory for a pool, else the timeline. */
void view_show_place(struct view *view, struct place place);

/* The step that a place is in, as an index into trace->steps; or NO_INDEX. */
uint32_t place_step(struct place place);

/* May be NULL. */
const struct filter *view_filter(const struct view *view);
const struct scope *view_scope_of_side(const struct view *view, uint32_t side);
const struct compare_options *view_options(const struct view *view);
enum compare_method view_method(const struct view *view);
const struct keymap *view_keymap(const struct view *view);

/* Replaces the filter's terms on `field` by `term`, which may be "". */
void view_replace_filter_term(struct view *view, const char *field, const char *term);

/* To the user's clipboard. */
void view_copy(struct view *view, struct bytes text);

/* Lasts until the present action has returned. */
struct arena *view_scratch(const struct view *view);

/* Writes a report, or only its `table` if that is not NULL, on another thread. The texts of `options` are copied. */
void view_export_report(struct view *view, const char *path, const struct report *report, const struct table *table,
                        struct output_options options);

/* The same for folded stacks. */
void view_export_stacks(struct view *view, const char *path, const struct stacks *stacks);

/* For the run picker: where it looks, what it says when there is no choice to make, and opening its choice. */
const char *view_run_directory(const struct view *view);
void view_found_runs(struct view *view, size_t count);
void view_open_traces(struct view *view, const char *const *paths, uint32_t count);

#endif
