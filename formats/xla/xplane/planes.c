#include "formats/xla/xplane/planes.h"

#include "formats/xla/xplane/dictionary.h"
#include "formats/xla/xplane/schema.h"

#include <inttypes.h>

/* The stats of some event metadata that mean something, decoded once. */
struct shared_stat {
    enum stat_key key;
    struct stat_value value;
};

struct plane_reader {
    struct xspace *space;
    struct arena *arena;
    struct dictionary *dictionary;
    uint32_t decoder;
    VECTOR(struct shared_stat) shared;
    index_vector first_shared; /* for each event metadata, and one past the last */
    struct buffer args;
    struct stats stats;
};

struct line_header {
    uint64_t row;
    int64_t timestamp_ns;
    struct region name;
};

static void warn_of_damage(struct xspace *space, int64_t offset)
{
    builder_warn(space->builder, WARNING_DAMAGED,
                 "the profile is damaged at byte %" PRId64 "; events there were left out", offset);
}

static bool has_events(struct window *window, struct region line)
{
    struct region_field field;
    while (window_next(window, &line, &field)) {
        if (field.number == XLINE_EVENT) {
            return true;
        }
    }
    return line.damaged;
}

struct xplane xplane_survey(struct xspace *space, struct region region)
{
    struct xplane plane = {.region = region, .name = BYTES("")};
    struct region_field field;
    while (!(plane.has_events && plane.name.size > 0) && window_next(&space->window, &region, &field)) {
        if (field.number == XPLANE_NAME) {
            const struct bytes name = window_bytes(&space->window, field.content);
            plane.name = (struct bytes){arena_copy(space->scratch, name), name.size};
        } else if (field.number == XPLANE_LINE && !plane.has_events) {
            plane.has_events = has_events(&space->window, field.content);
        }
    }
    if (region.damaged) {
        warn_of_damage(space, region.start);
    }
    return plane;
}

/* The next field of a plane with this number. */
static bool next_entry(struct xspace *space, struct region *plane, uint32_t number, struct bytes *entry)
{
    struct region_field field;
    while (window_next(&space->window, plane, &field)) {
        if (field.number == number) {
            *entry = window_bytes(&space->window, field.content);
            return true;
        }
    }
    return false;
}

static struct dictionary *read_stat_names(struct xspace *space, struct region plane, struct arena *arena,
                                          struct strings *texts)
{
    struct dictionary *dictionary = dictionary_create(arena, texts);
    for (struct bytes entry; next_entry(space, &plane, XPLANE_STAT_METADATA, &entry);) {
        dictionary_add_stat(dictionary, entry);
    }
    return dictionary;
}

static void read_plane_stats(struct xspace *space, struct region plane, const struct dictionary *dictionary,
                             struct arena *arena, struct stats *stats)
{
    stats->present = 0;
    for (struct bytes stat; next_entry(space, &plane, XPLANE_STAT, &stat);) {
        struct stat_value value;
        const struct stat_name *name = dictionary_read_stat(dictionary, stat, &value);
        if (name && name->key != STAT_OTHER && value.type != STAT_IS_BYTES) {
            if (value.type == STAT_IS_TEXT) {
                value.bytes.data = arena_copy(arena, value.bytes);
            }
            stats_set(stats, name->key, value);
        }
    }
}

static void read_event_names(struct plane_reader *reader, struct region plane)
{
    VECTOR_PUSH(reader->arena, &reader->first_shared, 0);
    for (struct bytes entry; next_entry(reader->space, &plane, XPLANE_EVENT_METADATA, &entry);) {
        dictionary_add_event(reader->dictionary, reader->space->builder, entry);
        reader->stats.present = 0;
        dictionary_read_stats(reader->dictionary, VECTOR_LAST(&reader->dictionary->events).stats, XMETADATA_STAT,
                              &reader->stats);
        for (stat_set left = reader->stats.present; left != 0; left &= left - 1) {
            const enum stat_key key = stat_set_first(left);
            VECTOR_PUSH(reader->arena, &reader->shared, (struct shared_stat){key, reader->stats.values[key]});
        }
        VECTOR_PUSH(reader->arena, &reader->first_shared, (uint32_t)reader->shared.count);
    }
}

