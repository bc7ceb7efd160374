#include "setup/setup.h"

#include "base/human.h"
#include "env/registry.h"
#include "host/detect.h"
#include "install/jupyter.h"
#include "install/records.h"
#include "install/requirements.h"
#include "install/settings_files.h"
#include "platform/fs.h"
#include "setup/earlier.h"
#include "util/log.h"
#include "verify/verify.h"

#include <string.h>

static struct request describe_request(const struct planning *planning)
{
    struct pool *pool = planning->pool;
    const struct plan_options *options = planning->options;
    struct request request = {.project = planning->project && !planning->is_lock_alone
                                             ? planning->project->folder
                                             : NULL};
    EACH (path, options->requirements)
        LIST_ADD(pool, &request.requirements, fs_resolve(pool, *path));
    if (options->machine)
        STRINGS_ADD(pool, &request.options, "--machine", fs_resolve(pool, options->machine));
    EACH (gpu, options->gpus)
        STRINGS_ADD(pool, &request.options, "--gpu", *gpu);
    if (options->driver)
        STRINGS_ADD(pool, &request.options, "--driver", options->driver);
    /* The manifest names any other build, and Keras 2. */
    if (text_equal(options->build, BUILD_PYPI))
        STRINGS_ADD(pool, &request.options, "--build", options->build);
    if (text_equal(options->keras, "3"))
        STRINGS_ADD(pool, &request.options, "--keras", options->keras);
    STRINGS_ADD(pool, &request.options, options->allow_unsupported ? "--allow-unsupported" : NULL);
    return request;
}

bool setup_plan(struct setup *setup, const char *spec, const char *prefix, struct error *err)
{
    struct planning *planning = &setup->planning;
    struct pool *pool = planning->pool;
    struct install_job *job = &setup->install;
    planning->starts_afresh = job->force;
    if (!planning_read_spec(planning, spec, err))
        return false;
    job->request = describe_request(planning);
    const char *folder = job->request.project;
    if (prefix)
        planning->prefix = fs_resolve(pool, prefix);
    else if (folder)
        planning->prefix = registry_prefix_of_project(pool, job->home, folder);
    if (!planning->prefix && planning->project)
        planning->prefix = install_default_prefix(pool, job->home, planning_name(planning), folder);
    if (!planning_decide_rest(planning, err))
        return false;
    /* A version's environment is named after the release that was chosen. */
    if (!planning->prefix) {
        planning->prefix = install_default_prefix(pool, job->home, planning_name(planning), NULL);
        earlier_keep_archives(planning);
    }
    job->prefix = planning->prefix;
    if (planning->is_lock_alone && planning->is_guest && !prefix) {
        error_set(err, ERROR_EXISTS, "%s belongs to a project", job->prefix);
        return error_hint(err, "Choose another name with -n.");
    }
    if (!planning_add_project(planning, err))
        return false;
    if (!install_check_prefix(job->prefix, err))
        return false;
    job->lock = planning->plan.lock;
    if (job->lock && job->lock->engine &&
        !install_check_prefix(path_join(pool, job->prefix, ENVIRONMENT_ENGINE), err))
        return false;
    const char *platform = system_describe(pool).platform;
    if (!job->lock || text_equal(job->lock->target.platform, platform))
        return true;
    error_set(err, ERROR_USAGE, "a %s stack cannot be installed on %s", job->lock->target.platform,
              platform);
    return error_hint(err, "`envfix mirror` gathers its archives for the other machine.");
}

/* Moves the registry's entry and Jupyter's kernel from a prefix that is no longer there. */
static bool forget_old_prefix(struct setup *setup, const char *old, struct error *err)
{
    bool has_kernel = jupyter_is_registered(old);
    if (!jupyter_unregister(old, err))
        return false;
    if (!registry_forget(setup->install.home, old, err))
        return false;
    return has_kernel ? jupyter_register(setup->planning.pool, &setup->environment, err) != NULL
                      : true;
}

/* Whether the environment has other archives than the plan, and is this project's to change. */
static bool is_outdated(const struct setup *setup, const struct environment *present)
{
    SCOPED_POOL(scratch);
    const struct planning *planning = &setup->planning;
    const struct lock *lock = setup->install.lock;
    const char *saved_path = path_join(scratch, present->prefix, ENVIRONMENT_LOCK);
    if (!stack_equal(&present->stack, &lock->stack))
        return planning->owns_prefix;
    const struct lock *saved = lock_load_saved(scratch, saved_path, lock, IGNORED_ERROR);
    return planning->has_locked_stack && !(saved && lock_has_same_archives(saved, lock));
}

