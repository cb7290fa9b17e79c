/* The kinds of copy and of memory, which records give by number and `nsys stats` by name. */
#ifndef KERNAV_FORMATS_NSIGHT_SYSTEMS_KINDS_H
#define KERNAV_FORMATS_NSIGHT_SYSTEMS_KINDS_H

#include "store/model.h"

struct nsys_copy_kind {
    uint32_t number;
    const char *name;  /* as PyTorch's profiler has it */
    const char *label; /* as nsys has it from 2023 on */
    enum copy_direction direction;
    bool migrates;
};

struct nsys_memory_kind {
    uint32_t number;
    const char *name;
    bool on_device;
};

/* For a number or name that is not known, each of these returns a catch-all kind. */
const struct nsys_copy_kind *nsys_copy_kind(int64_t number);
const struct nsys_memory_kind *nsys_memory_kind(int64_t number);
int64_t nsys_copy_kind_named(struct bytes operation); /* "[CUDA memcpy Host-to-Device]", "[CUDA memcpy HtoD]" */
int64_t nsys_memory_kind_named(struct bytes name);

#endif
