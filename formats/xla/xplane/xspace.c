/* The format of *.xplane.pb files. */
#include "base/job.h"
#include "base/vector.h"
#include "formats/xla/family.h"
#include "formats/xla/xplane/planes.h"
#include "formats/xla/xplane/schema.h"

#include <inttypes.h>

/* Line timestamps count from the start of the recording, or from 1970. None lasts three years. */
#define EARLIEST_WALL_CLOCK_NS INT64_C(100000000000000000)

enum { LONGEST_MESSAGE = 600 };

typedef VECTOR(struct xplane) plane_vector;

/* A text conversion puts U+FFFD in place of each byte that is not UTF-8, such as those of a long length. */
static bool went_through_text_conversion(struct bytes head)
{
    const struct bytes start = {head.data, min_size(head.size, 64)};
    return bytes_starts_with(start, "\n\xef\xbf\xbd") && (bytes_find(start, "/device:") || bytes_find(start, "/host:"));
}

static bool is_text(struct bytes text)
{
    for (size_t at = 0; at < text.size; at++) {
        if ((unsigned char)text.data[at] < ' ' && text.data[at] != '\n') {
            return false;
        }
    }
    return true;
}

/* Takes the errors, warnings and host names off the start. Returns whether there was an error or a warning. */
static bool skip_texts(struct bytes *head)
{
    bool has_message = false;
    struct protobuf cursor = protobuf_open(*head);
    for (struct protobuf_field field; protobuf_next(&cursor, &field) && field.type == PROTOBUF_BYTES &&
                                      field.number >= XSPACE_ERROR && field.number <= XSPACE_HOST_NAME &&
                                      is_text(field.bytes);) {
        has_message |= field.number != XSPACE_HOST_NAME;
        *head = cursor.rest;
    }
    return has_message;
}

static enum format_match xspace_detect(struct bytes head)
{
    if (went_through_text_conversion(head)) {
        return MATCH_CERTAIN;
    }
    if (skip_texts(&head) && head.size == 0) {
        return MATCH_SYNTAX;
    }
    struct bytes plane;
    if (!xla_first_message(head, &plane)) {
        return MATCH_NONE;
    }
    struct protobuf cursor = protobuf_open(plane);
    struct protobuf_field field = {0};
    if (protobuf_next(&cursor, &field) && field.number == XPLANE_ID && field.type == PROTOBUF_VARINT) {
        protobuf_next(&cursor, &field);
    }
    if (field.number != XPLANE_NAME || field.type != PROTOBUF_BYTES) {
        return MATCH_NONE;
    }
    /* Plug-ins and old versions name their planes freely. */
    const bool has_lines = cursor.rest.size > 0 && *cursor.rest.data == (XPLANE_LINE << 3 | PROTOBUF_BYTES);
    return xla_is_plane_name(field.bytes)      ? MATCH_CERTAIN
           : has_lines && is_text(field.bytes) ? MATCH_SYNTAX
                                               : MATCH_NONE;
}

/* A trace keeps one message for each code, so the profiler's are joined. */
static void add_message(struct buffer *messages, struct bytes text)
{
    if (messages->size < LONGEST_MESSAGE) {
        buffer_append_text(messages, messages->size > 0 ? "; " : "");
        buffer_append(messages, (struct bytes){text.data, min_size(text.size, LONGEST_MESSAGE)});
    }
}

static plane_vector survey(struct xspace *space)
{
    plane_vector planes = {0};
    struct region file = {.end = source_size(space->window.source)};
    struct buffer errors = {.arena = space->scratch};
    struct buffer warnings = {.arena = space->scratch};
    struct region_field field;
    while (window_next(&space->window, &file, &field)) {
        if (field.number == XSPACE_PLANE) {
            const struct xplane plane = xplane_survey(space, field.content);
            VECTOR_PUSH(space->scratch, &planes, plane);
        } else if (field.number == XSPACE_ERROR || field.number == XSPACE_WARNING) {
            add_message(field.number == XSPACE_ERROR ? &errors : &warnings,
                        window_bytes(&space->window, field.content));
        } else if (field.number == XSPACE_HOST_NAME) {
            builder_facts(space->builder)->host =
                builder_string(space->builder, window_bytes(&space->window, field.content));
        }
    }
    if (errors.size > 0) {
        builder_warn(space->builder, WARNING_PROFILER_ERROR, "the profiler recorded an error: %s",
                     buffer_text(&errors));
    }
    if (warnings.size > 0) {
        builder_warn(space->builder, WARNING_PROFILER_WARNING, "the profiler recorded a warning: %s",
                     buffer_text(&warnings));
    }
    if (planes.count == 0 && !file.damaged) {
        job_fail(ERROR_INPUT, "the profiler recorded nothing but this: %s; fix that and record again",
                 buffer_text(errors.size > 0 ? &errors : &warnings));
    }
    if (planes.count == 0) {
        job_fail(ERROR_INPUT, "the XLA profile is cut short inside its first plane, whose names come last; "
                              "copy or record it again");
    }
    if (file.damaged) {
        builder_warn(space->builder, WARNING_CUT_SHORT,
                     "the file is cut short or damaged: all from byte %" PRId64 " on was left out, as a plane's "
                     "names come after its events",
                     file.start);
    }
    return planes;
}

static void xspace_read(const struct reading *reading)
{
    if (went_through_text_conversion(source_head(reading->source))) {
        job_fail(ERROR_INPUT, "this XLA profile was destroyed by a conversion to UTF-8 text; "
                              "copy the original again as a binary file");
    }
    struct xspace space = {
        .builder = reading->builder,
        .scratch = reading->scratch,
        .window = {.arena = reading->scratch, .source = reading->source},
        .texts = strings_create(builder_arena(reading->builder)),
        .start_time_ns = UNKNOWN,
    };
    const plane_vector planes = survey(&space);
    struct xla_profile_facts facts = {0};
    for (size_t i = 0; i < planes.count; i++) {
        facts.has_device_events |= planes.items[i].has_events && xla_is_device_plane(planes.items[i].name);
    }
    space.profile = xla_profile_create(reading, facts);
    for (size_t i = 0; i < planes.count; i++) {
        if (planes.items[i].has_events) {
            xplane_read_events(&space, &planes.items[i]);
        }
    }
    for (size_t i = 0; i < planes.count; i++) {
        if (!planes.items[i].has_events) {
            xplane_read_facts(&space, &planes.items[i]);
        }
    }
    xla_profile_finish(space.profile);
    builder_facts(reading->builder)->clock_base_ns =
        builder_first_time(reading->builder) >= EARLIEST_WALL_CLOCK_NS ? 0 : space.start_time_ns;
}

const struct format xplane_format = {.name = "xplane", .detect = xspace_detect, .read = xspace_read};
