#include "base/human.h"
#include "cli/output.h"
#include "cli/report_text.h"
#include "env/registry.h"
#include "platform/terminal.h"
#include "repair/journal.h"
#include "repair/workflow.h"
#include "store/home.h"

/* Unlike output_confirm, this refuses when nobody can be asked: the environment is the user's. */
static bool confirm(const struct options *options, const char *question, struct error *err)
{
    if (!options->yes && !terminal_is_attached(stdin)) {
        error_set(err, ERROR_USAGE, "there is no terminal to ask on, so nothing was changed");
        return error_hint(err, "Add -y to go ahead.");
    }
    if (output_confirm(options, question))
        return true;
    return error_set(err, ERROR_CANCELLED, "nothing was changed");
}

/* If opening the job finished an interrupted undo, no further repair is undone. */
static bool undo(struct invocation *call, const struct repair_job *job, struct error *err)
{
    const char *root = job->root;
    size_t count = job->restored;
    bool has_changes = journal_has_changes(root);
    bool is_due = has_changes && count == 0 && !call->options.dry_run;
    if (is_due && !output_confirm(&call->options, "Undo the latest repair?"))
        return error_set(err, ERROR_CANCELLED, "nothing was changed");
    system_catch_interrupts();
    if (is_due && !journal_undo(root, &count, err))
        return false;

    if (call->options.json) {
        cJSON *json = json_new_document(call->pool);
        json_put_string(json, "prefix", job->environment.prefix);
        cJSON_AddBoolToObject(json, "changed", count > 0);
        json_put_count(json, "restored", count);
        cJSON_AddBoolToObject(json, "can_undo", journal_has_changes(root));
        output_json(json);
    } else if (count) {
        output_line("Restored %s.%s", human_count(call->pool, count, "path"),
                    journal_has_changes(root) ? " An earlier repair can be undone too." : "");
    } else {
        output_line("There is %s repair to undo in %s.", has_changes ? "a" : "no",
                    job->environment.prefix);
    }
    return true;
}

static void print_json(struct pool *pool, const struct repair_job *job)
{
    cJSON *json = json_new_document(pool);
    json_put_string(json, "prefix", job->environment.prefix);
    cJSON_AddBoolToObject(json, "changed", job->changed);
    json_put_strings(json, "changes", job->plan.changes);
    finding_put_with_cause(json, job->remaining);
    report_put_nested(json, job->report);
    output_json(json);
}

static void print_text(struct pool *pool, const struct repair_job *job, bool has_failed)
{
    /* A report shows the machine's findings, and the processes on the card, itself. */
    finding_list remaining = {0};
    EACH (finding, job->remaining) {
        bool is_in_report = false;
        if (job->report)
            EACH (other, job->report->findings)
                is_in_report |= text_equal(other->evidence, finding->evidence);
        if (!is_in_report)
            LIST_ADD(pool, &remaining, *finding);
    }
    if (job->report)
        report_text_print(job->report);
    output_findings(remaining);
    if (remaining.count)
        output_line("%s", "");
    if (job->changed)
        output_line("%s: envfix repair %s --undo",
                    has_failed ? "The environment still has an error, as shown above. To take the "
                                 "changes back"
                               : "The changes are made. To take them back",
                    human_quote(pool, environment_argument(&job->environment)));
    else
        output_line("Nothing was changed%s.",
                    job->plan.changes.count ? "" : ", as there is nothing that repair can mend");
}

static bool repair(struct invocation *call, struct repair_job *job, struct error *err)
{
    struct pool *pool = call->pool;
    const struct options *options = &call->options;
    if (!repair_job_plan(pool, job, err))
        return false;
    line_printer *print = options->json ? log_info : output_line;
    if (job->plan.changes.count)
        print("Changes:");
    EACH (change, job->plan.changes)
        print("- %s", *change);

    if (job->plan.changes.count && !options->dry_run) {
        struct sources sources;
        if (!sources_resolve(call->pool, &job->matrix, options_sources(call->pool, &call->options),
                             &sources, err))
            return false;
        if (!confirm(options, "Make these changes?", err))
            return false;
        if (!repair_job_apply(pool, job, &sources, err))
            return false;
    }
    if (!options->dry_run && !options->no_verify && !repair_job_verify(pool, job, err))
        return false;

    call->outcome = finding_has_error(job->remaining)
                        ? OUTCOME_FAILED
                        : report_text_outcome(job->report, options->require_gpu);
    if (options->json)
        print_json(pool, job);
    else
        print_text(pool, job, call->outcome == OUTCOME_FAILED);
    return true;
}

bool command_repair(struct invocation *call, struct error *err)
{
    struct pool *pool = call->pool;
    struct repair_job job = {.home = home_find(pool, err)};
    if (!job.home || !matrix_load(pool, call->options.matrices, &job.matrix, err))
        return false;
    if (!registry_find(pool, job.home, command_operand(call), &job.environment, err))
        return false;
    if (!repair_job_open(pool, &job, call->options.dry_run, err))
        return false;
    return call->options.undo ? undo(call, &job, err) : repair(call, &job, err);
}
