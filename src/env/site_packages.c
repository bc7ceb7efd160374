#include "env/site_packages.h"

#include "format/pe.h"
#include "format/simple_index.h"
#include "format/version.h"
#include "format/wheel_record.h"
#include "platform/system.h"
#include "util/file.h"

#include <string.h>

/* What follows "KEY: " or "KEY = " on each line that starts so, up to the first empty line. */
static struct strings field_values(struct pool *pool, const char *text, const char *key)
{
    const char *end = strstr(text, "\n\n");
    struct strings values = {0};
    EACH (line, text_split(pool, end ? text_slice(pool, text, (size_t)(end - text)) : text, "\n")) {
        const char *rest = text_after(*line, key);
        if (rest && strspn(rest, " :="))
            LIST_ADD(pool, &values, text_trim(pool, rest + strspn(rest, " :=")));
    }
    return values;
}

void site_packages_add_folder(struct pool *pool, struct site_packages *sites, const char *folder)
{
    if (!fs_is_folder(folder) || strings_contain(sites->folders, folder))
        return;
    LIST_ADD(pool, &sites->folders, folder);
    EACH (name, fs_list(pool, folder)) {
        if (!text_ends_with(*name, ".dist-info") && !text_ends_with(*name, ".egg-info"))
            continue;
        const char *stem = text_slice(pool, *name, (size_t)(strrchr(*name, '.') - *name));
        struct strings fields = text_split(pool, stem, "-");
        /* pip renames what it is uninstalling to start with '~', and sometimes leaves that. */
        if (fields.count >= 2 && **name != '~')
            LIST_ADD(pool, &sites->distributions,
                     {.project = simple_index_project(pool, fields.items[0]),
                      .version = fields.items[1],
                      .metadata = path_join(pool, folder, *name),
                      .site = folder});
    }
}

/* Debian says dist-packages for site-packages, and keeps pip's folder apart from its own. */
static void add_prefix(struct pool *pool, struct site_packages *sites, const char *prefix)
{
    struct strings layouts =
        system_is_windows
            ? text_split(pool, "Lib/site-packages", " ")
            : text_split(pool,
                         "local/lib/python*/dist-packages lib/python3/dist-packages "
                         "local/lib64/python*/site-packages local/lib/python*/site-packages "
                         "lib/python*/site-packages lib64/python*/site-packages",
                         " ");
    EACH (layout, layouts)
        site_packages_add_folder(
            pool, sites,
            fs_resolve(pool,
                       path_join(pool, prefix, text_replace(pool, *layout, "*", sites->python))));
}

/* A venv's `home` is the folder of the Python that it was made from. */
const char *site_packages_interpreter(struct pool *pool, const struct environment *environment)
{
    struct strings homes =
        field_values(pool, file_text_or_empty(pool, environment->prefix, "pyvenv.cfg"), "home");
    return system_is_windows && homes.count ? path_join(pool, homes.items[0], "python.exe")
                                            : environment->python;
}

/* python37.dll, or python310.dll. */
static const char *version_of_dll(struct pool *pool, const char *interpreter)
{
    struct pe pe;
    if (pe_read(pool, interpreter, &pe))
        EACH (import, pe.imports) {
            const char *digits = text_after(text_lower(pool, *import), "python");
            if (digits && strspn(digits, TEXT_DIGITS) >= 2)
                return text_format(pool, "%c.%u", *digits, version_field(digits + 1, 0));
        }
    return NULL;
}

static void add_user_site(struct pool *pool, struct site_packages *sites)
{
    const char *base = system_variable("PYTHONUSERBASE");
    size_t before = sites->folders.count;
    if (!base)
        base = system_is_windows ? path_join(pool, system_config_folder(pool), "Python")
                                 : path_join(pool, system_home(), ".local");
    if (base && system_is_windows)
        site_packages_add_folder(
            pool, sites,
            fs_resolve(pool, text_format(pool, "%s/Python%s/site-packages", base,
                                         text_replace(pool, sites->python, ".", ""))));
    else if (base)
        add_prefix(pool, sites, base);
    for (size_t i = before; i < sites->folders.count; i++)
        LIST_ADD(pool, &sites->user_site, sites->folders.items[i]);
}

static const char *python_version(struct pool *pool, const struct environment *environment)
{
    if (system_is_windows)
        return version_of_dll(pool, site_packages_interpreter(pool, environment));
    const char *version = text_after(path_name(fs_resolve(pool, environment->python)), "python");
    const char *site = environment_site_packages(pool, environment->prefix);
    if ((!version || version_field_count(version) < 2) && site)
        version = text_after(path_name(path_parent(pool, site)), "python");
    if (!version || version_field_count(version) < 2)
        return NULL;
    return version_minor(pool, version);
}

static struct site_packages read_without_hook(struct pool *pool,
                                              const struct environment *environment)
{
    struct site_packages sites = {.python = environment->python ? python_version(pool, environment)
                                                                : NULL};
    if (!sites.python)
        return sites;
    const char *python_path = environment->is_isolated ? NULL : system_variable("PYTHONPATH");
    EACH (folder, text_split(pool, python_path, system_path_separator))
        site_packages_add_folder(pool, &sites, fs_resolve(pool, *folder));
    strings_add_all(pool, &sites.python_path, sites.folders);

    const char *config = file_text_or_empty(pool, environment->prefix, "pyvenv.cfg");
    struct strings homes = field_values(pool, config, "home");
    bool is_isolated =
        strings_contain(field_values(pool, config, "include-system-site-packages"), "false");
    if (*config || environment->is_ours)
        add_prefix(pool, &sites, environment->prefix);
    if (is_isolated || environment->is_ours)
        return sites;
    if (!system_variable("PYTHONNOUSERSITE"))
        add_user_site(pool, &sites);
    const char *base = homes.count ? homes.items[0] : environment->prefix;
    add_prefix(pool, &sites, homes.count && !system_is_windows ? path_parent(pool, base) : base);
    return sites;
}

