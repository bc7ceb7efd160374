#include "util/workqueue.h"

#include "platform/system.h"
#include "platform/thread.h"

#include <stdatomic.h>

enum { SLEEP_STEP_MS = 20 };

struct assignment {
    crew_task *task;
    void *argument;
};

struct crew {
    struct monitor *monitor; /* guards all that follows */
    struct pool queue_memory;
    LIST(struct assignment) queue;
    size_t started;
    size_t finished;
    bool dismissed;
    bool is_steadfast;
    struct crew *depends_on; /* or NULL */
    atomic_bool failed;
    struct error failure;
    LIST(struct thread *) threads;
};

static _Thread_local const struct crew *own_crew;

static void work(void *argument)
{
    struct crew *crew = argument;
    own_crew = crew;
    monitor_enter(crew->monitor);
    while (!crew->dismissed) {
        if (crew->started == crew->queue.count) {
            monitor_wait(crew->monitor);
            continue;
        }
        struct assignment next = crew->queue.items[crew->started++];
        monitor_leave(crew->monitor);
        struct error err;
        bool succeeded =
            (crew->is_steadfast || crew_may_continue(&err)) && next.task(next.argument, &err);
        monitor_enter(crew->monitor);
        if (!succeeded && !atomic_exchange(&crew->failed, true))
            crew->failure = err;
        crew->finished++;
        monitor_wake_all(crew->monitor);
    }
    monitor_leave(crew->monitor);
}

static void dismiss(void *resource)
{
    struct crew *crew = resource;
    monitor_enter(crew->monitor);
    crew->dismissed = true;
    crew->failed = true;
    monitor_wake_all(crew->monitor);
    monitor_leave(crew->monitor);
    EACH (thread, crew->threads)
        thread_join(*thread);
    pool_release(&crew->queue_memory);
}

struct crew *crew_start(struct pool *pool, unsigned threads)
{
    struct crew *crew = POOL_NEW(pool, struct crew);
    crew->monitor = monitor_create(pool);
    for (unsigned i = 0; i < threads; i++)
        LIST_ADD(pool, &crew->threads, thread_start(pool, work, crew));
    pool_defer(pool, dismiss, crew);
    return crew;
}

struct crew *crew_start_steadfast(struct pool *pool, unsigned threads)
{
    struct crew *crew = crew_start(pool, threads);
    crew->is_steadfast = true;
    return crew;
}

void crew_depend_on(struct crew *crew, struct crew *other)
{
    crew->depends_on = other;
}

static bool dependency_failed(const struct crew *crew)
{
    return crew->depends_on && crew->depends_on->failed;
}

void crew_submit(struct crew *crew, crew_task *task, void *argument)
{
    monitor_enter(crew->monitor);
    LIST_ADD(&crew->queue_memory, &crew->queue, {task, argument});
    monitor_wake_all(crew->monitor);
    monitor_leave(crew->monitor);
}

bool crew_wait(struct crew *crew, struct error *err)
{
    monitor_enter(crew->monitor);
    while (crew->finished < crew->queue.count)
        monitor_wait(crew->monitor);
    bool failed = crew->failed;
    if (failed)
        *err = crew->failure;
    monitor_leave(crew->monitor);
    return dependency_failed(crew) ? crew_wait(crew->depends_on, err) : !failed;
}

bool crew_may_continue(struct error *err)
{
    if (!system_interrupted() && !(own_crew && (own_crew->failed || dependency_failed(own_crew))))
        return true;
    error_set(err, ERROR_CANCELLED, "interrupted");
    return error_hint(err, "Run the same command again to carry on.");
}

bool crew_sleep(uint64_t milliseconds, struct error *err)
{
    uint64_t end = system_milliseconds() + milliseconds;
    while (crew_may_continue(err)) {
        if (system_milliseconds() >= end)
            return true;
        thread_sleep(SLEEP_STEP_MS);
    }
    return false;
}
