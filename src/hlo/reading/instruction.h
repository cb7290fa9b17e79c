/* The parts of one instruction of HLO text. Private to this folder. */
#ifndef KERNAV_HLO_READING_INSTRUCTION_H
#define KERNAV_HLO_READING_INSTRUCTION_H

#include "hlo/reading/encode.h"
#include "hlo/reading/scan.h"

/* Takes a shape off the text, and appends it as the field `number`. False when there is no whole one. */
bool encode_shape(struct buffer *out, uint32_t number, struct bytes *text);

/* Most results have the shape of one of the instructions before them. Start it zeroed. */
enum { KNOWN_SHAPE_COUNT = 64, LONGEST_KNOWN_SHAPE = 63 };

struct known_shapes {
    struct known_shape {
        uint8_t text_size;
        char text[LONGEST_KNOWN_SHAPE];
        uint8_t field_size;
        char field[LONGEST_KNOWN_SHAPE];
    } items[KNOWN_SHAPE_COUNT];
};

/* encode_shape for the result of an instruction. */
bool encode_result_shape(struct buffer *out, struct known_shapes *known, struct bytes *text);

/* Appends the fields of an instruction that its costs and its category depend on. Other attributes add nothing. */
void encode_attribute(struct buffer *out, struct attribute attribute);

/* Appends the fields of an OpMetadata, from `op_name="…" source_line=7` with or without its braces. */
void encode_metadata(struct buffer *out, struct bytes text);

#endif
