/* Fetches one archive from one mirror: a conda channel or a simple index, remote or local. */
#pragma once

#include "fetch/network.h"
#include "store/store.h"

/* Puts the archive in the store or, unless `needs_archive`, perhaps only its tree. The caller holds
 * the package's lock in the store. The error is ERROR_NO_ARCHIVE when the mirror lacks the file. */
bool mirror_fetch(const struct store *store, const struct network *network, const char *location,
                  const struct package *package, bool needs_archive, struct error *err);

/* The URL of the package's file that matches `file`, with the index's "#sha256=" if it gave one.
 * For a folder it is a file: URL. NULL on failure. */
char *mirror_find(struct pool *pool, const struct network *network, const char *location,
                  const struct package *package, const char *file, struct error *err);
