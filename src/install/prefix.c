#include "install/prefix.h"

#include "base/path.h"
#include "env/registry.h"
#include "install/jupyter.h"
#include "install/records.h"
#include "util/file.h"

#include <string.h>

/* A prefix being built, a replaced one that may hold the user's files, and one being deleted. */
static const char *const roles[] = {"new", "old", "trash"};

/* Work folders stand beside the prefix, since a rename cannot cross file systems. */
static char *sibling(struct pool *pool, const char *prefix, const char *role)
{
    return path_join(pool, path_parent(pool, prefix),
                     text_format(pool, ".%s.envfix-%s", path_name(prefix), role));
}

/* The user's files move out before the rest is renamed for deletion, so that an interrupted call
 * can be repeated. */
static bool discard_old(const char *prefix, struct kept *kept, struct error *err)
{
    SCOPED_POOL(scratch);
    const char *old = sibling(scratch, prefix, "old");
    const char *trash = sibling(scratch, prefix, "trash");
    if (!fs_remove(trash, err))
        return false;
    if (!fs_is_folder(old))
        return true;
    if (!user_files_rescue(old, prefix, kept, err))
        return false;
    if (!fs_rename(old, trash, err))
        return false;
    return fs_remove(trash, err);
}

bool prefix_recover(const char *prefix, struct kept *kept, struct error *err)
{
    SCOPED_POOL(scratch);
    const char *built = sibling(scratch, prefix, "new");
    const char *old = sibling(scratch, prefix, "old");
    /* A replacement was cut short between its two renames, so the old prefix goes back. */
    bool is_between_renames = fs_is_folder(old) && fs_is_folder(built) && !fs_exists(prefix);
    if (is_between_renames && !fs_rename(old, prefix, err))
        return false;
    if (!discard_old(prefix, kept, err))
        return false;
    return fs_remove(built, err);
}

char *prefix_prepare(struct pool *pool, const char *prefix, struct error *err)
{
    char *built = sibling(pool, prefix, "new");
    file_remove_later(pool, built);
    return fs_make_folders(built, err) ? built : NULL;
}

bool prefix_commit(const char *built, const char *prefix, struct kept *kept, struct error *err)
{
    SCOPED_POOL(scratch);
    const char *old = sibling(scratch, prefix, "old");
    if (fs_list(scratch, prefix).count == 0)
        return fs_rename(built, prefix, err);
    /* A job may have started during the download. */
    if (!process_check_none_holds(STRINGS(prefix), err) || !fs_rename(prefix, old, err))
        return false;
    if (fs_rename(built, prefix, err))
        return discard_old(prefix, kept, err);
    fs_rename(old, prefix, IGNORED_ERROR);
    return false;
}

bool prefix_remove(const char *home, const char *prefix, struct kept *kept, struct error *err)
{
    SCOPED_POOL(scratch);
    if (!registry_lock(scratch, home, prefix, err))
        return false;
    if (!process_check_none_holds(STRINGS(prefix), err) || !prefix_recover(prefix, kept, err))
        return false;
    if (fs_is_file(path_join(scratch, prefix, ENVIRONMENT_MANIFEST))) {
        if (!fs_rename(prefix, sibling(scratch, prefix, "old"), err))
            return false;
        if (!discard_old(prefix, kept, err))
            return false;
    }
    if (!jupyter_unregister(prefix, err))
        return false;
    return registry_forget(home, prefix, err);
}

/* The prefixes in `folder` that have a work folder beside them. */
static struct strings find_interrupted(struct pool *pool, const char *folder)
{
    struct strings prefixes = {0};
    EACH (name, fs_list(pool, folder))
        for (size_t i = 0; i < COUNT_OF(roles); i++)
            if (text_matches(*name, text_format(pool, ".*.envfix-%s", roles[i]))) {
                size_t length = (size_t)(strrchr(*name, '.') - *name) - 1;
                if (length)
                    strings_add_once(pool, &prefixes,
                                     path_join(pool, folder, text_slice(pool, *name + 1, length)));
            }
    return prefixes;
}

bool prefix_recover_all(const char *home, void (*report)(const char *prefix, const struct kept *),
                        uint64_t *freed_bytes, struct error *err)
{
    SCOPED_POOL(pool);
    struct strings prefixes = registry_prefixes(pool, home);
    const char *envs = fs_resolve(pool, path_join(pool, home, "envs"));
    strings_add_all(pool, &prefixes, find_interrupted(pool, envs));
    EACH (prefix, prefixes) {
        SCOPED_POOL(scratch);
        struct kept kept = {.pool = scratch};
        if (!strings_contain(find_interrupted(scratch, path_parent(scratch, *prefix)), *prefix))
            continue;
        if (!registry_lock(scratch, home, *prefix, err))
            return false;
        uint64_t before = fs_unshared_size(*prefix);
        for (size_t i = 0; i < COUNT_OF(roles); i++)
            before += fs_unshared_size(sibling(scratch, *prefix, roles[i]));
        if (!prefix_recover(*prefix, &kept, err))
            return false;
        uint64_t after = fs_unshared_size(*prefix);
        *freed_bytes += before > after ? before - after : 0;
        report(*prefix, &kept);
    }
    return true;
}
