#include "cli/interrupt.h"
#include "cli/messages.h"
#include "cli/run.h"
#include "views/viewer.h"

#include <malloc.h>
#include <signal.h>

struct program {
    const char *const *words;
    size_t word_count;
    struct budget budget;
    struct arena *arena;
    const struct viewer_options *viewer; /* set when the viewer is to run, which it does outside any job */
    enum exit_status status;
};

static const char *const *kept_arguments(struct arena *arena, const struct arguments *arguments)
{
    const char **words = ARENA_ARRAY(arena, const char *, 2 * OPTION_COUNT + 1);
    size_t count = 0;
    for (enum option_id id = 0; id < OPTION_COUNT; id++) {
        if (options[id].reopens && arguments->values[id]) {
            words[count++] = arena_format(arena, "--%s", options[id].name);
            words[count++] = arguments->values[id];
        }
    }
    return words;
}

static const struct viewer_options *viewer_options_of(struct arena *arena, const struct settings *settings)
{
    const struct arguments *arguments = &settings->arguments;
    struct viewer_options *viewer = ARENA_NEW(arena, struct viewer_options);
    *viewer = (struct viewer_options){
        .paths = {arguments->paths[0], arguments->paths[1]},
        .path_count = arguments->path_count,
        .open = settings->open,
        .donors = {settings->donors[0], settings->donors[1]},
        .filter = arguments->values[OPTION_FILTER],
        .ranges = {settings->range_texts[0], settings->range_texts[1]},
        .view = arguments->values[OPTION_VIEW],
        .cursor = arguments->values[OPTION_CURSOR],
        .keymap = arguments->values[OPTION_KEYS],
        .kept_arguments = kept_arguments(arena, arguments),
        .method = settings->method,
        .compare = settings->compare,
        .ascii = arguments->values[OPTION_ASCII] != NULL,
    };
    return viewer;
}

static void run_command_line(void *context)
{
    struct program *program = context;
    struct arena *arena = program->arena;
    const struct arguments arguments = arguments_parse(arena, program->words, program->word_count);
    if (arguments.values[OPTION_HELP]) {
        run_help(arena, arguments.command);
        return;
    }
    if (arguments.values[OPTION_VERSION]) {
        puts("kernav " KERNAV_VERSION);
        return;
    }
    const struct settings *settings = settings_create(arena, &arguments);
    const struct viewer_options *viewer = settings->interactive ? viewer_options_of(arena, settings) : NULL;
    program->budget.limit_bytes = settings->memory_limit_bytes;
    program->viewer = viewer;
    if (!viewer) {
        program->status = run_report(arena, settings);
    }
}

/* Left alone, glibc raises this threshold as large blocks are freed, and then keeps their memory in its heap. */
static void return_large_blocks_at_once(void)
{
#ifdef M_MMAP_THRESHOLD
    enum { LARGE_BLOCK_BYTES = 320 * 1024 }; /* above the buffers that come and go all the time */
    mallopt(M_MMAP_THRESHOLD, LARGE_BLOCK_BYTES);
#endif
}

int main(int count, char **words)
{
    signal(SIGXFSZ, SIG_IGN); /* a file size limit is then an error like a full disk */
    return_large_blocks_at_once();
    struct program program = {.words = (const char *const *)words + (count > 0),
                              .word_count = count > 0 ? count - 1 : 0};
    program.arena = arena_create_root(&program.budget);
    if (!program.arena) {
        message_print("out of memory");
        return STATUS_FAILED;
    }
    struct job job = {0};
    struct error error;
    const bool done = job_run(&job, run_command_line, &program, &error) &&
                      (!program.viewer || viewer_run(program.arena, program.viewer, &error));
    arena_destroy(program.arena);
    interrupt_finish();
    if (!done) {
        message_print("%s", error.message);
    }
    return done ? (int)program.status : STATUS_FAILED;
}
