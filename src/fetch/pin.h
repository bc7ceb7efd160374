/* Packages that a lock names by version only. The first fetch learns the file and its hash, and
 * store/pins keeps them, so that every later one must get the same bytes. */
#pragma once

#include "fetch/sources.h"
#include "store/store.h"

/* Returns a lock in which every package has its file and hash. A wheel that had none is then in the
 * store too. */
const struct lock *pin_lock(struct pool *pool, const struct store *store,
                            const struct sources *sources, const struct lock *lock,
                            struct error *err);
