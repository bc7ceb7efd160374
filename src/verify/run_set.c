#include "verify/run_set.h"

#include "env/relay.h"
#include "host/layout.h"
#include "verify/diagnosis.h"

#include <string.h>

/* Functions here return false only for an error of envfix's own. A failed check sets `halted`. */
struct run_set {
    struct pool *pool;
    const struct run_set_plan *plan;
    struct report *report;
    struct memory_watch *watch;
    struct check *checks; /* of the present round, by run */
    bool halted;

    struct worker *worker;  /* the latest */
    struct worker *idle;    /* the one before, while it sits there */
    leak_samples leftovers; /* memory that no process holds, after each round's first has gone */
    bool has_reported_leak;
};

static unsigned long worker_id(const struct run_set *set)
{
    return set->worker->gpu_process_id;
}

static void add_warning(struct run_set *set, const char *cause, const char *fix,
                        const char *evidence)
{
    struct facts facts = verify_target_facts(set->pool, set->plan->target, set->plan->gpu);
    LIST_ADD(set->pool, &set->report->findings, finding_warning(cause, fix, evidence, facts));
}

static void skip_the_rest(struct run_set *set, const char *reason)
{
    EACH (check, set->report->checks)
        if (!check->detail)
            check->detail = reason;
    set->halted = true;
}

static void mark_rest_not_applicable(struct run_set *set, const char *reason)
{
    EACH (check, set->report->checks)
        check->does_not_apply |= !check->detail;
    skip_the_rest(set, reason);
}

static void record_failure(struct run_set *set, enum run run, struct finding finding)
{
    const struct gpu *gpu = set->plan->gpu;
    set->checks[run].status = CHECK_FAILED;
    set->checks[run].detail = finding.evidence;
    if (set->checks[run].failed_kernels)
        finding.evidence = text_format(set->pool, "%s kernels failed: %s",
                                       set->checks[run].failed_kernels, finding.evidence);
    if (gpu)
        finding.evidence = text_format(
            set->pool, "GPU %td, %s check, run \"%s\": %s", gpu - set->report->machine->gpus.items,
            report_level_ids[set->plan->level], report_run_ids[run], finding.evidence);
    /* The second level usually fails for the reason that the first has given. */
    finding_list *findings = &set->report->findings;
    const char *last_cause = findings->count ? findings->items[findings->count - 1].cause : NULL;
    bool native_failed = false;
    EACH (check, set->report->checks)
        native_failed |=
            check->gpu == gpu && check->level != set->plan->level && check->status == CHECK_FAILED;
    if (!native_failed || !text_equal(last_cause, finding.cause))
        LIST_ADD(set->pool, findings, finding);
    skip_the_rest(set, "an earlier run failed");
}

static void fail_run(struct run_set *set, enum run run, const char *cause, const char *fix,
                     const char *evidence)
{
    struct facts facts = verify_target_facts(set->pool, set->plan->target, set->plan->gpu);
    record_failure(set, run, finding_error(cause, fix, evidence, facts));
}

/* The driver takes a moment to clear up after a process, and the next one needs the room. */
static bool stop_workers(struct run_set *set, struct error *err)
{
    if (!set->worker)
        return true;
    process_stop(set->worker->probe->process);
    if (set->idle)
        process_stop(set->idle->probe->process);
    set->worker = set->idle = NULL;
    return memory_watch_settle(set->watch, err);
}

/* The earlier worker, if there is one, stays and becomes the idle one. */
static bool start_worker(struct run_set *set, struct error *err)
{
    const struct run_set_plan *plan = set->plan;
    set->idle = set->worker;
    set->worker = worker_start(set->pool, plan->target, plan->level, plan->gpu, plan->limit_s, err);
    return set->worker != NULL;
}

/* Taking the whole card could starve whoever else is on it. */
static bool must_force_growth(const struct run_set *set)
{
    return set->plan->gpu && set->worker->takes_all_memory && !usage_is_idle(&set->watch->before);
}

static bool train(struct run_set *set, bool with_growth, struct error *err)
{
    const char *request = with_growth || must_force_growth(set) ? "GPU growth" : "GPU";
    request = set->plan->target->uses_directml ? "DML" : request;
    if (!set->worker->answer.passed)
        return true;
    return worker_ask(set->worker, set->plan->gpu ? request : "CPU", err);
}

static bool train_in_new_worker(struct run_set *set, struct error *err)
{
    if (!start_worker(set, err))
        return false;
    return train(set, true, err);
}

/* Repeats the run with memory growth on. The present worker then has the answer. */
static bool retry_with_growth(struct run_set *set, enum run run, struct error *err)
{
    if (!stop_workers(set, err))
        return false;
    for (int processes = run == RUN_ALONGSIDE ? 2 : 1; processes > 0; processes--)
        if (!train_in_new_worker(set, err))
            return false;
    if (run == RUN_AGAIN && !train(set, true, err))
        return false;
    return memory_watch_read(set->watch, worker_id(set), err);
}

