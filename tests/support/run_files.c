#include "tests/support/run_files.h"

#include "base/sort.h"
#include "base/vector.h"
#include "tests/support/chrome_text.h"
#include "tests/support/harness.h"

#include <sys/stat.h>

const char *run_files_write(struct arena *arena, const char *top, const char *name, struct bytes content)
{
    for (const char *slash = name; (slash = strchr(slash + 1, '/'));) {
        mkdir(arena_format(arena, "%s/%.*s", top, (int)(slash - name), name), 0755);
    }
    return harness_write_file(arena, top, name, content);
}

struct bytes run_files_rank_text(struct arena *arena, struct synthetic_rank rank)
{
    struct buffer text = {.arena = arena};
    buffer_append_text(&text, "{'schemaVersion':1,'baseTimeNanoseconds':1767189312000000000,");
    if (rank.world_size) {
        buffer_format(&text, "'distributedInfo':{'rank':%d,'world_size':%d},", rank.rank, rank.world_size);
    }
    if (rank.host) {
        buffer_format(&text, "'host_name':'%s',", rank.host);
    }
    buffer_append_text(&text, "'traceEvents':[");
    const int process = rank.process ? rank.process : 4100 + rank.device;
    const int step_us = 3000 + rank.extra_step_us;
    for (int step = 0; step < 3; step++) {
        const double start = (1e6 + rank.start_seconds) * 1e6 + step * step_us;
        buffer_format(
            &text, "%s{'ph':'X','cat':'user_annotation','name':'ProfilerStep#%d','pid':%d,'tid':1,'ts':%.0f,'dur':%d}",
            step ? "," : "", rank.first_step + step, process, start, step_us);
        for (int kernel = 0; kernel <= rank.reduces; kernel++) {
            buffer_format(
                &text,
                ",{'ph':'X','cat':'cuda_runtime','name':'cudaLaunchKernel','pid':%d,'tid':1,'ts':%.0f,'dur':5,"
                "'args':{'correlation':%d}},{'ph':'X','cat':'kernel','name':'%s','pid':%d,'tid':7,'ts':%.0f,"
                "'dur':900,'args':{'device':%d,'stream':7,'correlation':%d}}",
                process, start + 10 + kernel * 10, step * 2 + kernel + 1,
                kernel ? "ncclDevKernel_AllReduce_Sum_f32_RING_LL" : "gemm", rank.device, start + 100 + kernel * 1000,
                rank.device, step * 2 + kernel + 1);
        }
    }
    buffer_append_text(&text, "]}");
    return chrome_text(arena, buffer_text(&text));
}

const char *run_files_write_rank(struct arena *arena, const char *top, const char *name, struct synthetic_rank rank)
{
    return run_files_write(arena, top, name, run_files_rank_text(arena, rank));
}

static const char *without_top(struct arena *arena, const char *text, const char *top)
{
    struct buffer rest = {.arena = arena};
    for (const char *found; (found = strstr(text, top)); text = found + strlen(top) + (found[strlen(top)] == '/')) {
        buffer_append(&rest, (struct bytes){text, (size_t)(found - text)});
        buffer_append_text(&rest, found[strlen(top)] == '/' ? "" : ".");
    }
    buffer_append_text(&rest, text);
    return buffer_text(&rest);
}

struct attempt {
    struct arena *arena;
    const char *path;
    const struct open_options *options;
    const struct trace *trace;
};

static void run_attempt(void *context)
{
    struct attempt *attempt = context;
    attempt->trace = open_trace(attempt->arena, attempt->path, attempt->options);
}

const char *run_files_outcome(struct arena *arena, const char *top, const char *under,
                              const struct open_options *options)
{
    struct attempt attempt = {arena, under ? arena_format(arena, "%s/%s", top, under) : top, options};
    struct error error;
    if (!job_run(NULL, run_attempt, &attempt, &error)) {
        return without_top(arena, error.message, top);
    }
    struct buffer text = {.arena = arena};
    for (uint32_t i = 0; i < attempt.trace->rank_count; i++) {
        const struct rank *rank = &attempt.trace->ranks[i];
        buffer_format(&text, "%s%lld:%s", i ? " " : "", (long long)max_i64(rank->number, 0), rank->path);
    }
    for (uint32_t i = 0; i < attempt.trace->warning_count; i++) {
        buffer_format(&text, " !%s", attempt.trace->warnings[i].code);
    }
    return without_top(arena, buffer_text(&text), top);
}

static int compare_paths(const void *a, const void *b, const void *context)
{
    (void)context;
    return strcmp(((const struct run *)a)->path, ((const struct run *)b)->path);
}

const char *run_files_listing(struct arena *arena, const char *top)
{
    const struct run_list list = open_find_runs(arena, top);
    struct run *runs = ARENA_ARRAY(arena, struct run, list.count);
    memcpy(runs, list.items, list.count * sizeof(*runs));
    sort_items(arena, runs, list.count, sizeof(*runs), compare_paths, NULL);
    struct buffer text = {.arena = arena};
    for (size_t i = 0; i < list.count; i++) {
        buffer_format(&text, "%s%s%s", i ? " " : "", runs[i].format ? "" : "!", runs[i].path);
        if (runs[i].format) {
            assert_int_equal(open_trace(arena, runs[i].path, NULL)->rank_count, runs[i].file_count);
        }
    }
    return without_top(arena, buffer_text(&text), top);
}
