#include "verify/run_set.h"

#include "host/layout.h"
#include "verify/diagnosis.h"

#include <string.h>

/* Functions here return false only for an error of envfix's own. A failed check sets `halted`. */
struct trial {
    struct pool *pool;
    const struct trial_plan *plan;
    struct report *report;
    struct memory_watch *watch;
    struct check *checks; /* of the present round, by run */
    bool halted;

    struct worker *worker;   /* the latest */
    struct worker *idle;     /* the one before, while it sits there */
    creep_samples leftovers; /* memory that no process holds, after each round's first has gone */
    bool has_reported_leak;
};

static unsigned long worker_id(const struct trial *trial)
{
    return trial->worker->probe->process->id;
}

static void add_finding(struct trial *trial, struct finding finding)
{
    LIST_ADD(trial->pool, &trial->report->findings, finding);
}

static void skip_the_rest(struct trial *trial, const char *reason)
{
    EACH (check, trial->report->checks)
        if (!check->detail)
            check->detail = reason;
    trial->halted = true;
}

static void rule_out_the_rest(struct trial *trial, const char *reason)
{
    EACH (check, trial->report->checks)
        check->does_not_apply |= !check->detail;
    skip_the_rest(trial, reason);
}

static bool fail(struct trial *trial, enum run run, struct finding finding)
{
    const struct gpu *gpu = trial->plan->gpu;
    trial->checks[run].status = CHECK_FAILED;
    trial->checks[run].detail = finding.evidence;
    if (gpu)
        finding.evidence =
            text_format(trial->pool, "GPU %td, %s check, run \"%s\": %s",
                        gpu - trial->report->machine->gpus.items,
                        report_level_id(trial->plan->level), report_run_id(run), finding.evidence);
    /* The second level usually fails for the reason that the first has given. */
    const struct finding *last =
        trial->report->findings.count
            ? &trial->report->findings.items[trial->report->findings.count - 1]
            : NULL;
    bool native_failed = false;
    EACH (check, trial->report->checks)
        native_failed |= check->gpu == gpu && check->level != trial->plan->level &&
                         check->status == CHECK_FAILED;
    if (!native_failed || !last || last->cause != finding.cause)
        add_finding(trial, finding);
    skip_the_rest(trial, "an earlier run failed");
    return true;
}

/* The driver takes a moment to clear up after a process, and the next one needs the room. */
static bool stop_workers(struct trial *trial, struct error *err)
{
    if (!trial->worker)
        return true;
    worker_stop(trial->worker);
    if (trial->idle)
        worker_stop(trial->idle);
    trial->worker = trial->idle = NULL;
    return memory_watch_settle(trial->watch, err);
}

/* The worker that was there goes idle. */
static bool start_worker(struct trial *trial, struct error *err)
{
    const struct trial_plan *plan = trial->plan;
    trial->idle = trial->worker;
    trial->worker =
        worker_start(trial->pool, plan->subject, plan->level, plan->gpu, plan->limit_s, err);
    return trial->worker != NULL;
}

/* Taking the whole card could starve whoever else is on it. */
static bool must_restrain(const struct trial *trial)
{
    return trial->plan->gpu && trial->worker->takes_all_memory &&
           !usage_is_idle(&trial->watch->before);
}

static bool train(struct trial *trial, bool with_growth, struct error *err)
{
    const char *request = with_growth || must_restrain(trial) ? "GPU growth" : "GPU";
    request = trial->plan->subject->uses_directml ? "DML" : request;
    return !trial->worker->answer.passed ||
           worker_ask(trial->worker, trial->plan->gpu ? request : "CPU", err);
}

/* Meets the same situation with growth on. The present worker then has the answer. */
static bool retry_with_growth(struct trial *trial, enum run run, struct error *err)
{
    if (!stop_workers(trial, err))
        return false;
    for (int processes = run == RUN_ALONGSIDE ? 2 : 1; processes > 0; processes--)
        if (!start_worker(trial, err) || !train(trial, true, err))
            return false;
    return (run != RUN_AGAIN || train(trial, true, err)) &&
           memory_watch_read(trial->watch, worker_id(trial), err);
}