/* An event's own stats win over those of its metadata. */
static void add_metadata(struct plane_reader *reader, uint32_t index, bool has_own_args, struct xla_event *event)
{
    struct builder *builder = reader->space->builder;
    struct event_metadata *metadata = &reader->dictionary->events.items[index];
    for (uint32_t i = reader->first_shared.items[index]; i < reader->first_shared.items[index + 1]; i++) {
        const struct shared_stat *shared = &reader->shared.items[i];
        if (!stats_has(&reader->stats, shared->key)) {
            stats_set(&reader->stats, shared->key, shared->value);
        }
    }
    event->name = metadata->name;
    event->long_name = metadata->long_name;
    if (!has_own_args) {
        if (metadata->bare_args == 0 && (metadata->stats.size > 0 || metadata->long_name.size > 0)) {
            metadata->bare_args = builder_add_args(builder, reader->decoder, buffer_bytes(&reader->args));
        }
        event->args = metadata->bare_args;
    }
}

/* Whether the stat is one to show. */
static bool read_own_stat(struct plane_reader *reader, struct bytes stat)
{
    struct stat_value value;
    const struct stat_name *name = dictionary_read_stat(reader->dictionary, stat, &value);
    if (name && name->key != STAT_OTHER) {
        stats_set(&reader->stats, name->key, value);
    }
    return name && name->shown;
}

/* Its arguments are the event less its times and internal stats, which would not compress. */
static bool read_event(struct plane_reader *reader, struct bytes message)
{
    struct builder *builder = reader->space->builder;
    struct xla_event event = {.long_name = BYTES(""), .stats = &reader->stats};
    uint64_t metadata_id = 0;
    bool has_own_args = false;
    reader->stats.present = 0;
    reader->args.size = 0;
    struct protobuf cursor = protobuf_open(message);
    struct protobuf_field field;
    for (const char *start = message.data; protobuf_next(&cursor, &field); start = cursor.rest.data) {
        const bool shown = field.number == XEVENT_STAT && read_own_stat(reader, field.bytes);
        has_own_args |= shown;
        if (shown || field.number == XEVENT_METADATA_ID) {
            buffer_append(&reader->args, (struct bytes){start, (size_t)(cursor.rest.data - start)});
        }
        if (field.number == XEVENT_METADATA_ID) {
            metadata_id = field.value;
        } else if (field.number == XEVENT_OFFSET) {
            event.offset_ps = (int64_t)field.value;
        } else if (field.number == XEVENT_DURATION) {
            event.duration_ps = (int64_t)field.value;
        } else if (field.number == XEVENT_OCCURRENCES) {
            event.occurrences = (int64_t)field.value;
        }
    }
    if (cursor.damaged) {
        return false;
    }
    const uint32_t index = map_get(&reader->dictionary->event_ids, metadata_id);
    if (index == NO_INDEX) {
        event.name = builder_string(builder, BYTES("(unnamed)"));
        builder_warn(builder, WARNING_UNNAMED_EVENT, "the profile has no name for an event; it is shown as (unnamed)");
    } else {
        add_metadata(reader, index, has_own_args, &event);
    }
    if (has_own_args && xla_keeps_event(reader->space->profile, &event)) {
        event.args = builder_add_args(builder, reader->decoder, buffer_bytes(&reader->args));
    }
    xla_add_event(reader->space->profile, &event);
    return true;
}

