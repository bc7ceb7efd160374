#include "install/acquire.h"

#include "env/environment.h"
#include "fetch/fetch.h"
#include "install/build.h"
#include "platform/system.h"

struct bootstrap {
    struct pool *pool;
    const struct store *store;
    const struct sources *sources;
    const struct lock *lock;
};

/* The stack's own pip, in a prefix made to be thrown away: the real one must not exist until it
 * is whole. */
static bool bootstrap_pip(void *context, struct strings *client, struct error *err)
{
    const struct bootstrap *bootstrap = context;
    struct pool *pool = bootstrap->pool;
    struct fetch_job python = {
        .store = bootstrap->store, .sources = bootstrap->sources, .unpack = true};
    EACH (package, bootstrap->lock->packages)
        if (package->source == SOURCE_CONDA_FORGE && !store_has_tree(bootstrap->store, package))
            LIST_ADD(pool, &python.packages, *package);
    if (!text_equal(bootstrap->lock->platform, system_describe(pool).platform)) {
        error_set(err, ERROR_CLIENT, "fetching wheels for %s needs a pip",
                  bootstrap->lock->platform);
        return error_hint(err, "Put one on PATH, or choose a --mirror.");
    }
    const char *prefix = store_scratch(pool, bootstrap->store, err);
    if (!prefix || !fetch_all(&python, err) ||
        !build_bare_python(bootstrap->store, bootstrap->lock, prefix, err))
        return false;
    STRINGS_ADD(pool, client, environment_python(pool, prefix), "-I", "-m", "pip");
    return true;
}

bool acquire_packages(const struct store *store, const struct sources *sources,
                      const struct lock *lock, package_list packages, enum acquire_goal goal,
                      struct error *err)
{
    SCOPED_POOL(scratch);
    const struct fetch_job job = {
        .store = store,
        .sources = sources,
        .packages = packages,
        .unpack = goal == ACQUIRE_TREES,
        .bootstrap_pip = bootstrap_pip,
        .context = &(struct bootstrap){scratch, store, sources, lock},
    };
    return fetch_all(&job, err);
}