/* Whether a second process failed only because the card is too small for two. */
static bool has_room_for_one(const struct run_set *set, const char *cause)
{
    const struct gpu_usage *before = &set->watch->before;
    const struct check *idle = &set->checks[RUN_RESTART];
    if (!idle->held_known)
        return text_equal(cause, CAUSE("gpu-memory"));
    uint64_t free_mib = before->total_mib - before->used_mib;
    /* At its peak, a process takes more than it holds when idle. */
    if (text_equal(cause, CAUSE("gpu-memory")))
        return free_mib < 2 * idle->held_mib + STARVED_MIB;
    return text_equal(cause, CAUSE("undetermined")) && !set->worker->takes_all_memory &&
           free_mib < 2 * idle->held_mib;
}

static void note_room_for_one(struct run_set *set)
{
    struct check *check = &set->checks[RUN_ALONGSIDE];
    const char *evidence =
        text_format(set->pool, "GPU %td has room for one process, and not for two",
                    set->plan->gpu - set->report->machine->gpus.items);
    check->does_not_apply = true;
    check->detail = "the card has room for one process";
    EACH (earlier, set->report->findings)
        if (text_equal(earlier->evidence, evidence))
            return;
    add_warning(set, CAUSE("gpu-memory"), FIX("room-for-one"), evidence);
}

/* For a run that failed without memory growth, and passes with it. */
static void blame_growth(struct run_set *set, enum run run, const char *evidence)
{
    const struct check *idle = run == RUN_ALONGSIDE ? &set->checks[RUN_RESTART] : NULL;
    if (idle && idle->held_known)
        evidence = text_format(set->pool, "%s; the idle process had taken %llu MiB", evidence,
                               (unsigned long long)idle->held_mib);
    evidence = text_format(set->pool, "%s.%s With memory growth on, the same run passes", evidence,
                           idle ? " One process alone trains well." : "");
    fail_run(set, run, CAUSE("gpu-memory"), FIX("memory-growth-off"), evidence);
}

static bool diagnose(struct run_set *set, enum run run, struct error *err)
{
    const struct run_set_plan *plan = set->plan;
    struct failure failure = {.machine = set->report->machine,
                              .target = plan->target,
                              .gpu = plan->gpu,
                              .worker = set->worker,
                              .usage = set->watch->latest};
    /* Name only the earlier holders: the user must not be told to end our own idle worker. */
    failure.usage.holders = set->watch->before.holders;
    const char *failed_kernels = set->worker->answer.failed_kernels;
    struct finding finding;
    if (!diagnosis_of_failure(set->pool, &failure, &finding, err))
        return false;
    /* Whatever kernels come first meet a card that is full or taken. */
    bool is_crowded = text_equal(finding.cause, CAUSE("gpu-memory")) ||
                      text_equal(finding.cause, CAUSE("gpu-busy"));
    /* Without a reading of the card, nothing says that cuDNN's internal error is about memory. */
    bool may_be_memory =
        text_equal(finding.cause, CAUSE("gpu-memory")) ||
        (text_equal(finding.cause, CAUSE("undetermined")) && !set->watch->is_current);
    bool growth_may_help =
        plan->gpu && may_be_memory && set->worker->takes_all_memory && !must_force_growth(set);
    if (growth_may_help && !retry_with_growth(set, run, err))
        return false;
    if (growth_may_help && set->worker->answer.passed) {
        blame_growth(set, run, finding.evidence);
    } else if (run == RUN_ALONGSIDE && has_room_for_one(set, finding.cause)) {
        note_room_for_one(set);
    } else {
        set->checks[run].failed_kernels = is_crowded ? NULL : failed_kernels;
        record_failure(set, run, finding);
    }
    return true;
}

/* Trains once in the present worker, and records how that went. */
static bool run_training(struct run_set *set, enum run run, struct error *err)
{
    const struct memory_watch *watch = set->watch;
    const struct gpu *gpu = set->plan->gpu;
    const struct answer *answer = &set->worker->answer;
    struct check *check = &set->checks[run];
    if (!train(set, false, err))
        return false;
    if (!memory_watch_read(set->watch, worker_id(set), err))
        return false;
    check->libraries = set->worker->libraries;
    check->kernels = answer->kernels;
    if (!answer->passed)
        return diagnose(set, run, err);
    bool knows_card = gpu && gpu->uuid && answer->uuid;
    if (knows_card && !text_ends_with(gpu->uuid, answer->uuid)) {
        const char *evidence =
            text_format(set->pool, "it trained on the card with UUID %s, and not on %s",
                        answer->uuid, gpu->uuid);
        fail_run(set, run, CAUSE("no-device"), FIX("other-card"), evidence);
        return true;
    }
    check->uuid = knows_card ? gpu->uuid : NULL;
    check->status = CHECK_PASSED;
    check->detail = answer->text;
    check->held_known = watch->is_current && watch->latest.used_mib >= watch->before.used_mib;
    check->held_mib = check->held_known ? watch->latest.used_mib - watch->before.used_mib : 0;
    return true;
}

