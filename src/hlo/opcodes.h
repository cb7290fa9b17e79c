/* HLO opcodes, by the rule that gives their category and cost. */
#ifndef KERNAV_HLO_OPCODES_H
#define KERNAV_HLO_OPCODES_H

#include "base/bytes.h"

enum opcode {
    OPCODE_OTHER, /* there is no rule for its FLOPs */
    /* These five are no real ops. */
    OPCODE_PARAMETER,
    OPCODE_CONSTANT,
    OPCODE_TUPLE,
    OPCODE_TUPLE_ELEMENT,
    OPCODE_BITCAST,
    OPCODE_ELEMENTWISE,
    OPCODE_TRANSCENDENTAL,
    OPCODE_FORMATTING,
    OPCODE_MOVEMENT,
    OPCODE_SLICING, /* reads only as much as it gives */
    OPCODE_UPDATE_SLICE,
    OPCODE_DOT,
    OPCODE_CONVOLUTION,
    OPCODE_REDUCE,
    OPCODE_REDUCE_WINDOW,
    OPCODE_SCATTER,
    OPCODE_ALL_REDUCE,
    OPCODE_FUSION,
    OPCODE_CALL,
    OPCODE_WHILE,
    OPCODE_CUSTOM_CALL,
};

enum opcode opcode_of(struct bytes name);

static inline bool opcode_is_real(enum opcode opcode)
{
    return opcode < OPCODE_PARAMETER || opcode > OPCODE_BITCAST;
}

/* The custom calls that have FLOPs are products too. */
static inline bool opcode_may_multiply(enum opcode opcode)
{
    return opcode == OPCODE_DOT || opcode == OPCODE_CONVOLUTION || opcode == OPCODE_CUSTOM_CALL;
}

#endif
