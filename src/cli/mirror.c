#include "base/human.h"
#include "cli/output.h"
#include "cli/planning.h"
#include "fetch/export.h"
#include "install/acquire.h"
#include "platform/fs.h"
#include "store/home.h"
#include "store/store.h"
#include "util/log.h"

typedef LIST(const struct lock *) lock_list;

/* Adds the lock's packages to `packages` too. */
static bool add_stack(struct pool *pool, struct acquire_job *job, package_list *packages,
                      struct error *err)
{
    const struct lock *lock = acquire_packages(pool, job, err);
    if (!lock)
        return false;
    package_merge(pool, packages, lock->packages);
    return export_mirror(job->store, job->destination, lock->packages, job->missing, err);
}

/* A mirror is for some other machine. Unless the options describe it, it may have any card. */
static bool add_locks(const struct invocation *call, struct planning *planning, const char *spec,
                      lock_list *locks, struct error *err)
{
    const struct options *options = &call->options;
    struct machine *machine = &planning->machine;
    bool is_described = options->machine || options->gpus.count;
    *machine = (struct machine){.system = {.platform = options->platform, .avx = true}};
    if (!options->platform)
        machine->system.platform = system_describe(call->pool).platform;
    struct plan_request request;
    if (!planning_request(call, planning, spec, &request, err) ||
        (is_described && !planning_describe_machine(call, planning, err)) ||
        !planning_choose(planning, &request, err))
        return false;

    struct plan plan =
        plan_decide((struct plan_input){call->pool, &planning->matrix, &request, machine});
    if (!plan.lock_name)
        return planning_refuse(call->pool, &plan, err);
    if (planning->project)
        log_warning("the mirror gets %s for %s, but not the project's other dependencies",
                    plan.name, spec);
    struct runtime runtimes[] = {plan.runtime, plan.build->for_newer_gpus};
    bool has_other = runtimes[1].cuda && runtimes[1].cuda != runtimes[0].cuda;
    for (size_t i = 0; i < (has_other && !is_described ? 2 : 1); i++) {
        plan.runtime = runtimes[i];
        if (!planning_load_lock(call, &planning->matrix, &request, &plan, err))
            return false;
        LIST_ADD(call->pool, locks, plan.lock);
    }
    EACH (build, request.spec.release->builds)
        if (!is_described && !options->build && build != plan.build &&
            text_equal(build->platform, machine->system.platform))
            log_info("Newer cards need %s instead. To gather that, add --build %s.",
                     build->distribution, build->name);
    return true;
}

static void print_result(const struct invocation *call, const char *folder, package_list packages)
{
    struct pool *pool = call->pool;
    uint64_t size = 0;
    EACH (package, packages)
        size += package->size;
    if (call->options.json) {
        cJSON *result = json_new_document(pool);
        json_put_string(result, "folder", folder);
        json_put_count(result, "archives", packages.count);
        json_put_count(result, "size", size);
        output_json(result);
        return;
    }
    output_line("%s has %s (%s). NVIDIA's licences allow it for internal use only.", folder,
                human_count(pool, packages.count, "archive"), human_size(pool, size));
    output_line("Use it: envfix install %s --offline --mirror %s",
                human_quote(pool, call->operands.items[0]), human_quote(pool, folder));
}

bool command_mirror(struct invocation *call, struct error *err)
{
    struct pool *pool = call->pool;
    if (!call->options.output) {
        error_set(err, ERROR_USAGE, "`envfix mirror` needs a folder to fill");
        return error_hint(err, "Name it with -o DIR.");
    }
    const char *folder = fs_resolve(pool, call->options.output);
    const char *home = home_find(pool, err);
    struct planning planning;
    lock_list locks = {0};
    if (!home || !matrix_load(pool, call->options.matrices, &planning.matrix, err))
        return false;
    EACH (spec, call->operands)
        if (!add_locks(call, &planning, *spec, &locks, err))
            return false;

    system_catch_interrupts();
    struct sources sources;
    struct store store;
    if (!export_check_folder(folder, err) ||
        !planning_sources(call, &planning.matrix, &sources, err) ||
        !store_open(pool, home, &store, err))
        return false;
    package_list packages = {0};
    EACH (lock, locks) {
        if (!add_stack(pool,
                       &(struct acquire_job){&store, &sources, *lock, ACQUIRE_FOR_MIRROR, folder},
                       &packages, err))
            return false;
    }
    print_result(call, folder, packages);
    return true;
}
