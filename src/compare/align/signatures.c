#include "compare/align/signatures.h"

#include "base/ascii.h"
#include "base/job.h"
#include "base/limits.h"
#include "base/parallel.h"
#include "hlo/hlo.h"
#include "measure/costs.h"
#include "measure/durations.h"
#include "names/hlo_ops.h"
#include "names/host.h"

enum { DEEPEST_SCOPE = 128, MOST_CONTENTS = 512, NAMES_IN_PART = 1024 };

/* What a signature is made from. It has no padding, so that its bytes are its key. */
struct origin {
    string_id name;
    string_id op;
    string_id scope;
    string_id shapes;
    string_id types;
    uint32_t hlo_op;
    uint32_t kernel_class;
};

struct reader {
    struct arena *arena;
    struct arena *scratch;
    struct side *side;
    struct map by_origin;
    VECTOR(struct origin) origins; /* one for each signature */
    uint32_t *first_of_name[2];    /* the first signature that has a name, plus 1: without an HLO op, and with one */
    struct hlo_module **modules;
    bool *parsed;
};

bool signatures_share_tensor(const struct signature *a, const struct signature *b)
{
    for (size_t i = 0; i < SIGNATURE_TENSORS; i++) {
        for (size_t j = 0; j < SIGNATURE_TENSORS; j++) {
            if (keys_agree(a->tensor_keys[i], b->tensor_keys[j])) {
                return true;
            }
        }
    }
    return false;
}

static struct signature signature_of_name(struct arena *arena, const struct trace *trace, string_id name, bool is_hlo)
{
    const char *demangled = trace_demangled_name(trace, name);
    struct signature signature = {
        .name = trace_text(trace, name),
        .short_name =
            trace->basis == BASIS_FRAMEWORK_OPS ? names_shorten(arena, demangled) : trace_short_name(trace, name),
        .precision = names_precision(demangled),
        .library = names_library(demangled),
        .functor = names_functor(demangled),
        .fused_ops = names_fused_ops(demangled),
        .helper = names_helper_role(demangled),
        .generated = names_is_generated(demangled) || names_is_compiled_region(demangled),
        .region = names_is_compiled_region(demangled),
        .says_fused = names_says_fused(demangled),
    };
    const bool numbered = signature.generated || is_hlo;
    const struct bytes plain = names_plain_kernel(demangled);
    /* Each trace tells its own kernels apart, so only the family's name means the same on both sides. */
    const struct bytes short_name =
        bytes_of(trace->basis == BASIS_FRAMEWORK_OPS ? signature.short_name : trace_family_name(trace, name));
    signature.name_key = key_of(numbered ? without_serial_number(plain) : plain);
    signature.short_key = key_of(numbered ? without_serial_number(short_name) : short_name);
    signature.stem_key = signature.functor.size ? key_of(signature.functor) : key_without_numbers(short_name);
    signature.label = key_of(bytes_of(signature.name));
    return signature;
}

/* Versions of one op differ in how many arguments they have that are no tensors. */
static text_key key_of_tensors(const char *shapes)
{
    text_key key = 1;
    for (const char *at = shapes; *at; at++) {
        const bool ends_tensor = *at == ']' && at > shapes && ascii_is_digit(at[-1]);
        const bool in_tensor = ascii_is_digit(*at) || (*at == ',' && at > shapes && ascii_is_digit(at[-1]));
        key = ends_tensor || in_tensor ? key_mix(key, (uint8_t)*at) | 1 : key;
    }
    return key;
}

static void read_shapes(struct signature *signature, const char *shapes)
{
    signature->shapes = shapes;
    signature->shapes_key = key_of_tensors(shapes);
    size_t count = 0;
    for (const char *close = strchr(shapes, ']'), *open = shapes; close && count < SIGNATURE_TENSORS;
         open = close, close = strchr(close + 1, ']')) {
        open = memrchr(open, '[', (size_t)(close - open));
        if (open && memchr(open, ',', (size_t)(close - open))) {
            signature->tensor_keys[count++] = key_of((struct bytes){open, (size_t)(close - open)});
        }
    }
}

/* A layout is the compiler's choice, so it does not tell ops apart. */
static text_key shape_key(const char *shape)
{
    return key_of((struct bytes){shape, strcspn(shape, "{")});
}

static const struct hlo_module *module_of(struct reader *reader, uint32_t module)
{
    if (module == NO_INDEX) {
        return NULL;
    }
    if (!reader->parsed[module]) {
        reader->parsed[module] = true;
        reader->modules[module] = hlo_parse(reader->scratch, reader->side->trace->modules[module].proto);
    }
    return reader->modules[module];
}

