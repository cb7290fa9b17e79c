/* A synthetic program: a host thread that launches work, and a device that runs it as soon as it can.
 * Gaps, waits and overlaps then arise as they do in a real trace. */
#ifndef KERNAV_TESTS_SUPPORT_SIMULATION_H
#define KERNAV_TESTS_SUPPORT_SIMULATION_H

#include "analysis/analysis.h"
#include "store/builder.h"
#include "tests/support/harness.h"
#include "tests/support/reports.h"

#define MICROSECONDS(count) ((int64_t)(count)*1000)
#define MILLISECONDS(count) ((int64_t)(count)*1000000)

#define SIMULATED_GEMM "ampere_bf16_s16816gemm_bf16_128x128_ldg8_f2f_stages_64x3_tn"
#define SIMULATED_ALL_REDUCE "ncclDevKernel_AllReduce_Sum_f32_RING_LL"

enum { SIMULATED_STREAMS = 2, SIMULATED_LAUNCH_NS = 4000 };

struct simulation {
    struct arena *arena;
    struct builder *builder;
    uint32_t device;
    uint32_t thread;
    uint32_t streams[SIMULATED_STREAMS];
    int64_t host_now;
    int64_t stream_free[SIMULATED_STREAMS]; /* when each stream has run all that is queued */
    uint64_t launch_count;
    int64_t step_count;
};

struct simulation *simulation_start(struct arena *arena, enum device_kind kind);
struct trace *simulation_finish(struct simulation *simulation);

/* Joins traces as the ranks of one job, with their clocks aligned. It reorders them, and uses them up. */
struct trace *simulation_join(struct arena *arena, struct trace **parts, size_t count);

string_id simulation_string(struct simulation *simulation, const char *text);

/* On the host: a slice that lasts until it is ended, or for a given time. */
slice_id simulation_begin(struct simulation *simulation, enum slice_kind kind, const char *name, struct detail detail);
slice_id simulation_begin_step(struct simulation *simulation);
void simulation_end(struct simulation *simulation, slice_id slice);
void simulation_host(struct simulation *simulation, const char *name, int64_t ns);
void simulation_call(struct simulation *simulation, const char *name, int64_t ns); /* of the runtime */
void simulation_synchronize(struct simulation *simulation);

struct simulated_work {
    const char *name;
    int64_t ns;
    enum slice_kind kind; /* a kernel unless it is set */
    uint32_t stream;
    struct detail detail;
    int64_t launch_ns; /* SIMULATED_LAUNCH_NS unless it is set */
    bool unlaunched;   /* no host call is recorded for it */
    bool unrecorded;   /* it runs, but only its call is recorded */
    const char *call;  /* a plain launch or copy unless it is set */
};

void simulation_queue(struct simulation *simulation, struct simulated_work work);
void simulation_launch(struct simulation *simulation, const char *kernel, int64_t ns);

/* Queues a run of an HLO op, and returns the op to be filled in. */
struct hlo_op *simulation_run_op(struct simulation *simulation, const char *name, const char *category, int64_t ns);

/* Runs an analysis. `filter` may be "". */
const struct report *simulation_report_in(struct arena *arena, const struct analysis *analysis,
                                          const struct trace *trace, const char *filter, struct time_range range);
const struct report *simulation_report(struct simulation *simulation, const struct analysis *analysis);

/* A scalar or a cell that must be a whole number; UNKNOWN when it is unknown. */
int64_t simulation_figure(const struct report *report, const char *id);
int64_t simulation_integer(const struct table *table, const char *id, size_t row);

#endif
