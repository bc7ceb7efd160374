#include "matrix/verdict.h"

#include "format/version.h"

struct check {
    struct plan_input input;
    struct runtime runtime; /* with the user's own in it */
    struct plan plan;
    struct facts facts; /* that any sentence may use */
};

/* The first reason with the worst verdict decides the plan. */
static void add_reason(struct check *check, enum verdict verdict, const char *cause,
                       const char *sentence, struct facts facts)
{
    facts.pool = check->input.pool;
    const char *reason = sentence;
    if (!check->input.skips_text) {
        EACH (fact, check->facts.known)
            facts_set(&facts, fact->key, fact->value);
        reason = advice_sentence(facts.pool, sentence, facts);
    }
    strings_add_once(facts.pool, &check->plan.reasons, reason);
    if (verdict > check->plan.verdict) {
        check->plan.verdict = verdict;
        check->plan.cause = cause;
        check->plan.deciding_reason = reason;
    }
}

static void add_note(struct check *check, const char *sentence, struct facts facts)
{
    add_reason(check, VERDICT_NATIVE, CAUSE("none"), sentence, facts);
}

void verdict_suggest(struct plan *plan, const char *fix, struct facts facts)
{
    struct advice advice = advice_find(facts.pool, plan->cause, fix, facts);
    strings_add_once(facts.pool, &plan->alternatives, advice.fix);
    strings_add_once(facts.pool, &plan->alternatives, advice.command);
}

/* `fix` may be NULL. */
static void refuse(struct check *check, const char *cause, const char *sentence, const char *fix)
{
    add_reason(check, VERDICT_UNSUPPORTED, cause, sentence, NO_FACTS);
    if (fix && !check->input.skips_text)
        verdict_suggest(&check->plan, fix, check->facts);
}

static void check_lock(struct check *check)
{
    struct pool *pool = check->input.pool;
    const struct build *build = check->plan.build;
    if (build->engine.tensorflow && !check->plan.engine_lock_name) {
        check->plan.lock_name = NULL;
        refuse(check, CAUSE("no-archive"), SENTENCE("no-engine-lock"), NULL);
        return;
    }
    if (check->plan.lock_name)
        return;
    struct strings pythons = matrix_locked_pythons(pool, check->input.matrix, build);
    if (pythons.count) {
        facts_set(&check->facts, "pythons", text_join(pool, pythons, ", "));
        facts_set(&check->facts, "newest-python", pythons.items[pythons.count - 1]);
    }
    if (build->runtime.cuda && !build->runtime.cuda->is_obtainable)
        facts_set(&check->facts, "unobtainable-cuda", build->runtime.cuda->version);
    refuse(check, CAUSE("no-archive"), SENTENCE("no-lock"),
           pythons.count ? FIX("other-python") : NULL);
}

static void check_system(struct check *check)
{
    const struct system_facts *system = &check->input.machine->system;
    const struct build *build = check->plan.build;
    facts_set(&check->facts, "glibc", system->glibc);
    facts_set(&check->facts, "oldest-glibc", build->glibc);
    if (build->needs_avx && !system->avx)
        refuse(check, CAUSE("cpu-no-avx"), SENTENCE("no-avx"), FIX("cpu-no-avx"));
    if (build->glibc && system->glibc && version_compare(system->glibc, build->glibc) < 0)
        refuse(check, CAUSE("glibc-too-old"), SENTENCE("old-glibc"), FIX("glibc-too-old"));
}

static void check_user_cuda(struct check *check, const struct component *cuda)
{
    const struct toolkit *needed = check->plan.build->runtime.cuda;
    facts_set(&check->facts, "cuda-from", cuda->origin);
    facts_set(&check->facts, "first-cuda", needed->version);
    if (!text_equal(needed->version, needed->same_names_to))
        facts_set(&check->facts, "last-cuda", needed->same_names_to);
    facts_note_if(&check->facts, "no-libdevice", !cuda->libdevice);
    if (compat_accepts_cuda(check->plan.build, check->runtime.cuda))
        add_note(check, SENTENCE("takes-user-cuda"), NO_FACTS);
    else
        refuse(check, CAUSE("library-missing"), SENTENCE("wrong-user-cuda"), FIX("leave-out-cuda"));
}

static void check_user_cudnn(struct check *check, const struct component *cudnn)
{
    const struct build *build = check->plan.build;
    const char *fix = FIX("leave-out-cudnn");
    facts_set(&check->facts, "cudnn-from", cudnn->origin);
    facts_set(&check->facts, "built-for", cudnn->built_for);
    facts_set(&check->facts, "accepted", compat_describe_accepted_cudnn(check->input.pool, build));
    if (!compat_accepts_cudnn(build, cudnn->version))
        refuse(check, CAUSE("cudnn-version"), SENTENCE("wrong-user-cudnn"), fix);
    else if (cudnn->built_for && !compat_cudnn_suits_cuda(cudnn->built_for, check->plan.stack.cuda))
        refuse(check, CAUSE("cudnn-version"), SENTENCE("cudnn-for-other-cuda"), fix);
    else
        add_note(check, SENTENCE("takes-user-cudnn"), NO_FACTS);
}

