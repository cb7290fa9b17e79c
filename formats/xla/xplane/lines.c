/* A first pass hops over each line, for the fields that follow its events and for places to cut it. The stretches
 * between those places are then decoded in parallel. */
#include "formats/xla/xplane/lines.h"

#include "base/parallel.h"
#include "formats/xla/xplane/schema.h"
#include "wire/parts.h"

enum { STRETCH_BYTES = 120 * 1024 };

/* A stat that means something. */
struct known_stat {
    enum stat_key key;
    struct stat_value value;
};

typedef VECTOR(struct known_stat) stat_vector;

struct line_entry {
    uint64_t row;
    int64_t timestamp_ns;
    struct region name;
    struct region content; /* as far as it is sound */
    size_t first_cut;      /* the line's places in `cuts`, of which the last is its end */
    size_t last_cut;
};

typedef VECTOR(struct line_entry) line_vector;

/* Its stats and arguments follow those of the event before it. */
struct decoded_event {
    int64_t offset_ps;
    int64_t duration_ps;
    int64_t occurrences;
    int64_t damaged_at; /* or UNKNOWN */
    size_t stats_end;
    size_t args_end;
    uint32_t metadata; /* or NO_INDEX */
    bool has_own_args;
};

/* Whole fields of one line. */
struct stretch {
    const struct line_entry *line;
    struct region region;
    struct window window;
    struct bytes fields;
    VECTOR(struct decoded_event) events;
    stat_vector stats;
    struct buffer args;
};

struct line_reader {
    struct xspace *space;
    struct arena *arena;
    struct dictionary *dictionary;
    uint32_t decoder;
    stat_vector shared;        /* those of the event metadata, decoded once */
    index_vector first_shared; /* for each event metadata, and one past the last */
    integer_vector cuts;
    const line_vector *lines;
    size_t next_line;
    size_t next_stretch; /* of that line */
    struct stats stats;
};

static void decode_shared_stats(struct line_reader *reader)
{
    VECTOR_PUSH(reader->arena, &reader->first_shared, 0);
    for (size_t i = 0; i < reader->dictionary->events.count; i++) {
        reader->stats.present = 0;
        dictionary_read_stats(reader->dictionary, reader->dictionary->events.items[i].stats, XMETADATA_STAT,
                              &reader->stats);
        for (stat_set left = reader->stats.present; left != 0; left &= left - 1) {
            const enum stat_key key = stat_set_first(left);
            VECTOR_PUSH(reader->arena, &reader->shared, (struct known_stat){key, reader->stats.values[key]});
        }
        VECTOR_PUSH(reader->arena, &reader->first_shared, (uint32_t)reader->shared.count);
    }
}

static struct line_entry survey_line(struct line_reader *reader, struct region rest)
{
    struct window *window = &reader->space->window;
    const size_t stretch_bytes = parallel_part_size(STRETCH_BYTES);
    struct line_entry line = {.content = rest, .first_cut = reader->cuts.count};
    struct line_entry display = {0};
    int64_t last_cut = rest.start;
    struct region_field field;
    while (window_next(window, &rest, &field)) {
        if (field.number == XLINE_ID || field.number == XLINE_DISPLAY_ID) {
            (field.number == XLINE_ID ? &line : &display)->row = field.value;
        } else if (field.number == XLINE_NAME || field.number == XLINE_DISPLAY_NAME) {
            (field.number == XLINE_NAME ? &line : &display)->name = field.content;
        } else if (field.number == XLINE_TIMESTAMP) {
            line.timestamp_ns = (int64_t)field.value;
        }
        if (rest.start - last_cut >= (int64_t)stretch_bytes) {
            last_cut = rest.start;
            VECTOR_PUSH(reader->arena, &reader->cuts, last_cut);
        }
        window_skip(window, &rest, XLINE_EVENT, last_cut + (int64_t)stretch_bytes);
    }
    if (reader->cuts.count == line.first_cut || last_cut < rest.start) {
        VECTOR_PUSH(reader->arena, &reader->cuts, rest.start);
    }
    line.last_cut = reader->cuts.count - 1;
    line.content = (struct region){line.content.start, rest.start, rest.damaged};
    line.row = display.row != 0 ? display.row : line.row;
    line.name = display.name.end > display.name.start ? display.name : line.name;
    return line;
}