bool setup_install(struct setup *setup, struct error *err)
{
    struct pool *pool = setup->planning.pool;
    const char *prefix = setup->install.prefix;
    struct environment before;
    const char *old = environment_open(pool, prefix, &before, err) ? before.built_for : NULL;
    if (old && !setup->install.force && is_outdated(setup, &before)) {
        log_info("Rebuilding the environment, which has %s.", stack_describe(pool, &before.stack));
        setup->install.force = true;
    }
    /* For another stack, the project's packages are chosen anew. */
    if (old && setup->planning.project &&
        (setup->drops_packages || !stack_equal(&before.stack, &setup->install.lock->stack)))
        setup->install.dropped = setup->planning.record.added;
    setup->result.kept.pool = pool;
    if (!install_stack(&setup->install, &setup->result, err))
        return false;
    setup->planning.plan.lock = setup->result.lock;
    if (!environment_open(pool, prefix, &setup->environment, err))
        return false;
    bool has_moved = old && !fs_is_file(path_join(pool, old, ENVIRONMENT_MANIFEST));
    if (has_moved && !forget_old_prefix(setup, old, err))
        return false;
    /* Under another Python, ipykernel has lost its compiled dependencies. */
    if (!setup->result.kept.packages.count || !jupyter_is_registered(prefix))
        return true;
    if (jupyter_install_ipykernel(&setup->environment, setup->install.sources, err))
        return true;
    if (err->code == ERROR_CLIENT)
        error_hint(err,
                   "The environment is rebuilt, but its Jupyter kernel needs: envfix kernel %s",
                   human_quote(pool, prefix));
    return false;
}

bool setup_add_requirements(struct setup *setup, struct error *err)
{
    SCOPED_POOL(locked_prefix);
    const struct planning *planning = &setup->planning;
    const struct project *project = planning->project;
    const struct dependencies *dependencies = &planning->dependencies;
    const struct environment *environment = &setup->environment;
    const struct install_job *job = &setup->install;
    if (!planning->requirements.count && !project)
        return true;
    if (!registry_lock(locked_prefix, job->home, job->prefix, err))
        return false;
    if (dependencies->keras_limit && !settings_files_widen(job->prefix, dependencies->keras_limit,
                                                           dependencies->wider_keras_limit, err))
        return false;
    /* New packages may change what an earlier check saw. */
    const char *checked_on = registry_checked_on(locked_prefix, job->home, job->prefix);
    if (!registry_record(job->home, job->prefix, NULL, err))
        return false;
    if (!project)
        return requirements_install(environment, job->sources, planning->requirements, err);
    struct sync_job sync = {.planning = planning,
                            .environment = environment,
                            .sources = job->sources,
                            .home = job->home,
                            .was_rebuilt = setup->result.was_built};
    if (!sync_project(&sync, &setup->synced, err))
        return false;
    return setup->synced.changes.count ? true
                                       : registry_record(job->home, job->prefix, checked_on, err);
}

/* Changes when the driver or the cards do, and with them what a check would find. */
static struct digest fingerprint(struct pool *pool, const struct machine *machine)
{
    cJSON *facts = json_new(pool);
    machine_put(facts, machine);
    EACH (finding, machine->findings)
        json_put_string(facts, finding->cause, finding->evidence);
    const char *text = json_print(pool, facts, false);
    return sha256_of(text, strlen(text));
}

bool setup_verify(struct setup *setup, bool always, struct error *err)
{
    struct planning *planning = &setup->planning;
    struct pool *pool = planning->pool;
    const struct install_job *job = &setup->install;
    /* Whatever machine the plan was for, the check runs on this one. */
    struct machine *machine =
        planning->is_this_machine ? &planning->machine : POOL_NEW(pool, struct machine);
    if (!planning->is_this_machine && !detect_machine(pool, machine, err))
        return false;
    struct digest here = fingerprint(pool, machine);
    setup->was_checked_before =
        text_equal(registry_checked_on(pool, job->home, job->prefix), here.hex);
    if (setup->was_checked_before && !always &&
        !verify_would_warm_up(&planning->matrix, machine, &setup->environment, job->home))
        return true;

    struct verify_options options = {.rounds = 1, .warm_up_home = job->home};
    struct report *report = POOL_NEW(pool, struct report);
    if (!verify_environment(pool, &planning->matrix, machine, &setup->environment, options, report,
                            err))
        return false;
    setup->report = report;
    bool has_failed = report_status(report) == REPORT_FAILED;
    return registry_record(job->home, job->prefix, has_failed ? NULL : here.hex, err);
}
