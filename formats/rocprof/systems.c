/* The totals that ROCprof Systems writes through timemory: a call tree, flat or nested, with no timestamps. */
#include "base/job.h"
#include "base/limits.h"
#include "base/map.h"
#include "formats/rocprof/json.h"

#define TIMELINE "open the perfetto-trace-PID.proto of the same run"

enum { NOT_A_TIME = -1, PS_PER_NS = 1000 };

/* A call path, in depth-first order. Times are in nanoseconds. */
struct path {
    uint32_t total; /* the row of its name */
    int64_t depth;
    int64_t time;
    int64_t self_time;
};

struct reader {
    struct builder *builder;
    struct arena *arena;
    int32_t unit_shift; /* from the file's unit to nanoseconds, in powers of ten */
    string_id metric;
    VECTOR(struct total) totals;
    index_vector open_counts; /* for each total, how often it is among the open paths */
    struct map total_by_name;
    VECTOR(struct path) open_paths;
    struct buffer text;
};

static enum format_match detect_systems(struct bytes head)
{
    const bool is_its = rocprof_json_starts_with(head, "timemory") ||
                        rocprof_json_starts_with(head, "rocprofiler-systems") ||
                        rocprof_json_starts_with(head, "omnitrace");
    return is_its ? MATCH_CERTAIN : MATCH_NONE;
}

static int32_t unit_shift(struct bytes unit)
{
    static const char *const units[] = {"nsec", "usec", "msec", "sec"};
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        if (bytes_is(unit, units[i])) {
            return 3 * (int32_t)i;
        }
    }
    return NOT_A_TIME;
}

static int64_t time_in(const struct reader *reader, struct json_value object, const char *key)
{
    const int64_t time =
        reader->unit_shift == NOT_A_TIME ? UNKNOWN : json_scaled(json_find(object, key), reader->unit_shift);
    return time == UNKNOWN ? UNKNOWN : max_i64(time, 0);
}

/* "|1>>>   |_name" */
static struct bytes without_indent(struct bytes prefix)
{
    const char *arrows = bytes_find(prefix, ">>> ");
    if (!arrows || (prefix.data[0] != '|' && prefix.data[0] != '>')) {
        return prefix;
    }
    prefix = bytes_trim(bytes_after(prefix, (size_t)(arrows - prefix.data) + strlen(">>> ")));
    return bytes_starts_with(prefix, "|_") ? bytes_after(prefix, strlen("|_")) : prefix;
}

static void add_time(int64_t *picoseconds, int64_t nanoseconds)
{
    if (nanoseconds != UNKNOWN) {
        *picoseconds =
            saturating_add(max_i64(*picoseconds, 0), saturating_multiply(max_i64(nanoseconds, 0), PS_PER_NS));
    }
}

static void close_paths(struct reader *reader, int64_t depth)
{
    for (; reader->open_paths.count > 0 && VECTOR_LAST(&reader->open_paths).depth >= depth;
         reader->open_paths.count--) {
        const struct path *path = &VECTOR_LAST(&reader->open_paths);
        struct total *total = &reader->totals.items[path->total];
        add_time(&total->self_ps, path->self_time);
        /* A recursive call's time is already in that of the call around it. */
        if (--reader->open_counts.items[path->total] == 0) {
            add_time(&total->total_ps, path->time);
        }
    }
}

static uint32_t total_of(struct reader *reader, struct bytes name)
{
    const string_id id = builder_string(reader->builder, name);
    const uint32_t row = map_get_or_put(&reader->total_by_name, id, (uint32_t)reader->totals.count);
    if (row == reader->totals.count) {
        const struct total total = {
            .name = id,
            .kind = KIND_FUNCTION,
            .device = NO_INDEX,
            .total_ps = UNKNOWN,
            .self_ps = UNKNOWN,
            .min_ns = INT64_MAX,
            .metric_name = reader->metric,
        };
        VECTOR_PUSH(reader->arena, &reader->totals, total);
        VECTOR_PUSH(reader->arena, &reader->open_counts, 0);
    }
    return row;
}

static void add_statistics(struct reader *reader, struct total *total, int64_t calls, struct json_value measured)
{
    const struct json_value statistics = json_find(measured, "stats");
    total->count = saturating_add(total->count, calls);
    if (reader->metric) {
        total->metric_value += json_real(json_find(json_find(measured, "entry"), "repr_data"));
    }
    /* Where threads were merged, the extremes are not those of the calls that were counted. */
    if (total->min_ns != UNKNOWN && json_integer(json_find(statistics, "count")) == calls) {
        total->min_ns = min_i64(total->min_ns, time_in(reader, statistics, "min"));
        total->max_ns = max_i64(total->max_ns, time_in(reader, statistics, "max"));
    } else {
        total->min_ns = UNKNOWN;
    }
}