struct site_packages site_packages_reorder(struct pool *pool, const struct site_packages *sites,
                                           const struct hook_settings *hook)
{
    struct site_packages ordered = {
        .python = sites->python, .python_path = sites->python_path, .user_site = sites->user_site};
    struct strings last = {0};
    EACH (folder, sites->folders) {
        if (hook->isolates && strings_contain(sites->user_site, *folder))
            continue;
        if (strings_contain(hook->last_folders, *folder))
            LIST_ADD(pool, &last, *folder);
        else
            site_packages_add_folder(pool, &ordered, *folder);
    }
    EACH (folder, last)
        site_packages_add_folder(pool, &ordered, *folder);
    return ordered;
}

struct site_packages site_packages_read(struct pool *pool, const struct environment *environment)
{
    struct site_packages sites = read_without_hook(pool, environment);
    struct hook_settings hook = hook_read(pool, site_packages_folder_with(&sites, HOOK_TRIGGER));
    return hook.isolates || hook.last_folders.count ? site_packages_reorder(pool, &sites, &hook)
                                                    : sites;
}

struct site_packages site_packages_read_own(struct pool *pool,
                                            const struct environment *environment)
{
    struct environment isolated = *environment;
    isolated.is_isolated = true;
    return site_packages_read(pool, &isolated);
}

const struct distribution *site_packages_find(const struct site_packages *sites,
                                              const char *project)
{
    EACH (distribution, sites->distributions)
        if (text_equal(distribution->project, project))
            return distribution;
    return NULL;
}

const char *site_packages_folder_with(const struct site_packages *sites, const char *path)
{
    SCOPED_POOL(scratch);
    EACH (folder, sites->folders)
        if (fs_inspect_target(path_join(scratch, *folder, path)).kind != FS_MISSING)
            return *folder;
    return NULL;
}

static bool is_added_by_user(const struct site_packages *sites, const char *folder)
{
    return strings_contain(sites->python_path, folder) || strings_contain(sites->user_site, folder);
}

const struct distribution *site_packages_find_shadowed(const struct site_packages *sites,
                                                       const struct distribution *distribution)
{
    if (is_added_by_user(sites, distribution->site))
        EACH (other, sites->distributions)
            if (other > distribution && text_equal(other->project, distribution->project) &&
                !is_added_by_user(sites, other->site))
                return other;
    return NULL;
}

/* An egg lists its requirements one a line, then under a [heading] for each extra or marker. */
static struct strings egg_requirements(struct pool *pool, const char *metadata)
{
    const char *text = file_text_or_empty(pool, metadata, "requires.txt");
    const char *heading = *text == '[' ? text : strstr(text, "\n[");
    return text_split(pool, heading ? text_slice(pool, text, (size_t)(heading - text)) : text,
                      "\n");
}

struct python_target site_packages_target(const struct site_packages *sites)
{
    return (struct python_target){.platform = system_is_windows ? "win-64" : "linux-64",
                                  .python = sites->python};
}

dependency_list site_packages_dependencies(struct pool *pool, const struct site_packages *sites,
                                           const struct distribution *distribution)
{
    const char *metadata = distribution->metadata;
    struct strings lines =
        text_ends_with(metadata, ".egg-info")
            ? egg_requirements(pool, metadata)
            : field_values(pool, file_text_or_empty(pool, metadata, "METADATA"), "Requires-Dist");
    dependency_list dependencies = {0};
    EACH (line, lines) {
        struct dependency dependency = requirement_parse(pool, *line);
        if (requirement_applies(dependency.marker, site_packages_target(sites)))
            LIST_ADD(pool, &dependencies, dependency);
    }
    return dependencies;
}

const char *site_packages_record(struct pool *pool, const struct distribution *distribution)
{
    return file_text_or_empty(pool, distribution->metadata, "RECORD");
}

recorded_file_list site_packages_files(struct pool *pool, const struct distribution *distribution)
{
    SCOPED_POOL(scratch);
    const char *metadata = distribution->metadata;
    recorded_file_list files = {0};
    EACH (row, wheel_record_parse(scratch, site_packages_record(scratch, distribution))) {
        const char *path = path_is_absolute(row->path)
                               ? row->path
                               : path_join(scratch, distribution->site, row->path);
        LIST_ADD(pool, &files,
                 {.path = path_normalize(pool, path),
                  .size = row->size,
                  .sha256 = row->sha256 ? text_copy(pool, row->sha256) : NULL});
    }
    EACH (line, text_lines(scratch, file_text_or_empty(scratch, metadata, "installed-files.txt")))
        LIST_ADD(pool, &files, {.path = path_normalize(pool, path_join(scratch, metadata, *line))});
    return files;
}

bool site_packages_is_direct(const struct distribution *distribution)
{
    SCOPED_POOL(scratch);
    /* pip before 20.1 keeps no such record, and an index's "envfix" would be somebody else's. */
    return text_equal(distribution->project, "envfix") ||
           fs_is_file(path_join(scratch, distribution->metadata, "direct_url.json"));
}

bool site_packages_is_from(const struct distribution *distribution, const char *installer)
{
    SCOPED_POOL(scratch);
    return text_after(file_text_or_empty(scratch, distribution->metadata, "INSTALLER"), installer);
}
