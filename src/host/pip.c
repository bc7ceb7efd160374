#include "host/pip.h"

#include "host/layout.h"
#include "host/user_file.h"
#include "platform/fs.h"
#include "platform/process.h"
#include "platform/system.h"

#include <string.h>

/* The weakest first. */
static struct strings config_files(struct pool *pool)
{
    struct strings files = {0};
    const char *chosen = system_variable("PIP_CONFIG_FILE");
    /* pip reads no file at all when the variable names the null device. */
    if (fs_inspect_target(chosen).kind == FS_OTHER)
        return files;
    const char *name = layout()->pip_settings;
    const char *in_folder = path_join(pool, "pip", name);
    EACH (folder, system_shared_config_folders(pool))
        STRINGS_ADD(pool, &files, path_join(pool, *folder, in_folder),
                    path_join(pool, *folder, name));
    if (!fs_is_file(chosen))
        STRINGS_ADD(pool, &files,
                    path_join(pool, system_home(), system_is_windows ? in_folder : ".pip/pip.conf"),
                    path_join(pool, system_config_folder(pool), in_folder));
    const char *active = system_first_variable(STRINGS("VIRTUAL_ENV", "CONDA_PREFIX"));
    STRINGS_ADD(pool, &files, path_join(pool, active, name), chosen);
    return files;
}

/* Drops what users bring along from a web page or a shell: no-break spaces, comments and quotes. */
static const char *clean_value(struct pool *pool, const char *value)
{
    struct strings lines = text_split(pool, text_replace(pool, value, "\u00a0", " "), "\n");
    EACH (line, lines) {
        const char *comment = strstr(*line, " #");
        size_t end = comment ? (size_t)(comment - *line) : strlen(*line);
        *line = text_trim(pool, text_slice(pool, *line, end));
        size_t length = strlen(*line);
        if (length > 1 && strchr("\"'", **line) && (*line)[length - 1] == **line)
            *line = text_slice(pool, *line + 1, length - 2);
    }
    return text_join(pool, lines, "\n");
}

static const char *option_name(struct pool *pool, const char *name)
{
    return text_replace(pool, text_lower(pool, name), "_", "-");
}

setting_list pip_read_settings(struct pool *pool)
{
    static const char *const sections[] = {"global.", "install.", "download."};
    static const char *const variables[] = {
        "PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL", "PIP_FIND_LINKS",  "PIP_NO_INDEX", "PIP_PROXY",
        "PIP_CERT",      "PIP_CLIENT_CERT",     "PIP_TRUSTED_HOST"};
    setting_list in_files = {0};
    EACH (file, config_files(pool))
        user_file_read_settings(pool, *file, settings_parse_ini, &in_files);

    setting_list settings = {0};
    for (size_t i = 0; i < COUNT_OF(sections); i++)
        EACH (setting, in_files) {
            const char *name = text_after(setting->key, sections[i]);
            if (name && *setting->value)
                LIST_ADD(pool, &settings,
                         {option_name(pool, name), clean_value(pool, setting->value)});
        }
    for (size_t i = 0; i < COUNT_OF(variables); i++)
        if (system_variable(variables[i]))
            LIST_ADD(pool, &settings,
                     {option_name(pool, text_after(variables[i], "PIP_")),
                      system_variable(variables[i])});
    return settings;
}

struct strings pip_find_client(struct pool *pool)
{
    const char *search_path = system_variable("PATH");
    const char *pip = process_find(pool, "pip3", search_path);
    struct strings command = {0};
    STRINGS_ADD(pool, &command, pip ? pip : process_find(pool, "pip", search_path));
    return command;
}
