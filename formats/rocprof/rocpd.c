/* Schema 4 moves an event's times to rocpd_timestamp, and its thread, agent, queue and stream to rocpd_track.
 * A missing column has no value, so each is looked for in its own row first, and then there. */
#include "base/job.h"
#include "base/map.h"
#include "base/vector.h"
#include "formats/gpu/damage.h"
#include "formats/gpu/schema.h"
#include "formats/rocprof/databases.h"
#include "formats/rocprof/dispatches.h"
#include "wire/json.h"

enum { NEWEST_SCHEMA = 4 };

static const char dispatch_table[] = "rocpd_kernel_dispatch";

/* Every table of events starts with these. */
enum { START, START_ID, END, END_ID, EVENT, TRACK, FIRST_OWN };
#define EVENT_COLUMNS "start", "start_id", "end", "end_id", "event_id", "track_id"

enum { WORK_QUEUE = FIRST_OWN, WORK_STREAM, WORK_AGENT, WORK_NAME, WORK_OWN };
enum { KERNEL_SHARED = WORK_OWN, KERNEL_GRID, KERNEL_BLOCK = KERNEL_GRID + 3 };
static const char *const kernel_columns[] = {
    EVENT_COLUMNS, "queue_id",    "stream_id",   "agent_id",         "kernel_id",        "group_segment_size",
    "grid_size_x", "grid_size_y", "grid_size_z", "workgroup_size_x", "workgroup_size_y", "workgroup_size_z",
};

enum { COPY_SOURCE = WORK_OWN, COPY_SIZE };
static const char *const copy_columns[] = {EVENT_COLUMNS, "queue_id",     "stream_id", "dst_agent_id",
                                           "name_id",     "src_agent_id", "size"};

enum { REGION_NAME = FIRST_OWN, REGION_THREAD };
static const char *const region_columns[] = {EVENT_COLUMNS, "name_id", "tid"};

enum { MEMORY_TYPE = FIRST_OWN, MEMORY_LEVEL_NAME, MEMORY_AGENT, MEMORY_ADDRESS, MEMORY_SIZE };
static const char *const memory_columns[] = {EVENT_COLUMNS, "type", "level", "agent_id", "address", "size"};

enum { AGENT_ID, AGENT_NODE, AGENT_TYPE, AGENT_NUMBER, AGENT_ARCHITECTURE, AGENT_PRODUCT, AGENT_DETAILS };
static const char *const agent_columns[] = {"id", "nid", "type", "type_index", "name", "product_name", "extdata"};

enum { SYMBOL_NAME, SYMBOL_MANGLED_NAME, SYMBOL_REGISTERS, SYMBOL_ACCUMULATORS };
static const char *const symbol_columns[] = {"display_name", "kernel_name", "arch_vgpr_count", "accum_vgpr_count"};

enum { EVENT_CATEGORY, EVENT_STACK, EVENT_DETAILS };
static const char *const event_columns[] = {"category_id", "stack_id", "extdata"};

enum { ARGUMENT_ID, ARGUMENT_EVENT, ARGUMENT_NAME, ARGUMENT_VALUE };
static const char *const argument_columns[] = {"id", "event_id", "name", "value"};

enum { VALUE_EVENT, VALUE_COUNTER, VALUE_AMOUNT };
static const char *const value_columns[] = {"event_id", "pmc_id", "value"};

enum { SAMPLE_NAME = FIRST_OWN };
static const char *const sample_columns[] = {"timestamp", "timestamp_id", "end",    "end_id",
                                             "event_id",  "track_id",     "name_id"};

enum { TRACK_NAME, TRACK_THREAD, TRACK_AGENT, TRACK_QUEUE, TRACK_STREAM };
static const char *const track_columns[] = {"name_id", "tid", "agent_id", "queue_id", "stream_id"};

