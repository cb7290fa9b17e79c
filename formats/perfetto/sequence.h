/* The state of one packet sequence: the interned entries and the defaults that a writer's later packets refer to. */
#ifndef KERNAV_FORMATS_PERFETTO_SEQUENCE_H
#define KERNAV_FORMATS_PERFETTO_SEQUENCE_H

#include "base/map.h"
#include "base/strings.h"
#include "formats/perfetto/clocks.h"

/* Those from TABLE_LOCATIONS on keep their whole entry, the others only its text. */
enum interned_table {
    TABLE_CATEGORIES,
    TABLE_EVENT_NAMES,
    TABLE_ANNOTATION_NAMES,
    TABLE_ANNOTATION_TEXTS,
    TABLE_LAUNCH_ARGUMENTS,
    TABLE_LOCATIONS,
    TABLE_GPU_SPECIFICATIONS,
    TABLE_KERNELS,
    TABLE_GPU_COUNTERS,
    TABLE_COUNT,
};

struct sequence {
    struct clock_scope scope;
    struct strings *texts; /* shared by all sequences */
    bool valid;
    struct map tables[TABLE_COUNT];
    uint32_t default_clock;      /* 0 is none */
    struct bytes event_defaults; /* a TrackEventDefaults, numbered like a TrackEvent */
    uint32_t default_track;      /* or NO_INDEX */
    uint32_t thread_track;       /* from an old thread descriptor, or NO_INDEX */
    int64_t legacy_microseconds;
};

struct sequence *sequence_create(struct arena *arena, struct strings *texts, struct clock_scope scope);
void sequence_clear(struct sequence *sequence);
void sequence_intern(struct sequence *sequence, struct bytes interned_data);

/* Empty for an id that is not known. The bytes last as long as `texts`. */
struct bytes sequence_find(const struct sequence *sequence, enum interned_table table, uint64_t id);

/* The same as an id in `texts`, which is 0 for the empty text. */
string_id sequence_find_id(const struct sequence *sequence, enum interned_table table, uint64_t id);

#endif
