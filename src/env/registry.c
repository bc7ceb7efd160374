#include "env/registry.h"

#include "base/human.h"
#include "env/project_folder.h"
#include "host/conda.h"
#include "platform/fs.h"
#include "platform/system.h"
#include "store/home.h"
#include "util/log.h"
#include "util/sha256.h"

#include <string.h>

/* Each prefix has its own file, so that no two installs ever write the same one. */
char *registry_entry_path(struct pool *pool, const char *home, const char *prefix,
                          const char *ending)
{
    struct digest digest = sha256_of(prefix, strlen(prefix));
    return text_format(pool, "%s/prefixes/%.32s%s", home, digest.hex, ending);
}

static const char *read_entry(struct pool *pool, const char *path, const char *key)
{
    struct json entry;
    if (!json_load(pool, path, &entry, IGNORED_ERROR))
        return NULL;
    return json_string_or(json_get(entry, key), NULL);
}

struct strings registry_prefixes(struct pool *pool, const char *home)
{
    struct strings prefixes = {0};
    EACH (entry, fs_list_paths(pool, path_join(pool, home, "prefixes"), "*.json"))
        strings_add_once(pool, &prefixes, read_entry(pool, *entry, "prefix"));
    return prefixes;
}

/* Those on record and those in HOME/envs, sorted. */
static struct strings list_prefixes(struct pool *pool, const char *home)
{
    struct strings prefixes = registry_prefixes(pool, home);
    const char *envs = path_join(pool, home, "envs");
    EACH (name, fs_list(pool, envs))
        if (**name != '.')
            strings_add_once(pool, &prefixes, fs_resolve(pool, path_join(pool, envs, *name)));
    strings_sort(&prefixes);
    return prefixes;
}

environment_list registry_list(struct pool *pool, const char *home)
{
    environment_list environments = {0};
    EACH (prefix, list_prefixes(pool, home)) {
        struct environment environment;
        struct error err;
        if (!environment_open(pool, *prefix, &environment, &err))
            log_warning("%s", err.message);
        else if (environment.is_ours)
            LIST_ADD(pool, &environments, environment);
    }
    return environments;
}

static bool is_environment(const char *prefix)
{
    SCOPED_POOL(scratch);
    return environment_python(scratch, prefix) ||
           fs_is_file(path_join(scratch, prefix, ENVIRONMENT_MANIFEST)) ||
           fs_is_file(path_join(scratch, prefix, ENVIRONMENT_HISTORY));
}

/* "building", "removed", or NULL for an environment that was whole when it was last seen. */
static const char *entry_state(struct pool *pool, const char *home, const char *prefix)
{
    return read_entry(pool, registry_entry_path(pool, home, prefix, ".json"), "state");
}

struct strings registry_list_missing(struct pool *pool, const char *home)
{
    struct strings missing = {0};
    EACH (prefix, registry_prefixes(pool, home))
        if (!is_environment(*prefix) && !entry_state(pool, home, *prefix))
            LIST_ADD(pool, &missing, *prefix);
    return missing;
}

struct strings registry_projects(struct pool *pool, const char *home)
{
    struct strings folders = {0};
    EACH (prefix, list_prefixes(pool, home))
        STRINGS_ADD(pool, &folders, request_read(pool, *prefix).project);
    return folders;
}

/* The folder's name, with '_' for what a prefix cannot hold, and perhaps with "-2" after it. */
static bool is_named_after(const char *name, const char *folder)
{
    const char *wanted = path_name(folder);
    for (wanted += strspn(wanted, ".-"); *wanted; wanted++, name++)
        if (*name != *wanted && *name != '_')
            return false;
    return !*name || (*name == '-' && text_consists_of(name + 1, TEXT_DIGITS));
}

