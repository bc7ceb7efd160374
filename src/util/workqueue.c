#include "util/workqueue.h"

#include "platform/system.h"
#include "platform/thread.h"

enum { SLEEP_STEP_MS = 20 };

struct queued_task {
    workqueue_task *task;
    void *argument;
};

struct workqueue {
    struct monitor *monitor; /* guards all that follows */
    struct pool task_memory;
    LIST(struct queued_task) tasks;
    size_t started;
    size_t finished;
    bool is_stopping;
    bool is_uninterruptible;
    struct workqueue *depends_on; /* or NULL */
    atomic_bool failed;
    struct error failure;
    LIST(struct thread *) threads;
};

static _Thread_local const struct workqueue *current_queue;

static void run_tasks(void *argument)
{
    struct workqueue *queue = argument;
    current_queue = queue;
    monitor_enter(queue->monitor);
    while (!queue->is_stopping) {
        if (queue->started == queue->tasks.count) {
            monitor_wait(queue->monitor);
            continue;
        }
        struct queued_task next = queue->tasks.items[queue->started++];
        monitor_leave(queue->monitor);
        struct error err;
        bool succeeded = queue->is_uninterruptible || cancel_check(&err);
        if (succeeded)
            succeeded = next.task(next.argument, &err);
        monitor_enter(queue->monitor);
        if (!succeeded && !atomic_exchange(&queue->failed, true))
            queue->failure = err;
        queue->finished++;
        monitor_wake_all(queue->monitor);
    }
    monitor_leave(queue->monitor);
}

static void stop_threads(void *resource)
{
    struct workqueue *queue = resource;
    monitor_enter(queue->monitor);
    queue->is_stopping = true;
    queue->failed = true;
    monitor_wake_all(queue->monitor);
    monitor_leave(queue->monitor);
    EACH (thread, queue->threads)
        thread_join(*thread);
    pool_release(&queue->task_memory);
}

struct workqueue *workqueue_start(struct pool *pool, unsigned threads)
{
    struct workqueue *queue = POOL_NEW(pool, struct workqueue);
    queue->monitor = monitor_create(pool);
    for (unsigned i = 0; i < threads; i++)
        LIST_ADD(pool, &queue->threads, thread_start(pool, run_tasks, queue));
    pool_defer(pool, stop_threads, queue);
    return queue;
}

struct workqueue *workqueue_start_uninterruptible(struct pool *pool, unsigned threads)
{
    struct workqueue *queue = workqueue_start(pool, threads);
    queue->is_uninterruptible = true;
    return queue;
}

void workqueue_depend_on(struct workqueue *queue, struct workqueue *other)
{
    queue->depends_on = other;
}

static bool dependency_failed(const struct workqueue *queue)
{
    return queue->depends_on && queue->depends_on->failed;
}

void workqueue_submit(struct workqueue *queue, workqueue_task *task, void *argument)
{
    monitor_enter(queue->monitor);
    LIST_ADD(&queue->task_memory, &queue->tasks, {task, argument});
    monitor_wake_all(queue->monitor);
    monitor_leave(queue->monitor);
}

bool workqueue_wait(struct workqueue *queue, struct error *err)
{
    monitor_enter(queue->monitor);
    while (queue->finished < queue->tasks.count)
        monitor_wait(queue->monitor);
    bool failed = queue->failed;
    if (failed)
        *err = queue->failure;
    monitor_leave(queue->monitor);
    return dependency_failed(queue) ? workqueue_wait(queue->depends_on, err) : !failed;
}

bool cancel_check(struct error *err)
{
    if (!system_interrupted() &&
        !(current_queue && (current_queue->failed || dependency_failed(current_queue))))
        return true;
    error_set(err, ERROR_CANCELLED, "interrupted");
    return error_hint(err, "Run the same command again to carry on.");
}

bool cancel_sleep(uint64_t milliseconds, struct error *err)
{
    uint64_t end = system_milliseconds() + milliseconds;
    while (cancel_check(err)) {
        if (system_milliseconds() >= end)
            return true;
        thread_sleep(SLEEP_STEP_MS);
    }
    return false;
}
