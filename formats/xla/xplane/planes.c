#include "formats/xla/xplane/planes.h"

#include "formats/xla/xplane/lines.h"
#include "formats/xla/xplane/schema.h"

#include <inttypes.h>

void xplane_warn_of_damage(struct xspace *space, int64_t offset)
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
        xplane_warn_of_damage(space, region.start);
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

void xplane_read_events(struct xspace *space, const struct xplane *plane)
{
    struct arena *arena = arena_create(space->scratch);
    struct dictionary *dictionary = read_stat_names(space, plane->region, builder_arena(space->builder), space->texts);
    const uint32_t decoder = builder_add_decoder(space->builder, dictionary_decode_args, dictionary);
    struct stats stats;
    read_plane_stats(space, plane->region, dictionary, arena, &stats);
    xla_begin_plane(space->profile, plane->name, &stats);
    struct region rest = plane->region;
    for (struct bytes entry; next_entry(space, &rest, XPLANE_EVENT_METADATA, &entry);) {
        dictionary_add_event(dictionary, space->builder, entry);
    }
    xplane_read_lines(space, plane->region, dictionary, decoder);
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
