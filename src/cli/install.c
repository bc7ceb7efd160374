#include "cli/install.h"

#include "base/human.h"
#include "cli/kept.h"
#include "cli/output.h"
#include "cli/plan_output.h"
#include "cli/report_text.h"
#include "format/url.h"
#include "platform/fs.h"
#include "project/roles.h"
#include "project/warnings.h"
#include "setup/locked.h"
#include "setup/retry.h"
#include "store/home.h"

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

static const char *describe_change(struct pool *pool, const struct package_change *change)
{
    if (change->from && change->to)
        return text_format(pool, "%s %s (was %s)", change->name, change->to, change->from);
    return text_format(pool, "%s %s", change->name, change->to ? change->to : change->from);
}

static void log_moves_from_lock(const struct setup *setup)
{
    struct pool *pool = setup->planning.pool;
    const struct lock_file *file = setup->planning.lock_file;
    struct strings moves = {0};
    if (!file)
        return;
    EACH (locked, file->solution.pins) {
        const struct pin *pin = pin_find(setup->synced.solution.pins, locked->name);
        struct package_change move = {
            .name = locked->name, .from = locked->version, .to = pin ? pin->version : NULL};
        if (move.from && move.to && !text_equal(move.from, move.to))
            STRINGS_ADD(pool, &moves, describe_change(pool, &move));
    }
    if (moves.count)
        log_info("Moved from " LOCK_FILE ": %s", text_join(pool, moves, ", "));
}

static void log_packages(const struct setup *setup)
{
    enum { ADDED, CHANGED, REMOVED, KINDS };
    static const char *const labels[] = {"Added", "Changed", "Removed"};
    struct pool *pool = setup->planning.pool;
    const struct solution *solution = &setup->synced.solution;
    struct strings lists[KINDS] = {0};
    EACH (change, setup->synced.changes)
        STRINGS_ADD(pool,
                    &lists[!change->from ? ADDED
                           : change->to  ? CHANGED
                                         : REMOVED],
                    describe_change(pool, change));
    for (size_t i = 0; i < KINDS; i++)
        if (lists[i].count)
            log_info("%s: %s", labels[i], text_join(pool, lists[i], ", "));
    log_moves_from_lock(setup);
    setting_list addresses = locked_addresses(&setup->planning);
    EACH (departure, solution->departures) {
        const struct pin *pin = pin_find(solution->pins, departure->name);
        const char *address = settings_last(addresses, departure->asked);
        const char *asked = address ? url_redact(pool, address) : departure->asked;
        if (pin && pin->version)
            log_info("It takes %s %s in place of %s, since %s.", pin->name, pin->version, asked,
                     departure->reason);
        else
            log_warning("%s is left out, since %s", asked, departure->reason);
    }
}

bool install_packages_for(struct setup *setup, struct error *err)
{
    bool is_added = setup_add_requirements(setup, err) && retry_project(setup, err);
    log_packages(setup);
    return is_added;
}

/* The stack stays when pip fails, so the user still learns whether it works. */
static bool add_requirements_and_verify(const struct options *options, struct setup *setup,
                                        struct error *err)
{
    bool is_added = install_packages_for(setup, err);
    if (options->no_verify || (!is_added && err->code != ERROR_CLIENT))
        return is_added;
    bool is_checked = setup_verify(setup, options->require_gpu, is_added ? err : IGNORED_ERROR);
    if (!is_added && is_checked && setup->report && !options->json)
        report_text_print(setup->report);
    return is_added && is_checked;
}

static bool has_changed(const struct setup *setup)
{
    return setup->result.changed || setup->synced.changes.count;
}

static void put_packages(cJSON *json, const struct sync_result *synced)
{
    cJSON *list = cJSON_AddArrayToObject(json, "changes");
    EACH (change, synced->changes) {
        cJSON *item = json_append_object(list);
        json_put_string(item, "name", change->name);
        json_put_string(item, "from", change->from);
        json_put_string(item, "to", change->to);
    }
    solution_put_departures(json, &synced->solution);
}

