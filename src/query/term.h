/* A parsed term of a filter, and how it compares with one value. Private to src/query. */
#ifndef KERNAV_QUERY_TERM_H
#define KERNAV_QUERY_TERM_H

#include "query/filter.h"
#include "query/pattern.h"

enum term_relation {
    RELATION_MATCHES,
    RELATION_EQUAL,
    RELATION_BELOW,
    RELATION_AT_MOST,
    RELATION_ABOVE,
    RELATION_AT_LEAST
};

enum term_property {
    PROPERTY_CLASS,
    PROPERTY_KIND,
    PROPERTY_TRACK,
    PROPERTY_DURATION,
    PROPERTY_STEP,
    PROPERTY_DEVICE,
    PROPERTY_RANK,
    PROPERTY_OP,
    PROPERTY_UNDER,
    PROPERTY_LAYER,
    PROPERTY_PART,
    PROPERTY_ARGUMENT,
};

struct number_span {
    int64_t first;
    int64_t last;
};

struct term {
    struct filter_term_view view; /* the field of an argument is its key */
    enum term_property property;
    enum term_relation relation;
    bool negated;
    struct bytes value;
    const struct pattern *pattern;    /* for RELATION_MATCHES */
    VECTOR(struct number_span) spans; /* the whole numbers that pass: of classes, kinds, steps, nanoseconds, … */
    double number;                    /* an argument's value; NAN when that is text */
};

struct filter {
    VECTOR(struct term) terms;
};

/* Gives a term whose field, relation and value are set its property's meaning. False for any other field. */
bool term_bind_property(struct arena *arena, struct term *term);

/* The property's field that is nearest to a mistyped one, or NULL. */
const char *term_nearest_property(struct bytes field);

_Noreturn void term_fail(const struct term *term, const char *cause);

static inline bool term_is_argument(const struct term *term)
{
    return term->view.kind == TERM_PROPERTY && term->property == PROPERTY_ARGUMENT;
}

static inline bool term_is_ordering(const struct term *term)
{
    return term->relation >= RELATION_BELOW;
}

/* These leave negation to the caller. Unknown values never match. */
bool term_matches_text(const struct term *term, struct bytes text);
bool term_matches_real(const struct term *term, double value, double wanted);

static inline bool term_matches_integer(const struct term *term, int64_t value)
{
    for (size_t span = 0; span < term->spans.count; span++) {
        if (value >= term->spans.items[span].first && value <= term->spans.items[span].last) {
            return true;
        }
    }
    return false;
}

#endif
