/* Looks up the file and hash of a conda package that a lock names by version only. */
#pragma once

#include "fetch/sources.h"
#include "store/store.h"

/* Returns the package's entry for a lock, from the first source that has one, or NULL on failure.
 * It downloads no archive, but reads those that --from names. */
cJSON *channel_look_up(struct pool *pool, const struct store *store, const struct sources *sources,
                       const struct package *package, struct error *err);
