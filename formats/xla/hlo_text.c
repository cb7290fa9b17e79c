/* What XLA writes as text: a module, a buffer assignment, or a log that ends in running out of memory. */
#include "base/job.h"
#include "base/path.h"
#include "formats/detect.h"
#include "formats/xla/family.h"
#include "hlo/dump.h"
#include "hlo/reading/reading.h"

/* A trace may quote HLO in an argument, and a log may print a module before it fails. */
static enum format_match hlo_text_detect(struct bytes head)
{
    if (memchr(head.data, '\0', head.size) || bytes_starts_with(bytes_trim(head), "{")) {
        return MATCH_NONE;
    }
    if (hlo_looks_like_plan(head) || bytes_starts_with(head, "HloModule ")) {
        return MATCH_CERTAIN;
    }
    const bool is_json = bytes_starts_with(head, "[") && bytes_starts_with(bytes_trim(bytes_after(head, 1)), "{");
    return !is_json && hlo_looks_like_module(head) ? MATCH_SYNTAX : MATCH_NONE;
}

static void add_programs(struct builder *builder, struct hlo_protos programs)
{
    builder_keep(builder, programs.arena);
    for (size_t i = 0; i < programs.protos.count; i++) {
        const struct bytes proto = programs.protos.items[i];
        const string_id number = programs.protos.count > 1 ? builder_format(builder, "%zu", i + 1) : 0;
        builder_add_kept_module(builder, xla_note_program(builder, proto, NULL), number, proto);
    }
}

static void read_plan(const struct reading *reading, struct bytes text)
{
    const struct dump_file file = dump_file_named(bytes_of(reading->path ? path_base_name(reading->path) : ""));
    struct buffer proto = {.arena = reading->scratch};
    hlo_append_name(&proto, file.module.size > 0 ? file.module : BYTES("(unnamed program)"));
    if (!hlo_read_plans(&proto, text)) {
        job_fail(ERROR_INPUT, "this buffer assignment has no whole allocation; copy or dump it again");
    }
    xla_add_program(reading->builder, 0, buffer_bytes(&proto), NULL);
}

static void hlo_text_read(const struct reading *reading)
{
    if (xla_read_dumped_assignment(reading)) {
        return;
    }
    if (bytes_starts_with(source_head(reading->source), "HloModule ")) {
        add_programs(reading->builder, hlo_stream_modules(reading->scratch, reading->source));
    } else {
        const struct bytes text = source_read_all(reading->source, reading->scratch);
        if (hlo_looks_like_plan(text)) {
            read_plan(reading, text);
            return;
        }
        add_programs(reading->builder, hlo_read_failures(reading->scratch, source_from_memory(reading->scratch, text)));
        add_programs(reading->builder, hlo_read_modules(reading->scratch, text));
    }
    if (builder_is_empty(reading->builder)) {
        job_fail(ERROR_INPUT, "this HLO text has no whole instruction; save all of compiled.as_text()");
    }
}

const struct format hlo_text_format = {
    .name = "hlo-text",
    .detect = hlo_text_detect,
    .read = hlo_text_read,
    .claims_directory = xla_is_dump_directory,
    .read_directory = xla_read_dump_directory,
    .owns_name = xla_is_dump_file,
};

/* Any other format comes first, and a search of a directory passes logs over. */
static enum format_match oom_log_detect(struct bytes head)
{
    return hlo_looks_like_failure(head) && !bytes_find(head, "\"ph\"") ? MATCH_WEAK : MATCH_NONE;
}

static void oom_log_read(const struct reading *reading)
{
    const struct bytes head = source_head(reading->source);
    const char *refusal = hlo_looks_like_failure(head)
                              ? "this log tells of no out-of-memory failure of XLA with its size. Warnings of the "
                                "allocator and of rematerialization are not failures"
                              : detect_explain(head, reading->path ? reading->path : "");
    add_programs(reading->builder, hlo_read_failures(reading->scratch, reading->source));
    if (builder_is_empty(reading->builder)) {
        job_fail(ERROR_INPUT, "%s", refusal);
    }
    builder_facts(reading->builder)->no_timeline_reason = "A log tells how a run failed, and has no timeline";
}

const struct format oom_log_format = {.name = "oom-log", .detect = oom_log_detect, .read = oom_log_read};
