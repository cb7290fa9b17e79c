#include "names/model_parts.h"

#include "base/ascii.h"
#include "base/tokens.h"
#include "names/parts.h"
#include "names/traits.h"
#include "names/words.h"

const char *model_part_name(enum model_part part)
{
    static const char *const names[MODEL_PART_COUNT] = {
        [MODEL_OTHER] = "other",
        [MODEL_ATTENTION] = "attention",
        [MODEL_MLP] = "mlp",
        [MODEL_MOE] = "moe",
        [MODEL_NORM] = "norm",
        [MODEL_EMBEDDING] = "embedding",
        [MODEL_HEAD] = "head",
        [MODEL_COMMUNICATION] = "communication",
        [MODEL_OPTIMIZER] = "optimizer",
    };
    return names[part];
}

/* The first match wins. A family's name leads the names of all its modules, as in Qwen3MoeAttention, so "moe" is late.
 */
static const struct word_rule part_rules[] = {
    {MODEL_NORM, PATTERNS("norm$", "*layernorm", "*rmsnorm", "*batchnorm", "*groupnorm", "normalization", "ln$")},
    {MODEL_ATTENTION, PATTERNS("*attention", "attn", "mha$", "mla$", "qkv", "rotary", "rope$", "deltanet")},
    {MODEL_OPTIMIZER, PATTERNS("optimizer", "applygradients", "applyupdates", "adam$", "adamw$", "clipgrad")},
    {MODEL_HEAD, PATTERNS("head$", "heads$", "logits", "sampler$", "sample$", "sampling$", "loss$", "crossentropy",
                          "pooler$", "classifier$", "unembed")},
    {MODEL_EMBEDDING, PATTERNS("embed", "wte$", "wpe$")},
    {MODEL_MOE, PATTERNS("expert", "router$", "routing$", "moeblock$", "moelayer$")},
    {MODEL_MLP, PATTERNS("mlp$", "ffn$", "feedforward", "layerff$", "swiglu$")},
    {MODEL_MOE, PATTERNS("moe$")},
};

static struct bytes without_digits_at_end(struct bytes text)
{
    while (text.size && ascii_is_digit(text.data[text.size - 1])) {
        text.size--;
    }
    return text;
}

struct bytes names_module_class(struct bytes module)
{
    struct bytes stem = without_digits_at_end(module);
    return stem.size < module.size && stem.size > 1 && bytes_take_suffix(&stem, "_") ? stem : module;
}

static bool ends_with_any(const struct words *words, const char *const *endings)
{
    for (; *endings; endings++) {
        if (bytes_ends_with((struct bytes){words->letters, words->size}, *endings)) {
            return true;
        }
    }
    return false;
}

static struct scope_meaning meaning_of_words(const struct words *words)
{
    struct scope_meaning meaning = {.layer = NO_INDEX};
    if (ends_with_any(words, ANY_OF("model", "causallm", "maskedlm", "generation", "transformer", "decoder", "encoder",
                                    "stack", "layers", "blocks", "classification"))) {
        meaning.holds_model = true;
        meaning.form = MODULE_CONTAINER;
    } else if (words_have_any(words, PATTERNS("sequential$", "modulelist$", "moduledict$", "graphmodule$", "wrapper$",
                                              "stage$", "dataparallel$", "optimizedmodule$", "layerlist$"))) {
        meaning.form = MODULE_CONTAINER;
    } else if (ends_with_any(words, ANY_OF("decoderlayer", "encoderlayer", "transformerlayer", "transformerblock",
                                           "decoderblock", "encoderblock", "residualattentionblock"))) {
        meaning.form = MODULE_BLOCK;
    } else {
        /* Transformer Engine's LayerNormLinear and LayerNormMLP only begin with a norm, whose rule is the first. */
        const size_t skipped = ends_with_any(words, ANY_OF("linear", "mlp", "dense", "densegeneral"));
        meaning.part =
            (enum model_part)words_classify(words, part_rules + skipped, COUNT_OF(part_rules) - skipped, MODEL_OTHER);
        const bool is_block = !meaning.part && ends_with_any(words, ANY_OF("layer", "block", "bottleneck"));
        meaning.form = is_block ? MODULE_BLOCK : MODULE_PLAIN;
    }
    return meaning;
}

struct scope_meaning names_module_meaning(struct bytes module)
{
    struct words words;
    words_read(&words, names_module_class(module));
    struct scope_meaning meaning = meaning_of_words(&words);
    /* BERT and its kin have no module for the MLP, but one for each of its halves. */
    if (!meaning.part && ends_with_any(&words, ANY_OF("intermediate", "output"))) {
        meaning.part = MODEL_MLP;
    }
    return meaning;
}

