#include "cli/current_project.h"

#include "env/project_folder.h"
#include "env/registry.h"
#include "env/site_packages.h"
#include "platform/fs.h"
#include "platform/process.h"
#include "platform/system.h"
#include "store/home.h"
#include "util/log.h"

#include <string.h>

/* One that pip put envfix in has to be active for the shell to find envfix, so that says nothing
 * of what the user means, unless it has TensorFlow too. */
static bool is_active_only_for_envfix(struct pool *pool)
{
    const char *active = system_first_variable(STRINGS("VIRTUAL_ENV", "CONDA_PREFIX"));
    if (!active)
        return false;
    const char *own_prefix = path_parent(pool, path_parent(pool, process_own_program(pool)));
    struct environment environment;
    if (path_compare(fs_resolve(pool, own_prefix), fs_resolve(pool, active)) != 0 ||
        !environment_open(pool, own_prefix, &environment, IGNORED_ERROR))
        return false;
    struct site_packages sites = site_packages_read(pool, &environment);
    return !site_packages_folder_with(&sites, "tensorflow");
}

static void supply_environment(struct invocation *call)
{
    struct pool *pool = call->pool;
    const char *home = is_active_only_for_envfix(pool) ? home_find(pool, IGNORED_ERROR) : NULL;
    const char *folder = home ? project_folder_find(pool, registry_projects(pool, home)) : NULL;
    if (folder && call->operands.count)
        call->operands.items[0] = folder;
    else if (folder)
        STRINGS_ADD(pool, &call->operands, folder);
}

bool current_project_supply(struct invocation *call, struct error *err)
{
    struct pool *pool = call->pool;
    const struct command *command = call->command;
    if (text_after(command->operands, "[ENV]") && !command_operand(call) && !call->options.image)
        supply_environment(call);
    if (!command->defaults_to_project || call->operands.count)
        return true;
    const char *home = home_find(pool, err);
    if (!home)
        return false;
    const char *folder = project_folder_guess(pool, registry_projects(pool, home));
    const char *current = fs_resolve(pool, ".");
    if (!folder) {
        error_set(err, ERROR_USAGE,
                  "`envfix %s` needs %s, unless it is run in a project's own folder", command->name,
                  text_matches(command->operands, "*SPEC*") ? "SPEC" : "DIR or ENV");
        return error_hint(err, "For example: envfix %.*s", (int)strcspn(command->examples, "\n"),
                          command->examples);
    }
    bool is_placed = call->options.name || call->options.prefix;
    bool installs = command->function == command_install || command->function == command_lock;
    if (installs && !is_placed && !registry_check_unambiguous(home, folder, err))
        return error_hint(err, "Choose one with -n NAME or -p DIR. `envfix list` shows them.");
    bool is_here = text_equal(folder, current);
    if (!is_here)
        log_info("The project is %s.", folder);
    STRINGS_ADD(pool, &call->operands, is_here ? "." : folder);
    return true;
}
