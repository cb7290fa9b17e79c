#include "formats/xla/meaning/ops.h"

#include "base/sort.h"
#include "base/tokens.h"
#include "formats/xla/meaning/cpu_runs.h"
#include "formats/xla/meaning/links.h"
#include "names/host.h"

#include <inttypes.h>

struct xla_ops *xla_ops_create(struct arena *arena)
{
    struct xla_ops *ops = ARENA_NEW(arena, struct xla_ops);
    ops->module_names.arena = arena;
    ops->latest_op.arena = arena;
    return ops;
}

void xla_ops_begin_plane(struct xla_profile *profile)
{
    profile->ops->programs.count = 0;
}

void xla_ops_add_program_run(struct xla_profile *profile, const struct xla_event *event, slice_id slice)
{
    struct xla_ops *ops = profile->ops;
    const struct module_name module =
        xla_split_module_name(profile->builder, builder_bytes(profile->builder, event->name));
    const struct time_range range = xla_event_range(profile, event);
    map_put(&ops->module_names, module.program, module.name);
    VECTOR_PUSH(profile->scratch, &ops->programs, (struct program_run){range.start, range.end, slice, module.program});
    ops->programs_sorted = false;
}

/* The run in which something that starts at `time` lies, or NULL. */
static const struct program_run *program_run_at(struct xla_profile *profile, int64_t time)
{
    struct xla_ops *ops = profile->ops;
    if (!ops->programs_sorted) {
        SORT_BY(profile->scratch, ops->programs.items, ops->programs.count, RISING(start));
        ops->programs_sorted = true;
    }
    size_t low = 0;
    BISECT(low, ops->programs.count, ops->programs.items[middle].start <= time);
    return low > 0 && time <= ops->programs.items[low - 1].end ? &ops->programs.items[low - 1] : NULL;
}

/* The program's id in decimal, else its module's name, else 0. */
static string_id stated_program(struct xla_profile *profile, const struct stats *stats)
{
    struct xla_ops *ops = profile->ops;
    uint64_t id = 0;
    if (!stats_id(stats, STAT_PROGRAM_ID, &id)) {
        return builder_string(profile->builder, stats_text(stats, STAT_HLO_MODULE));
    }
    if (ops->cached_program == 0 || ops->cached_program_id != id) {
        ops->cached_program_id = id;
        ops->cached_program = builder_format(profile->builder, "%" PRIu64, id);
    }
    return ops->cached_program;
}

/* Sets `*fresh` when the op is new. */
static uint32_t find_op(struct xla_profile *profile, string_id program, string_id name, bool *fresh)
{
    struct xla_ops *ops = profile->ops;
    const uint32_t op = builder_hlo_op(profile->builder, program, name);
    *fresh = op == ops->earlier_op.count;
    if (*fresh) {
        VECTOR_PUSH(profile->scratch, &ops->earlier_op, map_get(&ops->latest_op, program));
        map_put(&ops->latest_op, program, op);
    }
    return op;
}

/* An op inside a loop or a call is stated as "while.1::fusion.2". */
static struct bytes innermost_op(struct bytes name)
{
    for (const char *found; (found = bytes_find(name, "::"));) {
        name = bytes_after(name, (size_t)(found - name.data) + 2);
    }
    return name;
}

uint32_t xla_ops_find_stated(struct xla_profile *profile, const struct stats *stats)
{
    struct builder *builder = profile->builder;
    const struct bytes name = innermost_op(stats_text(stats, STAT_HLO_OP));
    if (name.size == 0) {
        return NO_INDEX;
    }
    bool fresh = false;
    const uint32_t index = find_op(profile, stated_program(profile, stats), builder_string(builder, name), &fresh);
    if (fresh) {
        struct hlo_op *op = builder_edit_hlo_op(builder, index);
        op->module_name = builder_string(builder, stats_text(stats, STAT_HLO_MODULE));
        op->framework_op = builder_string(builder, stats_text(stats, STAT_NAME));
    }
    return index;
}

void xla_ops_add_cpu_op(struct xla_profile *profile, const struct xla_event *event)
{
    const int64_t ordinal = max_i64(0, stats_amount(event->stats, STAT_DEVICE_ORDINAL));
    const struct detail detail = {
        .known = DETAIL_HLO_OP | DETAIL_DEVICE,
        .hlo_op = xla_ops_find_stated(profile, event->stats),
        .device = builder_device(profile->builder, DEVICE_CPU, ordinal),
    };
    if (detail.hlo_op == NO_INDEX) {
        xla_add_slice(profile, event, KIND_OTHER, 0, NULL);
        return;
    }
    const slice_id slice = xla_add_slice(profile, event, KIND_HLO_OP, 0, &detail);
    xla_ops_add_run(profile, event, slice, detail.device);
    xla_cpu_runs_add_op(profile, event, slice);
}

/* "file:line" of "file:line:column". */
static struct bytes without_column(struct bytes frame)
{
    const size_t column_size = bytes_after_last(frame, ':').size;
    const struct bytes rest = {frame.data, frame.size - min_size(frame.size, column_size + 1)};
    int64_t line = 0;
    return bytes_find(rest, ":") && parse_i64(bytes_after_last(rest, ':'), &line) ? rest : frame;
}

/* The stack has a frame on each line, the innermost first. */
static struct bytes users_line(const struct stats *stats)
{
    const struct bytes stack = stats_text(stats, STAT_SOURCE_STACK);
    for (struct bytes rest = stack; rest.size > 0;) {
        const struct bytes frame = bytes_trim(bytes_take_until(&rest, '\n'));
        if (names_is_users_file(frame)) {
            return without_column(frame);
        }
    }
    const struct bytes stated = stats_text(stats, STAT_SOURCE);
    return stated.size > 0 ? stated : without_column(bytes_before(stack, "\n"));
}

static void describe_tpu_op(struct xla_profile *profile, const struct xla_event *event, struct hlo_op *op)
{
    struct builder *builder = profile->builder;
    const struct stats *stats = event->stats;
    op->category = builder_string(builder, stats_text(stats, STAT_HLO_CATEGORY));
    op->text = builder_string(builder, event->long_name);
    op->framework_op = builder_string(builder, stats_text(stats, STAT_TF_OP));
    op->source = builder_string(builder, users_line(stats));
    op->shape = builder_string(builder, stats_text(stats, STAT_SHAPE_WITH_LAYOUT));
    op->cost = xla_stated_cost(profile, stats);
}

void xla_ops_add_tpu_op(struct xla_profile *profile, const struct xla_event *event)
{
    const struct stats *stats = event->stats;
    if (stats_integer(stats, STAT_SYMBOL_ID) == 0) {
        xla_add_slice(profile, event, KIND_OTHER, 0, NULL);
        return;
    }
    const struct program_run *run = program_run_at(profile, xla_event_range(profile, event).start);
    const string_id stated = stated_program(profile, stats);
    const string_id program = run && !stats_has(stats, STAT_PROGRAM_ID) ? run->program : stated;
    bool fresh = false;
    struct detail detail = {.known = DETAIL_HLO_OP, .hlo_op = find_op(profile, program, event->name, &fresh)};
    struct hlo_op *op = builder_edit_hlo_op(profile->builder, detail.hlo_op);
    if (fresh) {
        describe_tpu_op(profile, event, op);
    }
    xla_note_run_cost(&op->cost, stats, &detail);
    const slice_id slice = xla_add_slice(profile, event, KIND_HLO_OP, 0, &detail);
    xla_ops_add_run(profile, event, slice, profile->plane.device);
    if (run) {
        xla_links_add_program_op(profile, run->slice, slice);
    }
}
