/* Finds envfix's home: ENVFIX_HOME, or the folder envfix in the user's data folder. */
#pragma once

#include "base/error.h"

/* An absolute path, which need not exist yet. NULL when the user has no home folder. */
char *home_find(struct pool *pool, struct error *err);

/* Expands a leading ~, which no shell does in `--prefix=~/env`, a Dockerfile or a .env file.
 * Returns NULL for ~NAME/, which would otherwise become a new folder. */
const char *home_expand(struct pool *pool, const char *path, struct error *err);
