/* The layout of the file that `kernav export` writes, which its writer and its reader both follow.
 *
 * It is Chrome JSON in PyTorch's style. What that cannot say is in arrays of records beside
 * "traceEvents", and in a record under each event's "kernav" key; other viewers ignore both.
 * Records refer to earlier ones by their "id", and leave out whatever is unknown. */
#ifndef KERNAV_FORMATS_EXPORT_SCHEMA_H
#define KERNAV_FORMATS_EXPORT_SCHEMA_H

#include "store/builder.h"
#include "store/trace.h"

#define EXPORT_HEADER_KEY "kernavExport"
#define EXPORT_EVENT_KEY "kernav"

/* A file states the lowest version that can read it correctly. A job needs version 2, because a reader of version 1
 * would merge its ranks into one. */
enum { EXPORT_VERSION_OF_ONE_RANK = 1, EXPORT_VERSION = 2 };

enum record_type {
    RECORD_FACTS,
    RECORD_WARNING,
    RECORD_RANK,
    RECORD_DEVICE,
    RECORD_GROUP,
    RECORD_TRACK,
    RECORD_COUNTER,
    RECORD_MODULE,
    RECORD_OP,
    RECORD_DETAIL,
    RECORD_TOTAL,
    RECORD_POOL,
    RECORD_SITE,
    RECORD_BLOCK,
    RECORD_SEGMENT,
    RECORD_MEMORY_EVENT,
    RECORD_SLICE,
    RECORD_SAMPLE,
    RECORD_FLOW,
    RECORD_WAIT,
    RECORD_TYPE_COUNT,
};

/* The C type of a member, and how it is written. */
enum field_type {
    FIELD_INTEGER,   /* int64_t */
    FIELD_SMALL,     /* uint32_t */
    FIELD_ADDRESS,   /* uint64_t, as hexadecimal text */
    FIELD_REAL,      /* double */
    FIELD_FLOAT,     /* float */
    FIELD_FLAG,      /* bool */
    FIELD_BIT,       /* the bit `mask` of a uint32_t */
    FIELD_STRING,    /* string_id */
    FIELD_TEXT,      /* const char * */
    FIELD_CHOICE,    /* an enum, by its name among `choices` */
    FIELD_REFERENCE, /* uint32_t: a record of the type `target`, or NO_INDEX */
};

struct field {
    const char *key;
    enum field_type type;
    size_t offset;
    uint32_t mask; /* but for FIELD_BIT, the bit of a detail's `known` that says whether the member is there */
    enum record_type target;
    const char *const *choices; /* ends in NULL */
};

struct record_schema {
    const char *key;            /* of its top-level array; NULL for the records of events */
    const struct field *fields; /* a NULL key ends them */
};

extern const struct record_schema export_schemas[RECORD_TYPE_COUNT];

/* Most records are the store's own structs, of which a schema names some members. Those below are the others. */

/* A module's bytes are under "proto" in base64, in as many records as it takes. */
struct export_module {
    string_id name;
    string_id program;
    bool continues;
};

struct export_memory {
    uint32_t pool;
    struct memory_block block;
    struct memory_segment segment;
    struct memory_input event;
    bool has_state;
    struct allocator_state state;
};

/* The name, times and arguments are the event's own, and its counters are under "metrics".
 * It has an id only when a slice, a flow or a wait refers to it. */
struct export_slice {
    struct slice_input input;
    int64_t launch; /* ids of slices */
    int64_t owner;
    int64_t total_ps;
    int64_t self_ps;
};

struct export_sample {
    uint32_t counter;
};

struct export_wait {
    int64_t call; /* ids of slices */
    int64_t record;
    int64_t stream;
    int64_t awaited_stream;
};

#endif
