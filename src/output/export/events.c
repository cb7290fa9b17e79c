#include "base/tokens.h"
#include "output/export/exporter.h"
#include "output/values.h"
#include "store/args.h"
#include "store/index.h"

#include <inttypes.h>

/* Perfetto drops a slice that overlaps another of its thread without nesting, so such slices go to overflow threads. */
enum { MOST_OVERFLOW_THREADS = 32 };

struct event_writer {
    struct exporter *exporter;
    const struct trace *trace;
    struct buffer *out;
    struct args_reader *args;
    integer_vector open_ends[MOST_OVERFLOW_THREADS]; /* of the track being written */
    uint8_t *overflows;                              /* for each slice */
    bool has_args;
};

/* PyTorch's categories, which other tools know. */
static const char *category_of(const struct trace *trace, slice_id slice)
{
    static const char *const categories[KIND_COUNT] = {
        [KIND_OTHER] = "other",
        [KIND_KERNEL] = "kernel",
        [KIND_COPY] = "gpu_memcpy",
        [KIND_FILL] = "gpu_memset",
        [KIND_HLO_OP] = "hlo_op",
        [KIND_FRAMEWORK_OP] = "cpu_op",
        [KIND_RUNTIME_CALL] = "cuda_runtime",
        [KIND_FUNCTION] = "python_function",
        [KIND_MODULE] = "python_function",
        [KIND_ANNOTATION] = "user_annotation",
        [KIND_STEP] = "user_annotation",
        [KIND_PROGRAM] = "program",
        [KIND_WAIT] = "cuda_sync",
        [KIND_TRANSFER] = "transfer",
        [KIND_INSTANT] = "cpu_instant_event",
    };
    const enum slice_kind kind = slice_kind(trace, slice);
    const bool on_device = trace->tracks[slice_track(trace, slice)].device != NO_INDEX;
    return on_device && (kind == KIND_ANNOTATION || kind == KIND_STEP) ? "gpu_user_annotation" : categories[kind];
}

static void add_microseconds(struct buffer *out, const char *key, int64_t nanoseconds)
{
    const int64_t rest = nanoseconds % 1000;
    buffer_append_text(out, key);
    value_append_integer(out, nanoseconds / 1000);
    const char fraction[] = {'.', (char)('0' + rest / 100), (char)('0' + rest / 10 % 10), (char)('0' + rest % 10)};
    buffer_append(out, (struct bytes){fraction, rest ? sizeof fraction : 0});
}

static void open_event(const struct event_writer *writer, char phase, const char *name, uint32_t group)
{
    exporter_start_item(writer->exporter);
    buffer_append_text(writer->out, "{\"ph\":\"");
    buffer_append_char(writer->out, phase);
    buffer_append_text(writer->out, "\",\"name\":");
    value_append_json_text(writer->out, bytes_of(name));
    buffer_append_text(writer->out, ",\"pid\":");
    value_append_integer(writer->out, (int64_t)group + 1);
}

static void open_thread_event(const struct event_writer *writer, char phase, const char *name, uint32_t track,
                              uint32_t overflow)
{
    const struct trace *trace = writer->trace;
    open_event(writer, phase, name, trace->tracks[track].group);
    buffer_append_text(writer->out, ",\"tid\":");
    value_append_integer(writer->out,
                         (int64_t)trace->group_count + 1 + (int64_t)track * MOST_OVERFLOW_THREADS + overflow);
}

static void close_with_name(const struct event_writer *writer, const char *name)
{
    buffer_append_text(writer->out, ",\"args\":{\"name\":");
    value_append_json_text(writer->out, bytes_of(name));
    buffer_append_text(writer->out, "}}");
}

static uint8_t choose_overflow(struct event_writer *writer, uint32_t track, struct time_range range,
                               uint32_t *named_count)
{
    uint8_t overflow = 0;
    for (;; overflow++) {
        integer_vector *ends = &writer->open_ends[overflow];
        while (ends->count && VECTOR_LAST(ends) <= range.start) {
            ends->count--;
        }
        if (!ends->count || range.end <= VECTOR_LAST(ends) || overflow == MOST_OVERFLOW_THREADS - 1) {
            VECTOR_PUSH(writer->exporter->arena, ends, range.end);
            break;
        }
    }
    if (overflow == *named_count) {
        open_thread_event(writer, 'M', "thread_name", track, (*named_count)++);
        close_with_name(writer, trace_text(writer->trace, writer->trace->tracks[track].name));
    }
    return overflow;
}

/* A decimal that JSON takes as it stands, and that a double holds well enough. */
static bool is_plain_number(struct bytes text)
{
    enum { MOST_DIGITS = 15 };
    text = bytes_after(text, bytes_starts_with(text, "-"));
    const size_t whole = bytes_leading_digits(text).size;
    const struct bytes fraction = bytes_after(text, whole + 1);
    return whole && whole <= MOST_DIGITS && (whole == 1 || text.data[0] != '0') &&
           (whole == text.size ||
            (text.data[whole] == '.' && fraction.size && bytes_leading_digits(fraction).size == fraction.size));
}

