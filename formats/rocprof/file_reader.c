#include "formats/rocprof/file_reader.h"

#include "base/job.h"
#include "base/tokens.h"
#include "formats/gpu/damage.h"
#include "formats/rocprof/databases.h"
#include "formats/rocprof/json.h"

struct file_reading {
    const struct reading *reading;
    struct rocprof_run *run;
    struct rocprof_tables *tables;
    const struct rocprof_file *file;
    struct arena *arena;
};

enum slice_kind rocprof_totals_kind(const char *path)
{
    const struct bytes name = path ? rocprof_files_name(path) : BYTES("");
    return bytes_find(name, "kernel_stats") || bytes_ends_with(name, ".stats.csv")   ? KIND_KERNEL
           : bytes_find(name, "marker")                                              ? KIND_ANNOTATION
           : bytes_find(name, "copy_stats")                                          ? KIND_COPY
           : bytes_holds_any(name, ANY_OF("_api_stats", ".hip_stats", ".hsa_stats")) ? KIND_RUNTIME_CALL
                                                                                     : KIND_OTHER;
}

static void read_file_now(void *context)
{
    const struct file_reading *work = context;
    const struct reading *reading = work->reading;
    const char *path = work->file->path;
    const bool is_opened = reading->source && path == reading->path;
    struct source *source = is_opened ? reading->source : source_open(work->arena, path);
    if (work->file->kind == FILE_DATABASE) {
        struct database *database = database_open(work->arena, source);
        rocpd_add(work->run, database);
        damage_report_database(reading->builder, database);
    } else if (work->file->kind == FILE_JSON) {
        rocprof_json_add(work->run, source);
    } else {
        struct csv *csv = csv_open(work->arena, source, &rocprof_csv_layout);
        if (!csv) {
            job_fail(ERROR_INPUT, "it has no header that rocprof writes");
        }
        rocprof_tables_read(work->tables, csv, rocprof_totals_kind(path));
    }
    if (!is_opened) {
        source_finish(source);
        if (source_damage(source)) {
            job_fail(ERROR_INPUT, "%s", source_damage(source));
        }
    }
}

void rocprof_read_file(const struct reading *reading, struct rocprof_run *run, struct rocprof_tables *tables,
                       const struct rocprof_file *file)
{
    struct file_reading work = {reading, run, tables, file, arena_create(reading->scratch)};
    struct error error;
    if (!job_run(NULL, read_file_now, &work, &error)) {
        if (error.code != ERROR_INPUT) {
            job_fail_again(&error);
        }
        run->is_damaged = true;
        const struct bytes name = rocprof_files_name(file->path);
        builder_warn(reading->builder, WARNING_UNREADABLE_FILE, "%.*s is left out, in whole or in part: %s",
                     (int)name.size, name.data, error.message);
        if (!run->obstacle) {
            run->obstacle = arena_format(run->arena, "%.*s: %s", (int)name.size, name.data, error.message);
        }
    }
    arena_destroy(work.arena);
}
