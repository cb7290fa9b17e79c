/* The state of one export, whose layout is in formats/export/schema.h. Private to src/output. */
#ifndef KERNAV_OUTPUT_EXPORT_EXPORTER_H
#define KERNAV_OUTPUT_EXPORT_EXPORTER_H

#include "formats/export/schema.h"
#include "output/writer.h"

enum slice_mark { MARK_KEPT = 1, MARK_REFERRED_TO = 2 };

struct exporter {
    struct arena *arena;
    const struct scope *scope;
    const struct trace *trace;
    struct sink sink;
    struct buffer *out;
    size_t item_count;             /* in the open array */
    bool is_whole;                 /* nothing is filtered out */
    bool has_several_ranks;        /* among those that are kept */
    struct time_range window;      /* of the counters and memory events that are kept */
    uint8_t *marks;                /* enum slice_mark, for each slice */
    bool *used[RECORD_TYPE_COUNT]; /* of tracks, details, ops and modules */
};

static inline bool exporter_keeps(const struct exporter *exporter, slice_id slice)
{
    return slice != NO_INDEX && (exporter->marks[slice] & MARK_KEPT);
}

/* Top-level arrays, with an item on each line. */
void exporter_open_array(struct exporter *exporter, const char *key);
void exporter_start_item(struct exporter *exporter);
void exporter_close_array(struct exporter *exporter);

/* Leaves the object open, for further members. `id` may be NO_INDEX. */
void exporter_open_record(struct exporter *exporter, enum record_type type, uint32_t id, const void *members);

/* A whole record, as an item of the open array. */
void exporter_add_record(struct exporter *exporter, enum record_type type, uint32_t id, const void *members);

/* The comma, if one is needed, and the key of the open object's next member. */
void exporter_add_key(struct exporter *exporter, struct bytes key);

void exporter_write_definitions(struct exporter *exporter);
void exporter_write_memory(struct exporter *exporter);
void exporter_write_events(struct exporter *exporter);

#endif
