#include "base/path.h"
#include "cli/output.h"
#include "cli/plan_output.h"
#include "cli/report_text.h"
#include "container/inside.h"
#include "container/recipe.h"
#include "format/url.h"
#include "host/detect.h"
#include "store/home.h"
#include "verify/verify.h"

/* The one that --mirror names, or else a server that the user's own client is set up for. */
static const char *mirror_for(const struct sources *sources, enum source source)
{
    EACH (mirror, sources->routes[source].mirrors)
        if (mirror->chosen || url_is_remote(mirror->location))
            return mirror->location;
    return NULL;
}

static bool build_image(const struct invocation *call, const struct planning *planning,
                        const struct engine *engine, struct engine_build build, struct error *err)
{
    struct pool *pool = call->pool;
    const char *home = home_find(pool, err);
    struct sources sources;
    /* The build brings its own clients. */
    struct source_options wanted = {.mirror = call->options.mirror, .mode = FETCH_MIRRORS};
    if (!home || !sources_resolve(pool, &planning->matrix, wanted, &sources, err))
        return false;
    build.conda_mirror = mirror_for(&sources, SOURCE_CONDA_FORGE);
    build.pypi_mirror = mirror_for(&sources, SOURCE_PYPI);
    log_info("By building this, you accept:");
    EACH (licence, planning->plan.lock->licences)
        log_info("  %s: %s", licence->name, licence->url);
    return engine_build(engine, &build, path_join(pool, home, "images"), err);
}

static bool verify_image(const struct invocation *call, const struct plan *plan,
                         struct inside_job job, struct report *report, struct error *err)
{
    struct machine *host = POOL_NEW(call->pool, struct machine);
    job.host = host;
    if (plan->compiles_ptx)
        STRINGS_ADD(call->pool, &job.arguments,
                    text_format(call->pool, "--timeout=%d", VERIFY_PTX_LIMIT_S));
    return detect_machine(call->pool, host, err) && inside_verify(call->pool, &job, report, err);
}

static void print_result(const struct invocation *call, const struct planning *planning,
                         const struct inside_job *job, const struct report *report)
{
    if (!call->options.json) {
        if (report)
            report_text_print(report);
        output_line("%s is built, with %s.", job->image, job->engine->name);
        if (!report)
            output_line("The GPU is unverified. Check it: envfix verify --image %s", job->image);
        return;
    }
    cJSON *result = json_new_document(call->pool);
    json_put_string(result, "image", job->image);
    json_put_string(result, "engine", job->engine->name);
    plan_output_put(cJSON_AddObjectToObject(result, "plan"), planning);
    if (report)
        report_put(cJSON_AddObjectToObject(result, "verify"), report);
    else
        cJSON_AddNullToObject(result, "verify");
    output_json(result);
}

static const char *default_tag(struct pool *pool, const struct planning *planning)
{
    const char *name = planning_name(planning);
    bool is_plain = text_consists_of(name, TEXT_LETTERS TEXT_DIGITS "._-");
    return text_format(pool, "envfix:%s", is_plain ? name : planning->plan.name);
}

bool command_image(struct invocation *call, struct error *err)
{
    struct pool *pool = call->pool;
    const struct options *options = &call->options;
    struct planning planning;
    const struct plan *plan = &planning.plan;
    if (!plan_for_command(call, true, &planning, err))
        return false;
    if (!plan_output_accept(&planning, err))
        return false;
    struct engine_build build = {
        .recipe = recipe_write(pool, &planning.matrix, plan, planning_image_contents(&planning),
                               RECIPE_DOCKER, err),
        .tag = options->tag ? options->tag : default_tag(pool, &planning),
        .arguments = options->build_arguments,
    };
    if (!build.recipe || !engine_check_tag(build.tag, err))
        return false;

    system_catch_interrupts();
    struct inside_job job = {engine_find(pool, options->engine, err), build.tag, options->portable};
    struct report *report = options->no_verify ? NULL : POOL_NEW(pool, struct report);
    if (!job.engine || !build_image(call, &planning, job.engine, build, err) ||
        (report && !verify_image(call, plan, job, report, err)))
        return false;
    print_result(call, &planning, &job, report);
    call->outcome = report_text_outcome(report, options->require_gpu);
    return true;
}
