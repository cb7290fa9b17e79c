#include "base/tokens.h"
#include "base/vector.h"
#include "formats/gpu/damage.h"
#include "formats/rocprof/databases.h"

#include <inttypes.h>

enum { NEWEST_SCHEMA = 3 };

/* Only a tracer that is built on rocprofiler-sdk records this call of its own. */
static const char sdk_callback[] = "RocprofDataSource::buffer_callback";

enum { CALL_ID, CALL_PID, CALL_THREAD, CALL_START, CALL_END, CALL_NAME, CALL_ARGUMENTS };
static const char *const call_columns[] = {"id", "pid", "tid", "start", "end", "apiName_id", "args_id"};

enum { OP_ID, OP_GPU, OP_QUEUE, OP_START, OP_END, OP_TYPE, OP_DESCRIPTION };
static const char *const op_columns[] = {"id", "gpuId", "queueId", "start", "end", "opType_id", "description_id"};

enum { LAUNCH_GRID = 0, LAUNCH_BLOCK = 3, LAUNCH_SHARED = 6 };
static const char *const launch_columns[] = {"gridX",      "gridY",      "gridZ",           "workgroupX",
                                             "workgroupY", "workgroupZ", "groupSegmentSize"};

enum { MONITOR_DEVICE_TYPE, MONITOR_DEVICE, MONITOR_TYPE, MONITOR_START, MONITOR_VALUE };
static const char *const monitor_columns[] = {"deviceType", "deviceId", "monitorType", "start", "value"};

struct rpd {
    struct rocprof_run *run;
    struct database *database;
    struct arena *arena;
    struct rocprof_names names;
    struct schema_facts schema;
    bool grids_count_items; /* all of them, as the SDK gives the dispatch's grid and not the call's */
    struct rows *arguments;
    struct rows *links;
    struct rows *calls;
    struct rows *launches;
    struct rows *copies;
};

bool rpd_matches(const struct database *database)
{
    return database_has_table(database, "rocpd_op");
}

static bool is_the_tracers_own(struct bytes name)
{
    return bytes_ends_with(name, "Table::writeRows") ||
           bytes_is_any(name, ANY_OF("hcc_activity_callback", "rpdflush", sdk_callback));
}

static void read_calls(struct rpd *rpd)
{
    struct rows *rows = database_scan(rpd->database, rpd->arena, "rocpd_api", call_columns, COUNT_OF(call_columns));
    while (database_next(rows)) {
        struct rocprof_call call = {
            .start = database_integer(rows, CALL_START),
            .end = database_integer(rows, CALL_END),
            .pid = database_integer(rows, CALL_PID),
            .thread = database_integer(rows, CALL_THREAD),
            .correlation = database_integer(rows, CALL_ID),
            .name = rocprof_name_text(&rpd->names, database_integer(rows, CALL_NAME)),
            .kind = KIND_RUNTIME_CALL,
        };
        database_find(rpd->arguments, database_integer(rows, CALL_ARGUMENTS));
        const struct bytes arguments = database_text(rpd->arguments, 0);
        if (bytes_is(call.name, "UserMarker")) {
            call.kind = KIND_ANNOTATION;
            call.name = arguments;
        } else if (arguments.size > 0) {
            builder_arg_text(rpd->run->builder, BYTES("arguments"), arguments);
        }
        if (is_the_tracers_own(call.name)) {
            call.kind = KIND_OTHER;
            call.flags = SLICE_BOOKKEEPING;
            rpd->grids_count_items |= bytes_is(call.name, sdk_callback);
        }
        rocprof_add_call(rpd->run, &call);
    }
}

static struct launch find_launch(struct rpd *rpd, int64_t call)
{
    struct launch launch = LAUNCH_UNKNOWN;
    if (!database_find(rpd->launches, call)) {
        return launch;
    }
    for (size_t axis = 0; axis < 3; axis++) {
        launch.grid[axis] = database_integer(rpd->launches, LAUNCH_GRID + axis);
        launch.block[axis] = database_integer(rpd->launches, LAUNCH_BLOCK + axis);
    }
    launch.shared_bytes = database_integer(rpd->launches, LAUNCH_SHARED);
    database_find(rpd->calls, call);
    const struct bytes function = rocprof_name_text(&rpd->names, database_integer(rpd->calls, 0));
    if (rpd->grids_count_items || launch_call_counts_items(function)) {
        launch_count_blocks(&launch);
    }
    return launch;
}