static void check_gpus(struct check *check)
{
    static const struct {
        enum verdict verdict;
        const char *cause;
        const char *sentence;
    } outcomes[] = {
        [COMPAT_NATIVE] = {VERDICT_NATIVE, CAUSE("none"), SENTENCE("card-native")},
        [COMPAT_MAY_JIT] = {VERDICT_NATIVE, CAUSE("none"), SENTENCE("card-native")},
        [COMPAT_JIT] = {VERDICT_JIT, CAUSE("none"), SENTENCE("card-jit")},
        [COMPAT_TOO_OLD] = {VERDICT_UNSUPPORTED, CAUSE("gpu-too-old"), SENTENCE("card-too-old")},
        [COMPAT_TOO_NEW] = {VERDICT_UNSUPPORTED, CAUSE("gpu-too-new"), SENTENCE("card-too-new")},
    };
    struct pool *pool = check->input.pool;
    const struct build *build = check->plan.build;
    const struct gpu *usable = NULL;
    bool has_unusable = false;
    facts_set(&check->facts, "lowest", compat_lowest_capability(build, &check->runtime));
    EACH (gpu, check->input.machine->gpus) {
        if (!gpu->visible)
            continue;
        enum compat compat = compat_gpu(build, &check->runtime, gpu->capability);
        bool needs_obstacle = compat == COMPAT_TOO_NEW && !check->input.skips_text;
        const char *obstacle = needs_obstacle ? compat_describe_obstacle(pool, build, gpu) : NULL;
        add_reason(check, outcomes[compat].verdict, outcomes[compat].cause,
                   outcomes[compat].sentence,
                   FACTS(pool, {"card", gpu->name}, {"capability", gpu->capability},
                         {"obstacle", obstacle},
                         {"partly-ptx", FACT_IF(text_equal(gpu->capability, build->partly_ptx))}));
        check->plan.compiles_ptx |= compat == COMPAT_JIT;
        has_unusable |= compat > COMPAT_JIT;
        if (!usable && compat <= COMPAT_JIT)
            usable = gpu;
    }
    if (usable && has_unusable)
        verdict_suggest(&check->plan, FIX("use-one-card"),
                        FACTS(pool, {"card", usable->name}, {"uuid", usable->uuid}));
}

static void explain_no_gpu(struct check *check)
{
    struct pool *pool = check->input.pool;
    const struct machine *machine = check->input.machine;
    const struct finding *why = finding_gravest(machine->findings);
    const char *cause = machine->driver ? CAUSE("no-device") : CAUSE("no-driver");
    cause = why ? why->cause : cause;
    if (why && why->severity == SEVERITY_ERROR)
        add_reason(check, VERDICT_UNSUPPORTED, cause, SENTENCE("cuda-cannot-start"),
                   FACTS(pool, {"evidence", why->evidence}));
    else if (check->plan.verdict == VERDICT_UNSUPPORTED)
        return;
    else
        add_reason(check, VERDICT_NO_GPU, cause, SENTENCE("runs-on-cpu"),
                   FACTS(pool, {"no-driver", FACT_IF(text_equal(cause, CAUSE("no-driver")))}));
    if (why)
        strings_add_once(pool, &check->plan.alternatives, finding_advice(pool, why).fix);
}

static void check_driver(struct check *check)
{
    struct pool *pool = check->input.pool;
    const struct machine *machine = check->input.machine;
    struct plan *plan = &check->plan;
    const struct toolkit *compiled =
        compat_ptx_toolkit(check->input.matrix, plan->build, &check->runtime, machine);
    struct driver_need need =
        compat_driver_need(check->runtime.cuda, machine->system.platform, compiled);
    bool is_driver_known = machine->driver || machine->driver_cuda;
    plan->driver = need;
    if (need.driver && compiled && !is_driver_known)
        add_note(check, SENTENCE("driver-needed"), FACTS(pool, {"driver", need.driver}));
    if (!need.driver || !is_driver_known)
        return;

    const char *present =
        machine->driver ? machine->driver : text_format(pool, "for CUDA %s", machine->driver_cuda);
    struct facts facts = FACTS(pool, {"present", present}, {"driver", need.driver},
                               {"cuda", need.cuda}, {"ptx", FACT_IF(compiled)});
    if (!compat_driver_meets(machine, need)) {
        add_reason(check, VERDICT_UNSUPPORTED, CAUSE("driver-too-old"), SENTENCE("old-driver"),
                   facts);
        verdict_suggest(plan, FIX("driver-too-old"), facts);
        return;
    }
    struct driver_need own = {.driver = need.own_driver, .driver_cuda = need.cuda};
    facts_note_if(&facts, "forward",
                  machine->driver && version_compare(machine->driver, need.driver) < 0);
    facts_note_if(&facts, "minor-version", !compat_driver_meets(machine, own));
    add_note(check, SENTENCE("driver-suits"), facts);
}

static const char *written_for(const struct plan_request *request, const struct build *build)
{
    return text_equal(request->written_for, build->minor) ? NULL : request->written_for;
}