/* `measured` has the members "entry" and "stats". */
static void open_path(struct reader *reader, struct json_value prefix, int64_t depth, struct json_value measured)
{
    job_check();
    close_paths(reader, depth);
    const struct json_value entry = json_find(measured, "entry");
    const struct bytes name = without_indent(json_text(prefix, &reader->text));
    const int64_t calls = json_integer(json_find(entry, "laps"));
    if (name.size == 0 || calls <= 0) {
        return;
    }
    const int64_t time = time_in(reader, entry, "repr_data");
    const struct path path = {total_of(reader, name), depth, time, time};
    add_statistics(reader, &reader->totals.items[path.total], calls, measured);
    if (reader->open_paths.count > 0 && time != UNKNOWN && VECTOR_LAST(&reader->open_paths).self_time != UNKNOWN) {
        VECTOR_LAST(&reader->open_paths).self_time =
            saturating_subtract(VECTOR_LAST(&reader->open_paths).self_time, time);
    }
    reader->open_counts.items[path.total]++;
    VECTOR_PUSH(reader->arena, &reader->open_paths, path);
}

static void read_flat(struct reader *reader, struct json_value ranks)
{
    struct json_member rank;
    struct json_member item;
    for (struct json_cursor all = json_walk(ranks); json_walk_next(&all, &rank);) {
        for (struct json_cursor graph = json_walk(json_find(rank.value, "graph")); json_walk_next(&graph, &item);) {
            open_path(reader, json_find(item.value, "prefix"), json_integer(json_find(item.value, "depth")),
                      item.value);
        }
        close_paths(reader, UNKNOWN);
    }
}

static void read_trees(struct reader *reader, struct json *json, int64_t depth)
{
    if (json_depth(json) >= LIMIT_SYNTAX_DEPTH) {
        job_fail(ERROR_LIMIT, "the call tree is nested deeper than the limit of %u", (unsigned)LIMIT_SYNTAX_DEPTH);
    }
    if (!json_enter(json, JSON_ARRAY)) {
        return;
    }
    while (json_next_item(json)) {
        if (!json_enter(json, JSON_OBJECT)) {
            read_trees(reader, json, depth);
            continue;
        }
        for (struct bytes key; json_next_key(json, &key);) {
            if (bytes_is(key, "node")) {
                const struct json_value node = json_take(json);
                open_path(reader, json_find(node, "prefix"), depth, json_find(node, "inclusive"));
            } else if (bytes_is(key, "children")) {
                read_trees(reader, json, depth + 1);
            }
        }
    }
}

static void read_component(struct reader *reader, const struct json_member *component)
{
    reader->unit_shift = unit_shift(json_find(component->value, "unit_repr").text);
    reader->metric = reader->unit_shift == NOT_A_TIME ? builder_string(reader->builder, component->key) : 0;
    read_flat(reader, json_find(component->value, "ranks"));
    static const char *const tree_keys[] = {"graph", "mpi"};
    for (size_t i = 0; i < COUNT_OF(tree_keys) && reader->totals.count == 0; i++) {
        const struct json_value trees = json_find(component->value, tree_keys[i]);
        if (trees.type == JSON_ARRAY) {
            read_trees(reader, json_open_bytes(reader->arena, trees.text), 0);
            close_paths(reader, UNKNOWN);
        }
    }
}

static void read_systems(const struct reading *reading)
{
    struct builder *builder = reading->builder;
    struct arena *arena = reading->scratch;
    if (!rocprof_json_starts_with(source_head(reading->source), "timemory")) {
        job_fail(ERROR_INPUT,
                 "this side file of ROCprof Systems has no measurements; open its wall_clock-PID.json, or " TIMELINE);
    }
    const struct json_value components = json_find(json_container(source_read_all(reading->source, arena)), "timemory");
    if (components.type != JSON_OBJECT) {
        job_fail(ERROR_INPUT, "these totals of ROCprof Systems are cut short or damaged; copy the file again");
    }
    struct reader reader = {.builder = builder, .arena = arena, .total_by_name.arena = arena, .text.arena = arena};
    struct json_member component;
    for (struct json_cursor cursor = json_walk(components); json_walk_next(&cursor, &component);) {
        if (reader.totals.count == 0) {
            read_component(&reader, &component);
        } else if (json_find(component.value, "unit_repr").type != JSON_ABSENT) {
            builder_warn(builder, WARNING_OTHER_MEASUREMENTS,
                         "the file has several measurements, and only the first is read");
        }
    }
    if (reader.totals.count == 0) {
        job_fail(ERROR_INPUT, "this file of ROCprof Systems has no measurements; " TIMELINE);
    }
    for (size_t i = 0; i < reader.totals.count; i++) {
        struct total *total = &reader.totals.items[i];
        total->max_ns = total->min_ns == UNKNOWN ? UNKNOWN : total->max_ns;
        total->metric_value /= (double)total->count;
        builder_add_total(builder, total);
    }
    builder_facts(builder)->timing = TIMING_NONE;
    builder_facts(builder)->no_timeline_reason =
        "The JSON of ROCprof Systems has only totals; for a timeline, " TIMELINE;
}

const struct format rocprof_systems_format = {
    .name = "rocprof-systems-json", .detect = detect_systems, .read = read_systems};