static bool cut_stretch(void *context, void *part, struct arena *arena)
{
    struct line_reader *reader = context;
    struct stretch *stretch = part;
    if (reader->next_line == reader->lines->count) {
        return false;
    }
    const struct line_entry *line = &reader->lines->items[reader->next_line];
    const size_t cut = line->first_cut + reader->next_stretch;
    stretch->line = line;
    stretch->region.start = cut == line->first_cut ? line->content.start : reader->cuts.items[cut - 1];
    stretch->region.end = reader->cuts.items[cut];
    stretch->window.arena = stretch->args.arena = arena;
    stretch->window.source = reader->space->window.source;
    reader->next_stretch = cut == line->last_cut ? 0 : reader->next_stretch + 1;
    reader->next_line += cut == line->last_cut;
    return true;
}

/* Whether the stat is one to show. */
static bool decode_stat(const struct dictionary *dictionary, struct bytes stat, struct stretch *stretch)
{
    VECTOR_RESERVE(stretch->args.arena, &stretch->stats, stretch->stats.count + 1);
    struct known_stat *known = &stretch->stats.items[stretch->stats.count];
    const struct stat_name *name = dictionary_read_stat(dictionary, stat, &known->value);
    if (name && name->key != STAT_OTHER) {
        known->key = name->key;
        stretch->stats.count++;
    }
    return name && name->shown;
}

/* Its arguments are the event less its times and internal stats, which would not compress. */
static void decode_event(const struct dictionary *dictionary, struct bytes message, struct stretch *stretch,
                         struct decoded_event *event)
{
    uint64_t metadata_id = 0;
    *event = (struct decoded_event){.damaged_at = UNKNOWN};
    struct protobuf cursor = protobuf_open(message);
    struct protobuf_field field;
    for (const char *start = message.data; protobuf_next(&cursor, &field); start = cursor.rest.data) {
        const bool shown = field.number == XEVENT_STAT && decode_stat(dictionary, field.bytes, stretch);
        event->has_own_args |= shown;
        if (shown || field.number == XEVENT_METADATA_ID) {
            buffer_append(&stretch->args, (struct bytes){start, (size_t)(cursor.rest.data - start)});
        }
        if (field.number == XEVENT_METADATA_ID) {
            metadata_id = field.value;
        } else if (field.number == XEVENT_OFFSET) {
            event->offset_ps = (int64_t)field.value;
        } else if (field.number == XEVENT_DURATION) {
            event->duration_ps = (int64_t)field.value;
        } else if (field.number == XEVENT_OCCURRENCES) {
            event->occurrences = (int64_t)field.value;
        }
    }
    if (cursor.damaged) {
        event->damaged_at = stretch->region.start + (message.data - stretch->fields.data);
    }
    event->metadata = map_get(&dictionary->event_ids, metadata_id);
    event->stats_end = stretch->stats.count;
    event->args_end = stretch->args.size;
}

static void decode_stretch(const void *context, void *part, struct arena *arena)
{
    const struct dictionary *dictionary = ((const struct line_reader *)context)->dictionary;
    struct stretch *stretch = part;
    stretch->events.count = stretch->stats.count = stretch->args.size = 0;
    stretch->fields = window_bytes(&stretch->window, stretch->region);
    struct protobuf_field field;
    for (struct protobuf cursor = protobuf_open(stretch->fields); protobuf_next(&cursor, &field);) {
        if (field.number == XLINE_EVENT) {
            VECTOR_RESERVE(arena, &stretch->events, stretch->events.count + 1);
            decode_event(dictionary, field.bytes, stretch, &stretch->events.items[stretch->events.count++]);
        }
    }
}

