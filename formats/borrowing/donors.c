#include "formats/borrowing/donors.h"

#include "base/map.h"
#include "base/parallel.h"
#include "base/path.h"
#include "base/tokens.h"
#include "formats/format.h"
#include "formats/runs/runs.h"
#include "wire/json.h"
#include "wire/source.h"

#include <unistd.h>

struct donor_file {
    const char *path;
    bool was_named; /* by itself, so that it is an error when it does not open */
    struct donor donor;
    struct error error;
};

struct loader {
    struct arena *arena;
    struct open_options options;
    VECTOR(struct donor_file) files;
    struct strings *paths; /* of directories whose index was read, and of the files that those list */
    struct map size_of_path;
    struct donor_list list;
};

static bool add_traces_in(struct loader *loader, const char *path)
{
    if (path_is_file(path)) {
        return false;
    }
    struct arena *arena = loader->arena;
    const bool is_directory = path_open_directory(arena, path) != NULL;
    if (!is_directory && !strpbrk(path, "*?[{")) {
        return false;
    }
    struct recordings found =
        is_directory ? runs_search_directory(arena, path, SEARCH_THOROUGHLY) : runs_search_pattern(arena, path);
    for (size_t i = 0; i < found.readable.count; i++) {
        if (found.readable.items[i].format != &torch_trace_format) {
            return false;
        }
    }
    if (found.readable.count < 2 || found.incomplete) {
        return false;
    }
    stretch_sorted(arena, (struct stretch){found.readable.items, found.readable.count}, runs_compare_paths);
    for (size_t i = 0; i < found.readable.count; i++) {
        VECTOR_PUSH(arena, &loader->files, (struct donor_file){found.readable.items[i].path});
    }
    return true;
}

struct file_job {
    const struct loader *loader;
    struct donor_file *file;
};

static void open_file(void *context)
{
    const struct file_job *job = context;
    job->file->donor.trace = open_trace(job->loader->arena, job->file->path, &job->loader->options);
}

static void load_file(void *context, size_t index)
{
    const struct loader *loader = context;
    struct donor_file *file = &loader->files.items[index];
    if (!job_run(NULL, open_file, &(struct file_job){loader, file}, &file->error) &&
        (file->was_named || file->error.code != ERROR_INPUT)) {
        job_fail_again(&file->error);
    }
}

static string_id path_id(const struct loader *loader, const char *directory, struct bytes name)
{
    return strings_intern(loader->paths,
                          bytes_of(arena_format(loader->arena, "%s/%.*s", directory, (int)name.size, name.data)));
}

/* A list of objects, each with a "file" and its "batch_size". */
static void read_index(struct loader *loader, const char *directory)
{
    const uint32_t known = strings_count(loader->paths);
    const string_id id = path_id(loader, directory, BYTES("execution_details.json"));
    const char *path = strings_text(loader->paths, id);
    if (id < known || !path_is_file(path) || access(path, R_OK) != 0) {
        return;
    }
    struct arena *scratch = arena_create(loader->arena);
    struct json *json = json_open(scratch, source_open(scratch, path));
    struct buffer text = {.arena = scratch};
    for (bool more = json_enter(json, JSON_ARRAY); more && json_next_item(json);) {
        const struct json_value entry = json_take(json);
        const int64_t size = json_integer(json_find(entry, "batch_size"));
        const struct bytes file = bytes_after_last(json_text(json_find(entry, "file"), &text), '/');
        if (size > 0 && size < NO_INDEX && file.size > 0) {
            /* A file with several sizes has none of its own. */
            const string_id listed = path_id(loader, directory, file);
            const uint32_t before = map_get_or_put(&loader->size_of_path, listed, (uint32_t)size);
            map_put(&loader->size_of_path, listed, before == size ? before : 0);
            VECTOR_PUSH(loader->arena, &loader->list.listed_sizes, size);
        }
    }
    arena_destroy(scratch);
}

static int64_t batch_size_of(struct loader *loader, const char *path)
{
    const char *directory = path_directory(loader->arena, path);
    read_index(loader, directory);
    const uint32_t listed = map_get(&loader->size_of_path, path_id(loader, directory, bytes_of(path_base_name(path))));
    return listed != NO_INDEX && listed > 0 ? listed : names_batch_size_of_file(path_base_name(path));
}

static void warn_of_losses(struct trace *trace, const struct donor_file *file)
{
    const struct trace *donor = file->donor.trace;
    if (!donor) {
        load_warn(trace, WARNING_DAMAGED_DONOR,
                  arena_format(trace->arena, "nothing is borrowed from %s", file->error.message));
    }
    for (uint32_t i = 0; donor && i < donor->warning_count; i++) {
        if (warning_types[donor->warnings[i].kind].loses_data) {
            load_warn(trace, WARNING_DAMAGED_DONOR,
                      arena_format(trace->arena, "--with %s: %s", donor->path, donor->warnings[i].message));
        }
    }
}

struct donor_list donors_load(struct arena *arena, struct trace *trace, struct path_list found,
                              const struct open_options *options)
{
    struct loader loader = {
        .arena = arena,
        .options = {.marks_step = options->marks_step, .step_context = options->step_context, .without_lanes = true},
        .paths = strings_create(arena),
        .size_of_path.arena = arena,
    };
    for (size_t i = 0; i < options->donors.count; i++) {
        if (!add_traces_in(&loader, options->donors.items[i])) {
            VECTOR_PUSH(arena, &loader.files, (struct donor_file){options->donors.items[i], true});
        }
    }
    for (size_t i = 0; i < found.count; i++) {
        VECTOR_PUSH(arena, &loader.files, (struct donor_file){found.items[i], .donor.was_found = true});
    }
    parallel_run(loader.files.count, load_file, &loader);
    struct donor *donors = ARENA_ARRAY(arena, struct donor, loader.files.count);
    for (size_t i = 0; i < loader.files.count; i++) {
        struct donor_file *file = &loader.files.items[i];
        warn_of_losses(trace, file);
        if (file->donor.trace) {
            file->donor.batch_size = batch_size_of(&loader, file->path);
            donors[loader.list.count++] = file->donor;
        }
    }
    loader.list.items = donors;
    return loader.list;
}
