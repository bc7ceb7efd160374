#include "matrix/plan.h"

#include "base/human.h"
#include "format/version.h"

static struct plan plan_with_build(struct plan_input input, const struct build *build)
{
    const struct runtime *usual = &build->runtime;
    const struct runtime *newer = &build->for_newer_gpus;
    bool takes_newer = newer->cuda && compat_prefers_runtime(build, input.machine, usual, newer);
    struct plan plan = verdict_for(input, build, takes_newer ? *newer : *usual);
    if (takes_newer && !input.request->cuda && plan.verdict != VERDICT_UNSUPPORTED) {
        bool is_outgrown = compat_has_later_gpu(input.machine, usual->cuda);
        struct facts facts =
            FACTS(input.pool, {"cuda", newer->cuda->version}, {"usual", usual->cuda->version},
                  {"outgrown", FACT_IF(is_outgrown)});
        LIST_ADD(input.pool, &plan.reasons,
                 advice_sentence(input.pool, SENTENCE("takes-newer-cuda"), facts));
    }
    return plan;
}

static bool suits_cards(const struct plan *plan, const struct machine *machine)
{
    return !plan->runtime.cuda ||
           compat_machine(plan->build, &plan->runtime, machine, NULL) <= COMPAT_JIT;
}

/* Of the release's builds, or those with that name: the first that works, or else the first that
 * suits the cards. NULL when none does. */
static const struct build *first_fitting(struct plan_input input, const char *name)
{
    SCOPED_POOL(scratch);
    const struct build *for_cards = NULL;
    input.pool = scratch;
    input.skips_text = true;
    EACH (build, input.request->spec.release->builds) {
        if (!text_equal(build->platform, input.machine->system.platform) ||
            (name && !text_equal(build->name, name)) || !matrix_lock(input.matrix, build, NULL))
            continue;
        struct plan plan = plan_with_build(input, build);
        if (plan.verdict != VERDICT_UNSUPPORTED)
            return build;
        if (!for_cards && suits_cards(&plan, input.machine))
            for_cards = build;
    }
    return for_cards;
}

/* The relay has several builds of one name. The user's own CUDA may decide among their engines. */
static struct plan plan_with_named_build(struct plan_input input, const struct build *first)
{
    const struct build *fitting =
        first->engine.tensorflow ? first_fitting(input, first->name) : NULL;
    return plan_with_build(input, fitting ? fitting : first);
}

void plan_mark_fallback(struct pool *pool, struct plan *plan, const struct plan *refused)
{
    struct strings reasons = {0};
    STRINGS_ADD(pool, &reasons, refused->deciding_reason);
    strings_add_all(pool, &reasons, plan->reasons);
    plan->reasons = reasons;
    if (plan->verdict < VERDICT_FALLBACK && !plan->build->engine.tensorflow) {
        plan->verdict = VERDICT_FALLBACK;
        plan->cause = refused->cause;
        plan->deciding_reason = refused->deciding_reason;
    }
}

/* PyPI's build, unless a card is too new for it or it has no lock: then the best of the others. The
 * rest of the request has no say in that, so that --python never changes the build. */
static struct plan plan_with_best_build(struct plan_input input)
{
    const struct release *release = input.request->spec.release;
    const char *platform = input.machine->system.platform;
    const struct build *pypi = release_pypi_build(release, platform);
    const struct build *named = release_find_build(release, platform, input.request->build);
    bool has_only_pypi =
        text_equal(release->builds.items[release->builds.count - 1].name, BUILD_PYPI);
    if (named || has_only_pypi)
        return plan_with_named_build(input, named ? named : pypi);

    struct plan_input plain = input;
    plain.request = &(struct plan_request){.spec = input.request->spec};
    struct plan usual = plan_with_build(plain, pypi);
    if (usual.lock_name && !text_equal(usual.cause, CAUSE("gpu-too-new")))
        return plan_with_build(input, pypi);
    const struct build *other = first_fitting(plain, NULL);
    if (!other && !usual.lock_name)
        other = release_find_build(release, platform, BUILD_RELAY);
    if (!other)
        return plan_with_build(input, pypi);
    struct plan plan = plan_with_named_build(input, other);
    if (usual.lock_name)
        plan_mark_fallback(input.pool, &plan, &usual);
    return plan;
}

static bool is_usable(struct plan_input input, struct plan_request request)
{
    SCOPED_POOL(scratch);
    input.pool = scratch;
    input.request = &request;
    input.skips_text = true;
    return plan_with_best_build(input).verdict != VERDICT_UNSUPPORTED;
}

static bool has_same_major(const char *a, const char *b)
{
    return version_field(a, 0) == version_field(b, 0);
}

const struct release *plan_newest_usable(struct plan_input input)
{
    struct plan_request request = *input.request;
    const struct release *newest = request.spec.release;
    for (size_t i = (size_t)(newest - input.matrix->releases.items) + 1; i-- > 0;) {
        request.spec.release = &input.matrix->releases.items[i];
        const char *minor = request.spec.release->minor;
        if (has_same_major(minor, newest->minor) && stack_usual_keras(minor) >= request.keras &&
            is_usable(input, request))
            return request.spec.release;
    }
    return newest;
}

/* Of the releases that this machine can run, the closest to `minor`; the later one in a tie. */
static const char *nearest_usable(struct plan_input input, const char *minor)
{
    const char *nearest = NULL;
    EACH (release, input.matrix->releases) {
        bool is_closer =
            !nearest || matrix_distance(release->minor, minor) <= matrix_distance(nearest, minor);
        if (is_closer && is_usable(input, (struct plan_request){.spec.release = release}))
            nearest = release->minor;
    }
    return nearest;
}