/* The one with the default name, or else all of them. */
static struct strings prefixes_of_project(struct pool *pool, const char *home, const char *folder)
{
    const char *envs = fs_resolve(pool, path_join(pool, home, "envs"));
    struct strings prefixes = {0};
    EACH (prefix, list_prefixes(pool, home)) {
        const char *project = request_read(pool, *prefix).project;
        if (!project || path_compare(project, folder) != 0)
            continue;
        LIST_ADD(pool, &prefixes, *prefix);
        if (text_equal(path_parent(pool, *prefix), envs) &&
            is_named_after(path_name(*prefix), folder))
            return strings_from(prefixes, prefixes.count - 1);
    }
    return prefixes;
}

const char *registry_prefix_of_project(struct pool *pool, const char *home, const char *folder)
{
    struct strings prefixes = prefixes_of_project(pool, home, folder);
    return prefixes.count == 1 ? prefixes.items[0] : NULL;
}

bool registry_check_unambiguous(const char *home, const char *folder, struct error *err)
{
    SCOPED_POOL(scratch);
    struct strings prefixes = prefixes_of_project(scratch, home, folder);
    if (prefixes.count <= 1)
        return true;
    error_set(err, ERROR_USAGE, "several environments belong to %s", folder);
    return error_hint(err, "Name one: %s", text_join(scratch, prefixes, " or "));
}

static const char *find_by_project(struct pool *pool, const char *home, const char *folder,
                                   struct error *err)
{
    const char *prefix = registry_prefix_of_project(pool, home, folder);
    if (prefix || !registry_check_unambiguous(home, folder, err))
        return prefix;
    error_set(err, ERROR_UNKNOWN_ENVIRONMENT, "the project in %s has no environment yet", folder);
    error_hint(err, "Make one: envfix install %s", human_quote(pool, folder));
    return NULL;
}

/* Only the project's own folder counts, so that `remove ./data` cannot mean the project around it.
 */
static bool is_project(const char *home, const char *path)
{
    SCOPED_POOL(scratch);
    return prefixes_of_project(scratch, home, fs_resolve(scratch, path)).count > 0;
}

static const char *find_by_name(struct pool *pool, const char *home, const char *name,
                                struct error *err)
{
    const char *usual = text_format(pool, "%s/envs/%s", home, name);
    if (*name && is_environment(usual))
        return usual;
    struct strings names = {0};
    struct strings matches = {0};
    EACH (environment, registry_list(pool, home)) {
        LIST_ADD(pool, &names, environment->name);
        if (text_equal(environment->name, name))
            LIST_ADD(pool, &matches, environment->prefix);
    }
    if (matches.count == 1)
        return matches.items[0];
    if (matches.count > 1) {
        error_set(err, ERROR_USAGE, "several environments are named %s", name);
        error_hint(err, "Give its path: %s", text_join(pool, matches, " or "));
        return NULL;
    }
    struct conda_setup conda = conda_read_setup(pool);
    const char *prefix = *name ? conda_find_environment(pool, &conda, name) : NULL;
    if (prefix)
        return prefix;

    const char *nearest = human_nearest(name, names);
    error_set(err, ERROR_UNKNOWN_ENVIRONMENT, "there is no environment named \"%s\"", name);
    if (*name && (is_environment(name) || is_project(home, name)))
        error_hint(err, "For the folder of that name, write ./%s", name);
    else if (nearest)
        error_hint(err, "Did you mean %s?", nearest);
    else
        error_hint(err, "`envfix list` shows the environments, and `envfix install` makes one.");
    return NULL;
}

static const char *active_prefix(void)
{
    return system_first_variable(STRINGS("VIRTUAL_ENV", "CONDA_PREFIX", "ENVFIX_PREFIX"));
}

static const char *current_project(struct pool *pool, const char *home)
{
    return project_folder_find(pool, registry_projects(pool, home));
}

