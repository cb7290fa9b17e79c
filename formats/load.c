#include "formats/load.h"

#include "base/job.h"
#include "base/parallel.h"
#include "base/path.h"
#include "formats/detect.h"
#include "measure/clocks.h"

struct part {
    const struct load *load;
    const struct load_input *input;
    struct arena *scratch;
    struct arena *source_arena;
    struct source *source;
    bool rewinds; /* the input cannot be opened a second time */
    struct time_range keep;
    struct builder *builder;
    struct trace *trace;
    struct error error;
};

struct load {
    struct arena *arena;
    const struct open_options *options;
    struct build_options build;
    struct part *parts;
    size_t count;
};

static bool is_standard_input(const char *path)
{
    return strcmp(path, "-") == 0;
}

_Noreturn void load_fail_in(const char *path, const struct error *error)
{
    if (error->code == ERROR_CANCELLED) {
        job_fail_again(error);
    }
    job_fail(error->code, "%s: %s", is_standard_input(path) ? "standard input" : path, error->message);
}

static bool is_file(const struct load_input *input)
{
    return !input->bytes && !is_standard_input(input->path) && path_is_file(input->path);
}

static void open_source(struct part *part)
{
    const struct load_input *input = part->input;
    if (!part->source) {
        part->source_arena = arena_create(part->load->arena);
        part->source = input->bytes ? source_from_memory(part->source_arena, *input->bytes)
                                    : source_open(part->source_arena, input->path);
        source_drop_start(part->source, detect_log_lines(source_head(part->source)));
        part->rewinds = part->load->build.survey && !input->bytes && !is_file(input);
    }
    if (part->rewinds) {
        source_rewind(part->source);
    }
}

static const struct format *format_of(struct source *source, const char *path)
{
    const struct bytes head = source_head(source);
    const struct detection detection = detect_file(head);
    if (detection.match == MATCH_NONE && head.size == SOURCE_HEAD_BYTES && !detect_foreign(head) &&
        !memchr(head.data, '\0', head.size)) {
        return &oom_log_format;
    }
    const char *refusal = detection.match == MATCH_NONE   ? detect_explain(head, path)
                          : detection.match == MATCH_WEAK ? detect_foreign(head)
                                                          : NULL;
    if (refusal) {
        job_fail(ERROR_INPUT, "%s", refusal);
    }
    return detection.format;
}

static void run_reader(void *context)
{
    struct part *part = context;
    const struct load *load = part->load;
    const struct load_input *input = part->input;
    const struct format *format = input->directory_format;
    job_expect(-input->size_bytes);
    if (!format) {
        open_source(part);
        format = input->file_format ? input->file_format : format_of(part->source, input->path);
    }
    struct build_options options = load->build;
    options.keep = load->options->load_range && !options.survey ? &part->keep : NULL;
    part->builder = builder_create(load->arena, &options);
    part->scratch = arena_create(load->arena);
    builder_facts(part->builder)->format = format->name;
    const struct reading reading = {
        .builder = part->builder,
        .scratch = part->scratch,
        .source = part->source,
        .path = input->directory_format || is_file(input) ? input->path : NULL,
    };
    (part->source ? format->read : format->read_directory)(&reading);
    if (part->source) {
        source_finish(part->source);
    }
    if (builder_is_empty(part->builder)) {
        job_fail(ERROR_INPUT, "nothing is recorded in it; check that the profiler was on while the program worked");
    }
    if (part->source && source_damage(part->source)) {
        builder_warn(part->builder, WARNING_DAMAGED_COMPRESSION, "%s; what could be unpacked is shown",
                     source_damage(part->source));
    }
    if (builder_facts(part->builder)->rank == UNKNOWN) {
        builder_facts(part->builder)->rank = input->rank;
    }
}

static void refuse_as_damaged(void *source)
{
    job_fail(ERROR_INPUT, "%s, and no event before that is readable; copy or record it again", source_damage(source));
}

static void finish_builder(void *context)
{
    struct part *part = context;
    part->trace = builder_finish(part->builder, part->input->path);
}

static void read_part(void *context, size_t index)
{
    const struct load *load = context;
    struct part *part = &load->parts[index];
    if (part->error.code != ERROR_NONE) {
        return;
    }
    job_stage(load->build.survey ? "Finding the start" : "Reading");
    struct error error;
    const bool done = job_run(NULL, run_reader, part, &error);
    if (!done) {
        part->error = error;
        part->builder = NULL;
        if (error.code == ERROR_INPUT && part->source && source_damage(part->source)) {
            job_run(NULL, refuse_as_damaged, part->source, &part->error);
        }
    }
    arena_destroy(part->scratch);
    part->scratch = NULL;
    if (!done || !part->rewinds || !load->build.survey) {
        arena_destroy(part->source_arena);
        part->source_arena = NULL;
        part->source = NULL;
    }
    if (!done && error.code != ERROR_INPUT) {
        load_fail_in(part->input->path, &part->error);
    }
    /* At once, so that the next part can use the memory that this one needed only for being built. */
    if (done && !load->build.survey && !job_run(NULL, finish_builder, part, &part->error)) {
        load_fail_in(part->input->path, &part->error);
    }
}

/* Fails when no part is readable. */
static void read_parts(struct load *load)
{
    for (size_t i = 0; i < load->count; i++) {
        job_expect(load->parts[i].error.code == ERROR_NONE ? load->parts[i].input->size_bytes : 0);
    }
    parallel_run(load->count, read_part, load);
    for (size_t i = 0; i < load->count; i++) {
        if (load->parts[i].builder) {
            return;
        }
    }
    load_fail_in(load->parts[0].input->path, &load->parts[0].error);
}

