#include "cli/current_project.h"

#include "env/project_folder.h"
#include "env/registry.h"
#include "platform/fs.h"
#include "store/home.h"
#include "util/log.h"

#include <string.h>

bool current_project_supply(struct invocation *call, struct error *err)
{
    struct pool *pool = call->pool;
    const struct command *command = call->command;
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
