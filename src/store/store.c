#include "store/store.h"

#include "base/human.h"
#include "base/path.h"
#include "store/tree.h"
#include "store/unpack.h"
#include "util/file.h"
#include "util/workqueue.h"

uint64_t store_bytes_to_fetch(const struct store *store, package_list packages)
{
    SCOPED_POOL(scratch);
    uint64_t bytes = 0;
    EACH (package, packages)
        if (package->sha256 && !fs_is_file(store_archive_path(scratch, store, package)))
            bytes += package->size;
    return bytes;
}

static bool has_room(const char *path, uint64_t bytes, struct error *err)
{
    SCOPED_POOL(scratch);
    uint64_t free_bytes = fs_volume_of(path).free_bytes;
    if (bytes <= free_bytes)
        return true;
    error_set(err, ERROR_DISK_FULL, "this needs %s of disk space at %s, where %s is free",
              human_size(scratch, bytes), path, human_size(scratch, free_bytes));
    return error_hint(err, "Free some space (`envfix clean` empties the store), or choose a larger "
                           "disk: ENVFIX_HOME moves the store and the environments.");
}

bool store_check_space(const struct store *store, uint64_t store_bytes, const char *target,
                       uint64_t target_bytes, struct error *err)
{
    if (fs_volume_of(store->root).id == fs_volume_of(target).id)
        return has_room(store->root, store_bytes + target_bytes, err);
    return has_room(store->root, store_bytes, err) && has_room(target, target_bytes, err);
}

static bool check_marker(const char *root, struct error *err)
{
    SCOPED_POOL(scratch);
    const char *marker = path_join(scratch, root, "store.json");
    struct json document;
    if (!fs_is_file(marker))
        return json_save(marker, json_new_document(scratch), err);
    if (!json_load(scratch, marker, &document, err))
        return false;
    json_expect_format(document);
    return json_check(document, err);
}

static bool lock_store(struct pool *pool, const char *root, enum fs_lock_mode mode,
                       struct error *err)
{
    const char *lock = path_join(pool, root, "store.lock");
    /* envfix creates the lock first, so files without it are somebody else's. */
    if (fs_list(pool, root).count && !fs_is_file(lock) &&
        !fs_is_file(path_join(pool, root, "store.json"))) {
        error_set(err, ERROR_NOT_OURS, "%s holds files, and is not envfix's store", root);
        return error_hint(err, "Set ENVFIX_HOME to another folder.");
    }
    if (!file_lock(pool, lock, mode, err))
        return false;
    return check_marker(root, err);
}

bool store_open(struct pool *pool, const char *home, struct store *store, struct error *err)
{
    store->root = path_join(pool, home, "store");
    return lock_store(pool, store->root, FS_LOCK_SHARED, err);
}

static char *hashed_path(struct pool *pool, const struct store *store, const char *kind,
                         const struct package *package)
{
    return text_format(pool, "%s/%s/%s", store->root, kind, package->sha256);
}

char *store_archive_path(struct pool *pool, const struct store *store,
                         const struct package *package)
{
    return hashed_path(pool, store, "archives", package);
}

char *store_partial_path(struct pool *pool, const struct store *store,
                         const struct package *package)
{
    return hashed_path(pool, store, "partial", package);
}

char *store_tree_path(struct pool *pool, const struct store *store, const struct package *package)
{
    return hashed_path(pool, store, "trees", package);
}

char *store_pin_path(struct pool *pool, const struct store *store, const struct package *package)
{
    const char *variant = package->subdir;
    if (!variant)
        variant = text_format(pool, "py%s", package->python);
    else if (package->toolkit)
        variant = text_format(pool, "%s-cuda%s", variant, package->toolkit);
    return text_format(pool, "%s/pins/%s-%s-%s.json", store->root, package->name, package->version,
                       variant);
}

char *store_scratch(struct pool *pool, const struct store *store, struct error *err)
{
    return file_make_temporary(pool, path_join(pool, store->root, "scratch"), err);
}

bool store_lock_package(struct pool *pool, const struct store *store, const struct package *package,
                        struct error *err)
{
    return file_lock(pool, hashed_path(pool, store, "locks", package), FS_LOCK_EXCLUSIVE, err);
}

bool store_has_archive(const struct store *store, const struct package *package)
{
    SCOPED_POOL(scratch);
    struct digest digest;
    return file_digest(store_archive_path(scratch, store, package), &digest, IGNORED_ERROR) &&
           text_equal(digest.hex, package->sha256);
}

bool store_has_tree(const struct store *store, const struct package *package)
{
    SCOPED_POOL(scratch);
    return tree_is_intact(store_tree_path(scratch, store, package));
}

