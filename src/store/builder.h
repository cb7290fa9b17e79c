/* Collects what a reader finds, in any order, and freezes it into a trace.
 *
 * Times are nanoseconds on any one clock. The slice ids that a builder returns hold only until
 * builder_finish. Pointers into a builder hold until the next thing of that kind is added. */
#ifndef KERNAV_STORE_BUILDER_H
#define KERNAV_STORE_BUILDER_H

#include "store/args.h"
#include "store/model.h"

struct builder;
struct rank;
struct trace;

struct build_options {
    /* Chooses the annotations that mark steps, in place of the built-in rules. May be NULL. */
    bool (*marks_step)(const void *context, const char *name);
    const void *step_context;
    /* When set, only events in this stretch of the reader's own clock are kept. */
    const struct time_range *keep;
    /* Keeps no event, and finds only where the trace starts: see builder_first_time. */
    bool survey;
    /* Leaves the trace without lanes, which only a timeline needs. */
    bool without_lanes;
};

/* The builder and its trace live in a new child of `parent`. `options` may be NULL. */
struct builder *builder_create(struct arena *parent, const struct build_options *options);

/* Another builder with the options of `model`, for one rank of a file that holds several: see store/merge.h. */
struct builder *builder_create_like(struct arena *parent, const struct builder *model);

/* Lasts as long as the trace: for modules and for decoders' contexts. */
struct arena *builder_arena(struct builder *builder);
struct trace_facts *builder_facts(struct builder *builder);

/* A NUL byte is stored as U+FFFD. */
string_id builder_string(struct builder *builder, struct bytes text);
string_id builder_format(struct builder *builder, const char *format, ...) PRINTF_LIKE(2, 3); /* for short labels */
const char *builder_text(const struct builder *builder, string_id id);
struct bytes builder_bytes(const struct builder *builder, string_id id);

/* Call it before the first event. A few events whose times lie far from all others are then left out, with a warning.
 */
void builder_drop_stray_times(struct builder *builder);

/* For a trace that is made of others, as a job or an export is. It carries their warnings and may hold only a selection
 * of their events, so it gets no warning of its own about work that is missing. */
void builder_mark_as_copy(struct builder *builder);

/* Counts something skipped, repaired or guessed. The first message of each kind is kept. */
void builder_warn(struct builder *builder, enum warning_kind kind, const char *format, ...) PRINTF_LIKE(3, 4);

/* Adds a rank. A builder that is given none has one. The rank's `part` is on the reader's clock. A rank without a path
 * gets the trace's path, and one without a number gets the number and the host in the trace's facts. */
uint32_t builder_add_rank(struct builder *builder, const struct rank *rank);

/* Chooses the rank whose devices, processes and pools the calls below find or add. It is the first until then. */
void builder_use_rank(struct builder *builder, uint32_t rank);

/* Devices, processes and tracks. Each call finds the one with that key, or adds it.
 * Those that end up with no events are dropped. */

/* `number` is the index that users know it by. */
uint32_t builder_device(struct builder *builder, enum device_kind kind, int64_t number);
void builder_name_device(struct builder *builder, uint32_t device, string_id name);
struct device_properties *builder_device_properties(struct builder *builder, uint32_t device);

/* A group is a device or a host process. */
uint32_t builder_device_group(struct builder *builder, uint32_t device);
uint32_t builder_process_group(struct builder *builder, uint64_t key);
void builder_name_group(struct builder *builder, uint32_t group, string_id name, int64_t order);

/* A stream or a thread. Tracks are shown by rising `order`, which is the key until it is set;
 * on a device it is the stream's number, and it orders kernels that start together. */
uint32_t builder_track(struct builder *builder, uint32_t group, uint64_t key);
void builder_name_track(struct builder *builder, uint32_t track, string_id name);
void builder_order_track(struct builder *builder, uint32_t track, int64_t order);

/* Slices */

struct slice_input {
    uint32_t track;
    string_id name; /* the file's own spelling */
    int64_t start;
    int64_t duration; /* UNKNOWN while its end has not been seen */
    enum slice_kind kind;
    uint32_t flags;
    detail_id detail;
    args_id args;
};

/* NO_INDEX when the slice is not kept; every call that takes a slice ignores that.
 * One that is never ended is drawn to the end of the trace, flagged and warned of. */
slice_id builder_add_slice(struct builder *builder, const struct slice_input *slice);
void builder_end_slice(struct builder *builder, slice_id slice, int64_t end);

/* Returns whether such a slice would be kept, so that a reader can skip storing the arguments of one that would not.
 * Any thread may ask. */
bool builder_keeps(const struct builder *builder, int64_t start, int64_t duration);
bool builder_keeps_all(const struct builder *builder);

/* For what a reader learns later. builder_update_slice takes all but the times. */
struct slice_input builder_slice(const struct builder *builder, slice_id slice);
void builder_update_slice(struct builder *builder, slice_id slice, const struct slice_input *input);

/* Start from a zeroed struct. */
detail_id builder_detail(struct builder *builder, const struct detail *detail);
const struct detail *builder_get_detail(const struct builder *builder, detail_id detail);

/* The exact times of a run of an HLO op. Without them, its duration is its total and self time. */
void builder_set_op_times(struct builder *builder, slice_id slice, int64_t total_ps, int64_t self_ps);