/* The tables of one process, whose names all end in one suffix. */
struct process {
    struct rocprof_run *run;
    struct database *database;
    struct arena *arena;
    const char *suffix;
    struct rocprof_names names;
    struct rocprof_names categories;
    struct schema_facts *schema;
    struct rows *events;
    struct rows *timestamps;
    struct rows *tracks;
    struct rows *threads;
    struct rocprof_dispatches *counters; /* by event */
    struct map call_kinds;               /* by category */
    struct buffer text;
};

bool rocpd_matches(const struct database *database)
{
    for (size_t i = 0; i < database_table_count(database); i++) {
        if (bytes_starts_with(bytes_of(database_table_name(database, i)), "rocpd_")) {
            return true;
        }
    }
    return false;
}

static struct rows *scan(const struct process *process, const char *table, const char *const *columns, size_t count)
{
    return database_scan(process->database, process->arena,
                         arena_format(process->arena, "%s%s", table, process->suffix), columns, count);
}

static struct rows *index_by(const struct process *process, const char *table, const char *key,
                             const char *const *columns, size_t count)
{
    return database_index(process->database, process->arena,
                          arena_format(process->arena, "%s%s", table, process->suffix), key, columns, count);
}

/* `column` is START or END, and the column of its id follows it. */
static int64_t time_of(const struct process *process, const struct rows *rows, size_t column)
{
    const int64_t time = database_integer(rows, column);
    return time == UNKNOWN && database_find(process->timestamps, database_integer(rows, column + 1))
               ? database_integer(process->timestamps, 0)
               : time;
}

/* An id from the row itself, or else from its track. */
static int64_t id_of(const struct process *process, const struct rows *rows, size_t column, size_t track_column)
{
    const int64_t id = database_integer(rows, column);
    return id == UNKNOWN && database_find(process->tracks, database_integer(rows, TRACK))
               ? database_integer(process->tracks, track_column)
               : id;
}

/* A table of events in which no row has a start is laid out in some other way. It is noted, and gives no rows. */
static struct rows *scan_events(const struct process *process, const char *table, const char *const *columns,
                                size_t count)
{
    bool has_rows = false;
    struct rows *rows = scan(process, table, columns, count);
    for (; database_next(rows); has_rows = true) {
        if (time_of(process, rows, START) != UNKNOWN) {
            rows = scan(process, table, columns, count);
            database_expect_finds(rows, 1U << EVENT, process->events);
            database_expect_finds(rows, 1U << START_ID | 1U << END_ID, process->timestamps);
            return rows;
        }
    }
    if (has_rows && !process->schema->unread_table) {
        process->schema->unread_table = table;
    }
    return rows;
}

/* A kernel and the call that launched it have the same stack id. */
static int64_t find_event(struct process *process, int64_t id)
{
    database_find(process->events, id);
    const int64_t stack = database_integer(process->events, EVENT_STACK);
    return stack > 0 ? stack : UNKNOWN;
}

static void read_agents(struct process *process)
{
    struct rocprof_run *run = process->run;
    for (struct rows *rows = scan(process, "rocpd_info_agent", agent_columns, COUNT_OF(agent_columns));
         database_next(rows);) {
        const int64_t id = database_integer(rows, AGENT_ID);
        if (!bytes_is(database_text(rows, AGENT_TYPE), "GPU")) {
            rocprof_agents_add_host(run->agents, id);
            continue;
        }
        struct rocprof_gpu gpu = rocprof_gpu_from_json(json_container(database_text(rows, AGENT_DETAILS)));
        gpu.architecture = rocprof_architecture(database_text(rows, AGENT_ARCHITECTURE));
        gpu.product = builder_string(run->builder, database_text(rows, AGENT_PRODUCT));
        rocprof_agents_add_gpu(run->agents, id, (uint32_t)database_integer(rows, AGENT_NODE),
                               database_integer(rows, AGENT_NUMBER), &gpu);
    }
}