/* An op that is no fusion holds only itself. */
static void read_contents(struct reader *reader, struct signature *signature, const struct hlo_op *op)
{
    const struct hlo_module *module = module_of(reader, op->module);
    const struct hlo_instruction *instruction =
        module ? hlo_find(module, trace_text(reader->side->trace, op->name)) : NULL;
    if (!instruction) {
        return;
    }
    struct arena *scratch = arena_create(reader->scratch);
    struct hlo_members members = hlo_fusion_members(scratch, module, instruction);
    if (!members.count) {
        members = (struct hlo_members){&instruction, 1};
    }
    const size_t count = min_size(members.count, MOST_CONTENTS);
    struct content *contents = ARENA_ARRAY(reader->arena, struct content, count);
    text_key opcodes = 0;
    for (size_t i = 0; i < count; i++) {
        const struct hlo_description member = hlo_describe(scratch, module, members.items[members.count - count + i]);
        const text_key opcode = key_of(bytes_of(member.opcode));
        contents[i].loose = key_mix(opcode, shape_key(member.shape));
        contents[i].exact = key_mix(contents[i].loose, key_of(bytes_of(member.framework_op)));
        opcodes += key_mix(opcode, 0);
    }
    arena_destroy(scratch);
    signature->contents = contents;
    signature->content_count = (uint32_t)count;
    signature->contents_key = opcodes | 1;
}

/* "fusion.12" says little, and stands for the same instruction of every layer: "fusion mul bf16[8,128]". */
static const char *describe_hlo_op(struct arena *arena, const struct signature *signature)
{
    enum { LONGEST_SHAPE = 28 };
    struct buffer text = {.arena = arena};
    buffer_append(&text, without_serial_number(bytes_of(signature->short_name)));
    const char *slash = signature->op ? strrchr(signature->op, '/') : NULL;
    if (slash && names_hlo_is_bare_fusion(buffer_bytes(&text))) {
        buffer_format(&text, " %.*s", (int)min_size(strcspn(slash + 1, ":"), LONGEST_SHAPE), slash + 1);
    }
    const size_t shape_size = signature->shapes ? strcspn(signature->shapes, "{") : 0;
    if (shape_size && shape_size <= LONGEST_SHAPE && signature->shapes[0] != '(') {
        buffer_format(&text, " %.*s", (int)shape_size, signature->shapes);
    }
    return buffer_text(&text);
}

static void read_hlo_op(struct reader *reader, struct signature *signature, const struct hlo_op *op)
{
    const struct trace *trace = reader->side->trace;
    signature->category = trace_known_text(trace, op->category);
    signature->rematerialized = hlo_op_is_rematerialized(trace, op);
    signature->op = trace_known_text(trace, op->framework_op);
    signature->op_key = key_of(bytes_of(trace_text(trace, op->framework_op)));
    signature->shapes = trace_known_text(trace, op->shape);
    signature->shapes_key = shape_key(trace_text(trace, op->shape));
    read_contents(reader, signature, op);
    if (trace->basis == BASIS_HLO_OPS) {
        /* Each layer has its own copy of an instruction, under another number. */
        signature->label = key_mix(key_mix(signature->name_key, signature->shapes_key),
                                   key_without_numbers(bytes_of(trace_text(trace, op->framework_op))));
        signature->label = key_mix(signature->label, signature->contents_key + signature->rematerialized);
        signature->short_name = describe_hlo_op(reader->arena, signature);
        signature->precision = signature->shapes ? names_precision(signature->shapes) : NULL;
    }
}

static void read_framework_op(struct arena *arena, struct signature *signature, const char *op)
{
    signature->op = op;
    if (!names_is_generated(op) && !names_is_compiled_region(op)) {
        signature->op_key = key_of(names_op_family(op));
        signature->op_class = names_framework_op_class(op);
    } else if (signature->generated && !signature->fused_ops.size && names_fused_ops(op).size) {
        /* Inductor's launch is an op with the kernel's full name, even where the kernel's own is bare. */
        signature->fused_ops = names_fused_ops(op);
        signature->short_name = names_shorten(arena, op);
        signature->label = key_mix(signature->label, key_of(signature->fused_ops));
    }
}

static const char *without_precision(struct arena *arena, const char *short_name, const char *precision)
{
    const size_t size = precision ? strlen(precision) : 0;
    for (const char *blank = strchr(short_name, ' '); blank && size; blank = strchr(blank + 1, ' ')) {
        if (strncmp(blank + 1, precision, size) == 0 && (blank[size + 1] == ' ' || !blank[size + 1])) {
            return arena_format(arena, "%.*s%s", (int)(blank - short_name), short_name, blank + size + 1);
        }
    }
    return short_name;
}

