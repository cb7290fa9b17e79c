/* Reports a database whose schema is not understood, so that it is not mistaken for an empty recording. */
#ifndef KERNAV_FORMATS_GPU_SCHEMA_H
#define KERNAV_FORMATS_GPU_SCHEMA_H

#include "store/builder.h"
#include "wire/database.h"

struct schema_facts {
    const char *name;         /* "rocpd database" */
    int64_t newest_version;   /* the last major version that the reader knows */
    int64_t version;          /* the major version that the file states, or UNKNOWN */
    const char *unread_table; /* one whose events the reader could not read, or NULL */
};

/* The major version in the row of a metadata table whose column `key` holds `tag`; or UNKNOWN. */
int64_t schema_version(struct database *database, struct arena *scratch, const char *table, const char *key,
                       const char *tag);

static inline bool schema_is_understood(const struct schema_facts *schema)
{
    return schema->version <= schema->newest_version && !schema->unread_table;
}

/* Call it after reading. It warns of a newer version and of an unread table, and fails the job where either
 * left nothing to show. */
void schema_report(struct builder *builder, struct arena *scratch, const struct schema_facts *schema);

#endif
