/* A first pass hops over each line, for the fields that follow its events and for places to cut it. A second decodes
 * the stretches between those places, and packs their arguments. Both run in parallel. */
#include "formats/xla/xplane/lines.h"

#include "base/parallel.h"
#include "formats/xla/xplane/schema.h"
#include "wire/parts.h"

/* A short stretch shares a block of arguments with others, as one of its own would hardly compress. */
enum { STRETCH_BYTES = 192 * 1024, SHORT_STRETCH_BYTES = STRETCH_BYTES / 4 };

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

struct line_survey {
    struct line_entry line; /* without its places in `cuts` */
    struct window window;
    integer_vector cuts;
    bool is_program_line;
};

/* Its stats, and its arguments unless they are in the batch, follow those of the event before it. */
struct decoded_event {
    int64_t offset_ps;
    int64_t duration_ps;
    int64_t occurrences;
    int64_t damaged_at; /* or UNKNOWN */
    size_t stats_end;
    size_t args_end;
    uint32_t metadata;    /* or NO_INDEX */
    uint32_t batch_entry; /* or 0 */
    bool has_own_args;
    bool is_kept;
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
    struct args_batch *batch; /* NULL until a stretch is long */
};

struct line_reader {
    struct xspace *space;
    struct arena *arena;
    struct dictionary *dictionary;
    uint32_t decoder;
    bool keeps_all;            /* which spares reading the builder while another thread writes to it */
    stat_vector shared;        /* those of the event metadata, decoded once */
    index_vector first_shared; /* for each event metadata, and one past the last */
    struct region plane;       /* what is left to survey */
    line_vector programs;
    line_vector others;
    integer_vector cuts;
    const line_vector *lines; /* those being read */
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

static bool find_line(void *context, void *part, struct arena *arena)
{
    struct line_reader *reader = context;
    struct line_survey *survey = part;
    struct region_field field;
    while (window_next(&reader->space->window, &reader->plane, &field)) {
        if (field.number == XPLANE_LINE) {
            survey->line.content = field.content;
            survey->window.arena = arena;
            survey->window.source = reader->space->window.source;
            return true;
        }
    }
    return false;
}

static void survey_line(const void *context, void *part, struct arena *arena)
{
    (void)context;
    struct line_survey *survey = part;
    struct window *window = &survey->window;
    const size_t stretch_bytes = parallel_part_size(STRETCH_BYTES);
    struct region rest = survey->line.content;
    struct line_entry line = {.content = rest};
    struct line_entry display = {0};
    survey->cuts.count = 0;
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
            VECTOR_PUSH(arena, &survey->cuts, last_cut);
        }
        window_skip(window, &rest, XLINE_EVENT, last_cut + (int64_t)stretch_bytes);
    }
    if (survey->cuts.count == 0 || last_cut < rest.start) {
        VECTOR_PUSH(arena, &survey->cuts, rest.start);
    }
    line.content = (struct region){line.content.start, rest.start, rest.damaged};
    line.row = display.row != 0 ? display.row : line.row;
    line.name = display.name.end > display.name.start ? display.name : line.name;
    survey->line = line;
    survey->is_program_line = xla_is_program_line(window_bytes(window, line.name));
}

static void list_line(void *context, void *part)
{
    struct line_reader *reader = context;
    struct line_survey *survey = part;
    survey->line.first_cut = reader->cuts.count;
    for (size_t i = 0; i < survey->cuts.count; i++) {
        VECTOR_PUSH(reader->arena, &reader->cuts, survey->cuts.items[i]);
    }
    survey->line.last_cut = reader->cuts.count - 1;
    line_vector *lines = survey->is_program_line ? &reader->programs : &reader->others;
    VECTOR_PUSH(reader->arena, lines, survey->line);
}

static bool is_long(const struct stretch *stretch)
{
    return stretch->region.end - stretch->region.start > (int64_t)parallel_part_size(SHORT_STRETCH_BYTES);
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
    if (!stretch->batch && is_long(stretch)) {
        stretch->batch = args_batch_create(arena, builder_arena(reader->space->builder));
    }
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
    event->metadata = id_index_find(&dictionary->event_ids, metadata_id);
    event->stats_end = stretch->stats.count;
}

static void store_own_args(const struct line_reader *reader, struct stretch *stretch, size_t first_arg,
                           struct decoded_event *event)
{
    event->is_kept = reader->keeps_all || xla_keeps_event(reader->space->builder, stretch->line->timestamp_ns,
                                                          event->offset_ps, event->duration_ps);
    if (event->is_kept && is_long(stretch)) {
        event->batch_entry = args_batch_add(stretch->batch, reader->decoder,
                                            bytes_after(buffer_bytes(&stretch->args), first_arg), UINT64_MAX);
        stretch->args.size = event->batch_entry ? first_arg : stretch->args.size;
    }
}

static void decode_stretch(const void *context, void *part, struct arena *arena)
{
    const struct line_reader *reader = context;
    struct stretch *stretch = part;
    stretch->events.count = stretch->stats.count = stretch->args.size = 0;
    stretch->fields = window_bytes(&stretch->window, stretch->region);
    struct protobuf_field field;
    for (struct protobuf cursor = protobuf_open(stretch->fields); protobuf_next(&cursor, &field);) {
        if (field.number == XLINE_EVENT) {
            VECTOR_RESERVE(arena, &stretch->events, stretch->events.count + 1);
            struct decoded_event *event = &stretch->events.items[stretch->events.count++];
            const size_t first_arg = stretch->args.size;
            decode_event(reader->dictionary, field.bytes, stretch, event);
            if (event->has_own_args) {
                store_own_args(reader, stretch, first_arg, event);
            }
            event->args_end = stretch->args.size;
        }
    }
    if (is_long(stretch)) {
        args_batch_pack(stretch->batch);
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

static void add_event(struct line_reader *reader, const struct decoded_event *decoded, struct bytes args, args_id batch)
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
    if (decoded->has_own_args && decoded->is_kept) {
        event.args =
            decoded->batch_entry ? batch + decoded->batch_entry : builder_add_args(builder, reader->decoder, args);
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
    const args_id batch = is_long(stretch) ? builder_add_args_batch(space->builder, stretch->batch) : 0;
    size_t first_stat = 0;
    size_t first_arg = 0;
    for (size_t i = 0; i < stretch->events.count; i++) {
        const struct decoded_event *event = &stretch->events.items[i];
        if (event->damaged_at != UNKNOWN) {
            xplane_warn_of_damage(space, event->damaged_at);
        } else {
            gather_stats(reader, stretch, first_stat, event);
            add_event(reader, event,
                      (struct bytes){buffer_bytes(&stretch->args).data + first_arg, event->args_end - first_arg},
                      batch);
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
    struct line_reader reader = {space, arena_create(space->scratch), dictionary, decoder,
                                 builder_keeps_all(space->builder)};
    decode_shared_stats(&reader);
    reader.plane = plane;
    parts_read(reader.arena, &(struct parts_work){sizeof(struct line_survey), find_line, survey_line, &reader},
               list_line);
    read_lines(&reader, &reader.programs);
    if (reader.plane.damaged) {
        xplane_warn_of_damage(space, reader.plane.start);
    }
    read_lines(&reader, &reader.others);
    arena_destroy(reader.arena);
}
