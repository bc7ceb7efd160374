#include "install/install.h"
#include "base/human.h"
#include "base/path.h"
#include "cli/kept.h"
#include "cli/output.h"
#include "cli/planning.h"
#include "cli/project_output.h"
#include "cli/report_text.h"
#include "env/registry.h"
#include "host/detect.h"
#include "install/jupyter.h"
#include "install/records.h"
#include "install/requirements.h"
#include "install/settings_files.h"
#include "platform/fs.h"
#include "project/import_check.h"
#include "store/home.h"
#include "util/sha256.h"
#include "verify/verify.h"

#include <string.h>

struct result {
    struct planning planning;
    const char *home;
    struct environment environment;
    struct install_result stack;
    bool was_checked_before;
    const struct report *report; /* NULL when this call did not verify */
    finding_list failed_imports;
};

static bool check_options(const struct options *options, struct error *err)
{
    const char *name = options->name;
    if (name && options->prefix) {
        error_set(err, ERROR_USAGE, "-n and -p both say where the environment goes");
        return error_hint(err, "Give one of them.");
    }
    if (name && (fs_looks_like_path(name) || name[0] == '.' || name[0] == '-')) {
        error_set(err, ERROR_USAGE, "\"%s\" cannot be a name", name);
        return error_hint(err, "A name has no slash, and starts with neither . nor -. For a "
                               "folder, use -p.");
    }
    return true;
}

/* Everything that can be refused before a byte is fetched. */
static bool accept_plan(const struct invocation *call, const struct planning *planning,
                        struct error *err)
{
    const struct plan *plan = &planning->plan;
    const char *platform = system_describe(call->pool).platform;
    if (!plan->lock || text_equal(plan->lock->target.platform, platform))
        return planning_accept(call, planning, err);
    error_set(err, ERROR_USAGE, "a %s stack cannot be installed on %s", plan->lock->target.platform,
              platform);
    return error_hint(err, "`envfix mirror` gathers its archives for the other machine.");
}

static struct request describe_request(const struct invocation *call,
                                       const struct planning *planning)
{
    struct pool *pool = call->pool;
    const struct options *options = &call->options;
    struct request request = {.project = planning->project ? planning->project->folder : NULL};
    EACH (path, options->requirements)
        LIST_ADD(pool, &request.requirements, fs_resolve(pool, *path));
    if (options->machine)
        STRINGS_ADD(pool, &request.options, "--machine", fs_resolve(pool, options->machine));
    EACH (gpu, options->gpus)
        STRINGS_ADD(pool, &request.options, "--gpu", *gpu);
    if (options->driver)
        STRINGS_ADD(pool, &request.options, "--driver", options->driver);
    /* Any other build shows in the stack. */
    if (text_equal(options->build, "pypi"))
        STRINGS_ADD(pool, &request.options, "--build", options->build);
    STRINGS_ADD(pool, &request.options, options->allow_unsupported ? "--allow-unsupported" : NULL);
    return request;
}

/* After a rebuild, whether in place or after a move from `built_for`. */
static bool follow_rebuild(struct pool *pool, const struct result *result, const char *built_for,
                           const struct sources *sources, struct error *err)
{
    const struct environment *environment = &result->environment;
    bool has_left = built_for && !fs_is_file(path_join(pool, built_for, ENVIRONMENT_MANIFEST));
    bool moves_kernel = has_left && jupyter_is_registered(built_for);
    if (has_left &&
        !(jupyter_unregister(built_for, err) && registry_forget(result->home, built_for, err)))
        return false;
    if (moves_kernel && !jupyter_register(pool, environment, err))
        return false;
    /* Under another Python, ipykernel has lost its compiled dependencies. */
    if (result->stack.kept.packages.count && jupyter_is_registered(environment->prefix) &&
        !jupyter_install_ipykernel(environment, sources, err))
        return err->code == ERROR_CLIENT &&
               error_hint(err,
                          "The environment is rebuilt, but its Jupyter kernel needs: "
                          "envfix kernel %s",
                          human_quote(pool, environment->prefix));
    return true;
}

static bool install(const struct install_job *job, struct result *result, struct error *err)
{
    struct pool *pool = result->stack.kept.pool;
    struct environment before;
    const char *built_for =
        environment_open(pool, job->prefix, &before, err) ? before.built_for : NULL;
    if (!install_stack(job, &result->stack, err))
        return false;
    result->planning.plan.lock = result->stack.lock;
    kept_log_set_aside(job->prefix, &result->stack.kept);
    return environment_open(pool, job->prefix, &result->environment, err) &&
           follow_rebuild(pool, result, built_for, job->sources, err);
}

static bool add_requirements(struct pool *pool, struct result *result,
                             const struct sources *sources, struct error *err)
{
    SCOPED_POOL(claim);
    const struct planning *planning = &result->planning;
    const struct project *project = planning->project;
    const struct environment *environment = &result->environment;
    if (!planning->requirements.count && !project)
        return true;
    /* pip may change what an earlier check saw. */
    const struct dependencies *dependencies = &planning->dependencies;
    if (!registry_claim(claim, result->home, environment->prefix, err) ||
        !registry_record(result->home, environment->prefix, NULL, err) ||
        (dependencies->keras_limit &&
         !settings_files_widen(environment->prefix, dependencies->keras_limit,
                               dependencies->wider_keras_limit, err)) ||
        !requirements_install(environment, sources, planning->requirements, err))
        return false;
    return !project ||
           ((!project->is_package ||
             requirements_install_folder(environment, sources, project->folder, err)) &&
            import_check(pool, environment, sources, dependencies, &result->failed_imports, err));
}

