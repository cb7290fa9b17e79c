/* Call stacks with their time, as a flame graph shows them: the call tree, with the device's work as its leaves.
 *
 * Device time is the time inside the range of each kernel, copy, fill and leaf HLO op that the scope has, summed over
 * devices and streams. The kernels' part of it is the total of kernel_groups_of_scope. Host time is the self time of
 * each host slice that the scope has. */
#ifndef KERNAV_MEASURE_STACKS_H
#define KERNAV_MEASURE_STACKS_H

#include "measure/call_nodes.h"

/* Real stacks are a few hundred deep. Calls below this depth share one frame, so that a listing of every stack does not
 * grow with the square of the depth. */
enum { STACK_MOST_CALLS = 512 };

struct stack_rule {
    enum call_nesting nesting; /* not by scopes for host time */
    bool on_host;
};

/* Frames are ordered by depth, then from left to right; siblings by falling time. The first is the root of all. */
struct stack_frame {
    const char *name;
    const char *kind;  /* may be NULL */
    uint64_t identity; /* of its stack: the same in any scope or trace */
    int64_t start_ns;  /* the time of everything to its left */
    int64_t total_ns;
    int64_t self_ns;
    int64_t other_ns; /* the total of the same stack in the other run; 0 without one */
    int64_t calls;    /* UNKNOWN for a scope, and beside another run */
    slice_id longest; /* its longest call; for a scope, that of its heaviest callee; or NO_INDEX */
    uint32_t parent;  /* NO_INDEX for the root */
    uint32_t first_child;
    uint32_t child_count;
    uint32_t depth;
    uint32_t siblings; /* the numbered modules, layers or rounds that it folds */
    bool is_work;      /* a kernel, copy, fill or HLO op */
    bool has_class;
    enum kernel_class kernel_class;
};

struct stacks {
    const struct scope *scope;
    struct stack_rule rule;
    const struct stack_frame *frames; /* those that have time in either run, and always the root */
    uint32_t count;
};

/* Whether it has device work, or totals of some. Without any, only its host time makes stacks. */
bool trace_has_device_time(const struct trace *trace);

struct stacks *stacks_of(struct arena *arena, const struct scope *scope, struct stack_rule rule);

/* One of two runs whose stacks are set against each other. */
struct stack_source {
    const struct scope *scope;
    /* How much of a slice's time counts. NULL counts all of it. */
    double (*weight)(const void *context, slice_id slice);
    const void *context;
};

/* The stacks of both runs, laid out by the time of the first. Names lose what changes from one build to the next: the
 * directory and line of a Python call, and whatever `stable_work_name` takes off the name of a kernel or HLO op. */
struct stacks *stacks_beside(struct arena *arena, const struct stack_source sources[2], struct stack_rule rule,
                             struct bytes (*stable_work_name)(struct bytes name));

#endif
