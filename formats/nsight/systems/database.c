#include "formats/nsight/systems/database.h"

#include "base/tokens.h"
#include "formats/gpu/damage.h"
#include "formats/gpu/schema.h"
#include "formats/nsight/systems/capture.h"

enum { NEWEST_SCHEMA = 3 };

/* Each names the column of a field. */
typedef const char *const column_names[NSYS_FIELD_COUNT];

#define TIME_COLUMNS [NSYS_START] = "start", [NSYS_END] = "end"
#define DEVICE_COLUMNS                                                                                  \
    TIME_COLUMNS, [NSYS_DEVICE] = "deviceId", [NSYS_CONTEXT] = "contextId", [NSYS_STREAM] = "streamId", \
                  [NSYS_CORRELATION] = "correlationId", [NSYS_PROCESS] = "globalPid",                   \
                  [NSYS_GRAPH_NODE] = "graphNodeId"

static column_names gpu_columns = {
    [NSYS_GPU_ID] = "id",
    [NSYS_TEXT] = "name",
    [NSYS_DEVICE] = "cuDevice",
    [NSYS_CORES] = "smCount",
    [NSYS_BYTES] = "totalMemory",
    [NSYS_BANDWIDTH] = "memoryBandwidth",
    [NSYS_COMPUTE_MAJOR] = "computeMajor",
    [NSYS_COMPUTE_MINOR] = "computeMinor",
};

static column_names ordinal_columns = {[NSYS_GPU_ID] = "gpuId", [NSYS_DEVICE] = "cudaId", [NSYS_PROCESS] = "pid"};
static column_names stream_columns = {[NSYS_TEXT] = "name", [NSYS_PROCESS] = "processId", [NSYS_STREAM] = "streamId"};
static column_names thread_columns = {[NSYS_NAME] = "nameId", [NSYS_THREAD] = "globalTid"};

static column_names kernel_columns = {
    DEVICE_COLUMNS,
    [NSYS_NAME] = "demangledName",
    [NSYS_SHORT_NAME] = "shortName",
    [NSYS_GRID_X] = "gridX",
    [NSYS_GRID_Y] = "gridY",
    [NSYS_GRID_Z] = "gridZ",
    [NSYS_BLOCK_X] = "blockX",
    [NSYS_BLOCK_Y] = "blockY",
    [NSYS_BLOCK_Z] = "blockZ",
    [NSYS_CLUSTER_X] = "clusterX",
    [NSYS_CLUSTER_Y] = "clusterY",
    [NSYS_CLUSTER_Z] = "clusterZ",
    [NSYS_REGISTERS] = "registersPerThread",
    [NSYS_STATIC_SHARED] = "staticSharedMemory",
    [NSYS_DYNAMIC_SHARED] = "dynamicSharedMemory",
    [NSYS_LOCAL_MEMORY] = "localMemoryPerThread",
};

static column_names copy_columns = {
    DEVICE_COLUMNS,
    [NSYS_BYTES] = "bytes",
    [NSYS_VARIANT] = "copyKind",
    [NSYS_SOURCE_KIND] = "srcKind",
    [NSYS_MEMORY_KIND] = "dstKind",
    [NSYS_DESTINATION_DEVICE] = "dstDeviceId",
    [NSYS_MIGRATION_CAUSE] = "migrationCause",
};

static column_names fill_columns = {DEVICE_COLUMNS, [NSYS_BYTES] = "bytes", [NSYS_VALUE] = "value"};
static column_names graph_columns = {DEVICE_COLUMNS, [NSYS_GRAPH_ID] = "graphId"};

static column_names synchronization_columns = {DEVICE_COLUMNS, [NSYS_EVENT] = "eventId"};
static column_names event_record_columns = {
    [NSYS_STREAM] = "streamId",
    [NSYS_CORRELATION] = "correlationId",
    [NSYS_PROCESS] = "globalPid",
    [NSYS_EVENT] = "eventId",
};

static column_names runtime_columns = {
    TIME_COLUMNS,
    [NSYS_VARIANT] = "eventClass",
    [NSYS_THREAD] = "globalTid",
    [NSYS_CORRELATION] = "correlationId",
    [NSYS_NAME] = "nameId",
    [NSYS_VALUE] = "returnValue",
};

static column_names call_columns = {TIME_COLUMNS, [NSYS_THREAD] = "globalTid", [NSYS_NAME] = "nameId"};
static column_names mpi_columns = {TIME_COLUMNS, [NSYS_THREAD] = "globalTid", [NSYS_NAME] = "textId"};

