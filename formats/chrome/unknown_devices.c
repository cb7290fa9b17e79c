#include "formats/chrome/unknown_devices.h"

#include "base/ascii.h"
#include "base/job.h"
#include "base/tokens.h"

#include <strings.h>
#include <xxhash.h>

/* Later words are those of a command line or a title. */
enum { TELLING_WORDS = 3 };

static const char *const accelerators[] = {"NPU",  "TPU",  "XPU",   "HPU",    "MLU",    "IPU",        "DCU", "GCU",
                                           "MTIA", "MUSA", "Gaudi", "Ascend", "Neuron", "NeuronCore", NULL};

/* A browser has categories such as "gpu" for the work of its host threads, so these tell only in a process's name. */
static const char *const general_devices[] = {"GPU", "CUDA", "HIP", "device", "accelerator", NULL};

static const char *const host_words[] = {"host", "CPU", "API", "runtime", "driver", "process", "launch", NULL};

/* The first of `words` among the first words of a text, whatever their case and the numbers after them; or NULL. */
static const char *find_word(struct bytes text, const char *separators, const char *const *words)
{
    for (size_t count = 0; text.size > 0 && count < TELLING_WORDS;) {
        struct bytes word = {text.data, 0};
        while (word.size < text.size && !strchr(separators, text.data[word.size])) {
            word.size++;
        }
        text = bytes_after(text, word.size + 1);
        count += word.size > 0;
        while (word.size > 0 && strchr("0123456789_-", word.data[word.size - 1])) {
            word.size--;
        }
        for (const char *const *known = words; *known; known++) {
            if (word.size == strlen(*known) && strncasecmp(word.data, *known, word.size) == 0) {
                return *known;
            }
        }
    }
    return NULL;
}

static bool is_device_category(struct bytes category)
{
    static const char separators[] = " _:";
    return !find_word(category, separators, host_words) &&
           (find_word(category, separators, accelerators) ||
            find_word(category, separators, ANY_OF("kernel", "kernels")));
}

void unknown_devices_note(struct unknown_devices *unknown, const struct chrome_event *event, uint32_t thread)
{
    struct arena *arena = unknown->seen.arena;
    const uint64_t key = map_mix(thread, XXH3_64bits(event->category.data, event->category.size));
    const uint32_t fresh = (uint32_t)unknown->seen.count;
    if (unknown->sign || map_get_or_put(&unknown->seen, key, fresh) != fresh) {
        return;
    }
    VECTOR_PUSH(arena, &unknown->threads, thread);
    if (is_device_category(event->category)) {
        unknown->sign =
            arena_format(arena, "events of the category \"%.*s\"",
                         (int)min_size(event->category.size, CHROME_NAME_SHOWN_BYTES), event->category.data);
    } else if (chrome_arg(event, "device").type && chrome_arg(event, "stream").type) {
        unknown->sign = "events with a device and a stream";
    }
}

/* It gives only the word, as the rest of a name may be a command line. "Gpu" and "GPU Process" are a browser's. */
static const char *device_word(struct bytes process)
{
    static const char separators[] = " :/#()[]";
    const char *device = bytes_find(process, "/device:"); /* TensorFlow's "/job:a/replica:0/task:0/device:GPU:0" */
    process = device ? bytes_after(process, (size_t)(device - process.data)) : process;
    if (bytes_is(process, "Gpu") || find_word(process, separators, host_words)) {
        return NULL;
    }
    const char *word = find_word(process, separators, accelerators);
    return word ? word : find_word(process, separators, general_devices);
}

bool unknown_devices_warn(struct unknown_devices *unknown, const struct chrome_tracks *tracks, struct builder *builder)
{
    for (size_t i = 0; !unknown->sign && i < unknown->threads.count; i++) {
        job_check_every(i);
        const struct chrome_names names = chrome_tracks_names(tracks, unknown->threads.items[i]);
        const char *word = device_word(names.process);
        word = word ? word : device_word(names.labels);
        if (word) {
            unknown->sign = arena_format(unknown->seen.arena, "the events of the %s process", word);
        } else if (names.thread.size > 0 && ascii_is_digit(names.thread.data[names.thread.size - 1]) &&
                   find_word(names.thread, "", ANY_OF("stream ", "stream #", "stream"))) {
            unknown->sign = "the events of its streams";
        }
    }
    if (unknown->sign) {
        builder_warn(builder, WARNING_UNKNOWN_DEVICE,
                     "%s look like device work of a kind that kernav does not understand; they are drawn, but not "
                     "counted as device work",
                     unknown->sign);
    }
    return unknown->sign != NULL;
}
