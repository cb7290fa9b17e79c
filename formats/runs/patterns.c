/* Writes the pattern by which a job that shares its directory with other runs is named. */
#include "formats/runs/runs.h"

#include "base/ascii.h"
#include "base/sort.h"
#include "formats/runs/names.h"

#include <fnmatch.h>

/* A number of this many digits is a time, whose first digits tell one run from another. */
enum { TIME_DIGITS = 10 };

/* A job's short pattern is tried on at most this many paths for each member, which keeps listing linear. */
enum { TRIALS_PER_MEMBER = 256 };

static void append_escaped(struct buffer *pattern, struct bytes text, const char *special)
{
    for (size_t i = 0; i < text.size; i++) {
        if (strchr("\\*?[]{}", text.data[i]) || strchr(special, text.data[i])) {
            buffer_append_char(pattern, '\\');
        }
        buffer_append_char(pattern, text.data[i]);
    }
}

const char *runs_escape_path(struct arena *arena, const char *path)
{
    struct buffer pattern = {.arena = arena};
    append_escaped(&pattern, bytes_of(path), "");
    return buffer_text(&pattern);
}

static size_t common_size(struct bytes a, struct bytes b)
{
    size_t size = 0;
    while (size < min_size(a.size, b.size) && a.data[size] == b.data[size]) {
        size++;
    }
    return size;
}

/* With a star for each number in which the paths differ. NULL when they differ in more than numbers. */
static const char *pattern_with_stars(struct arena *arena, const struct recording *members, size_t count)
{
    struct buffer pattern = {.arena = arena};
    const char **rests = ARENA_ARRAY(arena, const char *, count);
    for (size_t i = 0; i < count; i++) {
        rests[i] = members[i].path;
    }
    for (bool is_number = false, has_more = true; has_more; is_number = !is_number) {
        size_t (*const span)(const char *, const char *) = is_number ? strspn : strcspn;
        const struct bytes first = {rests[0], span(rests[0], RUNS_DIGITS)};
        size_t common = first.size;
        bool differs = false;
        has_more = false;
        for (size_t i = 0; i < count; i++) {
            const struct bytes other = {rests[i], span(rests[i], RUNS_DIGITS)};
            common = min_size(common, common_size(first, other));
            differs |= !bytes_equal(first, other);
            rests[i] += other.size;
            has_more |= *rests[i] != '\0';
        }
        if (differs && !is_number) {
            return NULL;
        }
        append_escaped(&pattern, (struct bytes){first.data, !differs || first.size >= TIME_DIGITS ? common : 0}, "");
        buffer_append_text(&pattern, differs ? "*" : "");
    }
    return buffer_text(&pattern);
}

static bool matches_only(const struct runs *runs, const char *pattern, size_t count)
{
    const size_t literal = strcspn(pattern, "\\*");
    size_t first = 0;
    BISECT(first, runs->path_count, strncmp(runs->paths[middle], pattern, literal) < 0);
    size_t end = first;
    BISECT(end, runs->path_count, strncmp(runs->paths[middle], pattern, literal) == 0);
    size_t matched = 0;
    for (size_t i = first; i < end && end - first <= count * TRIALS_PER_MEMBER && matched <= count; i++) {
        matched += fnmatch(pattern, runs->paths[i], FNM_PATHNAME) == 0;
    }
    return matched == count;
}

static bool continues_word(char byte)
{
    return ascii_is_digit(byte) || (unsigned char)byte > 127;
}

/* "rank{0,1}.json" */
static const char *pattern_with_braces(struct arena *arena, const struct recording *members, size_t count)
{
    const struct bytes first = bytes_of(members->path);
    size_t prefix = first.size;
    size_t suffix = first.size;
    for (size_t i = 0; i < count; i++) {
        prefix = min_size(prefix, common_size(first, bytes_of(members[i].path)));
    }
    while (prefix > 0 && continues_word(first.data[prefix - 1])) {
        prefix--;
    }
    for (size_t i = 0; i < count; i++) {
        const struct bytes other = bytes_of(members[i].path);
        suffix = min_size(suffix, other.size - prefix);
        while (suffix > 0 && (!bytes_ends_with(other, first.data + first.size - suffix) ||
                              continues_word(first.data[first.size - suffix]))) {
            suffix--;
        }
    }
    struct buffer pattern = {.arena = arena};
    append_escaped(&pattern, (struct bytes){first.data, prefix}, "");
    for (size_t i = 0; i < count; i++) {
        buffer_append_char(&pattern, i ? ',' : '{');
        append_escaped(&pattern, (struct bytes){members[i].path + prefix, strlen(members[i].path) - prefix - suffix},
                       ",");
    }
    buffer_append_char(&pattern, '}');
    append_escaped(&pattern, bytes_after(first, first.size - suffix), "");
    return buffer_text(&pattern);
}

const char *runs_pattern_of(const struct runs *runs, const struct recording *members, size_t count)
{
    const char *pattern = pattern_with_stars(runs->arena, members, count);
    return pattern && matches_only(runs, pattern, count) ? pattern : pattern_with_braces(runs->arena, members, count);
}
