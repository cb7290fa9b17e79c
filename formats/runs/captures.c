/* Tells the captures of graphs, which a server records beside its traces, from those traces. */
#include "formats/runs/runs.h"

#include "formats/format.h"
#include "formats/runs/names.h"
#include "wire/source.h"

static bool is_named_capture(const struct recording *recording, const char *given)
{
    size_t shared = 0;
    while (given[shared] && given[shared] == recording->path[shared]) {
        shared++;
    }
    return strcasestr(recording->path + shared, "capture") != NULL;
}

struct scan {
    struct arena *arena;
    const char *path;
    bool captures;
    bool replays;
};

static void scan_file(void *context)
{
    enum { CHUNK_BYTES = 1 << 20, OVERLAP_BYTES = 32 };
    struct scan *scan = context;
    struct source *source = source_peek(scan->arena, scan->path);
    char *chunk = arena_allocate(scan->arena, OVERLAP_BYTES + CHUNK_BYTES, 1);
    for (size_t size = CHUNK_BYTES; size == CHUNK_BYTES && !scan->replays;) {
        job_check();
        memcpy(chunk, chunk + CHUNK_BYTES, OVERLAP_BYTES);
        size = source_read(source, chunk + OVERLAP_BYTES, CHUNK_BYTES);
        const struct bytes text = {chunk, OVERLAP_BYTES + size};
        scan->captures |= bytes_find(text, NAMES_BEGIN_CAPTURE) != NULL;
        scan->replays |= bytes_find(text, "GraphLaunch") != NULL;
    }
}

static bool only_captures(struct arena *arena, const char *path)
{
    struct scan scan = {arena_create(arena), path};
    struct error error;
    const bool done = job_run(NULL, scan_file, &scan, &error);
    arena_destroy(scan.arena);
    if (!done && error.code == ERROR_CANCELLED) {
        job_fail_again(&error);
    }
    return done && scan.captures && !scan.replays;
}

void runs_set_captures_aside(struct arena *arena, struct recordings *recordings, struct load_plan *plan)
{
    recording_vector *readable = &recordings->readable;
    recording_vector traces = {0};
    recording_vector captures = {0};
    for (size_t i = 0; i < readable->count && readable->count > 1; i++) {
        const struct recording *recording = &readable->items[i];
        const bool is_capture = recording->format == &torch_trace_format && is_named_capture(recording, plan->path) &&
                                only_captures(arena, recording->path);
        recording_vector *list = is_capture ? &captures : &traces;
        VECTOR_PUSH(arena, list, *recording);
    }
    if (traces.count == 0 || captures.count == 0) {
        return;
    }
    *readable = traces;
    size_t kept = 0;
    for (size_t i = 0; i < recordings->unreadable.count; i++) {
        const struct recording *lost = &recordings->unreadable.items[i];
        if (!is_named_capture(lost, plan->path)) {
            recordings->unreadable.items[kept++] = *lost;
        } else if (!lost->holds_other_data && bytes_is(runs_ending(lost->name), ".json")) {
            VECTOR_PUSH(arena, &captures, *lost);
        }
    }
    recordings->unreadable.count = kept;
    stretch_sorted(arena, (struct stretch){captures.items, captures.count}, runs_compare_paths);
    for (size_t i = 0; i < captures.count; i++) {
        VECTOR_PUSH(arena, &plan->captures, captures.items[i].path);
    }
}
