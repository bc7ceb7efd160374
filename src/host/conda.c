#include "host/conda.h"

#include "host/user_file.h"
#include "platform/process.h"
#include "platform/system.h"
#include "util/file.h"

#include <string.h>

static void add_folder(struct pool *pool, struct strings *folders, const char *path)
{
    if (fs_is_folder(path))
        strings_add_once(pool, folders, path);
}

static struct strings read_environments_txt(struct pool *pool)
{
    const char *registry = path_join(pool, system_home(), ".conda/environments.txt");
    return text_lines(pool, file_try_read_text(pool, registry));
}

static struct strings find_roots(struct pool *pool)
{
    static const char *const root_names[] = {"miniforge3", "mambaforge", "miniconda3", "anaconda3",
                                             "micromamba", ".mamba",     ".conda"};
    struct strings roots = {0};
    const char *conda = system_variable("CONDA_EXE");
    if (!conda)
        conda = process_find(pool, "conda", system_variable("PATH"));
    if (conda)
        add_folder(pool, &roots, path_parent(pool, path_parent(pool, fs_resolve(pool, conda))));
    add_folder(pool, &roots, system_variable("CONDA_ROOT"));
    add_folder(pool, &roots, system_variable("MAMBA_ROOT_PREFIX"));
    add_folder(pool, &roots, path_join(pool, system_data_folder(pool), "mamba"));
    for (size_t i = 0; i < COUNT_OF(root_names); i++)
        add_folder(pool, &roots, path_join(pool, system_home(), root_names[i]));
    /* Windows installers use these for all users, or used them before 2020. */
    const char *local = system_data_folder(pool);
    const char *parents[] = {system_variable("ProgramData"), local,
                             path_join(pool, local, "Continuum")};
    for (size_t i = 0; system_is_windows && i < COUNT_OF(parents); i++)
        for (size_t name = 0; name < COUNT_OF(root_names); name++)
            add_folder(pool, &roots, path_join(pool, parents[i], root_names[name]));
    /* environments.txt lists every root that conda has used, and only a root has condabin. */
    EACH (prefix, read_environments_txt(pool))
        if (fs_is_folder(path_join(pool, *prefix, "condabin")))
            add_folder(pool, &roots, *prefix);
    return roots;
}

static void add_config_folder(struct pool *pool, struct strings *files, const char *folder)
{
    STRINGS_ADD(pool, files, path_join(pool, folder, ".condarc"),
                path_join(pool, folder, "condarc"));
    EACH (file, fs_list_paths(pool, path_join(pool, folder, "condarc.d"), "*"))
        if (TEXT_MATCHES_ANY(*file, "*.yml", "*.yaml"))
            LIST_ADD(pool, files, *file);
    STRINGS_ADD(pool, files, path_join(pool, folder, ".mambarc"));
}

static const char *dot_conda_folder(struct pool *pool)
{
    return path_join(pool, system_home(), ".conda");
}

/* This function and the next two list the weakest file first. */
static struct strings shared_files(struct pool *pool)
{
    struct strings files = {0};
    EACH (folder, system_shared_config_folders(pool))
        add_config_folder(pool, &files, path_join(pool, *folder, "conda"));
    return files;
}

/* ~/.conda and ~/.mamba count as roots, but their files are the user's and rank higher. */
static struct strings root_files(struct pool *pool, struct strings roots)
{
    struct strings files = {0};
    for (size_t i = roots.count; i-- > 0;)
        if (!text_equal(roots.items[i], dot_conda_folder(pool)) &&
            !text_equal(roots.items[i], path_join(pool, system_home(), ".mamba")))
            add_config_folder(pool, &files, roots.items[i]);
    return files;
}

static struct strings user_files(struct pool *pool)
{
    struct strings files = {0};
    const char *home = system_home();
    add_config_folder(pool, &files, path_join(pool, system_config_folder(pool), "conda"));
    add_config_folder(pool, &files, path_join(pool, home, ".config/conda"));
    add_config_folder(pool, &files, dot_conda_folder(pool));
    STRINGS_ADD(pool, &files, path_join(pool, home, ".condarc"));
    add_config_folder(pool, &files, path_join(pool, system_config_folder(pool), "mamba"));
    add_config_folder(pool, &files, path_join(pool, home, ".mamba"));
    STRINGS_ADD(pool, &files, path_join(pool, home, ".mambarc"));
    add_config_folder(pool, &files, system_variable("CONDA_PREFIX"));
    STRINGS_ADD(pool, &files, system_variable("CONDARC"), system_variable("MAMBARC"));
    return files;
}

/* Each source is stronger than those that were added before. */
static void add_source(struct pool *pool, struct conda_setup *setup, struct conda_source source)
{
    LIST_ADD(pool, &setup->sources, source);
    memmove(setup->sources.items + 1, setup->sources.items,
            (setup->sources.count - 1) * sizeof source);
    setup->sources.items[0] = source;
    LIST_ADD_ALL(pool, &setup->settings, source.settings);
}

