#include "cli/project_state.h"

#include "base/human.h"
#include "env/record.h"
#include "env/registry.h"
#include "platform/fs.h"
#include "store/home.h"
#include "util/log.h"

struct project_state project_state_read(struct pool *pool, const struct environment *environment)
{
    if (!environment->is_ours)
        return (struct project_state){0};
    const char *folder = request_read(pool, environment->prefix).project;
    if (folder && !fs_is_folder(folder))
        return (struct project_state){.folder = folder, .is_gone = true};
    return (struct project_state){.folder = folder,
                                  .stale_file = record_stale_file(pool, environment->prefix)};
}

const char *project_state_describe(struct pool *pool, struct project_state state)
{
    if (state.is_gone)
        return text_format(pool, "%s (gone)", state.folder);
    if (!state.stale_file)
        return state.folder;
    return text_format(pool, "%s (stale: %s has changed)", state.folder ? state.folder : "-",
                       state.stale_file);
}

void project_state_put(cJSON *object, struct project_state state)
{
    json_put_string(object, "project", state.folder);
    cJSON_AddBoolToObject(object, "project_gone", state.is_gone);
    json_put_string(object, "stale_file", state.stale_file);
}

static const char *update_command(struct pool *pool, const struct environment *environment,
                                  const char *folder)
{
    if (!folder)
        return environment_install_command(pool, environment);
    const char *home = home_find(pool, IGNORED_ERROR);
    const char *command = text_format(pool, "envfix install %s", human_quote(pool, folder));
    if (home && text_equal(registry_prefix_of_project(pool, home, folder), environment->prefix))
        return command;
    return text_format(pool, "%s -p %s", command, human_quote(pool, environment->prefix));
}

void project_state_warn_if_stale(const struct environment *environment)
{
    SCOPED_POOL(scratch);
    struct project_state state = project_state_read(scratch, environment);
    if (state.stale_file)
        log_warning("%s is stale, because %s has changed. Update it: %s", environment->name,
                    state.stale_file, update_command(scratch, environment, state.folder));
}
