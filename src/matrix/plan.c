#include "matrix/plan.h"

#include "format/version.h"
#include "matrix/compat.h"
#include "matrix/verdict.h"

struct question {
    struct pool *pool;
    const struct matrix *matrix;
    const struct plan_request *request;
    const struct machine *machine;
};

static struct plan judge(struct question q, const struct build *build, struct runtime runtime)
{
    return verdict_for(q.pool, q.matrix, q.request, q.machine, build, runtime);
}

static struct plan choose_runtime(struct question q, const struct build *build)
{
    struct plan usual = judge(q, build, build->runtime);
    bool is_outgrown = build->runtime.cuda && compat_has_later_gpu(q.machine, build->runtime.cuda);
    if (!build->for_newer_gpus.cuda || !(is_outgrown || build->prefers_newer_runtime))
        return usual;
    struct plan newer = judge(q, build, build->for_newer_gpus);
    if (newer.verdict > usual.verdict)
        return usual;
    if (!q.request->cuda && newer.verdict != VERDICT_UNSUPPORTED)
        LIST_ADD(q.pool, &newer.reasons,
                 text_format(q.pool, "It takes CUDA %s, because %s %s.", newer.stack.cuda,
                             usual.stack.cuda,
                             is_outgrown ? "is older than the card" : "cannot be pinned here"));
    return newer;
}

static struct plan choose_build(struct question q)
{
    const struct build *build =
        matrix_build(q.matrix, q.request->spec.release->minor, q.machine->system.platform);
    const struct build *other = matrix_fallback(q.matrix, build);
    if (text_equal(q.request->build, "pypi"))
        return choose_runtime(q, build);
    if (other && text_equal(q.request->build, other->variant)) {
        struct plan chosen = choose_runtime(q, other);
        STRINGS_ADD(q.pool, &chosen.reasons, other->note);
        return chosen;
    }
    /* Whether the cards call for the fallback does not depend on what else was asked for. */
    struct question plain = {q.pool, q.matrix, &(struct plan_request){.spec = q.request->spec},
                             q.machine};
    struct plan usual = choose_runtime(plain, build);
    if (!other || !text_equal(usual.cause, CAUSE("gpu-too-new")))
        return choose_runtime(q, build);
    const char *obstacle = choose_runtime(plain, other).cause;
    if (text_equal(obstacle, CAUSE("gpu-too-new")) || text_equal(obstacle, CAUSE("gpu-too-old")))
        return choose_runtime(q, build);

    struct plan fallback = choose_runtime(q, other);
    struct strings reasons = {0};
    STRINGS_ADD(q.pool, &reasons, usual.deciding_reason, other->note);
    strings_add_all(q.pool, &reasons, fallback.reasons);
    fallback.reasons = reasons;
    if (fallback.verdict < VERDICT_FALLBACK) {
        fallback.verdict = VERDICT_FALLBACK;
        fallback.cause = usual.cause;
        fallback.deciding_reason = usual.deciding_reason;
    }
    return fallback;
}

/* Of the releases that this machine can run, the closest to `minor`; the later one in a tie. */
static const struct build *nearest_usable(struct question q, const char *minor)
{
    const struct build *nearest = NULL;
    EACH (release, q.matrix->releases) {
        SCOPED_POOL(scratch);
        struct question other = {scratch, q.matrix, &(struct plan_request){.spec = {release, NULL}},
                                 q.machine};
        if ((!nearest ||
             matrix_distance(release->minor, minor) <= matrix_distance(nearest->minor, minor)) &&
            choose_build(other).verdict != VERDICT_UNSUPPORTED)
            nearest = release;
    }
    return nearest;
}

struct plan plan_decide(struct pool *pool, const struct matrix *matrix,
                        const struct plan_request *request, const struct machine *machine)
{
    struct question q = {pool, matrix, request, machine};
    struct plan plan = choose_build(q);
    if (plan.verdict != VERDICT_UNSUPPORTED)
        return plan;
    const struct build *nearest = nearest_usable(q, plan.build->minor);
    if (nearest && nearest != request->spec.release)
        LIST_ADD(pool, &plan.alternatives,
                 text_format(pool, "envfix install tf%s", nearest->minor));
    if (!nearest && text_equal(plan.cause, CAUSE("gpu-too-new")))
        STRINGS_ADD(pool, &plan.alternatives, matrix->beyond_every_release);
    return plan;
}

void plan_attach_lock(struct pool *pool, struct plan *plan, const struct spec *spec,
                      const struct lock *lock)
{
    plan->lock = lock;
    plan->stack = lock ? lock->stack : plan->stack;
    if (spec->patch && version_compare(spec->patch, plan->stack.tensorflow) != 0)
        LIST_ADD(pool, &plan->reasons,
                 text_format(pool, "It takes the last patch for this Python, %s, in place of %s.",
                             plan->stack.tensorflow, spec->patch));
    if (!lock)
        return;
    EACH (package, lock->packages)
        if (!package->sha256)
            LIST_ADD(pool, &plan->reasons,
                     text_format(pool,
                                 "%s is not pinned: its hash is taken from the index on first "
                                 "use, and kept.",
                                 package->name));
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
