/* Putting a prefix in place and taking it away, each by a rename, so that it is whole or absent.
 *
 * The user's files stay, at any depth, and are noted in `kept`. The caller holds the registry's
 * claim on the prefix. */
#pragma once

#include "install/user_files.h"

/* Finishes or takes back what an interrupted call left beside the prefix. */
bool prefix_recover(const char *prefix, struct kept *kept, struct error *err);

/* The bytes that such leftovers hold. */
uint64_t prefix_leftover_size(const char *prefix);

/* The prefixes in `folder` that have leftovers. */
struct strings prefix_find_interrupted(struct pool *pool, const char *folder);

/* After prefix_recover: a folder beside the prefix to build in, removed when the pool is released.
 */
char *prefix_prepare(struct pool *pool, const char *prefix, struct error *err);

/* `prefix` is absent, one of our environments, or a folder that holds only the user's files. */
bool prefix_commit(const char *built, const char *prefix, struct kept *kept, struct error *err);

/* `prefix` is one of our environments, or was until a call that was cut short. */
bool prefix_remove(const char *prefix, struct kept *kept, struct error *err);
