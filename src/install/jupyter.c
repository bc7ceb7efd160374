#include "install/jupyter.h"

#include "host/layout.h"
#include "host/program.h"
#include "install/requirements.h"
#include "platform/fs.h"
#include "platform/system.h"
#include "util/file.h"
#include "util/log.h"

#include <string.h>

#define KERNEL_PATH_VARIABLE "ENVFIX_KERNEL_PATH"

bool jupyter_install_ipykernel(const struct environment *environment, const struct sources *sources,
                               struct error *err)
{
    SCOPED_POOL(scratch);
    if (!environment_check_python(environment, err))
        return false;
    struct command_line command = environment_command(scratch, environment);
    STRINGS_ADD(scratch, &command.arguments, environment->python, "-c", "import ipykernel");
    struct process *import = program_run(scratch, command, err);
    if (!import || program_check_status(import, "python", err))
        return import != NULL;
    log_info("Installing ipykernel with the environment's pip.");
    command = requirements_pip_command(scratch, environment,
                                       sources ? sources : &(struct sources){0}, "install");
    STRINGS_ADD(scratch, &command.arguments, "ipykernel");
    struct process *pip = program_run(scratch, command, err);
    if (pip && !program_check_status(pip, "pip", err))
        return error_hint(err, "Check that pip can reach its index, then try again.");
    return pip != NULL;
}

static char *kernels_folder(struct pool *pool)
{
    const char *chosen = system_variable("JUPYTER_DATA_DIR");
    const char *usual = system_is_windows ? system_config_folder(pool) : system_data_folder(pool);
    return chosen ? path_join(pool, chosen, "kernels") : path_join(pool, usual, "jupyter/kernels");
}

static bool is_entry_for(const char *folder, const char *prefix)
{
    SCOPED_POOL(scratch);
    struct json spec;
    if (!json_load(scratch, path_join(scratch, folder, "kernel.json"), &spec, IGNORED_ERROR))
        return false;
    struct json ours = json_get(json_get(spec, "metadata"), "envfix");
    return text_equal(json_string_or(json_get(ours, "prefix"), NULL), prefix);
}

/* Jupyter allows only these characters in an entry's name. */
static char *entry_name(struct pool *pool, const char *environment_name)
{
    char *name = text_lower(pool, text_format(pool, "envfix-%s", environment_name));
    for (char *c = name; *c; c++)
        if (!strchr(TEXT_LETTERS TEXT_DIGITS "._-", *c))
            *c = '_';
    return name;
}

/* The hook of an earlier release does not, and another's environment may lose its hook. */
static bool hook_sets_path(struct pool *pool, const struct environment *environment)
{
    const char *site = environment_site_packages(pool, environment->prefix);
    return environment->is_ours && site &&
           strstr(file_text_or_empty(pool, site, "_envfix.py"), KERNEL_PATH_VARIABLE);
}

/* `!pip install` in a notebook then runs this environment's pip. jupyter_client fills in ${PATH}
 * only from version 6, so without the hook the system's folders follow it. */
static void put_search_path(struct pool *pool, cJSON *variables,
                            const struct environment *environment)
{
    const char *prefix = environment->prefix;
    const char *rest = "${PATH}:/usr/local/bin:/usr/bin:/bin";
    if (system_is_windows) {
        const char *windows = system_variable("SystemRoot");
        rest = windows ? text_format(pool, "${PATH};%s\\System32", windows) : "${PATH}";
    }
    if (hook_sets_path(pool, environment))
        json_put_string(variables, KERNEL_PATH_VARIABLE, layout_search_path(pool, prefix, NULL));
    else
        json_put_string(variables, "PATH", layout_search_path(pool, prefix, rest));
}

char *jupyter_register(struct pool *pool, const struct environment *environment, struct error *err)
{
    const char *prefix = environment->prefix;
    char *folder = path_join(pool, kernels_folder(pool), entry_name(pool, environment->name));
    if (!folder) {
        error_set(err, ERROR_USAGE, "this user has no home folder");
        error_hint(err, "Set JUPYTER_DATA_DIR to the folder that Jupyter reads.");
        return NULL;
    }
    if (fs_list(pool, folder).count && !is_entry_for(folder, prefix)) {
        struct digest digest = sha256_of(prefix, strlen(prefix));
        folder = text_format(pool, "%s-%.8s", folder, digest.hex);
    }
    struct strings argv = {0};
    STRINGS_ADD(pool, &argv, environment_python(pool, prefix), "-m", "ipykernel_launcher", "-f",
                "{connection_file}");
    cJSON *spec = json_new(pool);
    json_put_strings(spec, "argv", argv);
    json_put_string(spec, "display_name", text_format(pool, "%s (envfix)", environment->name));
    json_put_string(spec, "language", "python");
    put_search_path(pool, cJSON_AddObjectToObject(spec, "env"), environment);
    cJSON *ours = cJSON_AddObjectToObject(cJSON_AddObjectToObject(spec, "metadata"), "envfix");
    json_put_count(ours, "format", JSON_FORMAT);
    json_put_string(ours, "prefix", prefix);
    return json_save(path_join(pool, folder, "kernel.json"), spec, err) ? folder : NULL;
}

static struct strings entries_for(struct pool *pool, const char *prefix)
{
    struct strings folders = {0};
    EACH (folder, fs_list_paths(pool, kernels_folder(pool), "envfix-*"))
        if (is_entry_for(*folder, prefix))
            LIST_ADD(pool, &folders, *folder);
    return folders;
}

bool jupyter_is_registered(const char *prefix)
{
    SCOPED_POOL(scratch);
    return entries_for(scratch, prefix).count > 0;
}

bool jupyter_unregister(const char *prefix, struct error *err)
{
    SCOPED_POOL(scratch);
    EACH (folder, entries_for(scratch, prefix)) {
        /* The user may have put a logo or a script beside it. */
        if (!fs_remove(path_join(scratch, *folder, "kernel.json"), err))
            return false;
        fs_remove_if_empty(*folder);
    }
    return true;
}
