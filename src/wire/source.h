/* The bytes of a file, a pipe or memory, with gzip, zstd and UTF-16 undone. Inputs are only read.
 * A source belongs to its arena, which closes it. System errors fail the job. */
#ifndef KERNAV_WIRE_SOURCE_H
#define KERNAV_WIRE_SOURCE_H

#include "base/arena.h"

#include <stdint.h>

struct source;

enum { SOURCE_HEAD_BYTES = 256 * 1024 };

/* "-" is standard input. Reading reports the job's progress.
 * From then on the file is an input, which no output may replace: see wire/inputs.h. */
struct source *source_open(struct arena *arena, const char *path);

/* The same for a search, which only finds out what a file is. That does not make it an input. */
struct source *source_peek(struct arena *arena, const char *path);

/* Borrows the bytes. */
struct source *source_from_memory(struct arena *arena, struct bytes bytes);

/* A path that leads to the file, also for standard input. NULL for memory. */
const char *source_path(const struct source *source);

/* The first SOURCE_HEAD_BYTES, or all when there are fewer. Call it before reading; it consumes nothing. */
struct bytes source_head(struct source *source);

/* Takes `size` bytes off the head, as if the data began after them. Call it before reading. */
void source_drop_start(struct source *source, size_t size);

/* Reads on from the last read. Less than `size` means the end. */
size_t source_read(struct source *source, void *into, size_t size);

/* Unpacks what a reader left unread, as only the end of a compressed stream shows whether it is sound. */
void source_finish(struct source *source);

/* After the end: why the data stopped early (a cut or damaged compressed stream), or NULL. */
const char *source_damage(const struct source *source);

/* Random access, in place of source_read. A pipe or a compressed input is first copied to an
 * unlinked temporary file. source_read_at returns less than `size` only at the end.
 * After a call of source_size, any thread may call both. */
int64_t source_size(struct source *source);
size_t source_read_at(struct source *source, int64_t offset, void *into, size_t size);

/* Whether random access needs no copy. */
bool source_is_seekable(const struct source *source);

/* Makes source_read start over. The first call must come before any read, and may copy as above. */
void source_rewind(struct source *source);

/* All that is left, with a NUL after it. For formats that are small by nature. */
struct bytes source_read_all(struct source *source, struct arena *arena);

#endif