static column_names nvtx_columns = {
    TIME_COLUMNS,
    [NSYS_VARIANT] = "eventType",
    [NSYS_TEXT] = "text",
    [NSYS_NAME] = "textId",
    [NSYS_THREAD] = "globalTid",
    [NSYS_END_THREAD] = "endGlobalTid",
    [NSYS_DOMAIN] = "domainId",
    [NSYS_PAYLOAD] = "jsonText",
};

static column_names memory_columns = {
    [NSYS_START] = "start",
    [NSYS_PROCESS] = "globalPid",
    [NSYS_DEVICE] = "deviceId",
    [NSYS_ADDRESS] = "address",
    [NSYS_BYTES] = "bytes",
    [NSYS_MEMORY_KIND] = "memKind",
    [NSYS_VARIANT] = "memoryOperationType",
    [NSYS_TEXT] = "name",
};

static const struct table {
    const char *name;
    const char *const *columns;
    enum nsys_record_type type;
    int32_t variant; /* of all its rows, when it has no such column */
} tables[] = {
    {"TARGET_INFO_GPU", gpu_columns, NSYS_GPU},
    {"TARGET_INFO_CUDA_DEVICE", ordinal_columns, NSYS_ORDINAL},
    {"TARGET_INFO_NVTX_CUDA_STREAM", stream_columns, NSYS_STREAM_NAME},
    {"ThreadNames", thread_columns, NSYS_THREAD_NAME},
    {"CUPTI_ACTIVITY_KIND_KERNEL", kernel_columns, NSYS_KERNEL},
    {"CUPTI_ACTIVITY_KIND_MEMCPY", copy_columns, NSYS_COPY},
    {"CUPTI_ACTIVITY_KIND_MEMSET", fill_columns, NSYS_FILL},
    {"CUPTI_ACTIVITY_KIND_GRAPH_TRACE", graph_columns, NSYS_GRAPH},
    {"CUPTI_ACTIVITY_KIND_SYNCHRONIZATION", synchronization_columns, NSYS_SYNCHRONIZATION},
    {"CUPTI_ACTIVITY_KIND_CUDA_EVENT", event_record_columns, NSYS_EVENT_RECORD},
    {"NVTX_EVENTS", nvtx_columns, NSYS_NVTX},
    {"MPI_P2P_EVENTS", mpi_columns, NSYS_NVTX, NSYS_NVTX_PUSHED_RANGE},
    {"MPI_COLLECTIVES_EVENTS", mpi_columns, NSYS_NVTX, NSYS_NVTX_PUSHED_RANGE},
    {"MPI_START_WAIT_EVENTS", mpi_columns, NSYS_NVTX, NSYS_NVTX_PUSHED_RANGE},
    {"MPI_OTHER_EVENTS", mpi_columns, NSYS_NVTX, NSYS_NVTX_PUSHED_RANGE},
    {"CUDNN_EVENTS", call_columns, NSYS_CALL, NSYS_CALL_CUDNN},
    {"CUBLAS_EVENTS", call_columns, NSYS_CALL, NSYS_CALL_CUBLAS},
    {"CUPTI_ACTIVITY_KIND_OPENACC_DATA", call_columns, NSYS_CALL, NSYS_CALL_OPENACC},
    {"CUPTI_ACTIVITY_KIND_OPENACC_LAUNCH", call_columns, NSYS_CALL, NSYS_CALL_OPENACC},
    {"CUPTI_ACTIVITY_KIND_OPENACC_OTHER", call_columns, NSYS_CALL, NSYS_CALL_OPENACC},
    {"CUPTI_ACTIVITY_KIND_RUNTIME", runtime_columns, NSYS_CALL},
    {"CUPTI_ACTIVITY_KIND_OVERHEAD", call_columns, NSYS_CALL, NSYS_CALL_CUDA_OVERHEAD},
    {"PROFILER_OVERHEAD", call_columns, NSYS_CALL, NSYS_CALL_PROFILER},
    {"OSRT_API", call_columns, NSYS_CALL, NSYS_CALL_SYSTEM},
    {"CUDA_GPU_MEMORY_USAGE_EVENTS", memory_columns, NSYS_MEMORY},
};

bool nsys_database_matches(const struct database *database)
{
    return database_has_table(database, "StringIds");
}

static struct bytes find_string(void *strings, int64_t id)
{
    database_find(strings, id);
    return database_text(strings, 0);
}

