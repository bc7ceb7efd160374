#include "cli/command.h"
#include "cli/project_state.h"
#include "env/registry.h"
#include "util/log.h"

/* The user's start-up files often put conda's or pyenv's Python first again. Each shell has its
 * own way to run something after them. */
static void keep_first_on_path(struct pool *pool, const struct environment *environment,
                               const char *shell, struct command_line *command)
{
    const char *user_zdotdir = system_variable("ZDOTDIR");
    if (text_equal(shell, "fish"))
        STRINGS_ADD(pool, &command->arguments, "--init-command",
                    "set -gx PATH $ENVFIX_PREFIX/bin $PATH");
    else if (text_equal(shell, "bash") && environment->is_ours)
        STRINGS_ADD(pool, &command->arguments, "--rcfile",
                    path_join(pool, environment->prefix, ENVIRONMENT_BASHRC));
    else if (text_equal(shell, "zsh") && environment->is_ours)
        STRINGS_ADD(pool, &command->variables,
                    text_format(pool, "ZDOTDIR=%s/%s", environment->prefix, ENVIRONMENT_ZDOTDIR),
                    text_format(pool, "ENVFIX_ZDOTDIR=%s", user_zdotdir ? user_zdotdir : ""));
}

bool command_shell(struct invocation *call, struct error *err)
{
    struct pool *pool = call->pool;
    struct environment environment;
    if (!registry_find_usable(pool, command_operand(call), &environment, err))
        return false;
    project_state_warn_if_stale(&environment);
    struct command_line command = environment_command(pool, &environment);
    STRINGS_ADD(pool, &command.arguments, system_shell());
    keep_first_on_path(pool, &environment, path_name(system_shell()), &command);
    log_info("This shell is in %s. Type exit to leave it.", environment.name);
    return process_become(command, err);
}
