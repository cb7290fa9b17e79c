#include "query/filter.h"

#include "base/job.h"
#include "query/term.h"

/* Each pattern takes time and memory of its own, and a text that is pasted by mistake can hold thousands. */
enum { MOST_TERMS = 1000 };

enum { SHORTEST_GUESSED_FIELD = 3, LONGEST_GUESSED_FIELD = 40 };

static const char blanks[] = " \t\r\n";
static const char field_letters[] = "abcdefghijklmnopqrstuvwxyz_0123456789";

/* Longer spellings come first. */
static const struct spelling {
    const char *text;
    enum term_relation relation;
    bool negated;
} spellings[] = {
    {">=", RELATION_AT_LEAST, false}, {"<=", RELATION_AT_MOST, false}, {"==", RELATION_EQUAL, false},
    {"!=", RELATION_EQUAL, true},     {"!~", RELATION_MATCHES, true},  {">", RELATION_ABOVE, false},
    {"<", RELATION_BELOW, false},     {"=", RELATION_EQUAL, false},    {"~", RELATION_MATCHES, false},
};

struct parser {
    struct arena *arena;
    const char *at;
    filter_knows_column *knows_column;
};

static const struct spelling *spelling_at(const char *text)
{
    for (size_t index = 0; index < COUNT_OF(spellings); index++) {
        if (strncmp(text, spellings[index].text, strlen(spellings[index].text)) == 0) {
            return &spellings[index];
        }
    }
    return NULL;
}

/* In quotes, \" is a quote; any other backslash stays, for the regex. */
static struct bytes take_quoted(struct parser *parser)
{
    const char *start = parser->at++;
    struct buffer text = {.arena = parser->arena};
    for (; *parser->at != '"'; parser->at++) {
        if (!*parser->at) {
            job_fail(ERROR_USAGE, "filter: the quote at '%.40s' is not closed", start);
        }
        if (parser->at[0] == '\\' && parser->at[1] == '\\') {
            buffer_append_char(&text, *parser->at++);
        } else if (parser->at[0] == '\\' && parser->at[1] == '"') {
            parser->at++;
        }
        buffer_append_char(&text, *parser->at);
    }
    parser->at++;
    return buffer_bytes(&text);
}

static struct bytes take_value(struct parser *parser)
{
    if (*parser->at == '"') {
        return take_quoted(parser);
    }
    const struct bytes value = {parser->at, strcspn(parser->at, blanks)};
    parser->at += value.size;
    return value;
}

/* The key of an argument may hold anything, and may be quoted. */
static struct bytes take_field(struct parser *parser)
{
    const char *start = parser->at;
    if (strncmp(start, "arg.\"", strlen("arg.\"")) == 0) {
        parser->at += strlen("arg.");
        const struct bytes key = take_quoted(parser);
        return bytes_of(arena_format(parser->arena, "arg.%.*s", (int)key.size, key.data));
    }
    const bool is_argument = strncmp(start, "arg.", strlen("arg.")) == 0;
    parser->at += is_argument ? strcspn(start, " \t\r\n<>=~!") : strspn(start, field_letters);
    return (struct bytes){start, (size_t)(parser->at - start)};
}

static bool is_column(const struct parser *parser, struct bytes name)
{
    return parser->knows_column && parser->knows_column(name);
}

/* The column that `word` becomes when `removed` bytes at `at` give way to `inserted`; or NULL. */
static const char *edited_column(const struct parser *parser, struct bytes word, size_t at, size_t removed,
                                 struct bytes inserted)
{
    char edited[LONGEST_GUESSED_FIELD + 1];
    const struct bytes tail = bytes_after(word, at + removed);
    memcpy(edited, word.data, at);
    memcpy(edited + at, inserted.data, inserted.size);
    memcpy(edited + at + inserted.size, tail.data, tail.size);
    const struct bytes name = {edited, at + inserted.size + tail.size};
    return is_column(parser, name) ? arena_copy(parser->arena, name) : NULL;
}

/* Columns can only be asked about one by one, so try every word that is one slip away. */
static const char *nearest_column(const struct parser *parser, struct bytes word)
{
    const char *found = NULL;
    for (size_t at = 0; at + 1 < word.size && !found; at++) {
        const char swapped[] = {word.data[at + 1], word.data[at]};
        found = edited_column(parser, word, at, 2, (struct bytes){swapped, 2});
    }
    for (size_t at = 0; at <= word.size && !found; at++) {
        found = edited_column(parser, word, at, 1, BYTES(""));
        for (const char *letter = field_letters; *letter && !found; letter++) {
            found = edited_column(parser, word, at, 0, (struct bytes){letter, 1});
            found = found ? found : edited_column(parser, word, at, 1, (struct bytes){letter, 1});
        }
    }
    return found;
}

static void refuse_mistyped_field(const struct parser *parser, const struct term *term)
{
    const struct bytes field = term->view.field;
    if (field.size < SHORTEST_GUESSED_FIELD || field.size > LONGEST_GUESSED_FIELD) {
        return;
    }
    const char *nearest = term_nearest_property(field);
    nearest = nearest ? nearest : nearest_column(parser, field);
    if (nearest) {
        term_fail(term, arena_format(parser->arena,
                                     "no such field; did you mean '%s'? To find a name, put it in quotes", nearest));
    }
}

