/* Several profilers write SQLite, and only the tables tell which. */
#include "base/job.h"
#include "formats/format.h"
#include "formats/gpu/damage.h"
#include "formats/nsight/systems/database.h"
#include "formats/rocprof/databases.h"

struct schema {
    const char *format;
    bool (*matches)(const struct database *database);
    void (*read)(const struct reading *reading, struct database *database);
};

static const struct schema schemas[] = {
    {"nsys-sqlite", nsys_database_matches, nsys_database_read},
    {"rpd", rpd_matches, rpd_read},
    {"rocpd", rocpd_matches, rocpd_read},
};

static const struct {
    const char *table;
    const char *message;
} refusals[] = {
    {"StringTable", "this is a database of nvprof, which is not read; record with: nsys profile PROGRAM"},
    {"KERN", "this is the working database of rocprof v1; open the .json or .csv beside it"},
    {"HIP", "this is the working database of rocprof v1; open the .json or .csv beside it"},
    {"HSA", "this is the working database of rocprof v1; open the .json or .csv beside it"},
    {"compute_dispatch", "this is an analysis database of ROCprof Compute; open the workload's directory instead"},
};

static _Noreturn void refuse(const struct database *database)
{
    for (size_t i = 0; i < COUNT_OF(refusals); i++) {
        if (database_has_table(database, refusals[i].table)) {
            job_fail(ERROR_INPUT, "%s", refusals[i].message);
        }
    }
    job_fail(ERROR_INPUT, "this SQLite database has none of the tables of Nsight Systems, rocprofv3 or RPD");
}

static enum format_match detect_database(struct bytes head)
{
    return database_detect(head) ? MATCH_CERTAIN : MATCH_NONE;
}

static void read_database(const struct reading *reading)
{
    struct database *database = database_open(reading->scratch, reading->source);
    const struct schema *schema = NULL;
    for (size_t i = 0; i < COUNT_OF(schemas) && !schema; i++) {
        schema = schemas[i].matches(database) ? &schemas[i] : NULL;
    }
    if (schema) {
        builder_facts(reading->builder)->format = schema->format;
        schema->read(reading, database);
    } else {
        damage_report_database(reading->builder, database);
        refuse(database);
    }
}

const struct format sqlite_format = {
    .name = "sqlite",
    .detect = detect_database,
    .read = read_database,
    .find_capture = nsys_database_find_capture,
    .capture_needs_seeking = true,
};
