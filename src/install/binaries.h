/* Shares large binaries between the store and the prefixes, and restores those that have changed.
 * Shared files are read-only, but root and some tools write to them all the same. */
#pragma once

#include "env/inventory.h"
#include "install/user_files.h"
#include "store/store.h"

typedef LIST(const struct owned_file *) binary_list;

/* Gives the prefix the store's file: as a clone where the file system has those, else as a
 * read-only hard link if `may_link` and it is a large binary, else as a copy. `cannot_clone` starts
 * as false, and spares later calls the attempt. */
bool binaries_place(const char *stored, uint64_t size, const char *to, bool may_link,
                    bool *cannot_clone, struct error *err);

/* The stack's large binaries that differ from their records. It reads only those whose size or time
 * has changed. */
binary_list binaries_changed(struct pool *pool, const struct inventory *inventory);

/* Sets each changed file aside, and puts the store's in its place. Every tree must be stored. */
bool binaries_restore(const struct store *store, package_list packages, const char *prefix,
                      binary_list changed, struct kept *kept, struct error *err);

/* Copies each shared file that is no large binary, since the first release shared every file. */
bool binaries_unshare_others(const struct inventory *inventory, struct error *err);