static void print_json(struct pool *pool, const struct setup *setup)
{
    cJSON *json = json_new_document(pool);
    json_put_string(json, "name", setup->environment.name);
    json_put_string(json, "prefix", setup->environment.prefix);
    cJSON_AddBoolToObject(json, "changed", has_changed(setup));
    put_packages(json, &setup->synced);
    kept_put_set_aside(json, &setup->result.kept);
    plan_output_put(cJSON_AddObjectToObject(json, "plan"), &setup->planning);
    finding_put_all(json, setup->synced.findings);
    report_put_nested(json, setup->report);
    output_json(json);
}

static void print_use(struct pool *pool, const struct project *project, const char *environment)
{
    const char *script = project ? roles_training_script(project) : NULL;
    const char *here = fs_resolve(pool, ".");
    if (!script) {
        output_line("Use it: envfix run %s -- python YOUR_SCRIPT", environment);
        return;
    }
    /* A project's scripts mostly expect to start in its folder. */
    const char *below = path_below(project->folder, here);
    if (!below || *below)
        output_line("Go to the project: cd %s",
                    human_quote(pool, path_native(pool, below ? below : project->folder)));
    output_line("Use it: envfix run %s -- python %s", environment, human_quote(pool, script));
}

static void print_text(const struct invocation *call, const struct setup *setup)
{
    const struct environment *environment = &setup->environment;
    const char *word =
        human_quote(call->pool, call->options.prefix ? environment->prefix : environment->name);
    if (setup->report)
        report_text_print(setup->report);
    output_findings(setup->synced.findings);
    output_line("%s is %sinstalled in %s", environment->name, has_changed(setup) ? "" : "already ",
                environment->prefix);
    if (setup->was_checked_before && !setup->report &&
        !machine_visible_gpus(&setup->planning.machine))
        output_line("The GPU is unverified, because there is none to check on.");
    else if (!setup->report)
        output_line("%s: envfix verify %s",
                    setup->was_checked_before ? "To check it again"
                                              : "The GPU is unverified. Check it",
                    word);
    if ((!setup->report || report_status(setup->report) != REPORT_FAILED) &&
        !finding_has_error(setup->synced.findings))
        print_use(call->pool, setup->planning.project, word);
}

bool install_stack_for(const struct invocation *call, struct setup *setup, struct error *err)
{
    struct pool *pool = call->pool;
    const struct options *options = &call->options;
    struct sources *sources = POOL_NEW(pool, struct sources);
    const char *home = home_find(pool, err);
    *setup = (struct setup){.install = {.home = home, .sources = sources, .force = options->force}};
    if (!home || !check_options(options, err))
        return false;
    if (!planning_open(pool, options->matrices, &options->plan, &setup->planning, err))
        return false;
    const char *prefix =
        options->name ? text_format(pool, "%s/envs/%s", home, options->name) : options->prefix;
    if (!setup_plan(setup, call->operands.items[0], prefix, err))
        return false;

    system_catch_interrupts();
    if (!plan_output_accept(&setup->planning, err))
        return false;
    if (!sources_resolve(pool, &setup->planning.matrix, options_sources(pool, options), sources,
                         err))
        return false;
    bool is_installed = setup_install(setup, err);
    if (setup->environment.prefix)
        kept_log_set_aside(setup->install.prefix, &setup->result.kept);
    return is_installed;
}

bool command_install(struct invocation *call, struct error *err)
{
    struct pool *pool = call->pool;
    const struct options *options = &call->options;
    struct setup setup;
    if (!install_stack_for(call, &setup, err) || !add_requirements_and_verify(options, &setup, err))
        return false;

    const struct planning *planning = &setup.planning;
    if (planning->project && planning->is_this_machine && !machine_visible_gpus(&planning->machine))
        LIST_ADD_ALL(pool, &setup.synced.findings, warnings_without_gpu(planning->project));
    if (options->json)
        print_json(pool, &setup);
    else
        print_text(call, &setup);
    call->outcome = report_text_outcome(setup.report, options->require_gpu);
    if (finding_has_error(setup.synced.findings))
        call->outcome = OUTCOME_FAILED;
    return true;
}
