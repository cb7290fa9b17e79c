/* What a name means. Pure functions; results belong to `arena` or are the name itself. */
#ifndef KERNAV_NAMES_NAMES_H
#define KERNAV_NAMES_NAMES_H

#include "base/arena.h"

enum kernel_class {
    CLASS_OTHER,
    CLASS_GEMM,
    CLASS_CONV,
    CLASS_ATTENTION,
    CLASS_NORM,
    CLASS_SOFTMAX,
    CLASS_REDUCE,
    CLASS_ELEMENTWISE,
    CLASS_INDEX, /* gather, scatter, embedding */
    CLASS_SORT,  /* also top-k and scans */
    CLASS_OPTIMIZER,
    CLASS_COPY, /* also fills and changes of layout */
    CLASS_COLLECTIVE,
    CLASS_COUNT,
};

/* "gemm", "conv", … as filters and reports spell it. */
const char *kernel_class_name(enum kernel_class kernel_class);

/* The name itself when it is not mangled, or cannot be demangled. */
const char *names_demangle(struct arena *arena, const char *name);

/* These take a demangled name. A short name says what the kernel does: "elementwise Mul bf16". */
enum kernel_class names_kernel_class(const char *name);
const char *names_shorten(struct arena *arena, const char *name);

/* For "aten::mm" and the like. */
enum kernel_class names_framework_op_class(const char *name);

/* Any of the three may be "". */
enum kernel_class names_hlo_op_class(const char *category, const char *name, const char *framework_op);

/* What a host slice is doing, as far as its name tells. */
enum host_activity {
    ACTIVITY_OTHER,
    ACTIVITY_LAUNCH,
    ACTIVITY_GRAPH_LAUNCH,
    ACTIVITY_SYNCHRONIZE,
    ACTIVITY_COPY,
    ACTIVITY_ALLOCATE,
    ACTIVITY_DATA_LOADING,
    ACTIVITY_COMPILE,
    ACTIVITY_GARBAGE_COLLECTION,
    ACTIVITY_PROFILER, /* the profiler's own start, stop or flush */
};

enum host_activity names_host_activity(const char *name);

/* Whether a host slice between two training steps is named as an evaluation or the saving of a checkpoint. */
bool names_is_interlude(const char *name);

/* How often the buffer crosses a rank's link, as nccl-tests counts it; NAN for an unknown operation. */
double names_collective_bus_factor(const char *operation, int64_t ranks);

#endif
