/* The shapes of HLO values, read straight from their messages. Sizes are NAN where they are unknown. */
#ifndef KERNAV_HLO_SHAPE_H
#define KERNAV_HLO_SHAPE_H

#include "base/vector.h"

enum { SHAPE_MOST_DIMENSIONS = 32, SHAPE_DEEPEST_TUPLE = 32, SHAPE_TUPLE_TYPE = 13 };

/* The number of an element type such as "bf16"; 0 for one that is not known. */
uint32_t shape_type_named(struct bytes name);

bool shape_is_tuple(struct bytes shape);

/* Empty when there is no such member. */
struct bytes shape_member(struct bytes shape, int64_t index);

/* The first member of a tuple; anything else as it is. */
struct bytes shape_first_array(struct bytes shape);

/* Negative when the shape has no such dimension. */
int64_t shape_dimension(struct bytes shape, int64_t index);

/* "bf16"; empty for a tuple or an unknown type. */
struct bytes shape_element_type(struct bytes shape);

/* 0 for a tuple. */
uint32_t shape_element_bits(struct bytes shape);

/* Summed over the arrays of a tuple. Bytes leave out padding. */
double shape_elements(struct bytes shape);
double shape_bytes(struct bytes shape);

bool shape_is_tiled(struct bytes shape);

/* "f32[256,512]{1,0:T(8,128)S(1)}" */
void shape_write(struct buffer *text, struct bytes shape);

/* The values of a repeated integer field, with commas between. */
void hlo_write_integers(struct buffer *text, struct bytes message, uint32_t number);

#endif
