/* Opens a whole recording of AMD's profilers from its directory or from any one of its CSV files. */
#include "base/job.h"
#include "base/path.h"
#include "formats/format.h"
#include "formats/rocprof/file_reader.h"
#include "formats/rocprof/json.h"
#include "formats/rocprof/workload.h"
#include "wire/database.h"

enum { FIRST_PASS = 1 };

/* The files of one process, in the order of reading. */
struct file_group {
    const struct rocprof_file *items;
    size_t count;
};

/* What was opened, and the further passes that add counters to it. */
struct recording {
    const struct reading *reading;
    struct rocprof_run *run;
    VECTOR(rocprof_file_vector) passes;
};

static enum format_match detect_csv(struct bytes head)
{
    return csv_detect(head, &rocprof_csv_layout) ? MATCH_CERTAIN : MATCH_NONE;
}

/* Takes the files of the next process off a list. */
static struct file_group take_process(rocprof_file_vector *files)
{
    struct file_group group = {files->items, 0};
    while (group.count < files->count && strcmp(group.items[group.count].process, group.items[0].process) == 0) {
        group.count++;
    }
    if (group.count > 0) {
        files->items += group.count;
        files->count -= group.count;
    }
    return group;
}

static void read_files(const struct recording *recording, struct rocprof_tables *tables, struct file_group group,
                       enum rocprof_file_kind kind)
{
    for (size_t i = 0; i < group.count; i++) {
        if (group.items[i].kind == kind) {
            rocprof_read_file(recording->reading, recording->run, tables, &group.items[i]);
        }
    }
}

static int64_t pid_in(const char *process)
{
    int64_t pid;
    return parse_i64((struct bytes){process, strcspn(process, "_*")}, &pid) && pid > 0 ? pid : UNKNOWN;
}

static void read_csv_process(struct recording *recording, struct file_group group)
{
    struct rocprof_run *run = recording->run;
    struct arena *arena = arena_create(run->arena);
    struct rocprof_tables tables = rocprof_tables_start(run, arena, pid_in(group.items[0].process));
    const int64_t earlier_kernels = run->kernel_count;
    read_files(recording, &tables, group, FILE_AGENTS);
    read_files(recording, &tables, group, FILE_COUNTERS);
    for (size_t i = 0; i < recording->passes.count; i++) {
        tables.pass++;
        read_files(recording, &tables, take_process(&recording->passes.items[i]), FILE_COUNTERS);
    }
    read_files(recording, &tables, group, FILE_KERNELS);
    rocprof_tables_end_kernels(&tables);
    read_files(recording, &tables, group, FILE_EVENTS);
    const bool has_events = !builder_is_empty(run->builder);
    if (run->kernel_count == earlier_kernels) {
        read_files(recording, &tables, group, FILE_KERNEL_TOTALS);
    }
    for (size_t i = 0; i < group.count && !has_events; i++) {
        /* The totals of whole domains repeat all others. */
        if (group.items[i].kind == FILE_OTHER_TOTALS &&
            (group.count == 1 || strcmp(group.items[i].content, "domain_stats") != 0)) {
            rocprof_read_file(recording->reading, recording->run, &tables, &group.items[i]);
        }
    }
    arena_destroy(arena);
}

static bool has_kind(struct file_group group, enum rocprof_file_kind kind)
{
    for (size_t i = 0; i < group.count; i++) {
        if (group.items[i].kind == kind) {
            return true;
        }
    }
    return false;
}

/* A process may have been written in several forms, which hold the same. */
static void read_process(struct recording *recording, struct file_group group)
{
    const bool has_csv_kernels = has_kind(group, FILE_KERNELS) || has_kind(group, FILE_COUNTERS);
    const enum rocprof_file_kind other = has_kind(group, FILE_DATABASE) ? FILE_DATABASE : FILE_JSON;
    if (has_csv_kernels || !has_kind(group, other)) {
        read_csv_process(recording, group);
        return;
    }
    builder_facts(recording->run->builder)->format = other == FILE_DATABASE ? "rocpd" : "rocprof-json";
    read_files(recording, NULL, group, other);
    if (recording->passes.count > 0) {
        builder_warn(
            recording->run->builder, WARNING_ONE_PASS,
            "only the counters of the first pass are read; to join all, record with: rocprofv3 --output-format csv");
    }
}

struct file_check {
    struct arena *arena;
    const struct rocprof_file *file;
    bool matches;
};

static void check_file(void *context)
{
    struct file_check *check = context;
    const struct bytes head = source_head(source_peek(check->arena, check->file->path));
    check->matches = check->file->kind == FILE_DATABASE ? database_detect(head) && bytes_find(head, "rocpd_info_")
                     : check->file->kind == FILE_JSON   ? rocprof_json_format.detect(head) == MATCH_CERTAIN
                                                        : detect_csv(head) == MATCH_CERTAIN;
}

