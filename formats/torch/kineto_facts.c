/* Only keys that are known are read: the others may hold the environment, with its secrets. */
#include "formats/torch/kineto.h"

#include "base/tokens.h"

static const struct {
    const char *key;
    enum recording_option option;
} option_keys[] = {
    {"record_shapes", RECORDED_SHAPES}, {"profile_memory", RECORDED_MEMORY}, {"with_stack", RECORDED_STACKS},
    {"with_flops", RECORDED_FLOPS},     {"with_modules", RECORDED_MODULES},
};

static uint32_t small_property(struct json_value device, const char *key)
{
    return u32_or_zero(json_integer(json_find(device, key)));
}

static void take_devices(struct kineto *kineto, struct json_value list)
{
    struct json_member item;
    for (struct json_cursor cursor = json_walk(list); json_walk_next(&cursor, &item);) {
        const struct kineto_device device = {
            .number = json_integer(json_find(item.value, "id")),
            .name = arena_copy(kineto->arena, json_text(json_find(item.value, "name"), &kineto->text)),
            .properties.memory_bytes = max_i64(json_integer(json_find(item.value, "totalGlobalMem")), 0),
            .properties.core_count = small_property(item.value, "numSms"),
            .properties.compute_major = small_property(item.value, "computeMajor"),
            .properties.compute_minor = small_property(item.value, "computeMinor"),
        };
        map_get_or_put(&kineto->device_numbers, (uint64_t)device.number, (uint32_t)kineto->devices.count);
        VECTOR_PUSH(kineto->arena, &kineto->devices, device);
    }
}

static struct job_place place_in(struct json_value distributed_info)
{
    const int64_t rank = json_integer(json_find(distributed_info, "rank"));
    const int64_t world_size = json_integer(json_find(distributed_info, "world_size"));
    return (struct job_place){rank >= 0 ? rank : UNKNOWN, world_size > 0 ? world_size : UNKNOWN};
}

struct job_place kineto_find_place(struct bytes excerpt)
{
    static const char key[] = "\"distributedInfo\":";
    const char *found = bytes_find(excerpt, key);
    const size_t offset = found ? (size_t)(found - excerpt.data) + strlen(key) : excerpt.size;
    return place_in(json_container(bytes_after(excerpt, offset)));
}

/* The number after the first `key`, times 10^shift; or UNKNOWN. */
static int64_t first_number(struct bytes head, const char *key, int32_t shift)
{
    struct bytes rest = bytes_trim(bytes_after(head, bytes_before(head, key).size + strlen(key)));
    rest = bytes_trim(bytes_before(bytes_take_until(&rest, ','), "}"));
    int64_t number = 0;
    return parse_scaled(rest, shift, &number) ? number : UNKNOWN;
}

void kineto_find_capture(struct arena *arena, struct source *source, struct capture *capture)
{
    (void)arena;
    /* A lower "pid" is the number of a device. */
    enum { LOWEST_PROCESS = 64 };
    const struct bytes head = source_head(source);
    /* Only the profiler's own file is sure to be on the wall clock, and it states its schema first. */
    if (bytes_find(bytes_before(head, "\"traceEvents\""), "\"schemaVersion\"")) {
        const int64_t base = first_number(head, "\"baseTimeNanoseconds\":", 0);
        const int64_t time = first_number(head, "\"ts\":", 3);
        const int64_t process = first_number(head, "\"pid\":", 0);
        capture->start_ns = time >= 0 ? saturating_add(time, max_i64(base, 0)) : UNKNOWN;
        capture->process = process >= LOWEST_PROCESS ? process : UNKNOWN;
    }
}

static void take_log(struct kineto *kineto, struct json_value lines)
{
    if (bytes_find(lines.text, "Exceeded max GPU buffer")) {
        builder_warn(kineto->builder, WARNING_PROFILER_BUFFER_FULL,
                     "the profiler's GPU buffer filled up, so later kernels are missing; record fewer steps");
    }
}

void kineto_take_key(struct kineto *kineto, struct bytes key, struct json *json)
{
    struct trace_facts *facts = builder_facts(kineto->builder);
    if (bytes_is(key, "schemaVersion")) {
        kineto->proven = true;
    } else if (bytes_is(key, "deviceProperties")) {
        take_devices(kineto, json_take(json));
    } else if (bytes_is(key, "distributedInfo")) {
        const struct json_value info = json_take(json);
        const struct job_place place = place_in(info);
        kineto_take_groups(kineto, info);
        facts->rank = place.rank;
        facts->world_size = place.world_size;
    } else if (bytes_is(key, "baseTimeNanoseconds")) {
        facts->clock_base_ns = json_integer(json_take(json));
    } else if (bytes_is(key, "host_name")) {
        facts->host = builder_string(kineto->builder, json_text(json_take(json), &kineto->text));
    } else if (bytes_is(key, "WARNING") || bytes_is(key, "ERROR")) {
        take_log(kineto, json_take(json));
    }
    for (size_t i = 0; i < COUNT_OF(option_keys); i++) {
        if (bytes_is(key, option_keys[i].key) && json_integer(json_take(json)) > 0) {
            kineto->options |= option_keys[i].option;
        }
    }
}

void kineto_copy_facts(struct kineto *kineto, const struct kineto *file)
{
    kineto->proven = kineto->proven || file->proven;
    kineto->options |= file->options;
    kineto->devices = file->devices;
    kineto->device_numbers = file->device_numbers;
}

const struct kineto_device *kineto_device(const struct kineto *kineto, int64_t number)
{
    /* ROCm's numbers need not match the list, and a host's devices are alike. */
    const uint32_t index = map_get(&kineto->device_numbers, (uint64_t)number);
    return kineto->devices.count == 0 ? NULL : &kineto->devices.items[index == NO_INDEX ? 0 : index];
}

void kineto_finish_facts(struct kineto *kineto, const struct chrome_tracks *tracks)
{
    struct builder *builder = kineto->builder;
    const struct chrome_device *devices = NULL;
    const size_t count = chrome_tracks_devices(tracks, &devices);
    for (size_t i = 0; i < count; i++) {
        const struct kineto_device *listed = kineto_device(kineto, devices[i].number);
        if (listed) {
            builder_name_device(builder, devices[i].device, builder_string(builder, bytes_of(listed->name)));
            *builder_device_properties(builder, devices[i].device) = listed->properties;
        }
    }
    struct trace_facts *facts = builder_facts(builder);
    if (kineto->proven) {
        facts->format = "kineto";
        facts->options_known = true;
        facts->options = kineto->options;
    }
}
