#include "analysis/layers/layer_reports.h"

#include "analysis/kernels/kernel_table.h"

static const char *origin_of(struct arena *arena, const struct model_map *map)
{
    switch (map->source) {
    case LAYERS_BY_MODULES:
        return map->block.size ? arena_format(arena, "modules (%.*s)", (int)map->block.size, map->block.data)
                               : "modules";
    case LAYERS_BY_NAMES:
        return "named scopes";
    case LAYERS_BY_REPEATS:
        return "the order of the kernels";
    default:
        return NULL;
    }
}

static void add_caution(struct report *report, const struct scope *scope, const struct layer_times *times)
{
    const struct trace *trace = scope->trace;
    if (times->map->layer_count > 0 || times->sum.all.count == 0) {
        return;
    }
    if (times->map->source == LAYERS_BY_NAMES) {
        report_add_note(report, "No layers were found: the scopes name parts of the model but have no layer numbers, "
                                "as when layers run in a scan.");
    } else if (times->map->source == LAYERS_BY_MODULES) {
        report_add_note(report,
                        "No layers were found: the modules name parts of the model, but no block of modules repeats.");
    } else {
        report_add_note(report,
                        "No layers were found: %s. A kernel is put in a part only if its name shows which; the rest is "
                        "\"other\".%s",
                        trace->kernels.count
                            ? "no modules or numbered scopes repeat, and attention and MLP kernels do not alternate"
                            : "the file has only totals",
                        trace->kind_counts[KIND_FRAMEWORK_OP] && !trace->kind_counts[KIND_MODULE]
                            ? " PyTorch records modules with with_stack=True."
                            : "");
    }
}

struct report *layer_report_create(struct arena *arena, const struct scope *scope, const char *title)
{
    const struct layer_times *times = measure_layers(scope);
    const struct model_map *map = times->map;
    struct report *report = report_create(arena, title);
    reporting_add(report, "layer_count", "Layers", UNIT_COUNT,
                  cell_integer(map->layer_count ? (int64_t)map->layer_count : UNKNOWN));
    reporting_add(report, "total", "Kernel time", UNIT_NS,
                  cell_integer(times->sum.all.count ? times->sum.all.total_ns : UNKNOWN));
    reporting_add_for_scripts(report, "source", UNIT_TEXT, cell_text(layer_source_name(map->source)));
    if (map->source != LAYERS_UNKNOWN) {
        reporting_add(report, "found_by", "Found by", UNIT_TEXT, cell_text(origin_of(arena, map)))->audience =
            FOR_PEOPLE;
    }
    add_caution(report, scope, times);
    return report;
}

const char *layer_report_empty_reason(const struct scope *scope)
{
    return scope->trace->basis == BASIS_NONE ? "The file has no kernels, so it has no layers."
                                             : "Nothing matches the filter and the time range.";
}

void layer_report_add_slow_layers(struct report *report, const struct layer_times *times)
{
    enum { MOST_NAMED = 6 };
    const struct layer_time *slowest = NULL;
    struct buffer numbers = {.arena = report->arena};
    for (uint32_t layer = 0, named = 0; layer < times->map->layer_count; layer++) {
        const struct layer_time *time = &times->layers[layer];
        if (time->is_slow) {
            slowest = !slowest || time->ratio > slowest->ratio ? time : slowest;
            if (named++ < MOST_NAMED) {
                buffer_format(&numbers, "%s%u", named == 1 ? "" : named == times->slow_count ? " and " : ", ", layer);
            }
        }
    }
    if (times->slow_count > MOST_NAMED) {
        buffer_format(&numbers, " and %u more", times->slow_count - MOST_NAMED);
    }
    if (times->slow_count == 1 && slowest) {
        report_add_note(report, "Layer %s is slow: it takes %s the time of the median layer, mostly because of %s.",
                        buffer_text(&numbers), format_quantity(slowest->ratio, UNIT_RATIO).text,
                        model_part_name(slowest->slowest_part));
    } else if (slowest) {
        report_add_note(report,
                        "Layers %s are slow. Layer %td takes %s the time of the median layer, mostly because of %s.",
                        buffer_text(&numbers), slowest - times->layers,
                        format_quantity(slowest->ratio, UNIT_RATIO).text, model_part_name(slowest->slowest_part));
    }
}

struct report *layer_report_open(struct arena *arena, const struct scope *scope, enum model_part part, uint32_t layer)
{
    const char *where = layer == NO_INDEX   ? ""
                        : layer == NO_LAYER ? " outside the layers"
                                            : arena_format(arena, " of layer %u", layer);
    struct report *report = report_create(
        arena, arena_format(arena, "%s%s", part == MODEL_PART_COUNT ? "Kernels" : model_part_name(part), where));
    struct table table = kernel_table_create(
        arena, kernel_groups_of_slices(arena, scope, layers_kernels(arena, scope, part, layer), KERNELS_BY_NAME));
    table.title = "Kernels, with their shares of this row";
    table.empty_reason = "The file has only totals: filter Kernels by part= to see them.";
    report_add_table(report, &table);
    return report;
}

struct row_look layer_report_look(enum model_part part)
{
    static const enum kernel_class classes[MODEL_PART_COUNT] = {
        [MODEL_ATTENTION] = CLASS_ATTENTION,
        [MODEL_MLP] = CLASS_GEMM,
        [MODEL_MOE] = CLASS_GEMM,
        [MODEL_NORM] = CLASS_NORM,
        [MODEL_EMBEDDING] = CLASS_INDEX,
        [MODEL_HEAD] = CLASS_SOFTMAX,
        [MODEL_COMMUNICATION] = CLASS_COLLECTIVE,
        [MODEL_OPTIMIZER] = CLASS_OPTIMIZER,
    };
    return (struct row_look){.has_class = true, .kernel_class = classes[part]};
}
