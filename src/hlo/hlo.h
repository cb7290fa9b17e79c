/* Compiled XLA programs (HloProto): their instructions, what a fusion holds, and the memory plan.
 * A module borrows its bytes and belongs to its arena. Texts are never NULL; absent ones are "". */
#ifndef KERNAV_HLO_HLO_H
#define KERNAV_HLO_HLO_H

#include "base/arena.h"
#include "base/numbers.h"
#include "names/arithmetic.h"

struct hlo_module;
struct hlo_instruction;

/* NULL when the bytes hold neither an instruction nor a plan that a text stated. */
struct hlo_module *hlo_parse(struct arena *arena, struct bytes proto);

/* What can be told of a proto without parsing it. */
struct hlo_outline {
    struct bytes name;
    struct bytes loss; /* what was cut or unreadable in its text; else empty */
    bool has_computations;
    bool has_memory_plan;
    bool is_from_text;
    bool is_unfinished; /* its dump ends before the optimized module */
};

struct hlo_outline hlo_outline_of(struct bytes proto);
int64_t hlo_count_instructions(struct bytes proto);

/* NULL when there is none of that name. */
const struct hlo_instruction *hlo_find(const struct hlo_module *module, const char *name);

struct hlo_description {
    const char *name;
    const char *opcode;
    const char *category;
    const char *shape;
    const char *text;
    const char *framework_op; /* as XProf writes it: "jit(f)/scope/dot_general:" */
    const char *source;       /* "file:line" of the user's own code, where the stack has any */
    double model_flops;       /* estimates for one run; NAN where there is no rule */
    double normalized_flops;
    double bytes_accessed;
    enum arithmetic arithmetic; /* of the largest product in it */
};

struct hlo_description hlo_describe(struct arena *arena, const struct hlo_module *module,
                                    const struct hlo_instruction *instruction);

/* The real ops inside a fusion, nested fusions opened, in stored order; none for anything else. */
struct hlo_members {
    const struct hlo_instruction **items;
    size_t count;
};

struct hlo_members hlo_fusion_members(struct arena *arena, const struct hlo_module *module,
                                      const struct hlo_instruction *fusion);

enum hlo_buffer_role {
    BUFFER_TEMPORARY,
    BUFFER_PARAMETER,
    BUFFER_OUTPUT,
    BUFFER_THREAD_LOCAL,
    BUFFER_CONSTANT,
    BUFFER_UNSTATED,
    BUFFER_ROLE_COUNT
};

struct hlo_buffer {
    const char *instruction; /* with its shape index */
    const char *shape;
    const char *framework_op;
    const char *source;
    enum hlo_buffer_role role;
    int64_t size_bytes;
    int64_t padding_bytes; /* or UNKNOWN */
    size_t first;          /* live at the positions first … last */
    size_t last;
};

enum hlo_failure_kind {
    FAILURE_NONE,
    FAILURE_OF_PROGRAM, /* the compiler's plan is more than the memory holds */
    FAILURE_OF_KERNEL,  /* one kernel's scratch space is over its limit */
    FAILURE_OF_REQUEST, /* the allocator could not give one block */
    FAILURE_KIND_COUNT,
};

struct hlo_failure {
    enum hlo_failure_kind kind;
    int64_t needed_bytes;
    int64_t available_bytes;      /* or UNKNOWN */
    int64_t aliased_output_bytes; /* outputs that the log says reuse arguments, and so need no memory of their own */
};

/* The plan for one memory space, over program order. There is at least one position. A log tells only a part of a
 * plan: its largest buffers, and UNKNOWN for any figure that it lacks. */
struct hlo_memory_plan {
    int64_t space;          /* 0 is the main device memory */
    const char *space_name; /* "HBM", "VMEM", "host", … */
    size_t position_count;
    const int64_t *in_use_bytes; /* at each position, with what lives throughout */
    const char *const *instructions;
    size_t peak_position;
    int64_t peak_bytes;
    int64_t role_bytes[BUFFER_ROLE_COUNT]; /* at the peak */
    int64_t allocated_bytes;               /* all allocations of the space */
    double fragmentation;                  /* 0 to 1, or NAN */
    const struct hlo_buffer *buffers;
    size_t buffer_count;
    bool is_stated; /* by a text, so its peak and its roles are sums of allocations, and no heap was replayed */
    struct hlo_failure failure;
};

/* One for each space, by rising number; none without a buffer assignment. */
struct hlo_memory_plans {
    const struct hlo_memory_plan *items;
    size_t count;
};

struct hlo_memory_plans hlo_plan_memory(struct arena *arena, const struct hlo_module *module);

#endif
