#include "names/name_collisions.h"

#include "base/ascii.h"
#include "base/job.h"
#include "base/numbers.h"
#include "base/sort.h"
#include "base/strings.h"

enum { MOST_WORDS = 96, LONGEST_WORD = 20, MOST_COMPARED = 12 };

struct word_list {
    struct bytes items[MOST_WORDS];
    size_t count;
};

static bool is_in_word(char letter)
{
    return ascii_is_identifier(letter) && letter != '_';
}

static void split(struct word_list *words, const char *name)
{
    words->count = 0;
    while (*name && words->count < MOST_WORDS) {
        size_t size = 0;
        while (is_in_word(name[size])) {
            size++;
        }
        if (size) {
            words->items[words->count++] = (struct bytes){name, size};
        }
        name += max_size(size, 1);
    }
}

static bool has_word(const struct word_list *words, struct bytes word)
{
    for (size_t i = 0; i < words->count; i++) {
        if (bytes_equal(words->items[i], word)) {
            return true;
        }
    }
    return false;
}

/* A word that is only a number says less than one with letters. */
static uint32_t weight_of(struct bytes word)
{
    return word.size > LONGEST_WORD                                                   ? 0
           : ascii_is_digit(word.data[word.size - 1]) && ascii_is_digit(word.data[0]) ? 2
                                                                                      : 3;
}

/* The word of `name` that the most of the others lack, else the one at which it first differs from them. */
static struct bytes distinction(const char *name, const struct labelled_name *others, size_t count)
{
    struct word_list own;
    struct word_list other;
    uint32_t scores[MOST_WORDS] = {0};
    split(&own, name);
    for (size_t i = 0; i < count; i++) {
        split(&other, others[i].name);
        bool differed = false;
        for (size_t at = 0; at < own.count; at++) {
            const bool differs = at >= other.count || !bytes_equal(own.items[at], other.items[at]);
            if (differs) {
                scores[at] += has_word(&other, own.items[at]) ? !differed : weight_of(own.items[at]);
            }
            differed |= differs;
        }
    }
    size_t best = 0;
    for (size_t at = 1; at < own.count; at++) {
        best = scores[at] > scores[best] ? at : best;
    }
    return scores[best] ? own.items[best] : BYTES("");
}

static const char *label_among(struct arena *arena, const char *shared, const struct labelled_name *group, size_t index)
{
    if (index > MOST_COMPARED) {
        return arena_format(arena, "%s #%zu", shared, index + 1);
    }
    const struct bytes word = distinction(group[index].name, group, index);
    const char *worded = arena_format(arena, "%s (%.*s)", shared, (int)word.size, word.data);
    bool taken = word.size == 0;
    for (size_t earlier = 0; earlier < index; earlier++) {
        if (strcmp(group[earlier].name, group[index].name) == 0) {
            return *group[earlier].label;
        }
        taken |= strcmp(*group[earlier].label, worded) == 0;
    }
    return taken ? arena_format(arena, "%s #%zu", shared, index + 1) : worded;
}

/* The items all have the same label. */
static void tell_apart(struct arena *arena, const struct labelled_name *items, size_t count)
{
    for (size_t index = 1; index < count; index++) {
        job_check();
        if (strcmp(items[0].name, items[index].name) != 0) {
            *items[index].label = label_among(arena, *items[0].label, items, index);
        }
    }
}

void name_collisions_resolve(struct arena *arena, const struct labelled_name *items, size_t count)
{
    struct arena *scratch = arena_create(arena);
    struct strings *known = strings_create(scratch);
    int64_t *labels = ARENA_ARRAY(scratch, int64_t, count);
    for (size_t i = 0; i < count; i++) {
        job_check_every(i);
        labels[i] = strings_intern(known, bytes_of(*items[i].label));
    }
    const uint32_t *order = sort_order(scratch, labels, count);
    struct labelled_name *group = arena_resize(scratch, NULL, count, sizeof(*group));
    for (size_t first = 0, end = 0; first < count; first = end) {
        for (; end < count && labels[order[end]] == labels[order[first]]; end++) {
            group[end - first] = items[order[end]];
        }
        tell_apart(arena, group, end - first);
    }
    arena_destroy(scratch);
}