enum model_part model_part_within(enum model_part outer, const struct scope_meaning *inner)
{
    const bool holds_layers = inner->holds_model || inner->form == MODULE_BLOCK || inner->layer != NO_INDEX;
    switch (inner->part) {
    case MODEL_OTHER:
        /* The function that computes the loss, or takes the optimizer's step, often calls the whole model. */
        return holds_layers && (outer == MODEL_HEAD || outer == MODEL_OPTIMIZER) ? MODEL_OTHER : outer;
    case MODEL_MLP:
    case MODEL_EMBEDDING:
    case MODEL_HEAD:
        return outer == MODEL_ATTENTION || outer == MODEL_MOE || outer == MODEL_EMBEDDING ? outer : inner->part;
    default:
        return inner->part;
    }
}

static uint32_t layer_number(struct bytes digits)
{
    enum { MOST_DIGITS = 4 };
    int64_t number;
    const bool is_number =
        digits.size <= MOST_DIGITS && !without_digits_at_end(digits).size && parse_i64(digits, &number);
    return is_number ? (uint32_t)number : NO_INDEX;
}

static bool names_layers(const struct words *words)
{
    return strcmp(words->letters, "h") == 0 || ends_with_any(words, ANY_OF("layer", "layers", "block", "blocks"));
}

/* These words tell only directly inside a layer. */
static enum model_part part_of_projection(const struct words *words)
{
    const struct bytes word = {words->letters, words->size};
    return bytes_is_any(word, ANY_OF("query", "key", "value", "qproj", "kproj", "vproj", "oproj", "outproj"))
               ? MODEL_ATTENTION
           : bytes_is_any(word, ANY_OF("up", "down", "upproj", "downproj", "gateproj", "gateupproj", "fc",
                                       "intermediate", "output"))
               ? MODEL_MLP
               : MODEL_OTHER;
}

/* Takes one name off a path. What stands in square brackets are a primitive's parameters. */
static struct bytes take_component(struct bytes *path)
{
    size_t size = 0;
    while (size < path->size && !strchr("/.[,'", path->data[size])) {
        size++;
    }
    const struct bytes component = {path->data, size};
    const bool has_parameters = size < path->size && path->data[size] == '[';
    *path = bytes_after(*path, size + 1);
    if (has_parameters && !(path->size && ascii_is_digit(path->data[0]))) {
        bytes_take_until(path, '/');
    }
    return component;
}

struct scope_meaning names_scope_meaning(struct bytes scope)
{
    struct scope_meaning whole = {.layer = NO_INDEX};
    bool number_follows = false;
    while (scope.size > 0) {
        struct bytes component = take_component(&scope);
        const bool is_function = bytes_find(component, "(") != NULL;
        while (component.size && strchr(")]: ", component.data[component.size - 1])) {
            component.size--;
        }
        const struct bytes stem = without_digits_at_end(component);
        struct words words;
        words_read(&words, stem);
        struct scope_meaning meaning = meaning_of_words(&words);
        const bool is_stack = !meaning.part && names_layers(&words);
        if (is_stack || (number_follows && !stem.size)) {
            meaning.layer = layer_number(bytes_after(component, stem.size));
        }
        if (is_function && words_have(&words, "loss$")) { /* jvp(loss_fn) is the whole forward pass */
            meaning.part = MODEL_OTHER;
        }
        if (whole.layer != NO_INDEX && !whole.part && !meaning.part) {
            meaning.part = part_of_projection(&words);
        }
        number_follows = is_stack && meaning.layer == NO_INDEX;
        whole.part = model_part_within(whole.part, &meaning);
        whole.holds_model |= meaning.holds_model;
        whole.layer = whole.layer == NO_INDEX ? meaning.layer : whole.layer;
    }
    return whole;
}

struct bytes names_layer_stem(struct bytes scope)
{
    struct bytes stem = without_digits_at_end(scope);
    if (stem.size == scope.size || names_scope_meaning(scope).layer == NO_INDEX) {
        return scope;
    }
    stem.size -= stem.size > 0 && strchr("_.-/ ", stem.data[stem.size - 1]);
    return stem;
}

struct bytes names_round_stem(struct bytes range)
{
    struct bytes stem = without_digits_at_end(range);
    if (stem.size == range.size) {
        return range;
    }
    while (stem.size > 0 && strchr("_.-/ #:=", stem.data[stem.size - 1])) {
        stem.size--;
    }
    struct words words;
    words_read(&words, stem);
    return ends_with_any(&words, ANY_OF("step", "batch", "iter", "iteration", "epoch", "request", "token", "frame",
                                        "chunk", "round"))
               ? stem
               : range;
}

