#include "tests/support/exercise.h"

#include "base/job.h"
#include "base/limits.h"
#include "base/text.h"
#include "formats/open.h"
#include "views/registry.h"
#include "wire/json_document.h"

#include <stdlib.h>

enum { ROWS_WRITTEN = 12, DEEPEST_DRILL = 2, OUTPUT_FORMATS = OUTPUT_HTML + 1 };

static compare_report *const comparison_reports[] = {
    compare_align_report,       compare_sequence_report, compare_listing_report, compare_analyze_report,
    compare_differences_report, compare_fusion_report,   compare_host_report,    compare_counters_report,
};

enum { TASK_MEMORY_COMPARISON, TASK_SLICE, TASK_EXPORT, SINGLE_TASKS };

struct exercise {
    struct arena *arena;
    const struct scope *scope;
    const struct scope *other;
    uint64_t variation;
};

static void require(bool holds, const char *rule, const char *what)
{
    if (!holds) {
        job_fail(ERROR_SYSTEM, "broken rule: %s (%s)", rule, what ? what : "unnamed");
    }
}

/* Small variations go through the first choices in turn. */
static size_t choose(struct exercise *exercise, size_t count)
{
    const size_t choice = exercise->variation % count;
    exercise->variation += exercise->variation >> 7;
    return choice;
}

void exercise_check_text(struct bytes text, const char *what)
{
    while (text.size > 0) {
        if (text.data[0] >= ' ' && text.data[0] <= '~') {
            text = (struct bytes){text.data + 1, text.size - 1};
            continue;
        }
        const bool is_replacement = bytes_starts_with(text, "\xef\xbf\xbd");
        const uint32_t character = text_decode(&text);
        require(character != TEXT_REPLACEMENT || is_replacement, "output is UTF-8", what);
        require(character == '\n' || (character >= ' ' && (character < 0x7f || character >= 0xa0)),
                "output has no control characters", what);
    }
}

struct capture {
    FILE *stream;
    char *data;
    size_t size;
};

static void release_capture(void *resource)
{
    struct capture *capture = resource;
    fclose(capture->stream);
    free(capture->data);
}

static struct capture *start_capture(struct arena *arena)
{
    struct capture *capture = ARENA_NEW(arena, struct capture);
    capture->stream = open_memstream(&capture->data, &capture->size);
    require(capture->stream, "a stream opens in memory", "capture");
    arena_defer(arena, release_capture, capture);
    return capture;
}

static struct bytes captured(struct capture *capture)
{
    fflush(capture->stream);
    return (struct bytes){capture->data, capture->size};
}

struct bytes exercise_write_report(struct arena *arena, const struct report *report,
                                   const struct output_options *options)
{
    struct capture *capture = start_capture(arena);
    output_report(capture->stream, arena, report, options);
    return captured(capture);
}

struct bytes exercise_write_trace(struct arena *arena, const struct scope *scope)
{
    struct capture *capture = start_capture(arena);
    output_trace(capture->stream, arena, scope);
    return captured(capture);
}

static void write_report(struct exercise *exercise, const struct report *report)
{
    static const int32_t widths[] = {80, 200, 33, 1, 120};
    const struct output_options options = {
        .format = (enum output_format)choose(exercise, OUTPUT_FORMATS),
        .filter = exercise->scope->filter,
        .has_limit = true,
        .limit = ROWS_WRITTEN,
        .width = widths[choose(exercise, COUNT_OF(widths))],
        .ascii = choose(exercise, 3) == 2,
    };
    if (options.format == OUTPUT_CSV && !report_main_table(report)) {
        return;
    }
    const struct bytes written = exercise_write_report(exercise->arena, report, &options);
    exercise_check_text(written, output_format_names[options.format]);
    if (options.format == OUTPUT_JSON && written.size <= LIMIT_STRING_BYTES) {
        require(json_document_parse(exercise->arena, written), "JSON parses", report->title);
    }
}

static void visit_report(struct exercise *exercise, const struct report *report, int32_t depth);

static void visit_row(struct exercise *exercise, const struct table *table, size_t row, int32_t depth)
{
    struct buffer text = {.arena = exercise->arena};
    for (size_t column = 0; column < table->column_count; column++) {
        cell_append_text(&text, table_cell(table, column, row), table->columns[column].unit,
                         table->columns[column].flags);
    }
    if (table->parent) {
        const uint32_t parent = table->parent(table, row);
        require(parent == NO_INDEX || parent < row, "a parent is an earlier row", table->id);
    }
    if (table->look) {
        require(table->look(table, row).kernel_class < CLASS_COUNT, "a row's class exists", table->id);
    }
    for (uint32_t side = 0; table->place && side < 2; side++) {
        const struct place place = table->place(table, row, side);
        require(place.slice == NO_INDEX || place.slice < place.trace->slice_count, "a row's slice exists", table->id);
    }
    if (table->describe) {
        table->describe(table, row, &text);
    }
    const struct report *opened =
        table->open && depth < DEEPEST_DRILL ? table->open(table, row, exercise->arena) : NULL;
    if (opened) {
        visit_report(exercise, opened, depth + 1);
    }
}

static void visit_tables(struct exercise *exercise, const struct report *report, int32_t depth)
{
    for (size_t index = 0; index < report->parts.count; index++) {
        const struct report_part *part = &report->parts.items[index];
        if (part->kind == PART_REPORT) {
            visit_tables(exercise, part->report, depth);
        } else if (part->kind == PART_TABLE && part->table->row_count > 0) {
            visit_row(exercise, part->table, choose(exercise, part->table->row_count), depth);
        }
    }
}

