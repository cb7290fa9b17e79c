/* A parsed module, as the files of this folder see it. Only what links instructions is decoded;
 * the rest is read from `message` when it is asked for. */
#ifndef KERNAV_HLO_MODULE_H
#define KERNAV_HLO_MODULE_H

#include "base/map.h"
#include "base/memo.h"
#include "base/strings.h"
#include "base/vector.h"
#include "hlo/hlo.h"
#include "hlo/opcodes.h"
#include "hlo/repeated.h"
#include "hlo/schema.h"

struct hlo_instruction {
    struct bytes message;
    struct bytes shape;
    const char *name;
    const char *opcode_name;
    enum opcode opcode;
    uint32_t first_link; /* its operands, then the computations that it calls */
    uint32_t operand_count;
    uint32_t called_count;
    double result_bytes;
    double flops; /* a loop's body counts once */
};

/* Its instructions are consecutive. */
struct hlo_computation {
    struct bytes name;
    uint64_t id;
    uint32_t first;
    uint32_t count;
    uint32_t root; /* or NO_INDEX */
    double flops;
};

typedef VECTOR(struct bytes) bytes_vector;

struct hlo_module {
    struct bytes entry_name;
    struct bytes assignment;
    bytes_vector stated_plans;
    bool is_from_text;
    VECTOR(struct hlo_instruction) instructions;
    VECTOR(struct hlo_computation) computations;
    index_vector links;         /* NO_INDEX for an id that the module lacks */
    struct map instruction_ids; /* empty where ids count the instructions from 1 */
    struct memo_table *lookups;
    bytes_vector files;
    bytes_vector locations;
    bytes_vector frames;
    uint32_t *user_frames; /* for each frame, the number of the innermost in the user's code from there on; or 0 */
    bytes_vector payloads;
};

/* NULL when there is none. */
static inline const struct hlo_instruction *hlo_operand(const struct hlo_module *module,
                                                        const struct hlo_instruction *instruction, uint32_t index)
{
    const uint32_t link =
        index < instruction->operand_count ? module->links.items[instruction->first_link + index] : NO_INDEX;
    return link == NO_INDEX ? NULL : &module->instructions.items[link];
}

static inline const struct hlo_computation *hlo_called(const struct hlo_module *module,
                                                       const struct hlo_instruction *instruction, uint32_t index)
{
    const uint32_t link = index < instruction->called_count
                              ? module->links.items[instruction->first_link + instruction->operand_count + index]
                              : NO_INDEX;
    return link == NO_INDEX ? NULL : &module->computations.items[link];
}

/* Empty when there is no such operand. */
static inline struct bytes hlo_operand_shape(const struct hlo_module *module, const struct hlo_instruction *instruction,
                                             uint32_t index)
{
    const struct hlo_instruction *operand = hlo_operand(module, instruction, index);
    return operand ? operand->shape : BYTES("");
}

/* The same for an operand that must be an array. Only a tuple has a long shape, which many may share. */
static inline struct bytes hlo_operand_array(const struct hlo_module *module, const struct hlo_instruction *instruction,
                                             uint32_t index)
{
    enum { LONGEST_ARRAY_SHAPE = 1024 };
    const struct bytes shape = hlo_operand_shape(module, instruction, index);
    return shape.size <= LONGEST_ARRAY_SHAPE ? shape : BYTES("");
}

/* For "%.*s". No real name is anywhere near this long. */
static inline int printable_size(struct bytes text)
{
    return (int)min_size(text.size, 1 << 16);
}

/* NO_INDEX when there is none. */
uint32_t hlo_index_of_id(const struct hlo_module *module, uint64_t id);

const struct hlo_instruction *hlo_find_named(const struct hlo_module *module, struct bytes name);

/* describe.c. Both texts come from an instruction's metadata. */
const char *hlo_framework_op(struct arena *arena, struct bytes metadata);
const char *hlo_source(struct arena *arena, const struct hlo_module *module, struct bytes metadata);
void hlo_find_user_frames(struct arena *arena, struct hlo_module *module);

/* Of one run; NAN for a loop, whose trip count is not known. */
double hlo_flops_of_run(const struct hlo_instruction *instruction);

/* memory_plan.c. Hardware has a handful of memory spaces, and each costs a pass over the assignment. */
enum { HLO_MOST_SPACES = 64 };
const char *hlo_space_name(struct arena *arena, int64_t space, bool on_tpu);

/* text.c and replica_groups.c */
void hlo_write_text(struct buffer *text, const struct hlo_module *module, const struct hlo_instruction *instruction);
/* ", key=value" for each but the metadata, the backend's configuration and the computations that it calls. */
void hlo_write_attributes(struct buffer *text, const struct hlo_instruction *instruction);
void hlo_write_replica_groups(struct buffer *text, struct bytes instruction);

/* flops.c: sets the FLOPs of every instruction and computation. */
void hlo_count_flops(struct arena *arena, struct hlo_module *module);
struct bytes hlo_backend_config(const struct hlo_module *module, const struct hlo_instruction *instruction);

/* arithmetic.c: what the largest product in an instruction multiplies in. */
enum arithmetic hlo_arithmetic(struct arena *arena, const struct hlo_module *module,
                               const struct hlo_instruction *instruction);

/* convolution.c. The shapes are those of the forward convolution. */
double hlo_convolution_flops(const struct hlo_instruction *instruction, struct bytes input, struct bytes kernel,
                             struct bytes output);

/* traffic.c */
double hlo_bytes_accessed(struct arena *scratch, const struct hlo_module *module,
                          const struct hlo_instruction *instruction);

#endif
