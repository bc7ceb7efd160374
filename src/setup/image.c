#include "container/inside.h"
#include "format/url.h"
#include "host/detect.h"
#include "setup/setup.h"
#include "store/home.h"
#include "util/log.h"
#include "verify/verify.h"

/* The one that --mirror names, or else a server that the user's own client is set up for. */
static const char *mirror_for(const struct sources *sources, enum source source)
{
    EACH (mirror, sources->routes[source].mirrors)
        if (mirror->chosen || url_is_remote(mirror->location))
            return mirror->location;
    return NULL;
}

static const char *default_tag(struct pool *pool, const struct planning *planning)
{
    const char *name = planning_name(planning);
    bool is_plain = text_consists_of(name, TEXT_LETTERS TEXT_DIGITS "._-");
    return text_format(pool, "envfix:%s", is_plain ? name : planning->plan.name);
}

static bool build_image(const struct planning *planning, const struct image_job *job,
                        const char *recipe, struct error *err)
{
    struct pool *pool = planning->pool;
    const char *home = home_find(pool, err);
    struct sources sources;
    /* The build brings its own clients. */
    struct source_options wanted = {.mirror = job->mirror, .mode = FETCH_MIRRORS};
    if (!home || !sources_resolve(pool, &planning->matrix, wanted, &sources, err))
        return false;
    struct engine_build build = {.recipe = recipe,
                                 .tag = job->tag,
                                 .conda_mirror = mirror_for(&sources, SOURCE_CONDA_FORGE),
                                 .pypi_mirror = mirror_for(&sources, SOURCE_PYPI),
                                 .arguments = job->build_arguments};
    log_info("By building this, you accept:");
    EACH (licence, planning->plan.lock->licences)
        log_info("  %s: %s", licence->name, licence->url);
    return engine_build(job->engine, &build, path_join(pool, home, "images"), err);
}

static bool verify_image(const struct planning *planning, struct image_job *job, struct error *err)
{
    struct pool *pool = planning->pool;
    struct machine *host = POOL_NEW(pool, struct machine);
    struct inside_job inside = {
        .engine = job->engine, .image = job->tag, .portable = job->portable, .host = host};
    if (planning->plan.compiles_ptx)
        STRINGS_ADD(pool, &inside.arguments, text_format(pool, "--timeout=%d", VERIFY_PTX_LIMIT_S));
    if (!detect_machine(pool, host, err))
        return false;
    job->report = POOL_NEW(pool, struct report);
    return inside_verify(pool, &inside, job->report, err);
}

bool setup_image(const struct planning *planning, struct image_job *job, struct error *err)
{
    const char *recipe = planning_recipe(planning, RECIPE_DOCKER, err);
    job->tag = job->tag ? job->tag : default_tag(planning->pool, planning);
    if (!recipe || !engine_check_tag(job->tag, err))
        return false;
    system_catch_interrupts();
    job->engine = engine_find(planning->pool, job->engine_name, err);
    if (!job->engine || !build_image(planning, job, recipe, err))
        return false;
    return job->no_verify ? true : verify_image(planning, job, err);
}
