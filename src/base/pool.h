/* Pools own memory and other resources, and give them all back at once.
 *
 * One rule covers the whole program: a function that takes a pool returns things that the pool
 * owns, and borrows everything else. So an early return never leaks. A pool serves one thread at
 * a time. Running out of memory ends the process. */
#pragma once

#include <stddef.h>

struct pool {
    struct pool_entry *newest;
};

/* Declares a pool that is released when the enclosing block ends. */
#define SCOPED_POOL(name) __attribute__((cleanup(pool_release))) struct pool name[1] = {{NULL}}

#define POOL_NEW(pool, type) ((type *)pool_alloc(pool, 1, sizeof(type)))

/* Zeroed memory for `count` items. */
__attribute__((returns_nonnull)) void *pool_alloc(struct pool *pool, size_t count, size_t size);

/* Has `release(resource)` called when the pool is released. */
void pool_defer(struct pool *pool, void (*release)(void *), void *resource);

/* Releases everything, newest first, and leaves the pool empty and usable. */
void pool_release(void *pool);

__attribute__((noreturn)) void pool_out_of_memory(void);