static void add_argument(void *context, struct bytes key, struct bytes value)
{
    struct event_writer *writer = context;
    buffer_append_text(writer->out, writer->has_args ? "" : ",\"args\":{");
    writer->has_args = true;
    exporter_add_key(writer->exporter, key);
    if (is_plain_number(value)) {
        buffer_append(writer->out, value);
    } else {
        value_append_json_text(writer->out, value);
    }
}

static void add_metrics(const struct event_writer *writer, slice_id slice)
{
    const struct metric_list metrics = slice_metrics(writer->trace, slice);
    buffer_append_text(writer->out, metrics.count ? ",\"metrics\":{" : "");
    for (size_t index = 0; index < metrics.count; index++) {
        if (isfinite(metrics.items[index].value)) {
            exporter_add_key(writer->exporter, strings_bytes(writer->trace->strings, metrics.items[index].name));
            value_append_exact_real(writer->out, metrics.items[index].value);
        }
    }
    buffer_append_text(writer->out, metrics.count ? "}" : "");
}

static int64_t id_if_kept(const struct exporter *exporter, slice_id slice)
{
    return exporter_keeps(exporter, slice) ? slice : UNKNOWN;
}

static void add_record(const struct event_writer *writer, slice_id slice)
{
    const struct trace *trace = writer->trace;
    struct exporter *exporter = writer->exporter;
    struct export_slice record = {
        .input = {.track = slice_track(trace, slice),
                  .kind = slice_kind(trace, slice),
                  .detail = slice_detail_id(trace, slice)},
        .launch = id_if_kept(exporter, slice_launch(trace, slice)),
        .owner = id_if_kept(exporter, slice_context(trace, slice)),
        .total_ps = UNKNOWN,
        .self_ps = UNKNOWN,
    };
    for (uint32_t flag = 1; flag <= UINT8_MAX; flag <<= 1) {
        record.input.flags |= slice_has_flag(trace, slice, flag) ? flag : 0;
    }
    if (slice_has_op_times(trace, slice)) {
        record.total_ps = scope_op_total_ps(exporter->scope, slice);
        record.self_ps = scope_op_self_ps(exporter->scope, slice);
    }
    buffer_append_text(writer->out, ",\"" EXPORT_EVENT_KEY "\":");
    exporter_open_record(exporter, RECORD_SLICE, exporter->marks[slice] & MARK_REFERRED_TO ? slice : NO_INDEX, &record);
    add_metrics(writer, slice);
    buffer_append_char(writer->out, '}');
}

static struct time_range clipped_range(const struct event_writer *writer, slice_id slice)
{
    return range_intersect(writer->exporter->scope->range, slice_range(writer->trace, slice));
}

static void write_slice(struct event_writer *writer, slice_id slice)
{
    const struct trace *trace = writer->trace;
    const struct time_range range = clipped_range(writer, slice);
    const bool is_instant = slice_kind(trace, slice) == KIND_INSTANT;
    open_thread_event(writer, is_instant ? 'i' : 'X', trace_text(trace, slice_name(trace, slice)),
                      slice_track(trace, slice), writer->overflows[slice]);
    buffer_append_text(writer->out, ",\"cat\":\"");
    buffer_append_text(writer->out, category_of(trace, slice));
    add_microseconds(writer->out, "\",\"ts\":", range.start);
    if (is_instant) {
        buffer_append_text(writer->out, ",\"s\":\"t\"");
    } else {
        add_microseconds(writer->out, ",\"dur\":", range_length(range));
    }
    writer->has_args = false;
    args_visit(writer->args, slice, &(struct args_visitor){add_argument, writer});
    buffer_append_text(writer->out, writer->has_args ? "}" : "");
    add_record(writer, slice);
    buffer_append_char(writer->out, '}');
}

static void write_track(struct event_writer *writer, uint32_t index)
{
    const struct track *track = &writer->trace->tracks[index];
    uint32_t named_count = 0;
    for (slice_id slice = track->first_slice; slice < track->first_slice + track->slice_count; slice++) {
        if (exporter_keeps(writer->exporter, slice)) {
            writer->overflows[slice] = choose_overflow(writer, index, clipped_range(writer, slice), &named_count);
            write_slice(writer, slice);
        }
    }
    for (uint32_t overflow = 0; overflow < named_count; overflow++) {
        writer->open_ends[overflow].count = 0;
    }
}

static void write_arrow(const struct event_writer *writer, const char *name, struct flow flow, int64_t id)
{
    if (!exporter_keeps(writer->exporter, flow.from) || !exporter_keeps(writer->exporter, flow.to)) {
        return;
    }
    for (int is_end = 0; is_end < 2; is_end++) {
        const slice_id slice = is_end ? flow.to : flow.from;
        open_thread_event(writer, is_end ? 'f' : 's', name, slice_track(writer->trace, slice),
                          writer->overflows[slice]);
        add_microseconds(writer->out, ",\"ts\":", clipped_range(writer, slice).start);
        buffer_format(writer->out, ",\"cat\":\"%s\"%s,\"id\":", name, is_end ? ",\"bp\":\"e\"" : "");
        value_append_integer(writer->out, id);
        buffer_append_char(writer->out, '}');
    }
}

