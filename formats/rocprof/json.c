#include "formats/rocprof/json.h"

#include "base/job.h"
#include "base/tokens.h"
#include "formats/rocprof/json_process.h"

#include <inttypes.h>

enum { AGENT_GPU = 2 };

/* The tables that records refer to. rocprofv3 writes them first, but a tool that sorts keys does not. */
enum table { TABLE_METADATA = 1, TABLE_AGENTS = 2, TABLE_STRINGS = 4, TABLE_SYMBOLS = 8, ALL_TABLES = 15 };

bool rocprof_json_starts_with(struct bytes head, const char *key)
{
    const struct json_value document = json_container(head);
    struct bytes rest = bytes_trim(bytes_after(document.text, 1));
    return document.type == JSON_OBJECT && bytes_take_prefix(&rest, "\"") && bytes_take_prefix(&rest, key) &&
           bytes_starts_with(rest, "\"");
}

static enum format_match detect_json(struct bytes head)
{
    return rocprof_json_starts_with(head, "rocprofiler-sdk-tool") ? MATCH_CERTAIN : MATCH_NONE;
}

static struct bytes keep(struct process *process, struct bytes text)
{
    return (struct bytes){arena_copy(process->arena, text), text.size};
}

static void add_name(struct process *process, struct map *map, uint64_t key, struct json_value name)
{
    map_put(map, key, (uint32_t)process->names.count);
    VECTOR_PUSH(process->arena, &process->names, keep(process, json_text(name, &process->text)));
}

static void read_metadata(struct process *process)
{
    const struct json_value metadata = json_take(process->json);
    process->pid = integer_in(metadata, "pid");
    process->host = builder_string(process->run->builder,
                                   json_text(json_find(json_find(metadata, "node"), "hostname"), &process->text));
}

static void add_agent(struct process *process, struct json_value agent, size_t index)
{
    (void)index;
    VECTOR_PUSH(process->arena, &process->agents, keep(process, agent.text));
}

static void add_symbol(struct process *process, struct json_value symbol, size_t index)
{
    (void)index;
    struct json_value name = json_find(symbol, "formatted_kernel_name");
    name = name.text.size > 0 ? name : json_find(symbol, "kernel_name");
    map_put(&process->symbol_by_id, (uint64_t)integer_in(symbol, "kernel_id"), (uint32_t)process->symbols.count);
    const struct symbol entry = {
        .name = keep(process, json_text(name, &process->text)),
        .registers = rocprof_registers(integer_in(symbol, "arch_vgpr_count"), integer_in(symbol, "accum_vgpr_count")),
    };
    VECTOR_PUSH(process->arena, &process->symbols, entry);
}

static void add_counter_name(struct process *process, struct json_value counter, size_t index)
{
    (void)index;
    map_put(&process->counter_names, (uint64_t)handle_of(json_find(counter, "id")),
            work_args_name(process->run->args, json_text(json_find(counter, "name"), &process->text)));
}

static void add_operations(struct process *process, struct json_value kind, size_t index)
{
    struct json_member name;
    struct json_cursor cursor = json_walk(json_find(kind, "operations"));
    for (uint32_t operation = 0; json_walk_next(&cursor, &name); operation++) {
        add_name(process, &process->name_by_operation, map_pair((uint32_t)index, operation), name.value);
    }
}

static void add_marker_text(struct process *process, struct json_value marker, size_t index)
{
    (void)index;
    add_name(process, &process->name_by_marker, (uint64_t)integer_in(marker, "key"), json_find(marker, "value"));
}

static void read_list(struct process *process, void (*add)(struct process *, struct json_value, size_t))
{
    if (json_enter(process->json, JSON_ARRAY)) {
        for (size_t index = 0; json_next_item(process->json); index++) {
            job_check_every(index);
            add(process, json_take(process->json), index);
        }
    }
}

static void read_strings(struct process *process)
{
    if (json_enter(process->json, JSON_OBJECT)) {
        for (struct bytes key; json_next_key(process->json, &key);) {
            if (bytes_is(key, "buffer_records")) {
                read_list(process, add_operations);
            } else if (bytes_is(key, "marker_api")) {
                read_list(process, add_marker_text);
            }
        }
    }
}

static void start_process(struct process *process)
{
    struct rocprof_run *run = process->run;
    process->started = true;
    rocprof_start_process(run, process->pid);
    builder_facts(run->builder)->host = process->host;
    for (size_t i = 0; i < process->agents.count; i++) {
        const struct json_value agent = json_container(process->agents.items[i]);
        const int64_t id = handle_of(json_find(agent, "id"));
        if (integer_in(agent, "type") != AGENT_GPU) {
            rocprof_agents_add_host(run->agents, id);
            continue;
        }
        struct rocprof_gpu gpu = rocprof_gpu_from_json(agent);
        gpu.architecture = rocprof_architecture(json_find(agent, "name").text);
        gpu.product = builder_string(run->builder, json_text(json_find(agent, "product_name"), &process->text));
        rocprof_agents_add_gpu(run->agents, id, process->host, integer_in(agent, "gpu_index"), &gpu);
    }
}

