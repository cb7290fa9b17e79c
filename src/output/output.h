/* Writes reports and traces. A failure to write fails the job with ERROR_SYSTEM. */
#ifndef KERNAV_OUTPUT_OUTPUT_H
#define KERNAV_OUTPUT_OUTPUT_H

#include "query/scope.h"
#include "table/report.h"

#include <stdio.h>

enum output_format { OUTPUT_TEXT, OUTPUT_JSON, OUTPUT_CSV, OUTPUT_HTML };

/* "text", "json", … by enum output_format; ends in NULL. */
extern const char *const output_format_names[];

enum export_format { EXPORT_CHROME, EXPORT_FOLDED };

/* "json" and "folded"; ends in NULL. */
extern const char *const export_format_names[];

enum output_compression { COMPRESSION_NONE, COMPRESSION_GZIP, COMPRESSION_ZSTD };

/* What a name's endings ask for, in any letter case. An ending that names no format means text, or Chrome JSON. */
enum output_format output_format_of_path(const char *path);
enum export_format export_format_of_path(const char *path);
enum output_compression output_compression_of_path(const char *path);

/* Fails the job with ERROR_USAGE when the name promises a format in which no report, or no trace, is written. */
void output_check_name(const char *path, bool is_trace);

/* Zeroed options are the defaults. `sort`, `columns` and `limit` apply to the main table. */
struct output_options {
    enum output_format format;
    const struct filter *filter;
    const char *sort;    /* "-total" */
    const char *columns; /* "name,total" */
    bool all_columns;    /* as if `columns` named them all */
    bool has_limit;
    size_t limit;  /* SIZE_MAX for all */
    int32_t width; /* of text */
    bool ascii;
    const char *table;   /* the id of a table that stands in for the main one */
    const char *subject; /* what the report is of, for people: the files, filter and range. May be NULL */
};

/* A bad option fails the job with ERROR_USAGE before anything is written. */
void output_report(FILE *stream, struct arena *scratch, const struct report *report,
                   const struct output_options *options);

/* The scope's events as Chrome JSON, which kernav and Perfetto open. */
void output_trace(FILE *stream, struct arena *scratch, const struct scope *scope);

/* One line for each stack that has time of its own: "outer;inner;kernel NANOSECONDS". In a name, ";" becomes ",", white
 * space a blank, and a control character U+FFFD. */
struct stacks;
void output_folded(FILE *stream, struct arena *scratch, const struct stacks *stacks);

/* A file that is written whole or not at all: it takes its name only at output_file_commit, and
 * is gone if its arena is destroyed before. It is compressed as its name says. Opening it fails the job
 * with ERROR_USAGE for a file that was read as an input, and for any trace that lies in or matches one of
 * `inputs`, the paths and patterns that the user gave. */
struct output_file;
struct output_file *output_file_open(struct arena *arena, const char *path, const char *const *inputs,
                                     size_t input_count);
FILE *output_file_stream(struct output_file *file);
void output_file_commit(struct output_file *file);

#endif