static bool is_anchor(enum kernel_class kernel_class)
{
    return kernel_class == CLASS_GEMM || kernel_class == CLASS_CONV || kernel_class == CLASS_ATTENTION ||
           kernel_class == CLASS_COLLECTIVE;
}

static uint32_t *first_of_name(const struct reader *reader, const struct origin *origin)
{
    return &reader->first_of_name[origin->hlo_op != NO_INDEX][origin->name];
}

/* Only numbers the signature. make_signatures fills it in. */
static uint32_t find_signature(struct reader *reader, const struct origin *origin)
{
    const uint32_t fresh = (uint32_t)reader->origins.count;
    const uint32_t found =
        map_get_or_put(&reader->by_origin, key_of((struct bytes){(const char *)origin, sizeof(*origin)}), fresh);
    if (found == fresh) {
        VECTOR_PUSH(reader->scratch, &reader->origins, *origin);
        uint32_t *first = first_of_name(reader, origin);
        *first = *first ? *first : fresh + 1;
    }
    return found;
}

static void read_names(void *context, size_t begin, size_t end)
{
    const struct reader *reader = context;
    struct arena *arena = arena_create(reader->arena);
    for (size_t i = begin; i < end; i++) {
        const struct origin *origin = &reader->origins.items[i];
        if (*first_of_name(reader, origin) == i + 1) {
            reader->side->signatures.items[i] =
                signature_of_name(arena, reader->side->trace, origin->name, origin->hlo_op != NO_INDEX);
        }
    }
}

/* Adds to what the name alone tells. */
static struct signature completed(struct reader *reader, struct signature signature, const struct origin *origin)
{
    const struct trace *trace = reader->side->trace;
    const bool is_hlo = origin->hlo_op != NO_INDEX;
    signature.kernel_class = (enum kernel_class)origin->kernel_class;
    signature.anchor = is_anchor(signature.kernel_class);
    signature.scope = trace_known_text(trace, origin->scope);
    signature.scope_key = key_without_numbers(bytes_of(trace_text(trace, origin->scope)));
    if (is_hlo) {
        read_hlo_op(reader, &signature, &trace->hlo_ops[origin->hlo_op]);
    } else if (origin->op) {
        read_framework_op(reader->arena, &signature, trace_text(trace, origin->op));
    }
    if (origin->shapes && !is_hlo) {
        read_shapes(&signature, trace_text(trace, origin->shapes));
    }
    if (!signature.precision && origin->types) {
        signature.precision = names_precision(trace_text(trace, origin->types));
    }
    signature.brief_name = without_precision(reader->arena, signature.short_name, signature.precision);
    const text_key parts[] = {signature.name_key,      signature.op_key,       signature.scope_key,
                              signature.shapes_key,    signature.contents_key, signature.kernel_class,
                              signature.rematerialized};
    signature.form_key = key_mix(signature.contents_key ? signature.contents_key : signature.name_key,
                                 signature.shapes_key + signature.rematerialized);
    signature.identity = key_of((struct bytes){(const char *)parts, sizeof(parts)});
    signature.instance = key_mix(signature.identity, key_of(bytes_of(signature.name)));
    return signature;
}

static void make_signatures(struct reader *reader)
{
    const size_t count = reader->origins.count;
    VECTOR_RESERVE(reader->arena, &reader->side->signatures, count);
    reader->side->signatures.count = count;
    parallel_run_stretches(count, NAMES_IN_PART, read_names, reader);
    /* Backwards, since each starts from the first of its name, before that is completed. */
    struct signature *signatures = reader->side->signatures.items;
    for (size_t i = count; i-- > 0;) {
        job_check_every(i);
        const struct origin *origin = &reader->origins.items[i];
        signatures[i] = completed(reader, signatures[*first_of_name(reader, origin) - 1], origin);
    }
}

/* The innermost layer of the model around a host slice, else the innermost range that the program named. */
static string_id scope_around(const struct trace *trace, slice_id slice)
{
    string_id annotation = 0;
    if (!trace->kind_counts[KIND_MODULE] && !trace->kind_counts[KIND_ANNOTATION]) {
        return 0;
    }
    for (size_t depth = 0; slice != NO_INDEX && depth < DEEPEST_SCOPE; depth++, slice = slice_parent(trace, slice)) {
        if (slice_kind(trace, slice) == KIND_MODULE) {
            return slice_name(trace, slice);
        }
        if (slice_kind(trace, slice) == KIND_ANNOTATION && !annotation) {
            annotation = slice_name(trace, slice);
        }
    }
    return annotation;
}

