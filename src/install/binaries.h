/* The large binaries of a prefix: the only files that it may share with the store and with other
 * prefixes. They are read-only, but root and some tools write to them all the same. */
#pragma once

#include "env/inventory.h"
#include "install/user_files.h"
#include "store/store.h"

typedef LIST(const struct owned_file *) binary_list;

/* Whether the file is one: at least 1 MiB, and not text. */
bool binaries_is_shareable(const char *path, uint64_t size);

/* Gives the prefix the store's file: as a clone where the file system has those, else as a
 * read-only hard link if `may_link` and it is a large binary, else as a copy. `cannot_clone` starts
 * as false, and spares later calls the attempt. */
bool binaries_place(const char *stored, uint64_t size, const char *to, bool may_link,
                    bool *cannot_clone, struct error *err);

/* The stack's large binaries that differ from their records. It reads only those whose size or time
 * has changed. */
binary_list binaries_changed(struct pool *pool, const struct inventory *inventory);

/* Sets each aside, and puts the store's in its place. The store has every package's tree. */
bool binaries_restore(const struct store *store, package_list packages, const char *prefix,
                      binary_list changed, struct kept *kept, struct error *err);

/* The first release shared every file. This gives such a prefix its own copies of all the others.
 */
bool binaries_unshare_rest(const struct inventory *inventory, struct error *err);
