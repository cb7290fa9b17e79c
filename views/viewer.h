/* The interactive viewer, as the command line starts it. */
#ifndef KERNAV_VIEWS_VIEWER_H
#define KERNAV_VIEWS_VIEWER_H

#include "base/job.h"
#include "compare/compare.h"
#include "formats/open.h"

/* Texts are as typed, and NULL when not given. */
struct viewer_options {
    const char *paths[2];
    size_t path_count; /* with none, the viewer offers the traces under the current directory */
    struct open_options open;
    struct path_list donors[2];
    const char *filter;
    const char *ranges[2];
    const char *view;                  /* --view: "timeline", "ops.roofline" */
    const char *cursor;                /* --cursor, as the viewer prints it for its view */
    const char *keymap;                /* --keys: "default", "emacs" or a file */
    const char *const *kept_arguments; /* those that the command that reopens repeats; ends in NULL */
    enum compare_method method;
    struct compare_options compare;
    bool ascii;
};

/* Runs until the user quits. False with `error` set when it cannot go on; the terminal is restored
 * either way. Call it on the main thread, outside any job. */
bool viewer_run(struct arena *arena, const struct viewer_options *options, struct error *error);

#endif
