#include "base/human.h"
#include "cli/kept.h"
#include "cli/output.h"
#include "cli/plan_output.h"
#include "cli/report_text.h"
#include "platform/fs.h"
#include "setup/setup.h"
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

/* The stack stays when pip fails, so the user still learns whether it works. */
static bool add_requirements_and_verify(const struct options *options, struct setup *setup,
                                        struct error *err)
{
    bool is_added = setup_add_requirements(setup, err);
    if (options->no_verify || (!is_added && err->code != ERROR_CLIENT))
        return is_added;
    bool is_checked = setup_verify(setup, options->require_gpu, is_added ? err : IGNORED_ERROR);
    if (!is_added && is_checked && setup->report && !options->json)
        report_text_print(setup->report);
    return is_added && is_checked;
}

static void print_json(struct pool *pool, const struct setup *setup)
{
    cJSON *json = json_new_document(pool);
    json_put_string(json, "name", setup->environment.name);
    json_put_string(json, "prefix", setup->environment.prefix);
    cJSON_AddBoolToObject(json, "changed", setup->result.changed);
    kept_put_set_aside(json, &setup->result.kept);
    plan_output_put(cJSON_AddObjectToObject(json, "plan"), &setup->planning);
    finding_put_all(json, setup->failed_imports);
    report_put_nested(json, setup->report);
    output_json(json);
}

static void print_text(const struct invocation *call, const struct setup *setup)
{
    const struct environment *environment = &setup->environment;
    const char *word =
        human_quote(call->pool, call->options.prefix ? environment->prefix : environment->name);
    if (setup->report)
        report_text_print(setup->report);
    output_findings(setup->failed_imports);
    output_line("%s is %sinstalled in %s", environment->name,
                setup->result.changed ? "" : "already ", environment->prefix);
    if (setup->was_checked_before && !setup->report &&
        !machine_visible_gpus(&setup->planning.machine))
        output_line("The GPU is unverified, because there is none to check on.");
    else if (!setup->report)
        output_line("%s: envfix verify %s",
                    setup->was_checked_before ? "To check it again"
                                              : "The GPU is unverified. Check it",
                    word);
    if (!setup->report || report_status(setup->report) != REPORT_FAILED)
        output_line("Use it: envfix run %s -- python train.py", word);
}

bool command_install(struct invocation *call, struct error *err)
{
    struct pool *pool = call->pool;
    const struct options *options = &call->options;
    struct sources sources;
    struct setup setup = {
        .install = {.home = home_find(pool, err), .sources = &sources, .force = options->force}};
    const char *home = setup.install.home;
    if (!home || !check_options(options, err))
        return false;
    if (!planning_open(pool, options->matrices, &options->plan, &setup.planning, err))
        return false;
    const char *prefix =
        options->name ? text_format(pool, "%s/envs/%s", home, options->name) : options->prefix;
    if (!setup_plan(&setup, call->operands.items[0], prefix, err))
        return false;

    system_catch_interrupts();
    if (!plan_output_accept(&setup.planning, err))
        return false;
    if (!sources_resolve(pool, &setup.planning.matrix, options_sources(pool, options), &sources,
                         err))
        return false;
    bool is_installed = setup_install(&setup, err);
    if (setup.environment.prefix)
        kept_log_set_aside(setup.install.prefix, &setup.result.kept);
    if (!is_installed || !add_requirements_and_verify(options, &setup, err))
        return false;

    if (options->json)
        print_json(pool, &setup);
    else
        print_text(call, &setup);
    call->outcome = report_text_outcome(setup.report, options->require_gpu);
    if (finding_has_error(setup.failed_imports))
        call->outcome = OUTCOME_FAILED;
    return true;
}
