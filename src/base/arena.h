/* An arena owns memory and other resources, and releases them all at once.
 *
 * Allocation never returns NULL: it fails the job. Several threads may use an arena at once, except
 * while one of them clears or destroys it. */
#ifndef KERNAV_BASE_ARENA_H
#define KERNAV_BASE_ARENA_H

#include "base/budget.h"
#include "base/bytes.h"

struct arena;

/* NULL when there is no memory at all, so it needs no job. The budget must outlive the arena. */
struct arena *arena_create_root(struct budget *budget);

/* A child goes with its parent unless it is destroyed first. */
struct arena *arena_create(struct arena *parent);

/* Runs the deferred calls (the latest first), destroys the children and frees the memory. Takes NULL. */
void arena_destroy(struct arena *arena);

/* The same, but the arena stays, empty. */
void arena_clear(struct arena *arena);

/* Runs `work` and then destroys the arena, even if the work fails. The arena's threads and deferred calls may therefore
 * use what is on the caller's stack. */
void arena_destroy_after(struct arena *arena, void (*work)(void *context), void *context);

/* Makes `arena` a child of `parent`, or of none. */
void arena_move(struct arena *arena, struct arena *parent);

/* For counting memory that a library allocates by itself. */
struct budget *arena_budget(const struct arena *arena);

/* Calls `release` when the arena is destroyed, or at once when this call itself fails. */
typedef void arena_cleanup(void *resource);
void arena_defer(struct arena *arena, arena_cleanup *release, void *resource);

/* Zeroed memory that lasts as long as the arena. */
void *arena_allocate(struct arena *arena, size_t count, size_t size);
#define ARENA_NEW(arena, type) ((type *)arena_allocate(arena, 1, sizeof(type)))
#define ARENA_ARRAY(arena, type, count) ((type *)arena_allocate(arena, count, sizeof(type)))

/* A block that can change size or be released early. Start from NULL; new bytes are not zeroed. */
void *arena_resize(struct arena *arena, void *block, size_t count, size_t size);
void arena_release(struct arena *arena, void *block);

/* NUL-terminated copies. */
char *arena_copy(struct arena *arena, struct bytes bytes);
char *arena_format(struct arena *arena, const char *format, ...) PRINTF_LIKE(2, 3);

#endif
