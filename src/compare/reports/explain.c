/* The likely cause of each difference, from what the traces show. */
#include "base/parallel.h"
#include "compare/reports/differences.h"
#include "names/devices.h"

enum { QUOTED_BYTES = 80, DIFFERENCES_IN_PART = 4096 };

struct explainer {
    struct arena *arena;
    const struct comparison *comparison;
    struct difference *differences;
    const char *devices[SIDE_COUNT];
    struct map indexes; /* by label, into `calls` */
    int64_t *calls[SIDE_COUNT];
};

struct explanation {
    enum cause cause;
    const char *evidence;
};

const char *cause_name(enum cause cause)
{
    static const char *const names[CAUSE_COUNT] = {
        [CAUSE_NOISE] = "noise",
        [CAUSE_SURPLUS] = "recording",
        [CAUSE_COMMUNICATION] = "communication",
        [CAUSE_FUSION] = "fusion",
        [CAUSE_FUSION_UNDONE] = "fusion undone",
        [CAUSE_REMATERIALIZATION] = "recomputation",
        [CAUSE_CALL_COUNT] = "call count",
        [CAUSE_COPIES] = "copies",
        [CAUSE_ONE_SIDE] = "one side only",
        [CAUSE_NO_STRETCH] = "other work",
        [CAUSE_PRECISION] = "precision",
        [CAUSE_SHAPE] = "shape",
        [CAUSE_LIBRARY] = "library",
        [CAUSE_KERNEL] = "other kernel",
        [CAUSE_DEVICE] = "device",
        [CAUSE_WORK] = "amount of work",
        [CAUSE_LAUNCH] = "launch size",
        [CAUSE_UNEXPLAINED] = "same kernel",
    };
    return names[cause];
}

static text_key label_of_lone(const struct comparison *comparison, const struct row *row)
{
    return row_signature(comparison, row, row->kind == ROW_ONLY_B, 0)->label;
}

/* Of the kernels that are alone somewhere. */
static void count_calls(struct explainer *explainer, struct arena *scratch, size_t difference_count)
{
    const struct comparison *comparison = explainer->comparison;
    for (size_t i = 0; i < difference_count; i++) {
        const struct row *row = explainer->differences[i].example;
        if (!row_is_paired(row)) {
            map_get_or_put(&explainer->indexes, label_of_lone(comparison, row), (uint32_t)explainer->indexes.count);
        }
    }
    for (uint32_t side = 0; side < SIDE_COUNT && explainer->indexes.count; side++) {
        const struct side *own = &comparison->sides[side];
        explainer->calls[side] = ARENA_ARRAY(scratch, int64_t, explainer->indexes.count);
        for (uint32_t i = 0; i < own->run_count; i++) {
            const uint32_t index = map_get(&explainer->indexes, run_signature(own, &own->runs[i])->label);
            if (index != NO_INDEX && run_is_compared(comparison, own, &own->runs[i])) {
                explainer->calls[side][index] += own->runs[i].calls;
            }
        }
    }
}

static struct explanation contrast(const struct explainer *explainer, enum cause cause, const char *a, const char *b)
{
    return (struct explanation){
        cause, arena_format(explainer->arena, "%.*s in A, %.*s in B", QUOTED_BYTES, a, QUOTED_BYTES, b)};
}

static const char *calls_in_words(struct arena *arena, int64_t calls)
{
    return calls ? arena_format(arena, "%s call%s", format_count(calls).text, calls == 1 ? "" : "s") : "none";
}

static struct explanation contrast_calls(const struct explainer *explainer, enum cause cause, int64_t a, int64_t b)
{
    return contrast(explainer, cause, calls_in_words(explainer->arena, a), calls_in_words(explainer->arena, b));
}

static bool texts_differ(const char *a, const char *b)
{
    return a && b && strcmp(a, b) != 0;
}

