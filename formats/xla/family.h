/* The formats that XLA and XProf write. */
#ifndef KERNAV_FORMATS_XLA_FAMILY_H
#define KERNAV_FORMATS_XLA_FAMILY_H

#include "formats/format.h"

/* hlo_proto.c. Adds a program that did not run, and warns of what its text has lost. `file` may be NULL. */
uint32_t xla_add_program(struct builder *builder, string_id program, struct bytes proto, const char *file);

/* Does what xla_add_program does, except for adding the module. Returns the program's name. */
string_id xla_note_program(struct builder *builder, struct bytes proto, const char *file);

/* NO_INDEX when the proto is cut or damaged. */
uint32_t xla_add_proto(struct builder *builder, struct arena *scratch, struct source *source);

/* hlo_dump.c */
bool xla_is_dump_directory(struct arena *scratch, const char *path);
bool xla_is_dump_file(const char *name);
void xla_read_dump_directory(const struct reading *reading);

/* Reads a buffer assignment with the other files of its program. False when the input is no such file of a dump. */
bool xla_read_dumped_assignment(const struct reading *reading);

bool xla_is_plane_name(struct bytes name);

/* Sets `message` to as much of a protobuf file's first field as `head` holds. Returns false unless that field is a
 * message with the number 1. */
bool xla_first_message(struct bytes head, struct bytes *message);

#endif
