/* Which slices are GPU work goes by category, since the names of tracks change between versions. */
#include "formats/perfetto/reader.h"

#include "formats/common/operations.h"
#include "formats/gpu/launch.h"
#include "formats/gpu/markers.h"

/* KIND_OTHER on a GPU leaves the kind to the operation's name. */
static const struct category rocm_categories[] = {
    {"kernel_dispatch", KIND_KERNEL, CATEGORY_ON_GPU},
    {"rocm_kernel_dispatch", KIND_KERNEL, CATEGORY_ON_GPU},
    {"KERNELS", KIND_KERNEL, CATEGORY_ON_GPU},
    {"memory_copy", KIND_COPY, CATEGORY_ON_GPU},
    {"rocm_memory_copy", KIND_COPY, CATEGORY_ON_GPU},
    {"MEM_COPIES", KIND_COPY, CATEGORY_ON_GPU},
    {"device_hip", KIND_OTHER, CATEGORY_ON_GPU},
    {"HIP_OPS", KIND_OTHER, CATEGORY_ON_GPU},
    {"hip_api", KIND_RUNTIME_CALL},
    {"hsa_api", KIND_RUNTIME_CALL},
    {"rccl_api", KIND_RUNTIME_CALL},
    {"rocm_hip_api", KIND_RUNTIME_CALL},
    {"rocm_hsa_api", KIND_RUNTIME_CALL},
    {"rocm_rccl_api", KIND_RUNTIME_CALL},
    {"rocm_hip", KIND_RUNTIME_CALL},
    {"rocm_hsa", KIND_RUNTIME_CALL},
    {"HIP_API", KIND_RUNTIME_CALL},
    {"HSA_API", KIND_RUNTIME_CALL},
    {"marker_api", KIND_ANNOTATION},
    {"rocm_marker_api", KIND_ANNOTATION},
    {"rocm_roctx", KIND_ANNOTATION},
    {"ROCTX_API", KIND_ANNOTATION},
    {"ROCTX_RANGES", KIND_ANNOTATION},
    {"user", KIND_ANNOTATION},
    {"python", KIND_FUNCTION},
};

void perfetto_prepare_meanings(struct perfetto *reader)
{
    categories_index(&reader->torch_categories);
    kineto_start(&reader->kineto, reader->reading);
    for (uint32_t i = 0; i < COUNT_OF(rocm_categories); i++) {
        keywords_add(&reader->rocm_categories, rocm_categories[i].name, i);
    }
}

struct meaning perfetto_find_meaning(const struct perfetto *reader, struct bytes category)
{
    const uint32_t found =
        keywords_find(&reader->rocm_categories, bytes_starts_with(category, "ROCTX_") ? BYTES("ROCTX_API") : category);
    if (found != NO_INDEX) {
        return (struct meaning){&rocm_categories[found], false};
    }
    const struct category *torch = categories_find(&reader->torch_categories, category);
    return (struct meaning){torch, torch->name != NULL};
}

/* A product, or a text such as "(8,8,1)". */
static void take_extent(const struct annotations *annotations, enum annotation_role role, int64_t extent[3])
{
    if (bytes_starts_with(annotations->texts[role], "(")) {
        launch_parse_sizes(annotations->texts[role], extent);
    } else {
        extent[0] = annotations->integers[role];
    }
}

static void describe_dispatch(const struct annotations *annotations, struct detail *detail)
{
    struct launch launch = LAUNCH_UNKNOWN;
    take_extent(annotations, ROLE_GRID, launch.grid);
    take_extent(annotations, ROLE_WORKGROUP, launch.block);
    launch_count_blocks(&launch);
    launch.registers = annotations->integers[ROLE_REGISTERS];
    launch.shared_bytes = annotations->integers[ROLE_SHARED_BYTES];
    launch_fill_detail(&launch, detail);
}

