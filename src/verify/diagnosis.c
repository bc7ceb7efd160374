#include "verify/diagnosis.h"

#include "matrix/compat.h"

struct finding diagnosis_error(struct pool *pool, const struct verify_target *target,
                               const char *cause, const char *evidence)
{
    return (struct finding){.cause = cause,
                            .severity = SEVERITY_ERROR,
                            .evidence = evidence,
                            .facts = verify_target_facts(pool, target)};
}

struct finding diagnosis_of_holder(struct pool *pool, const struct gpu_usage *usage,
                                   const struct holder *holder)
{
    struct holder_facts facts = usage_inspect(pool, holder);
    struct text evidence = {.pool = pool};
    text_addf(&evidence, "%s %lu", facts.is_jupyter_kernel ? "Jupyter kernel" : "process",
              holder->pid);
    if (facts.process.user && facts.process.command)
        text_addf(&evidence, " (%s: %.80s)", facts.process.user, facts.process.command);
    if (holder->size_known)
        text_addf(&evidence, " holds %llu of the card's %llu MiB",
                  (unsigned long long)holder->memory_mib, (unsigned long long)usage->total_mib);
    else
        text_add(&evidence, " is using the card");
    return (struct finding){
        .cause = CAUSE("gpu-memory"),
        .severity = facts.is_desktop ? SEVERITY_INFO : SEVERITY_WARNING,
        .evidence = evidence.data,
        .fix = FIX("holder"),
        .facts = FACTS(pool, {"desktop", FACT_IF(facts.is_desktop)},
                       {"jupyter-kernel", FACT_IF(facts.is_jupyter_kernel)},
                       {"kill", facts.kill_command}),
    };
}

/* The largest process that is safe to blame, or NULL. One of unknown size is never blamed. */
static const struct holder *find_culprit(const struct failure *failure, bool must_hold_much)
{
    SCOPED_POOL(scratch);
    const struct gpu_usage *usage = &failure->usage;
    EACH (holder, usage->holders)
        if (holder->size_known && (!must_hold_much || usage_is_much(usage, holder->memory_mib)) &&
            !usage_inspect(scratch, holder).is_desktop)
            return holder;
    return NULL;
}

static void blame_holder(struct pool *pool, const struct failure *failure, struct finding *finding)
{
    const struct gpu_usage *usage = &failure->usage;
    const struct holder *culprit = find_culprit(failure, true);
    const char *evidence = finding->evidence;
    if (usage->known)
        evidence = text_format(pool, "%s, with %llu MiB free", evidence,
                               (unsigned long long)(usage->total_mib - usage->used_mib));
    if (culprit) {
        *finding = diagnosis_of_holder(pool, usage, culprit);
        finding->severity = SEVERITY_ERROR;
        evidence = text_format(pool, "%s; %s", evidence, finding->evidence);
    }
    finding->evidence = evidence;
}

static void blame_compute_mode(struct pool *pool, const struct failure *failure,
                               struct finding *finding)
{
    const struct gpu *gpu = failure->gpu;
    const struct holder *culprit = find_culprit(failure, false);
    const char *reason = culprit ? diagnosis_of_holder(pool, &failure->usage, culprit).evidence
                                 : "another process has the card";
    if (gpu && gpu->compute_mode == COMPUTE_PROHIBITED) {
        reason = "the card's compute mode is \"prohibited\"";
        finding->fix = FIX("prohibited");
        finding->facts = FACTS(pool, {"card", gpu->parent_uuid ? gpu->parent_uuid : gpu->selector});
    }
    finding->evidence = text_format(pool, "%s; %s", finding->evidence, reason);
}

bool diagnosis_of_failure(struct pool *pool, const struct failure *failure, struct finding *finding,
                          struct error *err)
{
    const char *outsider = failure->worker->answer.outsider;
    if (!failure_identify(pool, failure, finding, err))
        return false;
    if (text_equal(finding->cause, CAUSE("gpu-memory"))) {
        blame_holder(pool, failure, finding);
    } else if (text_equal(finding->cause, CAUSE("gpu-busy"))) {
        blame_compute_mode(pool, failure, finding);
    } else if (text_equal(finding->cause, CAUSE("python-deps")) && outsider) {
        finding->fix = FIX("shadow-unknown");
        finding->evidence =
            text_format(pool, "the import ran %s, from outside the environment, and failed with %s",
                        outsider, finding->evidence);
    }
    return true;
}

bool diagnosis_refuses_cudnn(struct pool *pool, const struct verify_target *target,
                             const char *version, struct finding *finding)
{
    const struct build *release = target->build;
    if (!release || compat_accepts_cudnn(release, version))
        return false;
    *finding = diagnosis_error(pool, target, CAUSE("cudnn-version"),
                               text_format(pool, "%s is cuDNN %s, and TensorFlow %s needs %s",
                                           target->cudnn, version, target->tensorflow,
                                           compat_describe_accepted_cudnn(pool, release)));
    return true;
}
