#include "setup/earlier.h"

#include "env/environment.h"
#include "format/version.h"
#include "platform/fs.h"

static bool find_lock_file(struct planning *planning, struct error *err)
{
    const char *path = path_join(planning->pool, planning->project->folder, LOCK_FILE);
    if (planning->lock_file || !fs_is_file(path))
        return true;
    planning->lock_file = lock_file_read(planning->pool, path, err);
    return planning->lock_file != NULL;
}

bool earlier_recall(struct planning *planning, struct error *err)
{
    struct pool *pool = planning->pool;
    struct plan_request *request = &planning->request;
    const struct solution *solution = NULL;
    const char *source = NULL;
    if (!planning->project || !find_lock_file(planning, err))
        return !planning->project;
    struct environment *present = POOL_NEW(pool, struct environment);
    if (planning->prefix && environment_open(pool, planning->prefix, present, IGNORED_ERROR) &&
        present->is_ours) {
        const char *owner = request_read(pool, planning->prefix).project;
        planning->owns_prefix =
            !planning->is_lock_alone && text_equal(owner, planning->project->folder);
        planning->is_guest = owner && !planning->owns_prefix;
        if (!planning->is_guest)
            record_read(pool, planning->prefix, &planning->record);
    }
    if (planning->lock_file) {
        request->earlier = &planning->lock_file->lock->stack;
        solution = &planning->lock_file->solution;
        source = LOCK_FILE;
    } else if (planning->owns_prefix && !planning->starts_afresh) {
        request->earlier = &present->stack;
        solution = &planning->record.solution;
        source = "the environment, as it was first installed";
    }
    if (solution && !planning->choice.date.day)
        planning->choice.date = (struct project_date){.day = solution->day, .evidence = source};
    if (solution && solution->tensorflow && !request->spec.release)
        request->spec.release = matrix_release(&planning->matrix, solution->tensorflow);
    planning->is_release_given = request->spec.release != NULL;
    if (planning->owns_prefix && !planning->starts_afresh) {
        planning->own_cuda = planning->own_cuda ? planning->own_cuda : present->stack.cuda_from;
        planning->own_cudnn = planning->own_cudnn ? planning->own_cudnn : present->stack.cudnn_from;
    }
    return true;
}

const char *earlier_given_release(const struct planning *planning)
{
    EACH (evidence, planning->choice.evidence)
        if (planning->is_release_given && evidence->is_overruled &&
            evidence->claim->rank <= CLAIM_PIN)
            return planning->plan.build->minor;
    return NULL;
}

/* Whether the stacks differ only in versions that envfix picks, and a later envfix may change. */
static bool is_same_request(const struct plan *plan, const struct stack *present)
{
    const struct stack *planned = &plan->stack;
    return version_is_within(present->tensorflow, plan->build->minor) &&
           text_equal(present->build, planned->build) &&
           text_equal(present->python, planned->python) && present->keras == planned->keras &&
           text_equal(present->written_for, planned->written_for) &&
           text_equal(present->cuda_from, planned->cuda_from) &&
           text_equal(present->cudnn_from, planned->cudnn_from) &&
           (!present->cuda_from || text_equal(present->cuda, planned->cuda)) &&
           (!present->cudnn_from || text_equal(present->cudnn, planned->cudnn));
}

/* The plan's build, or for the relay the one with the environment's engine. NULL if that is gone.
 */
static const struct build *build_of(const struct planning *planning, const struct stack *present)
{
    const struct build *planned = planning->plan.build;
    const char *engine = present->engine.tensorflow;
    if (!engine)
        return planned;
    EACH (build, planning->request.spec.release->builds)
        if (text_equal(build->platform, planned->platform) && build->engine.tensorflow &&
            version_is_within(build->engine.tensorflow, version_minor(planning->pool, engine)))
            return build;
    return NULL;
}

/* Gives the plan the environment's engine, CUDA and cuDNN, unless they suit the machine less. */
static bool keep_runtime(struct planning *planning, const struct stack *present)
{
    struct plan *plan = &planning->plan;
    const struct build *build = build_of(planning, present);
    if (!build)
        return false;
    if (build == plan->build && text_equal(present->cuda, plan->stack.cuda) &&
        text_equal(present->cudnn, plan->stack.cudnn))
        return true;
    if (!present->cuda || !present->cudnn)
        return false;
    struct runtime runtime = {.cuda = matrix_toolkit(&planning->matrix, present->cuda),
                              .cudnn = present->cudnn,
                              .series = matrix_cudnn(&planning->matrix, present->cudnn)};
    if (!runtime.cuda || compat_has_later_gpu(&planning->machine, runtime.cuda))
        return false;
    struct plan kept = verdict_for(planning_input(planning), build, runtime);
    if (kept.verdict > plan->verdict)
        return false;
    kept.lock = plan->lock;
    kept.stack = plan->stack;
    if (plan->verdict == VERDICT_FALLBACK)
        plan_mark_fallback(planning->pool, &kept, plan);
    *plan = kept;
    return true;
}

static bool keep_lock_file(struct planning *planning)
{
    struct plan *plan = &planning->plan;
    const struct lock *locked = planning->lock_file ? planning->lock_file->lock : NULL;
    if (!locked || !text_equal(locked->target.platform, plan->lock->target.platform) ||
        !is_same_request(plan, &locked->stack) || !keep_runtime(planning, &locked->stack))
        return false;
    plan->lock = lock_with_licences(planning->pool, locked, plan->lock);
    plan->stack = locked->stack;
    return true;
}

static void keep_environment(struct planning *planning)
{
    struct pool *pool = planning->pool;
    struct plan *plan = &planning->plan;
    const char *prefix = planning->prefix;
    struct environment present;
    if (!prefix || planning->starts_afresh ||
        !environment_open(pool, prefix, &present, IGNORED_ERROR) || !present.is_ours)
        return;
    if (!is_same_request(plan, &present.stack) || !keep_runtime(planning, &present.stack))
        return;
    /* The first release saved no lock, and today's is the closest to what it had. */
    const struct lock *saved =
        lock_load_saved(pool, path_join(pool, prefix, ENVIRONMENT_LOCK), plan->lock, IGNORED_ERROR);
    struct lock draft = saved ? *saved : *plan->lock;
    draft.stack = present.stack;
    if (!stack_equal(&plan->stack, &present.stack))
        LIST_ADD(pool, &plan->reasons, advice_sentence(pool, SENTENCE("keeps-lock"), NO_FACTS));
    plan->lock = lock_new(pool, &draft);
    plan->stack = present.stack;
}

void earlier_keep_archives(struct planning *planning)
{
    if (!planning->plan.lock)
        return;
    /* A move to a later Python also moves the day to one on which packages had wheels for it. */
    const struct stack *earlier = planning->request.earlier;
    const struct stack *stack = &planning->plan.stack;
    if (earlier && !planning->options->as_of && !text_equal(earlier->python, stack->python))
        planning->choice.date = date_settle(&planning->project->knowledge, planning->choice.date,
                                            planning->plan.build->minor, stack->python);
    planning->has_locked_stack = keep_lock_file(planning);
    if (!planning->has_locked_stack)
        keep_environment(planning);
}
