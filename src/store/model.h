/* The vendor-neutral records with which readers describe a trace. A string_id of 0 means that the text is absent. */
#ifndef KERNAV_STORE_MODEL_H
#define KERNAV_STORE_MODEL_H

#include "base/range.h"
#include "base/strings.h"
#include "base/units.h"
#include "names/arithmetic.h"
#include "store/warnings.h"

typedef string_id listed_string;
#define string_id declare_it_with_STRING_MEMBERS /* until the end of this file */

typedef uint32_t slice_id;  /* NO_INDEX is none */
typedef uint32_t args_id;   /* 0 is none */
typedef uint32_t detail_id; /* 0 is a detail with nothing known */

enum slice_kind {
    KIND_OTHER,
    KIND_KERNEL, /* kernels, copies and fills never nest */
    KIND_COPY,
    KIND_FILL,
    KIND_HLO_OP,       /* a run on a TPU or CPU; on a GPU the kernel has the op in its detail */
    KIND_FRAMEWORK_OP, /* aten::mm */
    KIND_RUNTIME_CALL, /* cudaLaunchKernel */
    KIND_FUNCTION,     /* a Python call */
    KIND_MODULE,       /* a layer of the model: the name is "Linear_0" */
    KIND_ANNOTATION,   /* a range that the program named */
    KIND_STEP,         /* a range that the profiler calls a step */
    KIND_PROGRAM,      /* one run of a compiled program, or a graph traced as a whole */
    KIND_WAIT,         /* a stream waiting; not work */
    KIND_TRANSFER,     /* an asynchronous transfer in flight; drawn, never added to op time */
    KIND_INSTANT,
    KIND_COUNT,
};

/* What a GPU does. */
static inline bool kind_is_gpu_work(enum slice_kind kind)
{
    return kind == KIND_KERNEL || kind == KIND_COPY || kind == KIND_FILL;
}

enum slice_flag {
    SLICE_REPAIRED = 1,      /* its end was not recorded; not in slice_count, and adds no time */
    SLICE_NO_DURATION = 2,   /* it ran for an unknown time; its duration reads 0 */
    SLICE_DERIVED = 4,       /* repeats other slices, like an annotation stretched over a stream */
    SLICE_BOOKKEEPING = 8,   /* the profiler's own; left out of the trace's activity */
    SLICE_UNCOUNTED = 16,    /* not in slice_count, though whole */
    SLICE_FROM_GRAPH = 32,   /* replayed from a graph */
    SLICE_LEAF = 64,         /* set by the builder: nothing of its own kind is inside it */
    SLICE_NAMED_RANGE = 128, /* a framework op recorded as a named range; counts as an annotation too */
};

enum copy_direction { COPY_UNKNOWN, COPY_TO_DEVICE, COPY_TO_HOST, COPY_ON_DEVICE, COPY_PEER, COPY_ON_HOST };

enum detail_member {
    DETAIL_GRID = 1 << 0,
    DETAIL_BLOCK = 1 << 1,
    DETAIL_REGISTERS = 1 << 2,
    DETAIL_SHARED_BYTES = 1 << 3,
    DETAIL_OCCUPANCY = 1 << 4,
    DETAIL_COMPUTE_PERCENT = 1 << 5,
    DETAIL_MEMORY_PERCENT = 1 << 6,
    DETAIL_BYTES = 1 << 7,
    DETAIL_FLOPS = 1 << 8,
    DETAIL_MODEL_FLOPS = 1 << 9,
    DETAIL_DMA_STALL = 1 << 10,
    DETAIL_HLO_OP = 1 << 11,
    DETAIL_DEVICE = 1 << 12,
    DETAIL_STEP = 1 << 13,
    DETAIL_GROUP_SIZE = 1 << 14,
    DETAIL_PAGEABLE = 1 << 15,      /* a copy from or to pageable host memory; it has no member */
    DETAIL_CONTINUES_RUN = 1 << 16, /* a further kernel of one run of its HLO op; it has no member */
    DETAIL_PEAK_GFLOPS = 1 << 17,
    DETAIL_SEQUENCE = 1 << 18,
    DETAIL_PEER = 1 << 19,
    DETAIL_UNIQUE_GROUP = 1 << 20, /* no other group of the job has the name `group`; it has no member */
    DETAIL_ON_DEMAND = 1 << 21,    /* a copy of managed pages that the program did not ask for; it has no member */
    DETAIL_PINNED = 1 << 22,       /* a copy from or to pinned host memory; it has no member */
    DETAIL_MANAGED = 1 << 23,      /* a copy of managed pages, asked for or not; it has no member */
    DETAIL_BORROWED = 1 << 24, /* an op or module of another recording, drawn over replayed work; it has no member */
};

