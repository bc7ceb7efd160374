#include "fetch/export.h"
#include "install/acquire.h"
#include "install/tool.h"
#include "platform/system.h"
#include "setup/earlier.h"
#include "setup/locked.h"
#include "setup/setup.h"
#include "store/home.h"
#include "util/log.h"

/* One stack, and what a project's lock adds to it. */
struct part {
    const struct lock *lock;
    package_list more;
};

typedef LIST(struct part) part_list;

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

/* The packages of envfix.lock, and the solver, which installs them. */
static bool add_locked(struct planning *planning, part_list *parts, struct error *err)
{
    struct pool *pool = planning->pool;
    const struct lock_file *file = planning->lock_file;
    struct tool uv;
    earlier_keep_archives(planning);
    if (!planning_add_project(planning, err))
        return false;
    struct part part = {.lock = planning->plan.lock};
    struct python_target target = {.platform = part.lock->target.platform,
                                   .python = part.lock->stack.python};
    if (!lock_load_tool(pool, &planning->matrix, target, "uv", &uv, err))
        return false;
    if (planning->locked_solution) {
        part.more = solution_archives(pool, &file->solution, target.python);
        LIST_ADD_ALL(pool, &part.more, uv.packages);
    } else {
        log_warning("%s does not suit the project on that machine, so the mirror gets only %s. Run "
                    "`envfix lock` with the same options first.",
                    file->path, planning->plan.name);
    }
    EACH (pin, file->solution.pins)
        if (!pin->file)
            log_warning("the mirror lacks %s, which comes from an address or a folder", pin->name);
    LIST_ADD(pool, parts, part);
    return true;
}

/* A mirror is for some other machine. Unless the options describe it, it may have any card. */
static bool add_parts(struct planning *planning, const char *spec, part_list *parts,
                      struct error *err)
{
    const struct plan_options *options = planning->options;
    struct plan *plan = &planning->plan;
    bool is_described = options->machine || options->gpus.count;
    if (!planning_read_spec(planning, spec, err) || !earlier_recall(planning, err))
        return false;
    const struct lock_file *file = planning->lock_file;
    const char *platform = options->platform ? options->platform
                           : file            ? file->lock->target.platform
                                             : system_describe(planning->pool).platform;
    planning->machine = (struct machine){.system = {.platform = platform, .avx = true}};
    if (is_described && !planning_describe_machine(planning, err))
        return false;
    if (!planning_choose(planning, err))
        return false;
    if (!plan->lock_name)
        return planning_refuse(planning, err);
    if (file)
        return planning_load_lock(planning, err) && add_locked(planning, parts, err);
    if (!locked_judge(planning, err))
        return false;
    if (planning->project)
        log_warning("the mirror gets only %s for %s. For the project's other packages, run `envfix "
                    "lock` there first.",
                    plan->name, spec);

    struct runtime runtimes[] = {plan->runtime, plan->build->for_newer_gpus};
    bool has_other = runtimes[1].cuda && runtimes[1].cuda != runtimes[0].cuda;
    for (size_t i = 0; i < (has_other && !is_described ? 2 : 1); i++) {
        plan->runtime = runtimes[i];
        if (!planning_load_lock(planning, err))
            return false;
        LIST_ADD(planning->pool, parts, {.lock = plan->lock});
    }
    if (!is_described)
        name_other_builds(planning);
    return true;
}

bool setup_mirror(struct planning *planning, struct strings specs, struct source_options wanted,
                  const char *folder, package_list *packages, struct error *err)
{
    struct pool *pool = planning->pool;
    part_list parts = {0};
    struct sources sources;
    struct store store;
    EACH (spec, specs)
        if (!add_parts(planning, *spec, &parts, err))
            return false;
    const char *home = home_find(pool, err);
    if (!home || !export_check_folder(folder, err))
        return false;
    if (!sources_resolve(pool, &planning->matrix, wanted, &sources, err))
        return false;
    if (!store_open(pool, home, &store, err))
        return false;
    EACH (part, parts) {
        struct acquire_job job = {.store = &store,
                                  .sources = &sources,
                                  .lock = part->lock,
                                  .more = part->more,
                                  .goal = ACQUIRE_FOR_MIRROR,
                                  .destination = folder};
        if (!text_equal(part->lock->target.platform, system_describe(pool).platform))
            job.python = tool_python_with_pip(pool, &planning->matrix);
        const struct lock *lock = acquire_packages(pool, &job, err);
        if (!lock)
            return false;
        package_merge(pool, packages, lock->archives);
        package_merge(pool, packages, part->more);
        if (!export_mirror(&store, folder, *packages, job.missing, err))
            return false;
    }
    return true;
}
