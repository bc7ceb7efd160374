#include "repair/repair.h"
#include "base/human.h"
#include "cli/diagnosing.h"
#include "cli/output.h"
#include "cli/planning.h"
#include "cli/report_text.h"
#include "env/registry.h"
#include "install/records.h"
#include "platform/system.h"
#include "platform/terminal.h"
#include "repair/journal.h"
#include "store/home.h"
#include "util/log.h"
#include "verify/verify.h"

struct result {
    const char *home;
    struct diagnosing diagnosing;
    struct environment environment;
    struct repair_plan plan;
    bool changed;
    finding_list remaining;
    const struct report *report; /* NULL when it did not verify */
};

/* Somebody else's environment is changed only on their word. */
static bool confirm(const struct options *options, const char *question, struct error *err)
{
    if (!options->yes && !terminal_is_attached(stdin)) {
        error_set(err, ERROR_USAGE, "there is no terminal to ask on, so nothing was changed");
        return error_hint(err, "Add -y to go ahead.");
    }
    return output_confirm(options, question) ||
           error_set(err, ERROR_CANCELLED, "nothing was changed");
}

/* After `count` paths of an interrupted undo have been restored, the job is done. */
static bool undo(struct invocation *call, const struct environment *environment, const char *root,
                 size_t count, struct error *err)
{
    bool has_changes = journal_has_changes(root);
    bool is_due = has_changes && count == 0 && !call->options.dry_run;
    if (is_due && !output_confirm(&call->options, "Undo the latest repair?"))
        return error_set(err, ERROR_CANCELLED, "nothing was changed");
    system_catch_interrupts();
    if (is_due && !journal_undo(root, &count, err))
        return false;

    if (call->options.json) {
        cJSON *json = json_new_document(call->pool);
        json_put_string(json, "prefix", environment->prefix);
        cJSON_AddBoolToObject(json, "changed", count > 0);
        json_put_count(json, "restored", count);
        cJSON_AddBoolToObject(json, "can_undo", journal_has_changes(root));
        output_json(json);
    } else if (count) {
        output_line("Restored %s.%s", human_count(call->pool, count, "path"),
                    journal_has_changes(root) ? " An earlier repair can be undone too." : "");
    } else {
        output_line("There is %s repair to undo in %s.", has_changes ? "a" : "no",
                    environment->prefix);
    }
    return true;
}

static bool apply(const struct invocation *call, struct result *result, struct error *err)
{
    struct pool *pool = call->pool;
    struct sources sources;
    struct doctor_result after;
    if (!planning_sources(call, &result->diagnosing.matrix, &sources, err) ||
        !confirm(&call->options, "Make these changes?", err))
        return false;
    system_catch_interrupts();
    if (!repair_apply(&result->plan, result->home, &sources, err) ||
        !diagnosing_examine(pool, &result->diagnosing, &result->environment, &after, err))
        return false;
    result->changed = true;
    result->remaining = after.findings;
    return true;
}

static bool verify(const struct invocation *call, struct result *result, struct error *err)
{
    struct verify_options options = {.rounds = 1};
    struct report *report = POOL_NEW(call->pool, struct report);
    result->report = report;
    system_catch_interrupts();
    return verify_environment(call->pool, &result->diagnosing.matrix, result->diagnosing.machine,
                              &result->environment, options, report, err);
}

static void print_json(struct pool *pool, const struct result *result)
{
    cJSON *json = json_new_document(pool);
    json_put_string(json, "prefix", result->environment.prefix);
    cJSON_AddBoolToObject(json, "changed", result->changed);
    json_put_strings(json, "changes", result->plan.changes);
    diagnosing_put(json, result->remaining);
    if (result->report)
        report_put(cJSON_AddObjectToObject(json, "verify"), result->report);
    else
        cJSON_AddNullToObject(json, "verify");
    output_json(json);
}

static void print_text(struct pool *pool, const struct result *result, bool has_failed)
{
    /* A report shows the machine's findings, and the processes on the card, itself. */
    finding_list remaining = {0};
    EACH (finding, result->remaining) {
        bool is_in_report = false;
        if (result->report)
            EACH (other, result->report->findings)
                is_in_report |= text_equal(other->evidence, finding->evidence);
        if (!is_in_report)
            LIST_ADD(pool, &remaining, *finding);
    }
    if (result->report)
        report_text_print(result->report);
    diagnosing_print_apart(&result->diagnosing.advice, remaining);
    if (result->changed)
        output_line("%s: envfix repair %s --undo",
                    has_failed ? "The environment still has an error, as shown above. To take the "
                                 "changes back"
                               : "The changes are made. To take them back",
                    human_quote(pool, environment_word(&result->environment)));
    else
        output_line("Nothing was changed%s.",
                    result->plan.changes.count ? "" : ", as there is nothing that repair can mend");
}

static bool repair(struct invocation *call, struct result *result, struct error *err)
{
    struct pool *pool = call->pool;
    const struct options *options = &call->options;
    const struct repair_plan *plan = &result->plan;
    struct doctor_result *before = POOL_NEW(pool, struct doctor_result);
    if (!diagnosing_examine(pool, &result->diagnosing, &result->environment, before, err) ||
        !repair_plan_decide(pool, before, &result->plan, err))
        return false;
    line_printer *print = options->json ? log_info : output_line;
    if (plan->changes.count)
        print("Changes:");
    EACH (change, plan->changes)
        print("- %s", *change);

    result->remaining = before->unmendable;
    if (plan->changes.count && !options->dry_run && !apply(call, result, err))
        return false;
    finding_list remaining = plan->refusals;
    EACH (finding, result->remaining)
        LIST_ADD(pool, &remaining, *finding);
    result->remaining = remaining;
    bool has_error = diagnosing_has_error(remaining);
    if (!has_error && !options->dry_run && !options->no_verify && !verify(call, result, err))
        return false;

    call->outcome =
        has_error ? OUTCOME_FAILED : report_text_outcome(result->report, options->require_gpu);
    if (options->json)
        print_json(pool, result);
    else
        print_text(pool, result, call->outcome == OUTCOME_FAILED);
    return true;
}

bool command_repair(struct invocation *call, struct error *err)
{
    struct pool *pool = call->pool;
    struct result result = {.home = home_find(pool, err)};
    if (!result.home || !diagnosing_start(call, &result.diagnosing, err) ||
        !registry_find(pool, result.home, call->operands.count ? call->operands.items[0] : NULL,
                       &result.environment, err))
        return false;
    const char *root = repair_root(pool, &result.environment);
    size_t restored = 0;
    if (!call->options.dry_run &&
        !(registry_claim(pool, result.home, root, err) && journal_recover(root, &restored, err)))
        return false;
    return call->options.undo ? undo(call, &result.environment, root, restored, err)
                              : repair(call, &result, err);
}
