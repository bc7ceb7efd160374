#include "base/pool.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

/* Each entry is its own allocation, so that sanitizers see every bound. */
struct pool_entry {
    struct pool_entry *older;
    void (*release)(void *);
    void *resource;
    max_align_t memory[];
};

void pool_out_of_memory(void)
{
    fputs("envfix: out of memory\n", stderr);
    _Exit(EXIT_FAILURE);
}

void *pool_alloc(struct pool *pool, size_t count, size_t size)
{
    if (size != 0 && count > (SIZE_MAX - sizeof(struct pool_entry)) / size)
        pool_out_of_memory();
    struct pool_entry *entry = calloc(1, sizeof *entry + count * size);
    if (!entry)
        pool_out_of_memory();
    entry->older = pool->newest;
    pool->newest = entry;
    return entry->memory;
}

void pool_defer(struct pool *pool, void (*release)(void *), void *resource)
{
    pool_alloc(pool, 0, 0);
    pool->newest->release = release;
    pool->newest->resource = resource;
}

void pool_release(void *pool)
{
    struct pool *self = pool;
    while (self->newest) {
        struct pool_entry *entry = self->newest;
        self->newest = entry->older;
        if (entry->release)
            entry->release(entry->resource);
        free(entry);
    }
}
