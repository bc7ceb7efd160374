/* Fills a prefix with packages from the store. */
#pragma once

#include "install/staging.h"
#include "store/store.h"

/* Builds an environment in the empty folder `root`. It works once it is moved to `prefix`.
 * `conda_channel` goes into conda's records, and may be NULL. */
bool build_prefix(const struct store *store, const struct lock *lock, const char *root,
                  const char *prefix, const char *conda_channel, struct error *err);

/* Installs only the conda packages, in `prefix` itself. That is enough to run Python and pip. */
bool build_bare_python(const struct store *store, const struct lock *lock, const char *prefix,
                       struct error *err);

/* Installs only the packages, for `repair`. The store must have each package's tree. */
bool build_add_packages(struct staging *staging, const struct store *store, package_list packages,
                        struct error *err);
