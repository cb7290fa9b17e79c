/* A loaded trace. It is frozen, so any thread may read it; arena_destroy(trace->arena) frees it.
 *
 * Times are nanoseconds from the first event, and no sum of durations overflows. Read slices
 * through store/slice.h, and ask about stretches of time through store/index.h. */
#ifndef KERNAV_STORE_TRACE_H
#define KERNAV_STORE_TRACE_H

#include "base/memo.h"
#include "names/names.h"
#include "names/serving.h"
#include "store/model.h"

struct slice_list {
    const slice_id *items;
    size_t count;
};

/* One file of a job. A single file is one rank. */
struct rank {
    int64_t number;
    string_id host;
    const char *path;
    int64_t clock_shift_ns; /* what aligning on collectives added to its recorded times */
    int64_t clock_error_ns; /* what is left after that; UNKNOWN when it was not aligned */
    bool is_part;           /* only a stretch of the recording was loaded or exported */
    /* That stretch, on the trace's clock. An edge that cut nothing off is that of RANGE_ALL. An export clips its
     * slices, so a step that reaches an edge, or past it, may not be whole. Nor may one whose work ran after the end.
     */
    struct time_range part;
};

/* A union of time ranges, which are in order and do not touch. For every COVERAGE_SAMPLE_SPACING-th range, it keeps the
 * total time of those before it. */
struct coverage {
    const struct time_range *ranges;
    const int64_t *covered_before;
    size_t count;
};

struct device {
    enum device_kind kind;
    int64_t number;
    uint32_t rank;
    const char *label; /* "GPU 0" */
    string_id name;    /* "NVIDIA H100" */
    struct device_properties properties;
    struct slice_list work; /* kernels, copies, fills and leaf HLO ops, by start */
    struct coverage busy;   /* the union of its work */
    struct time_range span; /* first work to last */
};

/* Devices come first, then processes; both by rank. */
struct group {
    string_id name;
    uint32_t rank;
    uint32_t device; /* or NO_INDEX for a process */
    uint32_t first_track;
    uint32_t track_count;
    uint32_t first_counter;
    uint32_t counter_count;
};

/* Its slices have consecutive ids, by start; a parent comes before its children. */
struct track {
    string_id name;
    uint32_t group;
    uint32_t device; /* or NO_INDEX */
    uint32_t rank;
    int64_t order; /* on a device, the stream's number */
    slice_id first_slice;
    uint32_t slice_count;
    uint32_t first_lane;
    uint32_t lane_count;
};

/* A track's lanes come in this order. Python calls lie apart, so that their depth does not bury the ops. */
enum lane_family { LANES_OF_WORK, LANES_OF_SLICES, LANES_OF_FUNCTIONS, LANE_FAMILY_COUNT };

/* One row of a track: slices by start. They do not overlap, except that device work may start slightly before the
 * work ahead of it ends (see lane_own_range). Within a family, a slice is in a later lane than its ancestors. */
struct lane {
    uint32_t track;
    enum lane_family family;
    uint32_t first; /* see lane_slices */
    uint32_t count;
};

/* A value holds until the next sample. */
struct counter {
    string_id name;
    uint32_t group; /* NO_INDEX for the levels of an untimed pool */
    uint32_t pool;  /* or NO_INDEX */
    enum unit unit;
    size_t count;
    const int64_t *times;
    const double *values;
    double lowest;
    double highest;
    const struct maxima *maxima;
};

struct memory_event {
    uint64_t address;
    int64_t bytes;
    int64_t reserved_bytes;
    slice_id owner; /* the innermost op, else any slice, around it on its thread; or NO_INDEX */
    uint32_t site : 30;
    uint32_t action : 2; /* enum memory_action */
};

/* Device pools come first. */
struct memory_pool {
    struct pool_facts facts;
    uint32_t rank;
    const struct counter *levels; /* the time of each event, and the bytes in use after it */
    const struct memory_event *events;
    const struct allocator_state *states; /* one for each event, or NULL */
    size_t event_count;
    const struct memory_block *initial_blocks;
    size_t initial_block_count;
    const struct memory_segment *segments;
    size_t segment_count;
    int64_t peak_bytes;
    uint32_t peak_event;      /* NO_INDEX when the peak is the level before any event */
    uint32_t last_allocation; /* these two are events, or NO_INDEX */
    uint32_t last_failure;
};

