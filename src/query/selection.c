#include "query/selection.h"

#include "base/job.h"
#include "layers/layers.h"
#include "query/scope.h"
#include "store/args_search.h"

enum answer { ANSWER_NOT_YET, ANSWER_NO, ANSWER_YES };

struct selector {
    const struct trace *trace;
    const struct term *term;
    uint8_t *answers; /* enum answer for each string; NULL to remember nothing */
    bool *devices;    /* those that match */
    uint64_t *inside; /* slices that match by name, and all below them */
    const struct model_map *model;
};

static bool text_matches(const struct term *term, const char *text)
{
    return term_matches_text(term, bytes_of(text));
}

static bool spellings_match(const struct trace *trace, const struct term *term, string_id name)
{
    const char *recorded = trace_text(trace, name);
    const char *demangled = trace_demangled_name(trace, name);
    const char *family = trace_family_name(trace, name);
    const char *shortened = trace_short_name(trace, name);
    return text_matches(term, recorded) || (demangled != recorded && text_matches(term, demangled)) ||
           (family != demangled && text_matches(term, family)) ||
           (shortened != family && text_matches(term, shortened));
}

static inline bool string_matches(struct selector *selector, string_id name)
{
    if (!name || !selector->answers) {
        return name && spellings_match(selector->trace, selector->term, name);
    }
    if (selector->answers[name] == ANSWER_NOT_YET) {
        job_check();
        selector->answers[name] = spellings_match(selector->trace, selector->term, name) ? ANSWER_YES : ANSWER_NO;
    }
    return selector->answers[name] == ANSWER_YES;
}

static const struct hlo_op *op_of_detail(const struct trace *trace, const struct detail *detail)
{
    return (detail->known & DETAIL_HLO_OP) && detail->hlo_op != NO_INDEX ? &trace->hlo_ops[detail->hlo_op] : NULL;
}

static bool op_names_match(struct selector *selector, const struct detail *detail)
{
    const struct hlo_op *op = op_of_detail(selector->trace, detail);
    return op && (string_matches(selector, op->name) || string_matches(selector, op->text) ||
                  string_matches(selector, op->framework_op));
}

static bool recorded_scope_matches(struct selector *selector, const struct detail *detail)
{
    const struct hlo_op *op = op_of_detail(selector->trace, detail);
    return string_matches(selector, detail->scope) ||
           (op && (string_matches(selector, op->framework_op) ||
                   (selector->term->property == PROPERTY_OP && string_matches(selector, op->name))));
}

bool selection_has_step(const struct trace *trace, const struct term *term, uint32_t step)
{
    return step != NO_INDEX && term_matches_integer(term, trace->steps[step].number);
}

bool selection_has_rank(const struct trace *trace, const struct term *term, uint32_t rank)
{
    return rank < trace->rank_count && term_matches_integer(term, trace->ranks[rank].number);
}

bool selection_has_device(const struct trace *trace, const struct term *term, uint32_t device)
{
    if (device == NO_INDEX) {
        return false;
    }
    const struct device *found = &trace->devices[device];
    return term->spans.count ? term_matches_integer(term, found->number)
                             : text_matches(term, found->label) || text_matches(term, trace_text(trace, found->name));
}

static bool test_name(struct selector *selector, slice_id slice)
{
    const struct trace *trace = selector->trace;
    return string_matches(selector, slice_name(trace, slice)) ||
           (trace->hlo_op_count && op_names_match(selector, slice_detail(trace, slice)));
}

static bool test_class(struct selector *selector, slice_id slice)
{
    return term_matches_integer(selector->term, slice_class(selector->trace, slice));
}

static bool test_kind(struct selector *selector, slice_id slice)
{
    return term_matches_integer(selector->term, slice_kind(selector->trace, slice));
}

static bool test_track(struct selector *selector, slice_id slice)
{
    const struct trace *trace = selector->trace;
    const struct track *track = &trace->tracks[slice_track(trace, slice)];
    return string_matches(selector, track->name) || string_matches(selector, trace->groups[track->group].name);
}

static bool test_duration(struct selector *selector, slice_id slice)
{
    return !slice_has_flag(selector->trace, slice, SLICE_REPAIRED | SLICE_NO_DURATION) &&
           term_matches_integer(selector->term, slice_duration(selector->trace, slice));
}

static bool test_step(struct selector *selector, slice_id slice)
{
    return selection_has_step(selector->trace, selector->term, slice_step(selector->trace, slice));
}

static bool test_device(struct selector *selector, slice_id slice)
{
    const uint32_t device = slice_device(selector->trace, slice);
    return device != NO_INDEX && selector->devices[device];
}

static bool test_rank(struct selector *selector, slice_id slice)
{
    return selection_has_rank(selector->trace, selector->term, slice_rank(selector->trace, slice));
}

static bool place_matches(const struct term *term, struct model_place place)
{
    return term->property == PROPERTY_PART ? place.known && term_matches_integer(term, place.part)
                                           : place.layer != NO_LAYER && term_matches_integer(term, place.layer);
}

static bool test_place(struct selector *selector, slice_id slice)
{
    return place_matches(selector->term, model_place_of(selector->model, slice));
}

static bool is_inside(const struct selector *selector, slice_id slice)
{
    return slice != NO_INDEX && scope_bit(selector->inside, slice);
}

/* `op` goes by the framework ops around a slice or its launch, and `under` by everything around them. */
static bool test_ancestry(struct selector *selector, slice_id slice)
{
    const struct trace *trace = selector->trace;
    if (is_inside(selector, slice) || recorded_scope_matches(selector, slice_detail(trace, slice))) {
        return true;
    }
    if (slice_device(trace, slice) == NO_INDEX) {
        return false;
    }
    if (is_inside(selector, slice_context(trace, slice))) {
        return true;
    }
    return selector->term->property == PROPERTY_UNDER &&
           (is_inside(selector, slice_launch(trace, slice)) || is_inside(selector, slice_host_launch(trace, slice)));
}