struct tree_check {
    const struct store *store;
    const struct package *package;
    bool is_missing;
};

static bool check_tree(void *argument, struct error *err)
{
    (void)err;
    struct tree_check *job = argument;
    job->is_missing = job->package->sha256 && !store_has_tree(job->store, job->package);
    return true;
}

bool store_missing_trees(struct pool *pool, const struct store *store, package_list packages,
                         package_list *missing, struct error *err)
{
    enum { THREADS = 4 };
    SCOPED_POOL(scratch);
    struct tree_check *jobs = pool_alloc(scratch, packages.count, sizeof *jobs);
    struct workqueue *queue = workqueue_start(scratch, THREADS);
    for (size_t i = 0; i < packages.count; i++) {
        jobs[i] = (struct tree_check){.store = store, .package = &packages.items[i]};
        workqueue_submit(queue, check_tree, &jobs[i]);
    }
    *missing = (package_list){0};
    if (!workqueue_wait(queue, err))
        return false;
    for (size_t i = 0; i < packages.count; i++)
        if (jobs[i].is_missing)
            LIST_ADD(pool, missing, packages.items[i]);
    return true;
}

bool store_check_hash(const struct package *package, const char *sha256, const char *origin,
                      struct error *err)
{
    if (text_equal(sha256, package->sha256))
        return true;
    error_set(err, ERROR_WRONG_HASH, "%s has the wrong SHA-256 hash: %s, where the lock says %s",
              origin, sha256, package->sha256);
    return error_hint(err, "That copy is damaged or altered, and was not used. Replace it, or "
                           "choose another source with --mirror.");
}

bool store_commit(const struct store *store, const struct package *package, const char *path,
                  struct error *err)
{
    SCOPED_POOL(scratch);
    if (!file_move(path, store_archive_path(scratch, store, package), err))
        return false;
    return fs_remove(store_partial_path(scratch, store, package), err);
}

bool store_copy_in(const struct store *store, const struct package *package, const char *path,
                   struct error *err)
{
    SCOPED_POOL(scratch);
    const char *temporary = path_join(scratch, store_scratch(scratch, store, err), "archive");
    struct file *copy = temporary ? file_open(scratch, temporary, FS_CREATE, err) : NULL;
    struct sha256 *hash = sha256_start(scratch);
    if (!copy || !file_stream_to(path, hash, copy, err))
        return false;
    if (!file_close(copy, err))
        return false;
    struct digest digest = sha256_finish(hash);
    if (!store_check_hash(package, digest.hex, path, err))
        return false;
    return store_commit(store, package, temporary, err);
}

bool store_move_in(const struct store *store, const struct package *package, const char *path,
                   const char *origin, struct error *err)
{
    struct digest digest;
    if (!file_digest(path, &digest, err) || !store_check_hash(package, digest.hex, origin, err))
        return false;
    return store_commit(store, package, path, err);
}

char *store_start_tree(struct pool *pool, const struct store *store, const struct package *package,
                       struct error *err)
{
    /* The lock keeps other processes from this name. A killed run may have left files under it. */
    char *root = text_format(pool, "%s.new", store_tree_path(pool, store, package));
    file_remove_later(pool, root);
    return fs_remove(root, err) ? root : NULL;
}

bool store_commit_tree(const struct store *store, const struct package *package, const char *root,
                       struct error *err)
{
    SCOPED_POOL(scratch);
    const char *tree = store_tree_path(scratch, store, package);
    if (!fs_remove(tree, err))
        return false;
    if (!fs_rename(root, tree, err))
        return false;
    return fs_remove(store_partial_path(scratch, store, package), err);
}

bool store_unpack(const struct store *store, const struct package *package, struct error *err)
{
    SCOPED_POOL(scratch);
    if (!store_lock_package(scratch, store, package, err))
        return false;
    if (store_has_tree(store, package))
        return true;
    const char *root = store_start_tree(scratch, store, package, err);
    if (!root || !unpack_archive(package, store_archive_path(scratch, store, package), root, err))
        return false;
    return store_commit_tree(store, package, root, err);
}

bool store_clean(const char *home, uint64_t *freed_bytes, struct error *err)
{
    static const char *const kinds[] = {"scratch", "partial", "trees", "archives", "locks", "uv"};
    SCOPED_POOL(scratch);
    const char *root = path_join(scratch, home, "store");
    if (!fs_is_folder(root))
        return true;
    if (!lock_store(scratch, root, FS_LOCK_EXCLUSIVE, err))
        return false;
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        const char *folder = path_join(scratch, root, kinds[i]);
        *freed_bytes += fs_unshared_size(folder);
        if (!fs_remove(folder, err))
            return false;
    }
    return true;
}
