/* Steps that the profiler, a serving framework or the user has marked. */
#include "store/steps/steps.h"

#include "base/job.h"
#include "base/tokens.h"
#include "store/index.h"
#include "store/slice.h"

static bool is_whole_range(const struct trace *trace, slice_id slice)
{
    const enum slice_kind kind = slice_kind(trace, slice);
    return !kind_is_flat(kind) && kind != KIND_INSTANT && !slice_has_flag(trace, slice, SLICE_DERIVED | SLICE_REPAIRED);
}

/* Where both have marks, those of the host stand. */
static void prefer_host(step_marks *marks)
{
    size_t kept = 0;
    for (size_t i = 0; i < marks->count; i++) {
        if (marks->items[i].on_host) {
            marks->items[kept++] = marks->items[i];
        }
    }
    marks->count = kept ? kept : marks->count;
}

typedef bool name_test(const void *context, const char *name);

static void mark_by_name(struct builder *builder, name_test *test, const void *context, step_marks *marks)
{
    enum answer { NOT_ASKED, NO, YES };
    const struct trace *trace = builder->trace;
    uint8_t *answers = ARENA_ARRAY(builder->scratch, uint8_t, strings_count(trace->strings));
    for (slice_id slice = 0; slice < trace->slice_count; slice++) {
        job_check_every(slice);
        const string_id name = slice_name(trace, slice);
        if (answers[name] == NO || !is_whole_range(trace, slice)) {
            continue;
        }
        if (answers[name] == NOT_ASKED) {
            answers[name] = test(context, trace_text(trace, name)) ? YES : NO;
        }
        if (answers[name] == YES) {
            struct step_mark mark = step_mark_of_slice(trace, slice);
            names_serving_step(trace_text(trace, name), &mark.serving);
            VECTOR_PUSH(builder->scratch, marks, mark);
        }
    }
    prefer_host(marks);
}

void steps_chosen(struct builder *builder, step_marks *marks)
{
    if (builder->options.marks_step) {
        mark_by_name(builder, builder->options.marks_step, builder->options.step_context, marks);
    }
}

void steps_warn_if_none_chosen(struct builder *builder)
{
    const struct trace *trace = builder->trace;
    if (builder->options.marks_step && trace->facts.timing == TIMING_RECORDED && trace->step_source != STEPS_CHOSEN) {
        builder_warn(builder, WARNING_STEP_NOT_FOUND, "--step matches no range, so the built-in rules find the steps");
    }
}

static bool is_serving_name(const void *context, const char *name)
{
    (void)context;
    struct serving_step unused;
    return names_serving_step(name, &unused);
}

void steps_of_serving(struct builder *builder, step_marks *marks)
{
    mark_by_name(builder, is_serving_name, NULL, marks);
}

/* A serving step that fills a profiler step tells its phase and batch size. */
static void read_serving_inside(const struct trace *trace, struct step_mark *mark)
{
    const slice_id end = trace_next_of_kind(trace, KIND_STEP, mark->slice + 1, slice_subtree_end(trace, mark->slice));
    struct step_mark found = *mark;
    uint32_t count = 0;
    for (slice_id slice = mark->slice + 1; (slice = trace_next_of_kind(trace, KIND_ANNOTATION, slice, end)) < end;
         slice++) {
        count += names_serving_step(trace_text(trace, slice_name(trace, slice)), &found.serving);
    }
    *mark = count == 1 ? found : *mark;
}

void steps_recorded(struct builder *builder, step_marks *marks)
{
    const struct trace *trace = builder->trace;
    const slice_id end = trace->slice_count;
    for (slice_id slice = 0; (slice = trace_next_of_kind(trace, KIND_STEP, slice, end)) < end; slice++) {
        if (is_whole_range(trace, slice)) {
            struct step_mark mark = step_mark_of_slice(trace, slice);
            const struct detail *detail = slice_detail(trace, slice);
            mark.number = detail->known & DETAIL_STEP
                              ? detail->step
                              : bytes_number_after(strings_bytes(trace->strings, slice_name(trace, slice)), "#");
            read_serving_inside(trace, &mark);
            VECTOR_PUSH(builder->scratch, marks, mark);
        }
    }
    prefer_host(marks);
}
