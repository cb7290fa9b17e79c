#include "formats/gpu/schema.h"

#include "base/job.h"
#include "base/tokens.h"

#include <inttypes.h>

int64_t schema_version(struct database *database, struct arena *scratch, const char *table, const char *key,
                       const char *tag)
{
    for (struct rows *rows = database_scan(database, scratch, table, (const char *const[]){key, "value"}, 2);
         database_next(rows);) {
        if (bytes_is(database_text(rows, 0), tag)) {
            return bytes_first_number(database_text(rows, 1));
        }
    }
    return UNKNOWN;
}

void schema_report(struct builder *builder, struct arena *scratch, const struct schema_facts *schema)
{
    if (schema_is_understood(schema)) {
        return;
    }
    const bool is_newer = schema->version > schema->newest_version;
    const char *version =
        is_newer
            ? arena_format(scratch, "this %s has schema version %" PRId64 ", and kernav knows those up to %" PRId64,
                           schema->name, schema->version, schema->newest_version)
            : arena_format(scratch, "kernav does not understand all of this %s's schema", schema->name);
    const char *problem = schema->unread_table ? arena_format(scratch, "%s: the events of its table %.80s are not read",
                                                              version, schema->unread_table)
                                               : version;
    if (builder_is_empty(builder)) {
        job_fail(ERROR_INPUT, "%s; try a newer kernav, or the profiler's own viewer", problem);
    }
    if (schema->unread_table) {
        builder_warn(builder, WARNING_UNKNOWN_DEVICE, "%s, and are missing from every total", problem);
    } else {
        builder_warn(builder, WARNING_UNKNOWN_VERSION, "%s; check its figures with the profiler's own tools", problem);
    }
}