static void write_arrows(const struct event_writer *writer)
{
    const struct trace *trace = writer->trace;
    for (slice_id slice = 0; slice < trace->slice_count; slice++) {
        const slice_id launch = exporter_keeps(writer->exporter, slice) ? slice_launch(trace, slice) : NO_INDEX;
        if (launch != NO_INDEX && slice_device(trace, launch) == NO_INDEX) {
            write_arrow(writer, "ac2g", (struct flow){launch, slice}, slice);
        }
    }
    for (size_t flow = 0; flow < trace->flow_count; flow++) {
        write_arrow(writer, "flow", trace->flows[flow], (int64_t)(trace->slice_count + flow));
    }
}

static bool keeps_counter(const struct exporter *exporter, const struct counter *counter)
{
    if (counter->group == NO_INDEX) {
        return false;
    }
    const struct group *group = &exporter->trace->groups[counter->group];
    return scope_has_rank(exporter->scope, group->rank) &&
           (group->device == NO_INDEX || scope_has_device(exporter->scope, group->device));
}

/* The sample in force when the window opens moves to its start. */
static void write_samples(const struct event_writer *writer, uint32_t index)
{
    const struct counter *counter = &writer->trace->counters[index];
    const struct time_range window = writer->exporter->window;
    const uint32_t first = counter_sample_at(counter, window.start);
    for (size_t sample = first == NO_INDEX ? 0 : first; sample < counter->count && counter->times[sample] < window.end;
         sample++) {
        if (!isfinite(counter->values[sample])) {
            continue;
        }
        open_event(writer, 'C', trace_text(writer->trace, counter->name), counter->group);
        add_microseconds(writer->out, ",\"ts\":", max_i64(counter->times[sample], window.start));
        buffer_append_text(writer->out, ",\"args\":{\"value\":");
        value_append_exact_real(writer->out, counter->values[sample]);
        buffer_append_char(writer->out, '}');
        if (counter->pool == NO_INDEX) {
            buffer_append_text(writer->out, ",\"" EXPORT_EVENT_KEY "\":");
            exporter_open_record(writer->exporter, RECORD_SAMPLE, NO_INDEX, &(struct export_sample){index});
            buffer_append_char(writer->out, '}');
        }
        buffer_append_char(writer->out, '}');
    }
}

/* In a job each name starts with the rank, and the processes of one rank lie together. */
static void name_process(const struct event_writer *writer, uint32_t index)
{
    const struct trace *trace = writer->trace;
    const struct group *group = &trace->groups[index];
    const struct rank *rank = &trace->ranks[group->rank];
    const char *name = trace_text(trace, group->name);
    if (!group->name && group->device != NO_INDEX) {
        name = trace->devices[group->device].label;
    } else if (trace->rank_count > 1) {
        name = arena_format(writer->exporter->arena, "rank %" PRId64 " %s", rank->number, name);
    }
    open_event(writer, 'M', "process_name", index);
    close_with_name(writer, name);
    if (trace->rank_count > 1) {
        open_event(writer, 'M', "process_sort_index", index);
        buffer_format(writer->out, ",\"args\":{\"sort_index\":%" PRIu32 "}}",
                      2 * group->rank + (group->device == NO_INDEX));
    }
    if (trace->rank_count > 1 && rank->host) {
        open_event(writer, 'M', "process_labels", index);
        buffer_append_text(writer->out, ",\"args\":{\"labels\":");
        value_append_json_text(writer->out, strings_bytes(trace->strings, rank->host));
        buffer_append_text(writer->out, "}}");
    }
}

void exporter_write_events(struct exporter *exporter)
{
    const struct trace *trace = exporter->trace;
    struct event_writer writer = {.exporter = exporter,
                                  .trace = trace,
                                  .out = exporter->out,
                                  .args = args_reader_create(exporter->arena, trace),
                                  .overflows = ARENA_ARRAY(exporter->arena, uint8_t, trace->slice_count)};
    exporter_open_array(exporter, "traceEvents");
    for (uint32_t index = 0; index < trace->group_count; index++) {
        if (scope_has_rank(exporter->scope, trace->groups[index].rank)) {
            name_process(&writer, index);
        }
    }
    for (uint32_t track = 0; track < trace->track_count; track++) {
        write_track(&writer, track);
    }
    write_arrows(&writer);
    for (uint32_t counter = 0; counter < trace->counter_count; counter++) {
        if (keeps_counter(exporter, &trace->counters[counter])) {
            write_samples(&writer, counter);
        }
    }
    exporter_close_array(exporter);
}