static int64_t clock_base_of(struct builder *builder)
{
    const int64_t base = builder_facts(builder)->clock_base_ns;
    return base == UNKNOWN ? 0 : base;
}

/* A range counts from the first event of any part, which only a whole pass can find. */
static void survey_parts(struct load *load, struct time_range range)
{
    load->build.survey = true;
    read_parts(load);
    load->build.survey = false;
    int64_t origin = INT64_MAX;
    for (const struct part *part = load->parts; part < load->parts + load->count; part++) {
        if (part->builder && builder_first_time(part->builder) != UNKNOWN) {
            origin = min_i64(origin, saturating_add(builder_first_time(part->builder), clock_base_of(part->builder)));
        }
    }
    for (struct part *part = load->parts; part < load->parts + load->count; part++) {
        if (part->builder) {
            const int64_t zero = saturating_subtract(origin, clock_base_of(part->builder));
            part->keep = (struct time_range){saturating_add(zero, range.start), saturating_add(zero, range.end)};
            arena_destroy(builder_arena(part->builder));
            part->builder = NULL;
        }
    }
}

static struct build_options build_options_of(const struct open_options *options)
{
    return (struct build_options){.marks_step = options->marks_step,
                                  .step_context = options->step_context,
                                  .without_lanes = options->without_lanes};
}

struct trace **load_parts(struct arena *arena, struct load_plan *plan, const struct open_options *options)
{
    struct load load = {
        .arena = arena,
        .options = options,
        .build = build_options_of(options),
        .parts = ARENA_ARRAY(arena, struct part, plan->inputs.count),
        .count = plan->inputs.count,
    };
    for (size_t i = 0; i < load.count; i++) {
        load.parts[i] = (struct part){.load = &load, .input = &plan->inputs.items[i]};
    }
    if (options->load_range) {
        survey_parts(&load, *options->load_range);
    }
    read_parts(&load);
    struct trace **traces = ARENA_ARRAY(arena, struct trace *, load.count);
    for (size_t i = 0; i < load.count; i++) {
        const struct part *part = &load.parts[i];
        traces[i] = part->trace;
        if (!part->trace) {
            const char *message = arena_format(arena, "%s is left out: %s", part->input->path, part->error.message);
            VECTOR_PUSH(arena, &plan->notes, (struct load_note){WARNING_UNREADABLE_RANK, message, part->input->path});
        }
    }
    return traces;
}

/* The first note of a kind is told in full, and those that follow by their paths. Its count is 0 when there is none. */
static struct warning warning_of_notes(struct arena *arena, const struct load_plan *plan, enum warning_kind kind)
{
    enum { MOST_NAMED = 8 };
    struct buffer message = {.arena = arena};
    int64_t count = 0;
    for (size_t i = 0; i < plan->notes.count; i++) {
        const struct load_note *note = &plan->notes.items[i];
        count += note->kind == kind;
        if (note->kind == kind && count == 1) {
            buffer_append_text(&message, note->message);
        } else if (note->kind == kind && count <= MOST_NAMED && note->path) {
            buffer_format(&message, "%s%s", count == 2 ? ". Also left out: " : ", ", note->path);
        }
    }
    return (struct warning){kind, warning_types[kind].code, count ? buffer_text(&message) : NULL, count};
}

/* They come first, as nothing else matters when the wrong files were opened. */
static void add_notes(struct trace *trace, const struct load_plan *plan)
{
    VECTOR(struct warning) warnings = {0};
    for (uint32_t kind = WARNING_KIND_COUNT; kind-- > 0;) {
        const struct warning warning = warning_of_notes(trace->arena, plan, (enum warning_kind)kind);
        if (warning.count > 0) {
            VECTOR_PUSH(trace->arena, &warnings, warning);
        }
    }
    for (uint32_t i = 0; i < trace->warning_count; i++) {
        VECTOR_PUSH(trace->arena, &warnings, trace->warnings[i]);
    }
    trace->warnings = warnings.items;
    trace->warning_count = (uint32_t)warnings.count;
}

void load_warn(struct trace *trace, enum warning_kind kind, const char *message)
{
    struct warning *warnings = ARENA_ARRAY(trace->arena, struct warning, trace->warning_count + 1);
    for (uint32_t i = 0; i < trace->warning_count; i++) {
        warnings[i] = trace->warnings[i];
    }
    warnings[trace->warning_count++] = (struct warning){kind, warning_types[kind].code, message, 1};
    trace->warnings = warnings;
}

struct trace *load_join(struct arena *arena, const struct load_plan *plan, struct trace **parts,
                        const struct open_options *options)
{
    size_t count = 0;
    for (size_t i = 0; i < plan->inputs.count; i++) {
        if (parts[i]) {
            parts[count++] = parts[i];
        }
    }
    struct trace *trace = parts[0];
    if (count > 1) {
        job_stage("Joining ranks");
        trace_merge_order(arena, parts, count);
        const struct clock_fits clocks = clocks_fit(arena, (const struct trace *const *)parts, count);
        const struct build_options build = build_options_of(options);
        trace = trace_merge(arena, parts, count, clocks, plan->path, &build);
    }
    if (options->load_range && trace->facts.timing == TIMING_RECORDED && !trace->slice_count && !trace->counter_count) {
        job_fail(ERROR_USAGE, "%s: no event lies in the range to load, which counts from the first event; widen it",
                 plan->path);
    }
    add_notes(trace, plan);
    return trace;
}