/* Changes when the driver or the cards do, and with them what a check would find. */
static const char *fingerprint(struct pool *pool, const struct machine *machine)
{
    cJSON *facts = json_new(pool);
    machine_put(facts, machine);
    struct strings faults = {0};
    EACH (finding, machine->findings)
        STRINGS_ADD(pool, &faults, finding->cause, finding->evidence);
    json_put_strings(facts, "findings", faults);
    const char *text = json_print(pool, facts, false);
    struct digest digest = sha256_of(text, strlen(text));
    return text_copy(pool, digest.hex);
}

static bool verify(const struct invocation *call, struct result *result, struct error *err)
{
    struct pool *pool = call->pool;
    struct planning *planning = &result->planning;
    const char *prefix = result->environment.prefix;
    /* Whatever machine the plan was for, the check runs on this one. */
    struct machine *machine =
        planning->is_this_machine ? &planning->machine : POOL_NEW(pool, struct machine);
    if (!planning->is_this_machine && !detect_machine(pool, machine, err))
        return false;
    const char *here = fingerprint(pool, machine);
    result->was_checked_before = text_equal(registry_checked_on(pool, result->home, prefix), here);
    if (result->was_checked_before && !call->options.require_gpu)
        return true;

    struct verify_options options = {.rounds = 1};
    struct report *report = POOL_NEW(pool, struct report);
    result->report = report;
    return verify_environment(pool, &planning->matrix, machine, &result->environment, options,
                              report, err) &&
           registry_record(result->home, prefix,
                           report_status(report) == REPORT_FAILED ? NULL : here, err);
}

/* The stack stays when pip fails, so the user still learns whether it works. */
static bool finish(const struct invocation *call, struct result *result,
                   const struct sources *sources, struct error *err)
{
    struct error ignored;
    bool is_added = add_requirements(call->pool, result, sources, err);
    if (call->options.no_verify || (!is_added && err->code != ERROR_CLIENT))
        return is_added;
    bool is_checked = verify(call, result, is_added ? err : &ignored);
    if (!is_added && is_checked && result->report && !call->options.json)
        report_text_print(result->report);
    return is_added && is_checked;
}

static void print_json(struct pool *pool, const struct result *result)
{
    cJSON *json = json_new_document(pool);
    json_put_string(json, "name", result->environment.name);
    json_put_string(json, "prefix", result->environment.prefix);
    cJSON_AddBoolToObject(json, "changed", result->stack.changed);
    kept_put_set_aside(json, &result->stack.kept);
    project_output_put_plan(pool, cJSON_AddObjectToObject(json, "plan"), &result->planning);
    finding_put_all(json, result->failed_imports);
    if (result->report)
        report_put(cJSON_AddObjectToObject(json, "verify"), result->report);
    else
        cJSON_AddNullToObject(json, "verify");
    output_json(json);
}

static void print_text(const struct invocation *call, const struct result *result)
{
    const struct environment *environment = &result->environment;
    const char *word =
        human_quote(call->pool, call->options.prefix ? environment->prefix : environment->name);
    if (result->report)
        report_text_print(result->report);
    output_findings(result->failed_imports);
    output_line("%s is %sinstalled in %s", environment->name,
                result->stack.changed ? "" : "already ", environment->prefix);
    if (result->was_checked_before && !result->report &&
        !machine_visible_gpus(&result->planning.machine))
        output_line("The GPU is unverified, because there is none to check on.");
    else if (!result->report)
        output_line("%s: envfix verify %s",
                    result->was_checked_before ? "To check it again"
                                               : "The GPU is unverified. Check it",
                    word);
    if (!result->report || report_status(result->report) != REPORT_FAILED)
        output_line("Use it: envfix run %s -- python train.py", word);
}

bool command_install(struct invocation *call, struct error *err)
{
    struct pool *pool = call->pool;
    const struct options *options = &call->options;
    struct result result = {.home = home_find(pool, err), .stack.kept.pool = pool};
    struct planning *planning = &result.planning;
    if (!result.home || !check_options(options, err) || !planning_start(call, planning, err))
        return false;
    struct request request = describe_request(call, planning);
    const char *chosen = options->name ? text_format(pool, "%s/envs/%s", result.home, options->name)
                                       : options->prefix;
    const char *prefix = chosen ? fs_resolve(pool, chosen)
                                : install_default_prefix(pool, result.home, planning_name(planning),
                                                         request.project);

    system_catch_interrupts();
    struct sources sources;
    const struct install_job job = {result.home, prefix,  planning->plan.lock,
                                    &sources,    request, options->force};
    if (!install_check_prefix(prefix, err) || !accept_plan(call, planning, err) ||
        !planning_sources(call, &planning->matrix, &sources, err) || !install(&job, &result, err) ||
        !finish(call, &result, &sources, err))
        return false;

    if (options->json)
        print_json(pool, &result);
    else
        print_text(call, &result);
    call->outcome = report_text_outcome(result.report, options->require_gpu);
    if (finding_has_error(result.failed_imports))
        call->outcome = OUTCOME_FAILED;
    return true;
}
