#include "layers/stack.h"

#include "base/job.h"
#include "base/map.h"
#include "base/sort.h"
#include "base/vector.h"

/* A stack inside another is the one that counts when it has this share of the other's time, and more members. */
enum { INNER_STACK_PERCENT = 80 };

/* One module of the model, however often it was called. */
struct instance {
    string_id name;
    struct scope_meaning meaning;
    uint32_t holder; /* the instance around it that is no mere wrapper; or NO_INDEX */
    uint32_t parent; /* or NO_INDEX */
    bool has_children;
    int64_t first_start;
    int64_t time_ns;
    uint32_t family;
};

/* Instances that may be the layers of one stack. */
struct family {
    uint32_t count;
    uint32_t first;
    int64_t time_ns;
    bool of_blocks;
};

struct census {
    struct arena *scratch;
    const struct trace *trace;
    struct map instance_of_name;
    VECTOR(struct instance) instances;
    VECTOR(struct family) families;
    slice_id *modules; /* by slice: the innermost module around it, or itself */
};

static slice_id module_around(const struct census *census, slice_id slice)
{
    const slice_id parent = slice_parent(census->trace, slice);
    return parent == NO_INDEX ? NO_INDEX : census->modules[parent];
}

static uint32_t instance_of(const struct census *census, slice_id module)
{
    return module == NO_INDEX ? NO_INDEX : map_get(&census->instance_of_name, slice_name(census->trace, module));
}

static void note_call(struct census *census, slice_id module)
{
    const struct trace *trace = census->trace;
    const string_id name = slice_name(trace, module);
    const uint32_t index = map_get_or_put(&census->instance_of_name, name, (uint32_t)census->instances.count);
    if (index == census->instances.count) {
        VECTOR_PUSH(census->scratch, &census->instances,
                    (struct instance){name, names_module_meaning(strings_bytes(trace->strings, name)), NO_INDEX,
                                      NO_INDEX, .first_start = INT64_MAX});
    }
    struct instance *instance = &census->instances.items[index];
    instance->first_start = min_i64(instance->first_start, slice_start(trace, module));
    const uint32_t parent = instance_of(census, module_around(census, module));
    if (parent != NO_INDEX && instance->parent == NO_INDEX) {
        struct instance *outer = &census->instances.items[parent];
        outer->has_children = true;
        instance->parent = parent;
        instance->holder =
            outer->meaning.form == MODULE_CONTAINER && !outer->meaning.holds_model ? outer->holder : parent;
    }
}

static void take_census(struct census *census, struct slice_list work, const slice_id *origins)
{
    const struct trace *trace = census->trace;
    census->modules = ARENA_ARRAY(census->scratch, slice_id, trace->slice_count);
    for (slice_id slice = 0; slice < trace->slice_count; slice++) {
        job_check_every(slice);
        const bool is_module = slice_kind(trace, slice) == KIND_MODULE;
        census->modules[slice] = is_module ? slice : module_around(census, slice);
        if (is_module) {
            note_call(census, slice);
        }
    }
    /* Real models nest a dozen deep. The bound keeps this linear. */
    enum { MOST_NESTED = 64 };
    for (size_t i = 0; i < work.count; i++) {
        job_check_every(i);
        slice_id module = origins[i] == NO_INDEX ? NO_INDEX : census->modules[origins[i]];
        for (uint32_t depth = 0; module != NO_INDEX && depth < MOST_NESTED; depth++) {
            struct instance *instance = &census->instances.items[instance_of(census, module)];
            instance->time_ns = saturating_add(instance->time_ns, slice_duration(trace, work.items[i]));
            module = module_around(census, module);
        }
    }
}

