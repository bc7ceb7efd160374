#include "env/project_folder.h"

#include "base/path.h"
#include "platform/fs.h"
#include "platform/system.h"

/* The current folder and those around it, the nearest first. */
static struct strings list_candidates(struct pool *pool)
{
    const char *user_home = system_home() ? fs_resolve(pool, system_home()) : NULL;
    struct strings folders = {0};
    for (const char *folder = fs_resolve(pool, ".");; folder = path_parent(pool, folder)) {
        bool is_root = text_equal(folder, path_parent(pool, folder));
        if (is_root || (user_home && path_below(user_home, folder)))
            return folders;
        LIST_ADD(pool, &folders, folder);
    }
}

static bool is_among(const char *folder, struct strings known)
{
    EACH (other, known)
        if (path_compare(folder, *other) == 0)
            return true;
    return false;
}

static bool declares_dependencies(const char *folder)
{
    SCOPED_POOL(scratch);
    EACH (name, fs_list(scratch, folder))
        if (TEXT_MATCHES_ANY(text_lower(scratch, *name), "*requirements*.txt", "requirements*.in",
                             "pyproject.toml", "setup.py", "setup.cfg", "pipfile", "pipfile.lock",
                             "poetry.lock", "uv.lock", "environment*.y*ml", "conda*.y*ml",
                             "cog.yaml"))
            return true;
    return false;
}

const char *project_folder_find(struct pool *pool, struct strings known)
{
    EACH (folder, list_candidates(pool))
        if (is_among(*folder, known) || fs_is_file(path_join(pool, *folder, "envfix.lock")))
            return *folder;
    return NULL;
}

const char *project_folder_guess(struct pool *pool, struct strings known)
{
    const char *found = project_folder_find(pool, known);
    if (found)
        return found;
    struct strings folders = list_candidates(pool);
    EACH (folder, folders)
        if (fs_exists(path_join(pool, *folder, ".git")))
            return *folder;
    EACH (folder, folders)
        if (declares_dependencies(*folder))
            return *folder;
    return folders.count ? folders.items[0] : NULL;
}
