/* Interprets the records of AMD's profilers. The readers of all their versions and file types add records to a
 * rocprof_run. */
#ifndef KERNAV_FORMATS_ROCPROF_RUN_H
#define KERNAV_FORMATS_ROCPROF_RUN_H

#include "formats/format.h"
#include "formats/rocprof/agents.h"
#include "formats/rocprof/counters.h"

struct rocprof_run {
    struct builder *builder;
    struct arena *arena;
    struct rocprof_agents *agents;
    struct work_args *args; /* a reader puts a kernel's counters here before it adds the kernel */
    enum timing timing;     /* unless it is TIMING_RECORDED, kernels are laid end to end */
    int64_t kernel_count;
    bool has_destroyed_times;
    bool is_damaged;      /* or not understood, so that missing kernels are not put down to how it was recorded */
    const char *obstacle; /* why the first unreadable file is so, or NULL */
    struct rocprof_run_state *state;
};

struct rocprof_run *rocprof_run_create(const struct reading *reading);

/* Ids of agents, streams and correlations hold within one process. `pid` may be UNKNOWN. */
void rocprof_start_process(struct rocprof_run *run, int64_t pid);

/* Device work. Any number may be UNKNOWN. */
struct rocprof_work {
    int64_t start;
    int64_t end;
    int64_t agent;
    int64_t queue;
    int64_t stream;
    int64_t correlation;
    string_id name;
    uint32_t flags;
    int64_t scalar_registers; /* these two are only shown; 0 is none or unknown */
    int64_t scratch_bytes;
};

#define ROCPROF_WORK_UNKNOWN ((struct rocprof_work){UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN})

/* Returns the sum of the vector registers and the accumulators, which share one register file. */
int64_t rocprof_registers(int64_t vector, int64_t accumulator);

/* Each gives NO_INDEX for what is not kept. */
slice_id rocprof_add_kernel(struct rocprof_run *run, const struct rocprof_work *work, const struct launch *launch);

/* The work's agent is the copy's destination, and its name tells the direction. */
slice_id rocprof_add_copy(struct rocprof_run *run, const struct rocprof_work *work, int64_t source_agent,
                          int64_t bytes);

/* For device work other than a kernel, tells from its name whether it is a copy, a fill or a wait. Returns KIND_OTHER
 * if the name does not say. */
enum slice_kind rocprof_operation_kind(struct bytes name);
slice_id rocprof_add_operation(struct rocprof_run *run, const struct rocprof_work *work, int64_t bytes);

/* Something that a host thread did. */
struct rocprof_call {
    int64_t start;
    int64_t end;
    int64_t pid;
    int64_t thread;
    int64_t correlation;
    struct bytes name;
    enum slice_kind kind; /* KIND_ANNOTATION takes the name as a ROCTx text */
    uint32_t flags;
};

/* Adds a call, with the arguments that were last given to the builder. */
slice_id rocprof_add_call(struct rocprof_run *run, const struct rocprof_call *call);

/* A sampled value of the process, such as a clock rate. */
void rocprof_add_sample(struct rocprof_run *run, struct bytes name, int64_t time, double value);

/* A free needs only its time and address. */
void rocprof_add_allocation(struct rocprof_run *run, int64_t time, uint64_t address, int64_t agent, int64_t bytes);
void rocprof_add_free(struct rocprof_run *run, int64_t time, uint64_t address);

/* `tracing_advice` says how this profiler records kernels and their times. */
void rocprof_run_finish(struct rocprof_run *run, const char *tracing_advice);

#define ROCPROF_V3_ADVICE "record with: rocprofv3 --runtime-trace -- PROGRAM"

#endif
