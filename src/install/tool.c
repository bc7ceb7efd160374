#include "install/tool.h"

#include "base/path.h"
#include "fetch/client.h"
#include "fetch/fetch.h"
#include "install/acquire.h"
#include "platform/system.h"
#include "store/tree.h"
#include "util/log.h"

const struct lock *tool_python_with_pip(struct pool *pool, const struct matrix *matrix)
{
    const char *platform = system_describe(pool).platform;
    const struct lock *stack = NULL;
    for (size_t i = matrix->releases.count; !stack && i-- > 0;) {
        const struct build *build =
            release_find_build(&matrix->releases.items[i], platform, BUILD_PYPI);
        const struct lock_name *name = build ? matrix_lock(matrix, build, NULL) : NULL;
        if (name)
            stack = lock_load(pool, matrix, (struct lock_choice){.name = name}, IGNORED_ERROR);
    }
    if (!stack)
        return NULL;
    struct lock python = {.target = stack->target};
    python.components[COMPONENT_PYTHON] = stack->components[COMPONENT_PYTHON];
    return lock_new(pool, &python);
}

/* For when the pip at hand is missing or too old. `err` says how that one failed. */
static bool fetch_with_new_pip(const struct tool_job *job, struct python_target target,
                               package_list packages, struct error *err)
{
    SCOPED_POOL(scratch);
    const struct lock *python = tool_python_with_pip(scratch, job->matrix);
    if (!python)
        return false;
    log_detail("%s", err->message);
    struct lock draft = {.target = target};
    struct sources sources = *job->sources;
    draft.components[COMPONENT_TENSORFLOW].packages = packages;
    sources.routes[SOURCE_PYPI].client = (struct strings){0};
    sources.routes[SOURCE_PYPI].may_bootstrap_pip = true;
    struct acquire_job acquire = {.store = job->store,
                                  .sources = &sources,
                                  .lock = lock_new(scratch, &draft),
                                  .python = python,
                                  .destination = job->store->root};
    return acquire_packages(scratch, &acquire, err);
}

static bool is_fault_of_pip(const struct route *wheels, const struct error *err)
{
    return err->code == ERROR_CLIENT && wheels->client.count && !client_pip_is_fit(wheels->client);
}

const char *tool_fetch(struct pool *pool, const struct tool_job *job, const char *name,
                       struct error *err)
{
    struct python_target target = {.platform = system_describe(pool).platform,
                                   .python = job->environment->stack.python};
    struct tool tool;
    if (!lock_load_tool(pool, job->matrix, target, name, &tool, err))
        return NULL;
    if (!tool.packages.count) {
        error_set(err, ERROR_NO_ARCHIVE, "the matrices have no %s for %s", name, target.platform);
        return NULL;
    }
    struct sources sources = *job->sources;
    struct route *wheels = &sources.routes[SOURCE_PYPI];
    if (wheels->may_bootstrap_pip)
        STRINGS_ADD(pool, &wheels->client, job->environment->python, "-I", "-B", "-m", "pip");
    struct fetch_job fetch = {.store = job->store, .sources = &sources, .unpack = true};
    if (!store_missing_trees(pool, job->store, tool.packages, &fetch.packages, err))
        return NULL;
    struct tree tree;
    if (!fetch_all(&fetch, err) &&
        !(is_fault_of_pip(wheels, err) && fetch_with_new_pip(job, target, fetch.packages, err)))
        return NULL;
    if (!tree_load(pool, store_tree_path(pool, job->store, tool.packages.items), &tree, err))
        return NULL;
    return path_join(pool, tree.files, tool.program);
}
