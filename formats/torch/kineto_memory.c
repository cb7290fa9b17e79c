#include "formats/torch/kineto.h"

#include <inttypes.h>

/* PyTorch's DeviceType */
enum { TYPE_CPU = 0, TYPE_CUDA = 1, TYPE_HIP = 6, TYPE_XPU = 12, TYPE_MPS = 13, TYPE_MTIA = 19 };

bool kineto_is_memory_event(const struct chrome_event *event)
{
    return bytes_is(event->name, "[memory]") || bytes_is(event->name, "[OutOfMemory]");
}

static string_id pool_name(struct kineto *kineto, int64_t type, int64_t number)
{
    static const char *const devices[] = {
        [TYPE_CUDA] = "GPU", [TYPE_HIP] = "GPU", [TYPE_XPU] = "XPU", [TYPE_MPS] = "MPS", [TYPE_MTIA] = "MTIA"};
    if (type == TYPE_CPU) {
        return builder_string(kineto->builder, BYTES("CPU"));
    }
    return (uint64_t)type < COUNT_OF(devices) && devices[type]
               ? builder_format(kineto->builder, "%s %" PRId64, devices[type], number)
               : builder_format(kineto->builder, "type %" PRId64 " device %" PRId64, type, number);
}

static const struct kineto_pool *find_pool(struct kineto *kineto, int64_t type, int64_t number)
{
    const uint64_t key = map_pair((uint32_t)type, (uint32_t)number);
    const uint32_t index = map_get_or_put(&kineto->pool_numbers, key, (uint32_t)kineto->pools.count);
    if (index == kineto->pools.count) {
        const uint32_t pool = builder_pool(kineto->builder, pool_name(kineto, type, number));
        builder_pool_facts(kineto->builder, pool)->on_device = type != TYPE_CPU;
        VECTOR_PUSH(kineto->arena, &kineto->pools, (struct kineto_pool){type, number, pool});
    }
    return &kineto->pools.items[index];
}

static int64_t size_argument(const kineto_arguments arguments, enum kineto_argument argument)
{
    const int64_t bytes = kineto_integer_in(arguments, argument);
    return bytes >= 0 ? bytes : UNKNOWN;
}

static uint64_t address_argument(const kineto_arguments arguments)
{
    const int64_t signed_address = kineto_integer_in(arguments, ARGUMENT_ADDRESS);
    uint64_t address = 0;
    if (signed_address != UNKNOWN) {
        return (uint64_t)signed_address;
    }
    const struct json_value *written = arguments[ARGUMENT_ADDRESS];
    return written && parse_u64(written->text, &address) ? address : 0;
}

struct kineto_memory_event kineto_memory_event_in(const kineto_arguments arguments)
{
    return (struct kineto_memory_event){
        .change = kineto_integer_in(arguments, ARGUMENT_BLOCK_BYTES),
        .address = address_argument(arguments),
        .allocated = size_argument(arguments, ARGUMENT_ALLOCATED),
        .reserved = size_argument(arguments, ARGUMENT_RESERVED),
        .pool_type = max_i64(kineto_integer_in(arguments, ARGUMENT_POOL_TYPE), TYPE_CPU),
        .pool_device = max_i64(kineto_integer_in(arguments, ARGUMENT_POOL_DEVICE), 0),
    };
}

void kineto_add_memory_event(struct kineto *kineto, const struct kineto_memory_event *event, int64_t time,
                             uint32_t track, bool failed)
{
    const int64_t change = event->change;
    if (change == UNKNOWN) {
        builder_warn(kineto->builder, WARNING_BAD_MEMORY_EVENT, "a memory event has no size, and is left out");
        return;
    }
    const size_t known_pools = kineto->pools.count;
    const struct kineto_pool *pool = find_pool(kineto, event->pool_type, event->pool_device);
    const enum memory_action action = change > 0 ? MEMORY_ALLOCATE : change < 0 ? MEMORY_FREE : MEMORY_LEVEL;
    /* A failure changes no level, but it tells the level of a device that has had no other event. */
    const bool keeps_level = failed && (pool->type == TYPE_CPU || kineto->pools.count == known_pools);
    const struct memory_input input = {
        .time = time,
        .action = failed ? MEMORY_OUT_OF_MEMORY : action,
        .address = event->address,
        .bytes = change < 0 ? -change : change,
        .in_use_bytes = keeps_level ? UNKNOWN : event->allocated,
        .reserved_bytes = pool->type == TYPE_CPU ? UNKNOWN : event->reserved,
        .track = track,
    };
    /* On the CPU the total counts only what the profiler saw. */
    if (!failed && (input.in_use_bytes == UNKNOWN || pool->type == TYPE_CPU)) {
        builder_pool_facts(kineto->builder, pool->pool)->relative = true;
    }
    builder_add_memory_event(kineto->builder, pool->pool, &input);
    kineto->options |= RECORDED_MEMORY;
}

/* On ROCm, kernels go by the runtime's own number for the device, and pools by PyTorch's. */
static uint32_t device_of_pool(const struct kineto *kineto, const struct kineto_pool *pool,
                               const struct chrome_device *devices, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (devices[i].number == pool->number) {
            return devices[i].device;
        }
    }
    size_t device_pools = 0;
    for (size_t i = 0; count == 1 && i < kineto->pools.count && device_pools < 2; i++) {
        device_pools += kineto->pools.items[i].type != TYPE_CPU;
    }
    return device_pools == 1 ? devices->device : NO_INDEX;
}

void kineto_finish_pools(struct kineto *kineto, const struct chrome_tracks *tracks)
{
    const struct chrome_device *devices = NULL;
    const size_t count = chrome_tracks_devices(tracks, &devices);
    for (size_t i = 0; i < kineto->pools.count; i++) {
        const struct kineto_pool *pool = &kineto->pools.items[i];
        if (pool->type != TYPE_CPU) {
            struct pool_facts *facts = builder_pool_facts(kineto->builder, pool->pool);
            const struct kineto_device *listed = kineto_device(kineto, pool->number);
            facts->device = device_of_pool(kineto, pool, devices, count);
            facts->capacity_bytes =
                listed && listed->properties.memory_bytes ? listed->properties.memory_bytes : UNKNOWN;
        }
    }
}