static void report_leak(struct run_set *set, enum run run, bool is_certain, const char *evidence)
{
    if (is_certain)
        fail_run(set, run, CAUSE("gpu-memory"), FIX("leak"), evidence);
    else if (!set->has_reported_leak)
        add_warning(set, CAUSE("gpu-memory"), FIX("possible-leak"), evidence);
    set->has_reported_leak = true;
}

/* Fails the first run, if the stack does not fit the card. */
static void check_card(struct run_set *set, const char *cudnn_version)
{
    const struct run_set_plan *plan = set->plan;
    if (!plan->gpu)
        return;
    const char *stack = "";
    enum compat compat =
        verify_target_compat(set->pool, plan->target, cudnn_version, plan->gpu, &stack);
    bool is_old = compat == COMPAT_TOO_OLD;
    if (compat <= COMPAT_JIT)
        return;
    const struct build *build = plan->target->build;
    const char *evidence = build ? compat_describe_obstacle(set->pool, build, plan->gpu) : NULL;
    if (!evidence)
        evidence = text_format(
            set->pool, "on %s (capability %s), %s %s", plan->gpu->name, plan->gpu->capability,
            stack, is_old ? "has no code to run" : "would hang, fail or give wrong values");
    fail_run(set, RUN_FIRST, is_old ? CAUSE("gpu-too-old") : CAUSE("gpu-too-new"), NULL, evidence);
}

/* Checks what the worker said as it started, before it computes. */
static void check_startup(struct run_set *set)
{
    const struct run_set_plan *plan = set->plan;
    const struct worker *worker = set->worker;
    const struct answer *answer = &worker->answer;
    const struct verify_target *target = plan->target;
    if (worker->version)
        set->report->versions[plan->level] = worker->version;
    set->checks[RUN_FIRST].libraries = worker->libraries;
    if (text_equal(answer->call, "find") && !plan->needs_tensorflow) {
        mark_rest_not_applicable(set, answer->text);
    } else if (!plan->gpu && text_equal(answer->call, "import") &&
               strstr(answer->text, layout()->driver)) {
        skip_the_rest(set, "this TensorFlow cannot be imported without a driver");
    } else if (plan->level == LEVEL_NATIVE && answer->passed) {
        if (target->build && !compat_accepts_cudnn(target->build, worker->version))
            fail_run(set, RUN_FIRST, CAUSE("cudnn-version"), NULL,
                     text_format(set->pool, "%s is cuDNN %s, and TensorFlow %s needs %s",
                                 target->cudnn, worker->version, target->tensorflow,
                                 compat_describe_accepted_cudnn(set->pool, target->build)));
        else if (!plan->gpu)
            skip_the_rest(
                set, text_format(set->pool, "no GPU; cuDNN %s and cuBLAS load", worker->version));
        else
            check_card(set, worker->version);
    }
}

static bool run_first(struct run_set *set, struct error *err)
{
    if (!start_worker(set, err))
        return false;
    check_startup(set);
    if (set->halted)
        return true;
    return run_training(set, RUN_FIRST, err);
}

static bool run_again(struct run_set *set, struct error *err)
{
    leak_samples held = {0};
    memory_watch_sample(set->watch, worker_id(set), &held);
    /* TensorFlow's allocator may well grow once more. Our own code frees all that it takes. */
    bool has_grown = false;
    int repeats = set->plan->rounds > 1 ? LEAK_REPEATS : 1;
    for (int i = 0; i < repeats && !set->halted; i++) {
        if (!run_training(set, RUN_AGAIN, err))
            return false;
        memory_watch_sample(set->watch, worker_id(set), &held);
        has_grown = set->plan->level == LEVEL_NATIVE && leak_is_large(held);
        repeats = has_grown ? LEAK_REPEATS : repeats;
    }
    if (!set->halted && (has_grown || leak_is_steady(held)))
        report_leak(set, RUN_AGAIN, set->watch->lists_workers && leak_repeats(held),
                    text_format(set->pool, "memory use crept up by %llu MiB within one process",
                                (unsigned long long)leak_total(held)));
    if (!set->plan->gpu)
        skip_the_rest(set, "no GPU");
    return true;
}

