/* Unpacks a large archive while it is downloaded. Nothing uses the tree unless the hash matches. */
#pragma once

#include "fetch/download.h"
#include "store/store.h"

/* Whether the package's archive is large enough to gain, and its unpacked size is known. */
bool streaming_suits(const struct package *package);

/* Puts the package's tree in the store, but not its archive. The caller holds the package's lock.
 * ERROR_BAD_ARCHIVE means only that the whole archive is needed to go on, or to name the fault. */
bool streaming_fetch(const struct store *store, const struct network *network,
                     struct download download, const struct package *package, struct error *err);