static unsigned keras_for(const struct plan_request *request, const struct build *build)
{
    if (stack_usual_keras(build->minor) == 2)
        return 2;
    if (request->keras)
        return request->keras;
    return stack_usual_keras(request->written_for ? request->written_for : build->minor);
}

/* The newest that has a lock. Older code on a release with Keras 3 gets the oldest, which comes
 * with the oldest numpy. */
static const char *default_python(const struct matrix *matrix, const struct plan_request *request,
                                  const struct build *build)
{
    bool is_code_older = keras_for(request, build) == 2 || written_for(request, build);
    bool takes_oldest = is_code_older && stack_usual_keras(build->minor) > 2;
    const struct lock_name *lock =
        matrix_lock(matrix, build, takes_oldest ? build->oldest_python : NULL);
    return lock ? lock->python : NULL;
}

static struct stack describe_stack(const struct check *check)
{
    const struct plan_request *request = check->input.request;
    const struct build *build = check->plan.build;
    const char *python = request->python ? request->python : build->newest_python;
    return (struct stack){
        .build = build->name,
        .distribution = build->distribution,
        .tensorflow = build->last_patch,
        .python = check->plan.lock_name ? check->plan.lock_name->python : python,
        .engine = build->engine,
        .cuda = check->runtime.cuda ? check->runtime.cuda->version : NULL,
        .cudnn = check->runtime.cudnn,
        .cuda_from = request->cuda ? request->cuda->origin : NULL,
        .cudnn_from = request->cudnn ? request->cudnn->origin : NULL,
        .keras = keras_for(request, build),
        .written_for = written_for(request, build),
    };
}

static void note_older_code(struct check *check)
{
    const struct stack *stack = &check->plan.stack;
    if (stack_adds_keras_2(stack))
        add_note(check, SENTENCE("takes-keras-2"), NO_FACTS);
    if (stack->written_for)
        add_note(check, SENTENCE("keeps-meaning"),
                 FACTS(check->input.pool, {"written-for", stack->written_for}));
}

/* The sentences that follow are about the TensorFlow that computes. */
static void turn_to_engine(struct check *check)
{
    struct pool *pool = check->input.pool;
    struct facts facts = FACTS(pool, {"tf", facts_get(&check->facts, "engine")});
    EACH (fact, check->facts.known)
        facts_set(&facts, fact->key, fact->value);
    check->facts = facts;
}

struct plan verdict_for(struct plan_input input, const struct build *build, struct runtime runtime)
{
    const struct plan_request *request = input.request;
    const char *platform = input.machine->system.platform;
    const char *python =
        request->python ? request->python : default_python(input.matrix, request, build);
    struct check check = {.input = input, .runtime = runtime};
    struct plan *plan = &check.plan;
    *plan = (struct plan){
        .name = text_format(input.pool, "tf%s", build->minor),
        .cause = CAUSE("none"),
        .build = build,
        .runtime = runtime,
        .lock_name = matrix_lock(input.matrix, build, python),
        .engine_lock_name = matrix_engine_lock(input.matrix, build),
    };
    if (runtime.cuda && request->cuda)
        check.runtime.cuda = matrix_toolkit(input.matrix, request->cuda->version);
    if (runtime.cuda && request->cudnn) {
        check.runtime.cudnn = request->cudnn->version;
        check.runtime.series = matrix_cudnn(input.matrix, request->cudnn->version);
    }
    plan->stack = describe_stack(&check);
    check.facts = FACTS(input.pool, {"tf", build->minor}, {"distribution", build->distribution},
                        {"python", plan->stack.python}, {"cuda", plan->stack.cuda},
                        {"cudnn", plan->stack.cudnn}, {"platform", platform},
                        {"arm", FACT_IF(text_equal(platform, "linux-aarch64"))});
    facts_set(&check.facts, "project-folder", request->project);
    if (build->engine.tensorflow)
        facts_set(&check.facts, "engine", version_minor(input.pool, build->engine.tensorflow));

    if (runtime.cuda)
        plan->driver = compat_driver_need(check.runtime.cuda, build->platform, NULL);

    /* The build is another platform's then, and none of its rules apply. */
    if (!text_equal(platform, build->platform)) {
        plan->lock_name = NULL;
        refuse(&check, CAUSE("no-archive"), SENTENCE("no-platform"), FIX("other-platform"));
        return *plan;
    }
    if (build->is_cpu_only) {
        refuse(&check, CAUSE("cpu-build"), SENTENCE("no-windows-gpu"), NULL);
        return *plan;
    }
    if (build->note)
        add_note(&check, build->note, NO_FACTS);
    note_older_code(&check);
    check_lock(&check);
    if (build->engine.tensorflow)
        turn_to_engine(&check);
    check_system(&check);
    if (!runtime.cuda)
        return *plan;
    if (request->cuda)
        check_user_cuda(&check, request->cuda);
    if (request->cudnn)
        check_user_cudnn(&check, request->cudnn);
    check_gpus(&check);
    check_driver(&check);
    if (!machine_visible_gpus(input.machine))
        explain_no_gpu(&check);
    return *plan;
}
