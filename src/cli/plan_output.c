#include "cli/plan_output.h"

#include "cli/output.h"
#include "install/requirements.h"

#include <stdlib.h>
#include <string.h>

static const char *const rank_ids[] = {
    [CLAIM_CODE] = "code", [CLAIM_PIN] = "pin", [CLAIM_NOTE] = "note", [CLAIM_HINT] = "hint"};

static const char *const status_ids[] = {
    [IMPORT_PROVIDED] = "provided",
    [IMPORT_ADDED] = "added",
    [IMPORT_OPTIONAL] = "optional",
    [IMPORT_UNKNOWN] = "unknown",
};

static const char *describe_evidence(struct pool *pool, const struct evidence *evidence)
{
    const struct claim *claim = evidence->claim;
    struct text line = {.pool = pool};
    text_addf(&line, "%s: %s", claim->place, claim->quote);
    if (claim->is_stub)
        text_add(&line, " is a placeholder package, which is never installed");
    else if (claim->rank == CLAIM_CODE || claim->rank == CLAIM_HINT)
        text_addf(&line, " %s %s%s", claim->rank == CLAIM_CODE ? "needs" : "suggests",
                  claim->package, claim->specifiers);
    if (evidence->is_overruled)
        text_add(&line, claim->rank == CLAIM_CODE ? " (that code will fail)" : " (not met)");
    return line.data;
}

static const char *describe_import(struct pool *pool, const struct resolved_import *resolved)
{
    const char *outcome = "is in no table, so nothing is installed for it";
    if (resolved->status == IMPORT_OPTIONAL)
        outcome = "is optional, and skipped";
    if (resolved->status == IMPORT_ADDED)
        outcome = text_format(pool, "is not declared, so it adds %s", resolved->package);
    return text_format(pool, "%s: %s %s", resolved->import->place, resolved->import->module,
                       outcome);
}

/* One line for each reason that the plan's own sentences do not give. */
static void describe_left_out(struct pool *pool, const struct dependencies *dependencies,
                              setting_list *lines)
{
    struct strings reasons = {0};
    EACH (each, dependencies->left_out)
        strings_add_once(pool, &reasons, each->has_sentence ? NULL : each->reason);
    EACH (reason, reasons) {
        struct strings names = {0};
        EACH (each, dependencies->left_out)
            if (!each->has_sentence && text_equal(each->reason, *reason))
                LIST_ADD(pool, &names, each->name);
        LIST_ADD(
            pool, lines,
            {"Left out: ", text_format(pool, "%s (%s)", text_join(pool, names, ", "), *reason)});
    }
}

static void describe_programs(struct pool *pool, const struct dependencies *dependencies,
                              setting_list *lines)
{
    EACH (program, dependencies->programs)
        LIST_ADD(pool, lines, {"Program:  ", text_format(pool, "%s, from conda-forge", *program)});
    EACH (each, dependencies->missing_programs)
        LIST_ADD(
            pool, lines,
            {"Program:  ",
             text_format(pool, "%s: %s needs %s, which conda-forge lacks, so install it yourself",
                         each->place, each->package, each->name)});
}

/* Each key is a label. */
static setting_list describe_project(struct pool *pool, const struct planning *planning)
{
    const struct project *project = planning->project;
    setting_list lines = {0};
    if (!project)
        return lines;
    LIST_ADD(pool, &lines, {"Project:  ", project->folder});
    EACH (evidence, planning->choice.evidence)
        LIST_ADD(pool, &lines, {"Evidence: ", describe_evidence(pool, evidence)});
    const struct choice *choice = &planning->choice;
    if (choice->release_of_date)
        LIST_ADD(pool, &lines,
                 {"Evidence: ", text_format(pool, "the project's date suggests TensorFlow %s",
                                            choice->release_of_date)});
    if (choice->kept_release)
        LIST_ADD(pool, &lines,
                 {"Evidence: ", text_format(pool, "its lock or its environment has TensorFlow %s",
                                            choice->kept_release)});
    LIST_ADD(pool, &lines,
             {"As of:    ", text_format(pool, "%s (%s)", choice->date.day, choice->date.evidence)});
    EACH (resolved, planning->dependencies.imports)
        if (resolved->status != IMPORT_PROVIDED)
            LIST_ADD(pool, &lines, {"Import:   ", describe_import(pool, resolved)});
    describe_left_out(pool, &planning->dependencies, &lines);
    describe_programs(pool, &planning->dependencies, &lines);
    EACH (message, project->skipped)
        LIST_ADD(pool, &lines, {"Skipped:  ", *message});
    if (project->is_package)
        LIST_ADD(pool, &lines, {"Package:  ", "the project itself, used from its own folder"});
    return lines;
}

