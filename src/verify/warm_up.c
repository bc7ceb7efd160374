#include "verify/warm_up.h"

#include "base/human.h"
#include "platform/system.h"
#include "util/file.h"
#include "util/log.h"
#include "verify/diagnosis.h"

#include <stdlib.h>
#include <string.h>

/* The record holds the size that the cache had. A new driver starts its cache afresh. */
static const char *record_path(struct pool *pool, const struct warm_up_job *job)
{
    const struct stack *stack = &verify_target_computer(job->target)->stack;
    struct strings facts = {0};
    STRINGS_ADD(
        pool, &facts, job->cache.folder, job->machine->driver, job->gpu->capability, stack->build,
        job->target->tensorflow, stack->python, stack->cuda, stack->cudnn,
        text_format(pool, "%u %llu", stack->keras, (unsigned long long)job->cache.limit_bytes));
    const char *key = text_join(pool, facts, "\n");
    struct digest digest = sha256_of(key, strlen(key));
    return text_format(pool, "%s/warm-ups/%s", job->home, digest.hex);
}

bool warm_up_is_due(const struct warm_up_job *job)
{
    SCOPED_POOL(scratch);
    if (!job->cache.folder)
        return false;
    const char *record = file_try_read_text(scratch, record_path(scratch, job));
    return !record || ptx_cache_size(&job->cache) < strtoull(record, NULL, 10);
}

static bool record(const struct warm_up_job *job, uint64_t cache_bytes, struct error *err)
{
    SCOPED_POOL(scratch);
    const char *path = record_path(scratch, job);
    if (!fs_make_folders(path_parent(scratch, path), err))
        return false;
    return file_replace(path, text_format(scratch, "%llu\n", (unsigned long long)cache_bytes), err);
}

/* A step that the environment's Keras cannot build says nothing of the card. */
static bool has_failed(const struct worker *worker)
{
    return !worker->answer.passed && !text_equal(worker->answer.call, "keras");
}

/* Stops at the first kernel that fails, since CUDA may be of no use after that. */
static bool run_steps(struct worker *worker, size_t *passed, struct error *err)
{
    struct strings steps = worker->steps;
    for (size_t i = 0; i < steps.count && !has_failed(worker); i++) {
        log_info("Warm-up step %zu of %zu: %s", i + 1, steps.count, steps.items[i]);
        worker->probe->step = steps.items[i];
        if (!worker_ask(worker, steps.items[i], err))
            return false;
        if (worker->answer.passed)
            ++*passed;
        else if (!has_failed(worker))
            log_warning("That step could not run, so its kernels will be compiled later: %s",
                        worker->answer.text);
    }
    return true;
}

static bool report_failure(struct pool *pool, const struct warm_up_job *job,
                           const struct worker *worker, struct report *report, struct error *err)
{
    struct failure failure = {
        .machine = job->machine, .target = job->target, .gpu = job->gpu, .worker = worker};
    struct finding finding;
    if (!diagnosis_of_failure(pool, &failure, &finding, err))
        return false;
    const char *step = worker->probe->step;
    finding.evidence = text_format(pool, "GPU %td, warm-up step \"%s\": %s",
                                   job->gpu - job->machine->gpus.items, step, finding.evidence);
    LIST_ADD(pool, &report->findings, finding);
    LIST_ADD(pool, &report->warm_ups,
             {.gpu = job->gpu,
              .status = CHECK_FAILED,
              .detail = text_format(pool, "failed in \"%s\"", step)});
    return true;
}

static void warn_of_size(const struct ptx_cache *cache, uint64_t bytes)
{
    if (cache->problem)
        return;
    if (bytes == 0)
        log_warning("The driver has kept nothing in %s. If that disk is full, set CUDA_CACHE_PATH "
                    "to a folder on another.",
                    cache->folder);
    else if (bytes > cache->limit_bytes - cache->limit_bytes / 10)
        log_warning("The driver's cache in %s is nearly full, so it may drop kernels and compile "
                    "them again. Delete that folder and install again, or raise "
                    "CUDA_CACHE_MAXSIZE, up to 4294967296.",
                    cache->folder);
}

/* NVIDIA does not say when the driver writes its cache, so the child is left to end by itself. */
static bool await_exit(struct probe *probe, bool *is_clean, struct error *err)
{
    probe_request(probe, "");
    probe->step = "its exit";
    if (!probe_finish(probe, err))
        return false;
    *is_clean = probe->state == PROBE_DIED && probe->process->code == 0;
    if (!*is_clean)
        log_warning("The warm-up %s, so the driver may not have kept every kernel.",
                    probe_describe_end(probe->pool, probe));
    return true;
}

bool warm_up_run(struct pool *pool, const struct warm_up_job *job, struct report *report,
                 struct error *err)
{
    log_info("Warming up %s: the driver compiles TensorFlow's kernels for it, once. After Ctrl-C, "
             "install again to go on.",
             job->gpu->name);
    uint64_t started_ms = system_milliseconds();
    size_t passed = 0;
    struct worker *worker = worker_start_warm_up(pool, job->target, job->gpu, job->limit_s, err);
    if (!worker || !run_steps(worker, &passed, err))
        return false;
    if (has_failed(worker)) {
        process_stop(worker->probe->process);
        return report_failure(pool, job, worker, report, err);
    }
    bool is_clean;
    if (!await_exit(worker->probe, &is_clean, err))
        return false;

    uint64_t cache_bytes = ptx_cache_size(&job->cache);
    warn_of_size(&job->cache, cache_bytes);
    bool is_complete = is_clean && passed == worker->steps.count;
    const char *detail =
        text_format(pool, "%zu of %s in %s; the driver has %s in %s", passed,
                    human_count(pool, worker->steps.count, "step"),
                    human_duration(pool, (system_milliseconds() - started_ms) / 1000),
                    human_size(pool, cache_bytes), job->cache.folder);
    LIST_ADD(
        pool, &report->warm_ups,
        {.gpu = job->gpu, .status = is_complete ? CHECK_PASSED : CHECK_SKIPPED, .detail = detail});
    return is_complete ? record(job, cache_bytes, err) : true;
}
