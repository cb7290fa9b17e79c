#include "formats/runs/names.h"

#include "base/ascii.h"
#include "base/path.h"
#include "base/tokens.h"
#include "base/vector.h"

#include <strings.h>
#include <time.h>

static int64_t number_after_marker(const char *name, const char *const *markers, struct bytes *digits)
{
    for (size_t i = 0; markers[i]; i++) {
        for (const char *at = name; (at = strcasestr(at, markers[i])); at++) {
            const bool starts_word = at == name || *at == '-' || !ascii_is_letter(at[-1]);
            const char *number = at + strlen(markers[i]);
            number += *number == '-' || *number == '_' || *number == '=' || *number == '[';
            *digits = (struct bytes){number, strspn(number, RUNS_DIGITS)};
            int64_t rank = 0;
            if (starts_word && digits->size <= 5 && parse_i64(*digits, &rank)) {
                return rank;
            }
        }
    }
    *digits = (struct bytes){name, 0};
    return UNKNOWN;
}

int64_t runs_rank_in_name(const char *name, struct bytes *digits)
{
    /* "TP-" is SGLang's. A bare "tp8" is a degree of parallelism, and no rank. */
    static const char *const markers[] = {"rank", "TP-", "worker", NULL};
    return number_after_marker(name, markers, digits);
}

int64_t runs_place_in_name(const char *name, struct bytes *digits)
{
    static const char *const markers[] = {"-w-", "host", "node", NULL};
    const int64_t rank = runs_rank_in_name(name, digits);
    return rank != UNKNOWN ? rank : number_after_marker(name, markers, digits);
}

static bool take_compression(struct bytes *name)
{
    return bytes_take_suffix(name, ".gz") || bytes_take_suffix(name, ".zst");
}

bool runs_is_compressed(const char *name)
{
    struct bytes rest = bytes_of(name);
    return take_compression(&rest);
}

/* PyTorch writes NAME.tmp, and renames it when it is whole. */
static struct bytes without_wrapping(const char *name)
{
    struct bytes rest = bytes_of(name);
    bytes_take_suffix(&rest, ".tmp");
    take_compression(&rest);
    return rest;
}

struct bytes runs_stem(const char *name, uint32_t *preference)
{
    static const char *const endings[] = {".xplane.pb", ".trace.json", ".nsys-rep", ".qdrep", ".sqlite", ".qdstrm"};
    struct bytes stem = bytes_of(name);
    const bool packed = take_compression(&stem);
    uint32_t ending = 0;
    while (ending < COUNT_OF(endings) && !bytes_take_suffix(&stem, endings[ending])) {
        ending++;
    }
    *preference = ending * 2 + packed;
    return stem;
}

struct bytes runs_ending(const char *name)
{
    const struct bytes plain = without_wrapping(name);
    const char *dot = memrchr(name, '.', plain.size);
    return bytes_after(plain, dot ? (size_t)(dot - name) : plain.size);
}

const char *runs_shape(struct arena *arena, const char *name)
{
    char *shape = arena_copy(arena, without_wrapping(name));
    char *to = shape;
    for (const char *from = shape; *from;) {
        const size_t digits = strspn(from, RUNS_DIGITS);
        *to++ = digits ? (char)'#' : *from;
        from += max_size(digits, 1);
    }
    *to = '\0';
    return shape;
}

struct bytes runs_worker(const char *name)
{
    const char *base = path_base_name(name);
    const char *ending = strstr(base, ".pt.trace.json");
    const char *dot = ending ? memrchr(base, '.', (size_t)(ending - base)) : NULL;
    const bool has_time = dot && ending - dot > 10 && dot + 1 + strspn(dot + 1, RUNS_DIGITS) == ending;
    return (struct bytes){name, has_time ? (size_t)(dot - name) : 0};
}

/* Versions of PyTorch count it in milliseconds or in nanoseconds. */
int64_t runs_cycle_time(const char *name)
{
    enum { NANOSECOND_DIGITS = 19 };
    const struct bytes worker = runs_worker(name);
    if (worker.size == 0) {
        return UNKNOWN;
    }
    const struct bytes digits = {name + worker.size + 1, strspn(name + worker.size + 1, RUNS_DIGITS)};
    int64_t time = bytes_first_number(digits);
    for (size_t size = digits.size; size < NANOSECOND_DIGITS && time != UNKNOWN; size++) {
        time = saturating_multiply(time, 10);
    }
    return time;
}

int64_t runs_session_time(const char *directory)
{
    const char *name = path_base_name(directory);
    struct tm parts = {0};
    const char *end = *name == '2' ? strptime(name, "%Y_%m_%d_%H_%M_%S", &parts) : NULL;
    return end && !*end ? saturating_multiply(timegm(&parts), 1000000000) : UNKNOWN;
}

bool runs_is_session(const char *directory)
{
    const char *name = path_base_name(directory);
    return bytes_ends_with((struct bytes){directory, (size_t)(name - directory)}, "plugins/profile/") ||
           runs_session_time(directory) != UNKNOWN;
}

bool runs_is_profiler_name(const char *name)
{
    static const char *const endings[] = {
        ".xplane.pb",   "trace.json",      ".nsys-rep", ".qdrep",      ".qdstrm",          ".ncu-rep",
        ".pftrace",     ".perfetto-trace", ".rpd",      "_results.db", "kernel_trace.csv", "counter_collection.csv",
        "pmc_perf.csv",
    };
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        if (bytes_ends_with(without_wrapping(name), endings[i])) {
            return true;
        }
    }
    return false;
}

bool runs_is_housekeeping_name(const char *name)
{
    static const char *const words[] = {"config", "args",   "params",  "setting", "option", "meta",  "env",
                                        "log",    "metric", "summary", "stat",    "result", "output"};
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (strcasestr(name, words[i])) {
            return true;
        }
    }
    return false;
}

bool runs_is_never_trace(const char *name)
{
    static const char *const endings[] = {
        ".py",   ".pyc", ".c",   ".cc",   ".cpp",         ".cu",    ".h",       ".hpp",  ".o",
        ".a",    ".so",  ".d",   ".sh",   ".md",          ".yaml",  ".yml",     ".toml", ".html",
        ".js",   ".png", ".jpg", ".jpeg", ".pdf",         ".npy",   ".npz",     ".pt",   ".pth",
        ".ckpt", ".whl", ".zip", ".tar",  ".safetensors", ".ipynb", ".parquet", ".wav",
    };
    const char *ending = strrchr(name, '.');
    for (size_t i = 0; ending && i < COUNT_OF(endings); i++) {
        if (strcasecmp(ending, endings[i]) == 0) {
            return true;
        }
    }
    return false;
}
