/* Fetching, for a machine that may have no pip of its own. */
#pragma once

#include "fetch/sources.h"
#include "store/store.h"

enum acquire_goal { ACQUIRE_ARCHIVES, ACQUIRE_TREES };

/* Gets `packages`, which are some of the lock's, into the store. */
bool acquire_packages(const struct store *store, const struct sources *sources,
                      const struct lock *lock, package_list packages, enum acquire_goal goal,
                      struct error *err);
