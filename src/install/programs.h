/* Programs that only conda-forge has, such as ffmpeg. They get a prefix of their own inside the
 * environment, so that their libraries never mix with the stack's. */
#pragma once

#include "fetch/sources.h"
#include "store/store.h"

/* Gets the named packages and all that they need, sorted by name, for any machine of the platform.
 * `client` is the path of a micromamba. The error is ERROR_NO_ARCHIVE when no source has them. */
bool programs_solve(struct pool *pool, const struct store *store, const struct sources *sources,
                    const char *client, const char *platform, struct strings names,
                    package_list *packages, struct error *err);

/* Makes the environment's programs these `packages`, which may be none, and links those of the
 * packages in `names` into its bin. It fetches nothing if they are in place. The caller holds the
 * registry's lock on the prefix. */
bool programs_install(const struct store *store, const struct sources *sources, const char *prefix,
                      struct strings names, package_list packages, struct error *err);