enum step_source {
    STEPS_NONE,
    STEPS_RECORDED, /* by the profiler */
    STEPS_SERVING,  /* the annotations of vLLM or SGLang */
    STEPS_CHOSEN,   /* by build_options.marks_step */
    STEPS_REPEATED_RANGE,
    STEPS_INFERRED, /* from a repeated program or kernel sequence */
};

/* One step of one rank. Steps are ordered by rank, then by start. */
struct step {
    int64_t number; /* as shown, and as `step=` takes it; the same on every rank */
    string_id name;
    uint32_t rank;
    slice_id marker; /* or NO_INDEX */
    enum step_phase phase;
    int64_t batch_size;       /* or UNKNOWN */
    int64_t token_count;      /* of its prompts; or UNKNOWN */
    struct time_range host;   /* empty when it was not marked on the host */
    struct time_range device; /* first work to last; empty without work */
    struct slice_list work;   /* the device work that it launched, by start */
};

/* Which events count as the kernels of a trace. One without GPU kernels uses its ops instead. */
enum kernel_basis { BASIS_NONE, BASIS_GPU_KERNELS, BASIS_HLO_OPS, BASIS_FRAMEWORK_OPS, BASIS_SLICES };

struct metric {
    slice_id slice;
    string_id name;
    double value;
};

struct warning {
    enum warning_kind kind;
    const char *code;
    const char *message;
    int64_t count;
};

struct flow {
    slice_id from;
    slice_id to;
};

/* What a profiler says that a host call waits for, or makes a stream wait for. A stream goes by its number, which is
 * its track's `order`; it need not have run anything. */
struct recorded_wait {
    slice_id call;
    slice_id record;        /* the call that recorded the awaited event; NO_INDEX for all work so far */
    int64_t stream;         /* that is to wait; UNKNOWN when the call itself does */
    int64_t awaited_stream; /* UNKNOWN for all of them */
};

enum { TRACK_SAMPLE_SPACING = 32 };

/* Private to the store: use store/slice.h. */
struct slice_columns {
    int64_t *start;
    int64_t *duration;
    string_id *name;
    uint32_t *track;         /* only until the slices are put in order */
    uint32_t *sampled_track; /* from then on, that of every TRACK_SAMPLE_SPACING-th */
    slice_id *parent;
    detail_id *detail;
    args_id *args;
    uint8_t *kind;
    uint8_t *flags;
    uint8_t *activity_of_name; /* by name, not by slice */
    int64_t *total_ps;         /* both NULL unless a reader set them */
    int64_t *self_ps;
};

struct trace {
    struct arena *arena;
    const char *path;
    struct trace_facts facts;
    int64_t origin_ns;          /* time 0 on the reader's clock */
    struct time_range span;     /* of all events */
    struct time_range activity; /* without the profiler's bookkeeping */
    const struct strings *strings;

    uint32_t slice_count;             /* all of them, instants too */
    uint32_t kind_counts[KIND_COUNT]; /* likewise */
    int64_t recorded_step_count;

    enum kernel_basis basis;
    struct slice_list kernels; /* by start, device, stream and place in the file */
    /* Launch calls whose work ran but was not recorded; by process, then by start. */
    struct slice_list lost_launches;