static struct kernel_run run_of_slice(struct reader *reader, slice_id slice)
{
    const struct trace *trace = reader->side->trace;
    const bool is_op = trace->basis == BASIS_FRAMEWORK_OPS;
    const slice_id owner = is_op ? slice : slice_owner(trace, slice);
    const string_id recorded_scope = slice_detail(trace, slice)->scope;
    struct origin origin = {
        .name = slice_name(trace, slice),
        .scope = recorded_scope ? recorded_scope : scope_around(trace, is_op ? slice : slice_launch(trace, slice)),
        .hlo_op = slice_hlo_op(trace, slice),
        .kernel_class = slice_class(trace, slice),
    };
    if (owner != NO_INDEX) {
        origin.op = is_op ? 0 : slice_name(trace, owner);
        origin.shapes = slice_detail(trace, owner)->shapes;
        origin.types = slice_detail(trace, owner)->types;
    }
    return (struct kernel_run){
        .ns = scope_timed_duration(reader->side->scope, slice),
        .calls = 1,
        .slice = slice,
        .signature = find_signature(reader, &origin),
        .owner = owner,
        .step = slice_step(trace, slice),
    };
}

static struct kernel_run run_of_total(struct reader *reader, const struct total *total)
{
    const struct trace *trace = reader->side->trace;
    const struct detail *detail = &trace->details[total->detail];
    const struct origin origin = {
        .name = total->name,
        .hlo_op = detail_hlo_op(detail),
        .kernel_class = trace_total_class(trace, total),
    };
    return (struct kernel_run){
        .ns = max_i64(0, picoseconds_to_ns(total_own_ps(total))),
        .calls = total->count == UNKNOWN ? 1 : max_i64(0, total->count),
        .slice = NO_INDEX,
        .signature = find_signature(reader, &origin),
        .owner = NO_INDEX,
        .step = NO_INDEX,
    };
}

static bool is_in_whole(const struct side *side, uint32_t index)
{
    if (!side->only_totals) {
        return scope_in_whole(side->scope, side->trace->kernels.items[index]);
    }
    const struct total *total = &side->trace->totals[index];
    return trace_total_is_kernel(side->trace, total) &&
           (total->device == NO_INDEX || scope_has_device(side->scope, total->device));
}

void side_read(struct arena *arena, struct side *side, const struct scope *scope, enum side_extent extent)
{
    const struct trace *trace = scope->trace;
    struct arena *scratch = arena_create(arena);
    struct reader reader = {
        .arena = arena,
        .scratch = scratch,
        .side = side,
        .by_origin = {.arena = scratch},
        .first_of_name = {ARENA_ARRAY(scratch, uint32_t, strings_count(trace->strings)),
                          ARENA_ARRAY(scratch, uint32_t, strings_count(trace->strings))},
        .modules = ARENA_ARRAY(scratch, struct hlo_module *, trace->module_count),
        .parsed = ARENA_ARRAY(scratch, bool, trace->module_count),
    };
    *side = (struct side){.scope = scope, .trace = trace, .only_totals = !trace->kernels.count && trace->total_count};
    const size_t count = side->only_totals ? trace->total_count : trace->kernels.count;
    VECTOR(struct kernel_run) runs = {0};
    for (uint32_t i = 0; i < count; i++) {
        job_check_every(i);
        const bool shown = side->only_totals ? trace_total_is_kernel(trace, &trace->totals[i]) &&
                                                   scope_has_total(scope, &trace->totals[i])
                                             : scope_has(scope, trace->kernels.items[i]);
        const bool hidden = !shown && is_in_whole(side, i);
        side->narrowed = side->narrowed || hidden;
        if (shown || (hidden && extent == SIDE_WHOLE)) {
            struct kernel_run run = side->only_totals ? run_of_total(&reader, &trace->totals[i])
                                                      : run_of_slice(&reader, trace->kernels.items[i]);
            /* Totals come straight from a file, and their sum must still fit. */
            run.ns = min_i64(run.ns, LIMIT_SPAN_NS - side->ns);
            run.calls = min_i64(run.calls, LIMIT_SPAN_NS - side->calls);
            run.index = i;
            side->ns += run.ns;
            side->calls += run.calls;
            VECTOR_PUSH(arena, &runs, run);
        }
    }
    side->runs = runs.items;
    side->run_count = (uint32_t)runs.count;
    map_release(&reader.by_origin);
    make_signatures(&reader);
    arena_destroy(scratch);
}
