#pragma once

#include "install/staging.h"
#include "matrix/package.h"

/* Installs NVIDIA's own archive of cuDNN: its shared libraries, headers and licence. */
bool cudnn_archive_install(struct staging *staging, const struct package *package,
                           const struct tree *tree, struct error *err);
