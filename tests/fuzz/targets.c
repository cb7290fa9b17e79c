#include "tests/fuzz/targets.h"

#include "analysis/path/what_if.h"
#include "base/parallel.h"
#include "formats/detect.h"
#include "formats/open.h"
#include "tests/support/exercise.h"
#include "tests/support/querying.h"
#include "ui/keymap.h"
#include "ui/paste.h"
#include "views/registry.h"
#include "views/sql_tables.h"

#include <sqlite3.h>
#include <xxhash.h>

enum { BUDGET_BYTES = 512 << 20, QUICK_TASKS = 3, THOROUGH_VARIATIONS = 2 };

static const struct fuzz_target targets[] = {
    {"chrome", SYNTAX_TEXT, {"chrome-json"}}, /* PyTorch's and JAX's too */
    {"export", SYNTAX_TEXT, {"kernav-export", "xprof-table"}},
    {"xla", SYNTAX_PROTOBUF, {"xplane", "hlo-proto"}},
    {"hlo", SYNTAX_TEXT, {"hlo-text", "oom-log"}},
    {"perfetto", SYNTAX_PROTOBUF, {"perfetto"}},
    {"rocprof", SYNTAX_TEXT, {"rocprof-csv", "rocprof-compute", "rocprof-json", "rocprof-systems-json", "ncu-csv"}},
    {"pickle", SYNTAX_CONTAINER, {"torch-memory-snapshot"}},
    {"nsight", SYNTAX_CONTAINER, {"nsys-rep", "ncu-rep"}},
    {"nsys-stats", SYNTAX_TEXT, {"nsys-csv"}},
    {"sqlite", SYNTAX_DATABASE, {"sqlite"}},
    {"language", SYNTAX_TEXT, {NULL}},
};

/* What filters select from, and what inputs are compared with. */
static const char reference_path[] = "tests/data/torch/stray-commas.json";

struct trial {
    struct arena *arena;
    const struct fuzz_target *target;
    struct bytes input;
    enum fuzz_effort effort;
    uint64_t hash;
    const struct scope *scope;
};

const struct fuzz_target *fuzz_target(size_t index)
{
    return index < COUNT_OF(targets) ? &targets[index] : NULL;
}

static uint64_t next_choice(struct trial *trial)
{
    trial->hash = XXH3_64bits(&trial->hash, sizeof(trial->hash));
    return trial->hash;
}

static const struct trace *open_reference(struct trial *trial)
{
    return open_trace(trial->arena, reference_path, &(struct open_options){0});
}

/* The scope itself, the later half of its trace, or another trace. */
static const struct scope *choose_other(struct trial *trial, uint64_t choice)
{
    const struct trace *trace = trial->scope->trace;
    switch (choice % 3) {
    case 0:
        return trial->scope;
    case 1:
        return scope_create(trial->arena, trace, NULL, (struct time_range){trace->span.end / 2, INT64_MAX});
    default:
        return scope_create(trial->arena, open_reference(trial), NULL, RANGE_ALL);
    }
}

static void ask_questions(void *context)
{
    struct trial *trial = context;
    const struct scope *other = choose_other(trial, next_choice(trial));
    for (size_t done = 0; done < QUICK_TASKS; done++) {
        const size_t task = next_choice(trial) % exercise_task_count();
        const bool swapped = next_choice(trial) % 4 == 0;
        exercise_task(trial->arena, task, swapped ? other : trial->scope, swapped ? trial->scope : other,
                      next_choice(trial));
    }
    if (trial->effort == EFFORT_THOROUGH) {
        exercise_all(trial->arena, trial->scope, other, THOROUGH_VARIATIONS);
    }
}

bool fuzz_takes(const struct fuzz_target *target, struct bytes input)
{
    const struct format *format = detect_file(input).format;
    for (const char *const *name = target->formats; format && *name; name++) {
        if (strcmp(*name, format->name) == 0) {
            return true;
        }
    }
    return false;
}

static void read_again(void *context)
{
    const struct trial *trial = context;
    const struct trace *whole = trial->scope->trace;
    const struct trace *split = open_trace_bytes(trial->arena, trial->input, "input", &(struct open_options){0});
    if (split->slice_count != whole->slice_count || split->warning_count != whole->warning_count ||
        split->span.end != whole->span.end || strings_count(split->strings) != strings_count(whole->strings)) {
        job_fail(ERROR_SYSTEM, "broken rule: the size of the parts changes nothing");
    }
}