static const struct word_rule role_rules[] = {
    {ROLE_EXPERT, PATTERNS("moe$", "*fusedmoe", "fmoe$", "expert", "routing", "topksoftmax", "topkgating",
                           "groupedtopk", "matmulogs", "finalizematmulscatter", "groupedgemm", "groupedmm$", "gmm$",
                           "raggeddot", "getdispatchlayout", "expandinputrows")},
    {ROLE_LOSS, PATTERNS("nllloss", "classnll", "crossentropy", "xentropy", "loss$")},
    {ROLE_SAMPLING, PATTERNS("argmax", "sampling", "multinomial", "gumbel")},
    {ROLE_TOP_K, PATTERNS("topk")},
    {ROLE_LOOKUP, PATTERNS("embedding", "indexselect", "vectorizedgather", "getrows")},
    {ROLE_RSQRT, PATTERNS("rsqrt")},
    {ROLE_ACTIVATION, PATTERNS("gelu", "silu", "relu", "swiglu", "geglu", "actandmul", "*gatedact", "clampmin")},
    {ROLE_MEAN, PATTERNS("mean$")},
};

/* Inductor names a kernel after its neighbours in the graph too, so only words for what it can do itself count. */
static enum kernel_role role_of_generated(struct bytes fused_ops, enum kernel_class kernel_class)
{
    struct words words;
    words_read(&words, fused_ops);
    if (kernel_class == CLASS_REDUCE && words_have(&words, "rsqrt")) {
        return ROLE_NORM;
    }
    const struct word_rule rules[] = {
        {ROLE_LOSS, PATTERNS("nllloss")},
        {ROLE_SAMPLING, PATTERNS("argmax")},
        {ROLE_ACTIVATION, PATTERNS("gelu", "silu", "relu")},
        {ROLE_LOOKUP, PATTERNS("embedding$")},
    };
    return (enum kernel_role)words_classify(&words, rules, COUNT_OF(rules),
                                            kernel_class == CLASS_SOFTMAX ? ROLE_SOFTMAX : ROLE_PLAIN);
}

/* Of a path of scopes, only the primitive and the op around it say what a kernel does, and a function around them does
 * not. Any other name is returned whole. */
static const char *innermost_scopes(const char *name)
{
    const char *last = strrchr(name, '/');
    const char *before = last ? memrchr(name, '/', (size_t)(last - name)) : NULL;
    const char *start = before ? before : name;
    return !last ? name : memchr(start, '(', (size_t)(last - start)) ? last : start;
}

enum kernel_role names_kernel_role(const char *name, enum kernel_class kernel_class)
{
    name = innermost_scopes(name);
    const struct name_parts parts = name_parts_of(name);
    struct words words;
    /* PyTorch's generic kernels say in their template arguments what they do. */
    const bool is_generic = strchr(name, '/') || kernel_class == CLASS_ELEMENTWISE || kernel_class == CLASS_REDUCE ||
                            kernel_class == CLASS_OPTIMIZER || name_is_launcher(&parts);
    words_read(&words, is_generic ? (struct bytes){name, strlen(name) - (strchr(name, '/') ? 0 : parts.parameters.size)}
                                  : parts.qualified);
    if (kernel_class == CLASS_COLLECTIVE || words_have(&words, "asynccollective")) {
        return ROLE_COLLECTIVE;
    }
    switch (kernel_class) {
    case CLASS_ATTENTION:
        return ROLE_ATTENTION;
    case CLASS_NORM:
        return ROLE_NORM;
    case CLASS_CONV:
        return ROLE_CONVOLUTION;
    case CLASS_OPTIMIZER:
        return words_have_any(&words,
                              PATTERNS("adam", "sgd$", "lamb$", "adagrad", "rmsprop", "applygradient", "applymomentum"))
                   ? ROLE_OPTIMIZER
                   : ROLE_MANY_TENSORS;
    default:
        break;
    }
    if (names_fused_ops(name).size && kernel_class != CLASS_GEMM) {
        return role_of_generated(names_fused_ops(name), kernel_class);
    }
    const enum kernel_role role =
        (enum kernel_role)words_classify(&words, role_rules, COUNT_OF(role_rules), ROLE_PLAIN);
    if (kernel_class == CLASS_GEMM) {
        return role == ROLE_EXPERT ? role : ROLE_PRODUCT;
    }
    if (role == ROLE_LOOKUP && words_have_any(&words, PATTERNS("rotary", "rope$"))) {
        return ROLE_PLAIN;
    }
    return role != ROLE_PLAIN                           ? role
           : kernel_class == CLASS_SOFTMAX              ? ROLE_SOFTMAX
           : names_helper_role(name) == HELPER_FINISHES ? ROLE_FINISHES_PRODUCT
                                                        : ROLE_PLAIN;
}

bool names_is_backward(const char *name)
{
    struct words words;
    words_read(&words, name_parts_of(name).qualified);
    return strstr(name, "transpose(jvp(") ||
           words_have_any(&words, PATTERNS("backward", "bwd$", "bprop", "dkv$", "dkdv$", "dq$", "dotdoo$", "cutlassb$",
                                           "dgrad", "wgrad"));
}

bool names_is_autograd_op(const char *name)
{
    return bytes_starts_with(bytes_of(name), "autograd::engine::evaluate_function");
}

bool names_is_backward_function(struct bytes name)
{
    return bytes_ends_with(without_digits_at_end(name), "Backward");
}
