/* On Windows, a script starts through a small program that has it appended. */
#pragma once

#include "install/staging.h"

/* Adds `file->path` with ".exe" after it. The program is the one that the environment's pip has. */
bool launcher_add(struct pool *pool, struct staging *staging, const char *source,
                  struct staged_file *file, struct error *err);