static const char *find_unnamed(struct pool *pool, const char *home, struct error *err)
{
    const char *active = active_prefix();
    const char *folder = current_project(pool, home);
    if (active) {
        /* Many shells start in conda's base without the user thinking of it. */
        const char *own = folder ? registry_prefix_of_project(pool, home, folder) : NULL;
        if (own && path_compare(own, fs_resolve(pool, active)) != 0)
            log_info("Using %s, which is active. This project's environment is %s.", active, own);
        return active;
    }
    if (folder)
        return find_by_project(pool, home, folder, err);
    error_set(err, ERROR_USAGE,
              "no environment is named, none is active, and none belongs to this folder");
    error_hint(err, "Give a name or a path from `envfix list`. For a project, run `envfix install` "
                    "in it first.");
    return NULL;
}

const char *registry_default(struct pool *pool, const char *home)
{
    if (active_prefix() || current_project(pool, home))
        return NULL;
    const char *python = process_find(pool, "python", system_variable("PATH"));
    return python ? python : process_find(pool, "python3", system_variable("PATH"));
}

/* PREFIX/bin/python3.8. The last link is not followed: a venv's leads to another prefix. */
static bool open_by_python(struct pool *pool, const char *python, struct environment *environment,
                           struct error *err)
{
    const char *programs = fs_resolve(pool, path_parent(pool, python));
    bool is_at_top = system_is_windows && path_compare(path_name(programs), "Scripts") != 0;
    if (!environment_open(pool, is_at_top ? programs : path_parent(pool, programs), environment,
                          err))
        return false;
    environment->python = path_join(pool, programs, path_name(python));
    environment->is_named_by_python = true;
    return true;
}

bool registry_find(struct pool *pool, const char *home, const char *word,
                   struct environment *environment, struct error *err)
{
    const char *prefix = word;
    if (!word)
        prefix = find_unnamed(pool, home, err);
    else if (!fs_looks_like_path(word))
        prefix = find_by_name(pool, home, word, err);
    else if (!is_environment(word) && is_project(home, word))
        prefix = find_by_project(pool, home, fs_resolve(pool, word), err);
    if (!prefix)
        return false;
    if (fs_is_file(prefix) &&
        text_matches(prefix, system_is_windows ? "*python.exe" : "*bin/python*"))
        return open_by_python(pool, prefix, environment, err);
    if (is_environment(prefix))
        return environment_open(pool, fs_resolve(pool, prefix), environment, err);
    error_set(err, ERROR_UNKNOWN_ENVIRONMENT, "%s is not a Python environment", prefix);
    if (fs_is_folder(prefix))
        return error_hint(
            err, "Give its folder, or its Python. For a project, make one: envfix install %s",
            human_quote(pool, prefix));
    return error_hint(err, "Give its folder, or its Python.");
}

const char *registry_find_missing(struct pool *pool, const char *home, const char *word)
{
    const char *path = fs_looks_like_path(word) ? fs_resolve(pool, word) : NULL;
    EACH (prefix, registry_prefixes(pool, home))
        if ((text_equal(*prefix, path) || text_equal(path_name(*prefix), word)) &&
            !is_environment(*prefix))
            return *prefix;
    return NULL;
}

bool registry_find_usable(struct pool *pool, const char *word, struct environment *environment,
                          struct error *err)
{
    const char *home = home_find(pool, err);
    if (!home || !registry_find(pool, home, word, environment, err))
        return false;
    return environment_check_complete(environment, err);
}

const char *registry_checked_on(struct pool *pool, const char *home, const char *prefix)
{
    return read_entry(pool, registry_entry_path(pool, home, prefix, ".json"), "checked_on");
}

bool registry_holds_only_user_files(const char *home, const char *prefix)
{
    SCOPED_POOL(scratch);
    /* The first release kept no entry after a removal, but nobody else makes folders in envs. */
    const char *envs = fs_resolve(scratch, path_join(scratch, home, "envs"));
    bool is_recorded = text_equal(entry_state(scratch, home, prefix), "removed");
    return fs_is_folder(prefix) && !is_environment(prefix) &&
           (is_recorded || text_equal(path_parent(scratch, prefix), envs));
}
