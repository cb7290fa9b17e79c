/* What the names of modules, scopes and kernels tell about the parts of a model. */
#ifndef KERNAV_NAMES_MODEL_PARTS_H
#define KERNAV_NAMES_MODEL_PARTS_H

#include "base/numbers.h"
#include "names/names.h"

enum model_part {
    MODEL_OTHER,
    MODEL_ATTENTION, /* with its projections and rotary embedding */
    MODEL_MLP,
    MODEL_MOE, /* with routing and dispatch */
    MODEL_NORM,
    MODEL_EMBEDDING,
    MODEL_HEAD, /* with sampling and loss */
    MODEL_COMMUNICATION,
    MODEL_OPTIMIZER,
    MODEL_PART_COUNT,
};

/* "attention", "mlp", … as filters and reports spell it. */
const char *model_part_name(enum model_part part);

enum module_form {
    MODULE_PLAIN,
    MODULE_BLOCK,     /* named as the repeated blocks of a model are */
    MODULE_CONTAINER, /* it only holds or wraps others, and is never a layer */
};

struct scope_meaning {
    enum model_part part; /* MODEL_OTHER when the name does not tell */
    enum module_form form;
    bool holds_model; /* a whole model, or its stack */
    uint32_t layer;   /* the number in "layers.3" or "block_3"; else NO_INDEX */
};

/* "Qwen2MLP" of the module "Qwen2MLP_3". A name that does not end in a number is returned whole. */
struct bytes names_module_class(struct bytes module);

/* "layers" of the scope "layers_3". A name that does not end in the number of a layer is returned whole. */
struct bytes names_layer_stem(struct bytes scope);

/* "Batch" of the range "Batch 16". A name that does not end in the number of a loop's round is returned whole. */
struct bytes names_round_stem(struct bytes range);

struct scope_meaning names_module_meaning(struct bytes module);

/* Of a range that the program named, or of a path such as "jit(f)/layers_3/mlp/dot_general". */
struct scope_meaning names_scope_meaning(struct bytes scope);

/* Returns the part of the model for something in the scope `inner`, when that scope is nested in `outer`. */
enum model_part model_part_within(enum model_part outer, const struct scope_meaning *inner);

/* What a kernel does in a pass over a model. */
enum kernel_role {
    ROLE_PLAIN,
    ROLE_PRODUCT,
    ROLE_CONVOLUTION,
    ROLE_FINISHES_PRODUCT,
    ROLE_ATTENTION,
    ROLE_SOFTMAX,
    ROLE_NORM,
    ROLE_MEAN, /* this and the next make up an eager norm */
    ROLE_RSQRT,
    ROLE_ACTIVATION,
    ROLE_EXPERT,
    ROLE_TOP_K, /* routing inside a layer, and sampling after the last */
    ROLE_LOOKUP,
    ROLE_SAMPLING,
    ROLE_LOSS,
    ROLE_MANY_TENSORS, /* an optimizer in training; a server copies its inputs that way */
    ROLE_OPTIMIZER,
    ROLE_COLLECTIVE,
};

/* Of a demangled kernel name or of an op, with the class that it was given. */
enum kernel_role names_kernel_role(const char *name, enum kernel_class kernel_class);

/* Whether a kernel, an op or a path of scopes computes gradients. */
bool names_is_backward(const char *name);

/* Whether it is the op in which PyTorch's autograd engine runs one backward function. */
bool names_is_autograd_op(const char *name);

/* That op, or the backward function itself: "AddmmBackward0". */
bool names_is_backward_function(struct bytes name);

/* The argument that a backward op shares with its forward op. */
#define NAMES_SEQUENCE_KEY "Sequence number"

#endif
