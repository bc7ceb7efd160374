/* Installs one unpacked conda package, as conda would. */
#pragma once

#include "install/staging.h"
#include "matrix/lock.h"

/* Installs the package's files and its record in conda-meta. Link scripts are not run. */
bool conda_package_install(struct staging *staging, const struct package *package,
                           const struct tree *tree, struct error *err);
