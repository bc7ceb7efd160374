#include "setup/planning.h"

#include "fetch/user_cuda.h"
#include "format/version.h"
#include "host/detect.h"
#include "matrix/card.h"
#include "project/choose.h"
#include "util/log.h"

#include <string.h>

bool planning_open(struct pool *pool, const char *matrices, const struct plan_options *options,
                   struct planning *planning, struct error *err)
{
    *planning = (struct planning){.pool = pool, .options = options};
    return matrix_load(pool, matrices, &planning->matrix, err);
}

bool planning_check_version(const char *option, const char *value, const char *example,
                            struct error *err)
{
    if (!value || version_is_valid(value))
        return true;
    error_set(err, ERROR_USAGE, "%s needs a version, and \"%s\" is not one", option, value);
    return error_hint(err, "For example: %s %s", option, example);
}

/* The options amend a machine file, or else this machine. --gpu describes a machine by itself, of
 * which nothing more is assumed. */
bool planning_describe_machine(struct planning *planning, struct error *err)
{
    struct pool *pool = planning->pool;
    const struct plan_options *options = planning->options;
    struct machine *machine = &planning->machine;
    const char *platform = system_describe(pool).platform;
    *machine = (struct machine){.system = {.platform = platform, .avx = true, .avx2 = true}};
    bool is_other_platform = options->platform && !text_equal(options->platform, platform);
    bool is_described = options->machine || options->gpus.count || is_other_platform;
    planning->is_this_machine = !is_described && !options->driver;
    if (!planning_check_version("--driver", options->driver, "470.82", err))
        return false;
    if (options->machine && !machine_load(pool, options->machine, machine, err))
        return false;
    if (!is_described && !detect_machine(pool, machine, err))
        return false;

    if (options->platform)
        machine->system.platform = options->platform;
    if (options->driver) {
        machine->driver = options->driver;
        machine->driver_cuda = NULL; /* that was of the other driver */
    }
    if (options->driver || options->gpus.count)
        machine->findings.count = 0;
    if (options->gpus.count)
        machine->gpus.count = 0;
    EACH (word, options->gpus) {
        struct gpu gpu;
        if (!card_describe(pool, &planning->matrix, *word, &gpu, err))
            return false;
        LIST_ADD(pool, &machine->gpus, gpu);
    }
    return true;
}

struct plan_input planning_input(const struct planning *planning)
{
    return (struct plan_input){.pool = planning->pool,
                               .matrix = &planning->matrix,
                               .request = &planning->request,
                               .machine = &planning->machine};
}

static bool read_user_runtime(struct planning *planning, struct error *err)
{
    struct plan_request *request = &planning->request;
    if (planning->own_cuda)
        request->cuda = user_cuda(planning->pool, &planning->matrix, planning->own_cuda, err);
    if (planning->own_cuda && !request->cuda)
        return false;
    if (!planning->own_cudnn)
        return true;
    /* A folder may hold several major versions, and the build decides which is meant. */
    const char *usual = plan_decide(planning_input(planning)).runtime.cudnn;
    request->cudnn = user_cudnn(planning->pool, &planning->matrix, planning->own_cudnn,
                                usual ? version_field(usual, 0) : 0, err);
    return request->cudnn != NULL;
}

static bool check_build(const struct planning *planning, struct error *err)
{
    const struct plan *plan = &planning->plan;
    const struct plan_request *request = &planning->request;
    if (!request->build || text_equal(request->build, plan->build->name))
        return true;
    struct strings names = {0};
    EACH (build, request->spec.release->builds)
        if (text_equal(build->platform, plan->build->platform))
            strings_add_once(planning->pool, &names, build->name);
    error_set(err, ERROR_USAGE, "%s has no %s build for %s", plan->name, request->build,
              plan->build->platform);
    return error_hint(err, "Leave out --build, or name one that it has: %s.",
                      text_join(planning->pool, names, ", "));
}

static bool check_older_code(const struct plan_request *request, struct error *err)
{
    const char *minor = request->spec.release->minor;
    if (request->keras > stack_usual_keras(minor)) {
        error_set(err, ERROR_USAGE, "TensorFlow %s has only Keras 2", minor);
        return error_hint(err, "Leave out --keras, or take TensorFlow 2.16 or later.");
    }
    if (!request->written_for || version_compare(request->written_for, minor) <= 0)
        return true;
    error_set(err, ERROR_USAGE, "TensorFlow %s cannot keep the behaviour of %s, which is later",
              minor, request->written_for);
    return error_hint(err, "Leave out --written-for, or take a later TensorFlow.");
}

bool planning_choose(struct planning *planning, struct error *err)
{
    /* A copy, because the analyzer sees no write to a struct that is also passed as const. */
    struct plan_request request = planning->request;
    if (request.spec.is_series)
        request.spec.release = plan_newest_usable(planning_input(planning));
    if (planning->project && !choose_stack(planning->project, &planning->matrix, &planning->machine,
                                           &request, &planning->choice, err))
        return false;
    planning->request = request;
    if (!check_older_code(&request, err) || !read_user_runtime(planning, err))
        return false;
    planning->plan = plan_decide(planning_input(planning));
    if (!planning->plan.runtime.cuda && (planning->request.cuda || planning->request.cudnn)) {
        log_warning("the %s build uses no CUDA, so --cuda and --cudnn have no effect",
                    planning->plan.build->name);
        planning->request.cuda = planning->request.cudnn = NULL;
        planning->plan = plan_decide(planning_input(planning));
    }
    return check_build(planning, err);
}

bool planning_load_lock(struct planning *planning, struct error *err)
{
    struct plan *plan = &planning->plan;
    const struct plan_request *request = &planning->request;
    struct lock_choice choice = {.name = plan->lock_name,
                                 .engine = plan->engine_lock_name,
                                 .runtime = plan->runtime,
                                 .user_cuda = request->cuda,
                                 .user_cudnn = request->cudnn,
                                 .keras = plan->stack.keras,
                                 .written_for = plan->stack.written_for};
    const struct lock *lock =
        choice.name ? lock_load(planning->pool, &planning->matrix, choice, err) : NULL;
    plan_attach_lock(planning->pool, plan, &request->spec, lock);
    return lock || !choice.name;
}

requirement_list planning_solver_requirements(const struct planning *planning)
{
    requirement_list lines = {0};
    EACH (line, planning->user_requirements)
        if (!matrix_is_tensorflow(line->project))
            LIST_ADD(planning->pool, &lines, *line);
    LIST_ADD_ALL(planning->pool, &lines, planning->dependencies.for_solver);
    return lines;
}

const char *planning_name(const struct planning *planning)
{
    const char *name = planning->is_lock_alone ? planning->lock_file->name
                       : planning->project     ? path_name(planning->project->folder)
                                               : "";
    name += strspn(name, ".-"); /* an environment's name starts with neither */
    return *name ? name : planning->plan.name ? planning->plan.name : "project";
}

bool planning_refuse(const struct planning *planning, struct error *err)
{
    const struct plan *plan = &planning->plan;
    struct strings advice = {0};
    strings_add_all(planning->pool, &advice, plan->alternatives);
    if (plan->lock)
        STRINGS_ADD(planning->pool, &advice,
                    "To install it all the same, add --allow-unsupported.");
    error_set(err, ERROR_UNSUPPORTED, "%s is unsupported here [%s]: %s", plan->name, plan->cause,
              plan->deciding_reason);
    return error_hint(err, "%s", text_join(planning->pool, advice, "\n      "));
}