static struct explanation explain_alone(const struct explainer *explainer, const struct row *row)
{
    const struct signature *signature = row_signature(explainer->comparison, row, row->kind == ROW_ONLY_B, 0);
    const uint32_t index = map_get(&explainer->indexes, signature->label);
    const int64_t calls[] = {explainer->calls[SIDE_A][index], explainer->calls[SIDE_B][index]};
    const uint32_t side = row_leading_side(row);
    enum cause cause = calls[!side] && calls[side] > calls[!side] ? CAUSE_CALL_COUNT : CAUSE_ONE_SIDE;
    if (signature->kernel_class == CLASS_COLLECTIVE) {
        cause = CAUSE_COMMUNICATION;
    } else if (signature->rematerialized) {
        cause = CAUSE_REMATERIALIZATION;
    } else if (row->evidence == EVIDENCE_NO_STRETCH || row->evidence == EVIDENCE_UNRELATED) {
        return (struct explanation){CAUSE_NO_STRETCH, row->reason};
    } else if (signature->kernel_class == CLASS_COPY) {
        cause = CAUSE_COPIES;
    }
    if (calls[side] <= calls[!side]) {
        return (struct explanation){cause, arena_format(explainer->arena,
                                                        "%s also runs it, but at another place or with other shapes",
                                                        side_letter(!side))};
    }
    return contrast_calls(explainer, cause, calls[SIDE_A], calls[SIDE_B]);
}

/* Two backends of one op take different arguments, as a convolution with or without its bias. */
static bool shapes_differ(const struct signature *a, const struct signature *b)
{
    const bool other_backend = texts_differ(a->op, b->op) && a->tensor_keys[0] &&
                               memcmp(a->tensor_keys, b->tensor_keys, sizeof(a->tensor_keys)) == 0;
    return keys_differ(a->shapes_key, b->shapes_key) && !keys_differ(a->op_key, b->op_key) && !other_backend;
}

static const char *dimensions(struct arena *arena, const char *what, const uint32_t sizes[3])
{
    return arena_format(arena, "%s %u,%u,%u", what, sizes[0], sizes[1], sizes[2]);
}

/* For two runs of like kernels on like devices; CAUSE_NONE when nothing that both record differs. */
static struct explanation explain_launches(const struct explainer *explainer, const struct detail *a,
                                           const struct detail *b)
{
    struct arena *arena = explainer->arena;
    const uint32_t known = a->known & b->known;
    if (known & DETAIL_FLOPS && fabs(a->flops - b->flops) > 0.1 * fmax(a->flops, b->flops)) {
        return contrast(explainer, CAUSE_WORK, format_quantity(a->flops, UNIT_FLOPS).text,
                        format_quantity(b->flops, UNIT_FLOPS).text);
    }
    if (known & DETAIL_GRID && memcmp(a->grid, b->grid, sizeof(a->grid)) != 0) {
        return contrast(explainer, CAUSE_LAUNCH, dimensions(arena, "grid", a->grid),
                        dimensions(arena, "grid", b->grid));
    }
    if (known & DETAIL_BLOCK && memcmp(a->block, b->block, sizeof(a->block)) != 0) {
        return contrast(explainer, CAUSE_LAUNCH, dimensions(arena, "block", a->block),
                        dimensions(arena, "block", b->block));
    }
    if (known & DETAIL_REGISTERS && a->registers != b->registers) {
        return contrast(explainer, CAUSE_KERNEL, arena_format(arena, "%u registers", a->registers),
                        format_count(b->registers).text);
    }
    return (struct explanation){CAUSE_NONE, NULL};
}