/* An input of this size is one part, so the code that joins parts would otherwise never run. */
static void read_in_small_parts(struct trial *trial)
{
    enum { PART_DIVISOR = 256 };
    struct error error;
    parallel_shrink_parts(PART_DIVISOR);
    const bool done = job_run(NULL, read_again, trial, &error);
    parallel_shrink_parts(1);
    if (!done) {
        job_fail(error.code == ERROR_INPUT ? ERROR_SYSTEM : error.code, "%s", error.message);
    }
}

static void read_trace(void *context)
{
    struct trial *trial = context;
    if (fuzz_takes(trial->target, trial->input)) {
        const struct trace *trace = open_trace_bytes(trial->arena, trial->input, "input", &(struct open_options){0});
        trial->scope = scope_create(trial->arena, trace, NULL, RANGE_ALL);
        if (next_choice(trial) % 4 == 0) {
            read_in_small_parts(trial);
        }
    }
}

static void read_filter(void *context)
{
    struct trial *trial = context;
    const struct filter *filter =
        filter_parse(trial->arena, arena_copy(trial->arena, trial->input), registry_knows_column);
    trial->scope = scope_create(trial->arena, open_reference(trial), filter, RANGE_ALL);
}

static void read_range(void *context)
{
    struct trial *trial = context;
    const struct time_range range = filter_parse_range(arena_copy(trial->arena, trial->input));
    trial->scope = scope_create(trial->arena, open_reference(trial), NULL, range);
}

static void read_changes(void *context)
{
    const struct trial *trial = context;
    what_if_parse_line(trial->arena, arena_copy(trial->arena, trial->input), registry_knows_column, NULL, 0);
}

static void read_query(void *context)
{
    struct trial *trial = context;
    const char *query = arena_copy(trial->arena, trial->input);
    /* A query with a WITH clause may never end, and only a user can stop it. */
    if (sqlite3_strlike("%with%", query, 0) == 0) {
        return;
    }
    const struct scope *scope = scope_create(trial->arena, open_reference(trial), NULL, RANGE_ALL);
    const struct report *answer =
        sql_run(trial->arena, &(struct sql_request){query, sql_reports(trial->arena), {scope, scope}});
    querying_write(trial->arena, answer,
                   (struct output_options){.format = (enum output_format)(next_choice(trial) % (OUTPUT_HTML + 1)),
                                           .all_columns = true});
}

static void read_keymap(void *context)
{
    struct trial *trial = context;
    struct keymap keymap = {.arena = trial->arena, .sets = all_action_sets};
    keymap_read(&keymap, trial->input, "input");
}

static void read_keys(void *context)
{
    const struct trial *trial = context;
    struct paste paste = {0};
    struct bytes rest = trial->input;
    for (key_press key; paste_take_key(&paste, &rest, true, &key);) {
        key_label(key & ~(key_press)PRESS_PASTED);
    }
}

/* `refusal` is how this reader turns bad input down. */
static bool read_and_ask(struct trial *trial, job_work *read, enum error_code refusal, struct error *fault)
{
    struct job job = {0};
    trial->scope = NULL;
    if (!job_run(&job, read, trial, fault)) {
        return fault->code == refusal || fault->code == ERROR_LIMIT;
    }
    /* A regex may pass its limit on any text that it meets later. */
    return !trial->scope || job_run(&job, ask_questions, trial, fault) ||
           (trial->scope->filter && fault->code == refusal);
}

bool fuzz_run(const struct fuzz_target *target, struct bytes input, enum fuzz_effort effort, struct error *fault)
{
    static job_work *const languages[] = {read_filter, read_range, read_changes, read_query, read_keymap, read_keys};
    struct budget budget = {.limit_bytes = BUDGET_BYTES};
    struct trial trial = {arena_create_root(&budget), target, input, effort, XXH3_64bits(input.data, input.size)};
    bool sound = !target->formats[0] || read_and_ask(&trial, read_trace, ERROR_INPUT, fault);
    for (size_t index = 0; sound && !target->formats[0] && index < COUNT_OF(languages); index++) {
        sound = read_and_ask(&trial, languages[index], ERROR_USAGE, fault);
    }
    arena_destroy(trial.arena);
    return sound;
}