static void read_counters(struct process *process)
{
    struct rows *names = index_by(process, "rocpd_info_pmc", "id", (const char *const[]){"name"}, 1);
    for (struct rows *rows = scan(process, "rocpd_pmc_event", value_columns, COUNT_OF(value_columns));
         database_next(rows);) {
        database_find(names, database_integer(rows, VALUE_COUNTER));
        const struct rocprof_value value = {
            .value = database_real(rows, VALUE_AMOUNT),
            .duration = UNKNOWN,
            .name = work_args_name(process->run->args, database_text(names, 0)),
        };
        rocprof_dispatches_add(process->counters, (uint64_t)database_integer(rows, VALUE_EVENT),
                               &(struct rocprof_dispatch){0}, &value);
    }
}

static struct rocprof_work work_of(struct process *process, const struct rows *rows)
{
    return (struct rocprof_work){
        .start = time_of(process, rows, START),
        .end = time_of(process, rows, END),
        .agent = id_of(process, rows, WORK_AGENT, TRACK_AGENT),
        .queue = id_of(process, rows, WORK_QUEUE, TRACK_QUEUE),
        .stream = id_of(process, rows, WORK_STREAM, TRACK_STREAM),
        .correlation = find_event(process, database_integer(rows, EVENT)),
    };
}

struct symbol {
    string_id name;
    int64_t registers;
};

/* Each is read once, however many kernels have it. */
struct symbols {
    struct rows *rows;
    struct map places;
    VECTOR(struct symbol) known;
};

static struct symbol find_symbol(const struct process *process, struct symbols *symbols, int64_t id)
{
    const uint32_t place = map_get_or_put(&symbols->places, (uint64_t)id, (uint32_t)symbols->known.count);
    if (place == symbols->known.count) {
        struct rows *rows = symbols->rows;
        database_find(rows, id);
        const struct bytes name = database_text(rows, SYMBOL_NAME);
        const struct symbol symbol = {
            builder_string(process->run->builder, name.size > 0 ? name : database_text(rows, SYMBOL_MANGLED_NAME)),
            rocprof_registers(database_integer(rows, SYMBOL_REGISTERS), database_integer(rows, SYMBOL_ACCUMULATORS)),
        };
        VECTOR_PUSH(process->arena, &symbols->known, symbol);
    }
    return symbols->known.items[place];
}

static void read_kernels(struct process *process)
{
    struct symbols symbols = {
        .rows = index_by(process, "rocpd_info_kernel_symbol", "id", symbol_columns, COUNT_OF(symbol_columns)),
        .places = {.arena = process->arena},
    };
    for (struct rows *rows = scan_events(process, dispatch_table, kernel_columns, COUNT_OF(kernel_columns));
         database_next(rows);) {
        struct rocprof_work work = work_of(process, rows);
        const struct symbol symbol = find_symbol(process, &symbols, database_integer(rows, WORK_NAME));
        work.name = symbol.name;
        struct launch launch = {.registers = symbol.registers, .shared_bytes = database_integer(rows, KERNEL_SHARED)};
        for (size_t axis = 0; axis < 3; axis++) {
            launch.grid[axis] = database_integer(rows, KERNEL_GRID + axis);
            launch.block[axis] = database_integer(rows, KERNEL_BLOCK + axis);
        }
        launch_count_blocks(&launch);
        rocprof_dispatches_put_counters(process->counters, (uint64_t)database_integer(rows, EVENT));
        rocprof_add_kernel(process->run, &work, &launch);
    }
}

static void read_copies(struct process *process)
{
    for (struct rows *rows = scan_events(process, "rocpd_memory_copy", copy_columns, COUNT_OF(copy_columns));
         database_next(rows);) {
        struct rocprof_work work = work_of(process, rows);
        work.name = rocprof_name(&process->names, database_integer(rows, WORK_NAME));
        rocprof_add_copy(process->run, &work, database_integer(rows, COPY_SOURCE), database_integer(rows, COPY_SIZE));
    }
}

