#include "formats/rocprof/agents.h"

#include "base/map.h"
#include "base/vector.h"
#include "names/devices.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>

enum { HOST_AGENT = INT32_MAX, ARCHITECTURE_DIGITS = 4 };

struct agent {
    struct rocprof_gpu gpu;
    bool described;
    int64_t number;
    uint32_t device; /* NO_INDEX until it is used, as is the pool */
    uint32_t pool;
};

struct rocprof_agents {
    struct builder *builder;
    struct arena *arena;
    VECTOR(struct agent) gpus;
    struct map by_id;
    struct map by_node_and_number;
    struct map by_shown_number;
    int64_t next_shown_number;
    int64_t added_count;
    struct rocprof_gpu other;
};

uint32_t rocprof_architecture(struct bytes name)
{
    uint32_t value = 0;
    const struct bytes digits = bytes_starts_with(name, "gfx") ? bytes_after(name, strlen("gfx")) : BYTES("");
    for (size_t at = 0; at < min_size(digits.size, ARCHITECTURE_DIGITS) && isxdigit((uint8_t)digits.data[at]); at++) {
        const char digit = digits.data[at];
        value = value << 4 | (uint32_t)(digit <= '9' ? digit - '0' : (digit | ' ') - 'a' + 10);
    }
    return value;
}

static int64_t amount_in(struct json_value object, const char *key)
{
    return max_i64(json_integer(json_find(object, key)), 0);
}

struct rocprof_gpu rocprof_gpu_from_json(struct json_value agent)
{
    struct rocprof_gpu gpu = {
        .cores = amount_in(agent, "cu_count"),
        .dies = amount_in(agent, "num_xcc"),
        .waves_per_core = amount_in(agent, "max_waves_per_cu"),
        .clock_mhz = (double)amount_in(agent, "max_engine_clk_fcompute"),
    };
    struct json_member bank;
    for (struct json_cursor banks = json_walk(json_find(agent, "mem_banks")); json_walk_next(&banks, &bank);) {
        gpu.memory_bytes = max_i64(gpu.memory_bytes, amount_in(bank.value, "size_in_bytes"));
    }
    return gpu;
}

struct rocprof_agents *rocprof_agents_create(struct builder *builder, struct arena *arena)
{
    struct rocprof_agents *agents = ARENA_NEW(arena, struct rocprof_agents);
    *agents = (struct rocprof_agents){
        .builder = builder,
        .arena = arena,
        .by_id = {.arena = arena},
        .by_node_and_number = {.arena = arena},
        .by_shown_number = {.arena = arena},
    };
    return agents;
}

void rocprof_agents_forget_ids(struct rocprof_agents *agents)
{
    map_release(&agents->by_id);
    agents->added_count = 0;
}

void rocprof_agents_add_host(struct rocprof_agents *agents, int64_t id)
{
    map_put(&agents->by_id, (uint64_t)id, HOST_AGENT);
}

int64_t rocprof_agents_id_of_number(int64_t number)
{
    /* No file has such an id, and only the low bits count when it is taken as a number. */
    return max_i64(number, 0) | INT64_C(1) << 62;
}

bool rocprof_agents_is_host(const struct rocprof_agents *agents, int64_t id)
{
    return map_get(&agents->by_id, (uint64_t)id) == HOST_AGENT;
}

static struct agent *find_gpu(struct rocprof_agents *agents, int64_t id, uint32_t node, int64_t number)
{
    number &= INT32_MAX;
    const uint32_t fresh = (uint32_t)agents->gpus.count;
    const uint32_t index = map_get_or_put(&agents->by_node_and_number, map_pair(node, (uint32_t)number), fresh);
    if (index == fresh) {
        /* The GPUs of a second machine are numbered on from the first one's. */
        if (map_get_or_put(&agents->by_shown_number, (uint64_t)number, fresh) != fresh) {
            number = agents->next_shown_number;
            map_put(&agents->by_shown_number, (uint64_t)number, fresh);
        }
        agents->next_shown_number = max_i64(agents->next_shown_number, number + 1);
        VECTOR_PUSH(agents->arena, &agents->gpus, (struct agent){agents->other, false, number, NO_INDEX, NO_INDEX});
    }
    map_put(&agents->by_id, (uint64_t)id, index);
    return &agents->gpus.items[index];
}