/* The command that gives the request's code another release, with its meaning kept. */
static const char *install_command(struct plan_input input, const struct plan *plan,
                                   const char *project, const char *minor)
{
    const char *code = plan->stack.written_for ? plan->stack.written_for : plan->build->minor;
    struct text command = {.pool = input.pool};
    if (project) {
        text_addf(&command, "envfix install %s --tf %s", human_quote(input.pool, project), minor);
        return command.data;
    }
    text_addf(&command, "envfix install tf%s", minor);
    if (version_field(code, 0) < 2 || version_compare(code, minor) >= 0)
        return command.data;
    if (plan->stack.keras < stack_usual_keras(minor))
        text_add(&command, " --keras 2");
    if (stack_usual_keras(code) == 2)
        text_addf(&command, " --written-for %s", code);
    return command.data;
}

/* Linux has the releases that Windows lacks. Its driver there is Windows's own. */
static void suggest_wsl(struct plan_input input, struct plan *plan)
{
    struct machine wsl = *input.machine;
    wsl.system.platform = "linux-64";
    input.machine = &wsl;
    const char *nearest = nearest_usable(input, plan->build->minor);
    if (!nearest || !has_same_major(nearest, plan->build->minor))
        return;
    bool is_project = input.request->project;
    struct advice advice = advice_find(input.pool, CAUSE("cpu-build"), FIX("use-wsl"),
                                       FACTS(input.pool, {"project", FACT_IF(is_project)}));
    STRINGS_ADD(input.pool, &plan->alternatives, advice.fix, advice.command,
                is_project ? "envfix install ." : install_command(input, plan, NULL, nearest));
}

/* Returns whether the relay would work where the plan's own build does not. */
static bool suggest_relay(struct plan_input input, struct plan *plan)
{
    const struct plan_request *asked = input.request;
    struct plan_request request = {
        .spec = asked->spec, .python = asked->python, .build = BUILD_RELAY};
    if (!release_find_build(asked->spec.release, plan->build->platform, BUILD_RELAY) ||
        plan->build->engine.tensorflow || !is_usable(input, request))
        return false;
    struct text command = {.pool = input.pool};
    text_addf(&command, "%s --build " BUILD_RELAY,
              install_command(input, plan, asked->project, plan->build->minor));
    if (asked->python)
        text_addf(&command, " --python %s", asked->python);
    verdict_suggest(plan, FIX("use-relay"), FACTS(input.pool, {"tf", plan->build->minor}));
    STRINGS_ADD(input.pool, &plan->alternatives, command.data);
    return true;
}

struct plan plan_decide(struct plan_input input)
{
    struct plan plan = plan_with_best_build(input);
    if (plan.verdict != VERDICT_UNSUPPORTED)
        return plan;
    const char *minor = plan.build->minor;
    bool is_too_new = text_equal(plan.cause, CAUSE("gpu-too-new"));
    if ((is_too_new || !plan.lock_name) && suggest_relay(input, &plan))
        return plan;
    const char *nearest = nearest_usable(input, minor);
    /* Linux's relay has a later engine, and keeps TensorFlow 1's own version. */
    bool needs_linux =
        text_equal(plan.build->platform, "win-64") &&
        (plan.build->is_cpu_only || (is_too_new && (version_field(minor, 0) == 1 || !nearest ||
                                                    !has_same_major(nearest, minor))));
    /* Code for one major version does not run on the other. */
    if (nearest && !text_equal(nearest, minor) && (!is_too_new || has_same_major(nearest, minor)))
        strings_add_once(input.pool, &plan.alternatives,
                         install_command(input, &plan, input.request->project, nearest));
    if (needs_linux)
        suggest_wsl(input, &plan);
    return plan;
}

void plan_attach_lock(struct pool *pool, struct plan *plan, const struct spec *spec,
                      const struct lock *lock)
{
    plan->lock = lock;
    plan->stack = lock ? lock->stack : plan->stack;
    if (spec->patch && version_compare(spec->patch, plan->stack.tensorflow) != 0)
        LIST_ADD(pool, &plan->reasons,
                 advice_sentence(
                     pool, SENTENCE("takes-last-patch"),
                     FACTS(pool, {"patch", plan->stack.tensorflow}, {"asked", spec->patch})));
    if (lock)
        EACH (package, lock->archives)
            if (!package->sha256)
                LIST_ADD(pool, &plan->reasons,
                         advice_sentence(pool, SENTENCE("no-hash"),
                                         FACTS(pool, {"package", package->name})));
}

const char *plan_verdict_id(enum verdict verdict)
{
    static const char *const ids[] = {
        [VERDICT_NATIVE] = "native",           [VERDICT_JIT] = "jit",
        [VERDICT_FALLBACK] = "fallback",       [VERDICT_NO_GPU] = "no-gpu",
        [VERDICT_UNSUPPORTED] = "unsupported",
    };
    return ids[verdict];
}

void plan_put_verdict(cJSON *object, const struct plan *plan)
{
    json_put_string(object, "verdict", plan_verdict_id(plan->verdict));
    json_put_string(object, "cause", plan->cause);
    stack_put(object, &plan->stack);
    json_put_strings(object, "reasons", plan->reasons);
    json_put_strings(object, "alternatives", plan->alternatives);
}

void plan_put(cJSON *object, const struct plan *plan)
{
    plan_put_verdict(object, plan);
    cJSON *packages = cJSON_AddArrayToObject(object, "packages");
    if (plan->lock)
        EACH (package, plan->lock->archives)
            package_put(json_append_object(packages), package);
    lock_put_licences(object, plan->lock ? plan->lock->licences : (licence_list){0});
}