static enum slice_kind kind_of_category(struct process *process, int64_t id)
{
    uint32_t kind = map_get(&process->call_kinds, (uint64_t)id);
    if (kind == NO_INDEX) {
        const char *category = rocprof_name_text(&process->categories, id).data;
        kind = strcasestr(category, "marker") || strcmp(category, "user") == 0 ? KIND_ANNOTATION
               : strcasestr(category, "api")                                   ? KIND_RUNTIME_CALL
                                                                               : KIND_OTHER;
        map_put(&process->call_kinds, (uint64_t)id, kind);
    }
    return (enum slice_kind)kind;
}

/* Completes a call from its event. A ROCTx region is named after the function; the user's text is the event's. */
static void describe_call(struct process *process, struct rocprof_call *call, int64_t event, int64_t thread)
{
    call->correlation = find_event(process, event);
    call->pid = UNKNOWN;
    database_find(process->threads, thread);
    call->thread = database_integer(process->threads, 0);
    call->kind = kind_of_category(process, database_integer(process->events, EVENT_CATEGORY));
    if (call->kind == KIND_ANNOTATION) {
        const struct json_value message =
            json_find(json_container(database_text(process->events, EVENT_DETAILS)), "message");
        call->name = message.type == JSON_STRING ? json_text(message, &process->text) : call->name;
    }
}

static void read_regions(struct process *process)
{
    /* The arguments of a call have consecutive ids, and an index finds the last of them. */
    struct rows *last_arguments = index_by(process, "rocpd_arg", "event_id", argument_columns, 1);
    struct rows *arguments = index_by(process, "rocpd_arg", "id", argument_columns, COUNT_OF(argument_columns));
    for (struct rows *rows = scan_events(process, "rocpd_region", region_columns, COUNT_OF(region_columns));
         database_next(rows);) {
        enum { ARGUMENT_LIMIT = 64 };
        const int64_t event = database_integer(rows, EVENT);
        database_find(last_arguments, event);
        const int64_t last = database_integer(last_arguments, ARGUMENT_ID);
        int64_t count = 0;
        while (last >= count && count < ARGUMENT_LIMIT && database_find(arguments, last - count) &&
               database_integer(arguments, ARGUMENT_EVENT) == event) {
            count++;
        }
        while (count > 0 && database_find(arguments, last - --count)) {
            builder_arg_text(process->run->builder, database_text(arguments, ARGUMENT_NAME),
                             database_text(arguments, ARGUMENT_VALUE));
        }
        struct rocprof_call call = {
            .start = time_of(process, rows, START),
            .end = time_of(process, rows, END),
            .name = rocprof_name_text(&process->names, database_integer(rows, REGION_NAME)),
        };
        describe_call(process, &call, event, id_of(process, rows, REGION_THREAD, TRACK_THREAD));
        rocprof_add_call(process->run, &call);
    }
}

/* A sample with a value is a point of a counter; a ROCTx mark is a sample without one. */
static void read_samples(struct process *process)
{
    struct rows *values = NULL;
    for (struct rows *rows = scan_events(process, "rocpd_sample", sample_columns, COUNT_OF(sample_columns));
         database_next(rows);) {
        values =
            values ? values : index_by(process, "rocpd_pmc_event", "event_id", value_columns, COUNT_OF(value_columns));
        const int64_t time = time_of(process, rows, START);
        const int64_t event = database_integer(rows, EVENT);
        database_find(process->tracks, database_integer(rows, TRACK));
        const int64_t thread = database_integer(process->tracks, TRACK_THREAD);
        struct rocprof_call call = {
            .start = time,
            .end = time,
            .name = rocprof_name_text(&process->names, id_of(process, rows, SAMPLE_NAME, TRACK_NAME))};
        if (database_find(values, event)) {
            rocprof_add_sample(process->run, call.name, time, database_real(values, VALUE_AMOUNT));
            continue;
        }
        describe_call(process, &call, event, thread);
        if (call.kind == KIND_ANNOTATION) {
            rocprof_add_call(process->run, &call);
        }
    }
}