static void mark_inside(struct arena *arena, struct selector *selector)
{
    const struct trace *trace = selector->trace;
    const bool ops_only = selector->term->property == PROPERTY_OP;
    selector->inside = ARENA_ARRAY(arena, uint64_t, selection_word_count(trace));
    for (slice_id slice = 0; slice < trace->slice_count; slice++) {
        job_check_every(slice);
        const bool can_hold = ops_only ? slice_kind(trace, slice) == KIND_FRAMEWORK_OP : !slice_is_work(trace, slice);
        if (is_inside(selector, slice_parent(trace, slice)) ||
            (can_hold && string_matches(selector, slice_name(trace, slice)))) {
            selector->inside[slice / 64] |= UINT64_C(1) << (slice % 64);
        }
    }
}

static bool accepts_argument(const void *context, struct bytes value)
{
    const struct term *term = context;
    /* Ids are longer than a double is exact, so whole numbers are equal only digit for digit. */
    uint64_t whole;
    uint64_t wanted;
    double number;
    if (term->relation == RELATION_EQUAL && parse_u64(value, &whole) && parse_u64(term->value, &wanted)) {
        return whole == wanted;
    }
    if (term->relation != RELATION_MATCHES && !isnan(term->number) && parse_double(value, &number)) {
        return term_matches_real(term, number, term->number);
    }
    return term_matches_text(term, value);
}

static void narrow_by_argument(struct arena *arena, const struct trace *trace, const struct term *term, uint64_t *bits)
{
    uint64_t *found = args_search(arena, trace, &(struct args_query){term->view.field, accepts_argument, term}, bits);
    for (size_t index = 0; index < trace->metric_count; index++) {
        job_check_every(index);
        const struct metric *metric = &trace->metrics[index];
        if (args_key_matches(strings_bytes(trace->strings, metric->name), term->view.field) &&
            term_matches_real(term, metric->value, term->number)) {
            found[metric->slice / 64] |= UINT64_C(1) << (metric->slice % 64);
        }
    }
    for (size_t word = 0; word < selection_word_count(trace); word++) {
        bits[word] &= term->negated ? ~found[word] : found[word];
    }
}

typedef bool slice_test(struct selector *selector, slice_id slice);

static slice_test *prepare_test(struct arena *arena, struct selector *selector)
{
    static slice_test *const tests[] = {
        [PROPERTY_CLASS] = test_class,       [PROPERTY_KIND] = test_kind,   [PROPERTY_TRACK] = test_track,
        [PROPERTY_DURATION] = test_duration, [PROPERTY_STEP] = test_step,   [PROPERTY_DEVICE] = test_device,
        [PROPERTY_RANK] = test_rank,         [PROPERTY_OP] = test_ancestry, [PROPERTY_UNDER] = test_ancestry,
        [PROPERTY_LAYER] = test_place,       [PROPERTY_PART] = test_place,
    };
    const struct trace *trace = selector->trace;
    selector->answers = ARENA_ARRAY(arena, uint8_t, strings_count(trace->strings));
    slice_test *test = selector->term->view.kind == TERM_NAME ? test_name : tests[selector->term->property];
    if (test == test_ancestry) {
        mark_inside(arena, selector);
    } else if (test == test_place) {
        selector->model = model_map_of(trace);
    } else if (test == test_device) {
        selector->devices = ARENA_ARRAY(arena, bool, trace->device_count);
        for (uint32_t device = 0; device < trace->device_count; device++) {
            selector->devices[device] = selection_has_device(trace, selector->term, device);
        }
    }
    return test;
}

static void narrow_by_test(struct arena *arena, const struct trace *trace, const struct term *term, uint64_t *bits)
{
    struct selector selector = {.trace = trace, .term = term};
    slice_test *test = prepare_test(arena, &selector);
    for (size_t word = 0; word < selection_word_count(trace); word++) {
        job_check_every(word * 64);
        uint64_t kept = 0;
        for (uint64_t left = bits[word]; left; left &= left - 1) {
            const int bit = __builtin_ctzll(left);
            kept |= (uint64_t)(test(&selector, (slice_id)(word * 64 + bit)) != term->negated) << bit;
        }
        bits[word] = kept;
    }
}

void selection_narrow(struct arena *scratch, const struct trace *trace, const struct term *term, uint64_t *bits)
{
    struct arena *arena = arena_create(scratch);
    (term_is_argument(term) ? narrow_by_argument : narrow_by_test)(arena, trace, term, bits);
    arena_destroy(arena);
}

bool selection_keeps_total(const struct trace *trace, const struct term *term, const struct total *total)
{
    struct selector selector = {.trace = trace, .term = term};
    const struct detail *detail = &trace->details[total->detail];
    if (term->view.kind != TERM_PROPERTY) {
        return term->view.kind == TERM_COLUMN ||
               (string_matches(&selector, total->name) || op_names_match(&selector, detail)) != term->negated;
    }
    switch (term->property) {
    case PROPERTY_CLASS:
        return term_matches_integer(term, trace_total_class(trace, total)) != term->negated;
    case PROPERTY_KIND:
        return term_matches_integer(term, total->kind) != term->negated;
    case PROPERTY_OP:
    case PROPERTY_UNDER:
        return recorded_scope_matches(&selector, detail) != term->negated;
    case PROPERTY_LAYER:
    case PROPERTY_PART:
        return place_matches(term, model_map_of(trace)->total_places[total - trace->totals]) != term->negated;
    default:
        return true;
    }
}
