/* The files that XLA writes with --xla_dump_to. A program's files are read only when something asks for them. */
#ifndef KERNAV_HLO_DUMP_H
#define KERNAV_HLO_DUMP_H

#include "base/vector.h"

/* Those that hold a module come first, in the order in which the compiler writes them. */
enum dump_kind {
    DUMP_AS_GIVEN,
    DUMP_PASS,
    DUMP_OPTIMIZED,
    DUMP_ASSIGNMENT,
    DUMP_VALUES,
    DUMP_LIVE_RANGES,
    DUMP_USAGE_REPORT,
    DUMP_OTHER,
};

/* What the name of a file tells. A part that it lacks is empty. */
struct dump_file {
    struct bytes name;
    enum dump_kind kind;
    struct bytes program; /* "module_0004.jit_f"; empty for a file that XLA did not name */
    int64_t number;
    struct bytes module;
    int64_t order;         /* of a pass */
    struct bytes pipeline; /* of a pass */
    struct bytes after;    /* the pass that has just run */
    struct bytes before;   /* the pass that runs next */
};

struct dump_file dump_file_named(struct bytes name);

/* The text files of one program. */
struct dump_program {
    const char *directory;
    VECTOR(struct dump_file) files; /* by kind, and passes by their order */
};

/* `names` has the name of a file on each line. */
struct dump_program dump_program_of(struct arena *arena, const char *directory, struct bytes names);

/* The file that holds the program as far as it was compiled; NULL when none holds a module. */
const struct dump_file *dump_latest_module(const struct dump_program *program);

/* The HloProto of one file that holds a module, or empty when none is readable in it. Each fails the job when a file
 * cannot be opened. */
struct bytes dump_read_module(struct arena *arena, const struct dump_program *program, const struct dump_file *file);

/* As dump_read_module, for the program's latest module. The result includes the program's memory plans. */
struct bytes dump_read_program(struct arena *arena, const struct dump_program *program);

#endif
