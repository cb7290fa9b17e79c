#include "tests/support/inspect.h"

#include "base/vector.h"
#include "formats/open.h"
#include "tests/support/harness.h"

#include <inttypes.h>
#include <sqlite3.h>

struct attempt {
    struct arena *arena;
    const char *path;
    struct bytes bytes;
};

const struct trace *inspect_path(struct arena *arena, const char *path)
{
    return open_trace(arena, path, NULL);
}

const struct trace *inspect_bytes(struct arena *arena, struct bytes bytes)
{
    return open_trace_bytes(arena, bytes, "input", NULL);
}

static void try_to_open(void *context)
{
    const struct attempt *attempt = context;
    arena_destroy(
        (attempt->path ? inspect_path(attempt->arena, attempt->path) : inspect_bytes(attempt->arena, attempt->bytes))
            ->arena);
}

static const char *refusal(struct attempt attempt)
{
    struct error error;
    if (job_run(NULL, try_to_open, &attempt, &error)) {
        return NULL;
    }
    assert_true(error.code == ERROR_INPUT || error.code == ERROR_LIMIT);
    return arena_copy(attempt.arena, bytes_of(error.message));
}

const char *inspect_path_refusal(struct arena *arena, const char *path)
{
    return refusal((struct attempt){.arena = arena, .path = path});
}

const char *inspect_bytes_refusal(struct arena *arena, struct bytes bytes)
{
    return refusal((struct attempt){.arena = arena, .bytes = bytes});
}

const struct tally *inspect_tally(struct arena *arena, const struct trace *trace)
{
    return measure_tally(scope_create(arena, trace, NULL, RANGE_ALL));
}

const char *inspect_warning(const struct trace *trace, const char *code)
{
    for (uint32_t i = 0; i < trace->warning_count; i++) {
        if (strcmp(trace->warnings[i].code, code) == 0) {
            return trace->warnings[i].message;
        }
    }
    return "";
}

static void append_pair(void *text, struct bytes key, struct bytes value)
{
    buffer_append(text, key);
    buffer_append_char(text, '=');
    buffer_append(text, value);
    buffer_append_char(text, ';');
}

const char *inspect_args(struct arena *arena, const struct trace *trace, slice_id slice)
{
    struct buffer text = {.arena = arena};
    struct arena *scratch = arena_create(arena);
    args_visit(args_reader_create(scratch, trace), slice, &(struct args_visitor){append_pair, &text});
    arena_destroy(scratch);
    return buffer_text(&text);
}

double inspect_metric(const struct trace *trace, slice_id slice, const char *name)
{
    const struct metric_list metrics = slice_metrics(trace, slice);
    for (size_t i = 0; i < metrics.count; i++) {
        if (strcmp(trace_text(trace, metrics.items[i].name), name) == 0) {
            return metrics.items[i].value;
        }
    }
    return NAN;
}

const char *inspect_kernels(struct arena *arena, const struct trace *trace)
{
    struct buffer text = {.arena = arena};
    for (size_t i = 0; i < trace->kernels.count; i++) {
        const slice_id kernel = trace->kernels.items[i];
        buffer_format(&text, "%s %" PRId64 "+%" PRId64 ";", inspect_name(trace, kernel), slice_start(trace, kernel),
                      slice_duration(trace, kernel));
    }
    return buffer_text(&text);
}

const char *inspect_place(struct arena *arena, const struct trace *trace, slice_id slice)
{
    const struct track *track = &trace->tracks[slice_track(trace, slice)];
    const char *group = track->device != NO_INDEX ? trace->devices[track->device].label
                                                  : trace_text(trace, trace->groups[track->group].name);
    return arena_format(arena, "%s/%s", group, trace_text(trace, track->name));
}

const char *inspect_name(const struct trace *trace, slice_id slice)
{
    return slice == NO_INDEX ? "" : trace_text(trace, slice_name(trace, slice));
}

struct bytes inspect_database(struct arena *arena, const char *statements)
{
    sqlite3 *connection;
    assert_int_equal(sqlite3_open(":memory:", &connection), SQLITE_OK);
    if (sqlite3_exec(connection, statements, NULL, NULL, NULL) != SQLITE_OK) {
        fail_msg("%s", sqlite3_errmsg(connection));
    }
    sqlite3_int64 size;
    char *data = (char *)sqlite3_serialize(connection, "main", &size, 0);
    sqlite3_close(connection);
    arena_defer(arena, sqlite3_free, data);
    return (struct bytes){data, (size_t)size};
}
