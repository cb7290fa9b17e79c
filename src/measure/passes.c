#include "measure/passes.h"

#include "base/job.h"
#include "hlo/difference.h"
#include "hlo/graph.h"

#define PIPELINE_START "pipeline-start"

/* Only a dump of all passes has the start of several pipelines, and from its first file on. */
static bool is_complete(const struct dump_program *dump)
{
    size_t starts = 0;
    for (size_t i = 0; i < dump->files.count; i++) {
        const struct dump_file *file = &dump->files.items[i];
        if (file->kind == DUMP_PASS && starts == 0 && !bytes_is(file->after, PIPELINE_START)) {
            return false;
        }
        starts += bytes_is(file->after, PIPELINE_START);
    }
    return starts > 1;
}

/* NULL for a file that no pass has written. A change is credited to one pass only if no other can have made it. */
static const char *pass_name(struct arena *arena, const struct pass_effect *effect, bool follows_directly)
{
    const struct dump_file *file = effect->file;
    if (file->kind != DUMP_PASS || file->after.size == 0 || bytes_is(file->after, PIPELINE_START)) {
        return NULL;
    }
    const char *name = arena_copy(arena, file->after);
    const bool is_alone = follows_directly || !effect->earlier || bytes_equal(effect->earlier->before, file->after);
    return is_alone ? name : arena_format(arena, "%s, and those before it", name);
}

struct pass_effects measure_passes(struct arena *arena, const struct dump_program *dump)
{
    struct pass_effects effects = {.is_complete = is_complete(dump)};
    VECTOR(struct pass_effect) items = {0};
    struct arena *earlier_arena = NULL;
    const struct hlo_module *earlier_module = NULL;
    const struct dump_file *earlier = NULL;
    bool follows_directly = effects.is_complete;
    for (size_t i = 0; i < dump->files.count && dump->files.items[i].kind <= DUMP_OPTIMIZED; i++) {
        job_check();
        const struct dump_file *file = &dump->files.items[i];
        struct arena *scratch = arena_create(arena);
        const struct bytes proto = dump_read_module(scratch, dump, file);
        const struct hlo_module *module = hlo_outline_of(proto).loss.size == 0 ? hlo_parse(scratch, proto) : NULL;
        if (!module) {
            effects.unreadable_count++;
            follows_directly = false;
            arena_destroy(scratch);
            continue;
        }
        const struct hlo_counts counts = hlo_counts_of(module);
        const struct hlo_difference difference =
            earlier ? hlo_compare(scratch, earlier_module, module)
                    : (struct hlo_difference){.added = UNKNOWN, .removed = UNKNOWN, .changed = UNKNOWN};
        struct pass_effect effect = {
            .pipeline = file->pipeline.size > 0 ? arena_copy(arena, file->pipeline) : NULL,
            .order = file->kind == DUMP_PASS ? file->order : UNKNOWN,
            .instruction_count = counts.instructions,
            .fusion_count = counts.fusions,
            .added = difference.added,
            .removed = difference.removed,
            .changed = difference.changed,
            .file = file,
            .earlier = earlier,
        };
        effect.pass = pass_name(arena, &effect, follows_directly);
        if (!effect.pass && (!earlier || difference.count > 0)) {
            effect.pass = file->kind == DUMP_AS_GIVEN ? "(as given)" : "(passes that wrote no file)";
        }
        if (effect.pass) {
            VECTOR_PUSH(arena, &items, effect);
        }
        arena_destroy(earlier_arena);
        earlier_arena = scratch;
        earlier_module = module;
        earlier = file;
        follows_directly = effects.is_complete;
    }
    arena_destroy(earlier_arena);
    effects.items = items.items;
    effects.count = items.count;
    return effects;
}
