/* Installs unpacked wheels into a prefix under construction, without running pip. */
#pragma once

#include "install/staging.h"
#include "matrix/lock.h"

/* Installs the wheel as pip would, with scripts and a RECORD by which pip can uninstall it. */
bool wheel_install(struct staging *staging, const struct package *package, const struct tree *tree,
                   struct error *err);

/* Makes pip believe that `name` is installed: a record with no files that depends on `provider`. */
bool wheel_install_alias(struct staging *staging, const char *name, const char *provider,
                         const char *version, bool requires_provider, struct error *err);