/* The tracer names an op's type as its source does: roctracer, rocprofiler-sdk or CUPTI. */
static void add_operation(struct rpd *rpd, struct rocprof_work *work, int64_t description)
{
    struct rocprof_run *run = rpd->run;
    const struct bytes type = builder_bytes(run->builder, work->name);
    if (bytes_is_any(type, ANY_OF("KernelExecution", "Task", "Kernel", "ConcurrentKernel"))) {
        work->name = rocprof_name(&rpd->names, description);
        work->flags = bytes_is(type, "Task") ? SLICE_FROM_GRAPH : 0;
        const struct launch launch = find_launch(rpd, work->correlation);
        rocprof_add_kernel(run, work, &launch);
        return;
    }
    if (rocprof_operation_kind(type) == KIND_OTHER) {
        run->is_damaged = true;
        builder_warn(run->builder, WARNING_UNKNOWN_DEVICE,
                     "kernav does not understand GPU operations of the type \"%.60s\"; they are drawn, but not counted",
                     type.data);
    }
    database_find(rpd->copies, work->correlation);
    rocprof_add_operation(run, work, database_integer(rpd->copies, 0));
}

static void read_operations(struct rpd *rpd)
{
    bool has_rows = false;
    bool has_starts = false;
    struct rows *rows = database_scan(rpd->database, rpd->arena, "rocpd_op", op_columns, COUNT_OF(op_columns));
    while (database_next(rows)) {
        database_find(rpd->links, database_integer(rows, OP_ID));
        struct rocprof_work work = {
            .start = database_integer(rows, OP_START),
            .end = database_integer(rows, OP_END),
            .agent = database_integer(rows, OP_GPU),
            .queue = database_integer(rows, OP_QUEUE),
            .stream = UNKNOWN,
            .correlation = database_integer(rpd->links, 0),
            .name = rocprof_name(&rpd->names, database_integer(rows, OP_TYPE)),
        };
        has_rows = true;
        has_starts |= work.start != UNKNOWN;
        add_operation(rpd, &work, database_integer(rows, OP_DESCRIPTION));
    }
    rpd->schema.unread_table = has_rows && !has_starts ? "rocpd_op" : NULL;
}

/* The monitor numbers GPUs differently from the tracer, so its values are not put under a device. */
static void read_monitor(struct rpd *rpd)
{
    struct buffer name = {.arena = rpd->arena};
    struct rows *rows =
        database_scan(rpd->database, rpd->arena, "rocpd_monitor", monitor_columns, COUNT_OF(monitor_columns));
    while (database_next(rows)) {
        name.size = 0;
        buffer_append(&name, database_text(rows, MONITOR_DEVICE_TYPE));
        buffer_format(&name, " %" PRId64 " ", max_i64(database_integer(rows, MONITOR_DEVICE), 0));
        buffer_append(&name, database_text(rows, MONITOR_TYPE));
        rocprof_add_sample(rpd->run, buffer_bytes(&name), database_integer(rows, MONITOR_START),
                           database_real(rows, MONITOR_VALUE));
    }
}

static struct rows *index_one(const struct rpd *rpd, const char *table, const char *key, const char *column)
{
    return database_index(rpd->database, rpd->arena, table, key, &column, 1);
}

void rpd_read(const struct reading *reading, struct database *database)
{
    struct rpd rpd = {.run = rocprof_run_create(reading), .database = database, .arena = reading->scratch};
    rpd.names =
        (struct rocprof_names){reading->builder, index_one(&rpd, "rocpd_string", "id", "string"), {.arena = rpd.arena}};
    rpd.schema = (struct schema_facts){"RPD database", NEWEST_SCHEMA,
                                       rocprof_schema_version(database, rpd.arena, "rocpd_metadata")};
    /* From schema 3 on, arguments have a table and ids of their own. */
    rpd.arguments = index_one(&rpd, database_has_table(database, "rocpd_ustring") ? "rocpd_ustring" : "rocpd_string",
                              "id", "string");
    rpd.links = index_one(&rpd, "rocpd_api_ops", "op_id", "api_id");
    rpd.calls = index_one(&rpd, "rocpd_api", "id", "apiName_id");
    rpd.copies = index_one(&rpd, "rocpd_copyapi", "api_ptr_id", "size");
    rpd.launches =
        database_index(database, rpd.arena, "rocpd_kernelapi", "api_ptr_id", launch_columns, COUNT_OF(launch_columns));
    rocprof_start_process(rpd.run, UNKNOWN);
    read_calls(&rpd);
    read_operations(&rpd);
    read_monitor(&rpd);
    rpd.run->is_damaged |= database_is_damaged(database) || !schema_is_understood(&rpd.schema);
    damage_report_database(reading->builder, database);
    schema_report(reading->builder, reading->scratch, &rpd.schema);
    rocprof_run_finish(rpd.run, "record with: runTracer.sh -o TRACE.rpd PROGRAM");
}