/* False when it is a table of events, and has rows of which none has a start. */
static bool read_table(struct nsys_capture *capture, struct database *database, struct arena *scratch,
                       const struct table *table)
{
    const char *columns[NSYS_FIELD_COUNT];
    size_t fields[NSYS_FIELD_COUNT];
    size_t count = 0;
    for (size_t field = 0; field < NSYS_FIELD_COUNT; field++) {
        if (table->columns[field]) {
            columns[count] = table->columns[field];
            fields[count++] = field;
        }
    }
    bool has_rows = false;
    bool has_starts = false;
    struct nsys_record record;
    nsys_record_clear(&record);
    record.values[NSYS_VARIANT] = table->variant;
    for (struct rows *rows = database_scan(database, scratch, table->name, columns, count); database_next(rows);) {
        for (size_t column = 0; column < count; column++) {
            if (fields[column] == NSYS_TEXT) {
                record.text = database_text(rows, column);
            } else if (fields[column] == NSYS_PAYLOAD) {
                record.payload = database_text(rows, column);
            } else {
                record.values[fields[column]] = database_integer(rows, column);
            }
        }
        nsys_capture_add(capture, table->type, &record);
        has_rows = true;
        has_starts |= record.values[NSYS_START] != UNKNOWN;
    }
    return has_starts || !has_rows || !table->columns[NSYS_START];
}

static bool is_read(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        if (strcmp(name, tables[i].name) == 0) {
            return true;
        }
    }
    return false;
}

/* A table with rows that is not read, and has one of these words in its name; or NULL. */
static const char *find_unread_table(struct database *database, struct arena *scratch, const char *const *words)
{
    for (size_t i = 0; i < database_table_count(database); i++) {
        const char *name = database_table_name(database, i);
        if (bytes_holds_any(bytes_of(name), words) && !bytes_starts_with(bytes_of(name), "ENUM_") && !is_read(name) &&
            database_next(database_scan(database, scratch, name, (const char *const[]){"start"}, 1))) {
            return name;
        }
    }
    return NULL;
}

static int64_t find_version(struct database *database, struct arena *scratch)
{
    const char *table = database_has_table(database, "META_DATA_EXPORT") ? "META_DATA_EXPORT" : "EXPORT_META_DATA";
    return schema_version(database, scratch, table, "name", "EXPORT_SCHEMA_VERSION");
}

/* UNKNOWN where the table has no row. */
static int64_t first_integer(struct database *database, struct arena *arena, const char *table, const char *column)
{
    struct rows *rows = database_scan(database, arena, table, (const char *const[]){column}, 1);
    return database_next(rows) ? database_integer(rows, 0) : UNKNOWN;
}

static int64_t session_start(struct database *database, struct arena *arena)
{
    return first_integer(database, arena, "TARGET_INFO_SESSION_START_TIME", "utcEpochNs");
}

void nsys_database_find_capture(struct arena *arena, struct source *source, struct capture *capture)
{
    struct database *database = database_open(arena, source);
    capture->start_ns = session_start(database, arena);
    if (capture->start_ns != UNKNOWN) {
        capture->duration_ns = max_i64(first_integer(database, arena, "ANALYSIS_DETAILS", "duration"), 0);
    }
}

void nsys_database_read(const struct reading *reading, struct database *database)
{
    struct rows *strings =
        database_index(database, reading->scratch, "StringIds", "id", (const char *const[]){"value"}, 1);
    struct nsys_capture *capture =
        nsys_capture_create(reading->builder, reading->scratch, (struct nsys_strings){find_string, strings});
    struct schema_facts schema = {"Nsight Systems export", NEWEST_SCHEMA, find_version(database, reading->scratch)};
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        if (!read_table(capture, database, reading->scratch, &tables[i]) && !schema.unread_table) {
            schema.unread_table = tables[i].name;
        }
    }
    /* Graphics and video are called workloads. */
    if (!schema.unread_table && !nsys_capture_has_kernels(capture)) {
        schema.unread_table = find_unread_table(database, reading->scratch, ANY_OF("KERNEL", "_WORKLOAD"));
    }
    nsys_capture_finish(capture, !database_is_damaged(database) && schema_is_understood(&schema));
    damage_report_database(reading->builder, database);
    if (!schema.unread_table && builder_is_empty(reading->builder)) {
        schema.unread_table =
            find_unread_table(database, reading->scratch, ANY_OF("CUPTI_", "_API", "_EVENTS", "_METRICS"));
    }
    schema_report(reading->builder, reading->scratch, &schema);
    builder_facts(reading->builder)->clock_base_ns = session_start(database, reading->scratch);
}