    const struct rank *ranks;
    uint32_t rank_count;
    const bool *chosen_ranks; /* of a file that holds several: those that every scope keeps to; NULL for all */
    const struct device *devices;
    uint32_t device_count;
    const struct group *groups;
    uint32_t group_count;
    const struct track *tracks;
    uint32_t track_count;
    const struct lane *lanes;
    uint32_t lane_count;
    const struct counter *counters;
    uint32_t counter_count;
    const struct memory_pool *pools;
    uint32_t pool_count;
    const struct memory_site *sites; /* the first is all unknown */
    uint32_t site_count;
    enum step_source step_source;
    const struct step *steps;
    uint32_t step_count;
    const struct hlo_op *hlo_ops;
    uint32_t hlo_op_count;
    const struct module *modules;
    uint32_t module_count;
    const struct total *totals; /* those of the basis's kind stand for the kernels when `kernels` is empty */
    uint32_t total_count;
    const struct metric *metrics; /* by slice */
    size_t metric_count;
    const struct flow *flows; /* by `from` */
    size_t flow_count;
    const struct recorded_wait *waits; /* by call */
    size_t wait_count;
    const struct warning *warnings;
    uint32_t warning_count;
    const struct detail *details;
    uint32_t detail_count;

    /* Other recordings of the same program, which know what this one does not. They add no time and no counts, and
     * are freed with the trace. */
    const struct trace *const *donors;
    uint32_t donor_count;

    struct memo_table *measures; /* of the whole trace; see src/measure/ */

    struct slice_columns columns;
    const struct trace_private *private_parts;
};

/* "" for 0. */
static inline const char *trace_text(const struct trace *trace, string_id id)
{
    return strings_text(trace->strings, id);
}

/* NULL for 0, as an unknown cell takes it. */
static inline const char *trace_known_text(const struct trace *trace, string_id id)
{
    return id ? trace_text(trace, id) : NULL;
}

/* Worked out once for each name of a kernel, op or total; any other name is given as it is. */
const char *trace_demangled_name(const struct trace *trace, string_id name);
const char *trace_short_name(const struct trace *trace, string_id name);

/* The short name without what tells it apart from other kernels: "gemm bf16" for "gemm bf16 (nt)". */
const char *trace_family_name(const struct trace *trace, string_id name);

/* As trace_short_name, but also tells apart the HLO ops that have one name in several programs. */
const char *trace_short_name_of(const struct trace *trace, string_id name, const struct detail *detail);

/* Whether it stands for kernels, by the trace's basis. */
bool trace_total_is_kernel(const struct trace *trace, const struct total *total);

/* Whether it has copies, one by one or as totals. */
bool trace_has_copies(const struct trace *trace);

enum kernel_class trace_total_class(const struct trace *trace, const struct total *total);
enum kernel_class trace_hlo_op_class(const struct trace *trace, uint32_t hlo_op);

static inline uint32_t trace_chosen_rank_count(const struct trace *trace)
{
    uint32_t count = 0;
    for (uint32_t rank = 0; rank < trace->rank_count; rank++) {
        count += !trace->chosen_ranks || trace->chosen_ranks[rank];
    }
    return count;
}

/* Whether the program, its profiler or the user marked the steps. Others are a guess. */
static inline bool trace_steps_are_marked(const struct trace *trace)
{
    return trace->step_source == STEPS_RECORDED || trace->step_source == STEPS_SERVING ||
           trace->step_source == STEPS_CHOSEN;
}

/* Whether it has steps that were marked as such, and not guessed. */
static inline bool trace_marks_steps(const struct trace *trace)
{
    return trace->step_source == STEPS_RECORDED || trace->step_source == STEPS_SERVING ||
           trace->step_source == STEPS_CHOSEN;
}

/* step_extent returns the longer of the length of the host range and that of the device range. step_range returns the
 * stretch that holds both ranges. For the time of a step, see measure/steps.h. */
int64_t step_extent(const struct step *step);
struct time_range step_range(const struct step *step);

/* Its stretch on the device or on the host; the other one where it has only that. */
struct time_range step_range_on(const struct step *step, bool device);

/* The step of a rank whose step_range_on holds `time`, or NO_INDEX. */
uint32_t trace_step_running(const struct trace *trace, uint32_t rank, int64_t time, bool device);

/* For people and reports: "kernel", "framework op"; "GPU kernels"; "recorded"; "decode". */
const char *slice_kind_name(enum slice_kind kind);
const char *kernel_basis_name(enum kernel_basis basis);
const char *step_source_name(enum step_source source);
const char *step_phase_name(enum step_phase phase); /* NULL when unknown */

#endif