static struct explanation explain_pair(const struct explainer *explainer, const struct difference *difference)
{
    const struct comparison *comparison = explainer->comparison;
    const struct row *row = difference->example;
    const struct kernel_run *runs[] = {row_main_run(comparison, row, SIDE_A), row_main_run(comparison, row, SIDE_B)};
    const struct signature *a = run_signature(&comparison->sides[SIDE_A], runs[SIDE_A]);
    const struct signature *b = run_signature(&comparison->sides[SIDE_B], runs[SIDE_B]);
    if (a->kernel_class == CLASS_COLLECTIVE) {
        return (struct explanation){CAUSE_COMMUNICATION, "a collective's time includes waiting for the other ranks"};
    }
    if (comparison->method == METHOD_NAME && difference->calls[SIDE_A] != difference->calls[SIDE_B]) {
        return contrast_calls(explainer, CAUSE_CALL_COUNT, difference->calls[SIDE_A], difference->calls[SIDE_B]);
    }
    if (texts_differ(a->precision, b->precision)) {
        return contrast(explainer, CAUSE_PRECISION, a->precision, b->precision);
    }
    if (shapes_differ(a, b)) {
        return contrast(explainer, CAUSE_SHAPE, a->shapes, b->shapes);
    }
    if (texts_differ(a->library, b->library) && a->kernel_class == b->kernel_class) {
        return contrast(explainer, CAUSE_LIBRARY, a->library, b->library);
    }
    if (a->short_key != b->short_key) {
        return contrast(explainer, CAUSE_KERNEL, a->short_name, b->short_name);
    }
    if (row->count[SIDE_A] != row->count[SIDE_B] && comparison->method != METHOD_NAME) {
        return contrast(explainer, CAUSE_KERNEL, difference->labels[SIDE_A], difference->labels[SIDE_B]);
    }
    if (texts_differ(explainer->devices[SIDE_A], explainer->devices[SIDE_B])) {
        return (struct explanation){CAUSE_DEVICE,
                                    arena_format(explainer->arena, "similar kernels, on %.*s and on %.*s", QUOTED_BYTES,
                                                 explainer->devices[SIDE_A], QUOTED_BYTES, explainer->devices[SIDE_B])};
    }
    const struct explanation launches =
        explain_launches(explainer, run_detail(&comparison->sides[SIDE_A], runs[SIDE_A]),
                         run_detail(&comparison->sides[SIDE_B], runs[SIDE_B]));
    if (launches.cause != CAUSE_NONE) {
        return launches;
    }
    return a->name_key == b->name_key
               ? (struct explanation){CAUSE_UNEXPLAINED,
                                      "the traces show no cause; it may be clocks, caches or contention"}
               : (struct explanation){CAUSE_KERNEL, "another variant of the same kernel"};
}

static struct explanation explain(const struct explainer *explainer, const struct difference *difference)
{
    const struct row *row = difference->example;
    if (difference->cause == CAUSE_SURPLUS) {
        return (struct explanation){CAUSE_SURPLUS, "one recording covers more than the other"};
    }
    if (!row_is_paired(row)) {
        return explain_alone(explainer, row);
    }
    if (row->kind == ROW_FUSED || row->kind == ROW_SPLIT) {
        const enum cause cause = row->kind == ROW_FUSED ? CAUSE_FUSION : CAUSE_FUSION_UNDONE;
        return difference->calls[SIDE_A] == difference->calls[SIDE_B]
                   ? (struct explanation){cause, row->reason}
                   : contrast_calls(explainer, cause, difference->calls[SIDE_A], difference->calls[SIDE_B]);
    }
    if (!difference->delta_ns && !(fabs(difference->step_delta_ns) >= 1)) {
        return (struct explanation){CAUSE_NONE, NULL};
    }
    if (difference->spread.noise) {
        return (struct explanation){CAUSE_NOISE, "within the spread of repeated calls"};
    }
    return explain_pair(explainer, difference);
}

/* "GPU 0" names no model, so it is no evidence of another one. */
static const char *model_of(struct arena *arena, const struct side *side)
{
    for (uint32_t i = 0; i < side->trace->device_count; i++) {
        if (side->trace->devices[i].work.count && scope_has_device(side->scope, i)) {
            const char *name = trace_known_text(side->trace, side->trace->devices[i].name);
            return name ? arena_copy(arena, names_device_model(name)) : NULL;
        }
    }
    return NULL;
}

static void explain_stretch(void *context, size_t begin, size_t end)
{
    struct explainer explainer = *(const struct explainer *)context;
    explainer.arena = arena_create(explainer.arena);
    for (size_t i = begin; i < end; i++) {
        struct difference *difference = &explainer.differences[i];
        const struct explanation explanation = explain(&explainer, difference);
        difference->cause = explanation.cause;
        difference->cause_name = cause_name(explanation.cause);
        difference->evidence = explanation.evidence;
    }
}

void differences_explain(struct arena *arena, struct differences *differences)
{
    struct arena *scratch = arena_create(arena);
    struct explainer explainer = {arena, differences->comparison, differences->items, .indexes = {.arena = scratch}};
    for (uint32_t side = 0; side < SIDE_COUNT; side++) {
        explainer.devices[side] = model_of(arena, &explainer.comparison->sides[side]);
    }
    count_calls(&explainer, scratch, differences->count);
    parallel_run_stretches(differences->count, DIFFERENCES_IN_PART, explain_stretch, &explainer);
    arena_destroy(scratch);
}
