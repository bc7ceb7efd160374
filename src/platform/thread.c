/* POSIX threads. On Windows, they come from MinGW's winpthreads. */
#include "platform/thread.h"

#include "base/compiler.h"

#include <pthread.h>
#include <stdbool.h>
#include <unistd.h>

struct thread {
    pthread_t id;
    void (*function)(void *);
    void *argument;
};

struct monitor {
    pthread_mutex_t mutex;
    pthread_cond_t changed;
};

static void *run(void *argument)
{
    struct thread *thread = argument;
    thread->function(thread->argument);
    return NULL;
}

struct thread *thread_start(struct pool *pool, void (*function)(void *), void *argument)
{
    struct thread *thread = POOL_NEW(pool, struct thread);
    thread->function = function;
    thread->argument = argument;
    if (pthread_create(&thread->id, NULL, run, thread) != 0)
        pool_out_of_memory();
    return thread;
}

void thread_join(struct thread *thread)
{
    pthread_join(thread->id, NULL);
}

void thread_sleep(unsigned milliseconds)
{
    usleep(milliseconds * 1000);
}

void mutex_lock(struct mutex *mutex)
{
    while (atomic_exchange(&mutex->locked, true))
        usleep(PLATFORM_IS_WINDOWS ? 1000 : 50); /* Windows rounds down to milliseconds */
}

void mutex_unlock(struct mutex *mutex)
{
    atomic_store(&mutex->locked, false);
}

static void destroy_monitor(void *resource)
{
    struct monitor *monitor = resource;
    pthread_cond_destroy(&monitor->changed);
    pthread_mutex_destroy(&monitor->mutex);
}

struct monitor *monitor_create(struct pool *pool)
{
    struct monitor *monitor = POOL_NEW(pool, struct monitor);
    if (pthread_mutex_init(&monitor->mutex, NULL) || pthread_cond_init(&monitor->changed, NULL))
        pool_out_of_memory();
    pool_defer(pool, destroy_monitor, monitor);
    return monitor;
}

void monitor_enter(struct monitor *monitor)
{
    pthread_mutex_lock(&monitor->mutex);
}

void monitor_leave(struct monitor *monitor)
{
    pthread_mutex_unlock(&monitor->mutex);
}

void monitor_wait(struct monitor *monitor)
{
    pthread_cond_wait(&monitor->changed, &monitor->mutex);
}

void monitor_wake_all(struct monitor *monitor)
{
    pthread_cond_broadcast(&monitor->changed);
}
