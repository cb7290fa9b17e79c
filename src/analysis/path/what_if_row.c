#include "analysis/path/what_if_row.h"

#include "analysis/path/path_display.h"
#include "base/job.h"
#include "base/text.h"
#include "store/slice.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    LONGEST_VALUE = 160, /* bytes; nobody can read or edit more in a prompt */
    TITLE_CELLS = 60,
    SAME_SAVING_PARTS = 200, /* savings that differ by less than one such part print alike */
};

/* "name=gemm", or name="gemm bf16". NULL for a value that is too long, or has a backslash that no quoting keeps. */
static const char *equality_term(struct arena *arena, const char *field, const char *value)
{
    static const char plain[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_.,:/#-";
    if (!value || !*value || strlen(value) > LONGEST_VALUE || strstr(value, "\\\"") ||
        bytes_ends_with(bytes_of(value), "\\")) {
        return NULL;
    }
    if (!value[strspn(value, plain)]) {
        return arena_format(arena, "%s=%s", field, value);
    }
    struct buffer term = {.arena = arena};
    buffer_format(&term, "%s=\"", field);
    for (; *value; value++) {
        buffer_append(&term, *value == '"' ? BYTES("\\\"") : (struct bytes){value, 1});
    }
    buffer_append_char(&term, '"');
    return buffer_text(&term);
}

static struct what_if_row row_of_events(struct arena *arena, struct row_events events)
{
    struct buffer title = {.arena = arena};
    text_append_fitted(&title, bytes_of(events.title), TITLE_CELLS);
    for (size_t at = 0; at < title.size; at++) {
        title.data[at] = strchr("\"\\", title.data[at]) ? '\'' : title.data[at];
    }
    return (struct what_if_row){events, arena_format(arena, WHAT_IF_ROW_PREFIX "\"%s\"", buffer_text(&title)),
                                (struct change){CHANGE_SCALE, 0, events.slices}};
}

/* A row of the path knows only the replayed steps. These are its namesakes in the whole trace. */
static struct slice_list namesakes(struct arena *arena, const struct trace *trace, const struct path_row *row,
                                   struct slice_list replayed)
{
    enum { UNSEEN, OTHER, SAME };
    const bool is_work = row->subject == SUBJECT_WORK;
    uint8_t *names = ARENA_ARRAY(arena, uint8_t, strings_count(trace->strings));
    names[slice_name(trace, row->slice)] = SAME;
    for (size_t index = 0; index < replayed.count; index++) {
        names[slice_name(trace, replayed.items[index])] = SAME;
    }
    index_vector slices = {0};
    for (slice_id slice = 0; slice < trace->slice_count; slice++) {
        job_check_every(slice);
        const string_id name = slice_name(trace, slice);
        if (is_work ? !slice_is_work(trace, slice) : slice_device(trace, slice) != NO_INDEX) {
            continue;
        }
        if (names[name] == UNSEEN) {
            names[name] = is_work && strcmp(trace_short_name(trace, name), row->name) == 0 ? SAME : OTHER;
        }
        if (names[name] == SAME) {
            VECTOR_PUSH(arena, &slices, slice);
        }
    }
    return (struct slice_list){slices.items, slices.count};
}

bool what_if_takes_row(const struct table *table, size_t row)
{
    return table->events || path_table_row(table, row);
}

struct what_if_row what_if_row_of_table(struct arena *arena, const struct table *table, size_t row)
{
    const struct path_row *on_path = path_table_row(table, row);
    if (!on_path) {
        return row_of_events(arena, table->events(table, row, arena));
    }
    const struct scope *scope = table->context;
    const struct change change = path_row_change(arena, scope, on_path, 0);
    struct row_events events = {scope, path_row_title(arena, on_path)};
    if (on_path->name && on_path->slice != NO_INDEX) {
        events.slices = namesakes(arena, scope->trace, on_path, change.slices);
    }
    struct what_if_row result = row_of_events(arena, events);
    result.change = change.kind == CHANGE_SCALE ? result.change : change;
    return result;
}

struct what_if_row what_if_row_of_slice(struct arena *arena, const struct scope *scope, slice_id slice)
{
    slice_id *only = ARENA_NEW(arena, slice_id);
    *only = slice;
    return row_of_events(arena, (struct row_events){scope, slice_short_name(scope->trace, slice), {only, 1}});
}

bool what_if_row_can_change(const struct what_if_row *row)
{
    const struct slice_list slices = row->events.slices;
    return row->change.kind != CHANGE_SCALE ||
           (slices.count && replay_can_scale(row->events.scope->trace, slices.items[0]));
}

/* What can narrow a filter that selects too much, in the order in which it is tried. */
enum trait { TRAIT_KIND, TRAIT_DURATION, TRAIT_CLASS, TRAIT_RANK, TRAIT_DEVICE, TRAIT_STEP, TRAIT_COUNT };

/* UNKNOWN where no term on that trait matches the slice. */
static int64_t trait_of(const struct trace *trace, slice_id slice, enum trait trait)
{
    switch (trait) {
    case TRAIT_KIND:
        return slice_kind(trace, slice);
    case TRAIT_DURATION:
        return slice_has_flag(trace, slice, SLICE_REPAIRED | SLICE_NO_DURATION) ? UNKNOWN
                                                                                : slice_duration(trace, slice);
    case TRAIT_CLASS:
        return slice_class(trace, slice);
    case TRAIT_RANK:
        return trace->ranks[slice_rank(trace, slice)].number;
    case TRAIT_DEVICE:
        return slice_device(trace, slice) == NO_INDEX ? UNKNOWN : trace->devices[slice_device(trace, slice)].number;
    default:
        return slice_step(trace, slice) == NO_INDEX ? UNKNOWN : trace->steps[slice_step(trace, slice)].number;
    }
}

static const char *trait_term(struct arena *arena, enum trait trait, int64_t value)
{
    static const char *const fields[TRAIT_COUNT] = {"kind", "dur", "class", "rank", "device", "step"};
    return equality_term(arena, fields[trait],
                         trait == TRAIT_KIND ? slice_kind_name((enum slice_kind)value)
                         : trait == TRAIT_CLASS
                             ? kernel_class_name((enum kernel_class)value)
                             : arena_format(arena, "%" PRId64 "%s", value, trait == TRAIT_DURATION ? "ns" : ""));
}

/* A filter in the making, and what it selects beside the row. */
struct draft {
    struct arena *arena;
    const struct row_events *row;
    struct buffer text;
    index_vector excess;
};

static bool scope_has_all(const struct scope *scope, struct slice_list slices)
{
    for (size_t index = 0; index < slices.count; index++) {
        job_check_every(index);
        if (!scope_has_name(scope, slices.items[index]) || !scope_bit(scope->property_bits, slices.items[index])) {
            return false;
        }
    }
    return true;
}

static void add_excess(struct draft *draft, const bool *in_row, struct slice_list matches)
{
    const struct scope *scope = draft->row->scope;
    for (size_t index = 0; index < matches.count; index++) {
        job_check_every(index);
        const slice_id slice = matches.items[index];
        if (!in_row[slice] && range_holds_some(scope->range, slice_range(scope->trace, slice))) {
            VECTOR_PUSH(draft->arena, &draft->excess, slice);
        }
    }
}

static void narrow_as_the_scope_does(struct draft *draft)
{
    const struct scope *scope = draft->row->scope;
    if (!scope->filter || !scope_has_all(scope, draft->row->slices)) {
        return;
    }
    size_t kept = 0;
    for (size_t index = 0; index < draft->excess.count; index++) {
        job_check_every(index);
        draft->excess.items[kept] = draft->excess.items[index];
        kept += scope_has(scope, draft->excess.items[index]);
    }
    for (size_t index = 0; kept < draft->excess.count && index < filter_term_count(scope->filter); index++) {
        const struct filter_term_view term = filter_term(scope->filter, index);
        if (term.kind != TERM_COLUMN) {
            buffer_format(&draft->text, " %.*s", (int)term.text.size, term.text.data);
        }
    }
    draft->excess.count = kept;
}

static void narrow_by_trait(struct draft *draft, enum trait trait)
{
    const struct trace *trace = draft->row->scope->trace;
    const struct slice_list slices = draft->row->slices;
    const int64_t value = trait_of(trace, slices.items[0], trait);
    for (size_t index = 0; index < slices.count; index++) {
        job_check_every(index);
        if (value < 0 || trait_of(trace, slices.items[index], trait) != value) {
            return;
        }
    }
    size_t kept = 0;
    for (size_t index = 0; index < draft->excess.count; index++) {
        job_check_every(index);
        draft->excess.items[kept] = draft->excess.items[index];
        kept += trait_of(trace, draft->excess.items[index], trait) == value;
    }
    if (kept < draft->excess.count) {
        buffer_format(&draft->text, " %s", trait_term(draft->arena, trait, value));
    }
    draft->excess.count = kept;
}

/* The term with those that it needs to select no more than the row; or NULL. */
static const char *completed(struct arena *arena, const struct row_events *row, const bool *in_row, const char *term)
{
    const struct trace *trace = row->scope->trace;
    struct draft draft = {arena_create(arena), row, {.arena = arena}};
    const struct scope *matches = scope_create(draft.arena, trace, filter_parse(draft.arena, term, NULL), RANGE_ALL);
    const bool covers = scope_has_all(matches, row->slices);
    if (covers) {
        const struct scaled_slices scaled = replay_slices_to_scale(draft.arena, matches);
        add_excess(&draft, in_row, scaled.slices);
        if (scaled.on_device && slice_device(trace, row->slices.items[0]) == NO_INDEX) {
            add_excess(&draft, in_row, replay_host_slices(draft.arena, matches));
        }
        buffer_append_text(&draft.text, term);
        narrow_as_the_scope_does(&draft);
    }
    for (enum trait trait = 0; trait < TRAIT_COUNT && draft.excess.count > 0; trait++) {
        narrow_by_trait(&draft, trait);
    }
    arena_destroy(draft.arena);
    return covers && draft.excess.count == 0 ? buffer_text(&draft.text) : NULL;
}

typedef const char *name_spelling(const struct trace *trace, string_id name);

/* The row's names with commas between, as far as shows that they are too many. */
static const char *listed_names(struct arena *arena, const struct row_events *row, name_spelling *spelling)
{
    const struct trace *trace = row->scope->trace;
    bool *seen = ARENA_ARRAY(arena, bool, strings_count(trace->strings));
    struct strings *listed = strings_create(arena);
    struct buffer list = {.arena = arena};
    for (size_t index = 0; index < row->slices.count && list.size <= LONGEST_VALUE; index++) {
        const string_id name = slice_name(trace, row->slices.items[index]);
        const size_t count = strings_count(listed);
        if (!seen[name] && strings_intern(listed, bytes_of(spelling(trace, name))) == count) {
            buffer_format(&list, "%s%s", list.size ? "," : "", spelling(trace, name));
        }
        seen[name] = true;
    }
    return buffer_text(&list);
}

/* The path gives each moment to one host event, so its row leaves out the calls inside that a filter would scale. */
static bool is_whole_events(struct arena *arena, const struct what_if_row *row)
{
    const struct change whole = {CHANGE_SCALE, 0, row->events.slices};
    const int64_t saving_ns = replay_saving_ns(arena, row->events.scope, &row->change);
    return llabs(replay_saving_ns(arena, row->events.scope, &whole) - saving_ns) <= saving_ns / SAME_SAVING_PARTS;
}

const char *what_if_row_filter(struct arena *arena, const struct what_if_row *row)
{
    const struct row_events *events = &row->events;
    if (events->slices.count == 0 || (row->change.kind != CHANGE_SCALE && !is_whole_events(arena, row))) {
        return NULL;
    }
    bool *in_row = ARENA_ARRAY(arena, bool, events->scope->trace->slice_count);
    for (size_t index = 0; index < events->slices.count; index++) {
        in_row[events->slices.items[index]] = true;
    }
    const char *const terms[] = {
        events->field ? equality_term(arena, events->field, events->value) : NULL,
        equality_term(arena, "name", listed_names(arena, events, trace_short_name)),
        equality_term(arena, "name", listed_names(arena, events, trace_demangled_name)),
    };
    const char *filter = NULL;
    for (size_t index = 0; index < COUNT_OF(terms) && !filter; index++) {
        const bool is_new = terms[index] && !(index && terms[index - 1] && !strcmp(terms[index], terms[index - 1]));
        filter = is_new ? completed(arena, events, in_row, terms[index]) : NULL;
    }
    return filter;
}
