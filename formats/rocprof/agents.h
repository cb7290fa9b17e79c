/* The CPUs and GPUs that AMD's profilers call agents, and the devices that they become. */
#ifndef KERNAV_FORMATS_ROCPROF_AGENTS_H
#define KERNAV_FORMATS_ROCPROF_AGENTS_H

#include "store/builder.h"
#include "wire/json.h"

enum { GFX900 = 0x900, GFX90A = 0x90a, GFX940 = 0x940, GFX950 = 0x950, GFX1000 = 0x1000 };

/* 0 is unknown. */
struct rocprof_gpu {
    string_id product;
    uint32_t architecture; /* the hexadecimal digits of its name: 0x942 for gfx942 */
    int64_t cores;
    int64_t dies;
    int64_t waves_per_core;
    int64_t memory_bytes;
    double clock_mhz;
    double peak_bytes_per_second;
};

/* 0 when the name is not like "gfx90a". */
uint32_t rocprof_architecture(struct bytes name);

/* At its highest clock; 0 where it is not known. */
double rocprof_gpu_peak_gflops(const struct rocprof_gpu *gpu, enum arithmetic arithmetic, bool on_matrix_cores);

/* The numbers in an agent as rocprofv3 writes it in JSON, which rocpd keeps too. */
struct rocprof_gpu rocprof_gpu_from_json(struct json_value agent);

struct rocprof_agents;

struct rocprof_agents *rocprof_agents_create(struct builder *builder, struct arena *arena);

/* Each process has its own ids for the same agents. */
void rocprof_agents_forget_ids(struct rocprof_agents *agents);

void rocprof_agents_add_host(struct rocprof_agents *agents, int64_t id);

/* `number` is its place among the GPUs of the machine `node`; when it is UNKNOWN, GPUs are counted as they come. */
void rocprof_agents_add_gpu(struct rocprof_agents *agents, int64_t id, uint32_t node, int64_t number,
                            const struct rocprof_gpu *gpu);

/* Describes the GPUs that were not added, also those that are in use already. */
void rocprof_agents_describe_others(struct rocprof_agents *agents, const struct rocprof_gpu *gpu);
struct rocprof_gpu rocprof_agents_others(const struct rocprof_agents *agents);

/* An id for a GPU that a file gives by its number. */
int64_t rocprof_agents_id_of_number(int64_t number);

bool rocprof_agents_is_host(const struct rocprof_agents *agents, int64_t id);

/* An id that was not added is taken as a GPU's number. `gpu` holds until the next call. */
uint32_t rocprof_agents_device(struct rocprof_agents *agents, int64_t id, const struct rocprof_gpu **gpu);
uint32_t rocprof_agents_pool(struct rocprof_agents *agents, int64_t id);

#endif