static enum record_kind record_kind(struct bytes list)
{
    static const char *const lists[] = {
        [RECORD_COUNTERS] = "counter_collection",  [RECORD_KERNEL] = "kernel_dispatch", [RECORD_COPY] = "memory_copy",
        [RECORD_ALLOCATION] = "memory_allocation", [RECORD_MARKER] = "marker_api",
    };
    for (size_t kind = 0; kind < COUNT_OF(lists); kind++) {
        if (bytes_is(list, lists[kind])) {
            return (enum record_kind)kind;
        }
    }
    return bytes_ends_with(list, "_api") ? RECORD_CALL : RECORD_OTHER;
}

static void read_records(struct process *process)
{
    struct json *json = process->json;
    if (!process->started && process->tables == ALL_TABLES && process->waiting.count == 0) {
        start_process(process);
    }
    if (!json_enter(json, JSON_OBJECT)) {
        return;
    }
    for (struct bytes list; json_next_key(json, &list);) {
        const enum record_kind kind = record_kind(list);
        if (kind == RECORD_OTHER || !json_enter(json, JSON_ARRAY)) {
            continue;
        }
        for (size_t index = 0; json_next_item(json); index++) {
            job_check_every(index);
            const struct json_value record = json_take(json);
            if (record.type == JSON_OBJECT && process->started) {
                rocprof_json_add_record(process, kind, record);
            } else if (record.type == JSON_OBJECT) {
                VECTOR_PUSH(process->arena, &process->waiting,
                            (struct waiting_record){kind, keep(process, record.text)});
            }
        }
    }
}

static void add_waiting_records(struct process *process, bool counters)
{
    for (size_t i = 0; i < process->waiting.count; i++) {
        job_check_every(i);
        const struct waiting_record *record = &process->waiting.items[i];
        if ((record->kind == RECORD_COUNTERS) == counters) {
            rocprof_json_add_record(process, record->kind, json_container(record->text));
        }
    }
}

static void read_process(struct process *process)
{
    for (struct bytes key; json_next_key(process->json, &key);) {
        if (bytes_is(key, "metadata")) {
            process->tables |= TABLE_METADATA;
            read_metadata(process);
        } else if (bytes_is(key, "agents")) {
            process->tables |= TABLE_AGENTS;
            read_list(process, add_agent);
        } else if (bytes_is(key, "strings")) {
            process->tables |= TABLE_STRINGS;
            read_strings(process);
        } else if (bytes_is(key, "kernel_symbols")) {
            process->tables |= TABLE_SYMBOLS;
            read_list(process, add_symbol);
        } else if (bytes_is(key, "counters")) {
            read_list(process, add_counter_name);
        } else if (bytes_is(key, "callback_records") || bytes_is(key, "buffer_records")) {
            read_records(process);
        }
    }
    if (!process->started) {
        start_process(process);
        add_waiting_records(process, true);
        add_waiting_records(process, false);
    }
    if (!process->has_kernels) {
        rocprof_dispatches_add_kernels(process->dispatches);
    }
}

static void read_processes(struct rocprof_run *run, struct json *json)
{
    while (json_next_item(json)) {
        if (!json_enter(json, JSON_OBJECT)) {
            continue;
        }
        struct arena *arena = arena_create(run->arena);
        const struct map empty = {.arena = arena};
        read_process(&(struct process){
            .run = run,
            .json = json,
            .arena = arena,
            .text.arena = arena,
            .pid = UNKNOWN,
            .symbol_by_id = empty,
            .name_by_operation = empty,
            .name_by_marker = empty,
            .counter_names = empty,
            .dispatches = rocprof_dispatches_create(run, arena),
        });
        arena_destroy(arena);
    }
}

void rocprof_json_add(struct rocprof_run *run, struct source *source)
{
    struct json *json = json_open(run->arena, source);
    if (json_enter(json, JSON_OBJECT)) {
        for (struct bytes key; json_next_key(json, &key);) {
            if (bytes_is(key, "rocprofiler-sdk-tool") && json_enter(json, JSON_ARRAY)) {
                read_processes(run, json);
            }
        }
    }
    if (json_state(json) == JSON_SOUND) {
        return;
    }
    run->is_damaged = true;
    const bool cut = json_state(json) == JSON_CUT;
    if (builder_is_empty(run->builder)) {
        job_fail(ERROR_INPUT, "the JSON is %s at byte %" PRId64 ", before its first record; copy or record it again",
                 cut ? "cut short" : "damaged", json_offset(json));
    }
    builder_warn(run->builder, cut ? WARNING_CUT_SHORT : WARNING_DAMAGED,
                 "the JSON is %s at byte %" PRId64 "; the records after that are lost", cut ? "cut short" : "damaged",
                 json_offset(json));
}

static void read_json(const struct reading *reading)
{
    struct rocprof_run *run = rocprof_run_create(reading);
    rocprof_json_add(run, reading->source);
    rocprof_run_finish(run, ROCPROF_V3_ADVICE);
}

const struct format rocprof_json_format = {.name = "rocprof-json", .detect = detect_json, .read = read_json};
