/* The files under matrices/: those of a --matrices folder first, then the embedded ones. */
#pragma once

#include "util/json.h"

/* `folder` may be NULL. `name` is relative, such as "cuda.json". */
bool data_load(struct pool *pool, const char *folder, const char *name, struct json *root,
               struct error *err);

/* The file names in locks/, sorted. */
struct strings data_lock_names(struct pool *pool, const char *folder);

/* Fails unless the folder holds at least one name that matrices/ has. */
bool data_check_folder(const char *folder, struct error *err);