/* "copy<4>", "kernel<128, 4>" and "op<float>" are pasted names, though they may start with a field. */
static bool is_template(const struct spelling *spelling, const char *value)
{
    const size_t size = strcspn(value, blanks);
    const bool is_number = size && strchr("0123456789+-.", value[0]) && value[size - 1] != ',' &&
                           !memchr(value, '>', size) && !memchr(value, '<', size);
    return spelling->relation == RELATION_BELOW && size && !is_number;
}

static void compile_value(struct parser *parser, struct term *term)
{
    if (term->relation == RELATION_MATCHES) {
        term->pattern = pattern_compile(parser->arena, term->value);
    }
}

static bool bind_field(struct parser *parser, struct term *term)
{
    if (bytes_is(term->view.field, "name") && !term_is_ordering(term)) {
        term->view.kind = TERM_NAME;
        return true;
    }
    term->view.kind = TERM_COLUMN;
    return term_bind_property(parser->arena, term) || is_column(parser, term->view.field);
}

/* False, with `term` untouched, when the text is a name after all. */
static bool parse_comparison(struct parser *parser, struct term *term)
{
    struct term comparison = *term;
    comparison.view.field = take_field(parser);
    const struct spelling *spelling = spelling_at(parser->at);
    if (!comparison.view.field.size || !spelling || is_template(spelling, parser->at + strlen(spelling->text))) {
        return false;
    }
    parser->at += strlen(spelling->text);
    const bool has_value = *parser->at && !strchr(blanks, *parser->at);
    comparison.relation = spelling->relation;
    comparison.negated ^= spelling->negated;
    comparison.value = take_value(parser);
    comparison.view.text.size = (size_t)(parser->at - comparison.view.text.data);
    compile_value(parser, &comparison);
    if (!bind_field(parser, &comparison)) {
        refuse_mistyped_field(parser, &comparison);
        return false;
    }
    if (!has_value) {
        term_fail(&comparison, "it needs a value, with no blank before it");
    }
    *term = comparison;
    return true;
}

static struct term parse_term(struct parser *parser)
{
    struct term term = {.view = {.kind = TERM_NAME, .text = {parser->at, 0}, .field = BYTES("")}};
    if (parser->at[0] == '!' && parser->at[1] && !strchr(blanks, parser->at[1])) {
        term.negated = true;
        parser->at++;
    }
    const char *start = parser->at;
    if (!parse_comparison(parser, &term)) {
        parser->at = start;
        term.value = take_value(parser);
        term.view.text.size = (size_t)(parser->at - term.view.text.data);
        compile_value(parser, &term);
    }
    return term;
}

/* "dur > 1ms" would be three names, and would silently select nothing. */
static void refuse_detached_relation(const struct parser *parser, const struct term *term)
{
    const char *next = parser->at + strspn(parser->at, blanks);
    const struct bytes word = term->value;
    const char *nearest = term->view.field.size || !spelling_at(next) ? NULL : term_nearest_property(word);
    const bool is_field = (nearest && bytes_is(word, nearest)) || (spelling_at(next) && is_column(parser, word));
    if (is_field && term->view.kind == TERM_NAME && parser->at[-1] != '"') {
        term_fail(term, "write a comparison without blanks, as in dur>100us");
    }
}

struct filter *filter_parse(struct arena *arena, const char *text, filter_knows_column *knows_column)
{
    if (!text || !text[strspn(text, blanks)]) {
        return NULL;
    }
    struct filter *filter = ARENA_NEW(arena, struct filter);
    struct parser parser = {arena, arena_copy(arena, bytes_of(text)), knows_column};
    while (*(parser.at += strspn(parser.at, blanks))) {
        if (filter->terms.count == MOST_TERMS) {
            job_fail(ERROR_USAGE, "a filter may have %d terms at most; join names with | in one pattern", MOST_TERMS);
        }
        const struct term term = parse_term(&parser);
        refuse_detached_relation(&parser, &term);
        VECTOR_PUSH(arena, &filter->terms, term);
    }
    return filter;
}

size_t filter_term_count(const struct filter *filter)
{
    return filter ? filter->terms.count : 0;
}

struct filter_term_view filter_term(const struct filter *filter, size_t index)
{
    const struct term *term = &filter->terms.items[index];
    struct filter_term_view view = term->view;
    view.picks_events =
        view.kind == TERM_NAME || (view.kind == TERM_PROPERTY && term->property != PROPERTY_STEP &&
                                   term->property != PROPERTY_DEVICE && term->property != PROPERTY_RANK);
    return view;
}

static bool parse_range_end(struct bytes text, int64_t *time)
{
    if (text.size && !parse_duration(text, time)) {
        return false;
    }
    *time = clamp_i64(*time, RANGE_ALL.start, RANGE_ALL.end);
    return true;
}

struct time_range filter_parse_range(const char *text)
{
    struct time_range range = RANGE_ALL;
    const char *dots = strstr(text, "..");
    if (!dots || !parse_range_end((struct bytes){text, (size_t)(dots - text)}, &range.start) ||
        !parse_range_end(bytes_of(dots + 2), &range.end)) {
        job_fail(ERROR_USAGE, "range '%.80s': write FROM..TO with units (ns, us, ms, s), as in 10ms..25ms", text);
    }
    if (range.end <= range.start) {
        job_fail(ERROR_USAGE, "range '%.80s': it must end after it starts", text);
    }
    return range;
}
