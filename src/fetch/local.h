/* Finds archives that are already on this machine. */
#pragma once

#include "base/error.h"

/* The files at or below `path` whose names match a pattern. Unpacked packages are not searched. */
struct strings local_find(struct pool *pool, const char *path, struct strings patterns);
