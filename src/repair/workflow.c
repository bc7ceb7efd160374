#include "repair/workflow.h"

#include "host/detect.h"
#include "install/records.h"
#include "repair/journal.h"
#include "verify/verify.h"

bool repair_job_open(struct pool *pool, struct repair_job *job, bool is_dry_run, struct error *err)
{
    job->root = repair_root(pool, &job->environment);
    if (is_dry_run)
        return true;
    if (!registry_lock(pool, job->home, job->root, err))
        return false;
    return journal_recover(job->root, &job->restored, err);
}

bool repair_job_plan(struct pool *pool, struct repair_job *job, struct error *err)
{
    if (!detect_machine(pool, &job->machine, err))
        return false;
    if (!doctor_examine(pool, &job->matrix, &job->machine, &job->environment, &job->before, err))
        return false;
    if (!repair_plan_decide(pool, &job->before, &job->plan, err))
        return false;
    LIST_ADD_ALL(pool, &job->remaining, job->plan.refusals);
    EACH (finding, job->before.findings)
        if (!finding->fix || !text_after(finding->fix, "repair-"))
            LIST_ADD(pool, &job->remaining, *finding);
    return true;
}

bool repair_job_apply(struct pool *pool, struct repair_job *job, const struct sources *sources,
                      struct error *err)
{
    struct doctor_result *after = POOL_NEW(pool, struct doctor_result);
    system_catch_interrupts();
    if (!repair_apply(&job->plan, job->home, sources, err))
        return false;
    if (!doctor_examine(pool, &job->matrix, &job->machine, &job->environment, after, err))
        return false;
    job->changed = true;
    job->remaining.count = job->plan.refusals.count; /* they stand first */
    LIST_ADD_ALL(pool, &job->remaining, after->findings);
    return true;
}

bool repair_job_verify(struct pool *pool, struct repair_job *job, struct error *err)
{
    if (finding_has_error(job->remaining))
        return true;
    job->report = POOL_NEW(pool, struct report);
    system_catch_interrupts();
    return verify_environment(pool, &job->matrix, &job->machine, &job->environment,
                              (struct verify_options){.rounds = 1}, job->report, err);
}
