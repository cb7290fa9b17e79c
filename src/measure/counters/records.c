#include "measure/counters/records.h"

#include "base/job.h"
#include "base/map.h"
#include "base/sort.h"
#include "base/tokens.h"
#include "names/counters.h"
#include "store/args.h"
#include "store/counter_args.h"

#include <xxhash.h>

struct metric_sum {
    struct recorded_metric metric;
    bool is_metric;
    bool is_share;
    double weight;
};

struct metric_reader {
    struct arena *arena;
    struct arena *scratch;
    struct strings *keys;
    VECTOR(struct metric_sum) sums; /* by key, from 1 */
    double time_weight;             /* these three are of the launch that is being read */
    double count_weight;
    bool is_longest;
};

static bool is_metric(struct bytes key)
{
    return !bytes_starts_with_any(key, ANY_OF(ARG_RULE, ARG_KERNEL_SPEEDUP, ARG_UNIT_SPEEDUP)) &&
           !bytes_is_any(key, ANY_OF(ARG_SAMPLES, ARG_MANGLED_NAME, "grid", "block", "registers per thread",
                                     "shared memory", "queue", "correlation"));
}

static void add_metric(void *context, struct bytes key, struct bytes value)
{
    struct metric_reader *reader = context;
    const string_id id = strings_intern(reader->keys, key);
    if (id == 0) {
        return;
    }
    if (id > reader->sums.count) {
        const char *unit = names_metric_unit(key);
        const bool is_share = (unit && strcmp(unit, "%") == 0) || bytes_ends_with(key, ".ratio");
        VECTOR_PUSH(reader->scratch, &reader->sums,
                    (struct metric_sum){{arena_copy(reader->arena, key), unit}, is_metric(key), is_share});
    }
    struct metric_sum *sum = &reader->sums.items[id - 1];
    double number;
    if (sum->is_metric && parse_double(value, &number)) {
        const double weight = sum->is_share ? reader->time_weight : reader->count_weight;
        sum->weight += weight;
        sum->metric.value += (number - sum->metric.value) * (weight / sum->weight);
    } else if (sum->is_metric && (reader->is_longest || !sum->metric.text)) {
        sum->metric.text = arena_copy(reader->arena, value);
    }
}

recorded_metrics kernel_metrics(struct arena *arena, const struct kernel_counters *kernel)
{
    struct arena *scratch = arena_create(arena);
    struct args_reader *args = args_reader_create(scratch, kernel->trace);
    struct metric_reader reader = {arena, scratch, strings_create(scratch)};
    for (size_t index = 0; index < kernel->launches.count; index++) {
        job_check();
        const slice_id launch = kernel->launches.items[index];
        const struct figures figures = launch_figures(measure_counted_launches(kernel->trace), launch);
        reader.time_weight = launch_weight(&figures);
        reader.count_weight = figures.of[FIGURE_LAUNCHES];
        reader.is_longest = launch == kernel->longest;
        args_visit(args, launch, &(struct args_visitor){add_metric, &reader});
    }
    recorded_metrics metrics = {0};
    for (size_t index = 0; index < reader.sums.count; index++) {
        struct metric_sum *sum = &reader.sums.items[index];
        if (sum->is_metric) {
            sum->metric.text = sum->weight > 0 ? NULL : sum->metric.text;
            VECTOR_PUSH(arena, &metrics, sum->metric);
        }
    }
    arena_destroy(scratch);
    return metrics;
}

struct advice_reader {
    struct arena *arena;
    struct map seen;
    recorded_advice_list advice;
    bool last_is_new;
};

static struct bytes rule_title(struct bytes key)
{
    const struct bytes title = bytes_before(key, ARG_RULE_NUMBER);
    int64_t number;
    return parse_i64(bytes_after(key, title.size + strlen(ARG_RULE_NUMBER)), &number) ? title : key;
}

static void add_advice(void *context, struct bytes key, struct bytes value)
{
    struct advice_reader *reader = context;
    if (bytes_take_prefix(&key, ARG_RULE)) {
        const struct bytes title = rule_title(key);
        const uint64_t hash = XXH3_64bits_withSeed(value.data, value.size, XXH3_64bits(title.data, title.size));
        reader->last_is_new =
            map_get_or_put(&reader->seen, hash, (uint32_t)reader->advice.count) == reader->advice.count;
        if (reader->last_is_new) {
            VECTOR_PUSH(
                reader->arena, &reader->advice,
                (struct recorded_advice){arena_copy(reader->arena, title), arena_copy(reader->arena, value), NAN});
        }
    } else if (reader->last_is_new && bytes_starts_with_any(key, ANY_OF(ARG_KERNEL_SPEEDUP, ARG_UNIT_SPEEDUP))) {
        struct recorded_advice *advice = &VECTOR_LAST(&reader->advice);
        double percent;
        advice->speedup_percent = parse_double(value, &percent) ? percent : (double)NAN;
        advice->is_of_one_unit = bytes_starts_with(key, ARG_UNIT_SPEEDUP);
    }
}