static void interpret_rocm_work(struct perfetto *reader, struct bytes name, struct entry *entry)
{
    const int64_t *integers = reader->annotations.integers;
    struct detail detail = {0};
    entry->kind = entry->kind == KIND_OTHER ? (uint8_t)operations_kind(name) : entry->kind;
    if (entry->kind == KIND_KERNEL) {
        describe_dispatch(&reader->annotations, &detail);
    } else if (integers[ROLE_BYTES] >= 0) {
        detail.bytes = integers[ROLE_BYTES];
        detail.known = DETAIL_BYTES;
    }
    if (entry->kind == KIND_COPY) {
        detail.direction = operations_copy_direction(name);
        const int64_t device = integers[detail.direction == COPY_TO_HOST ? ROLE_SOURCE_DEVICE : ROLE_TARGET_DEVICE];
        entry->device = device != UNKNOWN ? device : entry->device;
    }
    entry->detail = builder_detail(reader->builder, &detail);
}

static void interpret_marker(struct perfetto *reader, struct bytes text, struct entry *entry)
{
    struct slice_input slice = {0};
    marker_describe(reader->builder, text, &reader->text, &slice);
    entry->name = slice.name;
    entry->kind = (uint8_t)slice.kind;
    entry->flags = (uint8_t)slice.flags;
    entry->detail = slice.detail;
}

static detail_id torch_detail(struct perfetto *reader, struct bytes name, enum slice_kind kind)
{
    struct annotations *annotations = &reader->annotations;
    annotations->members.count = 0;
    struct json_member member;
    for (struct json_cursor cursor = json_walk(json_container(buffer_bytes(&annotations->json)));
         json_walk_next(&cursor, &member);) {
        VECTOR_PUSH(reader->arena, &annotations->members, member);
    }
    const struct chrome_event event = {.name = name, .arg = &annotations->members};
    kineto_take_arguments(&reader->kineto, &event);
    return kineto_detail(&reader->kineto, &event, kind);
}

static string_id slice_name(struct perfetto *reader, struct bytes name, string_id interned_name)
{
    if (!interned_name) {
        return builder_string(reader->builder, name);
    }
    struct text_uses *uses = perfetto_text_uses(reader, interned_name);
    uses->slice_name = uses->slice_name ? uses->slice_name : builder_string(reader->builder, name);
    return uses->slice_name;
}

void perfetto_interpret(struct perfetto *reader, struct meaning meaning, struct bytes name, string_id interned_name,
                        struct entry *entry)
{
    const int64_t *integers = reader->annotations.integers;
    int64_t step = 0;
    const size_t whole_size = name.size;
    const enum slice_kind kind = categories_refine(meaning.category, &name, &step);
    entry->name = slice_name(reader, name, name.size == whole_size ? interned_name : 0);
    entry->kind = (uint8_t)kind;
    entry->flags = (uint8_t)meaning.category->slice_flags;
    entry->on_device = meaning.category->traits & (CATEGORY_ON_GPU | CATEGORY_ON_MTIA);
    entry->device = integers[ROLE_DEVICE];
    if (kind == KIND_STEP) {
        entry->detail = builder_detail(reader->builder, &(struct detail){.known = DETAIL_STEP, .step = step});
    } else if (meaning.is_torch) {
        entry->detail = torch_detail(reader, name, kind);
        entry->has_grid_of_call = kind == KIND_KERNEL;
    } else if (entry->on_device) {
        interpret_rocm_work(reader, name, entry);
    } else if (kind == KIND_ANNOTATION) {
        interpret_marker(reader, name, entry);
    } else if (kind == KIND_RUNTIME_CALL && !reader->has_launches) {
        reader->has_launches = bytes_find(name, "LaunchKernel") != NULL;
    }
    /* Where there is a flow, it is made from the correlation. */
    if (reader->ties.count == 0 && integers[ROLE_CORRELATION] > 0 && (kind == KIND_RUNTIME_CALL || entry->on_device)) {
        perfetto_tie(reader, TIE_CORRELATION, (uint64_t)integers[ROLE_CORRELATION]);
    }
}
