#include "verify/memory_watch.h"

#include "util/workqueue.h"

enum { MIN_STEP_MIB = 2, DRIFT_MIB = 32 };

bool leak_is_steady(leak_samples samples)
{
    for (size_t i = 1; i < samples.count; i++)
        if (samples.items[i] < samples.items[i - 1] + MIN_STEP_MIB)
            return false;
    return samples.count > 2;
}

bool leak_repeats(leak_samples samples)
{
    if (samples.count <= LEAK_REPEATS || !leak_is_steady(samples))
        return false;
    uint64_t least = UINT64_MAX;
    uint64_t most = 0;
    for (size_t i = 1; i < samples.count; i++) {
        uint64_t step = samples.items[i] - samples.items[i - 1];
        least = step < least ? step : least;
        most = step > most ? step : most;
    }
    return most <= 2 * least;
}

bool leak_is_large(leak_samples samples)
{
    return leak_total(samples) > DRIFT_MIB;
}

uint64_t leak_total(leak_samples samples)
{
    if (samples.count == 0 || samples.items[samples.count - 1] < samples.items[0])
        return 0;
    return samples.items[samples.count - 1] - samples.items[0];
}

enum { SETTLE_READINGS = 30, SETTLE_PAUSE_MS = 100, READINGS_AT_REST = 3 };

bool memory_watch_start(struct usage_reader *reader, const struct gpu *gpu,
                        struct memory_watch *watch, struct error *err)
{
    *watch = (struct memory_watch){.reader = reader, .gpu = gpu};
    if (!gpu)
        return true;
    if (!usage_read_gpu(reader, gpu->uuid, &watch->before, err))
        return false;
    watch->is_current = watch->before.known;
    if (!watch->before.known &&
        !usage_query_cuda(reader->pool, gpu->selector, reader->limit_s, &watch->before, err))
        return false;
    watch->latest = watch->before;
    return true;
}

bool memory_watch_read(struct memory_watch *watch, unsigned long worker, struct error *err)
{
    /* Asking CUDA takes memory itself, and may shut a worker out, so it is not asked again. */
    if (!watch->before.known || watch->before.is_from_cuda)
        return true;
    struct gpu_usage usage;
    if (!usage_read_gpu(watch->reader, watch->gpu->uuid, &usage, err))
        return false;
    watch->is_current = usage.known;
    if (usage.known)
        watch->latest = usage;
    const struct holder *holder = worker ? usage_find(&usage, worker) : NULL;
    watch->lists_workers |= holder && holder->size_known;
    return true;
}

static uint64_t unlisted_mib(const struct gpu_usage *usage)
{
    return usage->used_mib - usage_held_by_others(usage, 0);
}

bool memory_watch_settle(struct memory_watch *watch, struct error *err)
{
    uint64_t with_workers_mib = watch->latest.used_mib;
    for (int i = 0, at_rest = 0; i < SETTLE_READINGS && at_rest < READINGS_AT_REST; i++) {
        uint64_t earlier_mib = watch->latest.used_mib;
        if (i > 0 && !cancel_sleep(SETTLE_PAUSE_MS, err))
            return false;
        if (!memory_watch_read(watch, 0, err))
            return false;
        uint64_t used[] = {watch->before.used_mib, watch->latest.used_mib};
        if (!watch->is_current ||
            !leak_is_large((leak_samples){.items = used, .count = COUNT_OF(used)}))
            break;
        /* If it has not fallen at all, the driver may not have begun. */
        bool has_fallen = watch->latest.used_mib < with_workers_mib;
        at_rest = has_fallen && watch->latest.used_mib == earlier_mib ? at_rest + 1 : 0;
    }
    return true;
}

void memory_watch_sample(const struct memory_watch *watch, unsigned long worker,
                         leak_samples *samples)
{
    const struct holder *holder = worker ? usage_find(&watch->latest, worker) : NULL;
    if (watch->is_current)
        LIST_ADD(watch->reader->pool, samples,
                 holder && holder->size_known ? holder->memory_mib : unlisted_mib(&watch->latest));
}

bool memory_watch_is_alone(const struct memory_watch *watch, const struct system_facts *system)
{
    return watch->lists_workers && !system->container && !system->wsl &&
           usage_is_idle(&watch->before);
}