/* Whether a second process failed only because the card is too small for two. */
static bool has_room_for_one(const struct trial *trial, enum cause cause)
{
    const struct gpu_usage *before = &trial->watch->before;
    const struct check *idle = &trial->checks[RUN_RESTART];
    if (!idle->held_known)
        return cause == CAUSE_GPU_MEMORY;
    uint64_t free_mib = before->total_mib - before->used_mib;
    /* At its peak, a process takes more than it holds when idle. */
    if (cause == CAUSE_GPU_MEMORY)
        return free_mib < 2 * idle->held_mib + STARVED_MIB;
    return cause == CAUSE_UNDETERMINED && !trial->worker->takes_all_memory &&
           free_mib < 2 * idle->held_mib;
}

static void note_room_for_one(struct trial *trial)
{
    struct check *check = &trial->checks[RUN_ALONGSIDE];
    struct finding finding = diagnosis_room_for_one(
        trial->pool, (size_t)(trial->plan->gpu - trial->report->machine->gpus.items));
    check->does_not_apply = true;
    check->detail = "the card has room for one process";
    EACH (earlier, trial->report->findings)
        if (text_equal(earlier->evidence, finding.evidence))
            return;
    add_finding(trial, finding);
}

static bool diagnose(struct trial *trial, enum run run, struct error *err)
{
    const struct trial_plan *plan = trial->plan;
    struct failure failure = {trial->report->machine, plan->subject, plan->gpu, trial->worker,
                              trial->watch->latest};
    /* Our own idle worker is no process for the user to end, so only earlier holders are named. */
    failure.usage.holders = trial->watch->before.holders;
    struct finding finding = diagnosis_of_failure(trial->pool, &failure);
    /* Without a reading of the card, nothing says that cuDNN's internal error is about memory. */
    bool may_be_memory = finding.cause == CAUSE_GPU_MEMORY ||
                         (finding.cause == CAUSE_UNDETERMINED && !trial->watch->is_current);
    bool growth_may_help =
        plan->gpu && may_be_memory && trial->worker->takes_all_memory && !must_restrain(trial);
    if (growth_may_help && !retry_with_growth(trial, run, err))
        return false;
    const struct check *idle = run == RUN_ALONGSIDE ? &trial->checks[RUN_RESTART] : NULL;
    if (growth_may_help && trial->worker->answer.passed)
        return fail(trial, run, diagnosis_mended_by_growth(trial->pool, finding.evidence, idle));
    if (run != RUN_ALONGSIDE || !has_room_for_one(trial, finding.cause))
        return fail(trial, run, finding);
    note_room_for_one(trial);
    return true;
}

/* Trains once in the present worker, and records how that went. */
static bool attempt(struct trial *trial, enum run run, struct error *err)
{
    const struct memory_watch *watch = trial->watch;
    const struct gpu *gpu = trial->plan->gpu;
    const struct answer *answer = &trial->worker->answer;
    struct check *check = &trial->checks[run];
    if (!train(trial, false, err) || !memory_watch_read(trial->watch, worker_id(trial), err))
        return false;
    check->libraries = trial->worker->libraries;
    if (!answer->passed)
        return diagnose(trial, run, err);
    if (gpu && gpu->uuid && answer->uuid) {
        if (!text_ends_with(gpu->uuid, answer->uuid))
            return fail(trial, run, diagnosis_other_card(trial->pool, gpu, answer->uuid));
        check->uuid = gpu->uuid;
    }
    check->status = CHECK_PASSED;
    check->detail = answer->text;
    check->held_known = watch->is_current && watch->latest.used_mib >= watch->before.used_mib;
    check->held_mib = check->held_known ? watch->latest.used_mib - watch->before.used_mib : 0;
    return true;
}