/* A file that is named twice, as base's is when base is active, keeps its weakest place. */
static void add_files(struct pool *pool, struct conda_setup *setup, struct strings files,
                      bool is_in_root, struct strings *seen)
{
    EACH (file, files) {
        if (!fs_is_file(*file) || strings_contain(*seen, fs_resolve(pool, *file)))
            continue;
        LIST_ADD(pool, seen, fs_resolve(pool, *file));
        struct conda_source source = {.is_in_root = is_in_root};
        user_file_read_settings(pool, *file, settings_parse_yaml, &source.settings);
        EACH (setting, source.settings) {
            if (text_equal(setting->key, "envs_path"))
                setting->key = "envs_dirs";
            setting->value = user_file_expand(pool, setting->value);
        }
        add_source(pool, setup, source);
    }
}

static setting_list read_variables(struct pool *pool)
{
    const struct {
        const char *variable;
        const char *key;
        const char *separators;
    } known[] = {
        {"CONDA_CHANNEL_ALIAS", "channel_alias", ""},
        {"MAMBA_CHANNEL_ALIAS", "channel_alias", ""},
        {"CONDA_CHANNELS", "channels", ","},
        {"CONDA_SSL_VERIFY", "ssl_verify", ""},
        {"MAMBA_SSL_VERIFY", "ssl_verify", ""},
        {"CONDA_CLIENT_SSL_CERT", "client_ssl_cert", ""},
        {"CONDA_CLIENT_SSL_CERT_KEY", "client_ssl_cert_key", ""},
        {"CONDA_SSL_NO_REVOKE", "ssl_no_revoke", ""},
        {"MAMBA_SSL_NO_REVOKE", "ssl_no_revoke", ""},
        {"CONDA_OFFLINE", "offline", ""},
        {"CONDA_ALLOWLIST_CHANNELS", "allowlist_channels", ","},
        {"CONDA_WHITELIST_CHANNELS", "whitelist_channels", ","},
        {"CONDA_DENYLIST_CHANNELS", "denylist_channels", ","},
        {"CONDA_PKGS_DIRS", "pkgs_dirs", ","},
        {"CONDA_ENVS_DIRS", "envs_dirs", system_is_windows ? ",;" : ",:"},
        {"CONDA_ENVS_PATH", "envs_dirs", system_is_windows ? ",;" : ",:"},
    };
    setting_list settings = {0};
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        EACH (item, text_split(pool, system_variable(known[i].variable), known[i].separators))
            LIST_ADD(pool, &settings,
                     {known[i].key, user_file_expand(pool, text_trim(pool, *item))});
    }
    return settings;
}

struct conda_setup conda_read_setup(struct pool *pool)
{
    struct conda_setup setup = {.roots = find_roots(pool)};
    struct strings seen = {0};
    add_files(pool, &setup, shared_files(pool), false, &seen);
    add_files(pool, &setup, root_files(pool, setup.roots), true, &seen);
    add_files(pool, &setup, user_files(pool), false, &seen);
    add_source(pool, &setup, (struct conda_source){.settings = read_variables(pool)});
    return setup;
}

const char *conda_find_client(struct pool *pool)
{
    const char *search_path = system_variable("PATH");
    struct strings candidates = {0};
    STRINGS_ADD(pool, &candidates, process_find(pool, "micromamba", search_path),
                system_variable("MAMBA_EXE"), process_find(pool, "mamba", search_path),
                /* On Windows, the conda on PATH is a batch file that leads to this. */
                system_variable("CONDA_EXE"), process_find(pool, "conda", search_path));
    EACH (candidate, candidates)
        if (fs_is_file(*candidate))
            return *candidate;
    return NULL;
}

/* The folders that the setting `key` lists, then `subfolder` of each root. conda tries its own root
 * before ~/.conda, unless it may not write to that root. */
static struct strings search_folders(struct pool *pool, const struct conda_setup *setup,
                                     const char *key, const char *subfolder)
{
    struct strings folders = {0};
    EACH (source, setup->sources) {
        EACH (folder, settings_all(pool, source->settings, key))
            add_folder(pool, &folders, *folder);
    }
    const char *own_root = setup->roots.count ? setup->roots.items[0] : NULL;
    const char *history = path_join(pool, own_root, "conda-meta/history");
    if (!fs_is_file(history) || fs_is_writable(history))
        add_folder(pool, &folders, path_join(pool, own_root, subfolder));
    add_folder(pool, &folders, path_join(pool, dot_conda_folder(pool), subfolder));
    EACH (root, setup->roots)
        add_folder(pool, &folders, path_join(pool, *root, subfolder));
    return folders;
}

struct strings conda_package_caches(struct pool *pool, const struct conda_setup *setup)
{
    return search_folders(pool, setup, "pkgs_dirs", "pkgs");
}

const char *conda_find_environment(struct pool *pool, const struct conda_setup *setup,
                                   const char *name)
{
    struct strings candidates = {0};
    if (text_equal(name, "base"))
        strings_add_all(pool, &candidates, setup->roots);
    EACH (folder, search_folders(pool, setup, "envs_dirs", "envs"))
        LIST_ADD(pool, &candidates, path_join(pool, *folder, name));

    EACH (prefix, read_environments_txt(pool))
        if (path_compare(path_name(*prefix), name) == 0)
            LIST_ADD(pool, &candidates, *prefix);

    EACH (candidate, candidates)
        if (fs_is_folder(path_join(pool, *candidate, "conda-meta")))
            return *candidate;
    return NULL;
}
