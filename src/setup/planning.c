#include "setup/planning.h"

#include "env/registry.h"
#include "fetch/user_cuda.h"
#include "format/version.h"
#include "host/detect.h"
#include "matrix/card.h"
#include "platform/fs.h"
#include "project/scan.h"
#include "project/warnings.h"
#include "setup/earlier.h"
#include "setup/locked.h"
#include "store/home.h"
#include "util/log.h"

#include <string.h>

bool planning_open(struct pool *pool, const char *matrices, const struct plan_options *options,
                   struct planning *planning, struct error *err)
{
    *planning = (struct planning){.pool = pool, .options = options};
    return matrix_load(pool, matrices, &planning->matrix, err);
}

static bool check_version(const char *option, const char *value, const char *example,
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
    if (!check_version("--driver", options->driver, "470.82", err))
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

static bool read_written_for(struct planning *planning, struct error *err)
{
    const char *typed = planning->options->written_for;
    struct spec spec;
    if (!typed)
        return true;
    if (!spec_parse(planning->pool, &planning->matrix, typed, &spec, err))
        return false;
    planning->request.written_for = spec.release->minor;
    if (!spec.is_series && version_field(spec.release->minor, 0) == 2)
        return true;
    error_set(err, ERROR_USAGE, "--written-for takes one release of TensorFlow 2, and not %s",
              typed);
    return error_hint(err, "For example: --written-for 2.4. For TensorFlow 1, install tf1.15.");
}

static bool check_day(const char *day, struct error *err)
{
    if (!day || date_is_valid(day))
        return true;
    error_set(err, ERROR_USAGE, "--as-of needs a day, and \"%s\" is not one", day);
    return error_hint(err, "For example: --as-of 2021-09-01");
}

static bool holds_project(struct pool *pool, const char *folder)
{
    EACH (name, fs_list(pool, folder))
        if (TEXT_MATCHES_ANY(*name, "*.py", "*.ipynb", "requirements*.txt", "pyproject.toml",
                             "environment.y*ml", ".git"))
            return true;
    return false;
}

/* A project's own lock stands for that project. Any other is installed by itself. */
static bool read_lock_spec(struct planning *planning, const char *path, struct error *err)
{
    struct pool *pool = planning->pool;
    const char *folder = path_parent(pool, path);
    planning->lock_file = lock_file_read(pool, path, err);
    if (!planning->lock_file)
        return false;
    if (text_equal(path_name(path), LOCK_FILE) && holds_project(pool, folder))
        planning->project = project_read(pool, &planning->matrix, folder, err);
    else {
        planning->project = locked_as_project(pool, &planning->matrix, planning->lock_file, err);
        planning->is_lock_alone = true;
    }
    return planning->project != NULL;
}

bool planning_read_spec(struct planning *planning, const char *spec, struct error *err)
{
    struct pool *pool = planning->pool;
    const struct plan_options *options = planning->options;
    struct plan_request *request = &planning->request;
    *request =
        (struct plan_request){.python = options->python,
                              .build = options->build,
                              .keras = options->keras ? version_field(options->keras, 0) : 0};
    planning->project = NULL;
    planning->lock_file = NULL;
    planning->locked_solution = NULL;
    planning->is_lock_alone = false;
    planning->own_cuda = options->cuda;
    planning->own_cudnn = options->cudnn;
    planning->choice = (struct choice){.date = {.day = options->as_of, .evidence = "--as-of"}};
    if (!check_version("--python", request->python, "3.7", err))
        return false;
    if (!read_written_for(planning, err) || !check_day(options->as_of, err))
        return false;
    bool is_lock = text_ends_with(spec, ".lock") && !fs_is_folder(spec);
    if (!is_lock && !fs_looks_like_path(spec)) {
        bool is_version = spec_parse(pool, &planning->matrix, spec, &request->spec, err);
        const char *option = options->tensorflow ? "--tf" : options->as_of ? "--as-of" : NULL;
        if (is_version && option) {
            error_set(err, ERROR_USAGE, "%s is for a project, and %s is a version already", option,
                      spec);
            return error_hint(err, "Leave out %s. For a folder of that name, write ./%s.", option,
                              spec);
        }
        if (is_version || !fs_is_folder(spec))
            return is_version;
    }
    request->spec = (struct spec){0};
    request->project = spec;
    if (options->tensorflow &&
        !spec_parse(pool, &planning->matrix, options->tensorflow, &request->spec, err))
        return false;
    if (is_lock)
        return read_lock_spec(planning, spec, err);
    planning->project = project_read(pool, &planning->matrix, spec, err);
    return planning->project != NULL;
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
    if (planning->project && !choice_make(planning->project, &planning->matrix, &planning->machine,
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
        *dependencies = dependencies_resolve(project, target);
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
