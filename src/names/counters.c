#include "names/counters.h"

#include "base/ascii.h"
#include "base/tokens.h"
#include "base/vector.h"
#include "names/parts.h"

const char *names_metric_unit(struct bytes metric)
{
    const bool is_bytes = bytes_holds_any(metric, ANY_OF("_bytes", "launch__shared_mem_"));
    if (bytes_holds_any(metric, ANY_OF("pct", "Percent")) ||
        bytes_is_any(metric, ANY_OF("GPUBusy", "VALUBusy", "SALUBusy", "VALUUtilization", "L2CacheHit", "MemUnitBusy",
                                    "MemUnitStalled", "WriteUnitStalled", "LDSBankConflict", "MfmaUtil"))) {
        return "%";
    }
    if (bytes_find(metric, "per_second")) {
        return is_bytes ? "bytes/s" : "1/s";
    }
    if (bytes_holds_any(metric, ANY_OF(".per_cycle", ".peak_sustained"))) {
        return is_bytes ? "bytes/cycle" : "1/cycle";
    }
    if (bytes_is_any(metric, ANY_OF("FETCH_SIZE", "WRITE_SIZE"))) {
        return "KiB";
    }
    if (bytes_holds_any(metric, ANY_OF("time_duration", "gpu__time_active"))) {
        return "ns";
    }
    return is_bytes ? "bytes" : NULL;
}

const char *names_stall_meaning(const char *reason)
{
    static const struct {
        const char *reason;
        const char *meaning;
    } stalls[] = {
        {"barrier", "the block's other warps"},
        {"branch_resolving", "a branch's target"},
        {"dispatch_stall", "the dispatcher"},
        {"drain", "stores, at its exit"},
        {"gmma", "warp group matrix work"},
        {"imc_miss", "constant memory"},
        {"lg_throttle", "the global memory queue"},
        {"long_scoreboard", "global or local memory"},
        {"math_pipe_throttle", "a busy arithmetic unit"},
        {"membar", "a memory fence"},
        {"mio_throttle", "the shared memory queue"},
        {"no_instruction", "an instruction fetch"},
        {"not_selected", "its turn, though ready"},
        {"short_scoreboard", "shared memory or math"},
        {"sleeping", "the end of a sleep"},
        {"tex_throttle", "the texture queue"},
        {"wait", "an earlier instruction"},
    };
    for (size_t i = 0; i < COUNT_OF(stalls); i++) {
        if (strcmp(reason, stalls[i].reason) == 0) {
            return stalls[i].meaning;
        }
    }
    return NULL;
}

const char *names_collecting_option(enum figure_profiler profiler, enum counter_topic topic)
{
    static const char basic_set[] = "ncu --set basic";
    static const char full_set[] = "ncu --set full";
    static const char workload[] = "rocprof-compute profile";
    static const char *const nsight[TOPIC_COUNT] = {
        [TOPIC_THROUGHPUT] = basic_set,
        [TOPIC_TRAFFIC] = full_set,
        [TOPIC_ACCESSES] = "ncu --set full -o REPORT",
        [TOPIC_OCCUPANCY] = basic_set,
        [TOPIC_OCCUPANCY_LIMIT] = basic_set,
        [TOPIC_THREADS] = full_set,
        [TOPIC_STALLS] = "ncu --set full -o REPORT",
        [TOPIC_ADVICE] = "ncu --set full -o REPORT",
        [TOPIC_SAMPLES] = "ncu --set full -o REPORT",
        [TOPIC_LINES] = "nvcc -lineinfo and ncu --import-source yes",
    };
    static const char *const rocprof[TOPIC_COUNT] = {
        [TOPIC_THROUGHPUT] = workload,
        [TOPIC_TRAFFIC] = workload,
        [TOPIC_OCCUPANCY] = workload,
        [TOPIC_THREADS] = workload,
    };
    return profiler == PROFILER_ROCPROF ? rocprof[topic] : nsight[topic];
}

/* NVIDIA's demangler writes "(int)4" and "(bool)1" where others write "4" and "true". */
static bool take_cast(struct bytes *text)
{
    size_t end = 1;
    if (!bytes_starts_with(*text, "(")) {
        return false;
    }
    while (end < text->size && text->data[end] != ')' && text->data[end] != '(') {
        end++;
    }
    const struct bytes rest = bytes_after(*text, end + 1);
    const bool is_cast =
        rest.size > 0 && text->data[end] == ')' && (ascii_is_digit(rest.data[0]) || rest.data[0] == '-');
    *text = is_cast ? rest : *text;
    return is_cast;
}

static struct bytes take_word(struct bytes *text)
{
    size_t size = 0;
    while (size < text->size && ascii_is_identifier(text->data[size])) {
        size++;
    }
    const struct bytes word = {text->data, max_size(size, 1)};
    *text = bytes_after(*text, word.size);
    return word;
}

static void append_identity(struct buffer *identity, struct bytes text)
{
    while (text.size > 0) {
        if (take_cast(&text) || bytes_take_prefix(&text, "(anonymous namespace)::") ||
            bytes_take_prefix(&text, "<unnamed>::")) {
            continue;
        }
        struct bytes word = take_word(&text);
        while (ascii_is_digit(word.data[0]) && strchr("ulUL", word.data[word.size - 1])) {
            word.size--;
        }
        if (!bytes_is_any(word, ANY_OF(" ", "const"))) {
            buffer_append(identity, bytes_is(word, "true") ? BYTES("1") : bytes_is(word, "false") ? BYTES("0") : word);
        }
    }
}

const char *names_kernel_identity(struct arena *arena, const char *demangled)
{
    const struct name_parts parts = name_parts_of(demangled);
    struct bytes qualified = parts.qualified;
    bytes_take_suffix(&qualified, " [clone .kd]");
    bytes_take_suffix(&qualified, ".kd");
    struct buffer identity = {.arena = arena};
    append_identity(&identity, qualified);
    buffer_append_char(&identity, '<');
    append_identity(&identity, parts.templates);
    return buffer_text(&identity);
}
