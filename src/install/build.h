/* From the store's trees to a complete prefix. */
#pragma once

#include "install/staging.h"
#include "store/store.h"

/* Builds, in the empty folder `root`, an environment that will work once it is moved to `prefix`.
 */
bool build_prefix(const struct store *store, const struct lock *lock, const char *root,
                  const char *prefix, struct error *err);

/* Installs only the conda packages, in `prefix` itself. That is enough to run Python and pip. */
bool build_bare_python(const struct store *store, const struct lock *lock, const char *prefix,
                       struct error *err);

/* One of the steps, for adding to an environment that exists. The store has each package's tree. */
bool build_add_packages(struct staging *staging, const struct store *store, package_list packages,
                        struct error *err);
