/* One record of Nsight Systems, whichever form it was read from. */
#ifndef KERNAV_FORMATS_NSIGHT_SYSTEMS_RECORD_H
#define KERNAV_FORMATS_NSIGHT_SYSTEMS_RECORD_H

#include "store/model.h"

enum nsys_record_type {
    NSYS_GPU,
    NSYS_ORDINAL, /* which GPU a process means by a CUDA device number */
    NSYS_STREAM_NAME,
    NSYS_THREAD_NAME,
    NSYS_KERNEL,
    NSYS_COPY,
    NSYS_FILL,
    NSYS_SYNCHRONIZATION,
    NSYS_EVENT_RECORD,
    NSYS_GRAPH,
    NSYS_CALL,
    NSYS_NVTX,
    NSYS_MEMORY,
};

enum nsys_field {
    NSYS_START,
    NSYS_END,
    NSYS_CORRELATION,
    NSYS_DEVICE, /* the CUDA ordinal within its process */
    NSYS_CONTEXT,
    NSYS_STREAM,
    NSYS_PROCESS, /* a global id; a plain pid in NSYS_ORDINAL and NSYS_STREAM_NAME */
    NSYS_THREAD,
    NSYS_NAME,    /* a string id */
    NSYS_VARIANT, /* the kind of copy, call, NVTX event or memory operation */
    NSYS_BYTES,
    NSYS_GRAPH_NODE,
    NSYS_GRAPH_ID,
    NSYS_SHORT_NAME,
    NSYS_GRID_X,
    NSYS_GRID_Y,
    NSYS_GRID_Z,
    NSYS_BLOCK_X,
    NSYS_BLOCK_Y,
    NSYS_BLOCK_Z,
    NSYS_CLUSTER_X,
    NSYS_CLUSTER_Y,
    NSYS_CLUSTER_Z,
    NSYS_REGISTERS,
    NSYS_STATIC_SHARED,
    NSYS_DYNAMIC_SHARED,
    NSYS_LOCAL_MEMORY,
    NSYS_SOURCE_KIND,
    NSYS_MEMORY_KIND, /* of an allocation, a fill, or a copy's destination */
    NSYS_DESTINATION_DEVICE,
    NSYS_MIGRATION_CAUSE,
    NSYS_VALUE, /* filled with, or returned */
    NSYS_EVENT, /* that a synchronization waits for */
    NSYS_END_THREAD,
    NSYS_DOMAIN,
    NSYS_ADDRESS,
    NSYS_GPU_ID,
    NSYS_BANDWIDTH,
    NSYS_CORES,
    NSYS_COMPUTE_MAJOR,
    NSYS_COMPUTE_MINOR,
    NSYS_TEXT,    /* stands for the member `text` */
    NSYS_PAYLOAD, /* stands for the member `payload` */
    NSYS_FIELD_COUNT,
};

enum nsys_call_class {
    NSYS_CALL_RUNTIME = 0,
    NSYS_CALL_DRIVER = 1,
    NSYS_CALL_PROFILER = 3,
    NSYS_CALL_SYSTEM = 27,
    NSYS_CALL_CUDNN = 28,
    NSYS_CALL_CUBLAS = 29,
    NSYS_CALL_OPENACC = 48,
    NSYS_CALL_COMPILER = 102,
    NSYS_CALL_CUDA_OVERHEAD = 103,
};

enum nsys_nvtx_type {
    NSYS_NVTX_MARK = 34,
    NSYS_NVTX_THREAD_NAME = 39,
    NSYS_NVTX_PUSHED_RANGE = 59,
    NSYS_NVTX_STARTED_RANGE = 60,
    NSYS_NVTX_IMPORTED_PUSHED_RANGE = 70,
    NSYS_NVTX_IMPORTED_STARTED_RANGE = 71,
};

struct nsys_record {
    int64_t values[NSYS_FIELD_COUNT]; /* UNKNOWN where absent */
    struct bytes text;
    struct bytes payload; /* of an NVTX event, as a JSON object */
    args_id args;         /* 0 unless they are stored already */
};

static inline void nsys_record_clear(struct nsys_record *record)
{
#pragma GCC unroll 64
    for (size_t field = 0; field < NSYS_FIELD_COUNT; field++) {
        record->values[field] = UNKNOWN;
    }
    record->text = record->payload = BYTES("");
    record->args = 0;
}

static inline int64_t nsys_value_or_zero(const struct nsys_record *record, enum nsys_field field)
{
    return record->values[field] == UNKNOWN ? 0 : record->values[field];
}

#endif
