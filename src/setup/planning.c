#include "setup/planning.h"

#include "env/environment.h"
#include "fetch/user_cuda.h"
#include "format/version.h"
#include "host/detect.h"
#include "matrix/card.h"
#include "platform/fs.h"
#include "project/scan.h"
#include "project/warnings.h"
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
    planning->choice = (struct choice){.date = {.day = options->as_of, .evidence = "--as-of"}};
    if (!check_version("--python", request->python, "3.7", err))
        return false;
    if (!read_written_for(planning, err))
        return false;
    if (!fs_looks_like_path(spec)) {
        bool is_version = spec_parse(pool, &planning->matrix, spec, &request->spec, err);
        if (is_version && options->tensorflow) {
            error_set(err, ERROR_USAGE, "--tf is for a project, and %s is a version already", spec);
            return error_hint(err, "Leave out --tf. For a folder of that name, write ./%s.", spec);
        }
        if (is_version || !fs_is_folder(spec))
            return is_version;
    }
    request->spec = (struct spec){0};
    request->project = spec;
    if (options->tensorflow &&
        !spec_parse(pool, &planning->matrix, options->tensorflow, &request->spec, err))
        return false;
    planning->project = project_read(pool, &planning->matrix, spec, err);
    return planning->project != NULL;
}

static struct plan_input input_of(const struct planning *planning)
{
    return (struct plan_input){.pool = planning->pool,
                               .matrix = &planning->matrix,
                               .request = &planning->request,
                               .machine = &planning->machine};
}

static bool read_user_runtime(struct planning *planning, struct error *err)
{
    const struct plan_options *options = planning->options;
    struct plan_request *request = &planning->request;
    if (options->cuda)
        request->cuda = user_cuda(planning->pool, &planning->matrix, options->cuda, err);
    if (options->cuda && !request->cuda)
        return false;
    if (!options->cudnn)
        return true;
    /* A folder may hold several major versions, and the build decides which is meant. */
    const char *usual = plan_decide(input_of(planning)).runtime.cudnn;
    request->cudnn = user_cudnn(planning->pool, &planning->matrix, options->cudnn,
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
        request.spec.release = plan_newest_usable(input_of(planning));
    if (planning->project && !choice_make(planning->project, &planning->matrix, &planning->machine,
                                          &request, &planning->choice, err))
        return false;
    planning->request = request;
    if (!check_older_code(&request, err) || !read_user_runtime(planning, err))
        return false;
    planning->plan = plan_decide(input_of(planning));
    if (!planning->plan.runtime.cuda && (planning->request.cuda || planning->request.cudnn)) {
        log_warning("the %s build uses no CUDA, so --cuda and --cudnn have no effect",
                    planning->plan.build->name);
        planning->request.cuda = planning->request.cudnn = NULL;
        planning->plan = plan_decide(input_of(planning));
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
    const struct plan_options *options = planning->options;
    /* Bad input is reported before the driver is started, which can take seconds. */
    if (!planning_read_spec(planning, spec, err))
        return false;
    EACH (path, options->requirements)
        if (!requirements_file_read(planning->pool, *path, &planning->requirements, err))
            return false;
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
    if (!planning_choose(planning, err))
        return false;
    return planning_load_lock(planning, err);
}

/* Whether the stacks differ only in versions that envfix picks, and a later envfix may change. */
static bool is_same_request(const struct plan *plan, const struct stack *present)
{
    const struct stack *planned = &plan->stack;
    return version_is_within(present->tensorflow, plan->build->minor) &&
           text_equal(present->build, planned->build) &&
           text_equal(present->python, planned->python) && present->keras == planned->keras &&
           text_equal(present->written_for, planned->written_for) &&
           text_equal(present->cuda_from, planned->cuda_from) &&
           text_equal(present->cudnn_from, planned->cudnn_from) &&
           (!present->cuda_from || text_equal(present->cuda, planned->cuda)) &&
           (!present->cudnn_from || text_equal(present->cudnn, planned->cudnn));
}

/* The plan's build, or for the relay the one with the environment's engine. NULL if that is gone.
 */
static const struct build *build_of(const struct planning *planning, const struct stack *present)
{
    const struct build *planned = planning->plan.build;
    const char *engine = present->engine.tensorflow;
    if (!engine)
        return planned;
    EACH (build, planning->request.spec.release->builds)
        if (text_equal(build->platform, planned->platform) && build->engine.tensorflow &&
            version_is_within(build->engine.tensorflow, version_minor(planning->pool, engine)))
            return build;
    return NULL;
}

/* Gives the plan the environment's engine, CUDA and cuDNN, unless they suit the machine less. */
static bool keep_runtime(struct planning *planning, const struct stack *present)
{
    struct plan *plan = &planning->plan;
    const struct build *build = build_of(planning, present);
    if (!build)
        return false;
    if (build == plan->build && text_equal(present->cuda, plan->stack.cuda) &&
        text_equal(present->cudnn, plan->stack.cudnn))
        return true;
    if (!present->cuda || !present->cudnn)
        return false;
    struct runtime runtime = {.cuda = matrix_toolkit(&planning->matrix, present->cuda),
                              .cudnn = present->cudnn,
                              .series = matrix_cudnn(&planning->matrix, present->cudnn)};
    if (!runtime.cuda || compat_has_later_gpu(&planning->machine, runtime.cuda))
        return false;
    struct plan kept = verdict_for(input_of(planning), build, runtime);
    if (kept.verdict > plan->verdict)
        return false;
    kept.lock = plan->lock;
    kept.stack = plan->stack;
    if (plan->verdict == VERDICT_FALLBACK)
        plan_mark_fallback(planning->pool, &kept, plan);
    *plan = kept;
    return true;
}

void planning_keep_environment(struct planning *planning, const char *prefix)
{
    struct pool *pool = planning->pool;
    struct plan *plan = &planning->plan;
    struct environment present;
    if (!plan->lock || !environment_open(pool, prefix, &present, IGNORED_ERROR) || !present.is_ours)
        return;
    if (!is_same_request(plan, &present.stack) || !keep_runtime(planning, &present.stack))
        return;
    /* The first release saved no lock, and today's is the closest to what it had. */
    const struct lock *saved =
        lock_load_saved(pool, path_join(pool, prefix, ENVIRONMENT_LOCK), plan->lock, IGNORED_ERROR);
    struct lock draft = saved ? *saved : *plan->lock;
    draft.stack = present.stack;
    if (!stack_equal(&plan->stack, &present.stack))
        LIST_ADD(pool, &plan->reasons, advice_sentence(pool, SENTENCE("keeps-lock"), NO_FACTS));
    plan->lock = lock_new(pool, &draft);
    plan->stack = present.stack;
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
        return true;
    struct dependency_target target = {.minor = plan->build->minor,
                                       .era = era_of(&planning->matrix, plan),
                                       .day = planning->choice.date.day,
                                       .lock = plan->lock,
                                       .user_lines = planning->requirements,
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
    return knowledge_check(&project->knowledge, err);
}

const char *planning_name(const struct planning *planning)
{
    const char *name = planning->project ? path_name(planning->project->folder) : "";
    name += strspn(name, ".-"); /* an environment's name starts with neither */
    return *name ? name : planning->plan.name;
}

char *planning_recipe(const struct planning *planning, enum recipe_format format, struct error *err)
{
    struct image_contents contents = {.requirements = planning->requirements,
                                      .expects_package =
                                          planning->project && planning->project->is_package};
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
