#include "query/pattern.h"

#include "base/ascii.h"
#include "base/job.h"
#include "base/numbers.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

enum { MATCH_LIMIT = 2000000, HEAP_LIMIT_KIB = 16384, QUOTED_BYTES = 80 };

struct pattern {
    struct bytes text;
    bool ignores_case;
    bool regex_only;
    pcre2_code *regex; /* NULL when only the literal can match */
    pcre2_match_context *limits;
};

static int lowered(char byte)
{
    return ascii_is_upper(byte) ? byte - 'A' + 'a' : byte;
}

/* The letter of an escape such as \D is no capital. */
static bool has_capital(struct bytes text)
{
    for (size_t at = 0; at < text.size; at += text.data[at] == '\\' ? 2 : 1) {
        if (ascii_is_upper(text.data[at])) {
            return true;
        }
    }
    return false;
}

/* Letters beyond ASCII need the regex to ignore their case. */
static bool needs_regex(struct bytes text)
{
    for (size_t at = 0; at < text.size; at++) {
        if ((unsigned char)text.data[at] >= 0x80 || strchr("\\^$.[|(?*+{", text.data[at])) {
            return true;
        }
    }
    return false;
}

static void release_regex(void *resource)
{
    struct pattern *pattern = resource;
    pcre2_code_free(pattern->regex);
    pcre2_match_context_free(pattern->limits);
}

static _Noreturn void fail_for_memory(void)
{
    job_fail(ERROR_MEMORY, "out of memory for a regular expression");
}

static void compile_regex(struct pattern *pattern)
{
    const uint32_t options =
        PCRE2_UTF | PCRE2_MATCH_INVALID_UTF | PCRE2_NEVER_BACKSLASH_C | (pattern->ignores_case ? PCRE2_CASELESS : 0);
    int error;
    PCRE2_SIZE error_offset;
    pattern->regex =
        pcre2_compile((PCRE2_SPTR)pattern->text.data, pattern->text.size, options, &error, &error_offset, NULL);
    pattern->limits = pcre2_match_context_create(NULL);
    if (!pattern->limits || (!pattern->regex && error == PCRE2_ERROR_HEAP_FAILED)) {
        fail_for_memory();
    }
    if (!pattern->regex && pattern->regex_only) {
        PCRE2_UCHAR cause[ERROR_MESSAGE_SIZE];
        pcre2_get_error_message(error, cause, sizeof cause);
        job_fail(ERROR_USAGE, "the regex '%.*s' is not valid: %s", (int)min_size(pattern->text.size, QUOTED_BYTES),
                 pattern->text.data, (const char *)cause);
    }
    pcre2_set_match_limit(pattern->limits, MATCH_LIMIT);
    pcre2_set_heap_limit(pattern->limits, HEAP_LIMIT_KIB);
    if (pattern->regex) {
        pcre2_jit_compile(pattern->regex, PCRE2_JIT_COMPLETE); /* without a JIT, matching is interpreted */
    }
}

struct pattern *pattern_compile(struct arena *arena, struct bytes text)
{
    struct pattern *pattern = ARENA_NEW(arena, struct pattern);
    pattern->text = (struct bytes){arena_copy(arena, text), text.size};
    pattern->ignores_case = !has_capital(text);
    if (needs_regex(text)) {
        arena_defer(arena, release_regex, pattern);
        compile_regex(pattern);
    }
    return pattern;
}

struct pattern *pattern_compile_regex(struct arena *arena, struct bytes text)
{
    struct pattern *pattern = ARENA_NEW(arena, struct pattern);
    *pattern = (struct pattern){.text = {arena_copy(arena, text), text.size}, .regex_only = true};
    arena_defer(arena, release_regex, pattern);
    compile_regex(pattern);
    return pattern;
}

static const char *find_literal(const struct pattern *pattern, struct bytes text)
{
    const struct bytes wanted = pattern->text;
    if (!pattern->ignores_case) {
        return memmem(text.data, text.size, wanted.data, wanted.size);
    }
    for (size_t start = 0; start + wanted.size <= text.size; start++) {
        size_t same = 0;
        while (same < wanted.size && lowered(text.data[start + same]) == lowered(wanted.data[same])) {
            same++;
        }
        if (same == wanted.size) {
            return text.data + start;
        }
    }
    return NULL;
}

static bool find_regex(const struct pattern *pattern, struct bytes text, struct bytes *found)
{
    job_check(); /* each match may take milliseconds and still be under its limit */
    pcre2_match_data *match = pcre2_match_data_create(1, NULL);
    if (!match) {
        fail_for_memory();
    }
    const PCRE2_SPTR subject = (PCRE2_SPTR)text.data;
    int result = pcre2_match(pattern->regex, subject, text.size, 0, 0, match, pattern->limits);
    if (result == PCRE2_ERROR_JIT_STACKLIMIT) {
        result = pcre2_match(pattern->regex, subject, text.size, 0, PCRE2_NO_JIT, match, pattern->limits);
    }
    if (result >= 0) {
        const PCRE2_SIZE *ends = pcre2_get_ovector_pointer(match);
        *found = (struct bytes){text.data + ends[0], ends[1] > ends[0] ? ends[1] - ends[0] : 0};
    }
    pcre2_match_data_free(match);
    if (result < 0 && result != PCRE2_ERROR_NOMATCH) {
        job_fail(ERROR_USAGE,
                 "the regex '%.*s' passed its match limit and was stopped; avoid nested repeats like (a+)+",
                 (int)min_size(pattern->text.size, QUOTED_BYTES), pattern->text.data);
    }
    return result >= 0;
}

bool pattern_find(const struct pattern *pattern, struct bytes text, struct bytes *found)
{
    text = text.size ? text : BYTES("");
    struct bytes match = {pattern->regex_only ? NULL : find_literal(pattern, text), pattern->text.size};
    if (!match.data && !(pattern->regex && find_regex(pattern, text, &match))) {
        return false;
    }
    if (found) {
        *found = match;
    }
    return true;
}
