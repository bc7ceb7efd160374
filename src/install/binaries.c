#include "install/binaries.h"

#include "base/path.h"
#include "store/tree.h"
#include "util/file.h"
#include "util/workqueue.h"

#include <string.h>

enum { MIN_SHARED_BYTES = 1 << 20, SAMPLE_SIZE = 4096 };

/* Large binaries are the only files that a prefix may share. */
static bool is_large_binary(const char *path, uint64_t size)
{
    SCOPED_POOL(scratch);
    char sample[SAMPLE_SIZE];
    struct file *file = size >= MIN_SHARED_BYTES ? file_try_open(scratch, path) : NULL;
    return file && file_read_at(file, 0, sample, sizeof sample) &&
           memchr(sample, '\0', sizeof sample);
}

bool binaries_place(const char *stored, uint64_t size, const char *to, bool may_link,
                    bool *cannot_clone, struct error *err)
{
    if (!*cannot_clone && fs_try_clone(stored, to))
        return true;
    *cannot_clone = true;
    bool may_share = may_link && is_large_binary(stored, size) && fs_make_read_only(stored);
    if (may_share && fs_try_hard_link(stored, to))
        return true;
    return file_copy(stored, to, err);
}

static bool has_changed(const struct inventory *inventory, const struct owned_file *file)
{
    SCOPED_POOL(scratch);
    const char *path = path_join(scratch, inventory->root, file->path);
    struct fs_info info = fs_inspect(path);
    if (info.kind != FS_FILE ||
        (info.size == file->size && !fs_is_newer(info, inventory->manifest)))
        return false;
    /* Only binaries are restored: the user may patch large text, such as generated Python. An
     * overwritten binary may no longer look like one, so its links and name count too. */
    bool is_binary = info.has_other_names ||
                     TEXT_MATCHES_ANY(path_name(path), "*.so", "*.so.*", "*.dll", "*.pyd") ||
                     is_large_binary(path, info.size);
    return is_binary && inventory_origin(inventory, file->path) == ORIGIN_EDITED;
}

binary_list binaries_changed(struct pool *pool, const struct inventory *inventory)
{
    binary_list changed = {0};
    EACH (file, inventory->by_path) {
        bool is_repeat =
            changed.count && text_equal(changed.items[changed.count - 1]->path, file->path);
        if (file->size >= MIN_SHARED_BYTES && file->sha256 && !file->is_link &&
            !file->holds_prefix && !file->owner->is_added && !is_repeat &&
            has_changed(inventory, file))
            LIST_ADD(pool, &changed, file);
    }
    return changed;
}

/* The path of a file in the store with the recorded content, or NULL. */
static const char *find_stored(struct pool *pool, const struct store *store, package_list packages,
                               const struct owned_file *file, struct error *err)
{
    EACH (package, packages) {
        SCOPED_POOL(scratch);
        struct tree tree;
        if (!tree_load(scratch, store_tree_path(scratch, store, package), &tree, err))
            return NULL;
        EACH (entry, tree.entries)
            if (text_equal(entry->sha256, file->sha256))
                return path_join(pool, tree.files, entry->path);
    }
    error_set(err, ERROR_BAD_PREFIX, "%s has changed, and the stack no longer has that file",
              file->path);
    error_hint(err, "Rebuild the environment with --force.");
    return NULL;
}

static char *temporary_path(struct pool *pool, const char *path)
{
    char *temporary = text_format(pool, "%s.envfix-new", path);
    file_remove_later(pool, temporary);
    return temporary;
}

bool binaries_restore(const struct store *store, package_list packages, const char *prefix,
                      binary_list changed, struct kept *kept, struct error *err)
{
    SCOPED_POOL(memory);
    const char *folder = user_files_next_folder(memory, prefix);
    EACH (each, changed) {
        SCOPED_POOL(scratch);
        const struct owned_file *file = *each;
        const char *stored = find_stored(scratch, store, packages, file, err);
        const char *path = path_join(scratch, prefix, file->path);
        const char *temporary = temporary_path(scratch, path);
        if (!stored)
            return false;
        /* A link or copy of the changed file is set aside, so that `path` is never absent. */
        if (!fs_try_hard_link(path, temporary) && !file_copy(path, temporary, err))
            return false;
        if (!user_files_set_aside(temporary, prefix, folder, file->path, kept, err))
            return false;
        if (!binaries_place(stored, file->size, temporary, true, &(bool){false}, err))
            return false;
        if (!fs_rename(temporary, path, err))
            return false;
    }
    return true;
}

bool binaries_unshare_others(const struct inventory *inventory, struct error *err)
{
    EACH (file, inventory->by_path) {
        SCOPED_POOL(scratch);
        const char *path = path_join(scratch, inventory->root, file->path);
        struct fs_info info = fs_inspect(path);
        if (info.kind != FS_FILE || !info.has_other_names ||
            (is_large_binary(path, info.size) && fs_make_read_only(path)))
            continue;
        const char *temporary = temporary_path(scratch, path);
        if (!cancel_check(err) || !file_copy(path, temporary, err))
            return false;
        if (!fs_rename(temporary, path, err))
            return false;
    }
    return true;
}