static void read_allocations(struct process *process)
{
    for (struct rows *rows = scan_events(process, "rocpd_memory_allocate", memory_columns, COUNT_OF(memory_columns));
         database_next(rows);) {
        const struct bytes type = database_text(rows, MEMORY_TYPE);
        const uint64_t address = (uint64_t)database_integer(rows, MEMORY_ADDRESS);
        /* Scratch memory has no address to match its release by. */
        if (bytes_is(database_text(rows, MEMORY_LEVEL_NAME), "SCRATCH")) {
            continue;
        }
        if (bytes_is(type, "ALLOC")) {
            rocprof_add_allocation(process->run, time_of(process, rows, END), address,
                                   id_of(process, rows, MEMORY_AGENT, TRACK_AGENT),
                                   database_integer(rows, MEMORY_SIZE));
        } else if (bytes_is(type, "FREE")) {
            rocprof_add_free(process->run, time_of(process, rows, START), address);
        }
    }
}

static void read_process(struct rocprof_run *run, struct database *database, const char *suffix,
                         struct schema_facts *schema)
{
    struct arena *arena = arena_create(run->arena);
    struct process process = {
        .run = run, .database = database, .arena = arena, .suffix = suffix, .schema = schema, .text.arena = arena};
    process.names = (struct rocprof_names){
        run->builder, index_by(&process, "rocpd_string", "id", (const char *const[]){"string"}, 1), {.arena = arena}};
    process.categories = process.names;
    process.call_kinds.arena = arena;
    if (database_has_table(database, arena_format(arena, "rocpd_info_category%s", suffix))) {
        process.categories.rows = index_by(&process, "rocpd_info_category", "id", (const char *const[]){"name"}, 1);
    }
    process.timestamps = index_by(&process, "rocpd_timestamp", "id", (const char *const[]){"value"}, 1);
    process.tracks = index_by(&process, "rocpd_track", "id", track_columns, COUNT_OF(track_columns));
    process.events = index_by(&process, "rocpd_event", "id", event_columns, COUNT_OF(event_columns));
    process.threads = index_by(&process, "rocpd_info_thread", "id", (const char *const[]){"tid"}, 1);
    process.counters = rocprof_dispatches_create(run, arena);
    struct rows *identity = scan(&process, "rocpd_info_process", (const char *const[]){"pid"}, 1);
    database_next(identity);
    rocprof_start_process(run, database_integer(identity, 0));
    read_agents(&process);
    read_counters(&process);
    read_kernels(&process);
    read_copies(&process);
    read_regions(&process);
    read_samples(&process);
    read_allocations(&process);
    arena_destroy(arena);
}

void rocpd_add(struct rocprof_run *run, struct database *database)
{
    struct schema_facts schema = {"rocpd database", NEWEST_SCHEMA, UNKNOWN};
    bool has_processes = false;
    for (size_t i = 0; i < database_table_count(database); i++) {
        const char *table = database_table_name(database, i);
        if (bytes_starts_with(bytes_of(table), dispatch_table)) {
            read_process(run, database, table + strlen(dispatch_table), &schema);
            has_processes = true;
        } else if (bytes_starts_with(bytes_of(table), "rocpd_metadata")) {
            schema.version = max_i64(schema.version, rocprof_schema_version(database, run->arena, table));
        }
    }
    const bool is_damaged = database_is_damaged(database) || database_is_cut(database);
    if (!has_processes && !is_damaged && schema.version <= NEWEST_SCHEMA) {
        job_fail(ERROR_INPUT, "kernav does not understand this database's schema: it has tables called rocpd_*, but "
                              "neither rocpd_kernel_dispatch nor rocpd_op");
    }
    run->is_damaged |= database_is_damaged(database) || !schema_is_understood(&schema);
    schema_report(run->builder, run->arena, &schema);
}

void rocpd_read(const struct reading *reading, struct database *database)
{
    struct rocprof_run *run = rocprof_run_create(reading);
    rocpd_add(run, database);
    damage_report_database(reading->builder, database);
    rocprof_run_finish(run, ROCPROF_V3_ADVICE);
}
