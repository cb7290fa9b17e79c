/* Finds the recordings under a directory, and tells which of them belong together.
 *
 * To stay quick, a search reads only the first bytes of each file, and jobs are proposed from those bytes and the file
 * names. Once the files of a proposed job have been read in full, runs_split decides whether they really are one
 * run. */
#ifndef KERNAV_FORMATS_RUNS_RUNS_H
#define KERNAV_FORMATS_RUNS_RUNS_H

#include "formats/load.h"

#define RUNS_SECOND_NS INT64_C(1000000000)

/* The clocks of a job's hosts may differ by this much. Recordings that lie further apart are not of one run. */
#define RUNS_CLOCK_SKEW_NS (60 * RUNS_SECOND_NS)

/* On one host there is one clock, so a far shorter pause between two recordings tells that a program ran again. */
#define RUNS_RESTART_NS (10 * RUNS_SECOND_NS)

/* A file or directory that some format can read. If `fault` is set, it is one that could not be read. */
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

/* Moves graph captures from the recordings to the plan, where they become donors. It leaves them if there are no other
 * recordings. */
void runs_set_captures_aside(struct arena *arena, struct recordings *recordings, struct load_plan *plan);

enum run_standing {
    RUN_MAIN,
    RUN_EARLIER, /* the same profiler has written a newer one in the same place */
    RUN_ASIDE,   /* it accompanies a trace, as a memory snapshot does */
};

/* Why some files are thought to be one job. The weaker the reason, the more evidence their content must give. */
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

/* Sorts the recordings into runs. It changes their order. */
struct runs runs_group(struct arena *arena, struct recordings *recordings);

/* Makes a RUN_MAIN group from a copy of these members. The group's path opens exactly those files. */
struct run_group runs_make_group(const struct runs *runs, const struct recording *members, size_t count);

/* Joins XLA sessions that different hosts of one job started within seconds of each other, and numbers the hosts of
 * each session. */
void runs_place_hosts(struct arena *arena, struct recordings *recordings);

/* Marks a session as RUN_EARLIER if there is a newer one in the same place. It changes the order of the groups. */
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

/* Removes and returns the leading recordings of `rest` that compare equal to its first. `rest` must be sorted by
 * `order`, and not empty. */
struct stretch stretch_take_equal(struct stretch *rest, recording_order *order);

/* Adds traces that share a `home` directory to the groups. Those that may be a job become one group, and each other
 * trace becomes its own. */
void runs_propose_jobs(struct runs *runs, struct stretch traces, enum run_standing standing);

/* Splits a proposed job into separate runs by the content of its files, and returns them newest first. `traces` has one
 * item for each member. It is NULL for an unreadable member, which is then in none of the runs. */
run_groups runs_split(const struct runs *runs, const struct run_group *job, struct trace *const *traces);

/* Returns the groups for a list of runs. Jobs whose files do not state their ranks are checked by reading those files,
 * as far as that is quick. */
run_groups runs_list(const struct runs *runs);

/* A pattern that matches these paths and no other that is readable. */
const char *runs_pattern_of(const struct runs *runs, const struct recording *members, size_t count);

/* The path with a backslash before each character that means something in a pattern. */
const char *runs_escape_path(struct arena *arena, const char *path);

/* Returns the unreadable files that appear to be recordings, rather than logs or settings. */
recording_vector runs_lost_recordings(const struct runs *runs);

/* An unreadable recording that the user must be warned of when a run is opened. */
struct loss {
    const struct recording *recording;
    enum warning_kind kind;
    int64_t rank; /* of a lost rank; or UNKNOWN */
};

typedef VECTOR(struct loss) loss_vector;

/* Returns the losses that concern a run. `is_named` says that the user named the run's own directory, so unreadable
 * files in other directories do not count. */
loss_vector runs_losses_of(const struct runs *runs, const struct run_group *run, bool is_named);

/* The run that a directory or a pattern holds, with the members that are to be loaded. */
struct run_choice {
    struct runs runs;
    struct run_group run;
};

/* Fills a plan with the one run that plan->path holds, a directory or a pattern. `ranks` may be NULL. */
struct run_choice runs_plan(struct arena *arena, struct load_plan *plan, bool is_directory, const char *ranks);

/* For a file that holds several ranks, returns a flag for each rank that says whether the list `ranks` names it. Fails
 * the job if the list names a rank that the file lacks. */
const bool *runs_choose_in_file(const struct trace *trace, const char *ranks);

/* Checks a job after load_parts has read it. If some ranks belong to an earlier run, it removes them from the plan and
 * from `traces`, adds a note, and returns false. If the files turn out to be separate runs, it fails the job with a
 * list of them. */
bool runs_confirm(const struct run_choice *choice, struct load_plan *plan, struct trace **traces);

struct load_input runs_input_of(const struct recording *member, bool is_rank);

#endif
