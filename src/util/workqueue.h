/* A few threads that work through a queue of tasks. The first failure stops the rest. */
#pragma once

#include "base/error.h"

struct workqueue;

typedef bool workqueue_task(void *argument, struct error *err);

/* Releasing the pool cancels unfinished tasks and waits for the threads, so allocate what the
 * tasks use before the queue, or in a pool that lives longer. */
struct workqueue *workqueue_start(struct pool *pool, unsigned threads);

/* Likewise, but it runs its tasks even after Ctrl-C, since somebody waits for each of them. */
struct workqueue *workqueue_start_uninterruptible(struct pool *pool, unsigned threads);

/* Has `queue`'s tasks cancelled as soon as one of `other`'s fails, and workqueue_wait report that
 * failure. Call it before submitting. `other` must be the one that is released later. */
void workqueue_depend_on(struct workqueue *queue, struct workqueue *other);

/* Tasks start in the order of their submission. Any thread may submit. */
void workqueue_submit(struct workqueue *queue, workqueue_task *task, void *argument);

/* Waits for every submitted task, and reports the first that failed. */
bool workqueue_wait(struct workqueue *queue, struct error *err);

/* Call this often in long work. It fails after Ctrl-C, or once this thread's queue has failed. */
bool cancel_check(struct error *err);

/* Sleeps, unless the work is cancelled first. */
bool cancel_sleep(uint64_t milliseconds, struct error *err);