/* An event's own stats win over those of its metadata. */
static void gather_stats(struct line_reader *reader, const struct stretch *stretch, size_t first_own,
                         const struct decoded_event *event)
{
    reader->stats.present = 0;
    if (event->metadata != NO_INDEX) {
        const uint32_t *first_shared = &reader->first_shared.items[event->metadata];
        for (uint32_t i = first_shared[0]; i < first_shared[1]; i++) {
            stats_set(&reader->stats, reader->shared.items[i].key, reader->shared.items[i].value);
        }
    }
    for (size_t i = first_own; i < event->stats_end; i++) {
        stats_set(&reader->stats, stretch->stats.items[i].key, stretch->stats.items[i].value);
    }
}

static void add_event(struct line_reader *reader, const struct decoded_event *decoded, struct bytes args)
{
    struct builder *builder = reader->space->builder;
    struct xla_event event = {
        .long_name = BYTES(""),
        .offset_ps = decoded->offset_ps,
        .duration_ps = decoded->duration_ps,
        .occurrences = decoded->occurrences,
        .stats = &reader->stats,
    };
    if (decoded->metadata == NO_INDEX) {
        event.name = builder_string(builder, BYTES("(unnamed)"));
        builder_warn(builder, WARNING_UNNAMED_EVENT, "the profile has no name for an event; it is shown as (unnamed)");
    } else {
        struct event_metadata *metadata = &reader->dictionary->events.items[decoded->metadata];
        event.name = metadata->name;
        event.long_name = metadata->long_name;
        if (!decoded->has_own_args) {
            if (metadata->bare_args == 0 && (metadata->stats.size > 0 || metadata->long_name.size > 0)) {
                metadata->bare_args = builder_add_args(builder, reader->decoder, args);
            }
            event.args = metadata->bare_args;
        }
    }
    if (decoded->has_own_args && xla_keeps_event(reader->space->profile, &event)) {
        event.args = builder_add_args(builder, reader->decoder, args);
    }
    xla_add_event(reader->space->profile, &event);
}

static void add_stretch(void *context, void *part)
{
    struct line_reader *reader = context;
    struct xspace *space = reader->space;
    const struct stretch *stretch = part;
    const struct line_entry *line = stretch->line;
    if (stretch->region.start == line->content.start) {
        xla_begin_line(space->profile, line->row, window_bytes(&space->window, line->name), line->timestamp_ns);
    }
    size_t first_stat = 0;
    size_t first_arg = 0;
    for (size_t i = 0; i < stretch->events.count; i++) {
        const struct decoded_event *event = &stretch->events.items[i];
        if (event->damaged_at != UNKNOWN) {
            xplane_warn_of_damage(space, event->damaged_at);
        } else {
            gather_stats(reader, stretch, first_stat, event);
            add_event(reader, event,
                      (struct bytes){buffer_bytes(&stretch->args).data + first_arg, event->args_end - first_arg});
        }
        first_stat = event->stats_end;
        first_arg = event->args_end;
    }
    if (stretch->region.end == line->content.end) {
        if (line->content.damaged) {
            xplane_warn_of_damage(space, line->content.end);
        }
        xla_end_line(space->profile);
    }
}

static void read_lines(struct line_reader *reader, const line_vector *lines)
{
    reader->lines = lines;
    reader->next_line = 0;
    parts_read(reader->arena, &(struct parts_work){sizeof(struct stretch), cut_stretch, decode_stretch, reader},
               add_stretch);
}

void xplane_read_lines(struct xspace *space, struct region plane, struct dictionary *dictionary, uint32_t decoder)
{
    struct line_reader reader = {space, arena_create(space->scratch), dictionary, decoder};
    decode_shared_stats(&reader);
    line_vector programs = {0};
    line_vector others = {0};
    struct region_field field;
    while (window_next(&space->window, &plane, &field)) {
        if (field.number == XPLANE_LINE) {
            const struct line_entry line = survey_line(&reader, field.content);
            line_vector *lines = xla_is_program_line(window_bytes(&space->window, line.name)) ? &programs : &others;
            VECTOR_PUSH(reader.arena, lines, line);
        }
    }
    read_lines(&reader, &programs);
    if (plane.damaged) {
        xplane_warn_of_damage(space, plane.start);
    }
    read_lines(&reader, &others);
    arena_destroy(reader.arena);
}
