#include "setup/locked.h"

#include "format/version.h"
#include "setup/digest.h"

#include <string.h>

static bool is_met(struct pool *pool, const struct solution *solution, const char *line)
{
    struct dependency need = requirement_parse(pool, line);
    const struct pin *pin = pin_find(solution->pins, need.project);
    if (strings_contain(solution->asked, line) || strings_contain(solution->more, line))
        return true;
    return pin && pin->file && !strpbrk(line, "[@") &&
           requirement_allows(need.specifiers, pin->version);
}

static bool breaks_constraint(struct pool *pool, const struct solution *solution, const char *line)
{
    struct dependency limit = requirement_parse(pool, line);
    const struct pin *pin = pin_find(solution->pins, limit.project);
    EACH (departure, solution->departures)
        if (text_equal(departure->asked, line))
            return false;
    return pin && pin->version && !requirement_allows(limit.specifiers, pin->version);
}

static const char *name_in(struct pool *pool, const char *line)
{
    return *line == '@' ? line : requirement_parse(pool, line).project;
}

struct strings locked_programs(const struct planning *planning, const struct solution *solution)
{
    struct strings names = {0};
    if (planning->is_lock_alone)
        return solution->program_names;
    strings_add_all(planning->pool, &names, planning->dependencies.programs);
    EACH (pin, solution->pins) {
        const char *program = knowledge_program_to_build(&planning->project->knowledge, pin->name);
        if (program && strings_contain(solution->program_names, program))
            strings_add_once(planning->pool, &names, program);
    }
    return names;
}

const char *locked_shortfall(const struct planning *planning, const struct solution *solution)
{
    struct pool *pool = planning->pool;
    const struct dependencies *dependencies = &planning->dependencies;
    const char *day = planning->options->as_of;
    struct strings names = {0};
    if (day && !text_equal(day, solution->day))
        return text_format(pool, "it is not as of %s", day);
    /* A later envfix may make other requirements of the same files, and the solution still holds.
     */
    bool is_same_project =
        planning->is_lock_alone || text_equal(solution->inputs, digest_inputs(planning));
    EACH (requirement,
          is_same_project ? planning->user_requirements : planning_solver_requirements(planning)) {
        const char *line = solution_line(pool, requirement, planning->project->folder);
        STRINGS_ADD(pool, &names, name_in(pool, line));
        if (!requirement->is_option && !matrix_is_tensorflow(requirement->project) &&
            !is_met(pool, solution, line))
            return text_format(pool, "%s asks for %s", requirement->place,
                               strchr(line, '@') ? "a package by its address" : line);
    }
    if (is_same_project)
        return NULL;
    EACH (line, dependencies->constraints)
        if (breaks_constraint(pool, solution, *line))
            return text_format(pool, "the project's constraints ask for %s", *line);
    EACH (line, solution->asked)
        if (!strings_contain(names, name_in(pool, *line)))
            return text_format(pool, "the project no longer asks for %s", *line);
    if (!text_equal(text_join(pool, locked_programs(planning, solution), " "),
                    text_join(pool, solution->program_names, " ")))
        return "the project needs other programs";
    return NULL;
}

/* Packages are chosen for a system, a Python and a TensorFlow, whichever build that is. */
static bool suits_same_packages(struct pool *pool, const struct lock *a, const struct lock *b)
{
    return text_equal(a->target.platform, b->target.platform) &&
           text_equal(a->stack.python, b->stack.python) && a->stack.keras == b->stack.keras &&
           version_is_within(a->stack.tensorflow, version_minor(pool, b->stack.tensorflow));
}

static const char *describe_move(const struct planning *planning)
{
    struct pool *pool = planning->pool;
    const struct lock *locked = planning->lock_file->lock;
    const char *platform = planning->plan.lock->target.platform;
    if (!text_equal(locked->target.platform, platform))
        return text_format(pool, "it is for %s, and not for %s", locked->target.platform, platform);
    return text_format(pool, "it has %s, and this takes %s", stack_describe(pool, &locked->stack),
                       stack_describe(pool, &planning->plan.stack));
}

static bool refuse_change(const struct planning *planning, const char *why, struct error *err)
{
    error_set(err, ERROR_CHANGED, "--locked cannot use " LOCK_FILE " as it is: %s", why);
    if (planning->lock_file && !planning->has_locked_stack)
        return error_hint(err, "Leave out --locked, to keep what can be kept. `envfix plan` says "
                               "why the stack moves.");
    return error_hint(err, "Run `envfix lock` in the project, or leave out --locked.");
}

bool locked_judge(struct planning *planning, struct error *err)
{
    struct pool *pool = planning->pool;
    const struct lock_file *file = planning->lock_file;
    struct plan *plan = &planning->plan;
    if (!file && planning->options->locked)
        return refuse_change(planning, "there is none", err);
    if (!file || !plan->lock)
        return true;
    const char *shortfall = locked_shortfall(planning, &file->solution);
    const char *move = planning->has_locked_stack ? NULL : describe_move(planning);
    bool suits = suits_same_packages(pool, file->lock, plan->lock);
    if ((move || shortfall) && planning->options->locked)
        return refuse_change(planning, move ? move : shortfall, err);
    if (suits && !shortfall)
        planning->locked_solution = &file->solution;
    if (move)
        STRINGS_ADD(pool, &plan->reasons,
                    text_format(pool, "The stack moves from " LOCK_FILE ": %s.", move));
    else if (shortfall)
        STRINGS_ADD(
            pool, &plan->reasons,
            text_format(pool, LOCK_FILE " is behind: %s. `envfix lock` updates it.", shortfall));
    if (planning->locked_solution)
        STRINGS_ADD(pool, &plan->reasons,
                    move ? "The other packages are those of " LOCK_FILE "."
                         : "Every package is that of " LOCK_FILE ".");
    return true;
}

setting_list locked_addresses(const struct planning *planning)
{
    struct pool *pool = planning->pool;
    setting_list addresses = {0};
    EACH (requirement, planning_solver_requirements(planning))
        if (solution_is_direct(requirement))
            LIST_ADD(pool, &addresses,
                     {.key = solution_line(pool, requirement, planning->project->folder),
                      .value = requirement->text});
    return addresses;
}

struct project *locked_as_project(struct pool *pool, const struct matrix *matrix,
                                  const struct lock_file *file, struct error *err)
{
    const struct stack *stack = &file->lock->stack;
    struct project *project = POOL_NEW(pool, struct project);
    *project = (struct project){.pool = pool, .folder = path_parent(pool, file->path)};
    if (!knowledge_load(pool, matrix, &project->knowledge, err))
        return NULL;
    const char *place = project_place(project, path_name(file->path), 1);
    const char *minor =
        stack->written_for ? stack->written_for : version_minor(pool, stack->tensorflow);
    struct strings lines = {0};
    STRINGS_ADD(pool, &lines, text_format(pool, "tensorflow==%s.*", minor));
    strings_add_all(pool, &lines, file->solution.asked);
    EACH (line, lines)
        if (!strchr(*line, '@'))
            project_add_need(project, project_parse_need(project, *line, place));
    return project;
}
