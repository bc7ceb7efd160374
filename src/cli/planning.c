#include "cli/planning.h"

#include "cli/project_output.h"
#include "fetch/user_cuda.h"
#include "format/version.h"
#include "host/detect.h"
#include "matrix/card.h"
#include "platform/fs.h"
#include "project/scan.h"
#include "project/warnings.h"
#include "util/log.h"

static bool check_version(const char *option, const char *value, const char *example,
                          struct error *err)
{
    if (!value || version_is_valid(value))
        return true;
    error_set(err, ERROR_USAGE, "%s needs a version, and \"%s\" is not one", option, value);
    return error_hint(err, "For example: %s %s", option, example);
}

bool planning_describe_machine(const struct invocation *call, struct planning *planning,
                               struct error *err)
{
    const struct options *options = &call->options;
    struct machine *machine = &planning->machine;
    *machine = (struct machine){
        .system = {.platform = system_describe(call->pool).platform, .avx = true, .avx2 = true}};
    bool is_other_platform =
        options->platform && !text_equal(options->platform, machine->system.platform);
    bool is_described = options->machine || options->gpus.count || is_other_platform;
    planning->is_this_machine = !is_described && !options->driver;
    if (!check_version("--driver", options->driver, "470.82", err) ||
        (options->machine && !machine_load(call->pool, options->machine, machine, err)) ||
        (!is_described && !detect_machine(call->pool, machine, err)))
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
        if (!card_describe(call->pool, &planning->matrix, *word, &gpu, err))
            return false;
        LIST_ADD(call->pool, &machine->gpus, gpu);
    }
    return true;
}

bool planning_request(const struct invocation *call, struct planning *planning, const char *word,
                      struct plan_request *request, struct error *err)
{
    const struct matrix *matrix = &planning->matrix;
    const char *tensorflow = call->options.tensorflow;
    *request = (struct plan_request){.python = call->options.python, .build = call->options.build};
    planning->project = NULL;
    if (!check_version("--python", request->python, "3.7", err))
        return false;
    bool is_path = fs_looks_like_path(word);
    if (!is_path && spec_parse(call->pool, matrix, word, &request->spec, err)) {
        if (!tensorflow)
            return true;
        error_set(err, ERROR_USAGE, "--tf is for a project, and %s is a version already", word);
        return error_hint(err, "Leave out --tf. For a folder of that name, write ./%s.", word);
    }
    request->spec = (struct spec){0};
    if ((!is_path && !fs_is_folder(word)) ||
        (tensorflow && !spec_parse(call->pool, matrix, tensorflow, &request->spec, err)))
        return false;
    planning->project = project_read(call->pool, matrix, word, err);
    return planning->project;
}

bool planning_choose(struct planning *planning, struct plan_request *request, struct error *err)
{
    bool is_settled = request->spec.release && !planning->project;
    return is_settled || choice_make(planning->project, &planning->matrix, &planning->machine,
                                     request, &planning->choice, err);
}

bool planning_load_lock(const struct invocation *call, const struct matrix *matrix,
                        const struct plan_request *request, struct plan *plan, struct error *err)
{
    const char *variant = plan->build->name;
    if (request->build && !text_equal(request->build, variant)) {
        error_set(err, ERROR_USAGE, "%s has no %s build for %s", plan->name, request->build,
                  plan->build->platform);
        return error_hint(err, "Leave out --build, or name a release that has it.");
    }
    struct lock_choice choice = {plan->lock_name, plan->runtime, request->cuda, request->cudnn};
    const struct lock *lock = choice.name ? lock_load(call->pool, matrix, choice, err) : NULL;
    plan_attach_lock(call->pool, plan, &request->spec, lock);
    return lock || !choice.name;
}

static bool read_requirements(const struct invocation *call, struct planning *planning,
                              struct error *err)
{
    EACH (path, call->options.requirements)
        if (!requirements_file_read(call->pool, *path, &planning->requirements, err))
            return false;
    return true;
}

static bool read_own_runtime(const struct invocation *call, const struct planning *planning,
                             struct plan_request *request, struct error *err)
{
    const struct options *options = &call->options;
    unsigned major = version_field(request->spec.release->builds.items[0].runtime.cudnn, 0);
    if (options->cuda)
        request->cuda = user_cuda(call->pool, &planning->matrix, options->cuda, err);
    if (options->cuda && !request->cuda)
        return false;
    if (options->cudnn)
        request->cudnn = user_cudnn(call->pool, &planning->matrix, options->cudnn, major, err);
    return !options->cudnn || request->cudnn;
}