/* Blocks in one holder are a family whatever their classes, as hybrid models mix them. Others go by their class too. */
static void form_families(struct census *census)
{
    struct map family_of_key = {.arena = census->scratch};
    struct strings *classes = strings_create(census->scratch);
    for (uint32_t i = 0; i < census->instances.count; i++) {
        struct instance *instance = &census->instances.items[i];
        const bool is_block = instance->meaning.form == MODULE_BLOCK;
        instance->family = NO_INDEX;
        if (!is_block &&
            (instance->meaning.form == MODULE_CONTAINER || instance->meaning.part || !instance->has_children)) {
            continue;
        }
        const struct bytes module_class = names_module_class(strings_bytes(census->trace->strings, instance->name));
        const bool mixes = is_block && instance->holder != NO_INDEX;
        const uint64_t key = map_pair(instance->holder, mixes ? NO_INDEX : strings_intern(classes, module_class));
        instance->family = map_get_or_put(&family_of_key, key, (uint32_t)census->families.count);
        if (instance->family == census->families.count) {
            VECTOR_PUSH(census->scratch, &census->families, (struct family){.first = i, .of_blocks = is_block});
        }
        struct family *family = &census->families.items[instance->family];
        family->count++;
        family->time_ns = saturating_add(family->time_ns, instance->time_ns);
    }
}

static uint32_t choose_family(const struct census *census)
{
    const struct family *families = census->families.items;
    int64_t most_ns = 0;
    for (uint32_t i = 0; i < census->families.count; i++) {
        most_ns = max_i64(most_ns, families[i].count > 1 ? families[i].time_ns : 0);
    }
    uint32_t best = NO_INDEX;
    for (uint32_t i = 0; i < census->families.count; i++) {
        const struct family *family = &families[i];
        if (family->count < 2 || family->count >= NO_LAYER ||
            !(percent_of(family->time_ns, most_ns) >= INNER_STACK_PERCENT)) {
            continue;
        }
        const uint32_t holder = census->instances.items[family->first].holder;
        const bool is_inner = best != NO_INDEX && holder != NO_INDEX && census->instances.items[holder].family == best;
        if (best == NO_INDEX || (family->of_blocks != families[best].of_blocks ? family->of_blocks
                                 : is_inner                                    ? family->count > families[best].count
                                            : family->time_ns > families[best].time_ns)) {
            best = i;
        }
    }
    return best;
}

struct module_stack module_stack_find(struct arena *scratch, const struct trace *trace, struct slice_list work,
                                      const slice_id *origins)
{
    if (!trace->kind_counts[KIND_MODULE]) {
        return (struct module_stack){0};
    }
    struct census census = {scratch, trace, {.arena = scratch}};
    take_census(&census, work, origins);
    form_families(&census);
    const uint32_t family = choose_family(&census);
    if (family == NO_INDEX) {
        return (struct module_stack){0};
    }
    index_vector members = {0};
    int64_t *starts = ARENA_ARRAY(scratch, int64_t, census.instances.count);
    for (uint32_t i = 0; i < census.instances.count; i++) {
        starts[i] = census.instances.items[i].first_start;
        if (census.instances.items[i].family == family) {
            VECTOR_PUSH(scratch, &members, i);
        }
    }
    sort_indexes(scratch, members.items, members.count, starts);
    struct map layer_of_name = {.arena = scratch};
    for (uint32_t layer = 0; layer < members.count; layer++) {
        map_put(&layer_of_name, census.instances.items[members.items[layer]].name, layer);
    }
    uint16_t *layers = ARENA_ARRAY(scratch, uint16_t, trace->slice_count);
    for (slice_id slice = 0; slice < trace->slice_count; slice++) {
        job_check_every(slice);
        const slice_id parent = slice_parent(trace, slice);
        const uint32_t own =
            census.modules[slice] == slice ? map_get(&layer_of_name, slice_name(trace, slice)) : NO_INDEX;
        layers[slice] = own != NO_INDEX ? (uint16_t)own : parent == NO_INDEX ? NO_LAYER : layers[parent];
    }
    const string_id first = census.instances.items[census.families.items[family].first].name;
    return (struct module_stack){(uint32_t)members.count, names_module_class(strings_bytes(trace->strings, first)),
                                 layers};
}
