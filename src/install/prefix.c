#include "install/prefix.h"

#include "base/path.h"
#include "env/environment.h"
#include "platform/fs.h"
#include "util/file.h"

#include <string.h>

static const char *const roles[] = {"new", "old", "trash"};

/* Beside the prefix, since a rename cannot cross file systems. */
static char *sibling(struct pool *pool, const char *prefix, const char *role)
{
    return path_join(pool, path_parent(pool, prefix),
                     text_format(pool, ".%s.envfix-%s", path_name(prefix), role));
}

static bool check_idle(const char *prefix, struct error *err)
{
    return process_check_none_holds((struct strings){&prefix, 1, 0}, err);
}

/* Hands the user's files back first. Only then is the rest named for deletion, so that a call
 * which is cut short at any point can be repeated. */
static bool discard_old(const char *prefix, struct kept *kept, struct error *err)
{
    SCOPED_POOL(scratch);
    const char *old = sibling(scratch, prefix, "old");
    const char *trash = sibling(scratch, prefix, "trash");
    return fs_remove(trash, err) &&
           (!fs_is_folder(old) || (user_files_rescue(old, prefix, kept, err) &&
                                   fs_rename(old, trash, err) && fs_remove(trash, err)));
}

bool prefix_recover(const char *prefix, struct kept *kept, struct error *err)
{
    SCOPED_POOL(scratch);
    const char *built = sibling(scratch, prefix, "new");
    const char *old = sibling(scratch, prefix, "old");
    /* A replacement was cut short between its two renames, so the old prefix goes back. */
    bool is_between_renames =
        fs_is_folder(old) && fs_is_folder(built) && fs_inspect(prefix).kind == FS_MISSING;
    if (is_between_renames && !fs_rename(old, prefix, err))
        return false;
    return discard_old(prefix, kept, err) && fs_remove(built, err);
}

uint64_t prefix_leftover_size(const char *prefix)
{
    SCOPED_POOL(scratch);
    uint64_t bytes = 0;
    for (size_t i = 0; i < COUNT_OF(roles); i++)
        bytes += fs_unshared_size(sibling(scratch, prefix, roles[i]));
    return bytes;
}

struct strings prefix_find_interrupted(struct pool *pool, const char *folder)
{
    struct strings prefixes = {0};
    struct strings names = fs_list(pool, folder);
    EACH (name, names)
        for (size_t i = 0; i < COUNT_OF(roles); i++)
            if (text_matches(*name, text_format(pool, ".*.envfix-%s", roles[i]))) {
                size_t length = (size_t)(strrchr(*name, '.') - *name) - 1;
                if (length)
                    strings_add_once(pool, &prefixes,
                                     path_join(pool, folder, text_slice(pool, *name + 1, length)));
            }
    return prefixes;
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
    if (!check_idle(prefix, err) || !fs_rename(prefix, old, err))
        return false;
    if (fs_rename(built, prefix, err))
        return discard_old(prefix, kept, err);
    struct error ignored;
    fs_rename(old, prefix, &ignored);
    return false;
}

bool prefix_remove(const char *prefix, struct kept *kept, struct error *err)
{
    SCOPED_POOL(scratch);
    if (!check_idle(prefix, err) || !prefix_recover(prefix, kept, err))
        return false;
    return !fs_is_file(path_join(scratch, prefix, ENVIRONMENT_MANIFEST)) ||
           (fs_rename(prefix, sibling(scratch, prefix, "old"), err) &&
            discard_old(prefix, kept, err));
}
