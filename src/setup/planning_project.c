/* The whole of planning, with what a project, its lock and its environment add to it. */
#include "env/registry.h"
#include "format/version.h"
#include "project/resolve.h"
#include "project/warnings.h"
#include "setup/earlier.h"
#include "setup/locked.h"
#include "setup/planning.h"
#include "store/home.h"

bool planning_decide(struct planning *planning, const char *spec, struct error *err)
{
    struct pool *pool = planning->pool;
    if (!planning_read_spec(planning, spec, err))
        return false;
    const char *home = home_find(pool, IGNORED_ERROR);
    if (home && planning->project && !planning->prefix && !planning->is_for_image &&
        !planning->is_lock_alone)
        planning->prefix = registry_prefix_of_project(pool, home, planning->project->folder);
    return planning_decide_rest(planning, err);
}

bool planning_decide_rest(struct planning *planning, struct error *err)
{
    const struct plan_options *options = planning->options;
    /* Bad input is reported before the driver is started, which can take seconds. */
    if (!earlier_recall(planning, err))
        return false;
    EACH (path, options->requirements)
        if (!requirements_file_read(planning->pool, *path, &planning->user_requirements, err))
            return false;
    LIST_ADD_ALL(planning->pool, &planning->requirements, planning->user_requirements);
    if (planning->is_for_image && options->platform && !text_equal(options->platform, "linux-64")) {
        error_set(err, ERROR_USAGE, "an image is always for linux-64");
        return error_hint(err, "Leave out --platform.");
    }
    if (!planning_describe_machine(planning, err))
        return false;
    /* An image has a Linux and a C library of its own. Only the cards and the driver are the
     * host's. */
    if (planning->is_for_image) {
        planning->machine.system.platform = "linux-64";
        planning->machine.system.glibc = NULL;
    }
    if (!planning_choose(planning, err) || !planning_load_lock(planning, err))
        return false;
    earlier_keep_archives(planning);
    return true;
}

/* The first release from the code's own that had this Python, so that its packages have wheels. */
static const char *era_of(const struct matrix *matrix, const struct plan *plan)
{
    EACH (release, matrix->releases)
        if (plan->stack.written_for && version_compare(release->minor, plan->build->minor) < 0 &&
            version_compare(release->minor, plan->stack.written_for) >= 0 &&
            version_compare(release->builds.items->newest_python, plan->stack.python) >= 0)
            return release->minor;
    return plan->build->minor;
}

/* With --tf the user has chosen the release, so the plan stands. */
static void add_obstacles(struct planning *planning)
{
    struct pool *pool = planning->pool;
    struct plan *plan = &planning->plan;
    finding_list findings = warnings_for_obstacles(pool, planning->choice.obstacles, &plan->stack,
                                                   !planning->options->tensorflow);
    LIST_ADD_ALL(pool, &planning->warnings, findings);
    if (!finding_has_error(findings) || plan->verdict == VERDICT_UNSUPPORTED)
        return;
    struct finding *error = &findings.items[0];
    facts_set(&error->facts, "uses", error->evidence);
    plan->verdict = VERDICT_UNSUPPORTED;
    plan->cause = error->cause;
    plan->deciding_reason = advice_sentence(pool, SENTENCE("cannot-move"), error->facts);
    LIST_ADD(pool, &plan->reasons, plan->deciding_reason);
    verdict_suggest(plan, FIX("tf-too-new"), error->facts);
}

bool planning_add_project(struct planning *planning, struct error *err)
{
    struct pool *pool = planning->pool;
    const struct project *project = planning->project;
    struct plan *plan = &planning->plan;
    struct dependencies *dependencies = &planning->dependencies;
    if (!project)
        return locked_judge(planning, err);
    struct dependency_target target = {.minor = plan->build->minor,
                                       .era = era_of(&planning->matrix, plan),
                                       .day = planning->choice.date.day,
                                       .lock = plan->lock,
                                       .user_lines = planning->user_requirements,
                                       .is_moved =
                                           planning->choice.is_moved || plan->stack.written_for,
                                       .is_image = planning->is_for_image};
    if (plan->lock)
        *dependencies = resolve_dependencies(project, target);
    /* In an environment, the file of constraints is edited instead, since it may exist already. */
    if (plan->lock && planning->is_for_image)
        plan->lock = lock_with_constraint(pool, plan->lock, dependencies->keras_limit,
                                          dependencies->wider_keras_limit);
    LIST_ADD_ALL(pool, &planning->requirements, dependencies->requirements);
    struct strings reasons = planning->choice.reasons;
    strings_add_all(pool, &reasons, plan->reasons);
    strings_add_all(pool, &reasons, dependencies->reasons);
    plan->reasons = reasons;
    planning->warnings = plan->stack.engine.tensorflow ? warnings_for_relay(project)
                                                       : warnings_for(project, plan->stack.cuda);
    add_obstacles(planning);
    return knowledge_check(&project->knowledge, err) && locked_judge(planning, err);
}

char *planning_recipe(const struct planning *planning, enum recipe_format format, struct error *err)
{
    struct image_contents contents = {.requirements = planning->requirements,
                                      .expects_package =
                                          planning->project && planning->project->is_package};
    if (planning->locked_solution) {
        contents.requirements = (requirement_list){0};
        contents.solution = planning->locked_solution;
        contents.addresses = locked_addresses(planning);
    }
    contents.programs = planning->dependencies.programs;
    return recipe_write(planning->pool, &planning->matrix, &planning->plan, contents, format, err);
}
