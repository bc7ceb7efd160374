#include "install/requirements.h"

#include "base/path.h"
#include "format/url.h"
#include "format/version.h"
#include "host/program.h"
#include "util/file.h"
#include "util/log.h"

#include <string.h>

static void log_left_out(const struct requirement *requirement, const struct stack *stack)
{
    SCOPED_POOL(scratch);
    const char *pin = strstr(requirement->text, "==");
    const char *version = pin ? pin + strspn(pin, "= ") : stack->tensorflow;
    bool is_other = !version_is_within(version, version_minor(scratch, stack->tensorflow));
    (is_other ? log_warning : log_info)("%s asks for %s; the environment keeps %s %s.",
                                        requirement->place, requirement->text, stack->distribution,
                                        stack->tensorflow);
}

struct strings requirements_without_tensorflow(struct pool *pool, requirement_list requirements)
{
    struct strings lines = {0};
    bool asks_for_any = false;
    EACH (requirement, requirements) {
        if (matrix_is_tensorflow(requirement->project))
            continue;
        LIST_ADD(pool, &lines, requirement->text);
        asks_for_any |= !requirement->is_option;
    }
    return asks_for_any ? lines : (struct strings){0};
}

struct strings requirements_for_pip(struct pool *pool, requirement_list requirements,
                                    const struct stack *stack)
{
    EACH (requirement, requirements)
        if (matrix_is_tensorflow(requirement->project))
            log_left_out(requirement, stack);
    return requirements_without_tensorflow(pool, requirements);
}

/* Settings go through variables, which keep a mirror's credentials off the command line. */
struct command_line requirements_pip_command(struct pool *pool,
                                             const struct environment *environment,
                                             const struct sources *sources, const char *verb)
{
    struct command_line command = environment_command(pool, environment);
    STRINGS_ADD(pool, &command.arguments, environment->python, "-I", "-B", "-m", "pip", verb,
                "--no-input");
    /* A pip before 18 refuses --prefer-binary, but ignores the variable. */
    STRINGS_ADD(pool, &command.variables, "PIP_PREFER_BINARY=1", "PIP_USER=0",
                "PIP_DISABLE_PIP_VERSION_CHECK=1");
    EACH (path, sources->chosen_paths)
        STRINGS_ADD(pool, &command.arguments, "--find-links", fs_resolve(pool, *path));

    const struct mirror *first = sources->routes[SOURCE_PYPI].mirrors.items;
    const char *chosen = first && first->chosen ? first->location : NULL;
    bool is_folder = chosen && !url_is_remote(chosen);
    if (is_folder)
        chosen = url_from_path(pool, fs_resolve(pool, chosen));
    /* A folder from `envfix mirror` holds only stacks, so the usual index stays beside it. */
    if (is_folder && !sources->options.offline)
        STRINGS_ADD(pool, &command.variables, text_format(pool, "PIP_EXTRA_INDEX_URL=%s", chosen));
    else if (chosen)
        STRINGS_ADD(pool, &command.variables, text_format(pool, "PIP_INDEX_URL=%s", chosen));
    if (sources->options.offline)
        STRINGS_ADD(pool, &command.variables,
                    chosen ? text_format(pool, "PIP_EXTRA_INDEX_URL=%s", chosen)
                           : "PIP_NO_INDEX=1");
    return command;
}

/* The package that pip gave up on, or else the last that it was busy with. */
static const char *find_failed_package(struct pool *pool, struct process *pip)
{
    static const char *const markers[] = {"No matching distribution found for ", "Cannot install ",
                                          "Failed building wheel for ", "Failed to build ",
                                          "Collecting "};
    const char *output =
        text_format(pool, "%s\n%s", text_string(&pip->output), text_string(&pip->errors));
    for (size_t i = 0; i < COUNT_OF(markers); i++) {
        const char *last = NULL;
        for (const char *at = output; (at = strstr(at, markers[i]));)
            last = at += strlen(markers[i]);
        const char *name = last && *last != '-' ? requirement_parse(pool, last).project : "";
        if (*name)
            return name;
    }
    return NULL;
}

static bool explain_failure(struct process *pip, const struct environment *environment,
                            requirement_list requirements, struct error *err)
{
    SCOPED_POOL(scratch);
    /* pip explains a conflict on its standard output, and only announces it on the other. */
    const char *conflict = strstr(text_string(&pip->output), "The conflict is caused by:");
    const char *end = conflict ? strstr(conflict, "\n\n") : NULL;
    if (end)
        error_set(err, ERROR_CLIENT, "pip failed. %s",
                  url_redact(scratch, text_slice(scratch, conflict, (size_t)(end - conflict))));
    const char *failed = find_failed_package(scratch, pip);
    const char *place = NULL;
    EACH (requirement, requirements)
        if (!place && text_equal(requirement->project, failed))
            place = requirement->place;
    if (failed)
        error_wrap(err, "cannot install %s%s%s", failed, place ? ", from " : "",
                   place ? place : "");
    return error_hint(err,
                      "The stack itself is installed. Change that requirement, or name another "
                      "version in a file for -r, and run this again. The stack's own limits are "
                      "in %s/%s.",
                      environment->prefix, ENVIRONMENT_CONSTRAINTS);
}

bool requirements_install(const struct environment *environment, const struct sources *sources,
                          requirement_list requirements, struct error *err)
{
    SCOPED_POOL(scratch);
    struct strings lines = requirements_for_pip(scratch, requirements, &environment->stack);
    if (lines.count == 0)
        return true;

    const char *settings = path_join(scratch, environment->prefix, "etc/envfix");
    const char *file =
        path_join(scratch, file_make_temporary(scratch, settings, err), "requirements.txt");
    /* Without a byte-order mark, pip would read the file in the locale's encoding. */
    const char *text = text_format(scratch, "\xef\xbb\xbf%s\n", text_join(scratch, lines, "\n"));
    if (!file || !file_replace(file, text, err))
        return false;
    struct command_line command =
        requirements_pip_command(scratch, environment, sources, "install");
    STRINGS_ADD(scratch, &command.arguments, "--requirement", file, "--constraint",
                path_join(scratch, environment->prefix, ENVIRONMENT_CONSTRAINTS));

    log_info("Installing the requirements with pip.");
    struct process *pip = program_run(scratch, command, err);
    if (!pip)
        return false;
    log_detail("%s", url_redact(scratch, text_string(&pip->output)));
    if (program_check_status(pip, "pip", err))
        return true;
    return explain_failure(pip, environment, requirements, err);
}