/* Drops the JSON files and databases that only have a name like rocprofv3's. Returns whether any file is really its. */
static bool keep_genuine(struct arena *scratch, rocprof_file_vector *files)
{
    bool found = false;
    size_t kept = 0;
    for (size_t i = 0; i < files->count; i++) {
        struct file_check check = {arena_create(scratch), &files->items[i], false};
        const bool is_csv = check.file->kind < FILE_DATABASE;
        struct error error;
        if (!(is_csv && found) && !job_run(NULL, check_file, &check, &error) && error.code != ERROR_INPUT &&
            error.code != ERROR_SYSTEM) {
            job_fail_again(&error);
        }
        arena_destroy(check.arena);
        found |= check.matches;
        if (is_csv || check.matches) {
            files->items[kept++] = *check.file;
        }
    }
    files->count = kept;
    return found;
}

/* Whether two processes have names that differ only in their numbers, as those of one run do. */
static bool differ_in_numbers(const char *a, const char *b)
{
    for (; *a || *b; a++, b++) {
        a += strspn(a, "0123456789");
        b += strspn(b, "0123456789");
        if (*a != *b || !*a) {
            return *a == *b;
        }
    }
    return true;
}

/* Empty when the directory is not one run of rocprofv3. */
static rocprof_file_vector files_of_run(struct arena *scratch, const char *directory, bool *has_passes)
{
    rocprof_file_vector files = rocprof_files_of_pass(scratch, directory, FIRST_PASS);
    *has_passes = files.count > 0;
    files = *has_passes ? files : rocprof_files_list(scratch, directory);
    bool is_one_run = keep_genuine(scratch, &files);
    for (size_t i = 1; i < files.count; i++) {
        is_one_run &= differ_in_numbers(files.items[0].process, files.items[i].process);
    }
    return is_one_run ? files : (rocprof_file_vector){0};
}

static bool claims_run(struct arena *scratch, const char *path)
{
    bool has_passes;
    return files_of_run(scratch, path, &has_passes).count > 0;
}

static void read_run(const struct reading *reading)
{
    struct recording recording = {reading, rocprof_run_create(reading)};
    bool has_passes;
    rocprof_file_vector files = files_of_run(reading->scratch, reading->path, &has_passes);
    for (uint32_t pass = FIRST_PASS + 1; has_passes; pass++) {
        const rocprof_file_vector repeat = rocprof_files_of_pass(reading->scratch, reading->path, pass);
        has_passes = repeat.count > 0;
        if (has_passes) {
            VECTOR_PUSH(reading->scratch, &recording.passes, repeat);
        }
    }
    while (files.count > 0) {
        read_process(&recording, take_process(&files));
    }
    rocprof_run_finish(recording.run, ROCPROF_V3_ADVICE);
}

static void read_with_siblings(const struct reading *reading, const struct rocprof_file *opened)
{
    struct recording recording = {reading, rocprof_run_create(reading)};
    const rocprof_file_vector all =
        rocprof_files_list(reading->scratch, path_directory(reading->scratch, reading->path));
    rocprof_file_vector siblings = {0};
    VECTOR_PUSH(reading->scratch, &siblings, *opened);
    for (size_t i = 0; i < all.count; i++) {
        const struct rocprof_file *file = &all.items[i];
        if (file->kind < FILE_DATABASE && strcmp(file->process, opened->process) == 0 &&
            strcmp(file->content, opened->content) != 0) {
            VECTOR_PUSH(reading->scratch, &siblings, *file);
        }
    }
    read_csv_process(&recording, (struct file_group){siblings.items, siblings.count});
    rocprof_run_finish(recording.run, ROCPROF_V3_ADVICE);
}

static void read_alone(const struct reading *reading, struct csv *csv)
{
    const enum rocprof_table table = rocprof_csv_table(csv_fields(csv));
    if (table >= TABLE_AGENT_LIST) {
        job_fail(ERROR_INPUT,
                 "this side file of rocprof has no events; open the run's pmc_perf.csv or *_kernel_trace.csv");
    }
    struct rocprof_run *run = rocprof_run_create(reading);
    struct rocprof_tables tables = rocprof_tables_start(run, reading->scratch, UNKNOWN);
    rocprof_tables_read(&tables, csv, rocprof_totals_kind(reading->path));
    rocprof_tables_end_kernels(&tables);
    rocprof_run_finish(run, ROCPROF_V3_ADVICE);
}

static void read_csv(const struct reading *reading)
{
    struct rocprof_file opened;
    if (reading->path && rocprof_file_parse(reading->scratch, reading->path, &opened) && opened.kind < FILE_DATABASE) {
        read_with_siblings(reading, &opened);
        return;
    }
    struct csv *csv = csv_open(reading->scratch, reading->source, &rocprof_csv_layout);
    if (!csv) {
        job_fail(ERROR_INPUT, "the CSV file has no header that rocprof writes");
    }
    if (!rocprof_workload_read(reading, csv)) {
        read_alone(reading, csv);
    }
}

const struct format rocprof_csv_format = {
    .name = "rocprof-csv",
    .detect = detect_csv,
    .read = read_csv,
    .claims_directory = claims_run,
    .read_directory = read_run,
};
