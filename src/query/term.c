#include "query/term.h"

#include "base/job.h"
#include "base/suggestion.h"
#include "names/model_parts.h"

enum { QUOTED_BYTES = 120 };

_Noreturn void term_fail(const struct term *term, const char *cause)
{
    job_fail(ERROR_USAGE, "filter term '%.*s': %s", (int)min_size(term->view.text.size, QUOTED_BYTES),
             term->view.text.data, cause);
}

/* Takes the text up to a separator, and the separator, off `text`. */
static struct bytes take_until(struct bytes *text, const char *separator)
{
    const char *found = bytes_find(*text, separator);
    const struct bytes head = {text->data, found ? (size_t)(found - text->data) : text->size};
    *text = bytes_after(*text, head.size + strlen(separator));
    return head;
}

/* Commas among brackets belong to a name or a shape. */
static bool is_listed(struct bytes list, struct bytes text)
{
    if (!bytes_find(list, ",") || bytes_find(list, "(") || bytes_find(list, "<") || bytes_find(list, "[")) {
        return false;
    }
    while (list.size > 0) {
        if (bytes_equal(take_until(&list, ","), text)) {
            return true;
        }
    }
    return false;
}

bool term_matches_text(const struct term *term, struct bytes text)
{
    if (term->relation == RELATION_MATCHES) {
        return pattern_find(term->pattern, text, NULL);
    }
    return term->relation == RELATION_EQUAL && (bytes_equal(text, term->value) || is_listed(term->value, text));
}

bool term_matches_real(const struct term *term, double value, double wanted)
{
    switch (term->relation) {
    case RELATION_BELOW:
        return value < wanted;
    case RELATION_AT_MOST:
        return value <= wanted;
    case RELATION_ABOVE:
        return value > wanted;
    case RELATION_AT_LEAST:
        return value >= wanted;
    default:
        return value == wanted;
    }
}

static struct number_span span_of_relation(enum term_relation relation, int64_t value)
{
    switch (relation) {
    case RELATION_BELOW:
        return (struct number_span){-INT64_MAX, saturating_subtract(value, 1)};
    case RELATION_AT_MOST:
        return (struct number_span){-INT64_MAX, value};
    case RELATION_ABOVE:
        return (struct number_span){saturating_add(value, 1), INT64_MAX};
    case RELATION_AT_LEAST:
        return (struct number_span){value, INT64_MAX};
    default:
        return (struct number_span){value, value};
    }
}

typedef bool number_parser(struct bytes text, int64_t *value);

/* One number, or after = a list such as "1,4..7". */
static void bind_spans(struct arena *arena, struct term *term, number_parser *parse, const char *advice)
{
    if (term->relation == RELATION_MATCHES) {
        term_fail(term, advice);
    }
    for (struct bytes rest = term->value; rest.size;) {
        struct bytes item = take_until(&rest, ",");
        const bool is_span = bytes_find(item, "..") != NULL;
        int64_t first;
        if (!parse(take_until(&item, ".."), &first) || (term_is_ordering(term) && (is_span || rest.size))) {
            term_fail(term, advice);
        }
        struct number_span span = span_of_relation(term->relation, first);
        if (is_span && (!parse(item, &span.last) || span.last < span.first)) {
            term_fail(term, advice);
        }
        VECTOR_PUSH(arena, &term->spans, span);
    }
}

static void bind_number(struct arena *arena, struct term *term)
{
    bind_spans(arena, term, parse_i64, "it takes whole numbers, as in =3, =1,4..7 or >3");
}

static void bind_duration(struct arena *arena, struct term *term)
{
    bind_spans(arena, term, parse_duration, "it takes a time in ns, us, ms or s, as in dur>100us");
}

static void bind_device(struct arena *arena, struct term *term)
{
    const bool starts_with_digit = term->value.size && term->value.data[0] >= '0' && term->value.data[0] <= '9';
    if (term->relation != RELATION_MATCHES && (starts_with_digit || term_is_ordering(term))) {
        bind_number(arena, term);
    }
}

static void bind_text(struct arena *arena, struct term *term)
{
    (void)arena;
    if (term_is_ordering(term)) {
        term_fail(term, "it is text, so compare it with = or ~");
    }
}

/* The few words that a property takes. */
struct vocabulary {
    const char *noun;
    const char *plural;
    const char *const *words;
    uint32_t count;
};

static _Noreturn void fail_for_word(struct arena *arena, const struct term *term, struct vocabulary vocabulary,
                                    struct bytes word)
{
    struct suggestion suggestion = {.word = word};
    struct buffer cause = {.arena = arena};
    buffer_format(&cause, "no such %s; the %s are", vocabulary.noun, vocabulary.plural);
    for (uint32_t each = 0; each < vocabulary.count; each++) {
        suggestion_consider(&suggestion, vocabulary.words[each]);
        buffer_format(&cause, "%s %s", each ? "," : "", vocabulary.words[each]);
    }
    term_fail(term, suggestion.nearest
                        ? arena_format(arena, "no such %s; did you mean '%s'?", vocabulary.noun, suggestion.nearest)
                        : buffer_text(&cause));
}