bool plan_for_command(const struct invocation *call, bool is_for_image, struct planning *planning,
                      struct error *err)
{
    if (!planning_open(call->pool, call->options.matrices, &call->options.plan, planning, err))
        return false;
    planning->is_for_image = is_for_image;
    if (!planning_decide(planning, call->operands.items[0], err))
        return false;
    return planning_add_project(planning, err);
}

void plan_output_print_project(const struct planning *planning)
{
    EACH (line, describe_project(planning->pool, planning))
        output_labelled(STYLE_BOLD, line->key, "%s", line->value);
    output_findings(planning->warnings);
    if (planning->warnings.count)
        output_line("%s", "");
}

bool plan_output_accept(const struct planning *planning, struct error *err)
{
    const struct plan *plan = &planning->plan;
    EACH (line, describe_project(planning->pool, planning))
        log_info("%s%s", line->key, line->value);
    output_findings_to(stderr, "", planning->warnings);
    if (!plan->lock ||
        (plan->verdict == VERDICT_UNSUPPORTED && !planning->options->allow_unsupported))
        return planning_refuse(planning, err);
    log_info("Stack: %s", stack_describe(planning->pool, &plan->stack));
    EACH (reason, plan->reasons)
        log_info("%s", *reason);
    return true;
}

static cJSON *append_place(struct pool *pool, cJSON *list, const char *place)
{
    const char *colon = strrchr(place, ':');
    cJSON *item = json_append_object(list);
    json_put_string(item, "place", place);
    json_put_string(item, "file", text_slice(pool, place, (size_t)(colon - place)));
    json_put_count(item, "line", strtoull(colon + 1, NULL, 10));
    return item;
}

static void put_dependencies(cJSON *object, const struct dependencies *dependencies)
{
    cJSON *list = cJSON_AddArrayToObject(object, "left_out");
    EACH (each, dependencies->left_out) {
        cJSON *item = json_append_object(list);
        json_put_string(item, "name", each->name);
        json_put_string(item, "place", each->place);
        json_put_string(item, "reason", each->reason);
    }
    list = cJSON_AddArrayToObject(object, "for_solver");
    EACH (line, dependencies->for_solver)
        cJSON_AddItemToArray(list, cJSON_CreateString(line->text));
    json_put_strings(object, "constraints", dependencies->constraints);
    json_put_strings(object, "programs", dependencies->programs);
    list = cJSON_AddArrayToObject(object, "missing_programs");
    EACH (each, dependencies->missing_programs) {
        cJSON *item = json_append_object(list);
        json_put_string(item, "name", each->name);
        json_put_string(item, "package", each->package);
        json_put_string(item, "place", each->place);
    }
}

static void put_project(struct pool *pool, cJSON *object, const struct planning *planning)
{
    json_put_string(object, "folder", planning->project->folder);
    cJSON_AddBoolToObject(object, "is_package", planning->project->is_package);
    cJSON *date = cJSON_AddObjectToObject(object, "as_of");
    json_put_string(date, "day", planning->choice.date.day);
    json_put_string(date, "evidence", planning->choice.date.evidence);
    json_put_string(date, "suggests", planning->choice.release_of_date);
    cJSON *list = cJSON_AddArrayToObject(object, "evidence");
    EACH (evidence, planning->choice.evidence) {
        const struct claim *claim = evidence->claim;
        cJSON *item = append_place(pool, list, claim->place);
        json_put_string(item, "kind", rank_ids[claim->rank]);
        json_put_string(item, "text", claim->quote);
        json_put_string(item, "allows",
                        text_format(pool, "%s%s", claim->package, claim->specifiers));
        cJSON_AddBoolToObject(item, "met", !evidence->is_overruled);
    }
    list = cJSON_AddArrayToObject(object, "imports");
    EACH (resolved, planning->dependencies.imports) {
        cJSON *item = append_place(pool, list, resolved->import->place);
        json_put_string(item, "module", resolved->import->module);
        json_put_string(item, "status", status_ids[resolved->status]);
        json_put_string(item, "package",
                        resolved->status == IMPORT_OPTIONAL ? NULL : resolved->package);
    }
    put_dependencies(object, &planning->dependencies);
    json_put_strings(object, "skipped", planning->project->skipped);
}

void plan_output_put(cJSON *object, const struct planning *planning)
{
    struct pool *pool = planning->pool;
    plan_put(object, &planning->plan);
    json_put_strings(object, "requirements",
                     requirements_without_tensorflow(pool, planning->requirements));
    if (planning->project)
        put_project(pool, cJSON_AddObjectToObject(object, "project"), planning);
    else
        cJSON_AddNullToObject(object, "project");
    finding_put_all(object, planning->warnings);
}