/* gfx942 has the capability 9.4. Others than gfx90a share 9.0, with other cores, and so get none. */
static struct device_traits traits_of(const struct rocprof_gpu *gpu)
{
    const bool is_cdna = gpu->architecture == GFX90A || (gpu->architecture >= GFX940 && gpu->architecture < GFX1000);
    return (struct device_traits){"", is_cdna ? gpu->architecture >> 8 : 0, is_cdna ? gpu->architecture >> 4 & 0xf : 0};
}

double rocprof_gpu_peak_gflops(const struct rocprof_gpu *gpu, enum arithmetic arithmetic, bool on_matrix_cores)
{
    const struct device_traits traits = traits_of(gpu);
    const struct core_rates rates = names_core_rates(true, &traits);
    return (on_matrix_cores ? rates.matrix : rates.vector)[arithmetic] * (double)gpu->cores * gpu->clock_mhz * 1e-3;
}

static void describe_device(struct rocprof_agents *agents, const struct agent *agent)
{
    if (agent->device == NO_INDEX) {
        return;
    }
    const struct rocprof_gpu *gpu = &agent->gpu;
    string_id name = gpu->product;
    if (!name && gpu->architecture) {
        name = builder_format(agents->builder, "AMD gfx%" PRIx32, gpu->architecture);
    }
    builder_name_device(agents->builder, agent->device, name);
    *builder_device_properties(agents->builder, agent->device) = (struct device_properties){
        .memory_bytes = max_i64(gpu->memory_bytes, 0),
        .core_count = u32_or_zero(gpu->cores),
        .compute_major = traits_of(gpu).major,
        .compute_minor = traits_of(gpu).minor,
        .peak_gflops = rocprof_gpu_peak_gflops(gpu, ARITHMETIC_HALF, true),
        .peak_hbm_bytes = gpu->peak_bytes_per_second,
    };
}

void rocprof_agents_add_gpu(struct rocprof_agents *agents, int64_t id, uint32_t node, int64_t number,
                            const struct rocprof_gpu *gpu)
{
    struct agent *agent = find_gpu(agents, id, node, number >= 0 ? number : agents->added_count);
    agents->added_count++;
    agent->gpu = *gpu;
    agent->described = true;
    describe_device(agents, agent);
}

void rocprof_agents_describe_others(struct rocprof_agents *agents, const struct rocprof_gpu *gpu)
{
    agents->other = *gpu;
    for (size_t i = 0; i < agents->gpus.count; i++) {
        if (!agents->gpus.items[i].described) {
            agents->gpus.items[i].gpu = *gpu;
            describe_device(agents, &agents->gpus.items[i]);
        }
    }
}

struct rocprof_gpu rocprof_agents_others(const struct rocprof_agents *agents)
{
    return agents->other;
}

static struct agent *use_gpu(struct rocprof_agents *agents, int64_t id)
{
    const uint32_t index = map_get(&agents->by_id, (uint64_t)id);
    struct agent *agent = index < HOST_AGENT ? &agents->gpus.items[index] : find_gpu(agents, id, 0, max_i64(id, 0));
    if (agent->device == NO_INDEX) {
        agent->device = builder_device(agents->builder, DEVICE_GPU, agent->number);
        describe_device(agents, agent);
    }
    return agent;
}

uint32_t rocprof_agents_device(struct rocprof_agents *agents, int64_t id, const struct rocprof_gpu **gpu)
{
    const struct agent *agent = use_gpu(agents, id);
    *gpu = &agent->gpu;
    return agent->device;
}

uint32_t rocprof_agents_pool(struct rocprof_agents *agents, int64_t id)
{
    struct builder *builder = agents->builder;
    if (rocprof_agents_is_host(agents, id)) {
        return builder_pool(builder, builder_string(builder, BYTES("host")));
    }
    /* Without a list of agents, nothing tells a GPU's memory from the host's. */
    const uint32_t index = map_get(&agents->by_id, (uint64_t)id);
    if (index == NO_INDEX) {
        return builder_pool(builder, builder_format(builder, "agent %" PRId64, max_i64(id, 0)));
    }
    struct agent *agent = use_gpu(agents, id);
    if (agent->pool == NO_INDEX) {
        agent->pool = builder_pool(builder, builder_format(builder, "GPU %" PRId64, agent->number));
        struct pool_facts *facts = builder_pool_facts(builder, agent->pool);
        facts->on_device = true;
        facts->device = agent->device;
        facts->capacity_bytes = agent->gpu.memory_bytes > 0 ? agent->gpu.memory_bytes : UNKNOWN;
    }
    return agent->pool;
}
