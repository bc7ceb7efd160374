#include "project/package.h"

#include "base/path.h"
#include "base/unicode.h"
#include "env/own_files.h"
#include "format/url.h"
#include "format/version.h"
#include "host/program.h"
#include "install/requirements.h"
#include "util/file.h"
#include "util/log.h"

#include <string.h>

enum { MAX_QUOTED_BYTES = 200 };

/* NULL for a program that succeeded. A compiler's first error says more than the build's last. */
static const char *find_failure(struct pool *pool, struct process *process)
{
    if (process->state == PROCESS_EXITED && process->code == 0)
        return NULL;
    struct strings lines = text_lines(pool, url_redact(pool, text_string(&process->errors)));
    const char *found = NULL;
    EACH (line, lines) {
        if (TEXT_MATCHES_ANY(*line, "*:*: error: *", "*: fatal error: *", "*: error C*",
                             "nvcc fatal*")) {
            found = *line;
            break;
        }
        if (text_matches(*line, "*Error: *") || (!found && text_after(*line, "error: ")))
            found = *line;
    }
    if (!found)
        found = lines.count ? lines.items[lines.count - 1] : process_describe_end(pool, process);
    return unicode_printable(
        pool, unicode_repair_lines(pool, text_format(pool, "%.*s", MAX_QUOTED_BYTES, found)));
}

static struct process *run_pip(struct pool *pool, const struct project *project,
                               const struct environment *environment, const struct sources *sources,
                               struct strings options, struct error *err)
{
    struct command_line command = requirements_pip_command(pool, environment, sources, "install");
    strings_add_all(pool, &command.arguments, options);
    STRINGS_ADD(pool, &command.arguments, "--no-deps", "--ignore-requires-python", "--editable",
                project->folder);
    STRINGS_ADD(pool, &command.variables, "PYTHONDONTWRITEBYTECODE=1");
    return program_run(pool, command, err);
}

bool project_install(const struct project *project, const struct environment *environment,
                     const struct sources *sources, struct error *err)
{
    SCOPED_POOL(scratch);
    if (!project->is_package)
        return true;
    log_info("Installing the project itself with pip.");
    /* The environment's own back end needs no network, and a setup.py often imports what the
     * environment has, such as numpy. The last pip for Python 3.6 cannot check the back end. */
    bool has_pyproject = fs_is_file(path_join(scratch, project->folder, "pyproject.toml"));
    bool checks = has_pyproject && version_compare(environment->stack.python, "3.7") >= 0;
    struct process *pip =
        run_pip(scratch, project, environment, sources,
                STRINGS("--no-build-isolation", checks ? "--check-build-dependencies" : NULL), err);
    if (pip && has_pyproject && find_failure(scratch, pip))
        pip = run_pip(scratch, project, environment, sources, (struct strings){0}, err);
    if (!pip)
        return false;
    const char *failure = find_failure(scratch, pip);
    if (failure)
        log_warning("pip cannot install the project itself, so only its folder is used: %s",
                    failure);
    return true;
}

dependency_list project_own_requirements(struct pool *pool, const struct project *project,
                                         const struct environment *environment)
{
    struct site_packages sites = site_packages_read_own(pool, environment);
    const char *url = text_format(pool, "\"%s\"", url_from_path(pool, project->folder));
    EACH (each, sites.distributions)
        if (strstr(file_text_or_empty(pool, each->metadata, "direct_url.json"), url))
            return site_packages_dependencies(pool, &sites, each);
    /* An older pip leaves the record in the project. */
    struct strings folders = STRINGS(project->folder, path_join(pool, project->folder, "src"));
    EACH (folder, folders)
        EACH (name, fs_list(pool, *folder))
            if (text_ends_with(*name, ".egg-info"))
                return site_packages_dependencies(
                    pool, &sites,
                    &(struct distribution){.metadata = path_join(pool, *folder, *name)});
    return (dependency_list){0};
}

bool project_set_paths(const struct project *project, const struct environment *environment,
                       struct strings folders, struct error *err)
{
    SCOPED_POOL(scratch);
    const char *file =
        path_join(scratch, environment_site_packages(scratch, environment->prefix), PROJECT_PATHS);
    if (!folders.count)
        return fs_exists(file) ? fs_remove(file, err) : true;
    /* Python reads the file in the locale's encoding, so a path is spelt in ASCII. */
    struct text lines = {.pool = scratch};
    EACH (folder, folders) {
        const char *path = path_normalize(scratch, path_join(scratch, project->folder, *folder));
        text_add(&lines, "import os, sys; sys.path.append(os.fsdecode(b'");
        for (const char *at = path_native(scratch, path); *at; at++) {
            unsigned char byte = (unsigned char)*at;
            bool is_plain = byte >= ' ' && byte <= '~' && byte != '\\' && byte != '\'';
            text_addf(&lines, is_plain ? "%c" : "\\x%02x", byte);
        }
        text_add(&lines, "'))\n");
    }
    return file_replace(file, lines.data, err);
}

bool project_build(struct pool *pool, const struct project *project,
                   const struct environment *environment, const char *setup, const char **failure,
                   struct error *err)
{
    static const char run_in_folder[] =
        "import os, runpy, sys; os.chdir(sys.argv.pop(1)); sys.path.insert(0, os.getcwd()); "
        "runpy.run_path('setup.py', run_name='__main__')";
    struct command_line command = environment_command(pool, environment);
    STRINGS_ADD(pool, &command.arguments, environment->python, "-I", "-B", "-c", run_in_folder,
                path_parent(pool, path_join(pool, project->folder, setup)), "build_ext",
                "--inplace");
    log_info("Compiling the extensions of %s.", setup);
    struct process *python = program_run(pool, command, err);
    if (!python)
        return false;
    *failure = find_failure(pool, python);
    return true;
}