static void bind_words(struct arena *arena, struct term *term, struct vocabulary vocabulary)
{
    bind_text(arena, term);
    for (struct bytes rest = term->value; rest.size;) {
        const struct bytes word = take_until(&rest, ",");
        const size_t before = term->spans.count;
        for (uint32_t each = 0; each < vocabulary.count; each++) {
            const struct bytes name = bytes_of(vocabulary.words[each]);
            if (term->relation == RELATION_MATCHES ? term_matches_text(term, name) : bytes_equal(name, word)) {
                VECTOR_PUSH(arena, &term->spans, (struct number_span){each, each});
            }
        }
        if (term->spans.count == before) {
            fail_for_word(arena, term, vocabulary, word);
        }
    }
}

static void bind_class(struct arena *arena, struct term *term)
{
    const char *names[CLASS_COUNT];
    for (enum kernel_class each = 0; each < CLASS_COUNT; each++) {
        names[each] = kernel_class_name(each);
    }
    bind_words(arena, term, (struct vocabulary){"class", "classes", names, CLASS_COUNT});
}

static void bind_part(struct arena *arena, struct term *term)
{
    const char *names[MODEL_PART_COUNT];
    for (enum model_part each = 0; each < MODEL_PART_COUNT; each++) {
        names[each] = model_part_name(each);
    }
    bind_words(arena, term, (struct vocabulary){"part", "parts", names, MODEL_PART_COUNT});
}

/* Tables of things other than events have a column "kind" too, so any other value is theirs. */
static void bind_kind(struct arena *arena, struct term *term)
{
    for (enum slice_kind kind = 0; kind < KIND_COUNT; kind++) {
        if (term->relation == RELATION_EQUAL && term_matches_text(term, bytes_of(slice_kind_name(kind)))) {
            VECTOR_PUSH(arena, &term->spans, (struct number_span){kind, kind});
        }
    }
    term->view.kind = term->spans.count ? TERM_PROPERTY : TERM_COLUMN;
}

static void bind_argument(struct arena *arena, struct term *term)
{
    (void)arena;
    term->view.field = bytes_after(term->view.field, strlen("arg."));
    if (!parse_double(term->value, &term->number) && !parse_quantity(term->value, UNIT_BYTES, &term->number)) {
        term->number = NAN;
    }
    if (term_is_ordering(term) && isnan(term->number)) {
        term_fail(term, "< and > take a number, as in arg.bytes>1e6");
    }
}

/* clang-format off */
static const struct property {
    struct filter_field field;
    void (*bind)(struct arena *arena, struct term *term);
} properties[] = {
    [PROPERTY_CLASS] = {{"class", "class=gemm,conv", "The kernel class"}, bind_class},
    [PROPERTY_KIND] = {{"kind", "kind=copy", "The kind of event"}, bind_kind},
    [PROPERTY_TRACK] = {{"track", "track~\"stream 7\"", "The name of the track, or of its process or device"}, bind_text},
    [PROPERTY_DURATION] = {{"dur", "dur>100us", "The event's whole duration"}, bind_duration},
    [PROPERTY_STEP] = {{"step", "step=3,5..7", "The step that launched it, by the number shown"}, bind_number},
    [PROPERTY_DEVICE] = {{"device", "device=0", "The device's number or name"}, bind_device},
    [PROPERTY_RANK] = {{"rank", "rank=3", "The rank of a job"}, bind_number},
    [PROPERTY_OP] = {{"op", "op~linear", "A framework or HLO op that it is in, or was launched in"}, bind_text},
    [PROPERTY_UNDER] = {{"under", "under~Attention", "Any range or scope that it is in, or was launched in"}, bind_text},
    [PROPERTY_LAYER] = {{"layer", "layer=0..3", "The layer of the model that it ran for, from 0"}, bind_number},
    [PROPERTY_PART] = {{"part", "part=attention", "The part of the model that it ran for"}, bind_part},
    [PROPERTY_ARGUMENT] = {{"arg.", "arg.bytes>1e6", "A recorded argument or metric; _ stands for a blank"}, bind_argument},
};
/* clang-format on */

const struct filter_field *filter_field(size_t index)
{
    return index < COUNT_OF(properties) ? &properties[index].field : NULL;
}

bool term_bind_property(struct arena *arena, struct term *term)
{
    for (enum term_property property = 0; property < COUNT_OF(properties); property++) {
        const char *field = properties[property].field.name;
        if (property == PROPERTY_ARGUMENT ? bytes_starts_with(term->view.field, field)
                                          : bytes_is(term->view.field, field)) {
            term->view.kind = TERM_PROPERTY;
            term->property = property;
            term->view.needs_events = property == PROPERTY_TRACK || property == PROPERTY_DURATION ||
                                      property == PROPERTY_STEP || property == PROPERTY_ARGUMENT;
            properties[property].bind(arena, term);
            return true;
        }
    }
    return false;
}

const char *term_nearest_property(struct bytes field)
{
    struct suggestion suggestion = {.word = field};
    for (enum term_property property = 0; property < PROPERTY_ARGUMENT; property++) {
        suggestion_consider(&suggestion, properties[property].field.name);
    }
    return suggestion.distance <= 1 ? suggestion.nearest : NULL; /* pasted HLO is full of other words before = */
}