static void visit_report(struct exercise *exercise, const struct report *report, int32_t depth)
{
    require(report->parts.count > 0, "a report says something", report->title);
    write_report(exercise, report);
    visit_tables(exercise, report, depth);
}

static void run_analysis(struct exercise *exercise, const struct analysis *analysis)
{
    struct analysis_options options = {0};
    const char *const *groupings = analysis->groupings ? analysis->groupings(exercise->scope->trace) : NULL;
    size_t count = 0;
    while (groupings && groupings[count]) {
        count++;
    }
    options.group_by = count ? groupings[choose(exercise, count)] : NULL;
    if (choose(exercise, 3) == 1) {
        options.peaks.gflops = 1000;
        options.peaks.gib_per_second = 100;
    }
    visit_report(exercise, analysis->run(exercise->arena, exercise->scope, &options), 0);
}

static void run_comparison(struct exercise *exercise, compare_report *report)
{
    const bool swapped = choose(exercise, 2);
    const struct comparison *comparison = compare_scopes(exercise->arena, swapped ? exercise->other : exercise->scope,
                                                         swapped ? exercise->scope : exercise->other,
                                                         (enum compare_method)choose(exercise, METHOD_COUNT));
    const struct compare_options options = {.metric = (enum compare_metric)choose(exercise, METRIC_COUNT)};
    visit_report(exercise, report(exercise->arena, comparison, &options), 0);
}

static int64_t kernel_time(const struct trace *trace)
{
    int64_t total = 0;
    for (size_t index = 0; index < trace->kernels.count; index++) {
        total += slice_duration(trace, trace->kernels.items[index]);
    }
    return total;
}

static bool has_slices(const struct scope *scope)
{
    slice_id slice = 0;
    while (slice < scope->trace->slice_count && !scope_has(scope, slice)) {
        slice++;
    }
    return slice < scope->trace->slice_count;
}

static void export_and_reopen(struct exercise *exercise)
{
    const struct scope *scope = exercise->scope;
    const struct trace *trace = scope->trace;
    const bool is_narrowed = scope->filter || !range_is_all(scope->range);
    if (is_narrowed && !has_slices(scope)) {
        return;
    }
    const struct bytes exported = exercise_write_trace(exercise->arena, scope);
    exercise_check_text(exported, "export");
    if (is_narrowed || trace->slice_count == 0) {
        return;
    }
    const struct trace *again = open_trace_bytes(exercise->arena, exported, "export", &(struct open_options){0});
    require(again->slice_count == trace->slice_count, "an export keeps the slices", trace->facts.format);
    require(again->kernels.count == trace->kernels.count, "an export keeps the kernels", trace->facts.format);
    require(kernel_time(again) == kernel_time(trace), "an export keeps the kernel time", trace->facts.format);
}

static void run_single(struct exercise *exercise, size_t task)
{
    const struct scope *scope = exercise->scope;
    if (task == TASK_MEMORY_COMPARISON) {
        visit_report(exercise,
                     compare_memory_report(exercise->arena, scope, exercise->other, &(struct analysis_options){0}), 0);
    } else if (task == TASK_EXPORT) {
        export_and_reopen(exercise);
    } else if (scope->trace->slice_count > 0) {
        const slice_id slice = scope->trace->slice_count - 1 - (slice_id)choose(exercise, scope->trace->slice_count);
        visit_report(exercise, slice_report(exercise->arena, scope, slice), 0);
    }
}

/* NULL after the last view, and `*index` is then what is left of it. */
static const struct view_entry *find_analysis(size_t *index)
{
    for (const struct view_entry *entry = registry; entry < registry + registry_count; entry++) {
        if (entry->analysis && *index == 0) {
            return entry;
        }
        *index -= entry->analysis != NULL;
    }
    return NULL;
}

size_t exercise_task_count(void)
{
    size_t left = SIZE_MAX;
    find_analysis(&left);
    return SIZE_MAX - left + COUNT_OF(comparison_reports) + SINGLE_TASKS;
}

const char *exercise_task_name(struct arena *arena, size_t task)
{
    static const char *const singles[SINGLE_TASKS] = {"memory comparison", "slice", "export"};
    const struct view_entry *entry = find_analysis(&task);
    if (entry) {
        return entry->id;
    }
    return task < SINGLE_TASKS ? singles[task] : arena_format(arena, "comparison %zu", task - SINGLE_TASKS);
}

void exercise_task(struct arena *arena, size_t task, const struct scope *scope, const struct scope *other,
                   uint64_t variation)
{
    struct exercise exercise = {arena_create(arena), scope, other, variation};
    const struct view_entry *entry = find_analysis(&task);
    if (entry) {
        run_analysis(&exercise, entry->analysis);
    } else if (task < SINGLE_TASKS) {
        run_single(&exercise, task);
    } else {
        run_comparison(&exercise, comparison_reports[task - SINGLE_TASKS]);
    }
    arena_destroy(exercise.arena);
}

void exercise_all(struct arena *arena, const struct scope *scope, const struct scope *other, uint64_t variations)
{
    for (size_t task = 0; task < exercise_task_count(); task++) {
        for (uint64_t variation = 0; variation < variations; variation++) {
            exercise_task(arena, task, scope, other, variation);
        }
    }
}
