#include "install/user_files.h"

#include "base/path.h"
#include "env/environment.h"
#include "env/inventory.h"
#include "util/file.h"

struct rescue {
    struct inventory old;
    const char *prefix;
    const char *site_packages; /* the prefix's own, or NULL */
    const char *aside;         /* the numbered folder for what cannot stay in place */
    struct kept *kept;
};

char *user_files_next_folder(struct pool *pool, const char *root)
{
    for (unsigned number = 1;; number++) {
        char *folder = text_format(pool, SET_ASIDE_FOLDER "/%u", number);
        if (!fs_exists(path_join(pool, root, folder)))
            return folder;
    }
}

const char *user_files_translate(struct pool *pool, const char *path, const char *from,
                                 const char *to)
{
    const char *rest = from && to ? path_below(path, from) : NULL;
    if (!rest)
        return path;
    return *rest ? path_join(pool, to, rest) : to;
}

/* Whether nothing is at the path, and only real folders lead to it. */
static bool is_vacant(const char *prefix, const char *path)
{
    SCOPED_POOL(scratch);
    if (fs_exists(path_join(scratch, prefix, path)))
        return false;
    const char *parent = path_parent(scratch, path);
    return text_equal(parent, ".") ||
           fs_inspect(path_join(scratch, prefix, parent)).kind == FS_FOLDER ||
           is_vacant(prefix, parent);
}

static bool move_file(const char *from, const char *to, struct error *err)
{
    /* Moving a folder rewrites its ".." entry, which takes write permission. */
    fs_make_writable(from);
    return file_move(from, to, err);
}

bool user_files_set_aside(const char *file, const char *prefix, const char *folder,
                          const char *path, struct kept *kept, struct error *err)
{
    SCOPED_POOL(scratch);
    const char *place = path_join(kept->pool, folder, path);
    while (fs_exists(path_join(scratch, prefix, place)))
        place = text_format(kept->pool, "%s.kept", place);
    LIST_ADD(kept->pool, &kept->set_aside, place);
    return move_file(file, path_join(scratch, prefix, place), err);
}

/* An uninstalled package leaves bytecode and empty folders. An empty folder elsewhere is the
 * user's. */
static bool has_user_files(const struct inventory *old, const char *folder)
{
    SCOPED_POOL(scratch);
    const char *path = path_join(scratch, old->root, folder);
    fs_entry_list entries = fs_entries(scratch, path);
    EACH (entry, entries) {
        const char *inner = path_join(scratch, folder, entry->name);
        if (entry->is_folder ? has_user_files(old, inner)
                             : inventory_origin(old, inner) != ORIGIN_INSTALLED)
            return true;
    }
    bool is_left_by_python = text_equal(path_name(folder), "__pycache__") ||
                             path_below(folder, "include") ||
                             (old->site_packages && path_below(folder, old->site_packages));
    return entries.count == 0 && !(is_left_by_python && fs_is_writable(path));
}

static bool rescue_folder(const struct rescue *rescue, const char *folder, struct error *err);

static bool rescue_entry(const struct rescue *rescue, const char *path, bool is_folder,
                         struct error *err)
{
    SCOPED_POOL(scratch);
    const struct inventory *old = &rescue->old;
    if (is_folder && inventory_has_folder(old, path))
        return rescue_folder(rescue, path, err);
    enum file_origin origin = is_folder ? ORIGIN_USER : inventory_origin(old, path);
    if (origin == ORIGIN_INSTALLED || (is_folder && !has_user_files(old, path)))
        return true;

    const char *from = path_join(scratch, old->root, path);
    const char *place =
        user_files_translate(scratch, path, old->site_packages, rescue->site_packages);
    const char *to = path_join(scratch, rescue->prefix, place);
    if (origin == ORIGIN_USER && is_vacant(rescue->prefix, place)) {
        LIST_ADD(rescue->kept->pool, &rescue->kept->in_place, text_copy(rescue->kept->pool, place));
        return move_file(from, to, err);
    }
    if (is_folder && fs_inspect(to).kind == FS_FOLDER)
        return rescue_folder(rescue, path, err);
    /* carry_over has copied the file already, with its package or as a setting. */
    if (file_equal(from, to) ||
        file_equal(from, text_format(scratch, "%s/%s/%s", rescue->prefix, rescue->aside, path)))
        return true;
    return user_files_set_aside(from, rescue->prefix, rescue->aside, path, rescue->kept, err);
}

static bool rescue_folder(const struct rescue *rescue, const char *folder, struct error *err)
{
    SCOPED_POOL(scratch);
    const char *path = path_join(scratch, rescue->old.root, folder);
    fs_make_writable(path);
    EACH (entry, fs_entries(scratch, path)) {
        const char *inner = *folder ? path_join(scratch, folder, entry->name) : entry->name;
        if (!rescue_entry(rescue, inner, entry->is_folder, err))
            return false;
    }
    return true;
}

bool user_files_rescue(const char *old, const char *prefix, struct kept *kept, struct error *err)
{
    SCOPED_POOL(scratch);
    const char *site_packages = environment_site_packages(scratch, prefix);
    const struct rescue rescue = {
        .old = inventory_read(scratch, old),
        .prefix = prefix,
        .site_packages = site_packages ? path_below(site_packages, prefix) : NULL,
        .aside = user_files_next_folder(scratch, old),
        .kept = kept,
    };
    return rescue_folder(&rescue, "", err);
}
