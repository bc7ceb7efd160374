#include "project/package.h"

#include "base/path.h"
#include "host/program.h"
#include "install/requirements.h"
#include "platform/fs.h"
#include "util/log.h"

bool project_install(const struct project *project, const struct environment *environment,
                     const struct sources *sources, struct error *err)
{
    SCOPED_POOL(scratch);
    const char *folder = project->folder;
    if (!project->is_package)
        return true;
    struct command_line command =
        requirements_pip_command(scratch, environment, sources, "install");
    /* A plain setup.py often imports what the environment has, such as numpy. */
    bool has_pyproject = fs_is_file(path_join(scratch, folder, "pyproject.toml"));
    STRINGS_ADD(scratch, &command.arguments, has_pyproject ? NULL : "--no-build-isolation",
                "--no-deps", "--ignore-requires-python", "--editable", folder);
    log_info("Installing the project itself with pip.");
    struct process *pip = program_run(scratch, command, err);
    if (!pip)
        return false;
    if (program_check_status(pip, "pip", err))
        return true;
    error_wrap(err, "cannot install the package in %s", folder);
    return error_hint(err,
                      "The stack and the project's dependencies are installed. Run its scripts "
                      "from its folder, or mend its setup and run this again.");
}