/* An image has a Linux and a C library of its own. Only the cards and the driver are the host's. */
static bool move_into_image(const struct invocation *call, struct machine *machine,
                            struct error *err)
{
    machine->system.platform = "linux-64";
    machine->system.glibc = NULL;
    if (!call->options.platform || text_equal(call->options.platform, machine->system.platform))
        return true;
    error_set(err, ERROR_USAGE, "an image is always for linux-64");
    return error_hint(err, "Leave out --platform.");
}

static bool complete_for_project(const struct invocation *call, struct planning *planning,
                                 bool is_for_image, struct error *err)
{
    struct pool *pool = call->pool;
    const struct project *project = planning->project;
    struct plan *plan = &planning->plan;
    if (plan->lock)
        planning->dependencies = dependencies_resolve(
            project, (struct dependency_target){plan->build->minor, plan->lock,
                                                planning->requirements, is_for_image});
    /* In an environment, the file of constraints is edited instead, since it may exist already. */
    if (plan->lock && is_for_image)
        plan->lock = lock_with_constraint(pool, plan->lock, planning->dependencies.keras_limit,
                                          planning->dependencies.wider_keras_limit);
    EACH (line, planning->dependencies.requirements)
        LIST_ADD(pool, &planning->requirements, *line);
    struct strings reasons = planning->choice.reasons;
    strings_add_all(pool, &reasons, plan->reasons);
    strings_add_all(pool, &reasons, planning->dependencies.reasons);
    plan->reasons = reasons;
    planning->warnings = warnings_for(project, plan->stack.cuda);
    return knowledge_check(&project->knowledge, err);
}

bool planning_start(const struct invocation *call, struct planning *planning, struct error *err)
{
    bool is_for_image = call->command->groups & (GROUP_RECIPE | GROUP_IMAGE);
    const struct matrix *matrix = &planning->matrix;
    struct plan_request request;
    *planning = (struct planning){0};
    /* Bad input is reported before the driver is woken, which can take seconds. */
    if (!matrix_load(call->pool, call->options.matrices, &planning->matrix, err) ||
        !planning_request(call, planning, call->operands.items[0], &request, err) ||
        !read_requirements(call, planning, err) ||
        !planning_describe_machine(call, planning, err) ||
        (is_for_image && !move_into_image(call, &planning->machine, err)) ||
        !planning_choose(planning, &request, err) ||
        !read_own_runtime(call, planning, &request, err))
        return false;
    planning->plan =
        plan_decide((struct plan_input){call->pool, matrix, &request, &planning->machine});
    return planning_load_lock(call, matrix, &request, &planning->plan, err) &&
           (!planning->project || complete_for_project(call, planning, is_for_image, err));
}

const char *planning_name(const struct planning *planning)
{
    const char *name = planning->project ? project_name(planning->project) : "";
    return *name ? name : planning->plan.name;
}

struct image_contents planning_image_contents(const struct planning *planning)
{
    return (struct image_contents){planning->requirements,
                                   planning->project && planning->project->is_package};
}

bool planning_sources(const struct invocation *call, const struct matrix *matrix,
                      struct sources *sources, struct error *err)
{
    const struct options *options = &call->options;
    struct source_options wanted = {options->mirror, {0}, options->offline, FETCH_AUTO};
    strings_add_all(call->pool, &wanted.from, options->from);
    if (fs_is_file(options->cudnn))
        STRINGS_ADD(call->pool, &wanted.from, fs_resolve(call->pool, options->cudnn));
    if (text_equal(options->fetch, "client"))
        wanted.mode = FETCH_CLIENT;
    else if (text_equal(options->fetch, "direct"))
        wanted.mode = FETCH_DIRECT;
    return sources_resolve(call->pool, matrix, wanted, sources, err);
}

bool planning_accept(const struct invocation *call, const struct planning *planning,
                     struct error *err)
{
    const struct plan *plan = &planning->plan;
    project_output_log(call->pool, planning);
    if (!plan->lock || (plan->verdict == VERDICT_UNSUPPORTED && !call->options.allow_unsupported))
        return planning_refuse(call->pool, plan, err);
    log_info("Stack: %s", stack_describe(call->pool, &plan->stack));
    EACH (reason, plan->reasons)
        log_info("%s", *reason);
    if (plan->compiles_ptx)
        log_warning("the first run on this card compiles PTX, which can take half an hour");
    return true;
}

bool planning_refuse(struct pool *pool, const struct plan *plan, struct error *err)
{
    struct strings advice = {0};
    strings_add_all(pool, &advice, plan->alternatives);
    if (plan->lock)
        STRINGS_ADD(pool, &advice, "To install it all the same, add --allow-unsupported.");
    error_set(err, ERROR_UNSUPPORTED, "%s is unsupported here [%s]: %s", plan->name, plan->cause,
              plan->deciding_reason);
    return error_hint(err, "%s", text_join(pool, advice, "\n      "));
}
