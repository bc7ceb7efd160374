#include "fetch/export.h"
#include "install/acquire.h"
#include "setup/setup.h"
#include "store/home.h"
#include "util/log.h"

typedef LIST(const struct lock *) lock_list;

static void name_other_builds(const struct planning *planning)
{
    const struct build *gathered = planning->plan.build;
    struct strings names = {0};
    EACH (build, planning->request.spec.release->builds) {
        if (build <= gathered || !text_equal(build->platform, gathered->platform))
            continue;
        if (text_equal(build->name, gathered->name))
            log_info("Older cards and drivers need TensorFlow %s as the relay's engine. To gather "
                     "that, describe the machine with --gpu and --driver.",
                     build->engine.tensorflow);
        else if (!planning->options->build && !gathered->engine.tensorflow)
            strings_add_once(planning->pool, &names, build->name);
    }
    if (names.count)
        log_info("Newer cards need another build. To gather one, add --build %s.",
                 text_join(planning->pool, names, " or --build "));
}

/* A mirror is for some other machine. Unless the options describe it, it may have any card. */
static bool add_locks(struct planning *planning, const char *spec, lock_list *locks,
                      struct error *err)
{
    const struct plan_options *options = planning->options;
    struct plan *plan = &planning->plan;
    bool is_described = options->machine || options->gpus.count;
    const char *platform =
        options->platform ? options->platform : system_describe(planning->pool).platform;
    planning->machine = (struct machine){.system = {.platform = platform, .avx = true}};
    if (!planning_read_spec(planning, spec, err))
        return false;
    if (is_described && !planning_describe_machine(planning, err))
        return false;
    if (!planning_choose(planning, err))
        return false;
    if (!plan->lock_name)
        return planning_refuse(planning, err);
    if (planning->project)
        log_warning("the mirror gets %s for %s, but not the project's other dependencies",
                    plan->name, spec);

    struct runtime runtimes[] = {plan->runtime, plan->build->for_newer_gpus};
    bool has_other = runtimes[1].cuda && runtimes[1].cuda != runtimes[0].cuda;
    for (size_t i = 0; i < (has_other && !is_described ? 2 : 1); i++) {
        plan->runtime = runtimes[i];
        if (!planning_load_lock(planning, err))
            return false;
        LIST_ADD(planning->pool, locks, plan->lock);
    }
    if (!is_described)
        name_other_builds(planning);
    return true;
}

bool setup_mirror(struct planning *planning, struct strings specs, struct source_options wanted,
                  const char *folder, package_list *packages, struct error *err)
{
    struct pool *pool = planning->pool;
    lock_list locks = {0};
    struct sources sources;
    struct store store;
    EACH (spec, specs)
        if (!add_locks(planning, *spec, &locks, err))
            return false;
    const char *home = home_find(pool, err);
    if (!home || !export_check_folder(folder, err))
        return false;
    if (!sources_resolve(pool, &planning->matrix, wanted, &sources, err))
        return false;
    if (!store_open(pool, home, &store, err))
        return false;
    EACH (each, locks) {
        struct acquire_job job = {.store = &store,
                                  .sources = &sources,
                                  .lock = *each,
                                  .goal = ACQUIRE_FOR_MIRROR,
                                  .destination = folder};
        const struct lock *lock = acquire_packages(pool, &job, err);
        if (!lock || !export_mirror(&store, folder, lock->archives, job.missing, err))
            return false;
        package_merge(pool, packages, lock->archives);
    }
    return true;
}
