#include "install/tool.h"

#include "base/path.h"
#include "fetch/fetch.h"
#include "platform/system.h"
#include "store/tree.h"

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
        STRINGS_ADD(pool, &wheels->client, job->environment->python, "-I", "-m", "pip");
    struct fetch_job fetch = {.store = job->store, .sources = &sources, .unpack = true};
    if (!store_missing_trees(pool, job->store, tool.packages, &fetch.packages, err))
        return NULL;
    struct tree tree;
    if (!fetch_all(&fetch, err) ||
        !tree_load(pool, store_tree_path(pool, job->store, tool.packages.items), &tree, err))
        return NULL;
    return path_join(pool, tree.files, tool.program);
}