static void report_leak(struct trial *trial, enum run run, bool is_certain, const char *evidence)
{
    if (is_certain)
        fail(trial, run, diagnosis_leak(evidence, true));
    else if (!trial->has_reported_leak)
        add_finding(trial, diagnosis_leak(evidence, false));
    trial->has_reported_leak = true;
}

/* Fails the first run, if the stack does not fit the card. */
static void judge_fit(struct trial *trial, const char *cudnn_version)
{
    const struct trial_plan *plan = trial->plan;
    if (!plan->gpu)
        return;
    struct stack_fit fit =
        stack_fit_judge(trial->pool, plan->matrix, plan->subject, cudnn_version, plan->gpu);
    if (fit.fit == FIT_TOO_OLD || fit.fit == FIT_TOO_NEW)
        fail(trial, RUN_FIRST, diagnosis_of_misfit(trial->pool, plan->subject, fit));
}

/* What can be told before anything is computed. */
static void judge_start(struct trial *trial)
{
    const struct trial_plan *plan = trial->plan;
    const struct worker *worker = trial->worker;
    const struct answer *answer = &worker->answer;
    struct finding finding;
    if (worker->version)
        trial->report->versions[plan->level] = worker->version;
    trial->checks[RUN_FIRST].libraries = worker->libraries;
    if (text_equal(answer->call, "find") && !plan->needs_tensorflow) {
        rule_out_the_rest(trial, answer->text);
    } else if (!plan->gpu && text_equal(answer->call, "import") &&
               strstr(answer->text, layout()->driver)) {
        skip_the_rest(trial, "this TensorFlow cannot be imported without a driver");
    } else if (plan->level == LEVEL_NATIVE && answer->passed) {
        if (diagnosis_refuses_cudnn(trial->pool, plan->subject, worker->version, &finding))
            fail(trial, RUN_FIRST, finding);
        else if (!plan->gpu)
            skip_the_rest(trial, text_format(trial->pool, "no GPU; cuDNN %s and cuBLAS load",
                                             worker->version));
        else
            judge_fit(trial, worker->version);
    }
}

static bool run_first(struct trial *trial, struct error *err)
{
    if (!start_worker(trial, err))
        return false;
    judge_start(trial);
    return trial->halted || attempt(trial, RUN_FIRST, err);
}

static bool run_again(struct trial *trial, struct error *err)
{
    creep_samples held = {0};
    memory_watch_sample(trial->watch, worker_id(trial), &held);
    /* TensorFlow's allocator may well grow once more. Our own code frees all that it takes. */
    bool has_grown = false;
    int repeats = trial->plan->rounds > 1 ? CREEP_REPEATS : 1;
    for (int i = 0; i < repeats && !trial->halted; i++) {
        if (!attempt(trial, RUN_AGAIN, err))
            return false;
        memory_watch_sample(trial->watch, worker_id(trial), &held);
        has_grown = trial->plan->level == LEVEL_NATIVE && creep_is_large(held);
        repeats = has_grown ? CREEP_REPEATS : repeats;
    }
    if (!trial->halted && (has_grown || creep_is_steady(held)))
        report_leak(trial, RUN_AGAIN, trial->watch->lists_workers && creep_repeats(held),
                    text_format(trial->pool, "memory use crept up by %llu MiB within one process",
                                (unsigned long long)creep_total(held)));
    if (!trial->plan->gpu)
        skip_the_rest(trial, "no GPU");
    return true;
}

/* Memory that has not come back may be a neighbour's. A leak shows again with each process. */
static bool look_for_leak(struct trial *trial, struct error *err)
{
    creep_samples left = {0};
    memory_watch_sample(trial->watch, 0, &left);
    bool is_alone = memory_watch_is_alone(trial->watch, &trial->report->machine->system);
    for (int i = 0; is_alone && i < CREEP_REPEATS; i++) {
        if (!start_worker(trial, err) || !train(trial, true, err) ||
            !memory_watch_read(trial->watch, worker_id(trial), err) || !stop_workers(trial, err))
            return false;
        memory_watch_sample(trial->watch, 0, &left);
    }
    bool repeats = creep_repeats(left);
    const char *evidence =
        repeats ? text_format(trial->pool, "each of %d processes left about %llu MiB behind",
                              CREEP_REPEATS, (unsigned long long)creep_total(left) / CREEP_REPEATS)
                : text_format(trial->pool, "%llu MiB more were in use after the process had ended",
                              (unsigned long long)creep_total(trial->leftovers));
    report_leak(trial, RUN_RESTART, repeats, evidence);
    return true;
}