recorded_advice_list kernel_advice(struct arena *arena, const struct kernel_counters *kernel, bool longest_only)
{
    struct arena *scratch = arena_create(arena);
    struct args_reader *args = args_reader_create(scratch, kernel->trace);
    struct advice_reader reader = {arena, {.arena = scratch}};
    const struct args_visitor visitor = {add_advice, &reader};
    args_visit(args, kernel->longest, &visitor);
    for (size_t index = 0; !longest_only && index < kernel->launches.count; index++) {
        job_check();
        if (kernel->launches.items[index] != kernel->longest) {
            args_visit(args, kernel->launches.items[index], &visitor);
        }
    }
    arena_destroy(scratch);
    return reader.advice;
}

struct sample_reader {
    struct arena *arena;
    struct strings *texts; /* so that equal files are one pointer */
    struct map spot_of_address;
    VECTOR(struct hot_spot) spots;
};

static const char *kept_text(struct sample_reader *reader, struct bytes text)
{
    return text.size > 0 ? strings_text(reader->texts, strings_intern(reader->texts, text)) : NULL;
}

static void add_samples(void *context, struct bytes key, struct bytes value)
{
    struct sample_reader *reader = context;
    struct hot_spot spot = {.line = UNKNOWN};
    while (bytes_is(key, ARG_SAMPLES) && value.size > 0) {
        struct bytes line = bytes_take_until(&value, '\n');
        int64_t count;
        if (bytes_take_prefix(&line, "@")) {
            const bool known = parse_i64(bytes_take_until(&line, '\t'), &spot.line);
            spot.line = known ? spot.line : UNKNOWN;
            spot.file = known ? kept_text(reader, bytes_take_until(&line, '\t')) : NULL;
            spot.text = kept_text(reader, line);
        } else if (parse_u64(bytes_take_until(&line, ' '), &spot.address) && parse_i64(line, &count) && count > 0) {
            const uint32_t place =
                map_get_or_put(&reader->spot_of_address, spot.address, (uint32_t)reader->spots.count);
            if (place == reader->spots.count) {
                VECTOR_PUSH(reader->arena, &reader->spots, spot);
            }
            reader->spots.items[place].samples = saturating_add(reader->spots.items[place].samples, count);
        }
    }
}

/* The spots come by falling samples, so the first of a line has its hottest instruction. */
static void join_lines(struct arena *scratch, struct hot_spots *spots)
{
    struct map spot_of_line = {.arena = scratch};
    size_t kept = 0;
    for (size_t index = 0; index < spots->count; index++) {
        const struct hot_spot spot = spots->items[index];
        const size_t place =
            spot.file
                ? map_get_or_put(&spot_of_line, map_mix((uint64_t)spot.line, (uintptr_t)spot.file), (uint32_t)kept)
                : kept;
        if (place == kept) {
            spots->items[kept++] = spot;
        } else {
            spots->items[place].samples = saturating_add(spots->items[place].samples, spot.samples);
        }
    }
    spots->count = kept;
    SORT_BY(scratch, spots->items, spots->count, FALLING(samples));
}

struct hot_spots kernel_hot_spots(struct arena *arena, const struct kernel_counters *kernel, bool by_line)
{
    struct arena *scratch = arena_create(arena);
    struct args_reader *args = args_reader_create(scratch, kernel->trace);
    struct sample_reader reader = {arena, strings_create(arena), {.arena = scratch}};
    for (size_t index = 0; index < kernel->launches.count; index++) {
        job_check();
        args_visit(args, kernel->launches.items[index],
                   &(struct args_visitor){add_samples, &reader, strlen(ARG_SAMPLES)});
    }
    struct hot_spots spots = {reader.spots.items, reader.spots.count};
    for (size_t index = 0; index < spots.count; index++) {
        const struct hot_spot *spot = &spots.items[index];
        spots.samples = saturating_add(spots.samples, spot->samples);
        spots.samples_without_line = saturating_add(spots.samples_without_line, spot->file ? 0 : spot->samples);
    }
    SORT_BY(scratch, spots.items, spots.count, FALLING(samples));
    if (by_line) {
        join_lines(scratch, &spots);
    }
    arena_destroy(scratch);
    return spots;
}
