/* Keeps verified archives and their unpacked trees, by hash, for any number of processes.
 *
 *   store.json         marks the folder as envfix's
 *   archives/HASH      verified; named by a rename, so never partial
 *   trees/HASH/        likewise; it may be there without its archive
 *   partial/HASH       a download that can be resumed
 *   pins/              what the first fetch of an unpinned package found; `clean` keeps it
 *   uv/                the solver's own cache
 *   locks/, scratch/
 */
#pragma once

#include "matrix/lock.h"

struct store {
    const char *root;
};

/* Creates the store if need be. Until the pool is released, store_clean waits. */
bool store_open(struct pool *pool, const char *home, struct store *store, struct error *err);

/* Where the package's files belong, whether or not they exist. */
char *store_archive_path(struct pool *pool, const struct store *store,
                         const struct package *package);
char *store_partial_path(struct pool *pool, const struct store *store,
                         const struct package *package);
char *store_tree_path(struct pool *pool, const struct store *store, const struct package *package);
char *store_pin_path(struct pool *pool, const struct store *store, const struct package *package);

/* A new folder, which is removed when the pool is released. NULL on failure. */
char *store_scratch(struct pool *pool, const struct store *store, struct error *err);

/* Keeps other processes from fetching or unpacking the package until the pool is released. */
bool store_lock_package(struct pool *pool, const struct store *store, const struct package *package,
                        struct error *err);

/* The first hashes the whole archive. The second compares sizes and times, as tree_is_intact. */
bool store_has_archive(const struct store *store, const struct package *package);
bool store_has_tree(const struct store *store, const struct package *package);
/* Lists the packages that have a hash but no intact tree. Fails only on Ctrl-C. */
bool store_missing_trees(struct pool *pool, const struct store *store, package_list packages,
                         package_list *missing, struct error *err);

/* Fails with ERROR_WRONG_HASH unless `sha256` is the lock's. `origin` is for the message. */
bool store_check_hash(const struct package *package, const char *sha256, const char *origin,
                      struct error *err);

/* These check the file's hash, and then copy or move it in as the package's archive. */
bool store_copy_in(const struct store *store, const struct package *package, const char *path,
                   struct error *err);
bool store_move_in(const struct store *store, const struct package *package, const char *path,
                   const char *origin, struct error *err);

/* Moves in a file whose hash the caller has checked. */
bool store_commit(const struct store *store, const struct package *package, const char *path,
                  struct error *err);

/* For a caller that holds the package's lock. The first names a place to unpack in, which nothing
 * reads and the pool removes; NULL on failure. Call the second once the archive's hash matches. */
char *store_start_tree(struct pool *pool, const struct store *store, const struct package *package,
                       struct error *err);
bool store_commit_tree(const struct store *store, const struct package *package, const char *root,
                       struct error *err);

/* Makes the tree from an archive that this run has verified. */
bool store_unpack(const struct store *store, const struct package *package, struct error *err);

/* Empties the store, and adds to `freed_bytes`. Environments keep working: they have copies, or
 * hard links. */
bool store_clean(const char *home, uint64_t *freed_bytes, struct error *err);

/* The size of the archives that the store lacks. */
uint64_t store_bytes_to_fetch(const struct store *store, package_list packages);
/* Fails unless the store and `target`, which may share a disk, have room for that much more. */
bool store_check_space(const struct store *store, uint64_t store_bytes, const char *target,
                       uint64_t target_bytes, struct error *err);
