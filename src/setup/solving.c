#include "setup/solving.h"

#include "format/version.h"
#include "install/pins.h"
#include "project/solver.h"
#include "project/stack_limits.h"

#include <string.h>

void solving_set_up(const struct planning *planning, struct uv *uv)
{
    EACH (line, planning->user_requirements)
        if (line->is_option)
            STRINGS_ADD(planning->pool, &uv->options, line->text);
}

static const char *line_of(const struct planning *planning, const struct requirement *requirement)
{
    return solution_line(planning->pool, requirement, planning->project->folder);
}

/* A bare name does not replace a line with a range. */
static bool is_asked_for(const struct planning *planning, const char *line)
{
    struct dependency earlier = requirement_parse(planning->pool, line);
    bool is_range = *earlier.specifiers && !text_after(earlier.specifiers, "==");
    EACH (requirement, planning_solver_requirements(planning))
        if (text_equal(requirement->project, earlier.project) &&
            !(is_range && text_equal(requirement->text, earlier.project)))
            return true;
    return false;
}

void solving_describe(const struct planning *planning, struct solution *solution)
{
    struct pool *pool = planning->pool;
    struct strings more = {0};
    if (planning->options->as_of && !text_equal(solution->day, planning->options->as_of))
        solution->pins = (pin_list){0};
    solution->day = planning->choice.date.day;
    solution->asked = (struct strings){0};
    EACH (requirement, planning->dependencies.for_solver)
        STRINGS_ADD(pool, &solution->asked, line_of(planning, requirement));
    EACH (requirement, planning->user_requirements)
        if (!requirement->is_option && !matrix_is_tensorflow(requirement->project))
            strings_add_once(pool, &more, line_of(planning, requirement));
    /* What was asked for earlier gives way to what is asked for now. */
    EACH (line, solution->more)
        if (!strchr(*line, '@') && !is_asked_for(planning, *line))
            strings_add_once(pool, &more, *line);
    solution->more = more;
}

static solver_need_list list_needs(const struct planning *planning, const struct solution *solution)
{
    struct pool *pool = planning->pool;
    solver_need_list needs = {0};
    struct strings lines = {0};
    EACH (requirement, planning_solver_requirements(planning)) {
        const char *line = line_of(planning, requirement);
        bool is_direct = solution_is_direct(requirement);
        STRINGS_ADD(pool, &lines, line);
        if (!requirement->is_option)
            LIST_ADD(pool, &needs,
                     {.text = is_direct ? pin_address(pool, requirement->text, solution->pins, line)
                                        : line,
                      .line = line,
                      .name = requirement->project,
                      .is_direct = is_direct,
                      .is_strict = !strings_contain(solution->asked, line)});
    }
    EACH (line, solution->more)
        if (!strings_contain(lines, *line))
            LIST_ADD(
                pool, &needs,
                {.text = *line, .line = *line, .name = requirement_parse(pool, *line).project});
    return needs;
}

/* The solution's own versions, and then those that the user has installed. */
static pin_list list_earlier(const struct planning *planning, const struct uv *uv,
                             const struct solution *solution, struct strings unbuilt)
{
    struct pool *pool = planning->pool;
    const struct record *record = &planning->record;
    pin_list earlier = {0};
    EACH (pin, solution->pins)
        if (!strings_contain(unbuilt, pin->name))
            LIST_ADD(pool, &earlier, *pin);
    EACH (each, site_packages_read_own(pool, uv->job.environment).distributions) {
        const struct package *own = stack_limits_package(planning->plan.lock, each->project);
        if (!pin_find(record->solution.pins, each->project) &&
            !strings_contain(record->added, each->project) &&
            !(own && text_equal(own->version, each->version)) && version_is_valid(each->version))
            LIST_ADD(pool, &earlier, {.name = each->project, .version = each->version});
    }
    return earlier;
}

bool solving_run(const struct planning *planning, const struct uv *uv, struct strings unbuilt,
                 struct solution *solution, struct error *err)
{
    struct solver_job job = {.uv = uv,
                             .knowledge = &planning->project->knowledge,
                             .lock = planning->plan.lock,
                             .needs = list_needs(planning, solution),
                             .constraints = planning->dependencies.constraints,
                             .earlier = list_earlier(planning, uv, solution, unbuilt),
                             .unbuilt = unbuilt};
    return solver_run(&job, solution, err);
}
