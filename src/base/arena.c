#include "base/arena.h"

#include "base/job.h"
#include "base/numbers.h"

#include <pthread.h>
#include <stdalign.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

/* Under AddressSanitizer each allocation is a block of its own, so that overruns show. */
#if defined(__has_feature)
#if __has_feature(address_sanitizer)
#define SEPARATE_ALLOCATIONS 1
#endif
#elif defined(__SANITIZE_ADDRESS__)
#define SEPARATE_ALLOCATIONS 1
#endif
#ifndef SEPARATE_ALLOCATIONS
#define SEPARATE_ALLOCATIONS 0
#endif

enum { FIRST_CHUNK_BYTES = 4096, LARGEST_CHUNK_BYTES = 256 * 1024, LARGEST_SHARED_BYTES = 2048 };
#define LARGEST_BLOCK_BYTES ((size_t)1 << 46)

struct block {
    struct block *next;
    struct block **link; /* what points to this block */
    struct arena *owner;
    size_t size;
    alignas(max_align_t) char data[];
};

struct cleanup {
    struct cleanup *next;
    arena_cleanup *release;
    void *resource;
};

struct arena {
    struct budget *budget;
    struct arena *first_child;
    struct arena *next_sibling;
    struct arena **link;  /* what points to this arena in its parent */
    pthread_mutex_t lock; /* of the next five members, and of the links between the blocks */
    struct block *blocks;
    struct cleanup *cleanups;
    char *free_start;
    size_t free_size;
    size_t chunk_size;
    bool had_children; /* without, clearing it needs no lock */
};

/* Guards every arena's list of children. */
static pthread_mutex_t family_lock = PTHREAD_MUTEX_INITIALIZER;

static _Noreturn void fail_for_memory(void)
{
    job_fail(ERROR_MEMORY, "out of memory; open a part with --load-range FROM..TO");
}

struct arena *arena_create_root(struct budget *budget)
{
    struct arena *arena = calloc(1, sizeof(*arena));
    if (arena) {
        arena->budget = budget;
        pthread_mutex_init(&arena->lock, NULL);
        arena->chunk_size = FIRST_CHUNK_BYTES;
    }
    return arena;
}

void arena_move(struct arena *arena, struct arena *parent)
{
    pthread_mutex_lock(&family_lock);
    if (arena->link) {
        *arena->link = arena->next_sibling;
        if (arena->next_sibling) {
            arena->next_sibling->link = arena->link;
        }
    }
    arena->link = parent ? &parent->first_child : NULL;
    arena->next_sibling = parent ? parent->first_child : NULL;
    if (arena->next_sibling) {
        arena->next_sibling->link = &arena->next_sibling;
    }
    if (parent) {
        parent->first_child = arena;
        parent->had_children = true;
    }
    pthread_mutex_unlock(&family_lock);
}

struct arena *arena_create(struct arena *parent)
{
    struct arena *arena = arena_create_root(parent->budget);
    if (!arena) {
        fail_for_memory();
    }
    arena_move(arena, parent);
    return arena;
}

static struct arena *first_child_of(const struct arena *arena)
{
    pthread_mutex_lock(&family_lock);
    struct arena *child = arena->first_child;
    pthread_mutex_unlock(&family_lock);
    return child;
}

void arena_clear(struct arena *arena)
{
    /* Deferred calls go first: one may stop a thread that still works in a child. */
    for (; arena->cleanups; arena->cleanups = arena->cleanups->next) {
        arena->cleanups->release(arena->cleanups->resource);
    }
    for (struct arena *child; arena->had_children && (child = first_child_of(arena));) {
        arena_destroy(child);
    }
    while (arena->blocks) {
        arena_release(arena, arena->blocks->data);
    }
    arena->free_size = 0;
    arena->chunk_size = FIRST_CHUNK_BYTES;
}

void arena_destroy(struct arena *arena)
{
    if (arena) {
        arena_move(arena, NULL);
        arena_clear(arena);
        pthread_mutex_destroy(&arena->lock);
        free(arena);
    }
}

void arena_destroy_after(struct arena *arena, void (*work)(void *context), void *context)
{
    struct error error;
    const bool done = job_run(NULL, work, context, &error);
    arena_destroy(arena);
    if (!done) {
        job_fail_again(&error);
    }
}

static struct block *block_of(void *data)
{
    return (struct block *)(void *)((char *)data - offsetof(struct block, data));
}

static size_t total_size(size_t count, size_t size)
{
    size_t total;
    if (__builtin_mul_overflow(count, size, &total) || total > LARGEST_BLOCK_BYTES) {
        fail_for_memory();
    }
    return total;
}