/* Memory that has not come back may be a neighbour's. A leak shows again with each process. */
static bool look_for_leak(struct run_set *set, struct error *err)
{
    leak_samples left = {0};
    memory_watch_sample(set->watch, 0, &left);
    bool is_alone = memory_watch_is_alone(set->watch, &set->report->machine->system);
    for (int i = 0; is_alone && i < LEAK_REPEATS; i++) {
        if (!train_in_new_worker(set, err))
            return false;
        if (!memory_watch_read(set->watch, worker_id(set), err))
            return false;
        if (!stop_workers(set, err))
            return false;
        memory_watch_sample(set->watch, 0, &left);
    }
    bool repeats = leak_repeats(left);
    const char *evidence =
        repeats ? text_format(set->pool, "each of %d processes left about %llu MiB behind",
                              LEAK_REPEATS, (unsigned long long)leak_total(left) / LEAK_REPEATS)
                : text_format(set->pool, "%llu MiB more were in use after the process had ended",
                              (unsigned long long)leak_total(set->leftovers));
    report_leak(set, RUN_RESTART, repeats, evidence);
    return true;
}

static bool run_restart(struct run_set *set, struct error *err)
{
    if (!stop_workers(set, err))
        return false;
    memory_watch_sample(set->watch, 0, &set->leftovers);
    bool is_suspect = leak_is_large(set->leftovers) || leak_is_steady(set->leftovers);
    if (is_suspect && !look_for_leak(set, err))
        return false;
    /* What has been reported is not held against the next round. */
    if (is_suspect) {
        set->leftovers.count = 0;
        memory_watch_sample(set->watch, 0, &set->leftovers);
    }
    if (set->halted)
        return true;
    if (!start_worker(set, err))
        return false;
    return run_training(set, RUN_RESTART, err);
}

static bool run_alongside(struct run_set *set, struct error *err)
{
    struct check *check = &set->checks[RUN_ALONGSIDE];
    const char *risk = NULL;
    if (set->plan->gpu->compute_mode == COMPUTE_EXCLUSIVE) {
        check->does_not_apply = true;
        check->detail = "the card takes one process at a time";
    } else if (must_force_growth(set)) {
        check->detail = "it would take all the memory of a card that may be in use";
        risk = "memory growth is off, so a first process takes the whole card and a second may "
               "fail. That was not tried, and the other runs had growth on, since the card may be "
               "in use";
    } else {
        if (!start_worker(set, err))
            return false;
        if (!run_training(set, RUN_ALONGSIDE, err))
            return false;
        if (check->status == CHECK_PASSED && set->worker->takes_all_memory)
            risk =
                "memory growth is off, so a first process takes the whole card and leaves a second "
                "room for only the smallest model";
    }
    if (risk && check->round == 1)
        add_warning(set, CAUSE("memory-growth-off"), NULL, risk);
    return true;
}

/* Checks what the environment's files show, before any worker starts. */
static void check_files(struct run_set *set)
{
    const struct run_set_plan *plan = set->plan;
    const struct verify_target *target = plan->target;
    bool is_native = plan->level == LEVEL_NATIVE;
    struct finding fault;
    if (plan->skip_because)
        skip_the_rest(set, plan->skip_because);
    else if (target->engine &&
             relay_find_fault(set->pool, target->environment, target->engine,
                              verify_target_facts(set->pool, target, plan->gpu), &fault))
        record_failure(set, RUN_FIRST, fault);
    else if (is_native && target->uses_directml)
        mark_rest_not_applicable(set, "DirectML uses no cuDNN");
    else
        check_card(set, plan->cudnn_version);
    if (!set->halted && is_native && target->missing)
        fail_run(set, RUN_FIRST, CAUSE("library-missing"), NULL,
                 text_format(set->pool, "%s would not find %s",
                             target->engine ? "the relay's engine" : "this environment's Python",
                             target->missing));
}

bool run_set_execute(struct pool *pool, const struct run_set_plan *plan, struct report *report,
                     struct error *err)
{
    static bool (*const runs[RUN_COUNT])(struct run_set *, struct error *) = {
        run_first, run_again, run_restart, run_alongside};
    size_t first = report->checks.count;
    for (unsigned round = 1; round <= plan->rounds; round++)
        for (enum run run = 0; run < RUN_COUNT; run++)
            LIST_ADD(pool, &report->checks,
                     {.level = plan->level, .run = run, .round = round, .gpu = plan->gpu});

    struct run_set set = {.pool = pool,
                          .plan = plan,
                          .report = report,
                          .watch = plan->watch,
                          .checks = &report->checks.items[first]};
    check_files(&set);
    memory_watch_sample(set.watch, 0, &set.leftovers);

    for (unsigned round = 0; round < plan->rounds && !set.halted; round++) {
        for (enum run run = 0; run < RUN_COUNT && !set.halted; run++)
            if (!runs[run](&set, err))
                return false;
        if (!stop_workers(&set, err))
            return false;
        set.checks += RUN_COUNT;
    }
    return true;
}