/* A hardware counter's value for one kernel; it becomes a column. */
void builder_add_metric(struct builder *builder, slice_id slice, string_id name, double value);

/* Links. A source and its targets have the same kind and key, and come in any order. */

enum link_kind {
    LINK_LAUNCH, /* from a host call to the device work that it launched */
    LINK_OWNER,  /* from a framework op to device work; used only where no op encloses the launch */
    LINK_KIND_COUNT,
};

void builder_link_source(struct builder *builder, enum link_kind kind, uint64_t key, slice_id slice);
void builder_link_target(struct builder *builder, enum link_kind kind, uint64_t key, slice_id slice);

/* Like struct recorded_wait, but it names its calls by the keys that they have as sources of LINK_LAUNCH. The wait is
 * dropped if one of those calls is missing. */
struct wait_input {
    uint64_t call;
    uint64_t record;
    bool has_record;
    int64_t stream;
    int64_t awaited_stream;
};

void builder_add_wait(struct builder *builder, const struct wait_input *wait);

/* Any other arrow. An end is a slice; or, with NO_INDEX, the innermost slice of `track` around
 * `time`, or the first that starts from then on when `next` is set. */
struct flow_end {
    slice_id slice;
    uint32_t track;
    int64_t time;
    bool next;
};

void builder_add_flow(struct builder *builder, struct flow_end from, struct flow_end to);

/* For a format that links events only with flows. A flow from the host to GPU work that has no launch then counts as
 * its launch. If there are several such flows, one from a framework op is preferred. */
void builder_launch_by_flows(struct builder *builder);

/* Arguments. Never store the recorded environment or a command line. */

/* Raw bytes, which `decode` will turn into keys and values. `context` must last as long as the trace. */
uint32_t builder_add_decoder(struct builder *builder, args_decode *decode, const void *context);
/* The same where every key stands in the raw bytes, as in JSON, so that a search can skip those that lack it. */
uint32_t builder_add_text_decoder(struct builder *builder, args_decode *decode);
args_id builder_add_args(struct builder *builder, uint32_t decoder, struct bytes raw);

/* Takes the block that the batch packed last. Adding the result to an entry's number gives its id. */
args_id builder_add_args_batch(struct builder *builder, const struct args_batch *batch);

/* The pairs of `first`, then those of `second`. Either may be 0. */
args_id builder_join_args(struct builder *builder, args_id first, args_id second);

/* Arguments can also be given as pairs, one at a time. builder_take_args stores those given since its last call. */
void builder_arg_text(struct builder *builder, struct bytes key, struct bytes value);
void builder_arg_integer(struct builder *builder, struct bytes key, int64_t value);
args_id builder_take_args(struct builder *builder);

/* Counters, HLO, totals */

uint32_t builder_counter(struct builder *builder, uint32_t group, string_id name, enum unit unit);
void builder_add_sample(struct builder *builder, uint32_t counter, int64_t time, double value);

/* A new op has no module and unknown costs; fill it in through builder_edit_hlo_op. */
uint32_t builder_hlo_op(struct builder *builder, string_id program, string_id name);
struct hlo_op *builder_edit_hlo_op(struct builder *builder, uint32_t op);

/* Copies the bytes. */
uint32_t builder_add_module(struct builder *builder, string_id name, string_id program, struct bytes proto);

/* The same without a copy, for bytes in an arena that builder_keep has given to the trace. */
uint32_t builder_add_kept_module(struct builder *builder, string_id name, string_id program, struct bytes proto);
void builder_keep(struct builder *builder, struct arena *arena);

/* For a module of a dump folder. It copies the texts. */
void builder_set_module_files(struct builder *builder, uint32_t module, struct bytes directory, struct bytes files);

void builder_add_total(struct builder *builder, const struct total *total);

/* Memory */

struct memory_input {
    int64_t time; /* events of equal time keep their order */
    enum memory_action action;
    uint64_t address;                    /* 0 is unknown */
    int64_t bytes;                       /* not negative; or UNKNOWN */
    int64_t in_use_bytes;                /* after the event, stack included; UNKNOWN to have the sizes summed */
    int64_t reserved_bytes;              /* or UNKNOWN */
    uint32_t site;                       /* 0 is unknown */
    uint32_t track;                      /* the thread, whose innermost op becomes the owner; or NO_INDEX */
    const struct allocator_state *state; /* may be NULL */
};

uint32_t builder_pool(struct builder *builder, string_id name);
struct pool_facts *builder_pool_facts(struct builder *builder, uint32_t pool);
uint32_t builder_memory_site(struct builder *builder, const struct memory_site *site);
void builder_add_memory_event(struct builder *builder, uint32_t pool, const struct memory_input *event);
void builder_add_initial_block(struct builder *builder, uint32_t pool, const struct memory_block *block);
void builder_add_segment(struct builder *builder, uint32_t pool, const struct memory_segment *segment);

/* Finishing */

/* Whether no slice, sample, total, memory or module was offered. */
bool builder_is_empty(const struct builder *builder);

/* The earliest time that was offered, which is the trace's time 0; or UNKNOWN. */
int64_t builder_first_time(const struct builder *builder);

/* Sorts, nests, links and indexes. The builder is gone afterwards. */
struct trace *builder_finish(struct builder *builder, const char *path);

#endif
