/* Loads one trace, or two side by side, and does nothing else. Prints the bytes of each one's packed arguments. */
#include "base/job.h"
#include "base/parallel.h"
#include "formats/open.h"
#include "store/private.h"

#include <stdio.h>

struct loading {
    struct arena *arena;
    char **paths;
    size_t count;
};

static void load_one(void *context, size_t index)
{
    const struct loading *loading = context;
    const struct open_options options = {0};
    const struct args_store *args = &open_trace(loading->arena, loading->paths[index], &options)->private_parts->args;
    size_t bytes = 0;
    for (size_t i = 0; i < args->blocks.count; i++) {
        bytes += args->blocks.items[i].packed_size;
    }
    printf("%zu\n", bytes);
}

static void load_all(void *context)
{
    const struct loading *loading = context;
    parallel_run(loading->count, load_one, context);
}

int main(int count, char **words)
{
    struct budget budget = {0};
    struct loading loading = {arena_create_root(&budget), words + 1, (size_t)count - 1};
    struct job job = {0};
    struct error error = {.message = "usage: load TRACE [TRACE]"};
    const bool done = loading.arena && count > 1 && job_run(&job, load_all, &loading, &error);
    arena_destroy(loading.arena);
    if (!done) {
        fprintf(stderr, "%s\n", error.message);
    }
    return done ? 0 : 2;
}