static bool run_restart(struct trial *trial, struct error *err)
{
    if (!stop_workers(trial, err))
        return false;
    memory_watch_sample(trial->watch, 0, &trial->leftovers);
    bool is_suspect = creep_is_large(trial->leftovers) || creep_is_steady(trial->leftovers);
    if (is_suspect && !look_for_leak(trial, err))
        return false;
    /* What has been reported is not held against the next round. */
    if (is_suspect) {
        trial->leftovers.count = 0;
        memory_watch_sample(trial->watch, 0, &trial->leftovers);
    }
    return trial->halted || (start_worker(trial, err) && attempt(trial, RUN_RESTART, err));
}

static bool run_alongside(struct trial *trial, struct error *err)
{
    struct check *check = &trial->checks[RUN_ALONGSIDE];
    const char *risk = NULL;
    if (trial->plan->gpu->compute_mode == COMPUTE_EXCLUSIVE) {
        check->does_not_apply = true;
        check->detail = "the card takes one process at a time";
    } else if (must_restrain(trial)) {
        check->detail = "it would take all the memory of a card that may be in use";
        risk = "memory growth is off, so a first process takes the whole card and a second may "
               "fail. That was not tried, and the other runs had growth on, since the card may be "
               "in use";
    } else if (!start_worker(trial, err) || !attempt(trial, RUN_ALONGSIDE, err)) {
        return false;
    } else if (check->status == CHECK_PASSED && trial->worker->takes_all_memory) {
        risk = "memory growth is off, so a first process takes the whole card and leaves a second "
               "room for only the smallest model";
    }
    if (risk && check->round == 1)
        add_finding(trial, diagnosis_growth_off(risk));
    return true;
}

/* What can be told from the environment's files. */
static void judge_files(struct trial *trial)
{
    const struct trial_plan *plan = trial->plan;
    bool is_native = plan->level == LEVEL_NATIVE;
    if (plan->skip_because)
        skip_the_rest(trial, plan->skip_because);
    else if (is_native && plan->subject->uses_directml)
        rule_out_the_rest(trial, "DirectML uses no cuDNN");
    else
        judge_fit(trial, plan->cudnn_version);
    if (!trial->halted && is_native && plan->subject->missing)
        fail(trial, RUN_FIRST, diagnosis_missing_library(trial->pool, plan->subject));
}

bool trial_run(struct pool *pool, const struct trial_plan *plan, struct report *report,
               struct error *err)
{
    static bool (*const runs[RUN_COUNT])(struct trial *, struct error *) = {
        run_first, run_again, run_restart, run_alongside};
    size_t first = report->checks.count;
    for (unsigned round = 1; round <= plan->rounds; round++)
        for (enum run run = 0; run < RUN_COUNT; run++)
            LIST_ADD(pool, &report->checks,
                     {plan->level, run, round, plan->gpu, .status = CHECK_SKIPPED});

    struct trial trial = {pool, plan, report, plan->watch, &report->checks.items[first]};
    judge_files(&trial);
    memory_watch_sample(trial.watch, 0, &trial.leftovers);

    for (unsigned round = 0; round < plan->rounds && !trial.halted; round++) {
        for (enum run run = 0; run < RUN_COUNT && !trial.halted; run++)
            if (!runs[run](&trial, err))
                return false;
        if (!stop_workers(&trial, err))
            return false;
        trial.checks += RUN_COUNT;
    }
    return true;
}
