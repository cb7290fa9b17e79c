/* AMD's two SQLite formats. Both call their tables rocpd_*, and are otherwise unrelated. */
#ifndef KERNAV_FORMATS_ROCPROF_DATABASES_H
#define KERNAV_FORMATS_ROCPROF_DATABASES_H

#include "base/map.h"
#include "formats/gpu/schema.h"
#include "formats/rocprof/run.h"
#include "wire/database.h"

/* What rocprofv3 writes. rocpd_add puts one file's processes into a run of several files. */
bool rocpd_matches(const struct database *database);
void rocpd_read(const struct reading *reading, struct database *database);
void rocpd_add(struct rocprof_run *run, struct database *database);

/* What rocmProfileData's tracer writes. */
bool rpd_matches(const struct database *database);
void rpd_read(const struct reading *reading, struct database *database);

static inline int64_t rocprof_schema_version(struct database *database, struct arena *scratch, const char *table)
{
    return schema_version(database, scratch, table, "tag", "schema_version");
}

/* The names in the first column of an index, each looked up once. */
struct rocprof_names {
    struct builder *builder;
    struct rows *rows;
    struct map known;
};

static inline string_id rocprof_name(struct rocprof_names *names, int64_t id)
{
    string_id name = map_get(&names->known, (uint64_t)id);
    if (name == NO_INDEX) {
        database_find(names->rows, id);
        name = builder_string(names->builder, database_text(names->rows, 0));
        map_put(&names->known, (uint64_t)id, name);
    }
    return name;
}

static inline struct bytes rocprof_name_text(struct rocprof_names *names, int64_t id)
{
    return builder_bytes(names->builder, rocprof_name(names, id));
}

#endif
