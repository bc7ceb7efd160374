/* Puts a prefix in place and removes it, each by a rename, so that it is complete or absent.
 *
 * The user's files stay, at any depth, and are listed in `kept`. A function that takes `home` locks
 * the prefix itself. For the others, the caller holds the registry's lock on it. */
#pragma once

#include "install/user_files.h"

/* Finishes or rolls back what an interrupted call left beside the prefix. */
bool prefix_recover(const char *prefix, struct kept *kept, struct error *err);

/* After prefix_recover: makes a folder to build in, which the pool's release removes. Or NULL. */
char *prefix_prepare(struct pool *pool, const char *prefix, struct error *err);

/* Moves `built` to `prefix`, which is absent, one of our environments, or only the user's files. */
bool prefix_commit(const char *built, const char *prefix, struct kept *kept, struct error *err);

/* Removes the environment, its Jupyter kernel and its registry entry, or what is left of them. */
bool prefix_remove(const char *home, const char *prefix, struct kept *kept, struct error *err);

/* Recovers and reports each interrupted prefix of `home`, and adds to `freed_bytes`. */
bool prefix_recover_all(const char *home, void (*report)(const char *prefix, const struct kept *),
                        uint64_t *freed_bytes, struct error *err);
