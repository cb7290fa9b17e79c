/* The names of one plane's stats and events, and the stats that its events share.
 * It lasts as long as the trace, since arguments are decoded through it. */
#ifndef KERNAV_FORMATS_XLA_XPLANE_DICTIONARY_H
#define KERNAV_FORMATS_XLA_XPLANE_DICTIONARY_H

#include "base/map.h"
#include "base/vector.h"
#include "formats/xla/meaning/stats.h"
#include "store/builder.h"

struct stat_name {
    struct bytes name;
    enum stat_key key;
    bool shown; /* as an argument */
};

struct event_metadata {
    string_id name;
    args_id bare_args;      /* those of an event with no stats of its own, once there was one */
    struct bytes long_name; /* empty unless it differs */
    struct bytes stats;     /* XMETADATA_STAT fields */
};

/* From an id to a place. Writers count ids from 1, so nearly all are found without hashing. */
struct id_index {
    struct map all;
    index_vector small;
};

/* NO_INDEX for an id that has no place. */
static inline uint32_t id_index_find(const struct id_index *index, uint64_t id)
{
    return id < index->small.count ? index->small.items[id] : map_get(&index->all, id);
}

struct dictionary {
    struct arena *arena;
    struct strings *texts; /* shared by planes, which repeat one another */
    struct id_index stat_ids;
    VECTOR(struct stat_name) stats;
    struct id_index event_ids;
    VECTOR(struct event_metadata) events;
};

struct dictionary *dictionary_create(struct arena *arena, struct strings *texts);

/* Each takes an entry of the plane's map. Stats come first. */
void dictionary_add_stat(struct dictionary *dictionary, struct bytes entry);
void dictionary_add_event(struct dictionary *dictionary, struct builder *builder, struct bytes entry);

/* Reads an XStat. NULL when it has no name or no value. */
const struct stat_name *dictionary_read_stat(const struct dictionary *dictionary, struct bytes stat,
                                             struct stat_value *value);

/* Sets the stats that are fields with this number. */
void dictionary_read_stats(const struct dictionary *dictionary, struct bytes message, uint32_t number,
                           struct stats *stats);

/* The context is a dictionary, and the raw bytes are an XEvent. */
args_decode dictionary_decode_args;

#endif
