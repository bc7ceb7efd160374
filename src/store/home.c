#include "store/home.h"

#include "platform/fs.h"
#include "platform/system.h"

#include <string.h>

const char *home_expand(struct pool *pool, const char *path, struct error *err)
{
    size_t length = strcspn(path, system_is_windows ? "/\\" : "/");
    const char *first = text_slice(pool, path, length);
    if (text_equal(first, "~") && system_home())
        return text_format(pool, "%s%s", system_home(), path + length);
    bool is_real_name = length > 1 && (!path[length] || fs_is_folder(first));
    if (*path != '~' || is_real_name)
        return path;
    error_set(err, ERROR_USAGE, "%s starts with %s, which no shell has expanded", path, first);
    error_hint(err, "Write the path in full.");
    return NULL;
}

char *home_find(struct pool *pool, struct error *err)
{
    const char *home = system_variable("ENVFIX_HOME");
    if (!home)
        home = path_join(pool, system_data_folder(pool), "envfix");
    if (home) {
        home = home_expand(pool, home, err);
        return home ? fs_resolve(pool, home) : NULL;
    }
    error_set(err, ERROR_USAGE, "this user has no home folder");
    error_hint(err, "Set ENVFIX_HOME to a folder for envfix's environments and downloads.");
    return NULL;
}