/* Some of these fields follow the events. */
static struct line_header read_line_header(struct window *window, struct region line)
{
    struct line_header header = {0};
    struct line_header display = {0};
    struct region_field field;
    while (window_next(window, &line, &field)) {
        if (field.number == XLINE_ID || field.number == XLINE_DISPLAY_ID) {
            (field.number == XLINE_ID ? &header : &display)->row = field.value;
        } else if (field.number == XLINE_NAME || field.number == XLINE_DISPLAY_NAME) {
            (field.number == XLINE_NAME ? &header : &display)->name = field.content;
        } else if (field.number == XLINE_TIMESTAMP) {
            header.timestamp_ns = (int64_t)field.value;
        }
    }
    header.row = display.row != 0 ? display.row : header.row;
    header.name = display.name.end > display.name.start ? display.name : header.name;
    return header;
}

struct line_entry {
    struct region region;
    struct line_header header;
};

static void read_line(struct plane_reader *reader, const struct line_entry *entry)
{
    struct xspace *space = reader->space;
    struct region line = entry->region;
    xla_begin_line(space->profile, entry->header.row, window_bytes(&space->window, entry->header.name),
                   entry->header.timestamp_ns);
    struct region_field field;
    while (window_next(&space->window, &line, &field)) {
        if (field.number == XLINE_EVENT && !read_event(reader, window_bytes(&space->window, field.content))) {
            warn_of_damage(space, field.content.start);
        }
    }
    if (line.damaged) {
        warn_of_damage(space, line.start);
    }
    xla_end_line(space->profile);
}

static void read_lines(struct plane_reader *reader, struct region plane)
{
    struct window *window = &reader->space->window;
    VECTOR(struct line_entry) later = {0};
    struct region_field field;
    while (window_next(window, &plane, &field)) {
        if (field.number != XPLANE_LINE) {
            continue;
        }
        const struct line_entry line = {field.content, read_line_header(window, field.content)};
        if (xla_is_program_line(window_bytes(window, line.header.name))) {
            read_line(reader, &line);
        } else {
            VECTOR_PUSH(reader->arena, &later, line);
        }
    }
    if (plane.damaged) {
        warn_of_damage(reader->space, plane.start);
    }
    for (size_t i = 0; i < later.count; i++) {
        read_line(reader, &later.items[i]);
    }
}

void xplane_read_events(struct xspace *space, const struct xplane *plane)
{
    struct arena *arena = arena_create(space->scratch);
    struct plane_reader reader = {.space = space, .arena = arena, .args.arena = arena};
    reader.dictionary = read_stat_names(space, plane->region, builder_arena(space->builder), space->texts);
    reader.decoder = builder_add_decoder(space->builder, dictionary_decode_args, reader.dictionary);
    read_plane_stats(space, plane->region, reader.dictionary, arena, &reader.stats);
    xla_begin_plane(space->profile, plane->name, &reader.stats);
    read_event_names(&reader, plane->region);
    read_lines(&reader, plane->region);
    arena_destroy(arena);
}

void xplane_read_facts(struct xspace *space, const struct xplane *plane)
{
    struct arena *arena = arena_create(space->scratch);
    const struct dictionary *dictionary = read_stat_names(space, plane->region, arena, strings_create(arena));
    struct stats stats;
    read_plane_stats(space, plane->region, dictionary, arena, &stats);
    space->start_time_ns = max_i64(space->start_time_ns, stats_amount(&stats, STAT_START_TIME));
    if (xla_is_device_plane(plane->name)) {
        xla_begin_plane(space->profile, plane->name, &stats);
    }
    struct region rest = plane->region;
    for (struct bytes entry; next_entry(space, &rest, XPLANE_EVENT_METADATA, &entry);) {
        const struct bytes metadata = protobuf_find(entry, MAP_VALUE).bytes;
        stats.present = 0;
        dictionary_read_stats(dictionary, metadata, XMETADATA_STAT, &stats);
        if (stats_has(&stats, STAT_HLO_PROTO) && stats.values[STAT_HLO_PROTO].type == STAT_IS_BYTES) {
            xla_add_module(space->profile, protobuf_find(metadata, XMETADATA_NAME).bytes,
                           stats.values[STAT_HLO_PROTO].bytes);
        }
    }
    arena_destroy(arena);
}
