/* The functions that kernav adds to SQL: arg(), args() and REGEXP. */
#include "sql/session.h"

#include "base/ascii.h"
#include "output/values.h"
#include "store/args.h"

struct call {
    struct sql_session *session;
    sqlite3_context *result;
    sqlite3_value **values;
};

struct function {
    const char *name;
    int argument_count;
    job_work *work; /* takes a struct call, none of whose values is NULL */
};

struct bound_function {
    const struct function *function;
    struct sql_session *session;
};

static struct bytes text_of(sqlite3_value *value)
{
    const char *text = (const char *)sqlite3_value_text(value);
    return text ? (struct bytes){text, (size_t)sqlite3_value_bytes(value)} : BYTES("");
}

static void give_text(sqlite3_context *result, struct bytes text)
{
    sqlite3_result_text64(result, text.size ? text.data : "", text.size, SQLITE_TRANSIENT, SQLITE_UTF8);
}

/* Visits the arguments and the counters of the event whose id is the call's first value. False when there is none.
 * args_visit keeps the recorded environment back. */
static bool visit_event(const struct call *call, const struct args_visitor *visitor)
{
    struct sql_session *session = call->session;
    if (sqlite3_value_numeric_type(call->values[0]) != SQLITE_INTEGER) {
        job_fail(ERROR_USAGE, "arg() and args() take an event's id first, as in arg(id, 'stream')");
    }
    const int64_t id = sqlite3_value_int64(call->values[0]);
    const struct place place = sql_place_of_id(session->request->scopes, id);
    if (!place.trace) {
        return false;
    }
    struct args_reader **reader = &session->argument_readers[id >= FIRST_ID_OF_B];
    *reader = *reader ? *reader : args_reader_create(session->arena, place.trace);
    args_visit(*reader, place.slice, visitor);
    const struct metric_list metrics = slice_metrics(place.trace, place.slice);
    for (size_t index = 0; index < metrics.count; index++) {
        if (isfinite(metrics.items[index].value)) {
            session->text.size = 0;
            value_append_exact_real(&session->text, metrics.items[index].value);
            visitor->visit(visitor->context, strings_bytes(place.trace->strings, metrics.items[index].name),
                           buffer_bytes(&session->text));
        }
    }
    return true;
}

/* Unknown for text. Digits that a number would not keep stay text: "007", and a whole number past 63 bits. */
static struct cell number_of(struct bytes text)
{
    const struct bytes digits = bytes_after(text, bytes_starts_with(text, "-"));
    if (!digits.size || !ascii_is_digit(digits.data[0]) ||
        (digits.size > 1 && digits.data[0] == '0' && ascii_is_digit(digits.data[1]))) {
        return cell_unknown();
    }
    int64_t integer;
    double real;
    const bool is_whole = !bytes_find(text, ".") && !bytes_find(text, "e") && !bytes_find(text, "E");
    if (is_whole) {
        return parse_i64(text, &integer) ? cell_integer(integer) : cell_unknown();
    }
    return parse_double(text, &real) ? cell_real(real) : cell_unknown();
}

struct wanted_argument {
    sqlite3_context *result;
    struct bytes name;
    bool found;
    bool found_exactly;
};

static void take_if_wanted(void *context, struct bytes key, struct bytes value)
{
    struct wanted_argument *wanted = context;
    const bool is_exact = bytes_equal(key, wanted->name);
    if (is_exact ? wanted->found_exactly : wanted->found || !args_key_matches(key, wanted->name)) {
        return;
    }
    wanted->found = true;
    wanted->found_exactly = is_exact;
    const struct cell number = number_of(value);
    if (number.type == CELL_INTEGER) {
        sqlite3_result_int64(wanted->result, number.integer);
    } else if (number.type == CELL_REAL) {
        sqlite3_result_double(wanted->result, number.real);
    } else {
        give_text(wanted->result, value);
    }
}

static void find_argument(void *context)
{
    const struct call *call = context;
    struct wanted_argument wanted = {call->result, text_of(call->values[1])};
    visit_event(call, &(struct args_visitor){take_if_wanted, &wanted, wanted.name.size});
}

static void append_member(void *context, struct bytes key, struct bytes value)
{
    struct buffer *object = context;
    buffer_append_text(object, object->size > 1 ? ", " : "");
    value_append_json_text(object, key);
    buffer_append_text(object, ": ");
    const struct cell number = number_of(value);
    if (number.type == CELL_UNKNOWN) {
        value_append_json_text(object, value);
    } else {
        value_append_json(object, number, UNIT_NUMBER);
    }
}

static void list_arguments(void *context)
{
    const struct call *call = context;
    struct buffer object = {.arena = call->session->arena};
    buffer_append_char(&object, '{');
    if (visit_event(call, &(struct args_visitor){append_member, &object})) {
        buffer_append_char(&object, '}');
        give_text(call->result, buffer_bytes(&object));
    }
    arena_release(object.arena, object.data);
}

struct compiled_regex {
    struct arena *arena;
    const struct pattern *pattern;
};

static void release_regex(void *regex)
{
    arena_destroy(((struct compiled_regex *)regex)->arena);
}

/* `text REGEXP pattern` calls regexp(pattern, text). SQLite keeps what is compiled for as long as the pattern stays. */
static void match_regex(void *context)
{
    const struct call *call = context;
    struct compiled_regex *regex = sqlite3_get_auxdata(call->result, 0);
    const bool is_new = !regex;
    if (is_new) {
        struct arena *arena = arena_create(call->session->arena);
        regex = ARENA_NEW(arena, struct compiled_regex);
        *regex = (struct compiled_regex){arena, pattern_compile_regex(arena, text_of(call->values[0]))};
    }
    sqlite3_result_int(call->result, pattern_find(regex->pattern, text_of(call->values[1]), NULL));
    if (is_new) {
        sqlite3_set_auxdata(call->result, 0, regex, release_regex);
    }
}

static void call_function(sqlite3_context *result, int count, sqlite3_value **values)
{
    const struct bound_function *bound = sqlite3_user_data(result);
    for (int at = 0; at < count; at++) {
        if (sqlite3_value_type(values[at]) == SQLITE_NULL) {
            return;
        }
    }
    if (sql_guard(bound->session, bound->function->work, &(struct call){bound->session, result, values}) != SQLITE_OK) {
        sqlite3_result_error_code(result, SQLITE_ERROR);
    }
}

void sql_add_functions(struct sql_session *session)
{
    static const struct function functions[] = {
        {"arg", 2, find_argument}, {"args", 1, list_arguments}, {"regexp", 2, match_regex}};
    for (const struct function *function = functions; function < functions + COUNT_OF(functions); function++) {
        struct bound_function *bound = ARENA_NEW(session->arena, struct bound_function);
        *bound = (struct bound_function){function, session};
        const int status =
            sqlite3_create_function(session->connection, function->name, function->argument_count,
                                    SQLITE_UTF8 | SQLITE_DETERMINISTIC, bound, call_function, NULL, NULL);
        if (status != SQLITE_OK) {
            sql_fail(session, status);
        }
    }
}