static void link_block(struct block *block)
{
    struct arena *arena = block->owner;
    pthread_mutex_lock(&arena->lock);
    block->next = arena->blocks;
    block->link = &arena->blocks;
    arena->blocks = block;
    if (block->next) {
        block->next->link = &block->next;
    }
    pthread_mutex_unlock(&arena->lock);
}

static void unlink_block(const struct block *block)
{
    pthread_mutex_lock(&block->owner->lock);
    *block->link = block->next;
    if (block->next) {
        block->next->link = block->link;
    }
    pthread_mutex_unlock(&block->owner->lock);
}

static void *add_block(struct arena *arena, size_t size, bool zeroed)
{
    budget_take(arena->budget, sizeof(struct block) + size);
    struct block *block = zeroed ? calloc(1, sizeof(*block) + size) : malloc(sizeof(*block) + size);
    if (!block) {
        budget_return(arena->budget, sizeof(*block) + size);
        fail_for_memory();
    }
    block->owner = arena;
    block->size = size;
    link_block(block);
    return block->data;
}

void *arena_resize(struct arena *arena, void *block, size_t count, size_t size)
{
    const size_t wanted = total_size(count, size);
    if (!block) {
        return add_block(arena, wanted, false);
    }
    const size_t held = block_of(block)->size;
    const size_t added = wanted > held ? wanted - held : 0;
    budget_take(arena->budget, added);
    unlink_block(block_of(block));
    struct block *moved = realloc(block_of(block), sizeof(*moved) + wanted);
    if (!moved) {
        link_block(block_of(block));
        budget_return(arena->budget, added);
        fail_for_memory();
    }
    budget_return(arena->budget, held + added - wanted);
    moved->size = wanted;
    link_block(moved);
    return moved->data;
}

void arena_release(struct arena *arena, void *block)
{
    if (!block) {
        return;
    }
    struct block *header = block_of(block);
    unlink_block(header);
    budget_return(arena->budget, sizeof(*header) + header->size);
    free(header);
}

void *arena_allocate(struct arena *arena, size_t count, size_t size)
{
    const size_t wanted = total_size(count, size);
    if (SEPARATE_ALLOCATIONS || wanted > LARGEST_SHARED_BYTES) {
        return add_block(arena, wanted, true);
    }
    const size_t rounded = (max_size(wanted, 1) + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
    pthread_mutex_lock(&arena->lock);
    if (rounded > arena->free_size) {
        const size_t chunk_size = arena->chunk_size;
        pthread_mutex_unlock(&arena->lock);
        char *chunk = add_block(arena, chunk_size, true);
        pthread_mutex_lock(&arena->lock);
        arena->free_start = chunk;
        arena->free_size = chunk_size;
        arena->chunk_size = min_size(2 * chunk_size, LARGEST_CHUNK_BYTES);
    }
    void *memory = arena->free_start;
    arena->free_start += rounded;
    arena->free_size -= rounded;
    pthread_mutex_unlock(&arena->lock);
    return memory;
}

struct budget *arena_budget(const struct arena *arena)
{
    return arena->budget;
}

struct deferral {
    struct arena *arena;
    struct cleanup cleanup;
};

static void record_cleanup(void *context)
{
    const struct deferral *deferral = context;
    struct cleanup *cleanup = ARENA_NEW(deferral->arena, struct cleanup);
    *cleanup = deferral->cleanup;
    pthread_mutex_lock(&deferral->arena->lock);
    cleanup->next = deferral->arena->cleanups;
    deferral->arena->cleanups = cleanup;
    pthread_mutex_unlock(&deferral->arena->lock);
}

void arena_defer(struct arena *arena, arena_cleanup *release, void *resource)
{
    struct deferral deferral = {arena, {NULL, release, resource}};
    struct error error;
    if (!job_run(NULL, record_cleanup, &deferral, &error)) {
        release(resource);
        job_fail_again(&error);
    }
}

char *arena_copy(struct arena *arena, struct bytes bytes)
{
    char *copy = arena_allocate(arena, bytes.size + 1, 1);
    if (bytes.size) {
        memcpy(copy, bytes.data, bytes.size);
    }
    return copy;
}

char *arena_format(struct arena *arena, const char *format, ...)
{
    char usual[256];
    va_list arguments;
    va_start(arguments, format);
    const size_t size = (size_t)max_i64(vsnprintf(usual, sizeof(usual), format, arguments), 0);
    va_end(arguments);
    if (size < sizeof(usual)) {
        return arena_copy(arena, (struct bytes){usual, size});
    }
    char *text = arena_allocate(arena, size + 1, 1);
    va_start(arguments, format);
    vsnprintf(text, size + 1, format, arguments);
    va_end(arguments);
    return text;
}
