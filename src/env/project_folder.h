/* Finds the project that the current folder is in. Results are absolute. None is ever the user's
 * home folder or one above it, which a command takes only when it is named. */
#pragma once

#include "base/text.h"

/* The nearest folder upwards that is one of `known` or holds envfix.lock, or NULL. */
const char *project_folder_find(struct pool *pool, struct strings known);

/* As project_folder_find. Failing that: the repository's top, the nearest folder with a file of
 * dependencies, or the current folder. */
const char *project_folder_guess(struct pool *pool, struct strings known);
