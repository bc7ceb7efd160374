/* A few threads that work through a queue of tasks. The first failure stops the rest. */
#pragma once

#include "base/error.h"

struct crew;

typedef bool crew_task(void *argument, struct error *err);

/* Releasing the pool cancels unfinished tasks and waits for the threads, so allocate what the
 * tasks use before the crew, or in a pool that lives longer. */
struct crew *crew_start(struct pool *pool, unsigned threads);

/* Likewise, but it runs its tasks even after Ctrl-C, since somebody waits for each of them. */
struct crew *crew_start_steadfast(struct pool *pool, unsigned threads);

/* Has `crew`'s tasks cancelled as soon as one of `other`'s fails, and crew_wait report that
 * failure. Call it before submitting. `other` must be the one that is released later. */
void crew_depend_on(struct crew *crew, struct crew *other);

/* Tasks start in the order of their submission. Any thread may submit. */
void crew_submit(struct crew *crew, crew_task *task, void *argument);

/* Waits for every submitted task, and reports the first that failed. */
bool crew_wait(struct crew *crew, struct error *err);

/* Long work asks this often. It fails after Ctrl-C, or once the calling thread's crew has. */
bool crew_may_continue(struct error *err);

/* Sleeps, unless the work is cancelled first. */
bool crew_sleep(uint64_t milliseconds, struct error *err);