/* What one run of an op costs. NAN is unknown. */
struct op_cost {
    double flops; /* normalized */
    double model_flops;
    double bytes;
    double hbm_bytes;
    double cmem_read_bytes;
    double cmem_write_bytes;
    double vmem_read_bytes;
    double vmem_write_bytes;
    bool estimated;
};

enum device_kind { DEVICE_GPU, DEVICE_TPU, DEVICE_CPU, DEVICE_OTHER };

/* Only what the file states; 0 is unknown. */
struct device_properties {
    int64_t memory_bytes;
    uint32_t core_count;
    uint32_t compute_major;
    uint32_t compute_minor;
    double peak_gflops; /* per second, as are the bytes below; for a GPU, worked out from its cores and clock */
    double peak_hbm_bytes;
    double peak_cmem_read_bytes;
    double peak_cmem_write_bytes;
    double peak_vmem_read_bytes;
    double peak_vmem_write_bytes;
};

/* A block that was live before the first event, or a block of a segment. */
struct memory_block {
    uint64_t address;
    int64_t bytes;
    uint32_t site; /* 0 is unknown */
};

/* What some allocators add to each event. UNKNOWN or NAN where they do not. */
struct allocator_state {
    int64_t stack_bytes; /* part of the bytes in use */
    int64_t free_bytes;
    double fragmentation; /* 0 to 1 */
};

/* The records below hold strings, which get new ids when the ranks of a job are joined. STRING_MEMBERS declares them
 * by name and also as the array `strings`, which is all that the merge looks at. A member declared as a bare string_id
 * would be missed, so it does not compile in this file. */
#define STRING_MEMBERS(...)                                                                           \
    union {                                                                                           \
        struct {                                                                                      \
            listed_string __VA_ARGS__;                                                                \
        };                                                                                            \
        listed_string strings[sizeof(struct { listed_string __VA_ARGS__; }) / sizeof(listed_string)]; \
    }

/* The arguments that analyses need. Equal details are stored once, so the struct has no padding. */
struct detail {
    int64_t bytes; /* copied, filled, sent by a collective (the larger buffer), or accessed by this run */
    int64_t shared_bytes;
    int64_t dma_stall_ps;
    int64_t step;     /* the recorded number of a step, or of the step that the profiler puts this slice in */
    int64_t sequence; /* a collective's number in its group, which is the same on all members */
    double flops;     /* of this run, recorded or measured */
    double model_flops;
    float occupancy_percent;
    float compute_percent; /* measured share of peak */
    float memory_percent;
    float peak_gflops; /* of the arithmetic that its counters mostly counted */
    uint32_t known;    /* enum detail_member */
    uint32_t grid[3];  /* in blocks */
    uint32_t block[3];
    uint32_t registers;
    uint32_t hlo_op;
    uint32_t device;    /* for work on a host thread; else the track tells */
    uint32_t direction; /* enum copy_direction */
    uint32_t group_size;
    uint32_t peer; /* of a send or receive: a rank of the job where `members` is known, else a place in the group */
    STRING_MEMBERS(collective, /* "allreduce" */
                   group,      /* the collective's process group */
                   members,    /* the ranks in that group, in its order: "0-3,8-11". A long list may have "..." in it */
                   shapes,     /* of the inputs, without blanks: "[[8,128],[]]" */
                   types,      /* of the inputs, as recorded, with commas between: "float,Scalar" */
                   values,     /* concrete inputs, with semicolons between: ";;[2, 2];1" */
                   strides,    /* of the inputs, like the shapes; kept only where one is 0 */
                   scope,      /* the framework op or scope of a kernel that has neither launching op nor HLO op */
                   source);    /* "file:line" */
};

/* NO_INDEX when it has none. */
static inline uint32_t detail_hlo_op(const struct detail *detail)
{
    return detail->known & DETAIL_HLO_OP ? detail->hlo_op : NO_INDEX;
}

struct hlo_op {
    STRING_MEMBERS(program, /* the id in decimal, or the module's name where no id is recorded */
                   name, module_name, category, text, framework_op, source, shape,
                   stated_bound); /* "bound by", from a file that states it */
    uint32_t module;              /* or NO_INDEX */
    uint32_t arithmetic;          /* enum arithmetic, of its largest product, where its cost is estimated */
    struct op_cost cost;
};

/* Read it through measure/modules.h, as one of a dump folder may still lie in its files. */
struct module {
    STRING_MEMBERS(name, program);
    struct bytes proto; /* for hlo_parse; empty while it is not read. An export reads it, and holds no path */
    struct bytes dump_directory;
    struct bytes dump_files; /* a name on each line; empty without a dump */
};

