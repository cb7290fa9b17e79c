/* Finds the recordings under a directory, and tells which of them belong together.
 *
 * A search looks only at the first bytes of each file, so that it stays quick, and the grouping proposes jobs from
 * those and from the names. Once the files of a job are read, runs_split decides from all that they hold. */
#ifndef KERNAV_FORMATS_RUNS_RUNS_H
#define KERNAV_FORMATS_RUNS_RUNS_H

#include "formats/load.h"

#define RUNS_SECOND_NS INT64_C(1000000000)

/* The clocks of a job's hosts may differ by this much. Recordings that lie further apart are not of one run. */
#define RUNS_CLOCK_SKEW_NS (60 * RUNS_SECOND_NS)

/* On one host there is one clock, so a far shorter pause between two recordings tells that a program ran again. */
#define RUNS_RESTART_NS (10 * RUNS_SECOND_NS)

/* A file that some format reads, or a directory that one claims; or, with a fault, what was not readable. */
struct recording {
    const char *path;
    const char *name;
    const char *home;            /* the directory that it would share with the other ranks of its job */
    const char *series;          /* only while jobs are proposed: the path without the rank */
    const struct format *format; /* NULL with a fault */
    const char *fault;
    bool holds_other_data; /* it is no trace, but it is sound JSON or a table */
    bool is_directory;
    bool in_claimed_directory;
    bool states_rank; /* the file or its profiler's layout gives the rank, and not only its name */
    bool is_counted;  /* its rank is only its place in a list */
    struct job_place place;
    struct capture capture;
    int64_t size_bytes;
    int64_t modified_seconds;
    uint32_t file_count;
};

typedef VECTOR(struct recording) recording_vector;

struct recordings {
    recording_vector readable;
    recording_vector unreadable; /* logs and settings are among these too */
    bool incomplete;             /* the search was given up */
};

enum search_effort { SEARCH_QUICKLY, SEARCH_THOROUGHLY };

struct recordings runs_search_directory(struct arena *arena, const char *directory, enum search_effort effort);
struct recordings runs_search_pattern(struct arena *arena, const char *pattern);

/* Moves the captures of graphs from the recordings to the plan, unless nothing else is there. */
void runs_set_captures_aside(struct arena *arena, struct recordings *recordings, struct load_plan *plan);

enum run_standing {
    RUN_MAIN,
    RUN_EARLIER, /* the same profiler has written a newer one in the same place */
    RUN_ASIDE,   /* it accompanies a trace, as a memory snapshot does */
};

/* Why some files are taken for a job. The weaker the reason is, the more their content has to show. */
enum job_reason {
    JOB_BY_NUMBERS, /* their names differ in a number, which may as well be a batch size */
    JOB_BY_NAMES,   /* they are named as ranks, with numbers that ranks have */
    JOB_STATED,
};

struct run_group {
    struct run run;
    enum run_standing standing;
    enum job_reason reason;
    const char *home;
    const struct recording *members; /* by rank */
    size_t member_count;
};

typedef VECTOR(struct run_group) run_groups;

/* What a search found, sorted into runs. */
struct runs {
    struct arena *arena;
    run_groups groups; /* newest first */
    recording_vector unreadable;
    const char **paths; /* of all that is readable, in the order of strcmp */
    size_t path_count;
};

/* It reorders the recordings. */
struct runs runs_group(struct arena *arena, struct recordings *recordings);

/* A main run of these members, which it copies. Its path opens them and no others. */
struct run_group runs_make_group(const struct runs *runs, const struct recording *members, size_t count);

/* Joins the sessions that the hosts of one job began within seconds, and numbers the hosts of each session. */
void runs_place_hosts(struct arena *arena, struct recordings *recordings);

/* Marks each session as earlier that has a newer one beside it. It reorders the groups. */
void runs_mark_earlier_sessions(struct runs *runs);

/* Recordings that lie next to each other in an array. */
struct stretch {
    struct recording *items;
    size_t count;
};

int runs_compare_bytes(struct bytes a, struct bytes b);

typedef int recording_order(const void *a, const void *b, const void *unused);

/* By their paths, with numbers in rising order. */
recording_order runs_compare_paths;

struct stretch stretch_sorted(struct arena *arena, struct stretch stretch, recording_order *order);

/* Takes the recordings that equal the first off `rest`, which is sorted that way and not empty. */
struct stretch stretch_take_equal(struct stretch *rest, recording_order *order);

/* Adds the traces of one home to the groups: as jobs where they may be such, and else one by one. */
void runs_propose_jobs(struct runs *runs, struct stretch traces, enum run_standing standing);

/* Splits a proposed job into the runs that its files show to be one, the newest first. `traces` has one for each
 * member, which is NULL where that was unreadable; such a member is in none of the runs. */
run_groups runs_split(const struct runs *runs, const struct run_group *job, struct trace *const *traces);

/* The groups, with the jobs that no file states checked by reading them, as far as that takes little time. */
run_groups runs_list(const struct runs *runs);

/* A pattern that matches these paths and no other that is readable. */
const char *runs_pattern_of(const struct runs *runs, const struct recording *members, size_t count);

/* The path with a backslash before each character that means something in a pattern. */
const char *runs_escape_path(struct arena *arena, const char *path);

/* Those of the unreadable that were meant to be recordings. */
recording_vector runs_lost_recordings(const struct runs *runs);

/* Something unreadable that whoever opens a run must be told of. */
struct loss {
    const struct recording *recording;
    enum warning_kind kind;
    int64_t rank; /* of a lost rank; or UNKNOWN */
};

typedef VECTOR(struct loss) loss_vector;

/* With `is_named`, the user named the run's own directory, so that what lies in others is no loss to it. */
loss_vector runs_losses_of(const struct runs *runs, const struct run_group *run, bool is_named);

/* The run that a directory or a pattern holds, with the members that are to be loaded. */
struct run_choice {
    struct runs runs;
    struct run_group run;
};

/* Fills a plan with the one run that plan->path holds, a directory or a pattern. `ranks` may be NULL. */
struct run_choice runs_plan(struct arena *arena, struct load_plan *plan, bool is_directory, const char *ranks);

/* For each rank of a file that holds several, whether the list names it. A list that names another fails the job. */
const bool *runs_choose_in_file(const struct trace *trace, const char *ranks);

/* Checks a job once load_parts has read it. Ranks of an earlier run are taken out of the plan and of `traces`, with a
 * note, and then it returns false. Files that prove to be separate runs fail the job with their list. */
bool runs_confirm(const struct run_choice *choice, struct load_plan *plan, struct trace **traces);

struct load_input runs_input_of(const struct recording *member, bool is_rank);

#endif
