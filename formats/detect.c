#include "formats/detect.h"

#include "formats/chrome/events.h"
#include "wire/json.h"

/* Of those that match equally well, the first reads the file. */
static const struct format *const formats[] = {
    &export_format,         &xplane_format,          &hlo_proto_format,       &xla_json_format,    &op_table_format,
    &hlo_text_format,       &oom_log_format,         &nsys_report_format,     &nsys_stats_format,  &ncu_report_format,
    &ncu_csv_format,        &sqlite_format,          &rocprof_compute_format, &rocprof_csv_format, &rocprof_json_format,
    &rocprof_chrome_format, &rocprof_systems_format, &snapshot_format,        &perfetto_format,    &onnxruntime_format,
    &torch_trace_format,
};

/* These look for their signs on every line of the head, which takes as long as reading a rank's trace. */
static bool is_table_or_log(const struct format *format)
{
    return format == &op_table_format || format == &oom_log_format || format == &nsys_stats_format ||
           format == &ncu_csv_format || format == &rocprof_csv_format;
}

struct detection detect_file(struct bytes head)
{
    const bool lists_events = chrome_detect(head) == MATCH_SYNTAX;
    struct detection best = {NULL, MATCH_NONE};
    for (size_t i = 0; i < COUNT_OF(formats) && head.size > 0; i++) {
        const bool may_match = formats[i]->detect && !(lists_events && is_table_or_log(formats[i]));
        const enum format_match match = may_match ? formats[i]->detect(head) : MATCH_NONE;
        if (match > best.match) {
            best = (struct detection){formats[i], match};
        }
    }
    return best;
}

/* Unlike "[rank0] done". */
static bool starts_like_trace(struct bytes text)
{
    return bytes_starts_with(text, "{") ||
           (bytes_starts_with(text, "[") && bytes_starts_with(bytes_trim(bytes_after(text, 1)), "{"));
}

size_t detect_log_lines(struct bytes head)
{
    enum { MOST_LINES = 100 };
    if (chrome_detect(head) != MATCH_NONE || detect_file(head).match != MATCH_NONE || detect_foreign(head)) {
        return 0;
    }
    struct bytes rest = head;
    for (size_t line = 0; line < MOST_LINES && rest.size > 0; line++) {
        const char *end = memchr(rest.data, '\n', rest.size);
        if (!end || memchr(rest.data, '\0', (size_t)(end - rest.data))) {
            break;
        }
        rest = bytes_after(rest, (size_t)(end + 1 - rest.data));
        if (starts_like_trace(rest) && detect_file(rest).match > MATCH_WEAK) {
            return head.size - rest.size;
        }
    }
    return 0;
}

const struct format *detect_directory(struct arena *scratch, const char *path)
{
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        if (formats[i]->claims_directory && formats[i]->claims_directory(scratch, path)) {
            return formats[i];
        }
    }
    return NULL;
}
