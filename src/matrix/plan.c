#include "matrix/plan.h"

#include "format/version.h"
#include "matrix/card.h"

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

/* The plan for a request that names only the release. */
static struct plan plain_plan(struct plan_input input, const struct build *build)
{
    input.request = &(struct plan_request){.spec = input.request->spec};
    return plan_with_build(input, build);
}

void plan_mark_fallback(struct pool *pool, struct plan *plan, const struct plan *refused)
{
    struct strings reasons = {0};
    STRINGS_ADD(pool, &reasons, refused->deciding_reason);
    strings_add_all(pool, &reasons, plan->reasons);
    plan->reasons = reasons;
    if (plan->verdict < VERDICT_FALLBACK) {
        plan->verdict = VERDICT_FALLBACK;
        plan->cause = refused->cause;
        plan->deciding_reason = refused->deciding_reason;
    }
}

/* PyPI's build, unless a card is too new for it: then the first of the others that suits the cards.
 * The rest of the request is ignored here, so that --python never changes the build. */
static struct plan plan_with_best_build(struct plan_input input)
{
    const struct release *release = input.request->spec.release;
    const char *platform = input.machine->system.platform;
    const struct build *pypi = release_pypi_build(release, platform);
    const struct build *named = release_find_build(release, platform, input.request->build);
    bool has_only_pypi =
        text_equal(release->builds.items[release->builds.count - 1].name, BUILD_PYPI);
    if (named || has_only_pypi)
        return plan_with_build(input, named ? named : pypi);
    struct plan usual = plain_plan(input, pypi);
    EACH (build, release->builds) {
        if (!text_equal(usual.cause, CAUSE("gpu-too-new")) ||
            !text_equal(build->platform, platform))
            continue;
        const char *cause = plain_plan(input, build).cause;
        if (text_equal(cause, CAUSE("gpu-too-new")) || text_equal(cause, CAUSE("gpu-too-old")))
            continue;
        struct plan plan = plan_with_build(input, build);
        plan_mark_fallback(input.pool, &plan, &usual);
        return plan;
    }
    return plan_with_build(input, pypi);
}

/* Of the releases that this machine can run, the closest to `minor`; the later one in a tie. */
static const struct release *nearest_usable(struct plan_input input, const char *minor)
{
    const struct release *nearest = NULL;
    EACH (release, input.matrix->releases) {
        if (nearest &&
            matrix_distance(release->minor, minor) > matrix_distance(nearest->minor, minor))
            continue;
        SCOPED_POOL(scratch);
        struct plan_request request = {.spec.release = release};
        struct plan_input other = {.pool = scratch,
                                   .matrix = input.matrix,
                                   .request = &request,
                                   .machine = input.machine,
                                   .skips_text = true};
        if (plan_with_best_build(other).verdict != VERDICT_UNSUPPORTED)
            nearest = release;
    }
    return nearest;
}

struct plan plan_decide(struct plan_input input)
{
    struct plan plan = plan_with_best_build(input);
    if (plan.verdict != VERDICT_UNSUPPORTED)
        return plan;
    const struct release *nearest = nearest_usable(input, plan.build->minor);
    if (nearest && nearest != input.request->spec.release)
        strings_add_once(input.pool, &plan.alternatives,
                         text_format(input.pool, "envfix install tf%s", nearest->minor));
    struct facts cards = {.pool = input.pool};
    EACH (gpu, input.machine->gpus)
        card_add_facts(&cards, gpu->visible ? gpu->capability : NULL);
    if (!nearest && text_equal(plan.cause, CAUSE("gpu-too-new")) &&
        facts_get(&cards, "blackwell-or-later"))
        verdict_suggest(&plan, FIX("gpu-too-new"), cards);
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
        EACH (package, lock->packages)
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
        EACH (package, plan->lock->packages)
            package_put(json_append_object(packages), package);
    lock_put_licences(object, plan->lock ? plan->lock->licences : (licence_list){0});
}