/* A row of a file that has only totals. UNKNOWN where it lacks a value. */
struct total {
    STRING_MEMBERS(name, metric_name); /* a hardware counter, or 0 */
    enum slice_kind kind;
    uint32_t device; /* or NO_INDEX */
    detail_id detail;
    int64_t count;
    int64_t total_ps;
    int64_t self_ps;
    int64_t min_ns;
    int64_t max_ns;
    double metric_value; /* the mean for one call of the counter `metric_name` */
};

/* Its self time, or all its time where the file does not tell the two apart. */
static inline int64_t total_own_ps(const struct total *total)
{
    return total->self_ps != UNKNOWN ? total->self_ps : total->total_ps;
}

enum timing {
    TIMING_RECORDED,
    TIMING_DURATIONS, /* slices are laid end to end on a made-up axis: no gaps, idle time or span */
    TIMING_NONE,      /* totals, memory or programs alone, or slices whose times are destroyed */
};

enum recording_option {
    RECORDED_SHAPES = 1,
    RECORDED_MEMORY = 2,
    RECORDED_STACKS = 4,
    RECORDED_FLOPS = 8,
    RECORDED_MODULES = 16
};

/* Facts about the whole file, which its reader sets. */
struct trace_facts {
    const char *format; /* a literal: "kineto" */
    enum timing timing;
    const char *no_timeline_reason; /* why the timing is not TIMING_RECORDED, and how to record one */
    bool serialized;                /* the profiler replayed kernels, or ran them one at a time */
    bool options_known;
    uint32_t options;          /* enum recording_option */
    int64_t clock_base_ns;     /* add it to the reader's times for nanoseconds since 1970; or UNKNOWN */
    int64_t op_device_time_ps; /* XProf's device time, which HLO op shares are of; or UNKNOWN */
    int64_t rank;              /* or UNKNOWN */
    int64_t world_size;        /* or UNKNOWN */
    STRING_MEMBERS(host);
};

enum memory_action { MEMORY_ALLOCATE, MEMORY_FREE, MEMORY_OUT_OF_MEMORY, MEMORY_LEVEL };

/* Who allocated a block, and what it holds. Equal sites are stored once. */
struct memory_site {
    STRING_MEMBERS(op, shape, type, region, stack); /* one frame to a line, innermost first */
};

/* Memory that the allocator holds, at the end of the recording. */
struct memory_segment {
    uint64_t address;
    int64_t bytes;
    int64_t in_use_bytes;
    uint64_t stream;
    uint32_t block_count;
    STRING_MEMBERS(type);
};

/* Where free bytes of a caching allocator lie, as seen from one request. */
enum free_place {
    FREE_FOR_REQUEST,
    FREE_FOR_OTHER_STREAMS,
    FREE_FOR_OTHER_SIZES,
    FREE_IN_OTHER_POOLS,
    FREE_PLACE_COUNT
};

/* A caching allocator's free blocks when it last refused a request. */
struct refusal {
    bool known;
    bool estimated;
    bool expandable;       /* its segments can grow and shrink by pages */
    bool limits_splitting; /* it is set to keep large blocks whole */
    bool in_private_pool;  /* the request was for one, as those of a graph's capture are */
    int64_t request_bytes; /* these two tell the event, which a part of the recording may lack */
    int64_t in_use_bytes;
    int64_t segment_bytes; /* what it had to get from the device to serve the request */
    int64_t free_bytes[FREE_PLACE_COUNT];
    int64_t largest_bytes;
    int64_t largest_usable_bytes; /* among those of FREE_FOR_REQUEST */
};

#define REFUSAL_UNKNOWN                                                   \
    ((struct refusal){.request_bytes = UNKNOWN,                           \
                      .in_use_bytes = UNKNOWN,                            \
                      .segment_bytes = UNKNOWN,                           \
                      .free_bytes = {UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN}, \
                      .largest_bytes = UNKNOWN,                           \
                      .largest_usable_bytes = UNKNOWN})

struct pool_facts {
    STRING_MEMBERS(name);
    bool on_device;
    bool relative;               /* levels count from the start of the recording, not from an empty pool */
    bool untimed;                /* an event's time is only its number */
    uint32_t device;             /* or NO_INDEX */
    int64_t capacity_bytes;      /* or UNKNOWN */
    int64_t lifetime_peak_bytes; /* or UNKNOWN */
    int64_t initial_bytes;       /* in use before the first event; or UNKNOWN */
    struct refusal refusal;
};

#undef string_id

#endif
